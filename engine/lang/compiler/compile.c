/* The ways into the compiler. */
#include "base/json.h"
#include "lang/compiler/notify.h"
#include "lang/compiler/rules.h"

#include <stdlib.h>
#include <strings.h>

static const struct wf_span nowhere;

static struct wf_compiler start(struct wf_arena *arena, const struct wf_catalog *catalog,
                                struct wf_diags *diags) {
    const struct wf_map empty = {.arena = arena};
    return (struct wf_compiler){arena,
                                catalog,
                                diags,
                                .program = WF_NEW(arena, struct wf_program),
                                .units = empty,
                                .known_shapes = empty,
                                .variable_places = empty,
                                .variable_needs = empty,
                                .without_aids = empty};
}

static const struct wf_program *compile_top(struct wf_compiler *c, struct wf_unit *unit) {
    wf_complete_tool(c, unit->skill, nowhere);
    wf_build_notifications(c, unit);
    wf_build_policy(c, unit);
    wf_build_triggers(c, unit);
    wf_build_choices(c);
    c->program->workflow = &unit->workflow;
    return c->diags->error_count ? NULL : c->program;
}

const struct wf_program *wf_compile(struct wf_arena *arena, const struct wf_catalog *catalog,
                                    const char *path, struct wf_diags *diags) {
    struct wf_compiler c = start(arena, catalog, diags);
    struct wf_unit *unit = wf_unit_require(&c, path, nowhere);
    if (unit->kind == WF_UNIT_TOOLS) {
        wf_diags_error(diags, unit->root->span, "this file holds toolspecs, and no 'steps' to run");
        wf_diags_hint(diags, "'import' it in a workflow, or try a tool with 'wfrun call'");
    }
    return unit->skill ? compile_top(&c, unit) : NULL;
}

const struct wf_program *wf_compile_rules(struct wf_arena *arena, const struct wf_catalog *catalog,
                                          const char *path, struct wf_diags *diags) {
    struct wf_compiler c = start(arena, catalog, diags);
    struct wf_unit *unit = wf_unit_require(&c, path, nowhere);
    c.takes_any_tool = true;
    if (unit->skill) {
        compile_top(&c, unit);
    } else if (unit->kind == WF_UNIT_TOOLS) {
        wf_gather_tools(&c, unit, unit);
        unit->workflow.rules = wf_build_rules(&c, unit);
        c.program->workflow = &unit->workflow;
    }
    for (size_t i = 0; !diags->error_count && i < unit->tools.capacity; i++) {
        struct wf_tool *tool = unit->tools.entries[i].pointer;
        if (tool && !tool->spec.problem && wf_complete_tool(&c, tool, nowhere))
            wf_mark_reached(&c, tool);
    }
    return diags->error_count || !c.program->workflow ? NULL : c.program;
}

static const char *call_text(struct wf_arena *arena, const char *name,
                             const struct wf_toolspec *tool) {
    struct wf_object_builder with = {.arena = arena};
    for (size_t i = 0; i < tool->params.count; i++) {
        const char *param = tool->params.items[i].name;
        wf_object_put(&with, param,
                      wf_is_word(param, "") ? wf_stringf(arena, "${{ inputs.%s }}", param)
                                            : wf_stringf(arena, "${{ inputs[%s] }}",
                                                         wf_json(arena, wf_string(arena, param))));
    }
    const struct wf_value *step =
        WF_OBJECT_OF(arena, {"id", wf_string(arena, "call")}, {"tool", wf_string(arena, name)},
                     {"with", wf_object_done(&with)});
    const struct wf_value *outputs =
        WF_OBJECT_OF(arena, {"output", wf_string(arena, "${{ steps.call.output }}")});
    return wf_json_pretty(arena,
                          WF_OBJECT_OF(arena, {"name", wf_string(arena, tool->name)},
                                       {"steps", WF_LIST_OF(arena, step)}, {"outputs", outputs}));
}

/* As in a step, a formatted message needs no plain one. */
static struct wf_params call_inputs(struct wf_arena *arena, const struct wf_toolspec *tool) {
    const bool takes_markup =
        wf_param_is_markup(tool, wf_params_find(&tool->params, "html"), "text/html");
    struct wf_param *inputs = WF_NEW_ARRAY(arena, struct wf_param, tool->params.count);
    for (size_t i = 0; i < tool->params.count; i++) {
        inputs[i] = tool->params.items[i];
        inputs[i].yields_to_markup = takes_markup && strcmp(inputs[i].name, "body") == 0;
    }
    return (struct wf_params){inputs, tool->params.count};
}

static struct wf_unit *open_library(struct wf_compiler *c, const struct wf_names *imports) {
    struct wf_unit *library = wf_unit_of_text(c, "<imports>", wf_str_of("tools: []"));
    for (size_t i = 0; imports && i < imports->count; i++) {
        const size_t before = library->import_count;
        wf_unit_import(c, library, imports->items[i], nowhere);
        /* A workflow in a folder is a skill; only one that is named lends its tools. */
        if (library->import_count == before + 1 && library->imports[before]->skill &&
            !c->catalog->list(c->catalog->context, imports->items[i])) {
            library->imports[before]->lends_tools = true;
            wf_gather_tools(c, library, library->imports[before]);
        }
    }
    wf_gather_tools(c, library, library);
    return library;
}

const struct wf_program *wf_compile_call(struct wf_arena *arena, const struct wf_catalog *catalog,
                                         const char *name, const struct wf_names *imports,
                                         struct wf_diags *diags) {
    struct wf_compiler c = start(arena, catalog, diags);
    struct wf_unit *library = open_library(&c, imports);
    const struct wf_tool *tool = wf_reach_tool(&c, library, name, nowhere);
    if (!tool || diags->error_count)
        return NULL;

    struct wf_unit *unit =
        wf_unit_of_text(&c, "<call>", wf_str_of(call_text(arena, name, &tool->spec)));
    if (!unit->skill)
        return NULL;
    wf_map_put(&unit->tools, name, tool);
    unit->lender = library;
    c.takes_any_tool = true;
    for (size_t i = 0; i < library->import_count; i++)
        if (library->imports[i]->lends_tools)
            wf_build_lent_rules(&c, library->imports[i]);
    unit->workflow.inputs = call_inputs(arena, &tool->spec);
    const struct wf_program *program = compile_top(&c, unit);
    unit->workflow.description = tool->spec.description;
    return program;
}

static void reach(struct wf_compiler *c, struct wf_tool *tool) {
    if (tool && wf_complete_tool(c, tool, nowhere))
        wf_mark_reached(c, tool);
}

static void reach_operations(struct wf_compiler *c, struct wf_server_entry *api) {
    if (!api->is_api)
        return;
    wf_list_all_operations(c, api);
    for (size_t i = 0; i < api->tools.capacity; i++) {
        struct wf_tool *tool = api->tools.entries[i].pointer;
        if (tool && !tool->spec.problem)
            reach(c, tool);
    }
}

/* Unlike a workflow's imports, these may hold several tools of one name. */
static void reach_imports(struct wf_compiler *c, struct wf_unit *library) {
    struct wf_unit **units = NULL;
    size_t count = 0;
    struct wf_map seen = {.arena = c->arena};
    WF_APPEND(c->arena, units, count, library);
    for (size_t i = 0; i < count; i++) {
        struct wf_unit *unit = units[i];
        wf_unit_open(c, unit);
        reach(c, unit->skill);
        for (size_t k = 0; k < unit->own_count; k++)
            reach(c, unit->own[k]);
        for (size_t k = 0; !unit->skill && k < unit->own_server_count; k++)
            reach_operations(c, unit->own_servers[k]);
        for (size_t k = 0; k < unit->import_count; k++)
            if (wf_map_entry(&seen, wf_str_of(unit->imports[k]->path))->number++ == 0)
                WF_APPEND(c->arena, units, count, unit->imports[k]);
    }
}

const struct wf_program *wf_compile_library(struct wf_arena *arena,
                                            const struct wf_catalog *catalog,
                                            const struct wf_value *imports,
                                            struct wf_diags *diags) {
    struct wf_compiler c = start(arena, catalog, diags);
    struct wf_unit *library = open_library(&c, NULL);
    const struct wf_value *builtins = wf_builtin_names(&c, false);
    for (size_t i = 0; i < builtins->count; i++)
        wf_reach_tool(&c, library, wf_text(builtins->items[i]), nowhere);
    for (size_t i = 0; i < wf_count(imports); i++)
        wf_unit_import(&c, library, wf_text(wf_at(imports, i)), nowhere);
    reach_imports(&c, library);
    if (diags->error_count)
        return NULL;
    struct wf_object_builder models = {.arena = arena};
    for (size_t i = 0; i < c.program->tool_count; i++) {
        const struct wf_value *own =
            c.program->tools[i]->skill ? c.program->tools[i]->skill->models : NULL;
        for (size_t k = 0; k < wf_count(own); k++)
            wf_object_put(&models, wf_format(arena, "%zu", models.count), own->members[k].value);
    }
    library->workflow.models = wf_object_done(&models);
    c.program->workflow = &library->workflow;
    return c.program;
}

/* Makes the operations of the library's APIs its tools. A model is offered only usable ones, and of
 * an API with `tools` only those. */
static void add_operations(struct wf_compiler *c, struct wf_unit *library, bool for_model) {
    for (size_t i = 0; i < library->servers.capacity; i++) {
        struct wf_server_entry *api = library->servers.entries[i].pointer;
        if (!api || !api->is_api)
            continue;
        wf_check_api(c, api);
        if (!for_model || !api->settings_count)
            wf_list_all_operations(c, api);
        for (size_t k = 0; k < api->tools.capacity; k++) {
            const struct wf_tool *tool = api->tools.entries[k].pointer;
            if (tool && !(for_model && tool->spec.problem))
                wf_find_tool(c, library, tool->spec.name);
        }
    }
}

static int by_name(const void *a, const void *b) {
    return strcmp((*(const struct wf_toolspec *const *)a)->name,
                  (*(const struct wf_toolspec *const *)b)->name);
}

const struct wf_toolspec *const *wf_compile_tools(struct wf_arena *arena,
                                                  const struct wf_catalog *catalog,
                                                  const struct wf_names *imports, size_t *count,
                                                  struct wf_diags *diags) {
    struct wf_compiler c = start(arena, catalog, diags);
    struct wf_unit *library = open_library(&c, imports);
    const struct wf_value *builtins = wf_builtin_names(&c, true);
    for (size_t i = 0; i < builtins->count; i++)
        wf_find_tool(&c, library, wf_text(builtins->items[i]));
    add_operations(&c, library, false);
    const struct wf_map named = library->tools;
    const struct wf_toolspec **tools = WF_NEW_ARRAY(arena, const struct wf_toolspec *, named.count);
    *count = 0;
    for (size_t i = 0; i < named.capacity; i++) {
        struct wf_tool *tool = named.entries[i].key.ptr ? named.entries[i].pointer : NULL;
        if (tool && (tool->spec.problem || wf_complete_tool(&c, tool, nowhere)))
            tools[(*count)++] = &tool->spec;
    }
    if (diags->error_count)
        return NULL;
    qsort((void *)tools, *count, sizeof(const struct wf_toolspec *), by_name);
    return tools;
}

/* With a compiler of its own, so that the program does not come to need the secrets of the rest. */
static void add_readers(struct wf_arena *arena, const struct wf_catalog *catalog,
                        struct wf_list_builder *names) {
    struct wf_diags ignored = {.arena = arena};
    size_t count;
    const struct wf_toolspec *const *tools =
        wf_compile_tools(arena, catalog, NULL, &count, &ignored);
    /* An agent is given result.read unasked, and a plan has no use for it. */
    for (size_t i = 0; tools && i < count; i++)
        if (tools[i]->risk == WF_RISK_READ && !wf_text_equal(tools[i]->name, "result.read"))
            wf_list_add(names, wf_string(arena, tools[i]->name));
}

/* Finds each tool in the library that it returns. `*offered` is their names, sorted and unique. */
static struct wf_unit *gather_offers(struct wf_compiler *c, const struct wf_value *wanted,
                                     const struct wf_value **offered) {
    struct wf_list_builder names = {.arena = c->arena}, unique = {.arena = c->arena};
    const char **paths = NULL;
    size_t path_count = 0;
    if (!wf_count(wanted) || wf_list_has_text(wanted, "read"))
        add_readers(c->arena, c->catalog, &names);
    for (size_t i = 0; wf_text(wf_at(wanted, i)); i++) {
        const char *word = wf_text(wanted->items[i]);
        if (wf_is_source_path(word))
            WF_APPEND(c->arena, paths, path_count, word);
        else if (strcmp(word, "read") != 0)
            wf_list_add(&names, wanted->items[i]);
    }
    struct wf_unit *library = open_library(c, &(struct wf_names){paths, path_count});
    add_operations(c, library, true);
    for (size_t i = 0; i < library->tools.capacity; i++)
        wf_list_add(&names, wf_string(c->arena, library->tools.entries[i].key.ptr));
    if (names.count)
        qsort(names.items, names.count, sizeof(const struct wf_value *), wf_value_order);
    for (size_t i = 0; i < names.count; i++)
        if ((!i || !wf_value_equal(names.items[i - 1], names.items[i])) &&
            wf_reach_tool(c, library, wf_text(names.items[i]), nowhere))
            wf_list_add(&unique, names.items[i]);
    *offered = wf_list_done(&unique);
    return library;
}

static const char *goal_text(struct wf_arena *arena, const struct wf_goal *goal,
                             const struct wf_value *offered) {
    return wf_format(arena,
                     "name: do\n"
                     "inputs:\n"
                     "  goal: {type: string, minLength: 1}\n"
                     "  paths: {type: array, items: {type: string, format: path}, default: []}\n"
                     "steps:\n"
                     "  - id: do\n"
                     "    %s: |-\n"
                     "      ${{ inputs.goal }}\n"
                     "      ${{ if(len(inputs.paths) > 0, 'Paths: ' + json(inputs.paths), '') }}\n"
                     "    tools: %s\n"
                     "%s"
                     "outputs:\n"
                     "  answer: ${{ steps.do.output.answer }}\n"
                     "  files: ${{ steps.do.output.files }}\n",
                     goal->plan ? "plan" : "agent", wf_json(arena, offered),
                     goal->max_steps
                         ? wf_format(arena, "    max_steps: %lld\n", (long long)goal->max_steps)
                         : "");
}

const struct wf_program *wf_compile_goal(struct wf_arena *arena, const struct wf_catalog *catalog,
                                         const struct wf_goal *goal, struct wf_diags *diags) {
    struct wf_compiler c = start(arena, catalog, diags);
    const struct wf_value *offered;
    struct wf_unit *library = gather_offers(&c, goal->tools, &offered);
    if (diags->error_count)
        return NULL;
    struct wf_unit *unit =
        wf_unit_of_text(&c, WF_GOAL_FILE, wf_str_of(goal_text(arena, goal, offered)));
    unit->lender = library;
    c.takes_any_tool = true;
    for (size_t i = 0; i < offered->count; i++) {
        const char *name = wf_text(offered->items[i]);
        wf_map_put(&unit->tools, name, wf_map_get(&library->tools, name));
    }
    return unit->skill ? compile_top(&c, unit) : NULL;
}

static bool read_nothing(void *context, const char *path, struct wf_str *bytes,
                         struct wf_error *err) {
    (void)context, (void)bytes;
    return WF_FAIL(err, WF_ERR_NOT_FOUND, "there is no '%s'", path);
}

static const struct wf_value *list_nothing(void *context, const char *path) {
    (void)context, (void)path;
    return NULL;
}

const struct wf_block *wf_compile_steps(struct wf_arena *arena, struct wf_str yaml,
                                        const struct wf_lent_tool *tools, size_t tool_count,
                                        struct wf_diags *diags) {
    const struct wf_catalog catalog = {.folder = "/", .read = read_nothing, .list = list_nothing};
    struct wf_compiler c = start(arena, &catalog, diags);
    c.in_plan = true;
    struct wf_unit *unit = wf_unit_of_text(&c, "<plan>", yaml);
    if (!unit->skill)
        return NULL;
    for (size_t i = 0; i < tool_count; i++) {
        const struct wf_toolspec *spec = tools[i].tool;
        struct wf_tool *copy = WF_NEW(arena, struct wf_tool);
        *copy = (struct wf_tool){.spec = *spec,
                                 .unit = unit,
                                 .progress = WF_COMPILED,
                                 .output =
                                     spec->source ? ((const struct wf_tool *)spec)->output : NULL};
        copy->spec.params = tools[i].params;
        wf_map_put(&unit->tools, spec->name, copy);
    }
    const struct wf_program *program = compile_top(&c, unit);
    return program ? program->workflow->body : NULL;
}

bool wf_check_file(struct wf_arena *arena, const struct wf_catalog *catalog, const char *path,
                   struct wf_diags *diags) {
    struct wf_compiler c = start(arena, catalog, diags);
    struct wf_unit *unit = wf_unit_require(&c, path, nowhere);
    if (unit->skill)
        compile_top(&c, unit);
    else if (unit->kind == WF_UNIT_TOOLS)
        wf_gather_tools(&c, unit, unit);
    /* A file that declares no tool has its rules held to those of the workflow that imports it. */
    c.takes_any_tool = !unit->skill && !unit->tools.count && !unit->servers.count;
    if (unit->kind == WF_UNIT_TOOLS)
        wf_build_rules(&c, unit);
    wf_build_servers(&c, unit);
    for (size_t i = 0; i < unit->own_server_count; i++)
        if (unit->own_servers[i]->is_api)
            wf_check_api(&c, unit->own_servers[i]);
    const struct wf_map tools = unit->tools;
    for (size_t i = 0; i < unit->own_count; i++)
        wf_complete_tool(&c, unit->own[i], nowhere);
    for (size_t i = 0; i < tools.capacity; i++)
        if (tools.entries[i].key.ptr)
            wf_complete_tool(&c, tools.entries[i].pointer, nowhere);
    wf_build_choices(&c);
    return diags->error_count == 0;
}

/* The JSON reader ends its message with the place. */
static void report_json_error(const struct wf_source *source, char *message,
                              struct wf_diags *diags) {
    static const char line_words[] = " at line ", column_words[] = ", column ";
    char *place = NULL, *rest = NULL;
    for (char *at = message; (at = strstr(at, line_words)); at++)
        place = at;
    size_t line = 1, column = 1;
    if (place) {
        line = strtoul(place + strlen(line_words), &rest, 10);
        if (wf_starts_with(rest, column_words))
            column = strtoul(rest + strlen(column_words), NULL, 10);
        *place = '\0';
    }
    wf_diags_error(diags, wf_source_at(source, line, column), "not valid JSON: %s", message);
}

const struct wf_value *wf_read_data(struct wf_arena *arena, const char *path, struct wf_str bytes,
                                    struct wf_diags *diags) {
    const size_t errors_before = diags->error_count;
    const struct wf_source *source = wf_source_decode(arena, path, bytes, diags);
    const char *extension = strrchr(path, '.');
    if (!source)
        return NULL;
    if (!extension || strcasecmp(extension, ".json") != 0) {
        const struct wf_yaml *root = wf_yaml_parse(arena, source, diags);
        return diags->error_count == errors_before ? wf_yaml_value(root) : NULL;
    }
    struct wf_error err;
    const struct wf_value *value = wf_json_parse(arena, source->text, &err);
    if (!value)
        report_json_error(source, err.message, diags);
    return value;
}
