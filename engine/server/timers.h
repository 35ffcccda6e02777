/* The server's one thread for all deadlines, however many runs wait. It sleeps until the next is
 * due or the state changes, so it also tells the dispatcher of what other processes have queued. */
#ifndef WF_SERVER_TIMERS_H
#define WF_SERVER_TIMERS_H

#include "server/dispatcher.h"

struct wf_timers;

struct wf_timers *wf_timers_start(struct wf_app *app, struct wf_dispatcher *dispatcher,
                                  struct wf_error *err);
void wf_timers_free(struct wf_timers *timers); /* accepts NULL */

#endif
