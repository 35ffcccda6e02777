/* A model's answer in words, shown to the run's observer while it is written.
 *
 * Invariants:
 * - The deltas of a step since its last discard are the start of its answer, masked. By the model's
 *   `call` event they are all of it, however the reply came; or they have been discarded.
 * - Nothing is stored, so a replay shows nothing. */
#ifndef WF_GATE_DELTAS_H
#define WF_GATE_DELTAS_H

#include "gate/caller.h"
#include "model/model.h"

/* Of one question, for one thread at a time. Zero all but `caller` to start. */
struct wf_deltas {
    const struct wf_caller *caller;
    struct wf_buf written, shown;
    size_t settled; /* of `written` */
};

/* Whether it asks for free text, or for any string that is no secret; and anyone is watching. */
bool wf_deltas_wanted(const struct wf_caller *caller, const struct wf_model_request *request);

void wf_deltas_add(struct wf_deltas *deltas, struct wf_str text);
void wf_deltas_discard(struct wf_deltas *deltas);
/* Shows the rest of the answer in `reply`, or discards where there is none, and frees them. */
void wf_deltas_end(struct wf_deltas *deltas, struct wf_model_reply *reply /* or NULL */);

/* For a step that does not accept a reply as its answer. */
void wf_deltas_withdraw(const struct wf_caller *caller, const struct wf_model_reply *reply);

#endif
