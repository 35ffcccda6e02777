/* The ways into the compiler. */
#include "base/json.h"
#include "lang/compiler/compiler.h"

#include <stdlib.h>
#include <strings.h>

static const struct wf_span nowhere;

static struct wf_compiler start(struct wf_arena *arena, const struct wf_catalog *catalog,
                                struct wf_diags *diags) {
    const struct wf_map empty = {.arena = arena};
    return (struct wf_compiler){.arena = arena,
                                .catalog = catalog,
                                .diags = diags,
                                .units = empty,
                                .known_shapes = empty,
                                .variable_places = empty};
}

static const struct wf_program *compile_top(struct wf_compiler *c, struct wf_unit *unit) {
    wf_complete_tool(c, unit->skill, nowhere);
    wf_build_policy(c, unit);
    if (c->diags->error_count)
        return NULL;
    struct wf_program *program = WF_NEW(c->arena, struct wf_program);
    *program = (struct wf_program){
        .workflow = &unit->workflow,
        .tools = c->tools,
        .tool_count = c->tool_count,
        .variables = c->variables,
        .variable_count = c->variable_count,
        .model_steps = c->model_steps,
        .model_step_count = c->model_step_count,
    };
    return program;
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

static const char *call_text(struct wf_arena *arena, const char *name,
                             const struct wf_toolspec *tool) {
    struct wf_object_builder with = {.arena = arena};
    for (size_t i = 0; i < tool->params.count; i++) {
        const char *param = tool->params.items[i].name;
        const bool is_word =
            strchr(WF_LETTERS, param[0]) && !param[strspn(param, WF_WORD_CHARACTERS)];
        wf_object_put(&with, param,
                      is_word ? wf_stringf(arena, "${{ inputs.%s }}", param)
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

const struct wf_program *wf_compile_call(struct wf_arena *arena, const struct wf_catalog *catalog,
                                         const char *name, const struct wf_names *imports,
                                         struct wf_diags *diags) {
    struct wf_compiler c = start(arena, catalog, diags);
    struct wf_unit *library = wf_unit_of_text(&c, "<imports>", wf_str_of("tools: []"));
    for (size_t i = 0; imports && i < imports->count; i++) {
        const size_t before = library->import_count;
        wf_unit_import(&c, library, imports->items[i], nowhere);
        /* A workflow in a folder is a skill; only one that is named lends its tools. */
        if (library->import_count == before + 1 && library->imports[before]->skill &&
            !catalog->list(catalog->context, imports->items[i]))
            wf_lend_tools(&c, library, library->imports[before]);
    }
    wf_gather_tools(&c, library);
    const struct wf_tool *tool = wf_reach_tool(&c, library, name, nowhere);
    if (!tool || diags->error_count)
        return NULL;

    struct wf_unit *unit =
        wf_unit_of_text(&c, "<call>", wf_str_of(call_text(arena, name, &tool->spec)));
    if (!unit->skill)
        return NULL;
    wf_map_put(&unit->tools, name, tool);
    unit->workflow.inputs = tool->spec.params;
    const struct wf_program *program = compile_top(&c, unit);
    unit->workflow.description = tool->spec.description;
    return program;
}

bool wf_check_file(struct wf_arena *arena, const struct wf_catalog *catalog, const char *path,
                   struct wf_diags *diags) {
    struct wf_compiler c = start(arena, catalog, diags);
    struct wf_unit *unit = wf_unit_require(&c, path, nowhere);
    if (unit->skill)
        compile_top(&c, unit);
    else if (unit->kind == WF_UNIT_TOOLS)
        wf_gather_tools(&c, unit);
    const struct wf_map tools = unit->tools;
    for (size_t i = 0; i < unit->own_count; i++)
        wf_complete_tool(&c, unit->own[i], nowhere);
    for (size_t i = 0; i < tools.capacity; i++)
        if (tools.entries[i].key.ptr)
            wf_complete_tool(&c, tools.entries[i].pointer, nowhere);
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
