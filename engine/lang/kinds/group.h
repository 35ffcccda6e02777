/* `steps`: a group of steps, whose ids are private to it.
 * It lives in the program, and never changes once compiled. */
#ifndef WF_LANG_KINDS_GROUP_H
#define WF_LANG_KINDS_GROUP_H

#include "lang/program/workflow.h"

struct wf_group_step {
    const struct wf_block *body;      /* of at least one step */
    const struct wf_template *output; /* NULL: that of its last step */
};

#endif
