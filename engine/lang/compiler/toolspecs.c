/* A toolspec and its backend. */
#include "lang/compiler/compiler.h"

#include <ctype.h>

enum { DEFAULT_TIMEOUT_MS = 60000, DEFAULT_MAX_OUTPUT = 16 << 20 };

struct builder {
    struct wf_compiler *c;
    struct wf_tool *tool;
    const struct wf_record *record;
    struct wf_visible scope, secret_scope;
};

static const struct wf_template *checked(const struct builder *b, const struct wf_visible *scope,
                                         const struct wf_yaml *node) {
    const struct wf_template *template = wf_build_template(b->c, scope, node);
    wf_check_template(b->c, template);
    return template;
}

static const struct wf_template *of_type(const struct builder *b, const struct wf_visible *scope,
                                         const struct wf_record *record, const char *key,
                                         enum wf_type type) {
    const struct wf_template *template = wf_build_value(b->c, scope, wf_record_get(record, key));
    wf_check_types(b->c, template, 1U << type, key);
    return template;
}

static struct wf_argv build_argv(const struct builder *b, const char *key,
                                 const struct wf_template *stdin_value) {
    const struct wf_yaml *list = wf_record_get(b->record, key);
    if (!list)
        return (struct wf_argv){0};
    if (!list->count || !list->items[0]->text.len) {
        wf_diags_error(b->c->diags, list->span, "'%s' must start with a program", key);
        return (struct wf_argv){0};
    }
    const struct wf_template **items =
        WF_NEW_ARRAY(b->c->arena, const struct wf_template *, list->count);
    for (size_t i = 0; i < list->count; i++) {
        items[i] = wf_build_word(b->c, &b->scope, list->items[i]);
        wf_check_template(b->c, items[i]);
        if (wf_yaml_is(list->items[i], WF_NULL) && !list->items[i]->text.len) {
            wf_diags_error(b->c->diags, list->items[i]->span, "an item of '%s' is empty", key);
            wf_diags_hint(b->c->diags, "write '' for an empty argument, and '-' for a dash");
        }
    }
    const struct wf_argv argv = {items, list->count};
    wf_check_argv_safety(b->c, argv, stdin_value);
    return argv;
}

static struct wf_bindings build_environment(const struct builder *b) {
    const struct wf_yaml *mapping = wf_record_get(b->record, "env");
    const struct wf_bindings env =
        wf_build_bindings(b->c, &b->secret_scope, mapping, wf_build_word);
    for (size_t i = 0; i < env.count; i++) {
        const char *name = env.items[i].name;
        wf_check_template(b->c, env.items[i].value);
        if (!name[0] || strchr(name, '='))
            wf_diags_error(b->c->diags, mapping->keys[i]->span,
                           "'%s' is not the name of an environment variable", name);
    }
    return env;
}

static const struct wf_value *exit_codes(const struct builder *b, const char *key) {
    const struct wf_value *codes = wf_yaml_value(wf_record_get(b->record, key));
    return wf_is(codes, WF_INT) ? WF_LIST_OF(b->c->arena, codes) : codes;
}

static void build_exit_codes(const struct builder *b, struct wf_process_spec *process) {
    struct wf_arena *arena = b->c->arena;
    process->ok_exit = exit_codes(b, "ok_exit");
    process->doubt_exit = exit_codes(b, "doubt_exit");
    if (!process->ok_exit)
        process->ok_exit = WF_LIST_OF(arena, wf_int(arena, 0));
    else if (!process->ok_exit->count)
        wf_diags_error(b->c->diags, wf_record_get(b->record, "ok_exit")->span,
                       "with no code under 'ok_exit', every call would fail");
    bool is_ok[256] = {0};
    for (size_t i = 0; i < process->ok_exit->count; i++)
        is_ok[process->ok_exit->items[i]->integer] = true;
    const struct wf_yaml_items doubts = wf_record_items(b->record, "doubt_exit");
    for (size_t i = 0; i < doubts.count; i++)
        if (is_ok[doubts.items[i]->value->integer])
            wf_diags_error(b->c->diags, doubts.items[i]->span,
                           "exit code %s cannot mean both success and doubt",
                           doubts.items[i]->text.ptr);
}

static const struct wf_sandbox *build_sandbox(const struct builder *b) {
    const struct wf_record record = wf_record_inner(b->c->diags, b->record, "sandbox");
    if (!record.node)
        return NULL;
    struct wf_sandbox *sandbox = WF_NEW(b->c->arena, struct wf_sandbox);
    sandbox->read = of_type(b, &b->scope, &record, "read", WF_LIST);
    sandbox->write = of_type(b, &b->scope, &record, "write", WF_LIST);
    sandbox->network = wf_record_flag(&record, "network", false);
    return sandbox;
}

static void build_process(const struct builder *b, struct wf_process_spec *process) {
    const struct wf_yaml *script = wf_record_get(b->record, "shell");
    process->stdin_value = checked(b, &b->secret_scope, wf_record_get(b->record, "stdin"));
    process->argv = build_argv(b, "command", process->stdin_value);
    process->env = build_environment(b);
    process->script = wf_text(wf_build_constant(
        b->c, script, "a shell script",
        "a parameter arrives as \"$PARAM_name\", and anything else can be passed under 'env'"));
    if (script)
        wf_check_script_params(b->c, b->tool, script);
    process->inherit_all = wf_record_flag(b->record, "inherit_env", false);
    if (wf_yaml_is(wf_record_get(b->record, "inherit_env"), WF_LIST))
        process->inherit = wf_build_names(b->c, wf_record_items(b->record, "inherit_env"));
    process->cwd = of_type(b, &b->scope, b->record, "cwd", WF_STRING);
    process->sandbox = build_sandbox(b);
    build_exit_codes(b, process);
}

static void check_header_names(const struct builder *b, const struct wf_yaml *headers) {
    for (size_t i = 0; wf_yaml_is(headers, WF_OBJECT) && i < headers->count; i++) {
        const char *name = headers->keys[i]->text.ptr;
        if (!strstr(name, "${{") && (!name[0] || name[wf_word_length(name, "!#$%&'*+-.^`|~")]))
            wf_diags_error(b->c->diags, headers->keys[i]->span, "'%s' is not a header's name",
                           name);
    }
}

static void build_http(const struct builder *b, struct wf_http_spec *http) {
    const struct wf_record record = wf_record_inner(b->c->diags, b->record, "http");
    http->url = of_type(b, &b->secret_scope, &record, "url", WF_STRING);
    http->url_param = http->url ? wf_check_url_safety(b->c, http->url) : NULL;
    http->query = of_type(b, &b->secret_scope, &record, "query", WF_OBJECT);
    http->headers = of_type(b, &b->secret_scope, &record, "headers", WF_OBJECT);
    http->json = checked(b, &b->secret_scope, wf_record_get(&record, "json"));
    check_header_names(b, wf_record_get(&record, "headers"));
    char *method = wf_strdup(b->c->arena, wf_record_text(&record, "method"));
    for (char *at = method; at && *at; at++)
        *at = (char)toupper((unsigned char)*at);
    http->method = method ? method : http->json ? "POST" : "GET";
}

static void build_hints(const struct builder *b, struct wf_toolspec *spec) {
    const struct wf_yaml *mapping = wf_record_get(b->record, "hints");
    struct wf_hint *hints = WF_NEW_ARRAY(b->c->arena, struct wf_hint, wf_yaml_count(mapping));
    for (size_t i = 0; i < wf_yaml_count(mapping); i++) {
        const struct wf_yaml *advice = mapping->items[i];
        struct wf_error err = {0};
        hints[i].pattern = wf_regex_compile(b->c->arena, mapping->keys[i]->text, &err);
        if (!hints[i].pattern) {
            wf_diags_error(b->c->diags, mapping->keys[i]->span, "%s", err.message);
            wf_diags_hint(b->c->diags, "each key of 'hints' is a regular expression");
        }
        if (wf_yaml_is(advice, WF_STRING))
            hints[i].text = wf_text(wf_build_constant(b->c, advice, "a hint", "it is plain text"));
        else if (!advice->broken)
            wf_diags_error(b->c->diags, advice->span, "a hint must be text, not %s",
                           wf_yaml_phrase(advice));
    }
    spec->hints = hints;
    spec->hint_count = wf_yaml_count(mapping);
}

static bool params_are_whole(const struct wf_tool *tool) {
    for (size_t i = 0; i < tool->spec.params.count; i++)
        if (!tool->spec.params.items[i].schema)
            return false;
    return !tool->lost_params;
}

static const struct wf_value *build_examples(const struct builder *b) {
    const struct wf_yaml *list = wf_record_get(b->record, "examples");
    const struct wf_value *examples =
        wf_build_constant(b->c, list, "an example", "write the arguments themselves");
    for (size_t i = 0; i < wf_count(examples) && params_are_whole(b->tool); i++) {
        struct wf_error err;
        if (wf_params_bind(b->c->arena, &b->tool->spec.params, examples->items[i], "parameter",
                           &err))
            continue;
        wf_error_prefix(&err, "in this example: ");
        wf_diags_report(b->c->diags, list->items[i]->span, &err);
    }
    return examples;
}

/* 1.10 and 1.1 are one number, and two words. */
static const struct wf_value *as_spelt(struct wf_arena *arena, const struct wf_yaml *node) {
    struct wf_list_builder words = {.arena = arena};
    for (size_t i = 0; i < wf_yaml_count(node); i++)
        if (node->items[i]->text.ptr && !wf_yaml_is(node->items[i], WF_STRING))
            wf_list_add(&words, wf_string_n(arena, node->items[i]->text));
    return words.count ? WF_LIST_OF(arena, node->value, wf_list_done(&words)) : wf_yaml_value(node);
}

static struct wf_digest digest_backend(const struct builder *b) {
    struct wf_object_builder keys = {.arena = b->c->arena};
    for (size_t i = 0; i < b->record->count; i++)
        if (b->record->fields[i].key->variants)
            wf_object_put(&keys, b->record->fields[i].key->name,
                          as_spelt(b->c->arena, b->record->fields[i].value));
    wf_object_put(&keys, "returns", wf_bool(wf_record_key(b->record, "returns") != NULL));
    return wf_digest_value(wf_object_done(&keys));
}

static void read_settings(const struct builder *b, struct wf_toolspec *spec) {
    const struct wf_record *record = b->record;
    const struct wf_yaml *name = wf_record_get(record, "name");
    if (name && !wf_is_tool_name(name->text.ptr)) {
        wf_diags_error(b->c->diags, name->span, "'%s' cannot be a tool's name", name->text.ptr);
        wf_diags_hint(b->c->diags, "use up to 128 letters, digits, '_', '.' and '-'");
    }
    spec->description = wf_record_text(record, "description");
    spec->use_when = wf_record_text(record, "use_when");
    spec->avoid_when = wf_record_text(record, "avoid_when");
    spec->risk = (enum wf_risk)wf_record_int(record, "risk",
                                             spec->mcp.server ? WF_RISK_WRITE : WF_RISK_READ);
    spec->idempotent = wf_record_flag(record, "idempotent", spec->risk == WF_RISK_READ);
    spec->timeout_ms = wf_record_int(record, "timeout", DEFAULT_TIMEOUT_MS);
    spec->max_output = (size_t)wf_record_int(record, "max_output", DEFAULT_MAX_OUTPUT);
    if (wf_record_get(record, "rate_limit"))
        wf_parse_rate(wf_record_text(record, "rate_limit"), &spec->rate_calls,
                      &spec->rate_period_ms);
}

static void build_output(const struct builder *b, struct wf_tool *tool) {
    struct wf_compiler *c = b->c;
    tool->spec.returns =
        wf_build_constant_schema(c, tool->unit, wf_record_get(b->record, "returns"));
    if (tool->spec.returns)
        tool->output = wf_shape_of_schema(c->arena, tool->spec.returns);
    else if (!wf_record_key(b->record, "returns") && b->record->selector &&
             tool->spec.backend != WF_BACKEND_HTTP)
        tool->output = wf_shape_of_types(c->arena, WF_T_STRING);
    const struct wf_local output = {"output", tool->output, b->scope.locals};
    struct wf_visible scope = b->scope;
    scope.locals = &output;
    tool->spec.summary = checked(b, &scope, wf_record_get(b->record, "summary"));
}

void wf_build_toolspec(struct wf_compiler *c, struct wf_tool *tool) {
    struct wf_toolspec *spec = &tool->spec;
    const bool is_listed = spec->backend == WF_BACKEND_MCP;
    if (!is_listed)
        tool->record = wf_record_read(c->diags, &wf_toolspec_syntax, tool->node);
    wf_unit_declare_variables(c, tool->unit);
    tool->lost_params =
        is_listed ? !wf_build_listed_params(c, tool)
                  : !wf_build_params(c, tool->unit, &tool->record, "params", &spec->params);
    const struct wf_local params = {
        "params", tool->lost_params ? NULL : wf_params_shape(c, &spec->params), NULL};
    struct builder b = {.c = c, .tool = tool, .record = &tool->record};
    b.scope = b.secret_scope =
        (struct wf_visible){.unit = tool->unit, .locals = &params, .in_toolspec = true};
    b.secret_scope.secrets = true;

    read_settings(&b, spec);
    if (tool->record.selector)
        spec->backend = (enum wf_backend_kind)tool->record.variant;
    if (spec->backend == WF_BACKEND_HTTP)
        build_http(&b, &spec->http);
    else if (!is_listed)
        build_process(&b, &spec->process);
    build_output(&b, tool);
    build_hints(&b, spec);
    spec->probe = build_argv(&b, "probe", NULL);
    spec->examples = build_examples(&b);
    spec->backend_digest = digest_backend(&b);
    if (is_listed)
        wf_finish_listed_tool(c, tool);
}

void wf_build_server_address(struct wf_compiler *c, struct wf_server_entry *server) {
    struct wf_mcp_server *spec = &server->spec;
    wf_unit_declare_variables(c, server->unit);
    struct builder b = {.c = c, .record = &server->record};
    b.scope = b.secret_scope =
        (struct wf_visible){.unit = server->unit, .in_toolspec = true, .in_server = true};
    b.secret_scope.secrets = true;
    build_process(&b, &spec->process);
    spec->url = of_type(&b, &b.secret_scope, b.record, "url", WF_STRING);
    spec->headers = of_type(&b, &b.secret_scope, b.record, "headers", WF_OBJECT);
    if (spec->url)
        wf_check_url_safety(c, spec->url);
    check_header_names(&b, wf_record_get(b.record, "headers"));
    server->digest = digest_backend(&b);
}
