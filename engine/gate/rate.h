/* A tool's `rate_limit`: the most calls in any window. Each call books its start under a lock, so
 * parallel ones cannot pass the limit together. */
#ifndef WF_GATE_RATE_H
#define WF_GATE_RATE_H

#include "gate/caller.h"

/* Waits until a call keeps the tool within its `rate_limit`, over the whole run and its resumes. */
bool wf_rate_wait(const struct wf_caller *caller, const struct wf_toolspec *tool,
                  struct wf_error *err);

#endif
