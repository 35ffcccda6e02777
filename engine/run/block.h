/* The scheduler: runs a block's steps as their edges allow. */
#ifndef WF_RUN_BLOCK_H
#define WF_RUN_BLOCK_H

#include "run/scope.h"

/* `*inner` becomes a scope that sees the block's steps. Their results last as long as the arena of
 * `scope`. `result` gets the block's error and flags, and no output. */
enum wf_outcome wf_run_block(const struct wf_scope *scope, const struct wf_block *block,
                             struct wf_scope *inner, struct wf_result *result);

#endif
