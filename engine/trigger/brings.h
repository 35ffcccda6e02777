/* What each kind of trigger gives `when` and `inputs` as `trigger`. */
#ifndef WF_TRIGGER_BRINGS_H
#define WF_TRIGGER_BRINGS_H

#include "lang/program/trigger.h"

const struct wf_value *wf_time_brings(struct wf_arena *arena, const struct wf_trigger *trigger,
                                      int64_t due_ms);
const struct wf_value *wf_file_brings(struct wf_arena *arena, const char *path, int64_t bytes,
                                      const char *sha256, int64_t now_ms);

/* For a firing by hand or in a test: the fields of `given`, and plain stand-ins for the others.
 * NULL for a field that this kind does not have, or a `time` that is none. */
const struct wf_value *wf_made_up_brings(struct wf_arena *arena, const struct wf_trigger *trigger,
                                         const struct wf_value *given, int64_t now_ms,
                                         struct wf_error *err);

/* The trigger that `which` names, by its name, its kind or its number from 1. Without `which`, the
 * only one that has the fields of `given`. NULL, with the choices as the hint, when it is not one.
 */
struct wf_workflow;
const struct wf_trigger *wf_choose_trigger(struct wf_arena *arena,
                                           const struct wf_workflow *workflow, const char *which,
                                           const struct wf_value *given, struct wf_error *err);

#endif
