/* The fields of the server, for this folder alone. Those without a mutex or an atomic type are set
 * before it takes a request, and then only read. */
#ifndef WF_SERVER_STATE_H
#define WF_SERVER_STATE_H

#include "base/map.h"
#include "server/connections.h"
#include "server/dispatcher.h"
#include "server/metrics.h"
#include "server/mhd.h"
#include "server/triggering.h"

#include <pthread.h>
#include <stdatomic.h>

struct wf_server {
    struct wf_arena arena;
    struct wf_app *app;
    struct wf_server_config config;
    const char *url;
    bool is_local;
    const char *link_key; /* signs the links to artifacts, which end with the process */

    struct wf_mhd mhd;
    struct MHD_Daemon *daemon;
    struct wf_dispatcher *dispatcher;
    struct wf_triggering *triggering;
    struct wf_timers *timers;
    struct wf_sweeper *sweeper; /* or NULL */
    struct wf_metrics *metrics;

    pthread_mutex_t uploads_mutex; /* of the next two */
    struct wf_arena uploads_arena;
    struct wf_map upload_bytes; /* a tenant -> what its uploads took when last counted, and since */

    struct wf_connections *connections;

    pthread_mutex_t health_mutex; /* of the next two */
    int64_t health_due_ms;
    bool is_healthy;

    /* By a webhook's id: each refusal that is logged moves one on, and time catches up with it. */
    atomic_int_fast64_t strangers_ms[64];

    atomic_bool stopping;
    atomic_int_fast64_t requests; /* in progress */
};

/* http.c. Takes the listening socket. */
bool wf_http_serve(struct wf_server *server, int socket, struct wf_error *err);

#endif
