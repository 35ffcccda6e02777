/* One thread's share of loading a table, and what each way of a plan does with its rows. */
#ifndef WF_TABLE_SQL_WORKER_H
#define WF_TABLE_SQL_WORKER_H

#include "table/sql/join.h"
#include "table/sql/store.h"

struct wf_sql_worker {
    const struct wf_sql_plan *plan;
    const struct wf_sql_input *input;
    struct wf_sql_keys *keys; /* of the join; or NULL */
    struct wf_column_survey *readers;
    struct wf_sql_writer *writer;
    struct wf_str *cells; /* room for one row, and all empty at first */
    size_t budget;        /* of memory, in bytes */
    void *state;          /* the way's own */
};

struct wf_sql_method {
    /* Sets `state`, which lives in `arena`. */
    void (*begin)(struct wf_sql_worker *worker, struct wf_arena *arena);
    /* Takes the rows that passed. Their lines are unique, and rise. `classes` may be NULL. */
    bool (*take)(struct wf_sql_worker *worker, const struct wf_picks *picks, const int32_t *classes,
                 struct wf_error *err);
    /* After the scan, for all workers. */
    bool (*finish)(struct wf_sql_worker *const *workers, size_t count, sqlite3 *db,
                   struct wf_error *err);
};
extern const struct wf_sql_method wf_sql_top, wf_sql_fold, wf_sql_window;

#endif
