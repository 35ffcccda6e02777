#include "base/landlock.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Newer than the kernel headers that we build with. Each came with the Landlock version below. */
enum {
    TRUNCATE = 1 << 14,
    CONNECT_TO_SOCKET = 1 << 16,
    BIND_AND_CONNECT_TCP = 3,
    SCOPE_SIGNALS = 1 << 1
};
enum { TRUNCATE_VERSION = 3, TCP_VERSION = 4, SCOPE_VERSION = 6, SOCKET_VERSION = 9 };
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
    "/etc/ca-certificates", "/etc/pki/ca-trust", "/etc/pki/tls/certs",
    "/etc/pki/tls/openssl.cnf", "/etc/crypto-policies", NULL};
// clang-format on
static const char *const writable_devices[] = {"/dev/null", "/dev/zero", "/dev/full", NULL};

bool wf_landlock_grant(const struct wf_landlock *landlock, const char *path, bool writable) {
    const uint64_t access = writable ? landlock->writing : READ;
    const int fd = open(path, O_PATH | O_CLOEXEC);
    if (fd < 0)
        return false;
    struct stat status;
    const bool is_folder = fstat(fd, &status) == 0 && S_ISDIR(status.st_mode);
    const struct landlock_path_beneath_attr rule = {
        .allowed_access = is_folder ? access : access & OF_A_FILE, .parent_fd = fd};
    const long result =
        syscall(SYS_landlock_add_rule, landlock->ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
    close(fd);
    return result == 0;
}

bool wf_landlock_begin(struct wf_landlock *landlock, unsigned closed) {
    const long version =
        syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    if (version < TRUNCATE_VERSION) { /* before it, any file could still be emptied */
        errno = version < 0 ? errno : EOPNOTSUPP;
        return false;
    }
    const bool no_sockets = (closed & WF_LANDLOCK_UNIX_SOCKETS) && version >= SOCKET_VERSION;
    const struct ruleset_attributes handled = {
        .files = EVERYTHING | (no_sockets ? CONNECT_TO_SOCKET : 0),
        .network = (closed & WF_LANDLOCK_TCP) && version >= TCP_VERSION ? BIND_AND_CONNECT_TCP : 0,
        .scopes = version >= SCOPE_VERSION ? SCOPE_SIGNALS : 0};
    landlock->ruleset = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    landlock->writing = handled.files & ~(uint64_t)MAKE_DEVICE;
    if (landlock->ruleset < 0)
        return false;
    for (const char *const *path = system_paths; *path; path++)
        wf_landlock_grant(landlock, *path, false);
    for (const char *const *path = writable_devices; *path; path++)
        wf_landlock_grant(landlock, *path, true);
    return true;
}

bool wf_landlock_enforce(const struct wf_landlock *landlock) {
    const bool held = prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                      syscall(SYS_landlock_restrict_self, landlock->ruleset, 0) == 0;
    close(landlock->ruleset);
    return held;
}
