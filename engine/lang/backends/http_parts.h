/* What the files that compile `http` share: http.c has the request, and calls the rest. */
#ifndef WF_LANG_BACKENDS_HTTP_PARTS_H
#define WF_LANG_BACKENDS_HTTP_PARTS_H

#include "lang/backends/http.h"
#include "lang/compiler/compiler.h"

/* http_url.c: the parameter that the template is, and nothing more; or NULL. */
const char *wf_lone_parameter(const struct wf_template *template);

/* http.c: for a value that is sent as text. A number in it stays as it was spelt. */
const struct wf_template *wf_build_sent(const struct wf_tool_builder *b,
                                        const struct wf_record *record, const char *key,
                                        unsigned types);

void wf_build_http_auth(const struct wf_tool_builder *b, const struct wf_record *request,
                        struct wf_http_auth *auth);

extern const struct wf_syntax wf_paginate_syntax;
/* `ok_status`, `output`, `save_as` and `paginate`. */
void wf_build_http_response(const struct wf_tool_builder *b, const struct wf_record *request,
                            struct wf_http_spec *http);

#endif
