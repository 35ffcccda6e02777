#include "journal/retention.h"

#include "base/file.h"
#include "journal/db.h"
#include "journal/saved.h"

enum { PAGE_RUNS = 256 };

/* Of a row that is named `runs`. A later success under its key settles an unanswered attempt. */
#define HAS_FINISHED                                                                               \
    "(status IN ('succeeded', 'cancelled') OR status IN ('failed', 'partial') AND rollback ISNULL" \
    " AND NOT EXISTS (SELECT 1 FROM calls INDEXED BY calls_by_effect WHERE run = runs.id AND"      \
    " effect NOTNULL AND unanswered AND NOT EXISTS (SELECT 1 FROM calls AS later INDEXED BY"       \
    " calls_by_key WHERE later.run = calls.run AND later.key = calls.key AND later.id > calls.id"  \
    " AND later.status = 'succeeded')))"
#define IS_EXPIRED "updated < ?2 AND " HAS_FINISHED

/* No index has the runs by age, but a later id is a later start. */
const struct wf_value *wf_journal_expired(struct wf_journal *journal, struct wf_arena *arena,
                                          int64_t before_ms, int64_t *after, struct wf_error *err) {
    const struct wf_value *rows =
        wf_db_rows(journal, arena,
                   SQL("SELECT iif(min(created) < ?2, max(id), 0) AS last,"
                       " json_group_array(id) FILTER (WHERE " IS_EXPIRED ") AS 'ids:json' FROM"
                       " (SELECT id, status, rollback, created, updated FROM runs WHERE id > ?1"
                       " ORDER BY id LIMIT ?3) AS runs",
                       SQL_INT(*after), SQL_INT(before_ms), SQL_INT(PAGE_RUNS)),
                   err);
    *after = wf_get_int(wf_at(rows, 0), "last", 0);
    return wf_get(wf_at(rows, 0), "ids");
}

bool wf_journal_may_remove(struct wf_journal *journal, int64_t run, int64_t before_ms, bool *may,
                           struct wf_error *err) {
    int64_t is_expired = 0;
    bool is_needed = false;
    const bool ok = wf_db_number(journal,
                                 SQL("SELECT 1 FROM runs WHERE id = ?1 AND " IS_EXPIRED,
                                     SQL_INT(run), SQL_INT(before_ms)),
                                 &is_expired, err) &&
                    (!is_expired || wf_journal_needs_unsaved(journal, run, &is_needed, err));
    *may = ok && is_expired && !is_needed;
    return ok;
}

/* The rows go last, so that after a kill the next sweep finds the run again. */
bool wf_journal_expire_run(struct wf_journal *journal, int64_t run, int64_t before_ms,
                           struct wf_error *err) {
    bool may;
    if (!wf_journal_may_remove(journal, run, before_ms, &may, err))
        return false;
    struct wf_arena scratch = {0};
    const bool ok = !may || (wf_remove_tree(wf_run_folder(journal, &scratch, run), err) &&
                             wf_journal_delete_run(journal, run, true, err));
    wf_arena_release(&scratch);
    return ok;
}

const struct wf_value *wf_journal_signalled_tenants(struct wf_journal *journal,
                                                    struct wf_arena *arena, struct wf_error *err) {
    const struct wf_sql sql = {
        .text = "SELECT json_group_array(DISTINCT tenant) AS 'tenants:json' FROM signals"};
    return wf_get(wf_at(wf_db_rows(journal, arena, sql, err), 0), "tenants");
}

void wf_tx_keep_ids(struct wf_tx *tx, int64_t run, bool always) {
    wf_tx_run(tx, SQL("INSERT OR IGNORE INTO removed_runs(tenant, key, name, request)"
                      " SELECT tenant, start_key, name, request FROM runs WHERE id = ?1 AND"
                      " (served OR ?2) AND start_key NOTNULL UNION ALL"
                      " SELECT tenant, 'id:' || name, name, request FROM runs WHERE id = ?1 AND"
                      " (served OR ?2) AND name <> 'r' || id",
                      SQL_INT(run), SQL_INT(always)));
}

const struct wf_value *wf_tx_removed_run(struct wf_tx *tx, struct wf_arena *arena,
                                         const struct wf_run_record *run) {
    const char *const keys[] = {run->start_key,
                                run->name ? wf_format(arena, "id:%s", run->name) : NULL};
    const struct wf_value *found = NULL;
    for (size_t i = 0; i < WF_COUNT(keys) && !found; i++)
        if (keys[i])
            found =
                wf_at(wf_tx_rows(
                          tx, arena,
                          SQL("SELECT name, request FROM removed_runs WHERE tenant = ? AND key = ?",
                              SQL_TEXT(run->tenant), SQL_TEXT(keys[i]))),
                      0);
    return found;
}
