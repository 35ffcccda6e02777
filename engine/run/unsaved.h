/* A trigger's run after one that saved nothing finds the same state, and so comes to items that
 * are done. Nobody is there to resume the failed run instead, so this one stands in for that.
 *
 * Where the state picks a loop's items, the same call for the same item is the same work, and gets
 * the earlier result. Where it bears on the calls in another way, as when they are given the cursor
 * itself, they may do more by now, and a person decides. Steps that owe nothing to the state would
 * be done again after a success too. gate/earlier.c finds the calls. */
#ifndef WF_RUN_UNSAVED_H
#define WF_RUN_UNSAVED_H

#include "run/scope.h"

/* Of the outermost scope. Sets its `unsaved`, if there are such runs. */
bool wf_find_unsaved(struct wf_scope *scope, struct wf_error *err);
/* Of a step's own scope, which has `unsaved`. */
void wf_unsaved_enter(struct wf_scope *scope, const struct wf_step *step);

#endif
