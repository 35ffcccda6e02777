#include "db/query.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/map.h"

#include <math.h>
#include <nettle/base16.h>
#include <strings.h>

enum {
    MAX_VALUE_BYTES = 64 << 20, /* of a value that SQL reads or makes */
    MAX_RESULT_BYTES = 64 << 20,
    MAX_ROWS = 1000000,
    CELL_OVERHEAD_BYTES = 12,
    STEPS_PER_CLOCK_CHECK = 10000,
    MAX_SUMMARY_BYTES = 300,
    POURED_AT_ONCE = 64 << 10,
};

struct guard {
    int64_t deadline;
    bool refused;
};

/* A read-only connection still allows ATTACH and VACUUM INTO, which writes a file. The first use of
 * a virtual table such as json_each asks to update the schema, but does not. */
static int authorize(void *context, int action, const char *first, const char *second,
                     const char *database, const char *view) {
    (void)database, (void)view;
    static const char *const pragmas[] = {"data_version",    "table_info", "table_xinfo",
                                          "table_list",      "index_list", "index_info",
                                          "foreign_key_list"};
    bool allowed = action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_RECURSIVE ||
                   (action == SQLITE_UPDATE && strcmp(first, "sqlite_master") == 0) ||
                   (action == SQLITE_FUNCTION && strcasecmp(second, "load_extension") != 0 &&
                    strcasecmp(second, "fts3_tokenizer") != 0);
    for (size_t i = 0; action == SQLITE_PRAGMA && i < WF_COUNT(pragmas); i++)
        allowed |= strcasecmp(first, pragmas[i]) == 0;
    ((struct guard *)context)->refused |= !allowed;
    return allowed ? SQLITE_OK : SQLITE_DENY;
}

static int is_late(void *context) {
    return wf_monotonic_ms() > ((const struct guard *)context)->deadline;
}

static void hint_schema(sqlite3 *db, struct wf_error *err) {
    static const char sql[] =
        "SELECT group_concat(name || '(' || (SELECT group_concat(c.name, ', ') "
        "FROM pragma_table_info(t.name) c) || ')', '; ') FROM (SELECT name, type FROM "
        "sqlite_master UNION ALL SELECT name, type FROM sqlite_temp_master) t "
        "WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite^_%' ESCAPE '^'";
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(db, sql, -1, &statement, NULL) == SQLITE_OK &&
        sqlite3_step(statement) == SQLITE_ROW) {
        const char *tables = (const char *)sqlite3_column_text(statement, 0);
        wf_error_hint(err, "the tables are: %s", tables ? tables : "none");
    }
    sqlite3_finalize(statement);
}

static bool refuse(struct wf_error *err) {
    wf_error_set(err, WF_ERR_INPUT, "`sql` may only read");
    wf_error_hint(err,
                  "write one SELECT; a change needs a `sql` tool of your own with `risk: write`");
    return false;
}

static bool fail(sqlite3 *db, const struct guard *guard, struct wf_error *err) {
    const int code = sqlite3_errcode(db);
    if (guard->refused)
        return refuse(err);
    if (code == SQLITE_INTERRUPT) {
        wf_error_set(err, WF_ERR_TIMEOUT, "the query ran past its time limit");
        wf_error_hint(err, "narrow it with WHERE, and check that each JOIN has its ON");
        return false;
    }
    wf_error_set(err, WF_ERR_INPUT, "the query failed: %s", sqlite3_errmsg(db));
    if (code == SQLITE_BUSY)
        wf_error_hint(err, "another program is writing to the database; try again later");
    else if (code == SQLITE_NOMEM || code == SQLITE_TOOBIG)
        wf_error_hint(err, "select fewer or smaller values");
    else if (code == SQLITE_ERROR)
        hint_schema(db, err);
    return false;
}

/* A list or an object is bound as its JSON, for json_each. */
static int bind_value(struct wf_arena *arena, sqlite3_stmt *statement, int index,
                      const struct wf_value *value) {
    if (value->type == WF_NULL)
        return sqlite3_bind_null(statement, index);
    if (value->type == WF_BOOL || value->type == WF_INT)
        return sqlite3_bind_int64(statement, index,
                                  value->type == WF_BOOL ? value->boolean : value->integer);
    if (value->type == WF_FLOAT)
        return sqlite3_bind_double(statement, index, value->number);
    const struct wf_str text = wf_value_text(arena, value);
    return sqlite3_bind_text64(statement, index, text.ptr, text.len, SQLITE_STATIC, SQLITE_UTF8);
}

static bool bind_all(struct wf_arena *arena, sqlite3_stmt *statement, const struct wf_value *params,
                     struct wf_error *err) {
    const int places = sqlite3_bind_parameter_count(statement);
    bool ok = true;
    for (int index = 1; ok && index <= places; index++) {
        const char *name = sqlite3_bind_parameter_name(statement, index);
        const struct wf_value *value = wf_is(params, WF_OBJECT) && name
                                           ? wf_get(params, name + 1)
                                           : wf_at(params, (size_t)index - 1);
        name = name ? name : wf_format(arena, "?%d", index);
        if (!value)
            ok = WF_FAIL(err, WF_ERR_INPUT, "`params` has no value for %s", name);
        else if (bind_value(arena, statement, index, value) != SQLITE_OK)
            ok = WF_FAIL(err, WF_ERR_INPUT, "the value for %s is too large", name);
    }
    if (ok && wf_count(params) > (size_t)places)
        ok = WF_FAIL(err, WF_ERR_INPUT, "`params` has %s, but `sql` has %s",
                     wf_counted(arena, (int64_t)wf_count(params), "value"),
                     wf_counted(arena, places, "placeholder"));
    if (!ok)
        wf_error_hint(err,
                      "give a list for ?, or an object for :name; a placeholder takes no quotes");
    return ok;
}

/* A join may give two columns one name; the second becomes name_2, or the next number that no
 * column has as its own. */
static const struct wf_value *column_names(struct wf_arena *arena, sqlite3_stmt *statement) {
    const size_t count = (size_t)sqlite3_column_count(statement);
    const struct wf_value **names = WF_NEW_ARRAY(arena, const struct wf_value *, count + 1);
    struct wf_map uses = {.arena = arena};
    for (size_t i = 0; i < count; i++) {
        const char *written = sqlite3_column_name(statement, (int)i);
        names[i] = wf_string(arena, written ? written : "");
        wf_map_entry(&uses, names[i]->string);
    }
    for (size_t i = 0; i < count; i++) {
        const struct wf_str written = names[i]->string;
        for (long long copy; (copy = ++wf_map_entry(&uses, written)->number) > 1;) {
            names[i] = wf_stringf(arena, "%s_%lld", written.ptr, copy);
            if (!wf_map_find(&uses, names[i]->string))
                break;
        }
    }
    return wf_list(arena, names, count);
}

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
    const size_t length = bytes ? (size_t)sqlite3_column_bytes(statement, column) : 0;
    if (type == SQLITE_TEXT && bytes)
        return wf_string_n(arena, (struct wf_str){(const char *)bytes, length});
    char *hex = wf_arena_alloc(arena, 2 * length + 1, 1);
    base16_encode_update(hex, length, bytes);
    return wf_string(arena, hex);
}

static size_t row_bytes(sqlite3_stmt *statement, const struct wf_value *names) {
    size_t bytes = 0;
    for (int i = 0; i < (int)names->count; i++) {
        const int type = sqlite3_column_type(statement, i);
        bytes += names->items[i]->string.len + CELL_OVERHEAD_BYTES;
        if (type == SQLITE_TEXT || type == SQLITE_BLOB)
            bytes += (size_t)sqlite3_column_bytes(statement, i) * (type == SQLITE_BLOB ? 2 : 1);
    }
    return bytes;
}

static bool is_all_utf8(sqlite3_stmt *statement, size_t row, struct wf_error *err) {
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        if (sqlite3_column_type(statement, i) != SQLITE_TEXT)
            continue;
        const char *text = (const char *)sqlite3_column_text(statement, i);
        const size_t length = (size_t)sqlite3_column_bytes(statement, i);
        if (text && wf_utf8_valid_length((struct wf_str){text, length}) < length) {
            wf_error_set(err, WF_ERR_OUTPUT, "row %zu: '%s' is not UTF-8 text", row + 1,
                         sqlite3_column_name(statement, i));
            wf_error_hint(err, "select its hex(), or leave that column or row out");
            return false;
        }
    }
    return true;
}

static const struct wf_value *summarize(struct wf_arena *arena, const struct wf_value *rows,
                                        const char *cut) {
    const char *count = wf_counted(arena, (int64_t)rows->count, "row");
    if (!rows->count)
        return wf_string(arena, "No rows.");
    return wf_stringf(arena, "%s%s: %s", count, cut, wf_json_brief(arena, rows, MAX_SUMMARY_BYTES));
}

/* NULL on failure. */
static const struct wf_value *read_row(struct wf_arena *arena, sqlite3_stmt *statement,
                                       const struct wf_value *names, size_t number,
                                       struct wf_error *err) {
    if (!is_all_utf8(statement, number, err))
        return NULL;
    struct wf_object_builder row = {.arena = arena};
    for (int i = 0; i < (int)names->count; i++)
        wf_object_put_n(&row, names->items[i]->string, cell(arena, statement, i));
    return wf_object_done(&row);
}

/* Gives the sink the rows that were read, and then the rest, from the one that `step` reached. */
static bool pour(const struct wf_query_sink *sink, sqlite3_stmt *statement, int step,
                 const struct wf_value *names, const struct wf_value *rows, size_t *count,
                 const struct guard *guard, struct wf_error *err) {
    bool done = sink->begin(sink->context, names, err);
    for (size_t i = 0; done && i < rows->count; i++)
        done = sink->take(sink->context, rows->items[i], err);
    struct wf_arena brief = {0};
    for (; done && step == SQLITE_ROW; step = sqlite3_step(statement)) {
        const struct wf_value *row = read_row(&brief, statement, names, (*count)++, err);
        done = row && sink->take(sink->context, row, err);
        if (brief.bytes > POURED_AT_ONCE)
            wf_arena_release(&brief);
    }
    wf_arena_release(&brief);
    return done && (step == SQLITE_DONE || fail(sqlite3_db_handle(statement), guard, err));
}

static const struct wf_value *fetch(struct wf_arena *arena, sqlite3_stmt *statement,
                                    const struct wf_query *query, const struct guard *guard,
                                    struct wf_error *err) {
    const struct wf_value *names = column_names(arena, statement);
    const int64_t limit = query->limit;
    struct wf_list_builder rows = {.arena = arena};
    size_t bytes = 0;
    int step;
    while ((step = sqlite3_step(statement)) == SQLITE_ROW && (int64_t)rows.count < limit &&
           rows.count < MAX_ROWS && (bytes += row_bytes(statement, names)) <= MAX_RESULT_BYTES) {
        const struct wf_value *row = read_row(arena, statement, names, rows.count, err);
        if (!row)
            return NULL;
        wf_list_add(&rows, row);
    }
    if (step != SQLITE_ROW && step != SQLITE_DONE) {
        fail(sqlite3_db_handle(statement), guard, err);
        return NULL;
    }
    if (step == SQLITE_ROW && (int64_t)rows.count < limit) {
        wf_error_set(err, WF_ERR_OUTPUT, "the result is larger than the limit of %s",
                     rows.count == MAX_ROWS ? wf_counted(arena, MAX_ROWS, "row")
                                            : wf_format_size(arena, MAX_RESULT_BYTES));
        wf_error_hint(err, "let SQL do the sums, select fewer columns or a substr() of long ones, "
                           "or read it in parts with LIMIT and OFFSET");
        return NULL;
    }
    const char *cut = step == SQLITE_ROW ? ", and more past `limit`" : "";
    const struct wf_value *list = wf_list_done(&rows);
    size_t count = list->count;
    if (query->sink.take && !pour(&query->sink, statement, step, names, list, &count, guard, err))
        return NULL;
    return WF_OBJECT_OF(
        arena, {"columns", names}, {"rows", list}, {"count", wf_int(arena, (int64_t)count)},
        {"truncated", wf_bool(step == SQLITE_ROW)}, {"summary", summarize(arena, list, cut)});
}

static bool prepare(sqlite3 *db, struct wf_str sql, const struct guard *guard,
                    sqlite3_stmt **statement, struct wf_error *err) {
    if (memchr(sql.ptr, '\0', sql.len) || sql.len > MAX_VALUE_BYTES)
        return WF_FAIL(err, WF_ERR_INPUT, "`sql` holds a NUL, or is too long");
    const char *rest = NULL;
    if (sqlite3_prepare_v2(db, sql.ptr, (int)sql.len, statement, &rest) != SQLITE_OK)
        return fail(db, guard, err);
    sqlite3_stmt *second = NULL;
    const int rest_length = (int)(sql.ptr + sql.len - rest);
    const bool alone =
        sqlite3_prepare_v2(db, rest, rest_length, &second, NULL) == SQLITE_OK && !second;
    sqlite3_finalize(second);
    if (!*statement || !alone) {
        wf_error_set(err, WF_ERR_INPUT, "`sql` must be exactly one statement");
        wf_error_hint(err, "make one call for each SELECT, or join them with UNION ALL");
        return false;
    }
    return sqlite3_stmt_readonly(*statement) || refuse(err);
}

const struct wf_value *wf_query_run(struct wf_arena *arena, sqlite3 *db,
                                    const struct wf_query *query, struct wf_error *err) {
    struct guard *guard = WF_NEW(arena, struct guard);
    guard->deadline = wf_monotonic_ms() + query->timeout_ms;
    sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    /* Else a misspelt "column" is silently a string. */
    sqlite3_db_config(db, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    sqlite3_limit(db, SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES);
    sqlite3_limit(db, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_set_authorizer(db, authorize, guard);
    sqlite3_progress_handler(db, STEPS_PER_CLOCK_CHECK, is_late, guard);
    sqlite3_stmt *statement = NULL;
    const struct wf_value *output = prepare(db, query->sql, guard, &statement, err) &&
                                            bind_all(arena, statement, query->params, err)
                                        ? fetch(arena, statement, query, guard, err)
                                        : NULL;
    sqlite3_finalize(statement);
    return output;
}
