/* A bucket stands out when it is far from the median bucket, measured in median absolute
 * deviations. Unlike a mean and a standard deviation, these do not move with the incident itself.
 */
#include "log/timeline.h"

#include <math.h>
#include <stdlib.h>

enum { MIN_BUCKETS = 5, MIN_EDGE_BUCKETS = 3 };
static const double min_score = 5, min_ratio = 2, deviations_per_mad = 1.4826;

struct baseline {
    double median, spread;
};

static int compare_numbers(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare_numbers);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* Of `count` of the buckets in which anything was logged, after `skipped` of them. Counts vary by
 * their square root by chance alone, so the spread is never less than that. */
static struct baseline baseline_of(const struct wf_log_trend *trend, enum wf_log_measure measure,
                                   size_t skipped, size_t count, double *scratch) {
    for (size_t i = 0, active = 0; i < trend->count; i++)
        if (trend->buckets[i].counts[WF_LOG_ENTRIES])
            scratch[active++] = (double)trend->buckets[i].counts[measure];
    scratch += skipped;
    const double middle = median(scratch, count);
    for (size_t i = 0; i < count; i++)
        scratch[i] = fabs(scratch[i] - middle);
    return (struct baseline){middle,
                             fmax(deviations_per_mad * median(scratch, count), sqrt(middle + 1))};
}

struct search {
    struct wf_arena *arena;
    const struct wf_log_trend *trend;
    bool *explained; /* by a rise in errors or warnings, which is a rise in volume too */
    struct wf_log_anomaly *found;
    size_t count;
};

/* 0 for a bucket that does not stand out. The first and the last are partial, so never quiet. */
static double score_of(const struct search *search, size_t i, const struct wf_log_anomaly *kind,
                       struct baseline usual) {
    const double value = (double)search->trend->buckets[i].counts[kind->measure];
    const double score = fabs(value - usual.median) / usual.spread;
    const bool far =
        kind->drop ? value * min_ratio <= usual.median && i > 0 && i + 1 < search->trend->count
                   : value >= usual.median * min_ratio &&
                         !(kind->measure == WF_LOG_ENTRIES && search->explained[i]);
    return far && score >= min_score ? score : 0;
}

static void find_runs(struct search *search, struct wf_log_anomaly kind, struct baseline usual) {
    const struct wf_log_trend *trend = search->trend;
    struct wf_log_anomaly *run = NULL;
    for (size_t i = 0; i < trend->count; i++) {
        const double score = score_of(search, i, &kind, usual);
        if (score == 0) {
            run = NULL;
            continue;
        }
        if (!run) {
            kind.first = i;
            kind.typical = usual.median;
            WF_APPEND(search->arena, search->found, search->count, kind);
            run = &search->found[search->count - 1];
        }
        run->last = i;
        if (score > run->score) {
            run->score = score;
            run->extreme = i;
        }
        search->explained[i] = true;
    }
}

/* A fault that lasts for half of the log moves the median too, and shows only against the quarter
 * of the log that came before it, or after it. */
static void find_lasting_runs(struct search *search, enum wf_log_measure measure, size_t active,
                              struct baseline usual, double *scratch) {
    const size_t edge = active / 4 > MIN_EDGE_BUCKETS ? active / 4 : MIN_EDGE_BUCKETS;
    for (enum wf_log_reference against = WF_LOG_START; against <= WF_LOG_END; against++) {
        const struct baseline calm = baseline_of(
            search->trend, measure, against == WF_LOG_START ? 0 : active - edge, edge, scratch);
        if (usual.median >= calm.median * min_ratio &&
            usual.median - calm.median >= min_score * calm.spread) {
            find_runs(search, (struct wf_log_anomaly){.measure = measure, .against = against},
                      calm);
            return;
        }
    }
}

/* Errors come before all else: they are what a reader is looking for. */
static int compare_anomalies(const void *left, const void *right) {
    const struct wf_log_anomaly *a = left, *b = right;
    if ((a->measure == WF_LOG_ERRORS) != (b->measure == WF_LOG_ERRORS))
        return a->measure == WF_LOG_ERRORS ? -1 : 1;
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    return (a->first > b->first) - (a->first < b->first);
}

size_t wf_log_find_anomalies(struct wf_arena *arena, const struct wf_log_trend *trend,
                             struct wf_log_anomaly **anomalies) {
    struct search search = {arena, trend, WF_NEW_ARRAY(arena, bool, trend->count), NULL, 0};
    double *scratch = WF_NEW_ARRAY(arena, double, trend->count);
    size_t active = 0;
    for (size_t i = 0; i < trend->count; i++)
        active += trend->buckets[i].counts[WF_LOG_ENTRIES] > 0;
    for (int measure = 0; active >= MIN_BUCKETS && measure < WF_LOG_MEASURES; measure++) {
        const struct baseline usual = baseline_of(trend, measure, 0, active, scratch);
        const size_t found_before = search.count;
        if (measure != WF_LOG_ENTRIES)
            find_lasting_runs(&search, measure, active, usual, scratch);
        if (search.count == found_before)
            find_runs(&search, (struct wf_log_anomaly){.measure = measure}, usual);
        /* Silence is news only in a log that is seldom silent. */
        if (measure == WF_LOG_ENTRIES && active * 4 >= trend->count * 3)
            find_runs(&search, (struct wf_log_anomaly){.measure = measure, .drop = true}, usual);
    }
    if (search.count)
        qsort(search.found, search.count, sizeof *search.found, compare_anomalies);
    *anomalies = search.found;
    return search.count;
}
