#include "run/step.h"

enum wf_outcome wf_run_set(const struct wf_scope *scope, const struct wf_step *step,
                           struct wf_result *result) {
    const struct wf_template *value = wf_parts_of(step).value;
    result->trusted = wf_trusts(scope, value);
    return wf_eval(scope, value, &result->output, result);
}
