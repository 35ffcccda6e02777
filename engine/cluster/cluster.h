/* A namespace of a Temporal cluster, and the store beside it, as the environment names them. This
 * folder carries JSON to workers and back, and knows nothing of tools or runs. A cluster lives in
 * the arena that opened it, and borrows the HTTP client. */
#ifndef WF_CLUSTER_CLUSTER_H
#define WF_CLUSTER_CLUSTER_H

#include "cluster/store.h"
#include "cluster/tls.h"

/* Constant once it is open, and so safe to use from any thread. */
struct wf_cluster {
    struct wf_http *http;
    const char *address, *space, *identity;
    const char *api_key;            /* or NULL */
    const struct wf_value *headers; /* more of them, for each request */
    struct wf_tls tls;
    const char *space_id; /* another one means that the cluster began anew */
    int64_t retention_ms;
    int64_t heartbeat_ms; /* a worker that is silent for so long is lost */
    int64_t patience_ms;  /* with a cluster that is down, or a queue that nobody polls */
    struct wf_store store;
};

/* Reads the settings, and checks that the namespace runs standalone activities. It lives in
 * `arena`. NULL on failure. */
const struct wf_cluster *wf_cluster_open(struct wf_arena *arena, struct wf_http *http,
                                         const struct wf_cancel *cancel, struct wf_error *err);

/* The JSON that stands for `value` in a payload: itself, or its hash in the store. */
bool wf_cluster_pack(const struct wf_cluster *cluster, struct wf_arena *arena,
                     const struct wf_value *value, struct wf_wait wait, struct wf_str *payload,
                     struct wf_error *err);
const struct wf_value *wf_cluster_unpack(const struct wf_cluster *cluster, struct wf_arena *arena,
                                         struct wf_str payload, struct wf_wait wait,
                                         struct wf_error *err);

#endif
