/* `steps`: a group of steps, whose ids are private to it. */
#include "lang/kinds/builder.h"

static const struct wf_key keys[] = {
    {KEY("steps", RECORDS, "Runs a group of steps, whose ids are private to it."), .selects = true,
     .table = &wf_step_syntax, .mistaken = " group "},
    {KEY("output", ANY, "The group's output (its last step's).")},
};

struct wf_group_step {
    const struct wf_block *body;      /* of at least one step */
    const struct wf_template *output; /* NULL: that of its last step */
};

static void build(const struct wf_step_builder *b) {
    struct wf_group_step *group = WF_NEW(b->c->arena, struct wf_group_step);
    struct wf_visible inside = b->round;
    inside.block = b->draft->body;
    wf_build_block(b->c, inside, inside.block);
    group->body = &inside.block->block;
    group->output = wf_build_template(b->c, &inside, wf_record_get(b->record, "output"));
    b->step->group = group;
    b->step->risk = inside.block->risk;
}

static void check(const struct wf_step_builder *b) {
    struct wf_draft_block *body = b->draft->body;
    wf_check_block(b->c, b->unit, body);
    wf_check_output(b, b->step->group->output);
    if (!body->block.step_count || wf_record_key(b->record, "output"))
        return;
    const struct wf_draft *last = &body->drafts[body->block.step_count - 1];
    last->step->is_read = true;
    b->draft->round_shape = wf_returned_shape(
        b, last->may_be_absent ? wf_shape_or_null(b->c->arena, last->shape) : last->shape);
}

static struct wf_step_parts parts(const struct wf_step *step) {
    return (struct wf_step_parts){.body = step->group->body, .value = step->group->output};
}

const struct wf_kind wf_group_kind = {KEYS(keys), .build = build, .check = check, .parts = parts};
