/* The tables that a backup has beyond a state's, for this folder alone.
 *   backup(taken, folder, proof): when and where; `proof` is sealed nothing, if a key is needed
 *   backup_keys(text)
 *   backup_files(path, mode, seconds, nanoseconds, data): a folder before what it holds, and a
 *     large file in several rows. A link's data is its target, and a tenant's secret is sealed. */
#ifndef WF_JOURNAL_BACKUP_ARCHIVE_H
#define WF_JOURNAL_BACKUP_ARCHIVE_H

#include "base/value.h"
#include "journal/seal_key.h"

#include <sqlite3.h>

#define WF_DROP_ARCHIVE                                                                            \
    "DROP TABLE IF EXISTS backup; DROP TABLE IF EXISTS backup_keys;"                               \
    "DROP TABLE IF EXISTS backup_files;"

/* After a failure each function does nothing, and `err` has the first. */
struct wf_archive {
    sqlite3 *db;
    const char *name; /* for messages */
    struct wf_error *err;
    bool ok;
};

struct wf_archive wf_archive_open(const char *path, const char *name, bool writes,
                                  struct wf_error *err);
bool wf_archive_close(struct wf_archive *archive); /* returns `ok` */
bool wf_is_backup(const char *path);

bool wf_archive_run(struct wf_archive *archive, const char *sql);
int64_t wf_archive_number(struct wf_archive *archive, const char *sql);
/* The caller finalizes it. */
sqlite3_stmt *wf_archive_prepare(struct wf_archive *archive, const char *sql);
/* Whether there is a row. Past the last, the statement is reset. */
bool wf_archive_step(struct wf_archive *archive, sqlite3_stmt *statement);
struct wf_str wf_archive_bytes(sqlite3_stmt *row, int column);

bool wf_is_tenants_secret(const char *path);
/* For that path alone. The second is false when the key is another. */
struct wf_str wf_archive_seal(struct wf_arena *arena, const struct wf_seal_key *key,
                              const char *path, struct wf_str plain);
bool wf_archive_unseal(struct wf_arena *arena, const struct wf_seal_key *key, const char *path,
                       struct wf_str sealed, struct wf_str *plain);

#endif
