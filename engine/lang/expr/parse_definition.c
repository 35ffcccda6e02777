/* The use of a name under `define`: a copy of its tree, with slots and references of its own. */
#include "lang/expr/functions/functions.h"
#include "lang/expr/parser.h"

struct copier {
    struct wf_parser *p;
    const struct wf_definition *definition;
    const struct wf_expr_node *use;
    size_t first_slot; /* here, of the expression that is being copied */
};

const struct wf_definition *wf_find_definition(struct wf_parser *p, const char *name, size_t offset,
                                               bool is_called) {
    const char *cycle = NULL;
    const struct wf_definition *definition =
        p->names ? p->names->find(p->names->context, name, is_called, &cycle) : NULL;
    if (cycle)
        return wf_lex_fail(&p->lex, offset, offset + strlen(name), cycle,
                           "there is no recursion: go over a list with map, or use 'repeat'");
    if (!definition || definition->value)
        return definition;
    p->lex.failed = true; /* it has had its message */
    return wf_lex_fail(&p->lex, offset, offset, NULL, NULL);
}

static void note_use(struct wf_parser *p, const struct wf_definition *definition) {
    if (!wf_map_entry(&p->used, wf_str_of(definition->name))->number++)
        WF_APPEND(p->arena, p->expr->definitions, p->expr->definition_count, definition);
}

static struct wf_ref *copy_ref(const struct copier *c, const struct wf_ref *original) {
    struct wf_ref *ref = WF_NEW(c->p->arena, struct wf_ref);
    *ref = *original;
    ref->step = NULL;
    ref->definition = c->definition->name;
    ref->offset = c->use->offset;
    ref->length = strlen(c->definition->name);
    WF_APPEND(c->p->arena, c->p->expr->refs, c->p->expr->ref_count, ref);
    return ref;
}

static struct wf_expr_node *copy_node(const struct copier *c, const struct wf_expr_node *original) {
    struct wf_expr_node *node = wf_arena_reserve(c->p->arena, sizeof *node);
    *node = *original;
    node->slot += c->first_slot;
    node->names_declared_field = false;
    ++*c->p->names->copied;
    if (node->kind == WF_NODE_REF)
        node->ref = copy_ref(c, original->ref);
    if (node->history)
        node->history = copy_ref(c, original->history);
    node->operands = node->count ? WF_NEW_ARRAY(c->p->arena, struct wf_operand, node->count) : NULL;
    for (size_t i = 0; i < node->count; i++) {
        node->operands[i] = original->operands[i];
        node->operands[i].node = copy_node(c, original->operands[i].node);
    }
    return node;
}

/* A node that YAML spells. Messages call it by the definition's name. */
static struct wf_expr_node *unwritten(const struct copier *c, enum wf_node_kind kind,
                                      size_t count) {
    struct wf_expr_node *node = WF_NEW(c->p->arena, struct wf_expr_node);
    *node = (struct wf_expr_node){.kind = kind,
                                  .text = c->definition->name,
                                  .end = strlen(c->definition->name),
                                  .operands = WF_NEW_ARRAY(c->p->arena, struct wf_operand, count),
                                  .count = count};
    ++*c->p->names->copied;
    return node;
}

static struct wf_expr_node *copy_expression(struct copier c, const struct wf_expr *expr) {
    if (!wf_parser_may_nest(c.p, 1 + expr->depth))
        return NULL;
    c.first_slot = c.p->expr->slot_count;
    c.p->expr->slot_count += expr->slot_count;
    for (size_t i = 0; i < expr->definition_count; i++)
        note_use(c.p, expr->definitions[i]);
    return copy_node(&c, expr->root);
}

static struct wf_expr_node *as_text(const struct copier *c, struct wf_expr_node *part) {
    struct wf_expr_node *call = unwritten(c, WF_NODE_CALL, 1);
    call->function = wf_function_find("string");
    call->operands[0].node = part;
    return call;
}

static struct wf_expr_node *copy_template(const struct copier *c,
                                          const struct wf_template *template) {
    if (template->kind == WF_TEMPLATE_EXPR)
        return copy_expression(*c, template->expr);
    if (template->kind == WF_TEMPLATE_CONSTANT) {
        struct wf_expr_node *literal = unwritten(c, WF_NODE_LITERAL, 0);
        literal->value = template->source;
        /* The checker visits all of it. */
        *c->p->names->copied += wf_count(template->source) / 16;
        return literal;
    }
    const bool is_text = template->kind == WF_TEMPLATE_TEXT;
    const enum wf_node_kind container = template->keys ? WF_NODE_OBJECT : WF_NODE_LIST;
    struct wf_expr_node *node =
        unwritten(c, is_text ? WF_NODE_BINARY : container, template->part_count);
    c->p->nesting++;
    for (size_t i = 0; i < node->count; i++) {
        struct wf_expr_node *part = copy_template(c, template->parts[i]);
        node->operands[i] =
            (struct wf_operand){.node = is_text ? as_text(c, part) : part, .op = WF_OP_ADD};
        if (template->keys)
            node->operands[i].key = template->keys[i];
    }
    c->p->nesting--;
    return c->p->lex.failed ? NULL : node;
}

static bool has_room_to_copy(struct wf_parser *p, const struct wf_expr_node *use) {
    return *p->names->copied <= WF_EXPR_MAX_COPIED ||
           wf_lex_fail(&p->lex, use->offset, use->end,
                       "written out at each use, the definitions have more than a million parts",
                       "compute a large one once, in a `set` step");
}

static int arity_of(const struct wf_definition *definition) {
    return definition->is_function ? definition->value->expr->root->arity : 0;
}

/* As in "refund(order, cents)". */
static const char *signature(struct wf_arena *arena, const struct wf_definition *definition) {
    const struct wf_expr_node *function = definition->value->expr->root;
    const char *start = function->text + function->offset;
    start += *start == '(';
    return wf_format(arena, "%s(%s)", definition->name,
                     wf_trimmed(arena, (struct wf_str){start, strcspn(start, ")=")}));
}

static bool fits_definition(struct wf_parser *p, const struct wf_definition *definition,
                            const struct wf_expr_node *use) {
    const char *name = definition->name, *text = wf_text(definition->source), *message, *hint;
    const bool is_called = use->kind == WF_NODE_CALL;
    const int arity = arity_of(definition);
    if (is_called == definition->is_function && use->count == (size_t)arity)
        return true;
    if (definition->is_function) {
        message = is_called ? wf_format(p->arena, "%s takes %d argument%s, not %zu", name, arity,
                                        arity == 1 ? "" : "s", use->count)
                            : wf_format(p->arena, "'%s' is a function, not a value", name);
        hint = wf_format(p->arena, "write %s", signature(p->arena, definition));
    } else {
        message = wf_format(p->arena, "'%s' is a value, not a function", name);
        hint = text && wf_expr_is_function(p->arena, wf_str_of(text))
                   ? "under 'define', a function stands in ${{ }}"
                   : "write it without '( )'";
    }
    return wf_lex_fail(&p->lex, use->offset, use->end, message, hint);
}

struct wf_expr_node *wf_use_definition(struct wf_parser *p, const struct wf_definition *definition,
                                       struct wf_expr_node *use) {
    if (!fits_definition(p, definition, use) || !has_room_to_copy(p, use))
        return NULL;
    struct wf_expr_node *body =
        copy_template(&(struct copier){p, definition, use, 0}, definition->value);
    if (!body || !has_room_to_copy(p, use))
        return NULL;
    note_use(p, definition);
    use->definition = definition;
    use->kind = WF_NODE_DEFINED;
    if (definition->is_function) {
        use->slot = body->slot;
        use->arity = body->arity;
        body = body->operands[0].node;
    }
    wf_parser_add(p, use, (struct wf_operand){.node = body});
    return use;
}

struct wf_expr_node *wf_pass_definition(struct wf_parser *p, const struct wf_definition *definition,
                                        size_t offset) {
    struct wf_expr_node *function = wf_parser_node(p, WF_NODE_FUNCTION, offset),
                        *call = wf_parser_node(p, WF_NODE_CALL, offset);
    function->slot = p->expr->slot_count;
    for (; function->arity < arity_of(definition); function->arity++) {
        struct wf_expr_node *argument = wf_parser_node(p, WF_NODE_PARAMETER, offset);
        argument->slot = p->expr->slot_count++;
        wf_parser_add(p, call, (struct wf_operand){.node = argument});
    }
    p->nesting++;
    const struct wf_operand body = {.node = wf_use_definition(p, definition, call)};
    p->nesting--;
    return wf_parser_add(p, function, body) ? function : NULL;
}

const struct wf_definition *const *wf_expr_definitions(const struct wf_expr *expr, size_t *count) {
    *count = expr->definition_count;
    return expr->definitions;
}

const struct wf_definition *wf_expr_lone_definition(const struct wf_expr *expr) {
    return expr->root->kind == WF_NODE_DEFINED && !expr->root->arity ? expr->root->definition
                                                                     : NULL;
}
