/* The engine's records (see app/app.h) in words: schemas, requests, and what to do next with a run.
 * A request is shown whole, since a person decides by it. These only add to a page, which the
 * caller flushes. */
#ifndef WF_CLI_RENDER_DESCRIBE_H
#define WF_CLI_RENDER_DESCRIBE_H

#include "cli/cli.h"

/* "integer, at least 1", "db | web | infra", "list of path" */
const char *wf_describe_schema(struct wf_arena *arena, const struct wf_value *schema);
/* "2 tool calls, 1 model call, 442 tokens"; "" when there were none. */
const char *wf_describe_usage(struct wf_arena *arena, const struct wf_value *usage);
/* "7/10 items, 1 failed" */
const char *wf_describe_items(struct wf_arena *arena, const struct wf_value *items);

/* A name with its schema and `note`, and its description below. */
void wf_page_field(struct wf_page *page, const char *name, const struct wf_value *schema,
                   const char *note);
/* What wf_describe_params gives; nothing if there are none. */
void wf_page_params(struct wf_page *page, const char *title, const struct wf_value *params);

/* All that a person needs to decide a request, with nothing cut. */
void wf_page_request(struct wf_page *page, const struct wf_value *request);
/* The commands that decide it. */
void wf_page_choices(struct wf_page *page, const struct wf_cli *cli,
                     const struct wf_value *request);
/* One indented command, with a comment that may be NULL. */
void wf_page_command(struct wf_page *page, const char *command, const char *comment);
/* Why the run of `report` did not succeed, what it waits for, and the commands that go on. */
void wf_page_next_steps(struct wf_page *page, const struct wf_cli *cli,
                        const struct wf_value *report, bool show_requests);
/* `resume`, or `rollback` once one has begun. */
const char *wf_continue_command(const struct wf_cli *cli, const struct wf_value *report);

/* Of a request with a deadline: "in 3d0h". */
const char *wf_describe_due(struct wf_arena *arena, const struct wf_value *request);
/* "needs 2 decisions", "waits for 1 event" */
const char *wf_describe_pending(struct wf_arena *arena, const struct wf_value *pending);
/* A report's first pending requests with their commands; unless `whole`, the commands alone. */
void wf_page_requests(struct wf_page *page, const struct wf_cli *cli, const struct wf_value *report,
                      bool whole);

#endif
