/* `wfrun __complete WORD... CURRENT`, which the scripts in packaging/ call at each Tab.
 *
 * It prints a line for each candidate: the text, a tab and a description. Where CURRENT is
 * `name=...` or `--flag=...`, candidates stand for what follows the `=`, and the first line is
 * `:value`. The lines `:files`, `:yaml` and `:folders` ask the shell for such paths too. */
#ifndef WF_CLI_USAGE_COMPLETE_H
#define WF_CLI_USAGE_COMPLETE_H

#include "cli/cli.h"

struct wf_completion {
    const char *typed;          /* of the word under the cursor */
    const struct wf_flag *flag; /* whose value that is, or NULL */
    bool after_equals;
};

/* Parses the words before the cursor into `cli`. `argv[0]` is skipped. False if they are wrong. */
bool wf_complete_parse(struct wf_cli *cli, int argc, char **argv, struct wf_completion *completion);
/* Reads files and the state, and neither compiles nor runs anything. */
void wf_complete(struct wf_cli *cli, const struct wf_completion *completion);

#endif
