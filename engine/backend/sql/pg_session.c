#include "backend/sql/pg_session.h"

#include "backend/host.h"
#include "backend/sql/pg_connect.h"
#include "backend/sql/rows.h"
#include "base/clock.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LONGEST_IDLE_MS = 60 * 1000, /* a firewall may have forgotten an older connection */
    SERVER_GRACE_MS = 1000,      /* the server's own timeout is for when wfrun is gone */
    READ_AHEAD_BYTES = 1 << 20,
    OLDEST_SERVER = 130000,
};

struct wf_pg_pool {
    struct wf_pg_session *idle;
};

static void close_session(struct wf_pg_session *session) {
    wf_pq.finish(session->connection);
    wf_pg_intake_close(&session->intake);
    wf_arena_release(&session->results);
    wf_arena_release(&session->arena);
    free(session);
}

static void close_pool(void *context) {
    struct wf_pg_pool *pool = context;
    for (struct wf_pg_session *session; (session = pool->idle);) {
        pool->idle = session->next;
        close_session(session);
    }
}

static struct wf_pg_session *take_idle(const struct wf_sql_call *call) {
    struct wf_host *host = wf_host_of(call->dispatch->bound->caller);
    pthread_mutex_lock(&host->mutex);
    if (!host->databases) {
        host->databases = WF_NEW(&host->arena, struct wf_pg_pool);
        wf_arena_defer(&host->arena, close_pool, host->databases);
    }
    struct wf_pg_session **link = &host->databases->idle;
    while (*link && !wf_text_equal((*link)->url, call->url))
        link = &(*link)->next;
    struct wf_pg_session *session = *link;
    if (session) {
        *link = session->next;
        session->call = call;
    }
    pthread_mutex_unlock(&host->mutex);
    return session;
}

static bool lose(struct wf_pg_session *session) {
    const char *message = wf_pq.errorMessage(session->connection);
    session->is_broken = true;
    return WF_FAIL(session->call->err, WF_ERR_TOOL, "the connection to PostgreSQL was lost: %.*s",
                   (int)strcspn(message, "\n"), message);
}

void wf_pg_abandon(struct wf_pg_session *session) {
    if (!session->is_broken)
        wf_pg_cancel(session->connection);
    session->is_broken = true;
}

/* libpq hands over only whole rows, so one that is too large must be noticed as it arrives. */
static bool take_input(struct wf_pg_session *session, short events) {
    const struct wf_sql_call *call = session->call;
    const struct wf_wait wait = call->dispatch->wait;
    const int socket = wf_pq.socket(session->connection);
    struct pollfd watched[] = {{socket, events, 0}, {wf_cancel_fd(wait.cancel), POLLIN, 0}};
    if (socket < 0)
        return lose(session);
    poll(watched, WF_COUNT(watched), wf_wait_left_ms(wait));
    if (!wf_wait_open(wait, call->err)) {
        wf_pg_abandon(session);
        return false;
    }
    if (!wf_pg_intake_read(&session->intake, session->connection, &session->unread_bytes))
        return lose(session);
    if (session->unread_bytes <= call->tool->max_output + READ_AHEAD_BYTES)
        return true;
    wf_pg_abandon(session);
    return wf_rows_refuse_size(call);
}

bool wf_pg_sent(struct wf_pg_session *session, int was_queued) {
    int left = was_queued ? 1 : -1;
    session->sqlstate[0] = '\0';
    while (left > 0 && (left = wf_pq.flush(session->connection)) > 0)
        if (!take_input(session, POLLIN | POLLOUT))
            return false;
    return left == 0 || lose(session);
}

static const char *hint_for(const char *sqlstate) {
    static const char *const hints[][2] = {
        {"25006", "a tool with `risk: read` cannot change anything, and nor can a standby"},
        {"25001", "all the statements of a call run inside one transaction"},
        {"40001 40P01", "nothing was changed, and a `retry` on the step may get through"},
        {"42P18 42P08 42725", "say a parameter's type with a cast, as in :ids::bigint[]"},
    };
    for (size_t i = 0; i < WF_COUNT(hints); i++)
        if (strstr(hints[i][0], sqlstate))
            return hints[i][1];
    return NULL;
}

/* The server counts characters, from 1. */
static size_t offset_of(const char *text, const char *position) {
    size_t offset = 0;
    for (long left = strtol(position, NULL, 10); left > 1 && text[offset]; left--)
        while (wf_continues_character(text[++offset]))
            ;
    return offset;
}

static void report(struct wf_pg_session *session, const struct wf_bound_statement *statement,
                   const PGresult *result) {
    const struct wf_sql_call *call = session->call;
    const char *sqlstate = wf_pq.resultErrorField(result, PG_DIAG_SQLSTATE);
    const char *detail = wf_pq.resultErrorField(result, PG_DIAG_MESSAGE_DETAIL);
    const char *position = wf_pq.resultErrorField(result, PG_DIAG_STATEMENT_POSITION);
    const char *hint = wf_pq.resultErrorField(result, PG_DIAG_MESSAGE_HINT);
    if (!sqlstate) {
        lose(session);
        return;
    }
    snprintf(session->sqlstate, sizeof session->sqlstate, "%s", sqlstate);
    session->is_broken |=
        !wf_text_equal(wf_pq.resultErrorField(result, PG_DIAG_SEVERITY_NONLOCALIZED), "ERROR");
    const size_t offset = statement && position ? offset_of(statement->text, position) : SIZE_MAX;
    wf_error_set(
        call->err, WF_ERR_TOOL, "%s (SQLSTATE %s)%s%s%s",
        wf_text_clip(call->arena, wf_pq.resultErrorField(result, PG_DIAG_MESSAGE_PRIMARY), 500),
        sqlstate, wf_statement_place(call, statement, offset), detail ? ". " : "",
        detail ? detail : "");
    hint = hint_for(sqlstate) ? hint_for(sqlstate) : hint;
    if (hint)
        wf_error_hint(call->err, "%s", hint);
}

static bool receive(struct wf_pg_session *session, PGresult **result) {
    *result = NULL;
    while (wf_pq.isBusy(session->connection))
        if (!take_input(session, POLLIN))
            return false;
    session->unread_bytes = 0;
    *result = wf_pq.getResult(session->connection);
    return true;
}

bool wf_pg_next(struct wf_pg_session *session, const struct wf_bound_statement *statement,
                PGresult **result) {
    if (!receive(session, result))
        return false;
    const ExecStatusType status = *result ? wf_pq.resultStatus(*result) : PGRES_COMMAND_OK;
    if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK || status == PGRES_SINGLE_TUPLE)
        return true;
    if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT) {
        wf_pg_abandon(session);
        wf_error_set(session->call->err, WF_ERR_TOOL, "COPY has no stdin or stdout here");
        wf_error_hint(session->call->err, "use SELECT, or INSERT from a list with unnest");
    } else {
        report(session, statement, *result);
    }
    /* What goes wrong while the rest is read must not hide the cause. */
    const struct wf_error cause = *session->call->err;
    do
        wf_pq.clear(*result);
    while (!session->is_broken && receive(session, result) && *result);
    *result = NULL;
    *session->call->err = cause;
    return false;
}

static void clear_result(void *result) { wf_pq.clear(result); }

const PGresult *wf_pg_last(struct wf_pg_session *session,
                           const struct wf_bound_statement *statement) {
    PGresult *last = NULL, *next;
    bool ok;
    while ((ok = wf_pg_next(session, statement, &next)) && next) {
        wf_pq.clear(last);
        last = next;
    }
    wf_arena_defer(&session->results, clear_result, last);
    return ok ? last : NULL;
}

const struct wf_value *wf_pg_ask(struct wf_pg_session *session, const char *sql) {
    const PGresult *result = wf_pg_sent(session, wf_pq.sendQuery(session->connection, sql))
                                 ? wf_pg_last(session, NULL)
                                 : NULL;
    struct wf_object_builder row = {.arena = session->call->arena};
    for (int i = 0; result && wf_pq.ntuples(result) && i < wf_pq.nfields(result); i++)
        if (!wf_pq.getisnull(result, 0, i))
            wf_object_put(&row, wf_pq.fname(result, i),
                          wf_string(row.arena, wf_pq.getvalue(result, 0, i)));
    return result ? wf_object_done(&row) : NULL;
}

static void pass_over_notice(void *context, const PGresult *notice) {
    (void)notice;
    ((struct wf_pg_session *)context)->unread_bytes = 0;
}

static bool learn_of_server(struct wf_pg_session *session) {
    const int version = wf_pq.serverVersion(session->connection);
    if (version < OLDEST_SERVER)
        return WF_FAIL(session->call->err, WF_ERR_TOOL,
                       "the server is PostgreSQL %d, and 13 is the oldest that wfrun can use",
                       version / 10000);
    const struct wf_value *facts = wf_pg_ask(
        session, "SELECT current_setting('statement_timeout') <> '0' AS timeout,"
                 " current_setting('client_connection_check_interval', true) = '0' AND"
                 " version() LIKE '%linux%' AS watch,"
                 " has_function_privilege('pg_control_system()', 'execute') AND"
                 " has_function_privilege('pg_control_checkpoint()', 'execute') AS control");
    session->has_own_timeout = wf_text_equal(wf_get_text(facts, "timeout"), "t");
    session->can_watch_client = wf_text_equal(wf_get_text(facts, "watch"), "t");
    session->shows_control_data = wf_text_equal(wf_get_text(facts, "control"), "t");
    return facts != NULL;
}

/* LOCAL, so that it holds behind a pooler too. The time zone and the order of day and month stay
 * the database's own, since they decide what a query means. A read's SELECT makes READ ONLY final.
 */
static bool start_transaction(struct wf_pg_session *session, bool writes) {
    const struct wf_sql_call *call = session->call;
    const int left_ms = wf_wait_left_ms(call->dispatch->wait);
    const bool sets_timeout =
        !session->has_own_timeout && left_ms >= 0 && left_ms < INT32_MAX - SERVER_GRACE_MS;
    return wf_pg_ask(
        session,
        wf_format(call->arena,
                  "BEGIN%s; SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = iso_8601;"
                  " SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex;"
                  " SET LOCAL standard_conforming_strings = on; SET LOCAL array_nulls = on%s%s%s",
                  writes ? "" : " READ ONLY",
                  sets_timeout ? wf_format(call->arena, "; SET LOCAL statement_timeout = %d",
                                           left_ms + SERVER_GRACE_MS)
                               : "",
                  session->can_watch_client ? "; SET LOCAL client_connection_check_interval = 500"
                                            : "",
                  writes ? "" : "; SELECT"));
}

struct wf_pg_session *wf_pg_begin(const struct wf_sql_call *call, bool writes, bool *may_pass) {
    struct wf_pg_session *session;
    *may_pass = false;
    while ((session = take_idle(call))) {
        if (wf_monotonic_ms() - session->idle_since_ms < LONGEST_IDLE_MS &&
            wf_pg_last(session, NULL) && start_transaction(session, writes))
            return session;
        close_session(session);
        if (!wf_wait_open(call->dispatch->wait, call->err))
            return NULL;
    }
    PGconn *connection =
        wf_pg_connect(call->arena, call->url, call->dispatch->wait, may_pass, call->err);
    if (!connection)
        return NULL;
    session = wf_calloc(1, sizeof *session);
    *session = (struct wf_pg_session){call, connection, .types.arena = &session->arena};
    session->url = wf_strdup(&session->arena, call->url);
    wf_pq.setNoticeReceiver(connection, pass_over_notice, session);
    if (!wf_pg_intake_open(&session->intake, connection))
        wf_error_set(call->err, WF_ERR_TOOL, "cannot connect to PostgreSQL: %s", strerror(errno));
    else if (learn_of_server(session) && start_transaction(session, writes))
        return session;
    *may_pass = session->is_broken;
    close_session(session);
    return NULL;
}

/* The answer to DISCARD is read by the next call, which so need not wait for it. */
void wf_pg_end(struct wf_pg_session *session) {
    const struct wf_sql_call *call = session->call;
    const struct wf_error cause = *call->err;
    const bool is_reusable =
        !session->is_broken &&
        (wf_pq.transactionStatus(session->connection) == PQTRANS_IDLE ||
         wf_pg_ask(session, "ROLLBACK")) &&
        wf_pg_sent(session, wf_pq.sendQuery(session->connection, "DISCARD ALL"));
    *call->err = cause;
    if (!is_reusable) {
        close_session(session);
        return;
    }
    struct wf_host *host = wf_host_of(call->dispatch->bound->caller);
    wf_arena_release(&session->results);
    session->idle_since_ms = wf_monotonic_ms();
    pthread_mutex_lock(&host->mutex);
    session->next = host->databases->idle;
    host->databases->idle = session;
    pthread_mutex_unlock(&host->mutex);
}
