/* Calls under a `queue`, from the run's side: the functions of gate/world.h for those that go to a
 * worker. wire.h has what travels. A ticket, {id, queue, space, issued}, names one attempt to the
 * cluster, so a resume finds that attempt and starts no second one. */
#ifndef WF_BACKEND_REMOTE_REMOTE_H
#define WF_BACKEND_REMOTE_REMOTE_H

#include "gate/world.h"

/* Reaches the cluster, once for the whole execution, if any step has a `queue`. */
bool wf_remote_connect(const struct wf_caller *caller);
bool wf_remote_ticket(const struct wf_caller *caller, const struct wf_toolspec *tool,
                      const char *name, const struct wf_value **ticket);

enum wf_delivery wf_remote_run(const struct wf_dispatch *dispatch, struct wf_reply *reply);
/* On the queue of the attempt that had the ticket. */
void wf_remote_probe(const struct wf_dispatch *dispatch, struct wf_reply *reply);
enum wf_delivery wf_remote_ask(const struct wf_model_dispatch *dispatch,
                               struct wf_model_reply *reply, struct wf_error *err);

#endif
