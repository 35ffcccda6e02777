/* What an expression passes on. A function with no rule here may pass on all that it is given. */
#include "explain/flow.h"
#include "lang/expr/functions/functions.h"

#include <math.h>

struct reader {
    struct wf_arena *arena;
    const struct wf_flow_env *env;
    const struct wf_flow **slots; /* of the parameters */
};

static const struct wf_flow *list_of(struct wf_arena *arena, const struct wf_flow *item,
                                     double count) {
    const struct wf_bound length = wf_bound_of(arena, count);
    return wf_flow_list(arena, item, &length);
}

static const struct wf_bound *length_of(const struct wf_flow *list) {
    return list && list->has_length ? &list->length : NULL;
}

static const struct wf_flow *of_value(struct wf_arena *arena, const struct wf_value *value) {
    if (!wf_is(value, WF_OBJECT))
        return wf_is(value, WF_LIST) ? list_of(arena, NULL, (double)value->count) : NULL;
    struct wf_flow_field *fields = WF_NEW_ARRAY(arena, struct wf_flow_field, value->count);
    for (size_t i = 0; i < value->count; i++)
        fields[i] = (struct wf_flow_field){value->members[i].key.ptr,
                                           of_value(arena, value->members[i].value)};
    return wf_flow_new(arena, (struct wf_flow){.fields = fields, .field_count = value->count});
}

static const struct wf_flow *of_node(const struct reader *reader, const struct wf_expr_node *node);

static const struct wf_flow *mixed(struct wf_arena *arena, const struct wf_flow *const *parts,
                                   size_t count, enum wf_freedom most) {
    const struct wf_flow *flow = NULL;
    for (size_t i = 0; i < count; i++)
        flow = wf_flow_mix(arena, flow, parts[i], most);
    return flow;
}

static const struct wf_flow *any_of(struct wf_arena *arena, const struct wf_flow *const *parts,
                                    size_t count) {
    const struct wf_flow *flow = count ? parts[0] : NULL;
    for (size_t i = 1; i < count; i++)
        flow = wf_flow_merge(arena, flow, parts[i]);
    return flow;
}

static const struct wf_value *literal(const struct wf_expr_node *node, size_t operand) {
    return operand < node->count ? wf_node_literal(node->operands[operand].node) : NULL;
}

/* The most items of slice(list, START, END) or range(START, END), where they are written out. */
static const struct wf_flow *with_span(struct wf_arena *arena, const struct wf_flow *flow,
                                       double start, double end) {
    if (start < 0 || end < 0)
        return flow;
    struct wf_flow contents = flow ? *flow : (struct wf_flow){0};
    contents.has_length = true;
    contents.length = wf_bound_of(arena, fmax(end - start, 0));
    return wf_flow_new(arena, contents);
}

static const struct wf_flow *of_plain_call(struct wf_arena *arena, const struct wf_expr_node *node,
                                           const struct wf_flow *const *args) {
    const struct wf_function *function = node->function;
    const unsigned types = function->result & ~(unsigned)WF_T_NULL;
    if (strcmp(function->doc.name, "range") == 0 && node->count <= 2)
        return with_span(arena, mixed(arena, args, node->count, WF_FREE_NUMBER),
                         node->count == 2 ? wf_number(literal(node, 0), -1) : 0,
                         wf_number(literal(node, node->count - 1), -1));
    const bool gives_types = function->rule == WF_GIVES_TYPES || function->rule == WF_GIVES_LIST;
    if (function->rule == WF_GIVES_MEMBERSHIP || (gives_types && types == WF_T_BOOL))
        return mixed(arena, args, node->count, WF_FREE_CHOICE);
    return mixed(arena, args, node->count,
                 gives_types && types && !(types & ~(unsigned)WF_T_NUMBER) ? WF_FREE_NUMBER
                                                                           : WF_FREE_TEXT);
}

static const struct wf_flow *of_call(struct wf_arena *arena, const struct wf_expr_node *node,
                                     const struct wf_flow *const *args) {
    const struct wf_flow *item = wf_flow_part(arena, args[0], NULL);
    const struct wf_flow *others =
        node->count ? mixed(arena, args + 1, node->count - 1, WF_FREE_CHOICE) : NULL;
    switch (node->function->rule) {
    case WF_GIVES_BRANCH:
        return wf_flow_steered(arena, any_of(arena, args + 1, 2), args[0]);
    case WF_GIVES_ITEM:
        return wf_flow_steered(arena, item, others);
    case WF_GIVES_MAPPED: /* whoever wrote the list decides how long it is */
        return wf_flow_steered(arena, wf_flow_list(arena, args[1], length_of(args[0])), args[0]);
    case WF_GIVES_SOME:
    case WF_GIVES_SOME_BY_KEY:
    case WF_GIVES_PRESENT:
        /* A part of guarded text is no longer of its pattern, but holds nothing new. */
        return strcmp(node->function->doc.name, "slice") == 0
                   ? with_span(arena, wf_flow_steered(arena, args[0], others),
                               wf_number(literal(node, 1), -1), wf_number(literal(node, 2), -1))
                   : wf_flow_steered(arena, args[0], others);
    case WF_GIVES_FIELDS:
        return wf_flow_steered(arena,
                               wf_flow_list(arena,
                                            wf_flow_part(arena, item, wf_text(literal(node, 1))),
                                            length_of(args[0])),
                               others);
    case WF_GIVES_FLAT:
        return wf_flow_list(arena, wf_flow_merge(arena, item, wf_flow_part(arena, item, NULL)),
                            NULL);
    case WF_GIVES_MERGED:
        return any_of(arena, args, node->count);
    default:
        return of_plain_call(arena, node, args);
    }
}

static const struct wf_flow *of_binary(struct wf_arena *arena, const struct wf_expr_node *node,
                                       const struct wf_flow *const *parts) {
    bool only_adds = true, has_length = true;
    struct wf_bound length = {0};
    for (size_t i = 0; i < node->count; i++) {
        if (i && node->operands[i].op < WF_OP_ADD)
            return mixed(arena, parts, node->count, WF_FREE_CHOICE);
        only_adds &= !i || node->operands[i].op == WF_OP_ADD;
        has_length &= length_of(parts[i]) != NULL;
        length = has_length ? wf_bound_sum(arena, length, parts[i]->length) : length;
    }
    if (!only_adds)
        return mixed(arena, parts, node->count, WF_FREE_NUMBER);
    const struct wf_flow *any = any_of(arena, parts, node->count);
    struct wf_flow contents = any ? *any : (struct wf_flow){0};
    contents.has_length = has_length;
    contents.length = length;
    return wf_flow_new(arena, contents);
}

static void bind_item(const struct reader *reader, const struct wf_expr_node *function,
                      const struct wf_flow *list) {
    const struct wf_flow *item = wf_flow_part(reader->arena, list, NULL);
    for (size_t i = 0; i < (size_t)function->arity; i++)
        reader->slots[function->slot + i] =
            function->arity == 1 ? item : wf_flow_part(reader->arena, item, NULL);
}

static const struct wf_flow *of_node(const struct reader *reader, const struct wf_expr_node *node) {
    struct wf_arena *arena = reader->arena;
    if (node->kind == WF_NODE_LITERAL)
        return of_value(arena, node->value);
    if (node->kind == WF_NODE_REF)
        return reader->env->read(reader->env->context, node->ref);
    if (node->kind == WF_NODE_PARAMETER)
        return reader->slots[node->slot];
    const struct wf_flow **parts = WF_NEW_ARRAY(arena, const struct wf_flow *, node->count + 1);
    struct wf_flow_field *fields = WF_NEW_ARRAY(arena, struct wf_flow_field, node->count);
    for (size_t i = 0; i < node->count; i++) {
        const struct wf_str key = node->operands[i].key;
        if (node->operands[i].node->kind == WF_NODE_FUNCTION)
            bind_item(reader, node->operands[i].node, parts[0]);
        parts[i] = of_node(reader, node->operands[i].node);
        if (node->kind == WF_NODE_DEFINED && i < (size_t)node->arity)
            reader->slots[node->slot + i] = parts[i];
        fields[i] =
            (struct wf_flow_field){key.ptr ? wf_strndup(arena, key.ptr, key.len) : "", parts[i]};
    }
    const struct wf_flow *flow = parts[0];
    switch (node->kind) {
    case WF_NODE_LIST:
        return list_of(arena, any_of(arena, parts, node->count), (double)node->count);
    case WF_NODE_OBJECT:
        return wf_flow_new(arena, (struct wf_flow){.fields = fields, .field_count = node->count});
    case WF_NODE_PATH:
        for (size_t i = 1; i < node->count; i++)
            flow = wf_flow_steered(arena, wf_flow_part(arena, flow, wf_text(literal(node, i))),
                                   parts[i]);
        return flow;
    case WF_NODE_FUNCTION:
    case WF_NODE_DEFINED:
        return parts[node->count - 1];
    case WF_NODE_DEFAULT:
        return any_of(arena, parts, node->count);
    case WF_NODE_BINARY:
        return of_binary(arena, node, parts);
    case WF_NODE_CALL:
        return of_call(arena, node, parts);
    default:
        return mixed(arena, parts, node->count,
                     node->kind == WF_NODE_NEGATE ? WF_FREE_NUMBER : WF_FREE_CHOICE);
    }
}

const struct wf_flow *wf_template_flow(struct wf_arena *arena, const struct wf_template *template,
                                       const struct wf_flow_env *env) {
    if (!template || template->kind == WF_TEMPLATE_CONSTANT)
        return template ? of_value(arena, template->source) : NULL;
    if (template->kind == WF_TEMPLATE_EXPR) {
        const struct wf_flow **slots =
            WF_NEW_ARRAY(arena, const struct wf_flow *, template->expr->slot_count);
        return of_node(&(struct reader){arena, env, slots}, template->expr->root);
    }
    const size_t count = template->part_count;
    const struct wf_flow **parts = WF_NEW_ARRAY(arena, const struct wf_flow *, count);
    for (size_t i = 0; i < count; i++)
        parts[i] = wf_template_flow(arena, template->parts[i], env);
    if (template->kind == WF_TEMPLATE_TEXT)
        return mixed(arena, parts, count, WF_FREE_TEXT);
    if (template->kind == WF_TEMPLATE_LIST)
        return list_of(arena, any_of(arena, parts, count), (double)count);
    struct wf_flow_field *fields = WF_NEW_ARRAY(arena, struct wf_flow_field, count);
    for (size_t i = 0; i < count; i++)
        fields[i] = (struct wf_flow_field){template->keys[i].ptr, parts[i]};
    return wf_flow_new(arena, (struct wf_flow){.fields = fields, .field_count = count});
}
