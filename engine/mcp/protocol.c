/* What a client says to an MCP server, and in which order. */
#include "base/json.h"
#include "mcp/link.h"

#include <assert.h>

enum {
    PROBE_MS = 3000,
    NOTICE_MS = 1000,
    MOST_PAGES = 1000,
    MOST_ROUNDS = 16,
    LARGEST_LIST_BYTES = 16 << 20,
    ENVELOPE_BYTES = 64 << 10,
};

struct peer {
    struct wf_mcp_link *link;
    struct wf_arena *arena;
    struct wf_wait wait;
    struct wf_mcp_reply *reply;
    struct wf_rpc answer; /* the last one */
};

static void tell(const struct peer *peer, const char *method, const struct wf_value *params,
                 struct wf_wait wait) {
    const struct wf_mcp_request notice = {
        .method = method, .params = params, .max_bytes = ENVELOPE_BYTES};
    peer->link->transport->ask(peer->link, peer->arena, &notice, wait, &(struct wf_rpc){0},
                               &(struct wf_mcp_reply){0});
}

static const struct wf_value *with_meta(const struct peer *peer,
                                        const struct wf_mcp_request *request) {
    struct wf_arena *arena = peer->arena;
    struct wf_object_builder meta = {.arena = arena};
    if (wf_mcp_is_modern(peer->link)) {
        wf_object_put(&meta, WF_MCP_META("protocolVersion"), wf_string(arena, peer->link->version));
        wf_object_put(&meta, WF_MCP_META("clientCapabilities"), wf_empty_object());
        wf_object_put(&meta, WF_MCP_META("clientInfo"), wf_mcp_identity(arena));
    }
    if (request->call)
        wf_object_put(&meta, WF_MCP_IDEMPOTENCY_KEY,
                      wf_string(arena, request->call->idempotency_key));
    return wf_with(arena, request->params ? request->params : wf_empty_object(), "_meta",
                   meta.count ? wf_object_done(&meta) : NULL);
}

static bool ask(struct peer *peer, struct wf_mcp_request request) {
    struct wf_mcp_link *link = peer->link;
    struct wf_mcp_reply *reply = peer->reply;
    request.id = wf_int(peer->arena, ++link->last_id);
    request.params = with_meta(peer, &request);
    request.max_bytes = request.max_bytes ? request.max_bytes : LARGEST_LIST_BYTES;
    *reply = (struct wf_mcp_reply){.end = WF_MCP_REFUSED};
    peer->answer = (struct wf_rpc){0};
    link->transport->ask(link, peer->arena, &request, peer->wait, &peer->answer, reply);
    const struct wf_value *body = peer->answer.body;
    if (peer->answer.kind == WF_RPC_RESULT) {
        *reply = (struct wf_mcp_reply){.end = WF_MCP_ANSWERED, .result = body};
    } else if (peer->answer.kind == WF_RPC_ERROR) {
        reply->end = WF_MCP_REFUSED;
        reply->quote = wf_value_text(peer->arena, wf_or_null(wf_get(body, "message")));
        wf_error_set(&reply->err, WF_ERR_TOOL, "answered %s with error %lld", request.method,
                     (long long)wf_get_int(body, "code", 0));
    } else if (reply->end == WF_MCP_LOST && request.call &&
               (link->transport->is_process || !wf_mcp_is_modern(link))) {
        /* Over modern HTTP, hanging up has said it. */
        tell(peer, "notifications/cancelled", WF_OBJECT_OF(peer->arena, {"requestId", request.id}),
             wf_wait_within((struct wf_wait){0}, NOTICE_MS));
    }
    return reply->end == WF_MCP_ANSWERED;
}

static bool refuse(const struct peer *peer, const char *message, const struct wf_value *quote) {
    *peer->reply = (struct wf_mcp_reply){.end = WF_MCP_REFUSED};
    if (quote)
        peer->reply->quote = wf_value_text(peer->arena, quote);
    return WF_FAIL(&peer->reply->err, WF_ERR_TOOL, "%s", message);
}

static void use_version(const struct peer *peer, const char *version) {
    assert(strlen(version) < sizeof peer->link->version);
    memcpy(peer->link->version, version, strlen(version) + 1);
}

static bool discover(struct peer *peer) {
    use_version(peer, WF_MCP_MODERN_VERSION);
    if (!ask(peer, (struct wf_mcp_request){.method = "server/discover"}))
        return false;
    const struct wf_value *versions = wf_get(peer->reply->result, "supportedVersions");
    return wf_list_has_text(versions, WF_MCP_MODERN_VERSION) ||
           refuse(peer, "does not offer version " WF_MCP_MODERN_VERSION " of MCP", versions);
}

static bool initialize(struct peer *peer) {
    struct wf_arena *arena = peer->arena;
    use_version(peer, "");
    const struct wf_value *params =
        WF_OBJECT_OF(arena, {"protocolVersion", wf_string(arena, WF_MCP_LEGACY_VERSION)},
                     {"capabilities", wf_empty_object()}, {"clientInfo", wf_mcp_identity(arena)});
    if (!ask(peer, (struct wf_mcp_request){.method = "initialize", .params = params}))
        return false;
    const struct wf_value *version = wf_get(peer->reply->result, "protocolVersion");
    if (!wf_mcp_is_legacy_version(wf_text(version)))
        return refuse(peer, "speaks a version of MCP that wfrun does not", wf_or_null(version));
    use_version(peer, wf_text(version));
    tell(peer, "notifications/initialized", NULL, peer->wait);
    return true;
}

static bool is_modern_refusal(const struct wf_rpc *answer) {
    const int64_t code = answer->kind == WF_RPC_ERROR ? wf_get_int(answer->body, "code", 0) : 0;
    const struct wf_value *offered = wf_get(wf_get(answer->body, "data"), "supported");
    for (size_t i = 0; i < wf_count(offered); i++)
        if (wf_mcp_is_legacy_version(wf_text(wf_at(offered, i))))
            return false;
    return code == WF_RPC_HEADER_MISMATCH || code == WF_RPC_NO_CAPABILITY ||
           (code == WF_RPC_BAD_VERSION && offered);
}

bool wf_mcp_handshake(struct wf_mcp_link *link, struct wf_arena *arena, enum wf_mcp_era era,
                      struct wf_wait wait, struct wf_mcp_reply *reply) {
    struct peer peer = {.link = link, .arena = arena, .wait = wait, .reply = reply};
    if (era != WF_MCP_ERA_AUTO)
        return era == WF_MCP_ERA_MODERN ? discover(&peer) : initialize(&peer);
    peer.wait = wf_wait_within(wait, PROBE_MS);
    if (discover(&peer))
        return true;
    if (link->is_retired || is_modern_refusal(&peer.answer) || wf_cancel_raised(wait.cancel))
        return false;
    /* Silence may have been a modern server's slow start. */
    const bool was_silent = reply->err.kind == WF_ERR_TIMEOUT;
    peer.wait = wait;
    return initialize(&peer) || (was_silent && reply->end == WF_MCP_REFUSED && discover(&peer));
}

bool wf_mcp_ask_tools(struct wf_mcp_link *link, struct wf_arena *arena, struct wf_wait wait,
                      struct wf_mcp_reply *reply) {
    struct peer peer = {.link = link, .arena = arena, .wait = wait, .reply = reply};
    struct wf_list_builder tools = {.arena = arena};
    const struct wf_value *cursor = NULL;
    size_t bytes = 0;
    for (int page = 0; page < MOST_PAGES && bytes <= LARGEST_LIST_BYTES; page++) {
        const struct wf_value *params = WF_OBJECT_OF(arena, {"cursor", cursor});
        if (!ask(&peer, (struct wf_mcp_request){.method = "tools/list", .params = params}))
            return false;
        const struct wf_value *listed = wf_get(reply->result, "tools");
        if (!wf_is(listed, WF_LIST))
            return refuse(&peer, "answered tools/list with no list of tools", reply->result);
        bytes += strlen(wf_json(arena, reply->result));
        wf_list_add_all(&tools, listed);
        cursor = wf_get(reply->result, "nextCursor");
        if (wf_is_nothing(cursor)) {
            reply->result = wf_list_done(&tools);
            return true;
        }
    }
    return refuse(&peer, "lists more than 1,000 pages or 16 MiB of tools", NULL);
}

bool wf_mcp_ask_call(struct wf_mcp_link *link, struct wf_arena *arena,
                     const struct wf_mcp_call *call, struct wf_wait wait,
                     struct wf_mcp_reply *reply) {
    struct peer peer = {.link = link, .arena = arena, .wait = wait, .reply = reply};
    /* A result may hold its output twice: as it is, and escaped in a text. */
    struct wf_mcp_request request = {.method = "tools/call",
                                     .max_bytes = 3 * call->tool->max_output + ENVELOPE_BYTES,
                                     .call = call};
    const struct wf_value *state = NULL;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        request.params = WF_OBJECT_OF(arena, {"name", wf_get(call->tool->mcp->listing, "name")},
                                      {"arguments", call->args}, {"requestState", state});
        if (!ask(&peer, request))
            return false;
        if (!wf_text_equal(wf_get_text(reply->result, "resultType"), "input_required"))
            return true;
        const struct wf_value *wanted = wf_get(reply->result, "inputRequests");
        state = wf_get(reply->result, "requestState");
        if (wf_count(wanted) || !state)
            return refuse(&peer, "asked for more input, which a workflow cannot give", wanted);
    }
    return refuse(&peer, "put off its answer 16 times", NULL);
}
