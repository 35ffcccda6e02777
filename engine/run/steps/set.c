#include "run/step.h"

enum wf_outcome wf_run_set(const struct wf_scope *scope, const struct wf_step *step,
                           struct wf_result *result) {
    result->trusted = wf_trusts(scope, step->value);
    return wf_eval(scope, step->value, &result->output, result);
}
