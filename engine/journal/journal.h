/* The durable record of runs: a folder with state.db and a folder for each run. Safe to call from
 * any thread. Failures are WF_ERR_STATE unless a function says otherwise.
 *
 * Invariants:
 * - A call's intent is committed before the call starts, and its result before anything uses it.
 * - Every commit survives the death of the process. A durable one survives a power cut, and so
 *   does every commit before it.
 * - No transaction spans a call.
 * - What can be worked out again (step rows, events, undo records) rides the next commit. In a long
 *   burst of reads, step rows and events wait a little longer: see backlog.h. */
#ifndef WF_JOURNAL_JOURNAL_H
#define WF_JOURNAL_JOURNAL_H

#include "base/error.h"
#include "base/value.h"

struct wf_journal;

/* Brings an older format up to date, and refuses a newer one untouched. Without `create`, a folder
 * that holds no state is WF_ERR_NOT_FOUND. */
struct wf_journal *wf_journal_open(const char *folder, bool create, struct wf_error *err);
void wf_journal_close(struct wf_journal *journal); /* accepts NULL */

const char *wf_journal_folder(const struct wf_journal *journal); /* absolute, through links */

/* Commits what is waiting to ride the next commit. */
bool wf_journal_flush(struct wf_journal *journal, struct wf_error *err);
/* Work that no step should wait for, that flush included. Call it now and then while a run goes on.
 * A fault is left for the next commit to meet. */
void wf_journal_tend(struct wf_journal *journal);
/* For a process that stays: it checkpoints less often, since all its runs stand still for that. */
void wf_journal_lengthen_log(struct wf_journal *journal);
/* Gives the space of deleted runs back to the disk. */
bool wf_journal_compact(struct wf_journal *journal, struct wf_error *err);
/* Likewise, but it fails while a reader keeps removed rows in the database or its log. */
bool wf_journal_scrub(struct wf_journal *journal, struct wf_error *err);

#endif
