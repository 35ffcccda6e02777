#include "journal/format_1.h"

#include "journal/db.h"

bool wf_format_1_is_marked(struct wf_journal *journal, int64_t run, bool *is_marked,
                           struct wf_error *err) {
    int64_t count;
    const bool ok = wf_db_number(
        journal, SQL("SELECT count(*) FROM notes WHERE run = ? AND key = '1:'", SQL_INT(run)),
        &count, err);
    *is_marked = count > 0;
    return ok;
}

bool wf_format_1_unmark(struct wf_journal *journal, int64_t run, struct wf_error *err) {
    return wf_db_write(journal, SQL("DELETE FROM notes WHERE run = ? AND key = '1:'", SQL_INT(run)),
                       WF_SURVIVE_KILL, err);
}

const struct wf_value *wf_format_1_calls(struct wf_journal *journal, struct wf_arena *arena,
                                         int64_t run, struct wf_call_key key, const char *attempt,
                                         struct wf_error *err) {
    return wf_db_rows(journal, arena,
                      SQL("SELECT max(id) AS id, substr(fingerprint, 3) AS fingerprint FROM calls"
                          " WHERE run = ? AND key = ? AND fingerprint GLOB '1:*' GROUP BY 2"
                          " ORDER BY max(epoch) DESC, max(attempt = ?) DESC, 1 DESC",
                          SQL_INT(run), SQL_TEXT(key.text), SQL_TEXT(attempt)),
                      err);
}

bool wf_format_1_refile_call(struct wf_journal *journal, int64_t run, struct wf_call_key key,
                             const char *old, const char *fingerprint, struct wf_error *err) {
    return wf_db_write(journal,
                       SQL("UPDATE calls SET fingerprint = ?4 WHERE run = ?1 AND key = ?2 AND"
                           " fingerprint = '1:' || ?3 AND NOT EXISTS (SELECT 1 FROM calls WHERE"
                           " run = ?1 AND key = ?2 AND fingerprint = ?4)",
                           SQL_INT(run), SQL_TEXT(key.text), SQL_TEXT(old), SQL_TEXT(fingerprint)),
                       WF_SURVIVE_KILL, err);
}

bool wf_format_1_refile_note(struct wf_journal *journal, int64_t run, struct wf_call_key old,
                             const char *value, struct wf_call_key key, struct wf_error *err) {
    return wf_db_write(journal,
                       SQL("INSERT OR IGNORE INTO notes(run, key, value) SELECT run, ?4, value FROM"
                           " notes WHERE run = ?1 AND key >= '1:' || ?2 AND key < '1:' || ?2 || '~'"
                           " AND value = coalesce(?3, value) LIMIT 1",
                           SQL_INT(run), SQL_TEXT(old.text), SQL_TEXT(value), SQL_TEXT(key.text)),
                       WF_SURVIVE_KILL, err);
}
