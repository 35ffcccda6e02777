/* A workflow's graph, as `wfrun graph` and the web page draw it.
 *
 * Skills stay folded. The value lives in `arena`. */
#ifndef WF_EXPLAIN_SKETCH_H
#define WF_EXPLAIN_SKETCH_H

#include "lang/program/workflow.h"

enum { WF_MAX_SKETCHED_STEPS = 5000 }; /* of one block */

/* {workflow, steps, finally}. A step is {id, kind, tool?, tools?, risk, model, marks, after,
 * steps?} and follows those that it waits for. `after` leaves out what is implied by the other
 * edges. NULL, with a WF_ERR_LIMIT, for too large a block. */
const struct wf_value *wf_sketch(struct wf_arena *arena, const struct wf_workflow *workflow,
                                 struct wf_error *err);

/* [{kind, name, timezone?, verified?, when?}], which a sketch has as `triggers`; NULL for none. */
const struct wf_value *wf_sketch_triggers(struct wf_arena *arena,
                                          const struct wf_workflow *workflow);

#endif
