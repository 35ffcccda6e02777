/* `x => EXPR` and `(a, b) => EXPR`, and the arguments of the calls that may take one. */
#include "lang/expr/functions/functions.h"
#include "lang/expr/parser.h"

static bool at_arrow(const struct wf_lexer *lexer) {
    return wf_lex_has(lexer, lexer->token.offset, "=>");
}

bool wf_at_function(const struct wf_lexer *lexer) {
    if (lexer->token.kind == WF_TOKEN_NAME)
        return wf_lex_has(lexer, wf_lex_skip_space(lexer, lexer->token.end), "=>");
    if (!wf_lex_is(lexer, "("))
        return false;
    struct wf_lexer ahead = *lexer;
    ahead.failed = true; /* so that it reports nothing, and reads no string */
    do
        wf_lex_next(&ahead);
    while (ahead.token.kind == WF_TOKEN_NAME || wf_lex_is(&ahead, ","));
    if (!wf_lex_is(&ahead, ")"))
        return false;
    wf_lex_next(&ahead);
    return at_arrow(&ahead);
}

bool wf_expr_is_function(struct wf_arena *arena, struct wf_str text) {
    struct wf_lexer lexer = {.arena = arena, .text = text, .failed = true};
    wf_lex_next(&lexer);
    return wf_at_function(&lexer);
}

bool wf_expr_is_name(struct wf_arena *arena, struct wf_str text) {
    struct wf_lexer lexer = {.arena = arena, .text = text, .failed = true};
    wf_lex_next(&lexer);
    return lexer.token.kind == WF_TOKEN_NAME && !lexer.token.offset && lexer.token.end == text.len;
}

void *wf_refuse_function(struct wf_parser *p) {
    struct wf_lexer *lex = &p->lex;
    const size_t offset = lex->token.offset;
    while (!at_arrow(lex))
        wf_lex_next(lex);
    return wf_lex_fail(
        lex, offset, lex->token.offset + 2, "a function cannot stand here",
        "give it to map or filter, as in sum(map(list, x => x.n)), or name it under 'define'; "
        "'at least' is written '>='");
}

const struct wf_parameter *wf_find_parameter(const struct wf_parser *p, const char *name) {
    const struct wf_parameter *parameter = p->parameters;
    while (parameter && strcmp(parameter->name, name) != 0)
        parameter = parameter->outer;
    return parameter;
}

static bool declare_parameter(struct wf_parser *p, struct wf_expr_node *function) {
    const struct wf_token token = p->lex.token;
    if (token.kind != WF_TOKEN_NAME)
        return wf_lex_unexpected(&p->lex, "the name of a parameter", NULL);
    const char *name = wf_lex_spelling(&p->lex), *message = NULL;
    const struct wf_parameter *same = wf_find_parameter(p, name);
    if (wf_expr_is_reserved(name))
        message = wf_format(p->arena, "'%s' cannot be the name of a parameter", name);
    else if (same && same->slot >= function->slot)
        message = wf_format(p->arena, "the parameter '%s' is given twice", name);
    else if (function->arity == WF_EXPR_MAX_PARAMETERS)
        message = wf_format(p->arena, "a function has at most %d parameters", function->arity);
    if (message)
        return wf_lex_fail(&p->lex, token.offset, token.end, message, NULL);
    struct wf_parameter *parameter = WF_NEW(p->arena, struct wf_parameter);
    *parameter = (struct wf_parameter){name, p->expr->slot_count++, p->parameters};
    p->parameters = parameter;
    function->arity++;
    wf_lex_next(&p->lex);
    return true;
}

static bool declare_parameters(struct wf_parser *p, struct wf_expr_node *function) {
    if (!wf_parser_accept(p, "("))
        return declare_parameter(p, function);
    while (!wf_parser_accept(p, ")")) {
        if (!declare_parameter(p, function))
            return false;
        if (!wf_parser_accept(p, ",") && !wf_lex_is(&p->lex, ")"))
            return wf_lex_unexpected(&p->lex, "',' or ')'", NULL);
    }
    return true;
}

struct wf_expr_node *wf_parse_function(struct wf_parser *p) {
    const struct wf_parameter *outer = p->parameters;
    struct wf_expr_node *function = wf_parser_node(p, WF_NODE_FUNCTION, p->lex.token.offset);
    function->slot = p->expr->slot_count;
    if (!declare_parameters(p, function))
        return NULL;
    p->lex.token.end = p->lex.token.offset + strlen("=>");
    wf_lex_next(&p->lex);
    const struct wf_operand body = {.node = wf_parse_inner(p)};
    p->parameters = outer;
    return wf_parser_add(p, function, body) ? function : NULL;
}

/* The defined function whose name is the whole of the argument that starts here; or NULL. */
static const struct wf_definition *passed_definition(struct wf_parser *p) {
    if (p->lex.token.kind != WF_TOKEN_NAME)
        return NULL;
    const char *name = wf_lex_spelling(&p->lex);
    const size_t next = wf_lex_skip_space(&p->lex, p->lex.token.end);
    if (wf_find_parameter(p, name) ||
        !(wf_lex_has(&p->lex, next, ")") || wf_lex_has(&p->lex, next, ",")))
        return NULL;
    const struct wf_definition *definition =
        wf_find_definition(p, name, p->lex.token.offset, false);
    return definition && definition->is_function ? definition : NULL;
}

struct wf_expr_node *wf_parse_passed(struct wf_parser *p) {
    const size_t offset = p->lex.token.offset;
    const struct wf_definition *definition = passed_definition(p);
    if (!definition && !wf_at_function(&p->lex))
        return wf_parse_inner(p);
    if (definition)
        wf_lex_next(&p->lex);
    p->nesting++;
    struct wf_expr_node *function =
        definition ? wf_pass_definition(p, definition, offset) : wf_parse_function(p);
    p->nesting--;
    if (!function || function->arity == 1 || function->arity == 2)
        return function;
    return wf_lex_fail(&p->lex, function->offset, function->end,
                       "this function must take one item, or the two halves of a pair",
                       "write x => ..., or (a, b) => ...");
}

static const char *count_phrase(struct wf_arena *arena, const struct wf_function *function) {
    const int least = function->least, most = function->most;
    const char *noun = least == 1 ? "argument" : "arguments";
    if (least == most)
        return wf_format(arena, "%d %s", least, noun);
    if (most == WF_ANY_COUNT)
        return wf_format(arena, "at least %d %s", least, noun);
    return wf_format(arena, "%d %s %d arguments", least, most == least + 1 ? "or" : "to", most);
}

bool wf_has_its_arguments(struct wf_parser *p, const struct wf_expr_node *call) {
    const struct wf_function *function = call->function;
    const char *name = function->doc.name;
    const char *hint = wf_format(p->arena, "write %s", function->doc.signature);
    if (call->count < (size_t)function->least || call->count > (size_t)function->most)
        return wf_lex_fail(&p->lex, call->offset, call->end,
                           wf_format(p->arena, "%s takes %s, not %zu", name,
                                     count_phrase(p->arena, function), call->count),
                           strcmp(name, "count") ? hint : "len(list) counts all the items");
    if (function->params[1] != WF_T_FUNCTION || wf_passed_function(call))
        return true;
    const struct wf_expr_node *given = call->operands[1].node;
    const char *text = wf_node_text(p->arena, given), *field = wf_text(wf_node_literal(given));
    if (wf_function_find(text))
        hint = wf_format(p->arena, "write x => %s(x)", text);
    else if (field && wf_is_word(field, ""))
        hint = wf_format(p->arena, "write x => x.%s", field);
    else
        hint = wf_format(p->arena, "name the item, as in %s",
                         function->takes_condition ? "x => x.total > 100" : "x => x.total * 2");
    return wf_lex_fail(&p->lex, given->offset, given->end,
                       wf_format(p->arena, "argument 2 of %s must be a function", name), hint);
}
