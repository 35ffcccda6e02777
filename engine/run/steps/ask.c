#include "gate/history.h"
#include "gate/request.h"
#include "gate/secrets.h"
#include "run/step.h"

enum wf_outcome wf_run_ask(const struct wf_scope *scope, const struct wf_step *step,
                           struct wf_result *result) {
    const struct wf_caller *caller = &scope->caller;
    struct wf_arena *arena = caller->arena;
    const char *question = NULL;
    const struct wf_schema *schema = NULL;
    enum wf_outcome outcome = wf_eval_text(scope, step->prompt, &question, result);
    if (outcome == WF_DONE)
        outcome = wf_eval_returns(scope, step, &schema, result);
    if (outcome != WF_DONE)
        return outcome;
    const struct wf_value *detail = WF_OBJECT_OF(
        arena, {"message", wf_string(arena, question)},
        {"schema", schema ? wf_schema_source(schema)
                          : WF_OBJECT_OF(arena, {"type", wf_string(arena, "string")})});
    const struct wf_request request = {
        .kind = WF_REQUEST_QUESTION,
        .fingerprint = wf_caller_fingerprint(caller, detail, true),
        .detail = wf_with(arena, detail, "schema",
                          wf_mark_secret_fields(arena, wf_get(detail, "schema"), caller->step))};
    struct wf_decision decision;
    outcome = wf_caller_ask(caller, request, &decision, result);
    if (outcome != WF_DONE)
        return outcome;
    if (decision.verdict != WF_VERDICT_ANSWER)
        return wf_caller_rejected(caller, "the question", &decision, result);
    const struct wf_noticer noticer = wf_caller_noticer(caller);
    result->output = wf_notice_answer(&noticer, schema, caller->step, decision.value);
    wf_run_history_hear(caller->run, decision.id, result->output);
    result->decided_by = WF_BY_PERSON;
    return WF_DONE;
}
