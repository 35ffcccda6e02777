/* `http`: a tool that is one HTTP request.
 * A spec lives in the program, and never changes once compiled. */
#ifndef WF_LANG_BACKENDS_HTTP_H
#define WF_LANG_BACKENDS_HTTP_H

#include "lang/program/toolspec.h"

struct wf_http_spec {
    const char *method; /* upper case; GET unless declared, or POST with `json` */
    /* Only `env` and `secrets` may stand before the end of the host, unless the whole URL is one
     * parameter. That is the toolspec's `url_param`. */
    const struct wf_template *url;
    const struct wf_template *query, *headers, *json; /* or NULL; the first two give objects */
};

#endif
