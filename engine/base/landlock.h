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
/* For good. Threads that run already are not held. */
bool wf_landlock_enforce(const struct wf_landlock *landlock);

#endif
