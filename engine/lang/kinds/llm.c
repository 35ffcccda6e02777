/* `llm`: a model answers the step's `prompt`. */
#include "lang/kinds/builder.h"

static const struct wf_key keys[] = {
    {KEY("llm", TEMPLATE, "Asks a model for text, or for a value of `returns`."), .selects = true},
    SYSTEM_KEY,
    CONVERSATION_KEY,
    ATTACH_KEY,
};

struct wf_llm_step {
    const struct wf_template *system; /* or NULL */
};

static void build(const struct wf_step_builder *b) {
    struct wf_llm_step *llm = WF_NEW(b->c->arena, struct wf_llm_step);
    wf_build_prompt(b);
    llm->system = wf_build_key(b, "system");
    wf_build_conversation(b);
    b->step->llm = llm;
}

static struct wf_step_parts parts(const struct wf_step *step) {
    return (struct wf_step_parts){.system = step->llm->system,
                                  .model_calls = wf_step_tries(step) + (step->conversation != NULL),
                                  .repairs = (double)step->max_repairs};
}

const struct wf_kind wf_llm_kind = {KEYS(keys),
                                    .asks_model = true,
                                    .build = build,
                                    .shape = wf_answer_shape,
                                    .check = wf_check_fallback,
                                    .parts = parts};
