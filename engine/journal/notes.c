#include "journal/notes.h"

#include "journal/db.h"

bool wf_journal_note(struct wf_journal *journal, struct wf_arena *arena, int64_t run,
                     struct wf_call_key key, const struct wf_value **value, struct wf_error *err) {
    const struct wf_value *rows = wf_db_rows(
        journal, arena,
        SQL("SELECT " STORED("?1",
                             "value") " AS 'value:whole' FROM notes WHERE run = ?1 AND key = ?2",
            SQL_INT(run), SQL_TEXT(key.text)),
        err);
    *value = wf_get(wf_at(rows, 0), "value");
    return rows != NULL;
}

static bool put_note(struct wf_journal *journal, int64_t run, struct wf_call_key key,
                     const struct wf_value *value, enum wf_durability durability,
                     struct wf_error *err) {
    struct wf_arena scratch = {0};
    const struct wf_sealer sealer = wf_sealer_of(journal, &scratch, run);
    const struct wf_stored stored = wf_db_pack(&sealer, value);
    struct wf_tx tx = wf_tx_begin(journal, err);
    wf_tx_store(&tx, run, stored);
    wf_tx_run(&tx, SQL("INSERT OR REPLACE INTO notes(run, key, value) VALUES (?, ?, ?)",
                       SQL_INT(run), SQL_TEXT(key.text), SQL_TEXT(stored.column)));
    const bool ok = wf_tx_commit(&tx, durability);
    wf_arena_release(&scratch);
    return ok;
}

bool wf_journal_put_note(struct wf_journal *journal, int64_t run, struct wf_call_key key,
                         const struct wf_value *value, struct wf_error *err) {
    return put_note(journal, run, key, value, WF_SURVIVE_KILL, err);
}

bool wf_journal_put_durable_note(struct wf_journal *journal, int64_t run, struct wf_call_key key,
                                 const struct wf_value *value, struct wf_error *err) {
    return put_note(journal, run, key, value, WF_SURVIVE_POWER_CUT, err);
}

void wf_journal_put_undo(struct wf_journal *journal, int64_t run, int64_t call,
                         struct wf_call_key key, const char *step, const struct wf_value *plan) {
    struct wf_arena scratch = {0};
    const struct wf_sealer sealer = wf_sealer_of(journal, &scratch, run);
    const char *column = wf_db_defer_store(journal, run, wf_db_pack(&sealer, plan));
    /* clang-format off */
    wf_db_defer(journal, SQL(
        "INSERT INTO undos(run, call, key, step, plan) VALUES (?1, ?2, ?3, ?4, ?5)"
        " ON CONFLICT DO UPDATE SET step = ?4, plan = ?5"
        " WHERE json_extract(" SHOWN(STORED("?1", "undos.plan")) ", '$.for') = ?6",
        SQL_INT(run), SQL_INT(call), SQL_TEXT(key.text), SQL_TEXT(step), SQL_TEXT(column),
        SQL_TEXT(wf_get_text(plan, "for"))));
    /* clang-format on */
    wf_db_hasten(journal);
    wf_arena_release(&scratch);
}

const struct wf_value *wf_journal_undos(struct wf_journal *journal, struct wf_arena *arena,
                                        int64_t run, struct wf_error *err) {
    if (!wf_journal_flush(journal, err))
        return NULL;
    /* clang-format off */
    return wf_db_rows(journal, arena, SQL(
        "SELECT call, key, step, " STORED("?1", "plan") " AS 'plan:whole' FROM undos WHERE run = ?1"
        " ORDER BY call DESC, length(key), key", SQL_INT(run)), err);
    /* clang-format on */
}
