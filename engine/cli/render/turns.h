/* Tells whom a run waits for, and what would let it go on. */
#ifndef WF_CLI_RENDER_TURNS_H
#define WF_CLI_RENDER_TURNS_H

#include "cli/cli.h"
#include "cli/render/page.h"

/* `ahead` is the `behind` of a report, or NULL. */
void wf_page_runs_ahead(struct wf_page *page, const struct wf_cli *cli,
                        const struct wf_value *ahead);

#endif
