/* The table of kinds, and the keys of a step: those that all kinds take, joined with their own. */
#include "lang/kinds/kind.h"

#include "lang/syntax/rows.h"

static const struct wf_kind *const kinds[WF_STEP_KIND_COUNT] = {
#define WF_KIND(ID, name) &wf_##name##_kind,
#include "lang/program/kinds.def"
};

static const struct wf_key retry_keys[] = {
    {KEY("max_attempts", POSITIVE_COUNT, "Attempts in all, the first included (3)."),
     .mistaken = " attempts max limit times "},
    {KEY("backoff", DURATION, "The wait before the second attempt (1s)."),
     .mistaken = " delay wait interval "},
    {KEY("on", ANY, "The only failures that are tried again: HTTP statuses and kinds of error."),
     .mistaken = " when statuses errors "},
};
static const struct wf_syntax retry = SYNTAX("'retry'", retry_keys);

static const struct wf_key repeat_keys[] = {
    {KEY("until", CONDITION, "Stops the rounds once it is true; it sees `output`.")},
    {KEY("max", POSITIVE_COUNT, "The most rounds that may run."), .required = true,
     .mistaken = " max_rounds times limit "},
    {KEY("every", ANY, "How long to wait between rounds; it sees `output`."),
     .mistaken = " interval delay wait sleep "},
    {KEY("on_max", CHOICE, "What happens when `until` is still false after the last round."),
     CHOICES("fail", "continue")},
};
static const struct wf_syntax repeat = SYNTAX("'repeat'", repeat_keys);

static const struct wf_key check_keys[] = {
    {KEY("that", CONDITION, "What must be true of `output`."), .variants = 1, .selects = true,
     .mistaken = " assert when if "},
    {KEY("judge", TEMPLATE, "What a model must find true of the output."), .variants = 2,
     .selects = true},
    {KEY("message", TEMPLATE, "What to say when the check fails.")},
    {KEY("on_fail", CHOICE, "What a failed check does."), CHOICES("fail", "warn", "ask"),
     .mistaken = " on_error "},
};
static const struct wf_syntax check = SYNTAX("a check", check_keys);

static const struct wf_key common_keys[] = {
    {KEY("id", NAME, "The name that other steps refer to it by."), .mistaken = " name "},
    {KEY("needs", NAMES, "The steps to wait for, in place of the written order of effects."),
     .mistaken = " depends depends_on after "},
    {KEY("when", CONDITION, "The step is skipped unless this is true."),
     .mistaken = " if condition "},
    {KEY("for_each", LIST, "Runs the step for each item of a list."),
     .mistaken = " loop for each with_items "},
    {KEY("as", NAME, "The name of the item under `for_each` (item).")},
    {KEY("max_parallel", POSITIVE_COUNT, "The most items that run at once."),
     .mistaken = " concurrency parallel "},
    {KEY("repeat", RECORD, "Runs the step in rounds."), .table = &repeat},
    {KEY("timeout", POSITIVE_DURATION, "The longest that one attempt may take, or wait.")},
    {KEY("retry", RECORD, "Tries a failed step again."), .table = &retry, .mistaken = " retries "},
    {KEY("on_error", CHOICE, "Whether the run goes on after this step fails."),
     CHOICES("fail", "continue", "ignore"), .mistaken = " on_fail on_failure continue_on_error "},
    {KEY("returns", SCHEMA, "The schema of the output; of an agent or plan, of its answer."),
     .mistaken = " schema "},
    {KEY("check", RECORD_OR_RECORDS, "What must hold of the output."), .table = &check,
     .mistaken = " assert "},
    {KEY("once", ANY,
         "A key: the step has its effect once for it, over all of the workflow's runs."),
     .mistaken = " dedupe idempotency_key "},
    {KEY("queue", NAME, "The queue of the workers that run its calls.")},

    {KEY("model", NAME, "A name under `models`, or PROVIDER/NAME.")},
    {KEY("fallback", ANY, "Stands in for the model's reply when there is no good one."),
     .mistaken = " default "},
    {KEY("max_repairs", COUNT, "How often a bad reply goes back to the model (2).")},
};

static struct wf_key step_keys[WF_MAX_JOINED_KEYS];
struct wf_syntax wf_step_syntax = {"a step", step_keys, 0};

__attribute__((constructor)) static void join_keys(void) {
    for (int kind = 0; kind < WF_STEP_KIND_COUNT; kind++)
        wf_syntax_join(&wf_step_syntax, step_keys, kinds[kind]->keys, 1U << kind, true);
    wf_syntax_join(&wf_step_syntax, step_keys, (struct wf_syntax)KEYS(common_keys), 0, false);
    for (int kind = 0; kind < WF_STEP_KIND_COUNT; kind++)
        wf_syntax_join(&wf_step_syntax, step_keys, kinds[kind]->keys, 1U << kind, false);
}

const struct wf_kind *wf_kind_of(const struct wf_step *step) { return kinds[step->kind]; }

struct wf_step_parts wf_parts_of(const struct wf_step *step) {
    return kinds[step->kind]->parts(step);
}

const struct wf_toolspec *wf_step_tool(const struct wf_step *step) {
    const struct wf_tool_use *call = wf_parts_of(step).call;
    return call ? call->tool : NULL;
}

const char *wf_step_kind_word(const struct wf_step *step) {
    const struct wf_toolspec *tool = wf_step_tool(step);
    return tool && tool->skill ? "skill" : wf_step_kind_names[step->kind];
}

bool wf_step_asks_model(const struct wf_step *step) {
    return kinds[step->kind]->asks_model || wf_parts_of(step).fill.count;
}
