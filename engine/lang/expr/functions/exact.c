#include "lang/expr/functions/exact.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* All that a double holds exactly. Dividing by one of them therefore rounds only once. */
static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

bool wf_exact_of(const struct wf_value *number, struct wf_exact *exact) {
    if (number->type == WF_INT) {
        *exact = (struct wf_exact){number->integer, 0};
        return true;
    }
    for (int decimals = 0; decimals < (int)WF_COUNT(powers); decimals++) {
        const double units = rint(number->number * powers[decimals]);
        if (fabs(units) >= 1e15)
            return false;
        if (units / powers[decimals] == number->number) {
            *exact = (struct wf_exact){(int64_t)units, decimals};
            return true;
        }
    }
    return false;
}

static bool fits_double(__int128 units) { return units > -(1LL << 53) && units < 1LL << 53; }

/* Far enough from the end of the type that a sum of two, or ten times one, still fits. */
static bool has_headroom(__int128 units) {
    const __int128 most = (__int128)1 << 122;
    return units > -most && units < most;
}

static bool align(struct wf_exact *a, struct wf_exact *b) {
    struct wf_exact *coarse = a->decimals < b->decimals ? a : b;
    for (; a->decimals != b->decimals && has_headroom(coarse->units); coarse->decimals++)
        coarse->units *= 10;
    return has_headroom(a->units) && has_headroom(b->units);
}

bool wf_exact_apply(struct wf_exact *left, enum wf_op op, struct wf_exact right) {
    struct wf_exact result = *left;
    if (op == WF_OP_MULTIPLY) {
        /* Each is one number's, and so has at most 64 bits. */
        result = (struct wf_exact){result.units * right.units, result.decimals + right.decimals};
    } else if (!align(&result, &right)) {
        return false;
    } else if (op == WF_OP_REMAINDER) {
        result.units %= right.units;
        if (result.units && (result.units < 0) != (right.units < 0))
            result.units += right.units;
    } else {
        result.units += op == WF_OP_ADD ? right.units : -right.units;
    }
    *left = result;
    return true;
}

bool wf_exact_divide(struct wf_exact left, struct wf_exact right, double *quotient) {
    if (!align(&left, &right) || !fits_double(left.units) || !fits_double(right.units))
        return false;
    *quotient = (double)(int64_t)left.units / (double)(int64_t)right.units;
    return true;
}

double wf_exact_value(struct wf_exact exact) {
    if (fits_double(exact.units) && exact.decimals < (int)WF_COUNT(powers))
        return (double)(int64_t)exact.units / powers[exact.decimals];
    const __int128 size = exact.units < 0 ? -exact.units : exact.units;
    const unsigned long long half = 10000000000000000000ULL;
    char text[64];
    snprintf(text, sizeof text, "%s%llu%019llue-%d", exact.units < 0 ? "-" : "",
             (unsigned long long)(size / half), (unsigned long long)(size % half), exact.decimals);
    return strtod(text, NULL);
}
