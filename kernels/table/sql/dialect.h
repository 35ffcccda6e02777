/* SQL as those write it who know PostgreSQL or DuckDB. SQLite refuses some of it without saying
 * what to write, and answers some of it wrongly: to SQLite, '2024-01-31' + 1 is 2025. Whatever is
 * not plainly such a form is left alone. */
#ifndef WF_TABLE_SQL_DIALECT_H
#define WF_TABLE_SQL_DIALECT_H

#include "table/sql/plan.h"

/* For a statement that did not compile: makes the hint SQLite's way to say it, if one is known. */
void wf_sql_advise(const struct wf_sql_statement *statement, struct wf_error *err);

/* False for a cast or a call that SQLite would misread, whatever the tables hold. */
bool wf_sql_check_calls(const struct wf_sql_statement *statement, struct wf_error *err);

/* For inputs whose types are known or guessed. Spells each constant that is compared with a date as
 * that date is spelt. False, with no change, where SQLite would misread a column of its type. */
bool wf_sql_fit_to_types(struct wf_sql_statement *statement, struct wf_error *err);

/* For dialect_*.c: fails with the tokens as they are written, and then `fault`. */
bool wf_sql_misread(struct wf_span span, const char *fault, const char *advice,
                    struct wf_error *err);

#endif
