#include "cli/decide.h"
#include "cli/verbs/verbs.h"

static enum wf_exit answer(struct wf_cli *cli) {
    return wf_cli_decide(
        cli, WF_LIST_OF(cli->arena, wf_string(cli->arena, cli->words[0])),
        (struct wf_new_decision){.decision = "answer", .text = wf_cli_word(cli, 1)});
}

const struct wf_verb wf_verb_answer = {
    .name = "answer",
    .group = WF_VERBS_DECIDE,
    .usage = "ID [VALUE]",
    .summary = "Answer a question, or set a run's new budget",
    .details = "VALUE is read by the question's schema: text as it is, lists and objects as JSON.\n"
               "Without it, the answer is the question's default.\n"
               "This records the answer; 'wfrun resume' acts on it.",
    .examples = "wfrun answer r7.2 infra\nwfrun answer r7.3 '{\"model_calls\": 50}'",
    .min_words = 1,
    .max_words = 2,
    .run = answer,
};
