/* The plan of a fold; private to this folder.
 *
 * A chain is `calls(...)` under stages, and perhaps an ending (count, sum, find_last and their
 * like). A stage treats each item by itself (filter, map, where, pluck, compact, flatten, and one
 * group of group_by), or only moves them (sort, reverse). A chain leads through definitions, and
 * from their parameters to the arguments. */
#ifndef WF_LANG_EXPR_FOLD_CHAIN_H
#define WF_LANG_EXPR_FOLD_CHAIN_H

#include "lang/expr/functions/functions.h"

enum wf_ending {
    WF_END_LIST,
    WF_END_COUNT,
    WF_END_ANY,
    WF_END_NONE, /* of `all`, whose stage keeps the exceptions */
    WF_END_SUM,
    WF_END_DISTINCT, /* `len(unique(CHAIN))` */
    WF_END_MEMBER,   /* `x in CHAIN`, or `contains` */
    /* From here on, they pick one item. */
    WF_END_FIRST,
    WF_END_LAST,
    WF_END_LEAST,
    WF_END_GREATEST,
};

struct wf_chain_part {
    const struct wf_expr_node *node;
    bool lenient;
};
struct wf_chain_parts {
    struct wf_chain_part *items;
    size_t count;
};

/* Something that an item must meet to get through a stage. */
struct wf_chain_test {
    enum wf_chain_test_kind {
        WF_TEST_OWN,    /* `of_item` is `wanted` */
        WF_TEST_KEY,    /* `of_item` equals `of_outside` */
        WF_TEST_WINDOW, /* `of_outside` is `wanted`, with the time `of_item` put in its `hole` */
    } kind;
    bool wanted;
    const struct wf_expr_node *of_item; /* NULL where the stage itself says how to get the key */
    const struct wf_expr_node *of_outside;
    struct wf_expr_node *hole; /* a literal. As it rises, the result changes at most once */
};

struct wf_stage {
    const struct wf_expr_node *call;
    const struct wf_expr_node *group; /* of group_by: the name of the one that is read */
    bool lenient;
    bool is_closed; /* it reads only its items */
    struct wf_chain_test *tests;
    size_t test_count;
};

struct wf_chain {
    enum wf_ending ending;
    const struct wf_value *tools; /* of its `calls` */
    struct wf_chain_parts uses;   /* of definitions on the way there, from the outermost */
    struct wf_stage *stages;      /* from the innermost */
    size_t stage_count;
    size_t length;                     /* in stages and names */
    const struct wf_expr_node *member; /* the `x` of WF_END_MEMBER */
    const struct wf_expr_node *added;  /* the other list of a `+` just under the ending; or NULL */
    bool is_added_first;
    bool may_be_null; /* a missing group would not be an empty list */
    size_t sort;      /* the stage that orders what is picked; or `stage_count` */
    bool takes_end;   /* of that order, and not its start */

    size_t filed_stages; /* up to the last that has a key or a window */
    size_t key_count, window_count;
    struct wf_chain_parts outside; /* what the stages read, beside their items and those tests */
    bool is_tallied;               /* else its bucket is read through each time */
};

static inline bool wf_is_call(const struct wf_expr_node *node, wf_function_body *body) {
    return node->kind == WF_NODE_CALL && node->function->body == body;
}

/* chain.c */
bool wf_is_chain(const struct wf_expr_node *node);
/* False for a chain that is better read through. */
bool wf_chain_plan(struct wf_arena *arena, const struct wf_expr_node *node, bool lenient,
                   struct wf_chain *chain);

/* conditions.c. Finds the stages' tests, and what else they read. False if filing a call cannot
 * get through all of them. */
bool wf_chain_read_stages(struct wf_arena *arena, struct wf_chain *chain);

#endif
