/* The arguments of a call that the author left to a model. They are untrusted, and have passed the
 * gate's guards before they are accepted. */
#ifndef WF_RUN_FILL_H
#define WF_RUN_FILL_H

#include "run/scope.h"

/* The source of the schema that a model is shown for a parameter: its own, narrowed by `guard`,
 * which may be NULL. */
const struct wf_value *wf_hole_schema(struct wf_arena *arena, const struct wf_param *param,
                                      const struct wf_value *guard);
/* The same, compiled. NULL when the guard is not a usable schema. */
const struct wf_schema *wf_hole_load(struct wf_arena *arena, const struct wf_toolspec *tool,
                                     const struct wf_param *param, const struct wf_value *guard,
                                     struct wf_error *err);

/* The source of a schema without its descriptions, titles and examples, which change no answer. */
const struct wf_value *wf_schema_essence(struct wf_arena *arena, const struct wf_value *source);

/* `call` with the members of `values` as further, untrusted, arguments. */
struct wf_tool_call wf_call_with(struct wf_arena *arena, const struct wf_tool_call *call,
                                 const struct wf_value *values);

/* Completes `call` with the step's `fill`. The result says who decided. */
enum wf_outcome wf_fill(const struct wf_scope *scope, const struct wf_step *step,
                        struct wf_tool_call *call, struct wf_result *result);

#endif
