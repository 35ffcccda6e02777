/* Finds the ending and the stages of a chain. */
#include "lang/expr/fold/chain.h"

#include "lang/expr/fold/fold.h"

static bool is_stage(const struct wf_expr_node *node) {
    static wf_function_body *const bodies[] = {wf_fn_filter,  wf_fn_map,     wf_fn_where,
                                               wf_fn_pluck,   wf_fn_compact, wf_fn_flatten,
                                               wf_fn_reverse, wf_fn_sort};
    for (size_t i = 0; node->kind == WF_NODE_CALL && i < WF_COUNT(bodies); i++)
        if (node->function->body == bodies[i])
            return true;
    return false;
}

static bool is_operator(const struct wf_expr_node *node, enum wf_op op) {
    return node->kind == WF_NODE_BINARY && node->count == 2 && node->operands[1].op == op;
}

/* `LIST ?? []` */
static bool is_or_empty(const struct wf_expr_node *node) {
    return node->kind == WF_NODE_DEFAULT && node->count == 2 &&
           node->operands[1].node->kind == WF_NODE_LIST && !node->operands[1].node->count;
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
        if (wf_is_call(node, endings[i].body))
            return endings[i].ending;
    if (node->count == 1 && (wf_is_call(node, wf_fn_min) || wf_is_call(node, wf_fn_max)))
        return wf_is_call(node, wf_fn_min) ? WF_END_LEAST : WF_END_GREATEST;
    const struct wf_value *index =
        node->kind == WF_NODE_PATH ? wf_node_literal(node->operands[1].node) : NULL;
    if (wf_is(index, WF_INT) && (index->integer == 0 || index->integer == -1))
        return index->integer ? WF_END_LAST : WF_END_FIRST;
    return is_operator(node, WF_OP_IN) || wf_is_call(node, wf_fn_contains) ? WF_END_MEMBER
                                                                           : WF_END_LIST;
}

/* A way down a chain. Without an arena it only looks, and notes no use and no stage. */
struct descent {
    struct wf_arena *arena;
    struct wf_chain *chain;
    bool lenient;
    bool takes_null; /* it is under a `?? []` */
};

/* What a node stands for, past the uses of definitions and their parameters. */
static const struct wf_expr_node *past_names(struct descent d, const struct wf_expr_node *node) {
    while (node->kind == WF_NODE_DEFINED || (node->kind == WF_NODE_PARAMETER && node->argument)) {
        if (d.arena && node->kind == WF_NODE_DEFINED)
            WF_APPEND(d.arena, d.chain->uses.items, d.chain->uses.count,
                      ((struct wf_chain_part){node, d.lenient}));
        d.chain->length++;
        node = node->kind == WF_NODE_DEFINED ? wf_node_body(node) : node->argument;
    }
    return node;
}

static bool descend(struct descent d, const struct wf_expr_node *node);

static bool descend_stage(struct descent d, const struct wf_expr_node *call,
                          const struct wf_expr_node *group) {
    d.chain->length++;
    if (!descend(d, call->operands[0].node))
        return false;
    const struct wf_stage stage = {.call = call, .group = group, .lenient = d.lenient};
    if (d.arena)
        WF_APPEND(d.arena, d.chain->stages, d.chain->stage_count, stage);
    return true;
}

/* `path` reads a group with its first key. */
static bool descend_group(struct descent d, const struct wf_expr_node *path) {
    const struct wf_expr_node *groups = past_names(d, path->operands[0].node);
    d.chain->may_be_null |= !d.takes_null;
    return wf_is_call(groups, wf_fn_group_by) && descend_stage(d, groups, path->operands[1].node);
}

/* Whether `node` is a list that comes of `calls`. */
static bool descend(struct descent d, const struct wf_expr_node *node) {
    node = past_names(d, node);
    if (wf_is_call(node, wf_fn_calls)) {
        d.chain->tools = node->history->tools;
        return true;
    }
    if (is_or_empty(node))
        return descend((struct descent){d.arena, d.chain, true, true}, node->operands[0].node);
    if (node->kind == WF_NODE_PATH)
        return node->count == 2 && descend_group(d, node);
    return is_stage(node) && descend_stage(d, node, NULL);
}

bool wf_lists_calls(const struct wf_expr_node *node) {
    enum { LONGEST = 32 }; /* since one that leads through parameters is deeper than its tree */
    struct wf_chain chain = {0};
    return descend((struct descent){.chain = &chain}, node) && chain.length <= LONGEST;
}

static bool descend_member(struct descent d, const struct wf_expr_node *node) {
    const bool is_call = node->kind == WF_NODE_CALL;
    const struct wf_expr_node *sought = node->operands[is_call].node,
                              *whole = past_names(d, node->operands[!is_call].node);
    if (wf_is_call(whole, wf_fn_keys) || wf_is_call(whole, wf_fn_unique)) {
        const bool is_keys = wf_is_call(whole, wf_fn_keys);
        whole = past_names(d, whole->operands[0].node);
        if (is_keys != wf_is_call(whole, wf_fn_group_by))
            return false;
    }
    if (wf_is_call(whole, wf_fn_group_by)) {
        d.chain->ending = WF_END_ANY;
        return descend_stage(d, whole, sought);
    }
    d.chain->member = sought;
    return descend(d, whole);
}

/* The ending takes in any `unique` and `+` that stand just under it. */
static bool descend_ending(struct descent d, const struct wf_expr_node *node) {
    struct wf_chain *chain = d.chain;
    const enum wf_ending ending = chain->ending = ending_of(node);
    if (ending == WF_END_MEMBER)
        return descend_member(d, node);
    if (ending == WF_END_LIST)
        return node->kind == WF_NODE_PATH ? descend_group(d, node)
                                          : is_stage(node) && descend(d, node);
    if (node->kind == WF_NODE_CALL && node->function->takes_condition)
        return descend_stage(d, node, NULL);
    const struct wf_expr_node *list = past_names(d, node->operands[0].node);
    const bool is_length = wf_is_call(node, wf_fn_len);
    if (is_length && wf_is_call(list, wf_fn_unique)) {
        chain->ending = WF_END_DISTINCT;
        list = past_names(d, list->operands[0].node);
    }
    if (!is_operator(list, WF_OP_ADD) ||
        !(is_length || ending == WF_END_SUM || ending == WF_END_LEAST || ending == WF_END_GREATEST))
        return descend(d, list);
    chain->is_added_first = !wf_lists_calls(list->operands[0].node);
    chain->added = list->operands[!chain->is_added_first].node;
    return descend(d, list->operands[chain->is_added_first].node);
}

bool wf_is_chain(const struct wf_expr_node *node) {
    return descend_ending((struct descent){.chain = &(struct wf_chain){0}}, node);
}

/* False where what is picked rests on more than one order. */
static bool plan_order(struct wf_chain *chain) {
    const bool is_extreme = chain->ending == WF_END_LEAST || chain->ending == WF_END_GREATEST;
    bool has_moved = false;
    chain->sort = chain->stage_count;
    chain->takes_end = chain->ending == WF_END_LAST || chain->ending == WF_END_GREATEST;
    for (size_t i = 0; chain->ending >= WF_END_FIRST && i < chain->stage_count; i++) {
        const bool sorts = wf_is_call(chain->stages[i].call, wf_fn_sort);
        if (!sorts && !wf_is_call(chain->stages[i].call, wf_fn_reverse))
            continue;
        if (is_extreme || (sorts && has_moved))
            return false;
        has_moved = true;
        chain->sort = sorts ? i : chain->sort;
        chain->takes_end ^= !sorts;
    }
    return true;
}

bool wf_chain_plan(struct wf_arena *arena, const struct wf_expr_node *node, bool lenient,
                   struct wf_chain *chain) {
    *chain = (struct wf_chain){0};
    if (!descend_ending((struct descent){arena, chain, lenient, false}, node) || !plan_order(chain))
        return false;
    const bool is_filed_to_end = wf_chain_read_stages(arena, chain);
    if (chain->ending == WF_END_MEMBER) {
        chain->filed_stages = chain->stage_count;
        return is_filed_to_end;
    }
    /* For each outside value that is no key, a set of all the items would be kept. */
    if (chain->ending == WF_END_DISTINCT && (chain->outside.count || chain->window_count))
        chain->is_tallied = false;
    /* A plain search ends at the first that it finds. */
    const bool is_search = wf_is_call(node, wf_fn_find) || wf_is_call(node, wf_fn_find_last);
    return chain->key_count || (chain->is_tallied && chain->ending != WF_END_LIST &&
                                !(is_search && chain->outside.count));
}
