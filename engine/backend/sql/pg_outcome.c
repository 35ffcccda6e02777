#include "backend/sql/pg_outcome.h"

#include <stdlib.h>

enum { FIRST_PAUSE_MS = 5, LONGEST_PAUSE_MS = 500 };

/* `replayed` is where the log ended when a crash or a promotion began this life; it is null after a
 * clean start. Only a shutdown writes a checkpoint whose redo starts at itself. */
#define LIFE                                                                                       \
    "pg_backend_pid() AS pid, pg_is_in_recovery() AS standby,"                                     \
    " extract(epoch FROM pg_postmaster_start_time()) AS started,"                                  \
    " pg_last_wal_replay_lsn() - '0/0' AS replayed"
#define CONTROL_DATA                                                                               \
    ", system_identifier AS system, timeline_id AS timeline, checkpoint_lsn - '0/0' AS "           \
    "checkpoint,"                                                                                  \
    " redo_lsn = checkpoint_lsn AND current_setting('wal_level') <> 'minimal' AS is_of_start,"     \
    " split_part(next_xid, ':', 1)::bigint << 32 | split_part(next_xid, ':', 2)::bigint"           \
    " AS next_xid FROM pg_control_system(), pg_control_checkpoint()"

/* As the URL has it, so that it stays the same through a failover among its hosts. */
static const struct wf_value *address_of(const struct wf_pg_session *session) {
    PQconninfoOption *options = wf_pq.conninfo(session->connection);
    struct wf_buf address = {0};
    for (const PQconninfoOption *option = options; option && option->keyword; option++)
        if (option->val && WF_IS_ONE_OF(option->keyword, "host", "hostaddr", "port", "dbname"))
            wf_buf_printf(&address, "%s ", option->val);
    wf_pq.conninfoFree(options);
    return wf_string(session->call->arena, wf_buf_finish(&address, session->call->arena));
}

static const struct wf_value *describe_server(struct wf_pg_session *session, const char *more) {
    struct wf_arena *arena = session->call->arena;
    const struct wf_value *facts =
        wf_pg_ask(session, wf_format(arena, "SELECT %s" LIFE "%s", more,
                                     session->shows_control_data ? CONTROL_DATA : ""));
    return facts ? wf_with(arena, facts, "address", address_of(session)) : NULL;
}

const struct wf_value *wf_pg_name_transaction(struct wf_pg_session *session) {
    return describe_server(
        session, "pg_current_xact_id() AS xid, pg_current_wal_insert_lsn() - '0/0' AS written, ");
}

static long long number_in(const struct wf_value *facts, const char *key) {
    return wf_get_text(facts, key) ? strtoll(wf_get_text(facts, key), NULL, 10) : 0;
}

static bool says(const struct wf_value *facts, const char *key) {
    return wf_text_equal(wf_get_text(facts, key), "t");
}

static bool agree(const struct wf_value *then, const struct wf_value *now, const char *key) {
    return wf_text_equal(wf_get_text(then, key), wf_get_text(now, key));
}

enum owner { OURS, ANOTHERS, UNSURE };

/* Whose transaction the number names on the server as it is now. */
static enum owner owner_of_number(const struct wf_value *then, const struct wf_value *now) {
    if (agree(then, now, "started") && number_in(then, "replayed") == number_in(now, "replayed"))
        return OURS;
    /* Its changes lie before `written` in the log, and its commit after. */
    if (wf_get(now, "replayed"))
        return number_in(now, "replayed") >= number_in(then, "written") ? OURS : ANOTHERS;
    if (!says(now, "is_of_start"))
        return UNSURE;
    if (number_in(now, "next_xid") <= number_in(then, "xid"))
        return ANOTHERS;
    return agree(then, now, "timeline") &&
                   number_in(now, "checkpoint") >= number_in(then, "written")
               ? OURS
               : UNSURE;
}

static bool is_same_server(const struct wf_value *then, const struct wf_value *now) {
    if (wf_get(then, "system") && wf_get(now, "system") && !agree(then, now, "system"))
        return false;
    /* A copy has the identifier of its original. */
    return agree(then, now, "started") || agree(then, now, "address");
}

/* A session whose client has vanished can hold its transaction open for hours. */
static void end_orphan(struct wf_pg_session *session, const struct wf_value *transaction) {
    wf_pg_ask(session, wf_format(session->call->arena,
                                 "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                                 " WHERE pid = %lld AND backend_xid = '%lld'::xid8::xid"
                                 " AND state = 'idle in transaction'",
                                 number_in(transaction, "pid"), number_in(transaction, "xid")));
}

/* With WF_ANSWER_NONE, `*may_pass` says whether asking again could tell more. */
static enum wf_answer ask_once(struct wf_pg_session *session, const struct wf_value *then,
                               bool *may_pass) {
    struct wf_error *err = session->call->err;
    const long long xid = number_in(then, "xid");
    const struct wf_value *now = describe_server(session, "");
    *may_pass = session->is_broken;
    if (!now)
        return WF_ANSWER_NONE;
    if (!xid || !is_same_server(then, now)) {
        wf_error_set(err, WF_ERR_TOOL, "`url` now leads to another server than the call went to");
        return WF_ANSWER_NONE;
    }
    if (says(now, "standby")) {
        *may_pass = true;
        wf_error_set(err, WF_ERR_TOOL, "the server is a standby, which may lag behind");
        return WF_ANSWER_NONE;
    }
    const enum owner owner = owner_of_number(then, now);
    if (owner == ANOTHERS)
        return WF_ANSWER_FAILURE;
    const struct wf_value *row = wf_pg_ask(
        session, wf_format(session->call->arena, "SELECT pg_xact_status('%lld') AS status", xid));
    *may_pass = session->is_broken;
    /* The server refuses a number that it has yet to give out. */
    if (!row)
        return wf_text_equal(session->sqlstate, "22023") ? WF_ANSWER_FAILURE : WF_ANSWER_NONE;
    const char *status = wf_get_text(row, "status");
    if (wf_text_equal(status, "aborted"))
        return WF_ANSWER_FAILURE;
    if (wf_text_equal(status, "committed") && owner == OURS)
        return WF_ANSWER_SUCCESS;
    *may_pass = wf_text_equal(status, "in progress");
    if (*may_pass && owner == OURS)
        end_orphan(session, then);
    wf_error_set(err, WF_ERR_TOOL, "transaction %lld %s", xid,
                 !status     ? "is older than the server remembers"
                 : *may_pass ? "is still in progress"
                             : "committed, but the server has been restarted or restored "
                               "since, so that number may be another transaction's");
    return WF_ANSWER_NONE;
}

enum wf_answer wf_pg_inquire(const struct wf_sql_call *call, const struct wf_value *transaction) {
    for (int64_t pause_ms = FIRST_PAUSE_MS;;
         pause_ms += pause_ms < LONGEST_PAUSE_MS ? pause_ms : 0) {
        const struct wf_error earlier = *call->err;
        bool may_pass;
        enum wf_answer answer = WF_ANSWER_NONE;
        struct wf_pg_session *session = wf_pg_begin(call, false, &may_pass);
        if (session) {
            answer = ask_once(session, transaction, &may_pass);
            wf_pg_end(session);
        }
        /* What was waited for says more than that the time ran out. */
        if (call->err->kind == WF_ERR_TIMEOUT && earlier.message[0])
            *call->err = earlier;
        if (answer != WF_ANSWER_NONE || !may_pass || !wf_sleep(call->dispatch->wait, pause_ms))
            return answer;
    }
}
