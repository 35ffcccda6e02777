/* Who owns a run. The kernel drops these locks with their last descriptor, however it goes. */
#ifndef WF_JOURNAL_LOCK_H
#define WF_JOURNAL_LOCK_H

#include "journal/journal.h"

struct wf_run_lock {
    int owner_fd;
    int calls_fd; /* lent to each keeper, which holds it until its processes are dead */
};
#define WF_NO_RUN_LOCK ((struct wf_run_lock){-1, -1})

/* It exists once the run has needed one. */
const char *wf_run_folder(const struct wf_journal *journal, struct wf_arena *arena, int64_t run);

/* Returns once the processes of any earlier owner are dead. WF_ERR_CONFLICT names a live owner. */
bool wf_run_lock_take(const struct wf_journal *journal, int64_t run, struct wf_run_lock *lock,
                      struct wf_error *err);
void wf_run_lock_release(struct wf_run_lock *lock);

/* The id of the process that owns the run, or 0. */
int64_t wf_run_owner(const struct wf_journal *journal, int64_t run);

/* Each server of the state holds this, shared, until it closes `*fd`. */
bool wf_server_lock_take(const struct wf_journal *journal, int *fd, struct wf_error *err);
bool wf_server_is_present(const struct wf_journal *journal);

/* Keeps the removal of runs apart from a backup. Returns a descriptor to close, or -1. To forbid
 * it, one waits for those who are removing; they get WF_ERR_CONFLICT meanwhile. */
enum wf_removal_lock { WF_TO_REMOVE, WF_TO_FORBID_REMOVAL };
int wf_removal_lock_take(const struct wf_journal *journal, enum wf_removal_lock purpose,
                         struct wf_error *err);

#endif
