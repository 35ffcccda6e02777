/* The newest refresh token of a grant, for servers that take each only once. It is a file that is
 * sealed under the author's own refresh token, so it opens only for whoever has that. Its lock lets
 * one thread of one process exchange it at a time, since a second use can revoke the grant. */
#ifndef WF_IO_OAUTH_STORE_H
#define WF_IO_OAUTH_STORE_H

#include "base/digest.h"
#include "io/oauth.h"

struct wf_oauth_store {
    int lock_fd;
    const char *path;
    struct wf_digest key;
    const char *token; /* NULL until the server has replaced the author's */
};

/* Waits for the lock. Close it only after a success. Its texts are in `arena`. */
bool wf_oauth_store_open(struct wf_arena *arena, const struct wf_oauth_client *client,
                         struct wf_wait wait, struct wf_oauth_store *store, struct wf_error *err);
/* Returns once it is on the disk. */
bool wf_oauth_store_put(struct wf_arena *arena, const struct wf_oauth_store *store,
                        const char *token, struct wf_error *err);
void wf_oauth_store_close(const struct wf_oauth_store *store);

#endif
