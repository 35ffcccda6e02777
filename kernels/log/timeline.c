#include "log/timeline.h"

enum { MAX_BUCKETS = 45000, MAX_TREND_BUCKETS = 100000 };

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

bool wf_log_timeline_trend(const struct wf_log_timeline *timeline, struct wf_log_trend *trend,
                           struct wf_error *err) {
    const enum wf_log_unit unit = finest_unit(timeline);
    const struct wf_map *map = &timeline->buckets[unit];
    const int64_t step = unit_seconds[unit], first = wf_log_round_down(timeline->first, step);
    const int64_t count = map->count ? (timeline->last - first) / step + 1 : 0;
    if (count > MAX_TREND_BUCKETS) {
        wf_error_set(err, WF_ERR_INPUT, "the log spans %lld %ss, and the limit of a trend is %d",
                     (long long)count, wf_log_unit_names[unit], MAX_TREND_BUCKETS);
        wf_error_hint(err, "choose a longer `bucket`, or analyze a part of the log");
        return false;
    }
    *trend = (struct wf_log_trend){.unit = unit, .count = (size_t)count};
    trend->buckets = WF_NEW_ARRAY(timeline->arena, struct wf_log_bucket, trend->count);
    for (int64_t i = 0; i < count; i++)
        trend->buckets[i].start = first + i * step;
    for (size_t i = 0; i < map->capacity; i++) {
        const struct wf_log_bucket *bucket = map->entries[i].pointer;
        if (bucket)
            trend->buckets[(bucket->start - first) / step] = *bucket;
    }
    return true;
}
