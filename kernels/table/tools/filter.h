/* A tool's `where`: the rows in which each named column has one of the given values. Text is
 * compared without letter case or surrounding space, numbers as numbers, and a date with the day,
 * week, month, quarter or year that was given. The filter lives in the call's arena. */
#ifndef WF_TABLE_TOOLS_FILTER_H
#define WF_TABLE_TOOLS_FILTER_H

#include "table/read/table.h"

/* In place of values, a column of numbers may be given an object of these. */
enum wf_bound { WF_ABOVE, WF_AT_LEAST, WF_BELOW, WF_AT_MOST, WF_BOUND_COUNT };
extern const char *const wf_bound_names[WF_BOUND_COUNT];

struct wf_filter;

/* Settles how its columns are read, which may read the table. `dates` are known to hold dates. */
struct wf_filter *wf_filter_new(struct wf_arena *arena, struct wf_table *table,
                                const struct wf_value *where, struct wf_columns dates,
                                struct wf_error *err);
struct wf_columns wf_filter_columns(const struct wf_filter *filter);
/* "region is North or South and date is in 2026-03" */
const char *wf_filter_phrase(const struct wf_filter *filter);

enum wf_verdict {
    WF_ROW_WANTED,
    WF_ROW_UNWANTED,
    WF_ROW_OUT_OF_TIME, /* unwanted for its value in one of `dates` */
    WF_ROW_UNREADABLE,  /* it would be wanted, but for a cell that it was rejected for */
    WF_ROW_FAILED,      /* with `err` */
};
/* One thread's. It lives in the filter's arena, so make them all before the threads start. */
struct wf_sieve;
struct wf_sieve *wf_sieve_new(struct wf_filter *filter);
enum wf_verdict wf_sieve_judge(struct wf_sieve *sieve, const struct wf_row *row,
                               struct wf_error *err);

/* After every row was judged: false, with the column's own values, if no row had a given one. */
bool wf_filter_check_found(const struct wf_filter *filter, struct wf_error *err);

#endif
