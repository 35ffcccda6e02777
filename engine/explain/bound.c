#include "explain/bound.h"

#include "base/buf.h"

#include <math.h>

/* Up to here a double counts exactly. */
static const double largest_exact = 9007199254740992.0;

static struct wf_bound one_term(struct wf_arena *arena, double factor, const char *unknowns) {
    struct wf_term *term = WF_NEW(arena, struct wf_term);
    *term = (struct wf_term){factor, unknowns};
    return (struct wf_bound){term, factor > 0};
}

struct wf_bound wf_bound_of(struct wf_arena *arena, double number) {
    return one_term(arena, number, "");
}

struct wf_bound wf_bound_unknown(struct wf_arena *arena, const char *name) {
    return one_term(arena, 1, wf_format(arena, " * %s", name));
}

static struct wf_bound combine(struct wf_arena *arena, struct wf_bound a, struct wf_bound b,
                               bool adds) {
    if (!a.count || !b.count)
        return a.count ? a : b;
    struct wf_term *terms = WF_NEW_ARRAY(arena, struct wf_term, a.count + b.count);
    memcpy(terms, a.terms, a.count * sizeof *terms);
    size_t count = a.count;
    for (size_t i = 0; i < b.count; i++) {
        size_t at = 0;
        while (at < count && strcmp(terms[at].unknowns, b.terms[i].unknowns) != 0)
            at++;
        count += at == count;
        terms[at] = (struct wf_term){adds ? terms[at].factor + b.terms[i].factor
                                          : fmax(terms[at].factor, b.terms[i].factor),
                                     b.terms[i].unknowns};
    }
    return (struct wf_bound){terms, count};
}

struct wf_bound wf_bound_sum(struct wf_arena *arena, struct wf_bound a, struct wf_bound b) {
    return combine(arena, a, b, true);
}

struct wf_bound wf_bound_either(struct wf_arena *arena, struct wf_bound a, struct wf_bound b) {
    return combine(arena, a, b, false);
}

struct wf_bound wf_bound_product(struct wf_arena *arena, struct wf_bound a, struct wf_bound b) {
    struct wf_bound product = {0};
    for (size_t i = 0; i < a.count; i++)
        for (size_t k = 0; k < b.count; k++)
            product = wf_bound_sum(
                arena, product,
                one_term(arena, a.terms[i].factor * b.terms[k].factor,
                         wf_format(arena, "%s%s", a.terms[i].unknowns, b.terms[k].unknowns)));
    return product;
}

struct wf_bound wf_bound_times(struct wf_arena *arena, struct wf_bound a, double factor) {
    return wf_bound_product(arena, a, wf_bound_of(arena, factor));
}

const struct wf_value *wf_bound_value(struct wf_arena *arena, struct wf_bound bound, double cap) {
    struct wf_buf formula = {0};
    double most = 0;
    for (size_t i = 0; i < bound.count; i++) {
        const struct wf_term *term = &bound.terms[i];
        wf_buf_puts(&formula, i ? " + " : "");
        if (term->factor == 1 && term->unknowns[0])
            wf_buf_puts(&formula, term->unknowns + strlen(" * "));
        else
            wf_buf_printf(&formula, "%.16g%s", term->factor, term->unknowns);
        most += term->unknowns[0] ? INFINITY : term->factor;
    }
    wf_buf_puts(&formula, bound.count ? "" : "0");
    most = cap >= 0 ? fmin(most, cap) : most;
    return WF_OBJECT_OF(
        arena, {"formula", wf_string(arena, wf_buf_finish(&formula, arena))},
        {"max", most <= largest_exact ? wf_int(arena, (int64_t)most) : wf_float(arena, most)});
}
