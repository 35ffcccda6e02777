/* `set`: a step that computes a value.
 * It lives in the program, and never changes once compiled. */
#ifndef WF_LANG_KINDS_SET_H
#define WF_LANG_KINDS_SET_H

#include "lang/program/workflow.h"

struct wf_set_step {
    const struct wf_template *value;
};

#endif
