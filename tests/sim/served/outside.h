/* The tools that a served run reaches. Each takes {what, n, words, cents}, and gives {receipt}:
 *
 *   mark  is idempotent
 *   pay   has an effect each time that it is called, and its answer may get lost
 *   ping  is idempotent, and has a rate limit */
#ifndef WF_SIM_SERVED_OUTSIDE_H
#define WF_SIM_SERVED_OUTSIDE_H

#include "gate/world.h"

enum { SIM_RATE_CALLS = 3, SIM_RATE_PERIOD_MS = 10000 };

struct sim_call {
    const char *tool, *what, *words;
    int n, cents;
    const char *receipt; /* that it gives, if it succeeds */
    bool is_repeat;      /* of an idempotent call that has had its effect */
};

extern const struct wf_world sim_outside;
extern const char sim_outside_toolspecs[];

struct sim_listener {
    /* A call arrives. False makes it fail, with no effect. */
    bool (*receive)(const struct sim_call *call);
    /* What goes on in the servers while it is in flight. */
    void (*meanwhile)(void);
};
void sim_outside_reset(struct sim_listener listener);
void sim_outside_set_mishaps(int percent);
bool sim_outside_has_mishap(void);

/* Of the effect with this idempotency key; NULL if it has not happened. */
const char *sim_outside_receipt(const char *key);

#endif
