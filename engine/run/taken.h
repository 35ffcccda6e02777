/* Which events a wait must pass over. An event ends the waits that stand side by side, in branches
 * or in the items of a loop, but never two of which one comes after the other. The graph says which
 * does, so the order of threads has no part in it. */
#ifndef WF_RUN_TAKEN_H
#define WF_RUN_TAKEN_H

#include "run/scope.h"

/* The ids of the signals that the waits before the scope's step have taken; NULL on a fault. With
 * `own`, also those that it took itself under a fingerprint that does not start so. */
const struct wf_value *wf_taken_before(const struct wf_scope *scope, const char *own,
                                       struct wf_error *err);

#endif
