/* data.clean. The table is read once for each of: its duplicates, its averages, the new file. */
#include "table/tools/tools.h"

#include "base/compose.h"
#include "table/cell/spelling.h"
#include "table/tools/clean_plan.h"
#include "table/tools/csv_write.h"
#include "table/tools/spread.h"

#include <math.h>
#include <stdio.h>

enum verdict { KEPT, UNREADABLE, INCOMPLETE, DUPLICATE, VERDICT_COUNT };

/* A column's cell in the row in hand, and its running figures. */
struct cell {
    struct wf_str text; /* empty when it is missing */
    bool has_number;
    struct wf_decimal number, sum;
    int64_t summed, filled;
    char buffer[WF_DATE_TEXT], filling[WF_DECIMAL_TEXT];
};

struct cleaning {
    struct wf_arena *arena;
    struct wf_table *table;
    struct wf_clean_plan plan;
    struct cell *cells;
    char reason[WF_REASON_BYTES];

    struct wf_sorter *keys;
    struct wf_sorter *duplicates; /* `high` is the line, and `low` the line that it repeats */
    struct wf_record next_duplicate;
    struct wf_spreads spreads;

    struct wf_csv_writer *writer, *dropped_writer;
    const char *dropped_path;
    int64_t counts[VERDICT_COUNT];
};

static enum wf_cell read_date(const struct wf_column_plan *column, const struct wf_row *row,
                              struct cell *cell) {
    struct wf_date date;
    const bool with_time = column->survey->has_times;
    if (cell->text.len == (with_time ? 19 : 10) && wf_date_quick(cell->text, &date.days) &&
        (!with_time || cell->text.ptr[10] == ' '))
        return WF_CELL_READ;
    const enum wf_cell state = wf_read_date(&column->survey->date, row, &date);
    if (state == WF_CELL_READ)
        cell->text = wf_date_text(&date, with_time, cell->buffer);
    return state;
}

/* Beside decimal commas, 1.799 would be read back as a thousand and more; 1.7990 is not. */
static struct wf_str number_text(const struct wf_clean_plan *plan, struct wf_decimal number,
                                 char buffer[WF_DECIMAL_TEXT]) {
    if (plan->keeps_commas && number.scale == 3)
        wf_decimal_add(&number, &(struct wf_decimal){0, 4});
    return wf_decimal_text(number, buffer);
}

static enum wf_cell read_cell(const struct wf_clean_plan *plan, const struct wf_column_plan *column,
                              const struct wf_row *row, struct cell *cell) {
    cell->text = wf_cell_trim(row->cells[column->survey->number.index]);
    cell->has_number = false;
    if (column->rewritten && column->type == WF_COLUMN_DATE)
        return read_date(column, row, cell);
    if (column->rewritten || column->rule == WF_FILL_MEAN || column->rule == WF_FILL_MEDIAN) {
        const enum wf_cell state = wf_read_number(&column->survey->number, row, &cell->number);
        cell->has_number = state == WF_CELL_READ;
        if (cell->has_number)
            cell->text = number_text(plan, cell->number, cell->buffer);
        return state == WF_CELL_INVALID && !column->rewritten ? WF_CELL_READ : state;
    }
    const bool takes_markers = column->type != WF_COLUMN_TEXT && column->rule != WF_KEEP;
    return (takes_markers ? wf_is_missing(cell->text) : !cell->text.len) ? WF_CELL_MISSING
                                                                         : WF_CELL_READ;
}

/* Fills `cells`, or `reason`. */
static enum verdict read_row(struct cleaning *job, const struct wf_row *row) {
    enum verdict verdict = KEPT;
    for (size_t i = 0; i < job->plan.width; i++) {
        const struct wf_column_plan *column = &job->plan.columns[i];
        const enum wf_cell state = read_cell(&job->plan, column, row, &job->cells[i]);
        if (state == WF_CELL_INVALID) {
            if (column->type == WF_COLUMN_DATE)
                wf_date_fault(&column->survey->date, row, job->reason);
            else
                wf_number_fault(&column->survey->number, row, job->reason);
            return UNREADABLE;
        }
        if (state == WF_CELL_MISSING)
            job->cells[i].text.len = 0;
        if (state == WF_CELL_MISSING && column->rule == WF_DROP && verdict == KEPT) {
            const char *name = wf_table_name(job->table, i);
            snprintf(job->reason, sizeof job->reason, "column '%.*s' has no value",
                     (int)wf_utf8_cut(wf_str_of(name), 100), name);
            verdict = INCOMPLETE;
        }
    }
    if (verdict == KEPT && job->next_duplicate.high == (uint64_t)row->line) {
        snprintf(job->reason, sizeof job->reason, "it repeats line %llu",
                 (unsigned long long)job->next_duplicate.low);
        wf_sorter_next(job->duplicates, &job->next_duplicate);
        return DUPLICATE;
    }
    return verdict;
}

static bool read_all(struct cleaning *job, wf_row_visitor *visit, struct wf_error *err) {
    if (job->duplicates) {
        wf_sorter_rewind(job->duplicates);
        wf_sorter_next(job->duplicates, &job->next_duplicate);
    }
    return wf_table_each(job->table, visit, job, err) &&
           (!job->duplicates || wf_sorter_check(job->duplicates, err));
}

/* Rows with no key at all are not duplicates of each other. */
static bool hash_row(void *context, const struct wf_row *row, struct wf_error *err) {
    (void)err;
    struct cleaning *job = context;
    if (read_row(job, row) != KEPT)
        return true;
    struct wf_record key = {.tag = (uint64_t)row->line};
    bool has_key = false;
    for (size_t i = 0; i < job->plan.width; i++) {
        if (!job->plan.columns[i].is_key)
            continue;
        struct wf_str text = job->cells[i].text;
        if (job->cells[i].has_number && job->cells[i].number.scale) { /* 1.50 is 1.5 */
            while (text.ptr[text.len - 1] == '0')
                text.len--;
            text.len -= text.ptr[text.len - 1] == '.';
        }
        char buffer[WF_COMPOSED_BYTES];
        wf_record_hash(&key, wf_composed(text, buffer));
        has_key = has_key || (job->plan.columns[i].type == WF_COLUMN_TEXT ? text.len > 0
                                                                          : !wf_is_missing(text));
    }
    if (has_key)
        wf_sorter_add(job->keys, key);
    return true;
}

static bool find_duplicates(struct cleaning *job, struct wf_error *err) {
    struct wf_arena arena = {0};
    job->keys = wf_sorter_new(&arena, WF_SORTER_RECORDS);
    bool done = read_all(job, hash_row, err);
    job->duplicates = wf_sorter_new(job->arena, WF_SORTER_RECORDS);
    wf_sorter_rewind(job->keys);
    for (struct wf_record key, first = {0}; done && wf_sorter_next(job->keys, &key);) {
        if (first.tag && wf_record_same_key(&key, &first))
            wf_sorter_add(job->duplicates, (struct wf_record){.high = key.tag, .low = first.tag});
        else
            first = key;
    }
    done = done && wf_sorter_check(job->keys, err);
    wf_arena_release(&arena);
    return done;
}

static bool gather_numbers(void *context, const struct wf_row *row, struct wf_error *err) {
    struct cleaning *job = context;
    if (read_row(job, row) != KEPT)
        return true;
    for (size_t i = 0; i < job->plan.width; i++) {
        struct cell *cell = &job->cells[i];
        const enum wf_missing_rule rule = cell->has_number ? job->plan.columns[i].rule : WF_KEEP;
        if (rule == WF_FILL_MEDIAN)
            wf_spreads_add(&job->spreads, i, wf_decimal_double(cell->number), 1);
        if (rule == WF_FILL_MEAN && !wf_decimal_add(&cell->sum, &cell->number))
            return WF_FAIL(err, WF_ERR_INPUT, "the numbers of column '%s' are too large to add up",
                           wf_table_name(job->table, i));
        cell->summed += rule == WF_FILL_MEAN;
    }
    return true;
}

/* Of the rows that are kept. A column with no value at all stays empty. */
static bool find_averages(struct cleaning *job, struct wf_error *err) {
    job->spreads = wf_spreads_new(job->arena, job->plan.width);
    if (!read_all(job, gather_numbers, err) || !wf_spreads_finish(&job->spreads, err))
        return false;
    for (size_t i = 0; i < job->plan.width; i++) {
        struct cell *cell = &job->cells[i];
        const struct wf_spread *spread = &job->spreads.series[i];
        struct wf_decimal average;
        if (cell->summed)
            average = wf_decimal_divide(cell->sum, cell->summed, 4);
        else if (!spread->count || !wf_decimal_of_double(spread->quartiles[WF_MEDIAN], &average))
            continue;
        job->plan.columns[i].filling =
            number_text(&job->plan, wf_decimal_reduce(average), cell->filling);
    }
    return true;
}

static void write_header(const struct cleaning *job, struct wf_csv_writer *writer) {
    for (size_t i = 0; i < job->plan.width; i++)
        wf_csv_cell(writer, wf_str_of(wf_table_name(job->table, i)));
    wf_csv_end_row(writer);
}

static bool write_dropped(struct cleaning *job, const struct wf_row *row, struct wf_error *err) {
    if (!job->dropped_writer) {
        job->dropped_writer = wf_csv_create(job->arena, job->dropped_path, err);
        if (!job->dropped_writer)
            return false;
        wf_csv_cell(job->dropped_writer, wf_str_of("source_line"));
        wf_csv_cell(job->dropped_writer, wf_str_of("dropped_because"));
        write_header(job, job->dropped_writer);
    }
    char digits[WF_DECIMAL_TEXT];
    wf_csv_cell(job->dropped_writer, wf_decimal_text((struct wf_decimal){row->line, 0}, digits));
    wf_csv_cell(job->dropped_writer, wf_str_of(job->reason));
    for (size_t i = 0; i < job->plan.width; i++)
        wf_csv_cell(job->dropped_writer, row->cells[i]);
    wf_csv_end_row(job->dropped_writer);
    return true;
}

static bool write_row(void *context, const struct wf_row *row, struct wf_error *err) {
    struct cleaning *job = context;
    const enum verdict verdict = read_row(job, row);
    job->counts[verdict]++;
    if (verdict == UNREADABLE)
        wf_row_reject(row, "%s", job->reason);
    if (verdict != KEPT)
        return write_dropped(job, row, err);
    for (size_t i = 0; i < job->plan.width; i++) {
        struct cell *cell = &job->cells[i];
        const struct wf_column_plan *column = &job->plan.columns[i];
        const bool fills = !cell->text.len && column->rule > WF_DROP && column->filling.len;
        cell->filled += fills;
        wf_csv_cell(job->writer, fills ? column->filling : cell->text);
    }
    wf_csv_end_row(job->writer);
    return true;
}

static const struct wf_value *describe(const struct cleaning *job, const char *path) {
    struct wf_arena *arena = job->arena;
    const int64_t *counts = job->counts;
    const int64_t dropped =
        wf_table_unreadable(job->table) + counts[INCOMPLETE] + counts[DUPLICATE];
    const int64_t rows_in = counts[KEPT] + dropped;
    int64_t filled = 0;
    struct wf_object_builder fillings = {.arena = arena}, output = {.arena = arena};
    for (size_t i = 0; i < job->plan.width; i++) {
        filled += job->cells[i].filled;
        if (job->cells[i].filled)
            wf_object_put(
                &fillings, wf_table_name(job->table, i),
                WF_OBJECT_OF(arena, {"count", wf_int(arena, job->cells[i].filled)},
                             {"value", wf_string_n(arena, job->plan.columns[i].filling)}));
    }
    wf_object_put(&output, "summary",
                  wf_stringf(arena, "Kept %s of %s: removed %s and %s, and filled %s.%s",
                             wf_grouped(arena, counts[KEPT]), wf_counted(arena, rows_in, "row"),
                             wf_counted(arena, counts[DUPLICATE], "duplicate"),
                             wf_counted(arena, counts[INCOMPLETE], "incomplete row"),
                             wf_counted(arena, filled, "cell"), wf_table_warning(job->table)));
    wf_object_put(&output, "path", wf_string(arena, path));
    wf_object_put(&output, "rows_in", wf_int(arena, rows_in));
    wf_object_put(&output, "rows_out", wf_int(arena, counts[KEPT]));
    wf_object_put(
        &output, "dropped_pct",
        wf_float(arena, rows_in ? round((double)dropped * 10000 / (double)rows_in) / 100 : 0));
    wf_object_put(&output, "dropped_path",
                  job->dropped_writer ? wf_string(arena, job->dropped_path) : wf_null());
    wf_object_put(&output, "duplicates", wf_int(arena, counts[DUPLICATE]));
    wf_object_put(&output, "incomplete", wf_int(arena, counts[INCOMPLETE]));
    wf_object_put(&output, "filled", wf_int(arena, filled));
    wf_object_put(&output, "fillings", wf_object_done(&fillings));
    wf_table_report(job->table, &output);
    return wf_object_done(&output);
}

const struct wf_value *wf_data_clean(struct wf_kernel_call *call, struct wf_error *err) {
    struct cleaning job = {.arena = call->arena, .table = wf_table_open(call, err)};
    if (!job.table || !wf_clean_plan_make(call, job.table, &job.plan, err))
        return NULL;
    job.cells = WF_NEW_ARRAY(call->arena, struct cell, job.plan.width + 1);
    if ((job.plan.dedupes && !find_duplicates(&job, err)) ||
        (job.plan.averages && !find_averages(&job, err)))
        return NULL;
    const char *path = wf_table_output_path(job.table, call->artifacts, "clean");
    job.dropped_path = wf_table_output_path(job.table, call->artifacts, "dropped");
    job.writer = wf_csv_create(call->arena, path, err);
    if (!job.writer)
        return NULL;
    write_header(&job, job.writer);
    if (!read_all(&job, write_row, err) || !wf_csv_finish(job.writer, err) ||
        (job.dropped_writer && !wf_csv_finish(job.dropped_writer, err)))
        return NULL;
    /* How much loss is too much is for the caller to say, but nothing left is a mistake. */
    const bool enough = job.counts[KEPT]
                            ? wf_table_all_read(job.table, err)
                            : wf_table_mostly_read(job.table, job.counts[INCOMPLETE], err);
    return enough ? describe(&job, path) : NULL;
}
