/* A process that makes the calls of one queue. It has no state folder. */
#ifndef WF_APP_WORKER_H
#define WF_APP_WORKER_H

#include "app/app.h"
#include "io/cancel.h"

struct wf_worker_config {
    const char *queue, *workdir;
    const struct wf_value *imports; /* a list of files and folders, or NULL */
    int64_t jobs;
    const struct wf_cancel *stop;  /* no more calls are taken */
    const struct wf_cancel *abort; /* those in hand are ended */
    /* Told, from any thread, of {event: "ready", queue, address, namespace, jobs},
     * {event: "call", name, status, ms, error?} and {event: "warning", error}. */
    void (*notify)(void *context, const struct wf_value *event);
    void *context;
};

/* Returns once it is stopped and idle. False with errors in `diags`, or else in `err`. */
bool wf_app_work(struct wf_app *app, struct wf_arena *arena, const struct wf_worker_config *config,
                 struct wf_diags *diags, struct wf_error *err);

#endif
