/* `for_each`: items start lazily, each in memory of its own. */
#include "base/clock.h"
#include "base/json.h"
#include "base/map.h"
#include "base/memory.h"
#include "gate/earlier.h"
#include "gate/note.h"
#include "journal/calls.h"
#include "run/parked.h"
#include "run/report.h"
#include "run/step.h"
#include "run/tally.h"

enum { PROGRESS_INTERVAL_MS = 100, STORING_INTERVAL_MS = 400, BYTES_PER_ITEM = 2 * sizeof(void *) };
enum { MOST_LISTED_ITEMS = 100, LARGEST_LISTED_ITEM = 300 };

struct item_end {
    unsigned char outcome; /* and 1; 0 for one that has not begun */
    bool in_doubt, keeps_place;
    bool is_running; /* under the pool's lock */
};

struct loop {
    struct wf_scope scope; /* of its items */
    const struct wf_step *step;
    const struct wf_value *list;
    const struct wf_item_name *keys; /* NULL for a pure step */
    bool list_trusted, reports;
    struct wf_halt halt;
    atomic_bool is_out_of_memory; /* not even a replay goes on to more items */

    /* Under the pool's lock. */
    size_t next, running;
    size_t paused; /* parked items that keep their places under `max_parallel` */
    struct wf_parked parked;
    bool has_moved; /* since its items were stored */
    int64_t stored_ms;

    pthread_mutex_t mutex; /* of the step's arena and all that follows */
    const struct wf_value **outputs, **errors;
    const struct wf_value **args; /* NULL unless they are kept */
    struct item_end *ends;
    struct wf_tally tally; /* without the parked */
    /* Of the first item that a person did not approve. It holds up no other, and fails the step
     * only once none is left waiting. */
    struct wf_result unapproved;
    size_t unapproved_index;
    size_t done, failed, waiting;
    bool trusted;
    enum wf_decider decided_by;
    int64_t attempts, reported_ms;
};

static const struct wf_item_name *make_keys(struct wf_arena *arena, const struct wf_value *list) {
    struct wf_item_name *keys = WF_NEW_ARRAY(arena, struct wf_item_name, list->count);
    struct wf_arena scratch = {0};
    struct wf_map seen = {.arena = &scratch};
    for (size_t i = 0; i < list->count; i++) {
        memcpy(keys[i].hash, wf_digest_value(list->items[i]).hex, WF_ITEM_HASH_DIGITS);
        keys[i].occurrence =
            (uint32_t)wf_map_entry(&seen, (struct wf_str){keys[i].hash, WF_ITEM_HASH_DIGITS})
                ->number++;
    }
    wf_arena_release(&scratch);
    return keys;
}

struct present_items {
    struct wf_call_key loop;
    struct wf_map names;
};

static bool is_of_dropped_item(const void *context, const struct wf_effect *effect) {
    const struct present_items *present = context;
    struct wf_str name;
    return !wf_key_follows(effect->key, present->loop, WF_KEY_ITEM, &name) ||
           !wf_map_find(&present->names, name);
}

static enum wf_outcome leave_dropped_items(struct loop *loop) {
    struct wf_caller *caller = &loop->scope.caller;
    struct wf_effects effects;
    const enum wf_outcome outcome =
        wf_effects_up_to(caller, wf_earlier_last_call(caller), &effects);
    struct wf_arena scratch = {0};
    struct present_items present = {caller->key, {.arena = &scratch}};
    for (size_t i = 0; effects.count && i < loop->list->count; i++)
        wf_map_entry(&present.names, wf_key_item_name(&scratch, loop->keys[i]));
    wf_earlier_leave(caller, wf_effects_where(caller->arena, effects, is_of_dropped_item, &present),
                     false);
    wf_arena_release(&scratch);
    return outcome;
}

/* A resume or a retry can come to another list. An item that differs only in what its effect does
 * not use has a new key, and would have that effect again. */
static enum wf_outcome notice_new_list(struct loop *loop, struct wf_result *result) {
    struct wf_caller *caller = &loop->scope.caller;
    const struct wf_digest digest = wf_digest_bytes(
        (struct wf_str){(const char *)loop->keys, loop->list->count * sizeof *loop->keys});
    struct wf_note note;
    enum wf_outcome outcome = wf_note_find(caller, WF_NOTE_ITEMS, NULL, &note);
    int64_t last_call = wf_get_int(note.value, "last_call", 0);
    if (outcome == WF_DONE && !wf_text_equal(wf_get_text(note.value, "list"), digest.hex)) {
        struct wf_error err;
        if (note.value && !wf_journal_last_call(caller->run->journal, caller->run->id, caller->key,
                                                WF_CALLS_ALL, &last_call, &err))
            return wf_caller_fail(caller, &err, result);
        outcome =
            wf_note_put(caller, &note,
                        WF_OBJECT_OF(caller->arena, {"list", wf_string(caller->arena, digest.hex)},
                                     {"last_call", wf_int(caller->arena, last_call)}));
    }
    wf_earlier_try(caller, last_call);
    return outcome == WF_DONE ? leave_dropped_items(loop) : outcome;
}

static bool is_waiting(const struct item_end *end) { return end->outcome == WF_WAITING + 1; }

static bool keeps_its_place(const struct loop *loop, size_t index) {
    return is_waiting(&loop->ends[index]) && (loop->step->pauses || loop->ends[index].keeps_place);
}

/* One that was woken comes before a new one. */
static bool find_next(const struct loop *loop, size_t *index) {
    const bool has_room = !loop->step->max_parallel ||
                          loop->running + loop->paused < (size_t)loop->step->max_parallel;
    if (atomic_load(&loop->is_out_of_memory))
        return false;
    if (wf_parked_peek(&loop->parked, &loop->scope, index))
        return has_room || keeps_its_place(loop, *index);
    *index = loop->next;
    return has_room && loop->next < loop->list->count && wf_may_start_more(&loop->scope);
}

static bool wants_help(const void *context) {
    const struct loop *loop = context;
    return loop->keys && find_next(loop, &(size_t){0});
}

static bool take(void *context, size_t *job) {
    struct loop *loop = context;
    if (!find_next(loop, job))
        return false;
    if (*job == loop->next) {
        loop->next++;
    } else {
        wf_parked_drop_first(&loop->parked);
        loop->paused -= keeps_its_place(loop, *job);
    }
    loop->running++;
    loop->has_moved = loop->ends[*job].is_running = true;
    return true;
}

static bool hear(void *context, const void *news) {
    struct loop *loop = context;
    struct wf_str name;
    return wf_key_follows(*(const struct wf_call_key *)news, loop->scope.caller.key, WF_KEY_ITEM,
                          &name) &&
           wf_parked_wake(&loop->parked, name);
}

static const struct wf_value *counts(const struct loop *loop, struct wf_arena *arena) {
    return WF_OBJECT_OF(arena, {"done", wf_int(arena, (int64_t)loop->done)},
                        {"failed", wf_int(arena, (int64_t)loop->failed)},
                        {"waiting", wf_int(arena, (int64_t)loop->waiting)},
                        {"total", wf_int(arena, (int64_t)loop->list->count)});
}

/* Empties `scratch`. The caller holds the mutex. */
static void keep(struct loop *loop, size_t index, enum wf_outcome outcome, struct wf_arena *scratch,
                 struct wf_result *result) {
    if (outcome != WF_DONE)
        result->output = NULL;
    result->summary = NULL;
    result->rounds = NULL;
    wf_result_keep(loop->scope.caller.arena, scratch, result);
    if (outcome == WF_FAILED && !loop->step->continue_on_error && wf_is_unapproved(result->error)) {
        if (!loop->unapproved.error || index < loop->unapproved_index) {
            loop->unapproved = *result;
            loop->unapproved_index = index;
        }
    } else if (outcome != WF_WAITING && wf_tally_add(&loop->tally, outcome, result, loop->step)) {
        atomic_store(&loop->halt.raised, true);
    }
    if (outcome == WF_DONE) {
        loop->outputs[index] = result->output;
        loop->trusted &= result->trusted;
        if (loop->args)
            loop->args[index] = result->kept_args;
    } else if (outcome == WF_FAILED) {
        loop->errors[index] = result->error;
        if (wf_memory_is_refusal(result->error))
            atomic_store(&loop->is_out_of_memory, true);
    }
    loop->waiting -= is_waiting(&loop->ends[index]);
    loop->ends[index].outcome = (unsigned char)(outcome + 1);
    loop->ends[index].in_doubt = result->in_doubt;
    loop->ends[index].keeps_place = result->keeps_place;
    loop->done += outcome == WF_DONE || outcome == WF_SKIPPED;
    loop->failed += outcome == WF_FAILED;
    loop->waiting += outcome == WF_WAITING;
    if (result->decided_by > loop->decided_by)
        loop->decided_by = result->decided_by;
    if (result->attempts > loop->attempts)
        loop->attempts = result->attempts;
}

static void run(void *context, size_t index) {
    struct loop *loop = context;
    struct wf_arena scratch = {0};
    struct wf_scope scope = loop->scope;
    scope.caller.arena = &scratch;
    scope.caller.comes_back |= is_waiting(&loop->ends[index]);
    const struct wf_caller step_caller = scope.caller;
    if (loop->keys)
        scope.caller.key = wf_key_item(&scratch, step_caller.key, loop->keys[index]);
    scope.caller.step = wf_item_path(&scratch, step_caller.step, index);
    wf_scope_heed_halt(&scope);
    wf_scope_bind(&scope, "index", wf_int(&scratch, (int64_t)index), true);
    wf_scope_bind(&scope, loop->step->item_name, loop->list->items[index], loop->list_trusted);

    struct wf_result result = {0};
    if (!loop->keys)
        scope.caller.span = NULL; /* a pure item takes less time than its span would */
    wf_report_open_span(&scope.caller);
    const enum wf_outcome outcome = wf_run_once(&scope, loop->step, &result);
    /* Errors that are continued past add up too. */
    if (outcome == WF_FAILED && loop->step->continue_on_error &&
        !wf_memory_is_refusal(result.error))
        wf_caller_afford(&scope.caller, 0, &result);
    wf_report_close_span(&scope.caller, loop->step, true, outcome, &result);

    pthread_mutex_lock(&loop->mutex);
    keep(loop, index, outcome, &scratch, &result);
    const int64_t now = wf_monotonic_ms();
    if (loop->reports && now - loop->reported_ms >= PROGRESS_INTERVAL_MS) {
        loop->reported_ms = now;
        wf_caller_show(&step_caller, WF_EVENT_ITEMS, counts(loop, &scratch));
    }
    pthread_mutex_unlock(&loop->mutex);
    wf_arena_release(&scratch);
}

static void finish(void *context, size_t index) {
    struct loop *loop = context;
    loop->running--;
    loop->ends[index].is_running = false;
    loop->has_moved = true;
    if (!is_waiting(&loop->ends[index]))
        return;
    loop->paused += keeps_its_place(loop, index);
    wf_parked_add(&loop->parked, wf_key_item_name(&loop->parked.arena, loop->keys[index]), index);
}

static void tally_parked(struct loop *loop) {
    for (size_t i = 0; loop->waiting && i < loop->next; i++)
        if (is_waiting(&loop->ends[i]))
            wf_tally_add(&loop->tally, WF_WAITING,
                         &(struct wf_result){.in_doubt = loop->ends[i].in_doubt,
                                             .keeps_place = loop->ends[i].keeps_place},
                         loop->step);
    wf_parked_release(&loop->parked);
}

/* For people: the first items, and the first of those further on that failed or wait. An item is
 * given whole or not at all, since a part of a secret could not be masked. */
static const struct wf_value *list_items(const struct loop *loop, struct wf_arena *arena) {
    struct wf_list_builder each = {.arena = arena};
    for (size_t i = 0; i < loop->list->count && each.count < (size_t)2 * MOST_LISTED_ITEMS; i++) {
        const enum wf_outcome outcome =
            loop->ends[i].outcome ? loop->ends[i].outcome - 1 : WF_UNKNOWN;
        const struct wf_value *item = loop->list->items[i];
        if (i >= MOST_LISTED_ITEMS && outcome != WF_FAILED && outcome != WF_WAITING)
            continue;
        const char *status = loop->ends[i].is_running ? "running"
                             : outcome == WF_UNKNOWN
                                 ? "not_started"
                                 : wf_status_name(outcome, &(struct wf_result){0});
        wf_list_add(&each,
                    WF_OBJECT_OF(arena, {"index", wf_int(arena, (int64_t)i)},
                                 {"status", wf_string(arena, status)},
                                 {"item", wf_value_fits(item, LARGEST_LISTED_ITEM) ? item : NULL},
                                 {"error", loop->errors[i]}));
    }
    return wf_list_done(&each);
}

/* So that the page and `show` can follow a loop. A short one is over before the first call. */
static void store_progress(void *context) {
    struct loop *loop = context;
    const struct wf_caller *caller = &loop->scope.caller;
    const int64_t now_ms = wf_monotonic_ms();
    if (!loop->reports || !loop->keys || !caller->mode->does_work || !loop->has_moved ||
        now_ms - loop->stored_ms < STORING_INTERVAL_MS)
        return;
    loop->has_moved = false;
    loop->stored_ms = now_ms;
    struct wf_arena scratch = {0};
    pthread_mutex_lock(&loop->mutex);
    const struct wf_value *items =
        wf_with(&scratch, counts(loop, &scratch), "each", list_items(loop, &scratch));
    pthread_mutex_unlock(&loop->mutex);
    wf_journal_step_items(
        caller->run->journal,
        &(struct wf_step_row){.run = caller->run->id, .path = caller->step, .items = items});
    wf_arena_release(&scratch);
}

static void gather(const struct loop *loop, struct wf_arena *arena, struct wf_result *result) {
    struct wf_list_builder errors = {.arena = arena};
    const size_t count = loop->list->count;
    for (size_t i = 0; i < count; i++) {
        loop->outputs[i] = wf_or_null(loop->outputs[i]);
        if (loop->args)
            loop->args[i] = wf_or_null(loop->args[i]);
        if (loop->errors[i])
            wf_list_add(&errors,
                        WF_OBJECT_OF(arena, {"index", wf_int(arena, (int64_t)i)},
                                     {"item", loop->list->items[i]}, {"error", loop->errors[i]}));
    }
    result->output = wf_list(arena, loop->outputs, count);
    result->kept_args = loop->args ? wf_list(arena, loop->args, count) : NULL;
    result->errors = wf_list_done(&errors);
    result->items = counts(loop, arena);
    result->trusted = loop->trusted;
    result->decided_by = loop->decided_by;
    result->attempts = loop->attempts;
    result->summary = wf_format(arena, "%zu item%s", count, count == 1 ? "" : "s");
    if (loop->failed)
        result->summary = wf_format(arena, "%s, %zu failed", result->summary, loop->failed);
}

enum wf_outcome wf_run_items(const struct wf_scope *scope, const struct wf_step *step,
                             struct wf_result *result) {
    struct wf_arena *arena = scope->caller.arena;
    const struct wf_value *list = NULL;
    enum wf_outcome outcome = wf_eval(scope, step->for_each, &list, result);
    if (outcome != WF_DONE)
        return outcome;
    if (!wf_is(list, WF_LIST)) {
        struct wf_error err;
        wf_error_set(&err, WF_ERR_EXPRESSION, "`for_each` needs a list, not %s",
                     wf_json_brief(arena, list, 80));
        if (wf_is_nothing(list))
            wf_error_hint(&err, "write `... ?? []` to have no items then");
        err.loc = step->for_each->loc;
        return wf_caller_fail(&scope->caller, &err, result);
    }
    outcome = wf_caller_afford(&scope->caller, list->count * BYTES_PER_ITEM, result);
    if (outcome != WF_DONE)
        return outcome;
    struct loop loop = {
        .scope = *scope,
        .step = step,
        .list = list,
        .keys = wf_step_is_pure(step) ? NULL : make_keys(arena, list),
        .list_trusted = wf_trusts(scope, step->for_each),
        .reports = !scope->in_items,
        .halt.outer = scope->halt,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .outputs = WF_NEW_ARRAY(arena, const struct wf_value *, list->count),
        .errors = WF_NEW_ARRAY(arena, const struct wf_value *, list->count),
        .args = step->keeps_args ? WF_NEW_ARRAY(arena, const struct wf_value *, list->count) : NULL,
        .ends = WF_NEW_ARRAY(arena, struct item_end, list->count),
        .trusted = true,
        .attempts = 1,
    };
    if (step->risk != WF_RISK_READ && list->count)
        outcome = notice_new_list(&loop, result);
    if (outcome != WF_DONE)
        return outcome;
    loop.scope.halt = &loop.halt;
    loop.scope.in_items = true;
    wf_pool_run(scope->pool,
                &(struct wf_batch){&loop, wants_help, take, run, finish, hear, store_progress});
    tally_parked(&loop);
    pthread_mutex_destroy(&loop.mutex);
    loop.tally.stopped |= loop.next < list->count;
    const bool goes_on =
        loop.tally.waiting || (loop.tally.would_run && !scope->caller.mode->keeps_history);
    if (loop.unapproved.error && !goes_on)
        wf_tally_add(&loop.tally, WF_FAILED, &loop.unapproved, step);
    gather(&loop, arena, result);
    if (loop.reports)
        wf_caller_show(&scope->caller, WF_EVENT_ITEMS, result->items);
    if (loop.reports && loop.keys)
        result->items = wf_with(arena, result->items, "each", list_items(&loop, arena));
    return wf_tally_outcome(&loop.tally, &scope->caller, result);
}
