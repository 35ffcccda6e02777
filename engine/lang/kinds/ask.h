/* `ask`: a person answers the step's `prompt`. */
#ifndef WF_LANG_KINDS_ASK_H
#define WF_LANG_KINDS_ASK_H

#include "lang/kinds/kind.h"

struct wf_ask_step {
    const struct wf_template *suggestion; /* its `default`; or NULL */
    const struct wf_template *to;         /* who may answer; or NULL */
};

#endif
