#include "cli/signals.h"

#include "cli/cli.h"

#include <assert.h>
#include <errno.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

/* A handler takes no context, so these have to be globals. */
static _Atomic(struct wf_owned_run *) watched;
static atomic_int handlers_running, last_number;
static atomic_bool interrupted, deferred;

static void on_signal(int number) {
    last_number = number;
    const int saved_errno = errno;
    handlers_running++;
    struct wf_owned_run *owned = watched;
    const bool is_first = !atomic_exchange(&interrupted, true);
    if (owned)
        wf_owned_interrupt(owned);
    else if (!is_first || !deferred)
        _exit(WF_EXIT_INTERRUPTED);
    handlers_running--;
    errno = saved_errno;
}

void wf_signals_install(void) {
    const struct sigaction ignore = {.sa_handler = SIG_IGN};
    const struct sigaction interrupt = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGPIPE, &ignore, NULL);
    sigaction(SIGXFSZ, &ignore, NULL);
    sigaction(SIGINT, &interrupt, NULL);
    sigaction(SIGTERM, &interrupt, NULL);
    /* Under nohup a hang-up is ignored on purpose. */
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &interrupt, NULL);
}

void wf_signals_defer(void) { deferred = true; }

void wf_signals_watch(struct wf_owned_run *owned) {
    assert(!owned || !watched);
    watched = owned;
    if (owned && deferred && interrupted)
        wf_owned_interrupt(owned);
    while (handlers_running)
        sched_yield();
}

bool wf_signals_interrupted(void) { return interrupted; }

int wf_signals_take(void) {
    interrupted = false;
    return atomic_exchange(&last_number, 0);
}

void wf_signals_block(sigset_t *signals) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    sigemptyset(signals);
    for (size_t i = 0; i < WF_COUNT(numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(signals, numbers[i]);
    }
    pthread_sigmask(SIG_BLOCK, signals, NULL);
}
