/* The words of data.aggregate's result. A small model may see nothing else and copy a figure from
 * them, so sums have every digit and no thousands separator. */
#ifndef WF_TABLE_TOOLS_AGGREGATE_SUMMARY_H
#define WF_TABLE_TOOLS_AGGREGATE_SUMMARY_H

#include "table/tools/buckets.h"

const struct wf_value *wf_aggregate_summary(struct wf_arena *arena, const struct wf_table *table,
                                            const struct wf_grouping *grouping,
                                            const struct wf_buckets *buckets);

#endif
