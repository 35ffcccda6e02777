/* A tenant's own secrets. In its runs, each stands in for the environment variable of its name.
 * They are files beside the journal, STATE/tenant-secrets/TENANT/NAME, so a copy of state.db holds
 * none, and no served run's tool can open them. */
#ifndef WF_APP_STORE_SECRETS_H
#define WF_APP_STORE_SECRETS_H

#include "app/app.h"

enum { WF_LARGEST_SECRET = 64 * 1024 };

/* Both give {tenant, name}. */
const struct wf_value *wf_app_set_secret(struct wf_app *app, struct wf_arena *arena,
                                         const char *tenant, const char *name, struct wf_str value,
                                         struct wf_error *err);
const struct wf_value *wf_app_remove_secret(struct wf_app *app, struct wf_arena *arena,
                                            const char *tenant, const char *name,
                                            struct wf_error *err);

/* Name -> value, by name. One that cannot be read is an error: the server's must not stand in. */
const struct wf_value *wf_app_secrets(struct wf_app *app, struct wf_arena *arena,
                                      const char *tenant, struct wf_error *err);

#endif
