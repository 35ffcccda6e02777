/* Each thread sums into a table of its own, and empties that into the store when it fills. */
#include "table/tools/buckets.h"

#include "base/buf.h"
#include "base/compose.h"
#include "base/map.h"
#include "common/cpu.h"
#include "table/cell/date_cache.h"
#include "table/cell/spelling.h"
#include "table/read/keyed.h"
#include "table/read/sorter.h"
#include "table/read/survey.h"
#include "table/tools/bucket_store.h"
#include "table/tools/trend.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    CACHED_DAYS = 4096,
    BATCH = 256,
    STAGED_BYTES = 64 << 10,
    BUDGET_BYTES = 20 << 20, /* of all threads' tables */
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
    size_t budget;           /* of one thread's table */

    pthread_mutex_t lock; /* over the rest */
    struct wf_arena *arena;
    struct wf_bucket_store *store;
    struct wf_sorter *values; /* for `distinct`: a hash, tagged with its bucket's */
};

struct slot {
    struct wf_running_tally tally;
    uint64_t hash; /* of its bucket, once `distinct` needs it */
};

/* The rows of a batch that are to be counted. */
struct counted {
    struct wf_picks picks;
    int32_t periods[WF_BATCH_ROWS];
    struct wf_decimal values[WF_BATCH_ROWS]; /* a scale below zero is a missing one */
};

struct counter {
    struct shared *shared;
    struct wf_grouping grouping;
    struct readers readers;
    struct wf_coverage coverage, unwanted_days;
    struct wf_sieve *sieve;
    int64_t wanted, unwanted;
    struct wf_keyed slots;
    struct wf_arena rests;
    struct wf_buf group, staged;
    struct wf_str *cells; /* room for one row */
    struct counted counted;
    size_t batch_count;
    struct wf_record batch[BATCH];
    struct {
        int32_t days, period; /* `days` is inverted, so that zero is no day of this slot */
    } periods[CACHED_DAYS];
    struct wf_date_cache spellings; /* each gives its period */
    struct wf_trend *trend;         /* or NULL */
};

static struct wf_str group_of(struct counter *counter, const struct wf_str *cells,
                              char buffer[WF_COMPOSED_BYTES]) {
    const struct wf_columns by = counter->grouping.by;
    if (by.count == 1)
        return wf_composed(wf_cell_trim(cells[by.items[0]]), buffer);
    wf_buf_truncate(&counter->group, 0);
    for (size_t i = 0; i < by.count; i++) {
        const struct wf_str part = wf_cell_trim(cells[by.items[i]]);
        wf_buf_puts(&counter->group, i ? " / " : "");
        wf_buf_add(&counter->group, part.ptr, part.len);
    }
    return wf_composed(wf_buf_str(&counter->group), buffer);
}

static bool empty_into_store(struct counter *counter, struct wf_error *err) {
    struct shared *shared = counter->shared;
    bool done = true;
    for (const struct slot *slot = wf_keyed_next(&counter->slots, NULL); done && slot;) {
        char buffer[WF_COMPOSED_BYTES];
        wf_keyed_cells(&counter->slots, slot, counter->grouping.by, counter->cells);
        wf_bucket_stage(&counter->staged, wf_keyed_tag(&counter->slots, slot),
                        group_of(counter, counter->cells, buffer), &slot->tally.quick,
                        slot->tally.rest ? &slot->tally.rest->tally : NULL);
        slot = wf_keyed_next(&counter->slots, slot);
        if (slot && counter->staged.length < STAGED_BYTES)
            continue;
        pthread_mutex_lock(&shared->lock);
        done = wf_bucket_store_add(shared->store, &counter->staged, err);
        pthread_mutex_unlock(&shared->lock);
    }
    wf_keyed_clear(&counter->slots);
    wf_arena_release(&counter->rests);
    return done;
}

static void hand_over_batch(struct counter *counter) {
    for (size_t i = 0; i < counter->batch_count; i++)
        wf_sorter_add(counter->shared->values, counter->batch[i]);
    counter->batch_count = 0;
}

static uint64_t hash_of_bucket(int32_t period, struct wf_str group) {
    struct wf_record record = {.low = (uint32_t)period};
    wf_record_hash(&record, group);
    return record.high;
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

static void note_distinct(struct counter *counter, const struct wf_row *row, int32_t period,
                          struct slot *slot) {
    struct shared *shared = counter->shared;
    const struct wf_str text = wf_cell_trim(row->cells[counter->grouping.distinct.items[0]]);
    if (shared->markers_are_values ? text.len == 0 : wf_is_missing(text))
        return;
    char buffer[WF_COMPOSED_BYTES];
    if (!slot->hash)
        slot->hash = hash_of_bucket(period, group_of(counter, row->cells, buffer));
    struct wf_record record = {.tag = slot->hash};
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

/* Adds what is counted to the slots. */
static bool tally_rows(struct counter *counter, struct wf_error *err) {
    struct counted *counted = &counter->counted;
    const struct wf_picks *picks = &counted->picks;
    void *slots[WF_BATCH_ROWS];
    if (!picks->count)
        return true;
    wf_keyed_find(&counter->slots, picks, counter->grouping.by, counted->periods, slots);
    for (size_t i = 0; i < picks->count; i++) {
        struct slot *slot = slots[i];
        slot->tally.quick.count++;
        if (counted->values[i].scale < 0)
            slot->tally.quick.missing++;
        else if (!wf_tally_add_value(&counter->rests, &slot->tally, &counted->values[i]))
            return wf_sum_too_large(err);
    }
    for (size_t i = 0; counter->grouping.distinct.count && i < picks->count; i++)
        note_distinct(counter, &picks->rows[picks->at[i]], counted->periods[i], slots[i]);
    counted->picks.count = 0;
    return wf_keyed_bytes(&counter->slots) + counter->rests.bytes < counter->shared->budget ||
           empty_into_store(counter, err);
}

static inline void count_later(struct counter *counter, const struct wf_row *row, int32_t period,
                               __int128 units, int scale) {
    struct counted *counted = &counter->counted;
    const size_t at = counted->picks.count++;
    counted->picks.at[at] = (uint8_t)(row - counted->picks.rows);
    counted->periods[at] = period;
    counted->values[at].units = units;
    counted->values[at].scale = scale;
}

static inline int32_t known_period(const struct counter *counter, struct wf_str date) {
    if (counter->spellings.has_times)
        wf_date_cache_cut_times(&date, 1);
    return wf_date_cache_find(&counter->spellings, date);
}

/* Any row at all. `period` may be WF_UNKNOWN_DATE. */
static __attribute__((noinline)) void count_row(struct counter *counter, const struct wf_row *row,
                                                int32_t period) {
    const struct wf_grouping *grouping = &counter->grouping;
    const struct wf_str *date = &row->cells[counter->readers.date.index];
    if (period == WF_UNKNOWN_DATE) /* an earlier row of the batch may have had it */
        period = known_period(counter, *date);
    int32_t days = 0;
    if (period == WF_UNKNOWN_DATE && !wf_date_quick(*date, &days) &&
        !read_other_date(counter, row, &days))
        return;
    struct wf_decimal value = {0};
    enum wf_cell cell = grouping->factors.count ? read_factor(counter->readers.factors, row, &value)
                                                : WF_CELL_MISSING;
    if (grouping->factors.count == 2 && cell != WF_CELL_INVALID)
        cell = multiply(counter, row, cell, &value);
    if (cell == WF_CELL_INVALID)
        return;
    /* Only now, so that a rejected row leaves no trace in the coverage. */
    if (period == WF_UNKNOWN_DATE) {
        period = period_of(counter, days);
        wf_date_cache_put(&counter->spellings, *date, period);
    }
    count_later(counter, row, period, value.units, cell == WF_CELL_READ ? value.scale : -1);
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
    else if (counter->spellings.has_times)
        for (size_t i = 0; i < count; i++, date += width)
            glance->periods[i] = known_period(counter, *date);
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
    counter->counted.picks.rows = rows;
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
        if (plain)
            count_later(counter, &rows[i], glance.periods[i], units, factors ? scale : -1);
        else
            count_row(counter, &rows[i], glance.periods[i]);
    }
    return tally_rows(counter, err);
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

static void skim_trend(void *context, struct wf_skim *skim) {
    const struct counter *counter = context;
    wf_trend_skim(counter->trend, skim);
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
    counter->counted.picks.rows = rows;
    for (const struct wf_row *row = rows; row < rows + count; row++) {
        const enum wf_verdict verdict = wf_sieve_judge(counter->sieve, row, err);
        counter->wanted += verdict == WF_ROW_WANTED;
        if (verdict == WF_ROW_UNWANTED || verdict == WF_ROW_OUT_OF_TIME)
            pass_over(counter, row, verdict == WF_ROW_UNWANTED);
        else if (verdict == WF_ROW_WANTED)
            count_row(counter, row, period);
        else if (verdict == WF_ROW_FAILED)
            return false;
    }
    return tally_rows(counter, err);
}

static bool is_trend(const struct wf_grouping *grouping) {
    return grouping->factors.count == 1 && !grouping->by.count && !grouping->distinct.count &&
           !grouping->filter;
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
        counters[i].slots.record_size = sizeof(struct slot);
        counters[i].cells = wf_calloc(shared->width + 1, sizeof(struct wf_str));
        counters[i].sieve = shared->grouping.filter ? wf_sieve_new(shared->grouping.filter) : NULL;
        if (is_trend(&shared->grouping))
            counters[i].trend =
                wf_trend_new(shared->grouping.date.count ? &counters[i].spellings : NULL,
                             counters[i].readers.factors);
    }
    wf_arena_release(shared->arena);
    shared->budget = BUDGET_BYTES / (size_t)threads;
    shared->store = wf_bucket_store_new(shared->arena);
    shared->values =
        wf_sorter_new(shared->arena, shared->grouping.distinct.count ? WF_SORTER_RECORDS : 1);
    const struct wf_scan scan = {.visit_batch =
                                     shared->grouping.filter ? count_batch_where : count_batch,
                                 .skim = is_trend(&shared->grouping) ? skim_trend : NULL,
                                 .skimmed = {readers->date.index, readers->factors[0].index},
                                 .contexts = counters,
                                 .context_size = sizeof *counters,
                                 .threads = threads,
                                 .columns = all_used(shared->arena, &shared->grouping)};
    bool done = wf_table_scan(table, &scan, err);
    *buckets = (struct wf_buckets){0};
    for (struct counter *counter = counters; counter < counters + threads; counter++) {
        if (counter->trend)
            wf_trend_stage(counter->trend, &counter->staged);
        done = done && wf_bucket_store_add(shared->store, &counter->staged, err) &&
               empty_into_store(counter, err);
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
        wf_buf_free(&counter->staged);
        wf_keyed_free(&counter->slots);
        wf_arena_release(&counter->rests);
        free(counter->cells);
        free(counter->trend);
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

static bool count_distinct(const struct shared *shared, struct wf_buckets *buckets,
                           struct wf_error *err) {
    struct wf_map by_hash = {.arena = shared->arena};
    for (struct wf_bucket *bucket = buckets->items; bucket < buckets->items + buckets->count;
         bucket++) {
        const uint64_t hash = hash_of_bucket(bucket->period, bucket->group);
        wf_map_entry(&by_hash, (struct wf_str){(const char *)&hash, sizeof hash})->pointer = bucket;
    }
    wf_sorter_rewind(shared->values);
    for (struct wf_record record, last = {0}; wf_sorter_next(shared->values, &record);
         last = record) {
        const bool is_new = !buckets->total.distinct || !wf_record_same_key(&record, &last);
        const struct wf_str hash = {(const char *)&record.tag, sizeof record.tag};
        const struct wf_map_entry *kept =
            is_new || record.tag != last.tag ? wf_map_find(&by_hash, hash) : NULL;
        buckets->total.distinct += is_new;
        if (kept)
            ((struct wf_bucket *)kept->pointer)->distinct++;
    }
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
                            .arena = &working};
    struct readers readers = {0};
    bool changed = false;
    const bool done = guess_readers(table, &shared, &readers, err) &&
                      count_rows(table, &shared, &readers, buckets, err) &&
                      settle_readers(table, grouping, &readers, &changed, err) &&
                      (!changed || count_rows(table, &shared, &readers, buckets, err)) &&
                      wf_bucket_store_finish(shared.store, arena, grouping, buckets, err) &&
                      (!grouping->distinct.count || count_distinct(&shared, buckets, err));
    wf_arena_release(&working);
    return done;
}

struct wf_decimal wf_buckets_mean(const struct wf_buckets *buckets, struct wf_decimal sum,
                                  int64_t count) {
    enum { MEAN_DECIMALS = 4 };
    return wf_decimal_divide(sum, count,
                             buckets->total.tally.sum.scale - sum.scale + MEAN_DECIMALS);
}
