#include "lang/kinds/tool.h"
#include "run/fill.h"
#include "run/step.h"
#include "run/undo.h"

enum wf_outcome wf_run_tool(const struct wf_scope *scope, const struct wf_step *step,
                            struct wf_result *result) {
    struct wf_tool_call call;
    enum wf_outcome outcome = wf_eval_use(scope, &step->tool->call, &call, result);
    if (outcome == WF_DONE && step->tool->fill.count)
        outcome = wf_fill(scope, step, &call, result);
    call.timeout_ms = step->timeout_ms;
    if (outcome == WF_DONE)
        outcome = wf_gate_call(&scope->caller, &call, result);
    if (outcome == WF_DONE && step->tool->undo)
        outcome = wf_plan_undo(scope, step, &call, result);
    return outcome;
}
