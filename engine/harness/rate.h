#ifndef WF_HARNESS_RATE_H
#define WF_HARNESS_RATE_H

#include "harness/harness.h"

/* Waits until a call keeps the tool within its `rate_limit`, over the whole run and its resumes. */
bool wf_rate_wait(const struct wf_site *site, const struct wf_toolspec *tool, struct wf_error *err);

#endif
