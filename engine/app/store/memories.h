/* A tenant's long-term memory, as `wfrun memory` sees it. No tenant reaches another's. A memory is
 * {id, text, tags, importance, created, run?, model?}, in the caller's arena. Each function returns
 * NULL on failure. */
#ifndef WF_APP_STORE_MEMORIES_H
#define WF_APP_STORE_MEMORIES_H

#include "app/app.h"

struct wf_memory_request {
    const char *tenant;
    const char *text;            /* to search for or to add; NULL to list */
    const struct wf_value *tags; /* a list; NULL for any, except to add */
    int64_t limit;               /* of a list or a search */
    int64_t importance;          /* of an added one */
    bool force;                  /* add it even if another says nearly the same */
};

/* A list: the newest first; or, with a `text`, the most similar first, each with a `score`. */
const struct wf_value *wf_app_memories(struct wf_app *app, struct wf_arena *arena,
                                       const struct wf_memory_request *request,
                                       struct wf_error *err);
/* The memory with `added: true`, or the one that says the same with `added: false`. */
const struct wf_value *wf_app_add_memory(struct wf_app *app, struct wf_arena *arena,
                                         const struct wf_memory_request *request,
                                         struct wf_error *err);
/* `ids` is a list of distinct integers. One that is WF_ERR_NOT_FOUND leaves all in place. */
bool wf_app_forget_memories(struct wf_app *app, const char *tenant, const struct wf_value *ids,
                            struct wf_error *err);

#endif
