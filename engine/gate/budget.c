#include "gate/budget.h"

#include "base/json.h"
#include "gate/request.h"
#include "gate/shared.h"
#include "journal/calls.h"

enum { CALLS, TOKENS, COST, MEASURES };
static const char *const measure_names[MEASURES] = {"model_calls", "tokens", "cost"};

static double measure(const struct wf_budget *budget, int which) {
    return which == CALLS    ? (double)budget->model_calls
           : which == TOKENS ? (double)budget->tokens
                             : budget->cost;
}

static const struct wf_value *measure_value(struct wf_arena *arena, const struct wf_budget *budget,
                                            int which) {
    const double amount = measure(budget, which);
    return which == COST ? wf_float(arena, amount) : wf_int(arena, (int64_t)amount);
}

static bool is_spent(const struct wf_budget *used, const struct wf_budget *limits, int which) {
    return measure(limits, which) > 0 && measure(used, which) >= measure(limits, which);
}

bool wf_budget_open(const struct wf_run *run, struct wf_error *err) {
    struct wf_shared *shared = run->shared;
    const struct wf_budget *limits = &run->program->workflow->budget;
    shared->limits = *limits;
    if (!limits->model_calls && !limits->tokens && limits->cost == 0)
        return true;
    const struct wf_value *usage = wf_journal_usage(run->journal, &shared->arena, run->id, err);
    shared->used = (struct wf_budget){wf_get_int(usage, "model_calls", 0),
                                      wf_get_int(usage, "input_tokens", 0) +
                                          wf_get_int(usage, "output_tokens", 0),
                                      wf_number(wf_get(usage, "cost"), 0)};
    return usage != NULL;
}

static struct wf_request ask_for_more(struct wf_arena *arena, const struct wf_budget *used,
                                      const struct wf_budget *limits, int64_t raises) {
    struct wf_object_builder shown_used = {.arena = arena}, shown_limits = {.arena = arena},
                             fields = {.arena = arena};
    struct wf_list_builder spent = {.arena = arena};
    const char *reached = NULL;
    for (int which = 0; which < MEASURES; which++) {
        const char *name = measure_names[which];
        const struct wf_value *limit = measure_value(arena, limits, which);
        if (measure(limits, which) == 0)
            continue;
        wf_object_put(&shown_used, name, measure_value(arena, used, which));
        wf_object_put(&shown_limits, name, limit);
        wf_object_put(&fields, name,
                      WF_OBJECT_OF(arena,
                                   {"type", wf_string(arena, which == COST ? "number" : "integer")},
                                   {"minimum", limit}));
        if (is_spent(used, limits, which)) {
            wf_list_add(&spent, wf_string(arena, name));
            reached = wf_format(arena, "%s: %s", name, wf_json(arena, limit));
        }
    }
    const struct wf_value *shown = wf_object_done(&shown_limits);
    const struct wf_digest digest = wf_digest_value(shown);
    return (struct wf_request){
        .kind = WF_REQUEST_BUDGET,
        .key = wf_key_add(arena, WF_RUN_KEY, WF_KEY_BUDGET),
        .fingerprint = wf_format(arena, "%.32s.%lld", digest.hex, (long long)raises),
        .detail = WF_OBJECT_OF(
            arena, {"message", wf_stringf(arena, "the run has reached its budget (%s)", reached)},
            {"used", wf_object_done(&shown_used)}, {"limits", shown},
            {"spent", wf_list_done(&spent)},
            {"schema", wf_schema_of_object(arena, wf_object_done(&fields), wf_empty_list())}),
    };
}

/* An answer gives new limits; an approval gives as much again as the author allowed. */
static struct wf_budget raised(const struct wf_budget *limits, const struct wf_budget *authors,
                               const struct wf_decision *decision) {
    if (decision->verdict == WF_VERDICT_APPROVE)
        return (struct wf_budget){limits->model_calls + authors->model_calls,
                                  limits->tokens + authors->tokens, limits->cost + authors->cost};
    return (struct wf_budget){
        wf_get_int(decision->value, measure_names[CALLS], limits->model_calls),
        wf_get_int(decision->value, measure_names[TOKENS], limits->tokens),
        wf_number(wf_get(decision->value, measure_names[COST]), limits->cost)};
}

enum wf_outcome wf_budget_reserve(const struct wf_caller *caller, struct wf_result *result) {
    struct wf_shared *shared = caller->run->shared;
    for (;;) {
        pthread_mutex_lock(&shared->mutex);
        const struct wf_budget used = shared->used, limits = shared->limits;
        const int64_t raises = shared->budget_raises;
        const bool fits = !is_spent(&used, &limits, CALLS) && !is_spent(&used, &limits, TOKENS) &&
                          !is_spent(&used, &limits, COST);
        shared->used.model_calls += fits;
        pthread_mutex_unlock(&shared->mutex);
        if (fits)
            return WF_DONE;

        struct wf_decision decision;
        const enum wf_outcome outcome = wf_caller_ask(
            caller, ask_for_more(caller->arena, &used, &limits, raises), &decision, result);
        if (outcome != WF_DONE)
            return outcome;
        if (decision.verdict == WF_VERDICT_REJECT) {
            struct wf_error err;
            wf_error_set(&err, WF_ERR_BUDGET, "the run has reached its budget, and %s refused more",
                         decision.by ? decision.by : "a person");
            wf_error_hint(&err,
                          "to go on, raise `budget` in the workflow and resume with --edited");
            return wf_caller_fail(caller, &err, result);
        }
        pthread_mutex_lock(&shared->mutex);
        if (shared->budget_raises == raises) {
            shared->limits = raised(&limits, &caller->run->program->workflow->budget, &decision);
            shared->budget_raises++;
        }
        pthread_mutex_unlock(&shared->mutex);
    }
}

void wf_budget_spend(const struct wf_run *run, int64_t calls, int64_t tokens, double cost) {
    struct wf_shared *shared = run->shared;
    pthread_mutex_lock(&shared->mutex);
    shared->used.model_calls += calls;
    shared->used.tokens += tokens;
    shared->used.cost += cost;
    pthread_mutex_unlock(&shared->mutex);
}
