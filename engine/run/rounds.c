#include "run/rounds.h"

#include "base/clock.h"
#include "gate/earlier.h"
#include "run/step.h"
#include "run/tries.h"
#include "run/waiting.h"

#include <inttypes.h>

enum { SWEEP_SLACK_BYTES = 2 << 20 };
/* Each waking replays all the rounds so far. So a loop sleeps in place for many times as long as
 * that would take: replays stay a small share of its time, and it still gives up its thread. */
enum { STAY_MS_PER_ROUND = 2 };

/* A new try may do in one round what an earlier one did in another. In a new epoch the rounds so
 * far have been replayed, and only those still to come are left. */
static void leave_other_rounds(struct wf_caller *round, struct wf_effects *earlier) {
    while (earlier->count && earlier->items->call > round->earlier.last_call &&
           wf_key_within(earlier->items->key, round->key))
        *earlier = (struct wf_effects){earlier->items + 1, earlier->count - 1};
    wf_earlier_leave(round, *earlier, false);
}

/* One round, in memory of its own. Only the result is kept, in `kept`. */
static enum wf_outcome run_round(const struct wf_scope *scope, const struct wf_step *step,
                                 int64_t round, struct wf_effects *earlier, bool *finished,
                                 struct wf_arena *kept, struct wf_result *result) {
    struct wf_arena scratch = {0};
    struct wf_scope inner = *scope;
    inner.caller.arena = &scratch;
    inner.round = round > scope->round ? round : scope->round;
    inner.caller.key = wf_key_numbered(&scratch, scope->caller.key, WF_KEY_ROUND, round);
    leave_other_rounds(&inner.caller, earlier);
    inner.caller.step = wf_format(&scratch, "%s#%" PRId64, scope->caller.step, round);
    wf_scope_bind(&inner, "round", wf_int(&scratch, round), true);
    wf_scope_bind(&inner, "previous", wf_or_null(result->output), round == 1 || result->trusted);
    struct wf_result fresh = {0};
    enum wf_outcome outcome = wf_run_tries(&inner, step, &fresh);
    if (outcome == WF_DONE) {
        wf_scope_bind(&inner, "output", fresh.output, fresh.trusted);
        outcome = wf_eval_condition(&inner, step->repeat->until, finished, &fresh);
    }
    if (outcome == WF_DONE && step->repeat->every && !*finished && round < step->repeat->max) {
        const struct wf_scope between = wf_scope_under(&inner, WF_KEY_PAUSE);
        struct wf_result paused = {0};
        outcome = wf_pause(&between, NULL, "every", step->repeat->every, &paused);
        fresh = outcome == WF_DONE ? fresh : paused;
    }
    if (outcome == WF_DONE && result->partial && !fresh.partial) {
        fresh.partial = true;
        fresh.error = result->error;
    }
    wf_result_keep(kept, &scratch, &fresh);
    *result = fresh;
    return outcome;
}

/* Drops what only earlier rounds needed, and returns the size at which to do so again. Waiting for
 * growth keeps the cost in proportion to what the rounds build. */
static size_t sweep(struct wf_arena *kept, struct wf_result *result) {
    struct wf_arena old = *kept;
    *kept = (struct wf_arena){0};
    wf_result_keep(kept, &old, result);
    return kept->bytes + kept->bytes / 2 + SWEEP_SLACK_BYTES;
}

static enum wf_outcome run_rounds(const struct wf_scope *scope, const struct wf_step *step,
                                  struct wf_result *result) {
    const struct wf_repeat *repeat = step->repeat;
    struct wf_list_builder rounds = {.arena = scope->caller.arena};
    struct wf_effects earlier;
    if (wf_effects_up_to(&scope->caller, wf_earlier_last_call(&scope->caller), &earlier) != WF_DONE)
        return WF_STOPPED;
    struct wf_arena kept = {0};
    size_t sweep_at = SWEEP_SLACK_BYTES;
    bool finished = false;
    enum wf_outcome outcome = WF_DONE;
    struct wf_scope staying = *scope;
    int64_t stay_ms = wf_wall_ms();
    for (int64_t round = 1; outcome == WF_DONE && round <= repeat->max && !finished; round++) {
        stay_ms += STAY_MS_PER_ROUND;
        staying.stays_until_ms = stay_ms > scope->stays_until_ms ? stay_ms : scope->stays_until_ms;
        outcome = wf_may_start_more(scope)
                      ? run_round(&staying, step, round, &earlier, &finished, &kept, result)
                      : WF_STOPPED;
        if (step->keeps_rounds)
            wf_list_add(&rounds, result->output);
        else if (kept.bytes > sweep_at)
            sweep_at = sweep(&kept, result);
    }
    wf_arena_adopt(scope->caller.arena, &kept);
    if (outcome != WF_DONE)
        return outcome;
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

enum wf_outcome wf_run_rounds(const struct wf_scope *scope, const struct wf_step *step,
                              struct wf_result *result) {
    return wf_run_discarding(scope, WF_NOTE_ROUNDS, run_rounds, step, result);
}
