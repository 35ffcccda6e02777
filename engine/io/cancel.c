#include "io/cancel.h"

#include "base/arena.h"
#include "base/clock.h"

#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct wf_cancel {
    atomic_bool raised;
    int fd; /* never read, so that it wakes every waiter */
};

struct wf_cancel *wf_cancel_new(void) {
    const int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (fd < 0)
        return NULL;
    struct wf_cancel *cancel = wf_calloc(1, sizeof *cancel);
    cancel->fd = fd;
    return cancel;
}

void wf_cancel_free(struct wf_cancel *cancel) {
    if (cancel)
        close(cancel->fd);
    free(cancel);
}

void wf_cancel_raise(struct wf_cancel *cancel) {
    if (!atomic_exchange(&cancel->raised, true))
        eventfd_write(cancel->fd, 1);
}

bool wf_cancel_raised(const struct wf_cancel *cancel) {
    return cancel && atomic_load(&cancel->raised);
}

int wf_cancel_fd(const struct wf_cancel *cancel) { return cancel ? cancel->fd : -1; }

struct wf_wait wf_wait_within(struct wf_wait wait, int64_t timeout_ms) {
    if (timeout_ms > 0) {
        const int64_t deadline = wf_monotonic_ms() + timeout_ms;
        if (!wait.deadline_ms || deadline < wait.deadline_ms)
            wait.deadline_ms = deadline;
    }
    return wait;
}

bool wf_wait_expired(struct wf_wait wait) { return wf_wait_left_ms(wait) == 0; }

bool wf_wait_open(struct wf_wait wait, struct wf_error *err) {
    if (wf_cancel_raised(wait.cancel))
        return WF_FAIL(err, WF_ERR_CANCELLED, "cancelled");
    return !wf_wait_expired(wait) || WF_FAIL(err, WF_ERR_TIMEOUT, "timed out");
}

int wf_wait_left_ms(struct wf_wait wait) {
    if (!wait.deadline_ms)
        return -1;
    const int64_t left = wait.deadline_ms - wf_monotonic_ms();
    return left < 0 ? 0 : left > INT_MAX ? INT_MAX : (int)left;
}

bool wf_sleep(struct wf_wait wait, int64_t milliseconds) {
    const struct wf_wait nap = wf_wait_within(wait, milliseconds);
    struct pollfd wake = {.fd = wf_cancel_fd(wait.cancel), .events = POLLIN};
    while (milliseconds > 0 && !wf_cancel_raised(wait.cancel) && !wf_wait_expired(nap))
        poll(&wake, 1, wf_wait_left_ms(nap));
    return !wf_cancel_raised(wait.cancel) && !wf_wait_expired(wait);
}

bool wf_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t deadline_ms) {
    const struct timespec deadline = {deadline_ms / 1000, deadline_ms % 1000 * 1000000};
    return pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &deadline) == 0;
}

bool wf_wait_for(struct wf_wait wait, pthread_cond_t *condition, pthread_mutex_t *mutex,
                 struct wf_error *err) {
    enum { LOOK_AGAIN_MS = 20 };
    if (!wf_wait_open(wait, err))
        return false;
    wf_wait_until(condition, mutex, wf_wait_within(wait, LOOK_AGAIN_MS).deadline_ms);
    return true;
}
