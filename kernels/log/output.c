#include "log/analysis.h"

#include "log/ascii.h"

#include <math.h>
#include <stdlib.h>

/* A time is cut to the unit that it stands for. */
enum { TO_DAY = 10, TO_MINUTE = 16, TO_SECOND = 19, DATE_BYTES = 11 };

static const struct wf_value *time_value(const struct wf_log_analysis *analysis, int64_t seconds,
                                         int length) {
    const int64_t midnight = wf_log_round_down(seconds, 86400);
    const struct wf_civil date = wf_civil_from_days((int32_t)(midnight / 86400));
    const int second = (int)(seconds - midnight);
    const char *text =
        wf_format(analysis->arena, "%04d-%02d-%02d %02d:%02d:%02d", date.year, date.month, date.day,
                  second / 3600, second / 60 % 60, second % 60);
    if (midnight == 0 && (analysis->totals.counts.stamp_traits & WF_STAMP_NO_DATE))
        return wf_stringf(analysis->arena, "%.*s", length == TO_SECOND ? 8 : 5, text + DATE_BYTES);
    return wf_string_n(analysis->arena, (struct wf_str){text, (size_t)length});
}

static const struct wf_value *span_end(const struct wf_log_analysis *analysis,
                                       struct wf_log_span span, bool last) {
    return span.known ? time_value(analysis, last ? span.last : span.first, TO_SECOND) : wf_null();
}

static const struct wf_value *zone_value(const struct wf_log_analysis *analysis) {
    const int minutes = abs(analysis->zone_seconds) / 60;
    if (!(analysis->totals.counts.stamp_traits & WF_STAMP_ZONED))
        return wf_null();
    return minutes ? wf_stringf(analysis->arena, "UTC%c%02d:%02d",
                                analysis->zone_seconds < 0 ? '-' : '+', minutes / 60, minutes % 60)
                   : wf_string(analysis->arena, "UTC");
}

static void add_counts(struct wf_object_builder *object, const struct wf_log_tally *tally) {
    for (size_t i = 0; i < tally->count; i++)
        wf_object_put_n(object, wf_utf8_repair(object->arena, tally->items[i]->key),
                        wf_int(object->arena, tally->items[i]->count));
}

/* The worst levels come first. */
static const struct wf_value *levels_value(struct wf_arena *arena,
                                           const struct wf_log_counts *counts) {
    struct wf_object_builder levels = {.arena = arena};
    for (int severity = WF_LOG_ERROR; severity >= WF_LOG_ROUTINE; severity--)
        for (int i = 0; i < WF_LOG_MAX_LEVELS; i++)
            if (counts->levels[i] && (int)wf_log_levels[i].severity == severity)
                wf_object_put(&levels, wf_log_levels[i].name, wf_int(arena, counts->levels[i]));
    add_counts(&levels, &counts->lists[WF_LIST_OTHER_LEVELS]);
    return wf_object_done(&levels);
}

static int64_t entries_at(const struct wf_log_counts *counts, enum wf_log_severity severity) {
    int64_t sum = 0;
    for (int i = 0; i < WF_LOG_MAX_LEVELS; i++)
        sum += wf_log_levels[i].severity == severity ? counts->levels[i] : 0;
    return sum;
}

static const struct wf_value *commonest(const struct wf_log_analysis *analysis,
                                        enum wf_log_list list, const char *key_name) {
    struct wf_arena *arena = analysis->arena;
    const struct wf_log_tally *tally = &analysis->totals.counts.lists[list];
    struct wf_list_builder rows = {.arena = arena};
    for (size_t i = 0; i < tally->count && i < analysis->request.top; i++) {
        const struct wf_log_item *item = tally->items[i];
        wf_list_add(&rows, WF_OBJECT_OF(
                               arena, {key_name, wf_string_n(arena, item->key)},
                               {"count", wf_int(arena, item->count)},
                               {"example", wf_string_n(arena, wf_log_tally_example(tally, item))}));
    }
    return wf_list_done(&rows);
}

/* Uses up the list of codes of warnings and errors: make `top_codes` before. */
static const struct wf_value *codes_value(struct wf_arena *arena, struct wf_log_counts *counts) {
    struct wf_log_tally *all = &counts->lists[WF_LIST_ROUTINE_CODES];
    wf_log_tally_drain(all, &counts->lists[WF_LIST_CODES]);
    wf_log_tally_sort(all);
    struct wf_object_builder codes = {.arena = arena};
    add_counts(&codes, all);
    return wf_object_done(&codes);
}

static void add_patterns(const struct wf_log_analysis *analysis, struct wf_list_builder *rows,
                         const struct wf_log_tally *tally, size_t limit) {
    struct wf_arena *arena = analysis->arena;
    for (size_t i = 0; i < tally->count && rows->count < limit; i++) {
        const struct wf_log_item *item = tally->items[i];
        const char *tab = find_byte(item->key.ptr, end_of(item->key), '\t');
        wf_list_add(
            rows, WF_OBJECT_OF(arena, {"level", wf_string_n(arena, between(item->key.ptr, tab))},
                               {"count", wf_int(arena, item->count)},
                               {"pattern", wf_string_n(arena, between(tab + 1, end_of(item->key)))},
                               {"example", wf_string_n(arena, wf_log_tally_example(tally, item))},
                               {"first_time", span_end(analysis, item->span, false)},
                               {"last_time", span_end(analysis, item->span, true)}));
    }
}

/* Errors come first, but leave a third of the places to warnings. */
static const struct wf_value *patterns_value(const struct wf_log_analysis *analysis) {
    const struct wf_log_tally *lists = analysis->totals.counts.lists;
    const size_t top = analysis->request.top, warnings = lists[WF_LIST_WARNING_PATTERNS].count;
    struct wf_list_builder rows = {.arena = analysis->arena};
    add_patterns(analysis, &rows, &lists[WF_LIST_ERROR_PATTERNS],
                 top - (warnings < top / 3 ? warnings : top / 3));
    add_patterns(analysis, &rows, &lists[WF_LIST_WARNING_PATTERNS], top);
    add_patterns(analysis, &rows, &lists[WF_LIST_UNRATED_PATTERNS], top);
    return wf_list_done(&rows);
}

static const struct wf_value *bucket_time(const struct wf_log_analysis *analysis,
                                          const struct wf_log_trend *trend, size_t i) {
    return time_value(analysis, trend->buckets[i].start,
                      trend->unit == WF_LOG_DAY ? TO_DAY : TO_MINUTE);
}

static const struct wf_value *trend_value(const struct wf_log_analysis *analysis,
                                          const struct wf_log_trend *trend) {
    struct wf_arena *arena = analysis->arena;
    struct wf_list_builder rows = {.arena = arena};
    for (size_t i = 0; i < trend->count; i++) {
        const int64_t *counts = trend->buckets[i].counts;
        wf_list_add(&rows, WF_OBJECT_OF(arena, {"time", bucket_time(analysis, trend, i)},
                                        {"lines", wf_int(arena, counts[WF_LOG_ENTRIES])},
                                        {"errors", wf_int(arena, counts[WF_LOG_ERRORS])},
                                        {"warnings", wf_int(arena, counts[WF_LOG_WARNINGS])}));
    }
    return wf_list_done(&rows);
}

static const struct wf_value *peak_value(const struct wf_log_analysis *analysis,
                                         const struct wf_log_trend *trend) {
    size_t peak = 0;
    int64_t errors = 0;
    for (size_t i = 0; i < trend->count; i++)
        if (trend->buckets[i].counts[WF_LOG_ERRORS] > errors) {
            errors = trend->buckets[i].counts[WF_LOG_ERRORS];
            peak = i;
        }
    return errors ? WF_OBJECT_OF(analysis->arena, {"time", bucket_time(analysis, trend, peak)},
                                 {"errors", wf_int(analysis->arena, errors)})
                  : wf_null();
}

static const struct wf_value *anomaly_value(const struct wf_log_analysis *analysis,
                                            const struct wf_log_trend *trend,
                                            const struct wf_log_anomaly *anomaly) {
    static const char *const kinds[] = {"errors", "warnings", "volume"};
    static const char *const references[] = {"", " early in the log", " late in the log"};
    static const char *const subjects[] = {"Errors", "Warnings", "Entries"};
    struct wf_arena *arena = analysis->arena;
    const struct wf_value *first = bucket_time(analysis, trend, anomaly->first);
    const struct wf_value *last = bucket_time(analysis, trend, anomaly->last);
    const int64_t count = trend->buckets[anomaly->extreme].counts[anomaly->measure];
    const char *when =
        anomaly->first == anomaly->last
            ? wf_format(arena, "%s %s", trend->unit == WF_LOG_DAY ? "on" : "at", wf_text(first))
            : wf_format(arena, "from %s to %s", wf_text(first), wf_text(last));
    const int64_t typical = llround(anomaly->typical);
    return WF_OBJECT_OF(
        arena, {"time", first}, {"until", last},
        {"kind", wf_string(arena, anomaly->drop ? "quiet" : kinds[anomaly->measure])},
        {"count", wf_int(arena, count)}, {"typical", wf_int(arena, typical)},
        {"score", wf_float(arena, round(anomaly->score * 10) / 10)},
        {"description",
         wf_stringf(arena, "%s %s %s per %s %s, against a typical %s%s.",
                    subjects[anomaly->measure], anomaly->drop ? "fell to" : "reached",
                    wf_grouped(arena, count), wf_log_unit_names[trend->unit], when,
                    wf_grouped(arena, typical), references[anomaly->against])});
}

static const struct wf_value *anomalies_value(const struct wf_log_analysis *analysis,
                                              const struct wf_log_trend *trend) {
    struct wf_log_anomaly *anomalies;
    const size_t count = wf_log_find_anomalies(analysis->arena, trend, &anomalies);
    struct wf_list_builder rows = {.arena = analysis->arena};
    for (size_t i = 0; i < count; i++)
        wf_list_add(&rows, anomaly_value(analysis, trend, &anomalies[i]));
    return wf_list_done(&rows);
}

const struct wf_value *wf_log_output(struct wf_log_analysis *analysis, struct wf_error *err) {
    struct wf_arena *arena = analysis->arena;
    struct wf_log_counts *counts = &analysis->totals.counts;
    for (int i = 0; i < WF_LOG_LISTS; i++)
        wf_log_tally_sort(&counts->lists[i]);
    struct wf_log_trend trend;
    if (!wf_log_timeline_trend(&analysis->totals.timeline, &trend, err))
        return NULL;
    const int64_t entries = counts->counters[WF_COUNT_ENTRIES];
    const int64_t errors = entries_at(counts, WF_LOG_ERROR);
    const int64_t warnings = entries_at(counts, WF_LOG_WARNING);
    const bool counted = !wf_log_doubt(analysis, errors);
    const double share = entries ? 100.0 * (double)errors / (double)entries : 0;
    const double precision = share < 0.1 ? 1e4 : share < 1 ? 100 : 10;
    const struct wf_value *top_codes = commonest(analysis, WF_LIST_CODES, "code");
    const struct wf_value *codes = codes_value(arena, counts);
    const struct wf_value *output = WF_OBJECT_OF(
        arena, {"lines", wf_int(arena, counts->counters[WF_COUNT_LINES])},
        {"entries", wf_int(arena, entries)},
        {"errors", counted ? wf_int(arena, errors) : wf_null()},
        {"warnings", counted ? wf_int(arena, warnings) : wf_null()},
        {"error_pct", counted ? wf_float(arena, round(share * precision) / precision) : wf_null()},
        {"errors_found", wf_int(arena, errors)}, {"warnings_found", wf_int(arena, warnings)},
        {"unread",
         wf_int(arena, counts->counters[WF_COUNT_UNREAD] + counts->counters[WF_COUNT_UNCAUGHT])},
        {"routine_failures", wf_int(arena, counts->counters[WF_COUNT_ROUTINE_FAILURES])},
        {"unparsed", wf_int(arena, counts->counters[WF_COUNT_UNPARSED])},
        {"format", wf_string(arena, analysis->format ? analysis->format : "empty")},
        {"files", wf_list_done(&analysis->files)},
        {"first_time", span_end(analysis, counts->span, false)},
        {"last_time", span_end(analysis, counts->span, true)}, {"time_zone", zone_value(analysis)},
        {"levels", levels_value(arena, counts)}, {"codes", codes}, {"top_codes", top_codes},
        {"patterns", patterns_value(analysis)},
        {"exceptions", commonest(analysis, WF_LIST_EXCEPTIONS, "name")},
        {"bucket", wf_string(arena, wf_log_unit_names[trend.unit])},
        {"trend", trend_value(analysis, &trend)}, {"peak", peak_value(analysis, &trend)},
        {"anomalies", anomalies_value(analysis, &trend)}, {"notes", wf_log_notes(analysis)});
    return wf_with(arena, output, "summary", wf_log_summary(analysis, output));
}
