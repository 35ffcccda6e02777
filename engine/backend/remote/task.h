/* Calls under a `queue`, from the worker's side. */
#ifndef WF_BACKEND_REMOTE_TASK_H
#define WF_BACKEND_REMOTE_TASK_H

#include "backend/backend.h"
#include "cluster/cluster.h"

/* `home` is open, has no journal, and its program holds all that this worker may run. Gives the
 * payload of the answer; `*name` and `*reply` say what was asked, and how it ended. */
struct wf_str wf_task_run(const struct wf_run *home, const struct wf_cluster *cluster,
                          struct wf_arena *arena, struct wf_str input,
                          const struct wf_cancel *cancel, const char **name,
                          struct wf_reply *reply);

#endif
