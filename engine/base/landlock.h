/* Holds this process, and all that it starts, to some paths. It needs libc alone and allocates
 * nothing, so the keeper can use it between vfork and exec. Each failure leaves its cause in errno.
 */
#ifndef WF_BASE_LANDLOCK_H
#define WF_BASE_LANDLOCK_H

#include <stdbool.h>
#include <stdint.h>

struct wf_landlock {
    int ruleset;
    uint64_t writing;
};

/* What to close beside files, where the kernel is new enough. */
enum { WF_LANDLOCK_UNIX_SOCKETS = 1, WF_LANDLOCK_TCP = 2 };

/* Starts with the system's programs, libraries and public settings readable. */
bool wf_landlock_begin(struct wf_landlock *landlock, unsigned closed);
/* A file, or a folder with all under it. It must exist. */
bool wf_landlock_grant(const struct wf_landlock *landlock, const char *path, bool writable);
/* The other way round: starts with nothing granted, and holds no more than files. */
bool wf_landlock_begin_bare(struct wf_landlock *landlock);
/* As wf_landlock_grant, less the paths of `closed` that lie under `path`. That list ends with NULL,
 * and all paths are absolute and through links. Landlock can only add, so this grants each entry
 * that lies beside a closed one. A folder above a closed path is thus neither listed nor added to.
 */
bool wf_landlock_grant_except(const struct wf_landlock *landlock, const char *path,
                              const char *const *closed, bool writable);
/* Leaves all files open. Like any ruleset it keeps this process from the memory, environment and
 * descriptors of those outside it, and from changing mounts. */
bool wf_landlock_begin_open(struct wf_landlock *landlock);
/* The names in a folder and in all under it, but not what the files hold. */
bool wf_landlock_grant_listing(const struct wf_landlock *landlock, const char *folder);
/* For good. Threads that run already are not held. */
bool wf_landlock_enforce(const struct wf_landlock *landlock);

#endif
