#include "sim.h"

#include <stdio.h>

int64_t sim_counts[SIM_COUNT_COUNT];

static struct {
    struct wf_arena arena;
    uint64_t random;
    bool is_traced;
    const char *failure;
} sim;

void sim_begin(uint64_t seed, bool is_traced) {
    wf_arena_release(&sim.arena);
    sim.random = seed;
    sim.is_traced = is_traced;
    sim.failure = NULL;
}

struct wf_arena *sim_arena(void) {
    return &sim.arena;
}

/* SplitMix64 */
int sim_below(int bound) {
    uint64_t bits = sim.random += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return (int)((bits ^ bits >> 31) % (uint64_t)bound);
}

bool sim_chance(int percent) { return percent > 0 && sim_below(100) < percent; }

int sim_some_or_none(int most_percent) {
    return sim_chance(25) ? 0 : most_percent / 4 + sim_below(most_percent - most_percent / 4);
}

void sim_trace(const char *format, ...) {
    if (!sim.is_traced)
        return;
    va_list args;
    va_start(args, format);
    puts(wf_vformat(&sim.arena, format, args));
    va_end(args);
    fflush(stdout);
}

void sim_fail(const char *format, ...) {
    if (sim.failure)
        return;
    va_list args;
    va_start(args, format);
    sim.failure = wf_vformat(&sim.arena, format, args);
    va_end(args);
    sim_trace("BROKEN: %s", sim.failure);
}

const char *sim_failure(void) { return sim.failure; }
