#include "journal/db.h"

#include "base/clock.h"
#include "base/json.h"
#include "journal/connection.h"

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
    wf_db_lock_reader(journal);
    const bool ok = execute(journal, sql, &rows, err);
    pthread_mutex_unlock(&journal->mutex);
    return ok ? wf_list_done(&rows) : NULL;
}

bool wf_db_scan(struct wf_journal *journal, struct wf_sql sql,
                void (*visit)(void *context, sqlite3_stmt *row), void *context,
                struct wf_error *err) {
    wf_db_lock_reader(journal);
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

bool wf_journal_scrub(struct wf_journal *journal, struct wf_error *err) {
    wf_db_lock_writer(journal);
    const bool ok = (sqlite3_exec(journal->db, "VACUUM", NULL, NULL, NULL) == SQLITE_OK &&
                     sqlite3_wal_checkpoint_v2(journal->db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL,
                                               NULL) == SQLITE_OK) ||
                    wf_db_sql_error(journal, err);
    wf_db_unlock_writer(journal);
    if (!ok) {
        wf_error_prefix(err, "the removed text is still in the state's files: ");
        wf_error_hint(
            err, "free some space, or let a backup or other reader end; then repeat the command");
    }
    return ok;
}

bool wf_journal_compact(struct wf_journal *journal, struct wf_error *err) {
    wf_db_lock_writer(journal);
    const bool ok = sqlite3_exec(journal->db, "VACUUM; PRAGMA wal_checkpoint(TRUNCATE)", NULL, NULL,
                                 NULL) == SQLITE_OK ||
                    wf_db_sql_error(journal, err);
    wf_db_unlock_writer(journal);
    return ok;
}
