/* The fields of the app, for engine/app alone. The app owns all of them. Only `journal` changes
 * once there are threads, and only from NULL. */
#ifndef WF_APP_STATE_H
#define WF_APP_STATE_H

#include "app/service.h"
#include "io/http.h"
#include "io/process.h"
#include "journal/runs.h"
#include "trace/exporter.h"

#include <pthread.h>

struct wf_app {
    struct wf_arena arena;
    const char *state_folder;
    const char *helpers; /* the folder of wfkeeper and wfkernel */
    struct wf_keepers *keepers;
    struct wf_http *http;
    struct wf_watch *watch;
    struct wf_exporter *exporter;     /* NULL unless runs are traced */
    struct wf_programs *programs;     /* NULL unless this process serves workflows */
    pthread_mutex_t mutex;            /* of `journal` */
    struct wf_journal *journal;       /* NULL until it is needed */
    const struct wf_service *service; /* NULL unless this process is a server */
    bool lacks_mounts; /* so closing a key at home would close much of the home to tools */
    int server_lock;   /* -1 unless this process is a server */
};

/* Adds all that holds wfrun's own data and keys here, which is closed to a served run's tools. */
void wf_app_list_private_paths(const struct wf_app *app, struct wf_list_builder *paths);

/* Without `create`, WF_ERR_NOT_FOUND when there is no state yet. */
struct wf_journal *wf_app_journal(struct wf_app *app, bool create, struct wf_error *err);

/* Returns the journal that holds it, or NULL. */
struct wf_journal *wf_app_find_run(struct wf_app *app, struct wf_arena *arena, const char *tenant,
                                   const char *name, struct wf_run_record *run,
                                   struct wf_error *err);

#endif
