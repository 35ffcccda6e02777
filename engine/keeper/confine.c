#include "keeper/keeper.h"

#include "base/landlock.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool refuse(struct wf_keeper_report *report, enum wf_keeper_outcome outcome) {
    report->outcome = outcome;
    report->code = errno;
    return false;
}

static bool write_setting(const char *path, const char *text) {
    const int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    const bool written = write(fd, text, strlen(text)) > 0;
    close(fd);
    return written;
}

static bool leave_network(void) {
    if (unshare(CLONE_NEWNET) == 0)
        return true;
    /* Without privileges it takes a user namespace too, in which we stay who we are. */
    char users[32], groups[32];
    snprintf(users, sizeof users, "%u %u 1", geteuid(), geteuid());
    snprintf(groups, sizeof groups, "%u %u 1", getegid(), getegid());
    return unshare(CLONE_NEWUSER | CLONE_NEWNET) == 0 &&
           write_setting("/proc/self/setgroups", "deny") &&
           write_setting("/proc/self/uid_map", users) &&
           write_setting("/proc/self/gid_map", groups);
}

/* Root keeps its access to other users' files, and loses the powers that lead out of a sandbox. */
static bool drop_privileges(void) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3] = {0};
    if (syscall(SYS_capget, &header, held) != 0)
        return false;
    const uint32_t kept = held[0].permitted & CAP_TO_MASK(CAP_DAC_OVERRIDE);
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

bool wf_job_confine(const struct wf_job *job, const char *program,
                    struct wf_keeper_report *report) {
    struct wf_landlock landlock;
    if (!wf_landlock_begin(&landlock, job->offline ? WF_LANDLOCK_UNIX_SOCKETS : 0))
        return refuse(report, WF_KEEPER_NO_LANDLOCK);
    if (job->offline && !leave_network())
        return refuse(report, WF_KEEPER_NO_NAMESPACE);
    wf_landlock_grant(&landlock, program, false);
    if (!grant_each(&landlock, job->lists[WF_KEEPER_READ], false, &report->path))
        return refuse(report, WF_KEEPER_NO_READ_PATH);
    if (!grant_each(&landlock, job->lists[WF_KEEPER_WRITE], true, &report->path))
        return refuse(report, WF_KEEPER_NO_WRITE_PATH);
    return (drop_privileges() && wf_landlock_enforce(&landlock)) ||
           refuse(report, WF_KEEPER_NO_LANDLOCK);
}
