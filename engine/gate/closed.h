/* What is private in the folders that one of the author's own tools is given and did not choose.
 * A built-in tool leaves those out itself; this one has to be kept from them by the system. */
#ifndef WF_GATE_CLOSED_H
#define WF_GATE_CLOSED_H

#include "gate/bound_call.h"

/* A list of resolved paths. What the author names for this call stays open:
 * in another argument, in the tool's command or `sandbox`, or through the PATH. */
const struct wf_value *wf_closed_paths(const struct wf_bound_call *bound);

#endif
