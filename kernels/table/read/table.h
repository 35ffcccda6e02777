/* A table read as rows of text cells, from CSV, TSV, JSON, JSON Lines (gzipped or not) or .xlsx.
 * Titles above the header, empty rows and a totals row are passed over. A row that cannot be read
 * is counted, never handed out; wf_table_report tells of both. */
#ifndef WF_TABLE_READ_TABLE_H
#define WF_TABLE_READ_TABLE_H

#include "kernel.h"

struct wf_table;
struct wf_problems;

struct wf_row {
    const struct wf_str *cells; /* one for each column: UTF-8, not NUL-terminated */
    int64_t line; /* where the row starts in the file, or its place in a JSON list; from 1 */
    struct wf_problems *problems;
};

/* Counts the row as unreadable. */
WF_PRINTF(2, 3) void wf_row_reject(const struct wf_row *row, const char *format, ...);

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

/* The columns that `names` (a name or a list of them) gives, in the table's arena. */
struct wf_columns {
    const size_t *items;
    size_t count;
};
bool wf_table_find_all(const struct wf_table *table, const struct wf_value *names,
                       struct wf_columns *columns, struct wf_error *err);
const struct wf_value *wf_table_names(const struct wf_table *table);

/* `row` holds until the function returns. False, with `err` set, ends the reading. */
typedef bool wf_row_visitor(void *context, const struct wf_row *row, struct wf_error *err);
/* Visits every row in order, on the calling thread. Each call reads from the first row again. */
bool wf_table_each(struct wf_table *table, wf_row_visitor *visit, void *context,
                   struct wf_error *err);

enum { WF_BATCH_ROWS = 128 };
/* The same for up to WF_BATCH_ROWS rows, so that each step can be a short loop over them all.
 * Their cells lie in one array, row after row. */
typedef bool wf_batch_visitor(void *context, const struct wf_row *rows, size_t count,
                              struct wf_error *err);

/* Takes what rows it can before they are split: see skim.h. */
struct wf_skim;
typedef void wf_skimmer(void *context, struct wf_skim *skim);

struct wf_scan {
    wf_row_visitor *visit;
    wf_batch_visitor *visit_batch; /* in place of `visit` */
    wf_skimmer *skim;              /* or NULL */
    size_t skimmed[2];             /* its columns */
    /* One context for each thread, `context_size` bytes apart. Each sees its rows in order. */
    void *contexts;
    size_t context_size;
    int threads;
    struct wf_columns columns; /* only these cells are sure to be set; all, without `items` */
    bool sample;               /* stop after the first thousand rows or so */
};
/* After each cell of a row, 8 more bytes may be read. */
bool wf_table_scan(struct wf_table *table, const struct wf_scan *scan, struct wf_error *err);

/* Of the last reading. */
int64_t wf_table_unreadable(const struct wf_table *table);
/* False, with the rows' lines, when any was unreadable and the call lacks `skip_unreadable`. */
bool wf_table_all_read(const struct wf_table *table, struct wf_error *err);
/* The same, and false in any case when more rows were unreadable than the `usable` ones. */
bool wf_table_mostly_read(const struct wf_table *table, int64_t usable, struct wf_error *err);
/* A sentence for a summary, with a space before it; "" when every row was read. */
const char *wf_table_warning(const struct wf_table *table);

/* "FOLDER/sales-SUFFIX.csv" for a table read from sales.xlsx. */
const char *wf_table_output_path(const struct wf_table *table, const char *folder,
                                 const char *suffix);

WF_PRINTF(2, 3) void wf_table_note(struct wf_table *table, const char *format, ...);
/* Adds what the last reading left out to a tool's output:
 *   unreadable  how many rows could not be read
 *   problems    [{line, reason}] for the first few of them
 *   notes       [text], such as "line 90 is a totals row and was left out" */
void wf_table_report(const struct wf_table *table, struct wf_object_builder *output);

#endif
