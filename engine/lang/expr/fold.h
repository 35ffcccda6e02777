/* Computes what goes over `calls(...)` without reading through the history; private to this folder.
 *
 * A chain is `calls(...)` under stages that treat each item by itself (filter, map, where, pluck,
 * compact, flatten), and perhaps an ending (count, sum, find_last and their like). A call that has
 * succeeded never changes, so it is filed once, under the keys that the chain tests with `==`, and
 * tallied once for each set of outside values that the chain reads. Open calls are read each time.
 *
 * The stages are run by the functions' own bodies, on a part of the list. Whatever fails there is
 * left to plain evaluation, so each result and each error is the same as without this. */
#ifndef WF_LANG_EXPR_FOLD_H
#define WF_LANG_EXPR_FOLD_H

#include "lang/expr/evaluator.h"

enum wf_ending {
    WF_END_LIST,
    WF_END_COUNT,
    WF_END_ANY,
    WF_END_NONE, /* of `all`, whose stage keeps the exceptions */
    WF_END_FIRST,
    WF_END_LAST,
    WF_END_SUM,
    WF_END_LEAST,
    WF_END_GREATEST,
    WF_END_DISTINCT, /* `len(unique(CHAIN))` */
    WF_END_MEMBER,   /* `x in CHAIN`, or `contains` */
};

struct wf_nodes {
    const struct wf_expr_node **items;
    size_t count;
};

/* A leading part of a stage's condition: `key == sought`, or without `sought`, one that reads only
 * the item. Of `where` and `in` there is no `key`. `all` seeks its exceptions, so its condition is
 * read the other way round: `key != sought || ...`. */
struct wf_key_test {
    const struct wf_expr_node *key, *sought;
    /* Any other comparison is passed over. Only its operands' types can make it fail. */
    bool is_passed_over, is_key_first;
    enum wf_op op;
    unsigned key_types; /* of all that have been filed */
};

/* What a stage reads that is not its item. */
struct wf_outside {
    const struct wf_expr_node *node;
    bool lenient;
};

struct wf_chain {
    enum wf_ending ending;
    const struct wf_value *tools; /* of its `calls` */
    struct wf_nodes uses;         /* of definitions on the way there, from the outermost */
    struct wf_nodes stages;       /* from the innermost */
    size_t keyed;                 /* the stage that `tests` are of; those before read only items */
    struct wf_key_test *tests;    /* none if it has no key */
    size_t test_count;
    bool is_reversed;                 /* they are those of `all` */
    const struct wf_expr_node *added; /* the other list of a `+` just under the ending; or NULL */
    bool is_added_first;
    struct wf_outside *outside;
    size_t outside_count;
};

/* chain.c */
bool wf_is_chain(const struct wf_expr_node *node);
/* False for a chain that is better read through. */
bool wf_chain_plan(struct wf_arena *arena, const struct wf_expr_node *node, bool lenient,
                   struct wf_chain *chain);

/* fold.c. NULL, with no error, where the node is to be evaluated plainly. Of a path it gives the
 * item that the first key reads. */
const struct wf_value *wf_fold(struct wf_evaluator *e, const struct wf_expr_node *node,
                               bool lenient);

#endif
