#include "app/load/authoring.h"

#include "app/load/load.h"
#include "app/load/test_case.h"
#include "gate/notice.h"
#include "lang/backends/http.h"
#include "lang/schema/shape.h"
#include "lang/syntax/editor_schema.h"

const struct wf_value *wf_describe_params(struct wf_arena *arena, const struct wf_params *params) {
    struct wf_object_builder all = {.arena = arena};
    for (size_t i = 0; i < params->count; i++) {
        const struct wf_param *param = &params->items[i];
        wf_object_put(&all, param->name,
                      WF_OBJECT_OF(arena, {"required", wf_bool(param->required)},
                                   {"schema", wf_schema_source(param->schema)}));
    }
    return wf_object_done(&all);
}

static const struct wf_value *inputs_schema(struct wf_arena *arena,
                                            const struct wf_params *inputs) {
    struct wf_object_builder properties = {.arena = arena};
    struct wf_list_builder required = {.arena = arena};
    for (size_t i = 0; i < inputs->count; i++) {
        const struct wf_param *input = &inputs->items[i];
        const struct wf_value *source =
            wf_mark_secret_fields(arena, wf_schema_source(input->schema), input->name);
        wf_object_put(&properties, input->name,
                      wf_get(source, "optional") ? wf_with(arena, source, "optional", NULL)
                                                 : source);
        wf_list_add(&required, input->required ? wf_string(arena, input->name) : NULL);
    }
    return wf_schema_of_object(arena, wf_object_done(&properties), wf_list_done(&required));
}

/* Types and names alone: a masked secret would not keep to a pattern or a list of choices. */
static const struct wf_value *schema_of(struct wf_arena *arena, const struct wf_shape *shape,
                                        int levels) {
    const unsigned types = wf_shape_types(shape);
    if (!types || types == WF_T_ANY || !levels)
        return wf_empty_object();
    const struct wf_value *fields = types & WF_T_OBJECT ? wf_shape_field_names(arena, shape) : NULL;
    struct wf_object_builder properties = {.arena = arena};
    for (size_t i = 0; fields && i < fields->count; i++) {
        const struct wf_shape *field;
        wf_shape_find_field(arena, shape, wf_text(fields->items[i]), &field);
        wf_object_put(&properties, wf_text(fields->items[i]), schema_of(arena, field, levels - 1));
    }
    return WF_OBJECT_OF(arena, {"type", wf_schema_type_keyword(arena, types)},
                        {"properties", properties.count ? wf_object_done(&properties) : NULL},
                        {"items", types & WF_T_LIST
                                      ? schema_of(arena, wf_shape_item(arena, shape), levels - 1)
                                      : NULL});
}

static const struct wf_value *outputs_schema(struct wf_arena *arena,
                                             const struct wf_program *program) {
    enum { LEVELS = 4 };
    /* Nothing holds a service to its description, so then only the outputs' names are sure. */
    bool is_sure = true;
    for (size_t i = 0; i < program->tool_count; i++)
        is_sure &= !program->tools[i]->described;
    return schema_of(arena, program->workflow->output, is_sure ? LEVELS : 1);
}

const struct wf_value *wf_describe_program(struct wf_arena *arena,
                                           const struct wf_program *program) {
    struct wf_list_builder tools = {.arena = arena};
    for (size_t i = 0; i < program->tool_count; i++)
        wf_list_add(
            &tools,
            WF_OBJECT_OF(arena, {"name", wf_string(arena, program->tools[i]->name)},
                         {"risk", wf_string(arena, wf_risk_names[program->tools[i]->risk])}));
    return WF_OBJECT_OF(
        arena, {"description", wf_or_null(wf_string(arena, program->workflow->description))},
        {"inputs", inputs_schema(arena, &program->workflow->inputs)},
        {"outputs", outputs_schema(arena, program)}, {"tools", wf_list_done(&tools)});
}

static const struct wf_value *describe(struct wf_arena *arena, const struct wf_toolspec *tool) {
    if (tool->problem)
        return WF_OBJECT_OF(arena, {"name", wf_string(arena, tool->name)},
                            {"kind", wf_string(arena, "unusable")},
                            {"problem", wf_string(arena, tool->problem)});
    const bool gives_reply =
        tool->described && !tool->http->pages && !tool->http->output && !tool->http->save_as;
    const struct wf_schema *returns = gives_reply ? tool->described : tool->returns;
    struct wf_list_builder outputs = {.arena = arena};
    for (size_t i = 0; tool->skill && i < tool->skill->outputs.count; i++)
        wf_list_add(&outputs, wf_string(arena, tool->skill->outputs.items[i].name));
    const char *file = tool->loc.file;
    return WF_OBJECT_OF(
        arena, {"name", wf_string(arena, tool->name)},
        {"kind", wf_string(arena, tool->skill ? "skill" : "tool")},
        {"risk", wf_string(arena, wf_risk_names[tool->risk])},
        {"description", wf_or_null(wf_string(arena, tool->description))},
        {"use_when", wf_string(arena, tool->use_when)},
        {"avoid_when", wf_string(arena, tool->avoid_when)},
        {"idempotent", wf_bool(tool->idempotent)},
        {"timeout_ms", tool->skill ? NULL : wf_int(arena, tool->timeout_ms)},
        {"params", wf_describe_params(arena, &tool->params)},
        {"returns", wf_schema_source(returns)},
        {"outputs", tool->skill ? wf_list_done(&outputs) : NULL}, {"examples", tool->examples},
        {"file", file && !wf_starts_with(file, WF_BUILTIN_PREFIX) ? wf_string(arena, file) : NULL});
}

const struct wf_value *wf_available_tools(struct wf_arena *arena, const char *folder,
                                          const struct wf_value *imports,
                                          struct wf_tool_lists lists, struct wf_diags *diags) {
    const struct wf_catalog catalog = wf_disk_catalog_with(arena, folder, lists);
    const struct wf_names paths = wf_names_of(arena, imports);
    size_t count;
    const struct wf_toolspec *const *tools =
        wf_compile_tools(arena, &catalog, &paths, &count, diags);
    struct wf_list_builder described = {.arena = arena};
    for (size_t i = 0; tools && i < count; i++)
        wf_list_add(&described, describe(arena, tools[i]));
    return tools ? wf_list_done(&described) : NULL;
}

const struct wf_value *wf_file_schema(struct wf_arena *arena, const char *kind,
                                      struct wf_error *err) {
    struct wf_diags diags = {.arena = arena};
    const struct wf_value *tools =
        wf_available_tools(arena, "/", NULL, (struct wf_tool_lists){0}, &diags);
    struct wf_list_builder list = {.arena = arena};
    for (size_t i = 0; i < wf_count(tools); i++)
        wf_list_add(&list, wf_get(wf_at(tools, i), "name"));
    const struct wf_value *names = wf_list_done(&list);
    if (!kind || strcmp(kind, "toolspec") == 0)
        return wf_editor_schema_of_files(arena, !kind, names);
    if (strcmp(kind, "workflow") == 0 || strcmp(kind, "test") == 0)
        return wf_editor_schema(
            arena, strcmp(kind, "test") == 0 ? &wf_test_syntax : &wf_workflow_syntax, names);
    wf_error_set(err, WF_ERR_INPUT, "there is no schema of '%s'", kind);
    wf_error_hint(err, "the kinds of file are workflow, toolspec and test");
    return NULL;
}
