/* Runs a plan as a block of the scheduler, and decides whether a failure leads to another. */
#include "agent/plan/planner.h"
#include "base/json.h"
#include "gate/note.h"
#include "gate/request.h"
#include "journal/calls.h"
#include "lang/kinds/plan.h"
#include "run/block.h"

#include <inttypes.h>

struct execution {
    /* First, so that the scope of a step leads back here. Only the runner of tools differs. */
    wf_step_runner *runners[WF_STEP_KIND_COUNT];
    struct wf_planner *planner;
    const struct wf_plan *plan;
    const struct wf_caller *caller; /* the plan's own */
    bool informed;
    /* Of a plan that was given up: id -> true, or its error, for each step that had ended. Which
     * those were was a race, and the next plan is built on it, so a replay goes by this. */
    const struct wf_value *given_up;
    pthread_mutex_t mutex;           /* of the planner's arena */
    const struct wf_planned **ended; /* by position; NULL for the others */
    size_t told;                     /* the steps before this position are in the history */
    bool stage_failed;
};

/* In written order, which is the same in every replay. */
static void tell_history(struct execution *execution, size_t until) {
    struct wf_planner *planner = execution->planner;
    for (; execution->told < until; execution->told++)
        if (execution->ended[execution->told])
            WF_APPEND(&planner->arena, planner->history, planner->history_count,
                      execution->ended[execution->told]);
}

static const struct wf_value *find_output(const void *context, const char *id) {
    const struct execution *execution = context;
    const struct wf_planned *done = NULL;
    for (size_t i = 0; i < execution->plan->steps->count; i++)
        if (wf_text_equal(execution->plan->block->steps[i].id, id))
            done = execution->ended[i];
    done = done ? done : wf_planner_find(execution->planner, id);
    return done ? done->result.output : NULL;
}

static bool is_rejection(const struct wf_value *error) {
    return wf_error_is(error, WF_ERR_REJECTED);
}

/* A call of an earlier plan that had this effect, or that a person refused. */
static const struct wf_planned *find_settled(const struct wf_planner *planner,
                                             const struct wf_value *effect) {
    for (size_t i = 0; effect && i < planner->history_count; i++) {
        const struct wf_planned *earlier = planner->history[i];
        if (earlier->effect && wf_value_equal(earlier->effect, effect) &&
            (earlier->result.output || is_rejection(earlier->result.error)))
            return earlier;
    }
    return NULL;
}

static enum wf_outcome make_call(const struct execution *execution, const struct wf_scope *scope,
                                 struct wf_planned *made, struct wf_result *result) {
    struct wf_arena *arena = scope->caller.arena;
    const struct wf_value *error = wf_get(execution->given_up, made->id);
    struct wf_error err;
    struct wf_tool_call call;
    const struct wf_value *args = wf_resolve_references(
        arena, wf_get(made->written, "args"), (struct wf_outputs){find_output, execution}, &err);
    if (!args || !wf_toolbox_bind(arena, &execution->planner->box,
                                  wf_get_text(made->written, "tool"), args, &call, &err))
        return wf_caller_fail(&scope->caller, &err, result);
    args = wf_params_bind(arena, &call.tool->params, call.args, "parameter", &err);
    if (args && call.tool->risk != WF_RISK_READ)
        made->effect = WF_LIST_OF(arena, wf_string(arena, call.tool->name), args);
    if (wf_is(error, WF_OBJECT))
        return wf_caller_fail_again(&scope->caller, error, result);
    const struct wf_planned *earlier = find_settled(execution->planner, made->effect);
    if (!earlier)
        return wf_toolbox_call(scope, &call, result);
    made->same_as = earlier->id;
    *result = earlier->result;
    return result->output ? WF_DONE : WF_FAILED;
}

static void claim_steps(struct wf_planner *planner, const struct wf_caller *caller,
                        const struct wf_plan *plan) {
    for (size_t i = 0; i < plan->steps->count; i++)
        if (!wf_get(plan->steps->items[i], "stage"))
            wf_attempts_claim(
                &planner->earlier,
                wf_key_named(caller->arena, caller->key, WF_KEY_STEP, plan->block->steps[i].id));
}

static enum wf_outcome run_stage(struct execution *execution, const struct wf_scope *scope,
                                 size_t position, struct wf_planned *made,
                                 struct wf_result *result) {
    struct wf_planner *planner = execution->planner;
    /* A replay looks past the steps that it cannot know, and a stage is built on them all. */
    for (size_t i = 0; i < position; i++)
        result->depends |= !execution->ended[i];
    if (result->depends)
        return WF_UNKNOWN;
    tell_history(execution, position);
    const size_t known = planner->history_count;
    planner->enclosing = execution->plan->steps;
    const enum wf_outcome outcome =
        wf_planner_pursue(planner, scope, wf_get_text(made->written, "stage"), result);
    planner->enclosing = NULL;
    claim_steps(planner, execution->caller, execution->plan);
    execution->stage_failed |= outcome == WF_FAILED;
    if (planner->history_count > known)
        made->same_as = planner->history[planner->history_count - 1]->id;
    return outcome;
}

static enum wf_outcome run_planned(const struct wf_scope *scope, const struct wf_step *step,
                                   struct wf_result *result) {
    struct execution *execution = (struct execution *)scope->runners;
    struct wf_planner *planner = execution->planner;
    if (execution->given_up && !wf_get(execution->given_up, step->id)) {
        result->summary = "its plan was given up";
        return WF_SKIPPED;
    }
    struct wf_scope own = *scope;
    own.runners = planner->scope->runners;
    struct wf_planned made = {.written = wf_at(execution->plan->steps, step->index),
                              .informed = execution->informed};
    made.id = wf_get_text(made.written, "id");
    own.caller.follows_model = true;
    if (!wf_get(made.written, "stage"))
        wf_attempts_guard(&planner->earlier, &own.caller);
    const enum wf_outcome outcome = wf_get(made.written, "stage")
                                        ? run_stage(execution, &own, step->index, &made, result)
                                        : make_call(execution, &own, &made, result);
    result->decided_by = WF_BY_MODEL;
    result->trusted = false;
    if (outcome != WF_DONE && outcome != WF_FAILED)
        return outcome;
    result->output = outcome == WF_DONE ? wf_or_null(result->output) : NULL;
    pthread_mutex_lock(&execution->mutex);
    struct wf_planned *kept = WF_NEW(&planner->arena, struct wf_planned);
    *kept = made;
    kept->written = wf_value_copy(&planner->arena, made.written);
    kept->id = wf_get_text(kept->written, "id");
    kept->key = (struct wf_call_key){wf_strdup(&planner->arena, scope->caller.key.text)};
    kept->effect = wf_value_copy(&planner->arena, made.effect);
    kept->result = wf_result_copy(&planner->arena, result);
    execution->ended[step->index] = kept;
    pthread_mutex_unlock(&execution->mutex);
    return outcome;
}

/* A skill that failed halfway, or a call that got no definite answer. Another plan could not tell
 * which of its effects to leave out. */
static bool is_of_failed_step(const void *context, const struct wf_effect *effect) {
    const struct execution *execution = context;
    for (size_t i = 0; i < execution->plan->steps->count; i++) {
        const struct wf_planned *ended = execution->ended[i];
        if (ended && !ended->result.output && wf_key_within(effect->key, ended->key))
            return true;
    }
    return false;
}

/* WF_SKIPPED when the failure in `result` leads to another plan. */
static enum wf_outcome give_up(const struct execution *execution, const struct wf_scope *scope,
                               struct wf_note *note, struct wf_result *result) {
    const struct wf_caller *caller = &scope->caller;
    if (execution->planner->replans_left <= 0 || execution->stage_failed ||
        wf_scope_halted(scope) || !wf_is_observation(scope, result->error))
        return WF_FAILED;
    struct wf_effects effects;
    if (wf_effects_up_to(caller, INT64_MAX, &effects) != WF_DONE)
        return WF_STOPPED;
    if (wf_effects_where(caller->arena, effects, is_of_failed_step, execution).count)
        return WF_FAILED;
    if (wf_caller_begin_work(caller) != WF_DONE)
        return WF_UNKNOWN;
    struct wf_object_builder ends = {.arena = caller->arena};
    for (size_t i = 0; i < execution->plan->steps->count; i++) {
        const struct wf_planned *ended = execution->ended[i];
        if (ended)
            wf_object_put(&ends, ended->id,
                          ended->result.output ? wf_bool(true) : ended->result.error);
    }
    const enum wf_outcome outcome = wf_note_put(caller, note, wf_object_done(&ends));
    if (outcome == WF_DONE)
        wf_caller_say(caller, WF_EVENT_WARNING, "planning again, because step %s failed",
                      wf_get_text(result->error, "step"));
    return outcome == WF_DONE ? WF_SKIPPED : outcome;
}

/* An edit that is taken back brings an old plan back. Another has run under the same key meanwhile,
 * and may have used the same ids, so the effects up to then are an earlier attempt's. */
static enum wf_outcome notice_other_plan(struct wf_planner *planner, const struct wf_caller *caller,
                                         const struct wf_plan *plan, struct wf_result *result) {
    struct wf_arena *arena = caller->arena;
    const struct wf_digest digest = wf_digest_value(plan->steps);
    struct wf_note note;
    struct wf_error err;
    enum wf_outcome outcome = wf_note_find(caller, WF_NOTE_PLAN_IN_USE, NULL, &note);
    int64_t last_call = wf_get_int(note.value, "last_call", 0);
    if (outcome == WF_DONE && !wf_text_equal(wf_get_text(note.value, "plan"), digest.hex)) {
        if (note.value &&
            !wf_journal_last_call(caller->run->journal, caller->run->id, planner->scope->caller.key,
                                  WF_CALLS_ALL, &last_call, &err))
            return wf_caller_fail(caller, &err, result);
        outcome = wf_note_put(caller, &note,
                              WF_OBJECT_OF(arena, {"plan", wf_string(arena, digest.hex)},
                                           {"last_call", wf_int(arena, last_call)}));
    }
    wf_attempts_reach(&planner->earlier, last_call);
    return outcome;
}

/* WF_SKIPPED, with the failure in `result`, when another plan is to follow. */
static enum wf_outcome execute(struct wf_planner *planner, const struct wf_scope *scope,
                               const struct wf_plan *plan, struct wf_result *result) {
    const struct wf_caller *caller = &scope->caller;
    const size_t count = plan->steps->count;
    struct execution execution = {
        .planner = planner,
        .plan = plan,
        .caller = caller,
        .informed = planner->history_count > 0,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .ended = WF_NEW_ARRAY(caller->arena, const struct wf_planned *, count),
    };
    execution.runners[WF_STEP_TOOL] = run_planned;
    struct wf_note note;
    enum wf_outcome outcome = wf_note_find(caller, WF_NOTE_PLAN_ENDS, plan->steps, &note);
    execution.given_up = note.value;
    if (outcome == WF_DONE)
        outcome = notice_other_plan(planner, caller, plan, result);
    if (outcome != WF_DONE)
        return outcome;
    /* The block is this plan's own. Its old failure must not keep a finished step from replaying.
     */
    for (size_t i = 0; i < count; i++)
        ((struct wf_step *)plan->block->steps)[i].continue_on_error = execution.given_up != NULL;

    claim_steps(planner, caller, plan);
    struct wf_scope own = *scope, inner;
    own.runners = execution.runners;
    own.caller.keep_failures = false;
    outcome = wf_run_block(&own, plan->block, &inner, result);
    pthread_mutex_destroy(&execution.mutex);
    tell_history(&execution, count);
    if (outcome == WF_DONE && execution.given_up)
        return WF_SKIPPED;
    if (outcome == WF_DONE)
        result->output = inner.frame->slots[count - 1].result.output;
    return outcome == WF_FAILED ? give_up(&execution, scope, &note, result) : outcome;
}

/* WF_SKIPPED, with the rejection in `result`, when its reason is to shape another plan. */
static enum wf_outcome review(const struct wf_planner *planner, const struct wf_caller *caller,
                              const struct wf_plan *plan, struct wf_result *result) {
    struct wf_arena *arena = caller->arena;
    const struct wf_value *message = wf_string(arena, wf_plan_listing(planner, arena, plan));
    const struct wf_request request = {
        .kind = WF_REQUEST_APPROVAL,
        .key = wf_key_add(arena, caller->key, WF_KEY_REVIEW),
        .fingerprint = wf_caller_fingerprint(caller, message, true),
        .detail = WF_OBJECT_OF(arena, {"message", message}, {"plan", plan->steps}),
    };
    struct wf_decision decision;
    const enum wf_outcome outcome = wf_caller_ask(caller, request, &decision, result);
    if (outcome != WF_DONE || decision.verdict == WF_VERDICT_APPROVE)
        return outcome;
    wf_caller_rejected(caller, "the plan", &decision, result);
    return decision.reason && planner->replans_left > 0 ? WF_SKIPPED : WF_FAILED;
}

enum wf_outcome wf_planner_pursue(struct wf_planner *planner, const struct wf_scope *scope,
                                  const char *stage, struct wf_result *result) {
    struct wf_arena *arena = scope->caller.arena;
    struct wf_brief brief = {.stage = stage};
    const struct wf_value *setback = NULL;
    for (int64_t number = 1;; number++, planner->replans_left--) {
        struct wf_scope own = wf_scope_numbered(scope, WF_KEY_PLAN, number);
        if (number > 1)
            own.caller.step = wf_format(arena, "%s#%" PRId64, scope->caller.step, number);
        struct wf_plan plan;
        enum wf_outcome outcome = wf_plan_obtain(planner, &own, brief, &plan, result);
        if (outcome != WF_DONE)
            return outcome;
        *result = (struct wf_result){0};
        if (!plan.block)
            return setback ? wf_caller_fail_again(&scope->caller, setback, result) : WF_DONE;
        if (planner->step->plan->review)
            outcome = review(planner, &own.caller, &plan, result);
        if (outcome == WF_DONE) {
            outcome = execute(planner, &own, &plan, result);
            brief.setback = "The last plan failed.";
        } else if (outcome == WF_SKIPPED) {
            brief.setback =
                wf_format(arena, "The last plan was %s\nBut %s", wf_json(arena, plan.steps),
                          wf_get_text(result->error, "message"));
        }
        if (outcome != WF_SKIPPED)
            return outcome;
        setback = result->error;
    }
}
