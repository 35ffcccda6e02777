/* The point of no return, for a backend whose effects are transactions. Just before it commits, it
 * journals what names the transaction, and the call's output. So an attempt without that record
 * had no effect, and the other side can be asked about one that has it. */
#ifndef WF_GATE_COMMIT_H
#define WF_GATE_COMMIT_H

#include "gate/backend.h"

/* Whether the backend must name its transaction. An idempotent call is simply made again. */
bool wf_commit_is_tracked(const struct wf_dispatch *dispatch);

/* Holds `output` to `returns` while the effect can still be dropped. Unless `transaction` is NULL,
 * both are then on disk. After false, the backend must not commit. */
bool wf_commit_announce(const struct wf_dispatch *dispatch, const struct wf_value *transaction,
                        const struct wf_value *output, struct wf_error *err);

/* Whether wf_commit_inquire can speak for this attempt, which had `args`. */
bool wf_commit_can_inquire(const struct wf_bound_call *bound, const struct wf_attempt *attempt,
                           const struct wf_value *args);
/* Answers as a probe does. */
void wf_commit_inquire(const struct wf_dispatch *dispatch, struct wf_reply *reply);

#endif
