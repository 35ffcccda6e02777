#include "server/dispatcher.h"

#include "app/service.h"
#include "base/clock.h"
#include "base/map.h"
#include "io/cancel.h"
#include "io/pool.h"
#include "journal/queue.h"
#include "server/log.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    TICK_MS = 100,
    FAULT_PAUSE_MS = 5000, /* after a fault of the state or the cluster, before another try */
    CANCEL_SLOTS = 2,      /* beyond the limit, so that a full server can still cancel */
    FAIR_SLOTS = 64,       /* likewise, beside twice the limit: see is_owed_a_place */
    LOOK_AHEAD = 128,      /* rows of the queue that one read takes beyond the active ones */
    ISOLATION_MS = 5000,   /* the longest that an isolated run keeps all others from starting */
    LINGER_MS = 100,       /* that a thread waits for another run before it ends */
    ENDINGS = 64,
};

enum slot_state { SLOT_FREE, SLOT_BUSY, SLOT_LINGERING, SLOT_DONE };

struct slot {
    struct wf_dispatcher *dispatcher;
    enum slot_state state;
    pthread_t thread;
    pthread_cond_t filled;
    struct wf_arena arena;
    int64_t id;
    const char *tenant, *run;
    bool is_ending;
    struct wf_owned_run *owned; /* while it can be interrupted */
    atomic_bool has_crashes;    /* and has made no progress since */
};

/* What requests wait on for an execution to end. Runs share them by the hash of their names. */
struct ending {
    pthread_cond_t happened;
    uint64_t count;
};

struct wf_dispatcher {
    struct wf_app *app;
    const struct wf_server_config *config;
    struct wf_metrics *metrics;
    struct wf_feeds *feeds;
    pthread_t thread;

    /* The dispatching thread's own. Stale rows do no harm: a claim checks again under the lock. */
    struct wf_arena batch_arena;
    const struct wf_value *batch;
    size_t batch_position;
    int64_t batch_ms;

    atomic_bool is_crowded; /* a queued run has found no place */

    pthread_mutex_t mutex; /* of all that follows */
    pthread_cond_t changed, stopped;
    bool woken, stopping;
    bool is_batch_stale;        /* it may lack a run that is owed a place */
    int64_t busy, ending_count; /* slots; and those of them that end their run */
    int64_t retry_ms; /* when the runs that the cluster stopped are due again; 0 for none */
    /* A run that was in flight at two crashes may have caused them, or have been beside one that
     * did. Only one such run executes at a time, until it ends or makes progress, so that the third
     * crash counts against the right one. */
    const struct slot *isolated;
    int64_t isolated_ms; /* since when */
    struct ending endings[ENDINGS];
    size_t slot_count;
    struct slot slots[];
};

static struct ending *ending_of(struct wf_dispatcher *dispatcher, const char *run) {
    return &dispatcher->endings[wf_quick_hash(wf_str_of(run)) % ENDINGS];
}

/* The caller holds the mutex. */
static void end_isolation(const struct slot *slot) {
    struct wf_dispatcher *dispatcher = slot->dispatcher;
    dispatcher->isolated = dispatcher->isolated == slot ? NULL : dispatcher->isolated;
    dispatcher->woken = true;
    pthread_cond_signal(&dispatcher->changed);
}

/* A slow run cannot be taken off its thread. So a full server still starts the runs of a tenant
 * that has less than an equal share, and is back at its limit as the others' runs end. The caller
 * holds the mutex. */
static bool is_owed_a_place(const struct wf_dispatcher *dispatcher, const char *tenant) {
    struct wf_arena scratch = {0};
    struct wf_map active = {.arena = &scratch};
    for (size_t i = 0; i < dispatcher->slot_count; i++)
        if (dispatcher->slots[i].state == SLOT_BUSY)
            wf_map_entry(&active, wf_str_of(dispatcher->slots[i].tenant))->number++;
    const int64_t own = wf_map_entry(&active, wf_str_of(tenant))->number;
    const int64_t tenants = (int64_t)active.count;
    wf_arena_release(&scratch);
    return own * tenants < dispatcher->config->max_active &&
           dispatcher->busy < (int64_t)dispatcher->slot_count - CANCEL_SLOTS;
}

/* The caller holds the mutex. */
static void note_demand(struct wf_dispatcher *dispatcher, const char *tenant) {
    dispatcher->is_batch_stale |=
        dispatcher->busy >= dispatcher->config->max_active && is_owed_a_place(dispatcher, tenant);
}

static void observe(void *context, const struct wf_event *event) {
    struct slot *slot = context;
    wf_metrics_count_event(slot->dispatcher->metrics, slot->tenant, event);
    wf_feeds_take(slot->dispatcher->feeds, slot->tenant, slot->run, event);
}

static void note_progress(void *context) {
    struct slot *slot = context;
    if (!atomic_exchange(&slot->has_crashes, false))
        return;
    wf_owned_note_progress(slot->owned);
    pthread_mutex_lock(&slot->dispatcher->mutex);
    end_isolation(slot);
    pthread_mutex_unlock(&slot->dispatcher->mutex);
}

static bool is_crowded(void *slot) {
    return atomic_load(&((struct slot *)slot)->dispatcher->is_crowded);
}

static void set_owned(struct slot *slot, struct wf_owned_run *owned) {
    pthread_mutex_lock(&slot->dispatcher->mutex);
    slot->owned = owned;
    if (owned && slot->dispatcher->stopping)
        wf_owned_interrupt(owned);
    pthread_mutex_unlock(&slot->dispatcher->mutex);
}

static bool execute(struct slot *slot, struct wf_error *err) {
    const struct wf_server_config *config = slot->dispatcher->config;
    /* A run keeps the policy that it started with, but a newer --deny or --max-memory holds too. */
    const struct wf_run_options options = {.deny = config->options.deny,
                                           .max_memory = config->options.max_memory,
                                           .shared_policy = true};
    struct wf_owned_run *owned =
        wf_app_claim(slot->dispatcher->app, slot->id, slot->tenant, slot->run, &options, err);
    if (!owned)
        return err->kind == WF_ERR_CONFLICT || err->kind == WF_ERR_NOT_FOUND;
    enum wf_run_status status;
    wf_owned_set_grace(owned, config->grace_ms);
    wf_owned_hook_progress(owned, (struct wf_progress_hook){note_progress, slot, is_crowded});
    set_owned(slot, owned);
    const bool ok = wf_owned_execute(owned, &(struct wf_observer){observe, slot}, &status, err);
    set_owned(slot, NULL);
    if (!ok)
        wf_owned_set_aside(owned, err);
    wf_owned_close(owned);
    return ok;
}

/* Returns with the mutex held. */
static void work_once(struct slot *slot) {
    struct wf_dispatcher *dispatcher = slot->dispatcher;
    struct wf_error err;
    const bool ok = execute(slot, &err);
    wf_feeds_end(dispatcher->feeds, slot->tenant, slot->run);
    if (!ok)
        wf_server_log(&err, "run %s of %s cannot go on", slot->run, slot->tenant);
    pthread_mutex_lock(&dispatcher->mutex);
    const int64_t pause_end_ms = wf_monotonic_ms() + FAULT_PAUSE_MS;
    if (!ok && err.kind == WF_ERR_CLUSTER && !dispatcher->retry_ms)
        dispatcher->retry_ms = pause_end_ms;
    while (!ok && err.kind == WF_ERR_STATE && !dispatcher->stopping &&
           wf_wait_until(&dispatcher->stopped, &dispatcher->mutex, pause_end_ms))
        continue;
    struct ending *ending = ending_of(dispatcher, slot->run);
    ending->count++;
    pthread_cond_broadcast(&ending->happened);
    slot->state = SLOT_LINGERING;
    dispatcher->busy--;
    dispatcher->ending_count -= slot->is_ending;
    note_demand(dispatcher, slot->tenant);
    end_isolation(slot);
    wf_arena_release(&slot->arena);
}

static void *work(void *argument) {
    struct slot *slot = argument;
    struct wf_dispatcher *dispatcher = slot->dispatcher;
    for (bool has_run = true; has_run;) {
        work_once(slot);
        const int64_t end_ms = wf_monotonic_ms() + LINGER_MS;
        while (slot->state == SLOT_LINGERING && !dispatcher->stopping &&
               wf_wait_until(&slot->filled, &dispatcher->mutex, end_ms))
            continue;
        has_run = slot->state == SLOT_BUSY;
        slot->state = has_run ? SLOT_BUSY : SLOT_DONE;
        pthread_mutex_unlock(&dispatcher->mutex);
    }
    return NULL;
}

static void reap(struct slot *slot) {
    pthread_join(slot->thread, NULL);
    slot->state = SLOT_FREE;
}

/* A slot with a thread to spare or else a free one, unless the run has one. The caller holds the
 * mutex. */
static struct slot *find_slot(struct wf_dispatcher *dispatcher, int64_t id) {
    struct slot *found = NULL;
    for (size_t i = 0; i < dispatcher->slot_count; i++) {
        struct slot *slot = &dispatcher->slots[i];
        if (slot->state == SLOT_DONE)
            reap(slot);
        if (slot->state == SLOT_BUSY && slot->id == id)
            return NULL;
        if (slot->state != SLOT_BUSY &&
            (!found || (found->state == SLOT_FREE && slot->state == SLOT_LINGERING)))
            found = slot;
    }
    return found;
}

/* False when there is no room for it now. */
static bool offer(struct wf_dispatcher *dispatcher, const struct wf_value *queued) {
    const int64_t id = wf_get_int(queued, "id", 0), crashes = wf_get_int(queued, "crashes", 0);
    /* To cancel it, or to set it aside. */
    const bool is_ending =
        wf_get_int(queued, "cancelling", 0) || crashes >= WF_CRASHES_TO_SET_ASIDE;
    const bool needs_isolation = !is_ending && crashes >= WF_CRASHES_TO_ISOLATE;
    pthread_mutex_lock(&dispatcher->mutex);
    const bool must_wait =
        dispatcher->isolated && !is_ending &&
        (needs_isolation || wf_monotonic_ms() < dispatcher->isolated_ms + ISOLATION_MS);
    bool has_room =
        !dispatcher->stopping && (dispatcher->busy < dispatcher->config->max_active ||
                                  (is_ending && dispatcher->ending_count < CANCEL_SLOTS) ||
                                  is_owed_a_place(dispatcher, wf_get_text(queued, "tenant")));
    struct slot *slot = has_room && !must_wait ? find_slot(dispatcher, id) : NULL;
    if (slot && !wf_app_has_owner(dispatcher->app, queued)) {
        slot->id = id;
        slot->is_ending = is_ending;
        slot->has_crashes = crashes > 0;
        slot->tenant = wf_strdup(&slot->arena, wf_get_text(queued, "tenant"));
        slot->run = wf_strdup(&slot->arena, wf_get_text(queued, "run"));
        pthread_cond_signal(&slot->filled);
        has_room = slot->state == SLOT_LINGERING || wf_thread_start(&slot->thread, work, slot);
        slot->state = has_room ? SLOT_BUSY : SLOT_FREE;
        dispatcher->busy += has_room;
        dispatcher->ending_count += has_room && is_ending;
        if (!has_room) {
            wf_arena_release(&slot->arena);
        } else if (needs_isolation) {
            dispatcher->isolated = slot;
            dispatcher->isolated_ms = wf_monotonic_ms();
        }
    }
    pthread_mutex_unlock(&dispatcher->mutex);
    return has_room;
}

/* Whether it got to the batch's end. */
static bool offer_batch(struct wf_dispatcher *dispatcher) {
    for (; dispatcher->batch_position < wf_count(dispatcher->batch); dispatcher->batch_position++)
        if (!offer(dispatcher, wf_at(dispatcher->batch, dispatcher->batch_position)))
            return false;
    return true;
}

/* Behind a run that has to wait, there may be those of tenants that are owed a place. */
static void offer_rest(struct wf_dispatcher *dispatcher) {
    struct wf_map refused = {.arena = &dispatcher->batch_arena};
    for (size_t i = dispatcher->batch_position; i < wf_count(dispatcher->batch); i++) {
        const struct wf_value *queued = wf_at(dispatcher->batch, i);
        int64_t *is_refused = &wf_map_entry(&refused, wf_get(queued, "tenant")->string)->number;
        *is_refused = *is_refused || !offer(dispatcher, queued);
    }
}

static void retry_if_due(struct wf_dispatcher *dispatcher) {
    pthread_mutex_lock(&dispatcher->mutex);
    const bool is_due =
        dispatcher->retry_ms && wf_monotonic_ms() >= dispatcher->retry_ms && !dispatcher->stopping;
    if (is_due)
        dispatcher->retry_ms = 0;
    pthread_mutex_unlock(&dispatcher->mutex);
    struct wf_error err;
    if (is_due && !wf_app_retry_cluster(dispatcher->app, &err))
        wf_server_log(&err, "the runs that the cluster stopped stay interrupted");
}

static void dispatch(struct wf_dispatcher *dispatcher) {
    pthread_mutex_lock(&dispatcher->mutex);
    const int64_t busy = dispatcher->busy;
    const bool is_stale = dispatcher->is_batch_stale;
    dispatcher->is_batch_stale = false;
    pthread_mutex_unlock(&dispatcher->mutex);
    if (!is_stale && wf_monotonic_ms() - dispatcher->batch_ms < TICK_MS && !offer_batch(dispatcher))
        return;
    struct wf_error ignored; /* requests and runs report a fault of the state */
    wf_arena_release(&dispatcher->batch_arena);
    dispatcher->batch =
        wf_app_queue(dispatcher->app, &dispatcher->batch_arena, busy + LOOK_AHEAD, &ignored);
    dispatcher->batch_position = 0;
    dispatcher->batch_ms = wf_monotonic_ms();
    /* Only when no other run waits for a place: as the oldest, they would take every one. */
    const bool has_placed_all = offer_batch(dispatcher);
    atomic_store(&dispatcher->is_crowded, !has_placed_all);
    if (has_placed_all)
        retry_if_due(dispatcher);
    else
        offer_rest(dispatcher);
}

/* Each commit, of any process, wakes it: see timers.h. No commit tells that a queued run's owner
 * has died, or that a pause is over. */
static void sleep_while_empty(struct wf_dispatcher *dispatcher) {
    struct wf_error ignored;
    if (!dispatcher->batch || wf_count(dispatcher->batch) ||
        !wf_app_flush(dispatcher->app, &ignored))
        return;
    pthread_mutex_lock(&dispatcher->mutex);
    while (!dispatcher->woken && !dispatcher->retry_ms)
        pthread_cond_wait(&dispatcher->changed, &dispatcher->mutex);
    pthread_mutex_unlock(&dispatcher->mutex);
}

static void *watch_queue(void *argument) {
    struct wf_dispatcher *dispatcher = argument;
    int64_t tick_ms = 0;
    for (bool stopping = false, has_worked = false; !stopping;) {
        dispatch(dispatcher);
        if (wf_monotonic_ms() >= tick_ms) {
            struct wf_error ignored;
            wf_app_flush(dispatcher->app, &ignored);
            tick_ms = wf_monotonic_ms() + TICK_MS;
        }
        pthread_mutex_lock(&dispatcher->mutex);
        if (!dispatcher->woken)
            wf_wait_until(&dispatcher->changed, &dispatcher->mutex, wf_monotonic_ms() + TICK_MS);
        const bool is_idle = !dispatcher->woken && !dispatcher->busy;
        dispatcher->woken = false;
        stopping = dispatcher->stopping;
        pthread_mutex_unlock(&dispatcher->mutex);
        /* The allocator would keep the memory of the largest run for good. */
        if (is_idle && has_worked)
            malloc_trim(0);
        has_worked = !is_idle;
        if (is_idle && !stopping)
            sleep_while_empty(dispatcher);
    }
    wf_arena_release(&dispatcher->batch_arena);
    return NULL;
}

struct wf_dispatcher *wf_dispatcher_start(struct wf_app *app, const struct wf_server_config *config,
                                          struct wf_metrics *metrics, struct wf_error *err) {
    const size_t slot_count = 2 * (size_t)config->max_active + FAIR_SLOTS + CANCEL_SLOTS;
    struct wf_dispatcher *dispatcher =
        wf_calloc(1, sizeof *dispatcher + slot_count * sizeof(struct slot));
    dispatcher->app = app;
    dispatcher->config = config;
    dispatcher->metrics = metrics;
    dispatcher->feeds = wf_feeds_new();
    dispatcher->slot_count = slot_count;
    pthread_mutex_init(&dispatcher->mutex, NULL);
    pthread_cond_init(&dispatcher->changed, NULL);
    pthread_cond_init(&dispatcher->stopped, NULL);
    for (size_t i = 0; i < ENDINGS; i++)
        pthread_cond_init(&dispatcher->endings[i].happened, NULL);
    for (size_t i = 0; i < slot_count; i++) {
        dispatcher->slots[i].dispatcher = dispatcher;
        pthread_cond_init(&dispatcher->slots[i].filled, NULL);
    }
    if (wf_thread_start(&dispatcher->thread, watch_queue, dispatcher))
        return dispatcher;
    wf_feeds_free(dispatcher->feeds);
    free(dispatcher);
    wf_error_set(err, WF_ERR_LIMIT, "cannot start a thread");
    return NULL;
}

void wf_dispatcher_interrupt(struct wf_dispatcher *dispatcher) {
    pthread_mutex_lock(&dispatcher->mutex);
    dispatcher->stopping = dispatcher->woken = true;
    for (size_t i = 0; i < dispatcher->slot_count; i++) {
        if (dispatcher->slots[i].owned)
            wf_owned_interrupt(dispatcher->slots[i].owned);
        pthread_cond_signal(&dispatcher->slots[i].filled);
    }
    pthread_cond_signal(&dispatcher->changed);
    pthread_cond_broadcast(&dispatcher->stopped);
    pthread_mutex_unlock(&dispatcher->mutex);
}

void wf_dispatcher_free(struct wf_dispatcher *dispatcher) {
    if (!dispatcher)
        return;
    pthread_join(dispatcher->thread, NULL);
    for (size_t i = 0; i < dispatcher->slot_count; i++) {
        pthread_mutex_lock(&dispatcher->mutex);
        const bool has_thread = dispatcher->slots[i].state != SLOT_FREE;
        pthread_mutex_unlock(&dispatcher->mutex);
        if (has_thread)
            reap(&dispatcher->slots[i]);
    }
    wf_feeds_free(dispatcher->feeds);
    free(dispatcher);
}

void wf_dispatcher_wake(struct wf_dispatcher *dispatcher, const char *tenant) {
    pthread_mutex_lock(&dispatcher->mutex);
    if (tenant)
        note_demand(dispatcher, tenant);
    dispatcher->woken = true;
    pthread_cond_signal(&dispatcher->changed);
    pthread_mutex_unlock(&dispatcher->mutex);
}

int64_t wf_dispatcher_active(struct wf_dispatcher *dispatcher, const char *tenant) {
    int64_t count = 0;
    pthread_mutex_lock(&dispatcher->mutex);
    for (size_t i = 0; i < dispatcher->slot_count; i++)
        count += dispatcher->slots[i].state == SLOT_BUSY &&
                 (!tenant || wf_text_equal(tenant, dispatcher->slots[i].tenant));
    pthread_mutex_unlock(&dispatcher->mutex);
    return count;
}

struct wf_feeds *wf_dispatcher_feeds(const struct wf_dispatcher *dispatcher) {
    return dispatcher->feeds;
}

void wf_dispatcher_await(struct wf_dispatcher *dispatcher, const char *run, uint64_t *seen,
                         int64_t milliseconds) {
    struct ending *ending = ending_of(dispatcher, run);
    pthread_mutex_lock(&dispatcher->mutex);
    if (ending->count == *seen)
        wf_wait_until(&ending->happened, &dispatcher->mutex, wf_monotonic_ms() + milliseconds);
    *seen = ending->count;
    pthread_mutex_unlock(&dispatcher->mutex);
}
