#include "journal/requests.h"

#include "base/clock.h"
#include "journal/settle.h"

const char *const wf_request_kind_names[WF_REQUEST_KIND_COUNT] = {
    [WF_REQUEST_APPROVAL] = "approval", [WF_REQUEST_QUESTION] = "question",
    [WF_REQUEST_IN_DOUBT] = "in_doubt", [WF_REQUEST_BUDGET] = "budget",
    [WF_REQUEST_TIMER] = "timer",       [WF_REQUEST_EVENT] = "event",
};

const char *const wf_verdict_names[WF_VERDICT_COUNT] = {
    [WF_VERDICT_APPROVE] = "approve", [WF_VERDICT_REJECT] = "reject",
    [WF_VERDICT_ANSWER] = "answer",   [WF_VERDICT_DONE] = "done",
    [WF_VERDICT_RETRY] = "retry",     [WF_VERDICT_FAIL] = "fail",
    [WF_VERDICT_TIMEOUT] = "timeout", [WF_VERDICT_EVENT] = "event",
};

bool wf_request_is_for_people(const struct wf_value *request) {
    const char *kind = wf_get_text(request, "kind");
    return !wf_text_equal(kind, wf_request_kind_names[WF_REQUEST_TIMER]) &&
           !wf_text_equal(kind, wf_request_kind_names[WF_REQUEST_EVENT]);
}

#define FIND_DECISION(request)                                                                     \
    SQL("SELECT id, name, status, due, decision, value AS 'value:whole', reason, decided_by FROM"  \
        " requests WHERE run = ? AND key = ? AND kind = ? AND fingerprint = ?",                    \
        SQL_INT((request)->run), SQL_TEXT((request)->key.text),                                    \
        SQL_TEXT(wf_request_kind_names[(request)->kind]), SQL_TEXT((request)->fingerprint))

static bool read_decision(const struct wf_value *rows, struct wf_decision *decision) {
    const struct wf_value *row = wf_at(rows, 0);
    const int verdict =
        wf_name_index(wf_get_text(row, "decision"), wf_verdict_names, WF_VERDICT_COUNT);
    *decision = (struct wf_decision){
        .id = wf_get_int(row, "id", 0),
        .name = wf_get_text(row, "name"),
        .pending = wf_text_equal(wf_get_text(row, "status"), "pending"),
        .due_ms = wf_get_int(row, "due", 0),
        .verdict = verdict < 0 ? WF_VERDICT_NONE : (enum wf_verdict)verdict,
        .value = wf_get(row, "value"),
        .reason = wf_get_text(row, "reason"),
        .by = wf_get_text(row, "decided_by"),
    };
    return rows != NULL;
}

bool wf_journal_find_decision(struct wf_journal *journal, struct wf_arena *arena,
                              const struct wf_request *request, struct wf_decision *decision,
                              struct wf_error *err) {
    return read_decision(wf_db_rows(journal, arena, FIND_DECISION(request), err), decision);
}

static void insert_request(struct wf_tx *tx, const struct wf_sealer *sealer,
                           const struct wf_request *request) {
    const char *args = wf_tx_store(tx, request->run, wf_db_pack(sealer, request->args));
    const char *detail = wf_tx_store(
        tx, request->run,
        wf_db_pack_text(sealer->masker.arena, wf_masked_record(sealer, request->detail)));
    /* Its name is the run's, a dot, and one more than the number of the run's last request. */
    wf_tx_run(tx, SQL("INSERT INTO requests(tenant, name, run, kind, key, fingerprint, step, tool,"
                      " args, detail, status, created, due) SELECT tenant, name || '.' || (1 +"
                      " coalesce((SELECT substr(last.name, length(runs.name) + 2) FROM requests AS"
                      " last WHERE last.run = ?1 ORDER BY last.id DESC LIMIT 1), 0)),"
                      " id, ?2, ?3, ?4, ?5, ?6, ?7, ?8, 'pending', ?9, nullif(?10, 0)"
                      " FROM runs WHERE id = ?1",
                      SQL_INT(request->run), SQL_TEXT(wf_request_kind_names[request->kind]),
                      SQL_TEXT(request->key.text), SQL_TEXT(request->fingerprint),
                      SQL_TEXT(request->step), SQL_TEXT(request->tool), SQL_TEXT(args),
                      SQL_TEXT(detail), SQL_INT(wf_wall_ms()), SQL_INT(request->due_ms)));
}

void wf_tx_follow_decision(struct wf_tx *tx, int64_t request, bool through_server) {
    wf_tx_run(tx, SQL("UPDATE runs SET served = 1, status = iif(status = 'waiting' OR ?1 AND"
                      " status = 'interrupted', 'running', status) WHERE (served OR ?1) AND"
                      " id = (SELECT run FROM requests WHERE id = ?2)",
                      SQL_INT(through_server), SQL_INT(request)));
    wf_tx_run(
        tx, SQL("INSERT INTO events(run, time, type, step, data) SELECT run, decided,"
                " 'decision', step, json_patch(json_object('id', name, 'decision', decision, 'by',"
                " decided_by), json_object('edited', iif(decision = 'approve', json_extract(" SHOWN(
                    "value") ", '$.args'), NULL))) FROM requests WHERE id = ?",
                SQL_INT(request)));
    wf_tx_run(tx, SQL("DELETE FROM listeners WHERE request = ?1 AND"
                      " run = (SELECT run FROM requests WHERE id = ?1)",
                      SQL_INT(request)));
}

void wf_tx_time_out(struct wf_tx *tx, int64_t request, int64_t now_ms) {
    if (wf_tx_run(tx, SQL("UPDATE requests SET status = 'decided', decision = 'timeout',"
                          " decided_by = 'the clock', decided = ?1"
                          " WHERE id = ?2 AND status = 'pending' AND due <= ?1",
                          SQL_INT(now_ms), SQL_INT(request))))
        wf_tx_follow_decision(tx, request, false);
}

bool wf_journal_open_request(struct wf_journal *journal, struct wf_arena *arena,
                             const struct wf_request *request, struct wf_decision *decision,
                             struct wf_error *err) {
    const struct wf_sealer sealer = wf_sealer_of(journal, arena, request->run);
    struct wf_tx tx = wf_tx_begin(journal, err);
    read_decision(wf_tx_rows(&tx, arena, FIND_DECISION(request)), decision);
    const bool is_known = decision->id != 0;
    /* One that is pending has been offered each event so far. */
    const bool must_listen = request->kind == WF_REQUEST_EVENT && !decision->pending;
    wf_tx_run(&tx,
              SQL("UPDATE requests SET status = iif(fingerprint = ?, 'pending', 'withdrawn')"
                  " WHERE run = ? AND key = ? AND kind = ? AND status <> 'decided'",
                  SQL_TEXT(request->fingerprint), SQL_INT(request->run),
                  SQL_TEXT(request->key.text), SQL_TEXT(wf_request_kind_names[request->kind])));
    if (!is_known)
        insert_request(&tx, &sealer, request);
    read_decision(wf_tx_rows(&tx, arena, FIND_DECISION(request)), decision);
    if (decision->pending && request->line)
        wf_tx_run(&tx, SQL("INSERT OR IGNORE INTO listeners(run, request, topic) VALUES (?, ?, ?)",
                           SQL_INT(request->run), SQL_INT(decision->id), SQL_TEXT(request->line)));
    if (decision->pending && (decision->due_ms || must_listen)) {
        if (must_listen)
            wf_tx_listen(&tx, arena, decision->id, request);
        wf_tx_time_out(&tx, decision->id, wf_wall_ms());
        read_decision(wf_tx_rows(&tx, arena, FIND_DECISION(request)), decision);
    }
    return wf_tx_commit(&tx, WF_SURVIVE_KILL);
}

bool wf_journal_has_requests(struct wf_journal *journal, int64_t run, int64_t count) {
    int64_t has = 0;
    wf_db_number(journal,
                 SQL("SELECT 1 FROM requests WHERE run = ? LIMIT 1 OFFSET ?", SQL_INT(run),
                     SQL_INT(count - 1)),
                 &has, &(struct wf_error){0});
    return has;
}

bool wf_journal_decide(struct wf_journal *journal, const char *tenant,
                       const struct wf_decision *decision, bool *recorded, struct wf_error *err) {
    struct wf_arena scratch = {0};
    const struct wf_sealer sealer = wf_sealer_with(journal, &scratch, decision->secrets);
    const char *value = wf_seal(&sealer, decision->value);
    struct wf_tx tx = wf_tx_begin(journal, err);
    const struct wf_value *rows =
        wf_tx_rows(&tx, &scratch,
                   SQL("SELECT id FROM requests WHERE tenant = ? AND name = ?", SQL_TEXT(tenant),
                       SQL_TEXT(decision->name)));
    const int64_t id = wf_get_int(wf_at(rows, 0), "id", 0), now_ms = wf_wall_ms();
    wf_tx_time_out(&tx, id, now_ms);
    *recorded = wf_tx_run(
        &tx, SQL("UPDATE requests SET status = 'decided', decision = ?, value = ?, reason = ?,"
                 " decided_by = ?, decided = ? WHERE id = ? AND status = 'pending'",
                 SQL_TEXT(wf_verdict_names[decision->verdict]), SQL_TEXT(value),
                 SQL_TEXT(wf_hide_in_string(&sealer.masker, decision->reason)),
                 SQL_TEXT(decision->by), SQL_INT(now_ms), SQL_INT(id)));
    if (*recorded)
        wf_tx_follow_decision(&tx, id, decision->through_server);
    const bool ok = wf_tx_commit(&tx, WF_SURVIVE_POWER_CUT);
    wf_arena_release(&scratch);
    return ok;
}

/* clang-format off */
#define SELECT_REQUESTS                                                                            \
    "SELECT r.name AS id, runs.name AS run, workflow, kind, step, tool,"                           \
    " r.created AS 'created:time',"                                                                \
    STORED("r.run", "args") " AS 'args:json'," STORED("r.run", "detail") " AS 'detail:json',"      \
    " nullif(r.status, 'pending') AS status, decision, value AS 'value:json', reason,"             \
    " decided_by AS by, decided AS 'decided:time', due AS 'due:time'"                              \
    " FROM requests AS r JOIN runs ON runs.id = r.run "
/* clang-format on */

static const struct wf_value *present(struct wf_arena *arena, const struct wf_value *row) {
    static const char *const always[] = {"id", "run", "kind", "step", "tool", "args"};
    struct wf_object_builder request = {.arena = arena};
    for (size_t i = 0; i < WF_COUNT(always); i++)
        wf_object_put(&request, always[i], wf_null());
    wf_object_put_all(&request, wf_get(row, "detail"));
    wf_object_put_all(&request, wf_with(arena, row, "detail", NULL));
    return wf_object_done(&request);
}

const struct wf_value *wf_journal_request(struct wf_journal *journal, struct wf_arena *arena,
                                          const char *tenant, const char *name,
                                          struct wf_error *err) {
    const struct wf_value *rows = wf_db_rows(
        journal, arena,
        SQL(SELECT_REQUESTS "WHERE r.tenant = ? AND r.name = ?", SQL_TEXT(tenant), SQL_TEXT(name)),
        err);
    if (wf_count(rows))
        return present(arena, wf_at(rows, 0));
    if (rows)
        wf_error_set(err, WF_ERR_NOT_FOUND, "there is no request '%s'", name);
    return NULL;
}

const struct wf_value *wf_journal_pending(struct wf_journal *journal, struct wf_arena *arena,
                                          struct wf_pending_query query, struct wf_error *err) {
    const struct wf_sql_arg whose =
        query.among ? SQL_TEXT(wf_db_json(arena, query.among)) : SQL_INT(query.run);
#define OPEN_TO_PEOPLE WF_FOR_PEOPLE " AND (due IS NULL OR due > ?6)"
#define PENDING(owner)                                                                             \
    SQL(SELECT_REQUESTS                                                                            \
        "WHERE " owner " AND r.status = 'pending' AND (?3 IS NULL OR tool = ?3)"                   \
        " AND r.id > coalesce((SELECT id FROM requests WHERE tenant = ?1 AND name = ?4), 0)"       \
        " ORDER BY r.id LIMIT ?5",                                                                 \
        SQL_TEXT(query.tenant), whose, SQL_TEXT(query.tool), SQL_TEXT(query.after),                \
        SQL_INT(query.limit ? query.limit : -1), SQL_INT(query.with_waits ? 0 : wf_wall_ms()))
    const struct wf_sql sql =
        query.among ? PENDING("r.id IN (SELECT value FROM json_each(?2)) AND " OPEN_TO_PEOPLE)
        : query.run ? PENDING("r.run = ?2 AND (NOT ?6 OR " OPEN_TO_PEOPLE ")")
                    : PENDING("r.tenant = ?1 AND " OPEN_TO_PEOPLE);
#undef OPEN_TO_PEOPLE
#undef PENDING
    const struct wf_value *rows = wf_db_rows(journal, arena, sql, err);
    struct wf_list_builder requests = {.arena = arena};
    for (size_t i = 0; i < wf_count(rows); i++)
        wf_list_add(&requests, present(arena, wf_at(rows, i)));
    return rows ? wf_list_done(&requests) : NULL;
}

const struct wf_value *wf_journal_decisions(struct wf_journal *journal, struct wf_arena *arena,
                                            int64_t run, struct wf_error *err) {
    /* clang-format off */
    return wf_db_rows(journal, arena, SQL(
        "SELECT kind, step, fingerprint," STORED("r.run", "args") " AS 'args:json', decision,"
        " value AS 'value:json', reason, decided_by AS by FROM requests AS r"
        " WHERE run = ? AND status = 'decided' ORDER BY id", SQL_INT(run)), err);
    /* clang-format on */
}
