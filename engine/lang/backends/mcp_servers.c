/* The entries of `mcp`: what the author writes of a server, joined with what the server lists. */
#include "lang/compiler/compiler.h"

enum { DEFAULT_START_TIMEOUT_MS = 30000, LONGEST_PHRASE = 400 };

/* The variants of a server. */
enum { COMMAND = 1, HTTP = 2 };

static const struct wf_key mcp_tool_keys[] = {
    {KEY("risk", CHOICE, "What a call can do, which decides who must approve it (write)."),
     CHOICES("read", "write", "destructive")},
    {KEY("name", NAME, "In a list, the server's name for the tool."), .mistaken = " tool "},
    {KEY("guards", SCHEMAS, "A narrower schema for some parameters."), .mistaken = " params "},
    LIMIT_KEYS,
    {KEY("description", TEXT, "What a model is told, in place of the server's words.")},
    ADVICE_KEYS,
    {KEY("returns", SCHEMA, "The schema of the output; a text is then read as JSON.")},
    RESULT_KEYS,
};
static const struct wf_syntax mcp_tool = SYNTAX("a tool of an MCP server", mcp_tool_keys);

static const struct wf_key mcp_server_keys[] = {
    {KEY("command", ARGV, "The server's program and its arguments, to talk to over stdio."),
     .variants = COMMAND, .selects = true, .mistaken = " cmd exec argv "},
    {KEY("url", TEMPLATE, "The server's Streamable HTTP endpoint."), .variants = HTTP,
     .selects = true, .mistaken = " http endpoint "},
    {KEY("env", BINDINGS, "Environment variables to set."), .variants = COMMAND},
    {KEY("inherit_env", FLAG_OR_NAMES, "Environment variables to pass on, or true for all."),
     .variants = COMMAND},
    {KEY("cwd", TEMPLATE, "The folder to run in."), .variants = COMMAND,
     .mistaken = " dir workdir "},
    {KEY("sandbox", RECORD, "Confines the server's files and network."), .variants = COMMAND,
     .table = &wf_sandbox_syntax},
    {KEY("headers", OBJECT, "Request headers."), .variants = HTTP},
    {KEY("protocol", CHOICE, "The era of MCP that it speaks; by default it is asked."),
     CHOICES("auto", "modern", "legacy"), .mistaken = " era "},
    {KEY("start_timeout", POSITIVE_DURATION, "The longest that it may take to start (30s).")},
    {KEY("tools", KEYED_RECORDS, "The risk, guards and other settings of some of its tools."),
     .table = &mcp_tool},
    {KEY("risk", CHOICE_OR_CHOICES, "The risk of each of its tools (write), or of some by name."),
     CHOICES("read", "write", "destructive")},
    {KEY("guards", MAPPING, "For some of its tools by name, a narrower schema for parameters.")},
    {KEY("timeout", POSITIVE_DURATION, "The longest that a call of its tools may take (60s).")},
    {KEY("max_output", SIZE, "More output than this fails a call of its tools (16MiB).")},
};
const struct wf_syntax wf_mcp_server_syntax = SYNTAX("an MCP server", mcp_server_keys);

/* The settings of one tool, from wherever under its server they were written. */
struct wf_tool_settings {
    const char *tool; /* SERVER.TOOL */
    const struct wf_yaml *name;
    struct wf_record record;
};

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
    const struct wf_key *key = wf_syntax_key(&mcp_tool, name);
    for (size_t i = 0; i < wf_yaml_count(mapping); i++) {
        const struct wf_yaml *value = mapping->items[i];
        const struct wf_field field = {key, mapping->keys[i],
                                       wf_form_check(c->diags, key, value) ? value : NULL};
        add_settings(c, server, mapping->keys[i], &field, 1);
    }
}

void wf_declare_servers(struct wf_compiler *c, struct wf_unit *unit) {
    const struct wf_yaml *mapping = wf_record_get(&unit->record, "mcp");
    for (size_t i = 0; i < wf_yaml_count(mapping); i++) {
        const struct wf_yaml *name = mapping->keys[i];
        if (!wf_is_tool_name(name->text.ptr) || strchr(name->text.ptr, '.')) {
            wf_diags_error(c->diags, name->span, "'%s' cannot be a server's name", name->text.ptr);
            wf_diags_hint(c->diags, "use letters, digits, '_' and '-'");
            unit->lost_tools = true;
            continue;
        }
        struct wf_server_entry *server = WF_NEW(c->arena, struct wf_server_entry);
        server->spec = (struct wf_mcp_server){
            .name = name->text.ptr, .loc = wf_span_loc(name->span), .folder = unit->folder};
        server->spec.named.arena = c->arena;
        server->unit = unit;
        server->name = name;
        server->node = mapping->items[i];
        server->tools = server->settings_by_name = (struct wf_map){.arena = c->arena};
        WF_APPEND(c->arena, unit->own_servers, unit->own_server_count, server);
    }
}

static void build_server(struct wf_compiler *c, struct wf_server_entry *server) {
    if (server->is_built)
        return;
    const size_t errors_before = c->diags->error_count;
    struct wf_mcp_server *spec = &server->spec;
    server->is_built = true;
    server->record = wf_record_item(c->diags, &server->unit->record, "mcp", server->node);
    wf_unit_declare_variables(c, server->unit);
    struct wf_object_builder definitions = {.arena = c->arena};
    const struct wf_visible scope = {
        .unit = server->unit, .in_toolspec = true, .in_server = true, .definitions = &definitions};
    struct wf_tool_builder b = {c, NULL, &server->record, scope, scope, NULL};
    b.secret_scope.secrets = &spec->secrets;
    wf_build_process(&b, &spec->process);
    spec->url = wf_build_typed(&b, &b.secret_scope, b.record, "url", WF_STRING);
    spec->headers = wf_build_typed(&b, &b.secret_scope, b.record, "headers", WF_OBJECT);
    if (spec->url)
        wf_check_url_safety(c, spec->url);
    wf_check_header_names(&b, wf_record_get(b.record, "headers"));
    wf_close_definitions(&b);
    spec->digest = wf_digest_backend(&b);
    spec->era = (enum wf_mcp_era)wf_record_int(&server->record, "protocol", WF_MCP_ERA_AUTO);
    spec->start_timeout_ms =
        wf_record_int(&server->record, "start_timeout", DEFAULT_START_TIMEOUT_MS);
    server->is_broken = c->diags->error_count > errors_before || server->node->holds_broken ||
                        server->unit->lost_variables || !(spec->url || spec->process.argv.count);
    read_tools(c, server);
    read_by_tool(c, server, "risk");
    read_by_tool(c, server, "guards");
}

void wf_build_servers(struct wf_compiler *c, const struct wf_unit *unit) {
    for (size_t i = 0; i < unit->own_server_count; i++)
        build_server(c, unit->own_servers[i]);
}

/* A tool's own settings, and after them its server's. */
static struct wf_record settings_of(struct wf_compiler *c, const struct wf_server_entry *server,
                                    const struct wf_tool_settings *settings) {
    static const char *const shared[] = {"risk", "timeout", "max_output"};
    struct wf_record record = {.syntax = &mcp_tool, .variant = -1};
    for (size_t i = 0; settings && i < settings->record.count; i++)
        WF_APPEND(c->arena, record.fields, record.count, settings->record.fields[i]);
    for (size_t i = 0; i < WF_COUNT(shared); i++) {
        const struct wf_yaml *value = wf_record_get(&server->record, shared[i]);
        const struct wf_field field = {wf_syntax_key(&mcp_tool, shared[i]), value, value};
        if (value && !wf_yaml_is(value, WF_OBJECT) && !wf_record_key(&record, shared[i]))
            WF_APPEND(c->arena, record.fields, record.count, field);
    }
    return record;
}

static void add_tool(struct wf_compiler *c, struct wf_server_entry *server,
                     const struct wf_value *listing) {
    const char *name =
        wf_format(c->arena, "%s.%s", server->spec.name, wf_get_text(listing, "name"));
    if (wf_map_get(&server->tools, name))
        return;
    struct wf_tool_settings *settings = wf_map_get(&server->settings_by_name, name);
    struct wf_tool *tool = WF_NEW(c->arena, struct wf_tool);
    struct wf_mcp_spec *mcp = WF_NEW(c->arena, struct wf_mcp_spec);
    *mcp = (struct wf_mcp_spec){&server->spec, listing};
    tool->unit = server->unit;
    tool->server = server;
    tool->node = tool->name = settings ? settings->name : server->name;
    tool->record = settings_of(c, server, settings);
    tool->spec = (struct wf_toolspec){.name = name,
                                      .loc = wf_span_loc(tool->name->span),
                                      .folder = server->spec.folder,
                                      .origin = WF_SCHEMA_FOREIGN,
                                      .backend = WF_BACKEND_MCP,
                                      .secrets = server->spec.secrets,
                                      .process = &server->spec.process,
                                      .mcp = mcp};
    wf_map_put(&server->tools, name, tool);
}

static void assume_tool(struct wf_compiler *c, struct wf_server_entry *server, const char *name) {
    const char *own_name = name + strlen(server->spec.name) + 1;
    add_tool(c, server, WF_OBJECT_OF(c->arena, {"name", wf_string(c->arena, own_name)}));
}

static const char *name_tools(struct wf_compiler *c, const struct wf_server_entry *server,
                              const struct wf_value *listed) {
    struct wf_buf phrase = {0};
    wf_buf_printf(&phrase, "the server '%s' has%s", server->spec.name,
                  listed->count ? ": " : " no tools");
    for (size_t i = 0; i < listed->count && phrase.length <= LONGEST_PHRASE; i++)
        wf_buf_printf(&phrase, "%s%s", i ? ", " : "", wf_get_text(listed->items[i], "name"));
    return wf_format(c->arena, "%s%s",
                     wf_text_clip(c->arena, wf_buf_finish(&phrase, c->arena), LONGEST_PHRASE),
                     c->catalog->lists_are_kept ? "; --start-servers asks it anew" : "");
}

/* A misspelt name would leave the real tool without its guards. */
static void check_settings(struct wf_compiler *c, const struct wf_server_entry *server) {
    for (size_t i = 0; i < server->settings_count; i++) {
        const struct wf_tool_settings *settings = server->settings[i];
        struct wf_tool *tool = wf_map_get(&server->tools, settings->tool);
        if (tool) {
            wf_complete_tool(c, tool, settings->name->span);
            continue;
        }
        wf_diags_error(c->diags, settings->name->span, "the MCP server '%s' has no tool '%s'",
                       server->spec.name, settings->name->text.ptr);
        struct wf_nearest nearest = {.word = settings->tool};
        wf_offer_names(c, &nearest, &server->tools);
        if (nearest.best)
            wf_diags_suggest(c->diags, nearest.best + strlen(server->spec.name) + 1);
        else
            wf_diags_hint(c->diags, "%s", server->tools_phrase);
    }
}

static void ask(struct wf_compiler *c, struct wf_server_entry *server) {
    struct wf_error err;
    wf_error_set(&err, WF_ERR_COMPILE, "an MCP server cannot be used here");
    const struct wf_catalog *catalog = c->catalog;
    const struct wf_value *listed =
        catalog->list_tools ? catalog->list_tools(catalog->context, &server->spec, &err) : NULL;
    if (!listed && err.kind == WF_ERR_DENIED) {
        wf_diags_warn(c->diags, server->name->span, "%s", err.message);
        wf_diags_hint(c->diags, "%s", err.hint);
        server->is_unlisted = true;
        WF_APPEND(c->arena, c->program->unlisted, c->program->unlisted_count, server->spec.name);
        for (size_t i = 0; i < server->settings_count; i++)
            assume_tool(c, server, server->settings[i]->tool);
        check_settings(c, server);
        return;
    }
    if (!listed) {
        wf_diags_report(c->diags, server->name->span, &err);
        server->is_broken = true;
        return;
    }
    struct wf_list_builder named = {.arena = c->arena};
    for (size_t i = 0; i < listed->count; i++) {
        if (!wf_get_text(listed->items[i], "name"))
            continue;
        add_tool(c, server, listed->items[i]);
        wf_list_add(&named, listed->items[i]);
    }
    server->tools_phrase = name_tools(c, server, wf_list_done(&named));
    check_settings(c, server);
}

struct wf_server_entry *wf_server_of_tool(struct wf_compiler *c, struct wf_unit *unit,
                                          const char *name) {
    const char *dot = strchr(name, '.');
    const struct wf_map_entry *entry =
        dot ? wf_map_find(&unit->servers, (struct wf_str){name, (size_t)(dot - name)}) : NULL;
    struct wf_server_entry *server = entry ? entry->pointer : NULL;
    if (!server)
        return NULL;
    build_server(c, server);
    if (!server->is_broken && !server->is_unlisted && !server->tools_phrase)
        ask(c, server);
    if (server->is_unlisted)
        assume_tool(c, server, name);
    unit->lost_tools |= server->is_broken;
    return server;
}
