#include "io/http_loop.h"

#include "base/clock.h"
#include "io/oauth.h"
#include "io/pool.h"

#include <assert.h>
#include <netdb.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/queue.h>
#include <unistd.h>

/* One sweep over all the waits costs less than a descriptor and a timer for each. */
enum { SWEEP_MS = 20, IDLE_CONNECTIONS = 128, EVENT_BATCH = 64 };
/* A TLS handshake takes milliseconds, and far more memory than the connection does after it. So a
 * crowd comes in a few at each turn of the loop, and those under way go on in between. */
enum { ARRIVAL_BATCH = 8 };
/* libcurl's timeout leaves out the wait for another call's handshake, so the sweep keeps it too. */
enum { CONNECT_TIMEOUT_MS = 10000, CONNECT_GRACE_MS = 250 };

/* Lives on its caller's stack, and belongs to the loop until `done` is posted. */
struct transfer {
    CURL *easy;
    int public_port;
    struct wf_wait wait, connecting;
    struct wf_transfer_end end;
    sem_t done;
    TAILQ_ENTRY(transfer) link;
};
TAILQ_HEAD(transfers, transfer);

struct wf_http {
    pthread_mutex_t lock; /* guards the fields down to `arrivals` */
    bool loaded, started;
    struct transfers arrivals;

    struct wf_oauth_cache *tokens;
    struct wf_curl curl;
    pthread_t thread;
    int epoll, wake;
    atomic_bool closing;

    CURLM *multi; /* from here on, the loop's own */
    struct transfers running;
    long running_count;
    struct wf_wait timer, sweep;
};

struct wf_http *wf_http_new(void) {
    struct wf_http *http = wf_calloc(1, sizeof *http);
    pthread_mutex_init(&http->lock, NULL);
    TAILQ_INIT(&http->arrivals);
    TAILQ_INIT(&http->running);
    http->tokens = wf_oauth_cache_new();
    return http;
}

struct wf_oauth_cache *wf_http_tokens(struct wf_http *http) {
    return http->tokens;
}

const struct wf_curl *wf_http_curl(struct wf_http *http, struct wf_error *err) {
    pthread_mutex_lock(&http->lock);
    const bool loaded = http->loaded = http->loaded || wf_curl_load(&http->curl, err);
    pthread_mutex_unlock(&http->lock);
    return loaded ? &http->curl : NULL;
}

static int watch_socket(CURL *easy, curl_socket_t socket, int what, void *context, void *unused) {
    (void)easy, (void)unused;
    const struct wf_http *http = context;
    struct epoll_event event = {.events = (what & CURL_POLL_IN ? EPOLLIN : 0) |
                                          (what & CURL_POLL_OUT ? EPOLLOUT : 0),
                                .data.fd = socket};
    if (what == CURL_POLL_REMOVE)
        epoll_ctl(http->epoll, EPOLL_CTL_DEL, socket, NULL);
    else if (epoll_ctl(http->epoll, EPOLL_CTL_MOD, socket, &event) != 0)
        epoll_ctl(http->epoll, EPOLL_CTL_ADD, socket, &event);
    return 0;
}

static int set_timer(CURLM *multi, long milliseconds, void *context) {
    (void)multi;
    struct wf_http *http = context;
    /* Rounded up, since libcurl may not ask again for a timer that fired early. */
    http->timer.deadline_ms =
        milliseconds < 0 ? 0 : wf_monotonic_ms() + milliseconds + (milliseconds > 0);
    return 0;
}

static void finish(struct wf_http *http, struct transfer *transfer, CURLcode code) {
    http->curl.multi_remove_handle(http->multi, transfer->easy);
    TAILQ_REMOVE(&http->running, transfer, link);
    http->running_count--;
    transfer->end.code = code;
    sem_post(&transfer->done);
}

static struct transfer *next_arrival(struct wf_http *http) {
    pthread_mutex_lock(&http->lock);
    struct transfer *transfer = TAILQ_FIRST(&http->arrivals);
    if (transfer)
        TAILQ_REMOVE(&http->arrivals, transfer, link);
    pthread_mutex_unlock(&http->lock);
    return transfer;
}

static void admit_arrivals(struct wf_http *http) {
    eventfd_t count;
    eventfd_read(http->wake, &count);
    for (int i = 0; i < ARRIVAL_BATCH; i++) {
        struct transfer *transfer = next_arrival(http);
        if (!transfer)
            return;
        TAILQ_INSERT_TAIL(&http->running, transfer, link);
        http->running_count++;
        transfer->connecting =
            wf_wait_within((struct wf_wait){0}, CONNECT_TIMEOUT_MS + CONNECT_GRACE_MS);
        if (http->curl.multi_add_handle(http->multi, transfer->easy) != CURLM_OK)
            finish(http, transfer, CURLE_FAILED_INIT);
    }
    eventfd_write(http->wake, 1);
}

static void finish_completed(struct wf_http *http) {
    int left;
    for (const CURLMsg *message; (message = http->curl.multi_info_read(http->multi, &left));) {
        char *transfer;
        http->curl.easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        finish(http, (struct transfer *)transfer, message->data.result);
    }
}

void wf_http_hurry(const struct wf_curl *curl, CURL *easy, int64_t milliseconds) {
    char *own;
    curl->easy_getinfo(easy, CURLINFO_PRIVATE, &own);
    struct transfer *transfer = (struct transfer *)own;
    transfer->wait = wf_wait_within(transfer->wait, milliseconds);
}

static void finish_abandoned(struct wf_http *http) {
    if (wf_wait_left_ms(http->sweep) > 0)
        return;
    http->sweep = wf_wait_within((struct wf_wait){0}, SWEEP_MS);
    for (struct transfer *transfer = TAILQ_FIRST(&http->running), *next; transfer;
         transfer = next) {
        next = TAILQ_NEXT(transfer, link);
        if (wf_cancel_raised(transfer->wait.cancel) || wf_wait_expired(transfer->wait))
            finish(http, transfer, CURLE_ABORTED_BY_CALLBACK);
        else if (!transfer->end.sent && wf_wait_expired(transfer->connecting))
            finish(http, transfer, CURLE_OPERATION_TIMEDOUT);
    }
}

static void *run_loop(void *context) {
    struct wf_http *http = context;
    while (!atomic_load(&http->closing)) {
        struct epoll_event events[EVENT_BATCH];
        const struct wf_wait pause =
            wf_wait_within(http->timer, TAILQ_EMPTY(&http->running) ? 0 : SWEEP_MS);
        const int count = epoll_wait(http->epoll, events, EVENT_BATCH, wf_wait_left_ms(pause));
        int active;
        /* libcurl counts the connections in use too, and past its limit keeps none for reuse. */
        http->curl.multi_setopt(http->multi, CURLMOPT_MAXCONNECTS,
                                http->running_count + IDLE_CONNECTIONS);
        for (int i = 0; i < count; i++) {
            const int ready = (events[i].events & (EPOLLIN | EPOLLHUP) ? CURL_CSELECT_IN : 0) |
                              (events[i].events & EPOLLOUT ? CURL_CSELECT_OUT : 0);
            if (events[i].data.fd == http->wake)
                admit_arrivals(http);
            else
                http->curl.multi_socket_action(http->multi, events[i].data.fd, ready, &active);
        }
        if (wf_wait_expired(http->timer)) {
            http->timer.deadline_ms = 0;
            http->curl.multi_socket_action(http->multi, CURL_SOCKET_TIMEOUT, 0, &active);
        }
        finish_completed(http);
        finish_abandoned(http);
    }
    return NULL;
}

static void release_loop(struct wf_http *http) {
    http->curl.multi_cleanup(http->multi);
    close(http->epoll);
    close(http->wake);
}

static bool start_loop(struct wf_http *http, struct wf_error *err) {
    http->multi = http->curl.multi_init();
    http->epoll = epoll_create1(EPOLL_CLOEXEC);
    http->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    struct epoll_event event = {.events = EPOLLIN, .data.fd = http->wake};
    if (http->multi && epoll_ctl(http->epoll, EPOLL_CTL_ADD, http->wake, &event) == 0) {
        http->curl.multi_setopt(http->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
        http->curl.multi_setopt(http->multi, CURLMOPT_SOCKETDATA, http);
        http->curl.multi_setopt(http->multi, CURLMOPT_TIMERFUNCTION, set_timer);
        http->curl.multi_setopt(http->multi, CURLMOPT_TIMERDATA, http);
        if (wf_thread_start(&http->thread, run_loop, http))
            return true;
    }
    release_loop(http);
    return WF_FAIL(err, WF_ERR_HTTP,
                   "cannot start the HTTP client: no descriptor or thread is left");
}

/* Another port is a proxy's, and then it is the proxy that finds the address. */
static bool is_forbidden(struct transfer *transfer, const char *address, int port) {
    transfer->end.met_private = port == transfer->public_port && wf_address_is_private(address);
    return transfer->end.met_private;
}

static curl_socket_t open_socket(void *context, curlsocktype purpose, struct curl_sockaddr *to) {
    (void)purpose;
    char address[NI_MAXHOST], port[NI_MAXSERV];
    if (getnameinfo(&to->addr, to->addrlen, address, sizeof address, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return CURL_SOCKET_BAD;
    address[strcspn(address, "%")] = '\0';
    return is_forbidden(context, address, (int)strtol(port, NULL, 10))
               ? CURL_SOCKET_BAD
               : socket(to->family, to->socktype | SOCK_CLOEXEC, to->protocol);
}

static int note_sending(void *context, char *remote, char *local, int remote_port, int local_port) {
    (void)local, (void)local_port;
    struct transfer *transfer = context;
    /* The connection may be one that another call opened. */
    if (is_forbidden(transfer, remote, remote_port))
        return CURL_PREREQFUNC_ABORT;
    transfer->end.sent = true;
    return CURL_PREREQFUNC_OK;
}

bool wf_http_transfer(struct wf_http *http, CURL *easy, int public_port, struct wf_wait wait,
                      struct wf_transfer_end *end, struct wf_error *err) {
    struct transfer transfer = {.easy = easy, .public_port = public_port, .wait = wait};
    if (public_port) {
        http->curl.easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_socket);
        http->curl.easy_setopt(easy, CURLOPT_OPENSOCKETDATA, &transfer);
    }
    sem_init(&transfer.done, 0, 0);
    http->curl.easy_setopt(easy, CURLOPT_PRIVATE, &transfer);
    http->curl.easy_setopt(easy, CURLOPT_PREREQFUNCTION, note_sending);
    http->curl.easy_setopt(easy, CURLOPT_PREREQDATA, &transfer);
    http->curl.easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    pthread_mutex_lock(&http->lock);
    const bool started = http->started = http->started || start_loop(http, err);
    if (started)
        TAILQ_INSERT_TAIL(&http->arrivals, &transfer, link);
    pthread_mutex_unlock(&http->lock);
    if (started) {
        eventfd_write(http->wake, 1);
        while (sem_wait(&transfer.done) != 0) {
        }
    }
    sem_destroy(&transfer.done);
    *end = transfer.end;
    return started; // NOLINT(clang-analyzer-core.StackAddressEscape): the loop has unlinked it
}

void wf_http_free(struct wf_http *http) {
    if (!http)
        return;
    if (http->started) {
        atomic_store(&http->closing, true);
        eventfd_write(http->wake, 1);
        pthread_join(http->thread, NULL);
        assert(TAILQ_EMPTY(&http->arrivals) && TAILQ_EMPTY(&http->running));
        release_loop(http);
    }
    wf_oauth_cache_free(http->tokens);
    pthread_mutex_destroy(&http->lock);
    free(http);
}
