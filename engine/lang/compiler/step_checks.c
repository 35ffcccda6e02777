/* The shape of each step's output, and whether its keys fit the shapes that they read. */
#include "lang/kinds/builder.h"
#include "lang/kinds/wait.h"

#include <assert.h>

const struct wf_shape *wf_returned_shape(const struct wf_step_builder *b,
                                         const struct wf_shape *otherwise) {
    if (b->step->returns_schema)
        return wf_shape_of_schema(b->c->arena, b->step->returns_schema);
    return wf_record_key(b->record, "returns") ? NULL : otherwise;
}

const struct wf_shape *wf_answer_shape(const struct wf_step_builder *b) {
    return wf_returned_shape(b, wf_shape_of_types(b->c->arena, WF_T_STRING));
}

void wf_check_output(const struct wf_step_builder *b, const struct wf_template *output) {
    b->draft->round_shape = wf_returned_shape(b, wf_check_template(b->c, output));
    wf_check_against(b->c, output, b->step->returns_schema, "output");
}

void wf_check_fallback(const struct wf_step_builder *b) {
    const struct wf_step *step = b->step;

    if (wf_record_key(b->record, "returns"))
        wf_check_against(b->c, step->fallback, step->returns_schema, "fallback");
    else if (!wf_check_types(b->c, step->fallback, WF_T_STRING, "fallback"))
        wf_diags_hint(b->c->diags, "without 'returns', the model's answer is text");
}

static void settle_shape(const struct wf_step_builder *b) {
    struct wf_draft *draft = b->draft;
    const struct wf_step *step = b->step;
    draft->shape = draft->round_shape;
    draft->may_be_absent = step->when || step->continue_on_error;
    for (size_t i = 0; i < step->use_count; i++)
        draft->may_be_absent |= wf_draft_of(step->uses[i])->may_be_absent;
    if (wf_record_key(&draft->record, "for_each"))
        draft->shape = wf_shape_list(b->c->arena, draft->may_be_absent
                                                      ? wf_shape_or_null(b->c->arena, draft->shape)
                                                      : draft->shape);
}

static void check_step(const struct wf_step_builder *b) {
    struct wf_compiler *c = b->c;
    struct wf_draft *draft = b->draft;
    struct wf_step *step = b->step;
    const struct wf_kind *kind = wf_kind_of(step);
    if (step->for_each && wf_check_types(c, step->for_each, WF_T_LIST, "for_each"))
        draft->item->shape = wf_shape_item(c->arena, wf_check_template(c, step->for_each));
    if (draft->index)
        draft->index->shape = wf_shape_of_types(c->arena, WF_T_INT);
    wf_check_condition(c, step->when, "when");
    step->returns_schema = wf_check_schema(c, b->unit, step->returns, WF_T_ANY);
    draft->round_shape = kind->shape ? kind->shape(b) : wf_returned_shape(b, NULL);
    if (draft->round) {
        draft->round->shape = wf_shape_of_types(c->arena, WF_T_INT);
        draft->previous->shape = wf_shape_or_null(c->arena, draft->round_shape);
    }

    if (kind->check)
        kind->check(b);
    wf_check_attach(b);
    draft->output->shape = draft->round_shape;
    if (step->repeat) {
        wf_check_condition(c, step->repeat->until, "until");
        wf_check_pause(c, step->repeat->every, "every");
    }
    for (size_t i = 0; i < step->check_count; i++)
        wf_check_condition(c, step->checks[i].that, "that");
    for (size_t i = 0; i < draft->template_count; i++)
        wf_check_template(c, draft->templates[i]);
    settle_shape(b);
}

/* What runners and `explain` rely on without a test. */
static void assert_whole(const struct wf_step *step) {
    const struct wf_step_parts parts = wf_parts_of(step);
    assert(step->id && step->max_attempts >= 1 && (!step->for_each || step->item_name));
    assert(step->prompt || !wf_kind_of(step)->asks_model);
    assert(!parts.call || (parts.call->tool && parts.call->tool->risk <= step->risk));
    assert((!parts.undo || parts.undo->tool) && (!parts.body || parts.body->step_count));
    for (size_t i = 0; i < parts.tools.count; i++)
        assert(parts.tools.items[i].tool && parts.tools.items[i].tool->risk <= step->risk);
}

void wf_check_block(struct wf_compiler *c, struct wf_unit *unit, struct wf_draft_block *block) {
    for (size_t i = 0; i < block->block.step_count; i++) {
        struct wf_draft *draft = &block->drafts[block->order[i]];
        check_step(
            &(struct wf_step_builder){c, unit, draft, draft->step, .record = &draft->record});
        if (!c->diags->error_count)
            assert_whole(draft->step);
    }
}
