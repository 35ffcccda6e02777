/* Where the values come from that a program hands to a secret parameter, or to a header such as
 * Authorization. They are secrets from the start, before anything has stored or shown them. This is
 * worked out from the program alone, follows plain references only, and lives in its arena. */
#ifndef WF_GATE_SECRET_ORIGINS_H
#define WF_GATE_SECRET_ORIGINS_H

#include "lang/program/workflow.h"

struct wf_origins;

const struct wf_origins *wf_origins_find(struct wf_arena *arena, const struct wf_program *program);

/* These accept NULL for `origins`. A skill's inputs are its parameters. */
bool wf_origins_have_variable(const struct wf_origins *origins, const char *name);
bool wf_origins_have_param(const struct wf_origins *origins, const struct wf_param *param);

/* What is known to be secret in the output of one step. */
struct wf_output_origin {
    const struct wf_output_origin *next;
    const struct wf_step *step;
    const char *path; /* "" or ".a.b"; NULL where the step's `returns` says it */
};
/* Of the steps that call `tool`. */
const struct wf_output_origin *wf_origins_in_output(const struct wf_origins *origins,
                                                    const struct wf_toolspec *tool);

#endif
