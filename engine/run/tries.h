/* The tries of one step, item or round: `timeout`, `retry`, `returns` and `check` around its
 * runner.
 *
 * A retry replays all that succeeded. But when a step fails because of the answers that it got,
 * replaying them would fail it for ever. So such a try is discarded: a note counts those, and the
 * count makes reads and model calls new at the next try. Effects are never discarded. Within an
 * epoch the failure itself replays, so that a kill changes nothing. */
#ifndef WF_RUN_TRIES_H
#define WF_RUN_TRIES_H

#include "run/scope.h"

wf_step_runner wf_run_tries;

/* Runs `body`, and counts its discarded tries in the note `kind`. */
enum wf_outcome wf_run_discarding(const struct wf_scope *scope, enum wf_key_part kind,
                                  wf_step_runner *body, const struct wf_step *step,
                                  struct wf_result *result);

#endif
