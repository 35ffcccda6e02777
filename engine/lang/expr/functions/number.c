#include "base/json.h"
#include "lang/expr/functions/exact.h"
#include "lang/expr/functions/functions.h"
#include "lang/schema/decimal.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { MOST_DECIMALS = 20, MOST_WHOLE_DIGITS = 309 };

/* A number's size in decimal digits, the last `decimals` of them after the point. */
struct rounded {
    char digits[MOST_WHOLE_DIGITS + MOST_DECIMALS + 2];
    bool negative;
};

/* Rounds the decimal spelling, not the binary value: 2.675 gives 2.68, as it does on paper. */
static struct rounded round_decimal(const struct wf_value *number, int decimals) {
    char source[32];
    const struct wf_digits decimal = wf_digits_of(number);
    const int known = snprintf(source, sizeof source, "%" PRIu64, decimal.digits);
    const int whole = decimal.digits ? known + decimal.exponent : 1;
    const int count = 1 + (whole > 0 ? whole : 0) + decimals, next = whole + decimals;
    struct rounded result = {0};
    bool carry = next >= 0 && next < known && source[next] >= '5', nonzero = false;
    for (int i = count - 1, from = next - 1; i >= 0; i--, from--) {
        const int digit = (from >= 0 && from < known ? source[from] - '0' : 0) + carry;
        carry = digit == 10;
        nonzero |= digit != 0;
        result.digits[i] = (char)('0' + digit % 10);
    }
    if (result.digits[0] == '0' && count > decimals + 1)
        memmove(result.digits, result.digits + 1, (size_t)count);
    result.negative = nonzero && wf_number(number, 0) < 0;
    return result;
}

/* -1 after a failure. */
static int decimals_of(const struct wf_call *call) {
    const int64_t decimals = call->count > 1 ? call->args[1]->integer : 0;
    if (decimals >= 0 && decimals <= MOST_DECIMALS)
        return (int)decimals;
    wf_call_fail(call, "digits must be from 0 to %d, not %" PRId64, MOST_DECIMALS, decimals);
    return -1;
}

static const struct wf_value *to_integer(const struct wf_call *call, double (*whole)(double)) {
    if (call->args[0]->type == WF_INT)
        return call->args[0];
    int64_t integer;
    if (!wf_as_integer(wf_float(call->arena, whole(call->args[0]->number)), &integer))
        return wf_call_fault(call, wf_fault_overflow());
    return wf_int(call->arena, integer);
}

const struct wf_value *wf_fn_floor(const struct wf_call *call) { return to_integer(call, floor); }

const struct wf_value *wf_fn_ceil(const struct wf_call *call) { return to_integer(call, ceil); }

const struct wf_value *wf_fn_round(const struct wf_call *call) {
    const int decimals = decimals_of(call);
    if (decimals < 0)
        return NULL;
    if (decimals == 0 || call->args[0]->type == WF_INT)
        return to_integer(call, round);
    const struct rounded rounded = round_decimal(call->args[0], decimals);
    return wf_read_decimal(
        call->arena,
        wf_format(call->arena, "%s%se-%d", rounded.negative ? "-" : "", rounded.digits, decimals));
}

const struct wf_value *wf_fn_fixed(const struct wf_call *call) {
    const int decimals = decimals_of(call);
    if (decimals < 0)
        return NULL;
    const struct rounded rounded = round_decimal(call->args[0], decimals);
    const int whole = (int)strlen(rounded.digits) - decimals;
    struct wf_buf out = {0};
    if (rounded.negative)
        wf_buf_putc(&out, '-');
    for (int i = 0; i < whole + decimals; i++) {
        if (i == whole)
            wf_buf_putc(&out, '.');
        else if (i > 0 && i < whole && (whole - i) % 3 == 0)
            wf_buf_putc(&out, ',');
        wf_buf_putc(&out, rounded.digits[i]);
    }
    return wf_call_text(call, &out);
}

const struct wf_value *wf_fn_abs(const struct wf_call *call) {
    const struct wf_value *number = call->args[0];
    if (number->type == WF_FLOAT)
        return wf_float(call->arena, fabs(number->number));
    if (number->integer == INT64_MIN)
        return wf_call_fault(call, wf_fault_overflow());
    return wf_int(call->arena, imaxabs(number->integer));
}

const struct wf_value *wf_fn_sum(const struct wf_call *call) {
    const struct wf_value *list = call->args[0];
    struct wf_exact written = {0};
    long double rest = 0; /* of what is no decimal as people write them */
    bool any_float = false;
    for (size_t i = 0; i < list->count; i++) {
        struct wf_exact item;
        any_float |= list->items[i]->type == WF_FLOAT;
        if (!wf_exact_of(list->items[i], &item) || !wf_exact_apply(&written, WF_OP_ADD, item))
            rest += wf_exact_number(list->items[i]);
    }
    const double total = (double)(rest + wf_exact_value(written));
    if (any_float ? !isfinite(total) : written.units < INT64_MIN || written.units > INT64_MAX)
        return wf_call_fault(call, wf_fault_overflow());
    return any_float ? wf_float(call->arena, total) : wf_int(call->arena, (int64_t)written.units);
}

const struct wf_value *wf_fn_number(const struct wf_call *call) {
    const struct wf_value *given = call->args[0];
    if (given->type != WF_STRING)
        return given;
    const struct wf_str text = wf_str_trim(given->string);
    const struct wf_value *number =
        memchr(text.ptr, '\0', text.len)
            ? NULL
            : wf_read_decimal(call->arena, wf_strndup(call->arena, text.ptr, text.len));
    if (number)
        return number;
    const char *message = wf_format(call->arena, "%s is not a plain number of 64 bits",
                                    wf_json_brief(call->arena, given, 60));
    return wf_call_fault(call,
                         (struct wf_fault){message, "numbers(text) finds the numbers in a text"});
}
