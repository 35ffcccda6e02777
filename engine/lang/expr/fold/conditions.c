/* Finds the keys and the windows of time in the stages of a chain, and what else they read. */
#include "base/file.h"
#include "lang/expr/fold/chain.h"

enum { ITEM = 1, OUTSIDE = 2 };

/* Parameters, and what reading one of them counts as. */
struct binder {
    const struct wf_expr_node *node;
    unsigned reads;
    const struct binder *outer;
    bool is_by_argument; /* of a use: each parameter counts as what its argument reads */
};

struct reader {
    struct wf_arena *arena;
    struct wf_chain *chain;
    struct wf_stage *stage;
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

/* Adds the largest parts that are the same for each item. */
static void add_outside(const struct reader *r, const struct wf_expr_node *node,
                        const struct binder *binders, bool lenient) {
    const unsigned reads = reads_of(node, binders);
    if (!(reads & OUTSIDE))
        return;
    if (!(reads & ITEM) && node->kind != WF_NODE_FUNCTION) {
        WF_APPEND(r->arena, r->chain->outside.items, r->chain->outside.count,
                  ((struct wf_chain_part){node, lenient}));
        return;
    }
    /* What an item gives then rests on the history, and so may change. */
    r->chain->is_tallied &= !node->history;
    const struct binder own = {node, ITEM, binders, false};
    for (size_t i = 0; i < node->count; i++)
        add_outside(r, node->operands[i].node, binds_for(node, i) ? &own : binders,
                    lenient || (node->kind == WF_NODE_DEFAULT && i + 1 < node->count));
}

static struct wf_expr_node *null_node(struct wf_arena *arena) {
    struct wf_expr_node *node = WF_NEW(arena, struct wf_expr_node);
    *node = (struct wf_expr_node){.kind = WF_NODE_LITERAL, .text = "", .value = wf_null()};
    return node;
}

static struct wf_expr_node *with_operand(struct wf_arena *arena, const struct wf_expr_node *node,
                                         size_t position, struct wf_expr_node *operand) {
    struct wf_expr_node *copy = WF_NEW(arena, struct wf_expr_node);
    *copy = *node;
    copy->kept = 0;
    copy->operands = WF_NEW_ARRAY(arena, struct wf_operand, node->count);
    memcpy(copy->operands, node->operands, node->count * sizeof *node->operands);
    copy->operands[position].node = operand;
    return copy;
}

/* `part` as the body of the use that `binder` is of, with the arguments that read only `side`. */
static struct wf_expr_node *in_use(struct wf_arena *arena, struct wf_expr_node *part,
                                   const struct binder *binder, unsigned side) {
    struct wf_expr_node *use = with_operand(arena, binder->node, binder->node->count - 1, part);
    for (size_t i = 0; i + 1 < use->count; i++)
        if (reads_of(use->operands[i].node, binder->outer) & ~side)
            use->operands[i].node = null_node(arena);
    return use;
}

/* `part` as it can be computed by itself, inside the uses of definitions that it stands in. */
static const struct wf_expr_node *set_apart(struct wf_arena *arena, struct wf_expr_node *part,
                                            const struct binder *binders, unsigned side) {
    for (; binders->is_by_argument; binders = binders->outer)
        part = in_use(arena, part, binders, side);
    return part;
}

/* Whether it is the use of a definition, none of whose arguments reads both sides. */
static bool can_enter(const struct wf_expr_node *node, const struct binder *binders) {
    bool can = node->kind == WF_NODE_DEFINED;
    for (size_t i = 0; can && i < (size_t)node->arity; i++)
        can = reads_of(node->operands[i].node, binders) != (ITEM | OUTSIDE);
    return can;
}

static void add_test(const struct reader *r, struct wf_chain_test test) {
    WF_APPEND(r->arena, r->stage->tests, r->stage->test_count, test);
    r->chain->key_count += test.kind == WF_TEST_KEY;
    r->chain->window_count += test.kind == WF_TEST_WINDOW;
    if (test.kind != WF_TEST_OWN)
        r->chain->filed_stages = (size_t)(r->stage - r->chain->stages) + 1;
}

static bool is_comparison(const struct wf_expr_node *node, enum wf_op from, enum wf_op to) {
    return node->kind == WF_NODE_BINARY && node->count == 2 && node->operands[1].op >= from &&
           node->operands[1].op <= to;
}

static bool add_key(const struct reader *r, const struct wf_expr_node *node,
                    const struct binder *binders, bool wanted) {
    const enum wf_op op = wanted ? WF_OP_EQUAL : WF_OP_UNEQUAL;
    if (!is_comparison(node, op, op))
        return false;
    const bool is_key_first = reads_of(node->operands[0].node, binders) & ITEM;
    struct wf_expr_node *key = node->operands[!is_key_first].node,
                        *sought = node->operands[is_key_first].node;
    if (reads_of(key, binders) != ITEM || reads_of(sought, binders) != OUTSIDE)
        return false;
    add_test(r,
             (struct wf_chain_test){.kind = WF_TEST_KEY,
                                    .of_item = set_apart(r->arena, key, binders, ITEM),
                                    .of_outside = set_apart(r->arena, sought, binders, OUTSIDE)});
    return true;
}

/* Whether it only rises, or only falls, with each of its first two operands. Months and a zone's
 * days do not. */
static bool is_monotonic(const struct wf_expr_node *node) {
    if (!wf_is_call(node, wf_fn_date_diff) || node->count != 3)
        return is_comparison(node, WF_OP_AT_MOST, WF_OP_GREATER);
    const char *unit = wf_text(wf_node_literal(node->operands[2].node));
    return unit && wf_name_matches(" millisecond* second* minute* hour* day* week* ", unit);
}

/* A copy of `node` with the window's hole for the one part that reads the item; or NULL. */
static struct wf_expr_node *with_hole(struct wf_arena *arena, struct wf_expr_node *node,
                                      const struct binder *binders, struct wf_chain_test *window) {
    if (reads_of(node, binders) == ITEM) {
        window->of_item = set_apart(arena, node, binders, ITEM);
        return window->hole = null_node(arena);
    }
    if (can_enter(node, binders)) {
        const struct binder own = {node, 0, binders, true};
        struct wf_expr_node *body = with_hole(arena, wf_node_body(node), &own, window);
        return body ? in_use(arena, body, &own, OUTSIDE) : NULL;
    }
    if (!is_monotonic(node))
        return NULL;
    const size_t position = reads_of(node->operands[0].node, binders) & ITEM ? 0 : 1;
    struct wf_expr_node *operand =
        reads_of(node->operands[1 - position].node, binders) & ITEM
            ? NULL
            : with_hole(arena, node->operands[position].node, binders, window);
    return operand ? with_operand(arena, node, position, operand) : NULL;
}

static bool names_time(const struct wf_expr_node *node) {
    bool does = (node->kind == WF_NODE_REF && wf_text_equal(node->ref->name, "time")) ||
                (node->kind == WF_NODE_LITERAL && wf_text_equal(wf_text(node->value), "time"));
    for (size_t i = 0; !does && i < node->count; i++)
        does = names_time(node->operands[i].node);
    return does;
}

/* A window pays only where the calls come roughly in its order, as they do by their `time`. */
static bool add_window(const struct reader *r, struct wf_expr_node *node,
                       const struct binder *binders, bool wanted) {
    struct wf_chain_test window = {.kind = WF_TEST_WINDOW, .wanted = wanted};
    struct wf_expr_node *probe = is_comparison(node, WF_OP_AT_MOST, WF_OP_GREATER)
                                     ? with_hole(r->arena, node, binders, &window)
                                     : NULL;
    if (!probe)
        return false;
    window.of_outside = set_apart(r->arena, probe, binders, OUTSIDE);
    bool is_of_time = names_time(window.of_outside) || names_time(window.of_item);
    for (const struct wf_stage *stage = r->chain->stages; stage < r->stage; stage++)
        is_of_time |= stage->call->count > 1 && names_time(stage->call->operands[1].node);
    if (is_of_time)
        add_test(r, window);
    return is_of_time;
}

/* Adds what must hold for `node` to be `wanted`. Returns whether those tests are all of it. Outside
 * any definition, the values that the rest reads are added. */
static bool add_tests(const struct reader *r, struct wf_expr_node *node,
                      const struct binder *binders, bool wanted) {
    if (node->kind == WF_NODE_NOT)
        return add_tests(r, node->operands[0].node, binders, !wanted);
    bool is_whole = true;
    if (node->kind == WF_NODE_LOGIC && node->operands[0].op == (wanted ? WF_OP_AND : WF_OP_OR)) {
        for (size_t i = 0; i < node->count; i++)
            is_whole &= add_tests(r, node->operands[i].node, binders, wanted);
        return is_whole;
    }
    if (!(reads_of(node, binders) & OUTSIDE))
        add_test(r, (struct wf_chain_test){.kind = WF_TEST_OWN,
                                           .wanted = wanted,
                                           .of_item = set_apart(r->arena, node, binders, ITEM)});
    else if (can_enter(node, binders))
        is_whole =
            add_tests(r, wf_node_body(node), &(struct binder){node, 0, binders, true}, wanted);
    else
        is_whole = add_key(r, node, binders, wanted) || add_window(r, node, binders, wanted);
    if (!is_whole && !binders->is_by_argument)
        add_outside(r, node, binders, r->stage->lenient);
    return is_whole;
}

/* Of `sum(map(LIST, c => if(CONDITION, ..., 0)))`, the `if`; else NULL. */
static const struct wf_expr_node *branch_of_summand(const struct reader *r) {
    const struct wf_chain *chain = r->chain;
    if (chain->ending != WF_END_SUM || r->stage + 1 != chain->stages + chain->stage_count ||
        !wf_is_call(r->stage->call, wf_fn_map))
        return NULL;
    const struct wf_expr_node *body = wf_node_body(r->stage->call->operands[1].node);
    if (body->kind != WF_NODE_CALL || body->function->rule != WF_GIVES_BRANCH)
        return NULL;
    const struct wf_value *otherwise = wf_node_literal(body->operands[2].node);
    return wf_is(otherwise, WF_INT) && !otherwise->integer ? body : NULL;
}

/* Of a stage that is not closed, and only selects. False for another. */
static bool add_selection(const struct reader *r) {
    const struct wf_expr_node *call = r->stage->call, *second = call->operands[1].node,
                              *branch = branch_of_summand(r);
    const struct binder item = {second, ITEM, NULL, false};
    if (call->function->takes_condition) {
        add_tests(r, wf_node_body(second), &item, !wf_is_call(call, wf_fn_all));
    } else if (branch) {
        add_tests(r, branch->operands[0].node, &item, true);
        add_outside(r, branch->operands[1].node, &item, r->stage->lenient);
    } else if ((r->stage->group || wf_is_call(call, wf_fn_where)) && !reads_of(second, NULL)) {
        add_test(r, (struct wf_chain_test){.kind = WF_TEST_KEY,
                                           .of_outside = r->stage->group ? r->stage->group
                                                                         : call->operands[2].node});
    } else {
        return false;
    }
    return true;
}

bool wf_chain_read_stages(struct wf_arena *arena, struct wf_chain *chain) {
    bool is_reached = true;
    chain->is_tallied = true;
    for (size_t i = 0; i < chain->stage_count; i++) {
        struct wf_stage *stage = &chain->stages[i];
        const struct reader r = {arena, chain, stage};
        stage->is_closed = !stage->group;
        for (size_t k = 1; k < stage->call->count; k++)
            stage->is_closed &= !reads_of(stage->call->operands[k].node, NULL);
        if (stage->is_closed || (is_reached && add_selection(&r)))
            continue;
        is_reached = false;
        for (size_t k = 1; k < stage->call->count; k++)
            add_outside(&r, stage->call->operands[k].node, NULL, stage->lenient);
        if (stage->group)
            add_outside(&r, stage->group, NULL, stage->lenient);
    }
    return is_reached;
}
