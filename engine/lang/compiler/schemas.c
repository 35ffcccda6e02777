/* Schemas as authors write them, and the `params` and `inputs` that they describe. */
#include "base/json.h"
#include "lang/compiler/compiler.h"

static const char *const type_names[] = {
    [WF_NULL] = "null",     [WF_BOOL] = "boolean", [WF_INT] = "integer",  [WF_FLOAT] = "number",
    [WF_STRING] = "string", [WF_LIST] = "array",   [WF_OBJECT] = "object"};

static const struct wf_visible constant_scope = {
    .constant_place = "this schema",
    .constant_hint =
        "it must be known before the run; a step's 'guards' and 'fill' may be computed",
};

const struct wf_template *wf_build_schema_source(struct wf_compiler *c,
                                                 const struct wf_visible *scope,
                                                 const struct wf_yaml *node) {
    const struct wf_template *template = wf_build_value(c, scope, node);
    if (template && template->kind == WF_TEMPLATE_CONSTANT &&
        wf_name_index(wf_text(template->source), type_names, WF_COUNT(type_names)) >= 0)
        return wf_constant_template(c, node, WF_OBJECT_OF(c->arena, {"type", template->source}));
    return template;
}

/* The schema with null for each part that is computed. */
static const struct wf_value *skeleton(struct wf_compiler *c, const struct wf_template *template) {
    if (template->kind == WF_TEMPLATE_CONSTANT)
        return template->source;
    struct wf_object_builder object = {.arena = c->arena};
    struct wf_list_builder list = {.arena = c->arena};
    if (template->kind == WF_TEMPLATE_OBJECT) {
        for (size_t i = 0; i < template->part_count; i++)
            wf_object_put_n(&object, template->keys[i], skeleton(c, template->parts[i]));
        return wf_object_done(&object);
    }
    if (template->kind != WF_TEMPLATE_LIST)
        return wf_null();
    for (size_t i = 0; i < template->part_count; i++)
        wf_list_add(&list, skeleton(c, template->parts[i]));
    return wf_list_done(&list);
}

static size_t child_index(const struct wf_yaml *node, const struct wf_value *step) {
    if (wf_is(step, WF_INT))
        return (size_t)step->integer;
    size_t index = 0;
    while (index < node->count &&
           !(node->keys && wf_str_equal(node->keys[index]->text, step->string)))
        index++;
    return index;
}

static void report_problem(struct wf_compiler *c, const struct wf_template *at,
                           const struct wf_schema_problem *problem) {
    const struct wf_yaml *place = wf_node_of(at);
    bool at_key = false;
    for (size_t i = 0; i < wf_count(problem->path); i++) {
        const struct wf_yaml *node = wf_node_of(at);
        const size_t index = child_index(node, wf_at(problem->path, i));
        if (index >= node->count)
            break;
        at = at->parts[index];
        at_key = problem->at_key && node->keys && i + 1 == wf_count(problem->path);
        place = at_key ? node->keys[index] : node->items[index];
    }
    if (!at_key && at->kind != WF_TEMPLATE_CONSTANT)
        return;
    (problem->is_warning ? wf_diags_warn : wf_diags_error)(c->diags, place->span, "%s",
                                                           problem->message);
    wf_diags_advise(c->diags, problem->hint);
}

static bool has_schema_form(struct wf_compiler *c, const struct wf_template *source) {
    const struct wf_yaml *node = wf_node_of(source);
    if (wf_shape_may_be(wf_check_template(c, source), WF_T_OBJECT | WF_T_BOOL))
        return true;
    if (source->kind == WF_TEMPLATE_CONSTANT && wf_yaml_is(node, WF_STRING)) {
        wf_diags_error(c->diags, node->span, "unknown type '%s'", node->text.ptr);
        wf_diags_suggest(c->diags,
                         wf_nearest_name(node->text.ptr, type_names, WF_COUNT(type_names)));
        wf_diags_hint(c->diags, "the types are string, integer, number, boolean, array and object");
        return false;
    }
    wf_diags_error(c->diags, node->span, "expected a schema, such as {type: string}");
    if (wf_shape_may_be(wf_check_template(c, source), WF_T_LIST))
        wf_diags_hint(c->diags, "for a choice among values, write {enum: ...}");
    else if (wf_yaml_is(node, WF_NULL))
        wf_diags_hint(c->diags, "{} admits any value");
    else if (node->text.ptr && !source->expr)
        wf_diags_hint(c->diags, "for a default, write {default: %s}", node->text.ptr);
    return false;
}

static void report_problems(struct wf_compiler *c, const struct wf_template *source,
                            const struct wf_schema_problems *problems, bool warnings) {
    const size_t *reported = warnings ? &c->diags->warning_count : &c->diags->error_count;
    for (size_t i = 0; i < problems->count && *reported <= WF_MAX_DIAGS; i++)
        if (problems->items[i].is_warning == warnings)
            report_problem(c, source, &problems->items[i]);
}

static const struct wf_value *with_types(struct wf_arena *arena, const struct wf_value *source,
                                         unsigned types) {
    struct wf_list_builder names = {.arena = arena};
    for (size_t type = 0; type < WF_COUNT(type_names); type++)
        if (types & 1U << type)
            wf_list_add(&names, wf_string(arena, type_names[type]));
    return wf_with(arena, source, "type", wf_list_done(&names));
}

const struct wf_schema *wf_check_schema(struct wf_compiler *c, const struct wf_unit *unit,
                                        const struct wf_template *source, unsigned types) {
    const bool is_constant = source && source->kind == WF_TEMPLATE_CONSTANT;
    if (!source ||
        (!(is_constant && wf_is(source->source, WF_OBJECT)) && !has_schema_form(c, source)))
        return NULL;
    struct wf_schema_problems problems = {0};
    const struct wf_value *known = skeleton(c, source);
    const struct wf_schema *schema =
        wf_schema_compile(c->arena, known, WF_SCHEMA_AUTHORED, &problems);
    report_problems(c, source, &problems, false);
    if (problems.count && types != WF_T_ANY && wf_is(known, WF_OBJECT) && !wf_get(known, "type")) {
        problems = (struct wf_schema_problems){0};
        wf_schema_compile(c->arena, with_types(c->arena, known, types), WF_SCHEMA_AUTHORED,
                          &problems);
    }
    for (size_t i = 0; unit->folder && types == WF_T_ANY && i < problems.count; i++) {
        struct wf_schema_problem *problem = &problems.items[i];
        if (!problem->lacks_type)
            continue;
        problem->is_warning = false;
        report_problem(c, source, problem);
    }
    if (unit->folder && types)
        report_problems(c, source, &problems, true);
    for (size_t i = 0; source->kind == WF_TEMPLATE_OBJECT && i < source->part_count; i++)
        if (strcmp(source->keys[i].ptr, "enum") == 0 &&
            source->parts[i]->kind != WF_TEMPLATE_CONSTANT)
            wf_check_types(c, source->parts[i], WF_T_LIST, "enum");
    return is_constant ? schema : NULL;
}

const struct wf_schema *wf_build_constant_schema(struct wf_compiler *c, struct wf_unit *unit,
                                                 const struct wf_yaml *node) {
    return wf_check_schema(c, unit, wf_build_schema_source(c, &constant_scope, node), WF_T_ANY);
}

bool wf_check_narrowing(struct wf_compiler *c, const struct wf_param *param,
                        const struct wf_schema *both, struct wf_span guard) {
    const struct wf_value *choices = wf_schema_choices(c->arena, both);
    if (wf_schema_types(both) && (!choices || choices->count))
        return true;
    wf_diags_error(c->diags, guard, "this leaves no value for '%s'", param->name);
    wf_diags_hint(c->diags, "it can only narrow what the tool admits: %s",
                  wf_json_brief(c->arena, wf_schema_source(param->schema), 200));
    return false;
}

static struct wf_param build_param(struct wf_compiler *c, struct wf_tool *owner,
                                   const struct wf_yaml *name, const struct wf_yaml *node) {
    struct wf_param param = {.name = name->text.ptr, .loc = wf_span_loc(name->span)};
    if (!name->text.len || strchr(param.name, '=') || strstr(param.name, "${{")) {
        wf_diags_error(c->diags, name->span, "'%s' cannot be a name here", param.name);
        wf_diags_hint(c->diags, "it must be fit for name=value on a command line");
    }
    if (wf_yaml_is(wf_yaml_get(node, "required"), WF_BOOL)) {
        wf_diags_error(c->diags, wf_yaml_key(node, "required")->span,
                       "'required' cannot be true or false");
        wf_diags_hint(c->diags, "'%s' is required unless it has a 'default' or 'optional: true'",
                      param.name);
        return param;
    }
    param.schema = wf_build_constant_schema(c, owner->unit, wf_take_aids(c, owner, &param, node));
    if (!param.schema)
        return param;
    const struct wf_value *source = wf_schema_source(param.schema);
    const bool is_optional = wf_get_bool(source, "optional", false);
    param.default_value = wf_get(source, "default");
    param.required = !param.default_value && !is_optional;
    wf_check_advanced(c, &param, node);
    if (!wf_is_nothing(param.default_value))
        wf_check_against(c,
                         wf_constant_template(c, wf_yaml_get(node, "default"), param.default_value),
                         param.schema, "default");
    return param;
}

static bool refuse_params(struct wf_compiler *c, const struct wf_yaml *mapping, const char *key) {
    if (wf_yaml_count(mapping) > WF_MAX_PARAMS) {
        wf_diags_error(c->diags, mapping->keys[WF_MAX_PARAMS]->span,
                       "'%s' may have at most %d names", key, WF_MAX_PARAMS);
        return true;
    }
    if (!wf_text_equal(wf_get_text(wf_yaml_value(mapping), "type"), "object") ||
        !wf_yaml_is(wf_yaml_get(mapping, "properties"), WF_OBJECT))
        return false;
    wf_diags_error(c->diags, wf_yaml_key(mapping, "type")->span,
                   "'%s' maps each name to its schema, and is not a schema itself", key);
    wf_diags_hint(c->diags, "put what is under 'properties' directly under '%s'", key);
    return true;
}

bool wf_build_params(struct wf_compiler *c, struct wf_tool *owner, const struct wf_record *record,
                     const char *key, struct wf_params *params) {
    const struct wf_yaml *mapping = wf_record_get(record, key);
    if (wf_record_lost(record, key) || refuse_params(c, mapping, key))
        return false;
    const size_t count = wf_yaml_count(mapping);
    struct wf_param *items = WF_NEW_ARRAY(c->arena, struct wf_param, count);
    for (size_t i = 0; i < count; i++) {
        items[i] = build_param(c, owner, mapping->keys[i], mapping->items[i]);
        if (strcmp(key, "inputs") != 0)
            continue;
        /* So that a workflow can hand on to a request a URL as it was typed, and a null. */
        items[i].schema = wf_schema_of_address(c->arena, items[i].schema);
        items[i].keeps_null =
            wf_is_nothing(items[i].default_value) && wf_schema_types(items[i].schema) != WF_T_ANY;
    }
    *params = (struct wf_params){items, count};
    return true;
}
