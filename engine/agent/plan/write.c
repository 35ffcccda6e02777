/* Gets a plan from the model, once. */
#include "agent/plan/planner.h"
#include "base/json.h"
#include "gate/model_gate.h"
#include "gate/note.h"

enum { BYTES_PER_TOKEN = 3 };

enum wf_outcome wf_ask_to_fit(const struct wf_scope *scope, wf_detailed_asker *ask, void *context,
                              struct wf_result *result) {
    for (enum wf_detail detail = WF_DETAIL_FULL;; detail++) {
        struct wf_scope own = wf_scope_numbered(scope, WF_KEY_PLAN_DETAIL, detail);
        own.caller.keep_failures |= detail != WF_DETAIL_BARE;
        *result = (struct wf_result){0};
        const enum wf_outcome outcome = ask(&own, detail, context, result);
        if (outcome != WF_FAILED || detail == WF_DETAIL_BARE ||
            !wf_error_is(result->error, WF_ERR_CONTEXT))
            return outcome;
    }
}

struct drafting {
    const struct wf_planner *planner;
    struct wf_brief brief;
    struct wf_plan *plan;
    int64_t fell_back_at;  /* the detail at which an earlier execution did; or -1 */
    enum wf_detail detail; /* of the newest question */
};

static enum wf_outcome test_plan(const struct wf_scope *scope, const void *context,
                                 const struct wf_value *value, struct wf_result *result) {
    const struct drafting *drafting = context;
    struct wf_error err;
    if (result->decided_by == WF_BY_FALLBACK ||
        (wf_plan_compile(drafting->planner, scope->caller.arena, wf_get(value, "steps"),
                         drafting->plan, &err) &&
         wf_plan_try_guards(drafting->planner, &scope->caller, drafting->plan, &err)))
        return WF_DONE;
    return wf_caller_fail(&scope->caller, &err, result);
}

/* A small model writes a step again and again, id and all. */
static const struct wf_value *without_echoes(struct wf_arena *arena, const struct wf_choice *choice,
                                             const struct wf_value *plan) {
    (void)choice;
    const struct wf_value *steps = wf_get(plan, "steps");
    struct wf_list_builder kept = {.arena = arena};
    for (size_t i = 0; wf_at(steps, i); i++)
        if (!i || !wf_value_equal(steps->items[i - 1], steps->items[i]))
            wf_list_add(&kept, steps->items[i]);
    return kept.count ? wf_with(arena, plan, "steps", wf_list_done(&kept)) : plan;
}

/* INT64_MAX where no model can be asked; the call reports that. */
static int64_t window_of(const struct wf_caller *caller, const struct wf_step *step) {
    const struct wf_value *settings = wf_caller_model_settings(caller, step->model);
    const struct wf_model *model =
        settings ? wf_model_outline(caller->arena, settings, &(struct wf_error){0}) : NULL;
    return model ? model->context_tokens : INT64_MAX;
}

/* A plan needs room for itself and its repairs, and some servers cut a long prompt silently. */
static bool crowds_window(const struct wf_caller *caller, const struct wf_choice *choice) {
    const size_t bytes = strlen(choice->prompt) + strlen(wf_json(caller->arena, choice->shown));
    return (int64_t)bytes / BYTES_PER_TOKEN > window_of(caller, choice->step) / 2;
}

static enum wf_outcome ask_for_plan(const struct wf_scope *scope, enum wf_detail detail,
                                    void *context, struct wf_result *result) {
    struct drafting *drafting = context;
    struct wf_brief brief = drafting->brief;
    brief.is_for_small_model = window_of(&scope->caller, drafting->planner->step) < WF_SMALL_WINDOW;
    drafting->detail = detail;
    struct wf_choice choice =
        wf_plan_question(drafting->planner, scope->caller.arena, brief, detail);
    struct wf_error err;
    /* A fallback stands only for the same question, whatever the window of a later model. */
    if (drafting->fell_back_at >= 0
            ? detail < drafting->fell_back_at
            : detail != WF_DETAIL_BARE && crowds_window(&scope->caller, &choice)) {
        wf_error_set(&err, WF_ERR_CONTEXT, "the prompt is too long");
        return wf_caller_fail(&scope->caller, &err, result);
    }
    choice.mend = without_echoes;
    choice.test = test_plan;
    choice.context = drafting;
    /* Once calls were made, an answer that knows nothing of them would hide the work left undone.
     */
    choice.fallback = brief.stage || brief.setback ? NULL : choice.step->fallback;
    choice.test_covers_schema = true;
    return wf_choose(scope, &choice, result);
}

enum wf_outcome wf_plan_obtain(struct wf_planner *planner, const struct wf_scope *scope,
                               struct wf_brief brief, struct wf_plan *plan,
                               struct wf_result *result) {
    const struct wf_caller *caller = &scope->caller;
    struct wf_arena *arena = caller->arena;
    const struct wf_value *goal =
        WF_LIST_OF(arena, wf_string(arena, planner->goal), wf_string(arena, brief.stage));
    struct wf_note noted;
    enum wf_outcome outcome = wf_note_find(caller, WF_NOTE_PLAN, goal, &noted);
    const struct wf_value *note = noted.value;
    if (outcome != WF_DONE)
        return outcome;

    /* Only an edit unseats a plan: by changing its tools, or the results that it was built on. */
    const char *basis = wf_get_text(wf_planner_supplied(planner, arena), "since");
    const int64_t edited_at = caller->run->past.edited_at;
    const struct wf_lookup lookup = {WF_NOTE_PLAN, noted.key, goal, basis};
    struct wf_error err, ignored;
    if (caller->mode->refile && !caller->mode->refile(caller, &lookup, &err))
        return wf_caller_fail(caller, &err, result);
    if (wf_get(note, "steps") &&
        (!basis || wf_text_equal(wf_get_text(note, "basis"), basis) ||
         wf_get_int(note, "edited_at", 0) == edited_at) &&
        wf_plan_compile(planner, arena, wf_get(note, "steps"), plan, &ignored)) {
        wf_attempts_reach(&planner->earlier, wf_get_int(note, "last_call", 0));
        return WF_DONE;
    }

    int64_t last_call;
    if (!wf_journal_last_call(caller->run->journal, caller->run->id, planner->scope->caller.key,
                              WF_CALLS_ALL, &last_call, &err))
        return wf_caller_fail(caller, &err, result);
    wf_attempts_reach(&planner->earlier, last_call);

    struct wf_scope asking = *scope;
    asking.caller.tries.salt = planner->scope->caller.tries.salt;
    struct drafting drafting = {planner, brief, plan,
                                .fell_back_at = wf_get_int(note, "fell_back_at", -1)};
    outcome = wf_ask_to_fit(&asking, ask_for_plan, &drafting, result);
    if (outcome != WF_DONE)
        return outcome;
    if (result->decided_by == WF_BY_FALLBACK) {
        planner->fallback = result->output;
        *plan = (struct wf_plan){wf_empty_list(), NULL};
        note = wf_with(arena, note, "fell_back_at", wf_int(arena, drafting.detail));
    } else {
        note = WF_OBJECT_OF(arena, {"steps", plan->steps}, {"basis", wf_string(arena, basis)},
                            {"edited_at", wf_int(arena, edited_at)},
                            {"last_call", wf_int(arena, last_call)});
    }
    return wf_note_put(caller, &noted, note);
}
