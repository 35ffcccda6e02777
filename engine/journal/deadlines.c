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
