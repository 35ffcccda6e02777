#ifndef WF_CLI_RENDER_JUNIT_H
#define WF_CLI_RENDER_JUNIT_H

#include "base/value.h"

/* JUnit XML of [{file, name, status, ms, difference?}], with a suite for each file. */
const char *wf_junit(struct wf_arena *arena, const struct wf_value *results);

#endif
