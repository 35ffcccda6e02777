/* The history of a run, as its rules and its agents read it: lang/expr/history.h, kept in step with
 * the journal and shared between threads. A run whose program reads none has none, and the first
 * functions here then do nothing.
 *
 * Invariants:
 * - It holds all that the journal does before the first step of an execution starts.
 * - The other runs of its conversation come first, as they stand when the execution begins.
 * - An effect counts from before its intent until it is known not to have happened.
 * - The attempts that share an idempotency key are one call, as are the pages of a list.
 * - Lookups of choices, and result.read, are no part of it: a model can make that give anything. */
#ifndef WF_GATE_HISTORY_H
#define WF_GATE_HISTORY_H

#include "gate/bound_call.h"
#include "lang/expr/history.h"

/* Close it even after a failure. */
bool wf_run_history_open(const struct wf_run *run, struct wf_error *err);
void wf_run_history_close(const struct wf_run *run);

/* After the journal has an attempt's new status. */
bool wf_run_history_record(const struct wf_bound_call *bound, const struct wf_attempt *attempt,
                           const struct wf_value *output, struct wf_error *err);
/* The call that wf_run_history_enter was told of is no longer being made. */
void wf_run_history_leave(const struct wf_bound_call *bound, enum wf_outcome outcome);
/* The same, for all the pages of the caller's call. */
void wf_run_history_leave_pages(const struct wf_caller *caller);
/* A person has answered the question that is the request `id`. */
void wf_run_history_hear(const struct wf_run *run, int64_t id, const struct wf_value *answer);
/* What rules read as `state`, before its first step. It is borrowed. */
void wf_run_history_set_state(const struct wf_run *run, const struct wf_value *state);

/* The rest is for a run that has a history. */

/* A digest of its workflows as written, its inputs and its `env`: an edit of any changes it. */
const char *wf_run_history_basis(const struct wf_run *run);
/* NULL until it is set. */
const struct wf_value *wf_run_history_state(const struct wf_run *run);

/* What follows these two is for the holder alone. */
struct wf_history *wf_run_history_hold(const struct wf_run *run);
void wf_run_history_release(const struct wf_run *run);

/* The call is about to be made. */
void wf_run_history_enter(const struct wf_bound_call *bound, const char *time);
/* Whether an unanswered attempt of this very call counts. */
void wf_run_history_count_own(const struct wf_bound_call *bound, bool counts);
/* Whether the reads that are being made count, as they would once done. Returns their number. */
size_t wf_run_history_count_reads(const struct wf_run *run, bool counts);
/* Lets go of it until some call ends, or for a short time. */
void wf_run_history_await(const struct wf_run *run);
/* Whether some effect that counts may yet turn out not to have happened. */
bool wf_run_history_is_unsure(const struct wf_run *run);
/* The journal's id of the newest call that succeeded, or of none, 0. */
int64_t wf_run_history_newest(const struct wf_run *run);

#endif
