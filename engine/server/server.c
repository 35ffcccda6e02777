#include "app/service.h"
#include "base/digest.h"
#include "base/dynlib.h"
#include "io/cancel.h"
#include "server/state.h"
#include "server/sweeper.h"
#include "server/timers.h"

#include <errno.h>
#include <netdb.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum { LAST_REPLIES_MS = 1000, LAST_REPLIES_POLL_MS = 5, HIGHEST_PORT = 65535 };

#define SYMBOL(name) {"MHD_" #name, offsetof(struct wf_mhd, name)},

static bool load_library(struct wf_mhd *mhd, struct wf_error *err) {
    static const struct wf_symbol symbols[] = {WF_MHD_FUNCTIONS(SYMBOL)};
    return wf_dynlib_load("libmicrohttpd.so.12", symbols, WF_COUNT(symbols), mhd, err);
}

/* With no host it is the loopback address, never all of them. */
static struct addrinfo *resolve(struct wf_arena *arena, const char *address, struct wf_error *err) {
    const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : address;
    struct wf_str host = {address, colon ? (size_t)(colon - address) : 0};
    if (host.len > 2 && address[0] == '[' && address[host.len - 1] == ']')
        host = (struct wf_str){address + 1, host.len - 2};
    const bool has_port =
        port[0] && !port[strspn(port, "0123456789")] && strtol(port, NULL, 10) <= HIGHEST_PORT;
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    const char *name = host.len ? wf_strndup(arena, host.ptr, host.len) : "127.0.0.1";
    struct addrinfo *found = NULL;
    const int fault = has_port ? getaddrinfo(name, port, &hints, &found) : 0;
    if (has_port && !fault)
        return found;
    wf_error_set(err, WF_ERR_INPUT, "cannot listen on '%s': %s", address,
                 has_port ? gai_strerror(fault) : "it does not end in a port");
    wf_error_hint(err, "write HOST:PORT, as in 127.0.0.1:8080 or [::1]:8080");
    return NULL;
}

static bool name_socket(struct wf_server *server, int fd) {
    struct sockaddr_storage bound = {0};
    socklen_t size = sizeof bound;
    char host[NI_MAXHOST], port[NI_MAXSERV];
    if (getsockname(fd, (struct sockaddr *)&bound, &size) != 0 ||
        getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return false;
    server->url = wf_format(&server->arena, strchr(host, ':') ? "http://[%s]:%s" : "http://%s:%s",
                            host, port);
    server->is_local = wf_starts_with(host, "127.") || wf_text_equal(host, "::1");
    return true;
}

/* The socket, or -1. */
static int listen_on(struct wf_server *server, struct wf_error *err) {
    struct addrinfo *found = resolve(&server->arena, server->config.listen, err);
    if (!found)
        return -1;
    const int on = 1;
    int fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        bind(fd, found->ai_addr, found->ai_addrlen) != 0 || listen(fd, SOMAXCONN) != 0 ||
        !name_socket(server, fd)) {
        wf_error_set(err, WF_ERR_INPUT, "cannot listen on %s: %s", server->config.listen,
                     strerror(errno));
        wf_error_hint(err, "choose another address with --listen; port 0 takes any free one");
        if (fd >= 0)
            close(fd);
        fd = -1;
    }
    freeaddrinfo(found);
    return fd;
}

static bool open_state(struct wf_server *server, struct wf_error *err) {
    struct wf_server_config *config = &server->config;
    const struct wf_service service = {config->workdir, config->unconfined, config->max_tool_memory,
                                       config->site ? config->site : server->url, NULL};
    config->workdir = wf_app_serve(server->app, &service, err);
    if (!config->workdir)
        return false;
    server->sweeper = config->keep_ms ? wf_sweeper_start(server->app, config->keep_ms, err) : NULL;
    if (config->keep_ms && !server->sweeper)
        return false;
    server->dispatcher = wf_dispatcher_start(server->app, config, server->metrics, err);
    server->timers =
        server->dispatcher ? wf_timers_start(server->app, server->dispatcher, err) : NULL;
    server->triggering = server->timers ? wf_triggering_start(server->app, config, err) : NULL;
    return server->triggering != NULL;
}

struct wf_server *wf_server_start(struct wf_app *app, const struct wf_server_config *config,
                                  struct wf_error *err) {
    struct wf_server *server = wf_calloc(1, sizeof *server);
    server->app = app;
    server->config = *config;
    server->config.options.shared_policy = true;
    server->link_key = wf_random_hex(&server->arena, 64);
    server->metrics = wf_metrics_new(&server->arena);
    pthread_mutex_init(&server->uploads_mutex, NULL);
    pthread_mutex_init(&server->health_mutex, NULL);
    server->is_healthy = true;
    server->connections = wf_connections_new(config->max_connections);
    server->upload_bytes.arena = &server->uploads_arena;
    /* A server that cannot listen must not have begun any run. */
    const int socket = load_library(&server->mhd, err) ? listen_on(server, err) : -1;
    if (socket >= 0 && !open_state(server, err))
        close(socket);
    else if (socket >= 0 && wf_http_serve(server, socket, err))
        return server;
    wf_server_free(server);
    return NULL;
}

const char *wf_server_url(const struct wf_server *server) { return server->url; }

bool wf_server_is_local(const struct wf_server *server) { return server->is_local; }

size_t wf_server_trigger_count(struct wf_server *server) {
    struct wf_arena scratch = {0};
    const size_t count = wf_triggering_table(server->triggering, &scratch)->count;
    wf_arena_release(&scratch);
    return count;
}

void wf_server_interrupt(struct wf_server *server) {
    atomic_store(&server->stopping, true);
    wf_triggering_interrupt(server->triggering);
    wf_dispatcher_interrupt(server->dispatcher);
}

bool wf_server_is_busy(struct wf_server *server) {
    return wf_dispatcher_active(server->dispatcher, NULL) > 0;
}

void wf_server_free(struct wf_server *server) {
    if (server->dispatcher && !atomic_load(&server->stopping))
        wf_server_interrupt(server);
    const struct wf_wait wait = wf_wait_within((struct wf_wait){0}, LAST_REPLIES_MS);
    while (atomic_load(&server->requests) > 0 && wf_sleep(wait, LAST_REPLIES_POLL_MS))
        continue;
    if (server->daemon)
        server->mhd.stop_daemon(server->daemon);
    wf_sweeper_free(server->sweeper);
    wf_timers_free(server->timers);
    wf_triggering_free(server->triggering);
    wf_dispatcher_free(server->dispatcher);
    pthread_mutex_destroy(&server->uploads_mutex);
    pthread_mutex_destroy(&server->health_mutex);
    wf_connections_free(server->connections);
    wf_arena_release(&server->uploads_arena);
    wf_arena_release(&server->arena);
    free(server);
}
