/* The real values of a parameter, to offer to a model: see `choices` in SPEC.md.
 *
 * Invariants:
 * - A lookup never fails a step, never waits for a person, and opens no path to other calls.
 * - No replay needs it. Call it only just before a model is really asked, and keep what it gives
 *   out of whatever an answer is known by. */
#ifndef WF_RUN_CHOICES_H
#define WF_RUN_CHOICES_H

#include "run/scope.h"

/* `call` has the author's part and the arguments that are known so far. `*values` is a list, maybe
 * empty, of what the gate would accept from a model for `param`, or for its items if it is a list;
 * or NULL when that cannot be found out. Equal lookups under one key share a call, until `occasion`
 * differs. Returns WF_DONE or WF_STOPPED. */
enum wf_outcome wf_find_choices(const struct wf_scope *scope, const struct wf_tool_call *call,
                                const struct wf_param *param, int64_t occasion,
                                const struct wf_value **values);

#endif
