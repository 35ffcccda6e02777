/* Compiles what holds between the runs of a workflow. Only the compiler includes it. */
#ifndef WF_LANG_COMPILER_BETWEEN_H
#define WF_LANG_COMPILER_BETWEEN_H

#include "lang/compiler/compiler.h"

/* After the steps. */
void wf_build_concurrency(struct wf_compiler *c, struct wf_unit *unit);

#endif
