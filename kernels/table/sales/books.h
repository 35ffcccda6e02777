/* Adds up a sales export under one reading of each doubt, with a book for each currency. In every
 * book, the total as written plus each change is the revenue, exactly. */
#ifndef WF_TABLE_SALES_BOOKS_H
#define WF_TABLE_SALES_BOOKS_H

#include "table/sales/repeats.h"

/* In the order in which they are put to a row, and to a person. */
enum wf_doubt {
    WF_DOUBT_SUBTOTALS,
    WF_DOUBT_CANCELLED,
    WF_DOUBT_OUTGOING,
    WF_DOUBT_IDENTICAL,
    WF_DOUBT_UNDATED,
    WF_DOUBT_ORDER_TOTALS,
    WF_DOUBT_MISSING,
    WF_DOUBT_DISCOUNTS,
    WF_DOUBT_COUNT
};

enum wf_reading {
    WF_READING_OPEN, /* nobody has said: as written, but for what the data proves */
    WF_READING_KEEP,
    WF_READING_DROP, /* of a repeated total, the amount and not the row */
    WF_READING_SUBTRACT,
    WF_READING_ABOVE,
    WF_READING_FRACTION,
    WF_READING_PERCENT,
    WF_READING_PRODUCT,
    WF_READING_MEDIAN,
    WF_READING_MEAN,
};

/* What can be done to a row: one for each doubt, and these. */
enum {
    WF_CHANGE_REFUNDED = WF_DOUBT_COUNT,
    WF_CHANGE_OPPOSITE,
    WF_CHANGE_NO_SALE,
    WF_CHANGE_EMPTY,
    WF_CHANGE_COUNT
};

struct wf_sum {
    int64_t rows;
    struct wf_decimal amount;
};

struct wf_book {
    struct wf_sum written, changes[WF_CHANGE_COUNT], revenue;
    struct wf_sum undated; /* of the revenue */
    int64_t orders;
};

enum { WF_EXAMPLE_LINES = 3 };

struct wf_books {
    struct wf_book by_currency[WF_MAX_CURRENCIES];
    /* The rows that another reading of each doubt could change. */
    struct wf_doubted {
        int64_t rows, lines[WF_EXAMPLE_LINES];
    } doubted[WF_DOUBT_COUNT];
    int64_t negative, garbled, products; /* rows; the last with no amount, but its factors */
    /* The amounts above zero, and those below that are not called refunds. */
    struct wf_flow {
        double sum, largest;
    } in, out;
};

/* A row as it was entered. */
struct wf_posting {
    struct wf_entry entry; /* with the date, order and factors that count */
    const char *left_out;  /* why; or NULL */
};
typedef bool wf_posting_visitor(void *context, const struct wf_posting *posting,
                                struct wf_error *err);

struct wf_bookkeeping {
    struct wf_entries *entries;
    const struct wf_repeats *repeats;
    enum wf_reading readings[WF_DOUBT_COUNT];
    wf_posting_visitor *visit; /* may be NULL */
    void *context;
};

bool wf_books_keep(const struct wf_bookkeeping *how, struct wf_books *books, struct wf_error *err);

#endif
