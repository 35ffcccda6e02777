/* What is known of a template's value before the run, and whether it fits its place. */
#include "base/json.h"
#include "lang/compiler/compiler.h"
#include "lang/kinds/kind.h"

#define ERROR_SCHEMA(types)                                                                        \
    "{\"type\":" types ",\"additionalProperties\":false,\"properties\":{"                          \
    "\"kind\":{\"type\":\"string\"},\"message\":{\"type\":\"string\"},"                            \
    "\"status\":{\"type\":[\"integer\",\"null\"]},"                                                \
    "\"hint\":{\"type\":[\"string\",\"null\"]}}}"

static const char error_schema[] = ERROR_SCHEMA("[\"object\",\"null\"]");
static const char errors_schema[] =
    "{\"type\":\"array\",\"items\":{\"type\":\"object\",\"additionalProperties\":false,"
    "\"properties\":{\"index\":{\"type\":\"integer\"},\"item\":{},\"error\":" ERROR_SCHEMA(
        "\"object\"") "}}}";
static const char step_status_schema[] =
    "{\"enum\":[\"succeeded\",\"failed\",\"skipped\",\"partial\"]}";
static const char occasion_schema[] =
    "{\"enum\":[\"waiting\",\"failed\",\"partial\",\"interrupted\"]}";
static const char failure_schema[] =
    "{\"type\":[\"object\",\"null\"],\"additionalProperties\":false,\"properties\":{"
    "\"kind\":{\"type\":\"string\"},\"message\":{\"type\":\"string\"},"
    "\"status\":{\"type\":[\"integer\",\"null\"]},\"step\":{\"type\":[\"string\",\"null\"]},"
    "\"hint\":{\"type\":[\"string\",\"null\"]}}}";
static const char run_status_schema[] =
    "{\"enum\":[\"succeeded\",\"failed\",\"partial\",\"cancelled\"]}";

static const struct wf_shape *known_shape(struct wf_compiler *c, const char *json) {
    const struct wf_shape *shape = wf_map_get(&c->known_shapes, json);
    if (!shape) {
        struct wf_error unused;
        const struct wf_value *source = wf_json_parse(c->arena, wf_str_of(json), &unused);
        shape = wf_shape_of_schema(c->arena,
                                   wf_schema_load(c->arena, source, WF_SCHEMA_AUTHORED, &unused));
        wf_map_put(&c->known_shapes, json, shape);
    }
    return shape;
}

const struct wf_shape *wf_params_shape(struct wf_compiler *c, const struct wf_params *params) {
    struct wf_shape_field *fields = WF_NEW_ARRAY(c->arena, struct wf_shape_field, params->count);
    for (size_t i = 0; i < params->count; i++) {
        const struct wf_param *param = &params->items[i];
        const struct wf_shape *shape =
            param->schema ? wf_shape_of_schema(c->arena, param->schema) : NULL;
        const bool is_there = param->required || !wf_is_nothing(param->default_value);
        fields[i] = (struct wf_shape_field){param->name,
                                            is_there ? shape : wf_shape_or_null(c->arena, shape)};
    }
    return wf_shape_object(c->arena, fields, params->count);
}

static const struct wf_shape *step_shape(struct wf_compiler *c, const struct wf_ref *ref) {
    const struct wf_draft *draft = wf_draft_of(ref->step);
    const struct wf_shape *shape = draft->shape;
    switch (ref->field) {
    case WF_FIELD_STATUS:
        return known_shape(c, step_status_schema);
    case WF_FIELD_ERROR:
        return known_shape(c, error_schema);
    case WF_FIELD_ERRORS:
        return known_shape(c, errors_schema);
    case WF_FIELD_SUMMARY:
        shape = wf_shape_of_types(c->arena, WF_T_STRING);
        break;
    case WF_FIELD_ARGS: {
        const struct wf_toolspec *tool = wf_step_tool(ref->step);
        shape = tool && !tool->is_inline ? wf_params_shape(c, &tool->params) : NULL;
        shape = ref->step->for_each ? wf_shape_list(c->arena, wf_shape_or_null(c->arena, shape))
                                    : shape;
        break;
    }
    case WF_FIELD_ROUNDS:
        shape = wf_shape_list(c->arena, ref->step->for_each ? NULL : draft->round_shape);
        break;
    default:
        break;
    }
    return ref->guarded || draft->may_be_absent ? wf_shape_or_null(c->arena, shape) : shape;
}

static const struct wf_shape *input_shape(const struct wf_unit *unit, const char *name) {
    const struct wf_params *inputs = &unit->workflow.inputs;
    if (!name || !unit->inputs_shape)
        return unit->inputs_shape;
    const struct wf_param *input = wf_params_find(inputs, name);
    return input ? unit->inputs_shape->fields[input - inputs->items].shape : NULL;
}

struct shaper {
    struct wf_compiler *c;
    const struct wf_parsed *parsed;
};

static const struct wf_shape *shape_of_reference(void *context, const struct wf_ref *ref) {
    const struct shaper *shaper = context;
    struct wf_compiler *c = shaper->c;
    if (ref->kind == WF_REF_STEP)
        return ref->step ? step_shape(c, ref) : NULL;
    if (ref->kind == WF_REF_INPUT)
        return input_shape(shaper->parsed->unit, ref->name);
    if (ref->kind == WF_REF_LOCAL) {
        const struct wf_local *local = wf_find_local(shaper->parsed->locals, ref->name);
        return local ? local->shape : NULL;
    }
    if (shaper->parsed->is_unbound)
        return NULL;
    if (ref->kind == WF_REF_RUN && strcmp(ref->name, "status") == 0)
        return known_shape(c, shaper->parsed->in_notify ? occasion_schema : run_status_schema);
    if (ref->kind == WF_REF_RUN && strcmp(ref->name, "error") == 0)
        return known_shape(c, shaper->parsed->in_notify ? failure_schema : error_schema);
    return wf_shape_of_types(c->arena, WF_T_STRING | (ref->guarded ? WF_T_NULL : 0));
}

static const struct wf_shape *check_expression(struct wf_compiler *c,
                                               const struct wf_parsed *parsed) {
    if (!wf_uses_sound_definitions(c, parsed->template.expr))
        return NULL;
    struct wf_expr_problems problems = {0};
    struct shaper shaper = {c, parsed};
    const size_t errors_before = c->diags->error_count;
    const struct wf_shape *shape =
        wf_expr_check(c->arena, parsed->template.expr, shape_of_reference, &shaper, &problems);
    wf_report_expr_problems(c, parsed, &problems);
    return c->diags->error_count == errors_before ? shape : NULL;
}

static const struct wf_shape *item_shape(struct wf_compiler *c, const struct wf_template *list) {
    const struct wf_shape *item = wf_check_template(c, list->parts[0]);
    for (size_t i = 1; i < list->part_count; i++)
        item = wf_shape_union(c->arena, item, wf_check_template(c, list->parts[i]));
    return item;
}

static const struct wf_shape *fields_shape(struct wf_compiler *c,
                                           const struct wf_template *object) {
    struct wf_shape_field *fields =
        WF_NEW_ARRAY(c->arena, struct wf_shape_field, object->part_count);
    for (size_t i = 0; i < object->part_count; i++)
        fields[i] =
            (struct wf_shape_field){object->keys[i].ptr, wf_check_template(c, object->parts[i])};
    return wf_shape_object(c->arena, fields, object->part_count);
}

const struct wf_shape *wf_check_template(struct wf_compiler *c,
                                         const struct wf_template *template) {
    struct wf_parsed *parsed = wf_parsed_of(template);
    if (!parsed || parsed->is_checked)
        return parsed ? parsed->shape : NULL;
    parsed->is_checked = true;
    if (template->kind == WF_TEMPLATE_CONSTANT)
        return parsed->shape = wf_shape_of_value(c->arena, template->source);
    for (size_t i = 0; i < template->part_count; i++)
        if (template->parts[i]->kind != WF_TEMPLATE_CONSTANT)
            wf_check_template(c, template->parts[i]);
    if (template->kind == WF_TEMPLATE_TEXT)
        parsed->shape = wf_shape_of_types(c->arena, WF_T_STRING);
    else if (template->kind == WF_TEMPLATE_LIST)
        parsed->shape = wf_shape_list(c->arena, item_shape(c, template));
    else if (template->kind == WF_TEMPLATE_OBJECT)
        parsed->shape = fields_shape(c, template);
    else if (template->expr)
        parsed->shape = check_expression(c, parsed);
    return parsed->shape;
}

/* Null that comes beside another type only says that the value may be absent. */
static unsigned own_types(const struct wf_shape *shape) {
    return shape->types == WF_T_NULL ? WF_T_NULL : shape->types & ~(unsigned)WF_T_NULL;
}

bool wf_shape_may_be(const struct wf_shape *shape, unsigned types) {
    if (types & WF_T_NUMBER)
        types |= WF_T_NUMBER;
    return !shape || !shape->types || (own_types(shape) & types);
}

static struct wf_span span_of(const struct wf_compiler *c, const struct wf_template *template) {
    const struct wf_parsed *parsed = wf_parsed_of(template);
    if (!template->expr)
        return parsed->node->span;
    const struct wf_str words = wf_str_trim(parsed->text);
    return wf_expr_span(c, parsed, (size_t)(words.ptr - parsed->text.ptr), words.len);
}

static void hint_at_types(struct wf_compiler *c, const struct wf_template *template,
                          unsigned wanted) {
    const struct wf_parsed *parsed = wf_parsed_of(template);
    const char *text = template->kind == WF_TEMPLATE_CONSTANT ? wf_text(template->source) : NULL;
    if (text && (wf_starts_with(text, "steps.") || wf_starts_with(text, "inputs.")))
        wf_diags_hint(c->diags, "an expression stands in ${{ }}: ${{ %s }}", text);
    else if (template->kind == WF_TEMPLATE_TEXT)
        wf_diags_hint(c->diags, parsed->node->style == WF_YAML_BLOCK
                                    ? "only a lone expression keeps its type, and a block ends in "
                                      "a newline unless it starts with '>-'"
                                    : "only a lone expression keeps its type; with anything "
                                      "around it, it is text");
    else if (template->kind == WF_TEMPLATE_CONSTANT && !text && parsed->node->text.len &&
             (wanted & WF_T_STRING))
        wf_diags_hint(c->diags, "put it in quotes to keep it as text");
    else if (template->expr && (wanted & WF_T_STRING))
        wf_diags_hint(c->diags, "json(...) turns any value into text");
}

bool wf_check_types(struct wf_compiler *c, const struct wf_template *template, unsigned types,
                    const char *name) {
    const struct wf_shape *shape = wf_check_template(c, template);
    if (wf_shape_may_be(shape, types))
        return true;
    wf_diags_error(c->diags, span_of(c, template), "'%s' must be %s, but this is %s", name,
                   wf_types_phrase(c->arena, types), wf_types_phrase(c->arena, own_types(shape)));
    hint_at_types(c, template, types);
    return false;
}

void wf_check_condition(struct wf_compiler *c, const struct wf_template *template,
                        const char *key) {
    const struct wf_shape *shape = wf_check_template(c, template);
    if (wf_shape_may_be(shape, WF_T_BOOL))
        return;
    if (template->expr) {
        wf_diags_error(c->diags, span_of(c, template), "'%s' must be true or false, but this is %s",
                       key, wf_types_phrase(c->arena, own_types(shape)));
        wf_diags_hint(c->diags, "compare it with something, as in x != '', x > 0 or len(x) > 0");
        return;
    }
    wf_diags_error(c->diags, span_of(c, template), "'%s' must be a condition, but this is text",
                   key);
    const struct wf_str words = wf_str_trim(wf_node_of(template)->text);
    if (template->kind == WF_TEMPLATE_CONSTANT)
        wf_diags_hint(c->diags, "wrap it: ${{ %.*s }}", (int)words.len, words.ptr);
    else
        wf_diags_hint(c->diags, "put the whole condition inside one ${{ }}");
}

static bool check_constant(struct wf_compiler *c, const struct wf_template *template,
                           const struct wf_value *value, const struct wf_schema *schema,
                           const char *name) {
    struct wf_error err;
    if (wf_schema_check(schema, value, name, &err))
        return true;
    wf_diags_error(c->diags, span_of(c, template), "%s", err.message);
    if (!wf_shape_may_be(wf_check_template(c, template), wf_schema_types(schema)))
        hint_at_types(c, template, wf_schema_types(schema));
    wf_diags_advise(c->diags, err.hint);
    return false;
}

bool wf_check_against(struct wf_compiler *c, const struct wf_template *template,
                      const struct wf_schema *schema, const char *name) {
    if (!template || !schema)
        return true;
    if (template->kind == WF_TEMPLATE_CONSTANT)
        return check_constant(c, template, template->source, schema, name);
    const struct wf_definition *named =
        template->expr ? wf_expr_lone_definition(template->expr) : NULL;
    if (named && named->value && named->value->kind == WF_TEMPLATE_CONSTANT)
        return check_constant(c, template, named->value->source, schema, name);
    if (!wf_check_types(c, template, wf_schema_types(schema), name))
        return false;
    bool ok = true;
    for (size_t i = 0; i < template->part_count; i++) {
        const char *key = template->keys ? template->keys[i].ptr : NULL;
        if (key)
            ok &= wf_check_against(c, template->parts[i], wf_schema_property(schema, key),
                                   wf_format(c->arena, "%s.%s", name, key));
        else if (template->kind == WF_TEMPLATE_LIST)
            ok &= wf_check_against(c, template->parts[i], wf_schema_items(schema),
                                   wf_format(c->arena, "%s[%zu]", name, i));
    }
    return ok;
}
