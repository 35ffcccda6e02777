#include "table/sql/window.h"

#include "common/cpu.h"
#include "table/sql/store.h"
#include "table/sql/sum.h"

#include <stdlib.h>

enum { PEERS_IN_MEMORY = 1 << 20 };

struct source {
    const struct wf_sql_input *input;
    struct wf_sql_plan plan;
    struct wf_runs runs[WF_MAX_THREADS];
    size_t run_count;
    bool looks_ahead; /* some frame ends with the last row that sorts the same as this one */
};

struct table {
    sqlite3_vtab base;
    const struct source *source;
};

struct frame {
    struct wf_sql_sum sum;
    struct wf_sql_value *ring; /* of a moving frame: its values, by row number */
};

struct cursor {
    sqlite3_vtab_cursor base;
    const struct source *source;
    struct wf_arena arena;
    struct wf_merge merge;        /* at the next row that nothing has seen */
    struct wf_buf row;            /* the first of the peers */
    struct wf_scratch later;      /* the others, where a frame looks ahead */
    struct wf_run_reader pending; /* of those */
    bool in_later, ended;
    struct wf_sql_value *values; /* by column */
    struct frame *frames;        /* by measure */
    int64_t row_number, rank, dense_rank, rowid;
    struct wf_error err;
};

static inline uint32_t size_at(const char *at) {
    uint32_t size;
    memcpy(&size, at, sizeof size);
    return size;
}

static inline const char *key_of(const char *record) { return record + sizeof(struct wf_run_head); }

static inline bool are_peers(const char *a, const char *b) {
    const size_t size = wf_run_head(a).key_size;
    return size == wf_run_head(b).key_size &&
           memcmp(key_of(a), key_of(b), size - WF_LINE_BYTES) == 0;
}

static inline bool share_partition(const char *a, const char *b) {
    const size_t size = size_at(key_of(a) + wf_run_head(a).key_size);
    return size == size_at(key_of(b) + wf_run_head(b).key_size) &&
           memcmp(key_of(a), key_of(b), size) == 0;
}

static inline void read_values(struct cursor *cursor, const char *record) {
    const struct wf_columns columns = cursor->source->plan.keys;
    const char *at = key_of(record) + wf_run_head(record).key_size + sizeof(uint32_t);
    for (size_t i = 0; i < columns.count; i++) {
        struct wf_sql_value *value = &cursor->values[columns.items[i]];
        value->type = (unsigned char)*at++;
        if (value->type == SQLITE_TEXT) {
            value->text = (struct wf_str){at + sizeof(uint32_t), size_at(at)};
            at = value->text.ptr + value->text.len;
        } else if (value->type != SQLITE_NULL) {
            memcpy(&value->integer, at, sizeof value->integer);
            at += sizeof value->integer;
        }
    }
}

static inline struct wf_sql_value term_of(const struct cursor *cursor,
                                          const struct wf_sql_measure *measure) {
    const struct wf_sql_value one = {SQLITE_INTEGER, .integer = 1};
    if (measure->column < 0)
        return one;
    const struct wf_sql_value value = cursor->values[measure->column];
    if (measure->figure == WF_SQL_COUNT)
        return value.type == SQLITE_NULL ? value : one;
    return measure->factor < 0 ? value : wf_sql_product(value, cursor->values[measure->factor]);
}

/* Adds the values that were read to the frames that look ahead, or to the others. */
static inline bool add_to_frames(struct cursor *cursor, bool ahead) {
    const struct wf_sql_plan *plan = &cursor->source->plan;
    bool fits = true;
    for (size_t i = 0; i < plan->measure_count; i++) {
        const struct wf_sql_measure *measure = &plan->measures[i];
        if ((measure->frame == WF_FRAME_TO_PEERS) != ahead || measure->figure >= WF_SQL_ROW_NUMBER)
            continue;
        struct frame *frame = &cursor->frames[i];
        const struct wf_sql_value term = term_of(cursor, measure);
        if (frame->ring) {
            struct wf_sql_value *oldest = &frame->ring[cursor->row_number % (measure->frame + 1)];
            if (cursor->row_number > measure->frame + 1 && oldest->type != SQLITE_NULL)
                fits &= wf_sql_sum_add(&frame->sum, *oldest, -1);
            *oldest = term;
        }
        fits &= term.type == SQLITE_NULL || wf_sql_sum_add(&frame->sum, term, 1);
    }
    return fits || WF_FAIL(&cursor->err, WF_ERR_INPUT, WF_SUM_TOO_LARGE);
}

static bool look_ahead(struct cursor *cursor) {
    struct wf_merge *merge = &cursor->merge;
    if (!add_to_frames(cursor, true))
        return false;
    if (!merge->record || !are_peers(cursor->row.data, merge->record))
        return true;
    if (cursor->later.written)
        wf_scratch_free(&cursor->later);
    cursor->later.pending.length = 0;
    do {
        read_values(cursor, merge->record);
        wf_buf_add(&cursor->later.pending, merge->record, wf_run_head(merge->record).size);
        if (!add_to_frames(cursor, true) ||
            !wf_scratch_spill(&cursor->later, PEERS_IN_MEMORY, &cursor->err) ||
            !wf_merge_advance(merge, &cursor->err))
            return false;
    } while (merge->record && are_peers(cursor->row.data, merge->record));
    read_values(cursor, cursor->row.data);
    return wf_run_start(&cursor->pending, &cursor->later, 0, wf_scratch_size(&cursor->later),
                        &cursor->err);
}

static bool take_from_merge(struct cursor *cursor) {
    const char *const record = cursor->merge.record;
    cursor->ended = !record;
    if (!record)
        return true;
    const bool continues = cursor->row.length && share_partition(cursor->row.data, record);
    if (!continues) {
        cursor->row_number = cursor->dense_rank = 0;
        for (size_t i = 0; i < cursor->source->plan.measure_count; i++)
            cursor->frames[i].sum = (struct wf_sql_sum){0};
    }
    if (!continues || cursor->source->looks_ahead || !are_peers(cursor->row.data, record)) {
        cursor->rank = cursor->row_number + 1;
        cursor->dense_rank++;
    }
    cursor->row.length = 0;
    wf_buf_add(&cursor->row, record, wf_run_head(record).size);
    read_values(cursor, cursor->row.data);
    return wf_merge_advance(&cursor->merge, &cursor->err) &&
           (!cursor->source->looks_ahead || look_ahead(cursor));
}

static bool advance(struct cursor *cursor) {
    if (cursor->in_later && !wf_run_advance(&cursor->pending, &cursor->err))
        return false;
    cursor->in_later = cursor->pending.record != NULL;
    if (cursor->in_later)
        read_values(cursor, cursor->pending.record);
    else if (!take_from_merge(cursor))
        return false;
    cursor->row_number++;
    cursor->rowid++;
    return cursor->ended || add_to_frames(cursor, false);
}

static int report(const struct cursor *cursor) {
    sqlite3_free(cursor->base.pVtab->zErrMsg);
    cursor->base.pVtab->zErrMsg = sqlite3_mprintf("%s", cursor->err.message);
    return SQLITE_ERROR;
}

static int next(sqlite3_vtab_cursor *base) {
    return advance((struct cursor *)base) ? SQLITE_OK : report((struct cursor *)base);
}

static int start(sqlite3_vtab_cursor *base, int index, const char *index_name, int count,
                 sqlite3_value **values) {
    (void)index, (void)index_name, (void)count, (void)values;
    struct cursor *cursor = (struct cursor *)base;
    cursor->row.length = 0;
    cursor->pending.record = NULL;
    cursor->in_later = false;
    return wf_merge_start(&cursor->merge, cursor->source->runs, cursor->source->run_count,
                          &cursor->err)
               ? next(base)
               : report(cursor);
}

static int has_ended(sqlite3_vtab_cursor *base) { return ((struct cursor *)base)->ended; }

static void give_measure(const struct cursor *cursor, sqlite3_context *context, size_t at) {
    const struct wf_sql_sum *sum = &cursor->frames[at].sum;
    const enum wf_sql_figure figure = cursor->source->plan.measures[at].figure;
    if (figure == WF_SQL_SUM)
        wf_sql_give_sum(context, sum);
    else if (figure == WF_SQL_TOTAL)
        wf_sql_give_total(context, sum);
    else if (figure == WF_SQL_AVG)
        wf_sql_give_avg(context, sum);
    else
        sqlite3_result_int64(context, figure == WF_SQL_COUNT        ? sum->count
                                      : figure == WF_SQL_ROW_NUMBER ? cursor->row_number
                                      : figure == WF_SQL_RANK       ? cursor->rank
                                                                    : cursor->dense_rank);
}

static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
    const struct cursor *cursor = (struct cursor *)base;
    const size_t width = wf_table_width(cursor->source->input->table);
    if ((size_t)column >= width) {
        give_measure(cursor, context, (size_t)column - width);
        return SQLITE_OK;
    }
    const struct wf_sql_value *value = &cursor->values[column];
    if (value->type == SQLITE_INTEGER)
        sqlite3_result_int64(context, value->integer);
    else if (value->type == SQLITE_FLOAT)
        sqlite3_result_double(context, value->real);
    else if (value->type == SQLITE_TEXT) // NOLINTNEXTLINE(performance-no-int-to-ptr)
        sqlite3_result_text(context, value->text.ptr, (int)value->text.len, SQLITE_TRANSIENT);
    return SQLITE_OK;
}

static int give_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid) {
    *rowid = ((struct cursor *)base)->rowid;
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **out) {
    struct cursor *cursor = wf_calloc(1, sizeof *cursor);
    const struct source *source = cursor->source = ((struct table *)table)->source;
    const struct wf_sql_plan *plan = &source->plan;
    cursor->values =
        WF_NEW_ARRAY(&cursor->arena, struct wf_sql_value, wf_table_width(source->input->table));
    cursor->frames = WF_NEW_ARRAY(&cursor->arena, struct frame, plan->measure_count);
    for (size_t i = 0; i < plan->measure_count; i++)
        if (plan->measures[i].frame >= 0)
            cursor->frames[i].ring = WF_NEW_ARRAY(&cursor->arena, struct wf_sql_value,
                                                  (size_t)plan->measures[i].frame + 1);
    *out = &cursor->base;
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base) {
    struct cursor *cursor = (struct cursor *)base;
    wf_merge_free(&cursor->merge);
    wf_buf_free(&cursor->row);
    wf_buf_free(&cursor->pending.window);
    wf_scratch_free(&cursor->later);
    wf_arena_release(&cursor->arena);
    free(cursor);
    return SQLITE_OK;
}

static int choose_index(sqlite3_vtab *table, sqlite3_index_info *choice) {
    (void)table;
    choice->estimatedCost = 1e6;
    choice->estimatedRows = 1 << 20; /* what SQLite takes any table to have */
    return SQLITE_OK;
}

static int connect_table(sqlite3 *db, void *context, int count, const char *const *arguments,
                         sqlite3_vtab **out, char **message) {
    (void)count, (void)arguments, (void)message;
    const struct source *source = context;
    struct wf_buf sql = {0};
    wf_buf_puts(&sql, "CREATE TABLE t");
    wf_sql_put_columns(&sql, source->input);
    for (size_t i = 0; i < source->plan.measure_count; i++)
        wf_buf_printf(&sql, ", " WF_ADDED_COLUMN "%zu HIDDEN", i);
    wf_buf_putc(&sql, ')');
    const int code = sqlite3_declare_vtab(db, wf_buf_text(&sql));
    wf_buf_free(&sql);
    if (code != SQLITE_OK)
        return code;
    struct table *table = wf_calloc(1, sizeof *table);
    table->source = source;
    *out = &table->base;
    return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *table) {
    free(table);
    return SQLITE_OK;
}

static void free_source(void *object) {
    struct source *source = object;
    for (size_t i = 0; i < source->run_count; i++)
        wf_runs_free(&source->runs[i]);
    free(source);
}

bool wf_sql_window_table(sqlite3 *db, const struct wf_sql_input *input,
                         const struct wf_sql_plan *plan, const struct wf_runs *runs, size_t count,
                         struct wf_error *err) {
    static const sqlite3_module module = {.xCreate = connect_table,
                                          .xConnect = connect_table,
                                          .xBestIndex = choose_index,
                                          .xDisconnect = disconnect_table,
                                          .xDestroy = disconnect_table,
                                          .xOpen = open_cursor,
                                          .xClose = close_cursor,
                                          .xFilter = start,
                                          .xNext = next,
                                          .xEof = has_ended,
                                          .xColumn = give_column,
                                          .xRowid = give_rowid};
    struct source *source = wf_calloc(1, sizeof *source);
    *source = (struct source){.input = input, .plan = *plan, .run_count = count};
    memcpy(source->runs, runs, count * sizeof *runs);
    for (size_t i = 0; i < plan->measure_count; i++)
        source->looks_ahead |= plan->measures[i].frame == WF_FRAME_TO_PEERS;
    struct wf_buf sql = {0};
    wf_sql_put_name(&sql, "DROP TABLE ", input->name);
    wf_sql_put_name(&sql, "; CREATE VIRTUAL TABLE ", input->name);
    wf_buf_puts(&sql, " USING wf_window");
    const bool made =
        sqlite3_create_module_v2(db, "wf_window", &module, source, free_source) == SQLITE_OK &&
        sqlite3_exec(db, wf_buf_text(&sql), NULL, NULL, NULL) == SQLITE_OK;
    wf_buf_free(&sql);
    return made || wf_sql_failed(db, err);
}
