/* Exact decimal numbers, for money. Digits past the 18th decimal are rounded away. They are plain
 * values, and arithmetic that would overflow fails rather than wrap. */
#ifndef WF_TABLE_CELL_DECIMAL_H
#define WF_TABLE_CELL_DECIMAL_H

#include "base/value.h"

enum { WF_MAX_SCALE = 18, WF_DECIMAL_TEXT = 48 };

/* units / 10^scale. Zero when zeroed. */
struct wf_decimal {
    __int128 units;
    int scale;
};

extern const int64_t wf_powers_of_ten[WF_MAX_SCALE + 1];

/* These three are false when the result has more than 38 digits. `scale` may be any number. */
bool wf_decimal_make(__int128 units, int scale, struct wf_decimal *out);
bool wf_decimal_multiply(struct wf_decimal *product, const struct wf_decimal *factor);
bool wf_decimal_add_any(struct wf_decimal *sum, const struct wf_decimal *term);

static inline bool wf_decimal_add(struct wf_decimal *sum, const struct wf_decimal *term) {
    if (term->scale > sum->scale || term->units != (int64_t)term->units)
        return wf_decimal_add_any(sum, term);
    const __int128 units =
        (__int128)(int64_t)term->units * wf_powers_of_ten[sum->scale - term->scale];
    return !__builtin_add_overflow(sum->units, units, &sum->units);
}

/* Below zero when `a` is less, as strcmp is. */
int wf_decimal_compare(struct wf_decimal a, struct wf_decimal b);

/* Half away from zero. A number with fewer decimals stays as it is. */
struct wf_decimal wf_decimal_round(struct wf_decimal number, int scale);
/* Without trailing zeros, so that equal numbers are spelt alike. */
struct wf_decimal wf_decimal_reduce(struct wf_decimal number);
/* To `extra` more decimals than `sum` has, where they fit. `count` is above zero. */
struct wf_decimal wf_decimal_divide(struct wf_decimal sum, int64_t count, int extra);

/* Its first 15 significant digits, which is all that a double is sure of. */
bool wf_decimal_of_double(double number, struct wf_decimal *out);
double wf_decimal_double_any(struct wf_decimal number);
static inline double wf_decimal_double(struct wf_decimal number) {
    const int64_t exact = (int64_t)1 << 53;
    if (number.units > -exact && number.units < exact) /* one division of exact numbers */
        return (double)(int64_t)number.units / (double)wf_powers_of_ten[number.scale];
    return wf_decimal_double_any(number);
}
struct wf_str wf_decimal_text(struct wf_decimal number, char buffer[WF_DECIMAL_TEXT]);
/* An integer where it is one, else the nearest double. */
const struct wf_value *wf_decimal_value(struct wf_arena *arena, struct wf_decimal number);
/* For people: "1,234.50". */
const char *wf_decimal_pretty(struct wf_arena *arena, struct wf_decimal number);

#endif
