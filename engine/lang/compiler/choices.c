/* A parameter's `choices` and `advanced`, which help a model and are no part of its schema.
 *
 * Choices are compiled after all else, so they may name any tool, their own included. Those of a
 * built-in tool are compiled only where a model sets that parameter. */
#include "lang/compiler/compiler.h"
#include "lang/kinds/kind.h"

static const struct wf_key choices_keys[] = {
    {KEY("tool", NAME, "The `read` tool or skill that finds them."), .mistaken = " from skill "},
    {KEY("with", BINDINGS, "Its arguments; they see `params`."), .mistaken = " args params "},
    {KEY("values", LIST, "The list of the values; it sees `output` and `params`."),
     .required = true, .mistaken = " enum options output "},
};
static const struct wf_syntax choices_syntax = SYNTAX("'choices'", choices_keys);

static const struct wf_key aid_keys[] = {
    {KEY("choices", RECORD, "How to find its real values, which a model is offered."),
     .table = &choices_syntax},
    {KEY("advanced", FLAG, "A model is shown it only when it is needed.")},
};
const struct wf_syntax wf_param_aid_syntax = SYNTAX("a parameter", aid_keys);

static bool is_aid(const struct wf_yaml *key) {
    return wf_syntax_key(&wf_param_aid_syntax, key->text.ptr) != NULL;
}

static const struct wf_yaml *schema_part(struct wf_arena *arena, const struct wf_yaml *node) {
    struct wf_yaml *part = WF_NEW(arena, struct wf_yaml);
    struct wf_object_builder value = {.arena = arena};
    *part = *node;
    part->keys = WF_NEW_ARRAY(arena, const struct wf_yaml *, node->count);
    part->items = WF_NEW_ARRAY(arena, const struct wf_yaml *, node->count);
    part->count = 0;
    for (size_t i = 0; i < node->count; i++) {
        if (is_aid(node->keys[i]))
            continue;
        part->keys[part->count] = node->keys[i];
        part->items[part->count++] = node->items[i];
        wf_object_put_n(&value, node->keys[i]->text, node->items[i]->value);
    }
    part->value = wf_object_done(&value);
    return part;
}

static struct wf_str address_of(const struct wf_value *const *value) {
    return (struct wf_str){(const char *)value, sizeof(const struct wf_value *)};
}

const struct wf_yaml *wf_take_aids(struct wf_compiler *c, struct wf_tool *owner,
                                   struct wf_param *param, const struct wf_yaml *node) {
    const struct wf_yaml *choices = wf_yaml_get(node, "choices");
    const struct wf_yaml *advanced = wf_yaml_get(node, "advanced");
    if (!choices && !advanced)
        return node;
    if (advanced &&
        wf_form_check(c->diags, wf_syntax_key(&wf_param_aid_syntax, "advanced"), advanced))
        param->is_advanced = advanced->value->boolean;
    if (wf_yaml_is(choices, WF_OBJECT)) {
        if (!owner->choices_count)
            WF_APPEND(c->arena, c->with_choices, c->with_choices_count, owner);
        const struct wf_draft_choices draft = {.param = param->name, .node = choices};
        WF_APPEND(c->arena, owner->choices, owner->choices_count, draft);
    } else if (choices && !choices->broken) {
        wf_diags_error(c->diags, choices->span, "'choices' must be a mapping, not %s",
                       wf_yaml_phrase(choices));
        wf_diags_hint(c->diags, "for a fixed list write 'enum'; to look the values up, write "
                                "choices: {tool: NAME, values: \"${{ output }}\"}");
    }
    const struct wf_yaml *schema = schema_part(c->arena, node);
    wf_map_entry(&c->without_aids, address_of(&node->value))->pointer = (void *)schema->value;
    owner->has_aids = true;
    return schema;
}

void wf_check_advanced(struct wf_compiler *c, const struct wf_param *param,
                       const struct wf_yaml *node) {
    if (!param->is_advanced || !param->required)
        return;
    wf_diags_error(c->diags, wf_yaml_key(node, "advanced")->span,
                   "'%s' is required, so it cannot be 'advanced'", param->name);
    wf_diags_hint(c->diags, "a model must see what it has to give; add a 'default'%s",
                  param->authored ? "" : " or 'optional: true'");
}

static const struct wf_value *child_without_aids(void *c, const struct wf_value *child) {
    return wf_without_aids(c, child);
}

const struct wf_value *wf_without_aids(struct wf_compiler *c, const struct wf_value *source) {
    if (!c->without_aids.count || !wf_count(source))
        return source;
    const struct wf_map_entry *entry = wf_map_find(&c->without_aids, address_of(&source));
    return entry ? entry->pointer : wf_value_map(c->arena, source, child_without_aids, c);
}

/* A tool that is written in the workflow has had its secrets counted as needed. */
static void excuse_secrets(struct wf_compiler *c, struct wf_tool *tool) {
    for (size_t i = 0; !tool->keeps_needs && !tool->server && i < tool->spec.secrets.count; i++)
        if (!tool->spec.secrets.items[i]->guarded)
            wf_count_need(c, tool->spec.secrets.items[i]->name, -1);
    tool->keeps_needs = true;
}

static void check_lookup_tool(struct wf_compiler *c, const struct wf_tool *tool,
                              struct wf_span span) {
    const struct wf_toolspec *spec = &tool->spec;
    if (spec->risk != WF_RISK_READ) {
        wf_diags_error(c->diags, span, "'choices' needs a tool that only reads, and '%s' is %s",
                       spec->name, wf_risk_names[spec->risk]);
        wf_diags_hint(c->diags, "it is called unasked; if it changes nothing, give %s 'risk: read'",
                      spec->skill ? "each of its tools" : "it");
    } else if (!spec->idempotent) {
        wf_diags_error(c->diags, span, "'choices' needs an idempotent tool, and '%s' is not",
                       spec->name);
        wf_diags_hint(c->diags, "it is called unasked, and may be called again");
    } else if (tool->asks_model) {
        wf_diags_error(c->diags, span, "'choices' cannot use '%s', which asks a model", spec->name);
        wf_diags_hint(c->diags, "name a tool, or a skill of plain calls, that has the real values");
    }
}

/* Returns the shape of its output. */
static const struct wf_shape *build_lookup(struct wf_compiler *c, struct wf_tool *owner,
                                           const struct wf_visible *scope,
                                           const struct wf_record *record,
                                           struct wf_choices *choices) {
    const struct wf_yaml *name = wf_record_get(record, "tool");
    if (!name)
        return NULL;
    if (wf_is_source_path(name->text.ptr)) {
        wf_diags_error(c->diags, name->span, "'choices' takes a tool's name, not a file");
        wf_diags_hint(c->diags, "list the file under 'import', and give its 'name' here");
        return NULL;
    }
    if (!wf_map_get(&owner->unit->tools, owner->spec.name)) {
        wf_gather_tools(c, owner->unit, owner->unit);
        wf_map_put(&owner->unit->tools, owner->spec.name, owner);
    }
    struct wf_tool_use use = {0};
    wf_build_call(c, scope, record, "tool", &use);
    wf_require_arguments(c, record, "tool", &use);
    wf_check_call(c, owner->unit, &use, NULL);
    choices->tool = use.tool;
    choices->with = use.with;
    struct wf_tool *tool = (struct wf_tool *)use.tool;
    if (!tool)
        return NULL;
    check_lookup_tool(c, tool, name->span);
    excuse_secrets(c, tool);
    return tool->output;
}

/* The whole of `params` stands for all the others. */
static bool reads(const struct wf_template *template, const char *param, bool by_name) {
    for (size_t i = 0; template && i < template->ref_count; i++) {
        const struct wf_ref *ref = template->refs[i];
        if (ref->kind == WF_REF_LOCAL && wf_text_equal(ref->name, "params") &&
            (ref->member ? wf_text_equal(ref->member, param) : !by_name))
            return true;
    }
    return false;
}

static bool depends_on(const struct wf_choices *choices, const char *param, bool by_name) {
    for (size_t i = 0; i < choices->with.count; i++)
        if (reads(choices->with.items[i].value, param, by_name))
            return true;
    return reads(choices->values, param, by_name);
}

static struct wf_names dependencies(struct wf_arena *arena, const struct wf_choices *choices,
                                    const struct wf_params *params, const char *own) {
    const char **names = NULL;
    size_t count = 0;
    for (size_t i = 0; i < params->count; i++)
        if (!wf_text_equal(params->items[i].name, own) &&
            depends_on(choices, params->items[i].name, false))
            WF_APPEND(arena, names, count, params->items[i].name);
    return (struct wf_names){names, count};
}

static void check_values(struct wf_compiler *c, const struct wf_template *values,
                         const struct wf_param *param) {
    if (!values || !wf_check_types(c, values, WF_T_LIST, "values") || !param->schema)
        return;
    const struct wf_shape *item = wf_shape_item(c->arena, wf_check_template(c, values));
    unsigned types = wf_schema_types(param->schema);
    if (types & WF_T_LIST)
        types = (types & ~(unsigned)WF_T_LIST) | wf_schema_types(wf_schema_items(param->schema));
    if (wf_shape_may_be(item, types))
        return;
    wf_diags_error(
        c->diags, wf_node_of(values)->span, "each of 'values' must be %s, for '%s', but it is %s",
        wf_types_phrase(c->arena, types), param->name, wf_types_phrase(c->arena, item->types));
    wf_diags_hint(c->diags, "to take one field of each, write pluck(LIST, 'FIELD')");
}

static void build_choices(struct wf_compiler *c, struct wf_tool *owner, size_t index) {
    const struct wf_draft_choices draft = owner->choices[index];
    owner->choices[index].is_built = true;
    if (draft.is_built)
        return;
    const struct wf_record record = wf_record_read(c->diags, &choices_syntax, draft.node);
    const struct wf_local params = {
        "params", owner->lost_params ? NULL : wf_params_shape(c, &owner->spec.params), NULL};
    struct wf_visible scope = {.unit = owner->unit, .locals = &params, .in_toolspec = true};
    struct wf_choices *choices = WF_NEW(c->arena, struct wf_choices);
    const struct wf_local output = {"output", build_lookup(c, owner, &scope, &record, choices),
                                    &params};
    if (wf_record_key(&record, "tool") || record.lost_keys) {
        scope.locals = &output;
    } else if (wf_record_key(&record, "with")) {
        wf_diags_error(c->diags, wf_record_key(&record, "with")->span,
                       "'with' does nothing without 'tool'");
        wf_diags_hint(c->diags, "name the tool that finds the values, or remove 'with'");
        return;
    }
    struct wf_param *param = (struct wf_param *)wf_params_find(&owner->spec.params, draft.param);
    choices->values = wf_build_value(c, &scope, wf_record_get(&record, "values"));
    check_values(c, choices->values, param);
    if (depends_on(choices, param->name, true)) {
        wf_diags_error(c->diags, draft.node->span, "the 'choices' of '%s' cannot read params.%s",
                       param->name, param->name);
        wf_diags_hint(c->diags, "they are found before it has a value; read only the others");
    }
    choices->depends_on = dependencies(c->arena, choices, &owner->spec.params, param->name);
    param->choices = choices;
}

/* `fill` is NULL where the model sets all that is not pinned. */
static void build_open(struct wf_compiler *c, const struct wf_tool_use *use,
                       const struct wf_names *fill) {
    struct wf_tool *tool = (struct wf_tool *)use->tool;
    for (size_t i = 0; i < tool->choices_count; i++) {
        const char *param = tool->choices[i].param;
        if (fill ? wf_name_index(param, fill->items, fill->count) >= 0
                 : !wf_bindings_find(use->with, param))
            build_choices(c, tool, i);
    }
}

void wf_build_choices(struct wf_compiler *c) {
    struct wf_program *program = c->program;
    if (!c->with_choices_count)
        return;
    for (size_t i = 0; i < program->tool_count; i++)
        ((struct wf_tool *)program->tools[i])->keeps_needs = true;
    c->in_lookups = true;
    for (size_t i = 0; i < program->model_step_count && !c->diags->error_count; i++) {
        const struct wf_step_parts parts = wf_parts_of(program->model_steps[i].step);
        if (parts.call)
            build_open(c, parts.call, &parts.fill);
        for (size_t k = 0; k < parts.tools.count; k++)
            build_open(c, &parts.tools.items[k], NULL);
    }
    /* The author's others are only checked: no run comes to their tools. */
    const size_t callable = program->tool_count;
    for (size_t i = 0; i < c->with_choices_count; i++)
        for (size_t k = 0; c->with_choices[i]->spec.folder && k < c->with_choices[i]->choices_count;
             k++)
            build_choices(c, c->with_choices[i], k);
    while (program->tool_count > callable)
        ((struct wf_tool *)program->tools[--program->tool_count])->is_reached = false;
    c->in_lookups = false;
}
