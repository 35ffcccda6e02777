#include "loopback.h"

#include "base/buf.h"
#include "unit.h"

#include <arpa/inet.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_CONNECTIONS = 256, MAX_REQUESTS = 256 };

struct loopback {
    const char *url;
    const char **replies;
    size_t reply_count;
    pthread_t thread;
    int listener;
    struct pollfd watched[MAX_CONNECTIONS + 1]; /* the listener, then each connection */
    struct wf_buf unread[MAX_CONNECTIONS + 1];
    struct wf_buf requests[MAX_REQUESTS];
    atomic_size_t request_count, connection_count;
};

static void close_socket(void *fd) { close(*(int *)fd); }

static const char *bind_any_port(struct wf_arena *arena, int *fd) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    *fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    wf_arena_defer(arena, close_socket, fd);
    assert_int_equal(bind(*fd, (struct sockaddr *)&address, size), 0);
    getsockname(*fd, (struct sockaddr *)&address, &size);
    return wf_format(arena, "http://127.0.0.1:%d", ntohs(address.sin_port));
}

const char *loopback_closed_url(struct wf_arena *arena) {
    return bind_any_port(arena, WF_NEW(arena, int));
}

static bool is_whole(const struct wf_buf *request) {
    const char *text = wf_buf_text(request), *head_end = strstr(text, "\r\n\r\n");
    const char *length = strcasestr(text, "\r\nContent-Length:");
    const size_t body = length ? strtoul(length + 17, NULL, 10) : 0;
    return head_end && request->length >= (size_t)(head_end - text) + 4 + body;
}

/* False to hang up. */
static bool answer(int fd, const char *reply) {
    const char *body = strstr(reply, "\n\n");
    const bool is_raw = wf_starts_with(reply, "HTTP/");
    struct wf_buf bytes = {0};
    if (is_raw)
        wf_buf_puts(&bytes, reply);
    else if (body)
        wf_buf_printf(&bytes, "HTTP/1.1 %.*s\r\nContent-Length: %zu\r\n\r\n%s", (int)(body - reply),
                      reply, strlen(body + 2), body + 2);
    send(fd, wf_buf_text(&bytes), bytes.length, MSG_NOSIGNAL);
    wf_buf_free(&bytes);
    return !is_raw && !wf_text_equal(reply, LOOPBACK_HANG_UP);
}

static bool receive(struct loopback *server, size_t slot) {
    char bytes[65536];
    const ssize_t got = read(server->watched[slot].fd, bytes, sizeof bytes);
    const size_t index = server->request_count;
    if (got <= 0 || index == MAX_REQUESTS)
        return false;
    wf_buf_add(&server->unread[slot], bytes, (size_t)got);
    if (!is_whole(&server->unread[slot]))
        return true;
    server->requests[index] = server->unread[slot];
    server->unread[slot] = (struct wf_buf){0};
    server->request_count++;
    return answer(server->watched[slot].fd,
                  server->replies[index < server->reply_count ? index : server->reply_count - 1]);
}

static void *serve(void *context) {
    struct loopback *server = context;
    for (;;) {
        poll(server->watched, server->connection_count + 1, -1);
        for (size_t slot = 1; slot <= server->connection_count; slot++)
            if (server->watched[slot].revents && !receive(server, slot)) {
                close(server->watched[slot].fd);
                server->watched[slot].fd = -1;
            }
        if (!server->watched[0].revents)
            continue;
        const int fd = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC);
        if (fd < 0 || server->connection_count == MAX_CONNECTIONS)
            return NULL;
        server->watched[++server->connection_count] = (struct pollfd){.fd = fd, .events = POLLIN};
    }
}

static void stop(void *context) {
    struct loopback *server = context;
    shutdown(server->listener, SHUT_RDWR);
    pthread_join(server->thread, NULL);
    for (size_t slot = 1; slot <= server->connection_count; slot++) {
        close(server->watched[slot].fd);
        wf_buf_free(&server->unread[slot]);
    }
    for (size_t i = 0; i < server->request_count; i++)
        wf_buf_free(&server->requests[i]);
}

struct loopback *loopback_start(struct wf_arena *arena, const char *const *replies) {
    struct loopback *server = WF_NEW(arena, struct loopback);
    for (; *replies; replies++)
        WF_APPEND(arena, server->replies, server->reply_count, *replies);
    server->url = bind_any_port(arena, &server->listener);
    assert_int_equal(listen(server->listener, MAX_CONNECTIONS), 0);
    server->watched[0] = (struct pollfd){.fd = server->listener, .events = POLLIN};
    assert_int_equal(pthread_create(&server->thread, NULL, serve, server), 0);
    wf_arena_defer(arena, stop, server);
    return server;
}

const char *loopback_url(const struct loopback *server) { return server->url; }

size_t loopback_requests(const struct loopback *server) { return server->request_count; }

size_t loopback_connections(const struct loopback *server) { return server->connection_count; }

const char *loopback_request(const struct loopback *server, size_t index) {
    assert_true(index < server->request_count);
    return wf_buf_text(&server->requests[index]);
}

const char *loopback_body(const struct loopback *server, size_t index) {
    const char *head_end = strstr(loopback_request(server, index), "\r\n\r\n");
    return head_end ? head_end + 4 : "";
}
