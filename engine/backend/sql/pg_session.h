/* A connection to PostgreSQL, lent to one call at a time. Idle ones belong to the host, and nothing
 * that a call sets in a session reaches the next. Every wait ends with the call's own: the server
 * is then asked to cancel, and the session is of no further use. */
#ifndef WF_BACKEND_SQL_PG_SESSION_H
#define WF_BACKEND_SQL_PG_SESSION_H

#include "backend/sql/pg_intake.h"
#include "backend/sql/statement.h"
#include "base/map.h"

struct wf_pg_session {
    const struct wf_sql_call *call; /* that has it; errors go there */
    PGconn *connection;
    bool is_broken;
    bool shows_control_data; /* its user may call pg_control_system and pg_control_checkpoint */
    char sqlstate[6];        /* of the last error that the server reported */
    struct wf_arena arena;
    struct wf_map types; /* oid -> wf_pg_type, of those that were looked up */

    /* The rest is pg_session.c's own. */
    struct wf_pg_session *next;
    struct wf_pg_intake intake;
    struct wf_arena results;
    const char *url;
    int64_t idle_since_ms;
    size_t unread_bytes;
    bool has_own_timeout, can_watch_client;
};

/* A session in a new transaction, or NULL. `*may_pass` is as in pg_connect.h. */
struct wf_pg_session *wf_pg_begin(const struct wf_sql_call *call, bool writes, bool *may_pass);
/* Rolls back what is not committed, and gives the session up. */
void wf_pg_end(struct wf_pg_session *session);

/* After one of libpq's functions that send, given what it returned. */
bool wf_pg_sent(struct wf_pg_session *session, int was_queued);
/* The next result, for the caller to clear, or NULL after the last. False after any failure;
 * `statement`, unless NULL, gives the error its place. */
bool wf_pg_next(struct wf_pg_session *session, const struct wf_bound_statement *statement,
                PGresult **result);
/* Reads all results, and keeps the last one until the session is given up. */
const PGresult *wf_pg_last(struct wf_pg_session *session,
                           const struct wf_bound_statement *statement);
/* Runs wfrun's own SQL. Gives its last result's first row as an object of texts, without the nulls;
 * NULL after a failure. */
const struct wf_value *wf_pg_ask(struct wf_pg_session *session, const char *sql);
/* Stops a statement whose results are not wanted any more. */
void wf_pg_abandon(struct wf_pg_session *session);

#endif
