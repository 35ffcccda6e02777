#include "keeper/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/landlock.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Newer than the kernel headers that we build with. Each came with the Landlock version below. */
enum { TRUNCATE = 1 << 14, CONNECT_TO_SOCKET = 1 << 16, SCOPE_SIGNALS = 1 << 1 };
enum { TRUNCATE_VERSION = 3, SCOPE_VERSION = 6, SOCKET_VERSION = 9 };
struct ruleset_attributes {
    uint64_t files, network, scopes;
};

enum {
    READ = LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR,
    EVERYTHING = (TRUNCATE << 1) - 1,
    MAKE_DEVICE = LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK,
    OF_A_FILE = LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE |
                LANDLOCK_ACCESS_FS_WRITE_FILE | TRUNCATE | CONNECT_TO_SOCKET,
};

/* Not the whole of /etc, which holds keys and passwords. */
// clang-format off
static const char *const system_paths[] = {
    "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/proc", "/sys/devices/system/cpu",
    "/sys/fs/cgroup", "/dev/random", "/dev/urandom",
    "/etc/ld.so.cache", "/etc/alternatives", "/etc/localtime", "/etc/timezone", "/etc/locale.alias",
    "/etc/os-release", "/etc/passwd", "/etc/group", "/etc/nsswitch.conf", "/etc/mime.types",
    "/etc/fonts", "/etc/hosts", "/etc/host.conf", "/etc/resolv.conf", "/etc/gai.conf",
    "/etc/services", "/etc/protocols", "/etc/ssl/certs", "/etc/ssl/openssl.cnf",
    "/etc/ca-certificates", "/etc/pki/ca-trust", "/etc/pki/tls/certs", NULL};
// clang-format on
static const char *const writable_devices[] = {"/dev/null", "/dev/zero", "/dev/full", NULL};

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
    return syscall(SYS_capset, &header, wanted) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
}

static bool grant(int ruleset, const char *path, uint64_t access) {
    const int fd = open(path, O_PATH | O_CLOEXEC);
    if (fd < 0)
        return false;
    struct stat status;
    const bool is_folder = fstat(fd, &status) == 0 && S_ISDIR(status.st_mode);
    const struct landlock_path_beneath_attr rule = {
        .allowed_access = is_folder ? access : access & OF_A_FILE, .parent_fd = fd};
    const long result =
        syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
    close(fd);
    return result == 0;
}

static bool grant_each(int ruleset, char *const *paths, uint64_t access, uint32_t *position) {
    for (*position = 0; paths[*position]; ++*position)
        if (!grant(ruleset, paths[*position], access))
            return false;
    return true;
}

bool wf_job_confine(const struct wf_job *job, const char *program,
                    struct wf_keeper_report *report) {
    const long version =
        syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    if (version < TRUNCATE_VERSION) { /* before it, any file could still be emptied */
        errno = version < 0 ? errno : EOPNOTSUPP;
        return refuse(report, WF_KEEPER_NO_LANDLOCK);
    }
    if (job->offline && !leave_network())
        return refuse(report, WF_KEEPER_NO_NAMESPACE);

    const struct ruleset_attributes handled = {
        .files = EVERYTHING | (job->offline && version >= SOCKET_VERSION ? CONNECT_TO_SOCKET : 0),
        .scopes = version >= SCOPE_VERSION ? SCOPE_SIGNALS : 0};
    /* Closed by exec, or by exit. */
    const int ruleset = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (ruleset < 0)
        return refuse(report, WF_KEEPER_NO_LANDLOCK);
    const uint64_t writing = handled.files & ~(uint64_t)MAKE_DEVICE;
    for (const char *const *path = system_paths; *path; path++)
        grant(ruleset, *path, READ);
    for (const char *const *path = writable_devices; *path; path++)
        grant(ruleset, *path, writing);
    grant(ruleset, program, READ);
    if (!grant_each(ruleset, job->lists[WF_KEEPER_READ], READ, &report->path))
        return refuse(report, WF_KEEPER_NO_READ_PATH);
    if (!grant_each(ruleset, job->lists[WF_KEEPER_WRITE], writing, &report->path))
        return refuse(report, WF_KEEPER_NO_WRITE_PATH);
    return (drop_privileges() && syscall(SYS_landlock_restrict_self, ruleset, 0) == 0) ||
           refuse(report, WF_KEEPER_NO_LANDLOCK);
}
