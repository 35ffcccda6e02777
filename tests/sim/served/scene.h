/* One schedule in the life of a state that is served. A scene brings the workflows, a client, and a
 * record of its own of what was sent and what reached the tools. It judges by that record alone.
 * Around it, servers start, stop, sleep, crash and remove old runs. Then all is calm, and each run
 * must come to its end. */
#ifndef WF_SIM_SERVED_SCENE_H
#define WF_SIM_SERVED_SCENE_H

#include "outside.h"
#include "servers.h"

enum { SIM_MINUTE_MS = 60000, SIM_HOUR_MS = 60 * SIM_MINUTE_MS, SIM_DAY_MS = 24 * SIM_HOUR_MS };

struct sim_staging {
    int64_t length_ms;
    int pace_ms;     /* the longest that the servers sleep or are down in one go */
    int queue_limit; /* 0 for room enough */
    bool is_endless; /* something is always due */
};

/* The servers have nothing to do, and nothing is in doubt. */
struct sim_rest {
    struct sim_server *server; /* one that is up, for an operator */
    int64_t until_ms;          /* when the first of them means to wake */
    bool is_unbroken;          /* since the last rest they have been up, and have woken on time */
    bool may_put_off;          /* the disk was full a moment ago */
    bool has_had_faults, is_calm;
};

struct sim_scene {
    /* Writes the workflows. It may move the clock on. */
    struct sim_staging (*begin)(void);
    bool (*receive)(const struct sim_call *call); /* as in outside.h */
    /* True if it has given the servers something to do. */
    bool (*rest)(const struct sim_rest *rest);

    /* The others may be NULL. */

    /* The client chooses a message, and sends it until `deliver` says that it has its answer. */
    void (*compose)(struct sim_server *server);
    bool (*deliver)(struct sim_server *server);
    void (*before_look)(const struct sim_server *server);
    void (*end)(void);
};

extern const struct sim_scene sim_clocks, sim_year, sim_deliveries, sim_waits, sim_between,
    sim_refunds;

/* NULL, or the promise that was broken, valid until the next schedule. */
const char *sim_play(const struct sim_scene *scene, uint64_t seed, bool is_traced);

#endif
