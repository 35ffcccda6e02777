/* What the operators take and give. */
#include "base/calendar.h"
#include "lang/expr/functions/exact.h"
#include "lang/expr/functions/functions.h"

#include <math.h>

bool wf_can_build(enum wf_type type, size_t size, struct wf_error *err) {
    const bool is_text = type == WF_STRING;
    if (size <= (is_text ? WF_EXPR_MAX_TEXT : WF_EXPR_MAX_ITEMS))
        return wf_memory_allows(is_text ? size : size * sizeof(void *)) || wf_memory_refuse(err);
    wf_error_set(err, WF_ERR_EXPRESSION, "%s",
                 is_text ? "the text would be longer than 64 MiB"
                         : "the list would have more than 10 million items");
    wf_error_hint(err, "keep large data in a file, and pass its path");
    return false;
}

struct wf_fault wf_fault_overflow(void) {
    return (struct wf_fault){"the result does not fit in 64 bits", NULL};
}

const struct wf_value *wf_keys_of(struct wf_arena *arena, const struct wf_value *object) {
    struct wf_list_builder keys = {.arena = arena};
    for (size_t i = 0; i < object->count; i++)
        wf_list_add(&keys, wf_string_borrowed(arena, object->members[i].key));
    return wf_list_done(&keys);
}

struct wf_fault wf_fault_missing(struct wf_arena *arena, const char *owner, const char *name,
                                 const struct wf_value *object) {
    static const char way_out[] = "if it may be missing, give a default with '\?\?'";
    struct wf_fault fault = wf_fault_no_field(arena, owner, name, wf_keys_of(arena, object));
    fault.hint = fault.hint ? wf_format(arena, "%s (%s)", fault.hint, way_out) : way_out;
    return fault;
}

unsigned wf_op_types(enum wf_op op, unsigned left, unsigned right) {
    const bool numbers = (left & WF_T_NUMBER) && (right & WF_T_NUMBER);
    if (op == WF_OP_EQUAL || op == WF_OP_UNEQUAL)
        return WF_T_BOOL;
    if (op == WF_OP_IN)
        return (right & WF_T_LIST) ||
                       ((left & WF_T_STRING) && (right & (WF_T_STRING | WF_T_OBJECT)))
                   ? WF_T_BOOL
                   : 0;
    if (op < WF_OP_ADD)
        return numbers || (left & right & WF_T_STRING) ? WF_T_BOOL : 0;
    unsigned types = op == WF_OP_ADD ? left & right & (WF_T_STRING | WF_T_LIST) : 0;
    if (numbers)
        types |= ((left | right) & WF_T_FLOAT) || op == WF_OP_DIVIDE ? WF_T_NUMBER : WF_T_INT;
    return types;
}

static bool is_in(const struct wf_value *part, const struct wf_value *whole) {
    if (whole->type == WF_LIST)
        return wf_list_has(whole, part);
    if (whole->type == WF_OBJECT)
        return wf_get_n(whole, part->string) != NULL;
    return memmem(whole->string.ptr, whole->string.len, part->string.ptr, part->string.len) != NULL;
}

int wf_order(const struct wf_value *a, const struct wf_value *b) {
    struct wf_time first, second;
    if (a->type != WF_STRING || b->type != WF_STRING || !wf_time_read(a->string, &first) ||
        !wf_time_read(b->string, &second))
        return wf_value_compare(a, b);
    /* A date is its midnight on the clock of the time that it is held against. */
    first.seconds -= first.has_clock ? 0 : second.offset;
    second.seconds -= second.has_clock ? 0 : first.offset;
    if (first.seconds != second.seconds)
        return first.seconds < second.seconds ? -1 : 1;
    return first.nanoseconds - second.nanoseconds;
}

static bool compare(enum wf_op op, const struct wf_value *left, const struct wf_value *right) {
    const int order = op <= WF_OP_UNEQUAL ? wf_value_compare(left, right) : wf_order(left, right);
    switch (op) {
    case WF_OP_EQUAL:
        return order == 0;
    case WF_OP_UNEQUAL:
        return order != 0;
    case WF_OP_AT_MOST:
        return order <= 0;
    case WF_OP_AT_LEAST:
        return order >= 0;
    case WF_OP_LESS:
        return order < 0;
    default:
        return order > 0;
    }
}

/* NULL on overflow. A remainder has the sign of the divisor. */
static const struct wf_value *on_integers(struct wf_arena *arena, enum wf_op op, int64_t a,
                                          int64_t b) {
    int64_t result;
    switch (op) {
    case WF_OP_ADD:
        return __builtin_add_overflow(a, b, &result) ? NULL : wf_int(arena, result);
    case WF_OP_SUBTRACT:
        return __builtin_sub_overflow(a, b, &result) ? NULL : wf_int(arena, result);
    case WF_OP_MULTIPLY:
        return __builtin_mul_overflow(a, b, &result) ? NULL : wf_int(arena, result);
    case WF_OP_DIVIDE:
        if (b == -1)
            return a == INT64_MIN ? NULL : wf_int(arena, -a);
        return a % b ? wf_float(arena, (double)a / (double)b) : wf_int(arena, a / b);
    default:
        result = b == -1 ? 0 : a % b;
        return wf_int(arena, result && (result < 0) != (b < 0) ? result + b : result);
    }
}

static double on_floats(enum wf_op op, const struct wf_value *left, const struct wf_value *right) {
    struct wf_exact exact, other;
    if (wf_exact_of(left, &exact) && wf_exact_of(right, &other)) {
        double quotient;
        if (op == WF_OP_DIVIDE && wf_exact_divide(exact, other, &quotient))
            return quotient;
        if (op != WF_OP_DIVIDE && wf_exact_apply(&exact, op, other))
            return wf_exact_value(exact);
    }
    const double a = wf_number(left, 0), b = wf_number(right, 0);
    switch (op) {
    case WF_OP_ADD:
        return a + b;
    case WF_OP_SUBTRACT:
        return a - b;
    case WF_OP_MULTIPLY:
        return a * b;
    case WF_OP_DIVIDE:
        return a / b;
    default: {
        const double rest = fmod(a, b);
        return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
    }
    }
}

const struct wf_value *wf_op_apply(struct wf_arena *arena, enum wf_op op,
                                   const struct wf_value *left, const struct wf_value *right,
                                   struct wf_fault *fault) {
    if (op < WF_OP_ADD)
        return wf_bool(op == WF_OP_IN ? is_in(left, right) : compare(op, left, right));
    if (op >= WF_OP_DIVIDE && wf_number(right, 0) == 0) {
        *fault = (struct wf_fault){"division by zero", "guard it, as in if(n == 0, 0, total / n)"};
        return NULL;
    }
    /* Adding zero turns -0.0 into 0.0. */
    const struct wf_value *result = left->type == WF_INT && right->type == WF_INT
                                        ? on_integers(arena, op, left->integer, right->integer)
                                        : wf_float(arena, on_floats(op, left, right) + 0.0);
    if (!wf_is_nothing(result))
        return result;
    *fault = wf_fault_overflow();
    return NULL;
}

const struct wf_value *wf_op_concatenate(struct wf_arena *arena,
                                         const struct wf_value *const *parts, size_t count,
                                         struct wf_error *err) {
    const bool is_text = parts[0]->type == WF_STRING;
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += is_text ? parts[i]->string.len : parts[i]->count;
    if (!wf_can_build(parts[0]->type, total, err))
        return NULL;
    if (!is_text)
        return wf_list_join(arena, parts, count);
    char *bytes = wf_arena_reserve(arena, total + 1), *end = bytes;
    for (size_t i = 0; i < count; i++)
        end = mempcpy(end, parts[i]->string.ptr, parts[i]->string.len);
    *end = '\0';
    return wf_string_borrowed(arena, (struct wf_str){bytes, total});
}
