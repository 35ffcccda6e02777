/* Calls under a `queue`, from the run's side. remote_wire.h has what travels. */
#ifndef WF_BACKEND_REMOTE_REMOTE_H
#define WF_BACKEND_REMOTE_REMOTE_H

#include "backend/backend.h"
#include "model/model.h"

/* Whether a call from this caller goes to a worker. `tool` is NULL for a model. */
bool wf_is_remote(const struct wf_caller *caller, const struct wf_toolspec *tool);

/* Reaches the cluster, once for the whole execution. Without it the run stops. */
enum wf_outcome wf_remote_connect(const struct wf_caller *caller);

/* {id, queue, space, issued}: names one attempt to the cluster, and is journaled with its intent.
 * NULL, with the run stopped, when the cluster cannot be reached. */
const struct wf_value *wf_remote_ticket(const struct wf_caller *caller, const char *key);

enum wf_remote_end {
    WF_REMOTE_ENDED,   /* as the reply says */
    WF_REMOTE_NOT_RUN, /* it is safe to send anew, under another ticket */
    WF_REMOTE_PENDING, /* the run has stopped, and a resume takes this ticket up again */
};

enum wf_remote_aim {
    WF_REMOTE_START,
    WF_REMOTE_REJOIN,   /* an earlier execution issued the ticket */
    WF_REMOTE_WITHDRAW, /* the same, but it is not to begin if it has not yet */
};

enum wf_remote_end wf_remote_run(const struct wf_dispatch *dispatch, const struct wf_value *ticket,
                                 enum wf_remote_aim aim, struct wf_reply *reply);
/* As wf_run_probe, on the queue of the attempt that had `ticket`. */
void wf_remote_probe(const struct wf_dispatch *dispatch, const struct wf_value *ticket,
                     struct wf_reply *reply);
/* Without a `request` it rejoins. `reply->message` is NULL when it failed. */
enum wf_remote_end wf_remote_ask(const struct wf_caller *caller, const struct wf_value *ticket,
                                 const struct wf_value *settings,
                                 const struct wf_model_request *request,
                                 struct wf_model_reply *reply, struct wf_error *err);

#endif
