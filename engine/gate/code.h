/* Tells code and configuration from data. Whoever writes such a file decides what a later step,
 * run or build does, so an allowance for a tool does not cover it when the path is untrusted. */
#ifndef WF_GATE_CODE_H
#define WF_GATE_CODE_H

#include "gate/bound_call.h"

/* Why a person must approve the call for what its untrusted paths name, or NULL. */
const char *wf_code_at_stake(const struct wf_bound_call *bound);

#endif
