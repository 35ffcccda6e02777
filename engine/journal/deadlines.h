/* The deadlines of requests. It reads no clock and has no thread: whoever keeps the time calls it.
 *
 * A deadline holds whether or not anyone calls this in time, since deciding a request and coming
 * back to it both look at it first. So this only wakes the runs. */
#ifndef WF_JOURNAL_DEADLINES_H
#define WF_JOURNAL_DEADLINES_H

#include "journal/journal.h"

/* Times out a batch of the pending requests that are due at `now_ms`, and queues their served runs.
 * `*next_ms` is the earliest deadline that is left, which may have come too; or 0. With nothing due
 * it writes nothing. */
bool wf_journal_expire(struct wf_journal *journal, int64_t now_ms, int64_t *next_ms,
                       struct wf_error *err);

#endif
