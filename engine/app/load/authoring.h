/* What an author looks up: the tools that there are, what a workflow takes, and the schemas of the
 * files. Nothing here needs a state. Results are in the caller's arena, and may borrow from the
 * program that they describe. */
#ifndef WF_APP_LOAD_AUTHORING_H
#define WF_APP_LOAD_AUTHORING_H

#include "app/load/tool_lists.h"
#include "lang/compiler/compile.h"

/* {NAME: {required, schema}} */
const struct wf_value *wf_describe_params(struct wf_arena *arena, const struct wf_params *params);

/* {description, inputs: a schema, tools: [{name, risk}]} */
const struct wf_value *wf_describe_program(struct wf_arena *arena,
                                           const struct wf_program *program);

/* The tools and skills of `imports` (a list of paths from `folder`, or NULL) and the built-in
 * ones, by name: [{name, kind, risk, description, use_when?, avoid_when?, idempotent, timeout_ms?,
 * params, returns?, outputs?, examples?, file?}]. NULL with errors in
 * `diags`. */
const struct wf_value *wf_available_tools(struct wf_arena *arena, const char *folder,
                                          const struct wf_value *imports,
                                          struct wf_tool_lists lists, struct wf_diags *diags);

/* `kind` is workflow, toolspec or test; NULL takes both of the first two. */
const struct wf_value *wf_file_schema(struct wf_arena *arena, const char *kind,
                                      struct wf_error *err);

#endif
