/* Sends spans to an OpenTelemetry collector, on a thread of its own. Safe to call from any thread,
 * and only closing it ever waits for the network. */
#ifndef WF_TRACE_EXPORTER_H
#define WF_TRACE_EXPORTER_H

#include "io/http.h"
#include "trace/otlp.h"

struct wf_exporter;

/* Reads the OTEL_ variables. NULL unless they name a collector. `http` must outlive it. */
struct wf_exporter *wf_exporter_new(struct wf_http *http);

/* Drops the span when too many are waiting. */
void wf_exporter_add(struct wf_exporter *exporter, const struct wf_otlp_span *span);

/* Gives the waiting spans a moment to leave, and frees it. False, with the first cause, when any
 * span was not delivered. Accepts NULL. */
bool wf_exporter_close(struct wf_exporter *exporter, struct wf_error *err);

#endif
