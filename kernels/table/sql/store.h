/* Puts rows into an input's table in SQLite, from any number of threads. Each has a writer of its
 * own. Both live in the arena. */
#ifndef WF_TABLE_SQL_STORE_H
#define WF_TABLE_SQL_STORE_H

#include "table/sql/input.h"

struct wf_sql_store;
struct wf_sql_writer;

bool wf_sql_failed(sqlite3 *db, struct wf_error *err);
/* Makes the input's table anew, with `added` more columns. */
bool wf_sql_create_table(sqlite3 *db, const struct wf_sql_input *input, size_t added,
                         struct wf_error *err);

/* Creates the table too. Unless the rows come `in_order`, each one's `line` is its place. */
struct wf_sql_store *wf_sql_store_open(struct wf_arena *arena, sqlite3 *db,
                                       const struct wf_sql_input *input, size_t added,
                                       bool in_order, struct wf_error *err);
/* `readers` are the thread's own. */
struct wf_sql_writer *wf_sql_writer_new(struct wf_arena *arena, struct wf_sql_store *store,
                                        struct wf_column_survey *readers);
/* Nothing of `row` or `added` is needed afterwards. */
bool wf_sql_write(struct wf_sql_writer *writer, const struct wf_row *row,
                  const struct wf_sql_value *added, struct wf_error *err);
bool wf_sql_flush(struct wf_sql_writer *writer, struct wf_error *err);

#endif
