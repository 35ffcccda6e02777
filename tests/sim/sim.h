/* What every part of the simulation shares: the one source of chance, the trace and the verdict.
 *
 * The engine runs as it is released, in one thread of this process, on a fake machine (machine.h)
 * and against a fake world (world.h, or served/outside.h). Nothing but the seed decides what
 * happens, and the trace draws no chance, so a seed gives the same schedule with and without it. */
#ifndef WF_SIM_SIM_H
#define WF_SIM_SIM_H

#include "base/value.h"

/* Forgets the last schedule, with all that lay in the arena. */
void sim_begin(uint64_t seed, bool is_traced);
struct wf_arena *sim_arena(void);

int sim_below(int bound);
bool sim_chance(int percent);
/* A percentage. Each schedule has only some kinds of trouble, so that none always hides another. */
int sim_some_or_none(int most_percent);

WF_PRINTF(1, 2) void sim_trace(const char *format, ...);

/* A promise is broken. The first one counts. */
WF_PRINTF(1, 2) void sim_fail(const char *format, ...);
const char *sim_failure(void); /* or NULL */

/* What the schedules have come across, which shows that they reach what they are meant to. */
enum sim_count {
#define SIM_COUNT(NAME, text, kind) SIM_##NAME,
#include "counts.def"
    SIM_COUNT_COUNT
};
extern int64_t sim_counts[SIM_COUNT_COUNT];

#endif
