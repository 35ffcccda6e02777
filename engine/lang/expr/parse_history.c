/* A call of a function that reads the history is a reference too, so that whatever goes by an
 * expression's references knows of it. */
#include "lang/expr/functions/functions.h"
#include "lang/expr/parser.h"

static bool add_names(struct wf_list_builder *names, const struct wf_expr_node *node) {
    const struct wf_value *literal = wf_node_literal(node);
    node = wf_node_plain(node);
    if (wf_is(literal, WF_STRING)) {
        wf_list_add(names, literal);
        return true;
    }
    bool ok = literal ? wf_at(literal, 0) != NULL : node->kind == WF_NODE_LIST && node->count;
    for (size_t i = 0; ok && wf_at(literal, i); i++) {
        ok = wf_is(wf_at(literal, i), WF_STRING);
        wf_list_add(names, wf_at(literal, i));
    }
    for (size_t i = 0; ok && !literal && i < node->count; i++)
        ok = add_names(names, node->operands[i].node);
    return ok;
}

struct wf_expr_node *wf_parse_history(struct wf_parser *p, struct wf_expr_node *call) {
    const struct wf_function *function = call->function;
    struct wf_list_builder names = {.arena = p->arena};
    for (size_t i = (size_t)function->least; i < call->count; i++) {
        const struct wf_expr_node *name = call->operands[i].node;
        if (!add_names(&names, name))
            return wf_lex_fail(&p->lex, name->offset, name->end,
                               "a tool's name must be known before the run",
                               "write it in quotes, as in 'order.get', or give a constant of "
                               "'define' that lists some");
    }
    struct wf_ref *ref = call->history = WF_NEW(p->arena, struct wf_ref);
    *ref = (struct wf_ref){.kind = WF_REF_HISTORY,
                           .name = function->doc.name,
                           .offset = call->offset,
                           .length = call->end - call->offset,
                           .tools = names.count ? wf_list_done(&names) : NULL};
    WF_APPEND(p->arena, p->expr->refs, p->expr->ref_count, ref);
    return call;
}
