#include "journal/twins.h"

#include "journal/db.h"

#define MAY_HAVE_HAPPENED                                                                          \
    "effect NOTNULL AND (calls.status IN ('succeeded', 'started') OR unanswered)"

void wf_tx_overtake_twins(struct wf_tx *tx, const struct wf_run_record *run, bool has_succeeded) {
    wf_tx_run(tx,
              SQL("UPDATE runs INDEXED BY runs_by_request SET overtaken_by = ? WHERE request = ?"
                  " AND overtaken_by IS NULL AND tenant = ? AND id <> ? AND NOT behind"
                  " AND NOT (? AND status = 'succeeded')",
                  SQL_TEXT(run->name), SQL_TEXT(run->request), SQL_TEXT(run->tenant),
                  SQL_INT(run->id), SQL_INT(has_succeeded)));
}

const struct wf_value *wf_journal_unfinished_twins(struct wf_journal *journal,
                                                   struct wf_arena *arena,
                                                   const struct wf_run_record *run,
                                                   struct wf_error *err) {
    return wf_db_rows(journal, arena,
                      SQL("SELECT name AS run, status FROM runs INDEXED BY runs_by_request WHERE"
                          " request = ? AND overtaken_by = ? AND tenant = ? AND status NOT IN"
                          " ('succeeded', 'cancelled') AND EXISTS (SELECT 1 FROM calls WHERE"
                          " calls.run = runs.id AND " MAY_HAVE_HAPPENED ")",
                          SQL_TEXT(run->request), SQL_TEXT(run->name), SQL_TEXT(run->tenant)),
                      err);
}

/* clang-format off */
#define HAS_CALL(index, condition)                                                                 \
    " EXISTS (SELECT 1 FROM calls INDEXED BY " index " WHERE calls.run = twin.id AND " condition   \
    " AND calls.name = ?2 AND started >= own.created AND " MAY_HAVE_HAPPENED ")"

bool wf_journal_twin_effect(struct wf_journal *journal, struct wf_arena *arena,
                            struct wf_twin_query query, const char **twin, struct wf_error *err) {
    const struct wf_value *rows = wf_db_rows(journal, arena, SQL(
        "SELECT twin.name FROM runs AS own CROSS JOIN runs AS twin INDEXED BY runs_by_request"
        " WHERE own.id = ?1 AND twin.request = own.request AND twin.tenant = own.tenant AND"
        " twin.id <> own.id AND twin.updated >= own.created AND twin.rollback IS NOT 'succeeded' AND ("
        HAS_CALL("calls_by_key", "key = ?3") " OR" HAS_CALL("calls_by_effect", "effect = ?4")
        " OR ?5 AND" HAS_CALL("calls_by_effect", "1") ")"
        " UNION ALL SELECT overtaken_by FROM runs AS own WHERE id = ?1 AND NOT EXISTS"
        " (SELECT 1 FROM runs WHERE tenant = own.tenant AND name = own.overtaken_by) LIMIT 1",
        SQL_INT(query.run), SQL_TEXT(query.tool), SQL_TEXT(query.key.text), SQL_TEXT(query.digest),
        SQL_INT(query.any_call)), err);
    *twin = wf_get_text(wf_at(rows, 0), "name");
    return rows != NULL;
}
/* clang-format on */
