/* Turns one execution of a run into spans, named by OpenTelemetry's GenAI conventions. All
 * executions of a run share a trace id, and work that is only replayed gets no span. No argument,
 * prompt or output goes into one. A span is freed by the call that ends it. */
#ifndef WF_TRACE_TRACE_H
#define WF_TRACE_TRACE_H

#include "gate/span.h"
#include "journal/runs.h"
#include "trace/exporter.h"

extern const struct wf_tracer wf_otel_tracer;

/* The span of the execution itself, which borrows `run`. NULL without an exporter. */
struct wf_open_span *wf_trace_begin(struct wf_exporter *exporter, const struct wf_run_record *run);
/* Takes the status and error from the run, unless a `fault` stopped it. Accepts a NULL `root`. */
void wf_trace_end(struct wf_open_span *root, bool resumed, const struct wf_error *fault);

#endif
