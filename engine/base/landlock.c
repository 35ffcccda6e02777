#include "base/landlock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/landlock.h>
#include <string.h>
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
enum {
    REFER_VERSION = 2,
    TRUNCATE_VERSION = 3,
    TCP_VERSION = 4,
    SCOPE_VERSION = 6,
    SOCKET_VERSION = 9
};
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

static bool grant(const struct wf_landlock *landlock, const char *path, uint64_t access) {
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

bool wf_landlock_grant(const struct wf_landlock *landlock, const char *path, bool writable) {
    return grant(landlock, path, writable ? landlock->writing : READ);
}

bool wf_landlock_grant_listing(const struct wf_landlock *landlock, const char *folder) {
    return grant(landlock, folder, LANDLOCK_ACCESS_FS_READ_DIR);
}

/* `path` has room for PATH_MAX bytes, and is left as it was. */
static bool grant_around(const struct wf_landlock *landlock, char *path, const char *const *closed,
                         bool writable) {
    const size_t length = strcmp(path, "/") == 0 ? 0 : strlen(path);
    bool holds_closed = false;
    for (const char *const *other = closed; *other; other++) {
        if (strcmp(*other, path) == 0)
            return true;
        holds_closed |= strncmp(*other, path, length) == 0 && (*other)[length] == '/';
    }
    if (!holds_closed)
        return wf_landlock_grant(landlock, path, writable);
    const int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return false;
    _Alignas(struct dirent64) char entries[2048];
    for (ssize_t size; (size = getdents64(folder, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < size; at += ((const struct dirent64 *)(entries + at))->d_reclen) {
            const char *name = ((const struct dirent64 *)(entries + at))->d_name;
            struct stat status;
            if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 ||
                length + strlen(name) + 2 > PATH_MAX ||
                fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || S_ISLNK(status.st_mode))
                continue;
            path[length] = '/';
            memcpy(path + length + 1, name, strlen(name) + 1);
            grant_around(landlock, path, closed, writable); /* one that fails stays closed */
        }
    }
    path[length ? length : 1] = '\0';
    close(folder);
    return true;
}

bool wf_landlock_grant_except(const struct wf_landlock *landlock, const char *path,
                              const char *const *closed, bool writable) {
    char walked[PATH_MAX];
    if (!memccpy(walked, path, '\0', sizeof walked)) {
        errno = ENAMETOOLONG;
        return false;
    }
    return grant_around(landlock, walked, closed, writable);
}

/* 0 when the kernel's is older than `least`. */
static long find_version(long least) {
    const long version =
        syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    if (version >= least)
        return version;
    errno = version < 0 ? errno : EOPNOTSUPP;
    return 0;
}

static bool create(struct wf_landlock *landlock, struct ruleset_attributes handled) {
    landlock->ruleset = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    landlock->writing = handled.files & ~(uint64_t)MAKE_DEVICE;
    return landlock->ruleset >= 0;
}

bool wf_landlock_begin_bare(struct wf_landlock *landlock) {
    return find_version(TRUNCATE_VERSION) &&
           create(landlock, (struct ruleset_attributes){.files = EVERYTHING});
}

bool wf_landlock_begin_open(struct wf_landlock *landlock) {
    const struct ruleset_attributes handled = {.files = MAKE_DEVICE | LANDLOCK_ACCESS_FS_REFER};
    return find_version(REFER_VERSION) && create(landlock, handled) &&
           wf_landlock_grant(landlock, "/", true);
}

bool wf_landlock_begin(struct wf_landlock *landlock, unsigned closed) {
    const long version = find_version(TRUNCATE_VERSION); /* before it, any file could be emptied */
    if (!version)
        return false;
    const bool no_sockets = (closed & WF_LANDLOCK_UNIX_SOCKETS) && version >= SOCKET_VERSION;
    const struct ruleset_attributes handled = {
        .files = EVERYTHING | (no_sockets ? CONNECT_TO_SOCKET : 0),
        .network = (closed & WF_LANDLOCK_TCP) && version >= TCP_VERSION ? BIND_AND_CONNECT_TCP : 0,
        .scopes = version >= SCOPE_VERSION ? SCOPE_SIGNALS : 0};
    if (!create(landlock, handled))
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
