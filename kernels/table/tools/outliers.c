/* data.outliers: values far from the median, by the modified z-score of Iglewicz and Hoaglin.
 * Unlike the mean and the standard deviation, its yardstick is not bent by the outliers. */
#include "table/tools/tools.h"

#include "base/json.h"
#include "table/read/survey.h"
#include "table/tools/spread.h"

#include <math.h>
#include <stdlib.h>

enum { FEWEST_VALUES = 5, MAX_OUTLIERS = 100000 };

/* What turns each kind of deviation into the standard one, for normal data. */
static const double PER_MEDIAN_DEVIATION = 1.4826, PER_MEAN_DEVIATION = 1.2533;

struct outlier {
    int64_t line;
    double value, score;
    const struct wf_value *described;
};

struct search {
    struct wf_arena *arena;
    struct wf_table *table;
    const struct wf_value *given_rows;
    struct wf_number_column column;
    struct wf_columns label, conditions;
    struct wf_str *wanted; /* by each condition */
    struct wf_spreads values;
    double median, scale, threshold;
    int64_t count;
    struct outlier *kept; /* with room for twice the limit; in the end, the strongest first */
    size_t kept_count, limit;
    bool may_cut; /* the limit is the caller's */
    void (*take)(struct search *search, const struct wf_row *row, double value);
};

static bool visit(void *context, const struct wf_row *row, struct wf_error *err) {
    (void)err;
    struct search *search = context;
    for (size_t i = 0; i < search->conditions.count; i++)
        if (!wf_str_equal(row->cells[search->conditions.items[i]], search->wanted[i]))
            return true;
    struct wf_decimal number;
    char reason[WF_REASON_BYTES];
    const enum wf_cell cell = wf_read_number(&search->column, row, &number);
    if (cell == WF_CELL_INVALID)
        wf_row_reject(row, "%s", wf_number_fault(&search->column, row, reason));
    else if (cell == WF_CELL_READ)
        search->take(search, row, wf_decimal_double(number));
    return true;
}

static void take_value(struct search *search, const struct wf_row *row, double value) {
    (void)row;
    wf_spreads_add(&search->values, 0, value, 1);
}

static int by_line(const void *left, const void *right) {
    const struct outlier *a = left, *b = right;
    return (a->line > b->line) - (a->line < b->line);
}

static int strongest_first(const void *left, const void *right) {
    const double a = fabs(((const struct outlier *)left)->score);
    const double b = fabs(((const struct outlier *)right)->score);
    return a != b ? (a < b) - (a > b) : by_line(left, right);
}

static void keep_strongest(struct search *search) {
    qsort(search->kept, search->kept_count, sizeof *search->kept, strongest_first);
    if (search->kept_count > search->limit)
        search->kept_count = search->limit;
}

static void take_outlier(struct search *search, const struct wf_row *row, double value) {
    const double score = (value - search->median) / search->scale;
    if (fabs(score) <= search->threshold)
        return;
    search->count++;
    search->kept[search->kept_count++] = (struct outlier){row->line, value, score, NULL};
    if (search->kept_count == 2 * search->limit)
        keep_strongest(search);
}

static const struct wf_value *row_value(const struct search *search, const struct wf_row *row) {
    const struct wf_value *given = wf_at(search->given_rows, (size_t)row->line - 1);
    if (wf_is(given, WF_OBJECT))
        return given;
    struct wf_object_builder cells = {.arena = search->arena};
    for (size_t i = 0; i < wf_table_width(search->table); i++)
        wf_object_put(&cells, wf_table_name(search->table, i),
                      wf_string_n(search->arena, row->cells[i]));
    return wf_object_done(&cells);
}

/* `kept` is in the order of its lines meanwhile. */
static void describe_kept(struct search *search, const struct wf_row *row, double value) {
    struct wf_arena *arena = search->arena;
    struct outlier *outlier = bsearch(&(struct outlier){.line = row->line}, search->kept,
                                      search->kept_count, sizeof *outlier, by_line);
    if (!outlier)
        return;
    outlier->described = WF_OBJECT_OF(
        arena, {"line", wf_int(arena, row->line)},
        {"label",
         search->label.count ? wf_string_n(arena, row->cells[search->label.items[0]]) : wf_null()},
        {"value", wf_figure(arena, value, 15)},
        {"score", wf_float(arena, round(outlier->score * 100) / 100)},
        {"direction", wf_string(arena, outlier->score > 0 ? "high" : "low")},
        {"row", row_value(search, row)});
}

static bool read_with(struct search *search,
                      void (*take)(struct search *, const struct wf_row *, double),
                      struct wf_error *err) {
    search->take = take;
    struct wf_scan scan = {.visit = visit, .contexts = search};
    if (take != describe_kept && !search->conditions.count)
        scan.columns = (struct wf_columns){&search->column.index, 1};
    return wf_table_scan(search->table, &scan, err);
}

/* Where most values are equal, the median deviation is zero, and the mean one has to do. */
static bool find_scale(struct search *search, struct wf_error *err) {
    struct wf_spreads deviations = wf_spreads_new(search->arena, 1);
    double sum = 0;
    wf_sorter_rewind(search->values.sorter);
    for (struct wf_record record; wf_sorter_next(search->values.sorter, &record);) {
        const double deviation = fabs(wf_double_of_key(record.high) - search->median);
        wf_spreads_add(&deviations, 0, deviation, record.tag);
        sum += deviation * (double)record.tag;
    }
    if (!wf_sorter_check(search->values.sorter, err) || !wf_spreads_finish(&deviations, err))
        return false;
    const double middle = deviations.series->quartiles[WF_MEDIAN];
    search->scale = middle > 0 ? middle * PER_MEDIAN_DEVIATION
                               : sum / (double)deviations.series->count * PER_MEAN_DEVIATION;
    return true;
}

static bool list_outliers(struct search *search, struct wf_error *err) {
    const size_t values = (size_t)search->values.series->count;
    search->kept = WF_NEW_ARRAY(search->arena, struct outlier,
                                values < 2 * search->limit ? values : 2 * search->limit);
    if (!read_with(search, take_outlier, err))
        return false;
    if (search->count > MAX_OUTLIERS && !search->may_cut) {
        wf_error_set(err, WF_ERR_OUTPUT, "%lld values are unusual, and the limit is %d",
                     (long long)search->count, MAX_OUTLIERS);
        wf_error_hint(err, "raise `threshold`, or set `limit` to list only the furthest out");
        return false;
    }
    keep_strongest(search);
    qsort(search->kept, search->kept_count, sizeof *search->kept, by_line);
    if (search->kept_count && !read_with(search, describe_kept, err))
        return false;
    keep_strongest(search);
    return true;
}

static bool find_outliers(struct search *search, struct wf_error *err) {
    search->values = wf_spreads_new(search->arena, 1);
    if (!read_with(search, take_value, err) ||
        !wf_table_mostly_read(search->table, search->values.series->count, err) ||
        !wf_spreads_finish(&search->values, err))
        return false;
    search->median = search->values.series->quartiles[WF_MEDIAN];
    if (search->values.series->count < FEWEST_VALUES)
        return true;
    if (!find_scale(search, err))
        return false;
    return search->scale == 0 || list_outliers(search, err);
}

static bool read_arguments(struct search *search, const struct wf_value *args,
                           struct wf_error *err) {
    struct wf_arena *arena = search->arena;
    const struct wf_value *where = wf_get(args, "where");
    struct wf_list_builder names = {.arena = arena};
    search->wanted = WF_NEW_ARRAY(arena, struct wf_str, wf_count(where) + 1);
    for (size_t i = 0; wf_is(where, WF_OBJECT) && i < where->count; i++) {
        wf_list_add(&names, wf_string_n(arena, where->members[i].key));
        search->wanted[i] = wf_value_text(arena, where->members[i].value);
    }
    struct wf_survey survey = {0};
    if (!wf_table_find_all(search->table, wf_or_null(wf_get(args, "column")), &survey.only, err) ||
        !wf_table_find_all(search->table, wf_get(args, "label"), &search->label, err) ||
        !wf_table_find_all(search->table, wf_list_done(&names), &search->conditions, err) ||
        !wf_survey_run(search->table, &survey, err))
        return false;
    search->column = survey.columns[survey.only.items[0]].number;
    return wf_settle_numbers(search->table, &search->column, err);
}

static const struct wf_value *summarize(const struct search *search, int64_t checked) {
    struct wf_arena *arena = search->arena;
    const char *values = wf_counted(arena, checked, "value"),
               *warning = wf_table_warning(search->table);
    if (checked < FEWEST_VALUES)
        return wf_stringf(arena, "Only %s: it takes %d to tell what is unusual.%s", values,
                          FEWEST_VALUES, warning);
    if (!search->kept_count)
        return wf_stringf(arena, "Nothing unusual among %s of %s (median %.15g).%s", values,
                          search->column.name, search->median, warning);
    const char *label = wf_get_text(search->kept->described, "label");
    return wf_stringf(arena,
                      "%s unusual among %s of %s (median %.15g); the furthest out is %.15g (%s).%s",
                      wf_grouped(arena, search->count), values, search->column.name, search->median,
                      search->kept->value,
                      label ? wf_text_clip(arena, label, 60)
                            : wf_format(arena, "line %lld", (long long)search->kept->line),
                      warning);
}

const struct wf_value *wf_data_outliers(struct wf_kernel_call *call, struct wf_error *err) {
    struct wf_arena *arena = call->arena;
    struct search search = {.arena = arena,
                            .table = wf_table_open(call, err),
                            .given_rows = wf_get(call->args, "rows"),
                            .threshold = wf_number(wf_get(call->args, "threshold"), 3.5),
                            .limit = (size_t)wf_get_int(call->args, "limit", MAX_OUTLIERS),
                            .may_cut = wf_get(call->args, "limit") != NULL};
    if (!search.table)
        return NULL;
    const bool has_columns = wf_table_width(search.table) > 0; /* an empty list has none */
    if (has_columns && (!read_arguments(&search, call->args, err) || !find_outliers(&search, err)))
        return NULL;
    const int64_t checked = has_columns ? search.values.series->count : 0;
    const double reach = search.threshold * search.scale;
    struct wf_object_builder output = {.arena = arena};
    wf_object_put(&output, "summary", summarize(&search, checked));
    wf_object_put(&output, "count", wf_int(arena, search.count));
    struct wf_list_builder outliers = {.arena = arena};
    for (size_t i = 0; i < search.kept_count; i++)
        wf_list_add(&outliers, search.kept[i].described);
    wf_object_put(&output, "outliers", wf_list_done(&outliers));
    wf_object_put(&output, "checked", wf_int(arena, checked));
    wf_object_put(&output, "median", checked ? wf_figure(arena, search.median, 15) : wf_null());
    wf_object_put(&output, "low",
                  checked >= FEWEST_VALUES ? wf_figure(arena, search.median - reach, 8)
                                           : wf_null());
    wf_object_put(&output, "high",
                  checked >= FEWEST_VALUES ? wf_figure(arena, search.median + reach, 8)
                                           : wf_null());
    wf_table_report(search.table, &output);
    return wf_object_done(&output);
}
