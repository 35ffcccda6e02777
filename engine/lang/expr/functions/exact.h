/* Arithmetic on decimals as people write them, so that 0.1 + 0.2 is 0.3. A float counts as written
 * when 15 digits name it. One that needs more came of a division, and is left to binary arithmetic,
 * in which 1 / 3 * 3 is 1. Nothing here keeps state. */
#ifndef WF_LANG_EXPR_FUNCTIONS_EXACT_H
#define WF_LANG_EXPR_FUNCTIONS_EXACT_H

#include "lang/expr/tree.h"

/* units / 10^decimals */
struct wf_exact {
    __int128 units;
    int decimals;
};

bool wf_exact_of(const struct wf_value *number, struct wf_exact *exact);
/* For +, -, * and %. False, with `*left` unchanged, when the result has too many digits. */
bool wf_exact_apply(struct wf_exact *left, enum wf_op op, struct wf_exact right);
bool wf_exact_divide(struct wf_exact left, struct wf_exact right, double *quotient);
/* The nearest double. */
double wf_exact_value(struct wf_exact exact);

#endif
