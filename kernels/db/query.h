/* One SQL statement that can only read, run within limits of time and size. db.query and data.query
 * share it. The caller owns the connection, and the result lives in `arena`. */
#ifndef WF_DB_QUERY_H
#define WF_DB_QUERY_H

#include "kernel.h"

#include <sqlite3.h>

wf_kernel wf_kernel_db_query;

/* Takes the columns' names, and then every row, as an object that lasts for the call. */
struct wf_query_sink {
    bool (*begin)(void *context, const struct wf_value *names, struct wf_error *err);
    bool (*take)(void *context, const struct wf_value *row, struct wf_error *err);
    void *context;
};

struct wf_query {
    struct wf_str sql;
    const struct wf_value *params; /* a list for ?, an object for :name; or NULL */
    int64_t limit;                 /* the caller's, of rows; INT64_MAX for none */
    int64_t timeout_ms;
    struct wf_query_sink sink; /* optional; `count` is then of the rows that it took */
};

/* {columns, rows, count, truncated, summary}; a row is an object. Only `limit` cuts: a result that
 * is too large fails. An error's hint names the tables and their columns. `db` stays read-only. */
const struct wf_value *wf_query_run(struct wf_arena *arena, sqlite3 *db,
                                    const struct wf_query *query, struct wf_error *err);

#endif
