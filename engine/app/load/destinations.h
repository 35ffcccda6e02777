/* Where a program's prompts and keys would go, in this environment. No key is read. */
#ifndef WF_APP_LOAD_DESTINATIONS_H
#define WF_APP_LOAD_DESTINATIONS_H

#include "lang/program/workflow.h"

/* [{model, address, key, steps}], where `key` is a variable's name or null. `model` is null where
 * none is configured; one whose settings a run would refuse has an `error` for the middle two. */
const struct wf_value *wf_model_destinations(struct wf_arena *arena,
                                             const struct wf_program *program);

#endif
