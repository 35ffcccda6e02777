/* A worker's scratch folder for one call: copies of what its path arguments name, and its
 * artifacts. So no argument can name a file of the worker's own. */
#ifndef WF_BACKEND_REMOTE_WORKSPACE_H
#define WF_BACKEND_REMOTE_WORKSPACE_H

#include "backend/backend.h"
#include "backend/remote/transfer.h"

/* Starts with only its `transfer` set. */
struct wf_workspace {
    struct wf_transfer transfer;
    const char *folder, *artifacts;
    struct wf_copy {
        const char *here, *there; /* `there` is the path as the run wrote it */
        const struct wf_value *manifest;
    } * copies; /* the first is the artifacts folder */
    size_t copy_count;
};

/* Holds the scratch folders of all of this user's workers. NULL, with `err`, if it cannot be had.
 */
const char *wf_workspaces_folder(struct wf_arena *arena, struct wf_error *err);

/* Fetches the task's paths, and points the bound's arguments at the copies. */
bool wf_workspace_set(struct wf_workspace *workspace, struct wf_bound_call *bound,
                      const struct wf_value *task, struct wf_error *err);
/* Puts the run's own paths back into all that the tool said. */
void wf_workspace_translate(const struct wf_workspace *workspace, struct wf_reply *reply);
/* Stores what the tool made, and adds `artifacts`, and `changes` if it may make any, to `answer`.
 */
bool wf_workspace_collect(const struct wf_workspace *workspace, bool with_changes,
                          struct wf_object_builder *answer, struct wf_error *err);
void wf_workspace_clear(const struct wf_workspace *workspace);

#endif
