#include "app/state.h"
#include "app/store/uploads.h"
#include "base/clock.h"
#include "base/file.h"
#include "journal/folder.h"
#include "journal/history.h"
#include "journal/retention.h"
#include "journal/signals.h"

#include <sys/stat.h>
#include <unistd.h>

struct sweep {
    struct wf_app *app;
    struct wf_journal *journal;
    const struct wf_gc *gc;
    struct wf_arena *arena;
    int64_t before_ms;
    struct wf_list_builder runs;
    int64_t uploads, freed_bytes, failed_kept;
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

static bool has_no_owner(const struct sweep *sweep, int64_t id, const char *name,
                         struct wf_error *err) {
    const long long owner = wf_run_owner(sweep->journal, id);
    if (!owner)
        return true;
    wf_error_set(err, WF_ERR_CONFLICT, "run %s is still running: process %lld owns it", name,
                 owner);
    wf_error_hint(err, "end it first: wfrun cancel %s", name);
    return false;
}

/* Leaves a run that has changed since it was listed. WF_ERR_CONFLICT when it has an owner. */
static bool remove_run(struct sweep *sweep, const struct wf_value *listed, struct wf_error *err) {
    struct wf_journal *journal = sweep->journal;
    const int64_t id = wf_get_int(listed, "id", 0);
    const char *name = wf_get_text(listed, "run"), *updated = wf_get_text(listed, "updated");
    struct wf_run_lock lock;
    if (!has_no_owner(sweep, id, name, err) || !wf_run_lock_take(journal, id, &lock, err))
        return false;
    struct wf_arena scratch = {0};
    struct wf_run_record run;
    const struct wf_value *artifacts = wf_journal_artifacts(journal, &scratch, id, err);
    bool ok =
        artifacts && wf_journal_find_run(journal, &scratch, sweep->gc->tenant, name, &run, err);
    if (ok && (!updated || wf_text_equal(wf_format_time(&scratch, run.updated_ms), updated))) {
        for (size_t i = 0; i < artifacts->count; i++)
            sweep->freed_bytes += wf_get_int(artifacts->items[i], "bytes", 0);
        wf_list_add(&sweep->runs, wf_get(listed, "run"));
        ok = sweep->gc->dry_run || wf_journal_delete_run(journal, id, false, err);
    }
    wf_arena_release(&scratch);
    wf_run_lock_release(&lock);
    return ok;
}

/* [{id, run}], in reverse, as list_old has them. */
static const struct wf_value *list_named(const struct sweep *sweep, struct wf_error *err) {
    struct wf_list_builder runs = {.arena = sweep->arena};
    struct wf_map seen = {.arena = sweep->arena};
    bool ok = true;
    for (size_t i = sweep->gc->runs->count; ok && i-- > 0;) {
        const struct wf_value *name = sweep->gc->runs->items[i];
        struct wf_arena scratch = {0};
        struct wf_run_record run;
        ok = wf_app_find_run(sweep->app, &scratch, sweep->gc->tenant, wf_text(name), &run, err) &&
             has_no_owner(sweep, run.id, run.name, err);
        if (ok && !wf_map_entry(&seen, name->string)->number++)
            wf_list_add(&runs, WF_OBJECT_OF(sweep->arena, {"id", wf_int(sweep->arena, run.id)},
                                            {"run", name}));
        wf_arena_release(&scratch);
    }
    return ok ? wf_list_done(&runs) : NULL;
}

static bool has_status(const struct wf_value *listed, enum wf_run_status status) {
    return wf_text_equal(wf_get_text(listed, "status"), wf_run_status_names[status]);
}

static const struct wf_value *list_old(struct sweep *sweep, struct wf_error *err) {
    const struct wf_run_query query = {
        .tenant = sweep->gc->tenant, .updated_before_ms = sweep->before_ms, .limit = -1};
    const struct wf_value *all = wf_journal_list_runs(sweep->journal, sweep->arena, &query, err);
    if (!all || sweep->gc->unfinished)
        return all;
    struct wf_list_builder runs = {.arena = sweep->arena};
    for (size_t i = 0; i < all->count; i++) {
        const struct wf_value *run = all->items[i];
        const bool has_failed = has_status(run, WF_RUN_FAILED) || has_status(run, WF_RUN_PARTIAL);
        bool goes = false;
        if ((!has_failed || sweep->gc->failed) &&
            !wf_journal_may_remove(sweep->journal, wf_get_int(run, "id", 0), sweep->before_ms,
                                   &goes, err))
            return NULL;
        if (goes)
            wf_list_add(&runs, run);
        sweep->failed_kept += has_failed && !goes;
    }
    return wf_list_done(&runs);
}

static bool remove_runs(struct sweep *sweep, struct wf_error *err) {
    const struct wf_gc *gc = sweep->gc;
    const struct wf_value *runs = gc->runs ? list_named(sweep, err) : list_old(sweep, err);
    if (!runs)
        return false;
    const int64_t bytes_before = database_bytes(sweep->arena, sweep->journal);
    for (size_t i = runs->count; i-- > 0;)
        if (!remove_run(sweep, runs->items[i], err) && (gc->runs || err->kind != WF_ERR_CONFLICT))
            return false;
    if (!gc->dry_run && !gc->runs &&
        !wf_journal_forget_signals(sweep->journal, gc->tenant, sweep->before_ms, err))
        return false;
    if (gc->dry_run || sweep->runs.count == 0)
        return true;
    if (!wf_journal_compact(sweep->journal, err))
        return false;
    const int64_t bytes_after = database_bytes(sweep->arena, sweep->journal);
    sweep->freed_bytes += bytes_before > bytes_after ? bytes_before - bytes_after : 0;
    return true;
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
    /* A dry run has left its runs in the journal. */
    const struct wf_value *gone = wf_list(arena, sweep->runs.items, sweep->runs.count);
    if (uploads.count && !wf_find_needed_uploads(sweep->journal, gc->tenant, gone, &needed, err))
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
    struct sweep sweep = {.app = app,
                          .journal = wf_app_journal(app, false, err),
                          .gc = gc,
                          .arena = arena,
                          .before_ms = wf_wall_ms() - gc->older_than_ms + 1,
                          .runs.arena = arena};
    const bool removes = sweep.journal && !gc->dry_run;
    const int lock = removes ? wf_removal_lock_take(sweep.journal, WF_TO_REMOVE, err) : -1;
    if (removes && lock < 0)
        return NULL;
    const bool ok = sweep.journal || gc->runs
                        ? remove_runs(&sweep, err) && (!gc->uploads || remove_uploads(&sweep, err))
                        : err->kind == WF_ERR_NOT_FOUND;
    if (removes)
        close(lock);
    if (!ok)
        return NULL;
    return WF_OBJECT_OF(arena, {"runs", wf_list_done(&sweep.runs)},
                        {"uploads", wf_int(arena, sweep.uploads)},
                        {"freed_bytes", wf_int(arena, sweep.freed_bytes)},
                        {"failed_kept", wf_int(arena, sweep.failed_kept)});
}
