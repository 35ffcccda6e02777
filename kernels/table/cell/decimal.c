#include "table/cell/decimal.h"

#include "base/buf.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

const int64_t wf_powers_of_ten[WF_MAX_SCALE + 1] = {1,
                                                    10,
                                                    100,
                                                    1000,
                                                    10000,
                                                    100000,
                                                    1000000,
                                                    10000000,
                                                    100000000,
                                                    1000000000,
                                                    10000000000,
                                                    100000000000,
                                                    1000000000000,
                                                    10000000000000,
                                                    100000000000000,
                                                    1000000000000000,
                                                    10000000000000000,
                                                    100000000000000000,
                                                    1000000000000000000};

static __int128 divide_rounding(__int128 units, __int128 divisor) {
    const __int128 rest = units % divisor, size = rest < 0 ? -rest : rest;
    return units / divisor + (size < divisor - size ? 0 : units < 0 ? -1 : 1);
}

bool wf_decimal_make(__int128 units, int scale, struct wf_decimal *out) {
    for (; scale < 0; scale++)
        if (__builtin_mul_overflow(units, 10, &units))
            return false;
    if (scale > WF_MAX_SCALE) {
        for (; scale > WF_MAX_SCALE + 1; scale--)
            units /= 10;
        units = divide_rounding(units, 10);
        scale = WF_MAX_SCALE;
    }
    *out = (struct wf_decimal){units, scale};
    return true;
}

bool wf_decimal_multiply(struct wf_decimal *product, const struct wf_decimal *factor) {
    __int128 units;
    return !__builtin_mul_overflow(product->units, factor->units, &units) &&
           wf_decimal_make(units, product->scale + factor->scale, product);
}

bool wf_decimal_add_any(struct wf_decimal *sum, const struct wf_decimal *term) {
    const int scale = sum->scale > term->scale ? sum->scale : term->scale;
    __int128 left, right;
    if (__builtin_mul_overflow(sum->units, wf_powers_of_ten[scale - sum->scale], &left) ||
        __builtin_mul_overflow(term->units, wf_powers_of_ten[scale - term->scale], &right) ||
        __builtin_add_overflow(left, right, &left))
        return false;
    *sum = (struct wf_decimal){left, scale};
    return true;
}

int wf_decimal_compare(struct wf_decimal a, struct wf_decimal b) {
    /* One that overflows at the other's scale lies further from zero. */
    __int128 left = a.units, right = b.units;
    if (a.scale < b.scale &&
        __builtin_mul_overflow(a.units, wf_powers_of_ten[b.scale - a.scale], &left))
        return a.units < 0 ? -1 : 1;
    if (b.scale < a.scale &&
        __builtin_mul_overflow(b.units, wf_powers_of_ten[a.scale - b.scale], &right))
        return b.units < 0 ? 1 : -1;
    return (left > right) - (left < right);
}

struct wf_decimal wf_decimal_round(struct wf_decimal number, int scale) {
    if (number.scale <= scale)
        return number;
    return (struct wf_decimal){
        divide_rounding(number.units, wf_powers_of_ten[number.scale - scale]), scale};
}

struct wf_decimal wf_decimal_reduce(struct wf_decimal number) {
    for (; number.scale > 0 && number.units % 10 == 0; number.scale--)
        number.units /= 10;
    return number;
}

struct wf_decimal wf_decimal_divide(struct wf_decimal sum, int64_t count, int extra) {
    __int128 larger;
    for (; extra > 0 && sum.scale < WF_MAX_SCALE; extra--) {
        if (__builtin_mul_overflow(sum.units, 10, &larger))
            break;
        sum = (struct wf_decimal){larger, sum.scale + 1};
    }
    return (struct wf_decimal){divide_rounding(sum.units, count), sum.scale};
}

bool wf_decimal_of_double(double number, struct wf_decimal *out) {
    if (!isfinite(number))
        return false;
    /* Half of the 15th digit is more than 5e-16 of a number, and multiplying errs by 1.2e-16. */
    const double scaled = number * 1e4;
    const int64_t nearest = fabs(number) < 1e11 ? (int64_t)(scaled + copysign(0.5, scaled)) : 0;
    if (fabs(scaled - (double)nearest) <= fabs(scaled) * 3.7e-16 && fabs(number) < 1e11) {
        *out = (struct wf_decimal){nearest, 4};
        return true;
    }
    char text[32]; /* d.dddddddddddddde+XX */
    snprintf(text, sizeof text, "%.14e", fabs(number));
    text[1] = text[0];
    text[16] = '\0';
    const int64_t units = strtoll(text + 1, NULL, 10);
    if (!wf_decimal_make(number < 0 ? -units : units, 14 - (int)strtol(text + 17, NULL, 10), out))
        return false;
    *out = wf_decimal_reduce(*out);
    return true;
}

double wf_decimal_double_any(struct wf_decimal number) {
    char buffer[WF_DECIMAL_TEXT];
    return strtod(wf_decimal_text(number, buffer).ptr, NULL);
}

struct wf_str wf_decimal_text(struct wf_decimal number, char buffer[WF_DECIMAL_TEXT]) {
    unsigned __int128 rest = (unsigned __int128)number.units;
    if (number.units < 0)
        rest = -rest;
    char *const end = buffer + WF_DECIMAL_TEXT - 1;
    char *at = end;
    *at = '\0';
    for (int place = 0; rest || place <= number.scale; place++) {
        if (place && place == number.scale)
            *--at = '.';
        const unsigned __int128 tens = rest >> 64 ? rest / 10 : (uint64_t)rest / 10;
        *--at = (char)('0' + (rest - tens * 10));
        rest = tens;
    }
    if (number.units < 0)
        *--at = '-';
    return (struct wf_str){at, (size_t)(end - at)};
}

const struct wf_value *wf_decimal_value(struct wf_arena *arena, struct wf_decimal number) {
    number = wf_decimal_reduce(number);
    if (number.scale == 0 && number.units == (int64_t)number.units)
        return wf_int(arena, (int64_t)number.units);
    return wf_float(arena, wf_decimal_double(number));
}

const char *wf_decimal_pretty(struct wf_arena *arena, struct wf_decimal number) {
    char buffer[WF_DECIMAL_TEXT];
    const struct wf_str text = wf_decimal_text(number, buffer);
    const size_t whole = strcspn(text.ptr, "."), first = text.ptr[0] == '-';
    struct wf_buf out = {0};
    for (size_t i = 0; i < text.len; i++) {
        if (i > first && i < whole && (whole - i) % 3 == 0)
            wf_buf_putc(&out, ',');
        wf_buf_putc(&out, text.ptr[i]);
    }
    return wf_buf_finish(&out, arena);
}
