/* The threads of one run. At most `limit` of them work at once. A thread that opens a batch works
 * on it too, and lends its place to another while it only waits, so nested batches cannot starve.
 * The thread that makes the pool frees it, and all members share its memory limit. */
#ifndef WF_IO_POOL_H
#define WF_IO_POOL_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct wf_pool;

/* The calling thread is its first member. Others start when there is work for them. */
struct wf_pool *wf_pool_new(size_t limit);
void wf_pool_free(struct wf_pool *pool);

/* Jobs that become ready as others finish. All but `run` are called under the pool's lock. */
struct wf_batch {
    void *context;
    bool (*wants_help)(const void *context); /* a ready job is worth waking a thread for */
    bool (*take)(void *context, size_t *job);
    void (*run)(void *context, size_t job);
    void (*finish)(void *context, size_t job);
    bool (*hear)(void *context, const void *news); /* whether that made a job ready; or NULL */
    void (*tend)(void *context);                   /* or NULL */
};

/* Returns when no job is running and none is ready. Only a member calls it. */
void wf_pool_run(struct wf_pool *pool, const struct wf_batch *batch);

/* Gives `news` to the batches that have a job running, until one takes it. That batch gets the next
 * place that comes free. From any thread. */
bool wf_pool_tell(struct wf_pool *pool, const void *news);

/* Calls `tend` of each batch that has a job running. From any thread. */
void wf_pool_tend(struct wf_pool *pool);

/* For a member that has nothing to do but wait. It gives its place to another, unless too many have
 * done so, and takes one again before it goes on. */
bool wf_pool_step_aside(struct wf_pool *pool);
/* True after `milliseconds`; false as soon as no member works. */
bool wf_pool_others_work(struct wf_pool *pool, int64_t milliseconds);
void wf_pool_step_in(struct wf_pool *pool);

/* pthread_create with the stack that engine code needs, and with every signal blocked. */
bool wf_thread_start(pthread_t *thread, void *(*run)(void *argument), void *argument);

#endif
