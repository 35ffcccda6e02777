/* The arguments of one tool as `fill` and `route` show them to a model: with real values, and with
 * the optional ones that the prompt calls for. What is accepted stays as wide as the guards. */
#ifndef WF_RUN_ARGUMENTS_H
#define WF_RUN_ARGUMENTS_H

#include "model/model.h"
#include "run/scope.h"
#include "run/terms.h"

struct wf_open_call {
    const struct wf_tool_call *call; /* the author's part */
    const struct wf_value *schema;   /* the source of the object of the open arguments */
};

/* Gives a narrower source for `open.schema`, or NULL when the run has stopped. It may look values
 * up, so it is only for a model that is about to be asked. */
const struct wf_value *wf_arguments_shown(const struct wf_scope *scope, struct wf_open_call open,
                                          const char *prompt, bool is_small_model);

/* `source`, narrowed to `values` unless there are none. Those of a list are its items, and those of
 * an object are objects, whose fields it gathers. */
const struct wf_value *wf_schema_with_choices(struct wf_arena *arena, const struct wf_value *source,
                                              const struct wf_value *values);
/* The `schema` of an object, in which each property is required that the terms speak of: by a value
 * of its `enum`, or by the name of a boolean. A small model overlooks what it may leave out. */
const struct wf_value *wf_require_named(struct wf_arena *arena, const struct wf_value *schema,
                                        const struct wf_terms *terms);

/* What a model had before it when it gave some arguments. */
struct wf_sight {
    const char *prompt; /* the author's */
    const struct wf_model_request *request;
    bool is_small_model;
};

/* `args` as the model meant them. An optional one goes if it is empty text, unless that could mean
 * "clear this" to a tool with an effect. In a small model's read, a word of the prompt gets back
 * its accents, unless the model was shown it in that other spelling too. */
const struct wf_value *wf_without_slips(struct wf_arena *arena, const struct wf_toolspec *tool,
                                        const struct wf_sight *sight, const struct wf_value *args);

#endif
