/* One HTTP request and its reply, for this folder alone. http.c makes and frees it, and only its
 * connection's thread touches it. It gets one reply, which may borrow from its arena. */
#ifndef WF_SERVER_EXCHANGE_H
#define WF_SERVER_EXCHANGE_H

#include "base/buf.h"
#include "server/state.h"

struct wf_exchange {
    struct wf_server *server;
    struct MHD_Connection *connection;
    struct wf_connection *place; /* of that connection, among the server's */
    struct wf_arena arena;       /* lasts until the reply is sent */
    const char *method, *path;

    const struct wf_route *route;
    const char *id, *rest;        /* what the route's {} and * matched */
    const struct wf_value *token; /* see journal/tokens.h; NULL on an open route */
    const char *tenant;

    struct wf_buf body;
    int64_t received, dropped; /* bytes of it */
    struct wf_upload *upload;  /* takes the body instead */

    unsigned status;
    struct MHD_Response *response; /* once it is set, the rest of the body is dropped */
    const char *content_policy;    /* NULL for one that allows nothing */
};

/* Both are NULL when absent. */
const char *wf_exchange_header(const struct wf_exchange *exchange, const char *name);
const char *wf_exchange_query(const struct wf_exchange *exchange, const char *name);
/* From 0 to `max`. Leaves `*number` alone when `text` is NULL. */
bool wf_read_number(const char *name, const char *text, int64_t max, int64_t *number,
                    struct wf_error *err);

/* Tables of these end with a NULL name. */
struct wf_body_field {
    const char *name;
    enum wf_type type; /* WF_NULL for any; for the others, null counts as absent */
};
/* The body as a JSON object of no other fields; an empty body is an empty one. */
const struct wf_value *wf_exchange_json(struct wf_exchange *exchange,
                                        const struct wf_body_field *fields, struct wf_error *err);

/* Percent-encoded, but for its slashes. */
const char *wf_url_path(struct wf_arena *arena, const char *path);

/* The working folder of the caller's tenant, which exists. */
const char *wf_exchange_workdir(struct wf_exchange *exchange, struct wf_error *err);

/* These return true, for a handler to return. */
bool wf_reply(struct wf_exchange *exchange, unsigned status, const char *type,
              struct MHD_Response *response);
/* `bytes` must last as long as the exchange. */
bool wf_reply_bytes(struct wf_exchange *exchange, unsigned status, const char *type,
                    struct wf_str bytes);
/* False, with no reply, when `value` is NULL. */
bool wf_reply_json(struct wf_exchange *exchange, unsigned status, const struct wf_value *value);
/* A `status` of 0 follows from the error's kind. `diags` may be NULL. */
bool wf_reply_error(struct wf_exchange *exchange, unsigned status, const struct wf_error *err,
                    const struct wf_diags *diags);
void wf_reply_header(struct wf_exchange *exchange, const char *name, const char *value);

#endif
