/* What each column of a sales export is for. Names rank the candidates, and the sample's values
 * confirm or overrule them. A tie is handed on, never broken in silence. All of it lives in the
 * table's arena. */
#ifndef WF_TABLE_SALES_COLUMNS_H
#define WF_TABLE_SALES_COLUMNS_H

#include "table/sales/subtotals.h"

/* A column, and the texts in it that mark a row. With no texts, any date or yes does. */
struct wf_marker {
    size_t column;
    struct wf_list_builder texts;
    bool by_any_text; /* that is no "no" */
};

struct wf_sales_columns {
    /* The names of each, the chosen one first. More than one is a tie. */
    struct wf_list_builder dates, amounts, orders;
    struct wf_list_builder evidence; /* sentences */

    size_t date;
    size_t factors[2], factor_count;
    bool amount_is_given;
    bool in_cents;      /* as "amount / 100" says */
    size_t quantity;    /* beside an amount in one column */
    size_t balance;     /* the running sum of the amounts */
    bool newest_first;  /* as that shows */
    bool pays_out;      /* it falls at times, unlike a running total of sales */
    size_t opposite;    /* money going out, in a column of its own */
    bool is_line_total; /* the product of two other cells of its row */
    size_t parts[2];    /* those, where the amount has a column of its own */
    struct wf_subtotal_mark subtotal_mark;

    size_t order;
    size_t scopes[2], scope_count; /* the till and the day, where its numbers start again */
    size_t order_count;            /* in its place, how many orders a row stands for */
    bool once_per_order;           /* the amount stands on an order's first row alone */
    bool heads_rows;               /* its value stands on an order's first row alone */
    bool repeats_sum;              /* each row of an order has the sum of all its lines */

    size_t discount; /* beside a quantity and a price, which may not allow for it */
    double largest_discount;

    size_t currency, refunded, category;
    struct wf_marker direction; /* of rows whose money goes out, though it has no sign */
    bool has_sides;             /* amounts say CR or DR */
    bool marks_credits;         /* some say CR and none DR, so those that say nothing go out */
    struct wf_marker memo;      /* of rows that leave the balance as it is */
    struct wf_marker *cancelled;
    size_t cancelled_count;
    bool names_refunds; /* some of those texts are refunds, which may count against revenue */

    struct wf_list_builder statuses; /* the columns with values that may be no sale, by name */
    struct wf_list_builder no_sales; /* what `not_sales` could be, "none" first */
    struct wf_marker *no_sale;       /* what it is, in each column */
    size_t no_sale_count;
};

/* Takes `date`, `amount`, `order` and `not_sales` from `args` where they are given. */
bool wf_sales_columns_find(const struct wf_sample *sample, const struct wf_value *args,
                           struct wf_sales_columns *columns, struct wf_error *err);

/* Its parts, in the order in which they run. `given` may be NULL. */
bool wf_find_amount(const struct wf_sample *sample, const char *given,
                    struct wf_sales_columns *columns, struct wf_error *err);
bool wf_find_order(const struct wf_sample *sample, const char *given,
                   struct wf_sales_columns *columns, struct wf_error *err);
void wf_find_markers(const struct wf_sample *sample, struct wf_sales_columns *columns);
void wf_find_status(const struct wf_sample *sample, const struct wf_value *args,
                    struct wf_sales_columns *columns);

/* Whether the price of several is mostly that many times the price that one has in other rows. */
bool wf_prices_whole_lines(const struct wf_sample *sample, size_t price, size_t quantity);
/* Whole numbers beside Unix times or codes such as `usd`, as a payment provider's API gives them.
 */
bool wf_may_be_cents(const struct wf_sample *sample, const struct wf_sales_columns *columns);

/* Adds readings such as "Receipt + Date" to `orders`. `firsts` has, for each row, the first one
 * with its order's number. */
void wf_offer_order_scopes(const struct wf_sample *sample, const size_t *firsts,
                           struct wf_sales_columns *columns);
/* Whether neighbouring rows that share a date and the column's value share their amount too. */
bool wf_repeats_totals(const struct wf_sample *sample, const struct wf_sales_columns *columns,
                       size_t column, const size_t *firsts);
bool wf_counts_orders(const struct wf_sample *sample, const struct wf_sales_columns *columns,
                      size_t column);

/* An order's number within a scope. Both are hashes. */
static inline uint64_t wf_scoped(uint64_t order, uint64_t scope) {
    return order ? (order * 0x9E3779B97F4A7C15U + scope) << 1 | 1 : 0;
}

/* A ledger has rows of several kinds, of which only some are sales. */
bool wf_holds_kinds(const struct wf_sample *sample, const struct wf_sales_columns *columns,
                    size_t column);
/* The column's values that may be no sale; without those whose rows are all below zero, unless
 * `with_outgoing`. */
struct wf_list_builder wf_doubtful_kinds(const struct wf_sample *sample,
                                         const struct wf_sales_columns *columns, size_t column,
                                         bool with_outgoing);

bool wf_marker_marks(const struct wf_marker *marker, const struct wf_row *row);

static inline bool wf_is_factor(const struct wf_sales_columns *columns, size_t column) {
    return column == columns->factors[0] || column == columns->factors[columns->factor_count - 1];
}

#endif
