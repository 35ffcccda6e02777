#include "calendar.h"

#include "../sim.h"

enum { QUARTER_MS = 15 * 60000, QUARTERS_IN_A_DAY = 96, THURSDAY = 4 };

/* Among them are changes by half an hour, at midnight, and at a quarter to the hour. */
const struct sim_zone sim_zones[SIM_ZONE_COUNT] = {
    /* 03-29T01:00Z and 10-25T01:00Z */
    {"Europe/Berlin", 60, 120, {1774746000000, 1792890000000}},
    /* 03-08T07:00Z and 11-01T06:00Z */
    {"America/New_York", -300, -240, {1772953200000, 1793512800000}},
    /* 04-04T15:00Z and 10-03T15:30Z */
    {"Australia/Lord_Howe", 660, 630, {1775314800000, 1791041400000}},
    /* 04-05T03:00Z and 09-06T04:00Z */
    {"America/Santiago", -180, -240, {1775358000000, 1788667200000}},
    /* 04-04T14:00Z and 09-26T14:00Z */
    {"Pacific/Chatham", 825, 765, {1775311200000, 1790431200000}},
};

/* Both count quarters of an hour since 1970. */
static int64_t clock_at(const struct sim_zone *zone, int64_t quarter) {
    const int64_t ms = quarter * QUARTER_MS;
    const bool is_changed = ms >= zone->changes_ms[0] && ms < zone->changes_ms[1];
    return quarter + (is_changed ? zone->other_offset : zone->offset) / 15;
}

static bool fits(const struct sim_cron *cron, int64_t clock) {
    return cron->quarters >> clock % 4 & cron->hours >> clock % QUARTERS_IN_A_DAY / 4 &
           cron->weekdays >> (clock / QUARTERS_IN_A_DAY + THURSDAY) % 7 & 1;
}

/* A fixed time is due when the clock first reaches or passes it; any other, whenever it shows. */
struct sim_times sim_cron_times(const struct sim_cron *cron, const struct sim_zone *zone,
                                int64_t from_ms, int64_t to_ms) {
    struct sim_times times = {0};
    int64_t quarter = from_ms / QUARTER_MS - QUARTERS_IN_A_DAY;
    for (int64_t reached = clock_at(zone, quarter); quarter * QUARTER_MS <= to_ms; quarter++) {
        const int64_t clock = clock_at(zone, quarter);
        bool is_due = !cron->is_fixed && fits(cron, clock);
        while (cron->is_fixed && reached < clock)
            is_due |= fits(cron, ++reached);
        if (is_due && quarter * QUARTER_MS > from_ms)
            WF_APPEND(sim_arena(), times.ms, times.count, quarter * QUARTER_MS);
    }
    return times;
}

struct sim_times sim_even_times(int64_t interval_ms, int64_t from_ms, int64_t to_ms) {
    struct sim_times times = {0};
    for (int64_t ms = (from_ms / interval_ms + 1) * interval_ms; ms <= to_ms; ms += interval_ms)
        WF_APPEND(sim_arena(), times.ms, times.count, ms);
    return times;
}
