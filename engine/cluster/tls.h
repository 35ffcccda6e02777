/* How a connection to Temporal is secured, from the variables that its command line and its SDKs
 * read. It borrows their text from the environment, and is constant once read. */
#ifndef WF_CLUSTER_TLS_H
#define WF_CLUSTER_TLS_H

#include "io/http.h"

/* PEM, in a file or in the variable itself. At most one is set. */
struct wf_pem {
    const char *path, *data;
};

struct wf_tls {
    bool is_on, trusts_any_server;
    struct wf_pem certificate, key, authority;
    const char
        *server_name; /* that its certificate must have, in place of the address's; or NULL */
};

bool wf_tls_read(struct wf_tls *tls, bool has_api_key, struct wf_error *err);
/* Sets the options of libcurl's handle, but for the server's name. */
void wf_tls_apply(const struct wf_tls *tls, const struct wf_curl *curl, void *easy);

#endif
