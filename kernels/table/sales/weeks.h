/* The revenue of each week, by which two columns of dates are compared. */
#ifndef WF_TABLE_SALES_WEEKS_H
#define WF_TABLE_SALES_WEEKS_H

#include "base/map.h"
#include "table/sales/books.h"

struct wf_week {
    int32_t number;
    char currency[WF_CURRENCY_BYTES];
};

/* Starts with `entries` set, and the arena of `revenues`. */
struct wf_weeks {
    const struct wf_entries *entries;
    struct wf_map revenues;
    struct wf_week *seen;
    size_t count;
};

/* A wf_posting_visitor, whose context is a struct wf_weeks. */
bool wf_weeks_add(void *context, const struct wf_posting *posting, struct wf_error *err);
struct wf_decimal wf_weeks_revenue(const struct wf_weeks *weeks, const struct wf_week *week);

#endif
