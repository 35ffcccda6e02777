#include "connection.h"

#include "base/map.h"
#include "disk.h"
#include "wraps.h"

enum { RELEASED_CHECKPOINT_PAGES = 1000 };

static struct sim_connecting how;
static sqlite3 *kept;
static struct wf_arena arena;
static struct wf_map statements = {.arena = &arena}; /* of `kept`, by the address of their text */

void sim_connection_set_up(struct sim_connecting connecting) { how = connecting; }

int sim_open_database(const char *path, sqlite3 **db, int flags, const char *vfs) {
    int code = SQLITE_OK;
    if (how.is_handed_on && kept)
        *db = kept;
    else
        code = real_open_database(path, db, flags, vfs);
    if (code != SQLITE_OK)
        return code;
    if (how.is_handed_on)
        kept = *db;
    sim_disk_wipe_index();
    if (how.page_bytes)
        sqlite3_exec(*db, wf_format(&arena, "PRAGMA page_size = %d", how.page_bytes), NULL, NULL,
                     NULL);
    return sqlite3_wal_autocheckpoint(*db, how.checkpoint_pages ? how.checkpoint_pages
                                                                : RELEASED_CHECKPOINT_PAGES);
}

int sim_close_database(sqlite3 *db) { return db == kept ? SQLITE_OK : real_close_database(db); }

/* The journal's statements are literals, and it alone prepares with this function. */
int sim_prepare(sqlite3 *db, const char *sql, int length, unsigned flags, sqlite3_stmt **statement,
                const char **rest) {
    if (db != kept)
        return real_prepare(db, sql, length, flags, statement, rest);
    struct wf_map_entry *entry =
        wf_map_entry(&statements, (struct wf_str){(const char *)&sql, sizeof sql});
    *statement = entry->pointer;
    const int code = *statement ? SQLITE_OK : real_prepare(db, sql, length, flags, statement, rest);
    entry->pointer = *statement;
    return code;
}

int sim_finalize(sqlite3_stmt *statement) {
    for (size_t i = 0; statement && i < statements.capacity; i++)
        if (statements.entries[i].pointer == statement)
            return SQLITE_OK;
    return real_finalize(statement);
}
