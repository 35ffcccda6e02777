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
    const struct wf_value *shown, *plain; /* the schema of its parameters */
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
    bool prompts_tools;
    const char *max_tokens_field;
};

/* Fills the schemas and tools. False when no answer could match the schema. */
bool wf_question_prepare(struct wf_question *question, struct wf_error *err);
struct wf_wire_request wf_question_write(const struct wf_question *question);
void wf_question_read(const struct wf_question *question, const struct wf_wire_reply *wire,
                      struct wf_model_reply *reply);

#endif
