/* Taking over a stored run: to go on, to edit, to roll back or to cancel. */
#include "app/live.h"
#include "harness/files.h"
#include "journal/calls.h"

enum { MOST_FILE_WARNINGS = 5 };

static const char *newest_unfinished(struct wf_live *live, const struct wf_resume *resume,
                                     struct wf_error *err) {
    struct wf_arena *arena = &live->arena;
    struct wf_list_builder statuses = {.arena = arena};
    for (int status = 0; status < WF_RUN_STATUS_COUNT; status++)
        if (status != WF_RUN_CANCELLED &&
            (status != WF_RUN_SUCCEEDED || resume->edited || resume->from))
            wf_list_add(&statuses, wf_string(arena, wf_run_status_names[status]));
    const struct wf_run_query query = {
        .tenant = resume->tenant, .statuses = wf_list_done(&statuses), .limit = 1};
    struct wf_journal *journal = wf_app_journal(live->app, false, err);
    const struct wf_value *runs =
        journal ? wf_journal_list_runs(journal, arena, &query, err) : NULL;
    if (wf_count(runs))
        return wf_get_text(wf_at(runs, 0), "run");
    if (runs || err->kind == WF_ERR_NOT_FOUND) {
        wf_error_set(err, WF_ERR_NOT_FOUND, "there is no run to resume in '%s'",
                     live->app->state_folder);
        wf_error_hint(err, "`wfrun runs` lists the runs; --state names another state folder");
    }
    return NULL;
}

/* The record is read again under the lock: its last owner may just have changed it. */
bool wf_live_take_over(struct wf_live *live, const char *tenant, const char *name,
                       struct wf_error *err) {
    live->resumed = true;
    live->journal = wf_app_find_run(live->app, &live->arena, tenant, name, &live->record, err);
    if (!live->journal)
        return false;
    if (wf_run_lock_take(live->journal, live->record.id, &live->lock, err))
        return wf_journal_find_run(live->journal, &live->arena, tenant, name, &live->record, err);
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
static bool redo_from(struct wf_live *live, const char *id, struct wf_error *err) {
    struct wf_arena *arena = &live->arena;
    const struct wf_block *block = live->program->workflow->body;
    const struct wf_step *first = find_step(block, id, err);
    if (!first)
        return false;
    const struct wf_value *before = wf_live_setting(live, "redos");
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
    wf_live_set(live, "redos", wf_object_done(&redos));
    return true;
}

/* Finds the files that are no longer as the run's calls left them. An edit makes those calls
 * stale; a plain resume keeps them, and lets no new call read the other version. */
static bool compare_files(struct wf_live *live, const struct wf_resume *resume,
                          struct wf_error *err) {
    struct wf_arena *arena = &live->arena;
    const struct wf_value *files = wf_journal_files(live->journal, arena, live->record.id, err);
    const struct wf_value *known = wf_live_setting(live, "stale_files");
    struct wf_object_builder stale = {.arena = arena}, changed = {.arena = arena};
    wf_object_put_all(&stale, known);
    size_t warnings = 0;
    for (size_t i = 0; i < wf_count(files); i++) {
        const struct wf_value *file = wf_at(files, i);
        const char *path = wf_get_text(file, "path");
        const int64_t call = wf_get_int(file, "call", 0);
        if (call <= wf_get_int(known, path, 0) ||
            wf_text_equal(wf_file_version(arena, path), wf_get_text(file, "version")))
            continue;
        if (resume->edited) {
            wf_object_put(&stale, path, wf_int(arena, call));
            continue;
        }
        if (warnings++ < MOST_FILE_WARNINGS)
            wf_live_warn(live, "resume with --edited to redo the steps that used it",
                         "%s has changed since a finished step used it", path);
        /* One of the run's own effects may be what changed it. */
        if (wf_get_int(file, "is_data", 0) && !wf_get_int(file, "before_effect", 0) &&
            !resume->from)
            wf_object_put(&changed, path, wf_bool(true));
    }
    wf_live_set(live, "stale_files", wf_object_done(&stale));
    live->changed_files = wf_object_done(&changed);
    return files != NULL;
}

static bool apply_edit(struct wf_live *live, const struct wf_resume *resume, struct wf_error *err) {
    int64_t last_call;
    if (!wf_journal_last_call(live->journal, live->record.id, "", NULL, &last_call, err))
        return false;
    wf_live_set(live, "edited_at", wf_int(&live->arena, last_call));
    return !resume->from || redo_from(live, resume->from, err);
}

static bool check_request(struct wf_live *live, const struct wf_resume *resume,
                          struct wf_error *err) {
    struct wf_run_record *record = &live->record;
    const bool rolled_back = wf_text_equal(record->rollback, "succeeded");
    if (resume->rollback ? rolled_back
                         : record->status == WF_RUN_SUCCEEDED && !live->edited &&
                               !resume->options.out && !resume->dry_run) {
        live->ended = true;
    } else if (resume->rollback) {
        record->rollback = "running";
    } else if (record->status == WF_RUN_CANCELLED || (record->cancelling && live->edited)) {
        wf_error_set(err, WF_ERR_CONFLICT, "run %s was %s, and cannot go on", record->name,
                     rolled_back ? "rolled back" : "cancelled");
        wf_error_hint(err, "start a new run");
        return false;
    }
    return true;
}

bool wf_live_prepare_resume(struct wf_live *live, const struct wf_resume *resume,
                            struct wf_diags *diags, struct wf_error *err) {
    struct wf_run_record *record = &live->record;
    live->edited = resume->edited || resume->from;
    live->dry_run = resume->dry_run;
    if (!check_request(live, resume, err))
        return false;
    if (live->ended)
        return true;
    if (!wf_live_load(live, resume->edited, diags, err) || !wf_preflight_inputs(live, err) ||
        !wf_preflight_options(live, &resume->options, err) ||
        !wf_preflight_environment(live, resume->edited, err) ||
        ((live->edited || resume->options.model) && !live->dry_run &&
         !wf_preflight_models(live, err)) ||
        (live->edited && !apply_edit(live, resume, err)) ||
        (!record->rollback && !compare_files(live, resume, err)))
        return false;
    const char *changed = wf_changed_source(&live->arena, wf_get(record->definition, "sources"),
                                            wf_get_text(record->definition, "folder"));
    if (changed)
        wf_live_warn(live, "resume with --edited to take the changes",
                     "%s has changed; the run goes on with the version that it started with",
                     changed);
    if (live->edited || record->status == WF_RUN_FAILED || record->status == WF_RUN_PARTIAL)
        wf_live_set(live, "epoch",
                    wf_int(&live->arena, wf_get_int(record->settings, "epoch", 0) + 1));
    return true;
}

struct wf_live *wf_app_resume(struct wf_app *app, const struct wf_resume *resume,
                              struct wf_diags *diags, struct wf_error *err) {
    struct wf_live *live = wf_live_new(app, err);
    const char *name = !live || resume->id ? resume->id : newest_unfinished(live, resume, err);
    if (live && name && wf_live_take_over(live, resume->tenant, name, err) &&
        wf_live_prepare_resume(live, resume, diags, err))
        return live;
    wf_live_close(live);
    return NULL;
}

static bool has_finally(const struct wf_program *program) {
    for (size_t i = 0; i < program->tool_count; i++)
        if (program->tools[i]->skill && program->tools[i]->skill->finally)
            return true;
    return program->workflow->finally != NULL;
}

/* A cancel is for good, so a `finally` that lacked its secrets would get no second try. */
bool wf_live_prepare_cancel(struct wf_live *live, struct wf_error *err) {
    live->record.rollback = NULL;
    return wf_live_load(live, false, NULL, err) && wf_preflight_inputs(live, err) &&
           (!has_finally(live->program) || wf_preflight_environment(live, false, err));
}

static bool cancel(struct wf_live *live, const char *tenant, const char *name,
                   const struct wf_observer *observer, enum wf_run_status *status,
                   struct wf_error *err) {
    struct wf_run_record *record = &live->record;
    struct wf_journal *journal =
        wf_app_find_run(live->app, &live->arena, tenant, name, record, err);
    if (!journal || !wf_journal_request_cancel(journal, record->id, err))
        return false;
    *status = WF_RUN_RUNNING;
    if (!wf_live_take_over(live, tenant, name, err))
        return err->kind == WF_ERR_CONFLICT;
    if (record->status == WF_RUN_SUCCEEDED) {
        wf_error_set(err, WF_ERR_CONFLICT, "run %s has succeeded already", name);
        wf_error_hint(err, "to undo its effects: wfrun rollback %s", name);
        return false;
    }
    live->ended = record->status == WF_RUN_CANCELLED;
    return (live->ended || wf_live_prepare_cancel(live, err)) &&
           wf_live_execute(live, observer, status, err);
}

bool wf_app_cancel(struct wf_app *app, const char *tenant, const char *run,
                   const struct wf_observer *observer, wf_watcher *watch,
                   enum wf_run_status *status, struct wf_error *err) {
    struct wf_live *live = wf_live_new(app, err);
    if (watch)
        watch(live);
    const bool ok = live && cancel(live, tenant, run, observer, status, err);
    if (watch)
        watch(NULL);
    wf_live_close(live);
    return ok;
}
