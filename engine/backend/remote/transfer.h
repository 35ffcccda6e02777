/* A file or a folder on its way between machines. Its manifest maps each name under it, and "" for
 * itself, to {hash, mode}, or to {} for a folder. The contents go through the store. */
#ifndef WF_BACKEND_REMOTE_TRANSFER_H
#define WF_BACKEND_REMOTE_TRANSFER_H

#include "cluster/store.h"

struct wf_transfer {
    const struct wf_store *store;
    struct wf_arena *arena;
    struct wf_wait wait;
    const char *state; /* the state folder, which neither travels nor is written to; or NULL */
    bool guarded;      /* nor does what is private below the root; see base/private.h */
};

/* Empty when `root`, a resolved path, does not exist. Links are left out. NULL on failure. */
const struct wf_value *wf_transfer_send(const struct wf_transfer *transfer, const char *root,
                                        struct wf_error *err);

/* Changes `root` from the manifest `before` (or NULL) to `after`. It can be made again.
 * WF_ERR_CONFLICT for a file that is as neither says, which is left alone. */
bool wf_transfer_receive(const struct wf_transfer *transfer, const char *root,
                         const struct wf_value *before, const struct wf_value *after,
                         struct wf_error *err);

#endif
