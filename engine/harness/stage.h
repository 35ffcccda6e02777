/* A worker's scratch folder for one call: copies of what its path arguments name, and its
 * artifacts. So no argument can name a file of the worker's own. */
#ifndef WF_HARNESS_STAGE_H
#define WF_HARNESS_STAGE_H

#include "harness/backend.h"
#include "harness/cargo.h"

/* Starts with only its `cargo` set. */
struct wf_stage {
    struct wf_cargo cargo;
    const char *folder, *artifacts;
    struct wf_copy {
        const char *here, *there; /* `there` is the path as the run wrote it */
        const struct wf_value *manifest;
    } * copies; /* the first is the artifacts folder */
    size_t copy_count;
};

/* Fetches the task's paths, and points the passage's arguments at the copies. */
bool wf_stage_set(struct wf_stage *stage, struct wf_passage *passage, const struct wf_value *task,
                  struct wf_error *err);
/* Puts the run's own paths back into all that the tool said. */
void wf_stage_translate(const struct wf_stage *stage, struct wf_reply *reply);
/* Stores what the tool made, and adds `artifacts`, and `changes` if it may make any, to `answer`.
 */
bool wf_stage_collect(const struct wf_stage *stage, bool with_changes,
                      struct wf_object_builder *answer, struct wf_error *err);
void wf_stage_clear(const struct wf_stage *stage);

#endif
