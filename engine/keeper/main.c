#include "keeper/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { LOOK_INTERVAL_MS = 100, NO_TIMEOUT = -1 };
enum event { EVENT_CHILD, EVENT_ORDER, EVENT_QUIT, EVENT_NONE };

static enum event next_event(int signals, int timeout_ms) {
    struct pollfd watched[] = {{.fd = signals, .events = POLLIN},
                               {.fd = WF_KEEPER_SOCKET, .events = POLLIN}};
    const int ready = poll(watched, 2, timeout_ms);
    if (ready <= 0)
        return ready == 0 || errno == EINTR ? EVENT_NONE : EVENT_QUIT;
    if (!watched[0].revents)
        return EVENT_ORDER;
    struct signalfd_siginfo received;
    return read(signals, &received, sizeof received) > 0 && received.ssi_signo == SIGCHLD
               ? EVENT_CHILD
               : EVENT_QUIT;
}

static bool receive_all(void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t got = read(WF_KEEPER_SOCKET, (char *)bytes + done, size - done);
        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    return true;
}

/* False when the engine is gone. */
static bool receive_order(struct wf_keeper_order *order, int fds[WF_KEEPER_FD_COUNT]) {
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(WF_KEEPER_FD_COUNT * sizeof(int))];
    struct iovec part = {order, sizeof *order};
    struct msghdr message = {.msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    const ssize_t got = recvmsg(WF_KEEPER_SOCKET, &message, MSG_CMSG_CLOEXEC);
    if (got <= 0 || message.msg_flags & MSG_CTRUNC)
        return false;
    for (int i = 0; i < WF_KEEPER_FD_COUNT; i++)
        fds[i] = -1;
    const struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    if (rights)
        memcpy(fds, CMSG_DATA(rights), rights->cmsg_len - CMSG_LEN(0));
    return receive_all((char *)order + got, sizeof *order - (size_t)got);
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void drop_absent(char **paths) {
    char **kept = paths;
    for (; *paths; paths++)
        if (access(*paths, F_OK) == 0 || (errno != ENOENT && errno != ENOTDIR))
            *kept++ = *paths;
    *kept = NULL;
}

/* Returns the one block that holds the job's lists and their strings, or NULL. */
static void *receive_job(const struct wf_keeper_order *order, struct wf_job *job) {
    size_t slots = WF_KEEPER_LIST_COUNT;
    for (int list = 0; list < WF_KEEPER_LIST_COUNT; list++)
        slots += order->counts[list];
    char **block = malloc(slots * sizeof *block + order->size);
    if (!block || !receive_all(block + slots, order->size)) {
        free(block);
        return NULL;
    }
    char **slot = block, *text = (char *)(block + slots);
    for (int list = 0; list < WF_KEEPER_LIST_COUNT; list++) {
        job->lists[list] = slot;
        for (uint32_t i = 0; i < order->counts[list]; i++, text += strlen(text) + 1)
            *slot++ = text;
        *slot++ = NULL;
    }
    job->confined = order->confined;
    job->offline = order->offline;
    job->secluded = order->secluded;
    job->spares_disk = order->spares_disk;
    job->max_memory = order->max_memory;
    job->is_lenient = order->is_lenient;
    job->can_mount = job->secluded && wf_can_mount();
    for (int list = WF_KEEPER_CLOSED; list <= WF_KEEPER_OPEN; list++)
        qsort(job->lists[list], order->counts[list], sizeof *block, compare_texts);
    drop_absent(job->lists[WF_KEEPER_CLOSED]);
    return block;
}

static int64_t now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* False when the keeper itself must end. */
static bool supervise(struct wf_job *job, pid_t leader, int signals,
                      struct wf_keeper_report *report) {
    struct wf_usage usage = {0};
    for (int64_t look_ms = now_ms() + LOOK_INTERVAL_MS;;) {
        const enum event event = next_event(signals, LOOK_INTERVAL_MS);
        if (event == EVENT_CHILD && wf_tree_leader_ended(leader, report))
            return true;
        if (event == EVENT_CHILD || event == EVENT_NONE) {
            if (now_ms() < look_ms)
                continue;
            if (!wf_usage_is_fair(job, &usage, report))
                return true;
            look_ms = now_ms() + LOOK_INTERVAL_MS;
            continue;
        }
        struct wf_keeper_order order;
        int fds[WF_KEEPER_FD_COUNT];
        if (event == EVENT_QUIT || !receive_order(&order, fds))
            return false;
        if (order.verb == WF_KEEPER_STOP)
            break;
        job->fds[WF_KEEPER_LOCK] = fds[0];
    }
    if (!wf_tree_leader_ended(leader, report)) {
        report->outcome = WF_KEEPER_STOPPED;
        wf_tree_warn(leader);
    }
    return true;
}

static bool serve_order(int signals) {
    struct wf_keeper_order order;
    struct wf_job job;
    if (!receive_order(&order, job.fds))
        return false;
    if (order.verb == WF_KEEPER_HOLD)
        close(job.fds[0]);
    if (order.verb != WF_KEEPER_RUN)
        return true;
    void *strings = receive_job(&order, &job);
    if (!strings)
        return false;
    struct wf_keeper_report report;
    const pid_t leader = wf_job_start(&job, &report);
    free(strings);
    bool goes_on = true;
    if (leader > 0) {
        goes_on = supervise(&job, leader, signals, &report);
        wf_tree_end(leader);
    }
    if (job.fds[WF_KEEPER_LOCK] >= 0)
        close(job.fds[WF_KEEPER_LOCK]);
    goes_on = goes_on && send(WF_KEEPER_SOCKET, &report, sizeof report, MSG_NOSIGNAL) > 0;
    /* Closed only now, so that the engine wakes once: for the report, not for each end of file. */
    for (int fd = WF_KEEPER_STDIN; fd <= WF_KEEPER_STDERR; fd++)
        close(job.fds[fd]);
    return goes_on;
}

/* When memory runs out, the kernel is to end a tool rather than the engine. Tools inherit this. */
static void offer_tools_first(void) {
    const int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (fd >= 0) {
        dprintf(fd, "500");
        close(fd);
    }
}

int main(void) {
    if (fcntl(WF_KEEPER_SOCKET, F_SETFD, FD_CLOEXEC) != 0) {
        fputs("wfkeeper runs tools for wfrun, which starts it when it is needed\n", stderr);
        return 2;
    }
    closefrom(WF_KEEPER_SOCKET + 1);
    offer_tools_first();
    sigset_t caught;
    sigemptyset(&caught);
    sigaddset(&caught, SIGCHLD);
    sigaddset(&caught, SIGHUP);
    sigaddset(&caught, SIGINT);
    sigaddset(&caught, SIGQUIT);
    sigaddset(&caught, SIGTERM);
    sigprocmask(SIG_SETMASK, &caught, NULL);
    const int signals = signalfd(-1, &caught, SFD_CLOEXEC);
    if (signals < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0)
        return 1;
    for (;;) {
        const enum event event = next_event(signals, NO_TIMEOUT);
        if (event == EVENT_QUIT || (event == EVENT_ORDER && !serve_order(signals)))
            return 0;
    }
}
