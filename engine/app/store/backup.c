#include "app/store/backup.h"

#include "app/state.h"

const struct wf_value *wf_app_back_up(struct wf_app *app, struct wf_arena *arena, const char *file,
                                      bool with_key, struct wf_error *err) {
    struct wf_journal *journal = wf_app_journal(app, false, err);
    if (journal)
        return wf_journal_back_up(journal, arena, file, with_key, err);
    if (err->kind == WF_ERR_NOT_FOUND)
        wf_error_hint(err, "--state names another state folder");
    return NULL;
}
