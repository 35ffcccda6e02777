/* Functions that are run on each item of a list; private to this folder.
 *
 * The function of map, filter and their like is a loop, and loops nest. A level counts the loops
 * around a place, from 0 outside them all. A node's own level is that of the innermost loop whose
 * item it reads. Where that is further out than the node stands, its value is kept for as long as
 * that item is, and a list that is searched again and again gets an index. So a join of two lists
 * costs about their lengths, and not the product. Nothing here changes a result, but that an
 * index passes over items on which another part of the function might have failed. */
#ifndef WF_LANG_EXPR_LOOPS_H
#define WF_LANG_EXPR_LOOPS_H

#include "lang/expr/tree.h"

struct wf_call;
struct wf_evaluator;

/* plan.c. Sets each node's `level`, `kept`, `index`, `sought` and `argument`. */
void wf_plan_loops(struct wf_arena *arena, struct wf_expr *expr);

/* loops.c. Each gives NULL or false on failure. */
/* What the function of `call` gives for each item of `list`. */
const struct wf_value *wf_loop_map(struct wf_evaluator *e, const struct wf_expr_node *call,
                                   const struct wf_value *list, bool lenient);

/* The same for `part`, which is something in its body. */
const struct wf_value *wf_loop_map_part(struct wf_evaluator *e, const struct wf_expr_node *call,
                                        const struct wf_value *list,
                                        const struct wf_expr_node *part, bool lenient);

/* A search for the items of which the function of a call is true. */
struct wf_search {
    bool for_false; /* of which it is not, instead */
    bool backwards;
    bool stops_at_first;
    struct wf_list_builder *items; /* gets them; or NULL */
    size_t count;                  /* set by the search, as is the next */
    const struct wf_value *last;
};
bool wf_loop_search(struct wf_evaluator *e, const struct wf_expr_node *call,
                    const struct wf_value *list, bool lenient, struct wf_search *search);

/* The positions that a search has to try, in rising order. */
struct wf_candidates {
    const size_t *positions; /* NULL for all */
    size_t count;
};
/* Whether the list of `node` has an index, and so has been read through before. */
bool wf_loop_has_index(const struct wf_evaluator *e, const struct wf_expr_node *node);
/* For where(list, field, sought), which is `call`. */
struct wf_candidates wf_loop_where(const struct wf_call *call);

/* For `part in list`, which is `node`. */
const struct wf_value *wf_loop_contains(struct wf_evaluator *e, const struct wf_expr_node *node,
                                        const struct wf_value *part, const struct wf_value *list);

#endif
