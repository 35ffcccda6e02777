/* A failure that the run has acted on. With `on_error`, a later step can test for a failure and
 * have an effect in its place: pay through another bank, or ask another approver. If a resume, an
 * edit or an outer `retry` then tried the failed step again, both could happen.
 *
 * So once a step whose `when` or `for_each` follows from a failure has had an effect, that failure
 * stands under `on_error: ignore`. Under `continue`, and after `--from`, a person decides. Each
 * item of a loop counts by itself. A test for the failure is followed out of groups and skills. */
#ifndef WF_RUN_HANDLED_H
#define WF_RUN_HANDLED_H

#include "run/scope.h"

/* Runs `body` for a step with `on_error`, or for one of its items, unless its failure stands. */
enum wf_outcome wf_run_unless_handled(const struct wf_scope *scope, const struct wf_step *step,
                                      wf_step_runner *body, struct wf_result *result);

#endif
