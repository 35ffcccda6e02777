/* One thread that looks after all the executions of a process, ten times a second: it tends the
 * journal, notices `wfrun cancel`, wakes parked steps, and ends the effects that outstay their
 * grace. It exists only while there is something to watch. Safe to call from any thread. */
#ifndef WF_APP_RUNS_WATCH_H
#define WF_APP_RUNS_WATCH_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

struct wf_watch;

struct wf_watched {
    const struct wf_owned_run *owned;
    const struct wf_stop_flags *stops;
    bool heeds_cancel;
    const struct wf_scope *scope; /* whose parked steps and loops it looks after; or NULL */

    /* The watch's own. */
    LIST_ENTRY(wf_watched) link;
    int64_t abort_ms; /* 0 until it is told to stop */
};

struct wf_watch *wf_watch_new(void);
void wf_watch_free(struct wf_watch *watch);

/* False when no thread can be had. Otherwise `watched` is borrowed until it is removed. */
bool wf_watch_add(struct wf_watch *watch, struct wf_watched *watched);
void wf_watch_remove(struct wf_watch *watch, struct wf_watched *watched);

#endif
