/* An upper bound on a count: a sum of terms such as 3 * len(a) * len(b).
 *
 * No two terms have the same unknowns. A bound is a value, whose terms live in `arena` and may be
 * shared. */
#ifndef WF_EXPLAIN_BOUND_H
#define WF_EXPLAIN_BOUND_H

#include "base/value.h"

/* Zero when zeroed. Immutable. */
struct wf_bound {
    const struct wf_term {
        double factor;
        const char *unknowns; /* "" or " * len(a) * len(b)" */
    } * terms;
    size_t count;
};

struct wf_bound wf_bound_of(struct wf_arena *arena, double number);
struct wf_bound wf_bound_unknown(struct wf_arena *arena, const char *name);
struct wf_bound wf_bound_sum(struct wf_arena *arena, struct wf_bound a, struct wf_bound b);
/* At least each of them. */
struct wf_bound wf_bound_either(struct wf_arena *arena, struct wf_bound a, struct wf_bound b);
struct wf_bound wf_bound_product(struct wf_arena *arena, struct wf_bound a, struct wf_bound b);
struct wf_bound wf_bound_times(struct wf_arena *arena, struct wf_bound a, double factor);

/* {formula, max}. `cap` is a further limit, or negative; `max` is null when nothing gives a number.
 */
const struct wf_value *wf_bound_value(struct wf_arena *arena, struct wf_bound bound, double cap);

#endif
