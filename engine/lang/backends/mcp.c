/* A tool that an MCP server lists: its schemas are foreign, its annotations not believed. */
#include "base/json.h"
#include "lang/backends/listed.h"

static struct wf_param build_param(struct wf_compiler *c, struct wf_tool *tool,
                                   const struct wf_schema *whole, const char *name) {
    const struct wf_value *source = wf_schema_standalone(c->arena, wf_schema_property(whole, name));
    const struct wf_value *as_listed =
        wf_get(wf_get(wf_get(tool->spec.mcp->listing, "inputSchema"), "properties"), name);
    /* Draft 3 says it in the property. */
    const bool is_required = wf_list_has_text(wf_get(wf_schema_source(whole), "required"), name) ||
                             wf_get_bool(as_listed, "required", false);
    return wf_build_listed_param(c, tool, name, source ? source : wf_empty_object(), is_required);
}

void wf_assume_param(struct wf_compiler *c, struct wf_tool *tool, const char *name) {
    struct wf_params *params = &tool->spec.params;
    if (wf_params_find(params, name) || params->count >= WF_MAX_PARAMS)
        return;
    const struct wf_value *whole = wf_schema_of_object(
        c->arena, WF_OBJECT_OF(c->arena, {name, wf_empty_object()}), wf_empty_list());
    struct wf_param *items = (struct wf_param *)params->items;
    WF_APPEND(c->arena, items, params->count,
              build_param(c, tool, wf_load_listed_schema(c, tool, whole), name));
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
        wf_load_listed_schema(c, tool, wf_is_nothing(source) ? wf_empty_object() : source);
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
    wf_check_guard_names(c, tool);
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

    const struct wf_yaml *url = wf_record_get(&tool->server->record, "url");
    spec->source =
        wf_with(arena, wf_listed_source(arena, tool), "server",
                wf_yaml_value(url ? url : wf_record_get(&tool->server->record, "command")));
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
