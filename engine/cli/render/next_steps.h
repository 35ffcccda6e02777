/* What to do next with a run that has not succeeded. It suggests no command that would only replay
 * its way to the same error. These only add to a page, which the caller flushes. */
#ifndef WF_CLI_RENDER_NEXT_STEPS_H
#define WF_CLI_RENDER_NEXT_STEPS_H

#include "cli/cli.h"

/* Why the run of `report` did not succeed, what it waits for, and the commands that go on. */
void wf_page_next_steps(struct wf_page *page, const struct wf_cli *cli,
                        const struct wf_value *report, bool show_requests);
/* `resume`, or `rollback` once one has begun. */
const char *wf_continue_command(const struct wf_cli *cli, const struct wf_value *report);

#endif
