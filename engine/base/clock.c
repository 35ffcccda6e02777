#include "base/clock.h"

#include "base/calendar.h"

#include <stdlib.h>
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
    const int fields[] = {
        at.year, at.month, at.day, at.hour, at.minute, at.second, (int)(wall_ms % 1000)};
    static const char widths[] = {4, 2, 2, 2, 2, 2, 3}, marks[] = "--T::.Z";
    /* printf would take five times as long, for each row that has a time. */
    char text[48], *first = text + sizeof text;
    for (size_t i = WF_COUNT(fields); i-- > 0;) {
        *--first = marks[i];
        for (int rest = abs(fields[i]), digits = 0; rest || digits < widths[i];
             rest /= 10, digits++)
            *--first = (char)('0' + rest % 10);
    }
    return wf_strndup(arena, first, (size_t)(text + sizeof text - first));
}
