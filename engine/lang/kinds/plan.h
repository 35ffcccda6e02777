/* `plan`: a model writes steps that meet the step's `prompt`, and they are run.
 * It lives in the program, and never changes once compiled. */
#ifndef WF_LANG_KINDS_PLAN_H
#define WF_LANG_KINDS_PLAN_H

#include "lang/program/workflow.h"

struct wf_plan_step {
    struct wf_offers tools;
    int64_t max_steps, max_replans;
    bool review;
    const struct wf_template *memory; /* gives a list of tags; NULL without memory */
};

#endif
