#include "log/timeline.h"

#include <stdlib.h>

enum { MAX_BUCKETS = 45000, MAX_FILLED_BUCKETS = 20000 };

const char *const wf_log_unit_names[] = {"minute", "hour", "day", "auto"};
static const int64_t unit_seconds[] = {60, 3600, 86400};
/* The longest span that `auto` shows in each unit. */
static const int64_t longest_span[] = {4 * 3600, 14 * 86400, INT64_MAX};

static enum wf_log_unit finest_unit(const struct wf_log_timeline *timeline) {
    if (timeline->unit != WF_LOG_AUTO)
        return timeline->unit;
    enum wf_log_unit unit = WF_LOG_MINUTE;
    while (unit < WF_LOG_DAY && timeline->last - timeline->first > longest_span[unit])
        unit++;
    return unit;
}

bool wf_log_timeline_add(struct wf_log_timeline *timeline, const struct wf_log_bucket *minute,
                         struct wf_error *err) {
    const enum wf_log_unit coarsest = timeline->unit == WF_LOG_AUTO ? WF_LOG_DAY : timeline->unit;
    const bool empty = timeline->buckets[coarsest].count == 0;
    if (empty || minute->start < timeline->first)
        timeline->first = minute->start;
    if (empty || minute->start > timeline->last)
        timeline->last = minute->start;
    for (enum wf_log_unit unit = finest_unit(timeline); unit <= coarsest; unit++) {
        struct wf_map *map = &timeline->buckets[unit];
        const int64_t start = wf_log_round_down(minute->start, unit_seconds[unit]);
        map->arena = timeline->arena;
        struct wf_map_entry *entry =
            wf_map_entry(map, (struct wf_str){(const char *)&start, sizeof start});
        if (!entry->pointer)
            entry->pointer = WF_NEW(timeline->arena, struct wf_log_bucket);
        struct wf_log_bucket *bucket = entry->pointer;
        bucket->start = start;
        for (int measure = 0; measure < WF_LOG_MEASURES; measure++)
            bucket->counts[measure] += minute->counts[measure];
        if (map->count > MAX_BUCKETS) {
            wf_error_set(err, WF_ERR_INPUT, "the trend would have more than %d %ss", MAX_BUCKETS,
                         wf_log_unit_names[unit]);
            wf_error_hint(err, "choose a longer `bucket`, or analyze a part of the log");
            return false;
        }
    }
    return true;
}

static int compare_starts(const void *left, const void *right) {
    const struct wf_log_bucket *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

/* Copies the buckets with entries, in order, with at most `per_gap` empty ones between any two: the
 * first ones of the gap, and its last. Returns how many that makes; `out` may be NULL. */
static size_t spread(const struct wf_log_trend *used, int64_t per_gap, struct wf_log_bucket *out) {
    size_t count = 0;
    for (size_t i = 0; i < used->count; i++) {
        const int64_t start = used->buckets[i].start;
        const int64_t gap = i ? (start - used->buckets[i - 1].start) / used->step - 1 : 0;
        const int64_t kept = gap < per_gap ? gap : per_gap;
        for (int64_t j = 0; out && j < kept; j++)
            out[count + (size_t)j].start = start - (j == kept - 1 ? 1 : gap - j) * used->step;
        count += (size_t)kept;
        if (out)
            out[count] = used->buckets[i];
        count++;
    }
    return count;
}

struct wf_log_trend wf_log_timeline_trend(const struct wf_log_timeline *timeline) {
    const enum wf_log_unit unit = finest_unit(timeline);
    const struct wf_map *map = &timeline->buckets[unit];
    struct wf_log_trend used = {.unit = unit, .step = unit_seconds[unit]};
    used.buckets = WF_NEW_ARRAY(timeline->arena, struct wf_log_bucket, map->count);
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].pointer)
            used.buckets[used.count++] = *(const struct wf_log_bucket *)map->entries[i].pointer;
    qsort(used.buckets, used.count, sizeof *used.buckets, compare_starts);

    struct wf_log_trend trend = used;
    trend.spanned = spread(&used, INT64_MAX, NULL);
    trend.used = used.count;
    trend.filled = trend.spanned <= MAX_FILLED_BUCKETS;
    /* The two ends of a gap are enough to find a silence. */
    const int64_t per_gap = trend.filled ? INT64_MAX : 2;
    trend.buckets =
        WF_NEW_ARRAY(timeline->arena, struct wf_log_bucket, spread(&used, per_gap, NULL));
    trend.count = spread(&used, per_gap, trend.buckets);
    return trend;
}
