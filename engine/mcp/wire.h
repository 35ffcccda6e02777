/* What an MCP client and server both know: versions and JSON-RPC. It does no I/O. A `wf_rpc`
 * borrows from the message that it was read from. */
#ifndef WF_MCP_WIRE_H
#define WF_MCP_WIRE_H

#include "base/value.h"
#include "io/frames.h"

/* The modern era has no handshake: each request names its version under `_meta`. */
#define WF_MCP_MODERN_VERSION "2026-07-28"
#define WF_MCP_LEGACY_VERSION "2025-11-25"
bool wf_mcp_is_legacy_version(const char *version);

#define WF_MCP_META(name) "io.modelcontextprotocol/" name
#define WF_MCP_IDEMPOTENCY_KEY "wfrun/idempotencyKey"

/* {name, version} of this program. */
const struct wf_value *wf_mcp_identity(struct wf_arena *arena);

enum wf_rpc_code {
    WF_RPC_NOT_JSON = -32700,
    WF_RPC_BAD_REQUEST = -32600,
    WF_RPC_NO_METHOD = -32601,
    WF_RPC_BAD_PARAMS = -32602,
    WF_RPC_HEADER_MISMATCH = -32020,
    WF_RPC_NO_CAPABILITY = -32021,
    WF_RPC_BAD_VERSION = -32022,
};

enum wf_rpc_kind { WF_RPC_INVALID, WF_RPC_REQUEST, WF_RPC_NOTICE, WF_RPC_RESULT, WF_RPC_ERROR };

struct wf_rpc {
    enum wf_rpc_kind kind;
    const struct wf_value *id; /* a string or an integer; NULL without such a one */
    const char *method;
    const struct wf_value *body; /* its params (or NULL), result or error: an object */
};
struct wf_rpc wf_rpc_read(const struct wf_value *message); /* accepts NULL */

/* A notification when `id` is NULL. */
const struct wf_value *wf_rpc_request(struct wf_arena *arena, const struct wf_value *id,
                                      const char *method, const struct wf_value *params);
const struct wf_value *wf_rpc_result(struct wf_arena *arena, const struct wf_value *id,
                                     const struct wf_value *result);
const struct wf_value *wf_rpc_error(struct wf_arena *arena, const struct wf_value *id,
                                    enum wf_rpc_code code, const char *message,
                                    const struct wf_value *data);
/* The answer of a side that offers nothing but `ping`. */
const struct wf_value *wf_rpc_decline(struct wf_arena *arena, const struct wf_rpc *request);

#endif
