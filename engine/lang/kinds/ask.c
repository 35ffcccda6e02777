#include "lang/kinds/ask.h"

#include "lang/compiler/approvals.h"
#include "lang/kinds/builder.h"
#include "lang/kinds/wait.h"

static const struct wf_key keys[] = {
    {KEY("ask", TEMPLATE, "Asks a person for text, or for a value of `returns`."), .selects = true},
    {KEY("default", ANY, "The answer that is suggested, and given by an empty one.")},
    TO_KEY,
    ON_TIMEOUT_KEY,
};

static void build(const struct wf_step_builder *b) {
    struct wf_ask_step *ask = WF_NEW(b->c->arena, struct wf_ask_step);
    b->step->ask = ask;
    wf_build_prompt(b);
    ask->suggestion = wf_build_key(b, "default");
    ask->to = wf_build_value(b->c, &b->round, wf_record_get(b->record, "to"));
    wf_build_on_timeout(b);
}

static void check(const struct wf_step_builder *b) {
    const struct wf_template *suggestion = b->step->ask->suggestion;
    if (wf_record_key(b->record, "returns"))
        wf_check_against(b->c, suggestion, b->step->returns_schema, "default");
    else
        wf_check_types(b->c, suggestion, WF_T_STRING, "default");
    wf_check_deciders(b->c, b->step->ask->to);
    wf_check_on_timeout(b);
}

static struct wf_step_parts parts(const struct wf_step *step) {
    return (struct wf_step_parts){.question = "answers a question",
                                  .suggestion = step->ask->suggestion};
}

const struct wf_kind wf_ask_kind = {
    KEYS(keys),    .waits = true, .build = build, .check = check, .shape = wf_answer_shape,
    .parts = parts};
