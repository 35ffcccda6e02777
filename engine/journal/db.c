#include "journal/db.h"

#include "base/clock.h"
#include "base/json.h"
#include "journal/connection.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

enum { COMMITS_WORTH_WRITING_BACK = 64 };

bool wf_db_state_error(const struct wf_journal *journal, const char *cause, struct wf_error *err) {
    wf_error_set(err, WF_ERR_STATE, "cannot use the state in '%s': %s", journal->folder, cause);
    wf_error_hint(err, "check that the folder is writable and that its disk has room");
    return false;
}

bool wf_db_sql_error(const struct wf_journal *journal, struct wf_error *err) {
    const int code = sqlite3_errcode(journal->db) & 0xFF;
    wf_db_state_error(journal, sqlite3_errmsg(journal->db), err);
    if (code == SQLITE_NOTADB || code == SQLITE_CORRUPT)
        wf_error_hint(err, "restore state.db from a backup, or choose another folder with --state");
    else if (code == SQLITE_ERROR || code == SQLITE_CONSTRAINT)
        wf_error_hint(err, "something other than wfrun has changed state.db: restore it from a "
                           "backup, or choose another folder with --state");
    else if (code == SQLITE_BUSY)
        wf_error_hint(err, "another program holds a lock on state.db: close it");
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

static const struct wf_value *read_column(struct wf_journal *journal, struct wf_arena *arena,
                                          sqlite3_stmt *statement, int i, int type,
                                          const char *ending, struct wf_error *err) {
    if (strcmp(ending, ":time") == 0)
        return wf_string(arena, wf_format_time(arena, sqlite3_column_int64(statement, i)));
    if (type == SQLITE_INTEGER)
        return wf_int(arena, sqlite3_column_int64(statement, i));
    if (type == SQLITE_FLOAT)
        return wf_float(arena, sqlite3_column_double(statement, i));
    const char *bytes = (const char *)sqlite3_column_text(statement, i);
    struct wf_str text = {bytes, (size_t)sqlite3_column_bytes(statement, i)};
    if (!*ending)
        return wf_string_n(arena, text);
    if (!wf_unseal(journal, arena, strcmp(ending, ":whole") == 0, &text, err))
        return NULL;
    const struct wf_value *value = wf_json_parse_record(arena, text, err);
    if (!value)
        wf_db_state_error(journal, err->message, err);
    return value;
}

static const struct wf_value *read_row(struct wf_journal *journal, struct wf_arena *arena,
                                       sqlite3_stmt *statement, struct wf_error *err) {
    struct wf_object_builder row = {.arena = arena};
    for (int i = 0, count = sqlite3_column_count(statement); i < count; i++) {
        const int type = sqlite3_column_type(statement, i);
        if (type == SQLITE_NULL)
            continue;
        const char *name = sqlite3_column_name(statement, i), *ending = strchrnul(name, ':');
        const struct wf_value *value = read_column(journal, arena, statement, i, type, ending, err);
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
        return wf_db_sql_error(journal, err);
    bool ok = true;
    for (int code; ok && (code = sqlite3_step(statement)) != SQLITE_DONE;) {
        if (code != SQLITE_ROW) {
            ok = wf_db_sql_error(journal, err);
        } else if (rows) {
            const struct wf_value *row = read_row(journal, rows->arena, statement, err);
            wf_list_add(rows, row);
            ok = row != NULL;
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
    const bool ok = code == SQLITE_DONE || wf_db_sql_error(journal, err);
    sqlite3_reset(statement);
    pthread_mutex_unlock(&journal->mutex);
    return ok;
}

static void read_number(void *number, sqlite3_stmt *row) {
    *(int64_t *)number = sqlite3_column_int64(row, 0);
}

bool wf_db_number(struct wf_journal *journal, struct wf_sql sql, int64_t *number,
                  struct wf_error *err) {
    *number = 0;
    return wf_db_scan(journal, sql, read_number, number, err);
}

void wf_db_lock_writer(struct wf_journal *journal) {
    pthread_mutex_lock(&journal->mutex);
    while (flock(journal->writer_lock, LOCK_EX) != 0 && errno == EINTR)
        continue;
}

void wf_db_unlock_writer(struct wf_journal *journal) {
    flock(journal->writer_lock, LOCK_UN);
    pthread_mutex_unlock(&journal->mutex);
}

static struct wf_tx begin(struct wf_journal *journal, bool may_travel_light, struct wf_error *err) {
    struct wf_tx tx = {.journal = journal, .err = err, .ok = true};
    wf_db_lock_writer(journal);
    assert(sqlite3_get_autocommit(journal->db));
    tx.has_backlog =
        !may_travel_light || wf_backlog_takes_ride(&journal->backlog, wf_monotonic_ms());
    wf_tx_run(&tx, (struct wf_sql){.text = "BEGIN IMMEDIATE"});
    for (size_t i = 0; tx.has_backlog && i < journal->backlog.count; i++)
        wf_tx_run(&tx, journal->backlog.statements[i]);
    return tx;
}

struct wf_tx wf_tx_begin(struct wf_journal *journal, struct wf_error *err) {
    return begin(journal, false, err);
}

struct wf_tx wf_tx_begin_light(struct wf_journal *journal, struct wf_error *err) {
    return begin(journal, true, err);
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
        ok = fdatasync(journal->log_fd) == 0 || wf_db_state_error(journal, strerror(errno), err);
        if (ok)
            journal->synced_commits = written;
    }
    pthread_mutex_unlock(&journal->sync_mutex);
    return ok;
}

bool wf_tx_commit(struct wf_tx *tx, enum wf_durability durability) {
    struct wf_journal *journal = tx->journal;
    if (atomic_exchange(&journal->lacks_key, false))
        tx->ok = wf_db_state_error(journal, "no key for its secrets can be written", tx->err);
    wf_tx_run(tx, (struct wf_sql){.text = "COMMIT"});
    if (!sqlite3_get_autocommit(journal->db))
        sqlite3_exec(journal->db, "ROLLBACK", NULL, NULL, NULL);
    /* On a disk that stays full, rows that can be worked out again are not worth the memory. */
    if (tx->has_backlog && (tx->ok || wf_backlog_is_full(&journal->backlog)))
        wf_backlog_clear(&journal->backlog);
    const int64_t commit = atomic_fetch_add(&journal->commits, 1) + 1;
    wf_db_unlock_writer(journal);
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
    wf_backlog_add(&journal->backlog, sql);
    const bool full = wf_backlog_is_full(&journal->backlog);
    pthread_mutex_unlock(&journal->mutex);
    struct wf_error ignored; /* the next commit that matters meets the same fault */
    if (full)
        wf_journal_flush(journal, &ignored);
}

void wf_db_hasten(struct wf_journal *journal) {
    pthread_mutex_lock(&journal->mutex);
    journal->backlog.is_urgent = true;
    pthread_mutex_unlock(&journal->mutex);
}

bool wf_journal_flush(struct wf_journal *journal, struct wf_error *err) {
    pthread_mutex_lock(&journal->mutex);
    const bool waiting = journal->backlog.count > 0;
    pthread_mutex_unlock(&journal->mutex);
    if (!waiting)
        return true;
    struct wf_tx tx = wf_tx_begin(journal, err);
    return wf_tx_commit(&tx, WF_SURVIVE_KILL);
}

void wf_journal_tend(struct wf_journal *journal) {
    struct wf_error ignored;
    wf_journal_flush(journal, &ignored);
    const int64_t commits = atomic_load(&journal->commits);
    if (commits - atomic_load(&journal->written_back_commits) < COMMITS_WORTH_WRITING_BACK)
        return;
    /* Sent on its way now, the log holds up no step when it has to be synced. */
    atomic_store(&journal->written_back_commits, commits);
    sync_file_range(journal->log_fd, 0, 0, SYNC_FILE_RANGE_WRITE);
}

bool wf_journal_compact(struct wf_journal *journal, struct wf_error *err) {
    wf_db_lock_writer(journal);
    const bool ok = sqlite3_exec(journal->db, "VACUUM; PRAGMA wal_checkpoint(TRUNCATE)", NULL, NULL,
                                 NULL) == SQLITE_OK ||
                    wf_db_sql_error(journal, err);
    wf_db_unlock_writer(journal);
    return ok;
}
