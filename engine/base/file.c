#include "base/file.h"

#include "base/buf.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

bool wf_file_error(struct wf_error *err, const char *verb, const char *path) {
    return WF_FAIL(err, errno == ENOENT ? WF_ERR_NOT_FOUND : WF_ERR_INPUT, "cannot %s '%s': %s",
                   verb, path, strerror(errno));
}

bool wf_fd_read(struct wf_arena *arena, int fd, const char *name, size_t max_bytes,
                struct wf_str *contents, struct wf_error *err) {
    enum { BLOCK = 65536 };
    struct wf_buf buf = {0};
    bool ok = true;
    for (ssize_t got; ok && (got = read(fd, wf_buf_reserve(&buf, BLOCK), BLOCK)) != 0;) {
        if (got < 0) {
            ok = errno == EINTR || wf_file_error(err, "read", name);
            continue;
        }
        buf.length += (size_t)got;
        if (buf.length > max_bytes)
            ok = WF_FAIL(err, WF_ERR_INPUT, "'%s' is larger than the limit of %s", name,
                         wf_format_size(arena, (int64_t)max_bytes));
    }
    const size_t length = buf.length;
    if (ok)
        *contents = (struct wf_str){wf_buf_finish(&buf, arena), length};
    wf_buf_free(&buf);
    return ok;
}

bool wf_file_read(struct wf_arena *arena, const char *path, size_t max_bytes,
                  struct wf_str *contents, struct wf_error *err) {
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return wf_file_error(err, "read", path);
    const bool ok = wf_fd_read(arena, fd, path, max_bytes, contents, err);
    close(fd);
    return ok;
}

bool wf_fd_write(int fd, struct wf_str bytes) {
    while (bytes.len) {
        const ssize_t sent = write(fd, bytes.ptr, bytes.len);
        if (sent >= 0)
            bytes = (struct wf_str){bytes.ptr + sent, bytes.len - (size_t)sent};
        else if (errno != EINTR)
            return false;
    }
    return true;
}

static bool sync_at(int folder, const char *path) {
    const int fd = openat(folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    const bool synced = fsync(fd) == 0;
    const int cause = errno;
    close(fd);
    errno = cause;
    return synced;
}

bool wf_path_sync(const char *path) { return sync_at(AT_FDCWD, path); }

bool wf_folder_sync(int folder) { return sync_at(folder, "."); }

static bool replace_in(int folder, const char *name, struct wf_str contents) {
    char draft[64];
    snprintf(draft, sizeof draft, ".wfrun-%d-%d.tmp", getpid(), gettid());
    unlinkat(folder, draft, 0);
    const int fd = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return false;
    struct stat old;
    const bool ok = (fstatat(folder, name, &old, AT_SYMLINK_NOFOLLOW) != 0 ||
                     fchmod(fd, old.st_mode & 0777) == 0) &&
                    wf_fd_write(fd, contents) && fsync(fd) == 0 &&
                    renameat(folder, draft, folder, name) == 0;
    const int cause = errno;
    close(fd);
    if (!ok)
        unlinkat(folder, draft, 0);
    errno = cause;
    return ok && wf_folder_sync(folder);
}

bool wf_file_replace_in(int folder, const char *name, const char *path, struct wf_str contents,
                        struct wf_error *err) {
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && !S_ISREG(status.st_mode))
        return WF_FAIL(err, WF_ERR_INPUT, "cannot write '%s': it is not an ordinary file", path);
    return replace_in(folder, name, contents) || wf_file_error(err, "write", path);
}

bool wf_file_replace(const char *path, struct wf_str contents, struct wf_error *err) {
    struct wf_arena scratch = {0};
    const char *target = wf_path_resolve(&scratch, path);
    const int folder = target ? open(wf_path_folder(&scratch, target), O_PATH | O_CLOEXEC) : -1;
    const bool ok = folder < 0
                        ? wf_file_error(err, "write", path)
                        : wf_file_replace_in(folder, wf_path_name(target), path, contents, err);
    if (folder >= 0)
        close(folder);
    wf_arena_release(&scratch);
    return ok;
}

static bool make_folders(struct wf_arena *arena, const char *path, unsigned mode) {
    if (mkdir(path, mode) == 0)
        return true;
    if (errno == ENOENT) {
        const char *parent = wf_path_folder(arena, path);
        if (strcmp(parent, path) == 0 || !make_folders(arena, parent, mode))
            return false;
        if (mkdir(path, mode) == 0)
            return true;
    }
    struct stat status;
    if (errno != EEXIST || stat(path, &status) != 0)
        return false;
    errno = ENOTDIR;
    return S_ISDIR(status.st_mode);
}

bool wf_make_folders(const char *path, unsigned mode, struct wf_error *err) {
    struct wf_arena scratch = {0};
    const bool ok =
        make_folders(&scratch, path, mode) || wf_file_error(err, "create the folder", path);
    wf_arena_release(&scratch);
    return ok;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

bool wf_remove_tree(const char *path, struct wf_error *err) {
    return nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT ||
           wf_file_error(err, "remove", path);
}

const char *wf_path_join(struct wf_arena *arena, const char *folder, const char *path) {
    if (path[0] == '/' || strcmp(folder, ".") == 0)
        return path;
    return wf_format(arena, "%s%s%s", folder, wf_ends_with(folder, "/") ? "" : "/", path);
}

const char *wf_path_folder(struct wf_arena *arena, const char *path) {
    const char *slash = strrchr(path, '/');
    if (!slash)
        return ".";
    return slash == path ? "/" : wf_strndup(arena, path, (size_t)(slash - path));
}

const char *wf_path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool wf_path_is_yaml(const char *path) {
    return wf_ends_with(path, ".yaml") || wf_ends_with(path, ".yml");
}

static const char *resolve(struct wf_arena *arena, const char *path, char buffer[PATH_MAX],
                           int *links_left) {
    if (realpath(path, buffer))
        return wf_strdup(arena, buffer);
    const char *parent = wf_path_folder(arena, path), *name = wf_path_name(path);
    if (errno != ENOENT || strcmp(parent, path) == 0)
        return NULL;
    const char *folder = resolve(arena, parent, buffer, links_left);
    if (!folder || name[0] == '\0' || strcmp(name, ".") == 0)
        return folder;
    if (strcmp(name, "..") == 0)
        return wf_path_folder(arena, folder);
    const char *joined = wf_path_join(arena, folder, name);
    const ssize_t length = readlink(joined, buffer, PATH_MAX);
    if (length < 0)
        return joined;
    if (--*links_left < 0) {
        errno = ELOOP;
        return NULL;
    }
    return resolve(arena, wf_path_join(arena, folder, wf_strndup(arena, buffer, (size_t)length)),
                   buffer, links_left);
}

const char *wf_path_resolve(struct wf_arena *arena, const char *path) {
    int links_left = 40;
    if (strnlen(path, PATH_MAX) == PATH_MAX) {
        errno = ENAMETOOLONG;
        return NULL;
    }
    char buffer[PATH_MAX];
    return resolve(arena, path, buffer, &links_left);
}

const char *wf_path_entry(struct wf_arena *arena, const char *path) {
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    path = wf_strndup(arena, path, length);
    const char *name = wf_path_name(path);
    if (WF_IS_ONE_OF(name, "", ".", ".."))
        return wf_path_resolve(arena, path);
    const char *folder = wf_path_resolve(arena, wf_path_folder(arena, path));
    return folder ? wf_path_join(arena, folder, name) : NULL;
}

const char *wf_path_tidy(struct wf_arena *arena, const char *path) {
    char *tidy = wf_arena_alloc(arena, strlen(path) + 2, 1);
    size_t length = 0;
    for (size_t part; *(path += strspn(path, "/")); path += part) {
        part = strcspn(path, "/");
        if (part == 2 && path[0] == '.' && path[1] == '.') {
            while (length && tidy[--length] != '/')
                continue;
        } else if (part != 1 || path[0] != '.') {
            tidy[length++] = '/';
            memcpy(tidy + length, path, part);
            length += part;
        }
    }
    tidy[length] = '\0';
    return length ? tidy : "/";
}

bool wf_name_matches(const char *patterns, const char *name) {
    const size_t length = strlen(name);
    for (size_t size; *(patterns += strspn(patterns, " ")); patterns += size) {
        size = strcspn(patterns, " ");
        const char *star = memchr(patterns, '*', size);
        const size_t head = star ? (size_t)(star - patterns) : size;
        const size_t tail = star ? size - head - 1 : 0;
        if ((star ? length >= head + tail : length == size) &&
            strncasecmp(name, patterns, head) == 0 &&
            strncasecmp(name + length - tail, patterns + size - tail, tail) == 0)
            return true;
    }
    return false;
}

bool wf_path_within(const char *path, const char *folder) {
    const size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 &&
           (path[length] == '\0' || path[length] == '/' || strcmp(folder, "/") == 0);
}

struct wf_str wf_embedded_find(const struct wf_embedded *table, const char *path) {
    for (; table->path; table++)
        if (strcmp(table->path, path) == 0)
            return (struct wf_str){table->start, (size_t)(table->end - table->start)};
    return (struct wf_str){0};
}
