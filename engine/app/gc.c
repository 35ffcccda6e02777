#include "app/state.h"
#include "base/clock.h"
#include "base/file.h"
#include "journal/history.h"

#include <sys/stat.h>

static int64_t database_bytes(struct wf_arena *arena, const struct wf_journal *journal) {
    static const char *const names[] = {"state.db", "state.db-wal"};
    int64_t bytes = 0;
    for (size_t i = 0; i < WF_COUNT(names); i++) {
        struct stat status;
        if (stat(wf_path_join(arena, wf_journal_folder(journal), names[i]), &status) == 0)
            bytes += status.st_size;
    }
    return bytes;
}

/* `*removed` stays false for a run that has an owner, or has changed since it was listed. */
static bool remove_run(struct wf_journal *journal, const struct wf_gc *gc,
                       const struct wf_value *listed, bool *removed, int64_t *freed,
                       struct wf_error *err) {
    const int64_t id = wf_get_int(listed, "id", 0);
    struct wf_run_lock lock;
    if (wf_run_owner(journal, id))
        return true;
    if (!wf_run_lock_take(journal, id, &lock, err))
        return err->kind == WF_ERR_CONFLICT;
    struct wf_arena scratch = {0};
    struct wf_run_record run;
    const struct wf_value *artifacts = wf_journal_artifacts(journal, &scratch, id, err);
    bool ok = artifacts && wf_journal_find_run(journal, &scratch, gc->tenant,
                                               wf_get_text(listed, "run"), &run, err);
    *removed = ok && wf_text_equal(wf_format_time(&scratch, run.updated_ms),
                                   wf_get_text(listed, "updated"));
    for (size_t i = 0; *removed && i < wf_count(artifacts); i++)
        *freed += wf_get_int(wf_at(artifacts, i), "bytes", 0);
    if (*removed && !gc->dry_run)
        ok = wf_journal_delete_run(journal, id, err);
    wf_arena_release(&scratch);
    wf_run_lock_release(&lock);
    return ok;
}

static bool collect(struct wf_journal *journal, const struct wf_gc *gc,
                    struct wf_list_builder *names, int64_t *freed, struct wf_error *err) {
    struct wf_arena *arena = names->arena;
    const struct wf_value *finished =
        WF_LIST_OF(arena, wf_string(arena, wf_run_status_names[WF_RUN_SUCCEEDED]),
                   wf_string(arena, wf_run_status_names[WF_RUN_CANCELLED]));
    const struct wf_run_query query = {.tenant = gc->tenant,
                                       .statuses = gc->unfinished ? NULL : finished,
                                       .updated_before_ms = wf_wall_ms() - gc->older_than_ms + 1,
                                       .limit = -1};
    const int64_t bytes_before = database_bytes(arena, journal);
    const struct wf_value *runs = wf_journal_list_runs(journal, arena, &query, err);
    for (size_t i = wf_count(runs); i-- > 0;) {
        bool removed = false;
        if (!remove_run(journal, gc, wf_at(runs, i), &removed, freed, err))
            return false;
        wf_list_add(names, removed ? wf_get(wf_at(runs, i), "run") : NULL);
    }
    if (!runs || gc->dry_run || names->count == 0)
        return runs != NULL;
    if (!wf_journal_compact(journal, err))
        return false;
    const int64_t bytes_after = database_bytes(arena, journal);
    *freed += bytes_before > bytes_after ? bytes_before - bytes_after : 0;
    return true;
}

const struct wf_value *wf_app_gc(struct wf_app *app, struct wf_arena *arena, const struct wf_gc *gc,
                                 struct wf_error *err) {
    struct wf_list_builder names = {.arena = arena};
    int64_t freed = 0;
    struct wf_journal *journal = wf_app_journal(app, false, err);
    if (journal ? !collect(journal, gc, &names, &freed, err) : err->kind != WF_ERR_NOT_FOUND)
        return NULL;
    return WF_OBJECT_OF(arena, {"runs", wf_list_done(&names)},
                        {"freed_bytes", wf_int(arena, freed)});
}
