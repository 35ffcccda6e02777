/* What one chunk of a log yields, and the caches that its thread keeps for the next. Lines are
 * counted into it one by one in count.c, or many at a time in count_shortcut.c, with one result. */
#ifndef WF_LOG_PART_H
#define WF_LOG_PART_H

#include "log/count.h"
#include "log/memo.h"
#include "log/shortcut.h"

/* Where a problem was counted, so that the next of its kind needs no pattern and no search. */
struct wf_log_place {
    uint64_t code_start;
    uint32_t family;
    uint8_t level;
    struct wf_log_item *pattern, *code; /* the latter may be NULL */
};
enum { WF_PLACE_BITS = 11, WF_PLACE_WAYS = 2 };

struct wf_log_part {
    struct wf_log_counts counts;
    struct wf_buf minutes; /* of struct wf_log_bucket: a run of entries in one minute each */
    struct wf_log_bucket minute;
    struct wf_arena arena;
    struct wf_log_parser parser;
    struct wf_log_shortcut shortcut;
    struct wf_log_memo *memo;
    struct wf_log_place places[(1 << WF_PLACE_BITS) + WF_PLACE_WAYS - 1];
    uint32_t places_era; /* the sum of the eras of the tallies that they point into */
    struct wf_buf clean_line;
    struct wf_buf heading; /* the last line, while it waits for the entry that it may head */
    struct wf_log_stamp heading_stamp;
    bool after_routine; /* the last entry of this chunk was no warning or error */
};

static inline void wf_log_close_minute(struct wf_log_part *part) {
    if (part->minute.counts[WF_LOG_ENTRIES])
        wf_buf_add(&part->minutes, &part->minute, sizeof part->minute);
    part->minute = (struct wf_log_bucket){0};
}

/* Counts entries whose times, `when`, are all in one minute. */
static inline void wf_log_count_moments(struct wf_log_part *part, struct wf_log_span when,
                                        int64_t entries, int64_t errors, int64_t warnings) {
    if ((uint64_t)(when.first - part->minute.start) >= 60) {
        wf_log_close_minute(part);
        part->minute.start = wf_log_round_down(when.first, 60);
    }
    part->minute.counts[WF_LOG_ENTRIES] += entries;
    part->minute.counts[WF_LOG_ERRORS] += errors;
    part->minute.counts[WF_LOG_WARNINGS] += warnings;
    wf_log_span_add(&part->counts.span, when);
}

static inline struct wf_log_tally *wf_log_patterns_of(struct wf_log_counts *counts,
                                                      enum wf_log_severity severity) {
    return &counts->lists[WF_LIST_ERROR_PATTERNS + (WF_LOG_ERROR - severity)];
}

/* Counts the pattern and code of an entry that is not routine. Of the place, the items are set. */
struct wf_log_place wf_log_count_problem(struct wf_log_part *part, const struct wf_log_entry *entry,
                                         enum wf_log_severity severity, struct wf_log_span when);

/* Counts lines from `*start` on, for as long as the shortcut takes them; returns how many. `ends`
 * are their offsets in `block`. */
size_t wf_log_count_by_shortcut(struct wf_log_part *part, const char **start, const char *block,
                                const uint32_t *ends, size_t count);
/* Before each chunk, as a merge may have freed items. */
void wf_log_forget_stale_places(struct wf_log_part *part);

#endif
