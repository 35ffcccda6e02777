#include "log/routine_failures.h"

#include "common/cpu.h"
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

#ifdef __x86_64__
#include <immintrin.h>

/* By its first byte and its last two, since memmem is slow for so short a text. It reads into a
 * chunk's padding. */
__attribute__((target("avx2"))) static const char *find_mark_avx2(const char *at, const char *end,
                                                                  struct wf_str mark) {
    const __m256i first = _mm256_set1_epi8(*mark.ptr), five = _mm256_set1_epi8('5'),
                  zero = _mm256_set1_epi8('0');
    for (; at < end; at += sizeof first) {
        const char *digits = at + mark.len - 2;
        const uint32_t hits = (uint32_t)_mm256_movemask_epi8(
            _mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i *)at), first) &
            _mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i *)digits), five) &
            _mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i *)(digits + 1)), zero));
        for (uint32_t left = hits; left; left &= left - 1) {
            const char *hit = at + __builtin_ctz(left);
            if (hit < end && has_prefix(between(hit, end), mark.ptr))
                return hit;
        }
    }
    return NULL;
}
#endif

static const char *find_mark_portable(const char *at, const char *end, struct wf_str mark) {
    return memmem(at, (size_t)(end - at), mark.ptr, mark.len);
}

int64_t wf_log_count_routine_failures(const struct wf_log_reading *reading, struct wf_str lines,
                                      struct wf_buf *scratch) {
    struct wf_log_parser parser = wf_log_parser_start(NULL, &reading->layout);
    const struct wf_str mark = wf_str_of(reading->failure_mark);
    const char *(*find_mark)(const char *, const char *, struct wf_str) = find_mark_portable;
#ifdef __x86_64__
    find_mark = wf_cpu_has_avx2() ? find_mark_avx2 : find_mark;
#endif
    const char *at = lines.ptr, *end = end_of(lines);
    int64_t count = 0;
    for (const char *hit; (hit = find_mark(at, end, mark));) {
        at = hit + mark.len;
        if (!is_digit(at[0]) || is_digit(at[1]) || is_letter(at[1]))
            continue;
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
