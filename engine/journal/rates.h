/* The starts of the calls that a `rate_limit` counts. They belong to no run. */
#ifndef WF_JOURNAL_RATES_H
#define WF_JOURNAL_RATES_H

#include "journal/journal.h"

/* No start is booked further ahead, so a run that is killed leaves little booked in vain. */
enum { WF_BOOKING_HORIZON_MS = 4000 };

struct wf_rate {
    const char *name; /* of all that counts together */
    int64_t calls, period_ms;
};

/* Sets `*start_ms` to the earliest time, from `now_ms`, at which a call keeps within the rate, and
 * books that start if it is at most `ahead_ms` away, which is within the horizon. */
bool wf_journal_book_start(struct wf_journal *journal, const struct wf_rate *rate, int64_t now_ms,
                           int64_t ahead_ms, int64_t *start_ms, struct wf_error *err);

/* Of the pending timers in that `line` (requests.h), the deadline of the one that is `calls` from
 * the end; or 0. */
bool wf_journal_parked_ahead(struct wf_journal *journal, const struct wf_rate *rate,
                             const char *line, int64_t *due_ms, struct wf_error *err);

#endif
