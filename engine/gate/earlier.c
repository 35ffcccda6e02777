#include "gate/earlier.h"

#include "gate/attempt.h"
#include "gate/note.h"
#include "gate/shared.h"
#include "journal/saved.h"

#include <assert.h>

void wf_earlier_try(struct wf_caller *caller, int64_t last_call) {
    if (!caller->earlier.last_call)
        caller->earlier.within = caller->key;
    if (last_call > caller->earlier.last_call)
        caller->earlier.last_call = last_call;
}

int64_t wf_earlier_last_call(const struct wf_caller *caller) {
    const struct wf_run_past *past = &caller->run->past;
    const int64_t epoch_at =
        past->edited_at > past->retried_at ? past->edited_at : past->retried_at;
    return epoch_at > caller->earlier.last_call ? epoch_at : caller->earlier.last_call;
}

void wf_earlier_keep(const struct wf_run *run, int64_t call) {
    if (call > run->past.edited_at)
        return;
    pthread_mutex_lock(&run->shared->mutex);
    wf_map_entry(&run->shared->kept_effects, (struct wf_str){(const char *)&call, sizeof call});
    pthread_mutex_unlock(&run->shared->mutex);
}

bool wf_earlier_is_kept(const struct wf_run *run, int64_t call) {
    pthread_mutex_lock(&run->shared->mutex);
    const bool is_kept = wf_map_find(&run->shared->kept_effects,
                                     (struct wf_str){(const char *)&call, sizeof call}) != NULL;
    pthread_mutex_unlock(&run->shared->mutex);
    return is_kept;
}

static enum wf_outcome load(const struct wf_caller *caller, struct wf_effect_query query,
                            struct wf_effects *effects) {
    struct wf_error err;
    *effects = (struct wf_effects){0};
    query.run = caller->run->id;
    if (!query.last_call ||
        wf_journal_effects(caller->run->journal, caller->arena, query, effects, &err))
        return WF_DONE;
    return wf_caller_halt(caller, &err);
}

enum wf_outcome wf_effects_up_to(const struct wf_caller *caller, int64_t last_call,
                                 struct wf_effects *effects) {
    return load(caller, (struct wf_effect_query){.within = caller->key, .last_call = last_call},
                effects);
}

struct wf_effects wf_effects_where(struct wf_arena *arena, struct wf_effects effects,
                                   wf_effect_filter *filter, const void *context) {
    struct wf_effects kept = {0};
    for (size_t i = 0; i < effects.count; i++)
        if (filter(context, &effects.items[i]))
            WF_APPEND(arena, kept.items, kept.count, effects.items[i]);
    return kept;
}

void wf_earlier_leave(struct wf_caller *caller, struct wf_effects effects, bool is_own) {
    if (!effects.count)
        return;
    struct wf_effect_list *list = WF_NEW(caller->arena, struct wf_effect_list);
    *list = (struct wf_effect_list){caller->earlier.effects, effects, is_own};
    caller->earlier.effects = list;
}

/* Reads how the effect stands now, settles any doubt, and takes it as the one that this call could
 * repeat unless it never happened. An idempotent call that got no answer may simply be sent again.
 */
static enum wf_outcome consider_as(struct wf_bound_call *bound, int64_t call, bool may_resend,
                                   struct wf_result *result) {
    const struct wf_caller *caller = bound->caller;
    struct wf_attempt *attempt = WF_NEW(caller->arena, struct wf_attempt);
    struct wf_error err;
    if (!wf_journal_attempt(caller->run->journal, caller->arena, call, attempt, &err))
        return wf_caller_fail(caller, &err, result);
    const enum wf_outcome outcome =
        wf_attempt_in_doubt(attempt) ? wf_attempt_settle(bound, attempt, result) : WF_DONE;
    if (may_resend && attempt->unanswered && attempt->idempotent &&
        wf_text_equal(attempt->effect, bound->effect)) {
        bound->unanswered_key = attempt->idempotency_key;
        bound->unanswered_call = call;
    } else if (attempt->status == WF_CALL_SUCCEEDED || attempt->unanswered) {
        bound->earlier_effect = attempt;
    }
    return outcome;
}

static enum wf_outcome consider(struct wf_bound_call *bound, int64_t call,
                                struct wf_result *result) {
    return consider_as(bound, call, true, result);
}

static bool is_found(const struct wf_bound_call *bound, enum wf_outcome outcome) {
    return outcome != WF_DONE || bound->earlier_effect || bound->unanswered_key;
}

/* With `same_call`, among the caller's own for this very call; else among all for its tool. */
static enum wf_outcome search_left(struct wf_bound_call *bound, bool same_call, int64_t before_call,
                                   struct wf_result *result) {
    enum wf_outcome outcome = WF_DONE;
    for (const struct wf_effect_list *list = bound->caller->earlier.effects; list;
         list = list->outer) {
        for (size_t i = list->effects.count; i-- > 0 && !is_found(bound, outcome);) {
            const struct wf_effect *effect = &list->effects.items[i];
            if (effect->call > bound->unanswered_call && effect->call < before_call &&
                (same_call ? list->is_own && wf_text_equal(effect->digest, bound->effect)
                           : wf_text_equal(effect->tool, bound->tool->name)))
                outcome = consider(bound, effect->call, result);
        }
    }
    return outcome;
}

static bool is_left(const struct wf_caller *caller, int64_t call, bool only_own) {
    for (const struct wf_effect_list *list = caller->earlier.effects; list; list = list->outer)
        for (size_t i = 0; (list->is_own || !only_own) && i < list->effects.count; i++)
            if (list->effects.items[i].call == call)
                return true;
    return false;
}

/* An idempotent call that got no answer may have been sent again since, by a step that was renamed.
 * That attempt then stands for it. */
static enum wf_outcome consider_unless_resent(struct wf_bound_call *bound,
                                              const struct wf_attempt *attempt,
                                              struct wf_result *result) {
    if (!attempt->unanswered || !attempt->idempotent || !wf_earlier_last_call(bound->caller))
        return consider(bound, attempt->id, result);
    const struct wf_effect_query query = {
        .within = WF_RUN_KEY, .last_call = attempt->id, .digest = attempt->effect};
    struct wf_effects standing;
    const enum wf_outcome outcome = load(bound->caller, query, &standing);
    return standing.count && standing.items[standing.count - 1].call == attempt->id
               ? consider(bound, attempt->id, result)
               : outcome;
}

/* The world is as the last effect left it. A new plan may use an old id for another tool. */
static enum wf_outcome search_own_key(struct wf_bound_call *bound, struct wf_result *result) {
    enum wf_outcome outcome = WF_DONE;
    for (size_t i = bound->attempts.count; i-- > 0 && !is_found(bound, outcome);) {
        const struct wf_attempt *attempt = &bound->attempts.items[i];
        if (attempt->effect && (attempt->status == WF_CALL_SUCCEEDED || attempt->unanswered) &&
            !is_left(bound->caller, attempt->id, true))
            outcome = consider_unless_resent(bound, attempt, result);
    }
    return outcome;
}

static enum wf_outcome note_move(const struct wf_bound_call *bound) {
    const struct wf_caller *caller = bound->caller;
    const struct wf_value *call = wf_int(caller->arena, bound->earlier_effect->id);
    struct wf_note note;
    const enum wf_outcome outcome = wf_note_find(caller, WF_NOTE_MOVED, NULL, &note);
    return outcome == WF_DONE && !note.value ? wf_note_put(caller, &note, call) : outcome;
}

/* An edit can rename or move a step, and new answers can change its item or its turn. */
static enum wf_outcome search_moved(struct wf_bound_call *bound, struct wf_result *result) {
    const struct wf_caller *caller = bound->caller;
    const struct wf_effect_query queries[] = {
        {.within = WF_RUN_KEY, .last_call = caller->run->past.edited_at, .digest = bound->effect},
        {.within = caller->earlier.within,
         .last_call = caller->earlier.last_call,
         .digest = bound->effect}};
    enum wf_outcome outcome = WF_DONE;
    for (size_t q = 0; q < WF_COUNT(queries) && !is_found(bound, outcome); q++) {
        struct wf_effects same;
        outcome = load(caller, queries[q], &same);
        /* An unanswered one that is not left behind may be another item's, still to be sent. */
        for (size_t i = same.count; i-- > 0 && !is_found(bound, outcome);)
            outcome = consider_as(bound, same.items[i].call,
                                  is_left(caller, same.items[i].call, false), result);
    }
    return outcome == WF_DONE && bound->earlier_effect ? note_move(bound) : outcome;
}

/* Its arguments have changed since it was found to have moved here. */
static enum wf_outcome search_noted_move(struct wf_bound_call *bound, struct wf_result *result) {
    struct wf_note note = {0};
    const enum wf_outcome outcome = wf_earlier_last_call(bound->caller)
                                        ? wf_note_find(bound->caller, WF_NOTE_MOVED, NULL, &note)
                                        : WF_DONE;
    return outcome == WF_DONE && note.value ? consider(bound, note.value->integer, result)
                                            : outcome;
}

static enum wf_outcome find_kept(const struct wf_bound_call *bound, struct wf_note *note) {
    const struct wf_caller *caller = bound->caller;
    return wf_note_find(caller, WF_NOTE_KEPT, wf_string(caller->arena, bound->fingerprint), note);
}

enum wf_outcome wf_earlier_note_kept(const struct wf_bound_call *bound) {
    const struct wf_caller *caller = bound->caller;
    const struct wf_value *call = wf_int(caller->arena, bound->earlier_effect->id);
    struct wf_note note;
    const enum wf_outcome outcome = find_kept(bound, &note);
    return outcome == WF_DONE && !wf_value_equal(wf_or_null(note.value), call)
               ? wf_note_put(caller, &note, call)
               : outcome;
}

enum wf_outcome wf_earlier_note_inherited(const struct wf_bound_call *bound,
                                          const struct wf_value *output) {
    const struct wf_caller *caller = bound->caller;
    struct wf_arena *arena = caller->arena;
    struct wf_note note;
    const enum wf_outcome outcome = wf_note_find(caller, WF_NOTE_INHERITED, NULL, &note);
    if (outcome != WF_DONE || note.value || !caller->mode->does_work)
        return outcome;
    wf_caller_say(caller, WF_EVENT_WARNING,
                  "%s has had this effect in run %s, which saved no state, so that result is kept",
                  bound->tool->name, bound->unsaved_run);
    const struct wf_value *stub =
        WF_OBJECT_OF(arena, {"from", wf_string(arena, bound->unsaved_run)},
                     {"step", wf_string(arena, caller->step)}, {"output", output});
    return wf_note_put(caller, &note, caller->earlier.model_chooses ? wf_empty_object() : stub);
}

/* Later effects of its tool would be found first, and the person asked the same thing again. */
static enum wf_outcome search_kept(struct wf_bound_call *bound, struct wf_result *result) {
    struct wf_note note = {0};
    const enum wf_outcome outcome =
        wf_earlier_last_call(bound->caller) ? find_kept(bound, &note) : WF_DONE;
    return outcome == WF_DONE && note.value ? consider(bound, note.value->integer, result)
                                            : outcome;
}

/* Arguments that come from a step may be a model's words, if one was asked since that effect. An
 * edit that is taken back can also bring back words that a model gave before it. */
static enum wf_outcome search_reworded(struct wf_bound_call *bound, struct wf_result *result) {
    const struct wf_caller *caller = bound->caller;
    const struct wf_run *run = caller->run;
    int64_t last_asked = caller->earlier.model_chooses ? INT64_MAX : 0;
    struct wf_error err;
    if (!last_asked && caller->earlier.effects && wf_count(bound->call->untrusted) &&
        run->program->model_step_count &&
        !wf_journal_last_call(run->journal, run->id, WF_RUN_KEY, WF_CALLS_OF_MODELS, &last_asked,
                              &err))
        return wf_caller_fail(caller, &err, result);
    if (last_asked && last_asked <= run->past.edited_at)
        last_asked = run->past.edited_at + 1;
    return last_asked ? search_left(bound, false, last_asked, result) : WF_DONE;
}

/* A call that got no answer may never have arrived, and been made in other words since. */
static enum wf_outcome search_since_unanswered(struct wf_bound_call *bound,
                                               struct wf_result *result) {
    const char *key = bound->unanswered_key;
    bound->unanswered_key = NULL;
    const enum wf_outcome outcome = search_reworded(bound, result);
    bound->unanswered_key = bound->unanswered_key ? bound->unanswered_key : key;
    return outcome;
}

/* With `same_call`, for this very call; else for its tool. A doubt there is that run's to settle.
 */
static enum wf_outcome search_hazards(struct wf_bound_call *bound, bool same_call,
                                      struct wf_result *result) {
    const struct wf_caller *caller = bound->caller;
    const struct wf_value *hazards = caller->earlier.hazards;
    for (size_t i = 0; i < wf_count(hazards) && !bound->earlier_effect; i++) {
        const struct wf_value *hazard = hazards->items[i];
        const bool is_met = same_call
                                ? wf_text_equal(wf_get_text(hazard, "same"), bound->effect)
                                : wf_get_bool(hazard, "in_any_words", false) &&
                                      wf_text_equal(wf_get_text(hazard, "tool"), bound->tool->name);
        if (!is_met)
            continue;
        struct wf_attempt *attempt = WF_NEW(caller->arena, struct wf_attempt);
        struct wf_error err;
        if (!wf_journal_attempt(caller->run->journal, caller->arena, wf_get_int(hazard, "call", 0),
                                attempt, &err) &&
            err.kind != WF_ERR_NOT_FOUND)
            return wf_caller_fail(caller, &err, result);
        if (attempt->status == WF_CALL_SUCCEEDED || attempt->unanswered)
            bound->earlier_effect = attempt;
    }
    return WF_DONE;
}

static enum wf_outcome search_conversation(struct wf_bound_call *bound, struct wf_result *result) {
    const enum wf_outcome outcome = search_hazards(bound, true, result);
    return outcome == WF_DONE ? search_hazards(bound, false, result) : outcome;
}

/* A call that is made of the author's words alone, such as `git pull`, is meant for every run. */
static enum wf_outcome search_unsaved(struct wf_bound_call *bound, struct wf_result *result) {
    const struct wf_caller *caller = bound->caller;
    if (!caller->earlier.unsaved_runs || bound->tool->idempotent ||
        !wf_count(bound->call->untrusted) || !wf_key_has(caller->key, WF_KEY_ITEM))
        return WF_DONE;
    struct wf_journal *journal = caller->run->journal;
    struct wf_attempt *attempt = WF_NEW(caller->arena, struct wf_attempt);
    struct wf_error err;
    const struct wf_unsaved_query query = {
        caller->earlier.unsaved_runs,
        caller->earlier.model_chooses ? wf_key_item_of(caller->arena, caller->key) : caller->key,
        bound->tool->name, bound->effect};
    const struct wf_value *rows = wf_journal_unsaved_effect(journal, caller->arena, query, &err);
    const int64_t call = wf_get_int(wf_at(rows, 0), "id", 0);
    if (!rows || (call && !wf_journal_attempt(journal, caller->arena, call, attempt, &err)))
        return wf_caller_fail(caller, &err, result);
    bound->earlier_effect = call ? attempt : NULL;
    bound->unsaved_run = wf_get_text(wf_at(rows, 0), "run");
    bound->keeps_earlier = call && caller->earlier.is_same_work && !caller->tries.redo &&
                           attempt->status == WF_CALL_SUCCEEDED &&
                           wf_text_equal(attempt->effect, bound->effect) &&
                           !wf_get(wf_at(rows, 0), "rollback");
    return WF_DONE;
}

enum wf_outcome wf_earlier_compare(struct wf_bound_call *bound, struct wf_result *result) {
    static enum wf_outcome (*const searches[])(struct wf_bound_call *, struct wf_result *) = {
        search_own_key,  search_unsaved,    search_kept,        search_moved,
        search_reworded, search_noted_move, search_conversation};
    assert(bound->effect && !bound->earlier_effect);
    enum wf_outcome outcome = search_left(bound, true, INT64_MAX, result);
    struct wf_error err;
    if (outcome == WF_DONE && bound->earlier_effect)
        return wf_attempt_replay(bound, bound->earlier_effect, result, &err)
                   ? WF_DONE
                   : wf_caller_fail(bound->caller, &err, result);
    for (size_t i = 0; i < WF_COUNT(searches) && !is_found(bound, outcome); i++)
        outcome = searches[i](bound, result);
    if (outcome == WF_DONE && bound->unanswered_key)
        outcome = search_since_unanswered(bound, result);
    return outcome == WF_DONE ? WF_SKIPPED : outcome;
}
