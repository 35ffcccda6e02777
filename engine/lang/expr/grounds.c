/* The values that decided a condition, for a person who wonders why it does not hold. */
#include "base/secrets.h"
#include "lang/expr/evaluator.h"
#include "lang/expr/functions/functions.h"

enum { MOST_GROUNDS = 8 };

struct inquiry {
    struct wf_evaluator e;
    struct wf_object_builder grounds;
    bool has_secret_argument; /* the definition that is being looked into, or one around it */
};

static const struct wf_value *value_of(struct inquiry *inquiry, const struct wf_expr_node *node,
                                       bool lenient) {
    inquiry->e.gap = NULL;
    inquiry->e.used_secret = inquiry->has_secret_argument;
    if (inquiry->e.frames) /* a kept value would not tell what it was made of */
        inquiry->e.frames[0].turn = ++inquiry->e.turns;
    return wf_node_eval(&inquiry->e, node, lenient);
}

static void inquire(struct inquiry *inquiry, const struct wf_expr_node *node, bool lenient);

/* The operand that decides a run of `&&` or of `||` is all that matters. */
static void inquire_logic(struct inquiry *inquiry, const struct wf_expr_node *node, bool lenient) {
    for (size_t i = 0; i < node->count; i++) {
        const struct wf_value *holds = wf_node_holds(&inquiry->e, node->operands[i].node, lenient);
        if (!holds || holds->boolean == (node->operands[0].op == WF_OP_OR)) {
            inquire(inquiry, node->operands[i].node, lenient);
            return;
        }
    }
    for (size_t i = 0; i < node->count; i++)
        inquire(inquiry, node->operands[i].node, lenient);
}

static void inquire_defined(struct inquiry *inquiry, const struct wf_expr_node *use, bool lenient) {
    const bool had_secret = inquiry->has_secret_argument;
    bool has_secret = had_secret;
    for (size_t i = 0; i < (size_t)use->arity; i++) {
        inquiry->e.slots[use->slot + i] = value_of(inquiry, use->operands[i].node, lenient);
        if (!inquiry->e.slots[use->slot + i]) {
            inquire(inquiry, use->operands[i].node, lenient);
            return;
        }
        has_secret |= inquiry->e.used_secret;
    }
    inquiry->has_secret_argument = has_secret;
    inquire(inquiry, wf_node_body(use), lenient);
    inquiry->has_secret_argument = had_secret;
}

static void inquire(struct inquiry *inquiry, const struct wf_expr_node *node, bool lenient) {
    if (node->kind == WF_NODE_LITERAL || node->kind == WF_NODE_FUNCTION ||
        inquiry->grounds.count >= MOST_GROUNDS)
        return;
    if (node->kind == WF_NODE_LOGIC) {
        inquire_logic(inquiry, node, lenient);
        return;
    }
    const bool is_operator = node->kind == WF_NODE_NOT || node->kind == WF_NODE_NEGATE ||
                             node->kind == WF_NODE_BINARY || node->kind == WF_NODE_LIST;
    const struct wf_value *value = is_operator ? NULL : value_of(inquiry, node, lenient);
    if (value && value->type != WF_BOOL && inquiry->e.used_secret)
        value = wf_string(inquiry->e.arena, WF_MASK);
    if (value)
        wf_object_put(&inquiry->grounds, wf_node_text(inquiry->e.arena, node), value);
    /* A bare true or false tells nothing of its own grounds. */
    if ((value && value->type != WF_BOOL) || node->kind == WF_NODE_PATH)
        return;
    if (node->kind == WF_NODE_DEFINED) {
        inquire_defined(inquiry, node, lenient);
        return;
    }
    const bool is_branch = node->kind == WF_NODE_CALL && node->function->rule == WF_GIVES_BRANCH;
    const struct wf_value *holds =
        is_branch ? wf_node_holds(&inquiry->e, node->operands[0].node, lenient) : NULL;
    for (size_t i = 0; i < node->count; i++) {
        const struct wf_expr_node *operand = node->operands[i].node;
        const bool is_taken = !is_branch || !i || (holds && holds->boolean == (i == 1));
        const bool is_searched = !i && node->kind == WF_NODE_CALL && wf_passed_function(node) &&
                                 wf_node_plain(operand)->history;
        if (is_taken && !is_searched)
            inquire(inquiry, operand,
                    lenient || (node->kind == WF_NODE_DEFAULT && i + 1 < node->count));
    }
}

const struct wf_value *wf_expr_grounds(struct wf_arena *arena, const struct wf_expr *expr,
                                       const struct wf_env *env, struct wf_secrets *secrets) {
    struct wf_error ignored;
    struct inquiry inquiry = {wf_evaluator_of(arena, expr, env, &ignored), {.arena = arena}, false};
    inquiry.e.watched = secrets;
    inquire(&inquiry, expr->root, false);
    return wf_object_done(&inquiry.grounds);
}

bool wf_expr_uses_secret(struct wf_arena *arena, const struct wf_expr *expr,
                         const struct wf_env *env, struct wf_secrets *secrets) {
    struct wf_error ignored;
    struct wf_evaluator e = wf_evaluator_of(arena, expr, env, &ignored);
    e.watched = secrets;
    wf_node_eval(&e, expr->root, false);
    return e.used_secret;
}
