/* One evaluation of an expression; private to this folder. It belongs to one thread. Whatever gives
 * a value gives NULL when there is none: then `gap` says what had no value, or `err` what failed.
 */
#ifndef WF_LANG_EXPR_EVALUATOR_H
#define WF_LANG_EXPR_EVALUATOR_H

#include "lang/expr/tree.h"

/* The item that a loop is at. The first frame is the evaluation itself. */
struct wf_frame {
    struct wf_arena *arena; /* lasts as long as the item does */
    uint64_t turn;          /* no other item, of any loop, has the same */
};

/* A node's value, or an index, that holds during one turn of a frame. */
struct wf_kept {
    uint64_t turn;
    const struct wf_value *value; /* of an index: the key of each item */
    const size_t *ranking;        /* of an index: the positions, by key */
    size_t searches;              /* of an index: how often it was wanted */
};

struct wf_evaluator {
    struct wf_arena *arena; /* where values are built just now */
    const struct wf_env *env;
    struct wf_error *err;
    const struct wf_ref *gap;
    const struct wf_value **slots; /* of parameters; NULL in one that is not known */
    struct wf_frame *frames;       /* by level */
    struct wf_kept *kept;          /* from 1 */
    bool is_folding; /* a node may be given a part of its list (fold/), so none has an index */
    struct wf_secrets *watched; /* or NULL */
    bool used_secret;           /* a function was given a text or a number that holds one of them */
    uint64_t turns, work;
    uint64_t work_when_asked; /* at the last `is_stopping` */
};

struct wf_evaluator wf_evaluator_of(struct wf_arena *arena, const struct wf_expr *expr,
                                    const struct wf_env *env, struct wf_error *err);

/* `lenient` holds to the left of a `??`: there, what is missing is null, and null passes through
 * whatever would refuse it. */
const struct wf_value *wf_node_eval(struct wf_evaluator *e, const struct wf_expr_node *node,
                                    bool lenient);
/* A boolean: null counts as false. */
const struct wf_value *wf_node_holds(struct wf_evaluator *e, const struct wf_expr_node *node,
                                     bool lenient);
/* Gives the parameters of a definition their values, for that use of it. */
bool wf_bind_arguments(struct wf_evaluator *e, const struct wf_expr_node *use, bool lenient);
/* These put the node's text before the message, and return NULL. */
const struct wf_value *wf_node_blame(struct wf_evaluator *e, const struct wf_expr_node *node);
const struct wf_value *wf_node_fail(struct wf_evaluator *e, const struct wf_expr_node *node,
                                    struct wf_fault fault);

/* Counts `work` towards WF_EXPR_MAX_WORK. False, with an error, past that or the memory limit, or
 * once it is to stop. */
bool wf_spend(struct wf_evaluator *e, const struct wf_expr_node *node, uint64_t work);
/* The work of reading all of a value. */
static inline uint64_t wf_work_of(const struct wf_value *value) {
    return wf_value_size(value) / 16;
}

#endif
