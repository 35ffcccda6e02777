/* Records a person's decisions on requests, for the verbs and for the prompt. Each is stored under
 * the login name. Nothing here executes a run: the next resume acts on the decision. */
#ifndef WF_CLI_DECIDE_H
#define WF_CLI_DECIDE_H

#include "cli/cli.h"

/* Adds the tenant and the login name, and returns the request as decided. NULL on failure. */
const struct wf_value *wf_cli_record(struct wf_cli *cli, struct wf_new_decision decision,
                                     struct wf_error *err);
/* One line that says what was decided of `request`. */
void wf_page_decision(struct wf_page *page, const char *decision, const struct wf_value *request);

/* A whole verb: makes `decision` of each request in the list `ids`, and says how to go on. */
enum wf_exit wf_cli_decide(struct wf_cli *cli, const struct wf_value *ids,
                           struct wf_new_decision decision);

const char *wf_cli_login_name(struct wf_arena *arena);
/* How a run goes on, now that something that it waited for has come. */
void wf_page_continuation(struct wf_page *page, struct wf_cli *cli, const char *run);

#endif
