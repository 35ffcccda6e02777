/* The `plan` step: a model writes steps for a goal, the compiler checks them, and the scheduler
 * runs them. A plan is journaled, so a resume follows the same one. */
#include "lang/kinds/plan.h"
#include "agent/answer/evidence.h"
#include "agent/memory/memory.h"
#include "agent/plan/planner.h"
#include "base/json.h"
#include "gate/note.h"
#include "lang/compiler/compile.h"
#include "run/checks.h"
#include "run/step.h"

enum { ANSWER_BYTES = 400, LONGEST_SHOWN_TEXT = 8000 };

struct answering {
    const struct wf_planner *planner;
    const struct wf_schema *returns;
    const struct wf_value *files;
};

static const struct wf_value *output_of(struct wf_arena *arena, const struct answering *answering,
                                        const struct wf_value *answer) {
    return WF_OBJECT_OF(arena, {"answer", answer}, {"files", answering->files});
}

/* The most that the question for the answer shows of an output that is too long to show whole. */
static const char *told_of(struct wf_arena *arena, const struct wf_result *made) {
    const char *text =
        wf_text(made->output) ? wf_text(made->output) : wf_get_text(made->output, "content");
    return wf_format(arena, "%s\n%s\n%s\n%s",
                     made->edited ? wf_json_brief(arena, made->edited, LONGEST_SHOWN_TEXT) : "",
                     wf_result_summary(arena, made), wf_outline(arena, made->output),
                     text ? wf_text_clip(arena, text, LONGEST_SHOWN_TEXT) : "");
}

static struct wf_evidence evidence_of(struct wf_arena *arena, const struct answering *answering) {
    const struct wf_planner *planner = answering->planner;
    struct wf_evidence evidence = {.goal = planner->goal, .files = answering->files};
    for (size_t i = 0; i < planner->history_count; i++) {
        const struct wf_planned *made = planner->history[i];
        const struct wf_value *output = made->result.output;
        const struct wf_value *error = output ? NULL : made->result.error;
        const struct wf_witness call = {
            .tool = wf_get_text(made->written, "tool"),
            .args = wf_get(made->written, "args"),
            .output = output,
            .error = error,
            .told = output ? told_of(arena, &made->result) : NULL,
            .was_refused = wf_error_is(error, WF_ERR_REJECTED) || wf_error_is(error, WF_ERR_DENIED),
        };
        if (call.tool) /* a stage is no call */
            WF_APPEND(arena, evidence.calls, evidence.count, call);
        evidence.had_effects |= output && made->effect;
    }
    return evidence;
}

static enum wf_outcome test_answer(const struct wf_scope *scope, const void *context,
                                   const struct wf_value *answer, struct wf_result *result) {
    const struct answering *answering = context;
    if (wf_text_equal(answering->planner->step->loc.file, WF_GOAL_FILE)) {
        const struct wf_evidence evidence = evidence_of(scope->caller.arena, answering);
        struct wf_error err;
        if (!wf_evidence_bears_out(scope->caller.arena, &evidence, wf_text(answer), &err))
            return wf_caller_fail(&scope->caller, &err, result);
    }
    return wf_apply_checks(scope, answering->planner->step, WF_CHECKS_THAT_FAIL,
                           output_of(scope->caller.arena, answering, answer), result);
}

static enum wf_outcome ask_for_answer(const struct wf_scope *scope, enum wf_detail detail,
                                      void *context, struct wf_result *result) {
    const struct answering *answering = context;
    struct wf_choice choice = wf_answer_question(answering->planner, scope->caller.arena, detail);
    choice.schema = answering->returns;
    if (choice.schema)
        choice.supplied = wf_with(scope->caller.arena, choice.supplied, "schema",
                                  wf_schema_source(choice.schema));
    choice.test = test_answer;
    choice.context = answering;
    choice.fallback = choice.step->fallback;
    return wf_choose(scope, &choice, result);
}

static enum wf_outcome admit_fallback(const struct answering *answering, struct wf_result *result) {
    const struct wf_planner *planner = answering->planner;
    struct wf_error err;
    *result = (struct wf_result){.output = planner->fallback, .decided_by = WF_BY_FALLBACK};
    if (!answering->returns ||
        wf_schema_check(answering->returns, planner->fallback, "fallback", &err))
        return test_answer(planner->scope, answering, planner->fallback, result);
    err.loc = planner->step->fallback->loc;
    return wf_caller_fail(&planner->scope->caller, &err, result);
}

/* In the form of an agent's, with `planned`; a call may add `informed` and `same_as`. */
static const struct wf_value *calls_of(struct wf_arena *arena, const struct wf_planner *planner) {
    struct wf_list_builder calls = {.arena = arena};
    for (size_t i = 0; i < planner->history_count; i++) {
        const struct wf_planned *made = planner->history[i];
        wf_list_add(&calls,
                    WF_OBJECT_OF(
                        arena, {"id", wf_string(arena, made->id)},
                        {"tool", wf_get(made->written, "tool")},
                        {"args", wf_get(made->written, "args")},
                        {"succeeded", wf_bool(made->result.output != NULL)},
                        {"key", wf_string(arena, made->key.text)},
                        {"output", made->result.call || made->same_as ? NULL : made->result.output},
                        {"informed", wf_bool(made->informed)},
                        {"same_as", wf_string(arena, made->same_as)}));
    }
    return wf_list_done(&calls);
}

static enum wf_outcome note_calls(const struct wf_planner *planner, struct wf_result *result) {
    const struct wf_caller *caller = &planner->scope->caller;
    struct wf_arena *arena = caller->arena;
    struct wf_note note = {wf_key_add(arena, caller->key, WF_NOTE_CALLS), NULL};
    return wf_note_put(caller, &note,
                       WF_OBJECT_OF(arena, {"step", wf_string(arena, caller->step)},
                                    {"goal", wf_string(arena, planner->goal)},
                                    {"answer", result->output}, {"planned", wf_bool(true)},
                                    {"calls", calls_of(arena, planner)}));
}

/* Ends the step as `partial` if its calls failed and the plans after them did nothing. An answer
 * that a stored run gave to these same calls stands, since later steps have built on it. */
static enum wf_outcome wind_down_if_idle(const struct answering *answering,
                                         struct wf_result *result) {
    const struct wf_caller *caller = &answering->planner->scope->caller;
    struct wf_arena *arena = caller->arena;
    const struct wf_evidence evidence = evidence_of(arena, answering);
    struct wf_error why;
    struct wf_note note;
    *result = (struct wf_result){0};
    if (wf_evidence_shows_work(arena, &evidence, &why))
        return WF_DONE;
    const enum wf_outcome outcome = wf_note_find(caller, WF_NOTE_CALLS, NULL, &note);
    if (outcome != WF_DONE || wf_value_equal(wf_or_null(wf_get(note.value, "calls")),
                                             calls_of(arena, answering->planner)))
        return outcome;
    wf_error_hint(&why, "mend what made the calls fail, and resume with --from this step");
    wf_caller_fail(caller, &why, result);
    result->summary = wf_format(arena, "Not finished: %s", why.message);
    result->output = output_of(arena, answering,
                               answering->returns ? wf_null() : wf_string(arena, result->summary));
    result->decided_by = WF_BY_MODEL;
    result->partial = true;
    result->final = false;
    return WF_DONE;
}

static enum wf_outcome answer(struct answering *answering, struct wf_result *result) {
    const struct wf_planner *planner = answering->planner;
    const struct wf_scope scope = wf_scope_under(planner->scope, WF_KEY_PLAN_ANSWER);
    struct wf_arena *arena = scope.caller.arena;
    struct wf_file_list files = {.paths.arena = arena, .seen.arena = arena};
    bool partial = false;
    const struct wf_value *continued = NULL;
    enum wf_outcome outcome = WF_DONE;
    for (size_t i = 0; outcome == WF_DONE && i < planner->history_count; i++) {
        const struct wf_result *made = &planner->history[i]->result;
        if (!made->output || planner->history[i]->same_as)
            continue;
        outcome = wf_collect_files(&scope.caller, made, &files, result);
        partial |= made->partial;
        continued = continued || !made->partial ? continued : made->error;
    }
    answering->files = wf_list_done(&files.paths);
    if (outcome == WF_DONE)
        outcome = wind_down_if_idle(answering, result);
    if (outcome != WF_DONE || result->partial)
        return outcome;
    outcome = planner->fallback ? admit_fallback(answering, result)
                                : wf_ask_to_fit(&scope, ask_for_answer, answering, result);
    if (outcome == WF_DONE && !planner->fallback)
        outcome = note_calls(planner, result);
    if (outcome != WF_DONE)
        return outcome;
    result->summary = wf_result_summary(arena, result);
    result->output = output_of(arena, answering, result->output);
    result->partial = partial;
    result->error = continued;
    return wf_apply_checks(&scope, planner->step, WF_CHECKS_THAT_WARN_OR_ASK, result->output,
                           result);
}

static enum wf_outcome reflect(const struct wf_planner *planner, enum wf_outcome outcome,
                               struct wf_result *result) {
    if ((outcome != WF_DONE && outcome != WF_FAILED) || !planner->history_count)
        return outcome;
    struct wf_arena *arena = planner->scope->caller.arena;
    const char *story =
        wf_format(arena, "%s%s: %s", wf_planner_story(planner, arena, WF_DETAIL_BARE),
                  outcome == WF_DONE ? "The answer" : "It failed",
                  wf_json_brief(arena,
                                outcome == WF_DONE ? wf_get(result->output, "answer")
                                                   : wf_get(result->error, "message"),
                                ANSWER_BYTES));
    const enum wf_outcome reflected =
        wf_memory_reflect(planner->scope, planner->step, planner->goal,
                          WF_LIST_OF(arena, wf_planner_supplied(planner, arena),
                                     outcome == WF_DONE ? result->output : NULL),
                          story, result);
    return reflected == WF_DONE ? outcome : reflected;
}

static void release_history(void *planner) {
    wf_arena_release(&((struct wf_planner *)planner)->arena);
}

enum wf_outcome wf_run_plan(const struct wf_scope *scope, const struct wf_step *step,
                            struct wf_result *result) {
    struct wf_planner *planner = WF_NEW(scope->caller.arena, struct wf_planner);
    *planner =
        (struct wf_planner){.step = step, .scope = scope, .replans_left = step->plan->max_replans};
    wf_arena_defer(scope->caller.arena, release_history, planner);
    struct answering answering = {.planner = planner};
    enum wf_outcome outcome = wf_eval_text(scope, step->prompt, &planner->goal, result);
    if (outcome == WF_DONE)
        outcome = wf_eval_returns(scope, step, &answering.returns, result);
    if (outcome == WF_DONE)
        outcome = wf_toolbox_open(scope, step, &planner->box, result);
    if (outcome == WF_DONE)
        outcome = wf_attempts_open(&planner->earlier, &scope->caller);
    if (outcome == WF_DONE)
        outcome = wf_memory_recall(scope, step, planner->goal, &planner->lessons, result);

    /* A plan that can have effects stands through a failed check: only the answer is asked again.
     */
    struct wf_scope working = *scope;
    if (step->risk != WF_RISK_READ)
        working.caller.tries.salt = "";
    if (outcome == WF_DONE && planner->box.count)
        outcome = wf_planner_pursue(planner, &working, NULL, result);
    if (outcome == WF_DONE)
        outcome = answer(&answering, result);
    outcome = reflect(planner, outcome, result);
    result->checked = true;
    return outcome;
}
