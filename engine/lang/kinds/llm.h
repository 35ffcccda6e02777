/* `llm`: a model answers the step's `prompt`.
 * It lives in the program, and never changes once compiled. */
#ifndef WF_LANG_KINDS_LLM_H
#define WF_LANG_KINDS_LLM_H

#include "lang/program/workflow.h"

struct wf_llm_step {
    const struct wf_template *system; /* or NULL */
};

#endif
