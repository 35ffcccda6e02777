#include "base/secrets.h"
#include "lang/expr/definition.h"
#include "lang/expr/evaluator.h"
#include "lang/expr/fold/fold.h"
#include "lang/expr/functions/functions.h"
#include "lang/expr/history_parts.h"
#include "lang/expr/loops.h"

#include <assert.h>
#include <inttypes.h>

const struct wf_value wf_lacking = {.type = WF_NULL}, wf_undecided = {.type = WF_NULL};

/* The gap of a parameter whose function is only being looked into. */
static const struct wf_ref open_parameter = {.kind = WF_REF_LOCAL};

static const struct wf_value *fail(struct wf_evaluator *e, struct wf_fault fault) {
    wf_error_set(e->err, WF_ERR_EXPRESSION, "%s", fault.message);
    if (fault.hint)
        wf_error_hint(e->err, "%s", fault.hint);
    return NULL;
}

const struct wf_value *wf_node_blame(struct wf_evaluator *e, const struct wf_expr_node *node) {
    wf_error_prefix(e->err, "%s: ", wf_node_text(e->arena, node));
    return NULL;
}

const struct wf_value *wf_node_fail(struct wf_evaluator *e, const struct wf_expr_node *node,
                                    struct wf_fault fault) {
    fail(e, fault);
    return wf_node_blame(e, node);
}

enum { WORK_BETWEEN_ASKING = 1 << 18 };

bool wf_spend(struct wf_evaluator *e, const struct wf_expr_node *node, uint64_t work) {
    e->work += work;
    if (e->work > WF_EXPR_MAX_WORK)
        return wf_node_fail(
            e, node,
            (struct wf_fault){"the expression needs more than 200 million operations",
                              "a list inside a list multiplies the work: match items by '==' or "
                              "with group_by, or use the table tools"});
    if (e->work - e->work_when_asked > WORK_BETWEEN_ASKING && e->env && e->env->is_stopping) {
        e->work_when_asked = e->work;
        if (e->env->is_stopping(e->env->context))
            return WF_FAIL(e->err, WF_ERR_CANCELLED, "cancelled");
    }
    return wf_memory_allows(0) || wf_memory_refuse(e->err) || wf_node_blame(e, node);
}

enum { FEW_OPERANDS = 4 };

/* The values go in `few`, if that is given and they fit. */
static const struct wf_value **eval_operands(struct wf_evaluator *e,
                                             const struct wf_expr_node *node, bool lenient,
                                             const struct wf_value **few) {
    const struct wf_value **values =
        few && node->count <= FEW_OPERANDS
            ? few
            : WF_NEW_ARRAY(e->arena, const struct wf_value *, node->count);
    for (size_t i = 0; i < node->count; i++) {
        values[i] = wf_node_eval(e, node->operands[i].node, lenient);
        if (!values[i])
            return NULL;
    }
    return values;
}

static const struct wf_value *within_depth(struct wf_evaluator *e, const struct wf_expr_node *node,
                                           const struct wf_value *value) {
    if (!value || value->depth <= WF_MAX_DEPTH)
        return value;
    const char *message = wf_format(e->arena, "the value nests more than %d deep", WF_MAX_DEPTH);
    return wf_node_fail(e, node, (struct wf_fault){message, NULL});
}

static const struct wf_value *eval_container(struct wf_evaluator *e,
                                             const struct wf_expr_node *node, bool lenient) {
    const struct wf_value **values = eval_operands(e, node, lenient, NULL);
    if (!values)
        return NULL;
    struct wf_object_builder object = {.arena = e->arena};
    for (size_t i = 0; node->kind == WF_NODE_OBJECT && i < node->count; i++)
        wf_object_put_borrowed(&object, node->operands[i].key, values[i]);
    const struct wf_value *result = node->kind == WF_NODE_OBJECT
                                        ? wf_object_done(&object)
                                        : wf_list(e->arena, values, node->count);
    return within_depth(e, node, result);
}

static struct wf_fault no_item(struct wf_arena *arena, const char *owner, int64_t index,
                               size_t count) {
    return (struct wf_fault){
        wf_format(arena, "%s has no item %" PRId64 "; it has %zu", owner, index, count),
        "items count from 0; if it may be missing, give a default with '\?\?'"};
}

/* Reads the key at `position` of a path from `owner`, the value of the path before it. */
static const struct wf_value *read_key(struct wf_evaluator *e, const struct wf_expr_node *path,
                                       size_t position, const struct wf_value *owner,
                                       bool lenient) {
    const struct wf_expr_node *key_node = path->operands[position].node;
    const struct wf_value *key = wf_node_eval(e, key_node, lenient), *found = NULL;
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

    const char *name = wf_expr_excerpt(e->arena, path->text, path->operands[0].node->offset,
                                       path->operands[position - 1].end);
    if (is_field)
        return fail(e, wf_fault_missing(e->arena, name, key->string.ptr, owner));
    if (is_item)
        return fail(e, no_item(e->arena, name, index, owner->count));
    return fail(e, wf_fault_access(e->arena, name, wf_types_of(owner), key, wf_types_of(key)));
}

static const struct wf_value *eval_path(struct wf_evaluator *e, const struct wf_expr_node *path,
                                        bool lenient) {
    const struct wf_value *item = e->env && e->env->history ? wf_fold(e, path, lenient) : NULL;
    const struct wf_value *value = item ? item : wf_node_eval(e, path->operands[0].node, lenient);
    for (size_t i = item ? 2 : 1; i < path->count && !wf_is_nothing(value); i++)
        value = read_key(e, path, i, value, lenient);
    return value;
}

const struct wf_value *wf_node_holds(struct wf_evaluator *e, const struct wf_expr_node *node,
                                     bool lenient) {
    const struct wf_value *value = wf_node_eval(e, node, lenient);
    if (!value || value->type == WF_BOOL)
        return value;
    if (value->type == WF_NULL)
        return wf_bool(false);
    return wf_node_fail(e, node,
                        wf_fault_type(e->arena, "a condition", WF_T_BOOL, wf_types_of(value)));
}

static const struct wf_value *eval_logic(struct wf_evaluator *e, const struct wf_expr_node *node,
                                         bool lenient) {
    const bool decisive = node->operands[0].op == WF_OP_OR;
    const struct wf_ref *gap = NULL;
    for (size_t i = 0; i < node->count; i++) {
        const struct wf_value *value = wf_node_holds(e, node->operands[i].node, lenient);
        if (value && value->boolean == decisive)
            return value;
        if (!value && !e->gap) {
            e->gap = gap;
            return NULL;
        }
        gap = gap ? gap : e->gap;
        e->gap = NULL;
    }
    e->gap = gap;
    return gap ? NULL : wf_bool(!decisive);
}

static const struct wf_value *eval_ref(struct wf_evaluator *e, const struct wf_ref *ref) {
    const struct wf_value *value = e->env->read(e->env->context, e->arena, ref);
    if (value != &wf_lacking && value != &wf_undecided)
        return wf_or_null(value);
    e->gap = ref;
    return NULL;
}

static const struct wf_value *eval_default(struct wf_evaluator *e, const struct wf_expr_node *node,
                                           bool lenient) {
    const struct wf_value *value = wf_null();
    for (size_t i = 0; i < node->count && wf_is(value, WF_NULL); i++)
        value = wf_node_eval(e, node->operands[i].node, lenient || i + 1 < node->count);
    return value;
}

static const struct wf_value *eval_negate(struct wf_evaluator *e, const struct wf_expr_node *node,
                                          bool lenient) {
    const struct wf_value *value = wf_node_eval(e, node->operands[0].node, lenient);
    if (!value || (value->type == WF_NULL && lenient))
        return value;
    if (!wf_is_number(value))
        return wf_node_fail(
            e, node, wf_fault_type(e->arena, "what follows '-'", WF_T_NUMBER, wf_types_of(value)));
    struct wf_fault fault;
    value = wf_op_apply(e->arena, WF_OP_SUBTRACT, wf_int(e->arena, 0), value, &fault);
    return value ? value : wf_node_fail(e, node, fault);
}

/* Comparing ends with the smaller operand; a search in text, with the larger. */
static uint64_t work_of_operator(enum wf_op op, const struct wf_value *left,
                                 const struct wf_value *right) {
    const bool is_search = op == WF_OP_IN && right->type == WF_STRING;
    return wf_work_of(is_search || wf_value_size(right) < wf_value_size(left) ? right : left);
}

static const struct wf_value *eval_binary(struct wf_evaluator *e, const struct wf_expr_node *node,
                                          bool lenient) {
    const struct wf_value *few[FEW_OPERANDS] = {0}, **values = eval_operands(e, node, lenient, few);
    if (!values)
        return NULL;
    assert(node->count > 1);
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
                return wf_node_blame(e, node);
            e->work += type == WF_T_LIST ? left->count : wf_work_of(left);
        } else if (op == WF_OP_IN && right_type == WF_T_LIST) {
            return wf_loop_contains(e, node, left, values[i]);
        } else if (type) {
            const uint64_t work = work_of_operator(op, left, values[i]);
            if (work && !wf_spend(e, node, work))
                return NULL;
            left = wf_op_apply(e->arena, op, left, values[i], &fault);
        } else if (lenient && ((left_type | right_type) & WF_T_NULL)) {
            left = wf_null();
        } else {
            return wf_node_fail(e, node, wf_fault_operands(e->arena, op, left_type, right_type));
        }
        if (!left)
            return wf_node_fail(e, node, fault);
    }
    return left;
}

static bool holds_secret(const struct wf_evaluator *e, const struct wf_value *value) {
    const struct wf_masker masker = {e->arena, e->watched, WF_HIDE_IN_ACCOUNTS};
    return !wf_count(value) && wf_hide_in_value(&masker, value) != value;
}

static const struct wf_value *eval_call(struct wf_evaluator *e, const struct wf_expr_node *node,
                                        bool lenient) {
    if (node->function->rule == WF_GIVES_BRANCH) {
        const struct wf_value *holds = wf_node_holds(e, node->operands[0].node, lenient);
        return holds ? wf_node_eval(e, node->operands[holds->boolean ? 1 : 2].node, lenient) : NULL;
    }
    if (node->history && !e->env->history) {
        e->gap = node->history;
        return NULL;
    }
    const struct wf_value *few[FEW_OPERANDS] = {0}, **args = eval_operands(e, node, lenient, few);
    for (size_t i = 0; e->watched && args && i < node->count; i++)
        e->used_secret |= holds_secret(e, args[i]);
    struct wf_call call = {.arena = e->arena,
                           .err = e->err,
                           .evaluator = e,
                           .node = node,
                           .count = node->count,
                           .lenient = lenient};
    return args ? within_depth(e, node, wf_function_apply(&call, args)) : NULL;
}

static bool is_deferred(const struct wf_evaluator *e, const struct wf_expr_node *argument) {
    return argument && argument->may_be_deferred && e->env && e->env->history &&
           !e->env->history->forgoes_indexes;
}

bool wf_bind_arguments(struct wf_evaluator *e, const struct wf_expr_node *use, bool lenient) {
    assert(e->slots || !use->arity);
    for (size_t i = 0; i < (size_t)use->arity; i++) {
        const struct wf_expr_node *argument = use->operands[i].node;
        if (is_deferred(e, argument))
            e->slots[use->slot + i] = NULL;
        else if (!(e->slots[use->slot + i] = wf_node_eval(e, argument, lenient)))
            return false;
    }
    return true;
}

static const struct wf_value *eval_defined(struct wf_evaluator *e, const struct wf_expr_node *use,
                                           bool lenient) {
    if (!wf_bind_arguments(e, use, lenient))
        return NULL;
    const struct wf_value *value = wf_node_eval(e, wf_node_body(use), lenient);
    if (!value && !e->gap && strlen(e->err->message) < sizeof e->err->message / 2)
        wf_error_prefix(e->err, "in %s: ", use->definition->name);
    return value;
}

static const struct wf_value *compute(struct wf_evaluator *e, const struct wf_expr_node *node,
                                      bool lenient) {
    e->work++;
    const bool may_fold =
        (node->kind == WF_NODE_CALL || node->kind == WF_NODE_BINARY) && e->env && e->env->history;
    const struct wf_value *folded = may_fold ? wf_fold(e, node, lenient) : NULL;
    if (folded)
        return folded;
    switch (node->kind) {
    case WF_NODE_PARAMETER:
        assert(e->slots);
        if (!e->slots[node->slot] && is_deferred(e, node->argument))
            return wf_node_eval(e, node->argument, lenient);
        if (!e->slots[node->slot])
            e->gap = &open_parameter;
        return e->slots[node->slot];
    case WF_NODE_FUNCTION: /* the call that it is given to runs it */
        return wf_null();
    case WF_NODE_DEFINED:
        return eval_defined(e, node, lenient);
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
        const struct wf_value *holds = wf_node_holds(e, node->operands[0].node, lenient);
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

const struct wf_value *wf_node_eval(struct wf_evaluator *e, const struct wf_expr_node *node,
                                    bool lenient) {
    if (!e->frames || !node->kept || !e->frames[node->level].turn)
        return compute(e, node, lenient);
    const struct wf_frame *frame = &e->frames[node->level];
    struct wf_kept *kept = &e->kept[node->kept];
    if (kept->turn != frame->turn || !kept->value) {
        struct wf_arena *arena = e->arena;
        e->arena = frame->arena;
        *kept = (struct wf_kept){.turn = frame->turn, .value = compute(e, node, lenient)};
        e->arena = arena;
    }
    return kept->value;
}

struct wf_evaluator wf_evaluator_of(struct wf_arena *arena, const struct wf_expr *expr,
                                    const struct wf_env *env, struct wf_error *err) {
    struct wf_evaluator e = {.arena = arena, .env = env, .err = err, .turns = 1};
    if (expr->slot_count) {
        e.slots = WF_NEW_ARRAY(arena, const struct wf_value *, expr->slot_count);
        e.kept = WF_NEW_ARRAY(arena, struct wf_kept, expr->kept_count + 1);
        e.frames = WF_NEW_ARRAY(arena, struct wf_frame, (size_t)expr->loop_depth + 1);
        e.frames[0] = (struct wf_frame){arena, e.turns};
    }
    return e;
}

const struct wf_value *wf_expr_eval(struct wf_arena *arena, const struct wf_expr *expr,
                                    const struct wf_env *env, struct wf_error *err) {
    struct wf_evaluator e = wf_evaluator_of(arena, expr, env, err);
    const struct wf_value *value = wf_node_eval(&e, expr->root, false);
    if (e.gap)
        wf_error_set(
            err, WF_ERR_EXPRESSION, "%s has no value",
            wf_expr_excerpt(arena, expr->root->text, e.gap->offset, e.gap->offset + e.gap->length));
    return value;
}
