#include "db/query.h"

#include "common/paths.h"

#include <sys/stat.h>
#include <unistd.h>

enum { DEFAULT_SECONDS = 30, BUSY_MS = 5000, MAX_HEAP_BYTES = 256 << 20 };

static bool open_database(struct wf_arena *arena, const char *path, sqlite3 **db,
                          struct wf_error *err) {
    /* An absolute path cannot be taken for a URI or for ":memory:". */
    const char *resolved = wf_paths_resolve(arena, path);
    struct stat status;
    if (!resolved || stat(resolved, &status) != 0 || access(resolved, R_OK) != 0) {
        wf_file_error(err, "open", path);
        wf_error_hint(err, "check the spelling; file.list shows what a folder holds");
        return false;
    }
    int code =
        S_ISREG(status.st_mode)
            ? sqlite3_open_v2(resolved, db, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOFOLLOW, NULL)
            : SQLITE_NOTADB;
    if (code == SQLITE_OK) {
        sqlite3_busy_timeout(*db, BUSY_MS);
        code = sqlite3_exec(*db, "SELECT 1 FROM sqlite_master LIMIT 1", NULL, NULL, NULL);
    }
    if (code == SQLITE_OK)
        return true;
    wf_error_set(err, WF_ERR_INPUT, "cannot open '%s': %s", path, sqlite3_errstr(code));
    if (code == SQLITE_NOTADB)
        wf_error_hint(err, "db.query reads SQLite files; for CSV, JSON or .xlsx use data.query");
    if (code == SQLITE_BUSY)
        wf_error_hint(err, "another program is writing to it; try again later");
    return false;
}

const struct wf_value *wf_kernel_db_query(struct wf_kernel_call *call, struct wf_error *err) {
    const struct wf_query query = {
        .sql = wf_get(call->args, "sql")->string,
        .params = wf_get(call->args, "params"),
        .limit = wf_get_int(call->args, "limit", INT64_MAX),
        .timeout_ms =
            (int64_t)(wf_number(wf_get(call->args, "max_seconds"), DEFAULT_SECONDS) * 1000),
    };
    sqlite3_hard_heap_limit64(MAX_HEAP_BYTES);
    sqlite3 *db = NULL;
    const struct wf_value *output =
        open_database(call->arena, wf_get_text(call->args, "path"), &db, err)
            ? wf_query_run(call->arena, db, &query, err)
            : NULL;
    sqlite3_close(db);
    return output;
}
