/* Blocking HTTP calls, all served by one thread so that they share connections. A call that fails
 * says whether the server can have acted on it, which is how the gate tells a failure from an
 * effect in doubt. A request is borrowed for the call, and the reply lives in the caller's arena.
 * Free the client only when no call is under way. */
#ifndef WF_IO_HTTP_H
#define WF_IO_HTTP_H

#include "base/buf.h"
#include "base/error.h"
#include "base/value.h"
#include "io/cancel.h"

/* Safe to use from any thread. It loads libcurl and starts its thread at the first call. */
struct wf_http;
struct wf_curl;

struct wf_http *wf_http_new(void);
void wf_http_free(struct wf_http *http); /* accepts NULL */

/* Of a multipart body. */
struct wf_http_part {
    const char *name;
    struct wf_str text;
    const char *path;            /* of a file that is sent in place of `text`; or NULL */
    const char *filename, *type; /* or NULL */
};

/* A file that takes the body of a 2xx in place of memory. A call that fails leaves none. */
struct wf_http_download {
    const char *path;
    bool (*wants)(const char *type); /* by its content type, which may be NULL; NULL for any */
    int64_t max_bytes;
};

/* Only http and https. Redirects are not followed, and loopback never goes through a proxy. */
struct wf_http_request {
    const char *method, *url;
    const struct wf_value *headers;   /* name -> string; a control character is refused */
    struct wf_str body;               /* `ptr` is NULL for none */
    const char *file;                 /* a path whose contents are the body; or NULL */
    const struct wf_http_part *parts; /* or these are */
    size_t part_count;
    const struct wf_http_download *download; /* or NULL */
    size_t max_bytes;                        /* of the reply's body, once decompressed */
    int64_t stall_ms;    /* it fails once nothing has moved for this long, in whole seconds; or 0 */
    bool public_only;    /* it is not sent to a private address, whatever the URL's name */
    bool not_repeatable; /* it must reach the server at most once, even if a connection drops */
    /* If set, it takes a reply of the type text/event-stream in place of `body`, piece by piece,
     * and ends it by returning false. It runs on the client's one thread, and must not block. */
    bool (*on_events)(void *context, struct wf_str bytes);
    void *context;
    const char *events_type; /* another type of reply that it takes; or NULL */
    bool drains_events; /* once it has ended, the server has a moment to, so the connection lasts */
    /* Sets further options on libcurl's handle, after all the others; or NULL. */
    void (*tune)(const void *context, const struct wf_curl *curl, void *easy);
    const void *tune_context;
};

enum wf_http_end {
    WF_HTTP_ANSWERED, /* with any status */
    WF_HTTP_NOT_SENT, /* the server cannot have acted on it */
    WF_HTTP_LOST,     /* it was sent, at least in part, and no whole answer came */
    WF_HTTP_OVERFLOWED,
};

struct wf_http_reply {
    enum wf_http_end end;
    int status;
    const struct wf_value *headers; /* lower-case name -> string */
    struct wf_str body;             /* raw bytes, NUL-terminated */
    int64_t saved_bytes;            /* above 0 when the download has the body */
    const char *redirect;           /* the absolute URL that a 3xx points to, or NULL */
    int64_t retry_after_ms;         /* from retry-after-ms or Retry-After; -1 without them */
};

/* True when it was answered. Else `err` names the host, never the rest of the URL, and the cause:
 * WF_ERR_TIMEOUT, WF_ERR_CANCELLED, WF_ERR_OUTPUT, WF_ERR_DENIED or WF_ERR_HTTP. */
bool wf_http_call(struct wf_http *http, struct wf_arena *arena,
                  const struct wf_http_request *request, struct wf_wait wait,
                  struct wf_http_reply *reply, struct wf_error *err);

/* A URL as people write it, made fit to send: the white space around it is dropped, a host that is
 * not ASCII gets its ASCII name, and spaces and the like in the rest are percent-encoded. The calls
 * here all do this themselves. */
const char *wf_url_tidy(struct wf_arena *arena, const char *text);
/* Where `reference` leads from the URL `base`; NULL when it is no URL. */
const char *wf_url_resolve(struct wf_http *http, struct wf_arena *arena, const char *base,
                           const char *reference);

/* As libcurl reads the URL, so that what is checked is what is called. */
struct wf_url {
    const char *scheme, *host; /* lower case */
    int port;                  /* the scheme's own when none is written */
};
bool wf_url_parse(struct wf_http *http, struct wf_arena *arena, const char *text,
                  struct wf_url *url, struct wf_error *err);
/* Whether one of `hosts` (a list) names it: "host" (any port), "host:port" or "*.domain". */
bool wf_url_matches(const struct wf_url *url, const struct wf_value *hosts);
bool wf_url_is_loopback(const struct wf_url *url);
/* Whether it says itself that it is private: it is such an address, or `localhost`. */
bool wf_url_is_private(const struct wf_url *url);
/* Of this machine, a private network or a link; false for text that is no address. */
bool wf_address_is_private(const char *address);
/* For messages: the host, with its port unless that is the scheme's own. */
const char *wf_url_authority(struct wf_arena *arena, const struct wf_url *url);
const char *wf_url_decode(struct wf_arena *arena, struct wf_str text);

#define WF_FORM_TYPE "application/x-www-form-urlencoded"
/* A list repeats its name, an object's fields are NAME[FIELD], and a null is left out. */
struct wf_str wf_form_encode(struct wf_arena *arena, const struct wf_value *fields);
const struct wf_value *wf_form_decode(struct wf_arena *arena, const char *form);

#endif
