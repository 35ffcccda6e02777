/* How a call's arguments are spelt in its request, by the styles of an operation (description.h).
 *
 * Every value is percent-encoded for its place. None can add a segment to the path or leave it, and
 * an object that is spread over a query or a form cannot set another parameter. Results live in the
 * arena. Failures are WF_ERR_GUARD. */
#ifndef WF_LANG_OPENAPI_STYLES_H
#define WF_LANG_OPENAPI_STYLES_H

#include "base/error.h"
#include "base/value.h"

struct wf_styled_request {
    const char *target;             /* the path and the query, to follow the server's URL */
    const struct wf_value *headers; /* name -> text */
    bool has_body;                  /* it needs one, or some argument belongs there */
};

/* `query` has the names that the author adds to each request. */
bool wf_style_request(struct wf_arena *arena, const struct wf_value *operation,
                      const struct wf_value *args, const struct wf_value *query,
                      struct wf_styled_request *request, struct wf_error *err);

/* The body of a form, from its `fields` by their keys. NULL on failure. */
const char *wf_style_form(struct wf_arena *arena, const struct wf_value *operation,
                          const struct wf_value *fields, struct wf_error *err);

#endif
