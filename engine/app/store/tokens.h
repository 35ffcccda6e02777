/* The server's bearer tokens, each of one tenant and some scopes. Only the hash of a token is
 * stored. Results are in the caller's arena, with the fields that journal/tokens.h gives. */
#ifndef WF_APP_STORE_TOKENS_H
#define WF_APP_STORE_TOKENS_H

#include "app/app.h"
#include "journal/tokens.h"

/* Each lets its holder read too. */
enum wf_access { WF_ACCESS_READ, WF_ACCESS_RUN, WF_ACCESS_APPROVE, WF_ACCESS_COUNT };
extern const char *const wf_access_names[WF_ACCESS_COUNT];

/* Whether it can be the name of a folder. */
bool wf_check_tenant(const char *tenant, struct wf_error *err);

/* The result has the secret too, as `token`; nothing can tell it again. */
const struct wf_value *wf_app_create_token(struct wf_app *app, struct wf_arena *arena,
                                           const struct wf_token_grant *grant,
                                           struct wf_error *err);
/* `tenant` may be NULL, for all. */
const struct wf_value *wf_app_tokens(struct wf_app *app, struct wf_arena *arena, const char *tenant,
                                     struct wf_error *err);
/* Takes its id, or the token itself. `tenant` may be NULL. */
const struct wf_value *wf_app_revoke_token(struct wf_app *app, struct wf_arena *arena,
                                           const char *tenant, const char *which,
                                           struct wf_error *err);

/* By its secret, or else by its id. WF_ERR_NOT_FOUND unless it is active. */
const struct wf_value *wf_app_active_token(struct wf_app *app, struct wf_arena *arena,
                                           const char *secret, const char *id,
                                           struct wf_error *err);

#endif
