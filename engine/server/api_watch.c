/* Requests that stay open while a run goes on: its events, and `?wait`. They read the journal, so
 * they follow a run that another process executes just as well, but for its deltas. */
#include "app/service.h"
#include "base/clock.h"
#include "base/json.h"
#include "server/api.h"

#include <inttypes.h>
#include <poll.h>

enum {
    LOOK_INTERVAL_MS = 200,
    HEARTBEAT_MS = 10000,
    STALLED_READER_SECONDS = 60,
    EVENTS_PER_LOOK = 500,
    BLOCK_BYTES = 16 * 1024,
};

static bool may_keep_watching(const struct wf_exchange *exchange) {
    const union MHD_ConnectionInfo *info = exchange->server->mhd.get_connection_info(
        exchange->connection, MHD_CONNECTION_INFO_CONNECTION_FD);
    struct pollfd hangup = {.fd = info->connect_fd, .events = POLLRDHUP};
    return !atomic_load(&exchange->server->stopping) && poll(&hangup, 1, 0) <= 0;
}

bool wf_await_run(struct wf_exchange *exchange, int64_t milliseconds, struct wf_error *err) {
    struct wf_server *server = exchange->server;
    const int64_t deadline_ms = wf_monotonic_ms() + milliseconds;
    enum wf_run_status status;
    uint64_t seen = 0;
    if (!wf_connection_watch(exchange->place, err))
        return false;
    while (wf_app_status(server->app, exchange->tenant, exchange->id, &status, err)) {
        if (status != WF_RUN_RUNNING || wf_monotonic_ms() >= deadline_ms ||
            !may_keep_watching(exchange))
            return true;
        wf_dispatcher_await(server->dispatcher, exchange->id, &seen, LOOK_INTERVAL_MS);
    }
    return false;
}

struct stream {
    struct wf_exchange *exchange;
    int64_t last_seq, heartbeat_ms, look_ms;
    struct wf_watcher *watcher;
    struct wf_buf text;
    size_t sent;
    bool has_ended;
};

static bool tells_of_answer(const struct wf_value *events) {
    for (size_t i = 0; i < wf_count(events); i++)
        if (wf_text_equal(wf_get_text(events->items[i], "type"), wf_event_names[WF_EVENT_CALL]) &&
            wf_get(events->items[i], "model"))
            return true;
    return false;
}

/* The status is read first, so the events that follow it are all of an ended run's. Deltas are
 * read last and sent first, so none comes after the end of its call. */
static void look(struct stream *stream, struct wf_arena *scratch) {
    const struct wf_exchange *exchange = stream->exchange;
    struct wf_app *app = exchange->server->app;
    struct wf_error ignored; /* the client connects again, and gets it as a reply */
    enum wf_run_status status;
    const struct wf_value *events =
        wf_app_status(app, exchange->tenant, exchange->id, &status, &ignored)
            ? wf_app_events(app, scratch, exchange->tenant, exchange->id, stream->last_seq,
                            EVENTS_PER_LOOK, &ignored)
            : NULL;
    stream->has_ended = !events || !may_keep_watching(exchange);
    stream->look_ms = wf_count(events) < EVENTS_PER_LOOK ? wf_monotonic_ms() + LOOK_INTERVAL_MS : 0;
    wf_watcher_drain(stream->watcher, tells_of_answer(events), &stream->text);
    for (size_t i = 0; i < wf_count(events); i++) {
        const struct wf_value *event = wf_at(events, i);
        stream->last_seq = wf_get_int(event, "seq", 0);
        wf_buf_printf(&stream->text, "id: %" PRId64 "\nevent: %s\ndata: %s\n\n", stream->last_seq,
                      wf_get_text(event, "type"), wf_json(scratch, event));
    }
    if (!stream->has_ended && wf_count(events) < EVENTS_PER_LOOK && status != WF_RUN_RUNNING &&
        status != WF_RUN_WAITING) {
        wf_buf_printf(&stream->text, "event: end\ndata: {\"type\":\"end\",\"status\":\"%s\"}\n\n",
                      wf_run_status_names[status]);
        stream->has_ended = true;
    }
    if (wf_monotonic_ms() >= stream->heartbeat_ms) {
        stream->heartbeat_ms = wf_monotonic_ms() + HEARTBEAT_MS;
        stream->has_ended |=
            !wf_app_active_token(app, scratch, NULL, wf_get_text(exchange->token, "id"), &ignored);
        wf_buf_puts(&stream->text, stream->text.length ? "" : ": waiting\n\n");
    }
}

static ssize_t read_stream(void *context, uint64_t position, char *block, size_t size) {
    (void)position;
    struct stream *stream = context;
    while (stream->sent == stream->text.length) {
        if (stream->has_ended)
            return MHD_CONTENT_READER_END_OF_STREAM;
        struct wf_arena scratch = {0};
        wf_buf_truncate(&stream->text, stream->sent = 0);
        if (wf_watcher_await(stream->watcher, stream->look_ms))
            look(stream, &scratch);
        else
            wf_watcher_drain(stream->watcher, false, &stream->text);
        wf_arena_release(&scratch);
    }
    const size_t left = stream->text.length - stream->sent, count = left < size ? left : size;
    memcpy(block, stream->text.data + stream->sent, count);
    stream->sent += count;
    return (ssize_t)count;
}

static void close_stream(void *context) {
    struct stream *stream = context;
    wf_watcher_close(stream->watcher);
    wf_buf_free(&stream->text);
}

bool wf_api_events(struct wf_exchange *exchange, struct wf_error *err) {
    const struct wf_server *server = exchange->server;
    struct stream *stream = WF_NEW(&exchange->arena, struct stream);
    stream->exchange = exchange;
    enum wf_run_status status;
    if (!wf_read_number("after", wf_exchange_query(exchange, "after"), INT64_MAX, &stream->last_seq,
                        err) ||
        !wf_read_number("Last-Event-ID", wf_exchange_header(exchange, "Last-Event-ID"), INT64_MAX,
                        &stream->last_seq, err) ||
        !wf_app_status(server->app, exchange->tenant, exchange->id, &status, err) ||
        !wf_connection_watch(exchange->place, err))
        return false;
    stream->watcher = wf_watcher_open(wf_dispatcher_feeds(server->dispatcher), exchange->tenant,
                                      exchange->id, stream->last_seq > 0);
    wf_arena_defer(&exchange->arena, close_stream, stream);
    server->mhd.set_connection_option(exchange->connection, MHD_CONNECTION_OPTION_TIMEOUT,
                                      (unsigned)STALLED_READER_SECONDS);
    wf_reply(exchange, MHD_HTTP_OK, "text/event-stream",
             server->mhd.create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_BYTES, read_stream,
                                                       stream, NULL));
    wf_reply_header(exchange, "Connection", "close");
    wf_reply_header(exchange, "X-Accel-Buffering", "no"); /* else nginx holds the events back */
    return true;
}
