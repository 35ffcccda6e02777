/* The number columns of a sales export, and how they give each other away: a balance moves by
 * another's values, a line's total is a product, and a gross amount is the sum of its parts. */
#ifndef WF_TABLE_SALES_MEASURES_H
#define WF_TABLE_SALES_MEASURES_H

#include "table/read/roles.h"
#include "table/sales/columns.h"

enum { WF_MOST_MEASURES = 32 };

struct wf_measure {
    size_t column;
    const char *name;
    size_t filled;
    int named; /* as an amount */
    bool is_quantity, is_outgoing, is_balance;
    size_t raises, lowers; /* how often it moved a balance each way */
    const struct wf_measure *factors[2], *terms[2];
};

/* It points into itself, so it stays where it was made. */
struct wf_measures {
    const struct wf_sample *sample;
    struct wf_sales_columns *columns;
    struct wf_measure items[WF_MOST_MEASURES];
    size_t count;
};

/* The number columns that are no identifiers. Only the first few dozen, as each is compared with
 * every pair of the others. */
struct wf_columns wf_measure_columns(const struct wf_sample *sample);
/* Also notes a balance in `columns`. */
void wf_measures_study(const struct wf_sample *sample, struct wf_sales_columns *columns,
                       struct wf_measures *all);

static inline bool wf_is_named(const struct wf_measure *measure, enum wf_role role) {
    return wf_role_score(measure->name, role) > 0;
}

static inline double wf_measure_at(const struct wf_measures *all, size_t row,
                                   const struct wf_measure *measure) {
    return wf_sample_number(all->sample, row, measure->column);
}

#endif
