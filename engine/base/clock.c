#include "base/clock.h"

#include "base/calendar.h"

#include <time.h>

static int64_t read_ms(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t wf_wall_ms(void) { return read_ms(CLOCK_REALTIME); }

int64_t wf_monotonic_ms(void) { return read_ms(CLOCK_MONOTONIC); }

const char *wf_format_time(struct wf_arena *arena, int64_t wall_ms) {
    const struct wf_civil at = wf_civil_of(wall_ms / 1000);
    return wf_format(arena, "%04d-%02d-%02dT%02d:%02d:%02d.%03dZ", at.year, at.month, at.day,
                     at.hour, at.minute, at.second, (int)(wall_ms % 1000));
}
