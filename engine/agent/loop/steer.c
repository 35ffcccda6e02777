/* Where a schema constrains each turn, a choice that would only be refused need not be in it. */
#include "agent/loop/state.h"
#include "agent/tools/reference.h"

enum { MOST_OFFERED_RESULTS = 24 };

/* Admits only references into the newest results; NULL when there are none. */
static const struct wf_value *known_references(struct wf_arena *arena,
                                               const struct wf_agent *agent) {
    struct wf_buf ids = {0};
    size_t count = 0;
    for (size_t i = 0; i < agent->action_count && count <= MOST_OFFERED_RESULTS; i++)
        if (agent->actions[i].output)
            wf_buf_printf(&ids, "%s%s", count++ ? "|" : "", agent->actions[i].id);
    const struct wf_value *pattern =
        wf_stringf(arena, "^(%s)\\.output(\\.[A-Za-z0-9_-]+|\\[[0-9]+\\])*$",
                   count > MOST_OFFERED_RESULTS ? "[A-Za-z0-9_]+" : wf_buf_text(&ids));
    wf_buf_free(&ids);
    if (!count)
        return NULL;
    const struct wf_value *text =
        WF_OBJECT_OF(arena, {"type", wf_string(arena, "string")}, {"pattern", pattern});
    return wf_with(arena, wf_reference_schema(arena), "properties",
                   WF_OBJECT_OF(arena, {"$from", text}));
}

/* A small model that has its result, and nothing else to do, tends to ask for it again. */
static bool repeated_a_success(const struct wf_agent *agent) {
    if (!agent->nudged || agent->action_count < 2)
        return false;
    const struct wf_action *last = &agent->actions[agent->action_count - 1];
    return last[-1].output && wf_text_equal(last[-1].subject, last->subject);
}

void wf_steer(struct wf_arena *arena, const struct wf_agent *agent,
              struct wf_model_request *request) {
    struct wf_showing showing = agent->conversation.showing;
    showing.reference_schema = known_references(arena, agent);
    showing.references = showing.reference_schema != NULL;
    const bool is_spent = repeated_a_success(agent);
    struct wf_object_builder choices = {.arena = arena};
    for (size_t i = 0; i < agent->box.count; i++) {
        const struct wf_tool_call *offer = &agent->box.offers[i];
        const struct wf_tool_record *record = &agent->records[i];
        if (record->barred || (is_spent && !wf_agent_owes(agent, i)) ||
            (wf_is_result_reader(offer->tool) && !agent->has_unshown))
            continue;
        wf_object_put(&choices, offer->tool->name, wf_offer_schema(arena, offer, showing));
        request->must_call |= wf_agent_owes(agent, i) && !record->refused;
    }
    request->choices = wf_object_done(&choices);
}
