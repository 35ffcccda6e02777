/* Sums one column by period, over the rows that a skim can settle: a date in a spelling that the
 * thread has read before, and a plain number. One for each thread. */
#ifndef WF_TABLE_TOOLS_TREND_H
#define WF_TABLE_TOOLS_TREND_H

#include "table/cell/date_cache.h"
#include "table/read/column.h"
#include "table/tools/tally.h"

struct wf_trend;

/* `periods` gives each known spelling's period, and is NULL without a column of dates. It and
 * `values` are the thread's own, and learn from the rows that are left. Freed with free(). */
struct wf_trend *wf_trend_new(const struct wf_date_cache *periods,
                              const struct wf_number_column *values);
/* The first field is the date, and the second the value. */
void wf_trend_skim(struct wf_trend *trend, struct wf_skim *skim);
/* Adds its sums to a thread's `staged` (see bucket_store.h). */
void wf_trend_stage(const struct wf_trend *trend, struct wf_buf *staged);

#endif
