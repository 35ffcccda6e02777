/* What a run waits for (see app/app.h), in words. A request is shown whole, since a person decides
 * by it. These only add to a page, which the caller flushes. */
#ifndef WF_CLI_RENDER_REQUESTS_H
#define WF_CLI_RENDER_REQUESTS_H

#include "cli/cli.h"

/* All that a person needs to decide a request, with nothing cut. */
void wf_page_request(struct wf_page *page, const struct wf_value *request);
/* The commands that decide it. */
void wf_page_choices(struct wf_page *page, const struct wf_cli *cli,
                     const struct wf_value *request);

/* Of a request with a deadline: "in 3d12h". */
const char *wf_describe_due(struct wf_arena *arena, const struct wf_value *request);
/* "needs 2 decisions", "waits for 1 event" */
const char *wf_describe_pending(struct wf_arena *arena, const struct wf_value *pending);
/* A report's first pending requests with their commands; unless `whole`, the commands alone. */
void wf_page_requests(struct wf_page *page, const struct wf_cli *cli, const struct wf_value *report,
                      bool whole);

#endif
