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

struct wf_outlook {
    bool is_decided; /* some of them are */
    int64_t due_ms;  /* the earliest deadline of those that are pending; or 0 */
};
/* Of the requests whose ids are in a JSON list. */
bool wf_journal_outlook(struct wf_journal *journal, const char *ids, struct wf_outlook *outlook,
                        struct wf_error *err);

/* [{id, key}] of those among a list of ids that are decided, or due at `now_ms`. */
const struct wf_value *wf_journal_settled(struct wf_journal *journal, struct wf_arena *arena,
                                          const struct wf_value *ids, int64_t now_ms,
                                          struct wf_error *err);

/* When the last of a run's timers and waits for events ended: 0 for none, INT64_MAX for not yet. */
bool wf_journal_last_waking(struct wf_journal *journal, int64_t run, int64_t *wall_ms,
                            struct wf_error *err);

#endif
