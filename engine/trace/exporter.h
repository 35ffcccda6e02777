/* Sends spans to an OpenTelemetry collector, in batches, on a thread that it owns. Safe to call
 * from any thread. A run never waits for it: past a fixed size spans are dropped and counted, and
 * only closing it waits for the network. */
#ifndef WF_TRACE_EXPORTER_H
#define WF_TRACE_EXPORTER_H

#include "io/http.h"

struct wf_exporter;

/* Reads the OTEL_ variables. NULL unless they name a collector. `http` must outlive it. */
struct wf_exporter *wf_exporter_new(struct wf_http *http);

/* Gives the waiting spans a moment to leave, and frees it. False, with the first cause, when any
 * span was not delivered. Accepts NULL. */
bool wf_exporter_close(struct wf_exporter *exporter, struct wf_error *err);

#endif
