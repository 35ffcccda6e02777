#include "journal/db.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/file.h"
#include "base/json.h"
#include "base/map.h"
#include "journal/format.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BUSY_TIMEOUT_MS = 30000,
    MOST_DEFERRED = 2000,
    LARGEST_INLINE_BYTES = 512,
    SHORT_LOG_BYTES = 512 * 1024
};

struct wf_journal {
    struct wf_arena arena;
    const char *folder, *path;

    pthread_mutex_t mutex; /* of the connection and all that follows, up to `sync_mutex` */
    sqlite3 *db;
    /* Held around each write. It queues processes without polling, and keeps one's checkpoint from
     * meeting another's commit, which can corrupt the log in SQLite before 3.51.3. */
    int writer_lock;
    struct wf_map statements;
    struct wf_arena deferred_arena;
    struct wf_sql *deferred;
    size_t deferred_count;

    /* The log is synced outside the connection, so that one fsync serves all who wait for it. */
    pthread_mutex_t sync_mutex;
    int log_fd;
    atomic_int_fast64_t commits;
    int64_t synced_commits;
};

static bool state_error(const struct wf_journal *journal, const char *cause, struct wf_error *err) {
    wf_error_set(err, WF_ERR_STATE, "cannot use the state in '%s': %s", journal->folder, cause);
    wf_error_hint(err, "check that the folder is writable and that its disk has room");
    return false;
}

static bool sql_error(const struct wf_journal *journal, struct wf_error *err) {
    const int code = sqlite3_errcode(journal->db) & 0xFF;
    state_error(journal, sqlite3_errmsg(journal->db), err);
    if (code == SQLITE_NOTADB || code == SQLITE_CORRUPT)
        wf_error_hint(err, "restore state.db from a backup, or choose another folder with --state");
    return false;
}

static sqlite3_stmt *prepare(struct wf_journal *journal, struct wf_sql sql) {
    struct wf_map_entry *entry = wf_map_entry(
        &journal->statements, (struct wf_str){(const char *)&sql.text, sizeof sql.text});
    sqlite3_stmt *statement = entry->pointer;
    if (!statement && sqlite3_prepare_v3(journal->db, sql.text, -1, SQLITE_PREPARE_PERSISTENT,
                                         &statement, NULL) != SQLITE_OK)
        return NULL;
    entry->pointer = statement;
    int code = SQLITE_OK;
    for (int i = 0; i < (int)sql.count && code == SQLITE_OK; i++) {
        const struct wf_sql_arg *arg = &sql.args[i];
        if (arg->type == WF_SQL_INT)
            code = sqlite3_bind_int64(statement, i + 1, arg->integer);
        else if (arg->type == WF_SQL_REAL)
            code = sqlite3_bind_double(statement, i + 1, arg->real);
        else if (arg->type == WF_SQL_TEXT)
            code = sqlite3_bind_text(statement, i + 1, arg->text, -1, SQLITE_STATIC);
        else
            code = sqlite3_bind_blob64(statement, i + 1, arg->bytes.ptr, arg->bytes.len,
                                       SQLITE_STATIC);
    }
    return code == SQLITE_OK ? statement : NULL;
}

static const struct wf_value *read_column(struct wf_arena *arena, sqlite3_stmt *statement, int i,
                                          const char *ending, struct wf_error *err) {
    const int type = sqlite3_column_type(statement, i);
    if (strcmp(ending, ":time") == 0)
        return wf_string(arena, wf_format_time(arena, sqlite3_column_int64(statement, i)));
    if (type == SQLITE_INTEGER)
        return wf_int(arena, sqlite3_column_int64(statement, i));
    if (type == SQLITE_FLOAT)
        return wf_float(arena, sqlite3_column_double(statement, i));
    const char *bytes = (const char *)sqlite3_column_text(statement, i);
    const struct wf_str text = {bytes, (size_t)sqlite3_column_bytes(statement, i)};
    return *ending ? wf_json_parse_record(arena, text, err) : wf_string_n(arena, text);
}

static const struct wf_value *read_row(struct wf_arena *arena, sqlite3_stmt *statement,
                                       struct wf_error *err) {
    struct wf_object_builder row = {.arena = arena};
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        if (sqlite3_column_type(statement, i) == SQLITE_NULL)
            continue;
        const char *name = sqlite3_column_name(statement, i), *ending = strchrnul(name, ':');
        const struct wf_value *value = read_column(arena, statement, i, ending, err);
        if (!value)
            return NULL;
        wf_object_put_n(&row, (struct wf_str){name, (size_t)(ending - name)}, value);
    }
    return wf_object_done(&row);
}

/* `rows` may be NULL. The caller holds the mutex. */
static bool execute(struct wf_journal *journal, struct wf_sql sql, struct wf_list_builder *rows,
                    struct wf_error *err) {
    sqlite3_stmt *statement = prepare(journal, sql);
    if (!statement)
        return sql_error(journal, err);
    bool ok = true;
    for (int code; ok && (code = sqlite3_step(statement)) != SQLITE_DONE;) {
        if (code != SQLITE_ROW) {
            ok = sql_error(journal, err);
        } else if (rows) {
            const struct wf_value *row = read_row(rows->arena, statement, err);
            wf_list_add(rows, row);
            ok = row || state_error(journal, err->message, err);
        }
    }
    sqlite3_reset(statement);
    return ok;
}

const struct wf_value *wf_db_rows(struct wf_journal *journal, struct wf_arena *arena,
                                  struct wf_sql sql, struct wf_error *err) {
    struct wf_list_builder rows = {.arena = arena};
    pthread_mutex_lock(&journal->mutex);
    const bool ok = execute(journal, sql, &rows, err);
    pthread_mutex_unlock(&journal->mutex);
    return ok ? wf_list_done(&rows) : NULL;
}

bool wf_db_scan(struct wf_journal *journal, struct wf_sql sql,
                void (*visit)(void *context, sqlite3_stmt *row), void *context,
                struct wf_error *err) {
    pthread_mutex_lock(&journal->mutex);
    sqlite3_stmt *statement = prepare(journal, sql);
    int code = SQLITE_ERROR;
    while (statement && (code = sqlite3_step(statement)) == SQLITE_ROW)
        visit(context, statement);
    const bool ok = code == SQLITE_DONE || sql_error(journal, err);
    sqlite3_reset(statement);
    pthread_mutex_unlock(&journal->mutex);
    return ok;
}

static void lock_writer(struct wf_journal *journal) {
    pthread_mutex_lock(&journal->mutex);
    while (flock(journal->writer_lock, LOCK_EX) != 0 && errno == EINTR)
        continue;
}

static void unlock_writer(struct wf_journal *journal) {
    flock(journal->writer_lock, LOCK_UN);
    pthread_mutex_unlock(&journal->mutex);
}

struct wf_tx wf_tx_begin(struct wf_journal *journal, struct wf_error *err) {
    struct wf_tx tx = {journal, err, true};
    lock_writer(journal);
    wf_tx_run(&tx, (struct wf_sql){.text = "BEGIN IMMEDIATE"});
    for (size_t i = 0; i < journal->deferred_count; i++)
        wf_tx_run(&tx, journal->deferred[i]);
    return tx;
}

int64_t wf_tx_run(struct wf_tx *tx, struct wf_sql sql) {
    tx->ok = tx->ok && execute(tx->journal, sql, NULL, tx->err);
    return tx->ok ? sqlite3_changes64(tx->journal->db) : 0;
}

int64_t wf_tx_insert(struct wf_tx *tx, struct wf_sql sql) {
    return wf_tx_run(tx, sql) ? sqlite3_last_insert_rowid(tx->journal->db) : 0;
}

const struct wf_value *wf_tx_rows(struct wf_tx *tx, struct wf_arena *arena, struct wf_sql sql) {
    struct wf_list_builder rows = {.arena = arena};
    tx->ok = tx->ok && execute(tx->journal, sql, &rows, tx->err);
    return tx->ok ? wf_list_done(&rows) : NULL;
}

static bool sync_through(struct wf_journal *journal, int64_t commit, struct wf_error *err) {
    bool ok = true;
    pthread_mutex_lock(&journal->sync_mutex);
    if (journal->synced_commits < commit) {
        const int64_t written = atomic_load(&journal->commits);
        ok = fdatasync(journal->log_fd) == 0 || state_error(journal, strerror(errno), err);
        if (ok)
            journal->synced_commits = written;
    }
    pthread_mutex_unlock(&journal->sync_mutex);
    return ok;
}

bool wf_tx_commit(struct wf_tx *tx, enum wf_durability durability) {
    struct wf_journal *journal = tx->journal;
    wf_tx_run(tx, (struct wf_sql){.text = "COMMIT"});
    if (!sqlite3_get_autocommit(journal->db))
        sqlite3_exec(journal->db, "ROLLBACK", NULL, NULL, NULL);
    /* On a disk that stays full, rows that can be worked out again are not worth the memory. */
    if (tx->ok || journal->deferred_count >= MOST_DEFERRED) {
        wf_arena_release(&journal->deferred_arena);
        journal->deferred = NULL;
        journal->deferred_count = 0;
    }
    const int64_t commit = atomic_fetch_add(&journal->commits, 1) + 1;
    unlock_writer(journal);
    return tx->ok && (durability == WF_SURVIVE_KILL || sync_through(journal, commit, tx->err));
}

bool wf_db_write(struct wf_journal *journal, struct wf_sql sql, enum wf_durability durability,
                 struct wf_error *err) {
    struct wf_tx tx = wf_tx_begin(journal, err);
    wf_tx_run(&tx, sql);
    return wf_tx_commit(&tx, durability);
}

void wf_db_defer(struct wf_journal *journal, struct wf_sql sql) {
    pthread_mutex_lock(&journal->mutex);
    struct wf_arena *arena = &journal->deferred_arena;
    struct wf_sql_arg *args = WF_NEW_ARRAY(arena, struct wf_sql_arg, sql.count);
    for (size_t i = 0; i < sql.count; i++) {
        args[i] = sql.args[i];
        if (args[i].type == WF_SQL_TEXT)
            args[i].text = wf_strdup(arena, args[i].text);
        else if (args[i].type == WF_SQL_BYTES)
            args[i].bytes.ptr = wf_strndup(arena, args[i].bytes.ptr, args[i].bytes.len);
    }
    sql.args = args;
    WF_APPEND(arena, journal->deferred, journal->deferred_count, sql);
    const bool full = journal->deferred_count >= MOST_DEFERRED;
    pthread_mutex_unlock(&journal->mutex);
    struct wf_error ignored; /* the next commit that matters meets the same fault */
    if (full)
        wf_journal_flush(journal, &ignored);
}

bool wf_journal_flush(struct wf_journal *journal, struct wf_error *err) {
    pthread_mutex_lock(&journal->mutex);
    const bool waiting = journal->deferred_count > 0;
    pthread_mutex_unlock(&journal->mutex);
    if (!waiting)
        return true;
    struct wf_tx tx = wf_tx_begin(journal, err);
    return wf_tx_commit(&tx, WF_SURVIVE_KILL);
}

bool wf_db_compact(struct wf_journal *journal, struct wf_error *err) {
    lock_writer(journal);
    const bool ok = sqlite3_exec(journal->db, "VACUUM; PRAGMA wal_checkpoint(TRUNCATE)", NULL, NULL,
                                 NULL) == SQLITE_OK ||
                    sql_error(journal, err);
    unlock_writer(journal);
    return ok;
}

const char *wf_db_json(struct wf_arena *arena, const struct wf_value *value) {
    return value ? wf_json(arena, value) : NULL;
}

static struct wf_stored as_blob(struct wf_arena *arena, const char *json) {
    /* No JSON starts with '#'. */
    return (struct wf_stored){wf_format(arena, "#%.40s", wf_digest_bytes(wf_str_of(json)).hex),
                              json};
}

struct wf_stored wf_db_pack(struct wf_arena *arena, const struct wf_value *value) {
    const char *json = wf_db_json(arena, value);
    if (!json || strlen(json) <= LARGEST_INLINE_BYTES)
        return (struct wf_stored){.column = json};
    return as_blob(arena, json);
}

struct wf_stored wf_db_pack_blob(struct wf_arena *arena, const struct wf_value *value) {
    return as_blob(arena, wf_json(arena, value));
}

static const char insert_blob[] = "INSERT OR IGNORE INTO blobs(run, hash, data) VALUES (?, ?, ?)";

const char *wf_tx_store(struct wf_tx *tx, int64_t run, struct wf_stored stored) {
    if (stored.blob)
        wf_tx_run(tx,
                  SQL(insert_blob, SQL_INT(run), SQL_TEXT(stored.column), SQL_TEXT(stored.blob)));
    return stored.column;
}

const char *wf_db_defer_store(struct wf_journal *journal, int64_t run, struct wf_stored stored) {
    if (stored.blob)
        wf_db_defer(journal,
                    SQL(insert_blob, SQL_INT(run), SQL_TEXT(stored.column), SQL_TEXT(stored.blob)));
    return stored.column;
}

static bool open_descriptor(struct wf_journal *journal, const char *name, int flags, int *fd,
                            struct wf_error *err) {
    *fd = open(wf_path_join(&journal->arena, journal->folder, name), flags | O_CLOEXEC, 0600);
    return *fd >= 0 || state_error(journal, strerror(errno), err);
}

static bool open_database(struct wf_journal *journal, struct wf_error *err) {
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(journal->path, &journal->db, flags, NULL) != SQLITE_OK)
        return sql_error(journal, err);
    sqlite3_busy_timeout(journal->db, BUSY_TIMEOUT_MS);
    const enum wf_format_result format = wf_format_upgrade(journal->db, &wf_state_format);
    if (format == WF_FORMAT_FAILED)
        return sql_error(journal, err);
    if (format != WF_FORMAT_READY) {
        sqlite3_db_config(journal->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
        const bool newer = format == WF_FORMAT_NEWER;
        state_error(journal, newer ? "a newer wfrun wrote it" : "state.db is another program's",
                    err);
        wf_error_hint(err, "%schoose another folder with --state",
                      newer ? "upgrade wfrun, or " : "");
        return false;
    }
    /* SQLite takes no lock on the log, so a descriptor of our own drops none. */
    return open_descriptor(journal, "state.db-wal", O_RDONLY, &journal->log_fd, err);
}

/* The state holds prompts and data, and usually lies in a project's checkout. */
static void hide_from_git(struct wf_journal *journal) {
    struct wf_error ignored;
    int fd;
    if (open_descriptor(journal, ".gitignore", O_WRONLY | O_CREAT | O_EXCL, &fd, &ignored)) {
        wf_fd_write(fd, wf_str_of("*\n"));
        close(fd);
    }
}

static bool prepare_folder(struct wf_journal *journal, bool create, struct wf_error *err) {
    struct wf_arena *arena = &journal->arena;
    if (access(wf_path_join(arena, journal->folder, "state.db"), F_OK) != 0) {
        if (!create && errno == ENOENT)
            return WF_FAIL(err, WF_ERR_NOT_FOUND, "there are no runs in '%s'", journal->folder);
        const bool is_new = access(journal->folder, F_OK) != 0;
        if (!wf_make_folders(journal->folder, 0700, err))
            return state_error(journal, strerror(errno), err);
        if (is_new)
            hide_from_git(journal);
    }
    const char *resolved = wf_path_resolve(arena, journal->folder);
    if (!resolved)
        return state_error(journal, strerror(errno), err);
    journal->folder = resolved;
    journal->path = wf_path_join(arena, resolved, "state.db");
    return open_descriptor(journal, "state.lock", O_RDWR | O_CREAT, &journal->writer_lock, err);
}

struct wf_journal *wf_journal_open(const char *folder, bool create, struct wf_error *err) {
    struct wf_journal *journal = wf_calloc(1, sizeof *journal);
    journal->folder = wf_strdup(&journal->arena, folder);
    journal->statements.arena = &journal->arena;
    journal->writer_lock = journal->log_fd = -1;
    pthread_mutex_init(&journal->mutex, NULL);
    pthread_mutex_init(&journal->sync_mutex, NULL);
    if (prepare_folder(journal, create, err)) {
        lock_writer(journal);
        const bool connected = open_database(journal, err);
        unlock_writer(journal);
        if (connected)
            return journal;
    } else if (err->kind == WF_ERR_STATE) {
        wf_error_hint(err, "choose a writable folder with --state or WFRUN_STATE");
    }
    wf_journal_close(journal);
    return NULL;
}

void wf_journal_close(struct wf_journal *journal) {
    if (!journal)
        return;
    struct wf_error ignored;
    wf_journal_flush(journal, &ignored);
    /* The last connection to close checkpoints, at the price of four more fsyncs for each command.
     * A short log is quicker for the next one to read again. */
    struct stat log;
    if (journal->log_fd >= 0 && fstat(journal->log_fd, &log) == 0 && log.st_size < SHORT_LOG_BYTES)
        sqlite3_db_config(journal->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    lock_writer(journal);
    for (size_t i = 0; i < journal->statements.capacity; i++)
        sqlite3_finalize(journal->statements.entries[i].pointer);
    sqlite3_close(journal->db);
    unlock_writer(journal);
    if (journal->writer_lock >= 0)
        close(journal->writer_lock);
    if (journal->log_fd >= 0)
        close(journal->log_fd);
    pthread_mutex_destroy(&journal->mutex);
    pthread_mutex_destroy(&journal->sync_mutex);
    wf_arena_release(&journal->deferred_arena);
    wf_arena_release(&journal->arena);
    free(journal);
}

const char *wf_journal_folder(const struct wf_journal *journal) { return journal->folder; }
