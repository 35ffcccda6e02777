#include "run/step.h"

enum wf_outcome wf_run_ask(const struct wf_scope *scope, const struct wf_step *step,
                           struct wf_result *result) {
    const struct wf_site *site = &scope->site;
    struct wf_arena *arena = site->arena;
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
    const struct wf_request request = {.kind = WF_REQUEST_QUESTION,
                                       .fingerprint = wf_site_fingerprint(site, detail, true),
                                       .detail = detail};
    struct wf_ruling ruling;
    outcome = wf_site_ask(site, request, &ruling, result);
    if (outcome != WF_DONE)
        return outcome;
    if (ruling.verdict != WF_VERDICT_ANSWER)
        return wf_site_rejected(site, "the question", &ruling, result);
    result->output = ruling.value;
    result->decided_by = WF_BY_PERSON;
    return WF_DONE;
}
