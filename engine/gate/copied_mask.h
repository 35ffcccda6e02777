/* A model that was shown a secret's mask may copy it into a call, in the secret's place. */
#ifndef WF_GATE_COPIED_MASK_H
#define WF_GATE_COPIED_MASK_H

#include "gate/bound_call.h"

/* WF_ERR_GUARD when the tool would take the mask for the secret, or write it over one. */
bool wf_has_no_copied_mask(const struct wf_bound_call *bound, struct wf_error *err);

#endif
