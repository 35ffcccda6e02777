#include "table/tools/tally.h"

#include <math.h>

static void widen(struct wf_tally *tally, struct wf_decimal least, struct wf_decimal most) {
    if (!tally->has_range || wf_decimal_compare(least, tally->min) < 0)
        tally->min = least;
    if (!tally->has_range || wf_decimal_compare(most, tally->max) > 0)
        tally->max = most;
    tally->has_range = true;
}

bool wf_tally_add(struct wf_tally *into, const struct wf_tally *from) {
    if (from->has_range)
        widen(into, from->min, from->max);
    into->count += from->count;
    into->missing += from->missing;
    return wf_decimal_add(&into->sum, &from->sum);
}

bool wf_sum_too_large(struct wf_error *err) {
    return WF_FAIL(err, WF_ERR_INPUT, "a sum has more than 38 digits, so it cannot be kept exact");
}

bool wf_quick_tally_fold(struct wf_quick_tally *quick, struct wf_tally *into) {
    if (!quick->scales)
        return true;
    const int scale = 31 - __builtin_clz(quick->scales);
    const int64_t unit = wf_powers_of_ten[WF_QUICK_SCALE - scale];
    const struct wf_tally tally = {.sum = {quick->sum / unit, scale},
                                   .has_range = true,
                                   .min = {quick->least, WF_QUICK_SCALE},
                                   .max = {quick->most, WF_QUICK_SCALE}};
    quick->sum = 0;
    return wf_tally_add(into, &tally);
}

bool wf_tally_add_to_rest(struct wf_arena *arena, struct wf_running_tally *tally,
                          const struct wf_decimal *value) {
    const double margin = 1e-14;
    struct wf_tally_rest *rest = tally->rest =
        tally->rest ? tally->rest : WF_NEW(arena, struct wf_tally_rest);
    const int64_t own = (int64_t)value->units;
    const double rough = (double)own / (double)wf_powers_of_ten[value->scale];
    if (value->units != own || rough <= rest->above || rough >= rest->below) {
        widen(&rest->tally, *value, *value);
        const double least = wf_decimal_double(rest->tally.min),
                     most = wf_decimal_double(rest->tally.max);
        rest->above = least + fabs(least) * margin;
        rest->below = most - fabs(most) * margin;
    }
    return wf_decimal_add(&rest->tally.sum, value);
}
