#include "table/sql/store.h"

#include "table/sql/plan.h"

#include <pthread.h>

/* Starting a statement costs more than storing a narrow row. */
enum { ROWS_AT_ONCE = 32, VALUES_AT_ONCE = 999, BYTES_AT_ONCE = 1 << 20 };

struct wf_sql_store {
    struct wf_columns columns;
    size_t added, row_values, many;
    bool in_order;
    pthread_mutex_t lock; /* over the database */
    sqlite3_stmt *insert_one, *insert_many;
};

struct wf_sql_writer {
    struct wf_sql_store *store;
    struct wf_column_survey *readers;
    struct wf_sql_value *values;
    size_t count;
    struct wf_buf texts; /* of the values, one after the other */
    char apart[64];      /* from the next thread's counter */
};

bool wf_sql_failed(sqlite3 *db, struct wf_error *err) {
    return WF_FAIL(err, WF_ERR_INPUT, "cannot load the table into SQLite: %s", sqlite3_errmsg(db));
}

static bool execute(sqlite3 *db, struct wf_buf *sql, struct wf_error *err) {
    const int code = sqlite3_exec(db, wf_buf_text(sql), NULL, NULL, NULL);
    wf_buf_free(sql);
    return code == SQLITE_OK || wf_sql_failed(db, err);
}

bool wf_sql_create_table(sqlite3 *db, const struct wf_sql_input *input, size_t added,
                         struct wf_error *err) {
    const int most = sqlite3_limit(db, SQLITE_LIMIT_COLUMN, -1);
    if (wf_table_width(input->table) > (size_t)most)
        return WF_FAIL(err, WF_ERR_INPUT,
                       "the table '%s' has %zu columns, and SQL takes at most %d", input->name,
                       wf_table_width(input->table), most);
    struct wf_buf sql = {0};
    wf_sql_put_name(&sql, "DROP TABLE IF EXISTS ", input->name);
    wf_sql_put_name(&sql, "; CREATE TABLE ", input->name);
    wf_sql_put_columns(&sql, input);
    for (size_t i = 0; i < added; i++)
        wf_buf_printf(&sql, ", " WF_ADDED_COLUMN "%zu", i);
    wf_buf_putc(&sql, ')');
    return execute(db, &sql, err);
}

static bool prepare_insert(sqlite3 *db, const struct wf_sql_input *input,
                           const struct wf_sql_store *store, size_t rows, sqlite3_stmt **insert) {
    struct wf_buf sql = {0};
    wf_sql_put_name(&sql, "INSERT INTO ", input->name);
    wf_buf_puts(&sql, store->in_order ? "" : " (_rowid_");
    for (size_t i = 0; i < store->columns.count; i++)
        wf_sql_put_name(&sql, i || !store->in_order ? ", " : " (",
                        wf_table_name(input->table, store->columns.items[i]));
    for (size_t i = 0; i < store->added; i++)
        wf_buf_printf(&sql, ", " WF_ADDED_COLUMN "%zu", i);
    for (size_t i = 0; i < rows * store->row_values; i++)
        wf_buf_puts(&sql, i == 0 ? ") VALUES (?" : i % store->row_values ? ", ?" : "), (?");
    wf_buf_puts(&sql, store->row_values ? ")" : " DEFAULT VALUES");
    const int code = sqlite3_prepare_v2(db, wf_buf_text(&sql), -1, insert, NULL);
    wf_buf_free(&sql);
    return code == SQLITE_OK;
}

static void close_store(void *object) {
    struct wf_sql_store *store = object;
    sqlite3_finalize(store->insert_one);
    sqlite3_finalize(store->insert_many);
}

struct wf_sql_store *wf_sql_store_open(struct wf_arena *arena, sqlite3 *db,
                                       const struct wf_sql_input *input, size_t added,
                                       bool in_order, struct wf_error *err) {
    struct wf_sql_store *store = WF_NEW(arena, struct wf_sql_store);
    const size_t row_values = !in_order + input->read.count + added;
    *store = (struct wf_sql_store){
        .columns = input->read,
        .added = added,
        .row_values = row_values,
        .many = row_values && row_values * ROWS_AT_ONCE <= VALUES_AT_ONCE ? ROWS_AT_ONCE : 1,
        .in_order = in_order,
        .lock = PTHREAD_MUTEX_INITIALIZER};
    wf_arena_defer(arena, close_store, store);
    if (!wf_sql_create_table(db, input, added, err))
        return NULL;
    if (prepare_insert(db, input, store, 1, &store->insert_one) &&
        prepare_insert(db, input, store, store->many, &store->insert_many))
        return store;
    wf_sql_failed(db, err);
    return NULL;
}

static void free_texts(void *texts) { wf_buf_free(texts); }

struct wf_sql_writer *wf_sql_writer_new(struct wf_arena *arena, struct wf_sql_store *store,
                                        struct wf_column_survey *readers) {
    struct wf_sql_writer *writer = WF_NEW(arena, struct wf_sql_writer);
    writer->store = store;
    writer->readers = readers;
    writer->values = WF_NEW_ARRAY(arena, struct wf_sql_value, store->many * store->row_values + 1);
    wf_arena_defer(arena, free_texts, &writer->texts);
    return writer;
}

static void bind(sqlite3_stmt *insert, int place, const struct wf_sql_value *value,
                 const char **text) {
    if (value->type == SQLITE_INTEGER) {
        sqlite3_bind_int64(insert, place, value->integer);
    } else if (value->type == SQLITE_FLOAT) {
        sqlite3_bind_double(insert, place, value->real);
    } else if (value->type == SQLITE_NULL) {
        sqlite3_bind_null(insert, place);
    } else {
        if (value->type == SQLITE_TEXT)
            sqlite3_bind_text(insert, place, *text, (int)value->text.len, SQLITE_STATIC);
        else
            sqlite3_bind_blob(insert, place, *text, (int)value->text.len, SQLITE_STATIC);
        *text += value->text.len;
    }
}

bool wf_sql_flush(struct wf_sql_writer *writer, struct wf_error *err) {
    struct wf_sql_store *store = writer->store;
    const size_t rows = writer->count == store->many ? store->many : 1;
    sqlite3_stmt *insert = rows == 1 ? store->insert_one : store->insert_many;
    const struct wf_sql_value *value = writer->values;
    const char *text = wf_buf_text(&writer->texts);
    bool done = true;
    pthread_mutex_lock(&store->lock);
    for (; done && writer->count; writer->count -= rows) {
        for (size_t place = 1; place <= rows * store->row_values; place++)
            bind(insert, (int)place, value++, &text);
        sqlite3_step(insert);
        done = sqlite3_reset(insert) == SQLITE_OK || wf_sql_failed(sqlite3_db_handle(insert), err);
    }
    pthread_mutex_unlock(&store->lock);
    wf_buf_truncate(&writer->texts, 0);
    return done;
}

static struct wf_sql_value keep(struct wf_sql_writer *writer, struct wf_sql_value value) {
    if (value.type == SQLITE_TEXT || value.type == SQLITE_BLOB)
        wf_buf_add(&writer->texts, value.text.ptr, value.text.len);
    return value;
}

bool wf_sql_write(struct wf_sql_writer *writer, const struct wf_row *row,
                  const struct wf_sql_value *added, struct wf_error *err) {
    const struct wf_sql_store *store = writer->store;
    struct wf_sql_value *value = writer->values + writer->count++ * store->row_values;
    char buffer[WF_DATE_TEXT];
    if (!store->in_order)
        *value++ = (struct wf_sql_value){SQLITE_INTEGER, .integer = row->line};
    for (size_t i = 0; i < store->columns.count; i++)
        *value++ =
            keep(writer, wf_sql_cell(&writer->readers[store->columns.items[i]], row, buffer));
    for (size_t i = 0; i < store->added; i++)
        *value++ = keep(writer, added[i]);
    return (writer->count < store->many && writer->texts.length < BYTES_AT_ONCE) ||
           wf_sql_flush(writer, err);
}
