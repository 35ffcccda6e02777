/* The functions that data.query adds to SQLite's own. Each is false when SQLite refuses it. */
#ifndef WF_TABLE_SQL_FUNCTIONS_H
#define WF_TABLE_SQL_FUNCTIONS_H

#include <sqlite3.h>
#include <stdbool.h>

enum { WF_SQL_PURE = SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS };

/* regexp and date_trunc, and a lower and an upper for all alphabets */
bool wf_sql_add_scalars(sqlite3 *db);
/* median, percentile, percentile_cont, stddev, stddev_samp and stddev_pop. They pass over text as
 * over NULL, and serve as window functions too. */
bool wf_sql_add_statistics(sqlite3 *db);

#endif
