/* Whether a transaction on PostgreSQL committed, when its COMMIT had no answer.
 *
 * pg_xact_status tells that by the transaction's number. But another server counts for itself, and
 * one that has crashed or was restored can give a number out again. So a transaction's name also
 * says which server it was on, and in which of its lives. */
#ifndef WF_BACKEND_SQL_PG_OUTCOME_H
#define WF_BACKEND_SQL_PG_OUTCOME_H

#include "backend/sql/pg_session.h"

/* Of the open transaction, or NULL. It is stored, so its fields keep their meaning. */
const struct wf_value *wf_pg_name_transaction(struct wf_pg_session *session);

/* As `inquire` of a wf_backend. It waits for a server that is down, and for a COMMIT under way. */
enum wf_answer wf_pg_inquire(const struct wf_sql_call *call, const struct wf_value *transaction);

#endif
