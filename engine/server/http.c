/* Joins libmicrohttpd to the routes. Each connection has a thread, so a handler may block. */
#include "server/api.h"

#include <stdlib.h>

enum {
    STACK_BYTES = 4 << 20,
    /* Most clients read no reply until they have sent their body, so a refused one is read and
     * dropped, up to this size. */
    MOST_DROPPED_BYTES = 64 << 20,
    CLOSING_CONNECTIONS = 64, /* that have lost their place, and whose threads have yet to end */
};

static void refuse_if_too_large(struct wf_exchange *exchange, int64_t bytes) {
    const struct wf_server_config *config = &exchange->server->config;
    const bool is_upload = exchange->route->takes_upload;
    const int64_t limit = is_upload ? config->max_upload : config->max_body;
    if (bytes <= limit)
        return;
    struct wf_error err;
    wf_error_set(&err, WF_ERR_LIMIT, "the body is larger than %s",
                 wf_format_size(&exchange->arena, limit));
    wf_error_hint(&err, is_upload ? "the server's --max-upload sets the limit"
                        : exchange->route->is_hook
                            ? "the server's --max-body sets the limit"
                            : "send large inputs as files, through POST /v1/files");
    if (exchange->route->is_hook)
        wf_hook_note_refusal(exchange, &err);
    wf_reply_error(exchange, MHD_HTTP_CONTENT_TOO_LARGE, &err, NULL);
}

/* No wait cures a full quota or disk, so it is not a 429. */
static void refuse_upload(struct wf_exchange *exchange, const struct wf_error *err) {
    wf_reply_error(exchange, err->kind == WF_ERR_LIMIT ? MHD_HTTP_CONTENT_TOO_LARGE : 0, err, NULL);
}

static enum MHD_Result send_reply(struct wf_exchange *exchange) {
    struct wf_server *server = exchange->server;
    if (exchange->tenant)
        wf_metrics_count_reply(server->metrics, exchange->tenant, exchange->status);
    return server->mhd.queue_response(exchange->connection, exchange->status, exchange->response);
}

static enum MHD_Result on_headers(struct wf_exchange *exchange) {
    const char *length = wf_exchange_header(exchange, "Content-Length");
    const int64_t bytes = length ? strtoll(length, NULL, 10) : 0;
    const bool is_admitted = wf_route_admit(exchange);
    wf_connection_begin(exchange->place, exchange->tenant);
    if (is_admitted)
        refuse_if_too_large(exchange, bytes);
    struct wf_error err;
    if (!exchange->response && exchange->route->takes_upload &&
        !wf_upload_begin(exchange, bytes, &err))
        refuse_upload(exchange, &err);
    const bool reply_now = bytes > MOST_DROPPED_BYTES || wf_exchange_header(exchange, "Expect");
    return exchange->response && reply_now ? send_reply(exchange) : MHD_YES;
}

static enum MHD_Result on_chunk(struct wf_exchange *exchange, struct wf_str chunk) {
    struct wf_error err;
    exchange->received += (int64_t)chunk.len;
    if (!exchange->response)
        refuse_if_too_large(exchange, exchange->received);
    if (exchange->response) {
        exchange->dropped += (int64_t)chunk.len;
        return exchange->dropped > MOST_DROPPED_BYTES ? MHD_NO : MHD_YES;
    }
    if (!exchange->upload)
        wf_buf_add(&exchange->body, chunk.ptr, chunk.len);
    else if (!wf_upload_add(exchange, chunk, &err))
        refuse_upload(exchange, &err);
    return MHD_YES;
}

/* Called for the headers, then for each chunk of the body, then with none for the reply. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *chunk, size_t *chunk_size, void **state) {
    (void)version;
    struct wf_exchange *exchange = *state;
    if (!exchange) {
        exchange = *state = wf_calloc(1, sizeof *exchange);
        *exchange = (struct wf_exchange){
            .server = context, .connection = connection, .method = method, .path = path};
        exchange->place = exchange->server->mhd
                              .get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
                              ->socket_context;
        atomic_fetch_add(&exchange->server->requests, 1);
        return on_headers(exchange);
    }
    if (*chunk_size) {
        const struct wf_str bytes = {chunk, *chunk_size};
        *chunk_size = 0;
        return on_chunk(exchange, bytes);
    }
    struct wf_error err;
    if (!exchange->response && !exchange->route->handle(exchange, &err))
        wf_reply_error(exchange, 0, &err, NULL);
    return send_reply(exchange);
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode reason) {
    (void)connection;
    (void)reason;
    struct wf_server *server = context;
    struct wf_exchange *exchange = *state;
    if (!exchange)
        return;
    if (exchange->response)
        server->mhd.destroy_response(exchange->response);
    wf_connection_end(exchange->place);
    wf_buf_free(&exchange->body);
    wf_arena_release(&exchange->arena);
    free(exchange);
    *state = NULL;
    atomic_fetch_sub(&server->requests, 1);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **place,
                          enum MHD_ConnectionNotificationCode event) {
    const struct wf_server *server = context;
    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
        wf_connection_close(*place);
        return;
    }
    *place = wf_connection_open(
        server->connections,
        server->mhd.get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
}

bool wf_http_serve(struct wf_server *server, int socket, struct wf_error *err) {
    const struct wf_server_config *config = &server->config;
    /* clang-format off */
    server->daemon = server->mhd.start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC,
        0, NULL, NULL, on_request, server,
        MHD_OPTION_LISTEN_SOCKET, socket,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, server,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)config->max_connections + CLOSING_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)((config->idle_ms + 999) / 1000),
        MHD_OPTION_THREAD_STACK_SIZE, (size_t)STACK_BYTES,
        MHD_OPTION_END);
    /* clang-format on */
    return server->daemon || WF_FAIL(err, WF_ERR_HTTP, "cannot start serving on %s", server->url);
}
