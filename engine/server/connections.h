/* Shares the server's connections among its tenants. Any of them may use all that are free. When
 * none is, a newcomer takes the place of one of whoever holds the most; those that have shown no
 * token count as one holder. Safe to call from any thread. */
#ifndef WF_SERVER_CONNECTIONS_H
#define WF_SERVER_CONNECTIONS_H

#include "base/error.h"

#include <stdint.h>

struct wf_connections;
struct wf_connection;

struct wf_connections *wf_connections_new(int64_t limit);
void wf_connections_free(struct wf_connections *connections);

/* It may shut another's socket down. `socket` must stay open until wf_connection_close. */
struct wf_connection *wf_connection_open(struct wf_connections *connections, int socket);
void wf_connection_close(struct wf_connection *connection);

/* Around each request. `tenant` may be NULL, and is copied. */
void wf_connection_begin(struct wf_connection *connection, const char *tenant);
void wf_connection_end(struct wf_connection *connection);

/* Marks the request as one that waits for a run. WF_ERR_LIMIT when too many do. */
bool wf_connection_watch(struct wf_connection *connection, struct wf_error *err);

#endif
