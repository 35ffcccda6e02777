/* The person who decides requests. They know what has really happened, and never lie. They also
 * notice when they are asked without need. */
#ifndef WF_SIM_PERSON_H
#define WF_SIM_PERSON_H

#include "base/value.h"

struct sim_person {
    int refusal_percent; /* how often they refuse what the run needs */
    /* Nothing goes wrong but the machine, so only a doubt is a reason to ask more than usual. */
    bool expects_calm;
    bool has_refused; /* so the run may never succeed */
};

void sim_person_decide(struct sim_person *person, const struct wf_value *request);

bool sim_is_about_repeat(const struct wf_value *request);

#endif
