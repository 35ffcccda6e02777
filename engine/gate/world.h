/* All that a run reaches outside its journal: tools, models, workers, the environment and the
 * passing of time. backend/host.h is the real one; `wfrun test` and the simulation bring their own.
 * Guards, policy and the journal are the same whichever it is.
 *
 * The functions may be called from several threads. What they give lives in the caller's arena. */
#ifndef WF_GATE_WORLD_H
#define WF_GATE_WORLD_H

#include "gate/backend.h"
#include "model/model.h"

/* What became of sending a call. Only one with a ticket can have the last two. */
enum wf_delivery {
    WF_DELIVERED,        /* it ended as the reply says */
    WF_NOT_DELIVERED,    /* it is safe to send anew, under another ticket */
    WF_DELIVERY_PENDING, /* the run has stopped, and a resume takes this ticket up again */
};

struct wf_deltas;

struct wf_model_dispatch {
    const struct wf_caller *caller;
    const struct wf_model *model;
    const struct wf_value *settings;
    const struct wf_model_request *request; /* NULL when a worker has it already */
    const struct wf_value *ticket;          /* NULL unless it goes to a worker */
    struct wf_deltas *deltas;               /* takes the answer as it is written; or NULL */
};

struct wf_world {
    void *context;

    enum wf_delivery (*call_tool)(const struct wf_dispatch *dispatch, struct wf_reply *reply);
    /* NULL, with `err`, for settings that cannot work. */
    const struct wf_model *(*find_model)(const struct wf_caller *caller,
                                         const struct wf_value *settings, struct wf_error *err);
    /* `reply->message` stays NULL after a failure. */
    enum wf_delivery (*ask_model)(const struct wf_model_dispatch *dispatch,
                                  struct wf_model_reply *reply, struct wf_error *err);
    /* For a backoff or a rate limit. False when `wait` ended first. */
    bool (*sleep)(struct wf_wait wait, int64_t milliseconds);
    /* The value of one that `env` or `secrets` names, or NULL. */
    const char *(*variable)(const struct wf_world *world, const char *name);
    const struct wf_value *own_variables; /* of the tenant, which `variable` prefers; or NULL */
    const char *how_to_set; /* a variable: the words before its name, and those after */
    const char *how_to_set_end;
    bool needs_credentials; /* secrets and models' keys must be set, and are masked */
    bool is_scripted; /* it answers only the calls that its script foresees, so no lookup is made */

    /* Each of the rest may be NULL. */

    /* Before any step of a run that does work. False when the run has stopped. */
    bool (*connect)(const struct wf_caller *caller);
    /* What has to be ready before a call, and is no part of it or of its time. */
    bool (*prepare)(const struct wf_bound_call *bound, struct wf_reply *reply);
    /* Sets `*ticket`, which names one attempt to a worker and is journaled with its intent, unless
     * the call is made here. `tool` is NULL for a model. False when the run has stopped. */
    bool (*issue_ticket)(const struct wf_caller *caller, const struct wf_toolspec *tool,
                         const char *name, const struct wf_value **ticket);
    /* Asks the tool's `probe`: WF_ANSWER_SUCCESS if it happened, WF_ANSWER_FAILURE if not. */
    void (*probe)(const struct wf_dispatch *dispatch, struct wf_reply *reply);
    /* False where the caller is to act as if no model were configured. */
    bool (*has_model)(const struct wf_caller *caller);
    /* The memories that a step recalls, in place of the stored ones: [{text}]. */
    const struct wf_value *(*recall)(const struct wf_caller *caller);
    /* A wall clock of its own, which it first moves on to `skip_to_ms`. With one, nothing sleeps
     * and no request comes due by itself. */
    int64_t (*clock)(const struct wf_world *world, int64_t skip_to_ms);
    /* An output that replaces the step's own work, or NULL. */
    const struct wf_value *(*stub)(const struct wf_caller *caller);
};

#endif
