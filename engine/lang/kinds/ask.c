/* `ask`: a person answers the step's `prompt`. It has no fields of its own. */
#include "lang/kinds/builder.h"

static const struct wf_key keys[] = {
    {KEY("ask", TEMPLATE, "Asks a person for text, or for a value of `returns`."), .selects = true},
};

static struct wf_step_parts parts(const struct wf_step *step) {
    (void)step;
    return (struct wf_step_parts){.question = "answers a question"};
}

const struct wf_kind wf_ask_kind = {KEYS(keys), .waits = true, .build = wf_build_prompt,
                                    .shape = wf_answer_shape, .parts = parts};
