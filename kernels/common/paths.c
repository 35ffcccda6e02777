#include "common/paths.h"

#include "base/private.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_TARGET = 2 * PATH_MAX };

/* A path as written -> {target, entry, guarded} */
static const struct wf_value *checked;

void wf_paths_adopt(struct wf_kernel_call *call) {
    checked = wf_get(call->args, WF_CHECKED_PATHS);
    if (checked)
        call->args = wf_with(call->arena, call->args, WF_CHECKED_PATHS, NULL);
}

bool wf_paths_guarded(const char *path) {
    return wf_get_bool(wf_get(checked, path), "guarded", false);
}

/* False when neither `path` nor a folder that it starts with was checked. */
static bool find_target(const char *path, char target[LONGEST_TARGET]) {
    for (size_t length = checked ? strnlen(path, PATH_MAX) : 0; length > 0; length--) {
        const bool ends_name = !path[length] || path[length] == '/' || path[length - 1] == '/';
        const struct wf_value *finding =
            ends_name ? wf_get_n(checked, (struct wf_str){path, length}) : NULL;
        if (finding) {
            snprintf(target, LONGEST_TARGET, "%s%s%s", wf_get_text(finding, "target"),
                     path[length] ? "/" : "", path + length);
            return true;
        }
    }
    /* What lies in "." is named without it. */
    const char *here = path[0] == '/' ? NULL : wf_get_text(wf_get(checked, "."), "target");
    if (here)
        snprintf(target, LONGEST_TARGET, "%s/%s", here, path);
    return here != NULL;
}

static int step_into(int folder, const char *name, int flags) {
    const int fd = openat(folder, name, flags | O_NOFOLLOW | O_CLOEXEC, 0666);
    const int cause = errno;
    close(folder);
    errno = cause;
    return fd;
}

/* Opens the folder of the absolute `path`, which it cuts up, one name at a time. */
static int descend(char *path, bool makes_folders, const char **name) {
    int folder = open("/", O_PATH | O_CLOEXEC);
    for (char *slash; folder >= 0 && (slash = strchr(path, '/')); path = slash + 1) {
        *slash = '\0';
        if (!path[0])
            continue;
        const bool unmade = makes_folders && mkdirat(folder, path, 0777) != 0;
        const int cause = errno;
        folder = step_into(folder, path, O_PATH | O_DIRECTORY);
        if (folder < 0 && unmade && errno == ENOENT)
            errno = cause;
    }
    *name = path[0] ? path : ".";
    return folder;
}

int wf_paths_open(const char *path, int flags) {
    char target[LONGEST_TARGET];
    if (!find_target(path, target))
        return open(path, flags | O_CLOEXEC, 0666);
    const char *name;
    const int folder = descend(target, false, &name);
    return folder < 0 ? -1 : step_into(folder, name, flags);
}

bool wf_paths_read(struct wf_arena *arena, const char *path, size_t max_bytes,
                   struct wf_str *contents, struct wf_error *err) {
    const int fd = wf_paths_open(path, O_RDONLY);
    if (fd < 0)
        return wf_file_error(err, "read", path);
    const bool ok = wf_fd_read(arena, fd, path, max_bytes, contents, err);
    close(fd);
    return ok;
}

const char *wf_paths_resolve(struct wf_arena *arena, const char *path) {
    const char *target = wf_get_text(wf_get(checked, path), "target");
    const char *now = wf_path_resolve(arena, path);
    if (!now || !target || strcmp(now, target) == 0)
        return now;
    errno = ELOOP;
    return NULL;
}

int wf_paths_open_folder(struct wf_arena *arena, const char *path, enum wf_paths_aim aim,
                         const char **name) {
    const bool is_entry = aim == WF_PATHS_ENTRY;
    const char *place = wf_get_text(wf_get(checked, path), is_entry ? "entry" : "target");
    if (!place)
        place = is_entry ? wf_path_entry(arena, path) : wf_path_resolve(arena, path);
    return place ? descend(wf_strdup(arena, place), aim == WF_PATHS_NEW_TARGET, name) : -1;
}
