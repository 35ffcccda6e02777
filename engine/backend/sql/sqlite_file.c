#include "backend/sql/sqlite_file.h"

#include "backend/host.h"
#include "base/file.h"
#include "base/private.h"

#include <sys/stat.h>

/* The length of the longest of `folders` in which `path` lies, or 0. */
static size_t nearest_of(const char *const *folders, const char *path) {
    size_t longest = 0;
    for (; folders && *folders; folders++)
        if (wf_path_within(path, *folders) && strlen(*folders) > longest)
            longest = strlen(*folders);
    return longest;
}

static bool may_open(const struct wf_sql_call *call, const char *written, const char *path) {
    const struct wf_caller *caller = call->dispatch->bound->caller;
    const struct wf_seclusion *seclusion;
    if (!wf_secluder_find(wf_host_of(caller)->secluder, &seclusion, call->err))
        return false;
    const char *state = wf_journal_folder(caller->run->journal);
    struct stat own, named;
    const bool is_own_state = stat(wf_path_join(call->arena, state, "state.db"), &own) == 0 &&
                              stat(path, &named) == 0 && own.st_dev == named.st_dev &&
                              own.st_ino == named.st_ino;
    if (is_own_state || (wf_starts_with(wf_path_name(path), "state.db") &&
                         wf_is_state_folder(wf_path_folder(call->arena, path))))
        return WF_FAIL(call->err, WF_ERR_GUARD, "'%s' is wfrun's own state", written);
    const size_t closed = seclusion ? nearest_of(seclusion->closed, path) : 0;
    if (closed && closed >= nearest_of(seclusion->open, path))
        return WF_FAIL(call->err, WF_ERR_GUARD,
                       "'%s' lies in the server's state or in another tenant's folder", written);
    /* A run's own folder may lie in the state folder. */
    const char *work = caller->run->folders.work;
    return !wf_path_within(path, state) ||
           (wf_path_within(work, state) && wf_path_within(path, work)) ||
           WF_FAIL(call->err, WF_ERR_GUARD, "'%s' lies in wfrun's state folder", written);
}

/* NULL for a URL that names no file, or that means another one to other programs. */
static const char *file_in(const char *url, struct wf_error *err) {
    const char *path = strchr(url, ':') + 1;
    const bool has_slashes = wf_starts_with(path, "//");
    path += has_slashes ? 2 : 0;
    if (*path && !strstr(path, ":memory:") && !strchr(path, '?') &&
        !(has_slashes && *path == '/' && !strchr(path + 1, '/')))
        return path;
    wf_error_set(err, WF_ERR_INPUT, "its `url` does not name one file for certain");
    wf_error_hint(err, "write sqlite:shop.db for a file in the working folder, or "
                       "sqlite:/srv/shop.db, with no options");
    return NULL;
}

sqlite3 *wf_sqlite_open(const struct wf_sql_call *call, bool may_create, const char **path) {
    const struct wf_caller *caller = call->dispatch->bound->caller;
    if (!caller->run->journal) {
        wf_error_set(call->err, WF_ERR_DENIED, "a worker cannot reach the run's SQLite file");
        wf_error_hint(call->err, "take the `queue` off this step");
        return NULL;
    }
    const char *written = file_in(call->url, call->err);
    if (!written)
        return NULL;
    *path =
        wf_path_resolve(call->arena, wf_path_join(call->arena, caller->run->folders.work, written));
    if (*path && !may_open(call, written, *path))
        return NULL;
    struct stat status = {.st_mode = S_IFREG};
    if (!*path || (stat(*path, &status) != 0 && !may_create)) {
        wf_file_error(call->err, "open", written);
        wf_error_hint(call->err, "a path starts from the working folder, and only a query that "
                                 "begins with CREATE makes a new file");
        return NULL;
    }
    /* Even a read may have to roll back what a dead writer left. */
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOFOLLOW | SQLITE_OPEN_NOMUTEX |
                      (may_create ? SQLITE_OPEN_CREATE : 0);
    sqlite3 *db = NULL;
    const int code =
        S_ISREG(status.st_mode)
            ? wf_sqlite_system_open(*path, flags, wf_host_of(caller)->secluder.find != NULL, &db)
            : SQLITE_NOTADB;
    if (code == SQLITE_OK)
        return db;
    wf_error_set(call->err, WF_ERR_TOOL, "cannot open '%s': %s", written, sqlite3_errstr(code));
    wf_sqlite_close(db);
    return NULL;
}
