/* What the tests of expressions share. */
#ifndef WF_TESTS_EXPR_ROWS_H
#define WF_TESTS_EXPR_ROWS_H

#include "lang/expr/expr.h"
#include "unit.h"

/* `name` is the expression. A fault is written "! MESSAGE" or "! MESSAGE // HINT". */
struct expr_row {
    const char *name, *want;
};

/* Each problem on a line, as "! [the text that it marks] MESSAGE // HINT". */
const char *show_problems(struct wf_arena *arena, const char *text,
                          const struct wf_expr_problems *problems);

/* The JSON of the result, or the fault. A reference reads the field of `scope` with its name. */
const char *show_result(struct wf_arena *arena, const struct wf_expr *expr, const char *scope);
const char *evaluate_text(struct wf_arena *arena, const char *text, const char *scope);

#endif
