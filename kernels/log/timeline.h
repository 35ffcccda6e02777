/* Entries over time, and the periods that stand out. The number of buckets is bounded, whatever
 * span the log covers. All of it lives in the timeline's arena. */
#ifndef WF_LOG_TIMELINE_H
#define WF_LOG_TIMELINE_H

#include "base/error.h"
#include "base/map.h"

enum wf_log_unit { WF_LOG_MINUTE, WF_LOG_HOUR, WF_LOG_DAY, WF_LOG_AUTO };
extern const char *const wf_log_unit_names[WF_LOG_AUTO + 1];

enum wf_log_measure { WF_LOG_ERRORS, WF_LOG_WARNINGS, WF_LOG_ENTRIES, WF_LOG_MEASURES };

struct wf_log_bucket {
    int64_t start; /* in seconds */
    int64_t counts[WF_LOG_MEASURES];
};

static inline int64_t wf_log_round_down(int64_t seconds, int64_t step) {
    return seconds - (seconds % step + step) % step;
}

/* Starts as {.arena, .unit}. */
struct wf_log_timeline {
    struct wf_arena *arena;
    enum wf_log_unit unit;
    struct wf_map buckets[WF_LOG_AUTO];
    int64_t first, last;
};

/* False when there are too many buckets for one output. */
bool wf_log_timeline_add(struct wf_log_timeline *timeline, const struct wf_log_bucket *minute,
                         struct wf_error *err);

struct wf_log_trend {
    enum wf_log_unit unit;
    struct wf_log_bucket *buckets; /* every one from the first to the last, the empty ones too */
    size_t count;
};
/* False when the log spans too many. */
bool wf_log_timeline_trend(const struct wf_log_timeline *timeline, struct wf_log_trend *trend,
                           struct wf_error *err);

enum wf_log_reference { WF_LOG_WHOLE, WF_LOG_START, WF_LOG_END };

struct wf_log_anomaly {
    enum wf_log_reference against; /* the part of the log that `typical` comes from */
    enum wf_log_measure measure;
    bool drop;
    size_t first, last, extreme; /* positions in the trend */
    double typical, score;
};
/* The strongest first. Returns how many there are. */
size_t wf_log_find_anomalies(struct wf_arena *arena, const struct wf_log_trend *trend,
                             struct wf_log_anomaly **anomalies);

#endif
