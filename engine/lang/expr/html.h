/* A template whose text is HTML. What its author wrote is markup, in strings inside expressions
 * too. Every other value is escaped for the place where it lands, so data stays text with no call
 * to forget. The compiler rewrites the template's trees once, after it has checked them. */
#ifndef WF_LANG_EXPR_HTML_H
#define WF_LANG_EXPR_HTML_H

#include "lang/expr/template.h"

/* Called for a value that stands where no escape makes it text. `part` is its expression. */
typedef void wf_html_complaint(void *context, const struct wf_template *part,
                               const struct wf_expr_problems *problems);

/* False, and it changes nothing, when the template is one expression with no markup in it: that
 * gives a whole page from elsewhere, which only its trust can vouch for. */
bool wf_template_escape_html(struct wf_arena *arena, const struct wf_template *template,
                             wf_html_complaint *complain, void *context);

#endif
