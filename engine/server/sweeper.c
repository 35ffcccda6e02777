#include "server/sweeper.h"

#include "app/service.h"
#include "base/clock.h"
#include "io/cancel.h"
#include "io/pool.h"
#include "journal/retention.h"
#include "journal/signals.h"
#include "server/log.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    SWEEPS_IN_AN_AGE = 10,
    SHORTEST_PAUSE_MS = 100,
    LONGEST_PAUSE_MS = 10 * 60 * 1000,
    BATCH_RUNS = 32,
    REST_MS = 2,
};

struct wf_sweeper {
    struct wf_journal *journal;
    int64_t keep_ms;
    struct wf_cancel *stop;
    pthread_t thread;
};

/* One that is in use, or that a backup needs, is left for the next sweep. */
static void remove_run(struct wf_journal *journal, int64_t run, int64_t before_ms) {
    struct wf_error err;
    struct wf_run_lock lock = WF_NO_RUN_LOCK;
    const int removing = wf_removal_lock_take(journal, WF_TO_REMOVE, &err);
    const bool ok = removing >= 0 && (wf_run_owner(journal, run) ||
                                      (wf_run_lock_take(journal, run, &lock, &err) &&
                                       wf_journal_expire_run(journal, run, before_ms, &err)));
    wf_run_lock_release(&lock);
    if (removing >= 0)
        close(removing);
    if (!ok && err.kind != WF_ERR_CONFLICT)
        wf_server_log(&err, "the run with the number %" PRId64 " is old, but stays", run);
}

static bool sweep_runs(const struct wf_sweeper *sweeper, int64_t before_ms, struct wf_error *err) {
    const struct wf_wait until_stop = {sweeper->stop, 0};
    int64_t after = 0;
    bool ok;
    do {
        struct wf_arena scratch = {0};
        const struct wf_value *runs =
            wf_journal_expired(sweeper->journal, &scratch, before_ms, &after, err);
        for (size_t i = 0; i < wf_count(runs); i++)
            if (wf_sleep(until_stop, i % BATCH_RUNS ? 0 : REST_MS))
                remove_run(sweeper->journal, runs->items[i]->integer, before_ms);
        ok = runs != NULL;
        wf_arena_release(&scratch);
    } while (after && !wf_cancel_raised(sweeper->stop));
    return ok;
}

static bool sweep_signals(struct wf_journal *journal, int64_t before_ms, struct wf_error *err) {
    struct wf_arena scratch = {0};
    const struct wf_value *tenants = wf_journal_signalled_tenants(journal, &scratch, err);
    bool ok = tenants != NULL;
    for (size_t i = 0; ok && i < tenants->count; i++)
        ok = wf_journal_forget_signals(journal, wf_text(tenants->items[i]), before_ms, err);
    wf_arena_release(&scratch);
    return ok;
}

static void *sweep(void *argument) {
    const struct wf_sweeper *sweeper = argument;
    int64_t pause_ms = sweeper->keep_ms / SWEEPS_IN_AN_AGE;
    pause_ms = pause_ms < SHORTEST_PAUSE_MS  ? SHORTEST_PAUSE_MS
               : pause_ms > LONGEST_PAUSE_MS ? LONGEST_PAUSE_MS
                                             : pause_ms;
    int64_t signals_due_ms = 0; /* they stay for days, whatever the age */
    do {
        struct wf_error err;
        const int64_t before_ms = wf_wall_ms() - sweeper->keep_ms;
        const bool takes_signals = wf_monotonic_ms() >= signals_due_ms;
        if (takes_signals)
            signals_due_ms = wf_monotonic_ms() + LONGEST_PAUSE_MS;
        if (!sweep_runs(sweeper, before_ms, &err) ||
            (takes_signals && !sweep_signals(sweeper->journal, before_ms, &err)))
            wf_server_log(&err, "what is older than --keep cannot be removed");
    } while (wf_sleep((struct wf_wait){sweeper->stop, 0}, pause_ms));
    return NULL;
}

struct wf_sweeper *wf_sweeper_start(struct wf_app *app, int64_t keep_ms, struct wf_error *err) {
    struct wf_sweeper *sweeper = wf_calloc(1, sizeof *sweeper);
    *sweeper = (struct wf_sweeper){
        .journal = wf_app_served_journal(app), .keep_ms = keep_ms, .stop = wf_cancel_new()};
    if (sweeper->stop && wf_thread_start(&sweeper->thread, sweep, sweeper))
        return sweeper;
    wf_cancel_free(sweeper->stop);
    free(sweeper);
    wf_error_set(err, WF_ERR_LIMIT, "cannot start a thread");
    return NULL;
}

void wf_sweeper_free(struct wf_sweeper *sweeper) {
    if (!sweeper)
        return;
    wf_cancel_raise(sweeper->stop);
    pthread_join(sweeper->thread, NULL);
    wf_cancel_free(sweeper->stop);
    free(sweeper);
}
