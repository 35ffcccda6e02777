#include "run/parked.h"

#include "gate/request.h"

struct wf_parked_job {
    size_t job;
    enum { AWAY, PARKED, WOKEN } state;
    struct wf_parked_job *next; /* of the woken */
};

void wf_parked_add(struct wf_parked *parked, struct wf_str name, size_t job) {
    parked->by_name.arena = &parked->arena;
    struct wf_map_entry *entry = wf_map_entry(&parked->by_name, name);
    struct wf_parked_job *own = entry->pointer =
        entry->pointer ? entry->pointer : WF_NEW(&parked->arena, struct wf_parked_job);
    *own = (struct wf_parked_job){job, PARKED, NULL};
}

bool wf_parked_wake(struct wf_parked *parked, struct wf_str name) {
    const struct wf_map_entry *entry = wf_map_find(&parked->by_name, name);
    struct wf_parked_job *own = entry ? entry->pointer : NULL;
    if (own && own->state == PARKED) {
        own->state = WOKEN;
        *(parked->first_woken ? &parked->last_woken->next : &parked->first_woken) = own;
        parked->last_woken = own;
    }
    return own && own->state == WOKEN;
}

bool wf_parked_peek(const struct wf_parked *parked, const struct wf_scope *scope, size_t *job) {
    if (!parked->first_woken || wf_run_stopping(scope->caller.run) || wf_scope_halted(scope))
        return false;
    *job = parked->first_woken->job;
    return true;
}

void wf_parked_drop_first(struct wf_parked *parked) {
    parked->first_woken->state = AWAY;
    parked->first_woken = parked->first_woken->next;
}

void wf_parked_release(struct wf_parked *parked) { wf_arena_release(&parked->arena); }

static bool tell(void *pool, struct wf_call_key key) { return wf_pool_tell(pool, &key); }

void wf_wake_parked(const struct wf_run *run, struct wf_pool *pool) {
    wf_run_offer_settled(run, tell, pool);
}
