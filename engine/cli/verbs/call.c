#include "cli/execute.h"
#include "cli/verbs/verbs.h"

static const struct wf_flag flags[] = {
    {.name = "import",
     .value = "FILE",
     .repeats = true,
     .help = "Load the tools and skills of this file or folder"},
    {0},
};

static const struct wf_value *target_of(const struct wf_cli *cli) {
    const struct wf_value *imports = wf_cli_list(cli, "import", false);
    return WF_OBJECT_OF(cli->arena, {"call", wf_string(cli->arena, cli->words[0])},
                        {"imports", imports ? imports : wf_empty_list()});
}

static enum wf_exit call(struct wf_cli *cli) {
    return wf_cli_start(cli, target_of(cli), WF_SHOW_WARNINGS);
}

static enum wf_exit describe(struct wf_cli *cli) {
    return wf_help_target(cli, target_of(cli), wf_format(cli->arena, "call %s", cli->words[0]));
}

const struct wf_verb wf_verb_call = {
    .name = "call",
    .group = WF_VERBS_RUN,
    .usage = "TOOL [name=value ...]",
    .summary = "Call one tool and print its output",
    .details = "The call is a run like any other: guarded, approved and journaled.\n"
               "'wfrun call TOOL --help' lists a tool's parameters.",
    .examples = "wfrun call log.analyze path=app.log\n"
                "wfrun call ticket.create --import tools.yaml title='Disk is full' team=infra",
    .min_words = 1,
    .max_words = WF_ANY_WORDS,
    .flags = {flags, wf_start_flags, wf_policy_flags, wf_running_flags},
    .run = call,
    .describe = describe,
};
