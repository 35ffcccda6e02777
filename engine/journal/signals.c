#include "journal/signals.h"

#include "base/clock.h"
#include "base/digest.h"
#include "journal/settle.h"
#include "lang/schema/schema.h"

/* For senders that repeat themselves. */
enum { ALWAYS_KEPT_MS = 7 * 24 * 3600 * 1000 };

/* Without a key, it stands for any. */
static const char *topic_of(struct wf_arena *arena, const char *tenant, const char *name,
                            const char *key) {
    const struct wf_digest digest = wf_digest_value(
        WF_LIST_OF(arena, wf_string(arena, tenant), wf_string(arena, name), wf_string(arena, key)));
    return wf_strndup(arena, digest.hex, 32);
}

/* `signal` is {id, name, value, shown?}. Returns why the request cannot take it; or NULL, once it
 * has. */
static const char *offer(struct wf_tx *tx, struct wf_arena *arena, int64_t request,
                         const struct wf_value *detail, const struct wf_value *signal,
                         struct wf_secrets *secrets, bool through_server) {
    const struct wf_value *source = wf_get(detail, "schema");
    struct wf_error misfit;
    const struct wf_schema *schema =
        source ? wf_schema_load(arena, source, WF_SCHEMA_AUTHORED, &misfit) : NULL;
    if (schema && !wf_schema_check(schema, wf_or_null(wf_get(signal, "value")), "value", &misfit)) {
        const struct wf_sealer sealer = wf_sealer_with(tx->journal, arena, secrets);
        const bool is_sealed = wf_get(signal, "shown") &&
                               !wf_value_equal(wf_get(signal, "shown"), wf_get(signal, "value"));
        const char *why = is_sealed
                              ? "it holds a secret, so it is not quoted"
                              : wf_hide_in_string(&sealer.masker, wf_strdup(arena, misfit.message));
        wf_tx_run(tx, SQL("INSERT INTO events(run, time, type, step, data) SELECT run, ?,"
                          " 'warning', step, json_object('message', 'the event ' || ? ||"
                          " ' does not fit `returns`, so the wait goes on: ' || ?) FROM requests"
                          " WHERE id = ?",
                          SQL_INT(wf_wall_ms()), SQL_TEXT(wf_get_text(signal, "name")),
                          SQL_TEXT(why), SQL_INT(request)));
        return why;
    }
    wf_tx_run(tx,
              SQL("UPDATE requests SET status = 'decided', decision = 'event', decided = ?,"
                  " (signal, value, reason, decided_by) = (SELECT id, value, name, sent_by"
                  " FROM signals WHERE id = ?) WHERE id = ?",
                  SQL_INT(wf_wall_ms()), SQL_INT(wf_get_int(signal, "id", 0)), SQL_INT(request)));
    wf_tx_follow_decision(tx, request, through_server);
    return NULL;
}

void wf_tx_listen(struct wf_tx *tx, struct wf_arena *arena, int64_t id,
                  const struct wf_request *request) {
    const struct wf_value *events = wf_get(request->detail, "events");
    const struct wf_value *own =
        wf_at(wf_tx_rows(tx, arena,
                         SQL("SELECT r.tenant, due, first_signal FROM requests AS r JOIN runs ON "
                             "runs.id = run WHERE r.id = ?",
                             SQL_INT(id))),
              0);
    const char *tenant = wf_get_text(own, "tenant");
    for (size_t i = 0; own && i < wf_count(events); i++)
        wf_tx_run(tx, SQL("INSERT OR IGNORE INTO listeners(run, request, topic) VALUES (?, ?, ?)",
                          SQL_INT(request->run), SQL_INT(id),
                          SQL_TEXT(topic_of(arena, tenant, wf_get_text(events->items[i], "name"),
                                            wf_get_text(events->items[i], "key")))));
#define SENT(match)                                                                                \
    "SELECT s.id FROM json_each(?1) AS e CROSS JOIN signals AS s ON tenant = ?2 AND"               \
    " name = e.value ->> 'name' AND last_run >= iif(?6, 0, ?3) AND (last_run >= ?3 OR s.id > ?6) " \
    "AND time < ?4 AND " match
    /* clang-format off */
    const struct wf_value *sent = wf_tx_rows(tx, arena, SQL(
        SENT("s.key = e.value ->> 'key'") " UNION " SENT("true") " WHERE e.value ->> 'key' IS NULL"
        " EXCEPT SELECT value FROM json_each(?5) ORDER BY 1",
        SQL_TEXT(wf_db_json(arena, events)), SQL_TEXT(tenant), SQL_INT(request->run),
        SQL_INT(wf_get_int(own, "due", INT64_MAX)), SQL_TEXT(wf_db_json(arena, request->passed)),
        SQL_INT(wf_get_int(own, "first_signal", 0))));
    /* clang-format on */
#undef SENT
    bool is_taken = false;
    for (size_t i = 0; !is_taken && i < wf_count(sent); i++) {
        struct wf_arena scratch = {0};
        const struct wf_value *signal =
            wf_at(wf_tx_rows(tx, &scratch,
                             SQL("SELECT id, name, value AS 'value:whole', value AS 'shown:json'"
                                 " FROM signals WHERE id = ?",
                                 SQL_INT(wf_get_int(sent->items[i], "id", 0)))),
                  0);
        is_taken = !signal || !offer(tx, &scratch, id, request->detail, signal, NULL, false);
        wf_arena_release(&scratch);
    }
}

struct delivery {
    struct wf_list_builder woke, refused;
};

static void deliver(struct wf_tx *tx, struct wf_arena *arena, const struct wf_signal *signal,
                    int64_t id, int64_t now_ms, struct delivery *delivery) {
    const struct wf_value *sent =
        WF_OBJECT_OF(arena, {"id", wf_int(arena, id)}, {"name", wf_string(arena, signal->name)},
                     {"value", signal->value});
    /* clang-format off */
    const struct wf_value *waits = wf_tx_rows(tx, arena, SQL(
        "SELECT r.id, runs.name AS run FROM requests AS r JOIN runs ON runs.id = r.run WHERE r.id IN"
        " (SELECT request FROM listeners WHERE topic IN (?, ?)) AND +r.status = 'pending' AND"
        " (due IS NULL OR due > ?) ORDER BY r.id",
        SQL_TEXT(topic_of(arena, signal->tenant, signal->name, signal->key)),
        SQL_TEXT(topic_of(arena, signal->tenant, signal->name, NULL)), SQL_INT(now_ms)));
    /* clang-format on */
    struct wf_map woken = {.arena = arena};
    for (size_t i = 0; i < wf_count(waits); i++) {
        struct wf_arena scratch = {0};
        const int64_t request = wf_get_int(waits->items[i], "id", 0);
        const struct wf_value *run = wf_get(waits->items[i], "run");
        const struct wf_value *rows = wf_tx_rows(
            tx, &scratch,
            SQL("SELECT " STORED("r.run", "detail") " AS 'detail:json' FROM requests AS r"
                                                    " WHERE id = ?",
                SQL_INT(request)));
        const char *why = offer(tx, &scratch, request, wf_get(wf_at(rows, 0), "detail"), sent,
                                signal->secrets, signal->through_server);
        if (why)
            wf_list_add(&delivery->refused,
                        WF_OBJECT_OF(arena, {"run", run}, {"message", wf_string(arena, why)}));
        else if (!wf_map_entry(&woken, run->string)->number++)
            wf_list_add(&delivery->woke, run);
        wf_arena_release(&scratch);
    }
}

/* The one that was sent under the same idempotency key, or NULL. One that was removed has no value,
 * and one that was forgotten with a conversation has no key either. */
static const struct wf_value *find_first(struct wf_tx *tx, struct wf_arena *arena,
                                         const struct wf_signal *signal, const char *once) {
    const struct wf_value *first = wf_at(
        wf_tx_rows(tx, arena,
                   SQL("SELECT id, name, key, value AS 'value:whole', time FROM signals"
                       " WHERE tenant = ?1 AND once = ?2 UNION ALL SELECT request ->> 0, name,"
                       " request ->> 1, NULL, request ->> 2 FROM removed_runs"
                       " WHERE tenant = ?1 AND key = 'event:' || ?2",
                       SQL_TEXT(signal->tenant), SQL_TEXT(once))),
        0);
    const struct wf_value *value = wf_get(first, "value");
    if (first &&
        !(wf_text_equal(wf_get_text(first, "name"), signal->name) &&
          (!wf_get(first, "key") || wf_text_equal(wf_get_text(first, "key"), signal->key)) &&
          (!value || wf_value_equal(value, signal->value)))) {
        tx->ok = WF_FAIL(tx->err, WF_ERR_CONFLICT,
                         "that idempotency key was used for another event, a %s",
                         wf_get_text(first, "name"));
        wf_error_hint(tx->err, "give each event a key of its own");
    }
    return first;
}

const struct wf_value *wf_journal_signal(struct wf_journal *journal, struct wf_arena *arena,
                                         const struct wf_signal *signal, struct wf_error *err) {
    const struct wf_sealer sealer = wf_sealer_with(journal, arena, signal->secrets);
    const char *value = wf_seal(&sealer, signal->value);
    const struct wf_digest once = wf_digest_bytes(wf_str_of(signal->once ? signal->once : ""));
    struct delivery delivery = {{.arena = arena}, {.arena = arena}};
    struct wf_tx tx = wf_tx_begin(journal, err);
    const struct wf_value *first = signal->once ? find_first(&tx, arena, signal, once.hex) : NULL;
    int64_t id = wf_get_int(first, "id", 0);
    const int64_t time_ms = wf_get_int(first, "time", wf_wall_ms());
    if (!first) {
        id = wf_tx_insert(
            &tx, SQL("INSERT INTO signals(tenant, name, key, value, once, sent_by, time, last_run)"
                     " VALUES (?, ?, ?, ?, ?, ?, ?, coalesce((SELECT max(id) FROM runs), 0))",
                     SQL_TEXT(signal->tenant), SQL_TEXT(signal->name), SQL_TEXT(signal->key),
                     SQL_TEXT(value), SQL_TEXT(signal->once ? once.hex : NULL),
                     SQL_TEXT(signal->by), SQL_INT(time_ms)));
        deliver(&tx, arena, signal, id, time_ms, &delivery);
    }
    /* A repeat too: the first may not have reached the disk yet. */
    if (!wf_tx_commit(&tx, WF_SURVIVE_POWER_CUT))
        return NULL;
    return WF_OBJECT_OF(arena, {"id", wf_int(arena, id)}, {"name", wf_string(arena, signal->name)},
                        {"key", wf_string(arena, signal->key)},
                        {"time", wf_string(arena, wf_format_time(arena, time_ms))},
                        {"repeated", wf_bool(first != NULL)},
                        {"woke", wf_list_done(&delivery.woke)},
                        {"refused", wf_list_done(&delivery.refused)});
}

bool wf_journal_mark_signals(struct wf_journal *journal, const char *tenant, const char *name,
                             const struct wf_value *schema, struct wf_error *err) {
    struct wf_arena scratch = {0};
    const bool ok =
        wf_db_write(journal,
                    SQL("INSERT OR IGNORE INTO signal_schemas VALUES (?, ?, ?)", SQL_TEXT(tenant),
                        SQL_TEXT(name), SQL_TEXT(wf_db_json(&scratch, schema))),
                    WF_SURVIVE_KILL, err);
    wf_arena_release(&scratch);
    return ok;
}

const struct wf_value *wf_journal_signal_schemas(struct wf_journal *journal, struct wf_arena *arena,
                                                 const char *tenant, const char *name,
                                                 struct wf_error *err) {
    return wf_db_rows(
        journal, arena,
        SQL("SELECT schema AS 'schema:json' FROM signal_schemas WHERE tenant = ? AND name = ?",
            SQL_TEXT(tenant), SQL_TEXT(name)),
        err);
}

const struct wf_value *wf_journal_signals(struct wf_journal *journal, struct wf_arena *arena,
                                          struct wf_signal_query query, struct wf_error *err) {
    return wf_db_rows(journal, arena,
                      SQL("SELECT id, name, key, value AS 'value:whole', time AS 'time:time' FROM"
                          " signals NOT INDEXED WHERE id > ? AND tenant = ? AND name = ?"
                          " ORDER BY id LIMIT ?",
                          SQL_INT(query.after), SQL_TEXT(query.tenant), SQL_TEXT(query.name),
                          SQL_INT(query.limit)),
                      err);
}

bool wf_journal_last_signal(struct wf_journal *journal, int64_t *id, struct wf_error *err) {
    return wf_db_number(
        journal, (struct wf_sql){.text = "SELECT seq FROM sqlite_sequence WHERE name = 'signals'"},
        id, err);
}

const struct wf_value *wf_journal_taken_signals(struct wf_journal *journal, struct wf_arena *arena,
                                                int64_t run, struct wf_error *err) {
    return wf_db_rows(
        journal, arena,
        SQL("SELECT key, fingerprint, signal FROM requests WHERE run = ? AND signal NOT NULL",
            SQL_INT(run)),
        err);
}

bool wf_journal_forget_signals(struct wf_journal *journal, const char *tenant, int64_t before_ms,
                               struct wf_error *err) {
#define OF_OLD(statement)                                                                          \
    "WITH open(run, signal) AS MATERIALIZED (SELECT min(id), min(first_signal) FROM runs WHERE"    \
    " tenant = ?1 AND status IN ('running', 'waiting', 'interrupted', 'failed', 'partial'))"       \
    " " statement " FROM signals WHERE tenant = ?1 AND time < min(?2, ?3) AND"                     \
    " NOT EXISTS (SELECT 1 FROM open WHERE last_run >= run OR signals.id > signal)"                \
    " AND NOT EXISTS (SELECT 1 FROM triggers WHERE triggers.tenant = ?1 AND kind = 'event'"        \
    " AND subject = signals.name AND position < signals.id AND gone ISNULL)"
    static const char *const statements[] = {
        OF_OLD("INSERT OR IGNORE INTO removed_runs(tenant, key, name, request) SELECT tenant,"
               " 'event:' || once, name, json_array(id, key, time)") " AND once NOTNULL",
        OF_OLD("DELETE")};
#undef OF_OLD
    const int64_t kept_from_ms = wf_wall_ms() - ALWAYS_KEPT_MS;
    struct wf_tx tx = wf_tx_begin(journal, err);
    for (size_t i = 0; i < WF_COUNT(statements); i++)
        wf_tx_run(&tx,
                  SQL(statements[i], SQL_TEXT(tenant), SQL_INT(before_ms), SQL_INT(kept_from_ms)));
    return wf_tx_commit(&tx, WF_SURVIVE_KILL);
}
