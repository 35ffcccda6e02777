/* The graph of a stored run, for a page to draw. */
#include "app/load/programs.h"
#include "app/service.h"
#include "app/state.h"
#include "journal/history.h"
#include "lang/kinds/kind.h"

static const struct wf_value *flag(bool is_set) { return is_set ? wf_bool(true) : NULL; }

static const struct wf_value *join_node(struct wf_arena *arena) {
    return WF_OBJECT_OF(arena, {"kind", wf_string(arena, "join")});
}

static const struct wf_value *step_node(struct wf_arena *arena, const struct wf_step *step,
                                        const char *prefix) {
    return WF_OBJECT_OF(
        arena, {"id", wf_stringf(arena, "%s%s", prefix, step->id)},
        {"kind", wf_string(arena, wf_step_kind_names[step->kind])},
        {"tool", wf_step_tool(step) ? wf_string(arena, wf_step_tool(step)->name) : NULL},
        {"risk", wf_string(arena, wf_risk_names[step->risk])}, {"when", flag(step->when)},
        {"for_each", flag(step->for_each)}, {"repeat", flag(step->repeat)});
}

/* Steps that wait for nothing in the block wait for `start`, which may be NULL. Returns the
 * indexes of the nodes that nothing in it waits for. */
static const struct wf_value *add_block(struct wf_list_builder *nodes, const struct wf_block *block,
                                        const char *prefix, const struct wf_value *start) {
    struct wf_arena *arena = nodes->arena;
    const size_t first = nodes->count;
    struct wf_list_builder *after = WF_NEW_ARRAY(arena, struct wf_list_builder, block->node_count);
    struct wf_list_builder ends = {.arena = arena};
    for (size_t i = 0; i < block->node_count; i++)
        after[i].arena = arena;
    for (size_t i = 0; i < block->node_count; i++) {
        const struct wf_node *node = &block->nodes[i];
        const struct wf_value *index = wf_int(arena, (int64_t)(first + i));
        for (size_t k = 0; k < node->next_count; k++)
            wf_list_add(&after[node->next[k]], index);
        wf_list_add(&after[i], node->waits_for ? NULL : start);
        wf_list_add(&ends, node->next_count ? NULL : index);
    }
    for (size_t i = 0; i < block->node_count; i++)
        wf_list_add(nodes,
                    wf_with(arena,
                            i < block->step_count ? step_node(arena, &block->steps[i], prefix)
                                                  : join_node(arena),
                            "after", wf_list_done(&after[i])));
    return wf_list_done(&ends);
}

/* Of a run whose workflow is now refused: the steps that it came to, one after another. */
static const struct wf_value *graph_of_steps(struct wf_arena *arena, struct wf_journal *journal,
                                             const struct wf_run_record *record,
                                             struct wf_error *err) {
    const struct wf_value *why = wf_error_to_value(arena, err);
    const struct wf_value *steps =
        wf_journal_steps(journal, arena, record->id, "interrupted", false, err);
    struct wf_list_builder nodes = {.arena = arena};
    for (size_t i = 0; i < wf_count(steps); i++) {
        const struct wf_value *step = steps->items[i];
        const struct wf_value *before =
            nodes.count ? wf_int(arena, (int64_t)nodes.count - 1) : NULL;
        if (!strpbrk(wf_get_text(step, "id"), "/[#"))
            wf_list_add(
                &nodes,
                WF_OBJECT_OF(arena, {"id", wf_get(step, "id")}, {"kind", wf_get(step, "kind")},
                             {"tool", wf_get(step, "tool")},
                             {"after", before ? WF_LIST_OF(arena, before) : wf_empty_list()}));
    }
    if (!nodes.count)
        wf_list_add(&nodes,
                    WF_OBJECT_OF(arena, {"id", wf_string(arena, record->workflow)},
                                 {"kind", wf_string(arena, "group")}, {"after", wf_empty_list()}));
    return steps ? WF_OBJECT_OF(arena, {"error", why}, {"nodes", wf_list_done(&nodes)}) : NULL;
}

const struct wf_value *wf_app_graph(struct wf_app *app, struct wf_arena *arena, const char *tenant,
                                    const char *run, struct wf_error *err) {
    struct wf_run_record record;
    struct wf_journal *journal = wf_app_find_run(app, arena, tenant, run, &record, err);
    if (!journal)
        return NULL;
    const struct wf_load_request request = {.target = wf_get(record.definition, "target"),
                                            .pinned = wf_get(record.definition, "sources"),
                                            .folder = wf_get_text(record.definition, "folder")};
    struct wf_loaded loaded;
    struct wf_diags diags = {.arena = arena};
    if (!wf_programs_load(app->programs, arena, &request, &loaded, &diags, err)) {
        wf_refuse_pinned(run, &diags, err);
        return graph_of_steps(arena, journal, &record, err);
    }
    const struct wf_workflow *workflow = loaded.program->workflow;
    struct wf_list_builder nodes = {.arena = arena};
    const struct wf_value *ends = add_block(&nodes, workflow->body, "", NULL);
    if (workflow->finally) {
        const struct wf_value *join = wf_int(arena, (int64_t)nodes.count);
        wf_list_add(&nodes, wf_with(arena, join_node(arena), "after", ends));
        add_block(&nodes, workflow->finally, "finally/", join);
    }
    return WF_OBJECT_OF(arena, {"description", wf_string(arena, workflow->description)},
                        {"nodes", wf_list_done(&nodes)});
}
