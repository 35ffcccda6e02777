#include "lang/expr/functions/functions.h"

#include <inttypes.h>

const struct wf_value wf_lacking = {.type = WF_NULL}, wf_undecided = {.type = WF_NULL};

struct evaluator {
    struct wf_arena *arena;
    const struct wf_expr *expr;
    const struct wf_env *env;
    struct wf_error *err;
    /* With no value: the reference that had none, or NULL for an error. */
    const struct wf_ref **gap;
};

/* `lenient` holds to the left of a `??`: there, what is missing is null, and null passes through
 * whatever would refuse it. */
static const struct wf_value *eval(const struct evaluator *e, const struct wf_expr_node *node,
                                   bool lenient);

static const char *excerpt(const struct evaluator *e, size_t offset, size_t end) {
    return wf_expr_excerpt(e->arena, e->expr->text, offset, end);
}

static const struct wf_value *fail(const struct evaluator *e, struct wf_fault fault) {
    wf_error_set(e->err, WF_ERR_EXPRESSION, "%s", fault.message);
    if (fault.hint)
        wf_error_hint(e->err, "%s", fault.hint);
    return NULL;
}

static const struct wf_value *blame(const struct evaluator *e, const struct wf_expr_node *node) {
    wf_error_prefix(e->err, "%s: ", excerpt(e, node->offset, node->end));
    return NULL;
}

static const struct wf_value *fail_in(const struct evaluator *e, const struct wf_expr_node *node,
                                      struct wf_fault fault) {
    fail(e, fault);
    return blame(e, node);
}

static const struct wf_value **eval_operands(const struct evaluator *e,
                                             const struct wf_expr_node *node, bool lenient) {
    const struct wf_value **values = WF_NEW_ARRAY(e->arena, const struct wf_value *, node->count);
    for (size_t i = 0; i < node->count; i++) {
        values[i] = eval(e, node->operands[i].node, lenient);
        if (!values[i])
            return NULL;
    }
    return values;
}

static const struct wf_value *eval_container(const struct evaluator *e,
                                             const struct wf_expr_node *node, bool lenient) {
    const struct wf_value **values = eval_operands(e, node, lenient);
    if (!values)
        return NULL;
    struct wf_object_builder object = {.arena = e->arena};
    for (size_t i = 0; node->kind == WF_NODE_OBJECT && i < node->count; i++)
        wf_object_put_n(&object, node->operands[i].key, values[i]);
    const struct wf_value *result = node->kind == WF_NODE_OBJECT
                                        ? wf_object_done(&object)
                                        : wf_list(e->arena, values, node->count);
    if (result->depth <= WF_MAX_DEPTH)
        return result;
    const char *message = wf_format(e->arena, "the value nests more than %d deep", WF_MAX_DEPTH);
    return fail_in(e, node, (struct wf_fault){message, NULL});
}

static struct wf_fault no_item(struct wf_arena *arena, const char *owner, int64_t index,
                               size_t count) {
    return (struct wf_fault){
        wf_format(arena, "%s has no item %" PRId64 "; it has %zu", owner, index, count),
        "items count from 0; if it may be missing, give a default with '\?\?'"};
}

/* Reads the key at `position` of a path from `owner`, the value of the path before it. */
static const struct wf_value *read_key(const struct evaluator *e, const struct wf_expr_node *path,
                                       size_t position, const struct wf_value *owner,
                                       bool lenient) {
    const struct wf_expr_node *key_node = path->operands[position].node;
    const struct wf_value *key = eval(e, key_node, lenient), *found = NULL;
    if (!key || (key->type == WF_NULL && lenient))
        return key;
    int64_t index = 0;
    const bool is_field = owner->type == WF_OBJECT && key->type == WF_STRING;
    const bool is_item = owner->type == WF_LIST && wf_as_integer(key, &index);
    if (is_field)
        found = wf_get_n(owner, key->string);
    else if (is_item)
        found = wf_at(owner, (size_t)(index < 0 ? index + (int64_t)owner->count : index));
    if (found || ((is_field || is_item) && (lenient || key_node->names_declared_field)))
        return wf_or_null(found);

    const char *name = excerpt(e, path->operands[0].node->offset, path->operands[position - 1].end);
    if (is_field)
        return fail(e, wf_fault_missing(e->arena, name, key->string.ptr, owner));
    if (is_item)
        return fail(e, no_item(e->arena, name, index, owner->count));
    return fail(e, wf_fault_access(e->arena, name, wf_types_of(owner), key, wf_types_of(key)));
}

static const struct wf_value *eval_path(const struct evaluator *e, const struct wf_expr_node *path,
                                        bool lenient) {
    const struct wf_value *value = eval(e, path->operands[0].node, lenient);
    for (size_t i = 1; i < path->count && !wf_is_nothing(value); i++)
        value = read_key(e, path, i, value, lenient);
    return value;
}

/* A boolean: null counts as false. */
static const struct wf_value *eval_condition(const struct evaluator *e,
                                             const struct wf_expr_node *node, bool lenient) {
    const struct wf_value *value = eval(e, node, lenient);
    if (!value || value->type == WF_BOOL)
        return value;
    if (value->type == WF_NULL)
        return wf_bool(false);
    return fail_in(e, node, wf_fault_type(e->arena, "a condition", WF_T_BOOL, wf_types_of(value)));
}

static const struct wf_value *eval_logic(const struct evaluator *e, const struct wf_expr_node *node,
                                         bool lenient) {
    const bool decisive = node->operands[0].op == WF_OP_OR;
    const struct wf_ref *gap = NULL;
    for (size_t i = 0; i < node->count; i++) {
        const struct wf_value *value = eval_condition(e, node->operands[i].node, lenient);
        if (value && value->boolean == decisive)
            return value;
        if (!value && !*e->gap) {
            *e->gap = gap;
            return NULL;
        }
        gap = gap ? gap : *e->gap;
        *e->gap = NULL;
    }
    *e->gap = gap;
    return gap ? NULL : wf_bool(!decisive);
}

static const struct wf_value *eval_ref(const struct evaluator *e, const struct wf_ref *ref) {
    const struct wf_value *value = e->env->read(e->env->context, e->arena, ref);
    if (value != &wf_lacking && value != &wf_undecided)
        return wf_or_null(value);
    *e->gap = ref;
    return NULL;
}

static const struct wf_value *eval_default(const struct evaluator *e,
                                           const struct wf_expr_node *node, bool lenient) {
    const struct wf_value *value = wf_null();
    for (size_t i = 0; i < node->count && wf_is(value, WF_NULL); i++)
        value = eval(e, node->operands[i].node, lenient || i + 1 < node->count);
    return value;
}

static const struct wf_value *eval_negate(const struct evaluator *e,
                                          const struct wf_expr_node *node, bool lenient) {
    const struct wf_value *value = eval(e, node->operands[0].node, lenient);
    if (!value || (value->type == WF_NULL && lenient))
        return value;
    if (!wf_is_number(value))
        return fail_in(
            e, node, wf_fault_type(e->arena, "what follows '-'", WF_T_NUMBER, wf_types_of(value)));
    struct wf_fault fault;
    value = wf_op_apply(e->arena, WF_OP_SUBTRACT, wf_int(e->arena, 0), value, &fault);
    return value ? value : fail_in(e, node, fault);
}

static const struct wf_value *eval_binary(const struct evaluator *e,
                                          const struct wf_expr_node *node, bool lenient) {
    const struct wf_value **values = eval_operands(e, node, lenient);
    if (!values)
        return NULL;
    const struct wf_value *left = values[0];
    for (size_t i = 1; i < node->count; i++) {
        const enum wf_op op = node->operands[i].op;
        const unsigned left_type = wf_types_of(left), right_type = wf_types_of(values[i]);
        const unsigned type = wf_op_types(op, left_type, right_type);
        struct wf_fault fault;
        if (type == WF_T_STRING || type == WF_T_LIST) {
            /* A whole run is joined at once, so that no part is copied twice. */
            const size_t first = i - 1;
            values[first] = left;
            while (i + 1 < node->count && node->operands[i + 1].op == WF_OP_ADD &&
                   values[i + 1]->type == left->type)
                i++;
            left = wf_op_concatenate(e->arena, values + first, i + 1 - first, e->err);
            if (!left)
                return blame(e, node);
        } else if (type) {
            left = wf_op_apply(e->arena, op, left, values[i], &fault);
        } else if (lenient && ((left_type | right_type) & WF_T_NULL)) {
            left = wf_null();
        } else {
            return fail_in(e, node, wf_fault_operands(e->arena, op, left_type, right_type));
        }
        if (!left)
            return fail_in(e, node, fault);
    }
    return left;
}

static const struct wf_value *eval_call(const struct evaluator *e, const struct wf_expr_node *node,
                                        bool lenient) {
    if (node->function->rule == WF_GIVES_BRANCH) {
        const struct wf_value *holds = eval_condition(e, node->operands[0].node, lenient);
        return holds ? eval(e, node->operands[holds->boolean ? 1 : 2].node, lenient) : NULL;
    }
    const struct wf_value **args = eval_operands(e, node, lenient);
    struct wf_call call = {.arena = e->arena,
                           .err = e->err,
                           .expr = e->expr,
                           .node = node,
                           .count = node->count,
                           .lenient = lenient};
    return args ? wf_function_apply(&call, args) : NULL;
}

static const struct wf_value *eval(const struct evaluator *e, const struct wf_expr_node *node,
                                   bool lenient) {
    switch (node->kind) {
    case WF_NODE_LITERAL:
        return node->value;
    case WF_NODE_REF:
        return eval_ref(e, node->ref);
    case WF_NODE_LIST:
    case WF_NODE_OBJECT:
        return eval_container(e, node, lenient);
    case WF_NODE_PATH:
        return eval_path(e, node, lenient);
    case WF_NODE_NOT: {
        const struct wf_value *holds = eval_condition(e, node->operands[0].node, lenient);
        return holds ? wf_bool(!holds->boolean) : NULL;
    }
    case WF_NODE_NEGATE:
        return eval_negate(e, node, lenient);
    case WF_NODE_LOGIC:
        return eval_logic(e, node, lenient);
    case WF_NODE_DEFAULT:
        return eval_default(e, node, lenient);
    case WF_NODE_BINARY:
        return eval_binary(e, node, lenient);
    default:
        return eval_call(e, node, lenient);
    }
}

const struct wf_value *wf_expr_eval(struct wf_arena *arena, const struct wf_expr *expr,
                                    const struct wf_env *env, struct wf_error *err) {
    const struct wf_ref *gap = NULL;
    const struct evaluator e = {arena, expr, env, err, &gap};
    const struct wf_value *value = eval(&e, expr->root, false);
    if (gap)
        wf_error_set(err, WF_ERR_EXPRESSION, "%s has no value",
                     excerpt(&e, gap->offset, gap->offset + gap->length));
    return value;
}

static const struct wf_ref *lack_of(const struct evaluator *e, const struct wf_expr_node *node,
                                    bool lenient);

/* Where a fault ends the evaluation, nothing that follows is needed. */
static const struct wf_ref *lack_of_branches(const struct evaluator *e,
                                             const struct wf_expr_node *node, bool lenient) {
    const struct wf_ref *lack = lack_of(e, node->operands[0].node, lenient);
    *e->gap = NULL;
    const struct wf_value *holds = lack ? NULL : eval_condition(e, node->operands[0].node, lenient);
    const bool is_open = *e->gap != NULL;
    for (size_t i = 1; !lack && i <= 2; i++)
        if (is_open || (holds && holds->boolean == (i == 1)))
            lack = lack_of(e, node->operands[i].node, lenient);
    return lack;
}

/* Of a run of `&&`, `||` or `??`, which ends at the first operand that decides it. */
static const struct wf_ref *lack_of_run(const struct evaluator *e, const struct wf_expr_node *node,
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
        *e->gap = NULL;
        const struct wf_value *value = (is_logic ? eval_condition : eval)(e, operand, is_lenient);
        if (value && (is_logic ? value->boolean == (node->operands[0].op == WF_OP_OR)
                               : value->type != WF_NULL))
            return NULL;
        if (!value && !*e->gap)
            break;
    }
    return first;
}

static const struct wf_ref *lack_of(const struct evaluator *e, const struct wf_expr_node *node,
                                    bool lenient) {
    if (node->kind == WF_NODE_REF)
        return e->env->read(e->env->context, e->arena, node->ref) == &wf_lacking ? node->ref : NULL;
    if (node->kind == WF_NODE_LOGIC || node->kind == WF_NODE_DEFAULT)
        return lack_of_run(e, node, lenient);
    if (node->kind == WF_NODE_CALL && node->function->rule == WF_GIVES_BRANCH)
        return lack_of_branches(e, node, lenient);
    const struct wf_ref *lack = NULL;
    for (size_t i = 0; !lack && i < node->count; i++)
        lack = lack_of(e, node->operands[i].node, lenient);
    return lack;
}

const struct wf_ref *wf_expr_lack(struct wf_arena *arena, const struct wf_expr *expr,
                                  const struct wf_env *env) {
    const struct wf_ref *gap = NULL;
    struct wf_error ignored;
    return lack_of(&(struct evaluator){arena, expr, env, &ignored, &gap}, expr->root, false);
}
