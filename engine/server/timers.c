#include "server/timers.h"

#include "app/service.h"
#include "base/clock.h"
#include "io/pool.h"
#include "journal/deadlines.h"
#include "journal/watch.h"
#include "server/log.h"

#include <stdlib.h>

enum { FAULT_PAUSE_MS = 5000 };

struct wf_timers {
    struct wf_journal *journal;
    struct wf_dispatcher *dispatcher;
    struct wf_cancel *stop;
    pthread_t thread;
};

static void *keep_time(void *argument) {
    const struct wf_timers *timers = argument;
    struct wf_state_watch *watch = wf_state_watch_open(timers->journal);
    for (bool goes_on = true; goes_on;) {
        struct wf_error err;
        int64_t next_ms;
        const bool ok = wf_journal_expire(timers->journal, wf_wall_ms(), &next_ms, &err);
        if (!ok)
            wf_server_log(&err, "the waits that are due cannot be ended");
        wf_dispatcher_wake(timers->dispatcher, NULL);
        goes_on = ok ? wf_state_watch_wait(watch, timers->stop, next_ms)
                     : wf_sleep((struct wf_wait){timers->stop, 0}, FAULT_PAUSE_MS);
    }
    wf_state_watch_close(watch);
    return NULL;
}

struct wf_timers *wf_timers_start(struct wf_app *app, struct wf_dispatcher *dispatcher,
                                  struct wf_error *err) {
    struct wf_timers *timers = wf_calloc(1, sizeof *timers);
    *timers = (struct wf_timers){
        .journal = wf_app_served_journal(app), .dispatcher = dispatcher, .stop = wf_cancel_new()};
    if (timers->stop && wf_thread_start(&timers->thread, keep_time, timers))
        return timers;
    wf_cancel_free(timers->stop);
    free(timers);
    wf_error_set(err, WF_ERR_LIMIT, "cannot start a thread");
    return NULL;
}

void wf_timers_free(struct wf_timers *timers) {
    if (!timers)
        return;
    wf_cancel_raise(timers->stop);
    pthread_join(timers->thread, NULL);
    wf_cancel_free(timers->stop);
    free(timers);
}
