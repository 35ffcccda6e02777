/* Reads each row of a sales export as an entry: its date, amount, order and currency, and what is
 * doubtful about it. It decides nothing. Entries come in the file's order, since a row may go on
 * with the order above it, or add up the rows above it. */
#ifndef WF_TABLE_SALES_ENTRIES_H
#define WF_TABLE_SALES_ENTRIES_H

#include "table/sales/columns.h"

enum { WF_MAX_CURRENCIES = 64, WF_CURRENCY_BYTES = 32 };

struct wf_entry {
    const struct wf_row *row;
    struct wf_date date;
    bool dated;
    struct wf_decimal factors[2], amount, refunded, discount;
    bool has_factor[2], has_amount;
    bool garbled;     /* its amount has digits, and is no number */
    bool has_product; /* where it has no amount, but what the amount is made of */
    struct wf_decimal product;
    uint64_t order;  /* a hash; 0 without one */
    int64_t orders;  /* that it stands for, without one */
    bool continues;  /* the order of the row above, from which it takes what it lacks */
    size_t currency; /* among the reader's */
    bool cancelled, no_sale, outgoing, opposite;
    bool returned; /* below zero, and called a refund or the like */
    enum wf_subtotal subtotal;
};

/* Starts with its first two fields set. The currencies keep their places from one reading to the
 * next; "" stands for none. */
struct wf_entries {
    const struct wf_sample *sample;
    const struct wf_sales_columns *columns;
    char currencies[WF_MAX_CURRENCIES][WF_CURRENCY_BYTES];
    size_t currency_count;
};

typedef bool wf_entry_visitor(void *context, const struct wf_entry *entry, struct wf_error *err);
bool wf_entries_each(struct wf_entries *entries, wf_entry_visitor *visit, void *context,
                     struct wf_error *err);

/* The product of `count` factors, or a failure that names the line. */
bool wf_entry_multiply(struct wf_entry *entry, size_t count, struct wf_error *err);

#endif
