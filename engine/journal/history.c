#include "journal/history.h"

#include "base/clock.h"
#include "journal/db.h"

void wf_journal_step_started(struct wf_journal *journal, const struct wf_step_row *row) {
    wf_db_defer(journal,
                SQL_ROW(WF_ROW_OF_STEPS,
                        "INSERT INTO steps(run, path, kind, tool, status, started) VALUES"
                        " (?, ?, ?, ?, 'running', ?) ON CONFLICT DO UPDATE SET status = 'running',"
                        " error = NULL WHERE status <> 'succeeded'",
                        SQL_INT(row->run), SQL_TEXT(row->path), SQL_TEXT(row->kind),
                        SQL_TEXT(row->tool), SQL_INT(row->started_ms)));
}

void wf_journal_step_items(struct wf_journal *journal, const struct wf_step_row *row) {
    struct wf_arena scratch = {0};
    const struct wf_sealer sealer = wf_sealer_of(journal, &scratch, row->run);
    wf_db_defer(journal,
                SQL("UPDATE steps SET items = ? WHERE run = ? AND path = ? AND status = 'running'",
                    SQL_TEXT(wf_masked_record(&sealer, row->items)), SQL_INT(row->run),
                    SQL_TEXT(row->path)));
    wf_arena_release(&scratch);
}

#define FINISH_STEP(times)                                                                         \
    "INSERT INTO steps(run, path, kind, tool, status, attempts, decided_by, summary, error,"       \
    " items, output, started, ms) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO"   \
    " UPDATE SET status = excluded.status, attempts = excluded.attempts,"                          \
    " decided_by = excluded.decided_by, summary = excluded.summary, error = excluded.error,"       \
    " items = excluded.items, output = excluded.output, " times

void wf_journal_step_finished(struct wf_journal *journal, const struct wf_step_row *row) {
    struct wf_arena scratch = {0};
    const struct wf_sealer sealer = wf_sealer_of(journal, &scratch, row->run);
    const char *output = wf_db_defer_store(journal, row->run, wf_db_pack(&sealer, row->output));
    const char *text =
        !row->kept ? FINISH_STEP("started = excluded.started, ms = excluded.ms")
        : !row->is_outdated
            ? FINISH_STEP("ms = coalesce(ms, excluded.ms)")
            : FINISH_STEP("ms = coalesce(ms, excluded.ms) WHERE status <> 'succeeded'");
    wf_db_defer(journal,
                SQL_ROW(WF_ROW_OF_STEPS, text, SQL_INT(row->run), SQL_TEXT(row->path),
                        SQL_TEXT(row->kind), SQL_TEXT(row->tool), SQL_TEXT(row->status),
                        SQL_INT(row->attempts), SQL_TEXT(row->decided_by), SQL_TEXT(row->summary),
                        SQL_TEXT(wf_masked_record(&sealer, row->error)),
                        SQL_TEXT(wf_masked_record(&sealer, row->items)), SQL_TEXT(output),
                        SQL_INT(row->started_ms), SQL_INT(row->duration_ms)));
    wf_arena_release(&scratch);
}

void wf_journal_add_event(struct wf_journal *journal, int64_t run, const char *type,
                          const char *step, const struct wf_value *data) {
    struct wf_arena scratch = {0};
    wf_db_defer(journal,
                SQL_ROW(WF_ROW_OF_EVENTS,
                        "INSERT INTO events(run, time, type, step, data) VALUES (?, ?, ?, ?, ?)",
                        SQL_INT(run), SQL_INT(wf_wall_ms()), SQL_TEXT(type), SQL_TEXT(step),
                        SQL_TEXT(wf_db_json(&scratch, data))));
    wf_arena_release(&scratch);
}

const struct wf_value *wf_journal_steps(struct wf_journal *journal, struct wf_arena *arena,
                                        int64_t run, const char *unfinished, bool with_outputs,
                                        struct wf_error *err) {
    /* clang-format off */
    return wf_db_rows(journal, arena, SQL(
        "SELECT path AS id, kind, tool, iif(status = 'running', ?2, status) AS status,"
        " coalesce(attempts, 1) AS attempts, coalesce(decided_by, 'author') AS decided_by, summary,"
        " error AS 'error:json', started AS 'started:time', coalesce(ms, 0) AS ms,"
        " json_remove(items, '$.each') AS 'items:json', iif(?3, items -> 'each', NULL) AS 'each:json',"
        " iif(?3, " STORED("?1", "output") ", NULL) AS 'output:json'"
        " FROM steps WHERE run = ?1 ORDER BY steps.id",
        SQL_INT(run), SQL_TEXT(unfinished), SQL_INT(with_outputs)), err);
    /* clang-format on */
}

const struct wf_value *wf_journal_events(struct wf_journal *journal, struct wf_arena *arena,
                                         int64_t run, int64_t after, int64_t limit,
                                         struct wf_error *err) {
    return wf_journal_step_events(journal, arena, run, NULL, after, limit, err);
}

const struct wf_value *wf_journal_step_events(struct wf_journal *journal, struct wf_arena *arena,
                                              int64_t run, const char *step, int64_t after,
                                              int64_t limit, struct wf_error *err) {
    const struct wf_value *rows = wf_db_rows(
        journal, arena,
        SQL("SELECT id AS seq, time AS 'time:time', type, step, data AS 'data:json'"
            " FROM events WHERE run = ?1 AND id > ?2 AND (?4 IS NULL OR instr(step, ?4) = 1"
            " AND substr(step, length(?4) + 1, 1) IN ('', '/', '[', '#')) ORDER BY id LIMIT ?3",
            SQL_INT(run), SQL_INT(after), SQL_INT(limit > 0 ? limit : -1), SQL_TEXT(step)),
        err);
    struct wf_list_builder events = {.arena = arena};
    for (size_t i = 0; i < wf_count(rows); i++) {
        struct wf_object_builder event = {.arena = arena};
        wf_object_put_all(&event, wf_with(arena, wf_at(rows, i), "data", NULL));
        wf_object_put_all(&event, wf_get(wf_at(rows, i), "data"));
        wf_list_add(&events, wf_object_done(&event));
    }
    return rows ? wf_list_done(&events) : NULL;
}

/* A replay warns again of the same things. */
const struct wf_value *wf_journal_warnings(struct wf_journal *journal, struct wf_arena *arena,
                                           int64_t run, struct wf_error *err) {
    return wf_db_rows(journal, arena,
                      SQL("SELECT step, json_extract(data, '$.message') AS message,"
                          " json_extract(data, '$.hint') AS hint FROM events WHERE run = ? AND"
                          " type = 'warning' GROUP BY step, data ORDER BY min(id) LIMIT 100",
                          SQL_INT(run)),
                      err);
}

const struct wf_value *wf_journal_refusals(struct wf_journal *journal, struct wf_arena *arena,
                                           int64_t run, struct wf_error *err) {
    return wf_db_rows(journal, arena,
                      SQL("SELECT step, data ->> 'tool' AS tool, data -> 'args' AS 'args:json',"
                          " data ->> 'rule' AS rule, data ->> 'message' AS message,"
                          " data ->> 'hint' AS hint, data -> 'saw' AS 'saw:json' FROM events"
                          " WHERE run = ? AND type = 'refusal' ORDER BY id LIMIT 100",
                          SQL_INT(run)),
                      err);
}

const struct wf_value *wf_journal_artifacts(struct wf_journal *journal, struct wf_arena *arena,
                                            int64_t run, struct wf_error *err) {
    return wf_db_rows(
        journal, arena,
        SQL("SELECT " PATH_AS("path", "json") ", step, bytes FROM artifacts WHERE run = ?"
                                              " ORDER BY ltrim(artifacts.path, '\"')",
            SQL_INT(run)),
        err);
}

const char *wf_journal_artifact_path(struct wf_journal *journal, struct wf_arena *arena,
                                     int64_t run, const char *shown, struct wf_error *err) {
    const struct wf_value *rows =
        wf_db_rows(journal, arena,
                   SQL("SELECT path AS 'path:whole' FROM artifacts WHERE run = ?1 AND"
                       " path > ?2 || char(10) AND path < ?2 || char(11)",
                       SQL_INT(run), SQL_TEXT(wf_db_json(arena, wf_string(arena, shown)))),
                   err);
    return !rows ? NULL : rows->count ? wf_get_text(rows->items[0], "path") : shown;
}
