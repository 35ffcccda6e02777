/* A YAML value that may hold expressions at any depth. The compiler builds it in the program's
 * arena, and it never changes. Its value may borrow from it, and from what `env` gave. */
#ifndef WF_LANG_EXPR_TEMPLATE_H
#define WF_LANG_EXPR_TEMPLATE_H

#include "lang/expr/expr.h"

enum wf_template_kind {
    WF_TEMPLATE_CONSTANT, /* no expression anywhere inside: `source` is the value */
    WF_TEMPLATE_EXPR,     /* one expression, which keeps its type */
    WF_TEMPLATE_TEXT,     /* `parts` are constant strings and expressions, joined as text */
    WF_TEMPLATE_LIST,
    WF_TEMPLATE_OBJECT, /* `keys[i]` names `parts[i]` */
};

struct wf_template {
    enum wf_template_kind kind;
    struct wf_loc loc;
    const struct wf_value *source; /* as written; in a constant, "$${{" has become "${{" */
    struct wf_expr *expr;
    const struct wf_template *const *parts;
    const struct wf_str *keys;
    size_t part_count;
    struct wf_ref *const *refs; /* of all the expressions inside */
    size_t ref_count;
    bool needs_all_parts; /* it is null where one of its expressions is null or empty */
    bool is_escaped;      /* it is HTML in which all but the author's own markup is text (html.h) */
    const struct wf_template
        *only_if; /* the `when` of the entry of `tools` that it is in; or NULL */
};

/* NULL on failure, and `err->loc` is the place of the expression. */
const struct wf_value *wf_template_eval(struct wf_arena *arena, const struct wf_template *template,
                                        const struct wf_env *env, struct wf_error *err);

/* {name: as written} of the definitions that it uses, directly or not; NULL for none. Whatever is
 * known by a template's source must be known by these too. Accepts NULL. */
const struct wf_value *wf_template_definitions(struct wf_arena *arena,
                                               const struct wf_template *template);

bool wf_template_reads_history(const struct wf_template *template); /* accepts NULL */

/* As wf_expr_lack, of all the expressions inside. Accepts NULL. */
const struct wf_ref *wf_template_lack(struct wf_arena *arena, const struct wf_template *template,
                                      const struct wf_env *env);

#endif
