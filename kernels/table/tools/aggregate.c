/* data.aggregate: the buckets as rows, with their changes and totals. */
#include "table/tools/tools.h"

#include "base/buf.h"
#include "base/map.h"
#include "table/cell/date.h"
#include "table/cell/spelling.h"
#include "table/read/folder.h"
#include "table/tools/aggregate_summary.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_ROWS = WF_MAX_BUCKET_ROWS, NEIGHBOURS = 4, FEWEST_NEIGHBOURS = 3 };

struct entry {
    const struct wf_bucket *bucket, *previous; /* the same group's, one period earlier */
    bool partial;
    double typical; /* NaN when there is none */
};

struct group {
    const struct wf_bucket *first; /* its buckets follow, in time order */
    size_t count;
    double size;
};

struct aggregation {
    struct wf_arena *arena;
    struct wf_table *table;
    struct wf_grouping grouping;
    struct wf_buckets buckets;
    struct group *groups;
    size_t group_count;
    struct entry *entries;
    size_t entry_count;
};

static bool find_factors(struct aggregation *job, const struct wf_value *value,
                         struct wf_error *err) {
    struct wf_columns *factors = &job->grouping.factors;
    if (wf_table_find_all(job->table, value, factors, err))
        return factors->count <= 2 ||
               WF_FAIL(err, WF_ERR_INPUT, "`value` takes one column, or two to multiply");
    const char *text = wf_text(value), *star = text ? strchr(text, '*') : NULL;
    if (!star)
        return false;
    const struct wf_str left = wf_str_trim((struct wf_str){text, (size_t)(star - text)});
    const struct wf_str right = wf_str_trim(wf_str_of(star + 1));
    return wf_table_find_all(
        job->table,
        WF_LIST_OF(job->arena, wf_string_n(job->arena, left), wf_string_n(job->arena, right)),
        factors, err);
}

static bool add_bounds(const struct aggregation *job, const struct wf_value *args,
                       const struct wf_value **where, struct wf_error *err) {
    struct wf_object_builder range = {.arena = job->arena};
    for (size_t i = 0; i < WF_BOUND_COUNT; i++)
        wf_object_put(&range, wf_bound_names[i], wf_get(args, wf_bound_names[i]));
    if (!range.count)
        return true;
    const struct wf_columns factors = job->grouping.factors;
    const char *column = factors.count == 1 ? wf_table_name(job->table, factors.items[0]) : NULL;
    if (!column || wf_get(*where, column)) {
        wf_error_set(err, WF_ERR_INPUT,
                     "`%s` needs `value` to be one column, which `where` does not name",
                     range.members[0].key.ptr);
        wf_error_hint(err, "to compare another column, use data.query");
        return false;
    }
    *where = wf_with(job->arena, *where, column, wf_object_done(&range));
    return true;
}

static bool read_grouping(struct aggregation *job, const struct wf_value *args,
                          struct wf_error *err) {
    struct wf_grouping *grouping = &job->grouping;
    const int period = wf_name_index(wf_get_text(args, "period"), wf_period_names, WF_PERIOD_COUNT);
    grouping->top = (size_t)wf_get_int(args, "top", INT64_MAX);
    grouping->period = period < 0 ? WF_MONTH : (enum wf_period)period;
    if (!find_factors(job, wf_get(args, "value"), err) ||
        !wf_table_find_all(job->table, wf_get(args, "date"), &grouping->date, err) ||
        !wf_table_find_all(job->table, wf_get(args, "by"), &grouping->by, err) ||
        !wf_table_find_all(job->table, wf_get(args, "distinct"), &grouping->distinct, err))
        return false;
    if (period >= 0 && !grouping->date.count) {
        wf_error_set(err, WF_ERR_INPUT, "`period` needs `date`, the column to take it from");
        wf_error_hint(err, "data.inspect lists the `date_columns`");
        return false;
    }
    const struct wf_value *where = wf_get(args, "where");
    if (!add_bounds(job, args, &where, err))
        return false;
    if (!wf_is(where, WF_OBJECT) || !where->count)
        return true;
    grouping->filter = wf_filter_new(job->arena, job->table, where, grouping->date, err);
    return grouping->filter != NULL;
}

/* Most of the table must be readable, and so must most of the rows that were asked for. */
static bool check_rows(const struct aggregation *job, struct wf_error *err) {
    const struct wf_buckets *buckets = &job->buckets;
    const int64_t counted = buckets->total.tally.count;
    const int64_t usable = counted + (buckets->wanted > 2 * counted ? 0 : buckets->unwanted);
    return wf_table_mostly_read(job->table, usable, err) &&
           (!job->grouping.filter || wf_filter_check_found(job->grouping.filter, err));
}

static int compare_text(struct wf_str a, struct wf_str b) {
    const int order = memcmp(a.ptr, b.ptr, a.len < b.len ? a.len : b.len);
    return order ? order : (a.len > b.len) - (a.len < b.len);
}

static int by_group_then_time(const void *left, const void *right) {
    const struct wf_bucket *a = left, *b = right;
    const int order = compare_text(a->group, b->group);
    return order ? order : a->period - b->period;
}

static int by_time_then_group(const void *left, const void *right) {
    const struct wf_bucket *a = ((const struct entry *)left)->bucket,
                           *b = ((const struct entry *)right)->bucket;
    return a->period != b->period ? a->period - b->period : compare_text(a->group, b->group);
}

static int largest_first(const void *left, const void *right) {
    const struct group *a = left, *b = right;
    return a->size != b->size ? (a->size < b->size) - (a->size > b->size)
                              : compare_text(a->first->group, b->first->group);
}

/* The figure that rows are ranked and compared by. */
static double size_of(const struct aggregation *job, const struct wf_tally *tally) {
    return job->grouping.factors.count ? wf_decimal_double(tally->sum) : (double)tally->count;
}

static void find_groups(struct aggregation *job) {
    const struct wf_buckets *buckets = &job->buckets;
    qsort(buckets->items, buckets->count, sizeof *buckets->items, by_group_then_time);
    job->groups = WF_NEW_ARRAY(job->arena, struct group, buckets->count + 1);
    for (size_t i = 0; i < buckets->count; i++) {
        const struct wf_bucket *bucket = &buckets->items[i];
        if (i == 0 || !wf_str_equal(bucket->group, bucket[-1].group))
            job->groups[job->group_count++].first = bucket;
        job->groups[job->group_count - 1].count++;
        job->groups[job->group_count - 1].size += size_of(job, &bucket->tally);
    }
    qsort(job->groups, job->group_count, sizeof *job->groups, largest_first);
}

/* "North", "north" and "north." may or may not be one thing, so they are only pointed out. */
static void note_lookalikes(const struct aggregation *job) {
    struct wf_arena arena = {0};
    struct wf_map seen = {.arena = &arena};
    for (size_t i = 0; i < job->group_count && i < MAX_ROWS; i++) {
        const struct wf_str name = job->groups[i].first->group;
        char plain[WF_LONGEST_SPELLING];
        if (!wf_spelling_fold(name, plain))
            continue;
        size_t length = 0;
        for (; plain[length]; length++)
            plain[length] =
                (char)(wf_is_letter(plain[length]) ? plain[length] | 32 : plain[length]);
        struct wf_map_entry *entry = wf_map_entry(
            &seen, (struct wf_str){plain, length - (length > 1 && plain[length - 1] == '.')});
        if (entry->pointer) {
            wf_table_note(job->table,
                          "the groups '%s' and '%s' differ only in letter case, width, a "
                          "no-break space or a full stop, and were kept apart",
                          (const char *)entry->pointer, name.ptr);
            break;
        }
        entry->pointer = (void *)name.ptr;
    }
    wf_arena_release(&arena);
}

static bool add_entry(struct aggregation *job, const struct wf_bucket *bucket, bool starts_group,
                      struct wf_error *err) {
    if (job->entry_count == MAX_ROWS) {
        wf_error_set(err, WF_ERR_INPUT, "the result has more than %d rows", MAX_ROWS);
        wf_error_hint(err, "set `top` to keep the largest groups, or use a longer `period`");
        return false;
    }
    const struct wf_bucket *last = starts_group ? NULL : job->entries[job->entry_count - 1].bucket;
    const bool partial =
        job->grouping.date.count &&
        wf_period_is_partial(&job->buckets.extent, job->grouping.period, bucket->period);
    const struct entry entry = {bucket, last && last->period + 1 == bucket->period ? last : NULL,
                                partial, NAN};
    WF_APPEND(job->arena, job->entries, job->entry_count, entry);
    return true;
}

/* The median of the whole periods on both sides. Against the previous period alone, the return to
 * normal after a slump would look more unusual than the slump. `entries` are one group's. */
static void find_typical(const struct aggregation *job, struct entry *entries, size_t count) {
    for (size_t i = 0; i < count; i++) {
        double sizes[2 * NEIGHBOURS];
        size_t found = 0;
        for (size_t j = i > NEIGHBOURS ? i - NEIGHBOURS : 0; j < count && j <= i + NEIGHBOURS;
             j++) {
            if (j == i || entries[j].partial ||
                abs(entries[j].bucket->period - entries[i].bucket->period) > NEIGHBOURS)
                continue;
            const double size = size_of(job, &entries[j].bucket->tally);
            size_t at = found++;
            for (; at && sizes[at - 1] > size; at--)
                sizes[at] = sizes[at - 1];
            sizes[at] = size;
        }
        if (found >= FEWEST_NEIGHBOURS && !entries[i].partial)
            entries[i].typical = (sizes[(found - 1) / 2] + sizes[found / 2]) / 2;
    }
}

static bool list_entries(struct aggregation *job, size_t top, bool fill_gaps,
                         struct wf_error *err) {
    const int32_t first = wf_period_of(job->grouping.period, job->buckets.extent.first);
    const int32_t last = wf_period_of(job->grouping.period, job->buckets.extent.last);
    for (const struct group *group = job->groups; group < job->groups + job->group_count && top--;
         group++) {
        const size_t count = fill_gaps ? (size_t)(last - first) + 1 : group->count;
        for (size_t i = 0, taken = 0; i < count; i++) {
            const struct wf_bucket *bucket = group->first + taken;
            if (fill_gaps && (taken == group->count || bucket->period != first + (int32_t)i)) {
                struct wf_bucket *gap = WF_NEW(job->arena, struct wf_bucket);
                *gap =
                    (struct wf_bucket){.group = group->first->group, .period = first + (int32_t)i};
                bucket = gap;
            } else {
                taken++;
            }
            if (!add_entry(job, bucket, i == 0, err))
                return false;
        }
        find_typical(job, job->entries + job->entry_count - count, count);
    }
    if (job->grouping.date.count && job->entry_count)
        qsort(job->entries, job->entry_count, sizeof *job->entries, by_time_then_group);
    return true;
}

static const struct wf_value *percent(struct wf_arena *arena, double part, double whole) {
    return whole == 0 ? wf_null() : wf_float(arena, round(part / fabs(whole) * 10000) / 100 + 0.0);
}

/* To the decimals that a midpoint of two sums can have; null for NaN. */
static const struct wf_value *rounded(const struct aggregation *job, double number) {
    struct wf_decimal decimal;
    if (!wf_decimal_of_double(number, &decimal))
        return wf_null();
    return wf_decimal_value(job->arena,
                            wf_decimal_round(decimal, job->buckets.total.tally.sum.scale + 1));
}

static const struct wf_value *average(const struct aggregation *job, struct wf_decimal sum,
                                      int64_t count) {
    if (!count || !job->grouping.factors.count)
        return wf_null();
    return wf_decimal_value(job->arena, wf_buckets_mean(&job->buckets, sum, count));
}

static void put_figures(const struct aggregation *job, const struct wf_bucket *bucket,
                        struct wf_object_builder *out) {
    struct wf_arena *arena = job->arena;
    const struct wf_tally *tally = &bucket->tally;
    wf_object_put(out, "count", wf_int(arena, tally->count));
    wf_object_put(out, "distinct",
                  job->grouping.distinct.count ? wf_int(arena, bucket->distinct) : wf_null());
    wf_object_put(out, "sum",
                  job->grouping.factors.count ? wf_decimal_value(arena, tally->sum) : wf_null());
    wf_object_put(out, "mean", average(job, tally->sum, tally->count - tally->missing));
    wf_object_put(out, "min", tally->has_range ? wf_decimal_value(arena, tally->min) : wf_null());
    wf_object_put(out, "max", tally->has_range ? wf_decimal_value(arena, tally->max) : wf_null());
    wf_object_put(out, "per_distinct", average(job, tally->sum, bucket->distinct));
}

static const struct wf_value *day_value(const struct aggregation *job, int32_t days) {
    return job->grouping.date.count && job->buckets.count
               ? wf_string(job->arena, wf_day_text(job->arena, days))
               : wf_null();
}

static const struct wf_value *row_of(const struct aggregation *job, const struct entry *entry) {
    struct wf_arena scratch = {0}, *arena = job->arena;
    const struct wf_bucket *bucket = entry->bucket, *previous = entry->previous;
    const enum wf_period period = job->grouping.period;
    const bool dated = job->grouping.date.count;
    const bool partial = entry->partial;
    const double size = size_of(job, &bucket->tally),
                 before = previous ? size_of(job, &previous->tally) : 0;
    struct wf_object_builder row = {.arena = arena};
    wf_object_put(&row, "period",
                  dated ? wf_string(arena, wf_period_label(&scratch, period, bucket->period))
                        : wf_null());
    wf_object_put(&row, "start",
                  dated ? day_value(job, wf_period_start(period, bucket->period)) : wf_null());
    wf_object_put(&row, "group",
                  job->grouping.by.count ? wf_string_n(arena, bucket->group) : wf_null());
    put_figures(job, bucket, &row);
    wf_object_put(&row, "share_pct", percent(arena, size, size_of(job, &job->buckets.total.tally)));
    wf_object_put(&row, "change_pct", percent(arena, size - before, before));
    wf_object_put(&row, "typical", rounded(job, entry->typical));
    wf_object_put(&row, "swing", rounded(job, size - entry->typical));
    wf_object_put(&row, "swing_pct", percent(arena, size - entry->typical, entry->typical));
    wf_object_put(&row, "partial", wf_bool(partial));
    wf_object_put(&row, "comparable",
                  wf_bool(previous && before != 0 && !partial &&
                          !wf_period_is_partial(&job->buckets.extent, period, previous->period)));
    wf_arena_release(&scratch);
    return wf_object_done(&row);
}

static const struct wf_value *totals_of(const struct aggregation *job) {
    struct wf_arena *arena = job->arena;
    const struct wf_bucket *total = &job->buckets.total;
    const bool summed = job->grouping.factors.count;
    char digits[WF_DECIMAL_TEXT];
    struct wf_object_builder totals = {.arena = arena};
    put_figures(job, total, &totals);
    wf_object_put(&totals, "sum_text",
                  summed ? wf_string_n(arena, wf_decimal_text(total->tally.sum, digits))
                         : wf_null());
    wf_object_put(&totals, "missing", wf_int(arena, summed ? total->tally.missing : 0));
    wf_object_put(&totals, "groups",
                  wf_int(arena, job->grouping.by.count ? (int64_t)job->buckets.group_count : 0));
    wf_object_put(&totals, "first", day_value(job, job->buckets.coverage.first));
    wf_object_put(&totals, "last", day_value(job, job->buckets.coverage.last));
    return wf_object_done(&totals);
}

static const struct wf_value *describe(const struct aggregation *job) {
    struct wf_list_builder rows = {.arena = job->arena};
    for (size_t i = 0; i < job->entry_count; i++)
        wf_list_add(&rows, row_of(job, &job->entries[i]));
    struct wf_object_builder output = {.arena = job->arena};
    wf_object_put(&output, "summary",
                  wf_aggregate_summary(job->arena, job->table, &job->grouping, &job->buckets));
    wf_object_put(&output, "rows", wf_list_done(&rows));
    wf_object_put(&output, "totals", totals_of(job));
    wf_table_report(job->table, &output);
    return wf_object_done(&output);
}

const struct wf_value *wf_data_aggregate(struct wf_kernel_call *call, struct wf_error *err) {
    struct aggregation job = {.arena = call->arena, .table = wf_table_open_any(call, err)};
    if (!job.table || !read_grouping(&job, call->args, err) ||
        !wf_buckets_fill(call->arena, job.table, &job.grouping, &job.buckets, err) ||
        !check_rows(&job, err))
        return NULL;
    if (job.grouping.factors.count && job.buckets.total.tally.missing)
        wf_table_note(job.table,
                      "the value is missing in %s, which the count includes and the mean does not",
                      wf_counted(call->arena, job.buckets.total.tally.missing, "row"));
    find_groups(&job);
    note_lookalikes(&job);
    const bool fill_gaps = job.grouping.date.count && wf_get_bool(call->args, "fill_gaps", false);
    return list_entries(&job, job.grouping.top, fill_gaps, err) ? describe(&job) : NULL;
}
