/* data.query: loads the columns that a statement reads into a temporary database, and runs it. */
#include "table/tools/tools.h"

#include "db/query.h"
#include "table/cell/spelling.h"
#include "table/read/reader.h"
#include "table/read/survey.h"
#include "table/tools/sql_sum.h"

#include <strings.h>

/* Starting a statement costs more than storing a narrow row. */
enum { ROWS_AT_ONCE = 32, MAX_COLUMNS_AT_ONCE = 30 };

struct input {
    const char *name;
    struct wf_table *table;
    bool *is_read; /* by column */
    struct wf_survey survey;
    sqlite3_stmt *insert_one, *insert_many;
    size_t many; /* rows */
};

struct loading {
    struct wf_arena *arena;
    sqlite3 *db;
    struct input *inputs;
    size_t count;
};

static bool failed(sqlite3 *db, struct wf_error *err) {
    return WF_FAIL(err, WF_ERR_INPUT, "cannot load the table into SQLite: %s", sqlite3_errmsg(db));
}

static void put_name(struct wf_buf *sql, const char *before, const char *name) {
    wf_buf_printf(sql, "%s\"", before);
    for (; *name; name++)
        wf_buf_add(sql, *name == '"' ? "\"\"" : name, *name == '"' ? 2 : 1);
    wf_buf_putc(sql, '"');
}

/* Before the survey, its columns have no types. */
static bool create_table(const struct loading *job, const struct input *input,
                         struct wf_error *err) {
    const int most = sqlite3_limit(job->db, SQLITE_LIMIT_COLUMN, -1);
    if (input->table->width > (size_t)most)
        return WF_FAIL(err, WF_ERR_INPUT,
                       "the table '%s' has %zu columns, and SQL takes at most %d", input->name,
                       input->table->width, most);
    struct wf_buf sql = {0};
    put_name(&sql, "DROP TABLE IF EXISTS ", input->name);
    put_name(&sql, "; CREATE TABLE ", input->name);
    for (size_t i = 0; i < input->table->width; i++) {
        const struct wf_column_survey *column =
            input->survey.columns ? &input->survey.columns[i] : NULL;
        put_name(&sql, i ? ", " : " (", input->table->names[i]);
        if (column && column->type != WF_COLUMN_EMPTY)
            wf_buf_puts(&sql, column->type != WF_COLUMN_NUMBER ? " TEXT"
                              : column->has_fractions          ? " REAL"
                                                               : " INTEGER");
    }
    wf_buf_puts(&sql, input->table->width ? ")" : " (column_1)");
    return sqlite3_exec(job->db, wf_buf_finish(&sql, job->arena), NULL, NULL, NULL) == SQLITE_OK ||
           failed(job->db, err);
}

static int note_read(void *context, int action, const char *table, const char *column,
                     const char *database, const char *trigger) {
    (void)database, (void)trigger;
    const struct loading *job = context;
    for (struct input *input = job->inputs;
         action == SQLITE_READ && input < job->inputs + job->count; input++) {
        const int index = wf_name_index(column, input->table->names, input->table->width);
        if (index >= 0 && strcasecmp(table, input->name) == 0)
            input->is_read[index] = true;
    }
    const bool reads = action == SQLITE_READ || action == SQLITE_SELECT ||
                       action == SQLITE_FUNCTION || action == SQLITE_RECURSIVE;
    return reads ? SQLITE_OK : SQLITE_IGNORE;
}

/* Compiles the statement on the empty tables, so a mistake in it shows before any loading. */
static bool find_read_columns(struct loading *job, const struct wf_query *query,
                              struct wf_error *err) {
    sqlite3_stmt *statement = NULL;
    sqlite3_set_authorizer(job->db, note_read, job);
    const bool compiled =
        sqlite3_prepare_v2(job->db, query->sql.ptr, -1, &statement, NULL) == SQLITE_OK;
    if (!compiled)
        failed(job->db, err);
    sqlite3_finalize(statement);
    sqlite3_set_authorizer(job->db, NULL, NULL);
    if (!compiled)
        wf_query_run(job->arena, job->db, query, err); /* for its better message */
    return compiled;
}

/* A cell that is not of its column's type stays as text. */
static void bind_cell(sqlite3_stmt *insert, int place, struct wf_column_survey *column,
                      const struct wf_row *row) {
    const struct wf_str text = row->cells[column->number.index];
    struct wf_decimal number;
    struct wf_date date;
    char buffer[WF_DATE_TEXT];
    if (column->type == WF_COLUMN_NUMBER &&
        wf_read_number(&column->number, row, &number) == WF_CELL_READ) {
        if (!number.scale && number.units == (int64_t)number.units)
            sqlite3_bind_int64(insert, place, (int64_t)number.units);
        else
            sqlite3_bind_double(insert, place, wf_decimal_double(number));
    } else if (column->type == WF_COLUMN_DATE &&
               (column->has_times || text.len != 10 || !wf_date_quick(text, &date.days)) &&
               wf_read_date(&column->date, row, &date) == WF_CELL_READ) {
        date.rest[date.rest[0] == '.' ? 1 + strspn(date.rest + 1, "0123456789") : 0] =
            '\0'; /* as written, in no zone */
        sqlite3_bind_text(insert, place, wf_date_text(&date, column->has_times, buffer).ptr, -1,
                          SQLITE_TRANSIENT); // NOLINT(performance-no-int-to-ptr)
    } else if (column->type == WF_COLUMN_TEXT ? text.len == 0 : wf_is_missing(text)) {
        sqlite3_bind_null(insert, place);
    } else {
        sqlite3_bind_text(insert, place, text.ptr, (int)text.len, SQLITE_STATIC);
    }
}

static bool insert_rows(void *context, const struct wf_row *rows, size_t count,
                        struct wf_error *err) {
    struct input *input = context;
    const struct wf_columns columns = input->survey.only;
    for (const struct wf_row *const end = rows + count; rows < end;) {
        const size_t taken = (size_t)(end - rows) < input->many ? 1 : input->many;
        sqlite3_stmt *insert = taken == 1 ? input->insert_one : input->insert_many;
        int place = 1;
        for (const struct wf_row *const stop = rows + taken; rows < stop; rows++)
            for (size_t i = 0; i < columns.count; i++)
                bind_cell(insert, place++, &input->survey.columns[columns.items[i]], rows);
        sqlite3_step(insert);
        if (sqlite3_reset(insert) != SQLITE_OK)
            return failed(sqlite3_db_handle(insert), err);
    }
    return true;
}

static bool survey_input(const struct loading *job, struct input *input, bool whole,
                         struct wf_error *err) {
    struct wf_table *table = input->table;
    size_t *items = WF_NEW_ARRAY(job->arena, size_t, table->width + 1), count = 0;
    for (size_t i = 0; i < table->width; i++)
        if (whole || input->is_read[i])
            items[count++] = i;
    input->survey.only = (struct wf_columns){items, count};
    if (!wf_survey_run(table, &input->survey, err) ||
        !wf_table_mostly_read(table, input->survey.rows, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        struct wf_column_survey *column = &input->survey.columns[items[i]];
        const int64_t invalid = wf_survey_invalid(column, input->survey.rows);
        if (!wf_settle_column(table, column, err))
            return false;
        if (invalid)
            wf_table_note(table,
                          "in column '%s', %lld of the values are not %ss and stay as text, which "
                          "sum and avg pass over",
                          column->number.name, (long long)invalid,
                          wf_column_type_names[column->type]);
    }
    return true;
}

static bool prepare_insert(const struct loading *job, const struct input *input, size_t rows,
                           sqlite3_stmt **insert, struct wf_error *err) {
    const struct wf_columns columns = input->survey.only;
    struct wf_buf sql = {0};
    put_name(&sql, "INSERT INTO ", input->name);
    for (size_t i = 0; i < columns.count; i++)
        put_name(&sql, i ? ", " : " (", input->table->names[columns.items[i]]);
    for (size_t i = 0; i < rows * columns.count; i++)
        wf_buf_puts(&sql, i == 0 ? ") VALUES (?" : i % columns.count ? ", ?" : "), (?");
    wf_buf_puts(&sql, columns.count ? ")" : " DEFAULT VALUES");
    return sqlite3_prepare_v2(job->db, wf_buf_finish(&sql, job->arena), -1, insert, NULL) ==
               SQLITE_OK ||
           failed(job->db, err);
}

static bool load(const struct loading *job, struct input *input, struct wf_error *err) {
    const struct wf_columns columns = input->survey.only;
    const struct wf_scan scan = {.visit_batch = insert_rows, .contexts = input, .columns = columns};
    input->many = columns.count && columns.count <= MAX_COLUMNS_AT_ONCE ? ROWS_AT_ONCE : 1;
    const bool done = prepare_insert(job, input, 1, &input->insert_one, err) &&
                      prepare_insert(job, input, input->many, &input->insert_many, err) &&
                      wf_table_scan(input->table, &scan, err);
    sqlite3_finalize(input->insert_one);
    sqlite3_finalize(input->insert_many);
    return done;
}

static bool add_input(struct loading *job, const char *name, const struct wf_value *args,
                      struct wf_error *err) {
    for (size_t i = 0; i < job->count; i++)
        if (strcasecmp(job->inputs[i].name, name) == 0)
            return WF_FAIL(err, WF_ERR_INPUT, "two tables are called '%s'", name);
    struct input input = {
        .name = name,
        .table = wf_table_open(&(struct wf_kernel_call){.arena = job->arena, .args = args}, err)};
    if (!input.table)
        return false;
    input.is_read = WF_NEW_ARRAY(job->arena, bool, input.table->width + 1);
    WF_APPEND(job->arena, job->inputs, job->count, input);
    return create_table(job, &input, err);
}

/* Another table is a path, or an object of reading options with a path. */
static bool open_inputs(struct loading *job, const struct wf_value *args, struct wf_error *err) {
    const struct wf_value *others = wf_get(args, "tables");
    if (!add_input(job, "data", args, err))
        return false;
    for (size_t i = 0; wf_is(others, WF_OBJECT) && i < others->count; i++) {
        const struct wf_value *other = others->members[i].value;
        other = wf_text(other) ? WF_OBJECT_OF(job->arena, {"path", other}) : other;
        other = wf_with(job->arena, other, "skip_unreadable",
                        wf_or_null(wf_get(args, "skip_unreadable")));
        if (!add_input(job, others->members[i].key.ptr, other, err))
            return false;
    }
    return true;
}

static bool load_inputs(struct loading *job, const char *sql, struct wf_error *err) {
    /* SQLite does not tell which columns these two kinds of join compare. */
    const bool whole = strcasestr(sql, "using") || strcasestr(sql, "natural");
    struct wf_table *first = job->inputs->table;
    for (struct input *input = job->inputs; input < job->inputs + job->count; input++) {
        const struct wf_table *table = input->table;
        if (!survey_input(job, input, whole, err) || !create_table(job, input, err) ||
            !load(job, input, err)) {
            if (table != first)
                wf_error_prefix(err, "table '%s': ", input->name);
            return false;
        }
        if (table == first)
            continue;
        struct wf_object_builder report = {.arena = job->arena};
        wf_table_report(table, &report);
        const struct wf_value *notes = wf_get(wf_object_done(&report), "notes");
        for (size_t i = 0; i < notes->count; i++)
            wf_table_note(first, "table '%s': %s", input->name, wf_text(notes->items[i]));
        first->unreadable.count += table->unreadable.count - (int64_t)table->unreadable.kept;
        for (size_t i = 0; i < table->unreadable.kept; i++)
            wf_problems_add(&first->unreadable, table->unreadable.items[i].line,
                            wf_format(job->arena, "in table '%s', %s", input->name,
                                      table->unreadable.items[i].reason));
    }
    return sqlite3_exec(job->db, "COMMIT", NULL, NULL, NULL) == SQLITE_OK || failed(job->db, err);
}

static void close_database(void *db) { sqlite3_close(db); }

/* With no name, SQLite keeps it in memory until that grows, then in a temporary file. */
static bool open_database(struct loading *job, struct wf_error *err) {
    const int opened =
        sqlite3_open_v2("", &job->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    wf_arena_defer(job->arena, close_database, job->db);
    const char *setup = "PRAGMA journal_mode = OFF; PRAGMA cache_size = -8000; BEGIN";
    return (opened == SQLITE_OK && wf_sql_use_exact_sums(job->db) &&
            sqlite3_exec(job->db, setup, NULL, NULL, NULL) == SQLITE_OK) ||
           failed(job->db, err);
}

const struct wf_value *wf_data_query(struct wf_kernel_call *call, struct wf_error *err) {
    const char *sql = wf_get_text(call->args, "sql");
    const struct wf_query query = {
        .sql = sql ? wf_get(call->args, "sql")->string : wf_str_of(""),
        .params = wf_get(call->args, "params"),
        .limit = wf_get_int(call->args, "limit", INT64_MAX),
        .timeout_ms = (int64_t)(wf_number(wf_get(call->args, "max_seconds"), 60) * 1000)};
    struct loading job = {.arena = call->arena};
    if (!open_database(&job, err) || !open_inputs(&job, call->args, err) ||
        !find_read_columns(&job, &query, err) || !load_inputs(&job, query.sql.ptr, err))
        return NULL;
    const struct wf_value *result = wf_query_run(call->arena, job.db, &query, err);
    if (!result)
        return NULL;
    struct wf_object_builder output = {.arena = call->arena};
    wf_object_put_all(&output, result);
    wf_object_put(&output, "summary",
                  wf_stringf(call->arena, "%s%s", wf_get_text(result, "summary"),
                             wf_table_warning(job.inputs->table)));
    wf_table_report(job.inputs->table, &output);
    return wf_object_done(&output);
}
