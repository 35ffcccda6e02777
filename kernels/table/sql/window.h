/* The rows of a plan's window, as records of wf_runs. window_sort.c makes them, and window_table.c
 * shows them to SQLite as a table, in order and with their measures.
 *
 * A key is the partition, the order and the line, in bytes that sort as their values do. After it
 * come the partition's size in 4 bytes, and the value of each of the plan's `keys`: a byte for its
 * type, then a number in 8 bytes, or text after its length in 4. */
#ifndef WF_TABLE_SQL_WINDOW_H
#define WF_TABLE_SQL_WINDOW_H

#include "table/sql/plan.h"
#include "table/sql/runs.h"

enum { WF_LINE_BYTES = 5 };

/* Replaces the input's table. It takes over what `runs` hold, and copies the plan. */
bool wf_sql_window_table(sqlite3 *db, const struct wf_sql_input *input,
                         const struct wf_sql_plan *plan, const struct wf_runs *runs, size_t count,
                         struct wf_error *err);

#endif
