/* `notify`: the calls that tell people of a run. They count only in the top workflow. */
#ifndef WF_LANG_COMPILER_NOTIFY_H
#define WF_LANG_COMPILER_NOTIFY_H

#include "lang/compiler/compiler.h"

/* Once the workflow's steps are compiled. */
void wf_build_notifications(struct wf_compiler *c, struct wf_unit *unit);

#endif
