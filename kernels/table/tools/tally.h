/* The count, exact sum and range of some values. A sum is a decimal, so the order in which threads
 * add to it changes nothing. */
#ifndef WF_TABLE_TOOLS_TALLY_H
#define WF_TABLE_TOOLS_TALLY_H

#include "base/arena.h"
#include "base/error.h"
#include "table/cell/decimal.h"

struct wf_tally {
    struct wf_decimal sum;
    int64_t count, missing; /* rows, and those of them with no value */
    bool has_range;
    struct wf_decimal min, max;
};
/* False, here and below, when the sum has more than 38 digits. */
bool wf_tally_add(struct wf_tally *into, const struct wf_tally *from);
bool wf_sum_too_large(struct wf_error *err);

enum { WF_QUICK_SCALE = 7 }; /* any plain number fits in 64 bits with this many decimals */

/* Most values are added as integers of WF_QUICK_SCALE. */
struct wf_quick_tally {
    int64_t sum, least, most; /* the last two count once `scales` is set */
    int64_t count, missing;
    uint32_t scales; /* a bit for each count of decimals that was added */
};
/* Moves its sum and range to `into`. */
bool wf_quick_tally_fold(struct wf_quick_tally *quick, struct wf_tally *into);

/* The values that a quick tally cannot take. One within the bounds is no new extreme, even for the
 * rounding of doubles. */
struct wf_tally_rest {
    struct wf_tally tally;
    double above, below;
};

/* Ready for use when zeroed. */
struct wf_running_tally {
    struct wf_quick_tally quick;
    struct wf_tally_rest *rest;
};
bool wf_tally_add_to_rest(struct wf_arena *arena, struct wf_running_tally *tally,
                          const struct wf_decimal *value);

/* Adds to the sum and the range, but not to the count. */
static inline bool wf_tally_add_value(struct wf_arena *arena, struct wf_running_tally *tally,
                                      const struct wf_decimal *value) {
    struct wf_quick_tally *quick = &tally->quick;
    const int64_t own = (int64_t)value->units;
    int64_t units, sum;
    if (value->scale > WF_QUICK_SCALE || value->units != own ||
        __builtin_mul_overflow(own, wf_powers_of_ten[WF_QUICK_SCALE - value->scale], &units))
        return wf_tally_add_to_rest(arena, tally, value);
    if (!quick->scales)
        quick->least = quick->most = units;
    quick->scales |= 1U << value->scale;
    if (__builtin_add_overflow(quick->sum, units, &sum))
        return wf_tally_add_to_rest(arena, tally, value) &&
               wf_quick_tally_fold(quick, &tally->rest->tally);
    quick->sum = sum;
    quick->least = units < quick->least ? units : quick->least;
    quick->most = units > quick->most ? units : quick->most;
    return true;
}

#endif
