#include "journal/calls.h"

#include "base/clock.h"
#include "journal/arguments.h"

#include <assert.h>

enum { LARGEST_PAGE_BYTES = 4 << 20 };

static const char *const status_names[WF_CALL_STATUS_COUNT] = {
    [WF_CALL_STARTED] = "started",   [WF_CALL_SUCCEEDED] = "succeeded",
    [WF_CALL_FAILED] = "failed",     [WF_CALL_INTERRUPTED] = "interrupted",
    [WF_CALL_IN_DOUBT] = "in_doubt", [WF_CALL_ABANDONED] = "abandoned",
};

static enum wf_durability durability(bool durable) {
    return durable ? WF_SURVIVE_POWER_CUT : WF_SURVIVE_KILL;
}

static struct wf_tx begin_tx(struct wf_journal *journal, bool durable, struct wf_error *err) {
    return durable ? wf_tx_begin(journal, err) : wf_tx_begin_light(journal, err);
}

bool wf_journal_begin_call(struct wf_journal *journal, const struct wf_intent *intent, int64_t *id,
                           struct wf_error *err) {
    assert(!intent->effect || (intent->durable && intent->idempotency_key && intent->allowed_by));
    struct wf_arena scratch = {0};
    const struct wf_sealer sealer = wf_sealer_of(journal, &scratch, intent->run);
    const struct wf_packed_args packed = wf_args_pack(&sealer, intent->args, intent->is_model);
    const char *files = wf_count(intent->files) ? wf_seal(&sealer, intent->files) : NULL;
    const char *remote = wf_db_json(&scratch, intent->remote);
    struct wf_tx tx = begin_tx(journal, intent->durable, err);
    wf_args_store(&tx, intent->run, &packed);
    *id = wf_tx_insert(
        &tx,
        SQL("INSERT INTO calls(run, key, step, kind, name, fingerprint, epoch, attempt, effect,"
            " idempotent, idempotency_key, allowed_by, args, large_args, files, remote, status,"
            " started, unanswered) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,"
            " 'started', ?, ?9 NOTNULL)",
            SQL_INT(intent->run), SQL_TEXT(intent->key.text), SQL_TEXT(intent->step),
            SQL_TEXT(intent->is_model ? "model" : "tool"), SQL_TEXT(intent->name),
            SQL_TEXT(intent->fingerprint), SQL_INT(intent->epoch), SQL_TEXT(intent->attempt),
            SQL_TEXT(intent->effect), SQL_INT(intent->idempotent),
            SQL_TEXT(intent->idempotency_key), SQL_TEXT(intent->allowed_by), SQL_TEXT(packed.small),
            SQL_TEXT(packed.large), SQL_TEXT(files), SQL_TEXT(remote), SQL_INT(wf_wall_ms())));
    const bool ok = wf_tx_commit(&tx, durability(intent->durable));
    wf_arena_release(&scratch);
    return ok;
}

static void record_files(struct wf_tx *tx, const struct wf_sealer *sealer,
                         const struct wf_call_end *end) {
    struct wf_map taken = {.arena = sealer->masker.arena};
    for (size_t i = 0; i < wf_count(end->files); i++) {
        const struct wf_value *file = wf_at(end->files, i);
        const char *path = wf_seal_path(sealer, wf_get(file, "path"), 0, NULL);
        wf_tx_run(tx, SQL("INSERT OR REPLACE INTO files(run, path, version, call, is_data)"
                          " VALUES (?, ?, ?, ?, ?)",
                          SQL_INT(end->run), SQL_TEXT(path), SQL_TEXT(wf_get_text(file, "version")),
                          SQL_INT(end->id), SQL_INT(wf_get_bool(file, "is_data", false))));
    }
    for (size_t i = 0; i < wf_count(end->artifacts); i++) {
        const struct wf_value *artifact = wf_at(end->artifacts, i);
        const char *path =
            wf_seal_path(sealer, wf_get(artifact, "path"), strlen(end->folder) + 1, &taken);
        wf_tx_run(tx,
                  SQL("INSERT OR REPLACE INTO artifacts(tenant, run, path, step, bytes)"
                      " SELECT tenant, run, ?, step, ? FROM calls JOIN runs ON runs.id = run"
                      " WHERE calls.id = ?",
                      SQL_TEXT(path), SQL_INT(wf_get_int(artifact, "bytes", 0)), SQL_INT(end->id)));
    }
}

bool wf_journal_end_call(struct wf_journal *journal, const struct wf_call_end *end,
                         struct wf_error *err) {
    assert(end->status != WF_CALL_STARTED);
    assert(end->status != WF_CALL_SUCCEEDED || (!end->error && !end->unanswered));
    struct wf_arena scratch = {0};
    const struct wf_sealer sealer = wf_sealer_of(journal, &scratch, end->run);
    const struct wf_stored output = wf_db_pack(&sealer, end->output);
    const char *error = wf_masked_record(&sealer, end->error);
    const char *summary = wf_shown_summary(&sealer.masker, end->summary, end->output);
    struct wf_tx tx = begin_tx(journal, end->durable, err);
    wf_tx_store_output(&tx, end->run, output);
    wf_tx_run(&tx, SQL("UPDATE calls SET status = ?, epoch = ?, summary = ?,"
                       " output = coalesce(?, output), error = ?, input_tokens = ?,"
                       " output_tokens = ?, cost = ?, ended = coalesce(ended, ?),"
                       " unanswered = ? WHERE id = ? AND status <> 'succeeded'",
                       SQL_TEXT(status_names[end->status]), SQL_INT(end->epoch), SQL_TEXT(summary),
                       SQL_TEXT(output.column), SQL_TEXT(error), SQL_INT(end->input_tokens),
                       SQL_INT(end->output_tokens), SQL_REAL(end->cost), SQL_INT(wf_wall_ms()),
                       SQL_INT(end->unanswered), SQL_INT(end->id)));
    record_files(&tx, &sealer, end);
    const bool ok = wf_tx_commit(&tx, durability(end->durable));
    wf_arena_release(&scratch);
    return ok;
}

#define SELECT_ATTEMPTS                                                                            \
    "SELECT id, status, fingerprint, attempt, idempotency_key, allowed_by, epoch, idempotent,"     \
    " key, effect, unanswered,"                                                                    \
    " error AS 'error:json', files AS 'files:whole', remote AS 'remote:json' FROM calls "

static bool read_attempts(struct wf_arena *arena, const struct wf_value *rows,
                          struct wf_attempts *attempts) {
    struct wf_attempt *items = WF_NEW_ARRAY(arena, struct wf_attempt, wf_count(rows));
    for (size_t i = 0; i < wf_count(rows); i++) {
        const struct wf_value *row = wf_at(rows, i);
        const int status =
            wf_name_index(wf_get_text(row, "status"), status_names, WF_CALL_STATUS_COUNT);
        items[i] = (struct wf_attempt){
            .id = wf_get_int(row, "id", 0),
            .status = status < 0 ? WF_CALL_STARTED : (enum wf_call_status)status,
            .fingerprint = wf_get_text(row, "fingerprint"),
            .attempt = wf_get_text(row, "attempt"),
            .idempotency_key = wf_get_text(row, "idempotency_key"),
            .allowed_by = wf_get_text(row, "allowed_by"),
            .epoch = wf_get_int(row, "epoch", 0),
            .key = {wf_get_text(row, "key")},
            .effect = wf_get_text(row, "effect"),
            .unanswered = wf_get_int(row, "unanswered", 0) != 0,
            .idempotent = wf_get_int(row, "idempotent", 0) != 0,
            .error = wf_get(row, "error"),
            .files = wf_get(row, "files"),
            .remote = wf_get(row, "remote"),
        };
    }
    *attempts = (struct wf_attempts){items, wf_count(rows)};
    return rows != NULL;
}

bool wf_journal_attempts(struct wf_journal *journal, struct wf_arena *arena, int64_t run,
                         struct wf_call_key key, struct wf_attempts *attempts,
                         struct wf_error *err) {
    const struct wf_sql sql = SQL(SELECT_ATTEMPTS "WHERE run = ? AND key = ? ORDER BY id",
                                  SQL_INT(run), SQL_TEXT(key.text));
    return read_attempts(arena, wf_db_rows(journal, arena, sql, err), attempts);
}

bool wf_journal_attempt(struct wf_journal *journal, struct wf_arena *arena, int64_t id,
                        struct wf_attempt *attempt, struct wf_error *err) {
    struct wf_attempts found;
    if (!read_attempts(
            arena,
            wf_db_rows(journal, arena, SQL(SELECT_ATTEMPTS "WHERE id = ?", SQL_INT(id)), err),
            &found))
        return false;
    if (!found.count) /* of a run that was removed, and known by now not to have happened */
        return WF_FAIL(err, WF_ERR_NOT_FOUND, "there is no such call");
    *attempt = found.items[0];
    return true;
}

const struct wf_value *wf_journal_call_output(struct wf_journal *journal, struct wf_arena *arena,
                                              int64_t id, struct wf_error *err) {
    const struct wf_value *rows =
        wf_db_rows(journal, arena,
                   /* Not STORED, whose subquery would hold the text twice. */
                   SQL("SELECT coalesce(data, output) AS 'output:whole' FROM calls LEFT JOIN blobs"
                       " ON blobs.run = calls.run AND hash = output WHERE calls.id = ?",
                       SQL_INT(id)),
                   err);
    return rows ? wf_or_null(wf_get(wf_at(rows, 0), "output")) : NULL;
}

const struct wf_value *wf_journal_artifacts_in(struct wf_journal *journal, struct wf_arena *arena,
                                               int64_t run, const char *folder,
                                               struct wf_error *err) {
    return wf_db_rows(
        journal, arena,
        SQL("WITH folder(text) AS (VALUES (?2), (rtrim(json_quote(?2), '\"')))"
            " SELECT " PATH_AS(
                "path", "whole") " FROM folder CROSS JOIN artifacts"
                                 " WHERE run = ?1 AND path > text || '/' AND path < text || '0'"
                                 " ORDER BY artifacts.path",
            SQL_INT(run), SQL_TEXT(folder)),
        err);
}

#define ARGUMENT_COLUMNS(ending)                                                                   \
    "run, kind, args AS 'args:" ending "', large_args AS 'large_args:json'"

static const struct wf_value *unpack(struct wf_journal *journal, struct wf_arena *arena,
                                     struct wf_map *blobs, struct wf_map *given,
                                     const struct wf_value *row, bool is_whole,
                                     struct wf_error *err) {
    const struct wf_args_source source = {journal, wf_get_int(row, "run", 0), blobs,
                                          given,   wf_get_int(row, "id", 0),  is_whole};
    return wf_args_unpack(&source, arena, wf_get(row, "args"), wf_get(row, "large_args"),
                          wf_text_equal(wf_get_text(row, "kind"), "model"), err);
}

const struct wf_value *wf_journal_call_args(struct wf_journal *journal, struct wf_arena *arena,
                                            int64_t id, struct wf_error *err) {
    const struct wf_value *rows = wf_db_rows(
        journal, arena,
        SQL("SELECT " ARGUMENT_COLUMNS("whole") " FROM calls WHERE id = ?", SQL_INT(id)), err);
    struct wf_map blobs = {.arena = arena};
    return rows ? unpack(journal, arena, &blobs, NULL, wf_at(rows, 0), true, err) : NULL;
}

const struct wf_value *wf_journal_shown_args(struct wf_journal *journal, struct wf_arena *arena,
                                             int64_t id, struct wf_error *err) {
    const struct wf_value *rows = wf_db_rows(
        journal, arena,
        SQL("SELECT " ARGUMENT_COLUMNS("json") " FROM calls WHERE id = ?", SQL_INT(id)), err);
    struct wf_map blobs = {.arena = arena};
    return rows ? unpack(journal, arena, &blobs, NULL, wf_at(rows, 0), false, err) : NULL;
}

#define IS_LOOKUP "instr(key, '" WF_KEY_LOOKUP_SPELLING "')"

bool wf_journal_last_call(struct wf_journal *journal, int64_t run, struct wf_call_key within,
                          enum wf_call_set set, int64_t *id, struct wf_error *err) {
#define LAST_CALL                                                                                  \
    "SELECT max(id) FROM calls INDEXED BY calls_by_key WHERE run = ?1 AND " KEY_WITHIN("?2")
    static const char *const queries[] = {
        [WF_CALLS_ALL] = LAST_CALL,
        [WF_CALLS_OF_MODELS] = LAST_CALL " AND kind = 'model'",
        [WF_CALLS_ANSWERED] = LAST_CALL " AND kind = 'model' AND status = 'succeeded'",
        [WF_CALLS_OF_BODY] = LAST_CALL " AND substr(key, length(?2) + 1) GLOB '/[^@]*'",
        [WF_CALLS_THAT_HAD_EFFECT] = LAST_CALL " AND effect NOTNULL AND status = 'succeeded'",
    };
    return wf_db_number(journal, SQL(queries[set], SQL_INT(run), SQL_TEXT(within.text)), id, err);
}

bool wf_journal_count_allowed(struct wf_journal *journal, int64_t run, const char *tool,
                              const char *allowed_by, int64_t *count, struct wf_error *err) {
    return wf_db_number(journal,
                        SQL("SELECT count(DISTINCT key || fingerprint) FROM calls"
                            " WHERE run = ? AND name = ? AND allowed_by = ?",
                            SQL_INT(run), SQL_TEXT(tool), SQL_TEXT(allowed_by)),
                        count, err);
}

const struct wf_value *wf_journal_usage(struct wf_journal *journal, struct wf_arena *arena,
                                        int64_t run, struct wf_error *err) {
    return wf_at(
        wf_db_rows(journal, arena,
                   SQL("SELECT count(*) FILTER (WHERE kind = 'model' AND status = 'succeeded')"
                       " AS model_calls, coalesce(sum(input_tokens), 0) AS input_tokens,"
                       " coalesce(sum(output_tokens), 0) AS output_tokens,"
                       " round(total(cost), 9) AS cost,"
                       " count(*) FILTER (WHERE kind = 'tool' AND NOT " IS_LOOKUP ") AS tool_calls"
                       " FROM calls WHERE run = ?",
                       SQL_INT(run)),
                   err),
        0);
}

const struct wf_value *wf_journal_effect_times(struct wf_journal *journal, struct wf_arena *arena,
                                               int64_t run, struct wf_error *err) {
    return wf_db_rows(journal, arena,
                      SQL("SELECT started, max(coalesce(ended, started)) OVER (ORDER BY started)"
                          " AS until FROM calls WHERE run = ? AND effect NOTNULL ORDER BY started",
                          SQL_INT(run)),
                      err);
}

const struct wf_value *wf_journal_files(struct wf_journal *journal, struct wf_arena *arena,
                                        int64_t run, bool is_whole, struct wf_error *err) {
    /* clang-format off */
#define SELECT_FILES(ending)                                                                       \
    "SELECT " PATH_AS("path", ending) ", version, call, is_data, call < (SELECT max(id) FROM calls"\
    " WHERE run = ?1 AND effect IS NOT NULL AND status <> 'failed') AS before_effect"              \
    ", (SELECT started FROM calls WHERE id = call) AS started"                                     \
    " FROM files WHERE run = ?1 ORDER BY call"
    /* clang-format on */
    const struct wf_value *rows =
        wf_db_rows(journal, arena,
                   SQL(is_whole ? SELECT_FILES("whole") : SELECT_FILES("json"), SQL_INT(run)), err);
    /* A path is stored anew once another part of it is known to be a secret. */
    struct wf_object_builder by_path = {.arena = arena};
    for (size_t i = 0; i < wf_count(rows); i++)
        wf_object_put(&by_path, wf_get_text(rows->items[i], "path"), rows->items[i]);
    const struct wf_value *latest = wf_object_done(&by_path);
    struct wf_list_builder files = {.arena = arena};
    for (size_t i = 0; i < latest->count; i++)
        wf_list_add(&files, latest->members[i].value);
    return rows ? wf_list_done(&files) : NULL;
}

static const struct wf_value *present_call(struct wf_arena *arena, const struct wf_value *row,
                                           const struct wf_value *args,
                                           const struct wf_value *output) {
    const bool model = wf_text_equal(wf_get_text(row, "kind"), "model");
    return WF_OBJECT_OF(
        arena, {"id", wf_get(row, "id")}, {"step", wf_get(row, "step")},
        {"kind", wf_get(row, "kind")}, {model ? "model" : "tool", wf_get(row, "name")},
        {"status", wf_get(row, "shown")},
        {"retried", wf_get_int(row, "retried", 0) ? wf_bool(true) : NULL},
        {"lookup", wf_get_int(row, "lookup", 0) ? wf_bool(true) : NULL},
        {"started", wf_get(row, "started")}, {"ms", wf_or_null(wf_get(row, "ms"))},
        {model ? "request" : "args", args}, {"summary", wf_get(row, "summary")},
        {model ? "reply" : "output", output}, {"error", wf_get(row, "error")},
        {"allowed_by", wf_get(row, "allowed_by")},
        {"input_tokens", model ? wf_int(arena, wf_get_int(row, "input_tokens", 0)) : NULL},
        {"output_tokens", model ? wf_int(arena, wf_get_int(row, "output_tokens", 0)) : NULL});
}

const struct wf_value *wf_journal_list_calls(struct wf_journal *journal, struct wf_arena *arena,
                                             int64_t run, struct wf_call_query query,
                                             bool *has_more, struct wf_error *err) {
    /* clang-format off */
    const struct wf_value *rows = wf_db_rows(journal, arena, SQL(
        "SELECT " ARGUMENT_COLUMNS("json") ", id, step, name, started AS 'started:time',"
        " ended - started AS ms, error AS 'error:json', allowed_by,"
        " iif(status IN ('interrupted', 'abandoned'), 'failed', status) AS shown, summary,"
        " status <> 'succeeded' AND EXISTS (SELECT 1 FROM calls AS later INDEXED BY calls_by_key"
        " WHERE later.run = ?1 AND later.key = calls.key AND later.id > calls.id) AS retried,"
        " " IS_LOOKUP " AS lookup,"
        " input_tokens, output_tokens FROM calls WHERE id IN (SELECT id FROM calls"
        " INDEXED BY calls_by_key WHERE run = ?1 AND id > ?3 AND (?2 IS NULL OR"
        " instr(step, ?2) = 1 AND substr(step, length(?2) + 1, 1) IN ('', '/', '[', '#'))"
        " ORDER BY id LIMIT ?4) ORDER BY id", SQL_INT(run), SQL_TEXT(query.step),
        SQL_INT(query.after), SQL_INT(query.limit ? query.limit + 1 : -1)), err);
    /* clang-format on */
    struct wf_list_builder calls = {.arena = arena};
    struct wf_map blobs = {.arena = arena}, given = {.arena = arena};
    const size_t full_at = arena->bytes + LARGEST_PAGE_BYTES;
    while (calls.count < wf_count(rows) &&
           !(query.limit && (calls.count == (size_t)query.limit || arena->bytes > full_at))) {
        const struct wf_value *row = wf_at(rows, calls.count);
        const struct wf_value *args =
            unpack(journal, arena, &blobs, query.is_brief ? &given : NULL, row, false, err);
        const struct wf_value *outputs = wf_db_rows(
            journal, arena,
            SQL("SELECT " STORED("calls.run", "output") " AS 'output:json' FROM calls WHERE id = ?",
                SQL_INT(wf_get_int(row, "id", 0))),
            err);
        if (!args || !outputs)
            return NULL;
        wf_list_add(&calls, present_call(arena, row, args, wf_get(wf_at(outputs, 0), "output")));
    }
    if (has_more)
        *has_more = calls.count < wf_count(rows);
    return rows ? wf_list_done(&calls) : NULL;
}

const struct wf_value *wf_journal_call_keys(struct wf_journal *journal, struct wf_arena *arena,
                                            int64_t run, struct wf_error *err) {
    return wf_db_rows(journal, arena,
                      SQL("SELECT id, key, epoch, attempt, status, idempotent FROM calls"
                          " WHERE run = ? ORDER BY id",
                          SQL_INT(run)),
                      err);
}
