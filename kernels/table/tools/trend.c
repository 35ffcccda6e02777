#include "table/tools/trend.h"

#include "table/cell/date_map.h"
#include "table/read/skim.h"
#include "table/tools/bucket_store.h"

enum { PERIODS = 8192 }; /* around the first that is seen; rows of others are left */

/* In units of WF_QUICK_SCALE. A plain number has no sign. */
struct period_sum {
    uint64_t sum, count;
    uint64_t least, span;     /* how many values the range holds; 0 at first */
    uint32_t scales, carries; /* a bit for each count of decimals; the sum's upper part */
};

struct wf_trend {
    const struct wf_date_cache *periods;
    const struct wf_number_column *values;
    wf_run_reader *read_run;
    uint32_t used_from,
        used_count; /* the sums' places; the pages of the others are never touched */
    struct period_sum sums[PERIODS];
    struct wf_date_map map;
};

struct wf_trend *wf_trend_new(const struct wf_date_cache *periods,
                              const struct wf_number_column *values) {
    struct wf_trend *trend = wf_calloc(1, sizeof *trend);
    trend->periods = periods;
    trend->values = values;
    trend->read_run = wf_best_run_reader();
    return trend;
}

static uint32_t first_period(const struct wf_trend *trend) {
    return trend->periods ? (uint32_t)trend->periods->entries[1].number - PERIODS / 2 : 0;
}

static const uint64_t to_quick[WF_QUICK_SCALE + 1] = {10000000, 1000000, 100000, 10000,
                                                      1000,     100,     10,     1};

static inline void add(struct period_sum *sum, uint64_t units) {
    sum->count++;
    if (__builtin_expect(__builtin_add_overflow(sum->sum, units, &sum->sum), 0))
        sum->carries++;
}

/* A number that widens its period's range, or has a new count of decimals. False to leave it. */
static __attribute__((noinline)) bool add_unusual(struct wf_trend *trend, uint32_t place,
                                                  struct wf_plain_number number) {
    if (place >= PERIODS || number.scale == WF_NOT_PLAIN ||
        !(trend->values->quick_scales >> number.scale & 1))
        return false;
    const uint32_t used_end = trend->used_from + trend->used_count;
    trend->used_from = trend->used_count && trend->used_from < place ? trend->used_from : place;
    trend->used_count = (place < used_end ? used_end : place + 1) - trend->used_from;
    struct period_sum *sum = &trend->sums[place];
    const uint64_t units = number.units * to_quick[number.scale], past = sum->least + sum->span;
    sum->least = sum->span && sum->least < units ? sum->least : units;
    sum->span = (units < past ? past : units + 1) - sum->least;
    sum->scales |= 1U << number.scale;
    add(sum, units);
    return true;
}

/* Takes the rows from `row` on, for as long as each is like one that its period has had. */
static __attribute__((noinline)) size_t add_usual(struct period_sum *sums, uint32_t first,
                                                  const int32_t *periods,
                                                  const struct wf_plain_number *numbers, size_t row,
                                                  size_t count) {
    for (; row < count; row++) {
        const uint32_t place = (uint32_t)periods[row] - first, scale = numbers[row].scale;
        if (place >= PERIODS || !(sums[place].scales & 1U << scale))
            break;
        const uint64_t units = numbers[row].units * to_quick[scale];
        if (units - sums[place].least >= sums[place].span)
            break;
        add(&sums[place], units);
    }
    return row;
}

void wf_trend_skim(struct wf_trend *trend, struct wf_skim *skim) {
    const size_t count = skim->count;
    int32_t periods[WF_BATCH_ROWS];
    struct wf_plain_number numbers[WF_BATCH_ROWS];
    if (trend->periods && trend->periods->has_times)
        wf_date_cache_cut_times(skim->fields, count);
    if (trend->periods)
        wf_date_map_find(&trend->map, trend->periods, skim->fields, count, periods);
    else
        memset(periods, 0, sizeof periods);
    trend->read_run(skim->fields + WF_BATCH_ROWS, 1, count, numbers);
    const uint32_t first = first_period(trend);
    for (size_t row = 0;
         (row = add_usual(trend->sums, first, periods, numbers, row, count)) < count; row++)
        if (!add_unusual(trend, (uint32_t)periods[row] - first, numbers[row]))
            skim->left[skim->left_count++] = (uint8_t)row;
}

void wf_trend_stage(const struct wf_trend *trend, struct wf_buf *staged) {
    for (uint32_t place = trend->used_from; place < trend->used_from + trend->used_count; place++) {
        const struct period_sum *sum = &trend->sums[place];
        if (!sum->count)
            continue;
        const int scale = 31 - __builtin_clz(sum->scales);
        const struct wf_tally tally = {.sum = {((__int128)sum->carries << 64 | sum->sum) /
                                                   wf_powers_of_ten[WF_QUICK_SCALE - scale],
                                               scale},
                                       .has_range = true,
                                       .min = {sum->least, WF_QUICK_SCALE},
                                       .max = {sum->least + sum->span - 1, WF_QUICK_SCALE}};
        wf_bucket_stage(staged, (int32_t)(first_period(trend) + place), wf_str_of(""),
                        &(struct wf_quick_tally){.count = (int64_t)sum->count}, &tally);
    }
}
