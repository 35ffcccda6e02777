/* Executes the runs of the queue, a bounded number at once, each on a thread that it gives up when
 * it ends or waits. It owns those threads and their runs. It keeps nothing that a crash could lose:
 * the queue is in the journal. Safe to call from any thread. */
#ifndef WF_SERVER_DISPATCHER_H
#define WF_SERVER_DISPATCHER_H

#include "server/feeds.h"
#include "server/metrics.h"
#include "server/server.h"

struct wf_dispatcher;

struct wf_dispatcher *wf_dispatcher_start(struct wf_app *app, const struct wf_server_config *config,
                                          struct wf_metrics *metrics, struct wf_error *err);
/* Starts nothing more, and interrupts each active run. */
void wf_dispatcher_interrupt(struct wf_dispatcher *dispatcher);
void wf_dispatcher_free(struct wf_dispatcher *dispatcher); /* after an interrupt; accepts NULL */

/* A tenant's queue has changed; or, with NULL, any may have. An idle dispatcher sleeps until then.
 */
void wf_dispatcher_wake(struct wf_dispatcher *dispatcher, const char *tenant);

/* How many runs it is executing, of one tenant or (NULL) of all. */
int64_t wf_dispatcher_active(struct wf_dispatcher *dispatcher, const char *tenant);

struct wf_feeds *wf_dispatcher_feeds(const struct wf_dispatcher *dispatcher);

/* Returns when an execution of `run` may have ended since `*seen` was set, or after
 * `milliseconds`, and sets `*seen`. */
void wf_dispatcher_await(struct wf_dispatcher *dispatcher, const char *run, uint64_t *seen,
                         int64_t milliseconds);

#endif
