/* Tells a totals row from data, by its label and by whether it adds up the rows above it. Counting
 * one as data would double every sum. */
#ifndef WF_TABLE_READ_TOTALS_H
#define WF_TABLE_READ_TOTALS_H

#include "table/read/reader.h"

extern const char *const wf_total_words[]; /* NULL-terminated */

/* Why the row, which is not empty, is left out; NULL for data. For the table's last row, this may
 * read the whole table once more, so only one thread may ask about that. */
const char *wf_totals_reason(struct wf_table *table, const struct wf_row *row, bool is_last);

/* Whether a line under the table, with only this text, is a remark rather than a broken row. */
bool wf_is_remark(struct wf_str text);

#endif
