#include "run/waiting.h"

#include "base/clock.h"
#include "gate/note.h"
#include "gate/secrets.h"
#include "gate/world.h"
#include "lang/kinds/wait.h"
#include "run/notify.h"
#include "run/taken.h"

#include <inttypes.h>

enum { LOOK_INTERVAL_MS = 50 };

/* Lets a little time pass. False when the run should rather come to rest. */
static bool linger(const struct wf_scope *scope, int64_t due_ms) {
    const struct wf_run *run = scope->caller.run;
    const int64_t left_ms = due_ms ? due_ms - wf_wall_ms() : LOOK_INTERVAL_MS;
    const int64_t pause_ms = left_ms < LOOK_INTERVAL_MS ? left_ms : LOOK_INTERVAL_MS;
    return (due_ms && due_ms <= scope->stays_until_ms
                ? pause_ms <= 0 || wf_sleep((struct wf_wait){.cancel = run->stop}, pause_ms)
                : wf_pool_others_work(scope->pool, pause_ms)) &&
           !wf_run_stopping(run) && !wf_scope_halted(scope);
}

/* Whether it was decided or is due, before the run came to rest. */
static bool stay_for(const struct wf_scope *scope, const struct wf_request *request,
                     int64_t due_ms) {
    const struct wf_run *run = scope->caller.run;
    if (request->kind == WF_REQUEST_QUESTION)
        wf_notify_of_requests(scope);
    if (run->world->clock || !wf_pool_step_aside(scope->pool))
        return false;
    bool has_come = false;
    while (!has_come && linger(scope, due_ms)) {
        struct wf_arena scratch = {0};
        struct wf_decision decision;
        has_come = (due_ms && due_ms <= wf_wall_ms()) ||
                   !wf_journal_find_decision(run->journal, &scratch, request, &decision,
                                             &(struct wf_error){0}) ||
                   decision.verdict;
        wf_arena_release(&scratch);
    }
    wf_pool_step_in(scope->pool);
    return has_come;
}

enum wf_outcome wf_await(const struct wf_scope *scope, struct wf_request request,
                         struct wf_decision *decision, struct wf_result *result) {
    request.run = scope->caller.run->id;
    request.key = scope->caller.key;
    const enum wf_outcome outcome = wf_caller_ask(&scope->caller, request, decision, result);
    return outcome == WF_WAITING && stay_for(scope, &request, decision->due_ms)
               ? wf_caller_ask(&scope->caller, request, decision, result)
               : outcome;
}

static int64_t now_ms(const struct wf_caller *caller) {
    const struct wf_world *world = caller->run->world;
    return world->clock ? world->clock(world, 0) : wf_wall_ms();
}

static enum wf_outcome find_beginning(const struct wf_caller *caller, const struct wf_value *about,
                                      struct wf_note *note) {
    enum wf_outcome outcome = wf_note_find(caller, WF_NOTE_BEGAN, about, note);
    if (outcome != WF_DONE || note->value)
        return outcome;
    outcome = wf_caller_begin_work(caller);
    const struct wf_value *began =
        WF_OBJECT_OF(caller->arena, {"at", wf_int(caller->arena, now_ms(caller))});
    return outcome == WF_DONE ? wf_note_put(caller, note, began) : outcome;
}

/* The first execution to pass a wait reports its end as news, with all the time that it took. */
static enum wf_outcome note_end(const struct wf_caller *caller, struct wf_note *note,
                                struct wf_result *result) {
    if (wf_get(note->value, "ended") || !caller->mode->does_work)
        return WF_DONE;
    wf_caller_mark_work(caller);
    result->began_ms = caller->run->world->clock ? 0 : wf_get_int(note->value, "at", 0);
    return wf_note_put(caller, note, wf_with(caller->arena, note->value, "ended", wf_bool(true)));
}

enum wf_outcome wf_limit_waits(struct wf_scope *scope, const struct wf_step *step) {
    struct wf_caller *caller = &scope->caller;
    struct wf_arena *arena = caller->arena;
    const int64_t epoch = caller->run->past.epoch;
    struct wf_note note;
    enum wf_outcome outcome =
        wf_note_find(caller, WF_NOTE_BEGAN, wf_string(arena, caller->tries.attempt), &note);
    /* A run that failed and is resumed has its time anew. */
    const bool is_over = wf_get_int(note.value, "epoch", epoch) != epoch &&
                         caller->mode->does_work && !caller->keep_failures;
    if (outcome == WF_DONE && (!note.value || is_over))
        outcome = wf_note_put(caller, &note,
                              WF_OBJECT_OF(arena, {"at", wf_int(arena, now_ms(caller))},
                                           {"epoch", wf_int(arena, epoch)}));
    const int64_t due_ms = wf_get_int(note.value, "at", 0) + step->timeout_ms;
    if (outcome != WF_DONE || (scope->due_ms && scope->due_ms <= due_ms))
        return outcome;
    scope->due_ms = due_ms;
    const int64_t left_ms = due_ms - now_ms(caller);
    caller->deadline_ms =
        wf_wait_within(wf_caller_wait(caller), left_ms > 0 ? left_ms : 1).deadline_ms;
    if (left_ms <= 0)
        caller->deadline_ms--;
    return WF_DONE;
}

enum wf_outcome wf_time_out(const struct wf_scope *scope, const struct wf_step *step,
                            const char *what, struct wf_result *result) {
    if (step->on_timeout) {
        const enum wf_outcome outcome = wf_eval(scope, step->on_timeout, &result->output, result);
        result->summary = "timed out";
        result->decided_by = WF_BY_FALLBACK;
        result->trusted = wf_trusts(scope, step->on_timeout);
        result->checked = wf_is_nothing(result->output);
        return outcome;
    }
    struct wf_error err;
    wf_error_set(&err, WF_ERR_TIMEOUT, "it timed out after %s of waiting for %s",
                 wf_format_duration(scope->caller.arena, step->timeout_ms), what);
    wf_error_hint(&err, "a resume waits as long again; to go on without it, set `on_timeout`");
    result->discard = true;
    return wf_caller_fail(&scope->caller, &err, result);
}

static const char *describe(struct wf_arena *arena, const struct wf_awaited *awaited,
                            int64_t end_ms) {
    if (!awaited->events)
        return wf_format_time(arena, end_ms);
    struct wf_buf text = {0};
    for (size_t i = 0; i < awaited->events->count; i++) {
        const struct wf_value *event = awaited->events->items[i];
        wf_buf_printf(&text, "%s %s", i ? " or" : "the event", wf_get_text(event, "name"));
        if (wf_get(event, "key"))
            wf_buf_printf(&text, " %s", wf_get_text(event, "key"));
    }
    return wf_buf_finish(&text, arena);
}

/* What ends a wait, if no event does. */
struct deadline {
    enum { ITS_END, ITS_TIMEOUT, OUTER_TIMEOUT } cause;
    int64_t due_ms; /* 0 for nothing */
};

static void hasten(struct deadline *deadline, struct deadline other) {
    if (other.due_ms && (!deadline->due_ms || other.due_ms < deadline->due_ms))
        *deadline = other;
}

static enum wf_outcome await_request(const struct wf_scope *scope, const struct wf_awaited *awaited,
                                     const struct wf_value *about, const char *what, int64_t due_ms,
                                     struct wf_decision *decision, struct wf_result *result) {
    const struct wf_caller *caller = &scope->caller;
    struct wf_arena *arena = caller->arena;
    const char *own = wf_caller_fingerprint(caller, about, true);
    struct wf_request request = {
        .run = caller->run->id,
        .kind = awaited->events ? WF_REQUEST_EVENT : WF_REQUEST_TIMER,
        .key = caller->key,
        .fingerprint = wf_format(arena, "%s.%" PRId64, own, due_ms),
        .detail = WF_OBJECT_OF(arena,
                               {"message", wf_stringf(arena, "waiting %s %s",
                                                      awaited->events ? "for" : "until", what)},
                               {"events", awaited->events}, {"schema", awaited->schema}),
        .due_ms = due_ms};
    struct wf_error err;
    if (awaited->events) {
        if (!wf_journal_find_decision(caller->run->journal, arena, &request, decision, &err))
            return wf_caller_halt(caller, &err);
        if (decision->verdict)
            return WF_DONE;
        const bool has_checks = awaited->step && awaited->step->check_count;
        request.passed = decision->pending ? wf_empty_list()
                                           : wf_taken_before(scope, has_checks ? own : NULL, &err);
        if (!request.passed)
            return wf_caller_halt(caller, &err);
    }
    return wf_await(scope, request, decision, result);
}

enum wf_outcome wf_wait_out(const struct wf_scope *scope, struct wf_awaited awaited,
                            struct wf_result *result) {
    const struct wf_caller *caller = &scope->caller;
    const struct wf_world *world = caller->run->world;
    struct wf_arena *arena = caller->arena;
    const struct wf_value *about =
        WF_LIST_OF(arena, wf_int(arena, awaited.duration_ms), wf_int(arena, awaited.until_ms),
                   awaited.events, awaited.schema);
    struct wf_note note;
    /* An edited duration counts from the same beginning. But a step with no `id` may be another
     * one after an edit. */
    const bool keeps_beginning =
        awaited.step && !awaited.events && !awaited.until_ms && !strchr(awaited.step->id, ':');
    enum wf_outcome outcome =
        find_beginning(caller, keeps_beginning ? wf_empty_list() : about, &note);
    if (outcome != WF_DONE)
        return outcome;
    const int64_t began_ms = wf_get_int(note.value, "at", 0);
    const int64_t end_ms = awaited.until_ms ? awaited.until_ms : began_ms + awaited.duration_ms;
    struct deadline deadline = {ITS_END, awaited.events ? 0 : end_ms};
    if (awaited.step && awaited.step->timeout_ms)
        hasten(&deadline, (struct deadline){ITS_TIMEOUT, began_ms + awaited.step->timeout_ms});
    hasten(&deadline, (struct deadline){OUTER_TIMEOUT, scope->due_ms});

    const char *what = describe(arena, &awaited, end_ms);
    struct wf_decision decision = {.verdict = WF_VERDICT_TIMEOUT};
    if (awaited.events || (!world->clock && deadline.due_ms > began_ms))
        outcome = await_request(scope, &awaited, about, what, deadline.due_ms, &decision, result);
    if (outcome == WF_DONE)
        outcome = note_end(caller, &note, result);
    if (outcome != WF_DONE)
        return outcome;
    if (decision.verdict == WF_VERDICT_EVENT) {
        const struct wf_noticer noticer = wf_caller_noticer(caller);
        result->output = wf_notice_answer(&noticer, NULL, caller->step, wf_or_null(decision.value));
        result->summary =
            decision.reason ? decision.reason : wf_get_text(wf_at(awaited.events, 0), "name");
        return WF_DONE;
    }
    if (world->clock)
        world->clock(world, deadline.due_ms);
    if (deadline.cause == ITS_END) {
        result->summary = "";
        result->trusted = true;
        return WF_DONE;
    }
    if (deadline.cause == ITS_TIMEOUT && awaited.step)
        return wf_time_out(scope, awaited.step, what, result);
    struct wf_error err;
    wf_error_set(&err, WF_ERR_TIMEOUT,
                 "the `timeout` of a step around it passed while it waited for %s", what);
    wf_error_hint(&err, "that `timeout` counts the time of waiting too; a resume gives it anew");
    return wf_caller_fail(caller, &err, result);
}

enum wf_outcome wf_pause(const struct wf_scope *scope, const struct wf_step *step, const char *key,
                         const struct wf_template *duration, struct wf_result *result) {
    const struct wf_value *value = NULL;
    const enum wf_outcome outcome = wf_eval(scope, duration, &value, result);
    if (outcome != WF_DONE)
        return outcome;
    struct wf_awaited awaited = {.step = step};
    struct wf_error err;
    if (wf_read_pause(scope->caller.arena, key, value, &awaited.duration_ms, &err))
        return wf_wait_out(scope, awaited, result);
    err.loc = duration->loc;
    return wf_caller_fail(&scope->caller, &err, result);
}
