/* A step's `returns` and `check`. A failure is marked as one whose answers are to be discarded, and
 * a judge is an ordinary model call under the check's own key. */
#ifndef WF_RUN_CHECKS_H
#define WF_RUN_CHECKS_H

#include "run/scope.h"

enum wf_outcome wf_check_returns(const struct wf_scope *scope, const struct wf_step *step,
                                 const struct wf_value *output, struct wf_result *result);

enum wf_check_set {
    WF_CHECKS_ALL,
    WF_CHECKS_THAT_FAIL, /* which a model is asked to mend */
    WF_CHECKS_THAT_WARN_OR_ASK,
};

/* No `judge` is asked about a result that was decided by the author's fallback. */
enum wf_outcome wf_apply_checks(const struct wf_scope *scope, const struct wf_step *step,
                                enum wf_check_set set, const struct wf_value *output,
                                struct wf_result *result);

#endif
