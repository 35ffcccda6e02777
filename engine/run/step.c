#include "run/step.h"

#include "gate/world.h"
#include "journal/calls.h"
#include "lang/compiler/compile.h"
#include "run/checks.h"
#include "run/report.h"

#include <inttypes.h>

enum { LARGEST_OUTPUT_BYTES = 256 << 20, LONGEST_BACKOFF_MS = 300 * 1000 };

bool wf_step_is_pure(const struct wf_step *step) {
    for (size_t i = 0; i < step->check_count; i++)
        if (step->checks[i].judge || step->checks[i].on_fail == WF_ON_FAIL_ASK)
            return false;
    return step->kind == WF_STEP_SET;
}

bool wf_may_start_more(const struct wf_scope *scope) {
    const struct wf_harness *harness = scope->caller.harness;
    return !wf_harness_stopping(harness) && (harness->resumed || !wf_scope_halted(scope));
}

/* When a step fails because of the answers that it got, replaying them would fail it for ever. A
 * note counts such failures, and the count makes its reads and model calls new at the next try.
 * Within an epoch the failure itself replays, so that a kill changes nothing. */
static enum wf_outcome with_discards(const struct wf_scope *scope, const char *name,
                                     wf_step_runner *body, const struct wf_step *step,
                                     struct wf_result *result) {
    const struct wf_caller *caller = &scope->caller;
    const struct wf_caller noted = wf_caller_under(caller, "!%s", name);
    const struct wf_value *note;
    enum wf_outcome outcome = wf_caller_note(&noted, &note, result);
    if (outcome != WF_DONE)
        return outcome;
    const int64_t count = wf_get_int(note, "count", 0), epoch = caller->harness->epoch;
    const struct wf_value *failures =
        wf_get_int(note, "epoch", -1) == epoch || caller->keep_failures ? wf_get(note, "failures")
                                                                        : NULL;
    if (wf_get(failures, caller->attempt))
        return wf_caller_fail_again(caller, wf_get(failures, caller->attempt), result);

    struct wf_scope inner = *scope;
    if (count)
        inner.caller.salt = wf_format(caller->arena, "%s/%zu%s%" PRId64, caller->salt,
                                      strlen(caller->key), name, count);
    wf_caller_shift(&inner.caller, wf_get_int(note, "last_call", 0));
    outcome = body(&inner, step, result);
    if (outcome != WF_FAILED || !result->discard)
        return outcome;
    result->discard = false;
    struct wf_error err;
    int64_t last_call;
    if (!wf_journal_last_call(caller->harness->journal, caller->harness->run, caller->key, NULL,
                              &last_call, &err))
        return wf_caller_fail(caller, &err, result);
    note = WF_OBJECT_OF(
        caller->arena, {"count", wf_int(caller->arena, count + 1)},
        {"epoch", wf_int(caller->arena, epoch)}, {"last_call", wf_int(caller->arena, last_call)},
        {"failures", wf_with(caller->arena, failures, caller->attempt, result->error)});
    outcome = wf_caller_put_note(&noted, note, result);
    return outcome == WF_DONE ? WF_FAILED : outcome;
}

static enum wf_outcome run_or_stub(const struct wf_scope *scope, const struct wf_step *step,
                                   struct wf_result *result) {
    const struct wf_stand_in *stand_in = scope->caller.harness->stand_in;
    result->output = stand_in ? stand_in->stub(stand_in->context, &scope->caller) : NULL;
    if (!result->output)
        return scope->runners[step->kind](scope, step, result);
    /* Their `returns` is not about the whole output. */
    result->checked = step->kind == WF_STEP_AGENT || step->kind == WF_STEP_PLAN;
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
    if (result->checked)
        return WF_DONE;
    outcome = wf_check_returns(scope, step, result->output, result);
    if (outcome == WF_DONE)
        outcome = wf_apply_checks(scope, step, WF_CHECKS_ALL, result->output, result);
    if (outcome == WF_FAILED && result->call && step->risk != WF_RISK_READ) {
        result->discard = false;
        result->final = true;
    }
    return outcome;
}

static bool can_discard(const struct wf_step *step) {
    if (step->kind == WF_STEP_TOOL || step->kind == WF_STEP_GROUP || step->kind == WF_STEP_ASK)
        return step->check_count || step->returns || step->fill.count;
    return !wf_step_is_pure(step);
}

static enum wf_outcome back_off(const struct wf_scope *scope, const struct wf_step *step,
                                int64_t attempt, struct wf_result *result) {
    const struct wf_caller *caller = &scope->caller;
    int64_t wait_ms = step->backoff_ms;
    for (int64_t i = 1; i < attempt && wait_ms && wait_ms * 2 <= LONGEST_BACKOFF_MS; i++)
        wait_ms *= 2;
    if (result->retry_after_ms > wait_ms && result->retry_after_ms <= LONGEST_BACKOFF_MS)
        wait_ms = result->retry_after_ms;
    wf_caller_emit(caller, WF_EVENT_RETRY,
                   WF_OBJECT_OF(caller->arena, {"message", wf_get(result->error, "message")},
                                {"wait_ms", wf_int(caller->arena, wait_ms)}));
    if (caller->harness->stand_in || wf_sleep(wf_caller_wait(caller), wait_ms))
        return WF_DONE;
    return wf_harness_stopping(caller->harness) ? WF_STOPPED : WF_FAILED;
}

static enum wf_outcome run_attempts(const struct wf_scope *scope, const struct wf_step *step,
                                    struct wf_result *result) {
    for (int64_t attempt = 1;; attempt++) {
        atomic_bool worked = false;
        struct wf_scope inner = *scope;
        inner.caller.worked = &worked;
        inner.caller.deadline_ms =
            wf_wait_within(wf_caller_wait(&scope->caller), step->timeout_ms).deadline_ms;
        if (step->max_attempts > 1)
            inner.caller.attempt =
                wf_format(scope->caller.arena, "%s.%" PRId64, scope->caller.attempt, attempt);
        *result = (struct wf_result){0};
        enum wf_outcome outcome = can_discard(step)
                                      ? with_discards(&inner, "try", run_and_check, step, result)
                                      : run_and_check(&inner, step, result);
        result->attempts = result->attempts > attempt ? result->attempts : attempt;
        if (atomic_load(&worked))
            atomic_store(scope->caller.worked, true);
        if (outcome != WF_FAILED || result->final || attempt >= step->max_attempts)
            return outcome;
        /* A replayed failure has had its wait. */
        outcome = atomic_load(&worked) ? back_off(scope, step, attempt, result) : WF_DONE;
        if (outcome != WF_DONE)
            return outcome;
    }
}

/* One round, in memory of its own. Only the result is kept. */
static enum wf_outcome run_round(const struct wf_scope *scope, const struct wf_step *step,
                                 int64_t round, bool *finished, struct wf_result *result) {
    struct wf_arena scratch = {0};
    struct wf_scope inner = *scope;
    inner.caller.arena = &scratch;
    inner.caller = wf_caller_under(&inner.caller, "#%" PRId64, round);
    inner.caller.step = wf_format(&scratch, "%s#%" PRId64, scope->caller.step, round);
    wf_scope_bind(&inner, "round", wf_int(&scratch, round), true);
    wf_scope_bind(&inner, "previous", wf_or_null(result->output), round == 1 || result->trusted);
    struct wf_result fresh = {0};
    enum wf_outcome outcome = run_attempts(&inner, step, &fresh);
    if (outcome == WF_DONE) {
        wf_scope_bind(&inner, "output", fresh.output, fresh.trusted);
        outcome = wf_eval_condition(&inner, step->repeat->until, finished, &fresh);
    }
    const struct wf_result before = *result;
    *result = wf_result_copy(scope->caller.arena, &fresh);
    if (outcome == WF_DONE && before.partial && !fresh.partial) {
        result->partial = true;
        result->error = before.error;
    }
    wf_arena_release(&scratch);
    return outcome;
}

static enum wf_outcome run_rounds(const struct wf_scope *scope, const struct wf_step *step,
                                  struct wf_result *result) {
    const struct wf_repeat *repeat = step->repeat;
    struct wf_list_builder rounds = {.arena = scope->caller.arena};
    bool finished = false;
    for (int64_t round = 1; round <= repeat->max && !finished; round++) {
        const enum wf_outcome outcome = wf_may_start_more(scope)
                                            ? run_round(scope, step, round, &finished, result)
                                            : WF_STOPPED;
        if (outcome != WF_DONE)
            return outcome;
        wf_list_add(&rounds, result->output);
    }
    result->rounds = wf_list_done(&rounds);
    if (finished || !repeat->until || repeat->continue_on_max)
        return WF_DONE;
    struct wf_error err;
    wf_error_set(&err, WF_ERR_LIMIT, "`until` was still false after %" PRId64 " rounds",
                 repeat->max);
    wf_error_hint(&err, "raise `max`, or set `on_max: continue` to go on with the last round");
    err.loc = repeat->until->loc;
    result->discard = true;
    return wf_caller_fail(&scope->caller, &err, result);
}

enum wf_outcome wf_run_once(const struct wf_scope *scope, const struct wf_step *step,
                            struct wf_result *result) {
    bool wanted = true;
    const enum wf_outcome outcome = wf_eval_condition(scope, step->when, &wanted, result);
    if (outcome != WF_DONE)
        return outcome;
    if (!wanted) {
        result->summary = "its `when` is false";
        return WF_SKIPPED;
    }
    return step->repeat ? with_discards(scope, "rounds", run_rounds, step, result)
                        : run_attempts(scope, step, result);
}

/* WF_DONE when every step whose output it uses has one. */
static enum wf_outcome check_uses(const struct wf_scope *scope, const struct wf_step *step,
                                  struct wf_result *result) {
    for (size_t i = 0; i < step->use_count; i++) {
        const struct wf_slot *slot = wf_scope_slot(scope, step->uses[i]);
        if (!slot || (slot->ended && slot->outcome == WF_DONE))
            continue;
        if (slot->outcome == WF_UNKNOWN && scope->caller.replay_only) {
            result->depends = true;
            return WF_UNKNOWN;
        }
        result->summary = wf_format(scope->caller.arena, "it uses %s, which %s", step->uses[i]->id,
                                    slot->outcome == WF_FAILED ? "failed" : "was skipped");
        return WF_SKIPPED;
    }
    return WF_DONE;
}

/* An error with no place of its own points at the innermost step that a user wrote. */
static const struct wf_value *located(struct wf_arena *arena, const struct wf_value *error,
                                      struct wf_loc loc) {
    if (!error || wf_get(error, "line") || !loc.file || !loc.line ||
        wf_starts_with(loc.file, WF_BUILTIN_PREFIX))
        return error;
    error = wf_with(arena, error, "file", wf_string(arena, loc.file));
    error = wf_with(arena, error, "line", wf_int(arena, loc.line));
    return wf_with(arena, error, "col", wf_int(arena, loc.col));
}

enum wf_outcome wf_run_step(const struct wf_scope *scope, const struct wf_step *step,
                            struct wf_result *result) {
    const struct wf_harness *harness = scope->caller.harness;
    atomic_bool worked = false;
    struct wf_scope own = wf_scope_under(scope, "/%s", step->id);
    struct wf_caller *caller = &own.caller;
    caller->worked = &worked;
    caller->step = scope->caller.step[0]
                       ? wf_format(caller->arena, "%s/%s", scope->caller.step, step->id)
                       : step->id;
    caller->queue = step->queue ? step->queue : caller->queue;
    if (!scope->caller.key[0])
        caller->redo = wf_get_int(harness->redos, step->id, 0);

    const struct wf_toolspec *tool = step->kind == WF_STEP_TOOL ? step->call.tool : NULL;
    struct wf_step_report report =
        wf_report_begin(caller, tool && tool->skill ? "skill" : wf_step_kind_names[step->kind],
                        tool ? tool->name : NULL);
    if (own.in_items && wf_step_is_pure(step))
        caller->span = NULL;
    wf_report_open_span(caller);
    enum wf_outcome outcome = check_uses(&own, step, result);
    if (outcome == WF_DONE) {
        if (!own.in_items && !caller->replay_only && !wf_step_is_pure(step))
            wf_report_start(&report);
        outcome =
            step->for_each ? wf_run_items(&own, step, result) : wf_run_once(&own, step, result);
    }
    if (outcome != WF_DONE) {
        result->output = NULL;
        result->summary = outcome == WF_SKIPPED ? result->summary : NULL;
    }
    result->summary = wf_result_summary(caller->arena, result);
    result->error = located(caller->arena, result->error, step->loc);
    if (!own.in_items && (outcome != WF_UNKNOWN || harness->dry_run))
        wf_report_end(&report, outcome, result);
    wf_report_close_span(caller, step, false, outcome, result);
    if (atomic_load(&worked))
        atomic_store(scope->caller.worked, true);
    return outcome;
}
