#include "io/pool.h"

#include "base/clock.h"
#include "base/memory.h"
#include "io/cancel.h"

#include <signal.h>
#include <stdlib.h>

/* Only the pages that are touched cost memory. */
enum { STACK_BYTES = 4 << 20 };
enum { MOST_ASIDE = 32 };

struct open_batch {
    const struct wf_batch *batch;
    struct open_batch *newer, *older;
    size_t running;
    bool owner_waits;
    bool is_urgent; /* it has taken news, and has started no job since */
    pthread_cond_t done;
};

struct wf_pool {
    pthread_mutex_t mutex;
    pthread_cond_t wake, vacated;
    size_t limit, busy, idle;
    size_t aside, returning; /* members without a place; and those of them that want one */
    bool summoned;           /* a place is reserved for a thread that has not looked for work yet */
    bool closing, has_had_news;
    struct open_batch *newest;
    struct wf_memory *memory;
    struct wf_arena arena;
    pthread_t *threads;
    size_t thread_count;
};

bool wf_thread_start(pthread_t *thread, void *(*run)(void *argument), void *argument) {
    pthread_attr_t attributes;
    sigset_t all, before;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const bool started = pthread_create(thread, &attributes, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

static struct open_batch *find_urgent(const struct wf_pool *pool) {
    struct open_batch *open = pool->has_had_news ? pool->newest : NULL;
    while (open && !(open->is_urgent && open->batch->wants_help(open->batch->context)))
        open = open->older;
    return open;
}

/* Newest first: finishing what is begun keeps few batches open. */
static struct open_batch *find_work(const struct wf_pool *pool) {
    struct open_batch *open = find_urgent(pool);
    if (open)
        return open;
    open = pool->newest;
    while (open && !open->batch->wants_help(open->batch->context))
        open = open->older;
    return open;
}

static void *serve(void *argument);

/* One thread at a time: it summons the next once it has taken a job. */
static void summon(struct wf_pool *pool) {
    if (pool->summoned || pool->busy + pool->returning >= pool->limit || !find_work(pool))
        return;
    if (pool->idle) {
        pthread_cond_signal(&pool->wake);
    } else {
        pthread_t thread;
        if (!wf_thread_start(&thread, serve, pool))
            return; /* the members that there are will get to it */
        WF_APPEND(&pool->arena, pool->threads, pool->thread_count, thread);
    }
    pool->summoned = true;
    pool->busy++;
}

static void vacate(struct wf_pool *pool) {
    pool->busy--;
    if (pool->aside)
        pthread_cond_broadcast(&pool->vacated);
}

static bool owes_a_place(const struct wf_pool *pool) {
    return pool->busy + pool->returning > pool->limit;
}

/* A long loop would else keep every place from what has waited. Another member goes on with it. */
static bool should_leave(const struct wf_pool *pool, const struct open_batch *open) {
    return open->running && !open->is_urgent && (owes_a_place(pool) || find_urgent(pool));
}

static void drain(struct wf_pool *pool, struct open_batch *open) {
    const struct wf_batch *batch = open->batch;
    for (size_t job; !should_leave(pool, open) && batch->take(batch->context, &job);) {
        open->is_urgent = false;
        open->running++;
        summon(pool);
        pthread_mutex_unlock(&pool->mutex);
        batch->run(batch->context, job);
        pthread_mutex_lock(&pool->mutex);
        batch->finish(batch->context, job);
        open->running--;
    }
}

/* Works until nothing wants help, or until its place passes to the owner of a finished batch. */
static void help(struct wf_pool *pool) {
    for (struct open_batch *open; !owes_a_place(pool) && (open = find_work(pool));) {
        drain(pool, open);
        if (open->running == 0 && open->owner_waits) {
            open->owner_waits = false;
            pthread_cond_signal(&open->done);
            return;
        }
    }
    vacate(pool);
}

static void *serve(void *argument) {
    struct wf_pool *pool = argument;
    wf_memory_enter(pool->memory);
    pthread_mutex_lock(&pool->mutex);
    while (!pool->closing) {
        if (pool->summoned) {
            pool->summoned = false;
            help(pool);
        } else {
            pool->idle++;
            pthread_cond_wait(&pool->wake, &pool->mutex);
            pool->idle--;
        }
    }
    pthread_mutex_unlock(&pool->mutex);
    return NULL;
}

void wf_pool_run(struct wf_pool *pool, const struct wf_batch *batch) {
    struct open_batch open = {.batch = batch, .done = PTHREAD_COND_INITIALIZER};
    pthread_mutex_lock(&pool->mutex);
    open.older = pool->newest;
    if (open.older)
        open.older->newer = &open;
    pool->newest = &open;

    drain(pool, &open);
    if (open.running) {
        open.owner_waits = true;
        vacate(pool);
        summon(pool);
        while (open.owner_waits)
            pthread_cond_wait(&open.done, &pool->mutex);
    }

    *(open.newer ? &open.newer->older : &pool->newest) = open.older;
    if (open.older)
        open.older->newer = open.newer;
    pthread_mutex_unlock(&pool->mutex);
    pthread_cond_destroy(&open.done);
}

bool wf_pool_tell(struct wf_pool *pool, const void *news) {
    pthread_mutex_lock(&pool->mutex);
    struct open_batch *open = pool->newest;
    /* One with no job running may be about to close. */
    while (open &&
           !(open->running && open->batch->hear && open->batch->hear(open->batch->context, news)))
        open = open->older;
    if (open) {
        open->is_urgent = pool->has_had_news = true;
        summon(pool);
    }
    pthread_mutex_unlock(&pool->mutex);
    return open != NULL;
}

void wf_pool_tend(struct wf_pool *pool) {
    pthread_mutex_lock(&pool->mutex);
    for (const struct open_batch *open = pool->newest; open; open = open->older)
        if (open->running && open->batch->tend)
            open->batch->tend(open->batch->context);
    pthread_mutex_unlock(&pool->mutex);
}

bool wf_pool_step_aside(struct wf_pool *pool) {
    pthread_mutex_lock(&pool->mutex);
    const bool may = pool->aside < MOST_ASIDE;
    if (may) {
        vacate(pool);
        pool->aside++;
        summon(pool);
    }
    pthread_mutex_unlock(&pool->mutex);
    return may;
}

bool wf_pool_others_work(struct wf_pool *pool, int64_t milliseconds) {
    const int64_t deadline_ms = wf_monotonic_ms() + milliseconds;
    pthread_mutex_lock(&pool->mutex);
    while (pool->busy + pool->returning && wf_wait_until(&pool->vacated, &pool->mutex, deadline_ms))
        continue;
    const bool works = pool->busy + pool->returning > 0;
    pthread_mutex_unlock(&pool->mutex);
    return works;
}

void wf_pool_step_in(struct wf_pool *pool) {
    pthread_mutex_lock(&pool->mutex);
    pool->returning++;
    while (pool->busy >= pool->limit)
        pthread_cond_wait(&pool->vacated, &pool->mutex);
    pool->returning--;
    pool->aside--;
    pool->busy++;
    pthread_mutex_unlock(&pool->mutex);
}

struct wf_pool *wf_pool_new(size_t limit) {
    struct wf_pool *pool = wf_calloc(1, sizeof *pool);
    pthread_mutex_init(&pool->mutex, NULL);
    pthread_cond_init(&pool->wake, NULL);
    pthread_cond_init(&pool->vacated, NULL);
    pool->limit = limit;
    pool->busy = 1;
    pool->memory = wf_memory_current();
    return pool;
}

void wf_pool_free(struct wf_pool *pool) {
    pthread_mutex_lock(&pool->mutex);
    pool->closing = true;
    pthread_cond_broadcast(&pool->wake);
    pthread_mutex_unlock(&pool->mutex);
    for (size_t i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->wake);
    pthread_cond_destroy(&pool->vacated);
    pthread_mutex_destroy(&pool->mutex);
    wf_arena_release(&pool->arena);
    free(pool);
}
