#include "journal/runs.h"

#include "base/clock.h"
#include "base/file.h"
#include "journal/conversations.h"
#include "journal/db.h"
#include "journal/once.h"
#include "journal/requests.h"
#include "journal/retention.h"
#include "journal/saved.h"
#include "journal/triggers.h"
#include "journal/twins.h"

#include <inttypes.h>
#include <locale.h>
#include <sched.h>
#include <wctype.h>

const char *const wf_run_status_names[WF_RUN_STATUS_COUNT] = {
    [WF_RUN_RUNNING] = "running",     [WF_RUN_SUCCEEDED] = "succeeded",
    [WF_RUN_FAILED] = "failed",       [WF_RUN_PARTIAL] = "partial",
    [WF_RUN_WAITING] = "waiting",     [WF_RUN_INTERRUPTED] = "interrupted",
    [WF_RUN_CANCELLED] = "cancelled",
};

static bool names_secret(const struct wf_sealer *sealer, const struct wf_value *by_path) {
    for (size_t i = 0; i < wf_count(by_path); i++) {
        const struct wf_str path = by_path->members[i].key;
        if (wf_hide_in_text(&sealer->masker, path).ptr != path.ptr)
            return true;
    }
    return false;
}

static void store_pins(struct wf_tx *tx, struct wf_arena *arena, const struct wf_run_record *run) {
    const struct wf_sealer sealer = wf_sealer_with(tx->journal, arena, run->secrets);
    const char *definition =
        wf_tx_store(tx, run->id, wf_db_pack_text(arena, wf_db_json(arena, run->definition)));
    const char *inputs = NULL, *settings = NULL;
    if (!run->is_masked) {
        const struct wf_value *env = wf_get(run->settings, "env");
        const struct wf_value *shown = wf_hide_in_value(&sealer.masker, env);
        shown = shown == env ? run->settings : wf_with(arena, run->settings, "env", shown);
        shown = names_secret(&sealer, wf_get(shown, "stale_files"))
                    ? wf_with(arena, shown, "stale_files", NULL)
                    : shown;
        inputs = wf_tx_store(tx, run->id, wf_db_pack(&sealer, run->inputs));
        settings = wf_tx_store(tx, run->id,
                               wf_db_pack_text(arena, wf_seal_as(&sealer, run->settings, shown)));
    }
    wf_tx_run(tx, SQL("UPDATE runs SET status = 'running', workflow = ?, definition = ?,"
                      " inputs = coalesce(?, inputs), settings = coalesce(?, settings),"
                      " rollback = ?, error = NULL, updated = ?,"
                      " served = served OR ? WHERE id = ?",
                      SQL_TEXT(run->workflow), SQL_TEXT(definition), SQL_TEXT(inputs),
                      SQL_TEXT(settings), SQL_TEXT(run->rollback), SQL_INT(wf_wall_ms()),
                      SQL_INT(run->served), SQL_INT(run->id)));
}

#define QUEUED                                                                                     \
    " FROM runs INDEXED BY runs_queued WHERE tenant = ?1 AND served AND status = 'running'"        \
    " AND (behind > cancelling) = 0"

static void check_queue_room(struct wf_tx *tx, struct wf_arena *arena,
                             const struct wf_run_record *run, int64_t limit) {
    /* Counting takes as long as the queue is. The span of its ids mostly says enough. */
    /* clang-format off */
    const struct wf_value *rows = wf_tx_rows(tx, arena, SQL(
        "SELECT CASE WHEN ?2 - (SELECT min(id)" QUEUED " AND cancelling = 0) < ?3 AND"
        " NOT EXISTS (SELECT 1" QUEUED " AND cancelling > 0) THEN 0"
        " ELSE (SELECT count(*)" QUEUED ") END AS queued",
        SQL_TEXT(run->tenant), SQL_INT(run->id), SQL_INT(limit)));
    /* clang-format on */
    if (!rows || wf_get_int(wf_at(rows, 0), "queued", 0) < limit)
        return;
    tx->ok = WF_FAIL(tx->err, WF_ERR_LIMIT,
                     "the queue is full: %" PRId64 " runs are active or queued", limit);
    wf_error_hint(tx->err, "try again later; the server's --max-queued sets the limit");
}

bool wf_journal_create_run(struct wf_journal *journal, struct wf_arena *arena,
                           struct wf_run_record *run, int64_t queue_limit, struct wf_run_lock *lock,
                           struct wf_error *err) {
    run->updated_ms = wf_wall_ms();
    run->created_ms = run->created_ms ? run->created_ms : run->updated_ms;
    struct wf_tx tx = wf_tx_begin(journal, err);
    const struct wf_value *last = wf_tx_rows(
        &tx, arena, (struct wf_sql){.text = "SELECT seq FROM sqlite_sequence WHERE name = 'runs'"});
    const struct wf_value *keyed =
        run->start_key ? wf_tx_rows(&tx, arena,
                                    SQL("SELECT name FROM runs WHERE tenant = ? AND start_key = ?",
                                        SQL_TEXT(run->tenant), SQL_TEXT(run->start_key)))
                       : NULL;
    if (wf_count(keyed))
        run->name = wf_get_text(wf_at(keyed, 0), "name");
    const struct wf_value *removed = wf_count(keyed) ? NULL : wf_tx_removed_run(&tx, arena, run);
    run->removed_request = wf_get_text(removed, "request");
    const char *given = run->name = removed ? wf_get_text(removed, "name") : run->name;
    const bool is_admitted =
        !removed && (!run->firing || wf_tx_admit_firing(&tx, arena, run->firing));
    /* A person may have chosen the name that would come next. */
    for (int64_t id = wf_get_int(wf_at(last, 0), "seq", 0) + 1; is_admitted && tx.ok && !run->id;
         id++) {
        run->name = given ? given : wf_format(arena, "r%" PRId64, id);
        run->id = wf_tx_insert(
            &tx, SQL("INSERT OR IGNORE INTO runs(id, tenant, name, uuid, workflow, status, request,"
                     " start_key, created, updated) VALUES (?, ?, ?, ?, '', '', ?, ?, ?, 0)",
                     SQL_INT(id), SQL_TEXT(run->tenant), SQL_TEXT(run->name), SQL_TEXT(run->uuid),
                     SQL_TEXT(run->request), SQL_TEXT(run->start_key), SQL_INT(run->created_ms)));
        if (given)
            break;
    }
    if (run->id) {
        if (run->served)
            check_queue_room(&tx, arena, run, queue_limit);
        store_pins(&tx, arena, run);
        wf_tx_join_lines(&tx, arena, run, queue_limit);
        wf_tx_enter_conversation(&tx, arena, run, false);
        if (!run->is_behind && run->status != WF_RUN_CANCELLED)
            wf_tx_overtake_twins(&tx, run, false);
        tx.ok = tx.ok && (run->served || wf_run_lock_take(journal, run->id, lock, err));
    }
    if (run->firing)
        wf_tx_record_firing(&tx, run->firing, run);
    return wf_tx_commit(&tx, run->served ? WF_SURVIVE_POWER_CUT : WF_SURVIVE_KILL);
}

#define HAS(table) "EXISTS (SELECT 1 FROM " table " WHERE run = runs.id)"
#define IS_SEALED(column) "instr(" STORED("runs.id", column) ", char(10))"

static bool find_run(struct wf_journal *journal, struct wf_arena *arena, const char *tenant,
                     const char *name, bool is_whole, struct wf_run_record *run,
                     struct wf_error *err) {
    /* clang-format off */
    const struct wf_value *rows = wf_db_rows(journal, arena, SQL(
        "SELECT id, tenant, name, uuid, workflow, request, status, cancelling, rollback, created,"
        " overtaken_by, updated, served, crashes, behind,"
        " CASE WHEN " HAS("events") " OR " HAS("calls") " OR " HAS("notes") " OR " HAS("secrets")
        " OR " HAS("files") " OR " IS_SEALED("inputs") " OR " IS_SEALED("settings")
        " THEN 0 ELSE 1 END AS blank,"
        " iif(?3 OR " STORED("runs.id", "definition") " GLOB '*\"call\":*',"
        STORED("runs.id", "definition") ", NULL) AS 'definition:json',"
        STORED("runs.id", "inputs") " AS 'inputs:json',"
        STORED("runs.id", "settings") " AS 'settings:json',"
        STORED("runs.id", "outputs") " AS 'outputs:json',"
        STORED("runs.id", "error") " AS 'error:json'"
        " FROM runs WHERE tenant = ?1 AND name = ?2", SQL_TEXT(tenant), SQL_TEXT(name),
        SQL_INT(is_whole)), err);
    /* clang-format on */
    const struct wf_value *row = wf_at(rows, 0);
    if (!row)
        return rows && WF_FAIL(err, WF_ERR_NOT_FOUND, "there is no run '%s'", name);
    const int status =
        wf_name_index(wf_get_text(row, "status"), wf_run_status_names, WF_RUN_STATUS_COUNT);
    *run = (struct wf_run_record){
        .id = wf_get_int(row, "id", 0),
        .tenant = wf_get_text(row, "tenant"),
        .name = wf_get_text(row, "name"),
        .uuid = wf_get_text(row, "uuid"),
        .workflow = wf_get_text(row, "workflow"),
        .request = wf_get_text(row, "request"),
        .status = status < 0 ? WF_RUN_INTERRUPTED : (enum wf_run_status)status,
        .definition = wf_get(row, "definition"),
        .inputs = wf_get(row, "inputs"),
        .settings = wf_get(row, "settings"),
        .outputs = wf_get(row, "outputs"),
        .error = wf_get(row, "error"),
        .is_masked = true,
        .is_blank = wf_get_int(row, "blank", 0) != 0,
        .cancelling = wf_get_int(row, "cancelling", 0) != 0,
        .served = wf_get_int(row, "served", 0) != 0,
        .crashes = wf_get_int(row, "crashes", 0),
        .is_behind = wf_get_int(row, "behind", 0) != 0,
        .overtaken_by = wf_get_text(row, "overtaken_by"),
        .rollback = wf_get_text(row, "rollback"),
        .created_ms = wf_get_int(row, "created", 0),
        .updated_ms = wf_get_int(row, "updated", 0),
    };
    return true;
}

bool wf_journal_find_run(struct wf_journal *journal, struct wf_arena *arena, const char *tenant,
                         const char *name, struct wf_run_record *run, struct wf_error *err) {
    return find_run(journal, arena, tenant, name, true, run, err);
}

bool wf_journal_find_run_to_report(struct wf_journal *journal, struct wf_arena *arena,
                                   const char *tenant, const char *name, struct wf_run_record *run,
                                   struct wf_error *err) {
    return find_run(journal, arena, tenant, name, false, run, err);
}

bool wf_journal_unmask_run(struct wf_journal *journal, struct wf_arena *arena,
                           struct wf_run_record *run, struct wf_error *err) {
    if (run->is_blank) {
        wf_secrets_take_new(run->secrets, arena);
        run->is_masked = false;
        return true;
    }
    /* clang-format off */
    const struct wf_value *rows = wf_db_rows(journal, arena, SQL(
        "SELECT " STORED("runs.id", "inputs") " AS 'inputs:whole',"
        STORED("runs.id", "settings") " AS 'settings:whole' FROM runs WHERE id = ?",
        SQL_INT(run->id)), err);
    /* clang-format on */
    if (!rows || (run->secrets && !wf_journal_load_secrets(journal, run->id, run->secrets, err)))
        return false;
    const struct wf_value *row = wf_at(rows, 0);
    run->inputs = wf_get(row, "inputs");
    const struct wf_value *whole = wf_get(row, "settings");
    run->settings = wf_with(arena, run->settings, "env", wf_get(whole, "env"));
    run->settings = wf_with(arena, run->settings, "stale_files", wf_get(whole, "stale_files"));
    run->is_masked = false;
    return true;
}

bool wf_journal_reopen_run(struct wf_journal *journal, const struct wf_run_record *run, bool edited,
                           struct wf_error *err) {
    struct wf_arena scratch = {0};
    struct wf_tx tx = wf_tx_begin(journal, err);
    store_pins(&tx, &scratch, run);
    wf_tx_rejoin_lines(&tx, &scratch, run, edited);
    if (edited) {
        wf_tx_enter_conversation(&tx, &scratch, run, true);
        wf_tx_run(&tx, SQL("DELETE FROM steps WHERE run = ?", SQL_INT(run->id)));
    }
    const bool ok = wf_tx_commit(&tx, WF_SURVIVE_KILL);
    wf_arena_release(&scratch);
    return ok;
}

static bool settle_requests(struct wf_tx *tx, struct wf_arena *arena, int64_t run,
                            const struct wf_value *awaited) {
    const char *ids = wf_db_json(arena, awaited);
    if (wf_tx_run(tx, SQL("UPDATE requests SET status = 'withdrawn' WHERE run = ? AND"
                          " status = 'pending' AND id NOT IN (SELECT value FROM json_each(?))",
                          SQL_INT(run), SQL_TEXT(ids))))
        wf_tx_run(tx, SQL("DELETE FROM listeners WHERE run = ? AND"
                          " request NOT IN (SELECT value FROM json_each(?))",
                          SQL_INT(run), SQL_TEXT(ids)));
    return wf_count(awaited) &&
           wf_count(wf_tx_rows(tx, arena,
                               SQL("SELECT 1 FROM requests WHERE status = 'decided' AND"
                                   " id IN (SELECT value FROM json_each(?)) LIMIT 1",
                                   SQL_TEXT(ids))));
}

bool wf_journal_end_run(struct wf_journal *journal, const struct wf_run_record *run,
                        const struct wf_value *awaited, bool *decided, struct wf_error *err) {
    struct wf_arena scratch = {0};
    const struct wf_sealer sealer = wf_sealer_with(journal, &scratch, run->secrets);
    const struct wf_masker result = {&scratch, run->secrets, WF_HIDE_IN_RESULTS};
    const struct wf_stored outputs =
        wf_db_pack_text(&scratch, wf_db_json(&scratch, wf_hide_in_value(&result, run->outputs)));
    const struct wf_stored error = wf_db_pack_text(&scratch, wf_masked_record(&sealer, run->error));
    struct wf_tx tx = wf_tx_begin(journal, err);
    *decided = awaited && settle_requests(&tx, &scratch, run->id, awaited) &&
               run->status == WF_RUN_WAITING;
    *decided |= run->status == WF_RUN_WAITING && wf_tx_take_waking(&tx, run->id);
    wf_tx_store(&tx, run->id, outputs);
    wf_tx_store(&tx, run->id, error);
    if (!*decided)
        wf_tx_run(&tx, SQL("UPDATE runs SET status = ?, outputs = ?, error = ?, rollback = ?,"
                           " crashes = 0, updated = ?, cancelling = cancelling AND ?1 <> "
                           "'succeeded' WHERE id = ?",
                           SQL_TEXT(wf_run_status_names[run->status]), SQL_TEXT(outputs.column),
                           SQL_TEXT(error.column), SQL_TEXT(run->rollback), SQL_INT(wf_wall_ms()),
                           SQL_INT(run->id)));
    if (run->status == WF_RUN_SUCCEEDED)
        wf_tx_overtake_twins(&tx, run, true);
    if (!*decided)
        wf_tx_settle_turns(&tx, &scratch, run, wf_count(awaited) > 0);
    if (run->state)
        wf_tx_save_state(&tx, &scratch, run);
    if (wf_text_equal(run->rollback, "succeeded")) {
        wf_tx_undo_once(&tx, run->id);
        wf_tx_undo_exchanges(&tx, run->id);
    }
    /* A cancel that came too late for this owner to see is left to the queue. */
    if (!run->cancelling)
        wf_tx_run(&tx, SQL("UPDATE runs SET status = 'running' WHERE id = ? AND served AND"
                           " cancelling AND status NOT IN ('succeeded', 'cancelled')",
                           SQL_INT(run->id)));
    const bool ok = wf_tx_commit(&tx, WF_SURVIVE_POWER_CUT);
    wf_arena_release(&scratch);
    return ok;
}

bool wf_journal_request_cancel(struct wf_journal *journal, int64_t run, struct wf_error *err) {
    return wf_db_write(
        journal,
        SQL("UPDATE runs SET cancelling = 1 WHERE id = ? AND status <> 'succeeded'", SQL_INT(run)),
        WF_SURVIVE_POWER_CUT, err);
}

bool wf_journal_is_cancelling(struct wf_journal *journal, int64_t run) {
    struct wf_arena scratch = {0};
    struct wf_error ignored;
    const bool cancelling = wf_count(
        wf_db_rows(journal, &scratch,
                   SQL("SELECT 1 FROM runs WHERE id = ? AND cancelling", SQL_INT(run)), &ignored));
    wf_arena_release(&scratch);
    return cancelling;
}

/* A LIKE pattern that the JSON of each match fits, so that the others need no parsing. It has the
 * longest piece of the search that both spell as it is. LIKE knows the cases of ASCII alone. */
static const char *sieve_for(struct wf_arena *arena, const char *search, bool is_ascii_only) {
    enum { LONGEST_PIECE = 200 };
    struct wf_str best = {"", 0};
    for (const char *start = search, *at = search; at && *at; at++) {
        if ((unsigned char)*at < ' ' || strchr("%\"\\", *at) || (is_ascii_only && *at & 0x80))
            start = at + 1;
        else if ((size_t)(at - start) >= best.len)
            best = (struct wf_str){start, (size_t)(at + 1 - start)};
    }
    return wf_format(arena, "%%%s%%",
                     best.len > LONGEST_PIECE ? "" : wf_strndup(arena, best.ptr, best.len));
}

/* A GLOB pattern for the search in any case; NULL where `lower` does as well. */
static const char *in_any_case(struct wf_arena *arena, const char *search) {
    enum { LONGEST_SEARCH = 1000 };
    struct wf_str rest = wf_str_of(search ? search : "");
    const locale_t locale = wf_ascii_length(rest) < rest.len && rest.len <= LONGEST_SEARCH
                                ? newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0)
                                : (locale_t)0;
    if (!locale)
        return NULL;
    struct wf_buf pattern = {0};
    bool has_cases = false;
    uint32_t c;
    for (size_t length; rest.len && (length = wf_utf8_decode(rest, &c));) {
        const uint32_t lower = towlower_l(c, locale), upper = towupper_l(c, locale);
        const bool is_set = lower != upper || c == '*' || c == '?' || c == '[';
        const uint32_t set[] = {'[', c, lower, upper, ']'};
        for (size_t i = 0; i < (is_set ? WF_COUNT(set) : 1); i++)
            wf_buf_put_character(&pattern, is_set ? set[i] : c);
        has_cases |= c >= 0x80 && lower != upper;
        rest = (struct wf_str){rest.ptr + length, rest.len - length};
    }
    freelocale(locale);
    const char *text = wf_buf_finish(&pattern, arena);
    return has_cases && !rest.len ? wf_format(arena, "*%s*", text) : NULL;
}

static const struct wf_value *list_runs_from(struct wf_journal *journal, struct wf_arena *arena,
                                             const struct wf_run_query *query, int64_t oldest_id,
                                             struct wf_error *err) {
    const char *pattern = in_any_case(arena, query->search);
#define SMALL(column) "iif(?10 AND " column " GLOB '{*', " column ", NULL)"
    /* clang-format off */
    return wf_db_rows(
        journal, arena,
        SQL("SELECT id, name AS run, workflow, status, served, behind, overtaken_by,"
            " created AS 'created:time',"
            " updated AS 'updated:time', (SELECT count(*) FROM requests WHERE"
            " requests.run = runs.id AND requests.status = 'pending' AND " WF_FOR_PEOPLE ")"
            " AS pending, " SMALL("inputs") " AS 'inputs:json', " SMALL("error") " AS 'error:json',"
            " json_extract(" SHOWN(STORED("runs.id", "settings")) ", '$.trigger')"
            " AS 'trigger:json' FROM runs"
            " WHERE tenant = ?1 AND id < ?2 AND id >= ?11 AND updated < ?3"
            " AND (?4 IS NULL OR status IN (SELECT value FROM json_each(?4)))"
            " AND (?6 IS NULL OR workflow = ?6) AND created >= ?7 AND created < ?8"
            " AND (?9 IS NULL OR name = ?9 OR"
            " iif(inputs GLOB '#*', " STORED("runs.id", "inputs") ", inputs) LIKE ?12 AND"
            " EXISTS (SELECT 1 FROM json_tree("
            SHOWN(STORED("runs.id", "inputs")) ") WHERE instr(lower(iif(type IN ('true', 'false'),"
            " type, atom)), lower(?9)) OR atom GLOB ?13))"
            " ORDER BY id DESC LIMIT ?5",
            SQL_TEXT(query->tenant), SQL_INT(query->before_id ? query->before_id : INT64_MAX),
            SQL_INT(query->updated_before_ms ? query->updated_before_ms : INT64_MAX),
            SQL_TEXT(wf_db_json(arena, query->statuses)), SQL_INT(query->limit),
            SQL_TEXT(query->workflow), SQL_INT(query->since_ms),
            SQL_INT(query->until_ms ? query->until_ms : INT64_MAX), SQL_TEXT(query->search),
            SQL_INT(query->with_detail), SQL_INT(oldest_id),
            SQL_TEXT(sieve_for(arena, query->search, pattern != NULL)), SQL_TEXT(pattern)),
        err);
    /* clang-format on */
#undef SMALL
}

/* No index serves a search, and no run can write during a query. So it goes a stretch at a time. */
const struct wf_value *wf_journal_list_runs(struct wf_journal *journal, struct wf_arena *arena,
                                            const struct wf_run_query *query,
                                            struct wf_error *err) {
    enum { STRETCH = 500 };
    if (!query->search && !query->since_ms && !query->until_ms)
        return list_runs_from(journal, arena, query, 0, err);
    struct wf_run_query rest = *query;
    struct wf_list_builder runs = {.arena = arena};
    do {
        int64_t oldest_id;
        if (!wf_db_number(journal,
                          SQL("SELECT id FROM runs WHERE tenant = ? AND id < ? ORDER BY id DESC"
                              " LIMIT 1 OFFSET ?",
                              SQL_TEXT(rest.tenant),
                              SQL_INT(rest.before_id ? rest.before_id : INT64_MAX),
                              SQL_INT(STRETCH)),
                          &oldest_id, err))
            return NULL;
        const struct wf_value *rows = list_runs_from(journal, arena, &rest, oldest_id, err);
        if (!rows)
            return NULL;
        wf_list_add_all(&runs, rows);
        rest.before_id = oldest_id;
        rest.limit -= (int64_t)rows->count;
        sched_yield();
    } while (rest.before_id && rest.limit);
    return wf_list_done(&runs);
}

bool wf_journal_delete_run(struct wf_journal *journal, int64_t run, bool keeps_ids,
                           struct wf_error *err) {
    static const char *const deletions[] = {
        "DELETE FROM steps WHERE run = ?",     "DELETE FROM events WHERE run = ?",
        "DELETE FROM files WHERE run = ?",     "DELETE FROM undos WHERE run = ?",
        "DELETE FROM artifacts WHERE run = ?", "DELETE FROM listeners WHERE run = ?",
        "DELETE FROM runs WHERE id = ?",
    };
    struct wf_arena scratch = {0};
    struct wf_tx tx = wf_tx_begin(journal, err);
    wf_tx_keep_ids(&tx, run, keeps_ids);
    wf_tx_forget_turns(&tx, &scratch, run);
    wf_tx_remove_past(&tx, &scratch, run);
    for (size_t i = 0; i < WF_COUNT(deletions); i++)
        wf_tx_run(&tx, SQL(deletions[i], SQL_INT(run)));
    const bool ok = wf_tx_commit(&tx, WF_SURVIVE_KILL) &&
                    wf_remove_tree(wf_run_folder(journal, &scratch, run), err);
    wf_arena_release(&scratch);
    return ok;
}
