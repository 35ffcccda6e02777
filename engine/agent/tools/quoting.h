/* What a model wrote, as the source of a template that gives it back unchanged. */
#ifndef WF_AGENT_TOOLS_QUOTING_H
#define WF_AGENT_TOOLS_QUOTING_H

#include "base/value.h"

/* Chooses the parts of a value that are to be computed. */
struct wf_lifter {
    /* An expression, without its markers; NULL leaves the part as it is, and looks inside it. */
    const char *(*lift)(void *context, const struct wf_value *part);
    void *context;
};

/* `lifter.lift` may be NULL. */
const struct wf_value *wf_quote_template(struct wf_arena *arena, const struct wf_value *value,
                                         struct wf_lifter lifter);

/* The expression of a string. */
const char *wf_quote_string(struct wf_arena *arena, struct wf_str text);
/* The expression of a field or an item of `whole`; `part` is a string or an integer. */
const char *wf_quote_access(struct wf_arena *arena, const char *whole, const struct wf_value *part);

#endif
