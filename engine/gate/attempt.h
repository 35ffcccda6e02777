/* Making a call that the gate has let through, and finding out what became of one. Each attempt is
 * an intent, the call, and a result, in that order and each committed before the next. */
#ifndef WF_GATE_ATTEMPT_H
#define WF_GATE_ATTEMPT_H

#include "gate/bound_call.h"

/* Intent, call, result. */
enum wf_outcome wf_attempt_make(const struct wf_bound_call *bound, const char *allowed_by,
                                struct wf_result *result);

/* That its next attempt would have. */
const char *wf_attempt_idempotency_key(const struct wf_bound_call *bound);

/* Waits for an attempt that an earlier execution sent to a worker, and records how it ended.
 * WF_STOPPED when that is still not known. */
enum wf_outcome wf_attempt_rejoin(const struct wf_bound_call *bound, struct wf_attempt *attempt);

/* Whether its effect may have happened with nobody the wiser. */
bool wf_attempt_in_doubt(const struct wf_attempt *attempt);

/* Asks the probe, else a person. WF_DONE once `attempt->status` tells: succeeded, or interrupted
 * when it did not happen. */
enum wf_outcome wf_attempt_settle(const struct wf_bound_call *bound, struct wf_attempt *attempt,
                                  struct wf_result *result);

/* The result of an attempt that succeeded. False when its output no longer passes `returns`. */
bool wf_attempt_replay(const struct wf_bound_call *bound, const struct wf_attempt *attempt,
                       struct wf_result *result, struct wf_error *err);

/* The same, for an output that was put together from several calls. */
bool wf_attempt_accept(const struct wf_bound_call *bound, const struct wf_value *output,
                       struct wf_result *result, struct wf_error *err);

#endif
