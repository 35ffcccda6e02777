/* The steps of a block, or the items of a loop, that have unwound to wait while others beside them
 * still work. A parked job holds no thread. Once a request inside it is decided or due, it runs
 * again as a replay would, so that it need not wait for the whole run to rest. */
#ifndef WF_RUN_PARKED_H
#define WF_RUN_PARKED_H

#include "base/map.h"
#include "run/scope.h"

/* Under the pool's lock. It starts zeroed. */
struct wf_parked {
    struct wf_arena arena;
    struct wf_map by_name;
    struct wf_parked_job *first_woken, *last_woken;
};

/* `name` is the last part of the job's key, as wf_key_follows gives it. */
void wf_parked_add(struct wf_parked *parked, struct wf_str name, size_t job);
/* Whether a job of that name was parked. */
bool wf_parked_wake(struct wf_parked *parked, struct wf_str name);
/* The job that was woken first, unless `scope` has been halted or stopped. */
bool wf_parked_peek(const struct wf_parked *parked, const struct wf_scope *scope, size_t *job);
void wf_parked_drop_first(struct wf_parked *parked);
void wf_parked_release(struct wf_parked *parked);

/* Tells the pool the key of each request that is decided or due. From any thread. */
void wf_wake_parked(const struct wf_run *run, struct wf_pool *pool);

#endif
