/* The real world of gate/world.h: this machine's processes, network, environment and clock, and the
 * workers behind a `queue`. One serves one execution, or one worker. */
#ifndef WF_BACKEND_HOST_H
#define WF_BACKEND_HOST_H

#include "base/map.h"
#include "gate/world.h"
#include "mcp/client.h"

struct wf_cluster;
struct wf_pg_pool;

struct wf_host {
    /* Borrowed, and set before wf_host_open. */
    struct wf_keepers *keepers;
    struct wf_mcp *mcp;
    const char *helpers;                  /* the folder of wfkernel */
    int calls_lock;                       /* see journal/lock.h; -1 for none */
    struct wf_secluder secluder;          /* of each process that it starts */
    const struct wf_value *own_variables; /* as in gate/world.h */

    struct wf_world world;
    pthread_mutex_t landing_mutex; /* held while a worker's changes to files are made here */
    pthread_mutex_t mutex;         /* of all that follows */
    struct wf_arena arena;
    struct wf_map models; /* by their settings: each remembers what its server refused */
    const struct wf_cluster *cluster; /* NULL until a call needs it */
    struct wf_pg_pool *databases;     /* likewise; the arena closes its connections */
};

void wf_host_open(struct wf_host *host);
void wf_host_close(struct wf_host *host);

/* This process's environment with `own_variables` laid over it. It ends with NULL. */
const char *const *wf_environment_with(struct wf_arena *arena,
                                       const struct wf_value *own_variables);

/* The same world, for the questions that need no execution. */
extern const struct wf_world wf_host_world;

static inline struct wf_host *wf_host_of(const struct wf_caller *caller) {
    return caller->run->world->context;
}

#endif
