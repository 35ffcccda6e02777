#include "lang/kinds/once.h"

#include "lang/kinds/kind.h"

static void gather(struct wf_arena *arena, const struct wf_block *block, const char *prefix,
                   struct wf_once_steps *all) {
    for (size_t i = 0; block && i < block->step_count; i++) {
        const struct wf_step *step = &block->steps[i];
        const struct wf_toolspec *tool = wf_step_tool(step);
        const struct wf_block *body = wf_parts_of(step).body;
        if (step->once)
            WF_APPEND(arena, all->items, all->count,
                      ((struct wf_once_step){step, tool ? tool->name : step->id,
                                             wf_format(arena, "%s%s", prefix, step->id)}));
        if (body)
            gather(arena, body, wf_format(arena, "%s%s/", prefix, step->id), all);
    }
}

struct wf_once_steps wf_once_steps_of(struct wf_arena *arena, const struct wf_workflow *workflow) {
    struct wf_once_steps all = {0};
    gather(arena, workflow->body, "", &all);
    gather(arena, workflow->finally, "", &all);
    return all;
}

const struct wf_value *wf_once_peers(struct wf_arena *arena, struct wf_once_steps all,
                                     const struct wf_once_step *own) {
    struct wf_list_builder places = {.arena = arena};
    for (size_t i = 0; i < all.count; i++)
        if (&all.items[i] != own && wf_text_equal(all.items[i].subject, own->subject))
            wf_list_add(&places, wf_string(arena, all.items[i].place));
    return wf_list_done(&places);
}
