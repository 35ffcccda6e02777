/* An MCP server over Streamable HTTP: one POST to a message, answered by JSON or by events. */
#include "base/json.h"
#include "io/pool.h"
#include "mcp/link.h"

#include <nettle/base64.h>
#include <stdlib.h>

enum {
    SIDE_REQUEST_MS = 1000,
    SIDE_REQUEST_BYTES = 64 << 10,
    MOST_SIDE_REQUESTS = 64,
    MOST_REDIRECTS = 3
};

struct remote {
    struct wf_mcp_link link; /* first, so that a pointer to it leads back here */
    struct wf_http *http;
    /* These change only before the link is shared. */
    struct wf_arena arena;
    const char *url;
    const struct wf_value *headers, *session;
};

/* The answer to a request that the server made in the middle of its own answer. */
struct side_request {
    struct wf_http *http;
    struct wf_http_request request;
    pthread_t thread;
};

struct exchange {
    struct remote *remote;
    struct wf_arena *arena;
    const struct wf_mcp_request *asked;
    struct wf_rpc *answer;
    struct wf_mcp_reply *reply;
    struct wf_frames frames;
    bool is_garbled;
    struct side_request *sides[MOST_SIDE_REQUESTS];
    size_t side_count;
};

static struct wf_http_request plain_request(const struct remote *remote, struct wf_arena *arena,
                                            const struct wf_value *message) {
    struct wf_object_builder headers = {.arena = arena};
    wf_object_put_all(&headers, remote->headers);
    wf_object_put(&headers, "Accept", wf_string(arena, "application/json, text/event-stream"));
    wf_object_put(&headers, "Content-Type", wf_string(arena, "application/json"));
    wf_object_put(&headers, "Mcp-Session-Id", remote->session);
    if (remote->link.version[0])
        wf_object_put(&headers, "MCP-Protocol-Version", wf_string(arena, remote->link.version));
    return (struct wf_http_request){.method = message ? "POST" : "DELETE",
                                    .url = remote->url,
                                    .headers = wf_object_done(&headers),
                                    .body = message ? wf_str_of(wf_json(arena, message))
                                                    : (struct wf_str){0},
                                    .max_bytes = SIDE_REQUEST_BYTES};
}

static void *send_side_request(void *argument) {
    const struct side_request *side = argument;
    struct wf_arena scratch = {0};
    struct wf_http_reply unread;
    struct wf_error ignored;
    wf_http_call(side->http, &scratch, &side->request,
                 wf_wait_within((struct wf_wait){0}, SIDE_REQUEST_MS), &unread, &ignored);
    wf_arena_release(&scratch);
    return NULL;
}

static void decline(struct exchange *exchange, const struct wf_rpc *request) {
    if (exchange->side_count == MOST_SIDE_REQUESTS)
        return;
    struct side_request *side = WF_NEW(exchange->arena, struct side_request);
    side->http = exchange->remote->http;
    side->request =
        plain_request(exchange->remote, exchange->arena, wf_rpc_decline(exchange->arena, request));
    if (wf_thread_start(&side->thread, send_side_request, side))
        exchange->sides[exchange->side_count++] = side;
}

static void take_frame(struct exchange *exchange, struct wf_str frame) {
    struct wf_arena scratch = {0};
    struct wf_error ignored;
    const struct wf_value *message = wf_json_parse_message(&scratch, frame, &ignored);
    const struct wf_rpc rpc = wf_rpc_read(message);
    if (rpc.kind == WF_RPC_INVALID) {
        exchange->is_garbled = true;
        exchange->reply->quote = wf_string_n(exchange->arena, frame)->string;
        wf_error_set(&exchange->reply->err, WF_ERR_OUTPUT,
                     "sent something that is not an MCP message");
        wf_error_hint(&exchange->reply->err, "check that `url` is its Streamable HTTP endpoint");
    } else if (rpc.kind == WF_RPC_REQUEST) {
        decline(exchange, &rpc);
    } else if (!rpc.method && (!rpc.id || wf_value_equal(rpc.id, exchange->asked->id))) {
        *exchange->answer = wf_rpc_read(wf_value_copy(exchange->arena, message));
    }
    wf_arena_release(&scratch);
}

static bool take_events(void *context, struct wf_str bytes) {
    struct exchange *exchange = context;
    while (!exchange->answer->kind && !exchange->is_garbled) {
        struct wf_str frame;
        const enum wf_frame found = wf_frames_next(&exchange->frames, &bytes, &frame);
        if (found == WF_FRAME_NONE)
            return true;
        exchange->is_garbled = found == WF_FRAME_TOO_LONG;
        if (exchange->is_garbled)
            wf_error_set(&exchange->reply->err, WF_ERR_OUTPUT, "sent an event of more than %s",
                         wf_format_size(exchange->arena, (int64_t)exchange->frames.max_bytes));
        else
            take_frame(exchange, frame);
    }
    return false;
}

/* What a header could not carry as it is goes in base64. */
static const struct wf_value *header_value(struct wf_arena *arena, const struct wf_value *value) {
    const struct wf_str text = wf_value_text(arena, value);
    bool is_plain = wf_str_trim(text).len == text.len && !wf_starts_with(text.ptr, "=?base64?");
    for (size_t i = 0; i < text.len; i++)
        is_plain &= text.ptr[i] >= ' ' && text.ptr[i] <= '~';
    if (is_plain)
        return wf_string_n(arena, text);
    char *encoded = WF_NEW_ARRAY(arena, char, BASE64_ENCODE_RAW_LENGTH(text.len) + 1);
    base64_encode_raw(encoded, text.len, (const uint8_t *)text.ptr);
    return wf_stringf(arena, "=?base64?%s?=", encoded);
}

static void mirror_arguments(struct wf_object_builder *headers, const struct wf_value *schema,
                             const struct wf_value *value) {
    const char *name = wf_get_text(schema, "x-mcp-header");
    if (name && !wf_is_nothing(value))
        wf_object_put(headers, wf_format(headers->arena, "Mcp-Param-%s", name),
                      header_value(headers->arena, value));
    for (size_t i = 0; wf_is(value, WF_OBJECT) && i < value->count; i++)
        mirror_arguments(headers, wf_get_n(wf_get(schema, "properties"), value->members[i].key),
                         value->members[i].value);
}

static struct wf_http_request build_request(struct exchange *exchange) {
    const struct wf_mcp_request *asked = exchange->asked;
    const struct wf_mcp_call *call = asked->call;
    struct wf_arena *arena = exchange->arena;
    struct wf_http_request request = plain_request(
        exchange->remote, arena, wf_rpc_request(arena, asked->id, asked->method, asked->params));
    struct wf_object_builder headers = {.arena = arena};
    wf_object_put_all(&headers, request.headers);
    const bool is_modern = wf_mcp_is_modern(&exchange->remote->link);
    if (is_modern)
        wf_object_put(&headers, "Mcp-Method", wf_string(arena, asked->method));
    if (is_modern && call) {
        const struct wf_value *listing = call->tool->mcp->listing;
        wf_object_put(&headers, "Mcp-Name", header_value(arena, wf_get(listing, "name")));
        mirror_arguments(&headers, wf_get(listing, "inputSchema"), call->args);
    }
    if (call)
        wf_object_put(&headers, "Idempotency-Key", wf_string(arena, call->idempotency_key));
    request.headers = wf_object_done(&headers);
    request.max_bytes = asked->max_bytes;
    request.not_repeatable = call && !call->tool->idempotent;
    request.on_events = take_events;
    request.context = exchange;
    return request;
}

/* As from /mcp to /mcp/. The author's headers go to no other origin. */
static bool may_follow(const struct exchange *exchange, const struct wf_http_reply *got) {
    struct wf_url from, to;
    struct wf_error ignored;
    const struct remote *remote = exchange->remote;
    return (got->status == 307 || got->status == 308) && got->redirect &&
           wf_url_parse(remote->http, exchange->arena, remote->url, &from, &ignored) &&
           wf_url_parse(remote->http, exchange->arena, got->redirect, &to, &ignored) &&
           wf_text_equal(from.scheme, to.scheme) && wf_text_equal(from.host, to.host) &&
           from.port == to.port;
}

/* The protocol says 404, and many servers say 400. One that answers the request itself with an
 * error has its session still, unless that is what the error is about. */
static bool has_forgotten(const struct exchange *exchange, const struct wf_http_reply *got) {
    return exchange->remote->session &&
           (got->status == 404 || (got->status == 400 && (!exchange->answer->id ||
                                                          strcasestr(got->body.ptr, "session"))));
}

static void read_refusal(const struct exchange *exchange, const struct wf_http_reply *got) {
    struct wf_mcp_reply *reply = exchange->reply;
    const int status = got->status;
    if (has_forgotten(exchange, got))
        exchange->remote->link.is_retired = true;
    /* Past a 5xx the call may have run, whatever its body says. */
    if (status >= 500 || exchange->answer->kind != WF_RPC_ERROR || status == 401 || status == 403)
        *exchange->answer = (struct wf_rpc){0};
    reply->end = status >= 500 || status == 302 || status == 303 ? WF_MCP_LOST : WF_MCP_REFUSED;
    reply->retry_after_ms = got->retry_after_ms;
    reply->quote = got->body;
    wf_error_set(&reply->err, WF_ERR_HTTP, "answered with HTTP %d", status);
    if (status == 401 || status == 403)
        wf_error_hint(&reply->err, "check the credentials under its `headers`");
    else if (got->redirect || status == 404 || status == 405)
        wf_error_hint(&reply->err, "check that `url` is its Streamable HTTP endpoint, often /mcp");
}

static void read_answer(struct exchange *exchange, const struct wf_http_reply *got) {
    struct remote *remote = exchange->remote;
    if (got->body.len)
        take_frame(exchange, got->body);
    if (got->status / 100 != 2) {
        read_refusal(exchange, got);
        return;
    }
    if (wf_text_equal(exchange->asked->method, "initialize"))
        remote->session = wf_string(&remote->arena, wf_get_text(got->headers, "mcp-session-id"));
    exchange->reply->end = WF_MCP_LOST;
    if (!exchange->is_garbled)
        wf_error_set(&exchange->reply->err, WF_ERR_HTTP, "ended its reply without an answer");
}

static void ask(struct wf_mcp_link *link, struct wf_arena *arena,
                const struct wf_mcp_request *asked, struct wf_wait wait, struct wf_rpc *answer,
                struct wf_mcp_reply *reply) {
    struct exchange exchange = {.remote = (struct remote *)link,
                                .arena = arena,
                                .asked = asked,
                                .answer = answer,
                                .reply = reply,
                                .frames = {.of_events = true, .max_bytes = asked->max_bytes}};
    struct wf_http_request request = build_request(&exchange);
    struct wf_http_reply got;
    bool came;
    for (int hop = 0;
         (came = wf_http_call(exchange.remote->http, arena, &request, wait, &got, &reply->err)) &&
         hop < MOST_REDIRECTS && may_follow(&exchange, &got);
         hop++)
        request.url = got.redirect;
    for (size_t i = 0; i < exchange.side_count; i++)
        pthread_join(exchange.sides[i]->thread, NULL);
    wf_frames_free(&exchange.frames);
    if (came) {
        read_answer(&exchange, &got);
        return;
    }
    reply->end = got.end == WF_HTTP_NOT_SENT ? WF_MCP_REFUSED : WF_MCP_LOST;
    wf_error_prefix(&reply->err, "gave no answer: ");
}

static struct wf_mcp_link *start(struct wf_keepers *keepers, struct wf_http *http,
                                 const struct wf_mcp_address *address, struct wf_error *err) {
    (void)keepers, (void)err;
    struct remote *remote = wf_calloc(1, sizeof *remote);
    remote->link.transport = &wf_mcp_http;
    remote->http = http;
    remote->url = wf_strdup(&remote->arena, address->url);
    remote->headers = wf_value_copy(&remote->arena, address->headers);
    return &remote->link;
}

static struct wf_str stop(struct wf_mcp_link *link, struct wf_arena *arena) {
    struct remote *remote = (struct remote *)link;
    if (remote->session && !link->is_retired)
        send_side_request(&(struct side_request){.http = remote->http,
                                                 .request = plain_request(remote, arena, NULL)});
    wf_arena_release(&remote->arena);
    free(remote);
    return wf_str_of("");
}

const struct wf_mcp_transport wf_mcp_http = {start, ask, stop, false};
