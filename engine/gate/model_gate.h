/* The one way to ask a model: replay, budget and journal.
 *
 * An answer is known by its key and by what the author supplied, never by the request that was
 * sent. So any release may reword any prompt, and a stored run still finds its answers. */
#ifndef WF_GATE_MODEL_GATE_H
#define WF_GATE_MODEL_GATE_H

#include "gate/caller.h"
#include "model/model.h"

/* The settings of the model that a step of `workflow` asks, or NULL when none is configured.
 * `name` is the step's `model`, and `run_model` the run's; either may be NULL. */
const struct wf_value *wf_model_settings(struct wf_arena *arena, const struct wf_program *program,
                                         const struct wf_workflow *workflow, const char *name,
                                         const char *run_model);
/* WF_ERR_MODEL, with the way to configure one. Returns false. */
bool wf_no_model_error(struct wf_error *err);

/* A reply as the journal stores it, and as a worker sends it. */
const struct wf_value *wf_model_reply_to_value(struct wf_arena *arena,
                                               const struct wf_model_reply *reply);
struct wf_model_reply wf_model_reply_from_value(const struct wf_value *value);

struct wf_question {
    /* The step's `model`, or NULL. The run's own model is no part of what a call is known by, so a
     * resume with another --model keeps the finished answers. */
    const char *model;
    /* An object of all that the answer rests on: the rendered `prompt`, schemas, tools and what
     * they gave. It holds none of wfrun's wording, and no tool's description. */
    const struct wf_value *supplied;
    struct wf_model_request request;
    size_t recalled; /* its first messages are a conversation's, and are not stored again */
    /* May change a new reply before it is stored; or NULL. So what wfrun makes of a reply is part
     * of it, and no later release judges it again. Any outcome but WF_DONE is that of the call: the
     * reply is dropped, and the next try asks again. */
    enum wf_outcome (*review)(const void *context, struct wf_model_reply *reply,
                              struct wf_result *result);
    const void *context;
};

/* The caller's key names the call. WF_SKIPPED when the journal has no answer and no model is
 * configured. */
enum wf_outcome wf_model_call(const struct wf_caller *caller, const struct wf_question *question,
                              struct wf_model_reply *reply, struct wf_result *result);
/* Whether the server would refuse that request again for what it holds. */
bool wf_is_refused_request(const struct wf_value *error);
/* The id of the call that has answered it, or 0. It needs no `request`. WF_DONE or WF_STOPPED. */
enum wf_outcome wf_model_answered(const struct wf_caller *caller,
                                  const struct wf_question *question, int64_t *call);
/* wf_model_settings, for this caller. */
const struct wf_value *wf_caller_model_settings(const struct wf_caller *caller, const char *name);

#endif
