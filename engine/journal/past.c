#include "journal/past.h"

#include "base/clock.h"
#include "base/json.h"
#include "journal/calls.h"
#include "journal/connection.h"
#include "journal/conversations.h"
#include "journal/db.h"

#include <stdlib.h>

/* Each message of a conversation reads all its earlier calls. So a row is not made a value, nothing
 * is parsed that the reader does not want, and the sorting moves only pointers. */
struct row {
    struct wf_past_attempt attempt; /* without its values */
    bool has_succeeded;
    struct wf_str args, output; /* their columns, where they came with the row */
};

struct rows {
    const struct wf_past_reader *reader;
    struct wf_arena arena;
    struct row **items;
    size_t count;
};

enum { NAME, ID, RUN, STEP, KEY, SHARED_KEY, UNANSWERED, STARTED, EFFECT, SUCCEEDED, ARGS, OUTPUT };

#define SELECT_PAST(values, from)                                                                  \
    "SELECT name, calls.id, calls.run, step, key, idempotency_key, unanswered, started,"           \
    " effect NOTNULL, status = 'succeeded', " values " FROM " from                                 \
    " AND kind = 'tool' AND (status = 'succeeded' OR unanswered OR ?)"                             \
    " AND NOT instr(key, '" WF_KEY_LOOKUP_SPELLING "')"

static struct wf_str copy_column(struct wf_arena *arena, sqlite3_stmt *from, int column) {
    const char *text = (const char *)sqlite3_column_text(from, column);
    const size_t length = (size_t)sqlite3_column_bytes(from, column);
    return (struct wf_str){text ? wf_strndup(arena, text, length) : NULL, length};
}

static void gather(void *context, sqlite3_stmt *from) {
    struct rows *rows = context;
    struct wf_arena *arena = &rows->arena;
    const struct wf_past_reader *reader = rows->reader;
    if (reader->wants &&
        !reader->wants(reader->context, (const char *)sqlite3_column_text(from, NAME)))
        return;
    struct row *row = WF_NEW(arena, struct row);
    *row = (struct row){
        .attempt = {.id = sqlite3_column_int64(from, ID),
                    .run = sqlite3_column_int64(from, RUN),
                    .tool = copy_column(arena, from, NAME).ptr,
                    .step = copy_column(arena, from, STEP).ptr,
                    .started = wf_format_time(arena, sqlite3_column_int64(from, STARTED)),
                    .key = {copy_column(arena, from, KEY).ptr},
                    .idempotency_key = copy_column(arena, from, SHARED_KEY).ptr,
                    .is_effect = sqlite3_column_int(from, EFFECT),
                    .is_unanswered = sqlite3_column_int(from, UNANSWERED)},
        .has_succeeded = sqlite3_column_int(from, SUCCEEDED),
        .args = copy_column(arena, from, ARGS),
        .output = copy_column(arena, from, OUTPUT)};
    WF_APPEND(arena, rows->items, rows->count, row);
}

static const struct wf_value *parse(struct wf_journal *journal, struct wf_arena *arena,
                                    struct wf_str column, struct wf_error *err) {
    if (!wf_unseal(journal, arena, true, &column, err))
        return NULL;
    const struct wf_value *value = wf_json_parse_record(arena, column, err);
    if (!value)
        wf_db_state_error(journal, err->message, err);
    return value;
}

static bool read_attempt(struct wf_journal *journal, const struct row *row,
                         const struct wf_past_reader *reader, struct wf_error *err) {
    struct wf_arena scratch = {0};
    struct wf_past_attempt attempt = row->attempt;
    attempt.args = row->args.ptr ? parse(journal, &scratch, row->args, err)
                                 : wf_journal_call_args(journal, &scratch, attempt.id, err);
    if (attempt.args && row->has_succeeded)
        attempt.output = row->output.ptr
                             ? parse(journal, &scratch, row->output, err)
                             : wf_journal_call_output(journal, &scratch, attempt.id, err);
    const bool ok = attempt.args && (attempt.output || !row->has_succeeded);
    if (ok)
        reader->take(reader->context, &attempt);
    wf_arena_release(&scratch);
    return ok;
}

static int by_id(const void *left, const void *right) {
    const int64_t a = (*(struct row *const *)left)->attempt.id;
    const int64_t b = (*(struct row *const *)right)->attempt.id;
    return (a > b) - (a < b);
}

static bool read_rows(struct wf_journal *journal, struct wf_sql sql,
                      const struct wf_past_reader *reader, struct wf_error *err) {
    struct rows rows = {.reader = reader};
    bool ok = wf_db_scan(journal, sql, gather, &rows, err);
    if (rows.count)
        qsort(rows.items, rows.count, sizeof(struct row *), by_id);
    for (size_t i = 0; ok && i < rows.count; i++)
        ok = read_attempt(journal, rows.items[i], reader, err);
    wf_arena_release(&rows.arena);
    return ok;
}

bool wf_journal_read_past(struct wf_journal *journal, int64_t run, int64_t only,
                          const struct wf_past_reader *reader, struct wf_error *err) {
    return read_rows(journal,
                     SQL(only ? SELECT_PAST("NULL, NULL", "calls WHERE id = ?")
                              : SELECT_PAST("NULL, NULL", "calls WHERE run = ?"),
                         SQL_INT(only ? only : run), SQL_INT(reader->wants_failures)),
                     reader, err);
}

#define SMALL_VALUES "iif(large_args ISNULL, args, NULL), iif(output GLOB '#*', NULL, output)"

bool wf_journal_read_other_past(struct wf_journal *journal, const char *line, int64_t run,
                                const struct wf_past_reader *reader, struct wf_error *err) {
    return read_rows(journal,
                     SQL(SELECT_PAST(SMALL_VALUES, WF_OF_OTHER_RUNS("calls")), SQL_TEXT(line),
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
