/* What `route`, `agent` and `plan` share: the tools that a model is offered, and a goal. */
#include "lang/compiler/approvals.h"
#include "lang/kinds/builder.h"

static const struct wf_key offer_keys[] = {
    {KEY("tool", NAME, "A tool or skill that the model may call."), .required = true,
     .mistaken = " name skill "},
    {KEY("with", BINDINGS, "Arguments that are pinned, and hidden from the model."),
     .mistaken = " args params "},
    {KEY("guards", BINDINGS, "A narrower schema for some of the other parameters.")},
    {KEY("when", CONDITION, "The tool is offered only if this is true."), .mistaken = " if "},
    APPROVAL_KEY,
};
const struct wf_syntax wf_offer_syntax = SYNTAX("an entry of 'tools'", offer_keys);

static const struct wf_key memory_keys[] = {
    {KEY("tags", LIST, "The tags that lessons are kept and recalled under."), .required = true},
};
const struct wf_syntax wf_memory_syntax = SYNTAX("'memory'", memory_keys);

const struct wf_map *wf_build_offers(const struct wf_step_builder *b, const char *unasked,
                                     struct wf_offers *tools) {
    struct wf_compiler *c = b->c;
    const struct wf_yaml *list = wf_record_get(b->record, "tools");
    const size_t count = wf_yaml_count(list);
    struct wf_tool_use *offers = WF_NEW_ARRAY(c->arena, struct wf_tool_use, count + 1);
    struct wf_map *names = WF_NEW(c->arena, struct wf_map);
    bool is_whole = count > 0;
    names->arena = c->arena;
    wf_build_prompt(b);
    struct wf_visible of_call = b->round, of_when = b->round;
    of_call.guards_see_history = of_when.sees_history = wf_kind_of(b->step)->has_turns;
    if (list && !count) {
        wf_diags_error(c->diags, list->span, "'tools' must name at least one tool");
        wf_diags_hint(c->diags, "a model that only talks is an 'llm' step");
    }
    for (size_t i = 0; i < count; i++) {
        const struct wf_record record =
            wf_record_item(c->diags, b->record, "tools", list->items[i]);
        const size_t first = b->draft->template_count;
        wf_build_call(c, &of_call, &record, "tool", &offers[i]);
        wf_build_approval(c, b->round, &record, &offers[i]);
        const size_t end = b->draft->template_count;
        offers[i].when = wf_build_value(c, &of_when, wf_record_get(&record, "when"));
        for (size_t k = first; k < end; k++)
            wf_parsed_of(b->draft->templates[k])->template.only_if = offers[i].when;
        const struct wf_toolspec *tool = offers[i].tool;
        is_whole &= tool != NULL;
        if (tool && wf_map_entry(names, wf_str_of(tool->name))->number++)
            wf_diags_error(c->diags, wf_record_get(&record, "tool")->span,
                           "'%s' is under 'tools' twice", tool->name);
        if (tool && tool->risk > b->step->risk)
            b->step->risk = tool->risk;
    }
    *tools = (struct wf_offers){offers, count};
    const struct wf_tool *extra = unasked && is_whole && !wf_map_find(names, wf_str_of(unasked))
                                      ? wf_find_tool(c, b->unit, unasked)
                                      : NULL;
    if (extra && !extra->spec.folder && wf_reach_tool(c, b->unit, unasked, list->span))
        offers[tools->count++] = (struct wf_tool_use){.tool = &extra->spec, .loc = b->step->loc};
    return is_whole ? names : NULL;
}

void wf_check_offers(const struct wf_step_builder *b, struct wf_offers tools) {
    for (size_t i = 0; i < tools.count; i++) {
        wf_check_call(b->c, b->unit, &tools.items[i], NULL);
        wf_check_approval(b->c, &tools.items[i]);
        wf_check_condition(b->c, tools.items[i].when, "when");
    }
}

const struct wf_template *wf_build_memory(const struct wf_step_builder *b) {
    struct wf_compiler *c = b->c;
    const struct wf_yaml *node = wf_record_get(b->record, "memory");
    if (wf_yaml_is(node, WF_BOOL)) {
        const struct wf_value *name = wf_string(c->arena, b->unit->workflow.name);
        return node->value->boolean ? wf_constant_template(c, node, WF_LIST_OF(c->arena, name))
                                    : NULL;
    }
    if (wf_yaml_is(node, WF_OBJECT)) {
        const struct wf_record record = wf_record_inner(c->diags, b->record, "memory");
        node = wf_record_get(&record, "tags");
    }
    return wf_build_value(c, &b->round, node);
}

const struct wf_shape *wf_goal_shape(const struct wf_step_builder *b) {
    struct wf_shape_field *fields = WF_NEW_ARRAY(b->c->arena, struct wf_shape_field, 2);
    fields[0] = (struct wf_shape_field){"answer", wf_answer_shape(b)};
    fields[1] = (struct wf_shape_field){"files", wf_shape_list(b->c->arena, NULL)};
    return wf_shape_object(b->c->arena, fields, 2);
}

void wf_check_goal(const struct wf_step_builder *b) {
    const struct wf_step_parts parts = wf_parts_of(b->step);
    wf_check_offers(b, parts.tools);
    if (wf_check_types(b->c, parts.memory, WF_T_LIST, "memory"))
        for (size_t i = 0; parts.memory && i < parts.memory->part_count; i++)
            wf_check_types(b->c, parts.memory->parts[i], WF_T_STRING, "tag");
    wf_check_fallback(b);
}
