#include "gate/rate.h"

#include "base/clock.h"
#include "gate/world.h"
#include "journal/rates.h"

#include <inttypes.h>

/* A tool is known by its name in every workflow, but a step's own request only in its own. */
static struct wf_rate rate_of(const struct wf_caller *caller, const struct wf_toolspec *tool) {
    return (struct wf_rate){wf_format(caller->arena, "%s/%s/%s/%" PRId64 "/%" PRId64,
                                      caller->run->about.tenant,
                                      tool->is_inline ? caller->workflow->name : "", tool->name,
                                      tool->rate_calls, tool->rate_period_ms),
                            tool->rate_calls, tool->rate_period_ms};
}

bool wf_rate_wait(const struct wf_caller *caller, const struct wf_toolspec *tool,
                  struct wf_error *err) {
    const struct wf_run *run = caller->run;
    const struct wf_rate rate = rate_of(caller, tool);
    bool has_told = false;
    for (int64_t now = wf_wall_ms(), start;;) {
        if (!wf_journal_book_start(run->journal, &rate, now, &start, err))
            return false;
        const bool is_booked = start <= now + WF_BOOKING_HORIZON_MS;
        if (!is_booked && !has_told)
            wf_caller_say(caller, WF_EVENT_WARNING, "%s waits %s or more for its `rate_limit`",
                          tool->name, wf_format_duration(caller->arena, start - now));
        has_told = true;
        const int64_t until = is_booked ? start : start - WF_BOOKING_HORIZON_MS / 2;
        const int64_t clock = wf_wall_ms();
        if (!run->world->sleep(wf_caller_wait(caller), until > clock ? until - clock : 0) &&
            !wf_wait_open(wf_caller_wait(caller), err))
            return false;
        if (is_booked)
            return true;
        /* In a test, no time passes in a sleep. */
        now = wf_wall_ms() > until ? wf_wall_ms() : until;
    }
}
