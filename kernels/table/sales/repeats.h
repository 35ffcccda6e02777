/* What only the whole file shows about a row: that it repeats another, another's order total or
 * the sum of its order. Also the typical values that can stand in for a missing one. Memory stays
 * bounded, and all of it lives in the arena that it is given. */
#ifndef WF_TABLE_SALES_REPEATS_H
#define WF_TABLE_SALES_REPEATS_H

#include "table/read/sorter.h"
#include "table/sales/entries.h"

struct wf_repeats {
    /* By line: `high` is the line, `low` the one that it repeats, and `tag` a wf_repeat. */
    struct wf_sorter *lines;
    bool totals_repeat;    /* nearly every order of several rows has one amount in them all */
    bool totals_have_rows; /* in nearly every such order, the first or last row adds up the rest */
    struct wf_decimal medians[WF_MAX_CURRENCIES][2], means[WF_MAX_CURRENCIES][2]; /* by factor */
};
enum wf_repeat { WF_REPEATS_ROW, WF_REPEATS_TOTAL, WF_REPEATS_SUM, WF_REPEAT_KINDS };

bool wf_repeats_find(struct wf_arena *arena, struct wf_entries *entries, struct wf_repeats *repeats,
                     struct wf_error *err);

#endif
