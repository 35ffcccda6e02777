#include "journal/rates.h"

#include "journal/db.h"

bool wf_journal_book_start(struct wf_journal *journal, const struct wf_rate *rate, int64_t now_ms,
                           int64_t ahead_ms, int64_t *start_ms, struct wf_error *err) {
    struct wf_arena scratch = {0};
    struct wf_tx tx = wf_tx_begin_light(journal, err);
    /* clang-format off */
    const struct wf_value *row = wf_at(wf_tx_rows(&tx, &scratch, SQL(
        "SELECT last, (SELECT start FROM rates WHERE name = ?1 AND number = last + 1 - ?2) AS oldest"
        " FROM (SELECT coalesce(max(number), 0) AS last FROM rates WHERE name = ?1)",
        SQL_TEXT(rate->name), SQL_INT(rate->calls))), 0);
    /* clang-format on */
    const int64_t number = wf_get_int(row, "last", 0) + 1, horizon = now_ms + WF_BOOKING_HORIZON_MS;
    int64_t oldest = wf_get_int(row, "oldest", -rate->period_ms);
    /* The clock has been set back. */
    if (oldest > horizon + WF_BOOKING_HORIZON_MS) {
        wf_tx_run(&tx, SQL("UPDATE rates SET start = min(start, ?) WHERE name = ?",
                           SQL_INT(horizon), SQL_TEXT(rate->name)));
        oldest = horizon;
    }
    *start_ms = oldest + rate->period_ms < now_ms ? now_ms : oldest + rate->period_ms + 1;
    if (*start_ms <= now_ms + ahead_ms) {
        wf_tx_run(&tx, SQL("INSERT INTO rates(name, number, start) VALUES (?, ?, ?)",
                           SQL_TEXT(rate->name), SQL_INT(number), SQL_INT(*start_ms)));
        /* Two go for each that comes, once they have left the window. */
        wf_tx_run(&tx, SQL("DELETE FROM rates WHERE name = ?1 AND start < ?2 AND number IN"
                           " (SELECT number FROM rates WHERE name = ?1 ORDER BY number LIMIT 2)",
                           SQL_TEXT(rate->name),
                           SQL_INT(now_ms - rate->period_ms - WF_BOOKING_HORIZON_MS)));
    }
    const bool ok = wf_tx_commit(&tx, WF_SURVIVE_KILL);
    wf_arena_release(&scratch);
    return ok;
}

bool wf_journal_parked_ahead(struct wf_journal *journal, const struct wf_rate *rate,
                             const char *line, int64_t *due_ms, struct wf_error *err) {
    return wf_db_number(
        journal,
        SQL("SELECT due FROM requests WHERE status = 'pending' AND id = (SELECT request FROM"
            " listeners WHERE topic = ? ORDER BY request DESC LIMIT 1 OFFSET ?)",
            SQL_TEXT(line), SQL_INT(rate->calls - 1)),
        due_ms, err);
}
