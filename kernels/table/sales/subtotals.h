/* Tells the subtotals among a sales export's rows, which the table reader takes for data when they
 * have a date or a name. A subtotal equals the rows above it; but 10, 20 and 30 may be three sales,
 * so the row must also look unlike them. */
#ifndef WF_TABLE_SALES_SUBTOTALS_H
#define WF_TABLE_SALES_SUBTOTALS_H

#include "table/sales/sample.h"

enum wf_subtotal {
    WF_NOT_SUBTOTAL,
    WF_MAYBE_SUBTOTAL, /* by its label or by its sum */
    WF_SUBTOTAL,       /* by both */
    WF_TOTALS_ROW,     /* that no table tool takes for data; only its amount and currency are set */
};

/* What the sample shows of subtotals. */
struct wf_subtotal_mark {
    /* A value, in any language or none, whose rows each add up those since the last of them, or
     * those up to the next. */
    size_t column; /* WF_NO_COLUMN without one */
    uint64_t hash;
    bool ends_runs;       /* the rows fall into runs, each with its sum below it */
    const bool *optional; /* for each column: sales leave it empty too, so a gap says nothing */
};
struct wf_subtotal_mark wf_find_subtotal_mark(const struct wf_sample *sample, size_t amount);

enum { WF_CHECKPOINTS = 64 };

/* The sum of the rows so far, and what it was at the last few subtotals: a month's total reaches
 * back over those of its weeks. Starts with its first two fields set. */
struct wf_running_sum {
    size_t width;
    struct wf_subtotal_mark mark;
    double sum, checkpoints[WF_CHECKPOINTS];
    size_t subtotals, rows_since, amounts_since, filled_above;
    uint64_t grain;  /* the cents that divide each of the first amounts */
    bool word_above; /* the last order's number was one word */
};

/* For each row in turn. `amount` is NULL, and `order` empty, where it has none. */
enum wf_subtotal wf_judge_subtotal(struct wf_running_sum *running, const struct wf_row *row,
                                   const struct wf_decimal *amount, struct wf_str order);

#endif
