/* What the keys of a step with `once` are kept under. Each step has keys of its own. One that calls
 * a tool is known by that tool first, so that renaming or moving it repeats nothing. */
#ifndef WF_LANG_KINDS_ONCE_H
#define WF_LANG_KINDS_ONCE_H

#include "lang/program/workflow.h"

struct wf_once_step {
    const struct wf_step *step;
    const char *subject; /* its tool, or else its id */
    const char *place;   /* its id, after those of the groups around it, as in "each/send" */
};
struct wf_once_steps {
    struct wf_once_step *items;
    size_t count;
};

/* Those of a workflow that has compiled, without those of its skills. */
struct wf_once_steps wf_once_steps_of(struct wf_arena *arena, const struct wf_workflow *workflow);
/* The list of the places of the others that have its subject. */
const struct wf_value *wf_once_peers(struct wf_arena *arena, struct wf_once_steps all,
                                     const struct wf_once_step *own);

#endif
