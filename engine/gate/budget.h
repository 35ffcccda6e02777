/* The top workflow's `budget`, counted over the whole run from its journal. A call is counted
 * before it is made, so parallel ones cannot pass `model_calls` together. */
#ifndef WF_GATE_BUDGET_H
#define WF_GATE_BUDGET_H

#include "gate/caller.h"

bool wf_budget_open(const struct wf_run *run, struct wf_error *err);

/* WF_DONE when one more model call fits, and is counted. At a limit it waits for a person. */
enum wf_outcome wf_budget_reserve(const struct wf_caller *caller, struct wf_result *result);
/* `calls` is -1 to give back a call that got no answer. */
void wf_budget_spend(const struct wf_run *run, int64_t calls, int64_t tokens, double cost);

#endif
