#include "journal/conversations.h"

#include "base/clock.h"
#include "base/file.h"
#include "journal/db.h"
#include "journal/folder.h"
#include "journal/runs.h"
#include "journal/traces.h"

/* A run's own row has the part '', and no `time` until it has begun. A summary has `through`. */
#define OTHER_RUNS " FROM exchanges WHERE line = ?1 AND part = '' AND time NOTNULL AND run <> ?2"
/* A removed run has left that as an `answered` of -1. */
#define HAS_FAILED                                                                                 \
    "coalesce((SELECT status NOT IN ('succeeded', 'partial') FROM runs WHERE runs.id = run),"      \
    " answered < 0)"
#define SELECT_EXCHANGES                                                                           \
    "SELECT id, run, part, answered, undone, " HAS_FAILED " AS failed,"                            \
    " value AS 'value:whole' FROM exchanges WHERE "

bool wf_journal_conversation_of(struct wf_journal *journal, struct wf_arena *arena, int64_t run,
                                const char **line, struct wf_error *err) {
    const struct wf_value *rows = wf_db_rows(
        journal, arena, SQL("SELECT line FROM exchanges WHERE run = ? AND part = ''", SQL_INT(run)),
        err);
    *line = wf_get_text(wf_at(rows, 0), "line");
    return rows != NULL;
}

const char *wf_conversation_folder(const struct wf_journal *journal, struct wf_arena *arena,
                                   const char *line) {
    return wf_format(arena, "%s/" WF_CONVERSATIONS_FOLDER "/%s", wf_journal_folder(journal),
                     line + strlen(WF_TURN_CONVERSATION ":"));
}

static void enter(struct wf_tx *tx, const struct wf_masker *masker, int64_t run, const char *line,
                  const struct wf_turn *turn) {
    wf_tx_run(tx, SQL("INSERT OR IGNORE INTO exchanges(line, run, part, tenant, workflow, shown,"
                      " run_name, created) SELECT ?, id, '', tenant, ?, ?, name, created FROM runs"
                      " WHERE id = ?",
                      SQL_TEXT(line), SQL_TEXT(turn->workflow),
                      SQL_TEXT(wf_hide_in_string(masker, turn->key)), SQL_INT(run)));
}

void wf_tx_enter_conversation(struct wf_tx *tx, struct wf_arena *arena,
                              const struct wf_run_record *run, bool edited) {
    const struct wf_turn *turn = NULL;
    for (size_t i = 0; i < run->turns.count; i++)
        if (wf_text_equal(run->turns.items[i].kind, WF_TURN_CONVERSATION))
            turn = &run->turns.items[i];
    const char *line = turn ? wf_turn_line(arena, run->tenant, turn) : NULL;
    /* The conversation that it leaves has read it, and must go on counting its effects. */
    if (edited && !run->turns.has_late_conversation &&
        wf_count(wf_tx_rows(tx, arena,
                            SQL("SELECT 1 FROM exchanges WHERE run = ? AND part = ''"
                                " AND line IS NOT ?",
                                SQL_INT(run->id), SQL_TEXT(line))))) {
        tx->ok = WF_FAIL(tx->err, WF_ERR_CONFLICT, "the edit takes run %s out of its conversation",
                         run->name);
        wf_error_hint(tx->err,
                      "keep the workflow's name and its `conversation`; or cancel the run");
    }
    if (turn)
        enter(tx, &(struct wf_masker){arena, run->secrets, WF_HIDE_IN_ACCOUNTS}, run->id, line,
              turn);
}

bool wf_journal_enter_conversation(struct wf_journal *journal, struct wf_arena *arena, int64_t run,
                                   const struct wf_turn *turn, const char **line,
                                   struct wf_error *err) {
    const struct wf_sealer sealer = wf_sealer_of(journal, arena, run);
    struct wf_tx tx = wf_tx_begin(journal, err);
    const struct wf_value *row = wf_at(
        wf_tx_rows(&tx, arena,
                   SQL("SELECT tenant, (SELECT line FROM exchanges WHERE run = ?1 AND part = '')"
                       " AS line FROM runs WHERE id = ?1",
                       SQL_INT(run))),
        0);
    const char *before = wf_get_text(row, "line");
    *line = row && turn->key ? wf_turn_line(arena, wf_get_text(row, "tenant"), turn) : NULL;
    if (before && !wf_text_equal(before, *line)) {
        tx.ok = WF_FAIL(err, WF_ERR_CONFLICT, "the run is in another conversation already");
        wf_error_hint(err, "a run keeps its first key: start a new run for this one");
    } else if (!before && *line) {
        enter(&tx, &sealer.masker, run, *line, turn);
    }
    return wf_tx_commit(&tx, WF_SURVIVE_KILL);
}

bool wf_journal_begin_message(struct wf_journal *journal, int64_t run,
                              const struct wf_value *inputs, struct wf_error *err) {
    struct wf_arena scratch = {0};
    const struct wf_sealer sealer = wf_sealer_of(journal, &scratch, run);
    const bool ok =
        wf_db_write(journal,
                    SQL("UPDATE exchanges SET time = ?, value = ? WHERE run = ? AND part = ''"
                        " AND time ISNULL",
                        SQL_INT(wf_wall_ms()), SQL_TEXT(wf_seal(&sealer, inputs)), SQL_INT(run)),
                    WF_SURVIVE_KILL, err);
    wf_arena_release(&scratch);
    return ok;
}

#define SELECT_MESSAGES(ending)                                                                    \
    "SELECT run, time AS 'time:time', value AS 'inputs:" ending "'" OTHER_RUNS " ORDER BY id"

const struct wf_value *wf_journal_other_messages(struct wf_journal *journal, struct wf_arena *arena,
                                                 const char *line, int64_t run, bool is_whole,
                                                 struct wf_error *err) {
    return wf_db_rows(journal, arena,
                      SQL(is_whole ? SELECT_MESSAGES("whole") : SELECT_MESSAGES("json"),
                          SQL_TEXT(line), SQL_INT(run)),
                      err);
}

const struct wf_value *wf_journal_other_answers(struct wf_journal *journal, struct wf_arena *arena,
                                                const char *line, int64_t run,
                                                struct wf_error *err) {
    return wf_db_rows(journal, arena,
                      SQL("SELECT own.run AS run, requests.value AS 'value:whole',"
                          " decided AS 'decided:time' FROM " WF_OF_OTHER_RUNS(
                              "requests") " AND kind = 'question' AND decision = 'answer'"
                                          " ORDER BY requests.decided, requests.id",
                          SQL_TEXT(line), SQL_INT(run)),
                      err);
}

bool wf_journal_load_other_secrets(struct wf_journal *journal, const char *line, int64_t run,
                                   struct wf_secrets *secrets, struct wf_error *err) {
    struct wf_arena scratch = {0};
    wf_sealer_of(journal, &scratch, run); /* saves the run's own, before the others are dropped */
    const struct wf_value *rows =
        wf_db_rows(journal, &scratch,
                   SQL("SELECT DISTINCT own.run AS run FROM " WF_OF_OTHER_RUNS("secrets"),
                       SQL_TEXT(line), SQL_INT(run)),
                   err);
    bool ok = rows != NULL;
    for (size_t i = 0; ok && i < rows->count; i++)
        ok = wf_journal_load_secrets(journal, wf_get_int(rows->items[i], "run", 0), secrets, err);
    wf_arena_release(&scratch);
    return ok;
}

const struct wf_value *wf_journal_exchanges(struct wf_journal *journal, struct wf_arena *arena,
                                            const char *line, int64_t since, struct wf_error *err) {
    const struct wf_value *summaries =
        wf_db_rows(journal, arena,
                   SQL("SELECT through, value AS 'value:whole' FROM exchanges WHERE line = ?"
                       " AND through ORDER BY id DESC LIMIT 1",
                       SQL_TEXT(line)),
                   err);
    const struct wf_value *summary = wf_at(summaries, 0);
    const struct wf_value *rows =
        summaries ? wf_db_rows(journal, arena,
                               SQL(SELECT_EXCHANGES "line = ? AND id > min(?, ?) AND part <> '' AND"
                                                    " NOT through ORDER BY id",
                                   SQL_TEXT(line), SQL_INT(wf_get_int(summary, "through", 0)),
                                   SQL_INT(since)),
                               err)
                  : NULL;
    return rows ? WF_OBJECT_OF(arena, {"summary", wf_get(summary, "value")},
                               {"through", wf_get(summary, "through")}, {"exchanges", rows})
                : NULL;
}

const struct wf_value *wf_journal_own_exchange(struct wf_journal *journal, struct wf_arena *arena,
                                               int64_t run, struct wf_call_key part,
                                               struct wf_error *err) {
    return wf_db_rows(
        journal, arena,
        SQL(SELECT_EXCHANGES "run = ? AND part = ?", SQL_INT(run), SQL_TEXT(part.text)), err);
}

bool wf_journal_put_exchange(struct wf_journal *journal, const struct wf_exchange_row *row,
                             struct wf_error *err) {
    struct wf_arena scratch = {0};
    const struct wf_sealer sealer = wf_sealer_of(journal, &scratch, row->run);
    const bool ok = wf_db_write(
        journal,
        SQL("INSERT OR REPLACE INTO exchanges(line, run, part, answered, through, value)"
            " VALUES (?, ?, ?, ?, ?, ?)",
            SQL_TEXT(row->line), SQL_INT(row->run), SQL_TEXT(row->part.text),
            SQL_INT(row->is_answered), SQL_INT(row->through),
            SQL_TEXT(wf_seal(&sealer, row->value))),
        WF_SURVIVE_KILL, err);
    wf_arena_release(&scratch);
    return ok;
}

void wf_tx_undo_exchanges(struct wf_tx *tx, int64_t run) {
    wf_tx_run(tx, SQL("UPDATE exchanges SET undone = 1 WHERE run = ?", SQL_INT(run)));
}

bool wf_journal_make_up_message(struct wf_journal *journal, int64_t run, int64_t number,
                                const struct wf_value *message, struct wf_error *err) {
    struct wf_arena scratch = {0};
    const struct wf_value *calls = wf_get(message, "calls");
    struct wf_tx tx = wf_tx_begin(journal, err);
    wf_tx_run(&tx, SQL("INSERT INTO exchanges(line, run, part, time, answered, value)"
                       " SELECT line, -?2, column1, created, 1, column2 FROM exchanges,"
                       " (VALUES ('', ?3), ('/earlier', ?4)) WHERE run = ?1 AND part = ''"
                       " AND column2 NOTNULL",
                       SQL_INT(run), SQL_INT(number),
                       SQL_TEXT(wf_db_json(&scratch, wf_get(message, "inputs"))),
                       SQL_TEXT(wf_db_json(&scratch, wf_get(message, "exchange")))));
    for (size_t i = 0; i < wf_count(calls); i++) {
        const struct wf_value *call = calls->items[i], *args = wf_get(call, "args");
        wf_tx_run(&tx,
                  SQL("INSERT INTO calls(run, key, step, kind, name, fingerprint, epoch, attempt,"
                      " idempotent, args, output, status, started) SELECT -?2, '/earlier', '',"
                      " 'tool', ?3, '', 0, '', 0, ?4, ?5, 'succeeded', created FROM runs"
                      " WHERE id = ?1",
                      SQL_INT(run), SQL_INT(number), SQL_TEXT(wf_get_text(call, "tool")),
                      SQL_TEXT(wf_db_json(&scratch, args ? args : wf_empty_object())),
                      SQL_TEXT(wf_db_json(&scratch, wf_get(call, "output")))));
    }
    const bool ok = wf_tx_commit(&tx, WF_SURVIVE_KILL);
    wf_arena_release(&scratch);
    return ok;
}

const struct wf_value *wf_journal_conversations(struct wf_journal *journal, struct wf_arena *arena,
                                                const char *tenant, const char *workflow,
                                                int64_t limit, struct wf_error *err) {
    return wf_db_rows(journal, arena,
                      SQL("SELECT line, workflow, shown AS key, count(*) AS messages,"
                          " min(created) AS 'created:time', max(created) AS 'updated:time'"
                          " FROM exchanges WHERE part = '' AND tenant = ?1 AND"
                          " (?2 ISNULL OR workflow = ?2) GROUP BY line ORDER BY max(id) DESC"
                          " LIMIT ?3",
                          SQL_TEXT(tenant), SQL_TEXT(workflow), SQL_INT(limit)),
                      err);
}

const struct wf_value *wf_journal_transcript(struct wf_journal *journal, struct wf_arena *arena,
                                             const char *line, struct wf_error *err) {
    return wf_db_rows(
        journal, arena,
        SQL("SELECT own.run AS id, own.run_name AS run, status, own.created AS 'time:time',"
            " own.value AS 'inputs:json', said.value AS 'exchange:json' FROM exchanges AS own"
            " LEFT JOIN runs ON runs.id = own.run LEFT JOIN exchanges AS said ON"
            " said.run = own.run AND said.part <> '' AND NOT said.through"
            " WHERE own.line = ? AND own.part = '' ORDER BY own.id, said.id",
            SQL_TEXT(line)),
        err);
}

static void remove_all_past(struct wf_tx *tx, int64_t run) {
    static const char *const deletions[] = {
        "DELETE FROM blobs WHERE run = ?",     "DELETE FROM calls WHERE run = ?",
        "DELETE FROM requests WHERE run = ?",  "DELETE FROM secrets WHERE run = ?",
        "DELETE FROM exchanges WHERE run = ?", "DELETE FROM notes WHERE run = ?",
    };
    for (size_t i = 0; i < WF_COUNT(deletions); i++)
        wf_tx_run(tx, SQL(deletions[i], SQL_INT(run)));
}

void wf_tx_remove_past(struct wf_tx *tx, struct wf_arena *arena, int64_t run) {
    static const char *const deletions[] = {
        "DELETE FROM calls WHERE run = ? AND (kind <> 'tool' OR"
        " status <> 'succeeded' AND NOT unanswered)",
        "DELETE FROM blobs WHERE run = ?1 AND hash NOT IN (SELECT output FROM calls WHERE run = ?1"
        " AND output NOTNULL UNION ALL SELECT value FROM calls, json_each(large_args)"
        " WHERE run = ?1)",
        "DELETE FROM requests WHERE run = ? AND (kind <> 'question' OR decision IS NOT 'answer')",
        "UPDATE requests SET name = '#' || id, args = NULL, detail = NULL WHERE run = ?",
        "UPDATE exchanges SET answered = -1 WHERE run = ? AND answered AND " HAS_FAILED,
    };
    if (!wf_count(wf_tx_rows(
            tx, arena,
            SQL("SELECT 1 FROM exchanges WHERE run = ? AND time NOTNULL", SQL_INT(run))))) {
        remove_all_past(tx, run);
        return;
    }
    wf_tx_leave_trace(tx, run);
    for (size_t i = 0; i < WF_COUNT(deletions); i++)
        wf_tx_run(tx, SQL(deletions[i], SQL_INT(run)));
}

/* One bare row stays until the bytes are gone, so that a `forget` that was cut off can be repeated.
 */
bool wf_journal_forget_conversation(struct wf_journal *journal, const char *line,
                                    struct wf_error *err) {
    struct wf_arena scratch = {0};
    const bool is_bare = wf_remove_tree(wf_conversation_folder(journal, &scratch, line), err);
    struct wf_tx tx = wf_tx_begin(journal, err);
    tx.ok &= is_bare;
    const struct wf_value *runs = wf_tx_rows(
        &tx, &scratch,
        SQL("SELECT run, tenant, workflow, (SELECT name FROM runs WHERE runs.id = run) AS name"
            " FROM exchanges WHERE line = ? AND part = ''",
            SQL_TEXT(line)));
    for (size_t i = 0; tx.ok && i < wf_count(runs); i++) {
        const char *name = wf_get_text(runs->items[i], "name");
        if (name) {
            tx.ok = WF_FAIL(err, WF_ERR_CONFLICT, "run %s has just joined the conversation", name);
            wf_error_hint(err, "let it end, and try again");
        }
        remove_all_past(&tx, wf_get_int(runs->items[i], "run", 0));
    }
    const struct wf_value *first = wf_at(runs, 0);
    const int64_t run = wf_get_int(first, "run", 0);
    wf_tx_run(
        &tx,
        SQL("INSERT INTO exchanges(line, run, part, tenant, workflow, shown, run_name, created)"
            " VALUES (?, ?, '', ?, ?, '(half forgotten)', '', ?)",
            SQL_TEXT(line), SQL_INT(run), SQL_TEXT(wf_get_text(first, "tenant")),
            SQL_TEXT(wf_get_text(first, "workflow")), SQL_INT(wf_wall_ms())));
    const bool ok = wf_tx_commit(&tx, WF_SURVIVE_POWER_CUT) && wf_journal_scrub(journal, err) &&
                    wf_db_write(journal, SQL("DELETE FROM exchanges WHERE run = ?", SQL_INT(run)),
                                WF_SURVIVE_POWER_CUT, err);
    wf_arena_release(&scratch);
    return ok;
}
