/* Takes activities from a queue, and keeps each alive while a handler works on it. A handler starts
 * only after the cluster has taken its first heartbeat, and is cancelled before the cluster could
 * give the activity to another worker. Each activity has an arena of its own, released once it is
 * answered. */
#ifndef WF_CLUSTER_WORKER_H
#define WF_CLUSTER_WORKER_H

#include "cluster/cluster.h"

/* The functions are called from several threads at once. */
struct wf_worker {
    const struct wf_cluster *cluster;
    const char *queue;
    size_t jobs;
    const struct wf_cancel *stop;  /* no more are taken */
    const struct wf_cancel *abort; /* those in hand are ended */
    void *context;
    /* Gives the answer. `cancel` is raised once the activity is no longer wanted, or no longer
     * this worker's; `*cut_short` says that this is what ended the work. */
    struct wf_str (*handle)(void *context, struct wf_arena *arena, struct wf_str input,
                            const struct wf_cancel *cancel, bool *cut_short);
    void (*warn)(void *context, const struct wf_error *err);
};

/* Returns once it is stopped and idle. False when its threads could not start. */
bool wf_worker_run(const struct wf_worker *worker, struct wf_error *err);

#endif
