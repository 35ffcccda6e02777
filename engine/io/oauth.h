/* OAuth2 access tokens, by the client's own grant or by a refresh token. The HTTP client keeps them
 * in memory, so all the calls of a process that have the same credentials share one token, and only
 * one of them fetches the next. Only a new refresh token is stored (oauth_store.h). Safe to use
 * from any thread. */
#ifndef WF_IO_OAUTH_H
#define WF_IO_OAUTH_H

#include "io/http.h"

struct wf_oauth_client {
    const char *token_url, *id;
    const char *secret, *refresh_token; /* or NULL */
    const struct wf_value *fields;      /* more for the token's request; or NULL */
    const char *folder;            /* keeps a new refresh token; with NULL, only the process does */
    const struct wf_cancel *abort; /* alone ends the exchange of one that is kept; or NULL */
};

/* Its texts are in the caller's arena. */
struct wf_oauth_token {
    const char *access;
    const char *refresh;    /* the newest that the server gave, or NULL */
    int64_t retry_after_ms; /* after a failure; -1 unless the server said */
};

/* A token that has not expired, and is not the `refused` one, which may be NULL. */
bool wf_oauth_token(struct wf_http *http, struct wf_arena *arena,
                    const struct wf_oauth_client *client, const char *refused, struct wf_wait wait,
                    struct wf_oauth_token *token, struct wf_error *err);

/* The value of an Authorization header. */
const char *wf_basic_credentials(struct wf_arena *arena, const char *user, const char *password);

/* For the client, which owns one. */
struct wf_oauth_cache *wf_oauth_cache_new(void);
void wf_oauth_cache_free(struct wf_oauth_cache *cache);

#endif
