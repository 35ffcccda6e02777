/* Which rules bind a call, and which effects a tool's text could steer with none in the way. For
 * the files of this folder alone.
 *
 * The latter takes a second walk, whose flows hold something else: not what a model may have
 * written, but the tools whose text a value may have come from, as it was or by way of a model. */
#ifndef WF_EXPLAIN_RULES_H
#define WF_EXPLAIN_RULES_H

#include "explain/walk.h"

/* The list of the names of those that bind it; NULL for none. */
const struct wf_value *wf_rule_names(struct wf_arena *arena, const struct wf_sink *sink);
/* [{name, require, else, file, line}] of those that bind some call of the tool; NULL for none. */
const struct wf_value *wf_describe_rules(const struct wf_walk *walk,
                                         const struct wf_toolspec *tool);

/* For the second walk: what a tool gives, and what a model that has read `read` gives. */
const struct wf_flow *wf_flow_of_tool(struct wf_arena *arena, const struct wf_toolspec *tool);
const struct wf_flow *wf_flow_retold(struct wf_arena *arena, const struct wf_flow *read,
                                     const struct wf_value *schema);
/* The warning about a sink of the second walk; or NULL. */
const struct wf_value *wf_warn_of_tool_text(struct wf_arena *arena, const struct wf_sink *sink);

bool wf_is_read_by_rule(const struct wf_sink *sink, const char *param);

#endif
