/* Makes the calls under `notify`, once no step is running and before the run's status is recorded.
 * So a kill leaves a run that comes back here.
 *
 * Invariants:
 * - An entry's call is made once for each request, and once each time that the run fails.
 * - It waits for nobody: a call that would need a person, or that a kill left in doubt, is given
 * up.
 * - Whatever becomes of it, the run's result stays. A failure is a warning. */
#ifndef WF_RUN_NOTIFY_H
#define WF_RUN_NOTIFY_H

#include "run/scope.h"

/* `scope` is the run's outermost, and `outcome` and `error` say how its steps ended. False when it
 * was stopped with some left to do. */
bool wf_notify(const struct wf_scope *scope, enum wf_outcome outcome, const struct wf_value *error);

#endif
