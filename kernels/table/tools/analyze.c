/* data.analyze: statistics of each column. */
#include "table/tools/tools.h"

#include "base/buf.h"
#include "base/compose.h"
#include "base/map.h"
#include "table/cell/spelling.h"
#include "table/read/survey.h"
#include "table/tools/spread.h"

#include <math.h>

/* For the counts of text values, over all columns. Past it, only their number is kept. */
enum { TALLY_BYTES = 16 << 20, BYTES_PER_ENTRY = 160, SUMMARIZED_COLUMNS = 4 };

struct column {
    struct wf_column_survey *survey;
    bool unsettled, overflowed;
    struct wf_decimal sum;
    double mean, squares; /* Welford's */
    struct wf_map tally;
    size_t tally_bytes;
    int64_t untallied; /* distinct values */
    bool tally_is_full;
};

struct analysis {
    struct wf_arena *arena;
    struct wf_table *table;
    int64_t rows;
    struct column *columns;
    size_t count, tally_budget;
    struct wf_spreads spreads;
    struct wf_sorter *untallied;
};

static void add_text(struct analysis *job, size_t index, struct wf_str text) {
    struct column *column = &job->columns[index];
    char buffer[WF_COMPOSED_BYTES];
    text = wf_composed(wf_cell_trim(text), buffer);
    if (!text.len)
        return;
    if (column->tally_is_full && !wf_map_find(&column->tally, text)) {
        struct wf_record record = {.high = index, .tag = index};
        wf_record_hash(&record, text);
        wf_sorter_add(job->untallied, record);
    } else if (wf_map_entry(&column->tally, text)->number++ == 0) {
        column->tally_bytes += text.len + BYTES_PER_ENTRY;
        column->tally_is_full = column->tally_bytes > job->tally_budget;
    }
}

static void add_number(struct analysis *job, size_t index, const struct wf_decimal *number) {
    struct column *column = &job->columns[index];
    const double value = wf_decimal_double(*number), step = value - column->mean;
    wf_spreads_add(&job->spreads, index, value, 1);
    column->overflowed |= !wf_decimal_add(&column->sum, number);
    column->mean += step / (double)job->spreads.series[index].count;
    column->squares += step * (value - column->mean);
}

static bool visit(void *context, const struct wf_row *row, struct wf_error *err) {
    (void)err;
    struct analysis *job = context;
    for (size_t i = 0; i < job->count; i++) {
        struct wf_column_survey *survey = job->columns[i].survey;
        const struct wf_str text = row->cells[survey->number.index];
        struct wf_decimal number;
        struct wf_date date;
        if (job->columns[i].unsettled)
            continue;
        if (survey->type == WF_COLUMN_TEXT)
            add_text(job, i, text);
        else if (survey->type == WF_COLUMN_NUMBER &&
                 wf_read_number(&survey->number, row, &number) == WF_CELL_READ)
            add_number(job, i, &number);
        else if (survey->type == WF_COLUMN_DATE &&
                 (wf_date_quick(text, &date.days) ||
                  wf_read_date(&survey->date, row, &date) == WF_CELL_READ))
            wf_spreads_add(&job->spreads, i, date.days, 1);
    }
    return true;
}

static bool ranks_higher(const struct wf_map_entry *a, const struct wf_map_entry *b) {
    return a->number != b->number ? a->number > b->number : strcmp(a->key.ptr, b->key.ptr) < 0;
}

static const struct wf_value *commonest(struct wf_arena *arena, const struct wf_map *tally,
                                        size_t wanted) {
    struct wf_list_builder top = {.arena = arena};
    for (const struct wf_map_entry *last = NULL; top.count < wanted;) {
        const struct wf_map_entry *best = NULL;
        for (size_t i = 0; i < tally->capacity; i++) {
            const struct wf_map_entry *entry = &tally->entries[i];
            if (entry->key.ptr && (!last || ranks_higher(last, entry)) &&
                (!best || ranks_higher(entry, best)))
                best = entry;
        }
        if (!best)
            break;
        wf_list_add(&top, WF_OBJECT_OF(arena, {"value", wf_string_n(arena, best->key)},
                                       {"count", wf_int(arena, best->number)}));
        last = best;
    }
    return wf_list_done(&top);
}

static const struct wf_value *describe(const struct analysis *job, size_t index, size_t top) {
    static const char *const quartile_names[WF_QUARTILE_COUNT] = {"min", "q1", "median", "q3",
                                                                  "max"};
    struct wf_arena *arena = job->arena;
    const struct column *column = &job->columns[index];
    const struct wf_spread *spread = &job->spreads.series[index];
    const int64_t missing = wf_survey_missing(column->survey),
                  invalid = wf_survey_invalid(column->survey, job->rows);
    const bool numbers = spread->count && column->survey->type == WF_COLUMN_NUMBER;
    const bool dates = spread->count && !numbers, summed = numbers && !column->overflowed;
    struct wf_object_builder out = {.arena = arena};
    wf_object_put(&out, "name", wf_string(arena, column->survey->number.name));
    wf_object_put(&out, "type", wf_string(arena, wf_column_type_names[column->survey->type]));
    wf_object_put(&out, "count", wf_int(arena, job->rows - missing - invalid));
    wf_object_put(&out, "missing", wf_int(arena, missing));
    wf_object_put(&out, "invalid", wf_int(arena, invalid));
    if (!column->unsettled)
        wf_object_put(
            &out, "distinct",
            wf_int(arena, spread->distinct + (int64_t)column->tally.count + column->untallied));
    if (summed) {
        wf_object_put(&out, "sum", wf_decimal_value(arena, column->sum));
        wf_object_put(&out, "mean",
                      wf_figure(arena, wf_decimal_double(column->sum) / (double)spread->count, 12));
    }
    if (numbers && spread->count > 1)
        wf_object_put(&out, "stddev",
                      wf_figure(arena, sqrt(column->squares / (double)(spread->count - 1)), 10));
    for (size_t i = 0; numbers && i < WF_QUARTILE_COUNT; i++)
        wf_object_put(&out, quartile_names[i], wf_figure(arena, spread->quartiles[i], 15));
    if (dates) {
        wf_object_put(&out, "first",
                      wf_string(arena, wf_day_text(arena, (int32_t)spread->quartiles[WF_MIN])));
        wf_object_put(&out, "last",
                      wf_string(arena, wf_day_text(arena, (int32_t)spread->quartiles[WF_MAX])));
    }
    if (column->survey->type == WF_COLUMN_TEXT && !column->untallied)
        wf_object_put(&out, "top", commonest(arena, &column->tally, top));
    else if (column->untallied)
        wf_table_note(job->table,
                      "column '%s' has too many different values for `top`; data.query "
                      "can rank them",
                      column->survey->number.name);
    return wf_object_done(&out);
}

static const struct wf_value *summarize(const struct analysis *job) {
    struct wf_arena *arena = job->arena;
    struct wf_buf text = {0};
    wf_buf_printf(&text, "%s and %s", wf_counted(arena, job->rows, "row"),
                  wf_counted(arena, (int64_t)job->count, "column"));
    for (size_t i = 0, told = 0; i < job->count && told < SUMMARIZED_COLUMNS; i++) {
        const struct column *column = &job->columns[i];
        const double *quartiles = job->spreads.series[i].quartiles;
        if (column->survey->type == WF_COLUMN_NUMBER && !column->unsettled)
            wf_buf_printf(&text, "%s %s runs from %.15g to %.15g (median %.15g)",
                          told++ ? ";" : ":", column->survey->number.name, quartiles[WF_MIN],
                          quartiles[WF_MAX], quartiles[WF_MEDIAN]);
    }
    for (size_t i = 0, told = 0; i < job->count && told < SUMMARIZED_COLUMNS; i++) {
        const struct wf_column_survey *survey = job->columns[i].survey;
        const int64_t invalid = wf_survey_invalid(survey, job->rows);
        told += invalid > 0;
        if (invalid)
            wf_buf_printf(&text, "; the figures of %s leave out %s with no %s", survey->number.name,
                          wf_counted(arena, invalid, "cell"), wf_column_type_names[survey->type]);
    }
    return wf_stringf(arena, "%s.%s", wf_buf_finish(&text, arena), wf_table_warning(job->table));
}

/* A doubt fails the call only when the column was asked for by name. */
static bool prepare(struct analysis *job, const struct wf_survey *survey, struct wf_error *err) {
    job->rows = survey->rows;
    job->count = survey->only.items ? survey->only.count : wf_table_width(job->table);
    job->columns = WF_NEW_ARRAY(job->arena, struct column, job->count + 1);
    size_t texts = 0;
    for (size_t i = 0; i < job->count; i++) {
        struct column *column = &job->columns[i];
        column->survey = &survey->columns[survey->only.items ? survey->only.items[i] : i];
        column->tally.arena = job->arena;
        column->unsettled = !wf_settle_column(job->table, column->survey, err);
        if (column->unsettled && survey->only.items)
            return false;
        if (column->unsettled)
            wf_table_note(job->table, "%s, so it has no statistics; %s", err->message, err->hint);
        texts += column->survey->type == WF_COLUMN_TEXT;
    }
    job->tally_budget = TALLY_BYTES / (texts ? texts : 1);
    job->spreads = wf_spreads_new(job->arena, job->count);
    job->untallied = wf_sorter_new(job->arena, WF_SORTER_RECORDS);
    return true;
}

const struct wf_value *wf_data_analyze(struct wf_kernel_call *call, struct wf_error *err) {
    struct analysis job = {.arena = call->arena, .table = wf_table_open(call, err)};
    struct wf_survey survey = {0};
    const struct wf_value *names = wf_get(call->args, "columns");
    if (!job.table || (names && !wf_table_find_all(job.table, names, &survey.only, err)) ||
        !wf_survey_run(job.table, &survey, err) || !prepare(&job, &survey, err) ||
        !wf_table_scan(job.table,
                       &(struct wf_scan){.visit = visit, .contexts = &job, .columns = survey.only},
                       err) ||
        !wf_table_all_read(job.table, err) || !wf_spreads_finish(&job.spreads, err))
        return NULL;
    wf_sorter_rewind(job.untallied);
    for (struct wf_record record, last = {0}; wf_sorter_next(job.untallied, &record); last = record)
        job.columns[record.tag].untallied += !wf_record_same_key(&record, &last);
    if (!wf_sorter_check(job.untallied, err))
        return NULL;
    struct wf_list_builder columns = {.arena = call->arena};
    for (size_t i = 0; i < job.count; i++)
        wf_list_add(&columns, describe(&job, i, (size_t)wf_get_int(call->args, "top", 5)));
    struct wf_object_builder output = {.arena = call->arena};
    wf_object_put(&output, "summary", summarize(&job));
    wf_object_put(&output, "rows", wf_int(call->arena, job.rows));
    wf_object_put(&output, "columns", wf_list_done(&columns));
    wf_table_report(job.table, &output);
    return wf_object_done(&output);
}
