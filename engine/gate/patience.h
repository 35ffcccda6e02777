/* Waits for a server that says that it is busy, and calls again, unless the step has a `retry` of
 * its own. Each try passes the whole gate. One that was turned away is journaled as interrupted and
 * not as failed, so a run that is killed during the wait makes the call when it is resumed. */
#ifndef WF_GATE_PATIENCE_H
#define WF_GATE_PATIENCE_H

#include "gate/backend.h"

/* The longest wait before another try, of any kind. */
enum { WF_LONGEST_BACKOFF_MS = 300 * 1000 };

/* One pass of the gate. */
typedef enum wf_outcome wf_gate_pass(const struct wf_caller *caller,
                                     const struct wf_tool_call *call, struct wf_result *result);

enum wf_outcome wf_call_patiently(wf_gate_pass *pass, const struct wf_caller *caller,
                                  const struct wf_tool_call *call, struct wf_result *result);

/* How long to wait before the call that got this reply is made again; -1 if it is not to be. */
int64_t wf_patience_ms(const struct wf_bound_call *bound, const struct wf_reply *reply);

#endif
