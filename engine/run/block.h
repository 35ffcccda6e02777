/* The scheduler: runs a block's steps as their edges allow. It keeps a count of unmet edges for
 * each node and a list of ready steps, and knows nothing of what a step does.
 *
 * Invariants:
 * - A step starts at most once, and only when all that it waits for have ended.
 * - A step that waits for a person holds up only those that wait for it.
 * - After a failure no new work starts, and what is in flight finishes. */
#ifndef WF_RUN_BLOCK_H
#define WF_RUN_BLOCK_H

#include "run/scope.h"

/* `*inner` becomes a scope that sees the block's steps. Their results last as long as the arena of
 * `scope`. `result` gets the block's error and flags, and no output. */
enum wf_outcome wf_run_block(const struct wf_scope *scope, const struct wf_block *block,
                             struct wf_scope *inner, struct wf_result *result);

#endif
