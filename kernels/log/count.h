/* Everything that is counted in a log, and the pass over a file that counts it. Each chunk is
 * counted apart and merged in the file's order, so the number of threads changes nothing. Whoever
 * holds counts frees them with wf_log_counts_free. */
#ifndef WF_LOG_COUNT_H
#define WF_LOG_COUNT_H

#include "common/source.h"
#include "log/layout.h"
#include "log/tally.h"
#include "log/timeline.h"

enum wf_log_counter {
    WF_COUNT_LINES,
    WF_COUNT_ENTRIES,
    WF_COUNT_UNPARSED,
    WF_COUNT_OVERLONG, /* lines whose end may not have been read */
    WF_COUNT_STRAYS,   /* entries in another layout than their file's */
    WF_COUNT_UNLEVELED,
    WF_COUNT_UNREAD, /* records with no level that we know, whether entries or unparsed lines */
    WF_COUNT_UNREAD_LINES,     /* the unparsed lines among those */
    WF_COUNT_SUSPECTS,         /* the records among those that speak of a failure */
    WF_COUNT_CUT_BATCHES,      /* lines of several records whose end is missing */
    WF_COUNT_UNCAUGHT,         /* stack traces that stand below a routine entry by themselves */
    WF_COUNT_ROUTINE_FAILURES, /* see routine_failures.h */
    WF_COUNT_UNTIMED,
    WF_COUNT_BAD_DATES,
    WF_COUNT_OTHER_DATING, /* times without a date in a dated log, or the other way round */
    WF_LOG_COUNTERS
};

/* The lists of patterns are in falling order of wf_log_severity. */
enum wf_log_list {
    WF_LIST_ERROR_PATTERNS, /* a pattern's key is its level, a tab, and its text */
    WF_LIST_WARNING_PATTERNS,
    WF_LIST_UNRATED_PATTERNS,
    WF_LIST_CODES,
    WF_LIST_ROUTINE_CODES,
    WF_LIST_EXCEPTIONS,
    WF_LIST_OTHER_LEVELS,
    WF_LIST_UNPARSED, /* one key, for its example */
    WF_LOG_LISTS
};

struct wf_log_counts {
    int64_t counters[WF_LOG_COUNTERS], levels[WF_LOG_MAX_LEVELS];
    unsigned stamp_traits;
    struct wf_log_span span;
    struct wf_log_tally lists[WF_LOG_LISTS];
};
void wf_log_counts_free(struct wf_log_counts *counts);

struct wf_log_totals {
    struct wf_log_counts counts;
    struct wf_log_timeline timeline;
};

/* How the lines of one file are to be read. */
struct wf_log_reading {
    struct wf_log_layout layout;
    char newline;
    bool decorated;       /* it holds a terminal's colors, or no-break spaces from being pasted */
    bool folded;          /* see fold.h */
    char failure_mark[8]; /* see routine_failures.h; or "" */
    bool dateless;        /* its times are those of the day alone */
};

/* `line` without its carriage return and the debris before it; empty when it is blank. `scratch`
 * holds the result when `decorated` is set. */
struct wf_str wf_log_clean_line(struct wf_str line, bool decorated, struct wf_buf *scratch);

bool wf_log_count_file(struct wf_log_totals *totals, struct wf_source *source,
                       const struct wf_log_reading *reading, struct wf_error *err);

#endif
