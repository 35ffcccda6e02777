/* The two things for which libpq blocks: connecting, and asking the server to cancel. Each runs on
 * a thread that is left behind if its caller cannot wait any longer. No error quotes a password. */
#ifndef WF_BACKEND_SQL_PG_CONNECT_H
#define WF_BACKEND_SQL_PG_CONNECT_H

#include "backend/sql/libpq.h"
#include "io/cancel.h"

/* The caller finishes the connection, which does not block. After NULL, `*may_pass` says whether
 * trying again could help. */
PGconn *wf_pg_connect(struct wf_arena *arena, const char *url, struct wf_wait wait, bool *may_pass,
                      struct wf_error *err);

/* Returns once the server has the request, or after a moment. */
void wf_pg_cancel(PGconn *connection);

#endif
