/* Sending an event to the runs and triggers of a tenant. */
#ifndef WF_APP_STORE_SIGNALS_H
#define WF_APP_STORE_SIGNALS_H

#include "app/app.h"

struct wf_new_signal {
    const char *tenant, *name;
    const struct wf_value *key, *value; /* or NULL */
    const char *once;                   /* an idempotency key; or NULL */
    const char *by;
    bool through_server; /* a server then carries on the runs that it wakes */
};

/* As wf_journal_signal gives it. WF_ERR_NOT_FOUND when there is no state, and so nobody to tell. */
const struct wf_value *wf_app_signal(struct wf_app *app, struct wf_arena *arena,
                                     const struct wf_new_signal *given, struct wf_error *err);

#endif
