#include "journal/once.h"

#include "base/clock.h"
#include "base/digest.h"
#include "journal/db.h"
#include "journal/turns.h"

#include <inttypes.h>
#include <stdlib.h>

#define LINE_PREFIX "once:"

enum { LONGEST_KEY_SHOWN = 200 };

static const char *const status_names[WF_ONCE_STATUS_COUNT] = {
    [WF_ONCE_OPEN] = "open",      [WF_ONCE_DONE] = "done",       [WF_ONCE_FAILED] = "failed",
    [WF_ONCE_DOUBT] = "in_doubt", [WF_ONCE_PARTIAL] = "partial", [WF_ONCE_UNDONE] = "undone"};

static const char *line_of(struct wf_arena *arena, int64_t id) {
    return wf_format(arena, LINE_PREFIX "%" PRId64, id);
}

static const char *digest_of(struct wf_arena *arena, const char *key) {
    return key ? wf_format(arena, "%.32s", wf_digest_bytes(wf_str_of(key)).hex) : NULL;
}

/* What the effects under an open claim come to; no row if none was tried. */
static const struct wf_value *judge(struct wf_tx *tx, struct wf_arena *arena, int64_t id) {
    /* clang-format off */
    return wf_at(wf_tx_rows(tx, arena, SQL(
        "WITH claim AS (SELECT run AS owner, within, after FROM onces WHERE id = ?),"
        " tried AS (SELECT id, key, key = within AS is_whole, status, unanswered, error FROM claim"
        "  CROSS JOIN calls INDEXED BY calls_by_key WHERE run = owner AND " KEY_WITHIN("within")
        "  AND effect NOTNULL AND id > after)"
        " SELECT id, CASE WHEN status = 'succeeded' THEN iif(is_whole, 0, 2)"
        "  WHEN unanswered AND NOT EXISTS (SELECT 1 FROM tried AS later WHERE later.key = tried.key"
        "  AND later.id > tried.id AND later.status = 'succeeded') THEN 1"
        "  WHEN status = 'failed' THEN 3 END AS rank, json_extract(error, '$.message') AS error"
        " FROM tried WHERE rank NOTNULL ORDER BY rank, id DESC LIMIT 1", SQL_INT(id))), 0);
    /* clang-format on */
}

/* `output` is a column's text, or NULL. */
static void settle(struct wf_tx *tx, struct wf_arena *arena, int64_t id, const char *output,
                   bool is_over) {
    static const enum wf_once_status by_rank[] = {WF_ONCE_DONE, WF_ONCE_DOUBT, WF_ONCE_PARTIAL,
                                                  WF_ONCE_FAILED};
    const struct wf_value *call = output ? NULL : judge(tx, arena, id);
    const enum wf_once_status status = by_rank[wf_get_int(call, "rank", 0)];
    if (!output && !is_over && !(call && status == WF_ONCE_DONE))
        return;
    /* Another step of the same run may be waiting for it. */
    wf_tx_run(tx, SQL("UPDATE runs SET woken = 1 WHERE id = (SELECT run FROM onces WHERE id = ? AND"
                      " status = 'open' AND is_awaited)",
                      SQL_INT(id)));
    /* clang-format off */
    if (output || call)
        wf_tx_run(tx, SQL(
            "UPDATE onces SET status = ?2, error = ?3, time = ?4, is_awaited = 0, output = coalesce(?5,"
            " (SELECT CAST(" STORED("calls.run", "calls.output") " AS TEXT) FROM calls"
            " WHERE calls.id = ?6 AND calls.status = 'succeeded' AND ?2 = 'done'))"
            " WHERE id = ?1 AND status = 'open'",
            SQL_INT(id), SQL_TEXT(status_names[status]), SQL_TEXT(wf_get_text(call, "error")),
            SQL_INT(wf_wall_ms()), SQL_TEXT(output), SQL_INT(wf_get_int(call, "id", 0))));
    else
        wf_tx_run(tx, SQL("DELETE FROM onces WHERE id = ? AND status = 'open'", SQL_INT(id)));
    /* clang-format on */
    wf_tx_dissolve_line(tx, arena, line_of(arena, id));
}

void wf_tx_close_once(struct wf_tx *tx, struct wf_arena *arena, const char *line) {
    settle(tx, arena, strtoll(line + strlen(LINE_PREFIX), NULL, 10), NULL, true);
}

bool wf_journal_settle_once(struct wf_journal *journal, int64_t run, int64_t id,
                            const struct wf_value *output, const struct wf_value *lacking,
                            bool is_over, struct wf_error *err) {
    struct wf_arena scratch = {0};
    const struct wf_sealer sealer = wf_sealer_of(journal, &scratch, run);
    const char *column = wf_seal(&sealer, output);
    struct wf_tx tx = wf_tx_begin(journal, err);
    if (output && lacking)
        wf_tx_run(&tx, SQL("UPDATE onces SET lacking = ? WHERE id = ? AND status = 'open'",
                           SQL_TEXT(wf_db_json(&scratch, lacking)), SQL_INT(id)));
    settle(&tx, &scratch, id, column, is_over);
    /* If this is lost, the claim is still open and the durable calls settle it. */
    const bool ok = wf_tx_commit(&tx, WF_SURVIVE_KILL);
    wf_arena_release(&scratch);
    return ok;
}

/* Returns its row, or NULL. */
static const struct wf_value *find(struct wf_tx *tx, struct wf_arena *arena,
                                   const struct wf_once_claim *claim, struct wf_once *once) {
    const struct wf_value *row = wf_at(
        wf_tx_rows(
            tx, arena,
            SQL("SELECT id, status, run, run_name, within, step, place, epoch, error,"
                " lacking AS 'lacking:json',"
                " output AS 'output:whole', output AS 'shown:json' FROM onces"
                " WHERE tenant = ? AND workflow = ? AND digest = ? AND subject = ? AND"
                " ?5 NOT IN (SELECT value FROM json_each(peers)) AND"
                " place NOT IN (SELECT value FROM json_each(?6)) ORDER BY place <> ?5, id LIMIT 1",
                SQL_TEXT(claim->tenant), SQL_TEXT(claim->workflow),
                SQL_TEXT(digest_of(arena, claim->key)), SQL_TEXT(claim->subject),
                SQL_TEXT(claim->place), SQL_TEXT(wf_db_json(arena, claim->peers)))),
        0);
    const int status =
        wf_name_index(wf_get_text(row, "status"), status_names, WF_ONCE_STATUS_COUNT);
    *once =
        (struct wf_once){.id = wf_get_int(row, "id", 0),
                         .status = status < 0 ? WF_ONCE_DOUBT : (enum wf_once_status)status,
                         .is_own = wf_get_int(row, "run", 0) == claim->run &&
                                   wf_text_equal(wf_get_text(row, "within"), claim->within.text),
                         .run = wf_get_text(row, "run_name"),
                         .step = wf_get_text(row, "step"),
                         .place = wf_get_text(row, "place"),
                         .lacking = wf_get(row, "lacking"),
                         .error = wf_get_text(row, "error"),
                         .output = wf_or_null(wf_get(row, "output")),
                         .shown = wf_or_null(wf_get(row, "shown"))};
    return row;
}

static bool can_take(const struct wf_once_claim *claim, const struct wf_value *row,
                     const struct wf_once *once) {
    if (!row || once->is_own)
        return !row || (once->status != WF_ONCE_DONE && once->status != WF_ONCE_UNDONE);
    return once->status == WF_ONCE_FAILED &&
           (claim->may_retry || (wf_get_int(row, "run", 0) == claim->run &&
                                 wf_get_int(row, "epoch", 0) != claim->epoch));
}

/* `id` is of the record that it takes over, or 0. Calls that the step made before its claim were
 * made for another key. */
static void take(struct wf_tx *tx, struct wf_arena *arena, const struct wf_once_claim *claim,
                 int64_t id, const char *shown) {
    /* clang-format off */
    wf_tx_run(tx, SQL(
        "INSERT INTO onces(tenant, workflow, digest, subject, shown, run, run_name, within, step,"
        " epoch, time, place, peers, id, status, after) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9,"
        " ?10, ?11, ?12, ?13, nullif(?14, 0), 'open',"
        " (SELECT coalesce(max(id), 0) FROM calls INDEXED BY calls_by_key WHERE run = ?6 AND "
        KEY_WITHIN("?8") ")) ON CONFLICT DO UPDATE SET status = 'open', error = NULL,"
        " after = iif(run = ?6 AND within = ?8, after, excluded.after), run = ?6, run_name = ?7,"
        " within = ?8, step = ?9, epoch = ?10, time = ?11, place = ?12, peers = ?13",
        SQL_TEXT(claim->tenant), SQL_TEXT(claim->workflow), SQL_TEXT(digest_of(arena, claim->key)),
        SQL_TEXT(claim->subject), SQL_TEXT(shown), SQL_INT(claim->run), SQL_TEXT(claim->run_name),
        SQL_TEXT(claim->within.text), SQL_TEXT(claim->step), SQL_INT(claim->epoch),
        SQL_INT(wf_wall_ms()), SQL_TEXT(claim->place), SQL_TEXT(wf_db_json(arena, claim->peers)),
        SQL_INT(id)));
    /* clang-format on */
}

bool wf_journal_claim_once(struct wf_journal *journal, struct wf_arena *arena,
                           const struct wf_once_claim *claim, struct wf_once *once,
                           struct wf_error *err) {
    const struct wf_sealer sealer = wf_sealer_of(journal, arena, claim->run);
    const char *shown =
        wf_text_clip(arena, wf_hide_in_string(&sealer.masker, claim->key), LONGEST_KEY_SHOWN);
    const char *words = wf_format(arena, "the `once` key '%s' of %s", shown, claim->subject);
    struct wf_tx tx = wf_tx_begin(journal, err);
    const struct wf_value *row = find(&tx, arena, claim, once);
    if (claim->only_looks)
        return wf_tx_commit(&tx, WF_SURVIVE_KILL);
    /* After an edit, no replay may come back to the step of this run that has the claim. */
    if (once->status == WF_ONCE_OPEN && !once->is_own && wf_get_int(row, "run", 0) == claim->run &&
        wf_get_int(row, "epoch", 0) != claim->epoch) {
        settle(&tx, arena, once->id, NULL, true);
        row = find(&tx, arena, claim, once);
    }
    if (can_take(claim, row, once)) {
        take(&tx, arena, claim, once->id, shown);
        find(&tx, arena, claim, once);
        wf_tx_stand_in_line(&tx, claim->run, line_of(arena, once->id), words, true);
    } else if (once->status == WF_ONCE_OPEN && wf_get_int(row, "run", 0) == claim->run) {
        wf_tx_run(&tx, SQL("UPDATE onces SET is_awaited = 1 WHERE id = ?", SQL_INT(once->id)));
    } else if (once->status == WF_ONCE_OPEN) {
        wf_tx_stand_in_line(&tx, claim->run, line_of(arena, once->id), words, false);
    }
    return wf_tx_commit(&tx, WF_SURVIVE_KILL);
}

void wf_tx_undo_once(struct wf_tx *tx, int64_t run) {
    /* clang-format off */
    wf_tx_run(tx, SQL(
        "UPDATE onces SET status = 'undone', output = NULL, time = ?2 WHERE (tenant, workflow) ="
        " (SELECT tenant, workflow FROM runs WHERE id = ?1) AND run = ?1 AND status <> 'failed' AND"
        " EXISTS (SELECT 1 FROM undos WHERE undos.run = ?1 AND (" KEY_WITHIN("within")
        " OR substr(within, 1, length(key) + 1) = key || '/'))",
        SQL_INT(run), SQL_INT(wf_wall_ms())));
    /* clang-format on */
}

const struct wf_value *wf_journal_list_once(struct wf_journal *journal, struct wf_arena *arena,
                                            const struct wf_once_query *query,
                                            struct wf_error *err) {
    return wf_db_rows(
        journal, arena,
        SQL("SELECT id, shown AS key, subject AS tool, status, run_name AS run, place AS step,"
            " time AS 'time:time', error FROM onces WHERE tenant = ?1 AND workflow = ?2 AND"
            " (?3 ISNULL OR digest = ?3) AND (?4 ISNULL OR place = ?4 OR"
            " substr(place, -length(?4) - 1) = '/' || ?4)"
            " ORDER BY status = 'done', time DESC, id DESC LIMIT ?5",
            SQL_TEXT(query->tenant), SQL_TEXT(query->workflow),
            SQL_TEXT(digest_of(arena, query->key)), SQL_TEXT(query->step), SQL_INT(query->limit)),
        err);
}

bool wf_journal_decide_once(struct wf_journal *journal, int64_t id, const struct wf_value *output,
                            struct wf_error *err) {
    struct wf_arena scratch = {0};
    struct wf_tx tx = wf_tx_begin(journal, err);
    const struct wf_value *open =
        wf_tx_rows(&tx, &scratch,
                   SQL("SELECT run_name FROM onces WHERE id = ? AND status = 'open'", SQL_INT(id)));
    const char *run = wf_get_text(wf_at(open, 0), "run_name");
    if (run) {
        tx.ok = WF_FAIL(err, WF_ERR_CONFLICT, "run %s is not done with this key", run);
        wf_error_hint(err, "`wfrun show %s` tells what it needs; or end it with `wfrun cancel %s`",
                      run, run);
    }
    if (output)
        wf_tx_run(&tx,
                  SQL("UPDATE onces SET status = 'done', output = ?, error = NULL, time = ?,"
                      " lacking = NULL,"
                      " within = '' WHERE id = ?",
                      SQL_TEXT(wf_db_json(&scratch, output)), SQL_INT(wf_wall_ms()), SQL_INT(id)));
    else
        wf_tx_run(&tx, SQL("DELETE FROM onces WHERE id = ?", SQL_INT(id)));
    const bool ok = wf_tx_commit(&tx, WF_SURVIVE_POWER_CUT);
    wf_arena_release(&scratch);
    return ok;
}

const struct wf_value *wf_journal_shared_outputs(struct wf_journal *journal, struct wf_arena *arena,
                                                 int64_t run, struct wf_error *err) {
    /* clang-format off */
    const struct wf_value *rows = wf_db_rows(journal, arena, SQL(
        "SELECT " STORED("?1", "value") " AS 'note:json' FROM notes WHERE run = ?1 AND"
        " (instr(key, ?2) OR instr(key, ?3))",
        SQL_INT(run), SQL_TEXT(wf_key_named(arena, WF_RUN_KEY, WF_NOTE_ONCE, "").text),
        SQL_TEXT(wf_key_add(arena, WF_RUN_KEY, WF_NOTE_INHERITED).text)), err);
    /* clang-format on */
    struct wf_object_builder outputs = {.arena = arena};
    for (size_t i = 0; i < wf_count(rows); i++) {
        const struct wf_value *note = wf_get(rows->items[i], "note");
        if (wf_get(note, "from"))
            wf_object_put(&outputs, wf_get_text(note, "step"), wf_get(note, "output"));
    }
    return rows ? wf_object_done(&outputs) : NULL;
}
