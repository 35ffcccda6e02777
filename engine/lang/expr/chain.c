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
    if (node->count == 1 && (is_call(node, wf_fn_min) || is_call(node, wf_fn_max)))
        return is_call(node, wf_fn_min) ? WF_END_LEAST : WF_END_GREATEST;
    const struct wf_value *index =
        node->kind == WF_NODE_PATH ? wf_node_literal(node->operands[1].node) : NULL;
    if (wf_is(index, WF_INT) && (index->integer == 0 || index->integer == -1))
        return index->integer ? WF_END_LAST : WF_END_FIRST;
    return is_operator(node, WF_OP_IN) || is_call(node, wf_fn_contains) ? WF_END_MEMBER
                                                                        : WF_END_LIST;
}

static bool takes_condition(const struct wf_expr_node *node) {
    return node->kind == WF_NODE_CALL && node->function->takes_condition;
}

/* The list that an ending, a stage or the use of a definition is about. */
static const struct wf_expr_node *inner_of(const struct wf_expr_node *node) {
    return node->kind == WF_NODE_CALL || node->kind == WF_NODE_PATH ? node->operands[0].node
                                                                    : wf_node_body(node);
}

static bool lists_calls(const struct wf_expr_node *node) {
    while (is_stage(node) || node->kind == WF_NODE_DEFINED)
        node = inner_of(node);
    return is_call(node, wf_fn_calls);
}

/* Without an arena, the uses are not noted. */
static const struct wf_expr_node *past_uses(struct wf_arena *arena, struct wf_chain *chain,
                                            const struct wf_expr_node *node) {
    for (; node->kind == WF_NODE_DEFINED; node = wf_node_body(node))
        if (arena)
            WF_APPEND(arena, chain->uses.items, chain->uses.count, node);
    return node;
}

/* Sets the ending, with any `unique` and `+` that it takes in, and gives the list under those. */
static const struct wf_expr_node *read_ending(struct wf_arena *arena, struct wf_chain *chain,
                                              const struct wf_expr_node *node) {
    const enum wf_ending ending = chain->ending = ending_of(node);
    if (ending == WF_END_LIST)
        return node;
    const struct wf_expr_node *list = past_uses(arena, chain, inner_of(node));
    const bool is_length = is_call(node, wf_fn_len);
    if ((is_length || ending == WF_END_MEMBER) && is_call(list, wf_fn_unique)) {
        chain->ending = is_length ? WF_END_DISTINCT : ending;
        list = past_uses(arena, chain, inner_of(list));
    }
    if (!is_operator(list, WF_OP_ADD) ||
        !(is_length || ending == WF_END_SUM || ending == WF_END_LEAST || ending == WF_END_GREATEST))
        return list;
    chain->is_added_first = !lists_calls(list->operands[0].node);
    chain->added = list->operands[!chain->is_added_first].node;
    return list->operands[chain->is_added_first].node;
}

bool wf_is_chain(const struct wf_expr_node *node) {
    return !is_call(node, wf_fn_calls) &&
           lists_calls(read_ending(NULL, &(struct wf_chain){0}, node));
}

enum { ITEM = 1, OUTSIDE = 2 };

/* Parameters, and what reading one of them counts as. */
struct binder {
    const struct wf_expr_node *node;
    unsigned reads;
    const struct binder *outer;
    bool is_by_argument; /* of a use: each parameter counts as what its argument reads */
};

static bool binds_for(const struct wf_expr_node *node, size_t operand) {
    return node->arity && operand + 1 == node->count;
}

static unsigned reads_of(const struct wf_expr_node *node, const struct binder *binders) {
    if (node->kind == WF_NODE_PARAMETER) {
        while (binders && !(node->slot >= binders->node->slot &&
                            node->slot < binders->node->slot + (size_t)binders->node->arity))
            binders = binders->outer;
        if (binders && binders->is_by_argument)
            return reads_of(binders->node->operands[node->slot - binders->node->slot].node,
                            binders->outer);
        return binders ? binders->reads : OUTSIDE;
    }
    unsigned reads = node->kind == WF_NODE_REF || node->history ? OUTSIDE : 0;
    const struct binder own = {node, 0, binders, false};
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
    const struct binder own = {node, ITEM, binders, false};
    bool ok = !node->history;
    for (size_t i = 0; ok && i < node->count; i++)
        ok = add_outside(arena, chain, node->operands[i].node, binds_for(node, i) ? &own : binders,
                         lenient || (node->kind == WF_NODE_DEFAULT && i + 1 < node->count));
    return ok;
}

static struct wf_expr_node *null_node(struct wf_arena *arena) {
    struct wf_expr_node *node = WF_NEW(arena, struct wf_expr_node);
    *node = (struct wf_expr_node){.kind = WF_NODE_LITERAL, .text = "", .value = wf_null()};
    return node;
}

/* `part` as it can be computed by itself: inside the uses of definitions that it stands in, with
 * those of their arguments that read only `side`. */
static const struct wf_expr_node *set_apart(struct wf_arena *arena, struct wf_expr_node *part,
                                            const struct binder *binders, unsigned side) {
    for (; binders->is_by_argument; binders = binders->outer) {
        struct wf_expr_node *use = WF_NEW(arena, struct wf_expr_node);
        *use = *binders->node;
        use->kept = 0;
        use->operands = WF_NEW_ARRAY(arena, struct wf_operand, use->count);
        for (size_t i = 0; i + 1 < use->count; i++) {
            struct wf_expr_node *argument = binders->node->operands[i].node;
            use->operands[i].node =
                reads_of(argument, binders->outer) & ~side ? null_node(arena) : argument;
        }
        use->operands[use->count - 1].node = part;
        part = use;
    }
    return part;
}

static bool add_comparison(struct wf_arena *arena, struct wf_chain *chain,
                           const struct wf_expr_node *node, const struct binder *binders) {
    if (node->kind != WF_NODE_BINARY || node->operands[1].op > WF_OP_IN || node->count != 2)
        return false;
    const enum wf_op op = node->operands[1].op;
    const bool is_key_first = reads_of(node->operands[0].node, binders) & ITEM;
    struct wf_expr_node *key = node->operands[!is_key_first].node,
                        *sought = node->operands[is_key_first].node;
    if (reads_of(key, binders) != ITEM || reads_of(sought, binders) != OUTSIDE)
        return false;
    const struct wf_key_test test = {
        set_apart(arena, key, binders, ITEM), set_apart(arena, sought, binders, OUTSIDE),
        .is_passed_over = op != (chain->is_reversed ? WF_OP_UNEQUAL : WF_OP_EQUAL),
        .is_key_first = is_key_first, .op = op};
    WF_APPEND(arena, chain->tests, chain->test_count, test);
    return true;
}

/* False at the first part that could fail for an item in a way that filing it does not show.
 * Plain evaluation comes to that part for items of any later key, so no later key serves. */
static bool add_tests(struct wf_arena *arena, struct wf_chain *chain, struct wf_expr_node *node,
                      const struct binder *binders) {
    if (!(reads_of(node, binders) & OUTSIDE)) {
        const struct wf_key_test test = {.key = set_apart(arena, node, binders, ITEM)};
        WF_APPEND(arena, chain->tests, chain->test_count, test);
        return true;
    }
    if (node->kind == WF_NODE_DEFINED) {
        for (size_t i = 0; i < (size_t)node->arity; i++)
            if (reads_of(node->operands[i].node, binders) == (ITEM | OUTSIDE))
                return false;
        /* Its arguments may fail, whether or not a test reads them. */
        const struct binder own = {node, 0, binders, true};
        const struct wf_key_test arguments = {set_apart(arena, null_node(arena), &own, ITEM),
                                              set_apart(arena, null_node(arena), &own, OUTSIDE),
                                              .is_passed_over = true, .op = WF_OP_EQUAL};
        WF_APPEND(arena, chain->tests, chain->test_count, arguments);
        return add_tests(arena, chain, wf_node_body(node), &own);
    }
    if (node->kind != WF_NODE_LOGIC ||
        node->operands[0].op != (chain->is_reversed ? WF_OP_OR : WF_OP_AND))
        return add_comparison(arena, chain, node, binders);
    for (size_t i = 0; i < node->count; i++)
        if (!add_tests(arena, chain, node->operands[i].node, binders))
            return false;
    return true;
}

static bool is_key(const struct wf_key_test *test) { return test->sought && !test->is_passed_over; }

static void find_tests(struct wf_arena *arena, struct wf_chain *chain,
                       const struct wf_expr_node *function, struct wf_expr_node *body) {
    add_tests(arena, chain, body, &(struct binder){function, ITEM, NULL, false});
    while (chain->test_count && !is_key(&chain->tests[chain->test_count - 1]))
        chain->test_count--;
}

/* Of `sum(map(LIST, c => if(CONDITION, ..., 0)))`, the condition; else NULL. */
static struct wf_expr_node *condition_of_summand(const struct wf_chain *chain,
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
    struct wf_expr_node *condition = stage->function->takes_condition
                                         ? wf_node_body(stage->operands[1].node)
                                         : condition_of_summand(chain, stage);
    chain->is_reversed = is_call(stage, wf_fn_all);
    if (is_call(stage, wf_fn_where) && wf_text(wf_node_literal(stage->operands[1].node)))
        WF_APPEND(arena, chain->tests, chain->test_count,
                  ((struct wf_key_test){.sought = stage->operands[2].node}));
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
    if (is_stage(node))
        WF_APPEND(arena, chain->stages.items, chain->stages.count, node);
}

bool wf_chain_plan(struct wf_arena *arena, const struct wf_expr_node *node, bool lenient,
                   struct wf_chain *chain) {
    *chain = (struct wf_chain){0};
    add_parts(arena, chain, read_ending(arena, chain, node));
    if (chain->ending != WF_END_LIST && takes_condition(node))
        WF_APPEND(arena, chain->stages.items, chain->stages.count, node);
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
        WF_APPEND(
            arena, chain->tests, chain->test_count,
            ((struct wf_key_test){.sought = node->operands[node->kind == WF_NODE_CALL].node}));
        return true;
    }
    /* Only keys part the calls. For any other outside value, a set of them all would be kept. */
    size_t keys = 0;
    for (size_t i = 0; i < chain->test_count; i++)
        keys += is_key(&chain->tests[i]);
    if (chain->ending == WF_END_DISTINCT)
        return chain->outside_count == keys;
    /* A plain search ends at the first that it finds. */
    const bool is_search = is_call(node, wf_fn_find) || is_call(node, wf_fn_find_last);
    return chain->ending != WF_END_MEMBER &&
           (chain->test_count ||
            (chain->ending != WF_END_LIST && !(is_search && chain->outside_count)));
}
