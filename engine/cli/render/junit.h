/* Test results for a CI server. Every text is escaped, so the XML is well formed whatever a tool or
 * a model said. The result lives in `arena`. */
#ifndef WF_CLI_RENDER_JUNIT_H
#define WF_CLI_RENDER_JUNIT_H

#include "base/value.h"

/* JUnit XML of [{file, name, status, ms, difference?}], with a suite for each file. */
const char *wf_junit(struct wf_arena *arena, const struct wf_value *results);

#endif
