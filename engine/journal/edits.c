#include "journal/edits.h"

#include "journal/db.h"
#include "journal/notes.h"

const struct wf_value *wf_journal_last_edit(struct wf_journal *journal, struct wf_arena *arena,
                                            int64_t run, struct wf_call_key key, const char *origin,
                                            struct wf_error *err) {
    return wf_db_rows(journal, arena,
                      SQL("SELECT name, value AS 'value:whole' FROM requests INDEXED BY"
                          " requests_by_key WHERE run = ? AND key = ? AND kind = 'approval' AND"
                          " decision = 'approve' AND value NOTNULL AND instr(fingerprint, ?) = 1"
                          " ORDER BY id DESC LIMIT 1",
                          SQL_INT(run), SQL_TEXT(key.text), SQL_TEXT(origin)),
                      err);
}

struct wf_call_key wf_editable_key(struct wf_arena *arena, struct wf_call_key key,
                                   const char *fingerprint) {
    return wf_key_named(arena, key, WF_NOTE_EDITABLE, fingerprint);
}

const struct wf_value *wf_journal_editable_call(struct wf_journal *journal, struct wf_arena *arena,
                                                const char *tenant, const char *request,
                                                struct wf_error *err) {
    const struct wf_value *rows =
        wf_db_rows(journal, arena,
                   SQL("SELECT run, key, fingerprint FROM requests WHERE tenant = ? AND name = ?",
                       SQL_TEXT(tenant), SQL_TEXT(request)),
                   err);
    const struct wf_value *row = wf_at(rows, 0), *call = NULL;
    if (!rows || (row && !wf_journal_note(
                             journal, arena, wf_get_int(row, "run", 0),
                             wf_editable_key(arena, (struct wf_call_key){wf_get_text(row, "key")},
                                             wf_get_text(row, "fingerprint")),
                             &call, err)))
        return NULL;
    if (!call)
        wf_error_set(err, WF_ERR_NOT_FOUND, "the call of %s is no longer stored", request);
    return call;
}
