/* Sleeping until the state changes, whichever process changes it, at no cost meanwhile. One thread
 * uses a watch.
 *
 * Open it, then look at the state and wait, in turn: no commit falls between a look and the wait
 * that follows it. The watcher's own commits end a wait too, so a look that finds nothing to do
 * must write nothing. */
#ifndef WF_JOURNAL_WATCH_H
#define WF_JOURNAL_WATCH_H

#include "io/cancel.h"
#include "journal/journal.h"

struct wf_state_watch;

/* Where the system has no watches left to give, it wakes ten times a second. */
struct wf_state_watch *wf_state_watch_open(struct wf_journal *journal);
void wf_state_watch_close(struct wf_state_watch *watch); /* accepts NULL */

enum { WF_MOST_HEEDED = 4 };
/* From now on a wait also ends while one of these can be read. They are borrowed; -1 is none. */
void wf_state_watch_heed(struct wf_state_watch *watch, const int *descriptors, size_t count);

/* Returns after a commit, or when the wall clock shows `until_ms` (0 for never), however it gets
 * there; and false once `stop` (or NULL) is raised. Commits wake it at most each 20 ms. */
bool wf_state_watch_wait(struct wf_state_watch *watch, const struct wf_cancel *stop,
                         int64_t until_ms);

#endif
