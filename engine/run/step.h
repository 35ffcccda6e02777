/* What every kind of step shares, from the outside in: skipping, `for_each` (items.c), `when`,
 * `repeat` (rounds.h), then `retry` and checks (tries.h) around the kind's own runner. */
#ifndef WF_RUN_STEP_H
#define WF_RUN_STEP_H

#include "run/scope.h"

/* `scope` is that of the step's block. It reports the step's start and end. */
enum wf_outcome wf_run_step(const struct wf_scope *scope, const struct wf_step *step,
                            struct wf_result *result);

/* The step once: itself, or one item of its `for_each`. */
enum wf_outcome wf_run_once(const struct wf_scope *scope, const struct wf_step *step,
                            struct wf_result *result);
enum wf_outcome wf_run_items(const struct wf_scope *scope, const struct wf_step *step,
                             struct wf_result *result);

/* It makes no call and asks nobody. */
bool wf_step_is_pure(const struct wf_step *step);
/* Whether the scheduler may hand out another step or item. */
bool wf_may_start_more(const struct wf_scope *scope);

/* Each is in steps/ or in agent/. */
#define WF_KIND(ID, name) wf_step_runner wf_run_##name;
#include "lang/program/kinds.def"

#endif
