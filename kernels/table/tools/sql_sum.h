/* Exact sums for data.query. SQLite adds doubles, so ten times 0.1 falls short of 1. */
#ifndef WF_TABLE_TOOLS_SQL_SUM_H
#define WF_TABLE_TOOLS_SQL_SUM_H

#include <sqlite3.h>
#include <stdbool.h>

/* Replaces sum, total and avg with ones that add in decimal, and pass over text as over NULL. */
bool wf_sql_use_exact_sums(sqlite3 *db);

#endif
