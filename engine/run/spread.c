#include "run/spread.h"

#include "lang/kinds/kind.h"

static struct wf_str key_of(const uintptr_t *address) {
    return (struct wf_str){(const char *)address, sizeof *address};
}

bool wf_spread_has(const struct wf_spread *spread, const struct wf_step *step) {
    return wf_map_find(&spread->steps, key_of(&(uintptr_t){(uintptr_t)step})) != NULL;
}

bool wf_spread_reaches(const struct wf_spread *spread, const struct wf_template *template) {
    for (size_t i = 0; template && i < template->ref_count; i++) {
        const struct wf_ref *ref = template->refs[i];
        if (spread->is_origin(spread->context, ref) || wf_spread_has(spread, ref->step))
            return true;
    }
    return false;
}

void wf_spread_through(struct wf_spread *spread, const struct wf_block *block) {
    const size_t *order = wf_block_order(spread->steps.arena, block);
    for (size_t i = 0; i < block->node_count; i++) {
        if (order[i] >= block->step_count)
            continue;
        const struct wf_step *step = &block->steps[order[i]];
        const struct wf_block *body = wf_parts_of(step).body;
        const size_t before = spread->steps.count;
        if (body)
            wf_spread_through(spread, body);
        bool follows = spread->steps.count > before;
        for (size_t k = 0; !follows && k < step->template_count; k++)
            follows = wf_spread_reaches(spread, step->templates[k]);
        if (follows && (!spread->stops_at_calls || wf_kind_of(step)->is_pure))
            wf_map_entry(&spread->steps, key_of(&(uintptr_t){(uintptr_t)step}));
    }
}
