/* OpenTelemetry's trace messages, in the protobuf wire format. */
#ifndef WF_TRACE_OTLP_H
#define WF_TRACE_OTLP_H

#include "base/buf.h"
#include "base/value.h"

enum { WF_TRACE_ID_BYTES = 16 };
enum wf_otlp_kind { WF_OTLP_INTERNAL = 1, WF_OTLP_CLIENT = 3 };

/* `attributes`, here and below, is an object of strings, integers and booleans. */
struct wf_otlp_span {
    const uint8_t *trace_id;
    uint64_t id, parent; /* `parent` is 0 for a root */
    const char *name;
    enum wf_otlp_kind kind;
    int64_t started_ns, ended_ns;
    const struct wf_value *attributes;
    struct wf_str events; /* from wf_otlp_add_event */
    uint64_t dropped_events;
    const char *failure; /* its description, or NULL if it did not fail */
};

void wf_otlp_add_event(struct wf_buf *events, int64_t time_ns, const char *name,
                       const struct wf_value *attributes);
void wf_otlp_add_span(struct wf_buf *spans, const struct wf_otlp_span *span);
/* The body of one export, around the bytes from wf_otlp_add_span. */
void wf_otlp_write_request(struct wf_buf *body, const struct wf_value *resource_attributes,
                           struct wf_str spans);

#endif
