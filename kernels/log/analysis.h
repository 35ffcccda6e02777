/* One call of log.analyze. It finds each file's layout from its first lines, counts all the files
 * in one pass, and makes the output from the counts. Whatever it assumed or left out is said in the
 * notes. */
#ifndef WF_LOG_ANALYSIS_H
#define WF_LOG_ANALYSIS_H

#include "kernel.h"
#include "log/count.h"

wf_kernel wf_kernel_log_analyze;

/* Times of day alone cannot be placed among dates, so a trend is of one kind or the other. */
enum wf_log_dating { WF_LOG_LIKE_FIRST_TIME, WF_LOG_DATED, WF_LOG_DATELESS };

struct wf_log_request {
    const char *path, *encoding;
    const struct wf_log_pattern *pattern; /* or NULL */
    struct wf_log_level_names names;
    enum wf_log_unit unit;
    enum wf_log_date_order order;
    enum wf_log_dating dating;
    size_t top;
    bool skips_unreadable;
};

/* The result of one pass over all the files. */
struct wf_log_analysis {
    struct wf_arena *arena;
    struct wf_log_request request;
    struct wf_log_totals totals;
    struct wf_list_builder files, skipped;
    const char *format; /* NULL until a file has lines */
    bool zoned;
    int zone_seconds;
    bool order_guessed;
};

/* Finds how to read a file from its first lines. `*empty` is set when it has none. */
bool wf_log_sample(struct wf_log_analysis *analysis, const char *path,
                   struct wf_log_reading *reading, bool *empty, struct wf_error *err);
/* The error for a file in which too few lines start an entry. Returns false. */
bool wf_log_unknown_layout(const struct wf_log_request *request, const char *path,
                           struct wf_str example, struct wf_error *err);

/* Why `errors` of them is no count of the log's errors, as a clause; NULL when it is. */
const char *wf_log_doubt(const struct wf_log_analysis *analysis, int64_t errors);

const struct wf_value *wf_log_output(struct wf_log_analysis *analysis, struct wf_error *err);
/* What was assumed or left out, as a list of sentences. */
const struct wf_value *wf_log_notes(const struct wf_log_analysis *analysis);
/* Of the rest of the output. */
const struct wf_value *wf_log_summary(const struct wf_log_analysis *analysis,
                                      const struct wf_value *output);

#endif
