/* The entries of `mcp`: what the author writes of a server, joined with what the server lists. */
#include "lang/backends/listed.h"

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

void wf_build_mcp_server(struct wf_compiler *c, struct wf_server_entry *server) {
    const size_t errors_before = c->diags->error_count;
    struct wf_mcp_server *spec = &server->spec;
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
    wf_read_tool_settings(c, server);
}

static void add_tool(struct wf_compiler *c, struct wf_server_entry *server,
                     const struct wf_value *listing) {
    const char *name =
        wf_format(c->arena, "%s.%s", server->spec.name, wf_get_text(listing, "name"));
    if (wf_map_get(&server->tools, name))
        return;
    struct wf_toolspec *spec = &wf_new_listed_tool(c, server, name)->spec;
    struct wf_mcp_spec *mcp = WF_NEW(c->arena, struct wf_mcp_spec);
    *mcp = (struct wf_mcp_spec){&server->spec, listing};
    spec->backend = WF_BACKEND_MCP;
    spec->secrets = server->spec.secrets;
    spec->process = &server->spec.process;
    spec->mcp = mcp;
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

void wf_list_mcp_tool(struct wf_compiler *c, struct wf_server_entry *server, const char *name) {
    if (!server->is_broken && !server->is_unlisted && !server->tools_phrase)
        ask(c, server);
    if (server->is_unlisted)
        assume_tool(c, server, name);
}
