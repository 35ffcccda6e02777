/* The shape of each step's output, and whether its keys fit the shapes that they read. */
#include "lang/compiler/compiler.h"

struct checker {
    struct wf_compiler *c;
    struct wf_unit *unit;
    struct wf_draft *draft;
    struct wf_step *step;
};

static const struct wf_shape *text_shape(struct wf_compiler *c) {
    return wf_shape_of_types(c->arena, WF_T_STRING);
}

static const struct wf_shape *object_of(struct wf_compiler *c, const struct wf_shape_field *fields,
                                        size_t count) {
    struct wf_shape_field *copy = WF_NEW_ARRAY(c->arena, struct wf_shape_field, count);
    return wf_shape_object(c->arena, memcpy(copy, fields, count * sizeof *fields), count);
}

/* The shape that `returns` gives, or `otherwise` without that key. */
static const struct wf_shape *returned(const struct checker *k, const struct wf_shape *otherwise) {
    if (k->step->returns_schema)
        return wf_shape_of_schema(k->c->arena, k->step->returns_schema);
    return wf_record_key(&k->draft->record, "returns") ? NULL : otherwise;
}

static const struct wf_shape *tool_output(const struct checker *k) {
    const struct wf_tool *tool = (const struct wf_tool *)k->step->call.tool;
    return tool ? tool->output : NULL;
}

/* What is known of one round's output before its templates are checked. */
static const struct wf_shape *declared_shape(const struct checker *k) {
    struct wf_compiler *c = k->c;
    switch (k->step->kind) {
    case WF_STEP_TOOL:
        return returned(k, tool_output(k));
    case WF_STEP_LLM:
    case WF_STEP_ASK:
        return returned(k, text_shape(c));
    case WF_STEP_ROUTE: {
        const struct wf_shape_field fields[] = {{"tool", text_shape(c)},
                                                {"args", wf_shape_of_types(c->arena, WF_T_OBJECT)},
                                                {"output", NULL}};
        return object_of(c, fields, WF_COUNT(fields));
    }
    case WF_STEP_AGENT:
    case WF_STEP_PLAN: {
        const struct wf_shape_field fields[] = {{"answer", returned(k, text_shape(c))},
                                                {"files", wf_shape_list(c->arena, NULL)}};
        return object_of(c, fields, WF_COUNT(fields));
    }
    default:
        return returned(k, NULL);
    }
}

static void check_tool(const struct checker *k) {
    struct wf_compiler *c = k->c;
    const struct wf_step *step = k->step;
    const struct wf_tool *tool = (const struct wf_tool *)step->call.tool;
    wf_check_call(c, k->unit, &step->call, step);
    if (tool && step->returns_schema &&
        !wf_shape_may_be(tool->output, wf_schema_types(step->returns_schema))) {
        wf_diags_error(c->diags, wf_site_of(step->returns)->node->span,
                       "'%s' gives %s, which this schema never admits", tool->spec.name,
                       wf_types_phrase(c->arena, tool->output->types));
        if (!tool->spec.returns && !tool->spec.skill)
            wf_diags_hint(c->diags, "put 'returns' in the toolspec, to read its output as JSON");
    }
    if (!step->undo)
        return;
    k->draft->undo_output->shape = k->draft->round_shape;
    if (tool && !tool->lost_params)
        k->draft->undo_args->shape = wf_params_shape(c, &tool->spec.params);
    wf_check_call(c, k->unit, step->undo, NULL);
}

static void check_computed(const struct checker *k) {
    struct wf_draft *draft = k->draft;
    const struct wf_shape *shape = NULL;
    if (draft->body) {
        const size_t count = draft->body->block.step_count;
        wf_check_block(k->c, k->unit, draft->body);
        const struct wf_draft *last = count ? &draft->body->drafts[count - 1] : NULL;
        if (last && !wf_record_key(&draft->record, "output"))
            shape = last->may_be_absent ? wf_shape_or_null(k->c->arena, last->shape) : last->shape;
    }
    if (k->step->value)
        shape = wf_check_template(k->c, k->step->value);
    wf_check_against(k->c, k->step->value, k->step->returns_schema, "output");
    draft->round_shape = returned(k, shape);
}

static void check_answer(const struct checker *k) {
    const struct wf_step *step = k->step;
    if (step->kind == WF_STEP_ASK)
        return;
    if (wf_record_key(&k->draft->record, "returns"))
        wf_check_against(k->c, step->fallback, step->returns_schema, "fallback");
    else if (!wf_check_types(k->c, step->fallback, WF_T_STRING, "fallback"))
        wf_diags_hint(k->c->diags, "without 'returns', the model's answer is text");
}

static void check_route_fallback(const struct checker *k) {
    const struct wf_step *step = k->step;
    if (!step->fallback || !wf_check_types(k->c, step->fallback, WF_T_OBJECT, "fallback"))
        return;
    const struct wf_yaml *node = wf_site_of(step->fallback)->node,
                         *name = wf_yaml_get(node, "tool");
    if (!wf_yaml_is(node, WF_OBJECT))
        return;
    if (!name || node->count > 1U + (wf_yaml_get(node, "args") != NULL)) {
        wf_diags_error(k->c->diags, node->span, "the fallback of 'route' is {tool, args}");
        return;
    }
    for (size_t i = 0; i < step->tool_count; i++)
        if (!step->tools[i].tool || wf_text_equal(step->tools[i].tool->name, name->text.ptr))
            return;
    if (!name->broken && !(name->text.ptr && strstr(name->text.ptr, "${{")))
        wf_diags_error(k->c->diags, name->span, "this is not among the step's 'tools'");
}

static void check_delegate(const struct checker *k) {
    const struct wf_step *step = k->step;
    for (size_t i = 0; i < step->tool_count; i++) {
        wf_check_call(k->c, k->unit, &step->tools[i], NULL);
        wf_check_condition(k->c, step->tools[i].when, "when");
    }
    if (wf_check_types(k->c, step->memory, WF_T_LIST, "memory"))
        for (size_t i = 0; step->memory && i < step->memory->part_count; i++)
            wf_check_types(k->c, step->memory->parts[i], WF_T_STRING, "tag");
    (step->kind == WF_STEP_ROUTE ? check_route_fallback : check_answer)(k);
}

static void (*const checkers[WF_STEP_KIND_COUNT])(const struct checker *k) = {
    [WF_STEP_TOOL] = check_tool,      [WF_STEP_SET] = check_computed,
    [WF_STEP_GROUP] = check_computed, [WF_STEP_LLM] = check_answer,
    [WF_STEP_ASK] = check_answer,     [WF_STEP_ROUTE] = check_delegate,
    [WF_STEP_AGENT] = check_delegate, [WF_STEP_PLAN] = check_delegate,
};

static void settle_shape(const struct checker *k) {
    struct wf_draft *draft = k->draft;
    const struct wf_step *step = k->step;
    const bool may_lack = step->when || step->continue_on_error;
    draft->shape = draft->round_shape;
    draft->may_be_absent = may_lack;
    for (size_t i = 0; i < step->use_count; i++)
        draft->may_be_absent |= wf_draft_of(step->uses[i])->may_be_absent;
    if (wf_record_key(&draft->record, "for_each"))
        draft->shape = wf_shape_list(
            k->c->arena, may_lack ? wf_shape_or_null(k->c->arena, draft->shape) : draft->shape);
}

static void check_step(const struct checker *k) {
    struct wf_compiler *c = k->c;
    struct wf_draft *draft = k->draft;
    struct wf_step *step = k->step;
    if (step->for_each && wf_check_types(c, step->for_each, WF_T_LIST, "for_each"))
        draft->item->shape = wf_shape_item(c->arena, wf_check_template(c, step->for_each));
    if (draft->index)
        draft->index->shape = wf_shape_of_types(c->arena, WF_T_INT);
    wf_check_condition(c, step->when, "when");
    step->returns_schema = wf_check_schema(c, k->unit, step->returns, WF_T_ANY);
    draft->round_shape = declared_shape(k);
    if (draft->round) {
        draft->round->shape = wf_shape_of_types(c->arena, WF_T_INT);
        draft->previous->shape = wf_shape_or_null(c->arena, draft->round_shape);
    }

    checkers[step->kind](k);
    draft->output->shape = draft->round_shape;
    if (step->repeat)
        wf_check_condition(c, step->repeat->until, "until");
    for (size_t i = 0; i < step->check_count; i++)
        wf_check_condition(c, step->checks[i].that, "that");
    for (size_t i = 0; i < draft->template_count; i++)
        wf_check_template(c, draft->templates[i]);
    settle_shape(k);
}

void wf_check_block(struct wf_compiler *c, struct wf_unit *unit, struct wf_draft_block *block) {
    for (size_t i = 0; i < block->block.step_count; i++) {
        struct wf_draft *draft = &block->drafts[block->order[i]];
        check_step(&(struct checker){c, unit, draft, draft->step});
    }
}
