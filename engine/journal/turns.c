#include "journal/turns.h"

#include "base/clock.h"
#include "base/digest.h"
#include "journal/db.h"
#include "journal/once.h"
#include "journal/twins.h"

#include <inttypes.h>

/* A row's `held` is 1 for a turn, 0 for a place in the line, and -1 once the run has left it. Its
 * `most` is 0 in a line that gives no turns. */
#define LINE " FROM turns INDEXED BY turns_by_line WHERE held >= 0 AND line = "
#define IN_ORDER " ORDER BY held DESC, place"

enum { LONGEST_KEY_SHOWN = 80, MOST_AHEAD = 8 };

const char *wf_turn_line(struct wf_arena *arena, const char *tenant, const struct wf_turn *turn) {
    const struct wf_digest digest = wf_digest_value(
        WF_LIST_OF(arena, wf_string(arena, tenant), wf_string(arena, turn->workflow),
                   wf_or_null(wf_string(arena, turn->key))));
    return wf_format(arena, "%s:%.32s", turn->kind, digest.hex);
}

static const char *words_of(const struct wf_masker *masker, const struct wf_turn *turn) {
    if (!turn->key)
        return wf_format(masker->arena, "the %s of %s", turn->kind, turn->workflow);
    const char *key = wf_hide_in_string(masker, turn->key);
    return wf_format(masker->arena, "the %s key '%s'", turn->kind,
                     wf_text_clip(masker->arena, key, LONGEST_KEY_SHOWN));
}

static void add_row(struct wf_tx *tx, struct wf_arena *arena, const struct wf_run_record *run,
                    const struct wf_turn *turn) {
    const struct wf_masker masker = {arena, run->secrets, WF_HIDE_IN_ACCOUNTS};
    wf_tx_run(tx, SQL("INSERT INTO turns(run, line, words, most, held) VALUES (?, ?, ?, ?, -1)"
                      " ON CONFLICT DO UPDATE SET most = excluded.most",
                      SQL_INT(run->id), SQL_TEXT(wf_turn_line(arena, run->tenant, turn)),
                      SQL_TEXT(words_of(&masker, turn)), SQL_INT(turn->limit)));
}

/* Puts it at the end of each line that it has left. */
static bool line_up(struct wf_tx *tx, int64_t run) {
    return wf_tx_run(tx, SQL("UPDATE turns AS own SET held = 0, place = 1 + coalesce((SELECT"
                             " max(place)" LINE "own.line AND held = 0), 0)"
                             " WHERE run = ? AND held < 0",
                             SQL_INT(run))) > 0;
}

static const struct wf_value *head_of(struct wf_tx *tx, struct wf_arena *arena, const char *line,
                                      int64_t count) {
    return wf_tx_rows(tx, arena,
                      SQL("SELECT run, held, of_step" LINE "?" IN_ORDER " LIMIT ?", SQL_TEXT(line),
                          SQL_INT(count)));
}

static bool is_at_head(struct wf_tx *tx, struct wf_arena *arena, int64_t run, const char *line,
                       int64_t most) {
    const struct wf_value *head = head_of(tx, arena, line, most);
    for (size_t i = 0; i < wf_count(head); i++)
        if (wf_get_int(head->items[i], "run", 0) == run)
            return true;
    return false;
}

/* Gives it all the turns that it needs to begin, or none. */
static bool admit(struct wf_tx *tx, struct wf_arena *arena, int64_t run) {
    const struct wf_value *rows =
        wf_tx_rows(tx, arena,
                   SQL("SELECT line, most FROM turns WHERE run = ? AND held = 0 AND NOT of_step",
                       SQL_INT(run)));
    for (size_t i = 0; i < wf_count(rows); i++)
        if (!is_at_head(tx, arena, run, wf_get_text(rows->items[i], "line"),
                        wf_get_int(rows->items[i], "most", 0)))
            return false;
    if (wf_count(rows))
        wf_tx_run(tx, SQL("UPDATE turns SET held = 1 WHERE run = ? AND held = 0 AND NOT of_step",
                          SQL_INT(run)));
    return true;
}

static void give_turn(struct wf_tx *tx, int64_t run, const char *line) {
    wf_tx_run(tx, SQL("UPDATE turns SET held = 1 WHERE run = ? AND line = ?", SQL_INT(run),
                      SQL_TEXT(line)));
}

static void wake(struct wf_tx *tx, int64_t run) {
    wf_tx_run(tx, SQL("UPDATE runs SET behind = 0, woken = 1, status = iif(served AND"
                      " status = 'waiting', 'running', status) WHERE id = ?",
                      SQL_INT(run)));
}

/* While it waited, it had taken no twin's place. */
static void overtake_twins(struct wf_tx *tx, struct wf_arena *arena, int64_t run) {
    const struct wf_value *row = wf_at(
        wf_tx_rows(tx, arena,
                   SQL("SELECT name, tenant, request FROM runs WHERE id = ? AND rollback ISNULL",
                       SQL_INT(run))),
        0);
    const struct wf_run_record record = {.id = run,
                                         .name = wf_get_text(row, "name"),
                                         .tenant = wf_get_text(row, "tenant"),
                                         .request = wf_get_text(row, "request")};
    if (row)
        wf_tx_overtake_twins(tx, &record, false);
}

static void hand_on(struct wf_tx *tx, struct wf_arena *arena, const char *line) {
    const struct wf_value *first = wf_tx_rows(
        tx, arena, SQL("SELECT most" LINE "? AND held = 0 ORDER BY place LIMIT 1", SQL_TEXT(line)));
    if (!wf_count(first))
        return;
    const struct wf_value *head = head_of(tx, arena, line, wf_get_int(first->items[0], "most", 0));
    for (size_t i = 0; i < wf_count(head); i++) {
        const int64_t run = wf_get_int(head->items[i], "run", 0);
        if (wf_get_int(head->items[i], "held", 0))
            continue;
        if (wf_get_int(head->items[i], "of_step", 0)) {
            give_turn(tx, run, line);
            wake(tx, run);
        } else if (admit(tx, arena, run)) {
            wake(tx, run);
            overtake_twins(tx, arena, run);
        }
    }
}

static const struct wf_value *rows_of(struct wf_tx *tx, struct wf_arena *arena, int64_t run) {
    return wf_tx_rows(
        tx, arena,
        SQL("SELECT line, most, held FROM turns WHERE run = ? AND held >= 0", SQL_INT(run)));
}

/* `rows` are the run's. Its steps join their lines again if they need to. */
static void leave(struct wf_tx *tx, struct wf_arena *arena, int64_t run,
                  const struct wf_value *rows) {
    if (!wf_count(rows))
        return;
    wf_tx_run(tx, SQL("DELETE FROM turns WHERE run = ? AND of_step", SQL_INT(run)));
    wf_tx_run(tx, SQL("UPDATE turns SET held = -1 WHERE run = ?", SQL_INT(run)));
    wf_tx_run(tx, SQL("UPDATE runs SET behind = 0 WHERE id = ? AND behind", SQL_INT(run)));
    for (size_t i = 0; i < rows->count; i++) {
        const char *line = wf_get_text(rows->items[i], "line");
        if (wf_get_int(rows->items[i], "most", 0))
            hand_on(tx, arena, line);
        else if (wf_get_int(rows->items[i], "held", 0))
            wf_tx_close_once(tx, arena, line);
    }
}

static void set_behind(struct wf_tx *tx, int64_t run) {
    wf_tx_run(tx, SQL("UPDATE runs SET behind = 1 WHERE id = ?", SQL_INT(run)));
}

static void cancel_for(struct wf_tx *tx, struct wf_arena *arena, int64_t run,
                       const struct wf_error *why) {
    wf_tx_run(tx, SQL("UPDATE runs SET status = 'cancelled', cancelling = 1, updated = ?,"
                      " error = coalesce(error, ?) WHERE id = ?",
                      SQL_INT(wf_wall_ms()),
                      SQL_TEXT(wf_db_json(arena, wf_error_to_value(arena, why))), SQL_INT(run)));
}

static bool skip(struct wf_tx *tx, struct wf_arena *arena, struct wf_run_record *run,
                 const struct wf_turn *turn) {
    const struct wf_value *head =
        head_of(tx, arena, wf_turn_line(arena, run->tenant, turn), turn->limit);
    if ((int64_t)wf_count(head) < turn->limit)
        return false;
    const struct wf_value *holder = wf_tx_rows(
        tx, arena,
        SQL("SELECT name FROM runs WHERE id = ?", SQL_INT(wf_get_int(wf_at(head, 0), "run", 0))));
    if (!wf_count(holder))
        return false;
    const char *name = wf_get_text(holder->items[0], "name");
    struct wf_error why;
    wf_error_set(&why, WF_ERR_CONFLICT, "skipped: run %s has the turn for %s", name,
                 words_of(&(struct wf_masker){arena, run->secrets, WF_HIDE_IN_ACCOUNTS}, turn));
    wf_error_hint(&why, "`wfrun show %s` tells how that run stands", name);
    cancel_for(tx, arena, run->id, &why);
    run->status = WF_RUN_CANCELLED;
    return true;
}

static void end_replaced(struct wf_tx *tx, struct wf_arena *arena, int64_t run) {
    const struct wf_value *row =
        wf_at(wf_tx_rows(tx, arena,
                         SQL("SELECT replaced_by, words FROM turns WHERE run = ? AND"
                             " replaced_by NOTNULL",
                             SQL_INT(run))),
              0);
    if (!row)
        return;
    struct wf_error why;
    wf_error_set(&why, WF_ERR_CONFLICT, "replaced: run %s has taken its turn for %s",
                 wf_get_text(row, "replaced_by"), wf_get_text(row, "words"));
    cancel_for(tx, arena, run, &why);
}

/* Cancels all but the newest `limit - 1`, and lets none of those begin that has yet to. */
static void replace(struct wf_tx *tx, struct wf_arena *arena, const struct wf_run_record *run,
                    const struct wf_turn *turn) {
    const char *line = wf_turn_line(arena, run->tenant, turn);
    const struct wf_value *rows =
        wf_tx_rows(tx, arena,
                   SQL("SELECT run, held" LINE "? AND (SELECT NOT cancelling AND rollback ISNULL"
                       " FROM runs WHERE id = run) ORDER BY held, iif(held, run, place) DESC"
                       " LIMIT -1 OFFSET ?",
                       SQL_TEXT(line), SQL_INT(turn->limit - 1)));
    for (size_t i = 0; i < wf_count(rows); i++) {
        const int64_t other = wf_get_int(rows->items[i], "run", 0);
        wf_tx_run(tx, SQL("UPDATE runs SET cancelling = 1, served = served OR ?1,"
                          " status = iif(served OR ?1, 'running', status) WHERE id = ?2",
                          SQL_INT(run->served), SQL_INT(other)));
        wf_tx_run(tx, SQL("UPDATE turns SET replaced_by = ? WHERE run = ? AND line = ?",
                          SQL_TEXT(run->name), SQL_INT(other), SQL_TEXT(line)));
        if (wf_get_int(rows->items[i], "held", 0))
            continue;
        leave(tx, arena, other, rows_of(tx, arena, other));
        end_replaced(tx, arena, other);
    }
}

/* Counting takes as long as the line is. The span of its places mostly says enough. */
static void check_room(struct wf_tx *tx, struct wf_arena *arena, int64_t run, int64_t longest) {
    /* clang-format off */
    const struct wf_value *full = wf_tx_rows(tx, arena, SQL(
        "SELECT words FROM turns AS own WHERE run = ?1 AND CASE WHEN place - (SELECT min(place)"
        LINE "own.line AND held = 0) >= ?2 THEN (SELECT count(*)" LINE "own.line AND held = 0) > ?2 END",
        SQL_INT(run), SQL_INT(longest)));
    /* clang-format on */
    if (!wf_count(full))
        return;
    tx->ok = WF_FAIL(tx->err, WF_ERR_LIMIT, "the line is full: %" PRId64 " runs wait for %s",
                     longest, wf_get_text(full->items[0], "words"));
    wf_error_hint(tx->err, "try again later; the server's --max-queued sets the limit");
}

void wf_tx_join_lines(struct wf_tx *tx, struct wf_arena *arena, struct wf_run_record *run,
                      int64_t longest) {
    const struct wf_turns turns = run->turns;
    for (size_t i = 0; i < turns.count; i++)
        if (turns.items[i].on_conflict == WF_CONFLICT_SKIP && skip(tx, arena, run, &turns.items[i]))
            return;
    for (size_t i = 0; i < turns.count; i++) {
        if (turns.items[i].on_conflict == WF_CONFLICT_REPLACE)
            replace(tx, arena, run, &turns.items[i]);
        add_row(tx, arena, run, &turns.items[i]);
    }
    run->is_behind = turns.count && line_up(tx, run->id) && !admit(tx, arena, run->id);
    if (run->is_behind && longest)
        check_room(tx, arena, run->id, longest);
    if (run->is_behind)
        set_behind(tx, run->id);
}

#define OF_WORKFLOW                                                                                \
    "NOT of_step AND (line GLOB '" WF_TURN_CONCURRENCY ":*' OR line GLOB '" WF_TURN_STATE          \
    ":*' OR line GLOB '" WF_TURN_CONVERSATION ":*')"

/* To wait for a new line while it holds an old one could leave two runs waiting for each other. */
static void take_edit(struct wf_tx *tx, struct wf_arena *arena, const struct wf_run_record *run) {
    const struct wf_value *before = wf_tx_rows(
        tx, arena, SQL("SELECT line FROM turns WHERE run = ? AND " OF_WORKFLOW, SQL_INT(run->id)));
    size_t kept = 0;
    for (size_t i = 0; i < wf_count(before); i++)
        for (size_t j = 0; j < run->turns.count; j++)
            kept += wf_text_equal(wf_get_text(before->items[i], "line"),
                                  wf_turn_line(arena, run->tenant, &run->turns.items[j]));
    if (kept != wf_count(before) || kept != run->turns.count) {
        leave(tx, arena, run->id, rows_of(tx, arena, run->id));
        wf_tx_run(tx, SQL("DELETE FROM turns WHERE run = ? AND " OF_WORKFLOW, SQL_INT(run->id)));
    }
    for (size_t i = 0; i < run->turns.count; i++)
        add_row(tx, arena, run, &run->turns.items[i]);
}

void wf_tx_rejoin_lines(struct wf_tx *tx, struct wf_arena *arena, const struct wf_run_record *run,
                        bool edited) {
    wf_tx_run(tx, SQL("UPDATE runs SET behind = 0, woken = 0 WHERE id = ? AND (behind OR woken)",
                      SQL_INT(run->id)));
    if (run->cancelling && !run->rollback)
        return;
    if (edited)
        take_edit(tx, arena, run);
    line_up(tx, run->id);
    if (!admit(tx, arena, run->id))
        set_behind(tx, run->id);
}

bool wf_tx_take_waking(struct wf_tx *tx, int64_t run) {
    return wf_tx_run(tx, SQL("UPDATE runs SET woken = 0 WHERE id = ? AND woken", SQL_INT(run))) > 0;
}

void wf_tx_settle_turns(struct wf_tx *tx, struct wf_arena *arena, const struct wf_run_record *run,
                        bool awaits_more) {
    if (run->status == WF_RUN_CANCELLED)
        end_replaced(tx, arena, run->id);
    if (run->status != WF_RUN_WAITING && run->status != WF_RUN_INTERRUPTED)
        leave(tx, arena, run->id, rows_of(tx, arena, run->id));
    else if (run->status == WF_RUN_WAITING && !awaits_more)
        /* A server goes on with it unasked, so to its callers it is still running. */
        wf_tx_run(tx, SQL("UPDATE runs SET behind = 1, status = iif(served AND NOT cancelling,"
                          " 'running', status) WHERE id = ?1 AND"
                          " EXISTS (SELECT 1 FROM turns WHERE run = ?1 AND held = 0)",
                          SQL_INT(run->id)));
}

void wf_tx_forget_turns(struct wf_tx *tx, struct wf_arena *arena, int64_t run) {
    leave(tx, arena, run, rows_of(tx, arena, run));
    wf_tx_run(tx, SQL("DELETE FROM turns WHERE run = ?", SQL_INT(run)));
}

const struct wf_value *wf_tx_holder(struct wf_tx *tx, struct wf_arena *arena, const char *tenant,
                                    const struct wf_turn *turn) {
    return wf_at(
        wf_tx_rows(tx, arena,
                   SQL("SELECT id, name FROM runs WHERE id IN (SELECT run" LINE "? AND held = 1)",
                       SQL_TEXT(wf_turn_line(arena, tenant, turn)))),
        0);
}

void wf_tx_stand_in_line(struct wf_tx *tx, int64_t run, const char *line, const char *words,
                         bool is_holder) {
    wf_tx_run(tx, SQL("INSERT OR REPLACE INTO turns(run, line, words, most, held, of_step)"
                      " VALUES (?, ?, ?, 0, ?, 1)",
                      SQL_INT(run), SQL_TEXT(line), SQL_TEXT(words), SQL_INT(is_holder)));
}

void wf_tx_dissolve_line(struct wf_tx *tx, struct wf_arena *arena, const char *line) {
    const struct wf_value *rows = head_of(tx, arena, line, -1);
    for (size_t i = 0; i < wf_count(rows); i++)
        if (!wf_get_int(rows->items[i], "held", 0))
            wake(tx, wf_get_int(rows->items[i], "run", 0));
    if (wf_count(rows))
        wf_tx_run(tx, SQL("DELETE" LINE "?", SQL_TEXT(line)));
}

/* Only a step waits while its run holds other turns, so only here can a circle close. */
static void refuse_circle(struct wf_tx *tx, struct wf_arena *arena, int64_t run, const char *line,
                          const char *words) {
    /* clang-format off */
    const struct wf_value *circle = wf_tx_rows(tx, arena, SQL(
        "WITH RECURSIVE ahead(id) AS (SELECT run" LINE "?2 AND held = 1 UNION"
        " SELECT other.run FROM ahead CROSS JOIN turns AS own CROSS JOIN turns AS other"
        " INDEXED BY turns_by_line WHERE own.run = ahead.id AND own.held = 0 AND own.most AND"
        " other.held >= 0 AND other.line = own.line AND other.held = 1)"
        " SELECT 1 FROM ahead WHERE id = ?1", SQL_INT(run), SQL_TEXT(line)));
    /* clang-format on */
    if (!wf_count(circle))
        return;
    tx->ok = WF_FAIL(tx->err, WF_ERR_CONFLICT,
                     "the run that has the turn for %s waits for a turn that this run has", words);
    wf_error_hint(tx->err, "resume this run once the other has ended");
}

bool wf_journal_take_turn(struct wf_journal *journal, int64_t run, const struct wf_turn *turn,
                          bool wakes, bool *is_held, struct wf_error *err) {
    struct wf_arena scratch = {0};
    const struct wf_sealer sealer = wf_sealer_of(journal, &scratch, run);
    const char *words = words_of(&sealer.masker, turn);
    struct wf_tx tx = wf_tx_begin(journal, err);
    const struct wf_value *rows =
        wf_tx_rows(&tx, &scratch, SQL("SELECT tenant FROM runs WHERE id = ?", SQL_INT(run)));
    const char *line = wf_turn_line(&scratch, wf_get_text(wf_at(rows, 0), "tenant"), turn);
    wf_tx_run(&tx, SQL("INSERT OR IGNORE INTO turns(run, line, words, most, held, of_step)"
                       " VALUES (?, ?, ?, ?, -1, 1)",
                       SQL_INT(run), SQL_TEXT(line), SQL_TEXT(words), SQL_INT(turn->limit)));
    const bool is_new = line_up(&tx, run);
    *is_held = is_at_head(&tx, &scratch, run, line, turn->limit);
    if (*is_held && is_new && wakes)
        wake(&tx, run);
    if (*is_held)
        give_turn(&tx, run, line);
    else
        refuse_circle(&tx, &scratch, run, line, words);
    const bool ok = wf_tx_commit(&tx, WF_SURVIVE_KILL);
    wf_arena_release(&scratch);
    return ok;
}

#define LACKS_TURN "SELECT 1 FROM turns WHERE run = ? AND held < 1 AND NOT of_step"

bool wf_journal_lacks_turn(struct wf_journal *journal, int64_t run, bool *lacks,
                           struct wf_error *err) {
    int64_t found;
    const bool ok = wf_db_number(journal, SQL(LACKS_TURN, SQL_INT(run)), &found, err);
    *lacks = found != 0;
    return ok;
}

bool wf_journal_leave_lines(struct wf_journal *journal, int64_t run, struct wf_error *err) {
    struct wf_arena scratch = {0};
    struct wf_tx tx = wf_tx_begin(journal, err);
    if (wf_count(wf_tx_rows(&tx, &scratch, SQL(LACKS_TURN, SQL_INT(run)))))
        leave(&tx, &scratch, run, rows_of(&tx, &scratch, run));
    const bool ok = wf_tx_commit(&tx, WF_SURVIVE_KILL);
    wf_arena_release(&scratch);
    return ok;
}

bool wf_journal_is_woken(struct wf_journal *journal, int64_t run) {
    int64_t woken;
    return wf_db_number(journal, SQL("SELECT woken FROM runs WHERE id = ?", SQL_INT(run)), &woken,
                        &(struct wf_error){0}) &&
           woken;
}

const struct wf_value *wf_journal_runs_ahead(struct wf_journal *journal, struct wf_arena *arena,
                                             int64_t run, struct wf_error *err) {
    const struct wf_value *lines = wf_db_rows(
        journal, arena,
        SQL("SELECT line, most, words FROM turns WHERE run = ? AND held = 0", SQL_INT(run)), err);
    struct wf_list_builder ahead = {.arena = arena};
    for (size_t i = 0; i < wf_count(lines) && ahead.count < MOST_AHEAD; i++) {
        const struct wf_value *line = lines->items[i];
        /* clang-format off */
        const struct wf_value *head = wf_db_rows(journal, arena, SQL(
            "SELECT id, name AS run, status, served, cancelling, behind, ?3 AS turn FROM"
            " (SELECT run" LINE "?1" IN_ORDER " LIMIT max(?2, 1)) CROSS JOIN runs ON id = run",
            SQL_TEXT(wf_get_text(line, "line")), SQL_INT(wf_get_int(line, "most", 0)),
            SQL_TEXT(wf_get_text(line, "words"))), err);
        /* clang-format on */
        if (!head)
            return NULL;
        bool is_clear = false;
        for (size_t j = 0; j < head->count; j++)
            is_clear |= wf_get_int(head->items[j], "id", 0) == run;
        for (size_t j = 0; !is_clear && j < head->count; j++)
            wf_list_add(&ahead, head->items[j]);
    }
    return lines ? wf_list_done(&ahead) : NULL;
}
