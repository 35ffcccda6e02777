#include "gate/rate.h"

#include "base/clock.h"
#include "base/digest.h"
#include "gate/request.h"
#include "gate/world.h"
#include "journal/rates.h"

#include <inttypes.h>

/* Each parking costs a replay. So a run sleeps through a short wait unless others want its place,
 * and one that has waited often does even then. */
enum { LONGEST_SERVED_SLEEP_MS = 15000, LONGEST_CROWDED_SLEEP_MS = 100, MANY_WAITS = 32 };
enum { LOOK_INTERVAL_MS = 1000 };

/* A tool is known by its name in every workflow, but a step's own request only in its own. */
static struct wf_rate rate_of(const struct wf_caller *caller, const struct wf_toolspec *tool) {
    return (struct wf_rate){wf_format(caller->arena, "%s/%s/%s/%" PRId64 "/%" PRId64,
                                      caller->run->about.tenant,
                                      tool->is_inline ? caller->workflow->name : "", tool->name,
                                      tool->rate_calls, tool->rate_period_ms),
                            tool->rate_calls, tool->rate_period_ms};
}

/* A deadline of this execution would not outlast it. */
static bool may_park(const struct wf_caller *caller) {
    const struct wf_run *run = caller->run;
    return run->about.is_served && !run->world->clock && !caller->deadline_ms &&
           !caller->is_lookup && !caller->is_notice && !caller->mode->winds_down;
}

static bool should_make_room(const struct wf_caller *caller) {
    const struct wf_run *run = caller->run;
    const struct wf_progress_hook *server = &run->progress;
    return may_park(caller) && server->is_crowded && server->is_crowded(server->context) &&
           !wf_journal_has_requests(run->journal, run->id, MANY_WAITS);
}

/* A timer books nothing: a call that is woken late must not pass the limit. It only wakes the call
 * when those that were parked before it will have gone. Each parking of a call has its number. */
static enum wf_outcome park(const struct wf_caller *caller, const struct wf_toolspec *tool,
                            const struct wf_rate *rate, int64_t start_ms,
                            struct wf_result *result) {
    struct wf_arena *arena = caller->arena;
    struct wf_journal *journal = caller->run->journal;
    const char *line = wf_format(arena, "rate.%.32s.", wf_digest_bytes(wf_str_of(rate->name)).hex);
    struct wf_request request = {
        .run = caller->run->id,
        .kind = WF_REQUEST_TIMER,
        .key = caller->key,
        .line = line,
        .detail = WF_OBJECT_OF(
            arena,
            {"message", wf_stringf(arena, "waiting for the `rate_limit` of %s", tool->name)})};
    struct wf_decision decision = {.verdict = WF_VERDICT_TIMEOUT};
    struct wf_error err;
    for (int number = 1; decision.verdict; number++) {
        request.fingerprint = wf_format(arena, "%s%d", line, number);
        if (!wf_journal_find_decision(journal, arena, &request, &decision, &err))
            return wf_caller_halt(caller, &err);
    }
    int64_t ahead_ms = 0;
    if (!decision.id && !wf_journal_parked_ahead(journal, rate, line, &ahead_ms, &err))
        return wf_caller_halt(caller, &err);
    request.due_ms = ahead_ms + rate->period_ms > start_ms ? ahead_ms + rate->period_ms : start_ms;
    const enum wf_outcome outcome = wf_caller_ask(caller, request, &decision, result);
    result->keeps_place = outcome == WF_WAITING;
    return outcome;
}

enum wf_outcome wf_rate_wait(const struct wf_caller *caller, const struct wf_toolspec *tool,
                             struct wf_result *result) {
    const struct wf_run *run = caller->run;
    const struct wf_rate rate = rate_of(caller, tool);
    struct wf_error err;
    bool has_told = false;
    for (int64_t now = wf_wall_ms(), start;;) {
        const bool makes_room = should_make_room(caller);
        const int64_t ahead_ms = makes_room ? LONGEST_CROWDED_SLEEP_MS : WF_BOOKING_HORIZON_MS;
        if (!wf_journal_book_start(run->journal, &rate, now, ahead_ms, &start, &err))
            return wf_caller_fail(caller, &err, result);
        const bool is_booked = start <= now + ahead_ms;
        if (makes_room ? !is_booked : start - now > LONGEST_SERVED_SLEEP_MS && may_park(caller)) {
            const enum wf_outcome outcome = park(caller, tool, &rate, start, result);
            if (outcome != WF_DONE)
                return outcome;
            now = wf_wall_ms();
            continue;
        }
        if (!is_booked && !has_told)
            wf_caller_say(caller, WF_EVENT_WARNING, "%s waits %s or more for its `rate_limit`",
                          tool->name, wf_format_duration(caller->arena, start - now));
        has_told = true;
        /* It looks again now and then, in case a crowd has come. */
        const int64_t bookable = start - WF_BOOKING_HORIZON_MS / 2;
        const int64_t until = is_booked ? start
                              : may_park(caller) && bookable > now + LOOK_INTERVAL_MS
                                  ? now + LOOK_INTERVAL_MS
                                  : bookable;
        const int64_t clock = wf_wall_ms();
        if (!run->world->sleep(wf_caller_wait(caller), until > clock ? until - clock : 0) &&
            !wf_wait_open(wf_caller_wait(caller), &err))
            return wf_caller_fail(caller, &err, result);
        if (is_booked)
            return WF_DONE;
        /* In a test, no time passes in a sleep. */
        now = wf_wall_ms() > until ? wf_wall_ms() : until;
    }
}
