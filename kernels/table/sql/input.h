/* One table of a query, and the types of the columns that the query reads. It lives in its table's
 * arena. */
#ifndef WF_TABLE_SQL_INPUT_H
#define WF_TABLE_SQL_INPUT_H

#include "table/sql/value.h"

struct wf_sql_input {
    const char *name;
    struct wf_table *table;
    bool *is_read;              /* by column */
    enum wf_column_type *given; /* by column, from `types`; WF_COLUMN_EMPTY for none */
    struct wf_columns read;     /* set by a survey, like the rest */
    struct wf_column_survey *columns;
    int64_t rows;
};

/* `args` has its path, reading options and `types`. */
bool wf_sql_input_open(struct wf_arena *arena, const struct wf_value *args,
                       struct wf_sql_input *input, struct wf_error *err);
/* From its first rows alone. Nothing is noted, and no doubt is a failure. */
bool wf_sql_input_guess(struct wf_sql_input *input, struct wf_error *err);
/* From all rows. `along` is as in wf_survey. */
bool wf_sql_input_survey(struct wf_sql_input *input, const struct wf_scan *along,
                         struct wf_error *err);
/* A copy of the columns for one thread. */
struct wf_column_survey *wf_sql_input_readers(const struct wf_sql_input *input,
                                              struct wf_arena *arena);
/* Adds ` ("name" TYPE, ...`, with no closing bracket. Before a survey there are no types. */
void wf_sql_put_columns(struct wf_buf *sql, const struct wf_sql_input *input);

#endif
