#include "lang/schema/decimal.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

struct wf_digits wf_digits_of(const struct wf_value *number) {
    struct wf_digits decimal = {0};
    if (number->type == WF_INT) {
        const uint64_t bits = (uint64_t)number->integer;
        decimal.digits = number->integer < 0 ? -bits : bits;
    } else {
        char text[32];
        int decimals = 13;
        do
            snprintf(text, sizeof text, "%.*e", ++decimals, fabs(number->number));
        while (decimals < 16 && strtod(text, NULL) != fabs(number->number));
        const char *at = text;
        for (; *at != 'e'; at++)
            if (*at >= '0' && *at <= '9')
                decimal.digits = decimal.digits * 10 + (uint64_t)(*at - '0');
        decimal.exponent = (int)strtol(at + 1, NULL, 10) - decimals;
    }
    for (; decimal.digits && decimal.digits % 10 == 0; decimal.digits /= 10)
        decimal.exponent++;
    return decimal;
}

const struct wf_value *wf_read_decimal(struct wf_arena *arena, const char *text) {
    if (!*text || text[strspn(text, "0123456789+-.eE")])
        return NULL;
    char *end;
    errno = 0;
    const int64_t integer = strtoll(text, &end, 10);
    if (!*end)
        return errno ? NULL : wf_int(arena, integer);
    const double number = strtod(text, &end);
    return *end || !isfinite(number) ? NULL : wf_float(arena, number);
}
