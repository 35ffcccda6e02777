#include "threads.h"

#include "run/parked.h"
#include "sim.h"
#include "wraps.h"

enum { MOST_TAKEN = 4 };

struct open_batch {
    struct open_batch *older;
    struct wf_pool *pool;
    const struct wf_batch *batch;
    size_t taken[MOST_TAKEN]; /* by threads that have not got to them yet */
    int taken_count;
};

static struct open_batch *newest;
static int overlap_percent;

void sim_threads_set_overlap(int percent) { overlap_percent = percent; }

static bool take(struct open_batch *open) {
    const bool is_taken = open->taken_count < MOST_TAKEN &&
                          open->batch->take(open->batch->context, &open->taken[open->taken_count]);
    open->taken_count += is_taken;
    return is_taken;
}

static bool wants_help(const struct open_batch *open) {
    return open->batch->wants_help(open->batch->context);
}

static bool run_one(struct open_batch *open) {
    if (!open->taken_count && !take(open))
        return false;
    while (wants_help(open) && sim_chance(overlap_percent) && take(open))
        continue;
    size_t *chosen = &open->taken[sim_below(open->taken_count)];
    const size_t job = *chosen;
    *chosen = open->taken[--open->taken_count];
    open->batch->run(open->batch->context, job);
    open->batch->finish(open->batch->context, job);
    return true;
}

void sim_threads_yield(void) {
    for (struct open_batch *open = newest; open; open = open->older)
        while ((open->taken_count || wants_help(open)) && sim_chance(overlap_percent))
            run_one(open);
}

void sim_pool_run(struct wf_pool *pool, const struct wf_batch *batch) {
    struct open_batch open = {.older = newest, .pool = pool, .batch = batch};
    newest = &open;
    while (run_one(&open))
        continue;
    newest = open.older;
}

bool sim_pool_tell(struct wf_pool *pool, const void *news) {
    for (const struct open_batch *open = newest; open; open = open->older)
        if (open->pool == pool && open->batch->hear(open->batch->context, news)) {
            sim_counts[SIM_WAKINGS]++;
            return true;
        }
    return false;
}

void sim_threads_wake_parked(const struct wf_run *run) {
    if (newest)
        wf_wake_parked(run, newest->pool);
}

/* The engine does without the thread that tends the journal; the world tends it instead. */
bool sim_thread_start(pthread_t *thread, void *(*run)(void *argument), void *argument) {
    (void)run, (void)argument;
    *thread = 0;
    return false;
}
