/* Schemas, counts and commands in words, for any page of the command line. These only add to a
 * page, which the caller flushes. */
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

/* One indented command, with a comment that may be NULL. */
void wf_page_command(struct wf_page *page, const char *command, const char *comment);

#endif
