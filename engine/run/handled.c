#include "run/handled.h"

#include "base/memory.h"
#include "gate/note.h"
#include "gate/request.h"
#include "journal/effects.h"
#include "lang/kinds/kind.h"

struct spread {
    const struct wf_step *failed;
    bool *follows; /* for each step of its block: whether its values follow from the failure */
};

/* Whoever reads a loop's `output` works on the items that succeeded. */
static bool tells_of_failure(const struct spread *spread, const struct wf_ref *ref) {
    if (ref->step == spread->failed)
        return !ref->step->for_each || ref->field == WF_FIELD_STATUS ||
               ref->field == WF_FIELD_ERROR || ref->field == WF_FIELD_ERRORS;
    return ref->step && ref->step->block == spread->failed->block &&
           spread->follows[ref->step->index];
}

static bool reads_failure(const struct spread *spread, const struct wf_template *template) {
    for (size_t i = 0; template && i < template->ref_count; i++)
        if (tells_of_failure(spread, template->refs[i]))
            return true;
    return false;
}

/* In the step or those inside it. With `to_branch`, only where that decides whether it runs. */
static bool step_reads_failure(const struct spread *spread, const struct wf_step *step,
                               bool to_branch) {
    /* A list that is written out has its items whatever has failed. */
    const bool may_vary = step->for_each && step->for_each->kind != WF_TEMPLATE_LIST;
    bool reads =
        reads_failure(spread, step->when) || (may_vary && reads_failure(spread, step->for_each));
    for (size_t i = 0; !reads && !to_branch && i < step->template_count; i++)
        reads = reads_failure(spread, step->templates[i]);
    const struct wf_block *body = wf_parts_of(step).body;
    for (size_t i = 0; !reads && body && i < body->step_count; i++)
        reads = step_reads_failure(spread, &body->steps[i], to_branch);
    return reads;
}

/* Sets `*handler` to a step that has had an effect because of the failure, or to NULL. */
static enum wf_outcome find_handler(const struct wf_scope *scope, const struct wf_step *failed,
                                    const struct wf_step **handler) {
    const struct wf_caller *caller = &scope->caller;
    const struct wf_block *block = failed->block;
    const struct spread spread = {failed, WF_NEW_ARRAY(caller->arena, bool, block->step_count)};
    size_t *queue = WF_NEW_ARRAY(caller->arena, size_t, block->step_count), count = 0;
    queue[count++] = failed->index;
    *handler = NULL;
    for (size_t head = 0; head < count; head++) {
        const struct wf_node *node = &block->nodes[queue[head]];
        for (size_t i = 0; i < node->next_count; i++) {
            const size_t next = node->next[i];
            if (next < block->step_count && !spread.follows[next] &&
                step_reads_failure(&spread, &block->steps[next], false)) {
                spread.follows[next] = true;
                queue[count++] = next;
            }
        }
    }
    for (size_t i = 1; i < count && !*handler; i++) {
        const struct wf_step *step = &block->steps[queue[i]];
        const struct wf_call_key key =
            wf_key_named(caller->arena, scope->trail->block, WF_KEY_STEP, step->id);
        struct wf_error err;
        bool has_acted = false;
        if (step->risk != WF_RISK_READ && step_reads_failure(&spread, step, true) &&
            !wf_journal_has_effect(caller->run->journal, caller->run->id, key, &has_acted, &err))
            return wf_caller_halt(caller, &err);
        *handler = has_acted ? step : NULL;
    }
    return WF_DONE;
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
