/* A tool that an MCP server lists: its schemas are foreign, its annotations not believed. */
#include "base/json.h"
#include "lang/compiler/compiler.h"

static const struct wf_schema *load_foreign(struct wf_compiler *c, const struct wf_tool *tool,
                                            const struct wf_value *source) {
    struct wf_error err;
    const struct wf_schema *schema = wf_schema_load_mended(c->arena, source, &err);
    if (!schema)
        wf_diags_error(c->diags, tool->name->span, "the server's schema of '%s' cannot be used: %s",
                       tool->spec.name, err.message);
    return schema;
}

static bool admits(const struct wf_schema *schema, const struct wf_value *value) {
    struct wf_error ignored;
    return wf_schema_check(schema, value, NULL, &ignored);
}

static void apply_guard(struct wf_compiler *c, struct wf_tool *tool, struct wf_param *param,
                        const struct wf_yaml *node) {
    static const struct wf_visible scope = {
        .constant_place = "a server's guard",
        .constant_hint = "it must be known before the run; a step's 'guards' may be computed"};
    const struct wf_schema *guard = wf_check_schema(
        c, tool->unit, wf_build_schema_source(c, &scope, wf_take_aids(c, tool, param, node)),
        wf_is_unlisted(tool) ? 0 : wf_schema_types(param->schema));
    if (!guard)
        return;
    const struct wf_value *own = wf_schema_source(param->schema);
    const struct wf_schema *both =
        load_foreign(c, tool, wf_schema_intersect(c->arena, own, wf_schema_source(guard)));
    wf_check_narrowing(c, param, both, node->span);
    param->authored = guard;
    param->schema = both;
    const struct wf_value *preset = wf_get(wf_schema_source(guard), "default");
    if (preset) {
        param->default_value = preset;
        param->required = false;
    }
    /* Left out, it would take a value that the guard refuses. */
    if (both && !wf_is_nothing(param->default_value) &&
        !(admits(both, param->default_value) && admits(guard, param->default_value))) {
        param->default_value = NULL;
        param->required = true;
    }
    wf_check_advanced(c, param, node);
}

static struct wf_param build_param(struct wf_compiler *c, struct wf_tool *tool,
                                   const struct wf_schema *whole, const char *name) {
    const struct wf_value *source = wf_schema_standalone(c->arena, wf_schema_property(whole, name));
    const struct wf_value *as_listed =
        wf_get(wf_get(wf_get(tool->spec.mcp->listing, "inputSchema"), "properties"), name);
    struct wf_param param = {
        .name = name,
        .loc = tool->spec.loc,
        .schema = load_foreign(c, tool, source ? source : wf_empty_object()),
        .required = wf_list_has_text(wf_get(wf_schema_source(whole), "required"), name) ||
                    wf_get_bool(as_listed, "required", false), /* as draft 3 says it */
        .authored = load_foreign(c, tool, wf_empty_object())};
    if (!param.schema)
        return param;
    param.default_value = param.required ? NULL : wf_get(source, "default");
    const struct wf_yaml *guard = wf_yaml_get(wf_record_get(&tool->record, "guards"), name);
    if (guard)
        apply_guard(c, tool, &param, guard);
    else if (param.default_value && !admits(param.schema, param.default_value))
        param.default_value = NULL;
    return param;
}

void wf_assume_param(struct wf_compiler *c, struct wf_tool *tool, const char *name) {
    struct wf_params *params = &tool->spec.params;
    if (wf_params_find(params, name) || params->count >= WF_MAX_PARAMS)
        return;
    const struct wf_value *whole = wf_schema_of_object(
        c->arena, WF_OBJECT_OF(c->arena, {name, wf_empty_object()}), wf_empty_list());
    struct wf_param *items = (struct wf_param *)params->items;
    WF_APPEND(c->arena, items, params->count,
              build_param(c, tool, load_foreign(c, tool, whole), name));
    params->items = items;
}

/* Those under `properties`, and any other that it requires. */
static const struct wf_value *param_names(struct wf_arena *arena, const struct wf_schema *whole) {
    const struct wf_value *const lists[] = {wf_schema_property_names(arena, whole),
                                            wf_get(wf_schema_source(whole), "required")};
    struct wf_object_builder names = {.arena = arena};
    for (size_t i = 0; i < WF_COUNT(lists); i++)
        for (size_t k = 0; k < wf_count(lists[i]); k++)
            if (wf_text(wf_at(lists[i], k)))
                wf_object_put(&names, wf_text(wf_at(lists[i], k)), wf_null());
    return wf_object_done(&names);
}

/* Of the server's schema and the author's `guards`. */
static bool build_params(const struct wf_tool_builder *b) {
    struct wf_compiler *c = b->c;
    struct wf_tool *tool = b->tool;
    const struct wf_yaml *guards = wf_record_get(&tool->record, "guards");
    if (wf_is_unlisted(tool)) {
        for (size_t i = 0; i < wf_yaml_count(guards); i++)
            wf_assume_param(c, tool, guards->keys[i]->text.ptr);
        return false;
    }
    const struct wf_value *source = wf_get(tool->spec.mcp->listing, "inputSchema");
    const struct wf_schema *whole =
        load_foreign(c, tool, wf_is_nothing(source) ? wf_empty_object() : source);
    if (!whole)
        return false;
    const struct wf_value *names = param_names(c->arena, whole);
    if (names->count > WF_MAX_PARAMS) {
        wf_diags_error(c->diags, tool->name->span, "'%s' has more than %d parameters",
                       tool->spec.name, WF_MAX_PARAMS);
        return false;
    }
    struct wf_param *items = WF_NEW_ARRAY(c->arena, struct wf_param, names->count);
    for (size_t i = 0; i < names->count; i++)
        items[i] = build_param(c, tool, whole, names->members[i].key.ptr);
    tool->spec.params = (struct wf_params){items, names->count};

    for (size_t i = 0; i < wf_yaml_count(guards); i++) {
        const char *name = guards->keys[i]->text.ptr;
        if (wf_get(names, name))
            continue;
        wf_diags_error(c->diags, guards->keys[i]->span, "'%s' has no parameter '%s'",
                       tool->spec.name, name);
        wf_diags_hint(c->diags, "%s",
                      wf_params_hint(c->arena, &tool->spec.params, name, "parameter"));
    }
    return true;
}

/* Takes from the server what the author's keys leave open. */
static void finish(const struct wf_tool_builder *b) {
    struct wf_arena *arena = b->c->arena;
    struct wf_tool *tool = b->tool;
    struct wf_toolspec *spec = &tool->spec;
    const struct wf_value *listing = spec->mcp->listing, *output = wf_get(listing, "outputSchema");
    struct wf_error ignored;
    wf_list_add(&tool->server->spec.named, listing);
    if (!spec->description)
        spec->description = wf_get_text(listing, "description");
    if (!wf_record_key(&tool->record, "returns") && wf_is(output, WF_OBJECT))
        spec->returns = wf_schema_load_mended(arena, output, &ignored);
    if (spec->returns)
        tool->output = wf_shape_of_schema(arena, spec->returns);

    struct wf_object_builder source = {.arena = arena};
    for (size_t i = 0; i < tool->record.count; i++)
        wf_object_put(&source, tool->record.fields[i].key->name,
                      wf_yaml_value(tool->record.fields[i].value));
    wf_object_put(&source, "name", wf_string(arena, spec->name));
    const struct wf_yaml *url = wf_record_get(&tool->server->record, "url");
    wf_object_put(&source, "server",
                  wf_yaml_value(url ? url : wf_record_get(&tool->server->record, "command")));
    spec->source = wf_object_done(&source);
    spec->backend_digest = wf_digest_value(
        WF_LIST_OF(arena, wf_string(arena, tool->server->spec.digest.hex), wf_get(listing, "name"),
                   wf_string(arena, spec->backend_digest.hex)));
}

static const struct wf_value *describe(struct wf_arena *arena, const struct wf_toolspec *tool) {
    return wf_stringf(arena, "MCP server %s",
                      wf_value_text(arena, wf_get(tool->source, "server")).ptr);
}

const struct wf_backend_type wf_mcp_backend_type = {.is_local = true,
                                                    .default_risk = WF_RISK_WRITE,
                                                    .build_params = build_params,
                                                    .finish = finish,
                                                    .describe = describe};
