#include "journal/queue.h"

#include "base/clock.h"
#include "journal/db.h"
#include "journal/requests.h"

#define QUEUE " FROM runs INDEXED BY runs_queued WHERE served AND status = 'running'"

bool wf_journal_set_crashes(struct wf_journal *journal, int64_t run, int64_t crashes,
                            struct wf_error *err) {
    return wf_db_write(
        journal, SQL("UPDATE runs SET crashes = ? WHERE id = ?", SQL_INT(crashes), SQL_INT(run)),
        WF_SURVIVE_KILL, err);
}

/* It hops from tenant to tenant, and reads only the head of each one's queue. */
const struct wf_value *wf_journal_queue(struct wf_journal *journal, struct wf_arena *arena,
                                        int64_t limit, struct wf_error *err) {
    /* clang-format off */
    return wf_db_rows(journal, arena, SQL(
        "WITH RECURSIVE tenants(owner) AS (SELECT min(tenant)" QUEUE " UNION ALL"
        " SELECT (SELECT min(tenant)" QUEUE " AND tenant > owner) FROM tenants WHERE owner NOTNULL)"
        " SELECT id, tenant, name AS run, cancelling, crashes FROM tenants CROSS JOIN runs ON id IN"
        " (SELECT id" QUEUE " AND tenant = owner AND (behind > cancelling) = 0"
        " ORDER BY cancelling DESC, id LIMIT ?1)"
        " ORDER BY cancelling DESC, crashes < ?2, row_number() OVER (PARTITION BY tenant ORDER BY id),"
        " id LIMIT ?1", SQL_INT(limit), SQL_INT(WF_CRASHES_TO_ISOLATE)), err);
    /* clang-format on */
}

bool wf_journal_enqueue(struct wf_journal *journal, int64_t run, bool cancel,
                        struct wf_error *err) {
    return wf_db_write(journal,
                       SQL("UPDATE runs SET served = 1, status = 'running', updated = ?,"
                           " cancelling = cancelling OR ? WHERE id = ? AND"
                           " status NOT IN ('succeeded', 'cancelled')",
                           SQL_INT(wf_wall_ms()), SQL_INT(cancel), SQL_INT(run)),
                       WF_SURVIVE_POWER_CUT, err);
}

bool wf_journal_enqueue_interrupted(struct wf_journal *journal, const char *error_kind,
                                    struct wf_error *err) {
    return wf_db_write(
        journal,
        SQL("UPDATE runs SET status = 'running' WHERE served AND"
            " status = 'interrupted' AND crashes < ?2 AND (?1 IS NULL OR"
            " CASE WHEN json_valid(error) THEN json_extract(error, '$.kind') END = ?1)",
            SQL_TEXT(error_kind), SQL_INT(WF_CRASHES_TO_SET_ASIDE)),
        WF_SURVIVE_KILL, err);
}

bool wf_journal_set_aside(struct wf_journal *journal, int64_t run, const struct wf_value *error,
                          struct wf_error *err) {
    struct wf_arena scratch = {0};
    const bool ok =
        wf_db_write(journal,
                    SQL("UPDATE runs SET status = 'interrupted', error = ?, updated = ?"
                        " WHERE id = ?",
                        SQL_TEXT(wf_db_json(&scratch, error)), SQL_INT(wf_wall_ms()), SQL_INT(run)),
                    WF_SURVIVE_KILL, err);
    wf_arena_release(&scratch);
    return ok;
}

static void read_glance(void *context, sqlite3_stmt *row) {
    struct wf_run_record *run = context;
    const int status = wf_name_index((const char *)sqlite3_column_text(row, 1), wf_run_status_names,
                                     WF_RUN_STATUS_COUNT);
    if (status >= 0)
        *run = (struct wf_run_record){.id = sqlite3_column_int64(row, 0),
                                      .status = (enum wf_run_status)status,
                                      .served = sqlite3_column_int(row, 2) != 0};
}

bool wf_journal_glance(struct wf_journal *journal, const char *tenant, const char *name,
                       struct wf_run_record *run) {
    run->id = 0;
    return wf_db_scan(journal,
                      SQL("SELECT id, status, served FROM runs WHERE tenant = ? AND name = ?",
                          SQL_TEXT(tenant), SQL_TEXT(name)),
                      read_glance, run, &(struct wf_error){0}) &&
           run->id;
}

bool wf_journal_try_write(struct wf_journal *journal, struct wf_error *err) {
    struct wf_tx tx = wf_tx_begin(journal, err);
    wf_tx_run(&tx,
              (struct wf_sql){.text = "INSERT INTO notes(run, key, value) VALUES (0, '', '')"});
    wf_tx_run(&tx, (struct wf_sql){.text = "DELETE FROM notes WHERE run = 0"});
    return wf_tx_commit(&tx, WF_SURVIVE_POWER_CUT);
}

const struct wf_value *wf_journal_census(struct wf_journal *journal, struct wf_arena *arena,
                                         const char *tenant, struct wf_error *err) {
    return wf_at(
        wf_db_rows(journal, arena,
                   SQL("SELECT (SELECT json_group_object(status, runs) FROM (SELECT status,"
                       " count(*) AS runs FROM runs WHERE tenant = ?1 GROUP BY status))"
                       " AS 'runs:json', (SELECT count(*) FROM requests WHERE tenant = ?1 AND"
                       " status = 'pending' AND " WF_FOR_PEOPLE ") AS pending",
                       SQL_TEXT(tenant)),
                   err),
        0);
}
