/* The part of a run that changes while it runs, for the files of this folder alone. */
#ifndef WF_GATE_SHARED_H
#define WF_GATE_SHARED_H

#include "base/map.h"
#include "gate/run.h"

#include <pthread.h>
#include <stdatomic.h>

struct wf_shared {
    struct wf_secrets *secrets;     /* the run's, or else its own; NULL without credentials */
    struct wf_run_history *history; /* or NULL */
    atomic_bool faulted;

    pthread_mutex_t mutex; /* of all that follows; never held over a call */
    struct wf_arena arena;
    struct wf_error fault;
    struct wf_list_builder awaited;
    struct wf_map unheeded; /* by the ids in `awaited`: 1 until the run has acted on its end */
    size_t next_looked_at;  /* in `awaited` */
    struct wf_map trusted_paths;
    struct wf_map allowed_calls;    /* by rule of `allow` */
    struct wf_map allowance_takers; /* by the calls that have asked: 1 for those that got one */
    struct wf_map kept_effects;     /* by call: those from before an edit that were replayed */
    int64_t spare_folders[64];      /* calls whose artifacts folders are empty */
    size_t spare_count;
    struct wf_budget used, limits;
    int64_t budget_raises;
};

#endif
