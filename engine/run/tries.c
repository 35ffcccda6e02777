#include "run/tries.h"

#include "gate/earlier.h"
#include "gate/note.h"
#include "gate/patience.h"
#include "gate/secrets.h"
#include "gate/world.h"
#include "run/checks.h"
#include "run/once.h"
#include "run/step.h"
#include "run/waiting.h"

#include <inttypes.h>

enum { LARGEST_OUTPUT_BYTES = 256 << 20 };

enum wf_outcome wf_run_discarding(const struct wf_scope *scope, enum wf_key_part kind,
                                  wf_step_runner *body, const struct wf_step *step,
                                  struct wf_result *result) {
    const struct wf_caller *caller = &scope->caller;
    struct wf_arena *arena = caller->arena;
    struct wf_note note;
    enum wf_outcome outcome = wf_note_find(caller, kind, NULL, &note);
    if (outcome != WF_DONE)
        return outcome;
    const int64_t count = wf_get_int(note.value, "count", 0), epoch = caller->run->past.epoch;
    const struct wf_value *failures =
        wf_get_int(note.value, "epoch", -1) == epoch || caller->keep_failures
            ? wf_get(note.value, "failures")
            : NULL;
    if (wf_get(failures, caller->tries.attempt))
        return wf_caller_fail_again(caller, wf_get(failures, caller->tries.attempt), result);

    struct wf_scope inner = *scope;
    /* Fingerprints are made from this spelling: it is part of the state's format. */
    if (count)
        inner.caller.tries.salt =
            wf_format(arena, "%s/%zu%s%" PRId64, caller->tries.salt, strlen(caller->key.text),
                      kind == WF_NOTE_TRIES ? "try" : "rounds", count);
    wf_earlier_try(&inner.caller, wf_get_int(note.value, "last_call", 0));
    outcome = body(&inner, step, result);
    if (outcome != WF_FAILED || !result->discard)
        return outcome;
    result->discard = false;
    struct wf_error err;
    int64_t last_call;
    if (!wf_journal_last_call(caller->run->journal, caller->run->id, caller->key, WF_CALLS_ALL,
                              &last_call, &err))
        return wf_caller_fail(caller, &err, result);
    outcome = wf_note_put(
        caller, &note,
        WF_OBJECT_OF(arena, {"count", wf_int(arena, count + 1)}, {"epoch", wf_int(arena, epoch)},
                     {"last_call", wf_int(arena, last_call)},
                     {"failures", wf_with(arena, failures, caller->tries.attempt, result->error)}));
    return outcome == WF_DONE ? WF_FAILED : outcome;
}

static enum wf_outcome run_or_stub(const struct wf_scope *scope, const struct wf_step *step,
                                   struct wf_result *result) {
    const struct wf_world *world = scope->caller.run->world;
    result->output = scope->shared_output ? scope->shared_output
                     : world->stub        ? world->stub(&scope->caller)
                                          : NULL;
    if (!result->output)
        return scope->runners[step->kind](scope, step, result);
    /* Their `returns` is not about the whole output. */
    result->checked = wf_kind_of(step)->has_goal;
    return WF_DONE;
}

static enum wf_outcome run_and_check(const struct wf_scope *scope, const struct wf_step *step,
                                     struct wf_result *result) {
    struct wf_error err;
    enum wf_outcome outcome = run_or_stub(scope, step, result);
    if (outcome != WF_DONE)
        return outcome;
    result->output = wf_or_null(result->output);
    if (result->output->depth > WF_MAX_DEPTH ||
        !wf_value_fits(result->output, LARGEST_OUTPUT_BYTES)) {
        result->output = NULL;
        wf_error_set(&err, WF_ERR_LIMIT, "its output is past the limit of 256 MiB or 128 levels");
        wf_error_hint(&err, "keep bulk data in files, and pass their paths");
        return wf_caller_fail(&scope->caller, &err, result);
    }
    const struct wf_noticer noticer = wf_caller_noticer(&scope->caller);
    result->output = wf_notice_marked(&noticer, step->returns_schema, result->output);
    outcome = wf_caller_afford(&scope->caller, 0, result);
    if (outcome != WF_DONE || result->checked)
        return outcome;
    outcome = wf_check_returns(scope, step, result->output, result);
    if (outcome == WF_DONE)
        outcome = wf_apply_checks(scope, step, WF_CHECKS_ALL, result->output, result);
    if (outcome == WF_FAILED && (result->call || scope->shared_output) &&
        step->risk != WF_RISK_READ) {
        result->discard = false;
        result->final = true;
    }
    return outcome;
}

static bool can_discard(const struct wf_step *step) {
    return wf_step_asks_model(step) || (wf_kind_of(step)->waits && step->timeout_ms) ||
           (!wf_step_is_pure(step) && (step->check_count || step->returns));
}

/* A 4xx says that the request itself is wrong, and the same one would get the same answer. */
static bool is_worth_retrying(const struct wf_step *step, const struct wf_result *result) {
    const struct wf_value *status = wf_get(result->error, "status");
    if (result->final || result->retry_after_ms > WF_LONGEST_BACKOFF_MS)
        return false;
    if (step->retry_on)
        return wf_list_has_text(step->retry_on, wf_get_text(result->error, "kind")) ||
               (status && wf_list_has(step->retry_on, status));
    const int64_t number = wf_get_int(result->error, "status", 0);
    return number / 100 != 4 || number == 429 || wf_error_is(result->error, WF_ERR_MODEL);
}

static enum wf_outcome back_off(const struct wf_scope *scope, const struct wf_step *step,
                                int64_t attempt, struct wf_result *result) {
    const struct wf_caller *caller = &scope->caller;
    int64_t wait_ms = step->backoff_ms;
    for (int64_t i = 1; i < attempt && wait_ms && wait_ms * 2 <= WF_LONGEST_BACKOFF_MS; i++)
        wait_ms *= 2;
    if (result->retry_after_ms > wait_ms)
        wait_ms = result->retry_after_ms;
    wf_caller_emit(caller, WF_EVENT_RETRY,
                   WF_OBJECT_OF(caller->arena, {"message", wf_get(result->error, "message")},
                                {"wait_ms", wf_int(caller->arena, wait_ms)}));
    if (caller->run->world->sleep(wf_caller_wait(caller), wait_ms))
        return WF_DONE;
    return wf_run_stopping(caller->run) ? WF_STOPPED : WF_FAILED;
}

/* A step that waits applies its `timeout` itself. */
static enum wf_outcome limit_attempt(struct wf_scope *scope, const struct wf_step *step) {
    if (!step->timeout_ms || wf_kind_of(step)->waits)
        return WF_DONE;
    if (step->holds_pause)
        return wf_limit_waits(scope, step);
    scope->caller.deadline_ms =
        wf_wait_within(wf_caller_wait(&scope->caller), step->timeout_ms).deadline_ms;
    return WF_DONE;
}

static enum wf_outcome try_in_turn(const struct wf_scope *scope, const struct wf_step *step,
                                   struct wf_result *result) {
    for (int64_t attempt = 1;; attempt++) {
        struct wf_work work;
        struct wf_scope inner = *scope;
        wf_caller_count_work(&inner.caller, &work);
        if (step->max_attempts > 1)
            inner.caller.tries.attempt =
                wf_format(scope->caller.arena, "%s.%" PRId64, scope->caller.tries.attempt, attempt);
        inner.caller.tries.has_more |= attempt < step->max_attempts;
        *result = (struct wf_result){0};
        if (limit_attempt(&inner, step) != WF_DONE)
            return WF_STOPPED;
        enum wf_outcome outcome = can_discard(step) ? wf_run_discarding(&inner, WF_NOTE_TRIES,
                                                                        run_and_check, step, result)
                                                    : run_and_check(&inner, step, result);
        result->attempts = result->attempts > attempt ? result->attempts : attempt;

        if (outcome != WF_FAILED || attempt >= step->max_attempts ||
            !is_worth_retrying(step, result))
            return outcome;
        /* A replayed failure has had its wait. */
        outcome =
            wf_caller_has_worked(&inner.caller) ? back_off(scope, step, attempt, result) : WF_DONE;
        if (outcome != WF_DONE)
            return outcome;
    }
}

enum wf_outcome wf_run_tries(const struct wf_scope *scope, const struct wf_step *step,
                             struct wf_result *result) {
    return step->once ? wf_run_claimed(scope, step, try_in_turn, result)
                      : try_in_turn(scope, step, result);
}
