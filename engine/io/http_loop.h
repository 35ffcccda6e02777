/* The thread that drives every transfer. A handle belongs to that thread for the length of
 * wf_http_transfer, and to its caller before and after. For io/ alone. */
#ifndef WF_IO_HTTP_LOOP_H
#define WF_IO_HTTP_LOOP_H

#include "base/curl.h"
#include "io/http.h"

/* Loads libcurl the first time. NULL when that fails. */
const struct wf_curl *wf_http_curl(struct wf_http *http, struct wf_error *err);

struct wf_oauth_cache *wf_http_tokens(struct wf_http *http);

struct wf_transfer_end {
    CURLcode code;    /* CURLE_ABORTED_BY_CALLBACK when the wait ended first */
    bool met_private; /* the last address that it tried was forbidden */
    bool sent;        /* it had a connection, so the server may have got the request */
};

/* Blocks until the transfer ends; its callbacks run on the loop's thread. False when it could not
 * begin. At `public_port`, unless that is 0, it reaches no private address. */
bool wf_http_transfer(struct wf_http *http, CURL *easy, int public_port, struct wf_wait wait,
                      struct wf_transfer_end *end, struct wf_error *err);
/* From one of a transfer's callbacks: its wait ends this soon at the latest. */
void wf_http_hurry(const struct wf_curl *curl, CURL *easy, int64_t milliseconds);

#endif
