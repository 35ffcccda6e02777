/* What an agent starts from: its goal, its tools, and what its calls are known by. */
#include "agent/loop/loop.h"
#include "gate/attachments.h"
#include "gate/model_gate.h"
#include "lang/kinds/agent.h"
#include "run/choose.h"
#include "run/step.h"

/* A name that no tool on offer has, here or on the wire. */
static const char *name_search_tool(struct wf_arena *arena, const struct wf_toolbox *box) {
    struct wf_map taken = {.arena = arena};
    for (size_t i = 0; i < box->count; i++)
        wf_map_entry(&taken, wf_str_of(wf_wire_name(arena, box->offers[i].tool->name, false)));
    const char *name = "more_tools";
    for (int number = 2; wf_map_find(&taken, wf_str_of(name)); number++)
        name = wf_format(arena, "more_tools_%d", number);
    return name;
}

enum wf_outcome wf_agent_prepare(struct wf_agent *agent, struct wf_result *result) {
    const struct wf_scope *scope = agent->scope;
    const struct wf_step *step = agent->step;
    enum wf_outcome outcome = wf_eval_text(scope, step->prompt, &agent->goal, result);
    if (outcome == WF_DONE)
        outcome = wf_eval_text(scope, step->agent->system, &agent->system, result);
    if (outcome == WF_DONE)
        outcome = wf_eval_returns(scope, step, &agent->returns, result);
    if (outcome == WF_DONE)
        outcome = wf_eval_attach(scope, step, &agent->attachments, result);
    if (outcome == WF_DONE)
        outcome = wf_toolbox_open(scope, step, &agent->box, result);
    if (outcome != WF_DONE)
        return outcome;
    /* A pinned argument is part of each call's key, so another one makes for another attempt. */
    struct wf_arena *arena = agent->arena;
    struct wf_object_builder pinned = {.arena = arena};
    for (size_t i = 0; i < agent->box.count; i++)
        if (!wf_is_result_reader(agent->box.offers[i].tool))
            wf_object_put(&pinned, agent->box.offers[i].tool->name, agent->box.offers[i].args);
    agent->supplied = wf_supplied_after(
        arena,
        WF_OBJECT_OF(arena, {"prompt", wf_string(arena, agent->goal)},
                     {"system", wf_string(arena, agent->system)},
                     {"tools", wf_toolbox_supplied(arena, &agent->box)},
                     {"schema", agent->returns ? wf_schema_source(agent->returns) : NULL}),
        wf_object_done(&pinned));
    agent->supplied = wf_supplied_with(arena, agent->supplied, agent->attachments);
    agent->search_tool = name_search_tool(arena, &agent->box);
    agent->records = WF_NEW_ARRAY(agent->arena, struct wf_tool_record, agent->box.count);
    for (size_t i = 0; i < agent->box.count; i++)
        agent->records[i].is_required =
            wf_name_index(agent->box.offers[i].tool->name, step->agent->must_call.items,
                          step->agent->must_call.count) >= 0;
    return wf_attempts_open(&agent->earlier, &scope->caller);
}
