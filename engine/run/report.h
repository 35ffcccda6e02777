/* Tells the journal, the observer and the tracer of a step's start and end. No replay depends on
 * any of it. */
#ifndef WF_RUN_REPORT_H
#define WF_RUN_REPORT_H

#include "gate/caller.h"
#include "journal/history.h"

struct wf_step_report {
    const struct wf_caller *caller;
    struct wf_step_row row;
    int64_t began_ms;
    size_t largest_output; /* that its row holds */
};

/* Starts its clock, and tells nobody. `tool` may be NULL. */
struct wf_step_report wf_report_begin(const struct wf_caller *caller, const char *kind,
                                      const char *tool);
void wf_report_start(const struct wf_step_report *report);
void wf_report_end(struct wf_step_report *report, enum wf_outcome outcome,
                   const struct wf_result *result);

/* Puts what follows at `caller` in a span of its own, if the run is traced. */
void wf_report_open_span(struct wf_caller *caller);
void wf_report_close_span(const struct wf_caller *caller, const struct wf_step *step, bool is_item,
                          enum wf_outcome outcome, const struct wf_result *result);

#endif
