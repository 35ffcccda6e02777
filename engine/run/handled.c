#include "run/handled.h"

#include "base/memory.h"
#include "gate/note.h"
#include "gate/request.h"
#include "journal/effects.h"
#include "lang/kinds/kind.h"
#include "run/spread.h"

/* What tells of a failure in one block. */
struct origin {
    const struct wf_step *step;
    const struct wf_value *members; /* of a skill's output: those that do; NULL for all */
    bool needs_test;                /* it is not enough to read the step's output */
};

static bool tells_of_failure(const void *context, const struct wf_ref *ref) {
    const struct origin *origin = context;
    if (ref->step != origin->step)
        return false;
    if (origin->members)
        return ref->field == WF_FIELD_OUTPUT && (!ref->member || origin->step->for_each ||
                                                 wf_list_has_text(origin->members, ref->member));
    return !origin->needs_test || ref->is_tested || ref->seeks_null ||
           ref->field == WF_FIELD_STATUS || ref->field == WF_FIELD_ERROR ||
           ref->field == WF_FIELD_ERRORS;
}

/* Whether the failure decides if it runs. A list that is written out has its items anyway. */
static bool is_branch(const struct wf_spread *spread, const struct wf_step *step) {
    return wf_spread_reaches(spread, step->when) ||
           (step->for_each && step->for_each->kind != WF_TEMPLATE_LIST &&
            wf_spread_reaches(spread, step->for_each));
}

static bool holds_branch(const struct wf_spread *spread, const struct wf_block *block) {
    for (size_t i = 0; block && i < block->step_count; i++)
        if (is_branch(spread, &block->steps[i]) ||
            holds_branch(spread, wf_parts_of(&block->steps[i]).body))
            return true;
    return false;
}

static bool find_handler_in(const struct wf_caller *caller, const struct wf_spread *spread,
                            const struct wf_block *block, struct wf_call_key within,
                            const struct wf_step **handler, struct wf_error *err) {
    bool ok = true;
    for (size_t i = 0; ok && !*handler && i < block->step_count; i++) {
        const struct wf_step *step = &block->steps[i];
        if (step->risk == WF_RISK_READ || !wf_spread_has(spread, step))
            continue;
        const struct wf_block *body = wf_parts_of(step).body;
        const struct wf_call_key key = wf_key_named(caller->arena, within, WF_KEY_STEP, step->id);
        bool has_acted = false;
        /* The steps of a loop have no one key, so there any effect counts. */
        if (is_branch(spread, step) ||
            ((step->for_each || step->repeat) && holds_branch(spread, body)))
            ok = wf_journal_has_effect(caller->run->journal, caller->run->id, key, &has_acted, err);
        else if (body)
            ok = find_handler_in(caller, spread, body, key, handler, err);
        *handler = has_acted ? step : *handler;
    }
    return ok;
}

/* Makes `origin` the group or skill around it, if its output tells of a test for the failure. */
static bool passes_out(struct wf_arena *arena, struct origin *origin, const struct wf_step *outer) {
    const struct wf_block *block = origin->step->block;
    const struct wf_step_parts parts = wf_parts_of(outer);
    const struct wf_workflow *skill = parts.call ? parts.call->tool->skill : NULL;
    if (block != (skill ? skill->body : parts.body))
        return false;
    struct wf_spread spread = {tells_of_failure, origin, .steps.arena = arena};
    wf_spread_through(&spread, block);
    struct wf_list_builder members = {.arena = arena};
    for (size_t i = 0; skill && i < skill->outputs.count; i++)
        if (wf_spread_reaches(&spread, skill->outputs.items[i].value))
            wf_list_add(&members, wf_string(arena, skill->outputs.items[i].name));
    const bool passes = skill ? members.count > 0
                        : parts.value
                            ? wf_spread_reaches(&spread, parts.value)
                            : wf_spread_has(&spread, &block->steps[block->step_count - 1]);
    *origin = (struct origin){outer, skill ? wf_list_done(&members) : NULL, false};
    return passes;
}

/* Sets `*handler` to a step that has had an effect because of the failure, or to NULL. */
static enum wf_outcome find_handler(const struct wf_scope *scope, const struct wf_step *failed,
                                    const struct wf_step **handler) {
    const struct wf_caller *caller = &scope->caller;
    /* Whoever just reads a loop's `output` works on the items that succeeded. */
    struct origin origin = {.step = failed, .needs_test = failed->for_each != NULL};
    *handler = NULL;
    for (const struct wf_trail *at = scope->trail;; at = at->outer) {
        struct wf_spread spread = {tells_of_failure, &origin, .steps.arena = caller->arena};
        struct wf_error err;
        wf_spread_through(&spread, at->step->block);
        if (!find_handler_in(caller, &spread, at->step->block, at->block, handler, &err))
            return wf_caller_halt(caller, &err);
        origin.needs_test = origin.step == failed;
        if (*handler || !at->outer || !passes_out(caller->arena, &origin, at->outer->step))
            return WF_DONE;
    }
}

/* WF_DONE to try the step again. */
static enum wf_outcome weigh(const struct wf_scope *scope, const struct wf_step *step,
                             const struct wf_value *noted, const struct wf_value *this_try,
                             struct wf_result *result) {
    const struct wf_caller *caller = &scope->caller;
    struct wf_arena *arena = caller->arena;
    const struct wf_value *error = wf_get(noted, "error");
    const struct wf_step *handler;
    enum wf_outcome outcome = find_handler(scope, step, &handler);
    if (outcome != WF_DONE || !handler)
        return outcome;
    if (step->ignores_error && wf_get_int(noted, "redo", 0) == caller->tries.redo)
        return wf_caller_fail_again(caller, error, result);
    const struct wf_request request = {
        .kind = WF_REQUEST_APPROVAL,
        .key = wf_key_add(arena, caller->key, WF_KEY_AGAIN),
        .fingerprint = wf_caller_fingerprint(caller, this_try, false),
        .detail = WF_OBJECT_OF(
            arena, {"message", wf_stringf(arena,
                                          "it failed before (%s), and step %s has had its effect "
                                          "because of that: approve to try it again all the same, "
                                          "or reject to let the failure stand",
                                          wf_get_text(error, "message"), handler->id)})};
    struct wf_decision decision;
    outcome = wf_caller_ask(caller, request, &decision, result);
    return outcome != WF_DONE || decision.verdict == WF_VERDICT_APPROVE
               ? outcome
               : wf_caller_fail_again(caller, error, result);
}

/* Its note is {error?, redo, tries}: how its last try ended, and each [epoch, attempt, salt] that
 * has ended since the first failure. A replay of one of those goes as it went. */
enum wf_outcome wf_run_unless_handled(const struct wf_scope *scope, const struct wf_step *step,
                                      wf_step_runner *body, struct wf_result *result) {
    const struct wf_caller *caller = &scope->caller;
    struct wf_arena *arena = caller->arena;
    struct wf_note note;
    enum wf_outcome outcome = wf_note_find(caller, WF_NOTE_FAILED, NULL, &note);
    const struct wf_value *this_try =
        WF_LIST_OF(arena, wf_int(arena, caller->run->past.epoch),
                   wf_string(arena, caller->tries.attempt), wf_string(arena, caller->tries.salt));
    const bool is_replay = wf_list_has(wf_get(note.value, "tries"), this_try);
    if (outcome == WF_DONE && !is_replay && wf_get(note.value, "error"))
        outcome = weigh(scope, step, note.value, this_try, result);
    if (outcome != WF_DONE)
        return outcome;
    outcome = body(scope, step, result);
    /* A rejection stands anyway, and a lack of memory ends the run. */
    const bool has_failed = outcome == WF_FAILED && !wf_is_rejection(result->error) &&
                            !wf_memory_is_refusal(result->error);
    if (is_replay || !(has_failed || (note.value && (outcome == WF_DONE || outcome == WF_FAILED))))
        return outcome;
    struct wf_list_builder tries = {.arena = arena};
    wf_list_add_all(&tries, wf_get(note.value, "tries"));
    wf_list_add(&tries, this_try);
    return wf_note_put(caller, &note,
                       WF_OBJECT_OF(arena, {"error", has_failed ? result->error : NULL},
                                    {"redo", wf_int(arena, caller->tries.redo)},
                                    {"tries", wf_list_done(&tries)})) == WF_DONE
               ? outcome
               : WF_STOPPED;
}
