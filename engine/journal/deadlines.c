#include "journal/deadlines.h"

#include "journal/settle.h"

enum { BATCH = 256 };

#define TIMED " FROM requests INDEXED BY requests_due WHERE status = 'pending' AND due NOT NULL"

static bool find_next(struct wf_journal *journal, int64_t *next_ms, struct wf_error *err) {
    return wf_db_number(journal, (struct wf_sql){.text = "SELECT min(due)" TIMED}, next_ms, err);
}

bool wf_journal_expire(struct wf_journal *journal, int64_t now_ms, int64_t *next_ms,
                       struct wf_error *err) {
    if (!find_next(journal, next_ms, err))
        return false;
    if (!*next_ms || *next_ms > now_ms)
        return true;
    struct wf_arena scratch = {0};
    struct wf_tx tx = wf_tx_begin(journal, err);
    const struct wf_value *due =
        wf_tx_rows(&tx, &scratch,
                   SQL("SELECT id" TIMED " AND due <= ? ORDER BY due LIMIT ?", SQL_INT(now_ms),
                       SQL_INT(BATCH)));
    for (size_t i = 0; i < wf_count(due); i++)
        wf_tx_time_out(&tx, wf_get_int(due->items[i], "id", 0), now_ms);
    wf_arena_release(&scratch);
    /* One that a power cut loses is due again. */
    return wf_tx_commit(&tx, WF_SURVIVE_KILL) && find_next(journal, next_ms, err);
}

static void read_outlook(void *outlook, sqlite3_stmt *row) {
    *(struct wf_outlook *)outlook =
        (struct wf_outlook){sqlite3_column_int(row, 0) != 0, sqlite3_column_int64(row, 1)};
}

bool wf_journal_outlook(struct wf_journal *journal, const char *ids, struct wf_outlook *outlook,
                        struct wf_error *err) {
    return wf_db_scan(journal,
                      SQL("SELECT max(status = 'decided'), min(due) FROM requests WHERE"
                          " id IN (SELECT value FROM json_each(?))",
                          SQL_TEXT(ids)),
                      read_outlook, outlook, err);
}

const struct wf_value *wf_journal_settled(struct wf_journal *journal, struct wf_arena *arena,
                                          const struct wf_value *ids, int64_t now_ms,
                                          struct wf_error *err) {
    return wf_db_rows(
        journal, arena,
        SQL("SELECT r.id, r.key FROM json_each(?) AS e CROSS JOIN requests AS r ON"
            " r.id = e.value WHERE status = 'decided' OR status = 'pending' AND due <= ?",
            SQL_TEXT(wf_db_json(arena, ids)), SQL_INT(now_ms)),
        err);
}

bool wf_journal_last_waking(struct wf_journal *journal, int64_t run, int64_t *wall_ms,
                            struct wf_error *err) {
    return wf_db_number(journal,
                        SQL("SELECT max(coalesce(decided, ?)) FROM requests WHERE run = ? AND"
                            " status <> 'withdrawn' AND NOT " WF_FOR_PEOPLE,
                            SQL_INT(INT64_MAX), SQL_INT(run)),
                        wall_ms, err);
}
