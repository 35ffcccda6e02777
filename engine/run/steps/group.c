#include "run/block.h"
#include "run/lacks.h"
#include "run/step.h"

enum wf_outcome wf_run_group(const struct wf_scope *scope, const struct wf_step *step,
                             struct wf_result *result) {
    const struct wf_step_parts group = wf_parts_of(step);
    struct wf_scope inner;
    const enum wf_outcome outcome = wf_run_block(scope, group.body, &inner, result);
    if (outcome != WF_DONE)
        return outcome;
    if (group.value) {
        result->trusted = wf_trusts(&inner, group.value);
        return wf_eval_output(&inner, group.value, result);
    }
    const struct wf_slot *last = &inner.frame->slots[group.body->step_count - 1];
    result->lacking = last->outcome == WF_DONE ? last->result.lacking : wf_bool(true);
    if (last->outcome == WF_DONE) {
        result->output = last->result.output;
        result->summary = last->result.summary;
        result->trusted = last->result.trusted;
    }
    return WF_DONE;
}
