#include "app/runs/owned.h"
#include "app/runs/turns.h"
#include "base/file.h"
#include "gate/notice.h"
#include "journal/twins.h"

#include <ctype.h>

enum { LONGEST_ID = 128 };

static bool check_id(const char *id, struct wf_error *err) {
    if (isalnum((unsigned char)id[0]) && !id[wf_word_length(id, "-.:")] && strlen(id) <= LONGEST_ID)
        return true;
    wf_error_set(err, WF_ERR_INPUT, "'%s' cannot be the id of a run", id);
    wf_error_hint(err, "use up to %d letters, digits and _ - . : with a letter or digit first",
                  LONGEST_ID);
    return false;
}

static bool read_inputs(struct wf_owned_run *owned, const struct wf_start *start,
                        struct wf_error *err) {
    struct wf_arena *arena = &owned->arena;
    if (!wf_is_nothing(start->inputs) && !wf_is(start->inputs, WF_OBJECT))
        return WF_FAIL(err, WF_ERR_INPUT, "the inputs must be a mapping from names to values");
    struct wf_object_builder given = {.arena = arena};
    wf_object_put(&given, "goal", wf_get(wf_get(owned->record.definition, "target"), "goal"));
    wf_object_put_all(&given, wf_value_copy(arena, start->inputs));
    for (size_t i = 0; i < wf_count(start->texts); i++) {
        const struct wf_member *text = &start->texts->members[i];
        const struct wf_param *input =
            wf_params_find(&owned->program->workflow->inputs, text->key.ptr);
        /* Binding reports an unknown name, with the ones that there are. */
        const struct wf_value *value =
            input ? wf_schema_read_text(arena, input->schema, wf_text(text->value), err)
                  : wf_null();
        if (!value) {
            if (input && wf_may_be_secret(input->schema, input->name))
                wf_hide_refused_text(wf_text(text->value), err);
            wf_error_prefix(err, "%s: ", text->key.ptr);
            return false;
        }
        wf_object_put_n(&given, text->key, input ? value : wf_value_copy(arena, text->value));
    }
    owned->record.inputs = wf_object_done(&given);
    if (start->brought && given.count && wf_owned_open_secrets(owned, err))
        wf_notice_response(&(struct wf_noticer){arena, owned->secrets, NULL}, NULL, start->brought,
                           owned->record.inputs);
    return wf_preflight_inputs(owned, err);
}

static const char *request_of(struct wf_owned_run *owned, const struct wf_value *inputs) {
    struct wf_arena *arena = &owned->arena;
    const struct wf_value *definition = owned->record.definition;
    const struct wf_value *files =
        wf_source_files(arena, wf_get(definition, "sources"), wf_get_text(definition, "folder"));
    const struct wf_digest digest = wf_digest_value(
        WF_LIST_OF(arena, wf_string(arena, owned->record.workflow), wf_at(files, 0), inputs));
    return wf_strdup(arena, digest.hex);
}

/* To spell out a default is to ask for the same. */
static const struct wf_value *without_defaults(struct wf_owned_run *owned) {
    const struct wf_params *params = &owned->program->workflow->inputs;
    const struct wf_value *inputs = owned->record.inputs;
    for (size_t i = 0; i < params->count; i++) {
        const struct wf_param *param = &params->items[i];
        const struct wf_value *given = wf_get(inputs, param->name);
        if (given && param->default_value && wf_value_equal(given, param->default_value))
            inputs = wf_with(&owned->arena, inputs, param->name, NULL);
    }
    return inputs;
}

/* A new run is a new wish, as each night's is, so this only tells. */
static void warn_of_twins(struct wf_owned_run *owned) {
    const struct wf_value *twins = wf_journal_unfinished_twins(
        owned->journal, &owned->arena, &owned->record, &(struct wf_error){0});
    const char *twin = wf_get_text(wf_at(twins, 0), "run");
    if (twin)
        wf_owned_warn(owned,
                      "to go on with a run, use `wfrun resume`; with --id, the same command never "
                      "starts a second one",
                      "run %s has the same workflow and inputs, and is not finished; its effects "
                      "stand, and this new run has its own",
                      twin);
}

static bool prepare(struct wf_owned_run *owned, const struct wf_start *start,
                    struct wf_diags *diags, struct wf_error *err) {
    struct wf_arena *arena = &owned->arena;
    struct wf_run_record *record = &owned->record;
    const char *workdir = wf_path_resolve(arena, start->workdir);
    if (!workdir)
        return wf_file_error(err, "work in", start->workdir);
    owned->world = start->world ? start->world : owned->world;
    owned->tool_lists = start->tool_lists ? *start->tool_lists : owned->tool_lists;
    *record = (struct wf_run_record){
        .tenant = wf_strdup(arena, start->tenant),
        .name = wf_strdup(arena, start->id),
        .start_key =
            start->key ? wf_strdup(arena, wf_digest_bytes(wf_str_of(start->key)).hex) : NULL,
        .firing = start->firing,
        .served = start->queue_limit > 0,
        .created_ms = start->started_ms,
        .uuid = wf_random_hex(arena, 32),
        .definition =
            WF_OBJECT_OF(arena, {"target", wf_value_copy(arena, start->target)},
                         {"folder", wf_string(arena, start->folder)}, {"sources", start->sources}),
        .settings = WF_OBJECT_OF(arena, {"workdir", wf_string(arena, workdir)},
                                 {"trusted", wf_bool(start->inputs_trusted)},
                                 {"trigger", wf_value_copy(arena, start->trigger)}),
    };
    if ((start->id && !check_id(start->id, err)) ||
        !wf_owned_load(owned, !start->sources, diags, err) || !read_inputs(owned, start, err) ||
        !wf_preflight_options(owned, &start->options, err) ||
        !wf_preflight_environment(owned, true, err) || !wf_preflight_models(owned, err) ||
        !wf_owned_find_turns(owned, start->turn, err))
        return false;
    record->request = request_of(owned, without_defaults(owned));
    return true;
}

static struct wf_owned_run *join_existing(struct wf_owned_run *owned, const struct wf_start *start,
                                          struct wf_diags *diags, struct wf_error *err) {
    const char *name = owned->record.name;
    const char *removed = owned->record.removed_request;
    if (removed && !start->queue_limit) {
        wf_error_set(err, WF_ERR_CONFLICT, "the run '%s' has ended, and has been removed", name);
        wf_error_hint(err, "choose another id");
        return NULL;
    }
    struct wf_run_record first = {.name = name, .request = removed};
    if (!removed &&
        !wf_journal_find_run(owned->journal, &owned->arena, start->tenant, name, &first, err))
        return NULL;
    /* Format 1 left spelled-out defaults in the digest. Only the compiled workflow knows which they
     * are, so the migration cannot take them out. */
    if (!WF_IS_ONE_OF(first.request, owned->record.request,
                      request_of(owned, owned->record.inputs)) ||
        (start->id && !wf_text_equal(start->id, name))) {
        wf_error_set(err, WF_ERR_CONFLICT,
                     "the run '%s' exists already, with another workflow or other inputs", name);
        wf_error_hint(err, "choose another id, or go on with that run: wfrun resume %s", name);
        return NULL;
    }
    if (!start->queue_limit && (first.status == WF_RUN_RUNNING || first.status == WF_RUN_WAITING ||
                                first.status == WF_RUN_INTERRUPTED)) {
        const struct wf_resume resume = {
            .tenant = start->tenant, .id = name, .world = start->world, .options = start->options};
        return wf_app_resume(owned->app, &resume, diags, err);
    }
    owned->record = first;
    owned->ended = true;
    return owned;
}

struct wf_owned_run *wf_app_start(struct wf_app *app, const struct wf_start *start,
                                  struct wf_diags *diags, struct wf_error *err) {
    struct wf_owned_run *owned = wf_owned_new(app, err), *result = NULL;
    if (owned && prepare(owned, start, diags, err))
        owned->journal = wf_app_journal(app, true, err);
    if (owned && owned->journal && wf_owned_mark_events(owned, err) &&
        wf_journal_create_run(owned->journal, &owned->arena, &owned->record, start->queue_limit,
                              &owned->lock, err))
        result =
            owned->record.id || start->firing ? owned : join_existing(owned, start, diags, err);
    if (result == owned && owned && owned->record.status == WF_RUN_CANCELLED)
        owned->ended = true; /* it was skipped */
    if (result && !result->resumed && !result->ended && !start->queue_limit)
        warn_of_twins(result);
    if (result && !start->tool_lists)
        wf_keep_tool_lists(&owned->loaded, app->state_folder);
    if (result != owned)
        wf_owned_close(owned);
    return result;
}
