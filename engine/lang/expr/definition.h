/* The names under `define`. Each use of one gets its own copy of the definition's tree and of its
 * references, as if it had been written there. So whatever reads an expression's references (the
 * graph, trust, secrets) needs to know nothing of definitions, and each use is checked with the
 * types of its own arguments. The compiler owns all of this, in its arena. */
#ifndef WF_LANG_EXPR_DEFINITION_H
#define WF_LANG_EXPR_DEFINITION_H

#include "lang/expr/template.h"

/* The nodes that the copies in one program may add up to. */
enum { WF_EXPR_MAX_COPIED = 1000 * 1000 };

struct wf_definition {
    const char *name;
    const struct wf_value *source;   /* as written */
    bool is_function;                /* as wf_expr_is_function says */
    const struct wf_template *value; /* NULL if it has an error, which has been reported */
};

/* What the parser asks about the names that an expression does not bind itself. */
struct wf_names_in_scope {
    /* NULL when the name is no definition there. May set `*cycle` to why it cannot be used. */
    const struct wf_definition *(*find)(void *context, const char *name, bool is_called,
                                        const char **cycle);
    void (*offer)(void *context, struct wf_nearest *nearest); /* the defined functions */
    void *context;
    size_t *copied;   /* counts towards WF_EXPR_MAX_COPIED */
    bool is_function; /* the whole expression is one */
};

/* wf_expr_parse, with definitions. It appends no problem for the use of one that has an error. */
struct wf_expr *wf_expr_parse_in(struct wf_arena *arena, struct wf_str text, size_t *length,
                                 const struct wf_names_in_scope *names,
                                 struct wf_expr_problems *problems);

/* Whether the text starts as `x =>` or `(a, b) =>` does. */
bool wf_expr_is_function(struct wf_arena *arena, struct wf_str text);
bool wf_expr_is_name(struct wf_arena *arena, struct wf_str text);
bool wf_expr_is_builtin(const char *name);

/* Those that it uses, directly or not, each once and after those that it uses itself. */
const struct wf_definition *const *wf_expr_definitions(const struct wf_expr *expr, size_t *count);
/* The definition that is the whole of the expression; or NULL. */
const struct wf_definition *wf_expr_lone_definition(const struct wf_expr *expr);

#endif
