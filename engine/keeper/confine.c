#include "keeper/keeper.h"

#include "base/landlock.h"

#include <errno.h>
#include <limits.h>
#include <linux/capability.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool refuse(struct wf_keeper_report *report, enum wf_keeper_outcome outcome) {
    report->outcome = outcome;
    report->code = errno;
    return false;
}

/* Root keeps its access to other users' files, and loses the powers that lead out. Without a
 * `sandbox` it also keeps those that programs commonly use. */
enum {
    SANDBOX_POWERS = CAP_TO_MASK(CAP_DAC_OVERRIDE),
    COMMON_POWERS = SANDBOX_POWERS | CAP_TO_MASK(CAP_CHOWN) | CAP_TO_MASK(CAP_FOWNER) |
                    CAP_TO_MASK(CAP_FSETID) | CAP_TO_MASK(CAP_KILL) | CAP_TO_MASK(CAP_SETGID) |
                    CAP_TO_MASK(CAP_SETUID) | CAP_TO_MASK(CAP_NET_BIND_SERVICE) |
                    CAP_TO_MASK(CAP_NET_RAW),
};

static bool drop_privileges(uint32_t powers) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3] = {0};
    if (syscall(SYS_capget, &header, held) != 0)
        return false;
    const uint32_t kept = held[0].permitted & powers;
    const struct __user_cap_data_struct wanted[_LINUX_CAPABILITY_U32S_3] = {
        {.effective = kept, .permitted = kept}};
    return syscall(SYS_capset, &header, wanted) == 0;
}

static bool grant_each(const struct wf_landlock *landlock, char *const *paths, bool writable,
                       uint32_t *position) {
    for (*position = 0; paths[*position]; ++*position)
        if (!wf_landlock_grant(landlock, paths[*position], writable))
            return false;
    return true;
}

static bool enter_sandbox(const struct wf_job *job, const char *program,
                          struct wf_keeper_report *report) {
    struct wf_landlock landlock;
    if (!wf_landlock_begin(&landlock, job->offline ? WF_LANDLOCK_UNIX_SOCKETS : 0))
        return refuse(report, WF_KEEPER_NO_LANDLOCK);
    if (job->offline && !wf_enter_namespaces(CLONE_NEWNET))
        return refuse(report, WF_KEEPER_NO_NAMESPACE);
    wf_landlock_grant(&landlock, program, false);
    if (!grant_each(&landlock, job->lists[WF_KEEPER_READ], false, &report->path))
        return refuse(report, WF_KEEPER_NO_READ_PATH);
    if (!grant_each(&landlock, job->lists[WF_KEEPER_WRITE], true, &report->path))
        return refuse(report, WF_KEEPER_NO_WRITE_PATH);
    return (drop_privileges(SANDBOX_POWERS) && wf_landlock_enforce(&landlock)) ||
           refuse(report, WF_KEEPER_NO_LANDLOCK);
}

/* To close a path takes from a tool the right to add to any folder above it. That is not done for
 * one whose own folder does not exist. */
static const char *const *without_far_paths(char **paths) {
    char **kept = paths;
    for (char **path = paths; *path; path++) {
        char folder[PATH_MAX];
        const char *slash = strrchr(*path, '/');
        const size_t length = slash ? (size_t)(slash - *path) + 1 : 0;
        if (length && length < sizeof folder) {
            *(char *)mempcpy(folder, *path, length) = '\0';
            if (access(folder, F_OK) != 0 && errno == ENOENT)
                continue;
        }
        *kept++ = *path;
    }
    *kept = NULL;
    return (const char *const *)paths;
}

/* Where mounts have not covered the closed paths, the rules must leave them out. */
static bool plan_seclusion(const struct wf_job *job, struct wf_landlock *landlock) {
    if (job->can_mount)
        return wf_landlock_begin_open(landlock);
    const char *const *closed = without_far_paths(job->lists[WF_KEEPER_CLOSED]);
    if (!wf_landlock_begin_bare(landlock) || !wf_landlock_grant_except(landlock, "/", closed, true))
        return false;
    if (job->is_lenient)
        wf_landlock_grant_listing(landlock, "/");
    for (char *const *open = job->lists[WF_KEEPER_OPEN]; *open; open++)
        wf_landlock_grant_except(landlock, *open, closed, true);
    return true;
}

bool wf_job_confine(const struct wf_job *job, const char *program,
                    struct wf_keeper_report *report) {
    struct wf_landlock seclusion;
    const bool is_planned = job->secluded && plan_seclusion(job, &seclusion);
    if (job->secluded && !is_planned && !job->is_lenient)
        return refuse(report, WF_KEEPER_NO_SECLUSION);
    if (job->confined && !enter_sandbox(job, program, report))
        return false;
    return !is_planned || (drop_privileges(COMMON_POWERS) && wf_landlock_enforce(&seclusion)) ||
           refuse(report, WF_KEEPER_NO_SECLUSION);
}
