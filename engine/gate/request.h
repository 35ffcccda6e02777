/* Asking a person, or waiting for a time or an event. Nothing blocks: the request is recorded, the
 * step unwinds as WF_WAITING, and a replay of it or of the run finds the decision here. */
#ifndef WF_GATE_REQUEST_H
#define WF_GATE_REQUEST_H

#include "gate/caller.h"
#include "journal/requests.h"

/* WF_DONE with the decision, or WF_WAITING once the request is recorded. The caller gives the
 * request its run, its step and, unless it has one, its key. With `due_ms`, the verdict may
 * be WF_VERDICT_TIMEOUT. */
enum wf_outcome wf_caller_ask(const struct wf_caller *caller, struct wf_request request,
                              struct wf_decision *decision, struct wf_result *result);
/* Gives a request the decision that the run has found for itself, if another of its steps is
 * waiting for that. The run then goes on, and nobody is asked. WF_DONE or WF_STOPPED. */
enum wf_outcome wf_caller_answer(const struct wf_caller *caller, const struct wf_request *request,
                                 struct wf_decision answer);
/* Offers the key of each request that the run waits on, and that is decided or due. One that `take`
 * accepts, or that wf_caller_ask has come back to, is not offered again. Of very many requests it
 * looks at a part, and at the next part the next time. */
void wf_run_offer_settled(const struct wf_run *run,
                          bool (*take)(void *context, struct wf_call_key key), void *context);
/* Fails with who rejected `what`, and why. */
enum wf_outcome wf_caller_rejected(const struct wf_caller *caller, const char *what,
                                   const struct wf_decision *decision, struct wf_result *result);

#endif
