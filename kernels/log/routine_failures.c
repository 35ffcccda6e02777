#include "log/routine_failures.h"

#include "log/ascii.h"
#include "log/shortcut.h"

#include <stdio.h>

/* The status of the request that a routine entry tells of; or NULL. */
static const char *routine_status(struct wf_log_parser *parser, struct wf_str line) {
    const char *status = wf_log_status_in(line);
    struct wf_log_entry entry = {0};
    return status && wf_log_read_line(parser, line, &entry) <= WF_LINE_STRAY && entry.level &&
                   entry.level->severity == WF_LOG_ROUTINE && !entry.code_is_field
               ? status
               : NULL;
}

void wf_log_learn_failure_mark(struct wf_log_reading *reading, const struct wf_str *lines,
                               size_t count) {
    struct wf_log_parser parser = wf_log_parser_start(NULL, &reading->layout);
    enum { LINES_TRIED = 100 };
    for (size_t i = 0; i < count; i += 1 + count / LINES_TRIED) {
        const char *status = routine_status(&parser, lines[i]);
        if (!status)
            continue;
        /* Every time of day has a colon before digits. */
        const int before = status[-1] == ':' ? 2 : 1;
        snprintf(reading->failure_mark, sizeof reading->failure_mark, "%.*s50",
                 reading->decorated ? 0 : before, status - before);
        return;
    }
}

/* By its first byte and its last two, 16 places at a time: memmem is slow for so short a text. A
 * chunk's padding lets it read past `end`. */
static const char *find_mark(const char *at, const char *end, const char *mark) {
    const size_t digits = strlen(mark) - 2;
    for (; at < end; at += sizeof(wf_bytes16)) {
        const wf_bytes16 hits = (wf_bytes16)((*(const wf_bytes16 *)at == (unsigned char)*mark) &
                                             (*(const wf_bytes16 *)(at + digits) == '5') &
                                             (*(const wf_bytes16 *)(at + digits + 1) == '0'));
        uint64_t halves[2];
        memcpy(halves, &hits, sizeof halves);
        for (size_t i = 0; (halves[0] | halves[1]) && i < sizeof hits; i++)
            if (hits[i] && at + i + digits + 3 < end && is_digit(at[i + digits + 2]) &&
                !is_digit(at[i + digits + 3]) && !is_letter(at[i + digits + 3]))
                return at + i;
    }
    return NULL;
}

int64_t wf_log_count_routine_failures(const struct wf_log_reading *reading, struct wf_str lines,
                                      struct wf_buf *scratch) {
    struct wf_log_parser parser = wf_log_parser_start(NULL, &reading->layout);
    const char *mark = reading->failure_mark, *at = lines.ptr, *end = end_of(lines);
    int64_t count = 0;
    for (const char *hit; (hit = find_mark(at, end, mark));) {
        const char *before = memrchr(lines.ptr, reading->newline, (size_t)(hit - lines.ptr));
        const char *after = find_byte(hit, end, reading->newline);
        at = after ? after : end;
        const struct wf_str line = wf_log_clean_line(between(before ? before + 1 : lines.ptr, at),
                                                     reading->decorated, scratch);
        const char *status = line.len ? routine_status(&parser, line) : NULL;
        count += status && *status == '5';
    }
    return count;
}
