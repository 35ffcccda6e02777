#include "lang/backends/process.h"

#include "base/json.h"
#include "lang/compiler/compiler.h"

static const struct wf_key sandbox_keys[] = {
    {KEY("read", LIST, "The paths that the tool may read.")},
    {KEY("write", LIST, "The paths that the tool may change.")},
    {KEY("network", FLAG, "Whether the tool may use the network (false).")},
};
const struct wf_syntax wf_sandbox_syntax = SYNTAX("'sandbox'", sandbox_keys);

static const struct wf_key keys[] = {
    {KEY("command", ARGV, "The program and its arguments; no shell reads them."), .selects = true,
     .mistaken = " cmd exec argv "},
    {KEY("shell", TEMPLATE, "A script for sh, in which a parameter is $PARAM_name."),
     .selects = true, .mistaken = " script run bash sh "},
    {KEY("env", BINDINGS, "Environment variables to set.")},
    {KEY("inherit_env", FLAG_OR_NAMES, "Environment variables to pass on, or true for all.")},
    {KEY("cwd", TEMPLATE, "The folder to run in."), .mistaken = " dir workdir "},
    {KEY("stdin", ANY, "What the tool reads (its arguments, as JSON).")},
    {KEY("ok_exit", EXIT_CODES, "The exit codes that mean success (0).")},
    {KEY("doubt_exit", EXIT_CODES, "The exit codes that mean that the effect may have happened.")},
    {KEY("sandbox", RECORD, "Confines the tool's files and network."), .table = &wf_sandbox_syntax},
};

static void check_script_params(struct wf_compiler *c, const struct wf_tool *tool,
                                const struct wf_yaml *script) {
    static const char prefix[] = "PARAM_";
    const struct wf_params *params = &tool->spec.params;
    for (size_t i = 0; i < params->count; i++) {
        const char *name = params->items[i].name;
        if (!name[wf_word_length(name, "")])
            continue;
        wf_diags_error(c->diags, wf_record_get(&tool->record, "params")->keys[i]->span,
                       "a shell script cannot read '$PARAM_%s'", name);
        wf_diags_hint(c->diags, "name the parameter with letters, digits and '_' alone");
        return;
    }
    struct wf_yaml_cursor cursor = {.scalar = script};
    for (const char *at = script->text.ptr; !tool->lost_params && (at = strchr(at, '$'));) {
        at += 1 + (at[1] == '{');
        if (strncmp(at, prefix, strlen(prefix)) != 0)
            continue;
        const size_t length = wf_word_length(at, "");
        const char *variable = wf_strndup(c->arena, at, length), *name = variable + strlen(prefix);
        if (wf_params_find(params, name) ||
            wf_get(wf_yaml_value(wf_record_get(&tool->record, "env")), variable))
            continue;
        wf_diags_warn(c->diags, wf_yaml_locate(&cursor, (size_t)(at - script->text.ptr), length),
                      "there is no parameter '%s', so this is empty", name);
        if (wf_diags_wants_hint(c->diags))
            wf_diags_hint(c->diags, "%s", wf_params_hint(c->arena, params, name, "parameter"));
    }
}

static void warn_of_unquoted(struct wf_compiler *c, const struct wf_tool *tool,
                             const struct wf_script_facts *facts, const struct wf_yaml *script) {
    struct wf_yaml_cursor cursor = {.scalar = script};
    for (size_t i = 0; i < facts->unquoted_count; i++) {
        const struct wf_unquoted *use = &facts->unquoted[i];
        const struct wf_param *param = wf_params_find(&tool->spec.params, use->param);
        if (!param || !(wf_schema_types(param->schema) & (WF_T_STRING | WF_T_LIST | WF_T_OBJECT)) ||
            wf_schema_choices(c->arena, param->schema))
            continue;
        wf_diags_warn(c->diags, wf_yaml_locate(&cursor, use->offset, use->length),
                      "without quotes, the shell splits '%s' into words and expands its wildcards",
                      use->param);
        wf_diags_hint(c->diags,
                      "write \"$PARAM_%s\"; until then, an untrusted value with a space or a "
                      "wildcard is refused",
                      use->param);
    }
}

static struct wf_bindings build_environment(const struct wf_tool_builder *b) {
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

static const struct wf_value *exit_codes(const struct wf_tool_builder *b, const char *key) {
    const struct wf_value *codes = wf_yaml_value(wf_record_get(b->record, key));
    return wf_is(codes, WF_INT) ? WF_LIST_OF(b->c->arena, codes) : codes;
}

static void build_exit_codes(const struct wf_tool_builder *b, struct wf_process_spec *process) {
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

static const struct wf_sandbox *build_sandbox(const struct wf_tool_builder *b) {
    const struct wf_record record = wf_record_inner(b->c->diags, b->record, "sandbox");
    if (!record.node)
        return NULL;
    struct wf_sandbox *sandbox = WF_NEW(b->c->arena, struct wf_sandbox);
    sandbox->read = wf_build_typed(b, &b->scope, &record, "read", WF_LIST);
    sandbox->write = wf_build_typed(b, &b->scope, &record, "write", WF_LIST);
    sandbox->network = wf_record_flag(&record, "network", false);
    return sandbox;
}

void wf_build_process(const struct wf_tool_builder *b, struct wf_process_spec *process) {
    const struct wf_yaml *script = wf_record_get(b->record, "shell");
    process->stdin_value = wf_build_checked(b, &b->secret_scope, wf_record_get(b->record, "stdin"));
    process->argv = wf_build_argv(b, "command", process->stdin_value);
    process->env = build_environment(b);
    process->script = wf_text(wf_build_constant(
        b->c, script, "a shell script",
        "a parameter arrives as \"$PARAM_name\", and anything else can be passed under 'env'"));
    if (script)
        check_script_params(b->c, b->tool, script);
    if (!b->tool || b->tool->spec.folder) /* an MCP server has no tool */
        process->facts = wf_script_read(b->c->arena, process->script, process->argv);
    if (script)
        warn_of_unquoted(b->c, b->tool, &process->facts, script);
    process->inherit_all = wf_record_flag(b->record, "inherit_env", false);
    if (wf_yaml_is(wf_record_get(b->record, "inherit_env"), WF_LIST))
        process->inherit = wf_build_names(b->c, wf_record_items(b->record, "inherit_env"));
    process->cwd = wf_build_typed(b, &b->scope, b->record, "cwd", WF_STRING);
    process->sandbox = build_sandbox(b);
    build_exit_codes(b, process);
}

static void build(const struct wf_tool_builder *b) {
    struct wf_process_spec *process = WF_NEW(b->c->arena, struct wf_process_spec);
    wf_build_process(b, process);
    b->tool->spec.process = process;
}

static const struct wf_value *describe(struct wf_arena *arena, const struct wf_toolspec *tool) {
    const struct wf_value *command = wf_get(tool->source, "command");
    return command ? wf_string(arena, wf_json(arena, command)) : wf_get(tool->source, "shell");
}

const struct wf_backend_type wf_process_backend_type = {KEYS(keys), .gives_text = true,
                                                        .build = build, .describe = describe};
