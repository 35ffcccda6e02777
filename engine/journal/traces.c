#include "journal/traces.h"

#include "base/json.h"
#include "journal/db.h"
#include "journal/folder.h"
#include "journal/memories.h"

/* No note of a step has a key like it. */
#define TRACE_KEY "'trace'"

/* These three are of a row of `runs`. */
/* clang-format off */
#define MENTIONS                                                                                   \
    "(SELECT group_concat(text, ' ') FROM (SELECT " STORED("runs.id", "inputs") " AS text"         \
    " UNION ALL SELECT " STORED("runs.id", "args") " FROM requests WHERE run = runs.id"            \
    " UNION ALL SELECT value FROM requests WHERE run = runs.id"                                    \
    " UNION ALL SELECT path FROM files WHERE run = runs.id)"                                       \
    " WHERE instr(text, '" WF_UPLOADS_FOLDER "/'))"
/* An event without a key may be meant for many runs. */
#define EVENTS                                                                                     \
    "(SELECT json_group_array(id) FROM signals WHERE (id = runs.first_signal OR key <> '') AND"    \
    " id IN (SELECT runs.first_signal UNION SELECT signal FROM requests WHERE run = runs.id))"
#define TRACE                                                                                      \
    "json_object('mentions', " MENTIONS ", 'events', json(" EVENTS "), 'workdir',"                 \
    " (SELECT iif(shown ->> 'trusted', NULL, shown ->> 'workdir') FROM"                            \
    " (SELECT " SHOWN(STORED("runs.id", "settings")) " AS shown)))"
/* clang-format on */

#define OWN_RUNS "exchanges AS own WHERE line = ?1 AND part = ''"

const struct wf_value *wf_journal_upload_mentions(struct wf_journal *journal,
                                                  struct wf_arena *arena, const char *tenant,
                                                  struct wf_error *err) {
    return wf_db_rows(journal, arena,
                      SQL("SELECT name AS run, " MENTIONS " AS mentions FROM runs"
                          " WHERE tenant = ? AND mentions NOTNULL",
                          SQL_TEXT(tenant)),
                      err);
}

const struct wf_value *wf_journal_traces(struct wf_journal *journal, struct wf_arena *arena,
                                         const char *line, struct wf_error *err) {
    return wf_db_rows(journal, arena,
                      SQL("SELECT coalesce((SELECT " TRACE " FROM runs WHERE"
                          " runs.id = own.run), (SELECT value FROM notes WHERE run = own.run AND"
                          " key = " TRACE_KEY ")) AS 'trace:json' FROM " OWN_RUNS,
                          SQL_TEXT(line)),
                      err);
}

void wf_tx_leave_trace(struct wf_tx *tx, int64_t run) {
    wf_tx_run(tx, SQL("DELETE FROM notes WHERE run = ?", SQL_INT(run)));
    wf_tx_run(tx, SQL("INSERT INTO notes(run, key, value) SELECT id, " TRACE_KEY ", " TRACE
                      " AS trace FROM runs WHERE id = ? AND (trace ->> 'mentions' NOTNULL OR"
                      " json_array_length(trace, '$.events'))",
                      SQL_INT(run)));
}

/* Its sender's idempotency key stays in use, as that of any removed event does. */
static int64_t remove_events(struct wf_tx *tx, struct wf_arena *arena,
                             const struct wf_value *traces) {
#define OF_LISTED                                                                                  \
    " FROM signals WHERE id IN (SELECT value FROM json_each(?)) AND NOT EXISTS (SELECT 1 FROM"     \
    " triggers WHERE triggers.tenant = signals.tenant AND kind = 'event' AND"                      \
    " subject = signals.name AND position < signals.id AND gone ISNULL)"
    struct wf_list_builder ids = {.arena = arena};
    for (size_t i = 0; i < traces->count; i++)
        wf_list_add_all(&ids, wf_get(wf_get(traces->items[i], "trace"), "events"));
    const char *listed = wf_json(arena, wf_list_done(&ids));
    wf_tx_run(
        tx, SQL("INSERT OR IGNORE INTO removed_runs(tenant, key, name, request) SELECT tenant,"
                " 'event:' || once, name, json_array(id, NULL, time)" OF_LISTED " AND once NOTNULL",
                SQL_TEXT(listed)));
    return wf_tx_run(tx, SQL("DELETE" OF_LISTED, SQL_TEXT(listed)));
#undef OF_LISTED
}

/* A memory knows its run by name, and `--id` can give a removed run's name to another. */
static int64_t remove_memories(struct wf_tx *tx, struct wf_arena *arena, const char *tenant,
                               const char *line) {
    /* clang-format off */
    const struct wf_value *rows = wf_tx_rows(tx, arena, SQL(
        "SELECT DISTINCT m.id FROM memories AS m JOIN shelves ON shelves.id = shelf, " OWN_RUNS
        " AND shelves.tenant = ?2 AND m.run = run_name AND m.created >= own.created AND NOT EXISTS"
        " (SELECT 1 FROM runs WHERE runs.tenant = ?2 AND name = run_name AND runs.id > own.run AND"
        " runs.created <= m.created)", SQL_TEXT(line), SQL_TEXT(tenant)));
    /* clang-format on */
    for (size_t i = 0; i < wf_count(rows); i++)
        wf_tx_forget_memory(tx, arena, tenant, wf_get(rows->items[i], "id"));
    wf_tx_purge_memories(tx);
    return (int64_t)wf_count(rows);
}

const struct wf_value *wf_journal_remove_traces(struct wf_journal *journal, struct wf_arena *arena,
                                                const char *tenant, const char *line,
                                                const struct wf_value *traces,
                                                struct wf_error *err) {
    struct wf_tx tx = wf_tx_begin(journal, err);
    const int64_t events = remove_events(&tx, arena, traces);
    const int64_t memories = remove_memories(&tx, arena, tenant, line);
    wf_tx_run(&tx, SQL("UPDATE deliveries SET label = NULL WHERE source IN (SELECT id FROM triggers"
                       " WHERE tenant = ?2) AND run IN (SELECT run_name FROM " OWN_RUNS ")",
                       SQL_TEXT(line), SQL_TEXT(tenant)));
    return wf_tx_commit(&tx, WF_SURVIVE_KILL)
               ? WF_OBJECT_OF(arena, {"events", wf_int(arena, events)},
                              {"memories", wf_int(arena, memories)})
               : NULL;
}
