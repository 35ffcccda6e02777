#include "log/analysis.h"

#include "common/chunks.h"
#include "log/ascii.h"
#include "log/fold.h"
#include "log/routine_failures.h"

/* The short sample settles nearly every file; the long one gets past a banner or a dump. */
enum { SHORT_SAMPLE_BYTES = 64 << 10, LONG_SAMPLE_BYTES = 1 << 20, MAX_LINES = 100000 };

struct sample {
    const struct wf_source *source;
    struct wf_str *lines;
    size_t count;
    bool whole, binary;
    int64_t modified;
};

bool wf_log_unknown_layout(const struct wf_log_request *request, const char *path,
                           struct wf_str example, struct wf_error *err) {
    struct wf_arena scratch = {0};
    example.len = wf_utf8_cut(example, 120);
    const char *shown = wf_text_printable(&scratch, wf_text(wf_string_n(&scratch, example)), false);
    if (request->pattern) {
        wf_error_set(err, WF_ERR_INPUT, "`pattern` matches no line of '%s', such as: %s", path,
                     shown);
        wf_error_hint(err, "`pattern` describes the layout of a line, and is no filter; leave it "
                           "out to have the layout recognised");
    } else {
        wf_error_set(err, WF_ERR_INPUT,
                     "'%s' is not a log in a known layout; it has lines like: %s", path, shown);
        wf_error_hint(err, "if it is a log, describe a line with `pattern`, as in "
                           "^(?<time>\\S+ \\S+) (?<level>\\w+) (?<message>.*)$; for a table, use "
                           "data.inspect");
    }
    wf_arena_release(&scratch);
    return false;
}

static bool refuse_json_document(const char *path, struct wf_error *err) {
    wf_error_set(err, WF_ERR_INPUT,
                 "'%s' is a JSON document, not a series or a list of log entries", path);
    wf_error_hint(
        err, "data.query reads it as a table; if it holds a list of entries, take that out, as "
             "jq '.events' does");
    return false;
}

static void split_lines(struct wf_arena *arena, struct wf_str text,
                        const struct wf_log_reading *reading, struct sample *sample) {
    struct wf_buf scratch = {0};
    for (const char *at = text.ptr, *end; at < end_of(text) && sample->count < MAX_LINES;
         at = end + 1) {
        end = memchr(at, reading->newline, (size_t)(end_of(text) - at) + 1);
        struct wf_str line = wf_log_clean_line(between(at, end), reading->decorated, &scratch);
        if (!line.len)
            continue;
        if (reading->decorated) {
            char *copy = wf_arena_alloc(arena, line.len + WF_CHUNK_PADDING, 1);
            line.ptr = memcpy(copy, line.ptr, line.len + 1);
        }
        sample->binary |= !sample->count && memchr(line.ptr, '\0', line.len);
        WF_APPEND(arena, sample->lines, sample->count, line);
    }
    wf_buf_free(&scratch);
}

/* A log that was emptied while its program kept writing starts with as many NULs as it had bytes.
 */
static bool read_past_hole(struct wf_source *source, char *text, size_t bytes, size_t *length,
                           struct wf_error *err) {
    *length = 0;
    for (size_t hole = 1, more; hole; *length -= hole) {
        if (!wf_source_read(source, text + *length, bytes - *length, &more, err))
            return false;
        *length += more;
        for (hole = 0; more && hole < *length && !text[hole];)
            hole++;
        memmove(text, text + hole, *length - hole);
    }
    return true;
}

static bool take_sample(struct wf_arena *arena, struct wf_source *source, size_t bytes,
                        struct wf_log_reading *reading, struct sample *sample,
                        struct wf_error *err) {
    char *text = wf_arena_alloc(arena, bytes + 1 + WF_CHUNK_PADDING, 1);
    size_t length;
    if (!read_past_hole(source, text, bytes, &length, err))
        return false;
    *sample = (struct sample){.whole = length < bytes,
                              .modified = wf_source_status(source)->st_mtim.tv_sec};
    reading->newline = !memchr(text, '\n', length) && memchr(text, '\r', length) ? '\r' : '\n';
    reading->decorated = memmem(text, length, "\x1B[", 2) || memmem(text, length, "\xC2\xA0", 2);
    text[length] = reading->newline;
    split_lines(arena, (struct wf_str){text, length}, reading, sample);
    return true;
}

/* The first that has all of `traits`. */
static struct wf_log_stamp first_stamp(struct wf_arena *arena, const struct wf_log_layout *layout,
                                       const struct sample *sample, unsigned traits) {
    struct wf_log_parser parser = wf_log_parser_start(arena, layout);
    for (size_t i = 0; i < sample->count; i++) {
        struct wf_log_entry entry = {0};
        if ((wf_log_read_line(&parser, sample->lines[i], &entry) <= WF_LINE_STRAY ||
             layout->headed) &&
            (entry.stamp.traits & (traits | WF_STAMP_INVALID)) == traits)
            return entry.stamp;
    }
    return (struct wf_log_stamp){0};
}

/* A log without years began in the last year that does not put its start after its last change. */
static struct wf_civil first_day(struct wf_civil day, int64_t modified) {
    const int32_t latest = (int32_t)(modified / 86400) + 1;
    day.year = wf_civil_from_days(latest).year;
    while (day.year > 1970 && (!wf_civil_exists(day) || wf_civil_to_days(day) > latest))
        day.year--;
    return day;
}

static void set_calendar(struct wf_arena *arena, struct wf_log_analysis *analysis,
                         const struct sample *sample, struct wf_log_reading *reading) {
    struct wf_log_calendar *calendar = &reading->layout.calendar;
    const struct wf_log_stamp stamp = first_stamp(arena, &reading->layout, sample, WF_STAMP_FOUND);
    if (!analysis->zoned) {
        const struct wf_log_stamp zoned =
            first_stamp(arena, &reading->layout, sample, WF_STAMP_ZONED);
        analysis->zoned = zoned.traits;
        analysis->zone_seconds = zoned.zone_seconds;
    }
    calendar->zone_seconds = analysis->zone_seconds;
    calendar->from = wf_civil_from_days((int32_t)(stamp.seconds / 86400));
    if (!stamp.traits || (stamp.traits & (WF_STAMP_NO_YEAR | WF_STAMP_NO_DATE)))
        calendar->from = first_day(calendar->from, sample->modified);
    if (analysis->request.dating == WF_LOG_LIKE_FIRST_TIME)
        analysis->request.dating = stamp.traits & WF_STAMP_NO_DATE ? WF_LOG_DATELESS : WF_LOG_DATED;
    reading->dateless = analysis->request.dating == WF_LOG_DATELESS;
}

static bool read_sample(struct wf_arena *arena, const char *path, const char *encoding,
                        size_t bytes, struct wf_log_reading *reading, struct sample *sample,
                        struct wf_error *err) {
    struct wf_source *source = wf_source_open(arena, path, encoding, err);
    if (source && reading->folded)
        wf_log_fold_records(arena, source);
    if (!source || !take_sample(arena, source, bytes, reading, sample, err))
        return false;
    sample->source = source;
    if (reading->folded || reading->layout.pattern || !sample->count ||
        !wf_log_needs_folding(sample->lines[0],
                              sample->count > 1 ? sample->lines[1] : wf_str_of("")))
        return true;
    reading->folded = true;
    return read_sample(arena, path, encoding, bytes, reading, sample, err);
}

/* Such records may follow a banner. */
static bool has_lone_brace(const struct sample *sample) {
    for (size_t i = 0; i < sample->count; i++)
        if (wf_str_equal(sample->lines[i], wf_str_of("{")))
            return true;
    return false;
}

/* One object may wrap a list of entries, and must not pass for the first of them. */
static bool is_wrapper(const struct wf_log_reading *reading, const struct sample *sample) {
    return reading->folded && sample->count == 1 &&
           (reading->layout.read != wf_log_read_otlp || !sample->whole);
}

static bool sample_file(struct wf_arena *arena, struct wf_log_analysis *analysis, const char *path,
                        struct wf_log_reading *reading, bool *empty, struct wf_error *err) {
    const struct wf_log_request *request = &analysis->request;
    *reading = (struct wf_log_reading){
        .layout = {.name = "pattern",
                   .read = wf_log_read_pattern,
                   .pattern = request->pattern,
                   .names = request->names,
                   /* Until the year is known, it is one that has every date. */
                   .calendar = {.order = request->order, .from = {2000, 2, 1}}},
    };
    for (size_t bytes = SHORT_SAMPLE_BYTES;; bytes = LONG_SAMPLE_BYTES) {
        struct sample sample;
        if (!read_sample(arena, path, request->encoding, bytes, reading, &sample, err))
            return false;
        *empty = sample.whole && !sample.count;
        if (*empty)
            return true;
        if (request->pattern ||
            (wf_log_detect(arena, &reading->layout, sample.lines, sample.count) &&
             !is_wrapper(reading, &sample))) {
            if (!request->pattern)
                wf_log_learn_failure_mark(reading, sample.lines, sample.count);
            set_calendar(arena, analysis, &sample, reading);
            return true;
        }
        if (!reading->folded && has_lone_brace(&sample)) {
            reading->folded = true;
            continue;
        }
        if (reading->folded && sample.count && *sample.lines[0].ptr == '{' &&
            (sample.whole || bytes == LONG_SAMPLE_BYTES))
            return refuse_json_document(path, err);
        if (sample.binary)
            return wf_source_undecodable(sample.source, 0, err);
        if (sample.whole || bytes == LONG_SAMPLE_BYTES)
            return wf_log_unknown_layout(
                request, path, sample.count ? sample.lines[sample.count / 2] : wf_str_of(""), err);
    }
}

bool wf_log_sample(struct wf_log_analysis *analysis, const char *path,
                   struct wf_log_reading *reading, bool *empty, struct wf_error *err) {
    struct wf_arena scratch = {0};
    const bool ok = sample_file(&scratch, analysis, path, reading, empty, err);
    wf_arena_release(&scratch);
    return ok;
}
