/* Unary gRPC calls to Temporal, over libcurl's HTTP/2. A call that meets silence is sent again
 * until its patience ends, so each request must be safe to repeat. Messages live in the arena and
 * borrow the texts that they are given. For this folder alone. */
#ifndef WF_CLUSTER_GRPC_H
#define WF_CLUSTER_GRPC_H

#include "cluster/cluster.h"

#include <temporal.pb-c.h>

/* A worker with no free slot polls nothing on its queue, so each also polls this empty one. */
#define WF_PRESENCE_QUEUE "%s.wfrun-workers"

enum wf_grpc_end {
    WF_GRPC_OK,
    WF_GRPC_NOT_FOUND,
    WF_GRPC_EXISTS,
    WF_GRPC_SILENT, /* no answer, or "try again"; or the wait ended */
    WF_GRPC_REFUSED,
};

struct wf_grpc {
    const char *method;
    const ProtobufCMessage *request;
    const ProtobufCMessageDescriptor *reply_type;
    struct wf_wait wait;
    int64_t hold_ms;     /* of a long poll, which then gives an empty reply; else 0 */
    int64_t patience_ms; /* how long to try again for, from the first silence */
    const void *reply;   /* set with WF_GRPC_OK; in the arena */
};
enum wf_grpc_end wf_grpc_call(const struct wf_cluster *cluster, struct wf_arena *arena,
                              struct wf_grpc *rpc, struct wf_error *err);

Temporal__Time *wf_grpc_time(struct wf_arena *arena, int64_t milliseconds);
int64_t wf_grpc_ms(const Temporal__Time *time); /* 0 for NULL */
Temporal__Named *wf_grpc_named(struct wf_arena *arena, const char *name);
Temporal__Payloads *wf_grpc_payloads(struct wf_arena *arena, struct wf_str json);
struct wf_str wf_grpc_json(const Temporal__Payloads *payloads); /* empty for NULL */

#endif
