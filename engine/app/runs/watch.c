#include "app/runs/watch.h"

#include "app/runs/owned.h"
#include "base/clock.h"
#include "io/pool.h"
#include "run/parked.h"

#include <stdlib.h>

enum { INTERVAL_MS = 100 };

struct wf_watch {
    pthread_mutex_t mutex; /* of all that follows */
    pthread_cond_t closed;
    pthread_t thread;
    bool has_thread, is_running, is_closing;
    LIST_HEAD(, wf_watched) all;
};

struct wf_watch *wf_watch_new(void) {
    struct wf_watch *watch = wf_calloc(1, sizeof *watch);
    pthread_mutex_init(&watch->mutex, NULL);
    pthread_cond_init(&watch->closed, NULL);
    return watch;
}

void wf_watch_free(struct wf_watch *watch) {
    pthread_mutex_lock(&watch->mutex);
    watch->is_closing = true;
    pthread_cond_signal(&watch->closed);
    pthread_mutex_unlock(&watch->mutex);
    if (watch->has_thread)
        pthread_join(watch->thread, NULL);
    pthread_cond_destroy(&watch->closed);
    pthread_mutex_destroy(&watch->mutex);
    free(watch);
}

static void look_after(struct wf_watched *watched) {
    const struct wf_owned_run *owned = watched->owned;
    const struct wf_stop_flags *stops = watched->stops;
    if (watched->heeds_cancel && !wf_cancel_raised(stops->stop) &&
        wf_journal_is_cancelling(owned->journal, owned->record.id))
        wf_cancel_raise(stops->stop);
    if (!wf_cancel_raised(stops->stop)) {
        if (watched->scope) {
            wf_wake_parked(watched->scope->caller.run, watched->scope->pool);
            wf_pool_tend(watched->scope->pool);
        }
        return;
    }
    const int64_t now_ms = wf_monotonic_ms();
    if (!watched->abort_ms)
        watched->abort_ms =
            now_ms + (atomic_load(&owned->interrupts) ? owned->grace_ms : WF_GRACE_MS);
    if (now_ms >= watched->abort_ms)
        wf_cancel_raise(stops->abort);
}

static void *keep_watch(void *argument) {
    struct wf_watch *watch = argument;
    pthread_mutex_lock(&watch->mutex);
    while (watch->is_running) {
        const int64_t due_ms = wf_monotonic_ms() + INTERVAL_MS;
        while (!watch->is_closing && wf_wait_until(&watch->closed, &watch->mutex, due_ms))
            continue;
        struct wf_watched *watched = LIST_FIRST(&watch->all);
        watch->is_running = watched != NULL;
        if (watched)
            wf_journal_tend(watched->owned->journal);
        for (; watched; watched = LIST_NEXT(watched, link))
            look_after(watched);
    }
    pthread_mutex_unlock(&watch->mutex);
    return NULL;
}

bool wf_watch_add(struct wf_watch *watch, struct wf_watched *watched) {
    pthread_mutex_lock(&watch->mutex);
    if (!watch->is_running) {
        if (watch->has_thread)
            pthread_join(watch->thread, NULL);
        watch->is_running = watch->has_thread = wf_thread_start(&watch->thread, keep_watch, watch);
    }
    const bool is_watched = watch->is_running;
    if (is_watched)
        LIST_INSERT_HEAD(&watch->all, watched, link);
    pthread_mutex_unlock(&watch->mutex);
    return is_watched;
}

void wf_watch_remove(struct wf_watch *watch, struct wf_watched *watched) {
    pthread_mutex_lock(&watch->mutex);
    LIST_REMOVE(watched, link);
    pthread_mutex_unlock(&watch->mutex);
}
