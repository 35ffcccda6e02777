#include "app/store/between.h"

#include "app/state.h"
#include "gate/notice.h"
#include "journal/saved.h"

static bool has_state(const struct wf_workflow *workflow, struct wf_error *err) {
    if (workflow->state)
        return true;
    wf_error_set(err, WF_ERR_INPUT, "the workflow %s has no `state`", workflow->name);
    wf_error_hint(err, "declare what it keeps between runs under `state`, and set it under `save`");
    return false;
}

const struct wf_value *wf_app_saved_state(struct wf_app *app, struct wf_arena *arena,
                                          const char *tenant, const struct wf_workflow *workflow,
                                          struct wf_error *err) {
    if (!has_state(workflow, err))
        return NULL;
    struct wf_saved saved = {0};
    struct wf_journal *journal = wf_app_journal(app, false, err);
    if (journal ? !wf_journal_saved(journal, arena, tenant, workflow->name, false, &saved, err)
                : err->kind != WF_ERR_NOT_FOUND)
        return NULL;
    const struct wf_params *params = &workflow->state->params;
    struct wf_object_builder values = {.arena = arena};
    for (size_t i = 0; i < params->count; i++) {
        const struct wf_value *value = wf_get(wf_get(saved.shown, "values"), params->items[i].name);
        wf_object_put(&values, params->items[i].name,
                      wf_or_null(value ? value : params->items[i].default_value));
    }
    return WF_OBJECT_OF(arena, {"workflow", wf_string(arena, workflow->name)},
                        {"state", wf_object_done(&values)}, {"run", wf_string(arena, saved.run)},
                        {"updated", wf_string(arena, saved.time)});
}

/* `*value` stays NULL for the default. */
static bool read_value(struct wf_arena *arena, const struct wf_params *params,
                       const struct wf_member *given, const struct wf_value **value,
                       struct wf_error *err) {
    const char *name = given->key.ptr, *text = wf_text(given->value);
    const struct wf_param *param = wf_params_find(params, name);
    if (!param) {
        wf_error_set(err, WF_ERR_INPUT, "the state has no '%s'", name);
        wf_error_hint(err, "%s", wf_params_hint(arena, params, name, "name"));
        return false;
    }
    if (!text)
        return true;
    *value = wf_schema_read_text(arena, param->schema, text, err);
    if (!*value)
        wf_error_prefix(err, "%s: ", name);
    else if (wf_state_admits(param, *value, err))
        return true;
    if (wf_may_be_secret(param->schema, name))
        wf_hide_refused_text(text, err);
    err->kind = WF_ERR_INPUT;
    return false;
}

static bool change_state(struct wf_journal *journal, struct wf_arena *arena,
                         struct wf_state_change change, const struct wf_params *params,
                         const struct wf_value *texts, struct wf_error *err) {
    struct wf_saved saved;
    if (!wf_journal_saved(journal, arena, change.tenant, change.workflow, texts != NULL, &saved,
                          err))
        return false;
    change.version = saved.version;
    change.contents =
        texts ? wf_recover_secrets(arena, change.secrets, saved.contents, saved.shown) : NULL;
    for (size_t i = 0; i < wf_count(texts); i++) {
        const struct wf_value *value = NULL;
        if (!read_value(arena, params, &texts->members[i], &value, err))
            return false;
        change.contents =
            wf_state_with(arena, change.contents, texts->members[i].key.ptr, value, true);
    }
    const struct wf_noticer noticer = {arena, change.secrets, NULL};
    const struct wf_value *values = wf_get(change.contents, "values");
    change.contents = WF_OBJECT_OF(
        arena,
        {"values", values ? wf_notice_args(&noticer, params, values, NULL) : wf_empty_object()},
        {"trusted", values ? wf_get(change.contents, "trusted") : wf_empty_list()});
    return wf_journal_set_saved(journal, &change, err);
}

const struct wf_value *wf_app_change_state(struct wf_app *app, struct wf_arena *arena,
                                           const char *tenant, const struct wf_workflow *workflow,
                                           const struct wf_value *texts, struct wf_error *err) {
    struct wf_journal *journal = has_state(workflow, err) ? wf_app_journal(app, true, err) : NULL;
    if (!journal)
        return NULL;
    const struct wf_state_change change = {tenant, workflow->name, .secrets = wf_secrets_new()};
    const bool ok = change_state(journal, arena, change, &workflow->state->params, texts, err);
    wf_secrets_free(change.secrets);
    return ok ? wf_app_saved_state(app, arena, tenant, workflow, err) : NULL;
}

static const struct wf_value *find_keys(struct wf_app *app, struct wf_arena *arena,
                                        const struct wf_once_query *query, struct wf_error *err) {
    struct wf_journal *journal = wf_app_journal(app, false, err);
    if (!journal)
        return err->kind == WF_ERR_NOT_FOUND ? wf_empty_list() : NULL;
    return wf_journal_list_once(journal, arena, query, err);
}

const struct wf_value *wf_app_once_keys(struct wf_app *app, struct wf_arena *arena,
                                        const struct wf_once_query *query, struct wf_error *err) {
    const struct wf_value *rows = find_keys(app, arena, query, err);
    struct wf_list_builder keys = {.arena = arena};
    for (size_t i = 0; i < wf_count(rows); i++)
        wf_list_add(&keys, wf_with(arena, rows->items[i], "id", NULL));
    return rows ? wf_list_done(&keys) : NULL;
}

const struct wf_value *wf_app_decide_once(struct wf_app *app, struct wf_arena *arena,
                                          const struct wf_once_query *query,
                                          const struct wf_value *output, struct wf_error *err) {
    const struct wf_value *rows = find_keys(app, arena, query, err), *row = wf_at(rows, 0);
    if (!rows)
        return NULL;
    if (!row) {
        wf_error_set(err, WF_ERR_NOT_FOUND, "%s has not used that key", query->workflow);
        wf_error_hint(err, "`wfrun once list FILE` lists its keys");
        return NULL;
    }
    if (rows->count > 1) {
        wf_error_set(err, WF_ERR_INPUT, "the steps %s and %s both have that key",
                     wf_get_text(row, "step"), wf_get_text(rows->items[1], "step"));
        wf_error_hint(err, "name one with --step");
        return NULL;
    }
    return wf_journal_decide_once(app->journal, wf_get_int(row, "id", 0), output, err)
               ? wf_with(arena, row, "id", NULL)
               : NULL;
}
