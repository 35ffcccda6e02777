/* A call on PostgreSQL: its statements, their values and rows, and the COMMIT. */
#include "backend/sql/pg_outcome.h"
#include "backend/sql/pg_types.h"
#include "backend/sql/rows.h"
#include "base/memory.h"
#include "gate/commit.h"

#include <math.h>
#include <stdlib.h>

static bool is_plain(Oid oid) {
    static const Oid plain[] = {
        WF_PG_UNKNOWN, WF_PG_BOOL,   WF_PG_INT8,      WF_PG_INT2,        WF_PG_INT4,
        WF_PG_TEXT,    WF_PG_FLOAT4, WF_PG_FLOAT8,    WF_PG_NUMERIC,     WF_PG_JSON,
        WF_PG_JSONB,   WF_PG_OID,    WF_PG_TIMESTAMP, WF_PG_TIMESTAMPTZ,
    };
    for (size_t i = 0; i < WF_COUNT(plain); i++)
        if (plain[i] == oid)
            return true;
    return false;
}

static Oid oid_in(const struct wf_value *row, const char *key) {
    return wf_get_text(row, key) ? (Oid)strtoul(wf_get_text(row, key), NULL, 10) : WF_PG_UNKNOWN;
}

/* Only the catalog knows which types are arrays or domains. No statement may be under way. */
static const struct wf_pg_type *find_type(struct wf_pg_session *session, Oid oid) {
    const struct wf_str key = {(const char *)&oid, sizeof oid};
    const struct wf_map_entry *known = wf_map_find(&session->types, key);
    if (known)
        return known->pointer;
    const struct wf_value *row =
        is_plain(oid)
            ? wf_empty_object()
            : wf_pg_ask(session,
                        wf_format(session->call->arena,
                                  "SELECT t.typbasetype AS base, e.oid AS element, e.typdelim"
                                  " FROM pg_catalog.pg_type t LEFT JOIN pg_catalog.pg_type e"
                                  " ON e.typarray = t.oid AND e.oid = t.typelem WHERE t.oid = %u",
                                  oid));
    const Oid base = oid_in(row, "base"), element = oid_in(row, "element");
    const struct wf_pg_type *inner =
        base || element ? find_type(session, base ? base : element) : NULL;
    if (!row || ((base || element) && !inner))
        return NULL;
    struct wf_pg_type *type = WF_NEW(&session->arena, struct wf_pg_type);
    *type = base ? *inner : (struct wf_pg_type){oid, inner, ','};
    if (wf_get_text(row, "typdelim"))
        type->delimiter = *wf_get_text(row, "typdelim");
    wf_map_entry(&session->types, key)->pointer = type;
    return type;
}

/* A number or a boolean has the type of its literal. The server works out the others. */
static Oid declared_type(const struct wf_bound_value *bound) {
    const struct wf_value *value = bound->value;
    const unsigned admitted = wf_schema_types(bound->place->param->schema) & WF_T_PRESENT;
    const unsigned types = value->type == WF_NULL ? admitted : 1U << value->type;
    if (bound->place->is_null_test)
        return WF_PG_TEXT;
    if (types == WF_T_BOOL)
        return WF_PG_BOOL;
    if (!types || (types & ~(unsigned)WF_T_NUMBER))
        return WF_PG_UNKNOWN;
    /* So that :share / 2 does not change its meaning when the share happens to be whole. */
    if ((admitted & WF_T_FLOAT) && (value->type != WF_INT || admitted == WF_T_NUMBER))
        return WF_PG_NUMERIC;
    return fabs(wf_number(value, 0)) <= INT32_MAX ? WF_PG_INT4 : WF_PG_INT8;
}

/* A list is an array or JSON, by where it stands, and only the server can say which. */
static const PGresult *describe(struct wf_pg_session *session,
                                const struct wf_bound_statement *statement, const Oid *types) {
    PGconn *connection = session->connection;
    return wf_pg_sent(session, wf_pq.sendPrepare(connection, "", statement->text,
                                                 (int)statement->count, types)) &&
                   wf_pg_last(session, statement) &&
                   wf_pg_sent(session, wf_pq.sendDescribePrepared(connection, ""))
               ? wf_pg_last(session, statement)
               : NULL;
}

static bool send_statement(struct wf_pg_session *session,
                           const struct wf_bound_statement *statement) {
    const struct wf_sql_call *call = session->call;
    Oid *types = WF_NEW_ARRAY(call->arena, Oid, statement->count + 1);
    const char **texts = WF_NEW_ARRAY(call->arena, const char *, statement->count + 1);
    const PGresult *description = NULL;
    for (size_t i = 0; i < statement->count; i++)
        types[i] = declared_type(&statement->values[i]);
    for (size_t i = 0; i < statement->count; i++) {
        const struct wf_value *value = statement->values[i].value;
        const bool is_list = value->type == WF_LIST;
        if (is_list && !description && !(description = describe(session, statement, types)))
            return false;
        const struct wf_pg_type *type =
            find_type(session, is_list ? wf_pq.paramtype(description, (int)i) : types[i]);
        if (!type)
            return false;
        if (value->type == WF_NULL)
            continue;
        const struct wf_str text = wf_pg_encode(call->arena, type, value);
        if (strlen(text.ptr) != text.len)
            return WF_FAIL(call->err, WF_ERR_GUARD,
                           "%s holds a NUL, which PostgreSQL's text cannot",
                           statement->values[i].place->param->name);
        texts[i] = text.ptr;
    }
    const int was_queued = wf_pq.sendQueryParams(
        session->connection, statement->text, (int)statement->count, types, texts, NULL, NULL, 0);
    if (was_queued)
        wf_pq.setSingleRowMode(session->connection);
    return wf_pg_sent(session, was_queued);
}

/* Rows wait as text until the statement has ended, and their types can be looked up. */
struct texts {
    struct wf_buf cells; /* each is a byte that says whether it is there, then it and a NUL */
    size_t row_count;
    Oid *types;
};

static void note_columns(struct wf_rows *rows, struct texts *texts, const PGresult *result) {
    const size_t count = (size_t)wf_pq.nfields(result);
    const char **names = WF_NEW_ARRAY(rows->call->arena, const char *, count + 1);
    texts->types = WF_NEW_ARRAY(rows->call->arena, Oid, count + 1);
    for (size_t i = 0; i < count; i++) {
        names[i] = wf_pq.fname(result, (int)i);
        texts->types[i] = wf_pq.ftype(result, (int)i);
    }
    wf_rows_name(rows, names, count);
}

static bool keep_result(struct wf_rows *rows, struct texts *texts, PGresult *result) {
    if (wf_pq.resultStatus(result) == PGRES_COMMAND_OK)
        rows->changed = strtoll(wf_pq.cmdTuples(result), NULL, 10);
    else if (!texts->types)
        note_columns(rows, texts, result);
    if (!wf_pq.ntuples(result))
        return true;
    const int count = wf_pq.nfields(result);
    size_t bytes = 0;
    for (int i = 0; i < count; i++)
        bytes += (size_t)wf_pq.getlength(result, 0, i);
    if (!wf_rows_afford(rows, bytes))
        return false;
    for (int i = 0; i < count; i++) {
        wf_buf_putc(&texts->cells, (char)!wf_pq.getisnull(result, 0, i));
        wf_buf_add(&texts->cells, wf_pq.getvalue(result, 0, i),
                   strlen(wf_pq.getvalue(result, 0, i)) + 1);
    }
    texts->row_count++;
    return wf_memory_allows(texts->cells.length) || wf_memory_refuse(rows->call->err);
}

static bool decode_rows(struct wf_pg_session *session, const struct texts *texts,
                        struct wf_rows *rows) {
    const struct wf_sql_call *call = session->call;
    const size_t count = texts->row_count ? wf_count(rows->columns) : 0;
    const struct wf_pg_type **types =
        WF_NEW_ARRAY(call->arena, const struct wf_pg_type *, count + 1);
    const struct wf_value **cells = WF_NEW_ARRAY(call->arena, const struct wf_value *, count + 1);
    for (size_t i = 0; i < count; i++)
        if (!texts->types || !(types[i] = find_type(session, texts->types[i])))
            return false;
    for (const char *at = wf_buf_text(&texts->cells); rows->count < texts->row_count;) {
        for (size_t i = 0; i < count; i++, at += strlen(at + 1) + 2)
            if (!(cells[i] =
                      *at ? wf_pg_decode(call->arena, types[i], at + 1, call->err) : wf_null()))
                return wf_rows_blame(rows, i);
        wf_rows_add(rows, cells);
        if (!wf_memory_allows(0))
            return wf_memory_refuse(call->err);
    }
    return true;
}

/* Without `rows`, what it gives is dropped. */
static bool run_statement(struct wf_pg_session *session, const struct wf_statement *source,
                          struct wf_rows *rows) {
    const struct wf_bound_statement statement =
        wf_statement_bind(session->call, source, WF_DIALECT_POSTGRES);
    struct texts texts = {0};
    bool ok = send_statement(session, &statement);
    for (PGresult *result; ok && (ok = wf_pg_next(session, &statement, &result)) && result;) {
        ok = !rows || keep_result(rows, &texts, result);
        wf_pq.clear(result);
        if (!ok)
            wf_pg_abandon(session);
    }
    ok = ok && (!rows || decode_rows(session, &texts, rows));
    wf_buf_free(&texts.cells);
    return ok;
}

/* An error that leaves the session whole is the server's word that it rolled back. */
static enum wf_answer commit(struct wf_pg_session *session, const struct wf_value *output,
                             const struct wf_value **transaction) {
    const struct wf_sql_call *call = session->call;
    if ((wf_commit_is_tracked(call->dispatch) &&
         !(*transaction = wf_pg_name_transaction(session))) ||
        !wf_commit_announce(call->dispatch, *transaction, output, call->err))
        return WF_ANSWER_FAILURE;
    if (wf_pg_ask(session, "COMMIT"))
        return WF_ANSWER_SUCCESS;
    wf_error_prefix(call->err, "at COMMIT: ");
    return session->is_broken ? WF_ANSWER_NONE : WF_ANSWER_FAILURE;
}

static enum wf_answer run(const struct wf_sql_call *call, const struct wf_value **output) {
    struct wf_pg_session *session = wf_pg_begin(call, wf_sql_writes(call), &(bool){0});
    if (!session)
        return WF_ANSWER_FAILURE;
    struct wf_rows rows = {.call = call};
    bool ok = true;
    for (size_t i = 0; ok && i < call->statements.count; i++)
        ok = run_statement(session, &call->statements.items[i],
                           i + 1 == call->statements.count ? &rows : NULL);
    *output = ok ? wf_rows_output(&rows) : NULL;
    const struct wf_value *transaction = NULL;
    enum wf_answer answer = !ok                   ? WF_ANSWER_FAILURE
                            : wf_sql_writes(call) ? commit(session, *output, &transaction)
                                                  : WF_ANSWER_SUCCESS;
    wf_pg_end(session);
    /* No gate will ask for a worker. */
    if (answer == WF_ANSWER_NONE && transaction && !call->dispatch->bound->caller->run->journal) {
        struct wf_dispatch later = *call->dispatch;
        later.wait = wf_wait_within((struct wf_wait){later.wait.cancel, 0}, later.timeout_ms);
        struct wf_sql_call inquiry = *call;
        inquiry.dispatch = &later;
        struct wf_error unheard = {0};
        inquiry.err = &unheard;
        answer = wf_pg_inquire(&inquiry, transaction);
    }
    return answer;
}

const struct wf_database wf_postgres = {run, wf_pg_inquire};
