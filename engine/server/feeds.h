/* Carries the deltas of the runs that this server executes to the requests that watch them. Safe to
 * call from any thread.
 *
 * A run never waits for a watcher: each has a queue of its own, and one that falls too far behind
 * is told to discard all, and starts again. It holds only the answers that are still being written,
 * for a watcher that comes late. */
#ifndef WF_SERVER_FEEDS_H
#define WF_SERVER_FEEDS_H

#include "gate/event.h"

struct wf_feeds;
struct wf_watcher;

struct wf_feeds *wf_feeds_new(void);
void wf_feeds_free(struct wf_feeds *feeds); /* once no run executes, and nobody watches */

/* Takes any event of a run, and keeps those about text. */
void wf_feeds_take(struct wf_feeds *feeds, const char *tenant, const char *run,
                   const struct wf_event *event);
/* An execution of the run has ended. */
void wf_feeds_end(struct wf_feeds *feeds, const char *tenant, const char *run);

/* With `is_back`, it may hold the start of a text from an earlier request, even to a server that
 * has died since. It is told to discard all before it hears of any text again. */
struct wf_watcher *wf_watcher_open(struct wf_feeds *feeds, const char *tenant, const char *run,
                                   bool is_back);
void wf_watcher_close(struct wf_watcher *watcher);
/* Moves its queue to `out`, as server-sent events. With `before_answer`, the stored event of a
 * model's call is to follow them. */
void wf_watcher_drain(struct wf_watcher *watcher, bool before_answer, struct wf_buf *out);
/* Returns once its queue holds something; or, with true, at the deadline or the end of an
 * execution. */
bool wf_watcher_await(struct wf_watcher *watcher, int64_t deadline_ms);

#endif
