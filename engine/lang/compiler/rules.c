#include "lang/compiler/rules.h"

#include "lang/compiler/between.h"

/* What is known of the calls of some tools. */
struct call_shapes {
    const struct wf_shape *args, *output;
    struct wf_list_builder names;
    bool is_open; /* they may be of other tools too */
};

static void add_tool(struct wf_compiler *c, struct call_shapes *shapes,
                     const struct wf_tool *tool) {
    const struct wf_shape *args = tool->lost_params ? NULL : wf_params_shape(c, &tool->spec.params);
    const bool is_first = !shapes->names.count;
    shapes->args = is_first ? args : wf_shape_union(c->arena, shapes->args, args);
    shapes->output =
        is_first ? tool->output : wf_shape_union(c->arena, shapes->output, tool->output);
    wf_list_add(&shapes->names, wf_string(c->arena, tool->spec.name));
}

static const struct wf_shape *name_shape(struct wf_compiler *c, const struct call_shapes *shapes) {
    const struct wf_list_builder *names = &shapes->names;
    return wf_shape_new(
        c->arena,
        (struct wf_shape){
            .types = WF_T_STRING,
            .choices = shapes->is_open ? NULL : wf_list(c->arena, names->items, names->count)});
}

struct wf_tool *wf_rule_tool(struct wf_compiler *c, struct wf_unit *unit, const char *name) {
    struct wf_tool *tool = wf_map_get(&unit->tools, name);
    if (!tool && unit->importer)
        tool = wf_find_tool(c, unit->importer, name);
    return tool ? tool : wf_find_tool(c, unit, name);
}

static bool add_named(struct wf_compiler *c, struct wf_unit *unit, const char *name,
                      struct wf_span span, struct call_shapes *shapes) {
    struct wf_tool *visible = wf_rule_tool(c, unit, name);
    if (visible && visible == visible->unit->skill) {
        wf_diags_error(c->diags, span, "'%s' is a skill, and only the calls inside it are judged",
                       name);
        wf_diags_hint(c->diags, "name the tools that it calls");
        return false;
    }
    if (visible && !wf_complete_tool(c, visible, span))
        return false;
    const size_t before = shapes->names.count;
    if (visible)
        add_tool(c, shapes, visible);
    for (size_t i = 0; i < c->program->tool_count; i++) {
        const struct wf_tool *tool = (const struct wf_tool *)c->program->tools[i];
        if (tool != visible && !tool->spec.skill && wf_text_equal(tool->spec.name, name))
            add_tool(c, shapes, tool);
    }
    if (shapes->names.count > before)
        return true;
    shapes->is_open = true;
    if (wf_name_index(name, wf_risk_names, WF_RISK_COUNT) >= 0) {
        wf_diags_error(c->diags, span, "the history is read by the names of tools, not by a risk");
        wf_diags_hint(c->diags, "list the tools; a constant under 'define' can hold the list");
    } else if (strpbrk(name, "*?|, ")) {
        wf_diags_error(c->diags, span, "'%s' is not the name of one tool", name);
        wf_diags_hint(c->diags, "list the names; a rule's 'tool' may also be a risk, and 'read' "
                                "binds every call");
    } else if (c->takes_any_tool) {
        return true;
    } else {
        wf_report_unknown_tool(c, unit->importer ? unit->importer : unit, name, span);
    }
    return false;
}

/* Whether a rule of this file is built when every tool of the run is known. */
static bool knows_all_tools(const struct wf_compiler *c, const struct wf_unit *unit) {
    return unit->skill && !unit->skill->caller && !c->takes_any_tool &&
           !c->program->unlisted_count && !wf_record_key(&unit->record, "notify");
}

/* So that a slip in `c.tool == '...'` is found. Earlier runs of a conversation may have had more.
 */
static const struct wf_shape *any_name_shape(struct wf_compiler *c, const struct wf_unit *unit) {
    struct call_shapes all = {.names.arena = c->arena,
                              .is_open = !knows_all_tools(c, unit) || unit->servers.count ||
                                         wf_record_key(&unit->record, "conversation")};
    for (size_t i = 0; i < c->program->tool_count; i++)
        if (!c->program->tools[i]->skill && !wf_map_get(&unit->tools, c->program->tools[i]->name))
            wf_list_add(&all.names, wf_string(c->arena, c->program->tools[i]->name));
    for (size_t i = 0; i < unit->tools.capacity; i++) {
        const struct wf_tool *tool = unit->tools.entries[i].pointer;
        if (tool && tool != tool->unit->skill)
            wf_list_add(&all.names, wf_string(c->arena, tool->spec.name));
    }
    return name_shape(c, &all);
}

static const struct wf_shape *calls_shape(struct wf_compiler *c, const struct call_shapes *shapes,
                                          const struct wf_shape *name) {
    enum { FIELDS = 4 };
    struct wf_shape_field *fields = WF_NEW_ARRAY(c->arena, struct wf_shape_field, FIELDS);
    fields[0] = (struct wf_shape_field){"tool", name};
    fields[1] = (struct wf_shape_field){"args", shapes->is_open ? NULL : shapes->args};
    fields[2] = (struct wf_shape_field){
        "output", shapes->is_open ? NULL : wf_shape_or_null(c->arena, shapes->output)};
    fields[3] = (struct wf_shape_field){"time", wf_shape_of_types(c->arena, WF_T_STRING)};
    return wf_shape_list(c->arena, wf_shape_object(c->arena, fields, FIELDS));
}

/* A run keeps only the calls that something reads. */
static void note_reading(struct wf_compiler *c, const struct wf_ref *ref) {
    struct wf_program *program = c->program;
    program->has_history = true;
    program->recalls_all |= !ref->tools && WF_IS_ONE_OF(ref->name, "calls", "shown");
    for (size_t i = 0; i < wf_count(ref->tools); i++) {
        const char *name = wf_text(ref->tools->items[i]);
        if (wf_name_index(name, program->recalled, program->recalled_count) < 0)
            WF_APPEND(c->arena, program->recalled, program->recalled_count, name);
    }
}

bool wf_bind_history(struct wf_compiler *c, const struct wf_visible *scope, struct wf_ref *ref,
                     struct wf_span span) {
    struct call_shapes shapes = {.names.arena = c->arena,
                                 .is_open = !ref->tools || scope->defining};
    if (!scope->sees_history && !scope->defining) {
        wf_diags_error(c->diags, span, "%s() cannot be used here", ref->name);
        wf_diags_hint(c->diags,
                      "it is for 'rules', and for the 'when' and 'guards' of an agent's tools; "
                      "here, read steps.ID.output or inputs.NAME, which a resume finds unchanged");
        return false;
    }
    bool ok = true;
    for (size_t i = 0; !scope->defining && i < wf_count(ref->tools); i++)
        ok &= add_named(c, scope->unit, wf_text(ref->tools->items[i]), span, &shapes);
    if (!scope->defining)
        note_reading(c, ref);
    const bool is_rule = !scope->defining && !scope->block;
    const struct wf_shape *name =
        is_rule && !ref->tools ? any_name_shape(c, scope->unit) : name_shape(c, &shapes);
    ref->shape = ok ? calls_shape(c, &shapes, name) : NULL;
    return ok;
}

/* Only a workflow knows all the tools that a risk covers. */
static void add_risky(struct wf_compiler *c, const struct wf_unit *unit, enum wf_risk risk,
                      struct call_shapes *shapes) {
    for (size_t i = 0; i < c->program->tool_count; i++)
        if (!c->program->tools[i]->skill && c->program->tools[i]->risk >= risk)
            add_tool(c, shapes, (const struct wf_tool *)c->program->tools[i]);
    shapes->is_open |= !unit->skill || c->takes_any_tool || !shapes->names.count;
}

static const struct wf_value *build_tools(struct wf_compiler *c, struct wf_unit *unit,
                                          const struct wf_record *record,
                                          struct call_shapes *shapes) {
    const struct wf_yaml_items names = wf_record_items(record, "tool");
    struct wf_list_builder tools = {.arena = c->arena};
    if (wf_record_get(record, "tool") && !names.count)
        wf_diags_error(c->diags, wf_record_get(record, "tool")->span,
                       "'tool' must name at least one tool, or a risk");
    shapes->is_open = !names.count;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i]->text.ptr;
        const int risk = wf_name_index(name, wf_risk_names, WF_RISK_COUNT);
        wf_list_add(&tools, wf_string(c->arena, name));
        if (risk >= 0)
            add_risky(c, unit, (enum wf_risk)risk, shapes);
        else if (!add_named(c, unit, name, names.items[i]->span, shapes))
            shapes->is_open = true;
    }
    if (names.count && !shapes->names.count && !c->diags->error_count && knows_all_tools(c, unit)) {
        wf_diags_warn(c->diags, names.items[0]->span,
                      "no tool that is called here has this risk, so the rule binds nothing");
        wf_diags_hint(c->diags, "a risk covers those above it: read, write, destructive");
    }
    return wf_list_done(&tools);
}

/* Rules for different tools may share a name. */
static void check_name(struct wf_compiler *c, const struct wf_unit *unit,
                       const struct wf_rule *rule, const struct wf_yaml *name) {
    for (size_t i = 0; name && i < unit->rules.count; i++) {
        const struct wf_rule *other = unit->rules.items[i];
        for (size_t k = 0; wf_text_equal(other->name, rule->name) && k < rule->tools->count; k++) {
            if (!wf_list_has(other->tools, rule->tools->items[k]))
                continue;
            wf_diags_error(c->diags, name->span, "two rules for %s are named '%s'",
                           wf_text(rule->tools->items[k]), rule->name);
            wf_diags_hint(c->diags, "the other is on line %d; rename one of them", other->loc.line);
            return;
        }
    }
}

static const struct wf_rule *build_rule(struct wf_compiler *c, struct wf_unit *unit,
                                        const struct wf_yaml *node) {
    const struct wf_record record = wf_record_item(c->diags, &unit->record, "rules", node);
    const struct wf_yaml *name = wf_record_get(&record, "name"),
                         *require = wf_record_get(&record, "require");
    struct call_shapes shapes = {.names.arena = c->arena};
    struct wf_rule *rule = WF_NEW(c->arena, struct wf_rule);
    rule->name = name ? name->text.ptr : wf_format(c->arena, "rule-%zu", unit->rules.count + 1);
    rule->loc = wf_span_loc((name ? name : node)->span);
    rule->tools = build_tools(c, unit, &record, &shapes);
    rule->asks = wf_text_equal(wf_record_text(&record, "else"), "ask");
    rule->inputs = unit->lent_inputs;
    check_name(c, unit, rule, name);

    const struct wf_local time = {"time", wf_shape_of_types(c->arena, WF_T_STRING), unit->state},
                          tool = {"tool", name_shape(c, &shapes), &time},
                          args = {"args", shapes.is_open ? NULL : shapes.args, &tool};
    const struct wf_visible scope = {.unit = unit, .locals = &args, .sees_history = true};
    rule->require = wf_build_value(c, &scope, require);
    wf_check_condition(c, rule->require, "require");
    rule->message = wf_build_template(c, &scope, wf_record_get(&record, "message"));
    wf_check_template(c, rule->message);
    if (require && wf_yaml_is(require, WF_BOOL) && require->value->boolean) {
        wf_diags_error(c->diags, require->span, "this rule holds for every call");
        wf_diags_hint(c->diags, "a rule can only refuse; 'allow' lets a tool run unasked");
    }
    rule->digest = wf_digest_value(WF_LIST_OF(c->arena, wf_string(c->arena, rule->name),
                                              wf_yaml_value(require), wf_bool(rule->asks),
                                              wf_template_definitions(c->arena, rule->require)));
    return rule;
}

static void build_own(struct wf_compiler *c, struct wf_unit *unit) {
    const struct wf_yaml_items nodes = wf_record_items(&unit->record, "rules");
    if (!nodes.count || unit->rules.items)
        return;
    if (!unit->skill) {
        wf_gather_tools(c, unit, unit);
        wf_unit_declare_variables(c, unit);
    }
    const struct wf_rule **rules = WF_NEW_ARRAY(c->arena, const struct wf_rule *, nodes.count);
    unit->rules.items = rules;
    for (; unit->rules.count < nodes.count; unit->rules.count++)
        rules[unit->rules.count] = build_rule(c, unit, nodes.items[unit->rules.count]);
    wf_warn_of_loopholes(c, unit);
    c->program->has_history = true;
}

void wf_build_lent_rules(struct wf_compiler *c, struct wf_unit *unit) {
    if (unit->skill->progress != WF_UNTOUCHED || !wf_record_items(&unit->record, "rules").count)
        return;
    wf_gather_tools(c, unit, unit);
    wf_unit_declare_variables(c, unit);
    wf_build_inputs(c, unit);
    wf_declare_state(c, unit);
    struct wf_object_builder defaults = {.arena = c->arena};
    const struct wf_params inputs = unit->workflow.inputs;
    for (size_t i = 0; i < inputs.count; i++)
        wf_object_put(&defaults, inputs.items[i].name, inputs.items[i].default_value);
    unit->lent_inputs = wf_object_done(&defaults);
    build_own(c, unit);
}

struct gathering {
    struct wf_unit *importer;
    struct wf_map visited;
    const struct wf_rule **rules;
    size_t count;
};

static void gather(struct wf_compiler *c, struct wf_unit *unit, struct gathering *all) {
    if (wf_map_entry(&all->visited, wf_str_of(unit->path))->number++)
        return;
    if (unit->lender)
        gather(c, unit->lender, all);
    for (size_t i = 0; i < unit->import_count; i++)
        if (!unit->imports[i]->skill ||
            (unit->imports[i]->lends_tools && unit == all->importer->lender))
            gather(c, unit->imports[i], all);
    /* A workflow that lends its tools has built its own by now. */
    if (!unit->skill || unit == all->importer) {
        unit->importer = all->importer;
        build_own(c, unit);
    }
    for (size_t i = 0; i < unit->rules.count; i++)
        WF_APPEND(c->arena, all->rules, all->count, unit->rules.items[i]);
}

struct wf_rules wf_build_rules(struct wf_compiler *c, struct wf_unit *unit) {
    struct gathering all = {unit, .visited.arena = c->arena};
    gather(c, unit, &all);
    return (struct wf_rules){all.rules, all.count};
}
