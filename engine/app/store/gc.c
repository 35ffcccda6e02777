#include "app/state.h"
#include "app/store/uploads.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/json.h"
#include "journal/calls.h"
#include "journal/history.h"
#include "journal/requests.h"

#include <sys/stat.h>

struct sweep {
    struct wf_journal *journal;
    const struct wf_gc *gc;
    struct wf_arena *arena;
    int64_t before_ms;
    struct wf_list_builder runs;
    int64_t uploads, freed_bytes;
};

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

/* Leaves a run that has an owner, or has changed since it was listed. */
static bool remove_run(struct sweep *sweep, const struct wf_value *listed, struct wf_error *err) {
    struct wf_journal *journal = sweep->journal;
    const int64_t id = wf_get_int(listed, "id", 0);
    struct wf_run_lock lock;
    if (wf_run_owner(journal, id))
        return true;
    if (!wf_run_lock_take(journal, id, &lock, err))
        return err->kind == WF_ERR_CONFLICT;
    struct wf_arena scratch = {0};
    struct wf_run_record run;
    const struct wf_value *artifacts = wf_journal_artifacts(journal, &scratch, id, err);
    bool ok = artifacts && wf_journal_find_run(journal, &scratch, sweep->gc->tenant,
                                               wf_get_text(listed, "run"), &run, err);
    const bool is_due = ok && wf_text_equal(wf_format_time(&scratch, run.updated_ms),
                                            wf_get_text(listed, "updated"));
    for (size_t i = 0; is_due && i < wf_count(artifacts); i++)
        sweep->freed_bytes += wf_get_int(wf_at(artifacts, i), "bytes", 0);
    wf_list_add(&sweep->runs, is_due ? wf_get(listed, "run") : NULL);
    if (is_due && !sweep->gc->dry_run)
        ok = wf_journal_delete_run(journal, id, err);
    wf_arena_release(&scratch);
    wf_run_lock_release(&lock);
    return ok;
}

static bool remove_runs(struct sweep *sweep, struct wf_error *err) {
    struct wf_journal *journal = sweep->journal;
    const struct wf_gc *gc = sweep->gc;
    struct wf_arena *arena = sweep->arena;
    const struct wf_value *finished =
        WF_LIST_OF(arena, wf_string(arena, wf_run_status_names[WF_RUN_SUCCEEDED]),
                   wf_string(arena, wf_run_status_names[WF_RUN_CANCELLED]));
    const struct wf_run_query query = {.tenant = gc->tenant,
                                       .statuses = gc->unfinished ? NULL : finished,
                                       .updated_before_ms = sweep->before_ms,
                                       .limit = -1};
    const int64_t bytes_before = database_bytes(arena, journal);
    const struct wf_value *runs = wf_journal_list_runs(journal, arena, &query, err);
    for (size_t i = wf_count(runs); i-- > 0;)
        if (!remove_run(sweep, wf_at(runs, i), err))
            return false;
    if (!runs || gc->dry_run || sweep->runs.count == 0)
        return runs != NULL;
    if (!wf_journal_compact(journal, err))
        return false;
    const int64_t bytes_after = database_bytes(arena, journal);
    sweep->freed_bytes += bytes_before > bytes_after ? bytes_before - bytes_after : 0;
    return true;
}

/* In its inputs, in a person's answer, or among the files of its calls. */
static bool find_named_uploads(const struct sweep *sweep, const char *name, struct wf_map *ids,
                               struct wf_error *err) {
    struct wf_arena scratch = {0};
    struct wf_run_record run;
    const struct wf_value *decisions =
        wf_journal_find_run(sweep->journal, &scratch, sweep->gc->tenant, name, &run, err)
            ? wf_journal_decisions(sweep->journal, &scratch, run.id, err)
            : NULL;
    const struct wf_value *files =
        decisions ? wf_journal_files(sweep->journal, &scratch, run.id, err) : NULL;
    if (files)
        wf_find_upload_ids(wf_json(&scratch, WF_LIST_OF(&scratch, run.inputs, decisions, files)),
                           ids);
    wf_arena_release(&scratch);
    return files || err->kind == WF_ERR_NOT_FOUND;
}

static bool find_needed_uploads(const struct sweep *sweep, struct wf_map *ids,
                                struct wf_error *err) {
    struct wf_map gone = {.arena = sweep->arena}; /* a dry run has left them in the journal */
    for (size_t i = 0; i < sweep->runs.count; i++)
        wf_map_entry(&gone, sweep->runs.items[i]->string);
    const struct wf_run_query all = {.tenant = sweep->gc->tenant, .limit = -1};
    const struct wf_value *runs = wf_journal_list_runs(sweep->journal, sweep->arena, &all, err);
    for (size_t i = 0; i < wf_count(runs); i++) {
        const char *name = wf_get_text(wf_at(runs, i), "run");
        if (!wf_map_find(&gone, wf_str_of(name)) && !find_named_uploads(sweep, name, ids, err))
            return false;
    }
    return runs != NULL;
}

static bool remove_uploads(struct sweep *sweep, struct wf_error *err) {
    struct wf_arena *arena = sweep->arena;
    const struct wf_gc *gc = sweep->gc;
    const char *tenants =
        gc->workdir ? gc->workdir
                    : wf_path_join(arena, wf_journal_folder(sweep->journal), WF_TENANTS_FOLDER);
    const struct wf_stored_uploads uploads =
        wf_list_uploads(arena, wf_path_join(arena, tenants, gc->tenant));
    struct wf_map needed = {.arena = arena};
    if (uploads.count && !find_needed_uploads(sweep, &needed, err))
        return false;
    for (size_t i = 0; i < uploads.count; i++) {
        const struct wf_stored_upload *upload = &uploads.items[i];
        if (upload->changed_ms >= sweep->before_ms || wf_map_find(&needed, wf_str_of(upload->id)))
            continue;
        if (!gc->dry_run && !wf_remove_tree(upload->folder, err))
            return false;
        sweep->uploads++;
        sweep->freed_bytes += upload->bytes;
    }
    return true;
}

const struct wf_value *wf_app_gc(struct wf_app *app, struct wf_arena *arena, const struct wf_gc *gc,
                                 struct wf_error *err) {
    struct sweep sweep = {.journal = wf_app_journal(app, false, err),
                          .gc = gc,
                          .arena = arena,
                          .before_ms = wf_wall_ms() - gc->older_than_ms + 1,
                          .runs.arena = arena};
    if (sweep.journal ? !remove_runs(&sweep, err) || (gc->uploads && !remove_uploads(&sweep, err))
                      : err->kind != WF_ERR_NOT_FOUND)
        return NULL;
    return WF_OBJECT_OF(arena, {"runs", wf_list_done(&sweep.runs)},
                        {"uploads", wf_int(arena, sweep.uploads)},
                        {"freed_bytes", wf_int(arena, sweep.freed_bytes)});
}
