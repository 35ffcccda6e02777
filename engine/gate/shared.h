/* The part of a harness that changes while it runs, for the files of this folder alone. */
#ifndef WF_GATE_SHARED_H
#define WF_GATE_SHARED_H

#include "base/map.h"
#include "gate/caller.h"

#include <pthread.h>

struct wf_cluster;

struct wf_shared {
    const struct wf_value *masks; /* a list of texts; constant once open */
    atomic_bool faulted;

    pthread_mutex_t remote_mutex; /* of the next two */
    struct wf_arena remote_arena;
    const struct wf_cluster *cluster; /* NULL until a call needs it */
    pthread_mutex_t landing_mutex;    /* held while a worker's changes to files are made here */

    pthread_mutex_t mutex; /* of all that follows; never held over a call */
    struct wf_arena arena;
    struct wf_error fault;
    struct wf_list_builder awaited;
    struct wf_map trusted_paths;
    struct wf_map rate_windows;  /* by tool */
    struct wf_map allowed_calls; /* by rule of `allow` */
    struct wf_map models;        /* by their settings: each remembers what its server refused */
    int64_t spare_folders[64];   /* calls whose artifacts folders are empty */
    size_t spare_count;
    struct wf_budget used, limits;
    int64_t budget_raises;
};

#endif
