/* data.query: loads what a statement needs of its tables into a temporary database, and runs it. */
#include "table/tools/tools.h"

#include "table/read/reader.h"
#include "table/sql/dialect.h"
#include "table/sql/functions.h"
#include "table/sql/load.h"
#include "table/sql/store.h"
#include "table/sql/sum.h"
#include "table/tools/query_save.h"

#include <strings.h>

enum { ROWS_BESIDE_FILE = 10 };

static void mark_read(const struct wf_sql_input *input, const char *name) {
    for (size_t i = 0; i < input->table->width; i++)
        input->is_read[i] |= !name || strcasecmp(name, input->table->names[i]) == 0;
}

static int note_read(void *context, int action, const char *table, const char *column,
                     const char *database, const char *trigger) {
    (void)database, (void)trigger;
    const struct wf_sql_statement *statement = context;
    for (size_t i = 0; action == SQLITE_READ && i < statement->input_count; i++)
        if (strcasecmp(table, statement->inputs[i].name) == 0)
            mark_read(&statement->inputs[i], column);
    const bool reads = action == SQLITE_READ || action == SQLITE_SELECT ||
                       action == SQLITE_FUNCTION || action == SQLITE_RECURSIVE;
    return reads ? SQLITE_OK : SQLITE_IGNORE;
}

/* SQLite does not tell which columns these two kinds of join compare. */
static void note_joined(const struct wf_sql_statement *statement) {
    for (const struct wf_token *token = statement->tokens.from; token < statement->tokens.to;
         token++) {
        const bool is_listed = token->within && wf_token_is(token->within - 1, "USING");
        for (size_t i = 0; i < statement->input_count; i++)
            if (is_listed || wf_token_is(token, "NATURAL"))
                mark_read(&statement->inputs[i], is_listed ? token->text : NULL);
    }
}

/* Compiles the statement on the empty tables, so a mistake in it shows before any loading. */
static bool find_read_columns(struct wf_sql_statement *statement, struct wf_query query,
                              struct wf_error *err) {
    sqlite3_stmt *compiled = NULL;
    sqlite3_db_config(statement->db, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    sqlite3_set_authorizer(statement->db, note_read, statement);
    const bool compiles =
        sqlite3_prepare_v2(statement->db, statement->text, -1, &compiled, NULL) == SQLITE_OK;
    if (!compiles)
        wf_sql_failed(statement->db, err);
    sqlite3_finalize(compiled);
    sqlite3_set_authorizer(statement->db, NULL, NULL);
    if (!compiles) {
        wf_query_run(statement->arena, statement->db, &query, err); /* for its better message */
        wf_sql_advise(statement, err);
        return false;
    }
    if (strlen(statement->text) < query.sql.len)
        return WF_FAIL(err, WF_ERR_INPUT, "`sql` holds a NUL");
    statement->tokens = wf_sql_tokens(statement->arena, statement->text);
    note_joined(statement);
    return wf_sql_check_calls(statement, err);
}

static bool add_input(struct wf_sql_statement *statement, const char *name,
                      const struct wf_value *args, struct wf_error *err) {
    for (size_t i = 0; i < statement->input_count; i++)
        if (strcasecmp(statement->inputs[i].name, name) == 0)
            return WF_FAIL(err, WF_ERR_INPUT, "two tables are called '%s'", name);
    struct wf_sql_input input = {.name = name};
    if (!wf_sql_input_open(statement->arena, args, &input, err))
        return false;
    WF_APPEND(statement->arena, statement->inputs, statement->input_count, input);
    return wf_sql_create_table(statement->db, &input, 0, err);
}

/* Another table is a path, or an object of reading options with a path. */
static bool open_inputs(struct wf_sql_statement *statement, const struct wf_value *args,
                        struct wf_error *err) {
    const struct wf_value *others = wf_get(args, "tables");
    if (!add_input(statement, "data", args, err))
        return false;
    for (size_t i = 0; wf_is(others, WF_OBJECT) && i < others->count; i++) {
        const struct wf_value *other = others->members[i].value;
        other = wf_text(other) ? WF_OBJECT_OF(statement->arena, {"path", other}) : other;
        other = wf_with(statement->arena, other, "skip_unreadable",
                        wf_or_null(wf_get(args, "skip_unreadable")));
        if (!add_input(statement, others->members[i].key.ptr, other, err))
            return false;
    }
    return true;
}

static void take_report(struct wf_table *first, const struct wf_sql_input *input) {
    const struct wf_table *table = input->table;
    struct wf_object_builder report = {.arena = first->arena};
    wf_table_report(table, &report);
    const struct wf_value *notes = wf_get(wf_object_done(&report), "notes");
    for (size_t i = 0; i < notes->count; i++)
        wf_table_note(first, "table '%s': %s", input->name, wf_text(notes->items[i]));
    first->unreadable.count += table->unreadable.count - (int64_t)table->unreadable.kept;
    for (size_t i = 0; i < table->unreadable.kept; i++)
        wf_problems_add(&first->unreadable, table->unreadable.items[i].line,
                        wf_format(first->arena, "in table '%s', %s", input->name,
                                  table->unreadable.items[i].reason));
}

/* By column, with the name of any table but the first in front. `told` gets a sentence. */
static const struct wf_value *count_strays(const struct wf_sql_statement *statement,
                                           struct wf_buf *told) {
    struct wf_arena *arena = statement->arena;
    struct wf_object_builder strays = {.arena = arena};
    for (size_t at = 0; at < statement->input_count; at++) {
        const struct wf_sql_input *input = &statement->inputs[at];
        for (size_t i = 0; i < input->read.count; i++) {
            const struct wf_column_survey *column = &input->columns[input->read.items[i]];
            const int64_t count = wf_survey_invalid(column, input->rows);
            if (!count)
                continue;
            const char *name = at ? wf_format(arena, "%s.%s", input->name, column->number.name)
                                  : column->number.name;
            wf_object_put(&strays, name, wf_int(arena, count));
            wf_buf_printf(told, "%s %s that %s no %s in '%s'",
                          told->length ? "," : " Read as null:", wf_counted(arena, count, "value"),
                          count == 1 ? "is" : "are", wf_column_type_names[column->type], name);
        }
    }
    wf_buf_puts(told, told->length ? "." : "");
    return wf_object_done(&strays);
}

static const struct wf_value *describe(const struct wf_sql_statement *statement,
                                       const struct wf_value *result, const char *saved) {
    struct wf_arena *arena = statement->arena;
    struct wf_table *first = statement->inputs->table;
    for (size_t i = 1; i < statement->input_count; i++)
        take_report(first, &statement->inputs[i]);
    struct wf_object_builder output = {.arena = arena};
    struct wf_buf strays = {0};
    wf_object_put_all(&output, result);
    const struct wf_value *counts = count_strays(statement, &strays);
    /* A stored run's pinned toolspec that lacks this parameter admits neither of these fields. */
    if (wf_get(first->args, "skip_unreadable")) {
        wf_object_put(&output, "path", wf_or_null(wf_string(arena, saved)));
        wf_object_put(&output, "strays", counts);
    }
    const char *const rows = wf_counted(arena, wf_get_int(result, "count", 0), "row");
    wf_object_put(&output, "summary",
                  wf_stringf(arena, "%s%s%s",
                             saved ? wf_format(arena, "Saved %s as %s.", rows, wf_path_name(saved))
                                   : wf_get_text(result, "summary"),
                             wf_buf_finish(&strays, arena), wf_table_warning(first)));
    wf_table_report(first, &output);
    return wf_object_done(&output);
}

static void close_database(void *db) { sqlite3_close_v2(db); }

/* With no name, SQLite keeps it in memory until that grows, then in a temporary file. */
static bool open_database(struct wf_sql_statement *statement, struct wf_error *err) {
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); /* which takes a lock for each allocation */
    const int opened =
        sqlite3_open_v2("", &statement->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    sqlite3 *const db = statement->db;
    wf_arena_defer(statement->arena, close_database, db);
    const char *setup = "PRAGMA journal_mode = OFF; PRAGMA cache_size = -8000; BEGIN";
    return (opened == SQLITE_OK && wf_sql_use_exact_sums(db) && wf_sql_add_scalars(db) &&
            wf_sql_add_statistics(db) && sqlite3_exec(db, setup, NULL, NULL, NULL) == SQLITE_OK) ||
           wf_sql_failed(db, err);
}

const struct wf_value *wf_data_query(struct wf_kernel_call *call, struct wf_error *err) {
    const char *const sql = wf_get_text(call->args, "sql");
    const char *const save_as = wf_get_text(call->args, "save_as");
    struct wf_query query = {
        .sql = sql ? wf_get(call->args, "sql")->string : wf_str_of(""),
        .params = wf_get(call->args, "params"),
        .limit = wf_get_int(call->args, "limit", save_as ? ROWS_BESIDE_FILE : INT64_MAX),
        .timeout_ms = (int64_t)(wf_number(wf_get(call->args, "max_seconds"), 60) * 1000)};
    struct wf_sql_statement statement = {
        .arena = call->arena, .text = query.sql.ptr, .params = query.params};
    struct wf_saver *saver =
        save_as ? wf_saver_new(call->arena, call->artifacts, save_as, err) : NULL;
    if ((save_as && !saver) || !open_database(&statement, err) ||
        !open_inputs(&statement, call->args, err) || !find_read_columns(&statement, query, err))
        return NULL;
    const char *const planned = wf_sql_load(&statement, err);
    if (!planned)
        return NULL;
    query.sql = wf_str_of(planned);
    if (saver)
        query.sink = wf_saver_sink(saver);
    const struct wf_value *result = wf_query_run(call->arena, statement.db, &query, err);
    const char *const saved = result && saver ? wf_saver_finish(saver, err) : NULL;
    return result && (saved || !saver) ? describe(&statement, result, saved) : NULL;
}
