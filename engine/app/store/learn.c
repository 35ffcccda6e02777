#include "app/store/learn.h"

#include "agent/learn/learn.h"
#include "app/load/load.h"
#include "app/state.h"
#include "base/file.h"
#include "base/secrets.h"

#define NEW_FILE "<learned>"

/* The disk, and the file that is not on it yet. */
struct overlay {
    struct wf_catalog disk;
    struct wf_str text;
};

static bool read_overlay(void *context, const char *path, struct wf_str *bytes,
                         struct wf_error *err) {
    const struct overlay *overlay = context;
    *bytes = overlay->text;
    return strcmp(path, NEW_FILE) == 0 ||
           overlay->disk.read(overlay->disk.context, path, bytes, err);
}

static const struct wf_value *list_overlay(void *context, const char *path) {
    const struct overlay *overlay = context;
    return overlay->disk.list(overlay->disk.context, path);
}

static const struct wf_value *ask_overlay(void *context, const struct wf_mcp_server *server,
                                          struct wf_error *err) {
    const struct overlay *overlay = context;
    return overlay->disk.list_tools(overlay->disk.context, server, err);
}

static const struct wf_value *find_in_overlay(void *context, const char *path, const char *name,
                                              struct wf_error *err) {
    const struct overlay *overlay = context;
    return overlay->disk.find_operation(overlay->disk.context, path, name, err);
}

static bool passes_check(struct wf_arena *arena, const char *folder, const struct wf_value *yaml,
                         struct wf_tool_lists lists, struct wf_diags *diags) {
    struct overlay overlay = {wf_disk_catalog_with(arena, folder, lists), yaml->string};
    const struct wf_catalog catalog = {&overlay,    folder, read_overlay,   list_overlay,
                                       ask_overlay, true,   find_in_overlay};
    return wf_check_file(arena, &catalog, NEW_FILE, diags);
}

static const char *real_path(struct wf_arena *arena, const char *path) {
    const char *resolved = wf_path_resolve(arena, path);
    return resolved ? resolved : path;
}

const struct wf_value *wf_app_learn(struct wf_app *app, struct wf_arena *arena,
                                    const struct wf_learn_request *request, struct wf_diags *diags,
                                    struct wf_error *err) {
    struct wf_run_record run;
    struct wf_journal *journal =
        wf_app_find_run(app, arena, request->tenant, request->run, &run, err);
    if (!journal)
        return NULL;
    if (run.status != WF_RUN_SUCCEEDED) {
        wf_error_set(err, WF_ERR_INPUT, "run %s has not succeeded: its status is %s", run.name,
                     wf_run_status_names[run.status]);
        wf_error_hint(err, "only a run that worked is worth learning from");
        return NULL;
    }
    const struct wf_value *target = wf_get(run.definition, "target");
    const char *folder = wf_get_text(run.definition, "folder");
    const char *root = wf_get_text(wf_get(run.definition, "sources"), "root");
    const struct wf_program *program = wf_load_pinned(arena, run.name, run.definition, err);
    if (!program)
        return NULL;
    if (root && !wf_starts_with(root, WF_BUILTIN_PREFIX))
        folder = wf_path_folder(arena, wf_path_join(arena, folder, root));
    const struct wf_value *goal = wf_get(target, "goal") ? target : NULL;
    const struct wf_learning learning = {
        .journal = journal,
        .run = &run,
        .workflow = program->workflow,
        .goal = goal,
        .old_folder = real_path(arena, folder),
        .new_folder = real_path(arena, request->folder),
        .name = request->name ? request->name
                : goal        ? "learned"
                              : wf_format(arena, "%.100s-learned", run.workflow),
        .keep_all = request->keep_all,
    };
    run.secrets = wf_secrets_new();
    const struct wf_value *skill =
        wf_journal_unmask_run(journal, arena, &run, err) ? wf_learn(arena, &learning, err) : NULL;
    wf_secrets_free(run.secrets);
    if (!skill || !passes_check(arena, learning.new_folder, wf_get(skill, "yaml"),
                                (struct wf_tool_lists){.state_folder = app->state_folder}, diags))
        return NULL;
    return wf_with(arena, skill, "name", wf_string(arena, learning.name));
}
