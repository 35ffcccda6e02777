/* Closes paths with mounts, which leaves the folders around them as they were. */
#include "keeper/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_OPEN = 16, PASSAGE_MODE = 0111, LISTED_MODE = 0555 };

static bool write_setting(const char *path, const char *text) {
    const int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    const bool written = write(fd, text, strlen(text)) > 0;
    close(fd);
    return written;
}

bool wf_enter_namespaces(int kinds) {
    if (unshare(kinds) == 0)
        return true;
    /* Without privileges it takes a user namespace too, in which we stay who we are. */
    char users[32], groups[32];
    snprintf(users, sizeof users, "%u %u 1", geteuid(), geteuid());
    snprintf(groups, sizeof groups, "%u %u 1", getegid(), getegid());
    return unshare(CLONE_NEWUSER | kinds) == 0 && write_setting("/proc/self/setgroups", "deny") &&
           write_setting("/proc/self/uid_map", users) &&
           write_setting("/proc/self/gid_map", groups);
}

static bool lies_under(const char *path, const char *folder) {
    const size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && path[length] == '/';
}

/* The length of the nearest of `folders` above `path`, or 0. */
static size_t nearest_above(const char *path, char *const *folders) {
    size_t length = 0;
    for (; *folders; folders++)
        length = lies_under(path, *folders) ? strlen(*folders) : length;
    return length;
}

static bool is_covered(const char *path, char *const *closed, char *const *open) {
    return nearest_above(path, closed) > nearest_above(path, open);
}

static bool is_listed(const char *path, char *const *paths) {
    while (*paths && strcmp(*paths, path) != 0)
        paths++;
    return *paths != NULL;
}

static void make_passage(const char *folder, const char *inner, bool may_list) {
    char path[PATH_MAX];
    for (size_t end = strlen(folder) + 1; end < sizeof path && inner[end - 1]; end++) {
        if (inner[end] && inner[end] != '/')
            continue;
        memcpy(path, inner, end);
        path[end] = '\0';
        mkdir(path, may_list ? LISTED_MODE : PASSAGE_MODE);
    }
}

/* A folder becomes one with nothing but the ways to what is open in it. A file becomes a device on
 * a mount that allows none, so that it is refused rather than read as empty. */
static bool close_path(const char *path, char *const *open, bool may_list) {
    struct stat status;
    if (stat(path, &status) != 0)
        return errno == ENOENT || errno == ENOTDIR;
    const bool is_folder = S_ISDIR(status.st_mode);
    if ((is_folder ? mount("wfrun", path, "tmpfs", 0,
                           may_list ? "mode=0555,size=4k" : "mode=0111,size=4k")
                   : mount("/dev/null", path, NULL, MS_BIND, NULL)) != 0)
        return false;
    for (; is_folder && *open; open++)
        if (lies_under(*open, path))
            make_passage(path, *open, may_list);
    struct mount_attr sealed = {.attr_set = MOUNT_ATTR_RDONLY | MOUNT_ATTR_NODEV};
    return mount_setattr(AT_FDCWD, path, 0, &sealed, sizeof sealed) == 0;
}

bool wf_cover(char *const *closed, char *const *open, bool may_list) {
    if (!wf_enter_namespaces(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) != 0)
        return false;
    int trees[MOST_OPEN];
    size_t count = 0;
    for (; open[count]; count++) {
        if (count == MOST_OPEN) {
            errno = E2BIG;
            return false;
        }
        const bool is_hidden = is_covered(open[count], closed, open);
        trees[count] = is_hidden ? open_tree(AT_FDCWD, open[count],
                                             OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE)
                                 : -1;
        if (is_hidden && trees[count] < 0 && errno != ENOENT)
            return false;
    }
    /* In their order, a folder comes before what lies in it. */
    char *const *path = closed;
    for (size_t next = 0; *path || next < count;) {
        if (next == count || (*path && strcmp(*path, open[next]) < 0)) {
            /* Under a cover it is gone already, unless it was just opened. */
            const bool is_gone = is_covered(*path, closed, open) && !is_listed(*path, open);
            if (!is_gone && !close_path(*path, open + next, may_list))
                return false;
            path++;
            continue;
        }
        if (trees[next] >= 0 &&
            move_mount(trees[next], "", AT_FDCWD, open[next], MOVE_MOUNT_F_EMPTY_PATH) != 0)
            return false;
        next++;
    }
    return true;
}

/* Some systems give a namespace and then refuse its use, and there is no way back out of one. */
bool wf_can_mount(void) {
    static int status = -1;
    if (status == -1) {
        const pid_t child = fork();
        if (child == 0)
            _exit(
                !wf_cover((char *const[]){"/dev", NULL}, (char *const[]){"/dev/shm", NULL}, false));
        if (child > 0)
            waitpid(child, &status, 0);
    }
    return status == 0;
}
