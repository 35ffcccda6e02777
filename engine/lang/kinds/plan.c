#include "lang/kinds/plan.h"

#include "lang/kinds/builder.h"

/* Its question may be asked in several ever shorter forms. */
enum { DEFAULT_STEPS = 5, DEFAULT_REPLANS = 1, QUESTION_FORMS = 3 };

static const struct wf_key keys[] = {
    {KEY("plan", TEMPLATE, "Has a model write steps for this goal, and runs them."),
     .selects = true},
    TOOLS_KEY,
    MAX_STEPS_KEY,
    MEMORY_KEY,
    {KEY("max_replans", COUNT, "How often to plan again after a failure (1).")},
    {KEY("review", FLAG, "Shows the plan to a person before it runs.")},
};

static void build(const struct wf_step_builder *b) {
    struct wf_plan_step *plan = WF_NEW(b->c->arena, struct wf_plan_step);
    wf_build_offers(b, NULL, &plan->tools);
    plan->max_steps = wf_record_int(b->record, "max_steps", DEFAULT_STEPS);
    plan->max_replans = wf_record_int(b->record, "max_replans", DEFAULT_REPLANS);
    plan->review = wf_record_flag(b->record, "review", false);
    plan->memory = wf_build_memory(b);
    b->step->plan = plan;
}

/* Each step of a plan may be a stage, which is planned in its turn. */
static struct wf_step_parts parts(const struct wf_step *step) {
    const struct wf_plan_step *plan = step->plan;
    const double steps = (double)plan->max_steps, plans = 1 + (double)plan->max_replans;
    const double repairs = QUESTION_FORMS * (double)step->max_repairs;
    return (struct wf_step_parts){.tools = plan->tools,
                                  .memory = plan->memory,
                                  .question =
                                      plan->review ? "reviews each plan before it runs" : NULL,
                                  .model_calls = (plans * (1 + steps) + 1) * (1 + repairs),
                                  .tool_calls = plans * steps * steps,
                                  .repairs = repairs};
}

const struct wf_kind wf_plan_kind = {KEYS(keys),     .asks_model = true,     .has_goal = true,
                                     .build = build, .shape = wf_goal_shape, .check = wf_check_goal,
                                     .parts = parts};
