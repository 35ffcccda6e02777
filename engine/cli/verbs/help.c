#include "cli/verbs/verbs.h"

static const struct wf_flag flags[] = {
    {.name = "man", .help = "Print the source of the man page"},
    {0},
};

static enum wf_exit help(struct wf_cli *cli) {
    if (wf_cli_has(cli, "man")) {
        if (cli->word_count) {
            struct wf_error err;
            wf_error_set(&err, WF_ERR_INPUT,
                         "--man takes no command: the man page covers them all");
            return wf_cli_refuse(cli, &err);
        }
        wf_help_manual(cli);
        return WF_EXIT_OK;
    }
    if (!cli->word_count) {
        wf_help_overview(cli);
        return WF_EXIT_OK;
    }
    struct wf_error err;
    const struct wf_verb *verb = wf_cli_find_verb(cli, cli->words[0], &err);
    if (!verb)
        return wf_cli_refuse(cli, &err);
    wf_help_verb(cli, verb);
    return WF_EXIT_OK;
}

const struct wf_verb wf_verb_help = {
    .name = "help",
    .group = WF_VERBS_MANAGE,
    .usage = "[COMMAND]",
    .summary = "Show the commands, or the flags of one",
    .examples = "wfrun help resume",
    .max_words = 1,
    .flags = {flags},
    .refuses = "json",
    .run = help,
};
