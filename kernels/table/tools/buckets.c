/* Each thread sums into a small table of its own, and empties that into the shared buckets when it
 * fills, so memory does not grow with the number of threads. */
#include "table/tools/buckets.h"

#include "base/buf.h"
#include "base/map.h"
#include "common/cpu.h"
#include "table/cell/compose.h"
#include "table/cell/date_cache.h"
#include "table/cell/spelling.h"
#include "table/read/survey.h"
#include "table/tools/sorter.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

enum {
    SLOTS = 4096,
    CACHED_DAYS = 4096,
    BATCH = 256,
    MAX_BUCKETS = 100000,
    MAX_KEY_BYTES = 8 << 20,
    QUICK_SCALE = 7, /* any plain number fits in 64 bits with this many decimals */
};

/* How the columns are read. Each thread has a copy, which gathers its own clues. */
struct readers {
    struct wf_number_column factors[2];
    struct wf_date_column date;
};

struct shared {
    struct wf_grouping grouping;
    size_t width;
    wf_run_reader *read_run;
    bool markers_are_values; /* in the `distinct` column */

    pthread_mutex_t lock; /* over the rest */
    struct wf_arena *arena;
    struct wf_map places; /* period and group -> position in `items` + 1 */
    struct wf_buf key;
    size_t key_bytes, count;
    struct wf_bucket *items;
    struct wf_sorter *values; /* for `distinct`: a hash, tagged with its bucket */
};

/* Most values are added as integers of QUICK_SCALE, if the tally's sum has their decimals already.
 */
struct slot {
    int64_t sum, least, most;
    const char *group; /* NULL in a free slot */
    uint32_t group_length, bucket;
    int32_t period;
    uint32_t plain_scales; /* of a trend: a bit for each that can be added so at a glance */
    double above, below;   /* for the other values; see widen_slot */
    struct wf_tally tally;
};

struct counter {
    struct shared *shared;
    struct wf_grouping grouping;
    struct readers readers;
    struct wf_coverage coverage, unwanted_days;
    struct wf_sieve *sieve;
    int64_t wanted, unwanted;
    struct wf_buf group;
    size_t used_count, batch_count;
    struct wf_record batch[BATCH];
    struct {
        int32_t days, period; /* `days` is inverted, so that zero is no day of this slot */
    } periods[CACHED_DAYS];
    struct wf_date_cache spellings; /* each gives its period */
    uint16_t used[SLOTS / 2];
    struct slot slots[SLOTS];
};

static void widen(struct wf_tally *tally, struct wf_decimal least, struct wf_decimal most) {
    if (!tally->has_range || wf_decimal_compare(least, tally->min) < 0)
        tally->min = least;
    if (!tally->has_range || wf_decimal_compare(most, tally->max) > 0)
        tally->max = most;
    tally->has_range = true;
}

/* False, with nothing added, when the slot's sum is full. */
static inline bool add_quick(struct slot *slot, int64_t units) {
    int64_t sum;
    if (__builtin_add_overflow(slot->sum, units, &sum))
        return false;
    slot->sum = sum;
    slot->least = units < slot->least ? units : slot->least;
    slot->most = units > slot->most ? units : slot->most;
    return true;
}

static bool fold_quick(struct slot *slot) {
    if (slot->least > slot->most)
        return true;
    widen(&slot->tally, (struct wf_decimal){slot->least, QUICK_SCALE},
          (struct wf_decimal){slot->most, QUICK_SCALE});
    const struct wf_decimal sum =
        wf_decimal_round((struct wf_decimal){slot->sum, QUICK_SCALE}, slot->tally.sum.scale);
    slot->sum = 0;
    return wf_decimal_add(&slot->tally.sum, &sum);
}

bool wf_tally_add(struct wf_tally *into, const struct wf_tally *from) {
    if (from->has_range)
        widen(into, from->min, from->max);
    into->count += from->count;
    into->missing += from->missing;
    return wf_decimal_add(&into->sum, &from->sum);
}

static bool too_large(struct wf_error *err) {
    return WF_FAIL(err, WF_ERR_INPUT, "a sum has more than 38 digits, so it cannot be kept exact");
}

/* With the lock held, or the other threads ended. */
static bool empty_into_shared(struct counter *counter, struct wf_error *err) {
    struct shared *shared = counter->shared;
    bool fits = true;
    while (counter->used_count) {
        struct slot *slot = &counter->slots[counter->used[--counter->used_count]];
        fits &= fold_quick(slot) && wf_tally_add(&shared->items[slot->bucket].tally, &slot->tally);
        *slot = (struct slot){0};
    }
    return fits || too_large(err);
}

static void hand_over_batch(struct counter *counter) {
    for (size_t i = 0; i < counter->batch_count; i++)
        wf_sorter_add(counter->shared->values, counter->batch[i]);
    counter->batch_count = 0;
}

static struct wf_map_entry *place_of(struct shared *shared, int32_t period, struct wf_str group) {
    wf_buf_truncate(&shared->key, 0);
    wf_buf_add(&shared->key, &period, sizeof period);
    wf_buf_add(&shared->key, group.ptr, group.len);
    return wf_map_entry(&shared->places, (struct wf_str){shared->key.data, shared->key.length});
}

/* With the lock held. Points `slot` at the bucket, which is made if it is new. */
static bool join_bucket(struct shared *shared, int32_t period, struct wf_str group,
                        struct slot *slot, struct wf_error *err) {
    char buffer[WF_COMPOSED_BYTES];
    const struct wf_str name = wf_composed(group, buffer);
    struct wf_map_entry *place = place_of(shared, period, name);
    if (!place->number) {
        shared->key_bytes += name.len;
        if (shared->count == MAX_BUCKETS || shared->key_bytes > MAX_KEY_BYTES) {
            wf_error_set(err, WF_ERR_INPUT,
                         "there are too many groups: the limit is %d, with %d MiB of names",
                         MAX_BUCKETS, MAX_KEY_BYTES >> 20);
            wf_error_hint(err,
                          "use a longer `period` or a coarser `by`, or GROUP BY in data.query");
            return false;
        }
        shared->items[shared->count++] = (struct wf_bucket){
            .group = {place->key.ptr + sizeof period, name.len}, .period = period};
        place->number = (int64_t)shared->count;
    }
    const uint32_t bucket = (uint32_t)place->number - 1;
    if (name.ptr != group.ptr) /* the slot must match the text as it is written */
        place = place_of(shared, period, group);
    *slot = (struct slot){.least = INT64_MAX,
                          .most = INT64_MIN,
                          .group = place->key.ptr + sizeof period,
                          .group_length = (uint32_t)group.len,
                          .bucket = bucket,
                          .period = period};
    return true;
}

static struct slot *open_slot(struct counter *counter, size_t home, size_t free_slot,
                              int32_t period, struct wf_str group, struct wf_error *err) {
    const bool full = counter->used_count == WF_COUNT(counter->used);
    const size_t at = full ? home : free_slot;
    pthread_mutex_lock(&counter->shared->lock);
    const bool opened = (!full || empty_into_shared(counter, err)) &&
                        join_bucket(counter->shared, period, group, &counter->slots[at], err);
    pthread_mutex_unlock(&counter->shared->lock);
    if (!opened)
        return NULL;
    counter->used[counter->used_count++] = (uint16_t)at;
    return &counter->slots[at];
}

static struct wf_str group_of(struct counter *counter, const struct wf_row *row) {
    const struct wf_columns by = counter->grouping.by;
    if (by.count == 1)
        return wf_cell_trim(row->cells[by.items[0]]);
    wf_buf_truncate(&counter->group, 0);
    for (size_t i = 0; i < by.count; i++) {
        const struct wf_str part = wf_cell_trim(row->cells[by.items[i]]);
        wf_buf_puts(&counter->group, i ? " / " : "");
        wf_buf_add(&counter->group, part.ptr, part.len);
    }
    return (struct wf_str){wf_buf_text(&counter->group), counter->group.length};
}

static inline struct slot *find_slot(struct counter *counter, const struct wf_row *row,
                                     int32_t period, struct wf_error *err) {
    const struct wf_str group =
        counter->grouping.by.count ? group_of(counter, row) : (struct wf_str){"", 0};
    const uint64_t hash =
        group.len ? wf_quick_hash(group) + (uint32_t)period * 2531U : (uint32_t)period;
    for (size_t at = hash % SLOTS;; at = (at + 1) % SLOTS) {
        struct slot *slot = &counter->slots[at];
        if (!slot->group)
            return open_slot(counter, hash % SLOTS, at, period, group, err);
        if (slot->period == period &&
            wf_str_equal((struct wf_str){slot->group, slot->group_length}, group))
            return slot;
    }
}

static inline int32_t period_of(struct counter *counter, int32_t days) {
    const size_t at = (uint32_t)days % CACHED_DAYS;
    if (counter->periods[at].days != ~days || days == -1) {
        counter->periods[at].days = ~days;
        counter->periods[at].period = wf_period_of(counter->grouping.period, days);
        wf_coverage_add(&counter->coverage, days);
    }
    return counter->periods[at].period;
}

static void note_distinct(struct counter *counter, const struct wf_row *row, uint32_t bucket) {
    struct shared *shared = counter->shared;
    const struct wf_str text = wf_cell_trim(row->cells[counter->grouping.distinct.items[0]]);
    if (shared->markers_are_values ? text.len == 0 : wf_is_missing(text))
        return;
    char buffer[WF_COMPOSED_BYTES];
    struct wf_record record = {.tag = bucket};
    wf_record_hash(&record, wf_composed(text, buffer));
    if (counter->batch_count &&
        memcmp(&counter->batch[counter->batch_count - 1], &record, sizeof record) == 0)
        return; /* the lines of one order tend to stand together */
    counter->batch[counter->batch_count++] = record;
    if (counter->batch_count == BATCH) {
        pthread_mutex_lock(&shared->lock);
        hand_over_batch(counter);
        pthread_mutex_unlock(&shared->lock);
    }
}

static __attribute__((noinline)) bool read_other_date(struct counter *counter,
                                                      const struct wf_row *row, int32_t *days) {
    struct wf_date date;
    char reason[WF_REASON_BYTES];
    const bool found = wf_read_date(&counter->readers.date, row, &date) == WF_CELL_READ;
    if (!found)
        wf_row_reject(row, "%s", wf_date_fault(&counter->readers.date, row, reason));
    *days = date.days;
    return found;
}

static inline enum wf_cell read_factor(struct wf_number_column *column, const struct wf_row *row,
                                       struct wf_decimal *value) {
    const enum wf_cell cell = wf_read_number(column, row, value);
    char reason[WF_REASON_BYTES];
    if (cell == WF_CELL_INVALID)
        wf_row_reject(row, "%s", wf_number_fault(column, row, reason));
    return cell;
}

static __attribute__((noinline)) enum wf_cell multiply(struct counter *counter,
                                                       const struct wf_row *row, enum wf_cell first,
                                                       struct wf_decimal *value) {
    struct wf_decimal factor;
    const enum wf_cell second = read_factor(&counter->readers.factors[1], row, &factor);
    if (second != WF_CELL_READ || first != WF_CELL_READ)
        return second != WF_CELL_READ ? second : first;
    if (wf_decimal_multiply(value, &factor))
        return WF_CELL_READ;
    wf_row_reject(row, "the product has more than 38 digits");
    return WF_CELL_INVALID;
}

/* A value within these bounds is no new extreme, even for the rounding of doubles. */
static __attribute__((noinline)) void widen_slot(struct slot *slot,
                                                 const struct wf_decimal *value) {
    const double margin = 1e-14;
    widen(&slot->tally, *value, *value);
    const double least = wf_decimal_double(slot->tally.min),
                 most = wf_decimal_double(slot->tally.max);
    slot->above = least + fabs(least) * margin;
    slot->below = most - fabs(most) * margin;
}

static inline bool add_value(struct slot *slot, const struct wf_decimal *value,
                             struct wf_error *err) {
    const int64_t own = (int64_t)value->units;
    int64_t units;
    if (value->scale <= QUICK_SCALE && value->scale <= slot->tally.sum.scale &&
        value->units == own &&
        !__builtin_mul_overflow(own, wf_powers_of_ten[QUICK_SCALE - value->scale], &units)) {
        if (add_quick(slot, units))
            return true;
        if (!fold_quick(slot))
            return too_large(err);
    }
    const double rough = (double)own / (double)wf_powers_of_ten[value->scale];
    if (value->units != own || rough <= slot->above || rough >= slot->below)
        widen_slot(slot, value);
    return wf_decimal_add(&slot->tally.sum, value) || too_large(err);
}

/* `value` is NULL when it is missing. */
static inline bool tally_row(struct counter *counter, const struct wf_row *row, int32_t period,
                             const struct wf_decimal *value, struct wf_error *err) {
    struct slot *slot = find_slot(counter, row, period, err);
    if (!slot)
        return false;
    slot->tally.count++;
    slot->tally.missing += !value;
    if (counter->grouping.distinct.count)
        note_distinct(counter, row, slot->bucket);
    return !value || add_value(slot, value, err);
}

/* Any row at all. `period` may be WF_UNKNOWN_DATE. */
static __attribute__((noinline)) bool count_row(struct counter *counter, const struct wf_row *row,
                                                int32_t period, struct wf_error *err) {
    const struct wf_grouping *grouping = &counter->grouping;
    const struct wf_str *date = &row->cells[counter->readers.date.index];
    if (period == WF_UNKNOWN_DATE) /* an earlier row of the batch may have had it */
        period = wf_date_cache_find(&counter->spellings, *date);
    int32_t days = 0;
    if (period == WF_UNKNOWN_DATE && !wf_date_quick(*date, &days) &&
        !read_other_date(counter, row, &days))
        return true;
    struct wf_decimal value;
    enum wf_cell cell = grouping->factors.count ? read_factor(counter->readers.factors, row, &value)
                                                : WF_CELL_MISSING;
    if (grouping->factors.count == 2 && cell != WF_CELL_INVALID)
        cell = multiply(counter, row, cell, &value);
    if (cell == WF_CELL_INVALID)
        return true;
    /* Only now, so that a rejected row leaves no trace in the coverage. */
    if (period == WF_UNKNOWN_DATE) {
        period = period_of(counter, days);
        wf_date_cache_put(&counter->spellings, *date, period);
    }
    return tally_row(counter, row, period, cell == WF_CELL_READ ? &value : NULL, err);
}

/* What a batch's rows show at a glance: dates that were seen before, and plain numbers. */
struct glance {
    int32_t periods[WF_BATCH_ROWS];
    struct wf_plain_number factors[2][WF_BATCH_ROWS];
    uint32_t quick_scales[2];
};

static void take_glance(const struct counter *counter, const struct wf_str *cells, size_t count,
                        size_t factors, struct glance *glance) {
    const size_t width = counter->shared->width;
    const struct wf_str *date = cells + counter->readers.date.index;
    if (!counter->grouping.date.count)
        memset(glance->periods, 0, sizeof glance->periods);
    else
        for (size_t i = 0; i < count; i++, date += width)
            glance->periods[i] = wf_date_cache_find(&counter->spellings, *date);
    for (size_t i = 0; i < factors; i++) {
        const struct wf_number_column *column = &counter->readers.factors[i];
        counter->shared->read_run(cells + column->index, width, count, glance->factors[i]);
        glance->quick_scales[i] = column->quick_scales & ~(1U << WF_NOT_PLAIN);
    }
}

static inline __attribute__((always_inline)) bool count_with(struct counter *counter,
                                                             size_t factors,
                                                             const struct wf_row *rows,
                                                             size_t count, struct wf_error *err) {
    struct glance glance;
    take_glance(counter, rows->cells, count, factors, &glance);
    for (size_t i = 0; i < count; i++) {
        bool plain = glance.periods[i] != WF_UNKNOWN_DATE;
        int64_t units = 1;
        int scale = 0;
        for (size_t j = 0; j < factors; j++) {
            plain &= glance.quick_scales[j] >> glance.factors[j][i].scale & 1;
            units *= glance.factors[j][i].units;
            scale += (int)glance.factors[j][i].scale;
        }
        if (!(plain ? tally_row(counter, &rows[i], glance.periods[i],
                                factors ? &(struct wf_decimal){units, scale} : NULL, err)
                    : count_row(counter, &rows[i], glance.periods[i], err)))
            return false;
    }
    return true;
}

/* With a constant number of factors, their loop is unrolled. */
static bool count_batch(void *context, const struct wf_row *rows, size_t count,
                        struct wf_error *err) {
    struct counter *counter = context;
    const size_t factors = counter->grouping.factors.count;
    return factors == 2   ? count_with(counter, 2, rows, count, err)
           : factors == 1 ? count_with(counter, 1, rows, count, err)
                          : count_with(counter, 0, rows, count, err);
}

/* count_batch for one value with no groups, where a period's slot is nearly always at its home. */
static bool count_batch_of_trend(void *context, const struct wf_row *rows, size_t count,
                                 struct wf_error *err) {
    static const int64_t to_quick[QUICK_SCALE + 1] = {10000000, 1000000, 100000, 10000,
                                                      1000,     100,     10,     1};
    struct counter *counter = context;
    struct glance glance;
    take_glance(counter, rows->cells, count, 1, &glance);
    const uint32_t quick_scales = glance.quick_scales[0];
    for (size_t i = 0; i < count; i++) {
        const int32_t period = glance.periods[i];
        const struct wf_plain_number number = glance.factors[0][i];
        struct slot *slot = &counter->slots[(uint32_t)period % SLOTS];
        if (__builtin_expect(slot->period == period && slot->plain_scales >> number.scale & 1 &&
                                 add_quick(slot, number.units * to_quick[number.scale]),
                             1)) {
            slot->tally.count++;
            continue;
        }
        if (!count_row(counter, &rows[i], period, err))
            return false;
        if (quick_scales >> number.scale & 1 && slot->group)
            slot->plain_scales = quick_scales & ((2U << slot->tally.sum.scale) - 1);
    }
    return true;
}

/* How a column is read, and which days the table covers, does not depend on the filter. */
static void pass_over(struct counter *counter, const struct wf_row *row, bool is_in_time) {
    struct readers *readers = &counter->readers;
    struct wf_decimal value;
    struct wf_date date;
    counter->unwanted++;
    for (size_t i = 0; i < counter->grouping.factors.count; i++) {
        struct wf_number_column *column = &readers->factors[i];
        const char *const first = column->currencies[0], *const second = column->currencies[1];
        wf_read_number(column, row, &value);
        column->currencies[0] = first;
        column->currencies[1] = second;
    }
    if (counter->grouping.date.count &&
        (wf_date_quick(row->cells[readers->date.index], &date.days) ||
         wf_read_date(&readers->date, row, &date) == WF_CELL_READ) &&
        is_in_time)
        wf_coverage_add(&counter->unwanted_days, date.days);
}

static bool count_batch_where(void *context, const struct wf_row *rows, size_t count,
                              struct wf_error *err) {
    struct counter *counter = context;
    const int32_t period = counter->grouping.date.count ? WF_UNKNOWN_DATE : 0;
    for (const struct wf_row *row = rows; row < rows + count; row++) {
        const enum wf_verdict verdict = wf_sieve_judge(counter->sieve, row, err);
        counter->wanted += verdict == WF_ROW_WANTED;
        if (verdict == WF_ROW_UNWANTED || verdict == WF_ROW_OUT_OF_TIME)
            pass_over(counter, row, verdict == WF_ROW_UNWANTED);
        else if (verdict == WF_ROW_FAILED ||
                 (verdict == WF_ROW_WANTED && !count_row(counter, row, period, err)))
            return false;
    }
    return true;
}

static wf_batch_visitor *visitor_for(const struct wf_grouping *grouping) {
    if (grouping->filter)
        return count_batch_where;
    const bool is_trend =
        grouping->factors.count == 1 && !grouping->by.count && !grouping->distinct.count;
    return is_trend ? count_batch_of_trend : count_batch;
}

static struct wf_columns all_used(struct wf_arena *arena, const struct wf_grouping *grouping) {
    const struct wf_columns filtered =
        grouping->filter ? wf_filter_columns(grouping->filter) : (struct wf_columns){0};
    const struct wf_columns parts[] = {grouping->factors, grouping->date, grouping->distinct,
                                       grouping->by, filtered};
    size_t *items = WF_NEW_ARRAY(arena, size_t, grouping->by.count + filtered.count + 4), count = 0;
    for (size_t part = 0; part < WF_COUNT(parts); part++)
        for (size_t i = 0; i < parts[part].count; i++)
            items[count++] = parts[part].items[i];
    return (struct wf_columns){items, count};
}

/* Adds the clues of the whole table to `readers`. */
static bool count_rows(struct wf_table *table, struct shared *shared, struct readers *readers,
                       struct wf_buckets *buckets, struct wf_error *err) {
    const int threads = wf_cpu_threads();
    struct counter *counters = wf_calloc((size_t)threads, sizeof *counters);
    for (int i = 0; i < threads; i++) {
        counters[i].shared = shared;
        counters[i].grouping = shared->grouping;
        counters[i].readers = *readers;
        counters[i].sieve = shared->grouping.filter ? wf_sieve_new(shared->grouping.filter) : NULL;
    }
    wf_arena_release(shared->arena);
    shared->places = (struct wf_map){.arena = shared->arena};
    shared->count = shared->key_bytes = 0;
    shared->values =
        wf_sorter_new(shared->arena, shared->grouping.distinct.count ? WF_SORTER_RECORDS : 1);
    const struct wf_scan scan = {.visit_batch = visitor_for(&shared->grouping),
                                 .contexts = counters,
                                 .context_size = sizeof *counters,
                                 .threads = threads,
                                 .columns = all_used(shared->arena, &shared->grouping)};
    bool done = wf_table_scan(table, &scan, err);
    *buckets = (struct wf_buckets){.items = shared->items};
    for (struct counter *counter = counters; counter < counters + threads; counter++) {
        done = done && empty_into_shared(counter, err);
        hand_over_batch(counter);
        wf_coverage_merge(&buckets->coverage, &counter->coverage);
        wf_coverage_merge(&buckets->extent, &counter->coverage);
        wf_coverage_merge(&buckets->extent, &counter->unwanted_days);
        buckets->wanted += counter->wanted;
        buckets->unwanted += counter->unwanted;
        wf_date_column_merge(&readers->date, &counter->readers.date);
        for (size_t i = 0; i < WF_COUNT(readers->factors); i++)
            wf_number_column_merge(&readers->factors[i], &counter->readers.factors[i]);
        wf_buf_free(&counter->group);
    }
    free(counters);
    return done;
}

/* The first rows nearly always show how to read the rest, which saves reading it twice. */
static bool guess_readers(struct wf_table *table, struct shared *shared, struct readers *readers,
                          struct wf_error *err) {
    const struct wf_grouping *grouping = &shared->grouping;
    struct wf_survey survey = {
        .only = all_used(shared->arena, grouping), .dates = grouping->date, .sample = true};
    if (!wf_survey_run(table, &survey, err))
        return false;
    struct wf_error doubt;
    for (size_t i = 0; i < grouping->factors.count; i++) {
        readers->factors[i] = survey.columns[grouping->factors.items[i]].number;
        wf_number_column_settle(&readers->factors[i], table, WF_MARK_NONE, &doubt);
        if (grouping->filter) /* only those of the wanted rows count */
            readers->factors[i].currencies[0] = readers->factors[i].currencies[1] = NULL;
    }
    if (grouping->date.count) {
        readers->date = survey.columns[grouping->date.items[0]].date;
        wf_date_column_settle(&readers->date, &doubt);
    }
    if (grouping->distinct.count) {
        const struct wf_column_survey *column = &survey.columns[grouping->distinct.items[0]];
        shared->markers_are_values =
            column->type == WF_COLUMN_TEXT && column->numbers * 2 < survey.rows;
    }
    return true;
}

static bool settle_readers(struct wf_table *table, const struct wf_grouping *grouping,
                           struct readers *readers, bool *changed, struct wf_error *err) {
    const struct readers guessed = *readers;
    if (grouping->date.count && !wf_date_column_settle(&readers->date, err))
        return false;
    *changed = readers->date.rules.order != guessed.date.rules.order;
    for (size_t i = 0; i < grouping->factors.count; i++) {
        if (!wf_settle_numbers(table, &readers->factors[i], err))
            return false;
        *changed |= readers->factors[i].mark != guessed.factors[i].mark;
    }
    return true;
}

static bool add_up(const struct shared *shared, struct wf_buckets *buckets, struct wf_error *err) {
    wf_sorter_rewind(shared->values);
    for (struct wf_record record, last = {0}; wf_sorter_next(shared->values, &record);
         last = record) {
        const bool is_new = !buckets->total.distinct || !wf_record_same_key(&record, &last);
        buckets->total.distinct += is_new;
        buckets->items[record.tag].distinct += is_new || record.tag != last.tag;
    }
    for (size_t i = 0; i < buckets->count; i++)
        if (!wf_tally_add(&buckets->total.tally, &buckets->items[i].tally))
            return too_large(err);
    return wf_sorter_check(shared->values, err);
}

bool wf_buckets_fill(struct wf_arena *arena, struct wf_table *table,
                     const struct wf_grouping *grouping, struct wf_buckets *buckets,
                     struct wf_error *err) {
    struct wf_arena working = {0};
    struct shared shared = {.grouping = *grouping,
                            .width = wf_table_width(table),
                            .read_run = wf_best_run_reader(),
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .arena = &working,
                            .items = wf_realloc(NULL, MAX_BUCKETS, sizeof *shared.items)};
    wf_arena_defer(arena, free, shared.items);
    struct readers readers = {0};
    bool changed = false;
    *buckets = (struct wf_buckets){.items = shared.items};
    const bool done = guess_readers(table, &shared, &readers, err) &&
                      count_rows(table, &shared, &readers, buckets, err) &&
                      settle_readers(table, grouping, &readers, &changed, err) &&
                      (!changed || count_rows(table, &shared, &readers, buckets, err));
    wf_buf_free(&shared.key);
    buckets->count = shared.count;
    const bool added = done && add_up(&shared, buckets, err);
    for (struct wf_bucket *bucket = shared.items; bucket < shared.items + shared.count; bucket++)
        bucket->group.ptr = wf_strndup(arena, bucket->group.ptr, bucket->group.len);
    wf_arena_release(&working);
    return added;
}

struct wf_decimal wf_buckets_mean(const struct wf_buckets *buckets, struct wf_decimal sum,
                                  int64_t count) {
    enum { MEAN_DECIMALS = 4 };
    return wf_decimal_divide(sum, count,
                             buckets->total.tally.sum.scale - sum.scale + MEAN_DECIMALS);
}
