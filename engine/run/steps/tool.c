#include "lang/kinds/tool.h"
#include "run/fill.h"
#include "run/step.h"
#include "run/undo.h"

struct undoable {
    const struct wf_scope *scope;
    const struct wf_step *step;
    const struct wf_tool_call *call;
};

/* After a crash, an edit may keep any replay from coming back to this step. */
static void plan_undo_at_once(const void *context, const struct wf_result *result) {
    const struct undoable *undoable = context;
    struct wf_result copy = *result;
    wf_plan_undo(undoable->scope, undoable->step, undoable->call, &copy);
}

enum wf_outcome wf_run_tool(const struct wf_scope *scope, const struct wf_step *step,
                            struct wf_result *result) {
    struct wf_tool_call call;
    const struct wf_effect_listener listener = {plan_undo_at_once,
                                                &(struct undoable){scope, step, &call}};
    enum wf_outcome outcome = wf_eval_use(scope, &step->tool->call, &call, result);
    if (outcome == WF_DONE && step->tool->fill.count)
        outcome = wf_fill(scope, step, &call, result);
    call.timeout_ms = step->timeout_ms;
    call.has_retry = step->has_retry;
    call.drops_output =
        !(step->is_read || step->returns || step->check_count || step->repeat || step->tool->undo);
    call.listener = step->tool->undo ? &listener : NULL;
    if (outcome == WF_DONE)
        outcome = wf_gate_call(&scope->caller, &call, result);
    result->kept_args = step->keeps_args ? result->args : NULL;
    if (outcome == WF_DONE && step->tool->undo)
        outcome = wf_plan_undo(scope, step, &call, result);
    return outcome;
}

enum wf_outcome wf_run_http(const struct wf_scope *scope, const struct wf_step *step,
                            struct wf_result *result) {
    return wf_run_tool(scope, step, result);
}

enum wf_outcome wf_run_command(const struct wf_scope *scope, const struct wf_step *step,
                               struct wf_result *result) {
    return wf_run_tool(scope, step, result);
}
