/* A call on SQLite. A file keeps no record of its transactions, so a write adds a row to a table of
 * wfrun's own, which commits with it or not at all. */
#include "backend/sql/rows.h"
#include "backend/sql/sqlite_file.h"
#include "backend/sql/statement.h"
#include "base/clock.h"
#include "base/json.h"
#include "gate/commit.h"

#include <math.h>
#include <nettle/base16.h>
#include <strings.h>

enum {
    STEPS_PER_CLOCK_CHECK = 10000,
    LONGEST_PAUSE_MS = 20,
    LEAST_VALUE_LIMIT = 64 << 20,
    TOKEN_DIGITS = 16,
};
#define RECEIPTS "main._wfrun_commits"
static const int64_t receipt_life_ms = 90LL * 24 * 3600 * 1000;

struct session {
    const struct wf_sql_call *call;
    sqlite3 *db;
    const char *path;
};

static int is_over(void *context) {
    const struct wf_wait wait = ((const struct session *)context)->call->dispatch->wait;
    return wf_cancel_raised(wait.cancel) || wf_wait_expired(wait);
}

static int wait_for_lock(void *context, int tries) {
    return wf_sleep(((const struct session *)context)->call->dispatch->wait,
                    tries < LONGEST_PAUSE_MS ? tries + 1 : LONGEST_PAUSE_MS);
}

/* Some pragmas set things for the whole process, and so for the journal. */
static int authorize(void *context, int action, const char *first, const char *second,
                     const char *database, const char *view) {
    (void)context, (void)database, (void)view;
    static const char *const pragmas[] = {
        "table_info",   "table_xinfo",      "table_list",        "index_list",
        "index_info",   "foreign_key_list", "foreign_key_check", "defer_foreign_keys",
        "user_version", "data_version",     "page_size",         "integrity_check"};
    bool is_allowed = action != SQLITE_PRAGMA && action != SQLITE_TRANSACTION &&
                      action != SQLITE_ATTACH &&
                      !(action == SQLITE_FUNCTION && strcasecmp(second, "fts3_tokenizer") == 0);
    for (size_t i = 0; action == SQLITE_PRAGMA && i < WF_COUNT(pragmas); i++)
        is_allowed |= strcasecmp(first, pragmas[i]) == 0;
    return is_allowed ? SQLITE_OK : SQLITE_DENY;
}

static bool fail(const struct session *session, const struct wf_bound_statement *statement) {
    const struct wf_sql_call *call = session->call;
    const int code = sqlite3_errcode(session->db), offset = sqlite3_error_offset(session->db);
    if ((code == SQLITE_INTERRUPT || code == SQLITE_BUSY) &&
        !wf_wait_open(call->dispatch->wait, call->err)) {
        if (code == SQLITE_BUSY)
            wf_error_hint(call->err, "another program kept the database locked");
        return false;
    }
    wf_error_set(call->err, WF_ERR_TOOL, "%s (SQLite code %d)%s", sqlite3_errmsg(session->db),
                 sqlite3_extended_errcode(session->db),
                 wf_statement_place(call, statement, offset < 0 ? SIZE_MAX : (size_t)offset));
    if (code == SQLITE_AUTH)
        wf_error_hint(call->err, "a query may not attach a file, or change a setting with PRAGMA");
    if (code == SQLITE_READONLY && !wf_sql_writes(call))
        wf_error_hint(call->err, "a tool with `risk: read` cannot change anything");
    if (code == SQLITE_TOOBIG)
        wf_error_hint(call->err, "for a value over 64 MiB, raise `max_output`");
    return false;
}

/* wfrun's own SQL. */
static bool execute(const struct session *session, const char *sql) {
    return sqlite3_exec(session->db, sql, NULL, NULL, NULL) == SQLITE_OK || fail(session, NULL);
}

static bool has_row(const struct session *session, const char *sql, bool *found) {
    sqlite3_stmt *statement = NULL;
    int code = sqlite3_prepare_v2(session->db, sql, -1, &statement, NULL);
    code = code == SQLITE_OK ? sqlite3_step(statement) : code;
    *found = code == SQLITE_ROW;
    const bool ok = *found || code == SQLITE_DONE || fail(session, NULL);
    sqlite3_finalize(statement);
    return ok;
}

static bool has_receipts(const struct session *session, bool *found) {
    return has_row(session, "SELECT 1 FROM main.sqlite_master WHERE name = '_wfrun_commits'",
                   found);
}

static bool begin(struct session *session, bool writes) {
    const struct wf_sql_call *call = session->call;
    session->db = wf_sqlite_open(call, writes && call->statements.items[0].creates, &session->path);
    if (!session->db)
        return false;
    const size_t largest = call->tool->max_output;
    sqlite3_db_config(session->db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(session->db, SQLITE_DBCONFIG_ENABLE_FKEY, 1, NULL);
    /* Else a misspelt "column" is silently a string. */
    sqlite3_db_config(session->db, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    sqlite3_limit(session->db, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_limit(session->db, SQLITE_LIMIT_LENGTH,
                  largest < LEAST_VALUE_LIMIT ? LEAST_VALUE_LIMIT
                  : largest < INT32_MAX       ? (int)largest
                                              : INT32_MAX);
    sqlite3_busy_handler(session->db, wait_for_lock, session);
    sqlite3_progress_handler(session->db, STEPS_PER_CLOCK_CHECK, is_over, session);
    /* EXTRA also waits for the disk to forget the journal, which would undo the commit. */
    return execute(session, writes ? "PRAGMA synchronous = EXTRA; BEGIN IMMEDIATE"
                                   : "PRAGMA query_only = 1; BEGIN");
}

/* A list or an object is bound as its JSON. */
static int bind_value(struct wf_arena *arena, sqlite3_stmt *statement, int index,
                      const struct wf_value *value) {
    if (value->type == WF_NULL)
        return sqlite3_bind_null(statement, index);
    if (value->type == WF_BOOL)
        return sqlite3_bind_int(statement, index, value->boolean);
    if (value->type == WF_INT)
        return sqlite3_bind_int64(statement, index, value->integer);
    if (value->type == WF_FLOAT)
        return sqlite3_bind_double(statement, index, value->number);
    const struct wf_str text = wf_value_text(arena, value);
    return sqlite3_bind_text64(statement, index, text.ptr, text.len, SQLITE_STATIC, SQLITE_UTF8);
}

/* NULL for text that is not UTF-8. */
static const struct wf_value *cell(struct wf_arena *arena, sqlite3_stmt *statement, int column) {
    const int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_NULL)
        return wf_null();
    if (type == SQLITE_INTEGER)
        return wf_int(arena, sqlite3_column_int64(statement, column));
    if (type == SQLITE_FLOAT) {
        const double number = sqlite3_column_double(statement, column);
        return isfinite(number) ? wf_float(arena, number)
                                : wf_string(arena, number > 0 ? "Infinity" : "-Infinity");
    }
    const unsigned char *bytes = type == SQLITE_TEXT ? sqlite3_column_text(statement, column)
                                                     : sqlite3_column_blob(statement, column);
    const struct wf_str text = {bytes ? (const char *)bytes : "",
                                bytes ? (size_t)sqlite3_column_bytes(statement, column) : 0};
    if (type == SQLITE_TEXT)
        return wf_utf8_valid_length(text) == text.len ? wf_string_n(arena, text) : NULL;
    char *hex = wf_arena_alloc(arena, BASE16_ENCODE_LENGTH(text.len) + 1, 1);
    base16_encode_update(hex, text.len, bytes);
    return wf_string_borrowed(arena, wf_str_of(hex));
}

static bool keep_row(struct wf_rows *rows, sqlite3_stmt *statement, const struct wf_value **cells) {
    const int count = (int)wf_count(rows->columns);
    size_t bytes = 0;
    for (int i = 0; i < count; i++) {
        const int type = sqlite3_column_type(statement, i);
        bytes += type == SQLITE_TEXT   ? (size_t)sqlite3_column_bytes(statement, i)
                 : type == SQLITE_BLOB ? 2 * (size_t)sqlite3_column_bytes(statement, i)
                                       : sizeof(int32_t);
    }
    if (!wf_rows_afford(rows, bytes))
        return false;
    for (int i = 0; i < count; i++) {
        if ((cells[i] = cell(rows->call->arena, statement, i)))
            continue;
        wf_error_set(rows->call->err, WF_ERR_OUTPUT, "it is not UTF-8 text");
        wf_error_hint(rows->call->err, "select its hex(), or leave that column or row out");
        return wf_rows_blame(rows, (size_t)i);
    }
    wf_rows_add(rows, cells);
    return true;
}

/* Without `rows`, what it gives is dropped. */
static bool step_through(const struct session *session, const struct wf_bound_statement *bound,
                         sqlite3_stmt *statement, struct wf_rows *rows) {
    struct wf_arena *arena = session->call->arena;
    for (size_t i = 0; i < bound->count; i++)
        if (bind_value(arena, statement, (int)i + 1, bound->values[i].value) != SQLITE_OK)
            return fail(session, bound);
    const size_t count = (size_t)sqlite3_column_count(statement);
    const char **names = WF_NEW_ARRAY(arena, const char *, count + 1);
    const struct wf_value **cells = WF_NEW_ARRAY(arena, const struct wf_value *, count + 1);
    for (size_t i = 0; i < count; i++)
        names[i] = sqlite3_column_name(statement, (int)i);
    if (rows && count)
        wf_rows_name(rows, names, count);
    const int64_t changed_before = sqlite3_total_changes64(session->db);
    int code;
    while ((code = sqlite3_step(statement)) == SQLITE_ROW)
        if (rows && count && !keep_row(rows, statement, cells))
            return false;
    if (rows && sqlite3_total_changes64(session->db) != changed_before)
        rows->changed = sqlite3_changes64(session->db);
    return code == SQLITE_DONE || fail(session, bound);
}

static bool run_statement(const struct session *session, const struct wf_statement *source,
                          struct wf_rows *rows) {
    const struct wf_bound_statement bound =
        wf_statement_bind(session->call, source, WF_DIALECT_SQLITE);
    sqlite3_stmt *statement = NULL;
    const char *rest = NULL;
    if (sqlite3_prepare_v2(session->db, bound.text, -1, &statement, &rest) != SQLITE_OK)
        return fail(session, &bound);
    const bool ok =
        statement && !*rest
            ? step_through(session, &bound, statement, rows)
            : WF_FAIL(session->call->err, WF_ERR_TOOL, "cannot tell where a statement ends%s",
                      wf_statement_place(session->call, &bound, (size_t)(rest - bound.text)));
    sqlite3_finalize(statement);
    return ok;
}

/* It is stored, so its fields keep their meaning. */
static const struct wf_value *leave_receipt(const struct session *session) {
    struct wf_arena *arena = session->call->arena;
    const long long now = wf_wall_ms();
    const char *token = wf_random_hex(arena, TOKEN_DIGITS);
    bool had_table;
    if (!has_receipts(session, &had_table) ||
        !execute(session, wf_format(arena,
                                    "CREATE TABLE IF NOT EXISTS " RECEIPTS "(time INTEGER,"
                                    " token TEXT, PRIMARY KEY(time, token)) WITHOUT ROWID;"
                                    " DELETE FROM " RECEIPTS " WHERE time < %lld;"
                                    " INSERT INTO " RECEIPTS " VALUES (%lld, '%s')",
                                    now - receipt_life_ms, now, token)))
        return NULL;
    return WF_OBJECT_OF(arena, {"file", wf_string(arena, session->path)},
                        {"time", wf_int(arena, now)}, {"token", wf_string(arena, token)},
                        {"had_table", wf_bool(had_table)});
}

static enum wf_answer commit(const struct session *session, const struct wf_value *output) {
    const struct wf_sql_call *call = session->call;
    const struct wf_value *receipt = NULL;
    if ((wf_commit_is_tracked(call->dispatch) && !(receipt = leave_receipt(session))) ||
        !wf_commit_announce(call->dispatch, receipt, output, call->err))
        return WF_ANSWER_FAILURE;
    if (execute(session, "COMMIT"))
        return WF_ANSWER_SUCCESS;
    wf_error_prefix(call->err, "at COMMIT: ");
    return sqlite3_get_autocommit(session->db) ? WF_ANSWER_NONE : WF_ANSWER_FAILURE;
}

static enum wf_answer run(const struct wf_sql_call *call, const struct wf_value **output) {
    struct session session = {.call = call};
    struct wf_rows rows = {.call = call};
    bool ok = begin(&session, wf_sql_writes(call));
    if (ok) {
        sqlite3_set_authorizer(session.db, authorize, NULL);
        for (size_t i = 0; ok && i < call->statements.count; i++)
            ok = run_statement(&session, &call->statements.items[i],
                               i + 1 == call->statements.count ? &rows : NULL);
        sqlite3_set_authorizer(session.db, NULL, NULL);
    }
    *output = ok ? wf_rows_output(&rows) : NULL;
    const enum wf_answer answer = !ok                   ? WF_ANSWER_FAILURE
                                  : wf_sql_writes(call) ? commit(&session, *output)
                                                        : WF_ANSWER_SUCCESS;
    wf_sqlite_close(session.db);
    return answer;
}

static bool find_receipt(const struct session *session, const struct wf_value *receipt,
                         bool *found) {
    const struct wf_sql_call *call = session->call;
    const long long time = wf_get_int(receipt, "time", 0);
    const char *token = wf_get_text(receipt, "token");
    bool has_table;
    if (!token || !wf_text_equal(wf_get_text(receipt, "file"), session->path))
        return WF_FAIL(call->err, WF_ERR_TOOL, "`url` now leads to another database");
    if (!has_receipts(session, &has_table))
        return false;
    if (!has_table)
        return !wf_get_bool(receipt, "had_table", true) ||
               WF_FAIL(call->err, WF_ERR_TOOL, "its table _wfrun_commits is gone");
    return has_row(session,
                   wf_format(call->arena,
                             "SELECT 1 FROM " RECEIPTS " WHERE time = %lld AND token = '%s'", time,
                             token),
                   found) &&
           (*found || time >= wf_wall_ms() - receipt_life_ms ||
            WF_FAIL(call->err, WF_ERR_TOOL, "the call is older than _wfrun_commits remembers"));
}

static enum wf_answer inquire(const struct wf_sql_call *call, const struct wf_value *receipt) {
    struct session session = {.call = call};
    bool found = false;
    const bool knows = begin(&session, false) && find_receipt(&session, receipt, &found);
    wf_sqlite_close(session.db);
    return !knows ? WF_ANSWER_NONE : found ? WF_ANSWER_SUCCESS : WF_ANSWER_FAILURE;
}

const struct wf_database wf_sqlite = {run, inquire};
