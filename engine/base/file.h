/* Whole files and paths. What is returned lives in the given arena, or is an argument itself. A
 * descriptor stays its caller's to close. Errors are WF_ERR_INPUT, or WF_ERR_NOT_FOUND, and name
 * the path. */
#ifndef WF_BASE_FILE_H
#define WF_BASE_FILE_H

#include "base/error.h"
#include "base/text.h"

/* Sets `err` from errno: "cannot VERB 'PATH': reason". Returns false. */
bool wf_file_error(struct wf_error *err, const char *verb, const char *path);

/* NUL-terminated contents. A file of more than `max_bytes` is refused. */
bool wf_file_read(struct wf_arena *arena, const char *path, size_t max_bytes,
                  struct wf_str *contents, struct wf_error *err);
/* The same, to the end of an open file that `name` describes. */
bool wf_fd_read(struct wf_arena *arena, int fd, const char *name, size_t max_bytes,
                struct wf_str *contents, struct wf_error *err);
/* False with errno set. */
bool wf_fd_write(int fd, struct wf_str bytes);

/* Durable and all or nothing. An existing file keeps its permissions, and a link its target. */
bool wf_file_replace(const char *path, struct wf_str contents, struct wf_error *err);
/* The same for `name` in an open folder, and through no link. Messages call it `path`. */
bool wf_file_replace_in(int folder, const char *name, const char *path, struct wf_str contents,
                        struct wf_error *err);
/* fsync of a file or a folder. False with errno set. */
bool wf_path_sync(const char *path);
bool wf_folder_sync(int folder); /* which may be open with O_PATH */
bool wf_make_folders(const char *path, unsigned mode, struct wf_error *err);
/* Follows no link. A missing path is no error. */
bool wf_remove_tree(const char *path, struct wf_error *err);

/* `path` itself when it is absolute. */
const char *wf_path_join(struct wf_arena *arena, const char *folder, const char *path);
const char *wf_path_folder(struct wf_arena *arena, const char *path);
const char *wf_path_name(const char *path);
bool wf_path_is_yaml(const char *path); /* by its ending */
/* Absolute and through every link, dangling ones too; its last parts need not exist. `path` is
 * relative to the current folder. NULL, with errno set, for a loop of links or a closed folder. */
const char *wf_path_resolve(struct wf_arena *arena, const char *path);
/* The same, but a link that is its last part is not followed: what deleting it would remove. */
const char *wf_path_entry(struct wf_arena *arena, const char *path);
/* The absolute `path` without ".", ".." and spare slashes, by its text alone. */
const char *wf_path_tidy(struct wf_arena *arena, const char *path);
/* Whether a name fits one of `patterns`, in any letter case. They stand between spaces, and each
 * may have one `*`. */
bool wf_name_matches(const char *patterns, const char *name);
/* Whether `path` is `folder` or lies under it. Both are resolved already. */
bool wf_path_within(const char *path, const char *folder);

/* A file built into the program. Tables of them end with a NULL path. */
struct wf_embedded {
    const char *path; /* as in the repository */
    const char *start, *end;
};
/* NUL-terminated contents; `ptr` is NULL when there is no such file. */
struct wf_str wf_embedded_find(const struct wf_embedded *table, const char *path);

#endif
