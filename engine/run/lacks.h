/* What follows when a step has no output: it was skipped or failed, or it is a group, a skill or an
 * agent whose result only stands in for one.
 *
 * A step that needs such an output is skipped. That is settled before it starts, by following its
 * expressions as far as they can be known, so no step is given up halfway. A group's `output` and a
 * workflow's `outputs` hold null in its place, and pass the lack on to the steps that read them. */
#ifndef WF_RUN_LACKS_H
#define WF_RUN_LACKS_H

#include "run/scope.h"

/* WF_DONE when the step may start, else WF_SKIPPED or WF_UNKNOWN. With `for_each` it may if any of
 * its items may, and the second function says which, in an item's scope. */
enum wf_outcome wf_check_lacks(const struct wf_scope *scope, const struct wf_step *step,
                               struct wf_result *result);
enum wf_outcome wf_check_item_lacks(const struct wf_scope *scope, const struct wf_step *step,
                                    struct wf_result *result);

/* Each sets the result's `output` and `lacking`. */
enum wf_outcome wf_eval_output(const struct wf_scope *scope, const struct wf_template *template,
                               struct wf_result *result);
enum wf_outcome wf_eval_outputs(const struct wf_scope *scope, const struct wf_bindings *outputs,
                                struct wf_result *result);

/* Whether it is false, whatever is still to be decided. Accepts NULL. */
bool wf_is_known_false(const struct wf_scope *scope, const struct wf_template *condition);

#endif
