/* What a server needs beyond app.h: the queue, which journal/queue.h explains, and what only its
 * page shows. Call wf_app_serve first. A claimed run is the caller's to execute and close; a run
 * that is only queued has no owner. */
#ifndef WF_APP_SERVICE_H
#define WF_APP_SERVICE_H

#include "app/app.h"

/* What holds for each run that this server executes. */
struct wf_service {
    const char *tenants; /* absolute: holds a working folder for each; NULL for the state's own */
    bool unconfined;     /* its processes get no seclusion (io/process.h) */
    int64_t max_tool_memory;      /* of each call's processes */
    const char *site;             /* see site.h; it outlives the runs */
    const struct wf_world *world; /* as in wf_start */
};

/* Creates the state if need be, and queues the served runs that were interrupted. From now until
 * wf_app_free, each process reads a queued run as running. Returns the tenants' folder, which
 * exists; or NULL. `service` is copied. */
const char *wf_app_serve(struct wf_app *app, const struct wf_service *service,
                         struct wf_error *err);

struct wf_journal *wf_app_served_journal(struct wf_app *app);

/* For a command that looks at what servers keep. WF_ERR_NOT_FOUND when there is no state yet. */
struct wf_journal *wf_app_stored_journal(struct wf_app *app, struct wf_error *err);

/* Whether the state's disk has room, and takes a write. It waits for the disk. */
bool wf_app_check_health(struct wf_app *app, struct wf_error *err);

/* As wf_journal_queue gives it. */
const struct wf_value *wf_app_queue(struct wf_app *app, struct wf_arena *arena, int64_t limit,
                                    struct wf_error *err);
bool wf_app_has_owner(struct wf_app *app, const struct wf_value *queued);

/* Takes over a run of the queue, to execute it. WF_ERR_CONFLICT when another process was first.
 * One that cannot go on here, for want of a secret or for its crashes, is left interrupted with the
 * reason. */
struct wf_owned_run *wf_app_claim(struct wf_app *app, int64_t id, const char *tenant,
                                  const char *run, const struct wf_run_options *options,
                                  struct wf_error *err);

/* Call it before executing. */
void wf_owned_hook_progress(struct wf_owned_run *owned, struct wf_progress_hook hook);
/* A claimed run has made a new call, so its earlier crashes no longer count. From any thread. */
void wf_owned_note_progress(struct wf_owned_run *owned);

/* Takes a claimed run that `fault` has stopped out of the queue: it is interrupted, with that
 * error. After a fault of the state it stays there, since nothing can be written. */
void wf_owned_set_aside(struct wf_owned_run *owned, const struct wf_error *fault);
/* Queues the runs that were set aside for a fault of the cluster, which may have passed. */
bool wf_app_retry_cluster(struct wf_app *app, struct wf_error *err);

/* These leave the work to the queue. They fail as wf_app_resume and wf_app_cancel do. */
bool wf_app_queue_resume(struct wf_app *app, const struct wf_resume *resume, struct wf_diags *diags,
                         struct wf_error *err);
bool wf_app_queue_cancel(struct wf_app *app, const char *tenant, const char *run,
                         struct wf_error *err);

/* Makes the newest steps and events of this process's runs readable. */
bool wf_app_flush(struct wf_app *app, struct wf_error *err);

/* As wf_journal_census gives it. */
const struct wf_value *wf_app_census(struct wf_app *app, struct wf_arena *arena, const char *tenant,
                                     struct wf_error *err);

/* The top-level steps of the run's pinned workflow, `finally` included:
 * {description?, nodes: [{id?, kind, tool?, risk?, when?, for_each?, repeat?, after: [INDEX...]}]}.
 * A node of the kind `join` does no work. */
const struct wf_value *wf_app_graph(struct wf_app *app, struct wf_arena *arena, const char *tenant,
                                    const char *run, struct wf_error *err);

/* [{name, path, step, bytes}], where `name` is the path within the run's artifacts. */
const struct wf_value *wf_app_artifacts(struct wf_app *app, struct wf_arena *arena,
                                        const char *tenant, const char *run, struct wf_error *err);
/* Where the one lies whose `path` is `shown`, in which a secret may be masked. */
const char *wf_app_artifact_path(struct wf_app *app, struct wf_arena *arena, const char *tenant,
                                 const char *run, const char *shown, struct wf_error *err);

/* Sets `*masked` to the contents of an open artifact without the run's secrets; its `ptr` is NULL
 * when the file holds none. */
bool wf_app_mask_artifact(struct wf_app *app, struct wf_arena *arena, const char *tenant,
                          const char *run, int fd, struct wf_str *masked, struct wf_error *err);

#endif
