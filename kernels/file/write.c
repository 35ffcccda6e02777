#include "file/file_tools.h"

#include "common/paths.h"
#include "file/form.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* The lock makes it safe to take back the part of a write that a full disk cut short. */
static bool append(struct wf_kernel_call *call, int folder, const char *name, struct wf_str content,
                   struct wf_error *err) {
    const char *path = wf_get_text(call->args, "path");
    const int fd = openat(
        folder, name, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW, 0666);
    if (fd < 0)
        return wf_file_error(err, "append to", path);
    struct stat before;
    bool ok = true;
    if (flock(fd, LOCK_EX) != 0 || fstat(fd, &before) != 0) {
        ok = wf_file_error(err, "append to", path);
    } else if (!S_ISREG(before.st_mode)) {
        ok = WF_FAIL(err, WF_ERR_INPUT, "cannot append to '%s': it is not an ordinary file", path);
    } else if (!wf_fd_write(fd, content) || fsync(fd) != 0 ||
               (!before.st_size && !wf_folder_sync(folder))) {
        ok = wf_file_error(err, "append to", path);
        call->in_doubt = ftruncate(fd, before.st_size) != 0;
    }
    close(fd);
    return ok;
}

static const struct wf_value *describe_write(const struct wf_kernel_call *call, size_t length) {
    struct wf_arena *arena = call->arena;
    const int64_t bytes = (int64_t)length;
    return WF_OBJECT_OF(
        arena, {"path", wf_get(call->args, "path")}, {"bytes", wf_int(arena, bytes)},
        {"summary", wf_stringf(arena, "%s %s to %s.",
                               wf_get_bool(call->args, "append", false) ? "Appended" : "Wrote",
                               wf_format_size(arena, bytes), wf_get_text(call->args, "path"))});
}

const struct wf_value *wf_kernel_file_write(struct wf_kernel_call *call, struct wf_error *err) {
    const char *path = wf_get_text(call->args, "path");
    struct wf_str content;
    if (!wf_path_name(path)[0]) {
        wf_error_set(err, WF_ERR_INPUT, "'%s' names no file", path);
        wf_error_hint(err, "end `path` with the file's name");
        return NULL;
    }
    if (!wf_file_stored_bytes(call, &content, err))
        return NULL;
    const char *name;
    const int folder = wf_paths_open_folder(call->arena, path, WF_PATHS_NEW_TARGET, &name);
    if (folder < 0) {
        wf_file_error(err, "create the folder", wf_path_folder(call->arena, path));
        return NULL;
    }
    const bool written =
        wf_get_bool(call->args, "append", false)
            ? append(call, folder, name, content, err)
            : wf_file_may_change(path, err) && wf_file_replace_in(folder, name, path, content, err);
    close(folder);
    return written ? describe_write(call, content.len) : NULL;
}

bool wf_file_may_change(const char *path, struct wf_error *err) {
    return access(path, W_OK) == 0 || errno == ENOENT || wf_file_error(err, "write", path);
}

const struct wf_value *wf_kernel_file_write_probe(struct wf_kernel_call *call,
                                                  struct wf_error *err) {
    const char *path = wf_get_text(call->args, "path");
    struct wf_str content;
    struct wf_str found;
    if (!wf_get_bool(call->args, "append", false) && wf_file_stored_bytes(call, &content, err) &&
        wf_paths_read(call->arena, path, content.len, &found, err) && wf_str_equal(found, content))
        return describe_write(call, content.len);
    wf_error_set(err, WF_ERR_TOOL, "'%s' does not show whether the write happened", path);
    return NULL;
}

const struct wf_value *wf_kernel_file_delete(struct wf_kernel_call *call, struct wf_error *err) {
    const char *path = wf_get_text(call->args, "path");
    const char *name;
    const int folder = wf_paths_open_folder(call->arena, path, WF_PATHS_ENTRY, &name);
    const bool deleted =
        folder >= 0 && (unlinkat(folder, name, wf_ends_with(path, "/") ? AT_REMOVEDIR : 0) == 0 ||
                        (errno == EISDIR && unlinkat(folder, name, AT_REMOVEDIR) == 0));
    const int cause = errno;
    if (folder >= 0) {
        wf_folder_sync(folder);
        close(folder);
    }
    errno = cause;
    if (!deleted && !(cause == ENOENT && wf_get_bool(call->args, "missing_ok", false))) {
        wf_file_error(err, "delete", path);
        if (cause == ENOENT)
            wf_error_hint(err, "set `missing_ok` if it may be gone already");
        if (cause == ENOTEMPTY)
            wf_error_hint(err, "delete the files in it first; file.list shows them");
        return NULL;
    }
    return WF_OBJECT_OF(
        call->arena, {"path", wf_get(call->args, "path")}, {"deleted", wf_bool(deleted)},
        {"summary", wf_stringf(call->arena, deleted ? "Deleted %s." : "%s was not there.", path)});
}
