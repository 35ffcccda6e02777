/* Tells a value that is not there from one that is null. An expression gives null for both, but a
 * request leaves the first out and sends the second. */
#ifndef WF_LANG_COMPILER_ABSENT_H
#define WF_LANG_COMPILER_ABSENT_H

#include "lang/expr/template.h"

/* The field that is missing. Both are NULL when it is the reference itself. */
struct wf_absence {
    const struct wf_value *object;
    const char *field;
};

/* Whether the template is only a reference with its fields, such as `inputs.note` or `item.a['b']`,
 * and that leads to nothing. `absence` may be NULL. */
bool wf_template_is_absent(struct wf_arena *arena, const struct wf_template *template,
                           const struct wf_env *env, struct wf_absence *absence);

#endif
