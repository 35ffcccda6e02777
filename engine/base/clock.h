/* The two clocks. The wall clock can jump, so it only dates records; anything that is measured or
 * waited for uses the monotonic one, whose values mean nothing to another process. */
#ifndef WF_BASE_CLOCK_H
#define WF_BASE_CLOCK_H

#include "base/arena.h"

#include <stdint.h>

int64_t wf_wall_ms(void);      /* since 1970, for records */
int64_t wf_monotonic_ms(void); /* for deadlines and durations */

/* "2026-03-01T09:30:00.250Z" */
const char *wf_format_time(struct wf_arena *arena, int64_t wall_ms);

#endif
