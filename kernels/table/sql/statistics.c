#include "table/sql/functions.h"

#include "table/cell/decimal.h"
#include "table/read/sorter.h"

#include <math.h>
#include <stdlib.h>

enum { HELD_VALUES = 1 << 16 }; /* more go to a sorter, unless a window needs them at hand */

struct definition {
    const char *name;
    int arguments;
    double whole; /* what its second argument is a share of; for a deviation, 1 to leave out */
};

static bool read_number(sqlite3_value *value, double *number) {
    const int type = sqlite3_value_numeric_type(value);
    *number = sqlite3_value_double(value);
    return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

struct ranking {
    double *values, share;
    size_t count, capacity;
    bool has_share, is_sorted; /* once sorted, it is kept so */
    struct wf_arena arena;
    struct wf_sorter *sorter;
};

static bool read_share(sqlite3_context *context, struct ranking *ranking, sqlite3_value *value) {
    const struct definition *definition = sqlite3_user_data(context);
    double given = 1;
    const char *fault = NULL;
    if (value && (!read_number(value, &given) || given < 0 || given > definition->whole))
        fault = "percentile takes 0 to 100 after the column, and percentile_cont 0 to 1";
    else if (definition->whole > 1 && given > 0 && given < 1)
        fault =
            "percentile counts from 0 to 100: write percentile(x, 90), or percentile_cont(x, 0.9)";
    else if (ranking->has_share && ranking->share != given / definition->whole)
        fault = "a percentile must be the same in all rows of a group";
    if (fault)
        sqlite3_result_error(context, fault, -1);
    ranking->share = given / definition->whole;
    ranking->has_share = true;
    return !fault;
}

/* The first place whose value is not less. */
static size_t place_for(const struct ranking *ranking, double number) {
    size_t low = 0;
    for (size_t high = ranking->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (ranking->values[middle] < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void reserve(struct ranking *ranking, size_t count) {
    if (count <= ranking->capacity)
        return;
    ranking->capacity = count + count / 2 + 8;
    ranking->values = wf_realloc(ranking->values, ranking->capacity, sizeof *ranking->values);
}

static void rank_value(sqlite3_context *context, int count, sqlite3_value **values) {
    struct ranking *ranking = sqlite3_aggregate_context(context, sizeof *ranking);
    double number;
    if (!ranking || !read_share(context, ranking, count == 2 ? values[1] : NULL) ||
        !read_number(values[0], &number))
        return;
    if (ranking->count == HELD_VALUES && !ranking->is_sorted) {
        ranking->sorter = wf_sorter_new(&ranking->arena, WF_SORTER_RECORDS);
        for (size_t i = 0; i < ranking->count; i++)
            wf_sorter_add(ranking->sorter,
                          (struct wf_record){.high = wf_key_of_double(ranking->values[i])});
    }
    if (ranking->sorter) {
        wf_sorter_add(ranking->sorter, (struct wf_record){.high = wf_key_of_double(number)});
    } else {
        const size_t at = ranking->is_sorted ? place_for(ranking, number) : ranking->count;
        reserve(ranking, ranking->count + 1);
        memmove(ranking->values + at + 1, ranking->values + at,
                (ranking->count - at) * sizeof number);
        ranking->values[at] = number;
    }
    ranking->count++;
}

/* Reads the sorted values from `first` on into `values`, and ends the sorter. */
static bool drain(sqlite3_context *context, struct ranking *ranking, size_t first, size_t count) {
    struct wf_record record;
    struct wf_error err;
    reserve(ranking, count);
    wf_sorter_rewind(ranking->sorter);
    for (size_t i = 0; i < first + count && wf_sorter_next(ranking->sorter, &record); i++)
        if (i >= first)
            ranking->values[i - first] = wf_double_of_key(record.high);
    const bool is_whole = wf_sorter_check(ranking->sorter, &err);
    if (!is_whole)
        sqlite3_result_error(context, err.message, -1);
    wf_arena_release(&ranking->arena);
    ranking->sorter = NULL;
    return is_whole;
}

static int compare_doubles(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static bool sort(sqlite3_context *context, struct ranking *ranking) {
    if (!ranking->sorter && !ranking->is_sorted && ranking->count)
        qsort(ranking->values, ranking->count, sizeof *ranking->values, compare_doubles);
    ranking->is_sorted = true;
    return !ranking->sorter || drain(context, ranking, 0, ranking->count);
}

static void unrank_value(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    struct ranking *ranking = sqlite3_aggregate_context(context, 0);
    double number;
    if (!ranking || !read_number(values[0], &number) || !sort(context, ranking))
        return;
    const size_t at = place_for(ranking, number);
    if (at < ranking->count)
        memmove(ranking->values + at, ranking->values + at + 1,
                (--ranking->count - at) * sizeof number);
}

/* The line between the two nearest values, as a spreadsheet's PERCENTILE draws it. */
static void give_percentile(sqlite3_context *context, struct ranking *ranking, bool is_last) {
    if (!ranking || !ranking->count)
        return;
    const double place = ranking->share * (double)(ranking->count - 1);
    const double past = round((place - floor(place)) * 1e9) / 1e9;
    size_t at = (size_t)place;
    if (is_last && ranking->sorter) {
        if (!drain(context, ranking, at, 2))
            return;
        at = 0;
    } else if (!sort(context, ranking)) {
        return;
    }
    double number = ranking->values[at];
    struct wf_decimal rounded;
    if (past > 0 && ranking->values[at + 1] != number) {
        number += (ranking->values[at + 1] - number) * past;
        if (fabs(number) > 1e-3 && fabs(number) < 1e13 && wf_decimal_of_double(number, &rounded))
            number = wf_decimal_double(rounded); /* midway from 0.1 to 0.2 is 0.15 */
    }
    sqlite3_result_double(context, number);
}

static void show_percentile(sqlite3_context *context) {
    give_percentile(context, sqlite3_aggregate_context(context, 0), false);
}

static void end_percentile(sqlite3_context *context) {
    struct ranking *ranking = sqlite3_aggregate_context(context, 0);
    give_percentile(context, ranking, true);
    if (ranking) {
        free(ranking->values);
        wf_arena_release(&ranking->arena);
    }
}

#ifdef __SIZEOF_FLOAT128__
typedef __float128 quad;
#else
typedef long double quad;
#endif

/* Of the distances from the first value, so a small spread around a large mean is not lost. With
 * 113 bits, a large value leaves next to no trace when a moving frame drops it. */
struct __attribute__((packed, aligned(8))) moments {
    quad sum, squares;
    double first, largest_dropped;
    int64_t count;
};

static void change_moments(sqlite3_context *context, sqlite3_value *value, int sign) {
    struct moments *moments = sqlite3_aggregate_context(context, sizeof *moments);
    double number;
    if (!moments || !read_number(value, &number))
        return;
    if (!moments->count)
        *moments = (struct moments){.first = number};
    if (sign < 0)
        moments->largest_dropped = fmax(moments->largest_dropped, (double)moments->squares);
    const quad distance = (quad)number - moments->first, term = sign < 0 ? -distance : distance;
    moments->count += sign;
    moments->sum += term;
    moments->squares += term * distance;
}

static void add_moment(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    change_moments(context, values[0], 1);
}

static void remove_moment(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    change_moments(context, values[0], -1);
}

static void give_deviation(sqlite3_context *context) {
    const struct moments *moments = sqlite3_aggregate_context(context, 0);
    const struct definition *definition = sqlite3_user_data(context);
    const double freedom = moments ? (double)moments->count - definition->whole : 0;
    if (!moments || freedom <= 0)
        return;
    const double spread = (double)(moments->squares - moments->sum * moments->sum / moments->count);
    const bool is_trace = spread <= moments->largest_dropped * 1e-30;
    sqlite3_result_double(context, is_trace ? 0 : sqrt(spread / freedom));
}

bool wf_sql_add_statistics(sqlite3 *db) {
    static const struct definition percentiles[] = {
        {"median", 1, 2}, {"percentile", 2, 100}, {"percentile_cont", 2, 1}};
    static const struct definition deviations[] = {
        {"stddev", 1, 1}, {"stddev_samp", 1, 1}, {"stddev_pop", 1, 0}};
    bool added = true;
    for (const struct definition *it = percentiles; it < percentiles + WF_COUNT(percentiles); it++)
        added &= sqlite3_create_window_function(db, it->name, it->arguments, WF_SQL_PURE,
                                                (void *)it, rank_value, end_percentile,
                                                show_percentile, unrank_value, NULL) == SQLITE_OK;
    for (const struct definition *it = deviations; it < deviations + WF_COUNT(deviations); it++)
        added &= sqlite3_create_window_function(db, it->name, it->arguments, WF_SQL_PURE,
                                                (void *)it, add_moment, give_deviation,
                                                give_deviation, remove_moment, NULL) == SQLITE_OK;
    return added;
}
