/* Cancellation and deadlines. They are cooperative: everything that blocks takes a wf_wait, and
 * returns soon after that is cancelled or runs out. A wait is a value that borrows its flag;
 * whoever made the flag frees it, after the last waiter has returned. */
#ifndef WF_IO_CANCEL_H
#define WF_IO_CANCEL_H

#include "base/error.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* A flag that is raised once. Safe to use from any thread. */
struct wf_cancel;

struct wf_cancel *wf_cancel_new(void);                 /* NULL when no descriptor is left */
void wf_cancel_free(struct wf_cancel *cancel);         /* accepts NULL */
void wf_cancel_raise(struct wf_cancel *cancel);        /* also safe in a signal handler */
bool wf_cancel_raised(const struct wf_cancel *cancel); /* accepts NULL */
/* For poll(): readable from the moment that it is raised. -1 for NULL. */
int wf_cancel_fd(const struct wf_cancel *cancel);

struct wf_wait {
    const struct wf_cancel *cancel; /* or NULL */
    int64_t deadline_ms;            /* on the monotonic clock; 0 for none */
};

/* `wait`, ending no later than `timeout_ms` from now. 0 changes nothing. */
struct wf_wait wf_wait_within(struct wf_wait wait, int64_t timeout_ms);
bool wf_wait_expired(struct wf_wait wait);
/* False, with WF_ERR_CANCELLED or WF_ERR_TIMEOUT, when nothing more should start. */
bool wf_wait_open(struct wf_wait wait, struct wf_error *err);
/* For poll(): the milliseconds that are left, or -1. */
int wf_wait_left_ms(struct wf_wait wait);
/* False when `wait` was cancelled or ran out first. */
bool wf_sleep(struct wf_wait wait, int64_t milliseconds);
/* pthread_cond_wait, up to a time of wf_monotonic_ms. False once that has come. */
bool wf_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t deadline_ms);
/* pthread_cond_wait, which also returns often enough for the caller to look at `wait` again. False,
 * as wf_wait_open is, when that is over. */
bool wf_wait_for(struct wf_wait wait, pthread_cond_t *condition, pthread_mutex_t *mutex,
                 struct wf_error *err);

#endif
