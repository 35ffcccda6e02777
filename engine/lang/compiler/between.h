/* Compiles what holds between the runs of a workflow. Only the compiler includes it. */
#ifndef WF_LANG_COMPILER_BETWEEN_H
#define WF_LANG_COMPILER_BETWEEN_H

#include "lang/compiler/compiler.h"

struct wf_step_builder;

/* Reports a workflow that cannot be a skill. `span` is where it is named as one. */
void wf_check_callable(struct wf_compiler *c, const struct wf_workflow *skill, struct wf_span span);

/* Before the steps. */
void wf_declare_state(struct wf_compiler *c, struct wf_unit *unit);
/* In the scope of `outputs`. */
void wf_build_save(struct wf_compiler *c, struct wf_unit *unit, const struct wf_visible *scope);
/* Once the step's risk is known. */
void wf_build_once(const struct wf_step_builder *b);
/* These come after the steps. */
void wf_check_once_ids(struct wf_compiler *c, const struct wf_unit *unit);
void wf_build_concurrency(struct wf_compiler *c, struct wf_unit *unit);

#endif
