#include "app/service.h"

#include "app/runs/owned.h"
#include "base/disk.h"
#include "base/file.h"
#include "journal/folder.h"
#include "journal/history.h"
#include "journal/queue.h"

const char *wf_app_serve(struct wf_app *app, const struct wf_service *given, struct wf_error *err) {
    struct wf_arena *arena = &app->arena;
    struct wf_journal *journal = wf_app_journal(app, true, err);
    if (!journal || !wf_server_lock_take(journal, &app->server_lock, err))
        return NULL;
    const char *state = wf_journal_folder(journal);
    struct wf_service *service = WF_NEW(arena, struct wf_service);
    *service = *given;
    service->tenants = given->tenants ? wf_strdup(arena, given->tenants)
                                      : wf_path_join(arena, state, WF_TENANTS_FOLDER);
    app->service = service;
    /* The secrets' folder too, since only what exists can be closed to a tool. */
    if (!wf_make_folders(service->tenants, given->tenants ? 0777 : 0700, err) ||
        !wf_make_folders(wf_path_join(arena, state, WF_SECRETS_FOLDER), 0700, err))
        return NULL;
    wf_state_make_private(arena, state);
    wf_journal_lengthen_log(journal);
    return wf_journal_enqueue_interrupted(journal, NULL, err) ? service->tenants : NULL;
}

struct wf_journal *wf_app_served_journal(struct wf_app *app) {
    return app->journal;
}

struct wf_journal *wf_app_stored_journal(struct wf_app *app, struct wf_error *err) {
    return wf_app_journal(app, false, err);
}

bool wf_app_check_health(struct wf_app *app, struct wf_error *err) {
    const char *const folders[] = {wf_journal_folder(app->journal), app->service->tenants};
    for (size_t i = 0; i < WF_COUNT(folders); i++) {
        struct statvfs disk;
        if (statvfs(folders[i], &disk) != 0)
            return wf_file_error(err, "reach", folders[i]);
        /* Well below the reserve, so that no tenant's uploads or tools can bring this about. */
        if (wf_disk_free(&disk) < wf_disk_reserve(&disk) / 4)
            return WF_FAIL(err, WF_ERR_STATE, "the disk of '%s' is full, or nearly", folders[i]);
    }
    return wf_journal_try_write(app->journal, err);
}

const struct wf_value *wf_app_queue(struct wf_app *app, struct wf_arena *arena, int64_t limit,
                                    struct wf_error *err) {
    return wf_journal_queue(app->journal, arena, limit, err);
}

bool wf_app_has_owner(struct wf_app *app, const struct wf_value *queued) {
    return wf_run_owner(app->journal, wf_get_int(queued, "id", 0)) != 0;
}

static bool prepare_claimed(struct wf_owned_run *owned, const struct wf_resume *resume,
                            struct wf_error *err) {
    const struct wf_run_record *record = &owned->record;
    const bool keeps_crashing = record->crashes >= WF_CRASHES_TO_SET_ASIDE;
    const bool rolls_back =
        wf_text_equal(record->rollback, "running") || wf_text_equal(record->rollback, "waiting");
    if (record->cancelling && (keeps_crashing || !rolls_back))
        return wf_owned_prepare_cancel(owned, true, err);
    if (keeps_crashing) {
        wf_error_set(err, WF_ERR_LIMIT,
                     "the run was set aside: the server crashed or was killed %d times in a row "
                     "while executing it, and it made no progress in between",
                     WF_CRASHES_TO_SET_ASIDE);
        wf_error_hint(
            err,
            "it may be the cause, so look at the server's log and memory; then try it again "
            "with `wfrun resume %s`, or end it with `wfrun cancel %s`",
            record->name, record->name);
        return false;
    }
    if (!wf_journal_set_crashes(owned->journal, record->id, record->crashes + 1, err))
        return false;
    /* Events ride the commit before any call's, so a run without them has not begun. */
    const struct wf_value *events =
        record->is_blank ? wf_empty_list()
                         : wf_journal_events(owned->journal, &owned->arena, record->id, 0, 1, err);
    if (!events || !wf_owned_prepare_resume(owned, resume, NULL, err))
        return false;
    owned->resumed = events->count > 0;
    return true;
}

void wf_owned_set_aside(struct wf_owned_run *owned, const struct wf_error *fault) {
    struct wf_error ignored; /* the run then stays in the queue */
    /* A fault is no crash. */
    wf_journal_set_crashes(owned->journal, owned->record.id, owned->record.crashes, &ignored);
    /* In this order, since loading it may be what crashes. */
    const struct wf_value *error = wf_error_to_value(&owned->arena, fault);
    if (fault->kind != WF_ERR_STATE &&
        wf_journal_set_aside(owned->journal, owned->record.id, error, &ignored))
        wf_owned_tell_of_fault(owned, error);
}

void wf_owned_hook_progress(struct wf_owned_run *owned, struct wf_progress_hook hook) {
    owned->progress = hook;
}

void wf_owned_note_progress(struct wf_owned_run *owned) {
    /* The next crash would be the first. A failed write only leaves the count too high. */
    wf_journal_set_crashes(owned->journal, owned->record.id, 1, &(struct wf_error){0});
}

bool wf_app_retry_cluster(struct wf_app *app, struct wf_error *err) {
    return wf_journal_enqueue_interrupted(app->journal, wf_error_kind_name(WF_ERR_CLUSTER), err);
}

struct wf_owned_run *wf_app_claim(struct wf_app *app, int64_t id, const char *tenant,
                                  const char *run, const struct wf_run_options *options,
                                  struct wf_error *err) {
    const struct wf_resume resume = {.tenant = tenant, .id = run, .options = *options};
    struct wf_owned_run *owned = wf_owned_new(app, err);
    if (!owned)
        return NULL;
    owned->resumed = true;
    owned->journal = app->journal;
    owned->world = app->service->world ? app->service->world : owned->world;
    if (wf_run_lock_take(app->journal, id, &owned->lock, err) &&
        wf_journal_find_run(app->journal, &owned->arena, tenant, run, &owned->record, err)) {
        if (owned->record.id != id || !owned->record.served ||
            owned->record.status != WF_RUN_RUNNING)
            wf_error_set(err, WF_ERR_CONFLICT, "run %s has left the queue", run);
        else if (prepare_claimed(owned, &resume, err))
            return owned;
        else
            wf_owned_set_aside(owned, err);
    }
    wf_owned_close(owned);
    return NULL;
}

bool wf_app_queue_resume(struct wf_app *app, const struct wf_resume *resume, struct wf_diags *diags,
                         struct wf_error *err) {
    struct wf_owned_run *owned = wf_app_resume(app, resume, diags, err);
    if (!owned)
        return false;
    owned->record.served = true;
    const bool ok = owned->ended ||
                    (wf_journal_reopen_run(owned->journal, &owned->record, owned->edited, err) &&
                     wf_journal_enqueue(owned->journal, owned->record.id, false, err));
    wf_owned_close(owned);
    return ok;
}

bool wf_app_queue_cancel(struct wf_app *app, const char *tenant, const char *run,
                         struct wf_error *err) {
    struct wf_arena scratch = {0};
    struct wf_run_record record;
    struct wf_journal *journal = wf_app_find_run(app, &scratch, tenant, run, &record, err);
    bool ok = journal && wf_journal_enqueue(journal, record.id, true, err) &&
              wf_journal_find_run(journal, &scratch, tenant, run, &record, err);
    if (ok && record.status == WF_RUN_SUCCEEDED)
        ok = WF_FAIL(err, WF_ERR_CONFLICT, "run %s has succeeded already", run);
    wf_arena_release(&scratch);
    return ok;
}

bool wf_app_flush(struct wf_app *app, struct wf_error *err) {
    return wf_journal_flush(app->journal, err);
}

const struct wf_value *wf_app_census(struct wf_app *app, struct wf_arena *arena, const char *tenant,
                                     struct wf_error *err) {
    return wf_journal_census(app->journal, arena, tenant, err);
}

const struct wf_value *wf_app_artifacts(struct wf_app *app, struct wf_arena *arena,
                                        const char *tenant, const char *run, struct wf_error *err) {
    struct wf_run_record record;
    struct wf_journal *journal = wf_app_find_run(app, arena, tenant, run, &record, err);
    const struct wf_value *files =
        journal ? wf_journal_artifacts(journal, arena, record.id, err) : NULL;
    if (!files)
        return NULL;
    const char *folder =
        wf_format(arena, "%s/artifacts/", wf_run_folder(journal, arena, record.id));
    struct wf_list_builder named = {.arena = arena};
    for (size_t i = 0; i < files->count; i++) {
        const char *path = wf_get_text(files->items[i], "path");
        if (wf_starts_with(path, folder))
            wf_list_add(&named, wf_with(arena, files->items[i], "name",
                                        wf_string(arena, path + strlen(folder))));
    }
    return wf_list_done(&named);
}
