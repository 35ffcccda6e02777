/* Opens the file that a sqlite: URL names. It is never wfrun's own state, and for a served run it
 * is none that the run's processes are kept from, even if links are changed meanwhile. */
#ifndef WF_BACKEND_SQL_SQLITE_FILE_H
#define WF_BACKEND_SQL_SQLITE_FILE_H

#include "backend/sql/call.h"
#include "backend/sql/sqlite_system.h"

/* `*path` is absolute and through links. Close it with wf_sqlite_close. */
sqlite3 *wf_sqlite_open(const struct wf_sql_call *call, bool may_create, const char **path);

#endif
