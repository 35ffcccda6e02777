#include "log/count.h"

#include "base/json.h"
#include "common/chunks.h"
#include "common/cpu.h"
#include "log/ascii.h"
#include "log/part.h"
#include "log/routine_failures.h"

/* Line ends are found a block at a time, so that their offsets stay in the nearest cache. */
enum { MAX_CODES = 50000 };
enum { BLOCK_BYTES = 8192, MAX_LEVEL_BYTES = 24, MAX_ESCAPED_BYTES = 4096 };

/* Copying this is much faster than the `rep stos` with which gcc would clear one. */
static const struct wf_log_entry blank_entry;

struct job {
    struct wf_log_totals *totals;
    const struct wf_log_reading *reading;
    wf_byte_finder *find_bytes;
    bool takes_shortcuts;
};

static struct wf_str undecorated(struct wf_str line, struct wf_buf *out) {
    out->length = 0;
    char *start = wf_buf_reserve(out, line.len + WF_CHUNK_PADDING), *next = start;
    for (const char *at = line.ptr, *end = end_of(line); at < end;) {
        if (*at == '\x1B') {
            while (at < end && !is_letter(*at++))
                continue;
        } else if (at[0] == '\xC2' && at[1] == '\xA0') {
            *next++ = ' ';
            at += 2;
        } else {
            *next++ = *at++;
        }
    }
    memset(next, '\n', WF_CHUNK_PADDING);
    return between(start, next);
}

struct wf_str wf_log_clean_line(struct wf_str line, bool decorated, struct wf_buf *scratch) {
    line = without_return(line);
    if (decorated)
        line = undecorated(line, scratch);
    if (line.len && line.ptr[0] > ' ' && line.ptr[0] <= '~')
        return line;
    /* Rotating a log in place leaves NULs, and joining files leaves their byte order marks. */
    const char *at = line.ptr, *end = end_of(line);
    while (at < end && (*at == '\0' || *at == '\r'))
        at++;
    at += has_prefix(between(at, end), "\xEF\xBB\xBF") ? 3 : 0;
    return between(past_blanks(at) < end ? at : end, end);
}

static struct wf_log_span count_time(const struct job *job, struct wf_log_part *part,
                                     const struct wf_log_stamp *stamp,
                                     enum wf_log_severity severity) {
    const unsigned traits = stamp->traits;
    if (!traits || job->reading->dateless != !!(traits & WF_STAMP_NO_DATE)) {
        part->counts.counters[traits ? WF_COUNT_OTHER_DATING : WF_COUNT_UNTIMED]++;
        return (struct wf_log_span){0};
    }
    part->counts.stamp_traits |= traits;
    if (traits & WF_STAMP_INVALID) {
        part->counts.counters[WF_COUNT_BAD_DATES]++;
        return (struct wf_log_span){0};
    }
    const struct wf_log_span when = {stamp->seconds, stamp->seconds, true};
    wf_log_count_moments(part, when, 1, severity == WF_LOG_ERROR, severity == WF_LOG_WARNING);
    return when;
}

/* The first line of the text of a JSON string; as it is written, if that cannot be read. */
static struct wf_str unescaped(struct wf_arena *arena, struct wf_str text) {
    const char *escape = find_byte(text.ptr, end_of(text), '\\');
    if (!escape)
        return text;
    while (escape && escape[1] != 'n' && escape[1] != 'r')
        escape = find_byte(escape + 2, end_of(text), '\\');
    text = escape && escape > text.ptr ? between(text.ptr, escape) : text;
    if (text.len > MAX_ESCAPED_BYTES)
        return text;
    struct wf_error ignored;
    const char *quoted = wf_format(arena, "\"%.*s\"", (int)text.len, text.ptr);
    const struct wf_value *value = wf_json_parse(arena, wf_str_of(quoted), &ignored);
    return wf_is(value, WF_STRING) ? value->string : text;
}

/* Writes the name of the entry's level, in upper case. Returns its length. */
static size_t level_name(const struct wf_log_entry *entry, char name[MAX_LEVEL_BYTES]) {
    if (entry->level) {
        memcpy(name, entry->level->name, sizeof entry->level->name);
        return entry->level->length;
    }
    const size_t length = wf_utf8_cut(entry->other_level, MAX_LEVEL_BYTES);
    for (size_t i = 0; i < length; i++) {
        const char c = entry->other_level.ptr[i];
        name[i] = is_lower(c) ? (char)(c - 'a' + 'A') : c == '\t' ? ' ' : c;
    }
    return length;
}

static struct wf_log_item *count_code(struct wf_log_tally *codes, struct wf_str code,
                                      struct wf_str example) {
    code.len = wf_utf8_cut(code, WF_LOG_MAX_CODE_BYTES);
    return code.len ? wf_log_tally_add(codes, code, example, (struct wf_log_span){0}) : NULL;
}

/* `codes` is no ranking, so it may lack none. */
static struct wf_log_tally *exactly(struct wf_log_tally *tally) {
    tally->exact = true;
    return tally;
}

struct wf_log_place wf_log_count_problem(struct wf_log_part *part, const struct wf_log_entry *entry,
                                         enum wf_log_severity severity, struct wf_log_span when) {
    struct wf_log_counts *counts = &part->counts;
    struct wf_arena scratch = {0};
    struct wf_str message = entry->message.len ? entry->message : wf_str_of(""), code = entry->code;
    if (entry->message_form == WF_MESSAGE_ESCAPED)
        message = unescaped(&scratch, message);
    struct wf_log_memo *memo = message.ptr == entry->message.ptr ? part->memo : NULL;

    char key[MAX_LEVEL_BYTES + 1 + WF_LOG_MAX_PATTERN_BYTES];
    size_t length = level_name(entry, key);
    if (!entry->level && length)
        wf_log_tally_add(&counts->lists[WF_LIST_OTHER_LEVELS], (struct wf_str){key, length},
                         wf_str_of(""), when);
    key[length++] = '\t';
    if (entry->message_form == WF_MESSAGE_REQUEST) {
        const char *query = find_byte(message.ptr, end_of(message), '?'); /* it may hold a token */
        message = query ? between(message.ptr, query) : message;
        length += wf_log_mask_request(code, entry->method, message, key + length);
    } else {
        const struct wf_log_masked masked = wf_log_memo_mask(
            memo, &message, entry->message_form == WF_MESSAGE_AFTER_SOURCE, key + length);
        length += masked.length;
        code = code.len || entry->code_is_field ? code : masked.code;
    }
    struct wf_log_place place = {.pattern =
                                     wf_log_tally_add(wf_log_patterns_of(counts, severity),
                                                      (struct wf_str){key, length}, message, when)};
    if (!code.len && entry->detail.len)
        code = wf_log_mask(entry->detail, key).code;
    place.code = count_code(exactly(&counts->lists[WF_LIST_CODES]), code, message);
    wf_arena_release(&scratch);
    return place;
}

static void count_unread(struct wf_log_counts *counts, const struct wf_log_entry *entry) {
    counts->counters[WF_COUNT_UNREAD]++;
    counts->counters[WF_COUNT_SUSPECTS] +=
        (entry->message.len && wf_log_speaks_of_failure(entry->message)) ||
        (entry->other_level.len && wf_log_speaks_of_failure(entry->other_level));
}

static void count_entry(const struct job *job, struct wf_log_part *part,
                        struct wf_log_entry *entry) {
    struct wf_log_counts *counts = &part->counts;
    if (!entry->level && entry->other_level.len)
        entry->level = wf_log_level_named(&job->reading->layout.names, entry->other_level);
    const enum wf_log_severity severity = entry->level ? entry->level->severity : WF_LOG_UNRATED;
    counts->counters[WF_COUNT_ENTRIES]++;
    if (entry->level) {
        counts->levels[entry->level - wf_log_levels]++;
    } else {
        counts->counters[WF_COUNT_UNLEVELED] += !entry->other_level.len;
        count_unread(counts, entry);
    }
    part->after_routine = severity < WF_LOG_WARNING;
    const struct wf_log_span when = count_time(job, part, &entry->stamp, severity);
    if (severity != WF_LOG_ROUTINE)
        wf_log_count_problem(part, entry, severity, when);
    else if (entry->code_is_field)
        count_code(exactly(&counts->lists[WF_LIST_ROUTINE_CODES]), entry->code, entry->code);
}

/* A line with no time is a part of the warning or error above it, if there is one. */
static void count_unparsed(const struct job *job, struct wf_log_part *part,
                           const struct wf_log_entry *entry) {
    struct wf_log_counts *counts = &part->counts;
    counts->counters[WF_COUNT_UNPARSED]++;
    count_code(&counts->lists[WF_LIST_UNPARSED], wf_str_of("line"), entry->message);
    if (!job->reading->layout.pattern &&
        (entry->stamp.traits ||
         (part->after_routine && wf_log_speaks_of_failure(entry->message)))) {
        counts->counters[WF_COUNT_UNREAD_LINES]++;
        count_unread(counts, entry);
    }
}

static void count_rest_of_batch(const struct job *job, struct wf_log_part *part,
                                struct wf_str rest) {
    part->counts.counters[WF_COUNT_CUT_BATCHES] += !has_suffix(wf_str_trim(rest), "]}");
    for (struct wf_log_entry entry = blank_entry; wf_log_read_more(&part->parser, rest, &entry);
         entry = blank_entry) {
        count_entry(job, part, &entry);
        rest = entry.more;
    }
}

__attribute__((always_inline)) static inline void
count_read_line(const struct job *job, struct wf_log_part *part, struct wf_str line,
                enum wf_log_line_kind kind, struct wf_log_entry *entry) {
    struct wf_log_counts *counts = &part->counts;
    if (kind == WF_LINE_UNPARSED) {
        count_unparsed(job, part, entry);
    } else if (kind == WF_LINE_CONTINUES) {
        counts->counters[WF_COUNT_UNCAUGHT] +=
            part->after_routine && (has_prefix(entry->message, "Traceback (") ||
                                    has_prefix(entry->message, "Exception in thread "));
        if (entry->message.len)
            count_code(&counts->lists[WF_LIST_EXCEPTIONS], wf_log_exception_named(entry->message),
                       entry->message);
    } else {
        if (entry->level_field.len && job->takes_shortcuts && !job->reading->dateless &&
            !job->reading->layout.framed && *line.ptr != ' ')
            wf_log_shortcut_learn(&part->shortcut, line, entry);
        counts->counters[WF_COUNT_STRAYS] += kind == WF_LINE_STRAY;
        count_entry(job, part, entry);
        if (entry->more.ptr)
            count_rest_of_batch(job, part, entry->more);
    }
}

/* It heads nothing after all, and counts as what it is by itself. */
static void release_heading(const struct job *job, struct wf_log_part *part) {
    const struct wf_str line = {part->heading.data, part->heading.length};
    struct wf_log_entry entry = blank_entry;
    if (line.len)
        count_read_line(job, part, line, wf_log_read_line(&part->parser, line, &entry), &entry);
    part->heading.length = 0;
}

/* Gives an entry the time of its heading. True where the line may be a heading itself. */
static bool hold_heading(const struct job *job, struct wf_log_part *part, struct wf_str line,
                         struct wf_log_entry *entry) {
    if (part->heading.length && entry->level && !entry->stamp.traits) {
        entry->stamp = part->heading_stamp;
        part->heading.length = 0;
    }
    release_heading(job, part);
    if (entry->level || !entry->stamp.traits)
        return false;
    char *copy = wf_buf_reserve(&part->heading, line.len + WF_CHUNK_PADDING);
    memset(mempcpy(copy, line.ptr, line.len), '\n', WF_CHUNK_PADDING);
    part->heading.length = line.len;
    part->heading_stamp = entry->stamp;
    return true;
}

static void count_line(const struct job *job, struct wf_log_part *part, struct wf_str line) {
    struct wf_log_counts *counts = &part->counts;
    line = wf_log_clean_line(line, job->reading->decorated, &part->clean_line);
    if (!line.len)
        return;
    struct wf_log_entry entry = blank_entry;
    enum wf_log_line_kind kind = wf_log_read_line(&part->parser, line, &entry);
    if ((!entry.level || kind == WF_LINE_STRAY) && !job->reading->decorated &&
        memchr(line.ptr, '\x1B', line.len)) {
        /* The colors began after the sample. */
        line = wf_log_clean_line(line, true, &part->clean_line);
        if (!line.len)
            return;
        entry = blank_entry;
        kind = wf_log_read_line(&part->parser, line, &entry);
    }
    counts->counters[WF_COUNT_LINES]++;
    if (!job->reading->layout.headed || !hold_heading(job, part, line, &entry))
        count_read_line(job, part, line, kind, &entry);
}

static void scan_chunk(const void *context, void *object, struct wf_str lines) {
    const struct job *job = context;
    struct wf_log_part *part = object;
    if (!part->parser.layout)
        part->parser = wf_log_parser_start(&part->arena, &job->reading->layout);
    if (!part->memo && job->takes_shortcuts)
        part->memo = wf_log_memo_new(&part->arena);
    part->after_routine = false;
    part->parser.open_request = (struct wf_log_open_request){0};
    if (*job->reading->failure_mark)
        part->counts.counters[WF_COUNT_ROUTINE_FAILURES] +=
            wf_log_count_routine_failures(job->reading, lines, &part->clean_line);
    wf_log_forget_stale_places(part);
    uint32_t ends[BLOCK_BYTES + WF_FIND_SLACK];
    const char *start = lines.ptr;
    for (size_t done = 0; done < lines.len; done += BLOCK_BYTES) {
        const char *block = lines.ptr + done;
        const size_t length = lines.len - done < BLOCK_BYTES ? lines.len - done : BLOCK_BYTES;
        const size_t count = job->find_bytes(block, length, job->reading->newline, ends);
        for (size_t i = 0; i < count; i++) {
            if (part->shortcut.level_at)
                i += wf_log_count_by_shortcut(part, &start, block, ends + i, count - i);
            if (i == count)
                break;
            count_line(job, part, between(start, block + ends[i]));
            start = block + ends[i] + 1;
        }
    }
    release_heading(job, part);
    /* Only a chunk's last line can be that long. */
    part->counts.counters[WF_COUNT_OVERLONG] +=
        lines.len > WF_CHUNK_OVERHANG && !memchr(lines.ptr + lines.len - 1 - WF_CHUNK_OVERHANG,
                                                 job->reading->newline, WF_CHUNK_OVERHANG);
    wf_log_close_minute(part);
}

static bool merge_chunk(void *context, void *object, struct wf_error *err) {
    const struct job *job = context;
    struct wf_log_part *part = object;
    struct wf_log_counts *total = &job->totals->counts, *counts = &part->counts;
    if (part->parser.gave_up) {
        wf_error_set(err, WF_ERR_INPUT, "`pattern` takes too many steps on a line");
        wf_error_hint(err, "start it with ^, and avoid a repeat inside a repeat, such as (a+)+");
        return false;
    }
    for (int i = 0; i < WF_LOG_COUNTERS; i++)
        total->counters[i] += counts->counters[i];
    for (int i = 0; i < WF_LOG_MAX_LEVELS; i++)
        total->levels[i] += counts->levels[i];
    memset(counts->counters, 0, sizeof counts->counters);
    memset(counts->levels, 0, sizeof counts->levels);
    for (int i = 0; i < WF_LOG_LISTS; i++)
        wf_log_tally_drain(&total->lists[i], &counts->lists[i]);
    if (total->lists[WF_LIST_CODES].count + total->lists[WF_LIST_ROUTINE_CODES].count > MAX_CODES) {
        wf_error_set(err, WF_ERR_INPUT, "the log has more different codes than the limit of %d",
                     MAX_CODES);
        wf_error_hint(err, "if they are ids, give a `pattern` whose `message` group leaves them "
                           "out; or analyze a part of the log");
        return false;
    }
    total->stamp_traits |= counts->stamp_traits;
    wf_log_span_add(&total->span, counts->span);

    const struct wf_log_bucket *minutes = (const void *)part->minutes.data;
    const size_t count = part->minutes.length / sizeof *minutes;
    part->minutes.length = 0;
    for (size_t i = 0; i < count; i++)
        if (!wf_log_timeline_add(&job->totals->timeline, &minutes[i], err))
            return false;
    return true;
}

void wf_log_counts_free(struct wf_log_counts *counts) {
    for (int i = 0; i < WF_LOG_LISTS; i++)
        wf_log_tally_free(&counts->lists[i]);
}

static void release_part(void *object) {
    struct wf_log_part *part = object;
    wf_log_counts_free(&part->counts);
    wf_buf_free(&part->minutes);
    wf_buf_free(&part->clean_line);
    wf_buf_free(&part->heading);
    wf_arena_release(&part->arena);
}

bool wf_log_count_file(struct wf_log_totals *totals, struct wf_source *source,
                       const struct wf_log_reading *reading, struct wf_error *err) {
    struct job job = {totals, reading, wf_best_byte_finder(),
                      !reading->decorated && !reading->layout.headed && !wf_cpu_portable_only()};
    const struct wf_chunk_job chunks = {
        .context = &job,
        .newline = reading->newline,
        .has_holes = true,
        .threads = wf_cpu_threads(),
        .part_size = sizeof(struct wf_log_part),
        .scan = scan_chunk,
        .merge = merge_chunk,
        .release = release_part,
    };
    return wf_chunks_run(source, &chunks, err);
}
