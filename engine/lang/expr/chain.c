/* Finds the parts of a chain, its keys, and what it reads from outside. */
#include "lang/expr/fold.h"
#include "lang/expr/functions/functions.h"

static bool is_call(const struct wf_expr_node *node, wf_function_body *body) {
    return node->kind == WF_NODE_CALL && node->function->body == body;
}

static bool is_stage(const struct wf_expr_node *node) {
    return is_call(node, wf_fn_filter) || is_call(node, wf_fn_map) || is_call(node, wf_fn_where) ||
           is_call(node, wf_fn_pluck) || is_call(node, wf_fn_compact) ||
           is_call(node, wf_fn_flatten);
}

static bool is_operator(const struct wf_expr_node *node, enum wf_op op) {
    return node->kind == WF_NODE_BINARY && node->count == 2 && node->operands[1].op == op;
}

static enum wf_ending ending_of(const struct wf_expr_node *node) {
    static const struct {
        wf_function_body *body;
        enum wf_ending ending;
    } endings[] = {
        {wf_fn_len, WF_END_COUNT}, {wf_fn_count, WF_END_COUNT},    {wf_fn_any, WF_END_ANY},
        {wf_fn_all, WF_END_NONE},  {wf_fn_first, WF_END_FIRST},    {wf_fn_find, WF_END_FIRST},
        {wf_fn_last, WF_END_LAST}, {wf_fn_find_last, WF_END_LAST}, {wf_fn_sum, WF_END_SUM}};
    for (size_t i = 0; i < WF_COUNT(endings); i++)
        if (is_call(node, endings[i].body))
            return endings[i].ending;
    return is_operator(node, WF_OP_IN) || is_call(node, wf_fn_contains) ? WF_END_MEMBER
                                                                        : WF_END_LIST;
}

/* The list that an ending, a stage or the use of a definition is about. */
static const struct wf_expr_node *inner_of(const struct wf_expr_node *node) {
    return node->kind == WF_NODE_CALL ? node->operands[0].node : wf_node_body(node);
}

bool wf_is_chain(const struct wf_expr_node *node) {
    if (!is_stage(node) && ending_of(node) == WF_END_LIST)
        return false;
    do
        node = inner_of(node);
    while (is_stage(node) || node->kind == WF_NODE_DEFINED);
    return is_call(node, wf_fn_calls);
}

enum { ITEM = 1, OUTSIDE = 2 };

/* Parameters, and what reading one of them counts as. */
struct binder {
    const struct wf_expr_node *node;
    unsigned reads;
    const struct binder *outer;
};

static bool binds_for(const struct wf_expr_node *node, size_t operand) {
    return node->arity && operand + 1 == node->count;
}

static unsigned reads_of(const struct wf_expr_node *node, const struct binder *binders) {
    if (node->kind == WF_NODE_PARAMETER) {
        while (binders && !(node->slot >= binders->node->slot &&
                            node->slot < binders->node->slot + (size_t)binders->node->arity))
            binders = binders->outer;
        return binders ? binders->reads : OUTSIDE;
    }
    unsigned reads = node->kind == WF_NODE_REF || node->history ? OUTSIDE : 0;
    const struct binder own = {node, 0, binders};
    for (size_t i = 0; i < node->count; i++)
        reads |= reads_of(node->operands[i].node, binds_for(node, i) ? &own : binders);
    return reads;
}

/* Adds the largest parts that are the same for each item. False if an item's own result rests on
 * the history, and so may change. */
static bool add_outside(struct wf_arena *arena, struct wf_chain *chain,
                        const struct wf_expr_node *node, const struct binder *binders,
                        bool lenient) {
    const unsigned reads = reads_of(node, binders);
    if (!(reads & OUTSIDE))
        return true;
    if (!(reads & ITEM) && node->kind != WF_NODE_FUNCTION) {
        WF_APPEND(arena, chain->outside, chain->outside_count,
                  ((struct wf_outside){node, lenient}));
        return true;
    }
    const struct binder own = {node, ITEM, binders};
    bool ok = !node->history;
    for (size_t i = 0; ok && i < node->count; i++)
        ok = add_outside(arena, chain, node->operands[i].node, binds_for(node, i) ? &own : binders,
                         lenient || (node->kind == WF_NODE_DEFAULT && i + 1 < node->count));
    return ok;
}

/* Only the leading tests serve: evaluation comes to the later ones only where these hold. */
static void find_tests(struct wf_arena *arena, struct wf_chain *chain,
                       const struct wf_expr_node *function, const struct wf_expr_node *body) {
    const struct binder item = {function, ITEM, NULL};
    const bool is_run = body->kind == WF_NODE_LOGIC &&
                        body->operands[0].op == (chain->is_reversed ? WF_OP_OR : WF_OP_AND);
    size_t useful = 0;
    for (size_t i = 0; i < (is_run ? body->count : 1); i++) {
        struct wf_key_test test = {is_run ? body->operands[i].node : body, NULL};
        if (reads_of(test.key, &item) & OUTSIDE) {
            if (!is_operator(test.key, chain->is_reversed ? WF_OP_UNEQUAL : WF_OP_EQUAL))
                break;
            const bool key_first = reads_of(test.key->operands[0].node, &item) & ITEM;
            test = (struct wf_key_test){test.key->operands[!key_first].node,
                                        test.key->operands[key_first].node};
            if (reads_of(test.key, &item) != ITEM || reads_of(test.sought, &item) != OUTSIDE)
                break;
            useful = i + 1;
        }
        WF_APPEND(arena, chain->tests, chain->test_count, test);
    }
    chain->test_count = useful;
}

/* Of `sum(map(LIST, c => if(CONDITION, ..., 0)))`, the condition; else NULL. */
static const struct wf_expr_node *condition_of_summand(const struct wf_chain *chain,
                                                       const struct wf_expr_node *stage) {
    if (chain->ending != WF_END_SUM || chain->keyed + 1 != chain->stages.count ||
        !is_call(stage, wf_fn_map))
        return NULL;
    const struct wf_expr_node *body = wf_node_body(stage->operands[1].node);
    if (body->kind != WF_NODE_CALL || body->function->rule != WF_GIVES_BRANCH)
        return NULL;
    const struct wf_value *otherwise = wf_node_literal(body->operands[2].node);
    return wf_is(otherwise, WF_INT) && !otherwise->integer ? body->operands[0].node : NULL;
}

static void find_key(struct wf_arena *arena, struct wf_chain *chain,
                     const struct wf_expr_node *stage) {
    const struct wf_expr_node *condition = stage->function->takes_condition
                                               ? wf_node_body(stage->operands[1].node)
                                               : condition_of_summand(chain, stage);
    chain->is_reversed = is_call(stage, wf_fn_all);
    if (is_call(stage, wf_fn_where) && wf_text(wf_node_literal(stage->operands[1].node)))
        WF_APPEND(arena, chain->tests, chain->test_count,
                  ((struct wf_key_test){NULL, stage->operands[2].node}));
    else if (condition)
        find_tests(arena, chain, stage->operands[1].node, condition);
}

static void add_parts(struct wf_arena *arena, struct wf_chain *chain,
                      const struct wf_expr_node *node) {
    if (is_call(node, wf_fn_calls)) {
        chain->tools = node->history->tools;
        return;
    }
    if (node->kind == WF_NODE_DEFINED)
        WF_APPEND(arena, chain->uses.items, chain->uses.count, node);
    add_parts(arena, chain, inner_of(node));
    if (is_stage(node) || (node->kind == WF_NODE_CALL && node->function->takes_condition))
        WF_APPEND(arena, chain->stages.items, chain->stages.count, node);
}

bool wf_chain_plan(struct wf_arena *arena, const struct wf_expr_node *node, bool lenient,
                   struct wf_chain *chain) {
    *chain = (struct wf_chain){.ending = ending_of(node)};
    add_parts(arena, chain, node);
    for (size_t i = 0; i < chain->stages.count; i++) {
        const struct wf_expr_node *stage = chain->stages.items[i];
        const bool was_closed = !chain->outside_count;
        for (size_t k = 1; k < stage->count; k++)
            if (!add_outside(arena, chain, stage->operands[k].node, NULL, lenient))
                return false;
        if (was_closed && chain->outside_count) {
            chain->keyed = i;
            find_key(arena, chain, stage);
        }
    }
    if (chain->ending == WF_END_MEMBER && !chain->outside_count) {
        chain->keyed = chain->stages.count;
        WF_APPEND(arena, chain->tests, chain->test_count,
                  ((struct wf_key_test){NULL, node->operands[node->kind == WF_NODE_CALL].node}));
        return true;
    }
    /* A plain search ends at the first that it finds. */
    const bool is_search = chain->ending == WF_END_FIRST || chain->ending == WF_END_LAST;
    return chain->ending != WF_END_MEMBER &&
           (chain->test_count ||
            (chain->ending != WF_END_LIST && !(is_search && chain->outside_count)));
}
