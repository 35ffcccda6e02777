/* `wfrun serve`: the API, the page, and the threads that execute queued runs. A request is answered
 * only once what it changed is in the journal, so the process may die at any moment. The server
 * owns its threads and its socket, and borrows the app. */
#ifndef WF_SERVER_SERVER_H
#define WF_SERVER_SERVER_H

#include "app/app.h"

/* What it points to must outlive the server. */
struct wf_server_config {
    const char *listen;  /* HOST:PORT, or a port of the loopback address */
    const char *site;    /* where people reach it; NULL for where it listens */
    const char *folder;  /* absolute: of the workflows */
    const char *workdir; /* absolute: holds a folder for each tenant; NULL for one in the state */
    struct wf_programs *programs; /* from wf_app_share_programs */
    bool skills, goals;           /* whether callers may start the shipped skills, and give goals */
    bool pins; /* each offer has its `target` and `sources` too, as in app/load/load.h */
    struct wf_run_options options;
    int64_t max_active, max_queued; /* of the server, and of each tenant */
    int64_t max_body, max_upload, max_connections;
    int64_t upload_quota; /* of each tenant */
    bool unconfined;      /* these two are as in app/service.h */
    int64_t max_tool_memory;
    int64_t idle_ms, grace_ms;
    int64_t keep_ms; /* how long a finished run stays; 0 for good */
};

struct wf_server;

/* Returns once it is listening. */
struct wf_server *wf_server_start(struct wf_app *app, const struct wf_server_config *config,
                                  struct wf_error *err);
const char *wf_server_url(const struct wf_server *server);
bool wf_server_is_local(const struct wf_server *server); /* it listens on a loopback address */
size_t wf_server_trigger_count(struct wf_server *server);

/* Takes no more work, and interrupts the active runs as wf_owned_interrupt does. */
void wf_server_interrupt(struct wf_server *server);
bool wf_server_is_busy(struct wf_server *server);
/* Interrupts it if need be, and waits for its runs and requests. */
void wf_server_free(struct wf_server *server);

#endif
