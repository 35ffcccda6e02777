/* The one way to ask a model: replay, budget and journal. */
#ifndef WF_GATE_MODEL_GATE_H
#define WF_GATE_MODEL_GATE_H

#include "gate/caller.h"
#include "model/model.h"

/* The settings of the model that a step of `workflow` asks, or NULL when none is configured.
 * `name` is the step's `model`, and `run_model` the run's; either may be NULL. */
const struct wf_value *wf_model_settings(struct wf_arena *arena, const struct wf_program *program,
                                         const struct wf_workflow *workflow, const char *name,
                                         const char *run_model);
/* The model of these settings, configured once for the whole execution. Under a `queue` it has no
 * key. */
const struct wf_model *wf_caller_model(const struct wf_caller *caller,
                                       const struct wf_value *settings, struct wf_error *err);
/* WF_ERR_MODEL, with the way to configure one. Returns false. */
bool wf_no_model_error(struct wf_error *err);

/* A reply as the journal stores it, and as a worker sends it. */
const struct wf_value *wf_model_reply_to_value(struct wf_arena *arena,
                                               const struct wf_model_reply *reply);
struct wf_model_reply wf_model_reply_from_value(const struct wf_value *value);

/* The caller's key names the call. `name` is the step's `model`, or NULL. The run's own model is no
 * part of the call's identity, so a resume with another --model keeps the finished answers.
 * WF_SKIPPED when the journal has no answer and no model is configured. */
enum wf_outcome wf_model_call(const struct wf_caller *caller, const char *name,
                              const struct wf_model_request *request, struct wf_model_reply *reply,
                              struct wf_result *result);

#endif
