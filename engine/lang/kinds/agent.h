/* `agent`: a model calls `tools`, turn by turn, until the step's `prompt` is met.
 * It lives in the program, and never changes once compiled. */
#ifndef WF_LANG_KINDS_AGENT_H
#define WF_LANG_KINDS_AGENT_H

#include "lang/program/workflow.h"

enum { WF_MAX_CALLS_IN_A_TURN = 64 };

struct wf_agent_step {
    struct wf_offers tools;
    int64_t max_steps;
    const struct wf_template *system; /* or NULL */
    struct wf_names must_call;        /* each is among `tools` */
    const struct wf_template *memory; /* gives a list of tags; NULL without memory */
};

#endif
