/* A table read as rows of text cells, from CSV, TSV, JSON, JSON Lines (gzipped or not) or .xlsx.
 * Titles above the header, empty rows and a totals row are passed over. A row that cannot be read
 * is counted, never handed out; wf_table_report tells of both. */
#ifndef WF_TABLE_TABLE_H
#define WF_TABLE_TABLE_H

#include "kernel.h"

struct wf_table;

struct wf_row {
    const struct wf_str *cells; /* one for each column: UTF-8, not NUL-terminated */
    int64_t line;               /* where the row starts in the file, from 1 */
};

/* Opens the call's `path` (or inline `rows`) by its `delimiter`, `encoding`, `sheet` and
 * `header_row`. The table lives in the call's arena and is closed with it. NULL on failure. */
struct wf_table *wf_table_open(struct wf_kernel_call *call, struct wf_error *err);

size_t wf_table_width(const struct wf_table *table);
/* Trimmed, never empty, and unique in the table. */
const char *wf_table_name(const struct wf_table *table, size_t column);
/* By the exact name, else ignoring letter case, spaces and underscores. The error suggests the
 * nearest name and lists the others. */
bool wf_table_find(const struct wf_table *table, const char *name, size_t *column,
                   struct wf_error *err);

/* `row` holds until the function returns. False, with `err` set, ends the reading. */
typedef bool wf_row_visitor(void *context, const struct wf_row *row, struct wf_error *err);
/* Visits every row in order, on the calling thread. Each call reads from the first row again. */
bool wf_table_each(struct wf_table *table, wf_row_visitor *visit, void *context,
                   struct wf_error *err);

/* Adds what the last reading left out to a tool's output:
 *   unreadable  how many rows could not be read
 *   problems    [{line, reason}] for the first few of them
 *   notes       [text], such as "line 90 is a totals row and was left out" */
void wf_table_report(const struct wf_table *table, struct wf_object_builder *output);

#endif
