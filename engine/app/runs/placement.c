#include "app/runs/placement.h"

#include "gate/secrets.h"
#include "lang/backends/backends.h"
#include "lang/kinds/kind.h"

static void visit_workflow(struct wf_placement *placement, const struct wf_workflow *workflow);

static bool is_new(struct wf_placement *placement, const void *address) {
    const struct wf_str key = {(const char *)&address, sizeof address};
    return wf_map_entry(&placement->local, key)->number++ == 0;
}

static void visit_tool(struct wf_placement *placement, const struct wf_toolspec *tool) {
    if (!tool || !is_new(placement, tool))
        return;
    if (tool->skill)
        visit_workflow(placement, tool->skill);
    const struct wf_value *secrets = wf_tool_secrets(placement->secrets.arena, tool);
    for (size_t i = 0; i < secrets->count; i++)
        if (secrets->members[i].value->boolean)
            wf_map_entry(&placement->secrets, secrets->members[i].key);
}

static void visit_block(struct wf_placement *placement, const struct wf_block *block) {
    for (size_t i = 0; block && i < block->step_count; i++) {
        const struct wf_step *step = &block->steps[i];
        if (step->queue || !is_new(placement, step))
            continue;
        const struct wf_step_parts parts = wf_parts_of(step);
        visit_tool(placement, wf_step_tool(step));
        visit_tool(placement, parts.undo ? parts.undo->tool : NULL);
        for (size_t t = 0; t < parts.tools.count; t++)
            visit_tool(placement, parts.tools.items[t].tool);
        visit_block(placement, parts.body);
    }
}

static void visit_workflow(struct wf_placement *placement, const struct wf_workflow *workflow) {
    visit_block(placement, workflow->body);
    visit_block(placement, workflow->finally);
}

struct wf_placement wf_place_calls(struct wf_arena *arena, const struct wf_program *program) {
    struct wf_placement placement = {!program->has_queues, {.arena = arena}, {.arena = arena}};
    if (!program->has_queues)
        return placement;
    visit_workflow(&placement, program->workflow);
    for (size_t i = 0; i < program->tool_count; i++)
        if (wf_backend_type_of(program->tools[i])->is_local)
            visit_tool(&placement, program->tools[i]);
    return placement;
}

bool wf_is_placed_here(const struct wf_placement *placement, const struct wf_step *step) {
    const void *address = step;
    return placement->all_local ||
           wf_map_find(&placement->local, (struct wf_str){(const char *)&address, sizeof address});
}

bool wf_needs_secret_here(const struct wf_placement *placement, const char *name) {
    return placement->all_local || wf_map_find(&placement->secrets, wf_str_of(name));
}
