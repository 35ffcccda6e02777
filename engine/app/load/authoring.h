/* What an author looks up: the tools that there are, and the schemas of the files. */
#ifndef WF_APP_LOAD_AUTHORING_H
#define WF_APP_LOAD_AUTHORING_H

#include "lang/compiler/compile.h"

/* {NAME: {required, schema}} */
const struct wf_value *wf_describe_params(struct wf_arena *arena, const struct wf_params *params);

/* The tools and skills of `imports` (a list of paths from `folder`, or NULL) and the built-in
 * ones, by name: [{name, kind, risk, description, use_when?, avoid_when?, idempotent, timeout_ms?,
 * params, returns?, outputs?, examples?, file?}]. NULL with errors in
 * `diags`. */
const struct wf_value *wf_available_tools(struct wf_arena *arena, const char *folder,
                                          const struct wf_value *imports, struct wf_diags *diags);

/* `kind` is workflow, toolspec or test; NULL takes both of the first two. */
const struct wf_value *wf_file_schema(struct wf_arena *arena, const char *kind,
                                      struct wf_error *err);

#endif
