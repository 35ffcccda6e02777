#include "io/crew.h"

#include "base/arena.h"

#include <signal.h>
#include <stdlib.h>

/* Only the pages that are touched cost memory. */
enum { STACK_BYTES = 4 << 20 };

struct open_batch {
    const struct wf_batch *batch;
    struct open_batch *newer, *older;
    size_t running;
    bool owner_waits;
    pthread_cond_t done;
};

struct wf_crew {
    pthread_mutex_t mutex;
    pthread_cond_t wake;
    size_t limit, busy, idle;
    bool summoned; /* a place is reserved for a thread that has not looked for work yet */
    bool closing;
    struct open_batch *newest;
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

/* Newest first: finishing what is begun keeps few batches open. */
static struct open_batch *find_work(const struct wf_crew *crew) {
    struct open_batch *open = crew->newest;
    while (open && !open->batch->wants_help(open->batch->context))
        open = open->older;
    return open;
}

static void *serve(void *argument);

/* One thread at a time: it summons the next once it has taken a job. */
static void summon(struct wf_crew *crew) {
    if (crew->summoned || crew->busy >= crew->limit || !find_work(crew))
        return;
    if (crew->idle) {
        pthread_cond_signal(&crew->wake);
    } else {
        pthread_t thread;
        if (!wf_thread_start(&thread, serve, crew))
            return; /* the members that there are will get to it */
        WF_APPEND(&crew->arena, crew->threads, crew->thread_count, thread);
    }
    crew->summoned = true;
    crew->busy++;
}

static void drain(struct wf_crew *crew, struct open_batch *open) {
    const struct wf_batch *batch = open->batch;
    for (size_t job; batch->take(batch->context, &job);) {
        open->running++;
        summon(crew);
        pthread_mutex_unlock(&crew->mutex);
        batch->run(batch->context, job);
        pthread_mutex_lock(&crew->mutex);
        batch->finish(batch->context, job);
        open->running--;
    }
}

/* Works until nothing wants help, or until its place passes to the owner of a finished batch. */
static void help(struct wf_crew *crew) {
    for (struct open_batch *open; (open = find_work(crew));) {
        drain(crew, open);
        if (open->running == 0 && open->owner_waits) {
            open->owner_waits = false;
            pthread_cond_signal(&open->done);
            return;
        }
    }
    crew->busy--;
}

static void *serve(void *argument) {
    struct wf_crew *crew = argument;
    pthread_mutex_lock(&crew->mutex);
    while (!crew->closing) {
        if (crew->summoned) {
            crew->summoned = false;
            help(crew);
        } else {
            crew->idle++;
            pthread_cond_wait(&crew->wake, &crew->mutex);
            crew->idle--;
        }
    }
    pthread_mutex_unlock(&crew->mutex);
    return NULL;
}

void wf_crew_run(struct wf_crew *crew, const struct wf_batch *batch) {
    struct open_batch open = {.batch = batch, .done = PTHREAD_COND_INITIALIZER};
    pthread_mutex_lock(&crew->mutex);
    open.older = crew->newest;
    if (open.older)
        open.older->newer = &open;
    crew->newest = &open;

    drain(crew, &open);
    if (open.running) {
        open.owner_waits = true;
        crew->busy--;
        summon(crew);
        while (open.owner_waits)
            pthread_cond_wait(&open.done, &crew->mutex);
    }

    *(open.newer ? &open.newer->older : &crew->newest) = open.older;
    if (open.older)
        open.older->newer = open.newer;
    pthread_mutex_unlock(&crew->mutex);
    pthread_cond_destroy(&open.done);
}

struct wf_crew *wf_crew_new(size_t limit) {
    struct wf_crew *crew = wf_calloc(1, sizeof *crew);
    pthread_mutex_init(&crew->mutex, NULL);
    pthread_cond_init(&crew->wake, NULL);
    crew->limit = limit;
    crew->busy = 1;
    return crew;
}

void wf_crew_free(struct wf_crew *crew) {
    pthread_mutex_lock(&crew->mutex);
    crew->closing = true;
    pthread_cond_broadcast(&crew->wake);
    pthread_mutex_unlock(&crew->mutex);
    for (size_t i = 0; i < crew->thread_count; i++)
        pthread_join(crew->threads[i], NULL);
    pthread_cond_destroy(&crew->wake);
    pthread_mutex_destroy(&crew->mutex);
    wf_arena_release(&crew->arena);
    free(crew);
}
