/* How a built-in tool opens the files that its arguments name. The gate says where each untrusted
 * path led when it checked it, and such a path is opened there, through no link at all: a link that
 * another process has put in its way since fails the call. Other paths are opened as they stand.
 * Failures leave their cause in errno. */
#ifndef WF_COMMON_PATHS_H
#define WF_COMMON_PATHS_H

#include "kernel.h"

/* Takes the gate's findings out of the arguments. Call it once, before any thread starts. */
void wf_paths_adopt(struct wf_kernel_call *call);

/* Whether what is private under the folder `path` is closed to this call; see base/private.h. */
bool wf_paths_guarded(const char *path);

/* As open(), also for a path under a checked folder. */
int wf_paths_open(const char *path, int flags);
/* As wf_file_read. */
bool wf_paths_read(struct wf_arena *arena, const char *path, size_t max_bytes,
                   struct wf_str *contents, struct wf_error *err);
/* Where it leads, for a library that takes only a name. NULL when that has changed. */
const char *wf_paths_resolve(struct wf_arena *arena, const char *path);

enum wf_paths_aim {
    WF_PATHS_TARGET,     /* where a link leads */
    WF_PATHS_NEW_TARGET, /* the same, and missing folders are made */
    WF_PATHS_ENTRY,      /* the link itself */
};
/* Opens the folder of a file that is to be changed, for the *at() calls, and sets its `*name`. */
int wf_paths_open_folder(struct wf_arena *arena, const char *path, enum wf_paths_aim aim,
                         const char **name);

#endif
