#include "io/http_loop.h"

#include "base/clock.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/queue.h>
#include <unistd.h>

/* One sweep over all the waits costs less than a descriptor and a timer for each. */
enum { SWEEP_MS = 20, IDLE_CONNECTIONS = 128, EVENT_BATCH = 64 };

/* Lives on its caller's stack, and belongs to the loop until `done` is posted. */
struct transfer {
    CURL *easy;
    struct wf_wait wait;
    CURLcode code;
    sem_t done;
    TAILQ_ENTRY(transfer) link;
};
TAILQ_HEAD(transfers, transfer);

struct wf_http {
    pthread_mutex_t lock; /* guards the fields down to `arrivals` */
    bool loaded, started, closing;
    struct transfers arrivals;

    struct wf_curl curl;
    pthread_t thread;
    int epoll, wake;

    CURLM *multi; /* from here on, the loop's own */
    struct transfers running;
    struct wf_wait timer, sweep;
};

struct wf_http *wf_http_new(void) {
    struct wf_http *http = wf_calloc(1, sizeof *http);
    pthread_mutex_init(&http->lock, NULL);
    TAILQ_INIT(&http->arrivals);
    TAILQ_INIT(&http->running);
    return http;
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
    transfer->code = code;
    sem_post(&transfer->done);
}

/* False when the client is closing. */
static bool admit_arrivals(struct wf_http *http) {
    eventfd_t count;
    eventfd_read(http->wake, &count);
    struct transfers arrivals = TAILQ_HEAD_INITIALIZER(arrivals);
    pthread_mutex_lock(&http->lock);
    TAILQ_CONCAT(&arrivals, &http->arrivals, link);
    const bool closing = http->closing;
    pthread_mutex_unlock(&http->lock);
    for (struct transfer *transfer = TAILQ_FIRST(&arrivals), *next; transfer; transfer = next) {
        next = TAILQ_NEXT(transfer, link);
        TAILQ_INSERT_TAIL(&http->running, transfer, link);
        if (http->curl.multi_add_handle(http->multi, transfer->easy) != CURLM_OK)
            finish(http, transfer, CURLE_FAILED_INIT);
    }
    return !closing;
}

static void finish_completed(struct wf_http *http) {
    int left;
    for (const CURLMsg *message; (message = http->curl.multi_info_read(http->multi, &left));) {
        char *transfer;
        http->curl.easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        finish(http, (struct transfer *)transfer, message->data.result);
    }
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
    }
}

static void *run_loop(void *context) {
    struct wf_http *http = context;
    for (bool open = true; open;) {
        struct epoll_event events[EVENT_BATCH];
        const struct wf_wait pause =
            wf_wait_within(http->timer, TAILQ_EMPTY(&http->running) ? 0 : SWEEP_MS);
        const int count = epoll_wait(http->epoll, events, EVENT_BATCH, wf_wait_left_ms(pause));
        int active;
        for (int i = 0; i < count; i++) {
            const int ready = (events[i].events & (EPOLLIN | EPOLLHUP) ? CURL_CSELECT_IN : 0) |
                              (events[i].events & EPOLLOUT ? CURL_CSELECT_OUT : 0);
            if (events[i].data.fd == http->wake)
                open = admit_arrivals(http);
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
    int fault = EMFILE;
    if (http->multi && epoll_ctl(http->epoll, EPOLL_CTL_ADD, http->wake, &event) == 0) {
        http->curl.multi_setopt(http->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
        http->curl.multi_setopt(http->multi, CURLMOPT_SOCKETDATA, http);
        http->curl.multi_setopt(http->multi, CURLMOPT_TIMERFUNCTION, set_timer);
        http->curl.multi_setopt(http->multi, CURLMOPT_TIMERDATA, http);
        http->curl.multi_setopt(http->multi, CURLMOPT_MAXCONNECTS, (long)IDLE_CONNECTIONS);
        sigset_t all, before;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &before);
        fault = pthread_create(&http->thread, NULL, run_loop, http);
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
    if (fault)
        release_loop(http);
    return !fault || WF_FAIL(err, WF_ERR_HTTP, "cannot start the HTTP client: %s", strerror(fault));
}

bool wf_http_transfer(struct wf_http *http, CURL *easy, struct wf_wait wait, CURLcode *code,
                      struct wf_error *err) {
    struct transfer transfer = {.easy = easy, .wait = wait};
    sem_init(&transfer.done, 0, 0);
    http->curl.easy_setopt(easy, CURLOPT_PRIVATE, &transfer);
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
    *code = transfer.code;
    return started; // NOLINT(clang-analyzer-core.StackAddressEscape): the loop has unlinked it
}

void wf_http_free(struct wf_http *http) {
    if (!http)
        return;
    if (http->started) {
        pthread_mutex_lock(&http->lock);
        http->closing = true;
        pthread_mutex_unlock(&http->lock);
        eventfd_write(http->wake, 1);
        pthread_join(http->thread, NULL);
        release_loop(http);
    }
    pthread_mutex_destroy(&http->lock);
    free(http);
}
