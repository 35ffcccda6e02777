/* Lets libpq read a bounded piece at a time, and counts the bytes. Left to itself, it takes in a
 * row of up to 1 GB without returning. It has no setting for that, so while it reads, its
 * descriptor stands for a local socket that holds one piece. The bytes are not looked at, so TLS is
 * no matter.
 */
#ifndef WF_BACKEND_SQL_PG_INTAKE_H
#define WF_BACKEND_SQL_PG_INTAKE_H

#include "backend/sql/libpq.h"

struct wf_pg_intake {
    int server; /* a copy of the connection's own descriptor */
    int pair[2];
};

/* Close it even after false, which leaves its cause in errno. */
bool wf_pg_intake_open(struct wf_pg_intake *intake, PGconn *connection);
void wf_pg_intake_close(const struct wf_pg_intake *intake);

/* In place of PQconsumeInput. It adds to `*bytes`. */
bool wf_pg_intake_read(const struct wf_pg_intake *intake, PGconn *connection, size_t *bytes);

#endif
