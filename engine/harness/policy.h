/* Whether a call may be made, and on whose word. */
#ifndef WF_HARNESS_POLICY_H
#define WF_HARNESS_POLICY_H

#include "harness/passage.h"

/* WF_DONE with `*allowed_by` set when the call may be made. WF_SKIPPED when a person would rather
 * keep the earlier effect than repeat it. */
enum wf_outcome wf_policy_authorize(const struct wf_passage *passage, const char **allowed_by,
                                    struct wf_result *result);

/* WF_DONE when an HTTP call may follow a redirect to another origin. */
enum wf_outcome wf_policy_redirect(const struct wf_passage *passage, const char *url,
                                   const char *origin, struct wf_result *result);

#endif
