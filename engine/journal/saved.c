#include "journal/saved.h"

#include "base/clock.h"
#include "journal/db.h"
#include "journal/runs.h"

#define SELECT_SAVED(ending)                                                                       \
    "SELECT contents AS 'shown:json', contents AS 'contents:" ending "', version, run,"            \
    " time AS 'time:time' FROM states WHERE tenant = ? AND workflow = ?"

bool wf_journal_saved(struct wf_journal *journal, struct wf_arena *arena, const char *tenant,
                      const char *workflow, bool is_whole, struct wf_saved *saved,
                      struct wf_error *err) {
    const struct wf_value *rows =
        wf_db_rows(journal, arena,
                   SQL(is_whole ? SELECT_SAVED("whole") : SELECT_SAVED("json"), SQL_TEXT(tenant),
                       SQL_TEXT(workflow)),
                   err);
    const struct wf_value *row = wf_at(rows, 0);
    *saved = (struct wf_saved){wf_get(row, "contents"), wf_get(row, "shown"),
                               wf_get_int(row, "version", 0), wf_get_text(row, "run"),
                               wf_get_text(row, "time")};
    return rows != NULL;
}

static void store(struct wf_tx *tx, const char *tenant, const char *workflow, const char *column,
                  const char *run) {
    wf_tx_run(tx, SQL("INSERT INTO states(tenant, workflow, contents, version, run, time)"
                      " VALUES (?1, ?2, ?3, 1, ?4, ?5) ON CONFLICT DO UPDATE SET"
                      " version = version + (contents <> ?3), contents = ?3, run = ?4, time = ?5",
                      SQL_TEXT(tenant), SQL_TEXT(workflow), SQL_TEXT(column), SQL_TEXT(run),
                      SQL_INT(wf_wall_ms())));
}

/* Only the values can be secrets: the names are the author's. */
static const char *column_of(struct wf_journal *journal, struct wf_arena *arena,
                             struct wf_secrets *secrets, const struct wf_value *contents) {
    const struct wf_sealer sealer = wf_sealer_with(journal, arena, secrets);
    const struct wf_value *values = wf_get(contents, "values");
    const struct wf_value *shown = wf_hide_in_value(&sealer.masker, values);
    return wf_seal_as(&sealer, contents,
                      shown == values ? contents : wf_with(arena, contents, "values", shown));
}

static const char *note_key(struct wf_arena *arena, enum wf_key_part kind) {
    return wf_key_named(arena, WF_RUN_KEY, kind, "").text;
}

void wf_tx_save_state(struct wf_tx *tx, struct wf_arena *arena, const struct wf_run_record *run) {
    const char *column = column_of(tx->journal, arena, run->secrets, run->state);
    const bool is_undone = run->status != WF_RUN_SUCCEEDED;
    store(tx, run->tenant, run->workflow, column, is_undone ? NULL : run->name);
    if (!is_undone)
        wf_tx_run(tx, SQL("INSERT OR REPLACE INTO notes(run, key, value) VALUES (?, ?, ?)",
                          SQL_INT(run->id), SQL_TEXT(note_key(arena, WF_NOTE_SAVED)),
                          SQL_TEXT(column)));
}

bool wf_journal_set_saved(struct wf_journal *journal, const struct wf_state_change *change,
                          struct wf_error *err) {
    struct wf_arena scratch = {0};
    const char *column = column_of(journal, &scratch, change->secrets, change->contents);
    const struct wf_turn turn = {.kind = WF_TURN_STATE, .workflow = change->workflow};
    struct wf_tx tx = wf_tx_begin(journal, err);
    const struct wf_value *holder = wf_tx_holder(&tx, &scratch, change->tenant, &turn);
    const char *name = wf_get_text(holder, "name");
    const struct wf_value *rows =
        wf_tx_rows(&tx, &scratch,
                   SQL("SELECT version FROM states WHERE tenant = ? AND workflow = ?",
                       SQL_TEXT(change->tenant), SQL_TEXT(change->workflow)));
    if (name && wf_get_int(holder, "id", 0) != change->for_run) {
        tx.ok = WF_FAIL(err, WF_ERR_CONFLICT, "run %s is using the state of %s", name,
                        change->workflow);
        wf_error_hint(err, "let it finish, or end it with `wfrun cancel %s`", name);
    } else if (rows && wf_get_int(wf_at(rows, 0), "version", 0) != change->version) {
        tx.ok = WF_FAIL(err, WF_ERR_CONFLICT, "the state of %s has just changed", change->workflow);
        wf_error_hint(err, "look at it, and try again");
    }
    store(&tx, change->tenant, change->workflow, column, NULL);
    const bool ok = wf_tx_commit(&tx, WF_SURVIVE_POWER_CUT);
    wf_arena_release(&scratch);
    return ok;
}

const struct wf_value *wf_journal_state_of_run(struct wf_journal *journal, struct wf_arena *arena,
                                               int64_t run, struct wf_error *err) {
    /* clang-format off */
    const struct wf_value *rows = wf_db_rows(journal, arena, SQL(
        "SELECT " STORED("?1", "value") " AS 'read:json', (SELECT value FROM notes WHERE run = ?1"
        " AND key = ?3) AS 'saved:json' FROM notes WHERE run = ?1 AND key = ?2", SQL_INT(run),
        SQL_TEXT(note_key(arena, WF_NOTE_STATE)), SQL_TEXT(note_key(arena, WF_NOTE_SAVED))), err);
    /* clang-format on */
    const struct wf_value *read = wf_get(wf_at(rows, 0), "read");
    return rows ? WF_OBJECT_OF(arena, {"state", wf_get(read, "values")},
                               {"trusted", wf_get(read, "trusted")},
                               {"saved", wf_get(wf_get(wf_at(rows, 0), "saved"), "values")})
                : NULL;
}

/* clang-format off */
#define EARLIER_RUNS(statuses)                                                                     \
    " FROM runs INDEXED BY runs_by_status WHERE tenant = own.tenant AND status IN (" statuses ")"  \
    " AND id < own.id AND workflow = own.workflow"

bool wf_journal_unsaved_runs(struct wf_journal *journal, struct wf_arena *arena, int64_t run,
                             const char **runs, struct wf_error *err) {
    const struct wf_value *rows = wf_db_rows(journal, arena, SQL(
        "SELECT (SELECT nullif(json_group_array(id), '[]')"
        EARLIER_RUNS("'failed', 'partial', 'cancelled'") " AND rollback IS NOT 'succeeded' AND"
        " id > coalesce((SELECT id" EARLIER_RUNS("'succeeded'") " ORDER BY id DESC LIMIT 1), 0) AND"
        " EXISTS (SELECT 1 FROM calls WHERE calls.run = runs.id AND effect NOTNULL)) AS ids"
        " FROM runs AS own WHERE id = ?", SQL_INT(run)), err);
    *runs = wf_get_text(wf_at(rows, 0), "ids");
    return rows != NULL;
}

#define LATER_RUNS(index)                                                                          \
    " FROM runs INDEXED BY " index " WHERE tenant = own.tenant AND id > own.id AND"                \
    " workflow = own.workflow"

/* Only the runs up to the next that succeeded can have kept a result of it. */
bool wf_journal_needs_unsaved(struct wf_journal *journal, int64_t run, bool *is_needed,
                              struct wf_error *err) {
    struct wf_arena scratch = {0};
    int64_t found = 0;
    const bool ok = wf_db_number(journal, SQL(
        "SELECT json_extract(" SHOWN(STORED("?1", "value")) ", '$.saves') AND EXISTS"
        " (SELECT 1 FROM calls INDEXED BY calls_by_effect WHERE calls.run = ?1 AND effect NOTNULL"
        "  AND NOT idempotent AND (status = 'succeeded' OR unanswered) AND instr(key, ?3)) AND"
        " (NOT EXISTS (SELECT 1 FROM states WHERE tenant = own.tenant AND workflow = own.workflow"
        "  AND time >= own.updated) OR EXISTS (SELECT 1" LATER_RUNS("runs_by_tenant") " AND id <="
        "  coalesce((SELECT id" LATER_RUNS("runs_by_status") " AND status = 'succeeded' ORDER BY id"
        "  LIMIT 1), ?5) AND EXISTS (SELECT 1 FROM notes AS kept CROSS JOIN calls ON"
        "  calls.id = kept.value WHERE kept.run = runs.id AND instr(kept.key, ?4) AND calls.run = ?1)))"
        " FROM runs AS own CROSS JOIN notes ON notes.run = ?1 AND notes.key = ?2 WHERE id = ?1 AND"
        " status <> 'succeeded' AND rollback IS NOT 'succeeded'",
        SQL_INT(run), SQL_TEXT(note_key(&scratch, WF_NOTE_STATE)),
        SQL_TEXT(note_key(&scratch, WF_KEY_ITEM)), SQL_TEXT(note_key(&scratch, WF_NOTE_KEPT)),
        SQL_INT(INT64_MAX)), &found, err);
    wf_arena_release(&scratch);
    *is_needed = found != 0;
    return ok;
}

const struct wf_value *wf_journal_unsaved_effect(struct wf_journal *journal, struct wf_arena *arena,
                                                 struct wf_unsaved_query query,
                                                 struct wf_error *err) {
    return wf_db_rows(journal, arena, SQL(
        "SELECT made.id, name AS run, rollback FROM (SELECT calls.id, run FROM (SELECT value FROM"
        " json_each(?1)) AS e CROSS JOIN calls INDEXED BY calls_by_key ON run = e.value WHERE "
        KEY_WITHIN("?2") " AND name = ?3 AND effect NOTNULL AND (status = 'succeeded' OR unanswered)"
        " ORDER BY effect = ?4 DESC, calls.id DESC LIMIT 1) AS made JOIN runs ON runs.id = made.run",
        SQL_TEXT(query.runs), SQL_TEXT(query.within.text), SQL_TEXT(query.tool),
        SQL_TEXT(query.effect)), err);
}
/* clang-format on */
