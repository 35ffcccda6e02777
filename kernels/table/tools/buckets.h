/* Counts and exact sums by period and group, from one reading on all cores. */
#ifndef WF_TABLE_TOOLS_BUCKETS_H
#define WF_TABLE_TOOLS_BUCKETS_H

#include "table/cell/period.h"
#include "table/tools/filter.h"
#include "table/tools/tally.h"

/* How many rows a result may have, and how many groups and ties its summary names. */
enum { WF_MAX_BUCKET_ROWS = 20000, WF_SHOWN_PARTS = 6, WF_SHOWN_TIES = 3 };

struct wf_bucket {
    struct wf_tally tally;
    struct wf_str group;
    int64_t distinct;
    int32_t period;
};

struct wf_grouping {
    /* Each may be empty. Two `factors` are multiplied. */
    struct wf_columns factors, date, by, distinct;
    enum wf_period period;
    struct wf_filter *filter; /* or NULL */
    size_t top;               /* how many of the largest groups are wanted */
};

struct wf_buckets {
    /* In no order. Of very many groups, only the largest and the very smallest are here. */
    struct wf_bucket *items;
    size_t count;
    /* These are of all groups. */
    struct wf_bucket *periods, total;
    size_t period_count, group_count, tied_highest, tied_lowest;
    struct wf_coverage coverage; /* of the rows that were counted */
    /* Of those too that the filter left out for anything but their date: a group with no row in the
     * first days of a period has still had the whole of it. */
    struct wf_coverage extent;
    int64_t wanted, unwanted; /* by the filter; the former may include unreadable rows */
};

/* The result lives in `arena`. */
bool wf_buckets_fill(struct wf_arena *arena, struct wf_table *table,
                     const struct wf_grouping *grouping, struct wf_buckets *buckets,
                     struct wf_error *err);
/* With the same number of decimals for every bucket, whatever its own values had. */
struct wf_decimal wf_buckets_mean(const struct wf_buckets *buckets, struct wf_decimal sum,
                                  int64_t count);

#endif
