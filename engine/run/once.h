/* A step with `once`: it runs only under a claim of its key (journal/once.h), and is otherwise
 * given the output of the step that had the claim. That is settled before its arguments are worked
 * out, so no model and no person is asked about a call that is not made. A note keeps what it was
 * given. */
#ifndef WF_RUN_ONCE_H
#define WF_RUN_ONCE_H

#include "run/scope.h"

/* `tries` runs the step, and takes the scope's `shared_output` in place of its work. */
enum wf_outcome wf_run_claimed(const struct wf_scope *scope, const struct wf_step *step,
                               wf_step_runner *tries, struct wf_result *result);

#endif
