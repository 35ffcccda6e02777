/* How many outcomes, of a block's steps or of a step's items, add up to one. */
#ifndef WF_RUN_TALLY_H
#define WF_RUN_TALLY_H

#include "gate/caller.h"

/* Starts zeroed. It borrows the errors that it is given. */
struct wf_tally {
    const struct wf_value *failure;   /* the first that was not continued past */
    const struct wf_value *continued; /* the first that was */
    int64_t retry_after_ms;           /* that `failure` asked for */
    bool final, in_doubt, keeps_place, partial, waiting, stopped, would_run, may_run;
};

/* True when it is a failure that stops the rest, by the `on_error` of `step`, which may be NULL. */
bool wf_tally_add(struct wf_tally *tally, enum wf_outcome outcome, const struct wf_result *result,
                  const struct wf_step *step);

/* Sets the result's error, copied into the caller's arena, and its flags. */
enum wf_outcome wf_tally_outcome(const struct wf_tally *tally, const struct wf_caller *caller,
                                 struct wf_result *result);

#endif
