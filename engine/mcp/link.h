/* One connection to an MCP server, whatever carries it: a transport is a file and one
 * `wf_mcp_transport`. Once its handshake is done, a link is shared by the threads of a run.
 * client.c owns it, and closes it only when no request is under way. For mcp/ alone. */
#ifndef WF_MCP_LINK_H
#define WF_MCP_LINK_H

#include "lang/backends/mcp.h"
#include "mcp/client.h"
#include "mcp/wire.h"

#include <stdatomic.h>

struct wf_mcp_request {
    const struct wf_value *id; /* NULL for a notification, which is not waited for */
    const char *method;
    const struct wf_value *params;
    size_t max_bytes;
    const struct wf_mcp_call *call; /* of tools/call; else NULL */
};

struct wf_mcp_link {
    const struct wf_mcp_transport *transport;
    char version[16]; /* empty until one is tried; constant once the link is shared */
    atomic_int_fast64_t last_id;
    atomic_bool is_retired; /* it takes no new request */
};

struct wf_mcp_transport {
    /* NULL, with the reason in `err`. It borrows nothing from the address. */
    struct wf_mcp_link *(*open)(struct wf_keepers *keepers, struct wf_http *http,
                                const struct wf_mcp_address *address, struct wf_error *err);
    /* Sets `answer` to a result or an error, or else leaves it invalid and fills in `reply`. */
    void (*ask)(struct wf_mcp_link *link, struct wf_arena *arena,
                const struct wf_mcp_request *request, struct wf_wait wait, struct wf_rpc *answer,
                struct wf_mcp_reply *reply);
    /* Frees it, once its processes are dead. Returns their stderr. */
    struct wf_str (*close)(struct wf_mcp_link *link, struct wf_arena *arena);
    bool is_process;
};
extern const struct wf_mcp_transport wf_mcp_stdio, wf_mcp_http;

static inline bool wf_mcp_is_modern(const struct wf_mcp_link *link) {
    return strcmp(link->version, WF_MCP_MODERN_VERSION) == 0;
}

/* protocol.c. Each is true when it was answered. */

/* Finds the server's era, unless `era` says it. */
bool wf_mcp_handshake(struct wf_mcp_link *link, struct wf_arena *arena, enum wf_mcp_era era,
                      struct wf_wait wait, struct wf_mcp_reply *reply);
bool wf_mcp_ask_tools(struct wf_mcp_link *link, struct wf_arena *arena, struct wf_wait wait,
                      struct wf_mcp_reply *reply);
bool wf_mcp_ask_call(struct wf_mcp_link *link, struct wf_arena *arena,
                     const struct wf_mcp_call *call, struct wf_wait wait,
                     struct wf_mcp_reply *reply);

#endif
