/* The expressions inside ${{ }}: parsed and checked once by the compiler, in its arena, and then
 * evaluated by any number of threads. Evaluation has no effect and reads only what `wf_env` gives,
 * so a replay gets the same value. It stays within the run's memory limit (base/memory.h). */
#ifndef WF_LANG_EXPR_EXPR_H
#define WF_LANG_EXPR_EXPR_H

#include "lang/schema/shape.h"

struct wf_history;
struct wf_secrets;
struct wf_step;

enum wf_ref_kind {
    WF_REF_INPUT,   /* inputs.NAME */
    WF_REF_ENV,     /* env.NAME */
    WF_REF_SECRET,  /* secrets.NAME */
    WF_REF_RUN,     /* run.NAME */
    WF_REF_STEP,    /* steps.NAME.FIELD */
    WF_REF_LOCAL,   /* any other bare NAME: item, index, output, previous, round, params ... */
    WF_REF_HISTORY, /* a call of NAME, which is calls, messages, said or shown */
};

enum wf_step_field {
    WF_FIELD_OUTPUT,
    WF_FIELD_SUMMARY,
    WF_FIELD_STATUS,
    WF_FIELD_ERROR,
    WF_FIELD_ERRORS,
    WF_FIELD_ROUNDS,
    WF_FIELD_ARGS,
    WF_FIELD_COUNT
};
extern const char *const wf_step_field_names[WF_FIELD_COUNT];

/* What an expression reads from outside itself. */
struct wf_ref {
    enum wf_ref_kind kind;
    const char *name;   /* NULL for the whole of `inputs` */
    const char *member; /* of a local or a step's field: the field that is read from it, or NULL */
    enum wf_step_field field; /* of a step */
    bool guarded;             /* it stands to the left of a `??`, or an `if` tests it for null */
    bool is_tested;           /* of a step: it is only compared with null */
    bool seeks_null; /* its expression asks whether some whole value, such as an item, is null */
    size_t offset, length;        /* its bytes in the expression's text */
    const struct wf_step *step;   /* set by the compiler */
    const char *definition;       /* the name under `define` that brought it here; or NULL */
    const char *unknown_hint;     /* of a local: what to advise if it is unknown, or NULL */
    const struct wf_value *tools; /* of the history: the list of those named, or NULL for all */
    const struct wf_shape *shape; /* of the history: of their calls; set by the compiler */
};

/* Lives in its arena. Safe to evaluate from any thread. */
struct wf_expr;

struct wf_expr_problem {
    size_t offset, length;      /* bytes in the expression's text */
    const char *message, *hint; /* `hint` may be NULL */
};
struct wf_expr_problems {
    struct wf_expr_problem *items;
    size_t count;
};

/* Parses from just after a "${{" to its "}}", which a string literal may hold too, and sets
 * `*length` to the bytes used, "}}" included. With a NULL `length`, all of `text` is one
 * expression with no markers. NULL, with a problem appended, on a syntax error. */
struct wf_expr *wf_expr_parse(struct wf_arena *arena, struct wf_str text, size_t *length,
                              struct wf_expr_problems *problems);

/* The compiler binds each reference through these pointers. */
struct wf_ref *const *wf_expr_refs(const struct wf_expr *expr, size_t *count);

/* Appends what cannot work whatever the values are: a field that a schema lacks, arithmetic on a
 * list, a comparison with a literal outside an enum. Returns the shape of the result. A field that
 * a schema declares, and a value then lacks, evaluates to null from here on. */
typedef const struct wf_shape *wf_ref_shaper(void *context, const struct wf_ref *ref);
const struct wf_shape *wf_expr_check(struct wf_arena *arena, struct wf_expr *expr,
                                     wf_ref_shaper *shape_of, void *context,
                                     struct wf_expr_problems *problems);

/* What `read` gives in place of a value: for the result of a step that has none, and for what is
 * not known yet. An expression that comes to either has no value, unless it stands in an `&&` or an
 * `||` that another operand decides. */
extern const struct wf_value wf_lacking, wf_undecided;

/* Where references get their values. `read` returns NULL for null. */
struct wf_env {
    const struct wf_value *(*read)(const void *context, struct wf_arena *arena,
                                   const struct wf_ref *ref);
    const void *context;
    /* Asked now and then in a long evaluation, which true ends with WF_ERR_CANCELLED; or NULL. */
    bool (*is_stopping)(const void *context);
    bool hides_secrets; /* `read` gives a secret's name in place of its value */
    /* Is told of each template's expression that read `secret` and gave `value`; or NULL. */
    void (*used_secret)(const void *context, const struct wf_ref *secret,
                        const struct wf_value *value);
    struct wf_history *history; /* without one, what reads it is undecided */
};

/* The result may borrow from the expression and from what `env` gave. NULL, with a
 * WF_ERR_EXPRESSION or the memory limit's error, on failure. A missing field or index is a failure,
 * except inside `??`. */
const struct wf_value *wf_expr_eval(struct wf_arena *arena, const struct wf_expr *expr,
                                    const struct wf_env *env, struct wf_error *err);

/* The first lacking reference that its evaluation comes to, or could once all is decided; or NULL.
 */
const struct wf_ref *wf_expr_lack(struct wf_arena *arena, const struct wf_expr *expr,
                                  const struct wf_env *env);

/* The text of each part that decides a condition -> its value, as far as that can be computed.
 * What a function made of one of `secrets` (or NULL) is the mask, since no search would know it. */
const struct wf_value *wf_expr_grounds(struct wf_arena *arena, const struct wf_expr *expr,
                                       const struct wf_env *env, struct wf_secrets *secrets);
/* Whether its evaluation gives a function one of them. */
bool wf_expr_uses_secret(struct wf_arena *arena, const struct wf_expr *expr,
                         const struct wf_env *env, struct wf_secrets *secrets);

/* Whether a name has a meaning in every expression, as `steps` and `null` do. */
bool wf_expr_is_reserved(const char *name);

/* The functions, for documentation and editors. NULL past the last one. */
struct wf_function_doc {
    const char *name, *signature, *summary;
};
const struct wf_function_doc *wf_expr_function(size_t index);

#endif
