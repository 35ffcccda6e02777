#include "journal/past.h"

#include "journal/calls.h"
#include "journal/conversations.h"
#include "journal/db.h"

static bool read_attempt(struct wf_journal *journal, const struct wf_value *row,
                         const struct wf_past_reader *reader, struct wf_error *err) {
    struct wf_arena scratch = {0};
    const int64_t id = wf_get_int(row, "id", 0);
    const bool succeeded = wf_get_int(row, "succeeded", 0);
    const struct wf_value *args = wf_get(row, "args"), *output = wf_get(row, "output");
    const struct wf_past_attempt attempt = {
        .id = id,
        .run = wf_get_int(row, "run", 0),
        .tool = wf_get_text(row, "name"),
        .step = wf_get_text(row, "step"),
        .started = wf_get_text(row, "started"),
        .key = {wf_get_text(row, "key")},
        .idempotency_key = wf_get_text(row, "idempotency_key"),
        .is_effect = wf_get_int(row, "is_effect", 0),
        .is_unanswered = wf_get_int(row, "unanswered", 0),
        .args = args ? args : wf_journal_call_args(journal, &scratch, id, err),
        .output = !succeeded ? NULL
                  : output   ? output
                             : wf_journal_call_output(journal, &scratch, id, err)};
    const bool ok = attempt.args && (attempt.output || !succeeded);
    if (ok)
        reader->take(reader->context, &attempt);
    wf_arena_release(&scratch);
    return ok;
}

#define SELECT_PAST(columns, which)                                                                \
    "SELECT " columns                                                                              \
    "id, run, name, step, key, idempotency_key, unanswered, started AS 'started:time',"            \
    " effect NOTNULL AS is_effect, status = 'succeeded' AS succeeded FROM calls WHERE " which      \
    " AND kind = 'tool' AND (status = 'succeeded' OR unanswered OR ?)"                             \
    " AND NOT instr(key, '" WF_KEY_LOOKUP_SPELLING "') ORDER BY id"

static bool read_rows(struct wf_journal *journal, struct wf_sql sql,
                      const struct wf_past_reader *reader, struct wf_error *err) {
    struct wf_arena arena = {0};
    const struct wf_value *rows = wf_db_rows(journal, &arena, sql, err);
    bool ok = rows != NULL;
    for (size_t i = 0; ok && i < rows->count; i++)
        if (!reader->wants || reader->wants(reader->context, wf_get_text(rows->items[i], "name")))
            ok = read_attempt(journal, rows->items[i], reader, err);
    wf_arena_release(&arena);
    return ok;
}

bool wf_journal_read_past(struct wf_journal *journal, int64_t run, int64_t only,
                          const struct wf_past_reader *reader, struct wf_error *err) {
    return read_rows(journal,
                     SQL(only ? SELECT_PAST("", "id = ?") : SELECT_PAST("", "run = ?"),
                         SQL_INT(only ? only : run), SQL_INT(reader->wants_failures)),
                     reader, err);
}

/* Each message reads them all, so what is small comes with its row. */
#define SMALL_VALUES                                                                               \
    "iif(large_args ISNULL, args, NULL) AS 'args:whole', iif(output GLOB '#*', NULL, output) AS "  \
    "'output:whole', "

bool wf_journal_read_other_past(struct wf_journal *journal, const char *line, int64_t run,
                                const struct wf_past_reader *reader, struct wf_error *err) {
    return read_rows(journal,
                     SQL(SELECT_PAST(SMALL_VALUES, "run IN (" WF_OTHER_RUNS ")"), SQL_TEXT(line),
                         SQL_INT(run), SQL_INT(reader->wants_failures)),
                     reader, err);
}

const struct wf_value *wf_journal_answers(struct wf_journal *journal, struct wf_arena *arena,
                                          int64_t run, struct wf_error *err) {
    return wf_db_rows(journal, arena,
                      SQL("SELECT id, value AS 'value:whole', decided AS 'decided:time'"
                          " FROM requests WHERE run = ? AND kind = 'question'"
                          " AND decision = 'answer' ORDER BY requests.decided, id",
                          SQL_INT(run)),
                      err);
}
