#include "journal/watch.h"

#include "base/clock.h"
#include "journal/connection.h"

#include <assert.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum { REST_MS = 20, BLIND_MS = 100, OWN_CAUSES = 3 };

struct wf_state_watch {
    struct wf_journal *journal;
    int writes, alarm; /* -1 where there was none to be had */
    int64_t rested_ms;
    const int *heeded;
    size_t heeded_count;
};

struct wf_state_watch *wf_state_watch_open(struct wf_journal *journal) {
    struct wf_state_watch *watch = wf_calloc(1, sizeof *watch);
    *watch = (struct wf_state_watch){.journal = journal,
                                     .writes = inotify_init1(IN_NONBLOCK | IN_CLOEXEC),
                                     .alarm = timerfd_create(CLOCK_REALTIME, TFD_CLOEXEC)};
    struct wf_arena scratch = {0};
    if (watch->writes >= 0 &&
        inotify_add_watch(watch->writes, wf_format(&scratch, "%s-wal", journal->path), IN_MODIFY) <
            0) {
        close(watch->writes);
        watch->writes = -1;
    }
    wf_arena_release(&scratch);
    wf_db_lock_writer(journal);
    wf_db_unlock_writer(journal);
    return watch;
}

void wf_state_watch_close(struct wf_state_watch *watch) {
    if (!watch)
        return;
    if (watch->writes >= 0)
        close(watch->writes);
    if (watch->alarm >= 0)
        close(watch->alarm);
    free(watch);
}

void wf_state_watch_heed(struct wf_state_watch *watch, const int *descriptors, size_t count) {
    assert(count <= WF_MOST_HEEDED);
    watch->heeded = descriptors;
    watch->heeded_count = count;
}

bool wf_state_watch_wait(struct wf_state_watch *watch, const struct wf_cancel *stop,
                         int64_t until_ms) {
    const struct itimerspec when = {.it_value = {until_ms / 1000, until_ms % 1000 * 1000000}};
    const bool sees_all =
        timerfd_settime(watch->alarm, TFD_TIMER_ABSTIME, &when, NULL) == 0 && watch->writes >= 0;
    struct pollfd causes[OWN_CAUSES + WF_MOST_HEEDED] = {
        {.fd = wf_cancel_fd(stop), .events = POLLIN},
        {.fd = watch->alarm, .events = POLLIN},
        {.fd = watch->writes, .events = POLLIN}};
    for (size_t i = 0; i < watch->heeded_count; i++)
        causes[OWN_CAUSES + i] = (struct pollfd){.fd = watch->heeded[i], .events = POLLIN};
    const int64_t rest_ms = watch->rested_ms - wf_monotonic_ms();
    if (rest_ms <= 0 || poll(causes, OWN_CAUSES - 1, (int)rest_ms) == 0)
        poll(causes, OWN_CAUSES + watch->heeded_count, sees_all ? -1 : BLIND_MS);
    if (causes[2].revents) {
        /* The system folds equal events into one. */
        char events[4096];
        (void)!read(watch->writes, events, sizeof events);
        /* A commit can be read only a moment after its write, while its writer has the lock. */
        wf_db_lock_writer(watch->journal);
        wf_db_unlock_writer(watch->journal);
        watch->rested_ms = wf_monotonic_ms() + REST_MS;
    }
    return !wf_cancel_raised(stop);
}
