#include "lang/expr/functions/functions.h"
#include "lang/expr/loops.h"
#include "lang/expr/parser.h"
#include "lang/schema/regex.h"

#include <assert.h>
#include <strings.h>

/* From the loosest to the tightest. */
enum level {
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_COMPARE,
    LEVEL_DEFAULT,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_UNARY
};

static struct wf_expr_node *parse_level(struct wf_parser *p, enum level level);

struct wf_expr_node *wf_parser_node(struct wf_parser *p, enum wf_node_kind kind, size_t offset) {
    struct wf_expr_node *node = wf_arena_reserve(p->arena, sizeof *node);
    *node = (struct wf_expr_node){
        .kind = kind, .text = p->lex.text.ptr, .offset = offset, .end = p->lex.previous_end};
    return node;
}

bool wf_parser_add(struct wf_parser *p, struct wf_expr_node *parent, struct wf_operand operand) {
    if (!operand.node)
        return false;
    parent->end = operand.end = p->lex.previous_end;
    WF_APPEND(p->arena, parent->operands, parent->count, operand);
    return true;
}

/* Makes a literal that ends with the current token. */
static struct wf_expr_node *take_literal(struct wf_parser *p, size_t offset,
                                         const struct wf_value *value) {
    if (!value)
        return NULL;
    wf_lex_next(&p->lex);
    struct wf_expr_node *node = wf_parser_node(p, WF_NODE_LITERAL, offset);
    node->value = value;
    return node;
}

static void *fail_at(struct wf_parser *p, const struct wf_expr_node *node, const char *message,
                     const char *hint) {
    return wf_lex_fail(&p->lex, node->offset, node->end, message, hint);
}

static const char *excerpt(const struct wf_parser *p, size_t offset, size_t end) {
    return wf_expr_excerpt(p->arena, p->lex.text.ptr, offset, end);
}

bool wf_parser_may_nest(struct wf_parser *p, int levels) {
    if (p->nesting + levels > p->expr->depth)
        p->expr->depth = p->nesting + levels;
    return p->expr->depth <= WF_EXPR_MAX_NESTING ||
           wf_lex_fail(
               &p->lex, p->lex.token.offset, p->lex.token.end,
               wf_format(p->arena, "the expression nests more than %d deep", WF_EXPR_MAX_NESTING),
               "compute a part of it in a `set` step");
}

static struct wf_expr_node *parse_nested(struct wf_parser *p, enum level level) {
    if (!wf_parser_may_nest(p, 1))
        return NULL;
    p->nesting++;
    struct wf_expr_node *node = parse_level(p, level);
    p->nesting--;
    return node;
}

struct wf_expr_node *wf_parse_inner(struct wf_parser *p) {
    return parse_nested(p, LEVEL_OR);
}

static bool parse_object_key(struct wf_parser *p, struct wf_map *seen, struct wf_str *key) {
    const struct wf_token token = p->lex.token;
    if (token.kind != WF_TOKEN_NAME && token.kind != WF_TOKEN_STRING)
        return wf_lex_unexpected(&p->lex, "a key", "write {name: value} or {'any text': value}");
    *key = token.string ? token.string->string : wf_str_of(wf_lex_spelling(&p->lex));
    if (wf_map_entry(seen, *key)->number++)
        return wf_lex_fail(&p->lex, token.offset, token.end,
                           wf_format(p->arena, "the key '%s' is given twice", key->ptr), NULL);
    wf_lex_next(&p->lex);
    return wf_parser_accept(p, ":") || wf_lex_unexpected(&p->lex, "':'", NULL);
}

/* The inside of a list, an object or a call, up to and with `closer`. */
static struct wf_expr_node *parse_items(struct wf_parser *p, enum wf_node_kind kind, size_t offset,
                                        const char *closer, const struct wf_function *function) {
    struct wf_expr_node *node = wf_parser_node(p, kind, offset);
    struct wf_map keys = {.arena = p->arena};
    while (!wf_parser_accept(p, closer)) {
        struct wf_operand item = {0};
        if (kind == WF_NODE_OBJECT && !parse_object_key(p, &keys, &item.key))
            return NULL;
        const bool is_passed =
            function && node->count == 1 && (function->params[1] & WF_T_FUNCTION);
        item.node = is_passed ? wf_parse_passed(p) : wf_parse_inner(p);
        if (!wf_parser_add(p, node, item))
            return NULL;
        if (!wf_parser_accept(p, ",") && !wf_lex_is(&p->lex, closer))
            return wf_lex_unexpected(&p->lex, wf_format(p->arena, "',' or '%s'", closer), NULL);
    }
    node->end = p->lex.previous_end;
    return node;
}

static struct wf_expr_node *compile_pattern(struct wf_parser *p, struct wf_expr_node *call) {
    const struct wf_expr_node *pattern = call->operands[1].node;
    const struct wf_value *text = wf_node_literal(pattern);
    if (!wf_is(text, WF_STRING))
        return call;
    struct wf_error *err = WF_NEW(p->arena, struct wf_error);
    call->regex = wf_regex_compile(p->arena, text->string, err);
    return call->regex ? call : fail_at(p, pattern, err->message, *err->hint ? err->hint : NULL);
}

/* Of `steps.a.output == null` and its like, the reference; else NULL. */
static struct wf_ref *tested_step(const struct wf_expr_node *node) {
    node = wf_node_plain(node);
    if (node->kind != WF_NODE_BINARY || node->count != 2 ||
        (node->operands[1].op != WF_OP_EQUAL && node->operands[1].op != WF_OP_UNEQUAL))
        return NULL;
    const bool null_first = wf_is(wf_node_literal(node->operands[0].node), WF_NULL);
    const struct wf_expr_node *subject = wf_node_plain(node->operands[null_first].node);
    if (subject->kind == WF_NODE_PATH)
        subject = wf_node_plain(subject->operands[0].node);
    return wf_is(wf_node_literal(node->operands[!null_first].node), WF_NULL) &&
                   subject->kind == WF_NODE_REF && subject->ref->kind == WF_REF_STEP
               ? subject->ref
               : NULL;
}

/* `x == null` or `xs[i] == null`. Of `x.error == null`, the null is only a field's. */
static bool seeks_null(const struct wf_expr_node *node) {
    if (node->kind != WF_NODE_BINARY || node->count != 2 || node->operands[1].op != WF_OP_EQUAL)
        return false;
    const bool null_first = wf_is(wf_node_literal(node->operands[0].node), WF_NULL);
    const struct wf_expr_node *subject = wf_node_plain(node->operands[null_first].node);
    return wf_is(wf_node_literal(node->operands[!null_first].node), WF_NULL) &&
           !(subject->kind == WF_NODE_PATH &&
             wf_is(wf_node_literal(subject->operands[subject->count - 1].node), WF_STRING));
}

/* `if(a != null, a, b)` is `a ?? b` at length. */
static void guard_null_tests(const struct wf_expr_node *condition) {
    condition = wf_node_plain(condition);
    struct wf_ref *ref = tested_step(condition);
    if (ref)
        ref->guarded = true;
    for (size_t i = 0; i < condition->count; i++)
        if (condition->kind == WF_NODE_LOGIC || condition->kind == WF_NODE_NOT)
            guard_null_tests(condition->operands[i].node);
}

static const char *function_hint(const struct wf_parser *p, const char *name) {
    struct wf_nearest nearest = {.word = name};
    if (p->names)
        p->names->offer(p->names->context, &nearest);
    return wf_function_hint(p->arena, nearest);
}

static struct wf_expr_node *parse_call(struct wf_parser *p, const char *name, size_t offset) {
    const struct wf_definition *definition = wf_find_definition(p, name, offset, true);
    const struct wf_function *function = definition ? NULL : wf_function_find(name);
    if (!definition && !function)
        return wf_lex_fail(&p->lex, offset, offset + strlen(name),
                           wf_format(p->arena, "unknown function '%s'", name),
                           function_hint(p, name));
    struct wf_expr_node *call = parse_items(p, WF_NODE_CALL, offset, ")", function);
    if (!call || definition)
        return call ? wf_use_definition(p, definition, call) : NULL;
    call->function = function;
    if (!wf_has_its_arguments(p, call))
        return NULL;
    if (function->reads_history)
        return wf_parse_history(p, call);
    assert(call->operands || (function->rule != WF_GIVES_BRANCH && !function->takes_pattern));
    if (function->rule == WF_GIVES_BRANCH)
        guard_null_tests(call->operands[0].node);
    return function->takes_pattern ? compile_pattern(p, call) : call;
}

/* After "a.b": if "-c" follows with no space, the author may have meant one name. */
static void note_hyphen(struct wf_parser *p, size_t name_offset) {
    if (!wf_lex_is(&p->lex, "-") || p->lex.token.offset != p->lex.previous_end)
        return;
    struct wf_lexer ahead = p->lex;
    ahead.token = (struct wf_token){WF_TOKEN_NAME, name_offset, .end = p->lex.previous_end};
    wf_lex_take_hyphens(&ahead);
    p->hyphen_hint_offset = p->lex.token.end;
    p->hyphen_hint = wf_format(p->arena, "'-' subtracts; for a name that holds one, write ['%s']",
                               excerpt(p, name_offset, ahead.token.end));
}

/* The current token, which follows a '.'. NULL when it is no name. */
static const char *field_name(struct wf_parser *p) {
    if (p->lex.token.kind == WF_TOKEN_NAME)
        return wf_lex_spelling(&p->lex);
    const char *hint = NULL;
    if (p->lex.token.kind == WF_TOKEN_NUMBER)
        hint = "write [0] for an item of a list, or ['name'] for any field";
    else if (wf_lex_is(&p->lex, "*"))
        hint = "pluck(list, 'name') reads a field of every item";
    return wf_lex_unexpected(&p->lex, "a name after '.'", hint);
}

struct fixed_key {
    const char *name;
    size_t offset, end;
};

static struct fixed_key take_key(struct wf_parser *p, const char *name) {
    const struct fixed_key key = {name, p->lex.token.offset, p->lex.token.end};
    wf_lex_next(&p->lex);
    return key;
}

/* Takes ".name" or "['name']". It has no name, and nothing is taken, when neither follows. */
static struct fixed_key take_fixed_key(struct wf_parser *p, bool with_hyphens) {
    if (wf_parser_accept(p, ".")) {
        if (with_hyphens)
            wf_lex_take_hyphens(&p->lex);
        return take_key(p, field_name(p));
    }
    const struct wf_lexer before = p->lex;
    if (wf_parser_accept(p, "[") && p->lex.token.kind == WF_TOKEN_STRING) {
        const struct fixed_key key = take_key(p, wf_text(p->lex.token.string));
        if (wf_parser_accept(p, "]"))
            return key;
    }
    if (!p->lex.failed)
        p->lex = before;
    return (struct fixed_key){0};
}

const char *const wf_step_field_names[WF_FIELD_COUNT] = {"output", "summary", "status", "error",
                                                         "errors", "rounds",  "args"};

static bool parse_step_field(struct wf_parser *p, struct wf_ref *ref) {
    const size_t step_end = p->lex.previous_end;
    const struct fixed_key key = take_fixed_key(p, false);
    const int field = wf_name_index(key.name, wf_step_field_names, WF_FIELD_COUNT);
    if (field >= 0) {
        ref->field = (enum wf_step_field)field;
        return true;
    }
    const char *step = excerpt(p, ref->offset, step_end), *name = key.name;
    if (!name)
        return wf_lex_fail(&p->lex, ref->offset, step_end,
                           wf_format(p->arena, "%s is a step, not a value", step),
                           wf_format(p->arena, "write %s.output", step));
    const char *meant = strcmp(name, "result") == 0
                            ? "output"
                            : wf_nearest_name(name, wf_step_field_names, WF_FIELD_COUNT);
    return wf_lex_fail(&p->lex, key.offset, key.end,
                       wf_format(p->arena, "a step has no '%s'", name),
                       meant ? wf_did_you_mean(p->arena, meant)
                             : wf_format(p->arena,
                                         "write %s.output.%s; a step has output, summary, status, "
                                         "error, errors and rounds",
                                         step, name));
}

static const char *keyword_hint(const char *name) {
    if (strcasecmp(name, "true") == 0)
        return "write true";
    if (strcasecmp(name, "false") == 0)
        return "write false";
    if (!strcasecmp(name, "null") || !strcasecmp(name, "none") || !strcmp(name, "nil") ||
        !strcmp(name, "undefined"))
        return "write null";
    return NULL;
}

static const char *const roots[WF_REF_LOCAL] = {"inputs", "env", "secrets", "run", "steps"};

bool wf_expr_is_reserved(const char *name) {
    return wf_name_index(name, roots, WF_REF_LOCAL) >= 0 ||
           WF_IS_ONE_OF(name, "null", "true", "false", "in", "not");
}

static const char *unknown_name_hint(const struct wf_parser *p, const char *name, size_t offset) {
    if (p->hyphen_hint && offset == p->hyphen_hint_offset)
        return p->hyphen_hint;
    struct wf_nearest nearest = {.word = name};
    for (const struct wf_parameter *known = p->parameters; known; known = known->outer)
        wf_nearest_offer(&nearest, known->name);
    const char *hint = keyword_hint(name);
    return hint ? hint : wf_did_you_mean(p->arena, nearest.best);
}

static struct wf_expr_node *parse_ref(struct wf_parser *p, const char *root, size_t offset) {
    static const char *const examples[WF_REF_LOCAL] = {NULL, "env.NAME", "secrets.NAME", "run.id",
                                                       "steps.ID.output"};
    const int kind = wf_name_index(root, roots, WF_REF_LOCAL);
    struct wf_ref *ref = WF_NEW(p->arena, struct wf_ref);
    *ref = (struct wf_ref){.kind = WF_REF_LOCAL, .offset = offset};
    if (kind < 0) {
        ref->name = root;
        ref->unknown_hint = unknown_name_hint(p, root, offset);
    } else {
        ref->kind = (enum wf_ref_kind)kind;
        const struct fixed_key key = take_fixed_key(p, kind == WF_REF_STEP);
        if (!key.name && kind != WF_REF_INPUT)
            return wf_lex_fail(&p->lex, offset, offset + strlen(root),
                               wf_format(p->arena, "'%s' must be followed by a fixed name", root),
                               wf_format(p->arena, "write %s", examples[kind]));
        ref->name = key.name;
        if (kind == WF_REF_STEP && !parse_step_field(p, ref))
            return NULL;
        if (key.name && kind != WF_REF_STEP)
            note_hyphen(p, key.offset);
    }
    ref->length = p->lex.previous_end - offset;
    WF_APPEND(p->arena, p->expr->refs, p->expr->ref_count, ref);
    struct wf_expr_node *node = wf_parser_node(p, WF_NODE_REF, offset);
    node->ref = ref;
    return node;
}

static struct wf_expr_node *parse_name(struct wf_parser *p) {
    const size_t offset = p->lex.token.offset;
    if (wf_lex_is(&p->lex, "null"))
        return take_literal(p, offset, wf_null());
    if (wf_lex_is(&p->lex, "true") || wf_lex_is(&p->lex, "false"))
        return take_literal(p, offset, wf_bool(wf_lex_is(&p->lex, "true")));
    if (wf_lex_is(&p->lex, "not"))
        return wf_lex_unexpected(&p->lex, "a value", NULL);
    const char *name = wf_lex_spelling(&p->lex);
    wf_lex_next(&p->lex);
    if (wf_parser_accept(p, "("))
        return parse_call(p, name, offset);
    const struct wf_parameter *parameter = wf_find_parameter(p, name);
    if (parameter) {
        struct wf_expr_node *node = wf_parser_node(p, WF_NODE_PARAMETER, offset);
        node->slot = parameter->slot;
        return node;
    }
    const struct wf_definition *definition = wf_find_definition(p, name, offset, false);
    if (definition)
        return wf_use_definition(p, definition, wf_parser_node(p, WF_NODE_DEFINED, offset));
    return p->lex.failed ? NULL : parse_ref(p, name, offset);
}

static struct wf_expr_node *parse_primary(struct wf_parser *p) {
    const size_t offset = p->lex.token.offset;
    if (wf_at_function(&p->lex))
        return wf_refuse_function(p);
    if (p->lex.token.kind == WF_TOKEN_NAME)
        return parse_name(p);
    if (p->lex.token.kind == WF_TOKEN_NUMBER)
        return take_literal(p, offset, wf_lex_number(&p->lex, false));
    if (p->lex.token.kind == WF_TOKEN_STRING)
        return take_literal(p, offset, p->lex.token.string);
    if (wf_parser_accept(p, "["))
        return parse_items(p, WF_NODE_LIST, offset, "]", NULL);
    if (wf_parser_accept(p, "{"))
        return parse_items(p, WF_NODE_OBJECT, offset, "}", NULL);
    if (!wf_parser_accept(p, "("))
        return wf_lex_unexpected(&p->lex, "a value", NULL);
    struct wf_expr_node *inner = wf_parse_inner(p);
    if (!inner || !wf_parser_accept(p, ")"))
        return wf_lex_unexpected(&p->lex, "')'", NULL);
    inner->in_parentheses = true;
    inner->offset = offset;
    inner->end = p->lex.previous_end;
    return inner;
}

static struct wf_expr_node *parse_dot(struct wf_parser *p, const struct wf_expr_node *path) {
    const char *name = field_name(p);
    struct wf_expr_node *key = take_literal(p, p->lex.token.offset, wf_string(p->arena, name));
    if (!key)
        return NULL;
    note_hyphen(p, key->offset);
    if (!wf_parser_accept(p, "("))
        return key;
    return fail_at(p, key, "values have no methods",
                   wf_function_find(name) ? wf_format(p->arena, "write %s(%s%s)", name,
                                                      excerpt(p, path->offset, path->end),
                                                      wf_lex_is(&p->lex, ")") ? "" : ", ...")
                                          : function_hint(p, name));
}

static struct wf_expr_node *parse_index(struct wf_parser *p) {
    static const char slice[] = "write slice(list, start, end)";
    if (wf_lex_is(&p->lex, "*"))
        return wf_lex_unexpected(&p->lex, "an index",
                                 "pluck(list, 'name') reads a field of every item");
    struct wf_expr_node *key = wf_lex_is(&p->lex, ":") ? NULL : wf_parse_inner(p);
    if (!key || !wf_parser_accept(p, "]"))
        return wf_lex_unexpected(&p->lex, key ? "']'" : "an index",
                                 wf_lex_is(&p->lex, ":") ? slice : NULL);
    return key;
}

static struct wf_expr_node *parse_path(struct wf_parser *p) {
    struct wf_expr_node *base = parse_primary(p);
    if (!base || !(wf_lex_is(&p->lex, ".") || wf_lex_is(&p->lex, "[")))
        return base;
    struct wf_expr_node *path = wf_parser_node(p, WF_NODE_PATH, base->offset);
    wf_parser_add(p, path, (struct wf_operand){.node = base});
    for (bool dot; (dot = wf_parser_accept(p, ".")) || wf_parser_accept(p, "[");) {
        struct wf_expr_node *key = dot ? parse_dot(p, path) : parse_index(p);
        if (!wf_parser_add(p, path, (struct wf_operand){.node = key}))
            return NULL;
    }
    const struct wf_expr_node *root = wf_node_plain(base);
    if (root->kind == WF_NODE_REF &&
        (root->ref->kind == WF_REF_LOCAL || root->ref->kind == WF_REF_STEP))
        root->ref->member = wf_text(wf_node_literal(path->operands[1].node));
    return path;
}

static struct wf_expr_node *parse_unary(struct wf_parser *p) {
    const size_t offset = p->lex.token.offset;
    const bool negates = wf_parser_accept(p, "-");
    if (!negates && !wf_parser_accept(p, "!"))
        return parse_path(p);
    /* The least integer has no positive twin to negate. */
    if (negates && p->lex.token.kind == WF_TOKEN_NUMBER)
        return take_literal(p, offset, wf_lex_number(&p->lex, true));
    struct wf_expr_node *node = wf_parser_node(p, negates ? WF_NODE_NEGATE : WF_NODE_NOT, offset);
    const struct wf_operand operand = {.node = parse_nested(p, LEVEL_UNARY)};
    return wf_parser_add(p, node, operand) ? node : NULL;
}

static bool at_operator(const struct wf_parser *p, enum level level, enum wf_op *op) {
    static const enum wf_op first_of[] = {WF_OP_OR,  WF_OP_AND,      WF_OP_EQUAL, WF_OP_DEFAULT,
                                          WF_OP_ADD, WF_OP_MULTIPLY, WF_OP_COUNT};
    if (p->lex.token.kind == WF_TOKEN_OPERATOR)
        *op = p->lex.token.op;
    else if (wf_lex_is(&p->lex, "in"))
        *op = WF_OP_IN;
    else
        return false;
    return *op >= first_of[level] && *op < first_of[level + 1];
}

/* Refuses what precedence would read otherwise than its author did. */
static bool is_unambiguous(struct wf_parser *p, const struct wf_expr_node *chain, enum wf_op op) {
    const struct wf_expr_node *left = chain->operands[chain->count - 1].node;
    const size_t offset = p->lex.token.offset, end = p->lex.token.end;
    if (op >= WF_OP_EQUAL && op <= WF_OP_IN && chain->count > 1)
        return wf_lex_fail(&p->lex, offset, end, "comparisons cannot be chained",
                           "write a < b && b < c");
    if (wf_lex_has(&p->lex, offset, "<>"))
        return wf_lex_fail(&p->lex, offset, offset + 2, "there is no '<>'", "write '!='");
    if (left->kind == WF_NODE_NOT && !left->in_parentheses &&
        (op == WF_OP_IN || op == WF_OP_DEFAULT))
        return fail_at(p, left,
                       wf_format(p->arena, "'!' would apply before '%s'", wf_op_symbol(op)),
                       wf_format(p->arena, "write !(%s %s ...)",
                                 excerpt(p, left->offset + 1, left->end), wf_op_symbol(op)));
    return true;
}

static struct wf_expr_node *parse_level(struct wf_parser *p, enum level level) {
    static const enum wf_node_kind kinds[] = {WF_NODE_LOGIC,   WF_NODE_LOGIC,  WF_NODE_BINARY,
                                              WF_NODE_DEFAULT, WF_NODE_BINARY, WF_NODE_BINARY};
    if (level == LEVEL_UNARY)
        return parse_unary(p);
    size_t unguarded = p->expr->ref_count;
    struct wf_expr_node *first = parse_level(p, level + 1);
    enum wf_op op;
    if (!first || !at_operator(p, level, &op))
        return first;
    struct wf_expr_node *chain = wf_parser_node(p, kinds[level], first->offset);
    wf_parser_add(p, chain, (struct wf_operand){.node = first, .op = op});
    do {
        if (!is_unambiguous(p, chain, op))
            return NULL;
        while (op == WF_OP_DEFAULT && unguarded < p->expr->ref_count)
            p->expr->refs[unguarded++]->guarded = true;
        wf_lex_next(&p->lex);
        const struct wf_operand operand = {.node = parse_level(p, level + 1), .op = op};
        if (!wf_parser_add(p, chain, operand))
            return NULL;
    } while (at_operator(p, level, &op));
    struct wf_ref *tested = tested_step(chain);
    if (tested)
        tested->is_tested = true;
    p->seeks_null |= seeks_null(chain);
    return chain;
}

/* Whether "}}" comes, from here on, before the next "${{". */
static bool is_closed_later(const struct wf_lexer *lex) {
    for (size_t at = lex->token.offset; at < lex->text.len && !wf_lex_has(lex, at, "${{"); at++)
        if (wf_lex_has(lex, at, "}}"))
            return true;
    return false;
}

static void expect_end(struct wf_parser *p, bool in_markers) {
    struct wf_lexer *lex = &p->lex;
    if (in_markers ? wf_lex_has(lex, lex->token.offset, "}}") : lex->token.kind == WF_TOKEN_END)
        return;
    if (in_markers && !is_closed_later(lex))
        wf_lex_fail(lex, lex->previous_end, lex->previous_end, "'${{' has no closing '}}'",
                    "add '}}'; for the characters themselves, write '$${{'");
    else
        wf_lex_unexpected(lex, in_markers ? "an operator or '}}'" : "an operator", NULL);
}

/* The text that is parsed need not outlive the expression. */
static void move_text(struct wf_expr_node *node, const char *from, const char *to) {
    if (node->text != from)
        return;
    node->text = to;
    for (size_t i = 0; i < node->count; i++)
        move_text(node->operands[i].node, from, to);
}

struct wf_expr *wf_expr_parse_in(struct wf_arena *arena, struct wf_str text, size_t *length,
                                 const struct wf_names_in_scope *names,
                                 struct wf_expr_problems *problems) {
    struct wf_expr *expr = WF_NEW(arena, struct wf_expr);
    struct wf_parser p = {.lex = {.arena = arena, .text = text, .problems = problems},
                          .arena = arena,
                          .expr = expr,
                          .names = names,
                          .used = {.arena = arena}};
    wf_lex_next(&p.lex);
    expr->root = names && names->is_function ? wf_parse_function(&p) : parse_level(&p, LEVEL_OR);
    if (expr->root)
        expect_end(&p, length != NULL);
    if (p.lex.failed || !expr->root)
        return NULL;
    for (size_t i = 0; p.seeks_null && i < expr->ref_count; i++)
        expr->refs[i]->seeks_null = true;
    move_text(expr->root, text.ptr, wf_strndup(arena, text.ptr, p.lex.token.offset));
    wf_plan_loops(arena, expr);
    if (length)
        *length = p.lex.token.offset + 2;
    return expr;
}

struct wf_expr *wf_expr_parse(struct wf_arena *arena, struct wf_str text, size_t *length,
                              struct wf_expr_problems *problems) {
    return wf_expr_parse_in(arena, text, length, NULL, problems);
}

struct wf_ref *const *wf_expr_refs(const struct wf_expr *expr, size_t *count) {
    *count = expr->ref_count;
    return expr->refs;
}
