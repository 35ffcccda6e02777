/* Which lacking output an expression needs, found before its step starts. */
#include "lang/expr/evaluator.h"
#include "lang/expr/functions/functions.h"

static const struct wf_ref *lack_of(struct wf_evaluator *e, const struct wf_expr_node *node,
                                    bool lenient);

static const struct wf_value *value_of(struct wf_evaluator *e, const struct wf_expr_node *node,
                                       bool lenient) {
    e->gap = NULL;
    return wf_node_eval(e, node, lenient);
}

/* Where a fault ends the evaluation, nothing that follows is needed. */
static const struct wf_ref *lack_of_branches(struct wf_evaluator *e,
                                             const struct wf_expr_node *node, bool lenient) {
    const struct wf_ref *lack = lack_of(e, node->operands[0].node, lenient);
    e->gap = NULL;
    const struct wf_value *holds = lack ? NULL : wf_node_holds(e, node->operands[0].node, lenient);
    const bool is_open = e->gap != NULL;
    for (size_t i = 1; !lack && i <= 2; i++)
        if (is_open || (holds && holds->boolean == (i == 1)))
            lack = lack_of(e, node->operands[i].node, lenient);
    return lack;
}

/* Of a run of `&&`, `||` or `??`, which ends at the first operand that decides it. */
static const struct wf_ref *lack_of_run(struct wf_evaluator *e, const struct wf_expr_node *node,
                                        bool lenient) {
    const bool is_logic = node->kind == WF_NODE_LOGIC;
    const struct wf_ref *first = NULL;
    for (size_t i = 0; i < node->count; i++) {
        const struct wf_expr_node *operand = node->operands[i].node;
        const bool is_lenient = lenient || (!is_logic && i + 1 < node->count);
        const struct wf_ref *lack = lack_of(e, operand, is_lenient);
        first = first ? first : lack;
        if (lack)
            continue;
        e->gap = NULL;
        const struct wf_value *value =
            (is_logic ? wf_node_holds : wf_node_eval)(e, operand, is_lenient);
        if (value && (is_logic ? value->boolean == (node->operands[0].op == WF_OP_OR)
                               : value->type != WF_NULL))
            return NULL;
        if (!value && !e->gap)
            break;
    }
    return first;
}

static const struct wf_ref *lack_of(struct wf_evaluator *e, const struct wf_expr_node *node,
                                    bool lenient) {
    if (node->kind == WF_NODE_REF)
        return e->env->read(e->env->context, e->arena, node->ref) == &wf_lacking ? node->ref : NULL;
    if (node->kind == WF_NODE_LOGIC || node->kind == WF_NODE_DEFAULT)
        return lack_of_run(e, node, lenient);
    if (node->kind == WF_NODE_CALL && node->function->rule == WF_GIVES_BRANCH)
        return lack_of_branches(e, node, lenient);
    const struct wf_ref *lack = NULL;
    for (size_t i = 0; !lack && i < node->count; i++) {
        const struct wf_expr_node *operand = node->operands[i].node;
        lack = lack_of(e, operand, lenient);
        /* A definition may choose by its arguments. The item of a loop stays open. */
        if (node->kind == WF_NODE_DEFINED && i < (size_t)node->arity)
            e->slots[node->slot + i] = value_of(e, operand, lenient);
    }
    return lack;
}

const struct wf_ref *wf_expr_lack(struct wf_arena *arena, const struct wf_expr *expr,
                                  const struct wf_env *env) {
    struct wf_error ignored;
    struct wf_evaluator e = wf_evaluator_of(arena, expr, env, &ignored);
    return lack_of(&e, expr->root, false);
}
