#include "journal/triggers.h"

#include "base/digest.h"
#include "journal/db.h"

/* An editor or a deployment may take a file away for a moment. */
enum { BRIEF_ABSENCE_MS = 2000, KEY_DIGITS = 32 };

const char *const wf_fate_names[WF_FATE_COUNT] = {"accepted", "repeated", "filtered", "refused"};

#define HELD_BY                                                                                    \
    "(SELECT name FROM runs WHERE runs.id = last_run AND status IN ('running', 'waiting', "        \
    "'interrupted'))"

static const char all_rows[] =
    "SELECT id, tenant, workflow, folder, file, kind, name, subject, detail, position, paused,"
    " gone, " HELD_BY " AS held_by FROM triggers ORDER BY gone NOTNULL, gone DESC, id";

const struct wf_value *wf_journal_triggers(struct wf_journal *journal, struct wf_arena *arena,
                                           struct wf_error *err) {
    return wf_db_rows(journal, arena, (struct wf_sql){.text = all_rows}, err);
}

/* From the closest to the loosest. */
enum likeness { SAME, SAME_SUBJECT, RENAMED_WORKFLOW, SAME_KIND, LIKENESS_COUNT };

static bool is_like(const struct wf_value *stored, const struct wf_trigger_row *row,
                    const char *folder, enum likeness likeness) {
    if (!wf_text_equal(wf_get_text(stored, "tenant"), row->tenant) ||
        !wf_text_equal(wf_get_text(stored, "kind"), row->kind) ||
        (likeness < SAME_KIND && !wf_text_equal(wf_get_text(stored, "subject"), row->subject)))
        return false;
    if (likeness == RENAMED_WORKFLOW)
        return wf_text_equal(wf_get_text(stored, "file"), row->file) &&
               wf_text_equal(wf_get_text(stored, "folder"), folder);
    return wf_text_equal(wf_get_text(stored, "workflow"), row->workflow) &&
           (likeness != SAME || wf_text_equal(wf_get_text(stored, "detail"), row->detail));
}

static void match_rows(struct wf_arena *arena, const struct wf_value *stored,
                       struct wf_folder_triggers *found) {
    bool *is_taken = WF_NEW_ARRAY(arena, bool, wf_count(stored));
    for (enum likeness likeness = SAME; likeness < LIKENESS_COUNT; likeness++) {
        for (size_t i = 0; i < found->count; i++) {
            struct wf_trigger_row *row = &found->rows[i];
            for (size_t k = 0; !row->id && k < wf_count(stored); k++) {
                if (is_taken[k] || !is_like(stored->items[k], row, found->folder, likeness))
                    continue;
                is_taken[k] = true;
                row->id = wf_get_int(stored->items[k], "id", 0);
            }
        }
    }
}

bool wf_journal_match_triggers(struct wf_journal *journal, struct wf_folder_triggers *found,
                               struct wf_error *err) {
    struct wf_arena scratch = {0};
    const struct wf_value *stored = wf_journal_triggers(journal, &scratch, err);
    match_rows(&scratch, stored, found);
    wf_arena_release(&scratch);
    return stored != NULL;
}

static void store_row(struct wf_tx *tx, const struct wf_folder_triggers *found,
                      struct wf_trigger_row *row) {
    const int64_t id = wf_tx_insert(
        tx, SQL("INSERT INTO triggers(id, tenant, workflow, folder, file, kind, name, subject,"
                " detail, position) VALUES (nullif(?1, 0), ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)"
                " ON CONFLICT DO UPDATE SET workflow = ?3, folder = ?4, file = ?5, name = ?7,"
                " position = iif(subject <> ?8 OR gone < ?11, max(position, ?10), position),"
                " subject = ?8, detail = ?9, gone = NULL",
                SQL_INT(row->id), SQL_TEXT(row->tenant), SQL_TEXT(row->workflow),
                SQL_TEXT(found->folder), SQL_TEXT(row->file), SQL_TEXT(row->kind),
                SQL_TEXT(row->name), SQL_TEXT(row->subject), SQL_TEXT(row->detail),
                SQL_INT(row->position), SQL_INT(found->now_ms - BRIEF_ABSENCE_MS)));
    row->id = row->id ? row->id : id;
}

bool wf_journal_adopt_triggers(struct wf_journal *journal, struct wf_folder_triggers *found,
                               struct wf_error *err) {
    struct wf_arena scratch = {0};
    struct wf_list_builder ids = {.arena = &scratch};
    struct wf_tx tx = wf_tx_begin(journal, err);
    match_rows(&scratch, wf_tx_rows(&tx, &scratch, (struct wf_sql){.text = all_rows}), found);
    for (size_t i = 0; i < found->count; i++) {
        store_row(&tx, found, &found->rows[i]);
        wf_list_add(&ids, wf_int(&scratch, found->rows[i].id));
    }
    wf_tx_run(&tx, SQL("UPDATE triggers SET gone = NULL WHERE gone >= ? AND folder = ? AND"
                       " file IN (SELECT value FROM json_each(?))",
                       SQL_INT(found->now_ms - BRIEF_ABSENCE_MS), SQL_TEXT(found->folder),
                       SQL_TEXT(wf_db_json(&scratch, found->broken_files))));
    wf_tx_run(&tx, SQL("UPDATE triggers SET gone = ? WHERE folder = ? AND gone ISNULL AND"
                       " id NOT IN (SELECT value FROM json_each(?)) AND"
                       " file NOT IN (SELECT value FROM json_each(?))",
                       SQL_INT(found->now_ms), SQL_TEXT(found->folder),
                       SQL_TEXT(wf_db_json(&scratch, wf_list_done(&ids))),
                       SQL_TEXT(wf_db_json(&scratch, found->broken_files))));
    const bool ok = wf_tx_commit(&tx, WF_SURVIVE_POWER_CUT);
    wf_arena_release(&scratch);
    return ok;
}

bool wf_journal_pause_trigger(struct wf_journal *journal, int64_t id, bool paused, int64_t position,
                              struct wf_error *err) {
    return wf_db_write(journal,
                       SQL("UPDATE triggers SET paused = ?1, position = max(position, ?2)"
                           " WHERE id = ?3 AND paused <> ?1",
                           SQL_INT(paused), SQL_INT(paused ? 0 : position), SQL_INT(id)),
                       WF_SURVIVE_POWER_CUT, err);
}

static struct wf_digest stored_key(const char *key) {
    struct wf_digest digest = wf_digest_bytes(wf_str_of(key));
    digest.hex[KEY_DIGITS] = '\0';
    return digest;
}

static const char find_key[] = "SELECT run FROM fired WHERE key = ?";

bool wf_journal_has_firing(struct wf_journal *journal, const char *key) {
    struct wf_arena scratch = {0};
    const struct wf_digest digest = stored_key(key);
    const bool found = wf_count(
        wf_db_rows(journal, &scratch, SQL(find_key, SQL_TEXT(digest.hex)), &(struct wf_error){0}));
    wf_arena_release(&scratch);
    return found;
}

void wf_journal_remember_key(struct wf_journal *journal, const char *key) {
    const struct wf_digest digest = stored_key(key);
    wf_db_write(journal,
                SQL("INSERT OR IGNORE INTO fired(key, run) VALUES (?, '')", SQL_TEXT(digest.hex)),
                WF_SURVIVE_KILL, &(struct wf_error){0});
}

bool wf_tx_admit_firing(struct wf_tx *tx, struct wf_arena *arena, struct wf_firing *firing) {
    const struct wf_value *row =
        wf_at(wf_tx_rows(tx, arena,
                         SQL("SELECT position, paused, " HELD_BY " AS held_by FROM triggers"
                             " WHERE id = ?",
                             SQL_INT(firing->trigger))),
              0);
    if (firing->key) {
        const struct wf_digest digest = stored_key(firing->key);
        firing->run = wf_get_text(
            wf_at(wf_tx_rows(tx, arena, SQL(find_key, SQL_TEXT(digest.hex))), 0), "run");
    }
    if (firing->run || (firing->position && firing->position <= wf_get_int(row, "position", 0))) {
        firing->outcome = WF_FATE_REPEATED;
        firing->reason = NULL;
    } else if (firing->outcome == WF_FATE_ACCEPTED) {
        firing->is_paused = wf_get_int(row, "paused", 0) != 0;
        firing->is_held = firing->waits_for_last && wf_get(row, "held_by");
        if (firing->is_paused || firing->is_held) {
            firing->outcome = WF_FATE_REFUSED;
            firing->reason = "the trigger is paused";
        }
    }
    return firing->outcome == WF_FATE_ACCEPTED;
}

static void log_firing(struct wf_tx *tx, const struct wf_firing *firing) {
    const char *outcome = wf_fate_names[firing->outcome];
    wf_tx_run(tx, SQL("INSERT INTO deliveries(source, outcome, number, time, label, reason, run)"
                      " VALUES (?1, ?2, 1 + coalesce((SELECT max(number) FROM deliveries WHERE"
                      " source = ?1 AND outcome = ?2), 0), ?3, ?4, ?5, ?6)",
                      SQL_INT(firing->trigger), SQL_TEXT(outcome), SQL_INT(firing->now_ms),
                      SQL_TEXT(firing->label), SQL_TEXT(firing->reason), SQL_TEXT(firing->run)));
    wf_tx_run(tx,
              SQL("DELETE FROM deliveries WHERE source = ?1 AND outcome = ?2 AND number ="
                  " (SELECT max(number) FROM deliveries WHERE source = ?1 AND outcome = ?2) - ?3",
                  SQL_INT(firing->trigger), SQL_TEXT(outcome), SQL_INT(WF_KEPT_DELIVERIES)));
}

void wf_tx_record_firing(struct wf_tx *tx, struct wf_firing *firing,
                         const struct wf_run_record *run) {
    const bool has_run = run && run->id;
    /* That another server was first, or that it waits for its last run, is no news. */
    if (firing->position && (firing->outcome == WF_FATE_REPEATED || firing->is_held))
        return;
    firing->run = has_run ? run->name : firing->run;
    if (firing->position && !firing->is_paused)
        wf_tx_run(tx, SQL("UPDATE triggers SET position = ?, last_run = coalesce(nullif(?, 0),"
                          " last_run) WHERE id = ?",
                          SQL_INT(firing->position), SQL_INT(has_run ? run->id : 0),
                          SQL_INT(firing->trigger)));
    if (firing->position && has_run)
        wf_tx_run(tx, SQL("UPDATE runs SET first_signal = ? WHERE id = ? AND (SELECT kind FROM "
                          "triggers WHERE id = ?) = 'event'",
                          SQL_INT(firing->position), SQL_INT(run->id), SQL_INT(firing->trigger)));
    if (firing->key && has_run) {
        const struct wf_digest digest = stored_key(firing->key);
        wf_tx_run(tx, SQL("INSERT INTO fired(key, run) VALUES (?, ?)", SQL_TEXT(digest.hex),
                          SQL_TEXT(run->name)));
    }
    log_firing(tx, firing);
}

bool wf_journal_record_firing(struct wf_journal *journal, struct wf_arena *arena,
                              struct wf_firing *firing, struct wf_error *err) {
    struct wf_tx tx = wf_tx_begin(journal, err);
    wf_tx_admit_firing(&tx, arena, firing);
    wf_tx_record_firing(&tx, firing, NULL);
    /* The commit that a repeat vouches for may not have reached the disk yet. */
    return wf_tx_commit(&tx, firing->run ? WF_SURVIVE_POWER_CUT : WF_SURVIVE_KILL);
}

const struct wf_value *wf_journal_deliveries(struct wf_journal *journal, struct wf_arena *arena,
                                             struct wf_delivery_query query, struct wf_error *err) {
    return wf_db_rows(
        journal, arena,
        SQL("SELECT 't' || source AS 'trigger', workflow, kind, name, outcome, time AS 'time:time',"
            " label AS delivery, reason, run, (SELECT status FROM runs WHERE runs.tenant = ?1 AND"
            " runs.name = run) AS status FROM triggers CROSS JOIN deliveries ON source = id"
            " WHERE tenant = ?1 AND ?2 IN (0, id) AND (?3 ISNULL OR workflow = ?3) AND"
            " (?4 ISNULL OR instr(?4, outcome)) ORDER BY time DESC, number DESC LIMIT ?5",
            SQL_TEXT(query.tenant), SQL_INT(query.trigger), SQL_TEXT(query.workflow),
            SQL_TEXT(query.outcomes), SQL_INT(query.limit)),
        err);
}
