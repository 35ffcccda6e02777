/* Asks the person at the terminal for what a run waits for. It asks only in the foreground and
 * without --json, and never takes what was typed before a question as its answer. The caller owns
 * the `wf_prompt`, and keeps it over the executions of one run. */
#ifndef WF_CLI_PROMPT_H
#define WF_CLI_PROMPT_H

#include "base/map.h"
#include "cli/cli.h"

struct wf_prompt {
    struct wf_cli *cli;
    const char *run;
    struct wf_map asked;            /* the ids of requests, none of which is asked twice */
    const struct wf_value *pending; /* the run's requests, as last read */
    struct wf_map told;             /* the ids of those that were only shown */
    bool left;                      /* the person wants no more questions */
    const char *current; /* the id of the request on the screen; NULL once another decided it */
};

/* Whether anything was decided, so that the run can go further. False without a terminal. */
bool wf_prompt_requests(struct wf_prompt *prompt);

#endif
