/* Taking over a stored run: to go on, to edit or to roll back. */
#include "app/runs/folders.h"
#include "app/runs/owned.h"
#include "app/runs/turns.h"
#include "gate/files.h"
#include "journal/calls.h"
#include "journal/deadlines.h"
#include "journal/queue.h"

enum { MOST_FILE_WARNINGS = 5 };

/* A run that stands in line cannot go on, but the one ahead of it may be waiting for a resume. */
static const struct wf_value *head_of_line(struct wf_journal *journal, struct wf_arena *arena,
                                           const struct wf_value *run) {
    const struct wf_value *first = wf_at(
        wf_journal_runs_ahead(journal, arena, wf_get_int(run, "id", 0), &(struct wf_error){0}), 0);
    return first && !wf_get_int(first, "served", 0) &&
                   !wf_run_owner(journal, wf_get_int(first, "id", 0))
               ? first
               : run;
}

static const char *newest_unfinished(struct wf_owned_run *owned, const struct wf_resume *resume,
                                     struct wf_error *err) {
    struct wf_arena *arena = &owned->arena;
    struct wf_list_builder statuses = {.arena = arena};
    for (int status = 0; status < WF_RUN_STATUS_COUNT; status++)
        if (status != WF_RUN_CANCELLED &&
            (status != WF_RUN_SUCCEEDED || resume->edited || resume->from))
            wf_list_add(&statuses, wf_string(arena, wf_run_status_names[status]));
    struct wf_run_query query = {
        .tenant = resume->tenant, .statuses = wf_list_done(&statuses), .limit = 1};
    struct wf_journal *journal = wf_app_journal(owned->app, false, err);
    const struct wf_value *runs = NULL, *run = NULL, *passed = NULL;
    while (journal && (runs = wf_journal_list_runs(journal, arena, &query, err)) &&
           wf_get(run = wf_at(runs, 0), "overtaken_by")) {
        passed = passed ? passed : run;
        query.before_id = wf_get_int(run, "id", 0);
    }
    if (!runs && err->kind != WF_ERR_NOT_FOUND)
        return NULL;
    wf_error_set(err, WF_ERR_NOT_FOUND, "there is no run to resume in '%s'",
                 owned->app->state_folder);
    wf_error_hint(err, "`wfrun runs` lists the runs; --state names another state folder");
    if (passed) {
        const char *name = wf_get_text(passed, "run");
        wf_error_set(err, WF_ERR_CONFLICT,
                     "run %s is not resumed: %s, a run of the same workflow and inputs, has "
                     "overtaken it",
                     name, wf_get_text(passed, "overtaken_by"));
        wf_error_hint(err, "end it with `wfrun cancel %s`, or name it to go on all the same", name);
        wf_owned_warn(owned, err->hint, "%s", err->message);
    }
    if (wf_get_int(run, "behind", 0) && !resume->edited && !resume->from && !resume->rollback)
        run = head_of_line(journal, arena, run);
    return wf_get_text(run, "run");
}

/* A run that waits has a person's attention, and one in a server's queue has never stopped. */
static void heed_twins(struct wf_owned_run *owned) {
    const struct wf_run_record *record = &owned->record;
    if (!record->overtaken_by || record->status == WF_RUN_WAITING ||
        (record->served && record->status == WF_RUN_RUNNING))
        return;
    wf_owned_set(owned, "overtaken", wf_bool(true));
}

/* The record is read again under the lock: its last owner may just have changed it. */
bool wf_owned_take_over(struct wf_owned_run *owned, const char *tenant, const char *name,
                        struct wf_error *err) {
    owned->resumed = true;
    owned->journal = wf_app_find_run(owned->app, &owned->arena, tenant, name, &owned->record, err);
    if (!owned->journal)
        return false;
    if (wf_run_lock_take(owned->journal, owned->record.id, &owned->lock, err))
        return wf_journal_find_run(owned->journal, &owned->arena, tenant, name, &owned->record,
                                   err);
    if (err->kind == WF_ERR_CONFLICT) {
        wf_error_prefix(err, "cannot take over run %s: ", name);
        wf_error_hint(err,
                      "follow it with `wfrun logs %s --follow`, or end it with `wfrun cancel %s`",
                      name, name);
    }
    return false;
}

static const struct wf_step *find_step(const struct wf_block *block, const char *id,
                                       struct wf_error *err) {
    struct wf_nearest nearest = {.word = id};
    const char *enclosing = NULL;
    for (size_t i = 0; i < block->step_count; i++) {
        const struct wf_step *step = &block->steps[i];
        if (strcmp(step->id, id) == 0)
            return step;
        if (wf_starts_with(id, step->id) && strchr("/[#", id[strlen(step->id)]))
            enclosing = step->id;
        wf_nearest_offer(&nearest, step->id);
    }
    wf_error_set(err, WF_ERR_INPUT, "--from takes a top-level step, and there is no '%s'", id);
    if (enclosing || nearest.best)
        wf_error_hint(err, "did you mean '%s'?", enclosing ? enclosing : nearest.best);
    return NULL;
}

/* Counts a redo of the step and of all that waits for it. */
static bool redo_from(struct wf_owned_run *owned, const char *id, struct wf_error *err) {
    struct wf_arena *arena = &owned->arena;
    const struct wf_block *block = owned->program->workflow->body;
    const struct wf_step *first = find_step(block, id, err);
    if (!first)
        return false;
    const struct wf_value *before = wf_owned_setting(owned, "redos");
    struct wf_object_builder redos = {.arena = arena};
    wf_object_put_all(&redos, before);
    bool *reached = WF_NEW_ARRAY(arena, bool, block->node_count);
    size_t *queue = WF_NEW_ARRAY(arena, size_t, block->node_count), count = 0;
    queue[count++] = first->index;
    for (size_t head = 0; head < count; head++) {
        const struct wf_node *node = &block->nodes[queue[head]];
        if (queue[head] < block->step_count) {
            const char *name = block->steps[queue[head]].id;
            wf_object_put(&redos, name, wf_int(arena, wf_get_int(before, name, 0) + 1));
        }
        for (size_t i = 0; i < node->next_count; i++) {
            if (!reached[node->next[i]])
                queue[count++] = node->next[i];
            reached[node->next[i]] = true;
        }
    }
    wf_owned_set(owned, "redos", wf_object_done(&redos));
    return true;
}

/* `own` is NULL without an edit, which alone looks into folders. */
static bool has_changed(struct wf_arena *arena, const struct wf_value *file,
                        const struct wf_own_changes *own) {
    const char *path = wf_get_text(file, "path"), *version = wf_get_text(file, "version");
    if (wf_text_equal(version, WF_FOLDER_VERSION))
        return own && wf_folder_changed(path, wf_get_int(file, "started", 0), own);
    return !wf_text_equal(wf_file_version(arena, path), version);
}

/* Finds the files that are no longer as the run's calls left them. An edit makes those calls
 * stale; a plain resume keeps them, and lets no new call read the other version. */
static bool compare_files(struct wf_owned_run *owned, const struct wf_resume *resume,
                          struct wf_error *err) {
    struct wf_arena *arena = &owned->arena;
    const struct wf_value *files =
        wf_journal_files(owned->journal, arena, owned->record.id, true, err);
    struct wf_own_changes own = {0};
    if (resume->edited) {
        const struct wf_value *definition = owned->record.definition;
        own.sources = wf_source_files(arena, wf_get(definition, "sources"),
                                      wf_get_text(definition, "folder"));
        own.effects = wf_journal_effect_times(owned->journal, arena, owned->record.id, err);
        if (!own.effects)
            return false;
    }
    const struct wf_value *known = wf_owned_setting(owned, "stale_files");
    struct wf_object_builder stale = {.arena = arena}, changed = {.arena = arena};
    wf_object_put_all(&stale, known);
    /* What a run reads after a wait is meant to be new. */
    int64_t woke_ms = 0;
    if (!resume->edited && wf_count(files) &&
        !wf_journal_last_waking(owned->journal, owned->record.id, &woke_ms, err))
        return false;
    size_t warnings = 0;
    for (size_t i = 0; i < wf_count(files); i++) {
        const struct wf_value *file = wf_at(files, i);
        const char *path = wf_get_text(file, "path");
        const int64_t call = wf_get_int(file, "call", 0);
        if (call <= wf_get_int(known, path, 0) || wf_get_int(file, "started", 0) < woke_ms ||
            !has_changed(arena, file, resume->edited ? &own : NULL))
            continue;
        if (resume->edited) {
            wf_object_put(&stale, path, wf_int(arena, call));
            continue;
        }
        if (warnings++ < MOST_FILE_WARNINGS)
            wf_owned_warn(owned, "resume with --edited to redo the steps that used it",
                          "%s has changed since a finished step used it", path);
        /* One of the run's own effects may be what changed it. */
        if (wf_get_int(file, "is_data", 0) && !wf_get_int(file, "before_effect", 0) &&
            !resume->from)
            wf_object_put(&changed, path, wf_bool(true));
    }
    wf_owned_set(owned, "stale_files", wf_object_done(&stale));
    owned->changed_files = wf_object_done(&changed);
    return files != NULL;
}

/* Failures are tried again, so the run may take another way than it did. */
static bool begin_epoch(struct wf_owned_run *owned, struct wf_error *err) {
    struct wf_arena *arena = &owned->arena;
    int64_t last_call;
    if (!wf_journal_last_call(owned->journal, owned->record.id, WF_RUN_KEY, WF_CALLS_ALL,
                              &last_call, err))
        return false;
    wf_owned_set(owned, "epoch", wf_int(arena, wf_get_int(owned->record.settings, "epoch", 0) + 1));
    wf_owned_set(owned, owned->edited ? "edited_at" : "retried_at", wf_int(arena, last_call));
    return true;
}

static bool check_request(struct wf_owned_run *owned, const struct wf_resume *resume,
                          struct wf_error *err) {
    struct wf_run_record *record = &owned->record;
    const bool rolled_back = wf_text_equal(record->rollback, "succeeded");
    if (resume->rollback ? rolled_back
                         : record->status == WF_RUN_SUCCEEDED && !owned->edited &&
                               !resume->options.out && !resume->dry_run) {
        owned->ended = true;
    } else if (resume->rollback) {
        record->rollback = "running";
    } else if (record->status == WF_RUN_CANCELLED || (record->cancelling && owned->edited)) {
        wf_error_set(err, WF_ERR_CONFLICT, "run %s was %s, and cannot go on", record->name,
                     rolled_back ? "rolled back" : "cancelled");
        wf_error_hint(err, "start a new run");
        return false;
    }
    return true;
}

bool wf_owned_prepare_resume(struct wf_owned_run *owned, const struct wf_resume *resume,
                             struct wf_diags *diags, struct wf_error *err) {
    struct wf_run_record *record = &owned->record;
    owned->edited = resume->edited || resume->from;
    owned->mode = resume->dry_run ? &wf_mode_dry_run : &wf_mode_live;
    owned->tool_lists.starts_servers = !resume->dry_run || resume->starts_servers;
    owned->world = resume->world ? resume->world : owned->world;
    if (!check_request(owned, resume, err))
        return false;
    if (owned->ended)
        return true;
    if ((!record->is_blank && !wf_owned_migrate(owned, resume->edited, err)) ||
        !wf_owned_load(owned, resume->edited, diags, err) || !wf_preflight_inputs(owned, err) ||
        !wf_preflight_options(owned, &resume->options, err) ||
        !wf_preflight_environment(owned, resume->edited, err) ||
        ((owned->edited || resume->options.model) && !resume->dry_run && !resume->rollback &&
         !wf_preflight_models(owned, err)) ||
        (owned->edited && !wf_owned_find_turns(owned, NULL, err)) ||
        (resume->edited && !resume->dry_run && !wf_owned_mark_events(owned, err)) ||
        (resume->from && !redo_from(owned, resume->from, err)) ||
        (!record->rollback && !record->is_blank && !compare_files(owned, resume, err)))
        return false;
    const char *changed = wf_changed_source(&owned->arena, wf_get(record->definition, "sources"),
                                            wf_get_text(record->definition, "folder"));
    if (changed)
        wf_owned_warn(owned, "resume with --edited to take the changes",
                      "%s has changed; the run goes on with the version that it started with",
                      changed);
    if (resume->edited && owned->program->workflow->state)
        wf_owned_set(owned, "edited_in",
                     wf_int(&owned->arena, wf_get_int(record->settings, "epoch", 0) + 1));
    const bool has_failures = record->status == WF_RUN_FAILED || record->status == WF_RUN_PARTIAL;
    return !(owned->edited || has_failures) || begin_epoch(owned, err);
}

struct wf_owned_run *wf_app_resume(struct wf_app *app, const struct wf_resume *resume,
                                   struct wf_diags *diags, struct wf_error *err) {
    struct wf_owned_run *owned = wf_owned_new(app, err);
    const char *name = !owned || resume->id ? resume->id : newest_unfinished(owned, resume, err);
    if (owned && name && wf_owned_take_over(owned, resume->tenant, name, err) &&
        wf_owned_prepare_resume(owned, resume, diags, err) &&
        (!owned->record.crashes || resume->dry_run ||
         wf_journal_set_crashes(owned->journal, owned->record.id, 0, err))) {
        heed_twins(owned);
        return owned;
    }
    wf_owned_close(owned);
    return NULL;
}
