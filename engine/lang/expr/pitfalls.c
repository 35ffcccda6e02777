#include "lang/expr/pitfalls.h"

#include "lang/expr/fold/fold.h"
#include "lang/expr/functions/functions.h"

/* What a value has to do with calls. */
struct origin {
    const struct wf_ref *calls;
    enum { OTHER, CALLS, ARGS } is; /* calls, or one of them; or their `args` */
    bool may_be_unfound;
};

struct finder {
    struct wf_arena *arena;
    struct origin *slots;
    struct wf_pitfalls found;
    bool asks_tool;
    bool is_counting; /* what is visited now goes into a limit */
};

/* What the condition needs of a part. */
enum need { NOTHING, TRUTH, FALSEHOOD };

static void add(struct finder *finder, struct wf_pitfall pitfall) {
    WF_APPEND(finder->arena, finder->found.items, finder->found.count, pitfall);
}

static struct origin read_field(struct finder *finder, struct origin owner,
                                const struct wf_expr_node *key, bool is_guarded) {
    const char *name = wf_text(wf_node_literal(key));
    finder->asks_tool |= wf_text_equal(name, "tool");
    if (owner.is == ARGS && name && !is_guarded)
        add(finder, (struct wf_pitfall){WF_PITFALL_ARGUMENT, owner.calls, name});
    if (owner.is == CALLS && finder->is_counting && wf_text_equal(name, "output"))
        add(finder, (struct wf_pitfall){WF_PITFALL_OUTPUT, owner.calls, name});
    if (owner.is != CALLS || name)
        owner.is = owner.is == CALLS && wf_text_equal(name, "args") ? ARGS : OTHER;
    return owner;
}

static struct origin visit(struct finder *finder, const struct wf_expr_node *node, enum need need,
                           bool is_guarded);

static struct origin visit_call(struct finder *finder, const struct wf_expr_node *call,
                                bool is_guarded) {
    const struct wf_expr_node *function = wf_passed_function(call);
    struct origin list = {0};
    for (size_t i = 0; i < call->count; i++) {
        if (i == 1 && function && function->arity == 1)
            finder->slots[function->slot] = (struct origin){list.calls, list.is, false};
        const struct origin own = visit(finder, call->operands[i].node, NOTHING, is_guarded);
        list = i ? list : own;
    }
    const enum wf_result_rule rule = call->function->rule;
    if (rule == WF_GIVES_CALLS)
        return (struct origin){call->history, CALLS, false};
    if (rule == WF_GIVES_FIELDS)
        return read_field(finder, list, call->operands[1].node, is_guarded);
    if (rule == WF_GIVES_SOME_BY_KEY && call->count > 1 && !function)
        read_field(finder, list, call->operands[1].node, is_guarded);
    const bool keeps_items =
        rule == WF_GIVES_SOME || rule == WF_GIVES_SOME_BY_KEY || rule == WF_GIVES_ITEM;
    return (struct origin){list.calls, keeps_items ? list.is : OTHER, rule == WF_GIVES_ITEM};
}

static bool is_limit(const struct wf_expr_node *call, enum need need) {
    wf_function_body *body = call->function->body;
    return body == wf_fn_sum || body == wf_fn_count || (body == wf_fn_any && need == FALSEHOOD) ||
           (body == wf_fn_len && wf_lists_calls(call->operands[0].node));
}

static void visit_binary(struct finder *finder, const struct wf_expr_node *node, enum need need,
                         bool is_guarded) {
    const enum wf_op op = node->operands[1].op;
    const bool needs_difference = need == TRUTH
                                      ? op == WF_OP_UNEQUAL
                                      : need == FALSEHOOD && (op == WF_OP_EQUAL || op == WF_OP_IN);
    for (size_t i = 0; i < node->count; i++) {
        const struct wf_expr_node *side = node->operands[i].node;
        const struct origin origin = visit(finder, side, NOTHING, is_guarded);
        if (needs_difference && origin.calls && origin.may_be_unfound && !is_guarded &&
            !(i && op == WF_OP_IN) && !wf_is(wf_node_literal(node->operands[!i].node), WF_NULL))
            add(finder, (struct wf_pitfall){WF_PITFALL_UNFOUND, origin.calls,
                                            wf_node_text(finder->arena, side)});
    }
}

static struct origin visit(struct finder *finder, const struct wf_expr_node *node, enum need need,
                           bool is_guarded) {
    struct origin origin = {0};
    switch (node->kind) {
    case WF_NODE_REF:
        finder->asks_tool |= wf_text_equal(node->ref->name, "tool");
        if (node->ref->kind == WF_REF_LOCAL && wf_text_equal(node->ref->name, "args"))
            origin.is = ARGS;
        return origin;
    case WF_NODE_PARAMETER:
        return finder->slots[node->slot];
    case WF_NODE_DEFINED:
        for (size_t i = 0; i < (size_t)node->arity; i++)
            finder->slots[node->slot + i] =
                visit(finder, node->operands[i].node, NOTHING, is_guarded);
        return visit(finder, wf_node_body(node), need, is_guarded);
    case WF_NODE_PATH:
        for (size_t i = 0; i < node->count; i++) {
            const struct origin own = visit(finder, node->operands[i].node, NOTHING, is_guarded);
            origin = i ? read_field(finder, origin, node->operands[i].node, is_guarded) : own;
        }
        return origin;
    case WF_NODE_CALL: {
        const bool was_counting = finder->is_counting;
        finder->is_counting |= is_limit(node, need);
        origin = visit_call(finder, node, is_guarded);
        finder->is_counting = was_counting;
        return origin;
    }
    case WF_NODE_BINARY:
        visit_binary(finder, node, need, is_guarded);
        return origin;
    case WF_NODE_NOT:
        need = need == NOTHING ? NOTHING : need == TRUTH ? FALSEHOOD : TRUTH;
        break;
    default:
        if (node->kind != WF_NODE_LOGIC ||
            node->operands[0].op != (need == TRUTH ? WF_OP_AND : WF_OP_OR))
            need = NOTHING;
    }
    for (size_t i = 0; i < node->count; i++)
        visit(finder, node->operands[i].node, need, is_guarded || node->kind == WF_NODE_DEFAULT);
    return origin;
}

struct wf_pitfalls wf_expr_pitfalls(struct wf_arena *arena, const struct wf_expr *condition) {
    struct finder finder = {.arena = arena,
                            .slots = WF_NEW_ARRAY(arena, struct origin, condition->slot_count)};
    visit(&finder, condition->root, TRUTH, false);
    struct wf_pitfalls kept = {.items = finder.found.items};
    for (size_t i = 0; i < finder.found.count; i++)
        if (!finder.asks_tool || finder.found.items[i].kind != WF_PITFALL_ARGUMENT)
            kept.items[kept.count++] = finder.found.items[i];
    return kept;
}
