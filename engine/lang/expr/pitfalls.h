/* The places where a rule's condition may come to null, and hold for that reason alone. What is
 * found lives in the arena. */
#ifndef WF_LANG_EXPR_PITFALLS_H
#define WF_LANG_EXPR_PITFALLS_H

#include "lang/expr/expr.h"

struct wf_pitfall {
    enum wf_pitfall_kind {
        /* It reads an argument with no `??`, and never asks which tool the call is of. */
        WF_PITFALL_ARGUMENT,
        /* It requires that a field of a call that it searched for is not some value. */
        WF_PITFALL_UNFOUND,
        /* It counts, sums or rules out calls by their `output`, which one in flight lacks. */
        WF_PITFALL_OUTPUT,
    } kind;
    const struct wf_ref *calls; /* that it comes of; NULL for the call that is judged */
    const char *text;           /* the name, or the field as written */
};

struct wf_pitfalls {
    struct wf_pitfall *items;
    size_t count;
};

struct wf_pitfalls wf_expr_pitfalls(struct wf_arena *arena, const struct wf_expr *condition);

#endif
