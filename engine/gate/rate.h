/* A tool's `rate_limit`: the most calls in any window, over all the runs of a tenant. Each call
 * books its start in the journal, so neither parallel calls nor other processes can pass the limit.
 */
#ifndef WF_GATE_RATE_H
#define WF_GATE_RATE_H

#include "gate/caller.h"

/* Waits until a call keeps the tool within its `rate_limit`, which it must have. In a served run a
 * wait that is long, or that would keep a place from other runs, is a timer, and WF_WAITING. */
enum wf_outcome wf_rate_wait(const struct wf_caller *caller, const struct wf_toolspec *tool,
                             struct wf_result *result);

#endif
