/* `http`: a tool that is one HTTP request, or one for each page of a list.
 * A spec lives in the program, and never changes once compiled. */
#ifndef WF_LANG_BACKENDS_HTTP_H
#define WF_LANG_BACKENDS_HTTP_H

#include "lang/program/toolspec.h"
#include "lang/syntax/syntax.h"

/* Of the mappings under `http` and under its `auth`. */
extern const struct wf_syntax wf_http_syntax, wf_http_auth_syntax;

/* In the order of their keys: json, form, multipart, body and file. */
enum wf_http_body {
    WF_BODY_NONE,
    WF_BODY_JSON,
    WF_BODY_FORM,
    WF_BODY_MULTIPART,
    WF_BODY_TEXT,
    WF_BODY_FILE,
};

/* A part of `multipart` that the author wrote as {file, filename, type}. No value can become one.
 */
struct wf_http_upload {
    const char *name;
    const char *param; /* its schema says that it is a path, or a list of paths */
};

enum wf_http_scheme { WF_AUTH_NONE, WF_AUTH_BEARER, WF_AUTH_BASIC, WF_AUTH_OAUTH2 };

/* Each template may be NULL. */
struct wf_http_auth {
    enum wf_http_scheme scheme;
    const struct wf_template *user;   /* or `client_id` */
    const struct wf_template *secret; /* the bearer token, `password` or `client_secret` */
    const struct wf_template *token_url, *scope, *refresh_token, *form;
};

/* Its templates see the locals `response` and `page`. */
struct wf_http_pages {
    const struct wf_template *next;  /* NULL for the Link header */
    const struct wf_template *items; /* NULL for the whole body */
    const char *param;               /* that takes `next`; NULL when that is a URL */
    bool in_body;
    bool counts_pages; /* `next` reads `page` */
    int64_t max_pages;
};

struct wf_http_spec {
    const char *method; /* upper case; GET unless declared, or POST with a body */
    /* Only `env` and `secrets` may stand before the end of the host, unless the whole URL is one
     * parameter. That is the toolspec's `url_param`. */
    const struct wf_template *url;
    const struct wf_template *query, *headers; /* give objects; or NULL */
    struct wf_http_auth auth;

    enum wf_http_body body_kind;
    const struct wf_template *body; /* NULL for WF_BODY_NONE */
    const char *file_param;         /* of WF_BODY_FILE; its schema says that it is a path */
    const struct wf_http_upload *uploads;
    size_t upload_count;
    /* Of an API that takes either: the type of the JSON that a call with no file sends; or NULL. */
    const char *json_type;

    const struct wf_value *ok_status;  /* a list of further statuses that succeed, or NULL */
    const struct wf_template *output;  /* sees the local `response`; or NULL */
    const struct wf_template *save_as; /* or NULL */
    const struct wf_http_pages *pages; /* or NULL */
    /* For one that moves a file and declares no `timeout`: the usual one, which then limits only
     * how long it may stall. Else 0. */
    int64_t stall_ms;

    /* Of an API, whose server `url` then is; or NULL. See lang/openapi/styles.h. */
    const struct wf_value *operation;
};

/* Whether the mapping under `http`, which may be NULL, is a GET or a HEAD. */
bool wf_http_only_reads(const struct wf_yaml *request);
/* Whether the tool sends the file that `param` names, and so only reads it. */
bool wf_http_uploads(const struct wf_toolspec *tool, const char *param);

#endif
