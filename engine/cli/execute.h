/* What every verb that runs something shares: its flags, its inputs, and taking the run to its end.
 * wf_cli_execute takes over the run that it is given and closes it. Its exit code follows from the
 * run's status. */
#ifndef WF_CLI_EXECUTE_H
#define WF_CLI_EXECUTE_H

#include "cli/cli.h"
#include "cli/render/progress.h"

extern const struct wf_flag wf_start_flags[];   /* --inputs, --id */
extern const struct wf_flag wf_policy_flags[];  /* --allow, --deny, --max-memory */
extern const struct wf_flag wf_running_flags[]; /* --model, --out, --jobs, --quiet */

bool wf_cli_run_options(struct wf_cli *cli, struct wf_run_options *options, struct wf_error *err);

/* Fills in all of `start` but its target: from the flags, and from the name=value words that
 * begin at `first_word`. False with errors in `diags`, or else in `err`. */
bool wf_cli_read_start(struct wf_cli *cli, size_t first_word, struct wf_start *start,
                       struct wf_diags *diags, struct wf_error *err);

/* Takes a run to its end, asking on the terminal where it can, reports it and closes it. `diags`
 * holds the warnings of its start. --quiet overrides `verbosity`. */
enum wf_exit wf_cli_execute(struct wf_cli *cli, struct wf_owned_run *owned,
                            const struct wf_diags *diags, enum wf_verbosity verbosity);

/* The same for a message of a chat: it tells only of what keeps the run from a reply, and returns
 * the report. NULL after a fault of the state. */
const struct wf_value *wf_cli_converse(struct wf_cli *cli, struct wf_owned_run *owned,
                                       bool is_interactive);

/* All of the above, for a target (see app/load/load.h) with its inputs after the first word. */
enum wf_exit wf_cli_start(struct wf_cli *cli, const struct wf_value *target,
                          enum wf_verbosity verbosity);

/* The run that the first word names, or else the newest. NULL on failure. */
const char *wf_cli_run_or_newest(struct wf_cli *cli, struct wf_error *err);

/* The words from `first` on, each name=value, as name -> text. */
const struct wf_value *wf_cli_texts(struct wf_cli *cli, size_t first, struct wf_error *err);

#endif
