#include "cli/execute.h"
#include "cli/verbs/verbs.h"

static const struct wf_flag flags[] = {
    {.name = "quiet", .letter = 'q', .help = "Show no progress"},
    {0},
};

static enum wf_exit rollback(struct wf_cli *cli) {
    struct wf_resume request = {.tenant = cli->tenant, .id = cli->words[0], .rollback = true};
    struct wf_diags diags = {.arena = cli->arena};
    struct wf_error err;
    if (!wf_cli_run_options(cli, &request.options, &err))
        return wf_cli_refuse(cli, &err);
    struct wf_owned_run *owned = wf_app_resume(cli->app, &request, &diags, &err);
    return owned ? wf_cli_execute(cli, owned, &diags, WF_SHOW_STEPS)
                 : wf_cli_refuse_diags(cli, &diags, &err);
}

const struct wf_verb wf_verb_rollback = {
    .name = "rollback",
    .group = WF_VERBS_MANAGE,
    .usage = "RUN",
    .summary = "Undo a run's effects, newest first",
    .details = "Calls the 'undo' of each step that took effect, under the usual guards and\n"
               "approvals. If a rollback stops, the same command goes on with it.",
    .examples = "wfrun rollback r7 --allow ticket.close",
    .min_words = 1,
    .max_words = 1,
    .flags = {wf_policy_flags, flags},
    .run = rollback,
};
