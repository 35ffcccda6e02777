/* The sentences of the output. */
#include "log/analysis.h"

#include "log/ascii.h"

enum { MAX_QUOTED_BYTES = 100, MAX_FILES_NAMED = 5 };

static const char *quotable(struct wf_arena *arena, struct wf_str text) {
    const char *clipped = wf_text_clip(arena, wf_text(wf_string_n(arena, text)), MAX_QUOTED_BYTES);
    return wf_text_printable(arena, clipped, false);
}

static const char *entries(struct wf_arena *arena, int64_t count) {
    return wf_format(arena, "%s %s", wf_grouped(arena, count), count == 1 ? "entry" : "entries");
}

static bool has_numbered_levels(const struct wf_log_counts *counts) {
    const struct wf_log_tally *others = &counts->lists[WF_LIST_OTHER_LEVELS];
    return others->count &&
           is_digit(others->items[0]->key.ptr[others->items[0]->key.ptr[0] == '-']);
}

const char *wf_log_doubt(const struct wf_log_analysis *analysis, int64_t errors) {
    struct wf_arena *arena = analysis->arena;
    const struct wf_log_counts *counts = &analysis->totals.counts;
    const int64_t *counters = counts->counters;
    const int64_t records = counters[WF_COUNT_ENTRIES] + counters[WF_COUNT_UNREAD_LINES];
    const int64_t unread = counters[WF_COUNT_UNREAD], suspects = counters[WF_COUNT_SUSPECTS];
    if (counters[WF_COUNT_CUT_BATCHES])
        return wf_format(arena, "the end is missing from %s of many records",
                         wf_counted(arena, counters[WF_COUNT_CUT_BATCHES], "line"));
    if (!errors && counters[WF_COUNT_UNCAUGHT])
        return wf_format(arena, "no entry is marked as one, but the log has %s with no level",
                         wf_counted(arena, counters[WF_COUNT_UNCAUGHT], "stack trace"));
    if (unread * 2 <= records && suspects * 2 <= errors)
        return NULL;
    if (has_numbered_levels(counts))
        return "the levels are numbers on an unknown scale";
    if (unread == records)
        return "the log has no levels that are known";
    if (unread * 2 > records)
        return wf_format(arena, "no level is known for %s of %s", wf_grouped(arena, unread),
                         entries(arena, records));
    return wf_format(arena, "a failure is mentioned in %s with no known level",
                     wf_counted(arena, suspects, "line"));
}

static void note_lines(struct wf_list_builder *notes, const struct wf_log_counts *counts) {
    struct wf_arena *arena = notes->arena;
    const int64_t *counters = counts->counters;
    const struct wf_log_tally *unparsed = &counts->lists[WF_LIST_UNPARSED];
    if (counters[WF_COUNT_ROUTINE_FAILURES])
        wf_list_add(notes,
                    wf_stringf(arena,
                               "%s ended with a 5xx status, but %s "
                               "logged as routine, so the errors leave that out.",
                               wf_counted(arena, counters[WF_COUNT_ROUTINE_FAILURES], "request"),
                               counters[WF_COUNT_ROUTINE_FAILURES] == 1 ? "was" : "were"));
    if (unparsed->count)
        wf_list_add(
            notes, wf_stringf(arena,
                              "%s did not fit the layout, such as \"%s\"; `pattern` can "
                              "describe another.",
                              wf_counted(arena, counters[WF_COUNT_UNPARSED], "line"),
                              quotable(arena, wf_log_tally_example(unparsed, unparsed->items[0]))));
    if (counters[WF_COUNT_OVERLONG])
        wf_list_add(
            notes,
            wf_stringf(
                arena,
                "In %s of over 1 MiB, a level, time or code past that length may have been missed.",
                wf_counted(arena, counters[WF_COUNT_OVERLONG], "line")));
    if (counters[WF_COUNT_STRAYS])
        wf_list_add(notes, wf_stringf(arena, "The counts include %s in a second layout.",
                                      entries(arena, counters[WF_COUNT_STRAYS])));
    if (counters[WF_COUNT_UNLEVELED])
        wf_list_add(notes, wf_stringf(arena,
                                      "No level was found in %s, so errors there are not "
                                      "counted; `pattern` can say where it stands.",
                                      entries(arena, counters[WF_COUNT_UNLEVELED])));
    const struct wf_log_tally *others = &counts->lists[WF_LIST_OTHER_LEVELS];
    if (has_numbered_levels(counts))
        wf_list_add(notes, wf_stringf(arena,
                                      "Levels such as %s are on no known scale; `level_names` can "
                                      "say what each number means.",
                                      quotable(arena, others->items[0]->key)));
    else if (others->count)
        wf_list_add(notes, wf_stringf(arena,
                                      "Unfamiliar levels, such as %s, count as neither "
                                      "errors nor warnings; `level_names` can say what they mean.",
                                      quotable(arena, others->items[0]->key)));
}

static void note_times(struct wf_list_builder *notes, const struct wf_log_analysis *analysis) {
    static const char *const orders[] = {"year", "month", "day"};
    struct wf_arena *arena = notes->arena;
    const struct wf_log_counts *counts = &analysis->totals.counts;
    const int64_t untimed =
        counts->counters[WF_COUNT_UNTIMED] + counts->counters[WF_COUNT_BAD_DATES];
    const int64_t others = counts->counters[WF_COUNT_OTHER_DATING];
    if (untimed)
        wf_list_add(notes, wf_stringf(arena, "The trend leaves out %s with no readable time.",
                                      entries(arena, untimed)));
    if (others)
        wf_list_add(notes,
                    wf_stringf(arena, "The trend leaves out %s with %s date, unlike the rest.",
                               entries(arena, others),
                               analysis->request.dating == WF_LOG_DATED ? "no" : "a"));
    if (counts->stamp_traits & WF_STAMP_NO_DATE)
        wf_list_add(notes, wf_string(arena, "The log has times but no dates, so its days are "
                                            "added together."));
    if (counts->stamp_traits & WF_STAMP_NO_YEAR)
        wf_list_add(notes, wf_string(arena, "The log has no years; they are taken from when the "
                                            "file was last changed."));
    enum wf_log_date_order order = analysis->request.order;
    if (order == WF_LOG_YMD && !(counts->stamp_traits & WF_STAMP_SHORT_YEAR))
        order = WF_LOG_MDY;
    if (analysis->order_guessed)
        wf_list_add(notes, wf_stringf(arena,
                                      "The dates can be read in more than one way, and were "
                                      "read %s first; `date_order` changes that.",
                                      orders[order]));
}

static void note_lists(struct wf_list_builder *notes, const struct wf_log_counts *counts) {
    bool lossy = false, undecoded = false;
    for (const struct wf_log_tally *list = counts->lists; list < counts->lists + WF_LOG_LISTS;
         list++) {
        const struct wf_str examples = {wf_buf_text(&list->examples), list->examples.length};
        lossy |= list->lossy;
        undecoded |= wf_utf8_valid_length(examples) < examples.len;
    }
    if (lossy)
        wf_list_add(notes, wf_string(notes->arena, "There are too many different messages to keep, "
                                                   "so their counts are lower bounds."));
    if (undecoded)
        wf_list_add(notes, wf_string(notes->arena, "Some messages are not UTF-8; `encoding` makes "
                                                   "them readable."));
}

static void note_skipped(struct wf_list_builder *notes, const struct wf_list_builder *skipped) {
    if (!skipped->count)
        return;
    struct wf_buf text = {0};
    wf_buf_printf(&text, "Left out %s that could not be read as a log",
                  wf_counted(notes->arena, (int64_t)skipped->count, "file"));
    for (size_t i = 0; i < skipped->count && i < MAX_FILES_NAMED; i++)
        wf_buf_printf(&text, "%s%s", i ? ", " : ": ", wf_path_name(wf_text(skipped->items[i])));
    wf_buf_puts(&text, skipped->count > MAX_FILES_NAMED ? " and others." : ".");
    wf_list_add(notes, wf_string(notes->arena, wf_buf_finish(&text, notes->arena)));
}

const struct wf_value *wf_log_notes(const struct wf_log_analysis *analysis) {
    struct wf_list_builder notes = {.arena = analysis->arena};
    note_lines(&notes, &analysis->totals.counts);
    note_times(&notes, analysis);
    note_lists(&notes, &analysis->totals.counts);
    note_skipped(&notes, &analysis->skipped);
    return wf_list_done(&notes);
}

static void write_counts(const struct wf_log_analysis *analysis, struct wf_buf *out,
                         const struct wf_value *output) {
    struct wf_arena *arena = analysis->arena;
    const int64_t errors = wf_get_int(output, "errors_found", 0);
    const int64_t warnings = wf_get_int(output, "warnings_found", 0);
    const char *doubt = wf_log_doubt(analysis, errors);
    if (doubt) {
        wf_buf_printf(out, ". Errors cannot be counted: %s.", doubt);
        if (errors || warnings)
            wf_buf_printf(out, " The rest has %s and %s.", wf_counted(arena, errors, "error"),
                          wf_counted(arena, warnings, "warning"));
        return;
    }
    const int64_t *counters = analysis->totals.counts.counters;
    wf_buf_printf(out, ": %s%s",
                  counters[WF_COUNT_SUSPECTS] || counters[WF_COUNT_UNCAUGHT] ? "at least " : "",
                  wf_counted(arena, errors, "error"));
    if (errors)
        wf_buf_printf(out, " (%g%%)", wf_number(wf_get(output, "error_pct"), 0));
    wf_buf_printf(out, " and %s.", wf_counted(arena, warnings, "warning"));
}

static void write_extent(struct wf_arena *arena, struct wf_buf *out,
                         const struct wf_value *output) {
    const size_t files = wf_count(wf_get(output, "files"));
    wf_buf_puts(out, wf_counted(arena, wf_get_int(output, "lines", 0), "line"));
    if (files > 1)
        wf_buf_printf(out, " in %zu files", files);
    if (wf_get_text(output, "first_time"))
        wf_buf_printf(out, " from %s to %s", wf_get_text(output, "first_time"),
                      wf_get_text(output, "last_time"));
    if (wf_get_text(output, "time_zone"))
        wf_buf_printf(out, " %s", wf_get_text(output, "time_zone"));
}

const struct wf_value *wf_log_summary(const struct wf_log_analysis *analysis,
                                      const struct wf_value *output) {
    struct wf_arena *arena = analysis->arena;
    if (!wf_get_int(output, "lines", 0))
        return wf_string(arena, "The log is empty.");
    struct wf_buf out = {0};
    write_extent(arena, &out, output);
    write_counts(analysis, &out, output);
    const struct wf_value *pattern = wf_at(wf_get(output, "patterns"), 0);
    if (pattern && wf_get(pattern, "pattern")->string.len)
        wf_buf_printf(&out, " The commonest %s is \"%s\" (%s).",
                      wf_get_int(output, "errors_found", 0)     ? "error"
                      : wf_get_int(output, "warnings_found", 0) ? "warning"
                                                                : "message",
                      quotable(arena, wf_get(pattern, "pattern")->string),
                      wf_counted(arena, wf_get_int(pattern, "count", 0), "time"));
    const struct wf_value *exception = wf_at(wf_get(output, "exceptions"), 0);
    if (exception && !wf_get_int(output, "errors_found", 0))
        wf_buf_printf(&out, " Stack traces name %s (%s).",
                      quotable(arena, wf_get(exception, "name")->string),
                      wf_counted(arena, wf_get_int(exception, "count", 0), "time"));
    const struct wf_value *anomaly = wf_at(wf_get(output, "anomalies"), 0);
    if (anomaly)
        wf_buf_printf(&out, " %s", wf_get_text(anomaly, "description"));
    const struct wf_value *notes = wf_get(output, "notes");
    for (size_t i = 0; i < wf_count(notes); i++)
        wf_buf_printf(&out, " %s", wf_text(wf_at(notes, i)));
    return wf_string(arena, wf_buf_finish(&out, arena));
}
