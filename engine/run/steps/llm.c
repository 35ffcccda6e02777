#include "run/checks.h"
#include "run/choose.h"
#include "run/dialogue.h"
#include "run/step.h"

static enum wf_outcome test_answer(const struct wf_scope *scope, const void *step,
                                   const struct wf_value *value, struct wf_result *result) {
    return wf_apply_checks(scope, step, WF_CHECKS_THAT_FAIL, value, result);
}

enum wf_outcome wf_run_llm(const struct wf_scope *scope, const struct wf_step *step,
                           struct wf_result *result) {
    struct wf_choice choice = {
        .step = step, .test = test_answer, .context = step, .fallback = step->fallback};
    enum wf_outcome outcome = wf_eval_text(scope, step->prompt, &choice.prompt, result);
    if (outcome == WF_DONE)
        outcome = wf_eval_text(scope, wf_parts_of(step).system, &choice.system, result);
    if (outcome == WF_DONE)
        outcome = wf_eval_returns(scope, step, &choice.schema, result);
    struct wf_arena *arena = scope->caller.arena;
    choice.supplied =
        WF_OBJECT_OF(arena, {"prompt", wf_string(arena, choice.prompt)},
                     {"system", wf_string(arena, choice.system)},
                     {"schema", choice.schema ? wf_schema_source(choice.schema) : NULL});
    if (outcome == WF_DONE)
        outcome = wf_eval_attach(scope, step, &choice.attachments, result);
    struct wf_dialogue dialogue = {
        .scope = scope, .step = step, .prompt = choice.prompt, .attachments = choice.attachments};
    choice.dialogue = &dialogue;
    if (outcome == WF_DONE)
        outcome = wf_dialogue_open(&dialogue, result);
    if (outcome == WF_DONE)
        outcome = wf_choose(scope, &choice, result);
    if (outcome == WF_DONE)
        outcome = wf_apply_checks(scope, step, WF_CHECKS_THAT_WARN_OR_ASK, result->output, result);
    if (outcome == WF_DONE)
        outcome = wf_dialogue_close(&dialogue, NULL, true, result->output);
    else if (outcome == WF_FAILED)
        outcome = wf_dialogue_fail(&dialogue, result->error);
    result->checked = true;
    return outcome;
}
