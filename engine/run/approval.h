/* Works out `approval` and `to` in the scope of the step that wrote them. */
#ifndef WF_RUN_APPROVAL_H
#define WF_RUN_APPROVAL_H

#include "gate/approval.h"
#include "run/scope.h"

/* In the scope's arena; NULL for a use without `approval`. It computes nothing until the gate asks.
 */
const struct wf_approval_use *wf_approval_in(const struct wf_scope *scope,
                                             const struct wf_tool_use *use);

/* As wf_eval. `*names` is a list with at least one. */
enum wf_outcome wf_eval_deciders(const struct wf_scope *scope, const struct wf_template *to,
                                 const struct wf_value **names, struct wf_result *result);

#endif
