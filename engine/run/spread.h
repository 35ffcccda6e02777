/* Which steps' values follow from some origin, such as a failure or the state: those that read it,
 * those that read them, and so on. It goes by the references alone, and into groups but not skills.
 */
#ifndef WF_RUN_SPREAD_H
#define WF_RUN_SPREAD_H

#include "base/map.h"
#include "lang/program/workflow.h"

struct wf_spread {
    bool (*is_origin)(const void *context, const struct wf_ref *ref);
    const void *context;
    bool stops_at_calls; /* it passes only through the steps that compute */
    struct wf_map steps; /* that follow; starts as {.arena = arena} */
};

void wf_spread_through(struct wf_spread *spread, const struct wf_block *block);
bool wf_spread_has(const struct wf_spread *spread, const struct wf_step *step);
/* Accepts NULL. */
bool wf_spread_reaches(const struct wf_spread *spread, const struct wf_template *template);

#endif
