#include "lang/kinds/agent.h"

#include "lang/kinds/builder.h"

/* Its notes are tries at summing up its context, while its prompt overflows. */
enum { DEFAULT_STEPS = 15, NOTES_IN_A_TURN = 3 };

static const struct wf_key keys[] = {
    {KEY("agent", TEMPLATE, "Has a model call `tools` until this goal is met."), .selects = true},
    TOOLS_KEY,
    SYSTEM_KEY,
    CONVERSATION_KEY,
    MAX_STEPS_KEY,
    {KEY("must_call", NAMES, "Tools that must have succeeded before the agent may finish.")},
    MEMORY_KEY,
    ATTACH_KEY,
};

static void build(const struct wf_step_builder *b) {
    struct wf_compiler *c = b->c;
    struct wf_agent_step *agent = WF_NEW(c->arena, struct wf_agent_step);
    /* An agent is shown summaries, so it always has the means to read the rest. */
    const struct wf_map *offered = wf_build_offers(b, "result.read", &agent->tools);
    const struct wf_yaml_items musts = wf_record_items(b->record, "must_call");
    for (size_t i = 0; offered && i < musts.count; i++) {
        struct wf_nearest nearest = {.word = musts.items[i]->text.ptr};
        if (wf_map_find(offered, musts.items[i]->text))
            continue;
        wf_diags_error(c->diags, musts.items[i]->span, "'%s' is not among this step's 'tools'",
                       nearest.word);
        wf_offer_names(c, &nearest, offered);
        wf_diags_suggest(c->diags, nearest.best);
    }
    agent->must_call = wf_build_names(c, musts);
    agent->max_steps = wf_record_int(b->record, "max_steps", DEFAULT_STEPS);
    agent->memory = wf_build_memory(b);
    agent->system = wf_build_key(b, "system");
    wf_build_conversation(b);
    b->step->agent = agent;
}

static struct wf_step_parts parts(const struct wf_step *step) {
    const double turns = (double)step->agent->max_steps;
    return (struct wf_step_parts){.tools = step->agent->tools,
                                  .system = step->agent->system,
                                  .memory = step->agent->memory,
                                  .model_calls =
                                      turns * (1 + NOTES_IN_A_TURN) + (step->conversation != NULL),
                                  .tool_calls = turns * WF_MAX_CALLS_IN_A_TURN,
                                  .repairs = (double)step->max_repairs};
}

const struct wf_kind wf_agent_kind = {
    KEYS(keys),     .asks_model = true,     .has_goal = true,       .has_turns = true,
    .build = build, .shape = wf_goal_shape, .check = wf_check_goal, .parts = parts};
