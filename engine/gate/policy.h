/* Whether a call may be made, and on whose word: its risk, `allow`, the flags, or a person. An
 * approval holds for one call, with exactly its arguments and the contents of its files. */
#ifndef WF_GATE_POLICY_H
#define WF_GATE_POLICY_H

#include "gate/bound_call.h"

/* WF_DONE with `*allowed_by` set when the call may be made. WF_SKIPPED when a person would rather
 * keep the earlier effect than repeat it. */
enum wf_outcome wf_policy_authorize(const struct wf_bound_call *bound, const char **allowed_by,
                                    struct wf_result *result);

/* WF_DONE when an HTTP call may follow a redirect to another origin. `danger` is why a person must
 * decide even for a trusted URL, unless `hosts` names it; or NULL. */
enum wf_outcome wf_policy_redirect(const struct wf_bound_call *bound, const char *url,
                                   const char *origin, const char *danger,
                                   struct wf_result *result);

#endif
