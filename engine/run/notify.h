/* Makes the calls under `notify`: for a request as soon as its step waits, and for an ending before
 * the run's status is recorded. So a kill leaves a run that comes back here.
 *
 * Invariants:
 * - An entry's call is made once for each request, and once each time that the run ends badly.
 * - It waits for nobody: a call that would need a person, or that a kill left in doubt, is given
 *   up.
 * - Whatever becomes of it, the run's result stays. A failure is a warning. */
#ifndef WF_RUN_NOTIFY_H
#define WF_RUN_NOTIFY_H

#include "journal/status.h"
#include "run/scope.h"

/* One execution's. It starts zeroed, but for `scope`. */
struct wf_notifier {
    const struct wf_scope *scope; /* the run's outermost */
    atomic_size_t callers;        /* the first of them tells for all */
    size_t told;                  /* of the requests that the run has awaited */
};

/* Tells of the requests that are new since the last time. Any step may call it. */
void wf_notify_of_requests(const struct wf_scope *scope);

/* `status` is failed, partial or interrupted. No step is running. */
void wf_notify_of_ending(const struct wf_scope *scope, enum wf_run_status status,
                         const struct wf_value *error);

#endif
