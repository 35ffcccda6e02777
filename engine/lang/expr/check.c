/* Finds what cannot work whatever the values are. Where it is unsure it says nothing, and after a
 * fault it knows nothing of the result, so that one mistake gives one message. */
#include "lang/expr/definition.h"
#include "lang/expr/fold/fold.h"
#include "lang/expr/functions/functions.h"

struct checker {
    struct wf_arena *arena;
    const struct wf_shape **slots; /* of the parameters */
    wf_ref_shaper *shape_of;
    void *context;
    struct wf_expr_problems *problems;
};

struct typed {
    struct wf_expr_node *node;
    const struct wf_shape *shape;
};

static const struct wf_shape *check(const struct checker *c, struct wf_expr_node *node);

static const struct wf_shape *report(const struct checker *c, const struct wf_expr_node *node,
                                     struct wf_fault fault) {
    wf_expr_report(c->arena, c->problems, node->offset, node->end, fault);
    return NULL;
}

static const char *text_of(const struct checker *c, const struct wf_expr_node *node) {
    return wf_node_text(c->arena, node);
}

/* Its types when it is not null. What is only ever null may be a placeholder, so it passes. */
static unsigned present_types(const struct wf_shape *shape) {
    const unsigned types = wf_shape_types(shape) & WF_T_PRESENT;
    return types ? types : WF_T_PRESENT;
}

/* 2.0 is an integer, and 2 a number. */
static bool overlap(unsigned a, unsigned b) {
    return (a & b) || ((a & WF_T_NUMBER) && (b & WF_T_NUMBER));
}

static struct typed *check_operands(const struct checker *c, const struct wf_expr_node *node) {
    struct typed *operands = WF_NEW_ARRAY(c->arena, struct typed, node->count);
    for (size_t i = 0; i < node->count; i++)
        operands[i] = (struct typed){node->operands[i].node, check(c, node->operands[i].node)};
    return operands;
}

static bool expect(const struct checker *c, struct typed value, const char *what, unsigned wanted) {
    const unsigned found = present_types(value.shape);
    if (overlap(wanted, found))
        return true;
    report(c, value.node, wf_fault_type(c->arena, what, wanted, found));
    return false;
}

static bool is_empty_list(const struct wf_expr_node *node) {
    return node->kind == WF_NODE_LIST && node->count == 0;
}

/* An enum keeps its bounds through `x ?? 'none'`, and a list its items through `x ?? []`. */
static const struct wf_shape *either(const struct checker *c, const struct wf_shape *shape,
                                     struct typed other) {
    if (is_empty_list(other.node) && (wf_shape_types(shape) & WF_T_LIST))
        return shape;
    const struct wf_shape *both = wf_shape_union(c->arena, shape, other.shape);
    const struct wf_value *literal = wf_node_literal(other.node),
                          *choices = wf_shape_choices(c->arena, shape);
    if (!both || !choices || wf_is_nothing(literal))
        return both;
    struct wf_list_builder wider = {.arena = c->arena};
    wf_list_add_all(&wider, choices);
    if (!wf_list_has(choices, literal))
        wf_list_add(&wider, literal);
    return wf_shape_new(c->arena,
                        (struct wf_shape){.types = both->types, .choices = wf_list_done(&wider)});
}

static const struct wf_shape *union_of(const struct checker *c, const struct typed *values,
                                       size_t count) {
    const struct wf_shape *shape = count ? values[0].shape : NULL;
    for (size_t i = 1; i < count; i++)
        shape = wf_shape_union(c->arena, shape, values[i].shape);
    return shape;
}

static const struct wf_shape *check_object(const struct checker *c,
                                           const struct wf_expr_node *node) {
    struct wf_shape_field *fields = WF_NEW_ARRAY(c->arena, struct wf_shape_field, node->count);
    for (size_t i = 0; i < node->count; i++)
        fields[i] =
            (struct wf_shape_field){node->operands[i].key.ptr, check(c, node->operands[i].node)};
    return wf_shape_object(c->arena, fields, node->count);
}

/* The shape of a field whose name is not known. */
static const struct wf_shape *any_field(const struct checker *c, const struct wf_shape *object) {
    if (!object || object->schema || present_types(object) != WF_T_OBJECT)
        return NULL;
    const struct wf_shape *shape = object->item;
    for (size_t i = 0; object->fields && i < object->field_count; i++) {
        const struct wf_shape *field = object->fields[i].shape;
        shape = i ? wf_shape_union(c->arena, shape, field) : field;
    }
    return shape;
}

/* The shape of `owner[key]`; messages call the owner `name`. */
static const struct wf_shape *check_key(const struct checker *c, const char *name,
                                        const struct wf_shape *owner, struct typed key) {
    const unsigned types = present_types(owner), key_types = present_types(key.shape);
    const struct wf_value *literal = wf_node_literal(key.node);
    const bool is_field = (types & WF_T_OBJECT) && (key_types & WF_T_STRING);
    const bool is_item = (types & WF_T_LIST) && (key_types & WF_T_NUMBER);
    if (!is_field && !is_item)
        return report(c, key.node, wf_fault_access(c->arena, name, types, literal, key_types));
    const struct wf_shape *found = is_field ? NULL : wf_shape_item(c->arena, owner);
    if (is_field && owner && !owner->fields)
        found = any_field(c, owner);
    if (is_item && owner && owner->pair && wf_is(literal, WF_INT)) {
        if (literal->integer < -2 || literal->integer > 1)
            return report(c, key.node,
                          (struct wf_fault){wf_format(c->arena, "%s is a pair", name),
                                            "its items are [0] and [1]"});
        found = owner->pair[literal->integer & 1];
    }
    if (is_field && literal && !found) {
        const enum wf_field_status status =
            wf_shape_find_field(c->arena, owner, wf_text(literal), &found);
        if (status == WF_FIELD_IS_ABSENT)
            return report(c, key.node,
                          wf_fault_no_field(c->arena, name, wf_text(literal),
                                            wf_shape_field_names(c->arena, owner)));
        key.node->names_declared_field = status == WF_FIELD_IS_DECLARED;
    }
    return wf_shape_types(owner) & WF_T_NULL ? wf_shape_or_null(c->arena, found) : found;
}

static const struct wf_shape *check_path(const struct checker *c, const struct wf_expr_node *path) {
    const struct typed *parts = check_operands(c, path);
    const struct wf_shape *shape = parts[0].shape;
    for (size_t i = 1; i < path->count && shape; i++) {
        const char *name =
            wf_expr_excerpt(c->arena, path->text, parts[0].node->offset, path->operands[i - 1].end);
        shape = check_key(c, name, shape, parts[i]);
    }
    return shape;
}

static const struct wf_shape *check_logic(const struct checker *c,
                                          const struct wf_expr_node *node) {
    const struct typed *operands = check_operands(c, node);
    bool sound = true;
    for (size_t i = 0; i < node->count && sound; i++)
        sound = expect(c, operands[i], "a condition", WF_T_BOOL);
    return sound ? wf_shape_of_types(c->arena, WF_T_BOOL) : NULL;
}

static const struct wf_shape *check_default(const struct checker *c,
                                            const struct wf_expr_node *node) {
    const struct typed *operands = check_operands(c, node);
    const struct wf_shape *shape = operands[0].shape;
    for (size_t i = 1; i < node->count; i++)
        shape = wf_shape_types(shape) == WF_T_NULL
                    ? NULL
                    : either(c, wf_shape_not_null(c->arena, shape), operands[i]);
    return shape;
}

/* Reports when a value of `shape`, called `name`, can never equal `other`. */
static bool check_comparable(const struct checker *c, const char *name,
                             const struct wf_shape *shape, struct typed other) {
    const unsigned types = present_types(shape), other_types = present_types(other.shape);
    const struct wf_value *literal = wf_node_literal(other.node);
    if (!overlap(types, other_types)) {
        const char *message =
            wf_format(c->arena, "%s is %s, so it never equals %s", name,
                      wf_types_phrase(c->arena, types), wf_types_phrase(c->arena, other_types));
        const bool needs_conversion =
            (types | other_types) & WF_T_STRING && (types | other_types) & WF_T_NUMBER;
        return report(c, other.node,
                      (struct wf_fault){message, needs_conversion
                                                     ? "convert one side with number() or string()"
                                                     : NULL});
    }
    /* Listing the choices costs their number, so only a literal that the schema refuses pays. */
    struct wf_error ignored;
    if (wf_is_nothing(literal) ||
        (shape && shape->schema && wf_schema_check(shape->schema, literal, NULL, &ignored)))
        return true;
    const struct wf_value *choices = wf_shape_choices(c->arena, shape);
    if (!wf_count(choices) || wf_list_has(choices, literal))
        return true;
    const char *message = wf_format(c->arena, "%s is never %s; it is one of %s", name,
                                    text_of(c, other.node), wf_list_phrase(c->arena, choices));
    return report(c, other.node,
                  (struct wf_fault){message, wf_suggest(c->arena, wf_text(literal), choices)});
}

static const char *each_item_of(const struct checker *c, const struct wf_expr_node *list) {
    return wf_format(c->arena, "an item of %s", text_of(c, list));
}

static void check_membership(const struct checker *c, struct typed part, struct typed whole) {
    if (whole.node->kind == WF_NODE_LIST) {
        /* A list of mixed types may be meant, so only literals of a fitting type are judged. */
        for (size_t i = 0; i < whole.node->count; i++) {
            struct wf_expr_node *item = whole.node->operands[i].node;
            if (wf_node_literal(item) &&
                overlap(present_types(part.shape), wf_types_of(wf_node_literal(item))))
                check_comparable(c, text_of(c, part.node), part.shape, (struct typed){item, NULL});
        }
    }
    if (present_types(whole.shape) == WF_T_LIST)
        check_comparable(c, each_item_of(c, whole.node), wf_shape_item(c->arena, whole.shape),
                         part);
}

static bool is_list_of_calls(const struct wf_expr_node *node) {
    while (node->kind == WF_NODE_DEFINED)
        node = wf_node_body(node);
    return node->kind == WF_NODE_CALL && wf_lists_calls(node);
}

static const struct wf_shape *check_operator(const struct checker *c,
                                             const struct wf_expr_node *node, enum wf_op op,
                                             struct typed left, struct typed right) {
    const unsigned left_types = present_types(left.shape), right_types = present_types(right.shape);
    const unsigned types = wf_op_types(op, left_types, right_types);
    if (!types)
        return report(c, node, wf_fault_operands(c->arena, op, left_types, right_types));
    if (op == WF_OP_IN) {
        check_membership(c, left, right);
    } else if (op == WF_OP_EQUAL || op == WF_OP_UNEQUAL) {
        const bool literal_first = wf_node_literal(left.node);
        const struct typed subject = literal_first ? right : left;
        const struct typed other = literal_first ? left : right;
        check_comparable(c, text_of(c, subject.node), subject.shape, other);
        if (wf_is(wf_node_literal(other.node), WF_NULL) && is_list_of_calls(subject.node))
            report(c, node,
                   (struct wf_fault){wf_format(c->arena, "%s is a list, and never null",
                                               text_of(c, subject.node)),
                                     "with no such call it is empty: compare it with []"});
    } else if (types == WF_T_LIST) {
        return wf_shape_list(c->arena, wf_shape_union(c->arena, wf_shape_item(c->arena, left.shape),
                                                      wf_shape_item(c->arena, right.shape)));
    }
    return wf_shape_of_types(c->arena, types);
}

static const struct wf_shape *check_binary(const struct checker *c,
                                           const struct wf_expr_node *node) {
    const struct typed *operands = check_operands(c, node);
    struct typed left = operands[0];
    for (size_t i = 1; i < node->count; i++) {
        left.shape = check_operator(c, node, node->operands[i].op, left, operands[i]);
        if (!left.shape)
            break;
    }
    return left.shape;
}

static const struct wf_shape *check_flatten(const struct checker *c, const struct wf_shape *item) {
    const unsigned types = wf_shape_types(item);
    if (!(types & WF_T_LIST))
        return wf_shape_list(c->arena, item);
    const struct wf_shape *inner = wf_shape_item(c->arena, item);
    if (types != WF_T_LIST)
        inner = wf_shape_union(c->arena, inner,
                               wf_shape_of_types(c->arena, types & ~(unsigned)WF_T_LIST));
    return wf_shape_list(c->arena, inner);
}

static const struct wf_shape *check_merge(const struct checker *c, const struct typed *args,
                                          size_t count) {
    const struct wf_shape *all = union_of(c, args, count);
    return all && all->fields ? wf_shape_retyped(c->arena, all, WF_T_OBJECT)
                              : wf_shape_of_types(c->arena, WF_T_OBJECT);
}

static void check_columns(const struct checker *c, const char *name, const struct wf_shape *row,
                          const struct wf_expr_node *columns) {
    if (columns->kind != WF_NODE_LIST && columns->kind != WF_NODE_OBJECT)
        return;
    for (size_t i = 0; i < columns->count; i++) {
        const struct wf_operand *column = &columns->operands[i];
        const char *field = columns->kind == WF_NODE_OBJECT
                                ? column->key.ptr
                                : wf_text(wf_node_literal(column->node));
        if (!field)
            continue;
        const struct wf_shape *ignored;
        const enum wf_field_status status = wf_shape_find_field(c->arena, row, field, &ignored);
        column->node->names_declared_field = status == WF_FIELD_IS_DECLARED;
        if (status == WF_FIELD_IS_ABSENT)
            report(c, column->node,
                   wf_fault_no_field(c->arena, name, field, wf_shape_field_names(c->arena, row)));
    }
}

static bool check_arguments(const struct checker *c, const struct wf_expr_node *call,
                            const struct typed *args) {
    const struct wf_function *function = call->function;
    const size_t before = c->problems->count;
    for (size_t i = 0; i < call->count; i++) {
        const unsigned found = present_types(args[i].shape);
        const struct wf_value *literal = wf_node_literal(args[i].node);
        struct wf_fault fault = {0};
        if (args[i].node->kind != WF_NODE_FUNCTION &&
            !overlap(wf_function_param(function, i), found))
            fault = wf_fault_argument(c->arena, function, i, found);
        else if (function->check_literal && wf_is(literal, WF_STRING))
            fault = function->check_literal(c->arena, i, literal->string);
        if (fault.message)
            report(c, args[i].node, fault);
    }
    if (function->items && present_types(args[0].shape) == WF_T_LIST) {
        const unsigned found = present_types(wf_shape_item(c->arena, args[0].shape));
        if (!overlap(function->items, found))
            report(c, args[0].node,
                   wf_fault_item(c->arena, function, each_item_of(c, args[0].node), found));
    }
    return c->problems->count == before;
}

static const struct wf_shape *check_by_key(const struct checker *c, const struct typed *args,
                                           size_t count, const struct wf_shape *item) {
    const char *name = each_item_of(c, args[0].node);
    const struct wf_shape *field = check_key(c, name, item, args[1]);
    if (count > 2)
        check_comparable(c, wf_format(c->arena, "the field %s", text_of(c, args[1].node)), field,
                         args[2]);
    return field;
}

static const struct wf_shape *pairs_of(const struct checker *c, const struct wf_shape *first,
                                       const struct wf_shape *second) {
    const struct wf_shape **halves = WF_NEW_ARRAY(c->arena, const struct wf_shape *, 2);
    halves[0] = first;
    halves[1] = second;
    const struct wf_shape pair = {
        .types = WF_T_LIST, .item = wf_shape_union(c->arena, first, second), .pair = halves};
    return wf_shape_list(c->arena, wf_shape_new(c->arena, pair));
}

/* Gives the parameters of the call's function the shape of an item of `list`. */
static void bind_item(const struct checker *c, const struct wf_expr_node *function,
                      struct typed list) {
    const struct wf_shape *item =
        present_types(list.shape) & WF_T_LIST ? wf_shape_item(c->arena, list.shape) : NULL;
    const bool is_pair = present_types(item) & WF_T_LIST;
    if (function->arity == 1)
        c->slots[function->slot] = item;
    else if (!is_pair)
        report(c, function,
               wf_fault_no_pair(c->arena, each_item_of(c, list.node), present_types(item)));
    for (size_t i = 0; function->arity == 2 && is_pair && i < 2; i++)
        c->slots[function->slot + i] =
            item && item->pair ? item->pair[i] : wf_shape_item(c->arena, item);
}

/* A function's shape is that of what it gives. */
static const struct typed *check_each_argument(const struct checker *c,
                                               const struct wf_expr_node *call) {
    struct typed *args = WF_NEW_ARRAY(c->arena, struct typed, call->count);
    for (size_t i = 0; i < call->count; i++) {
        struct wf_expr_node *node = call->operands[i].node;
        if (node->kind == WF_NODE_FUNCTION)
            bind_item(c, node, args[0]);
        args[i] = (struct typed){node, check(c, node)};
    }
    return args;
}

/* The second argument of sort or group_by, which is a function or the name of a field. */
static void check_key_argument(const struct checker *c, const struct wf_expr_node *call,
                               const struct typed *args, const struct wf_shape *item) {
    const struct wf_expr_node *function = wf_passed_function(call);
    const unsigned wanted = call->function->rule == WF_GIVES_GROUPS
                                ? WF_GROUP_KEY
                                : WF_T_NUMBER | WF_T_STRING | WF_T_LIST;
    if (function)
        expect(c, (struct typed){wf_node_body(function), args[1].shape}, "a key", wanted);
    else if (call->count > 1)
        check_by_key(c, args, call->count, item);
}

/* A problem in the body is shown at the use, whose arguments may be its cause. */
static const struct wf_shape *check_defined(const struct checker *c,
                                            const struct wf_expr_node *use) {
    for (size_t i = 0; i < (size_t)use->arity; i++)
        c->slots[use->slot + i] = check(c, use->operands[i].node);
    const size_t before = c->problems->count;
    const struct wf_shape *shape = check(c, wf_node_body(use));
    for (size_t i = before; i < c->problems->count; i++) {
        struct wf_expr_problem *problem = &c->problems->items[i];
        problem->offset = use->offset;
        problem->length = use->end - use->offset;
        problem->message =
            wf_format(c->arena, "in %s: %s", use->definition->name, problem->message);
    }
    return shape;
}

static const struct wf_shape *check_call(const struct checker *c, const struct wf_expr_node *call) {
    const struct typed *args = check_each_argument(c, call);
    if (!check_arguments(c, call, args))
        return NULL;
    if (call->function->rule == WF_GIVES_CALLS)
        return call->history->shape;
    if (!call->count)
        return wf_shape_list(c->arena, wf_shape_of_types(c->arena, call->function->result));
    if (call->function->takes_condition)
        expect(c, (struct typed){wf_node_body(args[1].node), args[1].shape}, "a condition",
               WF_T_BOOL);
    const unsigned types = present_types(args[0].shape);
    const struct wf_shape *item = wf_shape_item(c->arena, args[0].shape);
    switch (call->function->rule) {
    case WF_GIVES_LIST:
        return wf_shape_list(c->arena, wf_shape_of_types(c->arena, call->function->result));
    case WF_GIVES_SOME:
        return wf_shape_new(
            c->arena, (struct wf_shape){.types = types & call->function->params[0], .item = item});
    case WF_GIVES_SOME_BY_KEY:
        check_key_argument(c, call, args, item);
        return wf_shape_list(c->arena, item);
    case WF_GIVES_GROUPS:
        check_key_argument(c, call, args, item);
        return wf_shape_new(c->arena, (struct wf_shape){.types = WF_T_OBJECT,
                                                        .item = wf_shape_list(c->arena, item)});
    case WF_GIVES_MAPPED:
        return wf_shape_list(c->arena, args[1].shape);
    case WF_GIVES_ZIPPED:
        return pairs_of(c, item, wf_shape_item(c->arena, args[1].shape));
    case WF_GIVES_ENTRIES:
        return pairs_of(c, wf_shape_of_types(c->arena, WF_T_STRING), any_field(c, args[0].shape));
    case WF_GIVES_VALUES:
        return wf_shape_list(c->arena, any_field(c, args[0].shape));
    case WF_GIVES_PRESENT:
        return wf_shape_list(c->arena, wf_shape_not_null(c->arena, item));
    case WF_GIVES_ITEM:
        return wf_shape_or_null(c->arena, item);
    case WF_GIVES_EXTREME:
        if (call->count == 1)
            return wf_shape_of_types(c->arena,
                                     (present_types(item) & call->function->items) | WF_T_NULL);
        return wf_shape_of_types(c->arena, present_types(union_of(c, args, call->count)));
    case WF_GIVES_FIELDS:
        return wf_shape_list(c->arena, check_by_key(c, args, call->count, item));
    case WF_GIVES_FLAT:
        return check_flatten(c, item);
    case WF_GIVES_BRANCH:
        return wf_node_literal(args[1].node) || is_empty_list(args[1].node)
                   ? either(c, args[2].shape, args[1])
                   : either(c, args[1].shape, args[2]);
    case WF_GIVES_MERGED:
        return check_merge(c, args, call->count);
    case WF_GIVES_MEMBERSHIP:
        return check_operator(c, call, WF_OP_IN, args[1], args[0]);
    case WF_GIVES_TABLE:
        if (call->count > 1)
            check_columns(c, each_item_of(c, args[0].node), item, args[1].node);
        return wf_shape_of_types(c->arena, WF_T_STRING);
    default:
        return wf_shape_of_types(c->arena, call->function->result);
    }
}

static const struct wf_shape *check(const struct checker *c, struct wf_expr_node *node) {
    switch (node->kind) {
    case WF_NODE_LITERAL:
        return wf_shape_of_value(c->arena, node->value);
    case WF_NODE_REF:
        return c->shape_of(c->context, node->ref);
    case WF_NODE_LIST:
        return wf_shape_list(c->arena, union_of(c, check_operands(c, node), node->count));
    case WF_NODE_PARAMETER:
        return c->slots[node->slot];
    case WF_NODE_FUNCTION:
        return check(c, wf_node_body(node));
    case WF_NODE_DEFINED:
        return check_defined(c, node);
    case WF_NODE_OBJECT:
        return check_object(c, node);
    case WF_NODE_PATH:
        return check_path(c, node);
    case WF_NODE_NOT:
    case WF_NODE_LOGIC:
        return check_logic(c, node);
    case WF_NODE_NEGATE: {
        const struct typed operand = *check_operands(c, node);
        return expect(c, operand, "what follows '-'", WF_T_NUMBER)
                   ? wf_shape_of_types(c->arena, present_types(operand.shape) & WF_T_NUMBER)
                   : NULL;
    }
    case WF_NODE_DEFAULT:
        return check_default(c, node);
    case WF_NODE_BINARY:
        return check_binary(c, node);
    default:
        return check_call(c, node);
    }
}

const struct wf_shape *wf_expr_check(struct wf_arena *arena, struct wf_expr *expr,
                                     wf_ref_shaper *shape_of, void *context,
                                     struct wf_expr_problems *problems) {
    const struct wf_shape **slots = WF_NEW_ARRAY(arena, const struct wf_shape *, expr->slot_count);
    const struct checker c = {arena, slots, shape_of, context, problems};
    return check(&c, expr->root);
}
