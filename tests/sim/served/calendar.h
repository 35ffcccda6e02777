/* When a schedule is due in 2026, worked out the slow way: by watching a zone's clock through the
 * year. It shares nothing with the engine, not even the zones' files. */
#ifndef WF_SIM_SERVED_CALENDAR_H
#define WF_SIM_SERVED_CALENDAR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct sim_zone {
    const char *name;
    int offset, other_offset; /* minutes east of UTC: at New Year, and between the changes */
    int64_t changes_ms[2];
};
enum { SIM_ZONE_COUNT = 5 };
extern const struct sim_zone sim_zones[SIM_ZONE_COUNT];

/* A set of each: bit 0 is the full hour, midnight, and Sunday. */
struct sim_cron {
    const char *line;
    unsigned quarters, hours, weekdays;
    bool is_fixed; /* it names its minutes, and some hours but not all */
};

struct sim_times {
    int64_t *ms;
    size_t count;
};
/* Those after `from_ms`, up to `to_ms`, in the simulation's arena. */
struct sim_times sim_cron_times(const struct sim_cron *cron, const struct sim_zone *zone,
                                int64_t from_ms, int64_t to_ms);
struct sim_times sim_even_times(int64_t interval_ms, int64_t from_ms, int64_t to_ms);

#endif
