#include "app/store/edit.h"

#include "app/load/programs.h"
#include "app/runs/owned.h"
#include "backend/backend.h"
#include "backend/host.h"
#include "base/file.h"
#include "gate/approval.h"
#include "gate/history.h"
#include "gate/notice.h"
#include "journal/edits.h"
#include "journal/lock.h"

struct editing {
    struct wf_arena *arena;
    const struct wf_value *request, *stored;
    struct wf_secrets *secrets;
    struct wf_object_builder changes;
};

static bool refuse_name(const struct editing *editing, const char *name, struct wf_error *err) {
    const struct wf_value *editable = wf_get(editing->request, "edit");
    struct wf_buf names = {0};
    for (size_t i = 0; i < wf_count(editable); i++)
        wf_buf_printf(&names, "%s%s", i ? ", " : "", editable->members[i].key.ptr);
    wf_error_set(err, WF_ERR_INPUT, "'%s' of %s cannot be changed",
                 wf_text_clip(editing->arena, name, 100), wf_get_text(editing->request, "id"));
    if (editable)
        wf_error_hint(err, "these can: %s", wf_buf_text(&names));
    else
        wf_error_hint(err, "the workflow opens arguments to an approver with `approval: {edit: "
                           "[NAME]}`; approve the call as it is, or reject it");
    wf_buf_free(&names);
    return false;
}

/* Where the schema takes anything, what is typed for a text is a text, such as 00123 or true. */
static const struct wf_value *read_text(const struct editing *editing, const char *name,
                                        const struct wf_schema *schema, const char *text,
                                        struct wf_error *err) {
    const bool is_text = wf_schema_types(schema) == WF_T_ANY &&
                         wf_get_text(wf_get(editing->stored, "args"), name) != NULL;
    const struct wf_value *value = wf_schema_read_text(editing->arena, schema, text, err);
    if (value)
        return is_text ? wf_string(editing->arena, text) : value;
    wf_error_prefix(err, "%s: ", name);
    if (wf_may_be_secret(schema, name))
        wf_hide_refused_text(text, err);
    return NULL;
}

/* A value that is sent back as it was shown, masked or not, is no change. */
static bool add_changes(struct editing *editing, const struct wf_value *given, bool are_texts,
                        struct wf_error *err) {
    struct wf_arena *arena = editing->arena;
    for (size_t i = 0; i < wf_count(given); i++) {
        const char *name = given->members[i].key.ptr;
        const struct wf_value *value = given->members[i].value;
        const struct wf_value *shown = wf_get(wf_get(editing->request, "args"), name);
        const struct wf_value *source = wf_get(wf_get(editing->request, "edit"), name);
        if (shown && wf_value_equal(shown, value))
            continue;
        if (!source)
            return refuse_name(editing, name, err);
        const struct wf_schema *schema = wf_schema_load(arena, source, WF_SCHEMA_FOREIGN, err);
        if (schema && are_texts)
            value = read_text(editing, name, schema, wf_text(value), err);
        if (!schema || !value)
            return false;
        value = wf_notice_answer(&(struct wf_noticer){arena, editing->secrets, NULL}, schema, name,
                                 wf_schema_respell(arena, schema, value));
        if (!shown || !wf_value_equal(shown, value))
            wf_object_put(&editing->changes, name, value);
    }
    return true;
}

/* Gives the files of the changed call. */
static const struct wf_value *check(struct wf_app *app, const char *tenant,
                                    const struct editing *editing, const struct wf_value *changes,
                                    struct wf_error *err) {
    struct wf_arena *arena = editing->arena;
    struct wf_run_record record;
    struct wf_journal *journal =
        wf_app_find_run(app, arena, tenant, wf_get_text(editing->request, "run"), &record, err);
    if (!journal || (record.is_masked && !wf_journal_unmask_run(journal, arena, &record, err)))
        return NULL;
    const struct wf_load_request pinned = {.target = wf_get(record.definition, "target"),
                                           .pinned = wf_get(record.definition, "sources"),
                                           .folder = wf_get_text(record.definition, "folder")};
    struct wf_loaded loaded;
    struct wf_diags diags = {.arena = arena};
    if (!wf_programs_load(app->programs, arena, &pinned, &loaded, &diags, err)) {
        wf_refuse_pinned(record.name, &diags, err);
        return NULL;
    }
    const char *workdir = wf_get_text(record.settings, "workdir");
    const struct wf_value *inputs =
        wf_params_bind(arena, &loaded.program->workflow->inputs, record.inputs, "input", err);
    if (!inputs)
        return NULL;
    struct wf_run run = {
        .id = record.id,
        .program = loaded.program,
        .about = {record.name, record.uuid, record.tenant, record.created_ms},
        .folders = {workdir,
                    wf_path_join(arena, wf_run_folder(journal, arena, record.id), "artifacts"),
                    wf_own_files(arena, record.definition, loaded.program, workdir)},
        .given = {.inputs = inputs, .env = wf_get(record.settings, "env")},
        .past.resumed = true,
        .world = &wf_host_world,
        .backends = wf_backends,
        .http = app->http,
        .secrets = editing->secrets};
    /* Opened and closed without the journal, in which the run's owner has its own secrets. */
    const struct wf_value *files = NULL;
    if (wf_run_open(&run, err)) {
        const struct wf_caller caller = wf_caller_of_run(&run, arena, &wf_mode_dry_run);
        run.journal = journal;
        if (wf_run_history_open(&run, err))
            files = wf_edit_check(&caller, editing->stored, changes, err);
        run.journal = NULL;
    }
    wf_run_close(&run);
    err->loc = (struct wf_loc){0};
    return files;
}

bool wf_read_edit(struct wf_app *app, struct wf_arena *arena, const struct wf_new_decision *given,
                  const struct wf_value *request, struct wf_secrets *secrets,
                  const struct wf_value **edit, struct wf_error *err) {
    struct editing editing = {arena, request, .secrets = secrets, .changes.arena = arena};
    *edit = NULL;
    if (wf_get(request, "edit") && !(editing.stored = wf_journal_editable_call(
                                         app->journal, arena, given->tenant, given->request, err)))
        return false;
    if (!add_changes(&editing, given->args, false, err) ||
        !add_changes(&editing, given->arg_texts, true, err))
        return false;
    const struct wf_value *changes = wf_object_done(&editing.changes);
    if (!changes->count)
        return true;
    /* A test's call meets the gate at once, and in a world of its own. */
    const struct wf_value *files =
        given->is_scripted ? NULL : check(app, given->tenant, &editing, changes, err);
    if (!files && !given->is_scripted) {
        err->kind = err->kind == WF_ERR_EXPRESSION ? WF_ERR_GUARD : err->kind;
        wf_error_prefix(err, "%s still waits: ", given->request);
        return false;
    }
    *edit =
        wf_with(arena, wf_with(arena, wf_edit_of(arena, editing.stored, changes), "files", files),
                "as", wf_string(arena, given->name));
    return true;
}
