/* The system's time zones, read from its TZif files (RFC 8536). libc knows only one zone at a time,
 * for the whole process, so it cannot serve steps that run in parallel. A zone is read once, never
 * changes, and lasts as long as the process. Safe to use from any thread. */
#ifndef WF_BASE_ZONE_H
#define WF_BASE_ZONE_H

#include "base/error.h"
#include "base/text.h"

struct wf_zone;

/* By a name such as "Europe/Berlin" or "UTC". NULL, with the nearest name in the hint, for none. */
const struct wf_zone *wf_zone_find(struct wf_str name, struct wf_error *err);

struct wf_zone_period {
    int32_t offset;           /* seconds east of UTC */
    const char *abbreviation; /* "CEST" */
};
struct wf_zone_period wf_zone_at(const struct wf_zone *zone, int64_t utc_seconds);

/* When the zone's clocks show `wall_seconds` (base/calendar.h). A time that they show twice is the
 * first, unless the second has `preferred_offset`. One that they skip comes as long after the
 * change as it would have without it: 02:30 becomes 03:30. */
enum { WF_NO_OFFSET = INT32_MIN };
int64_t wf_zone_instant(const struct wf_zone *zone, int64_t wall_seconds, int32_t preferred_offset);

#endif
