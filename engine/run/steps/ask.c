#include "lang/kinds/ask.h"

#include "base/clock.h"
#include "gate/history.h"
#include "gate/secrets.h"
#include "run/approval.h"
#include "run/step.h"
#include "run/waiting.h"

/* A computed one that is null, or does not fit, is not suggested: the person can still answer. */
static enum wf_outcome eval_default(const struct wf_scope *scope, const struct wf_step *step,
                                    const struct wf_schema *schema, const struct wf_value **value,
                                    struct wf_result *result) {
    const enum wf_outcome outcome = wf_eval(scope, step->ask->suggestion, value, result);
    const struct wf_noticer noticer = wf_caller_noticer(&scope->caller);
    if (outcome != WF_DONE || wf_is_nothing(*value) ||
        !(schema ? wf_schema_check(schema, *value, "default", &(struct wf_error){0})
                 : wf_is(*value, WF_STRING)))
        *value = NULL;
    *value = wf_notice_answer(&noticer, schema, scope->caller.step, *value);
    return outcome;
}

enum wf_outcome wf_run_ask(const struct wf_scope *scope, const struct wf_step *step,
                           struct wf_result *result) {
    const struct wf_caller *caller = &scope->caller;
    struct wf_arena *arena = caller->arena;
    const char *question = NULL;
    const struct wf_schema *schema = NULL;
    enum wf_outcome outcome = wf_eval_text(scope, step->prompt, &question, result);
    if (outcome == WF_DONE)
        outcome = wf_eval_returns(scope, step, &schema, result);
    const struct wf_value *suggestion = NULL, *to = NULL;
    if (outcome == WF_DONE)
        outcome = wf_eval_deciders(scope, step->ask->to, &to, result);
    if (outcome == WF_DONE)
        outcome = eval_default(scope, step, schema, &suggestion, result);
    if (outcome != WF_DONE)
        return outcome;
    const struct wf_value *detail =
        WF_OBJECT_OF(arena, {"message", wf_string(arena, question)},
                     {"schema", schema ? wf_schema_source(schema)
                                       : WF_OBJECT_OF(arena, {"type", wf_string(arena, "string")})},
                     {"default", suggestion}, {"to", to});
    const struct wf_request request = {
        .kind = WF_REQUEST_QUESTION,
        .fingerprint = wf_caller_fingerprint(caller, detail, true),
        .due_ms = step->timeout_ms ? wf_wall_ms() + step->timeout_ms : 0,
        .detail = wf_with(arena, detail, "schema",
                          wf_mark_secret_fields(arena, wf_get(detail, "schema"), caller->step))};
    struct wf_decision decision;
    outcome = step->timeout_ms ? wf_await(scope, request, &decision, result)
                               : wf_caller_ask(caller, request, &decision, result);
    if (outcome != WF_DONE)
        return outcome;
    if (decision.verdict == WF_VERDICT_TIMEOUT)
        return wf_time_out(scope, step, "an answer", result);
    if (decision.verdict != WF_VERDICT_ANSWER)
        return wf_caller_rejected(caller, "the question", &decision, result);
    const struct wf_noticer noticer = wf_caller_noticer(caller);
    /* The person saw the default without its secrets. */
    const bool takes_default =
        suggestion &&
        wf_value_equal(WF_OBJECT_OF(arena, {"default", decision.value}),
                       wf_mask_record(caller, WF_OBJECT_OF(arena, {"default", suggestion})));
    result->output = takes_default
                         ? suggestion
                         : wf_notice_answer(&noticer, schema, caller->step, decision.value);
    wf_run_history_hear(caller->run, decision.id, result->output);
    result->decided_by = WF_BY_PERSON;
    return WF_DONE;
}
