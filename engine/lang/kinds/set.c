/* `set`: a step that computes a value. */
#include "lang/kinds/builder.h"

static const struct wf_key keys[] = {
    {KEY("set", ANY, "Computes a value."), .selects = true, .mistaken = " value "},
};

struct wf_set_step {
    const struct wf_template *value;
};

static void build(const struct wf_step_builder *b) {
    struct wf_set_step *set = WF_NEW(b->c->arena, struct wf_set_step);
    set->value = wf_build_key(b, "set");
    b->step->set = set;
}

static void check(const struct wf_step_builder *b) { wf_check_output(b, b->step->set->value); }

static struct wf_step_parts parts(const struct wf_step *step) {
    return (struct wf_step_parts){.value = step->set->value};
}

const struct wf_kind wf_set_kind = {KEYS(keys), .is_pure = true, .build = build, .check = check,
                                    .parts = parts};
