#include "mcp/wire.h"

#include "base/version.h"

bool wf_mcp_is_legacy_version(const char *version) {
    return WF_IS_ONE_OF(version, WF_MCP_LEGACY_VERSION, "2025-06-18", "2025-03-26", "2024-11-05");
}

const struct wf_value *wf_mcp_identity(struct wf_arena *arena) {
    return WF_OBJECT_OF(arena, {"name", wf_string(arena, "wfrun")},
                        {"version", wf_string(arena, WF_VERSION)});
}

struct wf_rpc wf_rpc_read(const struct wf_value *message) {
    const struct wf_value *id = wf_get(message, "id"), *params = wf_get(message, "params");
    const struct wf_value *result = wf_get(message, "result"), *error = wf_get(message, "error");
    struct wf_rpc rpc = {.id = wf_is(id, WF_STRING) || wf_is(id, WF_INT) ? id : NULL,
                         .method = wf_get_text(message, "method")};
    if (!wf_text_equal(wf_get_text(message, "jsonrpc"), "2.0"))
        return rpc;
    if (rpc.method) {
        rpc.body = wf_is(params, WF_OBJECT) ? params : NULL;
        if ((rpc.body || wf_is_nothing(params)) && (rpc.id || !id))
            rpc.kind = rpc.id ? WF_RPC_REQUEST : WF_RPC_NOTICE;
    } else if (wf_is(error, WF_OBJECT) && wf_is_nothing(result)) {
        rpc.kind = WF_RPC_ERROR;
        rpc.body = error;
    } else if (rpc.id && wf_is(result, WF_OBJECT) && wf_is_nothing(error)) {
        rpc.kind = WF_RPC_RESULT;
        rpc.body = result;
    }
    return rpc;
}

const struct wf_value *wf_rpc_request(struct wf_arena *arena, const struct wf_value *id,
                                      const char *method, const struct wf_value *params) {
    return WF_OBJECT_OF(arena, {"jsonrpc", wf_string(arena, "2.0")}, {"id", id},
                        {"method", wf_string(arena, method)}, {"params", params});
}

const struct wf_value *wf_rpc_result(struct wf_arena *arena, const struct wf_value *id,
                                     const struct wf_value *result) {
    return WF_OBJECT_OF(arena, {"jsonrpc", wf_string(arena, "2.0")}, {"id", id},
                        {"result", result});
}

const struct wf_value *wf_rpc_error(struct wf_arena *arena, const struct wf_value *id,
                                    enum wf_rpc_code code, const char *message,
                                    const struct wf_value *data) {
    return WF_OBJECT_OF(
        arena, {"jsonrpc", wf_string(arena, "2.0")}, {"id", wf_or_null(id)},
        {"error", WF_OBJECT_OF(arena, {"code", wf_int(arena, code)},
                               {"message", wf_string(arena, message)}, {"data", data})});
}

const struct wf_value *wf_rpc_decline(struct wf_arena *arena, const struct wf_rpc *request) {
    if (wf_text_equal(request->method, "ping"))
        return wf_rpc_result(arena, request->id, wf_empty_object());
    return wf_rpc_error(
        arena, request->id, WF_RPC_NO_METHOD,
        wf_format(arena, "wfrun has no method '%s'", wf_text_clip(arena, request->method, 100)),
        NULL);
}
