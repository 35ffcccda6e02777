/* The sample's rows, grouped by a column that may tell orders apart. */
#ifndef WF_TABLE_SALES_GROUPING_H
#define WF_TABLE_SALES_GROUPING_H

#include "table/sales/columns.h"

struct wf_grouping {
    size_t column;
    size_t *firsts; /* for each row, the first one with its value */
    size_t filled, distinct, codes;
    size_t same_day, same_moment; /* of the rows that repeat a value */
    size_t followers;             /* rows with no value, and no other date than the row above */
    bool splits_days;             /* two of its values have one date */
};

struct wf_grouping wf_group_rows(const struct wf_sample *sample, size_t column,
                                 const struct wf_sales_columns *columns, struct wf_arena *arena);

static inline size_t wf_repeating_rows(const struct wf_grouping *key) {
    return key->filled - key->distinct;
}

/* Whether nearly every order has the column in its first row, and none has it in another. */
bool wf_stands_once(const struct wf_sample *sample, const struct wf_grouping *key, size_t column);
/* Whether the rows without a value may be further lines of the order above them. */
bool wf_heads_rows(const struct wf_sample *sample, const struct wf_grouping *key);

/* Notes in `columns` how the orders' totals are written, and finds the category. */
void wf_study_totals(const struct wf_sample *sample, const struct wf_grouping *key,
                     struct wf_sales_columns *columns);
/* An order's total cannot be shared out among products, so then only what is the same in all of
 * its rows can break revenue down. `key` is NULL where each row has its own amount. */
void wf_find_category(const struct wf_sample *sample, const struct wf_grouping *key,
                      struct wf_sales_columns *columns);

#endif
