/* Computes what goes over `calls(...)` without reading through the history; private to lang/expr.
 *
 * A call that has succeeded never changes. So it is filed once, under the keys that the expression
 * tests with `==`, and tallied once for each set of outside values that the expression reads. Open
 * calls are read each time.
 *
 * The functions' own bodies are run, on a part of the list, and whatever fails there is left to
 * plain evaluation. So each result is the same as without this, and so is each error, but for one
 * that only a call outside the keys or the window of time would have caused. */
#ifndef WF_LANG_EXPR_FOLD_FOLD_H
#define WF_LANG_EXPR_FOLD_FOLD_H

#include "lang/expr/evaluator.h"

/* Whether it gives the calls, or what is made of each of them by itself. */
bool wf_lists_calls(const struct wf_expr_node *node);

/* NULL, with no error, where the node is to be evaluated plainly. Of a path it gives what the first
 * key reads. */
const struct wf_value *wf_fold(struct wf_evaluator *e, const struct wf_expr_node *node,
                               bool lenient);

#endif
