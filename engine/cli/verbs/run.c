#include "cli/execute.h"
#include "cli/verbs/verbs.h"

static const struct wf_value *target_of(const struct wf_cli *cli) {
    return WF_OBJECT_OF(cli->arena, {"workflow", wf_string(cli->arena, cli->words[0])});
}

static enum wf_exit run(struct wf_cli *cli) {
    return wf_cli_start(cli, target_of(cli), WF_SHOW_STEPS);
}

static enum wf_exit describe(struct wf_cli *cli) {
    return wf_help_target(cli, target_of(cli), wf_shell_quote(cli->arena, cli->words[0]));
}

const struct wf_verb wf_verb_run = {
    .name = "run",
    .group = WF_VERBS_RUN,
    .usage = "FILE|SKILL [name=value ...]",
    .summary = "Run a workflow file or a skill",
    .details = "The word 'run' may be left out. The outputs go to stdout as JSON, and progress\n"
               "to stderr. 'wfrun FILE --help' lists a workflow's inputs.\n\n"
               "Exit codes: 0 succeeded, 1 failed or partial, 2 refused before anything ran,\n"
               "3 waiting, 130 interrupted.",
    .examples = "wfrun examples/triage.yaml log=app.log\n"
                "wfrun run refunds.yaml --inputs today.json --allow refund.issue --json",
    .min_words = 1,
    .max_words = WF_ANY_WORDS,
    .flags = {wf_start_flags, wf_policy_flags, wf_running_flags},
    .run = run,
    .describe = describe,
};
