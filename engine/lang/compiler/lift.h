/* An `http` or a `command` step is a toolspec and a call of it, written as one. While that toolspec
 * is built, whatever reads the workflow is lifted out of it: it becomes an argument of the call,
 * and a parameter stands in its place. So the gate judges such a step as it does any call, and
 * secrets stay in the toolspec, out of the journal. */
#ifndef WF_LANG_COMPILER_LIFT_H
#define WF_LANG_COMPILER_LIFT_H

#include "lang/compiler/compiler.h"

struct wf_lifter {
    struct wf_tool *tool;
    struct wf_visible outer; /* of the step */
    struct wf_param *params;
    struct wf_binding *args; /* one for each parameter */
    struct wf_map places;    /* a scalar's address -> what its parameter is called and admits */
    struct wf_map names;     /* of a parameter -> its argument */
};

/* `step` is the mapping that the toolspec's keys are in. */
struct wf_lifter *wf_lifter_new(struct wf_compiler *c, struct wf_tool *tool,
                                struct wf_visible outer, const struct wf_yaml *step);

/* Binds an expression of the toolspec, and returns it or what stands in for it. */
const struct wf_template *wf_lift_expression(struct wf_compiler *c, const struct wf_visible *scope,
                                             struct wf_parsed *parsed);
/* What stands in for a value that is lifted whole, as a path is; else NULL. */
const struct wf_template *wf_lift_text(struct wf_compiler *c, const struct wf_visible *scope,
                                       const struct wf_yaml *node);

#endif
