/* How SQLite reaches the files of a user's database from inside wfrun's own process. The journal's
 * connection is left as it is.
 *
 * - Its locks belong to a descriptor. POSIX's own would end whenever any thread closed that file,
 *   as the gate does with each that a call names, and another program could then corrupt it.
 * - It opens no file that a journal names, and for a served run it follows no link. */
#ifndef WF_BACKEND_SQL_SQLITE_SYSTEM_H
#define WF_BACKEND_SQL_SQLITE_SYSTEM_H

#include <sqlite3.h>
#include <stdbool.h>

/* As sqlite3_open_v2, for a path without links. A thread has one open at a time, and closes it
 * even after a failure. */
int wf_sqlite_system_open(const char *path, int flags, bool is_secluded, sqlite3 **db);
void wf_sqlite_close(sqlite3 *db); /* accepts NULL */

#endif
