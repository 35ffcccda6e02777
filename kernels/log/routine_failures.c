#include "log/routine_failures.h"

#include "log/ascii.h"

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
    for (size_t i = 0; i < count; i++) {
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

int64_t wf_log_count_routine_failures(const struct wf_log_reading *reading, struct wf_str lines,
                                      struct wf_buf *scratch) {
    struct wf_log_parser parser = wf_log_parser_start(NULL, &reading->layout);
    const char *mark = reading->failure_mark, *at = lines.ptr, *end = end_of(lines);
    int64_t count = 0;
    for (const char *hit; at < end && (hit = memmem(at, (size_t)(end - at), mark, strlen(mark)));) {
        if (!is_digit(hit[strlen(mark)])) {
            at = hit + 1;
            continue;
        }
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
