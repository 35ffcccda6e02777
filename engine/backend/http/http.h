/* What the parts of the `http` backend share. One call is planned (request.c, body.c, pages.c),
 * given its credentials (auth.c), sent (send.c) and read (response.c, media.c).
 *
 * Invariants:
 * - Each value is encoded for the place where it lands, and none can change the host.
 * - The author's headers and credentials go to the origin of the tool's URL, and to no other.
 * - A plan for people has its secrets as their templates. Only one that is sent has their values.
 *
 * All of it lives in the caller's arena. */
#ifndef WF_BACKEND_HTTP_HTTP_H
#define WF_BACKEND_HTTP_HTTP_H

#include "backend/backend.h"
#include "lang/backends/http.h"

enum { WF_MOST_REDIRECTS = 10 };

struct wf_http_plan {
    struct wf_http_request request;
    const char *body_type;  /* unless the author's headers have one; or NULL */
    const char *shown_body; /* for people; NULL when that is the body itself */
};

/* request.c */
bool wf_http_plan(const struct wf_backend_env *env, struct wf_http_plan *plan,
                  struct wf_error *err);
const char *wf_http_build_url(const struct wf_backend_env *env, const struct wf_template *template,
                              struct wf_error *err);
/* An object, which is empty for a NULL template or a null. `key` is the template's, for messages.
 */
const struct wf_value *wf_http_eval_fields(const struct wf_backend_env *env,
                                           const struct wf_template *template, const char *key,
                                           struct wf_error *err);
const struct wf_value *wf_http_with_default(struct wf_arena *arena, const struct wf_value *headers,
                                            const char *name, const char *text);
/* "scheme://host:port"; NULL when it is no URL. */
const char *wf_http_origin(const struct wf_caller *caller, const char *url, struct wf_error *err);

/* body.c */
bool wf_http_plan_body(const struct wf_backend_env *env, struct wf_http_plan *plan,
                       struct wf_error *err);

/* auth.c */
/* A line for people, which is empty without `auth`. NULL on failure. */
const char *wf_http_describe_auth(const struct wf_backend_env *env, struct wf_error *err);
/* Sets `*header` to the value of Authorization, or to NULL. If it was set, that one was refused. */
bool wf_http_authorize(const struct wf_bound_call *bound, struct wf_wait wait, const char **header,
                       struct wf_reply *reply);

/* response.c */
/* Where a body that is not kept in memory goes. */
const struct wf_http_download *wf_http_plan_download(const struct wf_dispatch *dispatch,
                                                     struct wf_error *err);
/* Checks the name under `save_as`, if there is one. */
bool wf_http_check_save_as(const struct wf_backend_env *env, struct wf_error *err);
bool wf_http_accepts(const struct wf_http_spec *spec, int status);
void wf_http_read(const struct wf_dispatch *dispatch, const struct wf_http_request *request,
                  const struct wf_http_reply *answer, struct wf_reply *reply);

/* What `output` and the templates of `paginate` see. */
struct wf_response_env {
    struct wf_backend_env backend;
    const struct wf_value *response;
};
struct wf_env wf_response_references(const struct wf_response_env *env);

/* pages.c */
/* The URL of the call's page, from that of the first. */
const char *wf_http_page_url(const struct wf_bound_call *bound, const char *first,
                             struct wf_error *err);
/* The body of `json` or `form`, with the cursor if that belongs there. */
const struct wf_value *wf_http_page_body(const struct wf_bound_call *bound,
                                         const struct wf_value *body);
/* {items, next?} of the page at `url`. */
const struct wf_value *wf_http_read_page(const struct wf_response_env *env, const char *url,
                                         struct wf_error *err);

/* media.c. A `type` is the value of a Content-Type, or NULL. */
enum wf_media { WF_MEDIA_JSON, WF_MEDIA_TEXT, WF_MEDIA_BINARY, WF_MEDIA_UNKNOWN };
enum wf_media wf_media_of(const char *type);
/* In lower case, and without its parameters. */
const char *wf_media_name(struct wf_arena *arena, const char *type);
/* In UTF-8, from the charset that is declared. `ptr` is NULL when that cannot be done. */
struct wf_str wf_media_decode(struct wf_arena *arena, struct wf_str body, const char *type,
                              struct wf_error *err);

#endif
