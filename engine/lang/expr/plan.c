/* Finds what a loop need not compute for each item. */
#include "lang/expr/fold/fold.h"
#include "lang/expr/functions/functions.h"
#include "lang/expr/loops.h"

/* A set of levels has a bit for each, from 1. A loop takes two levels of nesting, so they fit. */
struct planner {
    struct wf_expr *expr;
    uint64_t *reads_of_slot;
};

static uint64_t bit_of(int level) { return (uint64_t)1 << level; }

static int innermost(uint64_t levels) { return levels ? 63 - __builtin_clzll(levels) : 0; }

/* `node` stands inside `depth` loops. */
static uint64_t find_reads(const struct planner *p, struct wf_expr_node *node, int depth) {
    const bool is_loop = node->kind == WF_NODE_FUNCTION;
    uint64_t reads = node->kind == WF_NODE_PARAMETER ? p->reads_of_slot[node->slot] : 0;
    node->may_be_deferred = false;
    if (node->kind == WF_NODE_PARAMETER)
        node->argument = NULL;
    for (int i = 0; is_loop && i < node->arity; i++)
        p->reads_of_slot[node->slot + (size_t)i] = bit_of(depth + 1);
    for (size_t i = 0; i < node->count; i++) {
        const uint64_t own = find_reads(p, node->operands[i].node, depth + is_loop);
        if (node->kind == WF_NODE_DEFINED && i < (size_t)node->arity)
            p->reads_of_slot[node->slot + i] = own;
        reads |= own;
    }
    node->reads = is_loop ? reads & ~bit_of(depth + 1) : reads;
    node->level = is_loop ? depth + 1 : innermost(reads);
    if (node->level > p->expr->loop_depth)
        p->expr->loop_depth = node->level;
    return node->reads;
}

static void add_index(const struct planner *p, struct wf_expr_node *node, uint64_t reads,
                      int level) {
    if (innermost(reads) >= level)
        return;
    node->index = ++p->expr->kept_count;
    node->index_level = innermost(reads);
}

/* Takes `test` for the call's index, if it is like `x.id == wanted`, and `wanted` changes more
 * often than in the test that was taken before. */
static void consider_test(struct wf_expr_node *call, const struct wf_expr_node *test) {
    const uint64_t own = bit_of(call->operands[1].node->level);
    if (test->kind == WF_NODE_LOGIC && test->operands[0].op == WF_OP_AND)
        for (size_t i = 0; i < test->count; i++)
            consider_test(call, test->operands[i].node);
    if (test->kind != WF_NODE_BINARY || test->operands[1].op != WF_OP_EQUAL)
        return;
    const bool key_first = test->operands[0].node->reads & own;
    const struct wf_expr_node *key = test->operands[!key_first].node,
                              *sought = test->operands[key_first].node;
    if ((key->reads & own) && !(sought->reads & own) &&
        (!call->key || sought->level > call->sought->level)) {
        call->key = key;
        call->sought = sought;
    }
}

static void plan_search(const struct planner *p, struct wf_expr_node *call, int level) {
    const struct wf_expr_node *function = call->operands[1].node;
    consider_test(call, wf_node_body(function));
    if (call->key)
        add_index(p, call,
                  call->operands[0].node->reads | (call->key->reads & ~bit_of(function->level)),
                  level);
}

/* Lets a fold see through a parameter. False if some mention is in a loop or before a `??`, where
 * the argument would not be computed as it is at the use. */
static bool link_mentions(struct wf_expr_node *node, size_t slot,
                          const struct wf_expr_node *argument) {
    if (node->kind == WF_NODE_PARAMETER && node->slot == slot)
        return (node->argument = argument) != NULL;
    bool are_linked = true;
    for (size_t i = 0; i < node->count; i++) {
        const bool is_apart = node->kind == WF_NODE_FUNCTION ||
                              (node->kind == WF_NODE_DEFAULT && i + 1 < node->count);
        are_linked &= link_mentions(node->operands[i].node, slot, is_apart ? NULL : argument);
    }
    return are_linked;
}

static void plan_arguments(const struct wf_expr_node *use) {
    for (size_t i = 0; i < (size_t)use->arity; i++) {
        struct wf_expr_node *argument = use->operands[i].node;
        argument->may_be_deferred =
            wf_lists_calls(argument) && link_mentions(wf_node_body(use), use->slot + i, argument);
    }
}

/* `node` would be computed once for each item of the loop at `level`. */
static void plan(const struct planner *p, struct wf_expr_node *node, int level) {
    const bool is_free = node->kind == WF_NODE_LITERAL || node->kind == WF_NODE_PARAMETER;
    node->kept = node->index = 0;
    node->key = node->sought = NULL;
    if (node->kind != WF_NODE_FUNCTION && !is_free && node->level < level)
        node->kept = ++p->expr->kept_count;
    if (node->kind == WF_NODE_FUNCTION || node->kept)
        level = node->level;
    if (node->kind == WF_NODE_BINARY && node->operands[1].op == WF_OP_IN)
        add_index(p, node, node->operands[1].node->reads, level);
    else if (node->kind == WF_NODE_CALL && node->function->rule == WF_GIVES_MEMBERSHIP)
        add_index(p, node, node->operands[0].node->reads, level);
    else if (node->kind == WF_NODE_CALL && node->function->body == wf_fn_where)
        add_index(p, node, node->operands[0].node->reads | node->operands[1].node->reads, level);
    else if (node->kind == WF_NODE_CALL && node->function->takes_condition)
        plan_search(p, node, level);
    for (size_t i = 0; i < node->count; i++) {
        /* After the arguments, which may lead through parameters of their own. */
        if (node->kind == WF_NODE_DEFINED && i + 1 == node->count)
            plan_arguments(node);
        plan(p, node->operands[i].node, level);
    }
}

void wf_plan_loops(struct wf_arena *arena, struct wf_expr *expr) {
    if (!expr->slot_count)
        return;
    const struct planner p = {expr, WF_NEW_ARRAY(arena, uint64_t, expr->slot_count)};
    expr->kept_count = 0;
    find_reads(&p, expr->root, 0);
    plan(&p, expr->root, 0);
}
