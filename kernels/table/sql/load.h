/* Gets the rows that a statement needs into its database. */
#ifndef WF_TABLE_SQL_LOAD_H
#define WF_TABLE_SQL_LOAD_H

#include "table/sql/plan.h"

/* The inputs' `is_read` is set. Gives the SQL to run in place of the statement, or NULL. */
const char *wf_sql_load(const struct wf_sql_statement *statement, struct wf_error *err);

#endif
