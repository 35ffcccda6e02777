#include "lang/backends/listed.h"

static const struct wf_syntax *tool_syntax(const struct wf_server_entry *server) {
    return wf_syntax_key(server->record.syntax, "tools")->table;
}

static void add_settings(struct wf_compiler *c, struct wf_server_entry *server,
                         const struct wf_yaml *name, const struct wf_field *fields, size_t count) {
    const char *tool = wf_format(c->arena, "%s.%s", server->spec.name, name->text.ptr);
    struct wf_tool_settings *settings = wf_map_get(&server->settings_by_name, tool);
    if (!settings) {
        settings = WF_NEW(c->arena, struct wf_tool_settings);
        *settings = (struct wf_tool_settings){.tool = tool, .name = name};
        wf_map_put(&server->settings_by_name, tool, settings);
        WF_APPEND(c->arena, server->settings, server->settings_count, settings);
    }
    for (size_t i = 0; i < count; i++) {
        if (wf_record_key(&settings->record, fields[i].key->name))
            wf_diags_error(c->diags, fields[i].name->span, "'%s' of '%s' is given twice",
                           fields[i].key->name, tool);
        WF_APPEND(c->arena, settings->record.fields, settings->record.count, fields[i]);
    }
}

/* `tools: {TOOL: {...}}`, `tools: {TOOL: RISK}` and `tools: [{name: TOOL, ...}]`. */
static void read_tools(struct wf_compiler *c, struct wf_server_entry *server) {
    const struct wf_yaml *tools = wf_record_get(&server->record, "tools");
    for (size_t i = 0; i < wf_yaml_count(tools); i++) {
        const struct wf_yaml *item = tools->items[i];
        const bool is_list = wf_yaml_is(tools, WF_LIST);
        if (is_list && !wf_yaml_key(item, "name")) {
            wf_diags_error(c->diags, item->span, "an item of 'tools' needs a 'name'");
            wf_diags_hint(c->diags,
                          "write {name: TOOL, risk: read}; a tool needs no entry to be called");
            continue;
        }
        const struct wf_record record = wf_record_item(c->diags, &server->record, "tools", item);
        const struct wf_yaml *name = is_list ? wf_record_get(&record, "name") : tools->keys[i];
        if (!is_list && wf_record_key(&record, "name"))
            wf_diags_error(c->diags, wf_record_key(&record, "name")->span,
                           "a server's tool cannot be given another name");
        if (name)
            add_settings(c, server, name, record.fields, record.count);
    }
}

/* `risk: {TOOL: RISK}` and `guards: {TOOL: {...}}`. */
static void read_by_tool(struct wf_compiler *c, struct wf_server_entry *server, const char *name) {
    const struct wf_yaml *mapping = wf_record_get(&server->record, name);
    const struct wf_key *key = wf_syntax_key(tool_syntax(server), name);
    for (size_t i = 0; i < wf_yaml_count(mapping); i++) {
        const struct wf_yaml *value = mapping->items[i];
        const struct wf_field field = {key, mapping->keys[i],
                                       wf_form_check(c->diags, key, value) ? value : NULL};
        add_settings(c, server, mapping->keys[i], &field, 1);
    }
}

void wf_read_tool_settings(struct wf_compiler *c, struct wf_server_entry *server) {
    read_tools(c, server);
    read_by_tool(c, server, "risk");
    read_by_tool(c, server, "guards");
}

static void declare(struct wf_compiler *c, struct wf_unit *unit, const char *key) {
    const struct wf_yaml *mapping = wf_record_get(&unit->record, key);
    const bool is_api = strcmp(key, "apis") == 0;
    for (size_t i = 0; i < wf_yaml_count(mapping); i++) {
        const struct wf_yaml *name = mapping->keys[i];
        if (!wf_is_tool_name(name->text.ptr) || strchr(name->text.ptr, '.')) {
            wf_diags_error(c->diags, name->span, "'%s' cannot be %s's name", name->text.ptr,
                           is_api ? "an API" : "a server");
            wf_diags_hint(c->diags, "use letters, digits, '_' and '-'");
            unit->lost_tools = true;
            continue;
        }
        struct wf_server_entry *server = WF_NEW(c->arena, struct wf_server_entry);
        server->spec = (struct wf_mcp_server){
            .name = name->text.ptr, .loc = wf_span_loc(name->span), .folder = unit->folder};
        server->spec.named.arena = c->arena;
        server->is_api = is_api;
        server->unit = unit;
        server->name = name;
        server->node = mapping->items[i];
        server->tools = server->settings_by_name = (struct wf_map){.arena = c->arena};
        WF_APPEND(c->arena, unit->own_servers, unit->own_server_count, server);
    }
}

void wf_declare_servers(struct wf_compiler *c, struct wf_unit *unit) {
    declare(c, unit, "mcp");
    declare(c, unit, "apis");
}

void wf_build_server(struct wf_compiler *c, struct wf_server_entry *server) {
    if (server->is_built)
        return;
    server->is_built = true;
    (server->is_api ? wf_build_api : wf_build_mcp_server)(c, server);
}

void wf_build_servers(struct wf_compiler *c, const struct wf_unit *unit) {
    for (size_t i = 0; i < unit->own_server_count; i++)
        wf_build_server(c, unit->own_servers[i]);
}

struct wf_server_entry *wf_server_named_in(const struct wf_unit *unit, const char *name) {
    const char *dot = strchr(name, '.');
    const struct wf_map_entry *entry =
        dot ? wf_map_find(&unit->servers, (struct wf_str){name, (size_t)(dot - name)}) : NULL;
    return entry ? entry->pointer : NULL;
}

struct wf_server_entry *wf_server_of_tool(struct wf_compiler *c, struct wf_unit *unit,
                                          const char *name) {
    struct wf_server_entry *server = wf_server_named_in(unit, name);
    if (!server)
        return NULL;
    wf_build_server(c, server);
    (server->is_api ? wf_list_operation : wf_list_mcp_tool)(c, server, name);
    unit->lost_tools |= server->is_broken;
    return server;
}

/* A tool's own settings, and after them its server's. */
static struct wf_record settings_of(struct wf_compiler *c, const struct wf_server_entry *server,
                                    const struct wf_tool_settings *settings) {
    static const char *const shared[] = {"risk", "timeout", "max_output"};
    struct wf_record record = {.syntax = tool_syntax(server), .variant = -1};
    for (size_t i = 0; settings && i < settings->record.count; i++)
        WF_APPEND(c->arena, record.fields, record.count, settings->record.fields[i]);
    for (size_t i = 0; i < WF_COUNT(shared); i++) {
        const struct wf_yaml *value = wf_record_get(&server->record, shared[i]);
        const struct wf_field field = {wf_syntax_key(tool_syntax(server), shared[i]), value, value};
        if (value && !wf_yaml_is(value, WF_OBJECT) && !wf_record_key(&record, shared[i]))
            WF_APPEND(c->arena, record.fields, record.count, field);
    }
    return record;
}

struct wf_tool *wf_new_listed_tool(struct wf_compiler *c, struct wf_server_entry *server,
                                   const char *name) {
    const struct wf_tool_settings *settings = wf_map_get(&server->settings_by_name, name);
    struct wf_tool *tool = WF_NEW(c->arena, struct wf_tool);
    tool->unit = server->unit;
    tool->server = server;
    tool->node = tool->name = settings ? settings->name : server->name;
    tool->record = settings_of(c, server, settings);
    tool->spec = (struct wf_toolspec){.name = wf_strdup(c->arena, name),
                                      .loc = wf_span_loc(tool->name->span),
                                      .folder = server->spec.folder,
                                      .origin = WF_SCHEMA_FOREIGN};
    wf_map_put(&server->tools, name, tool);
    return tool;
}

const struct wf_value *wf_listed_source(struct wf_arena *arena, const struct wf_tool *tool) {
    struct wf_object_builder source = {.arena = arena};
    for (size_t i = 0; i < tool->record.count; i++)
        wf_object_put(&source, tool->record.fields[i].key->name,
                      wf_yaml_value(tool->record.fields[i].value));
    wf_object_put(&source, "name", wf_string(arena, tool->spec.name));
    return wf_object_done(&source);
}

const struct wf_schema *wf_load_listed_schema(struct wf_compiler *c, const struct wf_tool *tool,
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
        wf_load_listed_schema(c, tool, wf_schema_intersect(c->arena, own, wf_schema_source(guard)));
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

struct wf_param wf_build_listed_param(struct wf_compiler *c, struct wf_tool *tool, const char *name,
                                      const struct wf_value *source, bool is_required) {
    struct wf_param param = {.name = name,
                             .loc = tool->spec.loc,
                             .schema = wf_load_listed_schema(c, tool, source),
                             .required = is_required,
                             .authored = wf_load_listed_schema(c, tool, wf_empty_object())};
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

void wf_check_guard_names(struct wf_compiler *c, const struct wf_tool *tool) {
    const struct wf_yaml *guards = wf_record_get(&tool->record, "guards");
    for (size_t i = 0; i < wf_yaml_count(guards); i++) {
        const char *name = guards->keys[i]->text.ptr;
        if (wf_params_find(&tool->spec.params, name))
            continue;
        wf_diags_error(c->diags, guards->keys[i]->span, "'%s' has no parameter '%s'",
                       tool->spec.name, name);
        wf_diags_hint(c->diags, "%s",
                      wf_params_hint(c->arena, &tool->spec.params, name, "parameter"));
    }
}
