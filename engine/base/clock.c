#include "base/clock.h"

#include <time.h>

static int64_t read_ms(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t wf_wall_ms(void) { return read_ms(CLOCK_REALTIME); }

int64_t wf_monotonic_ms(void) { return read_ms(CLOCK_MONOTONIC); }

const char *wf_format_time(struct wf_arena *arena, int64_t wall_ms) {
    const time_t seconds = (time_t)(wall_ms / 1000);
    struct tm parts;
    char text[32];
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &parts));
    return wf_format(arena, "%s.%03dZ", text, (int)(wall_ms % 1000));
}
