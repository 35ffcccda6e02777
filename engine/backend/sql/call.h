/* One call of a `sql` tool, as the two databases see it. All of it lives in the caller's arena. */
#ifndef WF_BACKEND_SQL_CALL_H
#define WF_BACKEND_SQL_CALL_H

#include "gate/backend.h"
#include "lang/backends/sql_query.h"

struct wf_sql_call {
    const struct wf_dispatch *dispatch;
    const struct wf_toolspec *tool;
    struct wf_arena *arena;
    const char *url; /* with its password: no message may quote it */
    struct wf_statements statements;
    struct wf_error *err;
};

struct wf_database {
    /* Runs the statements as one transaction. WF_ANSWER_FAILURE means that nothing was changed. */
    enum wf_answer (*run)(const struct wf_sql_call *call, const struct wf_value **output);
    /* As `inquire` of a wf_backend. */
    enum wf_answer (*inquire)(const struct wf_sql_call *call, const struct wf_value *transaction);
};
extern const struct wf_database wf_postgres, wf_sqlite;

static inline bool wf_sql_writes(const struct wf_sql_call *call) {
    return call->tool->risk != WF_RISK_READ;
}

#endif
