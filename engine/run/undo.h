/* `undo` and `wfrun rollback`. How to undo an effect is worked out and stored when it happens, so a
 * later edit cannot change it. Each undo is an ordinary call, under a key of its own. */
#ifndef WF_RUN_UNDO_H
#define WF_RUN_UNDO_H

#include "run/scope.h"

/* Records how to undo `call`, which has just given `result`. */
enum wf_outcome wf_plan_undo(const struct wf_scope *scope, const struct wf_step *step,
                             const struct wf_tool_call *call, struct wf_result *result);

/* Makes the recorded calls, newest first, and stops at the first that does not succeed. `scope` is
 * the run's outermost. */
enum wf_outcome wf_run_undos(const struct wf_scope *scope, struct wf_result *result);

#endif
