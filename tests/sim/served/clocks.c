/* Schedules and `every`: some hours around a clock change, or a whole year in five zones. Each run
 * tells the world the time that it is for. */
#include "../sim.h"
#include "base/clock.h"
#include "calendar.h"
#include "scene.h"

#include <stdlib.h>

enum { MOST_SCHEDULES = 2 * SIM_ZONE_COUNT, ALL_HOURS = 0xFFFFFF, ALL_DAYS = 0x7F };
enum { SECONDS_OF_A_TIME = sizeof "2026-01-01T00:00:00" - 1 };

enum missed { ALL, LATEST, SKIP, MISSED_COUNT };
static const char *const missed_names[MISSED_COUNT] = {"all", "latest", "skip"};

struct schedule {
    const struct sim_zone *zone; /* NULL for `every` */
    enum missed missed;
    bool is_slow;
    struct sim_times times;
    bool *may_fire;
    size_t come, passed; /* how many times have come; and have fired, or been passed over */
    bool is_at_work;
    size_t awaited; /* from 1: the time for which it was free and its servers slept; or 0 */
};

static struct {
    struct schedule schedules[MOST_SCHEDULES];
    int count;
} clocks;

/* For each zone, a time that one change skips and, where one can be both, the other repeats. */
static const struct sim_cron daily[SIM_ZONE_COUNT] = {{"30 2 * * *", 4, 1 << 2, ALL_DAYS, true},
                                                      {"30 1,2 * * sun", 4, 6, 1, true},
                                                      {"15,45 1-2 * * 0", 10, 6, 1, true},
                                                      {"30 0,23 * * 6-7", 4, 1 | 1 << 23, 65, true},
                                                      {"0 3 * * sun,wed", 1, 1 << 3, 9, true}};
static const struct sim_cron weekly[SIM_ZONE_COUNT] = {{"*/30 2 * * sun", 5, 1 << 2, 1, false},
                                                       {"*/60 1-2 * * sun", 1, 6, 1, false},
                                                       {"*/45 1 * * sun", 9, 1 << 1, 1, false},
                                                       {"*/30 23 * * sat", 5, 1 << 23, 64, false},
                                                       {"*/30 3 * * 7", 5, 1 << 3, 1, false}};
static const struct sim_cron frequent[] = {{"*/30 * * * *", 5, ALL_HOURS, ALL_DAYS, false},
                                           {"45 * * * *", 8, ALL_HOURS, ALL_DAYS, false},
                                           {"15 */2 * * *", 2, 0x555555, ALL_DAYS, false},
                                           {"0,30 0-3,23 * * *", 5, 15 | 1 << 23, ALL_DAYS, true},
                                           {"45 0-23 * * *", 8, ALL_HOURS, ALL_DAYS, false}};

static void add(struct schedule schedule, const char *when) {
    struct wf_arena *arena = sim_arena();
    const int n = clocks.count++;
    schedule.may_fire = WF_NEW_ARRAY(arena, bool, schedule.times.count + 1);
    clocks.schedules[n] = schedule;
    const char *rest = wf_format(arena,
                                 "  - {wait: 2407s}\n"
                                 "  - {tool: mark, with: {what: end, n: %d}}\n",
                                 n);
    sim_write_workflow(
        wf_format(arena, "clock%d", n),
        wf_format(arena,
                  "on: {%s, missed: %s, inputs: {time: '${{ trigger.time }}'}}\n"
                  "inputs: {time: string}\n"
                  "steps:\n"
                  "  - {tool: mark, with: {what: start, n: %d, words: '${{ inputs.time }}'}}\n%s",
                  when, missed_names[schedule.missed], n, schedule.is_slow ? rest : ""));
}

static void add_cron(struct schedule schedule, const struct sim_cron *cron, int64_t to_ms) {
    schedule.times = sim_cron_times(cron, schedule.zone, wf_wall_ms(), to_ms);
    add(schedule,
        wf_format(sim_arena(), "schedule: '%s', timezone: %s", cron->line, schedule.zone->name));
}

static struct sim_staging begin_hours(void) {
    const struct sim_zone *zone = &sim_zones[sim_below(SIM_ZONE_COUNT)];
    const int64_t change_ms = zone->changes_ms[sim_below(2)], to_ms = change_ms + SIM_DAY_MS;
    sim_machine_advance_clock(change_ms - sim_below(3 * SIM_HOUR_MS) - wf_wall_ms());
    clocks.count = 0;
    for (int count = 1 + sim_below(2); count-- > 0;) {
        struct schedule schedule = {.missed = (enum missed)sim_below(MISSED_COUNT)};
        schedule.is_slow = sim_chance(40);
        if (sim_chance(25)) {
            schedule.times = sim_even_times(35LL * SIM_MINUTE_MS, wf_wall_ms(), to_ms);
            add(schedule, "every: 35m");
        } else {
            schedule.zone = zone;
            add_cron(schedule, &frequent[sim_below(WF_COUNT(frequent))], to_ms);
        }
    }
    return (struct sim_staging){
        .length_ms = 5LL * SIM_HOUR_MS, .pace_ms = 2 * SIM_HOUR_MS, .is_endless = true};
}

/* No fixed time may be left out, whatever the downtime. */
static struct sim_staging begin_year(void) {
    const int64_t length_ms = 365LL * SIM_DAY_MS;
    const int64_t to_ms = wf_wall_ms() + length_ms + 30LL * SIM_DAY_MS;
    clocks.count = 0;
    for (size_t i = 0; i < SIM_ZONE_COUNT; i++) {
        add_cron((struct schedule){.zone = &sim_zones[i], .missed = ALL}, &daily[i], to_ms);
        add_cron((struct schedule){.zone = &sim_zones[i],
                                   .missed = (enum missed)sim_below(MISSED_COUNT)},
                 &weekly[i], to_ms);
    }
    return (struct sim_staging){
        .length_ms = length_ms, .pace_ms = 6 * SIM_DAY_MS, .is_endless = true};
}

static void read_clock(struct schedule *schedule) {
    while (schedule->come < schedule->times.count &&
           schedule->times.ms[schedule->come] <= wf_wall_ms())
        schedule->come++;
}

static const char *time_of(const struct schedule *schedule, size_t index) {
    return wf_format_time(sim_arena(), schedule->times.ms[index]);
}

/* Only the latest time may fire, and under `skip` only on a server that was up for it. */
static void before_look(const struct sim_server *server) {
    for (int n = 0; n < clocks.count; n++) {
        struct schedule *schedule = &clocks.schedules[n];
        read_clock(schedule);
        if (schedule->come && !schedule->is_at_work &&
            (schedule->missed != SKIP ||
             server->up_since_ms <= schedule->times.ms[schedule->come - 1]))
            schedule->may_fire[schedule->come - 1] = true;
    }
}

static void count_firing(const struct schedule *schedule, size_t index) {
    const int64_t ms = schedule->times.ms[index];
    sim_counts[SIM_FIRINGS]++;
    sim_counts[SIM_MISSED_TIMES] += (int64_t)(index - schedule->passed);
    sim_counts[SIM_CAUGHT_UP] += wf_wall_ms() - ms > SIM_MINUTE_MS;
    for (size_t i = 0; schedule->zone && i < 2; i++)
        sim_counts[SIM_AT_CLOCK_CHANGES] +=
            llabs(ms - schedule->zone->changes_ms[i]) <= SIM_HOUR_MS;
}

static bool receive(const struct sim_call *call) {
    struct schedule *schedule = &clocks.schedules[call->n];
    if (call->is_repeat)
        return true;
    if (wf_text_equal(call->what, "end")) {
        schedule->is_at_work = false;
        return true;
    }
    read_clock(schedule);
    size_t index = schedule->passed;
    while (index < schedule->come &&
           strncmp(time_of(schedule, index), call->words, SECONDS_OF_A_TIME) != 0)
        index++;
    if (index == schedule->come)
        sim_fail("clock%d fires for %s: twice, out of order, or not when due", call->n,
                 call->words);
    else if (schedule->is_at_work)
        sim_fail("clock%d overlaps itself at %s", call->n, call->words);
    else if (schedule->missed == ALL && index > schedule->passed)
        sim_fail("clock%d has left out %s", call->n, time_of(schedule, schedule->passed));
    else if (schedule->missed != ALL && !schedule->may_fire[index])
        sim_fail("clock%d fires for %s, which was missed", call->n, call->words);
    else
        count_firing(schedule, index);
    schedule->passed = index + 1;
    schedule->is_at_work = schedule->is_slow;
    return true;
}

static bool rest(const struct sim_rest *rest) {
    for (int n = 0; n < clocks.count; n++) {
        struct schedule *schedule = &clocks.schedules[n];
        const bool is_free = !schedule->is_at_work && !rest->may_put_off;
        read_clock(schedule);
        size_t owed = is_free ? schedule->come : 0;
        if (schedule->missed == SKIP)
            owed = rest->is_unbroken && schedule->awaited <= schedule->come ? schedule->awaited : 0;
        if (schedule->passed < owed)
            sim_fail("clock%d has not fired for %s", n, time_of(schedule, owed - 1));
        if (is_free && schedule->come < schedule->times.count &&
            schedule->times.ms[schedule->come] < rest->until_ms)
            sim_fail("the servers mean to sleep through %s of clock%d",
                     time_of(schedule, schedule->come), n);
        schedule->awaited = is_free ? schedule->come + 1 : 0;
    }
    return false;
}

const struct sim_scene sim_clocks = {
    .begin = begin_hours, .receive = receive, .rest = rest, .before_look = before_look};
const struct sim_scene sim_year = {
    .begin = begin_year, .receive = receive, .rest = rest, .before_look = before_look};
