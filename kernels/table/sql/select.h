/* The clauses of the one SELECT that reads a table. SQLite stays the judge of what a statement
 * means: whatever is not plainly one of the known forms is answered with "no". */
#ifndef WF_TABLE_SQL_SELECT_H
#define WF_TABLE_SQL_SELECT_H

#include "table/read/table.h"
#include "table/sql/tokens.h"

/* Each clause is without its keywords, and empty when it is absent. */
struct wf_select {
    struct wf_span all, results, from, where, group_by, having, windows, order_by, limit;
    bool distinct;

    const struct wf_table *table;
    const char *alias;       /* or the table's name */
    struct wf_span source;   /* its name and alias in FROM */
    bool is_first, is_alone; /* there */
    bool is_optional;        /* on the right of a LEFT JOIN */
};

/* The SELECT that `token` stands in, outside any further bracket. False for part of a compound. */
bool wf_select_around(struct wf_span statement, const struct wf_token *token,
                      struct wf_select *select);
/* False unless the statement names the table once, in the FROM of a SELECT that runs once. */
bool wf_select_of_table(struct wf_span statement, const char *name, const struct wf_table *table,
                        struct wf_select *select);

/* The table's column that `token` may name; or -1. */
int wf_select_may_name(const struct wf_select *select, const struct wf_token *token);
/* The table's column that surely starts the span, which is moved past it; or -1. */
int wf_select_take_column(const struct wf_select *select, struct wf_span *span);
/* The table's column that the span surely is; or -1. */
int wf_select_column(const struct wf_select *select, struct wf_span span);

/* Takes the alias off one of the results, and returns it; or NULL. */
const struct wf_token *wf_select_take_alias(struct wf_span *result);
/* Takes ASC, DESC and NULLS FIRST or LAST off a term of ORDER BY. */
struct wf_direction {
    bool descending, nulls_first;
};
struct wf_direction wf_select_take_direction(struct wf_span *term);
/* The result that a term names by its place or its alias. False when it names none. */
bool wf_select_result_named(const struct wf_select *select, struct wf_span term,
                            struct wf_span *result);

/* Takes the next condition off a WHERE that is a chain of ANDs. Any other is one condition. */
bool wf_select_take_condition(struct wf_span *where, struct wf_span *condition);

#endif
