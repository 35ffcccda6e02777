/* What is too large for a payload, by its SHA-256: in a shared folder, or an S3 bucket. A name
 * always stands for the same bytes, so storing them twice is harmless, and whatever is fetched is
 * checked against its name. Constant once open, and safe to use from any thread. */
#ifndef WF_CLUSTER_STORE_H
#define WF_CLUSTER_STORE_H

#include "base/digest.h"
#include "io/http.h"

struct wf_store {
    struct wf_http *http;
    const char *place;             /* a folder, or a bucket's URL; NULL when there is no store */
    const char *signature;         /* libcurl's name of the SigV4 scope; NULL for a folder */
    const char *key_id, *secret;   /* of a bucket */
    const char *token, *authority; /* or NULL */
};

/* From WFRUN_STORE. Without it there is no store, and each use fails with the way to set one. */
bool wf_store_open(struct wf_store *store, struct wf_arena *arena, struct wf_http *http,
                   struct wf_error *err);

bool wf_store_put(const struct wf_store *store, struct wf_str bytes, struct wf_wait wait,
                  struct wf_digest *hash, struct wf_error *err);
bool wf_store_put_file(const struct wf_store *store, const char *path, struct wf_wait wait,
                       struct wf_digest *hash, struct wf_error *err);

/* Both check what they get against its hash. */
bool wf_store_get(const struct wf_store *store, struct wf_arena *arena, const char *hash,
                  struct wf_wait wait, struct wf_str *bytes, struct wf_error *err);
/* Makes or replaces `path`, and its folders: durably, and all or nothing. */
bool wf_store_get_file(const struct wf_store *store, const char *hash, const char *path,
                       unsigned mode, struct wf_wait wait, struct wf_error *err);

#endif
