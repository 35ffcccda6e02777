/* Removing finished runs. The id and the Idempotency-Key by which a caller could repeat its request
 * stay behind for good, so a late repeat starts nothing.
 *
 * A run that failed or ended partial has finished too, unless it has a loose end: an effect that
 * may or may not have happened, or a rollback that failed. And one that saved no state stays while
 * later runs need it (wf_journal_needs_unsaved). */
#ifndef WF_JOURNAL_RETENTION_H
#define WF_JOURNAL_RETENTION_H

#include "journal/runs.h"

/* Looks at a few hundred runs after the id `*after`, and moves that on; to 0 when all that follow
 * are too young. Gives the ids of those that finished before `before_ms`. */
const struct wf_value *wf_journal_expired(struct wf_journal *journal, struct wf_arena *arena,
                                          int64_t before_ms, int64_t *after, struct wf_error *err);

/* Whether it is still so, and no later run needs it. */
bool wf_journal_may_remove(struct wf_journal *journal, int64_t run, int64_t before_ms, bool *may,
                           struct wf_error *err);
/* Removes the run if it may. The caller owns it. */
bool wf_journal_expire_run(struct wf_journal *journal, int64_t run, int64_t before_ms,
                           struct wf_error *err);

/* The names of the tenants that have stored events. */
const struct wf_value *wf_journal_signalled_tenants(struct wf_journal *journal,
                                                    struct wf_arena *arena, struct wf_error *err);

/* The rest is for this folder. */
struct wf_tx;

/* Before a run's row goes. Without `always`, only those of a served run stay. */
void wf_tx_keep_ids(struct wf_tx *tx, int64_t run, bool always);
/* {name, request} of the removed run that a new one would repeat; or NULL. */
const struct wf_value *wf_tx_removed_run(struct wf_tx *tx, struct wf_arena *arena,
                                         const struct wf_run_record *run);

#endif
