/* What the parts of the parser share; private to this folder. After a syntax error each of them
 * returns NULL or false, and the lexer gives nothing more. */
#ifndef WF_LANG_EXPR_PARSER_H
#define WF_LANG_EXPR_PARSER_H

#include "base/map.h"
#include "lang/expr/definition.h"
#include "lang/expr/lex.h"

/* A parameter of a function whose body is being read. */
struct wf_parameter {
    const char *name;
    size_t slot;
    const struct wf_parameter *outer;
};

struct wf_parser {
    struct wf_lexer lex;
    struct wf_arena *arena;
    struct wf_expr *expr;
    const struct wf_names_in_scope *names; /* or NULL */
    const struct wf_parameter *parameters;
    struct wf_map used; /* the names of `expr->definitions` */
    int nesting;
    bool seeks_null;         /* see wf_ref */
    const char *hyphen_hint; /* for the name that follows the '-' of "a.b-c" */
    size_t hyphen_hint_offset;
};

static inline bool wf_parser_accept(struct wf_parser *p, const char *spelling) {
    if (!wf_lex_is(&p->lex, spelling))
        return false;
    wf_lex_next(&p->lex);
    return true;
}

/* parse.c. A node ends with the last token that was taken. */
struct wf_expr_node *wf_parser_node(struct wf_parser *p, enum wf_node_kind kind, size_t offset);
bool wf_parser_add(struct wf_parser *p, struct wf_expr_node *parent, struct wf_operand operand);
struct wf_expr_node *wf_parse_inner(struct wf_parser *p); /* a whole expression, one level down */
/* False, after a report, when `levels` more would pass WF_EXPR_MAX_NESTING. */
bool wf_parser_may_nest(struct wf_parser *p, int levels);

/* parse_function.c */
bool wf_at_function(const struct wf_lexer *lexer);
struct wf_expr_node *wf_parse_function(struct wf_parser *p);
struct wf_expr_node *wf_parse_passed(struct wf_parser *p); /* an argument that may be one */
/* Whether a built-in function has as many as it takes, and a function where it needs one. */
bool wf_has_its_arguments(struct wf_parser *p, const struct wf_expr_node *call);
/* For a function that starts at the current token, where none may stand. */
void *wf_refuse_function(struct wf_parser *p);
const struct wf_parameter *wf_find_parameter(const struct wf_parser *p, const char *name);

/* parse_history.c */
struct wf_expr_node *wf_parse_history(struct wf_parser *p, struct wf_expr_node *call);

/* parse_definition.c */
/* NULL if there is none, and also if it cannot be used: then the lexer has failed. */
const struct wf_definition *wf_find_definition(struct wf_parser *p, const char *name, size_t offset,
                                               bool is_called);
/* Makes `use`, which holds the arguments if there are any, a use of the definition. */
struct wf_expr_node *wf_use_definition(struct wf_parser *p, const struct wf_definition *definition,
                                       struct wf_expr_node *use);
/* For `f` in map(list, f), which is short for `x => f(x)`. */
struct wf_expr_node *wf_pass_definition(struct wf_parser *p, const struct wf_definition *definition,
                                        size_t offset);

#endif
