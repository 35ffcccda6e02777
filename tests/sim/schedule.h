/* One schedule: a generated workflow and the life of one run of it. First comes a storm of faults,
 * edits and decisions. Then all is calm, and the run must come to its end. */
#ifndef WF_SIM_SCHEDULE_H
#define WF_SIM_SCHEDULE_H

#include <stdbool.h>
#include <stdint.h>

/* NULL, or the promise that was broken, valid until the next schedule. */
const char *sim_run_schedule(bool has_rules, uint64_t seed, bool is_traced);

#endif
