/* The result of a statement, gathered a row at a time, so that one past `max_output` or the run's
 * memory is refused before it is held. It starts as {.call = call}. */
#ifndef WF_BACKEND_SQL_ROWS_H
#define WF_BACKEND_SQL_ROWS_H

#include "backend/sql/call.h"

struct wf_rows {
    const struct wf_sql_call *call;
    const struct wf_value *columns; /* NULL for a statement that gives no rows */
    const struct wf_value **items;
    size_t count;
    size_t bytes, bytes_of_names; /* about the length of the JSON: so far, and of a row's keys */
    int64_t changed;
};

/* A name that comes again gets a number: id, id_2. */
void wf_rows_name(struct wf_rows *rows, const char *const *names, size_t count);
/* Counts a row whose values have that many bytes. */
bool wf_rows_afford(struct wf_rows *rows, size_t bytes);
bool wf_rows_refuse_size(const struct wf_sql_call *call);
/* One value for each column. */
void wf_rows_add(struct wf_rows *rows, const struct wf_value *const *cells);
/* Says which value of the next row the call's error is about. Returns false. */
bool wf_rows_blame(const struct wf_rows *rows, size_t column);
const struct wf_value *wf_rows_output(const struct wf_rows *rows);

#endif
