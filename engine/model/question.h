/* A request put into words and schemas, and its reply read back. For model/ alone.
 *
 * A question is prepared once, and may be written several times: ask.c weakens its form when the
 * server objects. It borrows the model and the request, and makes all else in its own `arena`. */
#ifndef WF_MODEL_QUESTION_H
#define WF_MODEL_QUESTION_H

#include "base/buf.h"
#include "model/provider.h"

struct wf_offered_tool {
    const char *name, *wire_name, *description;
    const struct wf_value *shown, *plain;       /* the schema of its parameters */
    const struct wf_value *to_wire, *from_wire; /* the parameters that go by another name */
};

/* A few short lines for a prompt: a small model reads them better than it does JSON Schema. */
void wf_describe_tool(struct wf_buf *out, struct wf_arena *arena,
                      const struct wf_offered_tool *tool);

struct wf_question {
    struct wf_arena *arena;
    const struct wf_model *model;
    const struct wf_model_request *request;
    const struct wf_value *shown, *plain; /* the answer's schema; NULL for free text */
    bool is_wrapped; /* the answer is no object, so it comes as {"value": ...} */
    struct wf_offered_tool *tools;
    size_t tool_count;

    /* These change when the server refuses a request. */
    enum wf_structured format;
    bool prompts_tools, omits_thoughts, omits_caching, omits_include, omits_incidental;
    const char *max_tokens_field;
};

/* Fills the schemas and tools. False when no answer could match the schema. */
bool wf_question_prepare(struct wf_question *question, struct wf_error *err);
struct wf_wire_request wf_question_write(const struct wf_question *question);
void wf_question_read(const struct wf_question *question, const struct wf_wire_reply *wire,
                      struct wf_model_reply *reply);

/* wire_names.c */

/* Fills in each tool's `wire_name`, `to_wire` and `from_wire`. */
void wf_name_tools(struct wf_question *question);
/* By either of its names; or NULL. */
const struct wf_offered_tool *wf_tool_called(const struct wf_question *question, const char *name);
/* `object` with the keys that `names` maps replaced. */
const struct wf_value *wf_renamed(struct wf_arena *arena, const struct wf_value *object,
                                  const struct wf_value *names);
/* Its `plain`, with the parameters under their wire names. */
const struct wf_value *wf_wire_parameters(struct wf_arena *arena,
                                          const struct wf_offered_tool *tool);

/* Reading a reply's text. Calls are lists, as in a wf_wire_reply. */

struct wf_str wf_without_fence(struct wf_str text);

/* Takes the reasoning out of a text, which may still be growing. Zero it to start. */
struct wf_thoughts {
    struct wf_buf kept; /* the owner frees it */
    bool found;
    size_t restarts; /* how often all that was kept has turned out to be reasoning */

    size_t read;
    bool in_code, in_quotes;             /* the latter, on this line */
    const struct wf_thought_tag *inside; /* or NULL */
    const struct wf_thought_tag *quoted; /* its opener was only spoken of, so its closer is too */
};
/* Reads on in `text`. Unless that `is_whole`, it stops before what may become a tag. */
void wf_thoughts_read(struct wf_thoughts *thoughts, struct wf_str text, bool is_whole);
struct wf_str wf_without_thoughts(struct wf_arena *arena, struct wf_str text);
/* The calls that `text` is, or an `invalid` one if it only holds some. NULL for an answer. */
const struct wf_value *wf_written_calls(const struct wf_question *question, struct wf_str text);
/* One `invalid` call, which tells the model that `text` was not made. */
const struct wf_value *wf_unread_call(const struct wf_question *question, const char *text);

#endif
