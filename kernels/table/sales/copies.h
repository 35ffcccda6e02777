/* Writes the rows of one currency as they count, so that a plain sum of the copy is the revenue,
 * and the other rows with the reason why they do not. */
#ifndef WF_TABLE_SALES_COPIES_H
#define WF_TABLE_SALES_COPIES_H

#include "table/sales/books.h"

struct wf_copies {
    const char *path;
    const char *dropped_path; /* NULL when every row counts */
    const char *dated_path;   /* the rows of `path` that have a date; NULL where all have */
};

bool wf_copies_write(struct wf_bookkeeping how, size_t currency, bool has_undated,
                     const char *folder, struct wf_copies *copies, struct wf_error *err);

#endif
