#include "io/process_table.h"
#include "keeper/keeper.h"

#include <signal.h>
#include <sys/wait.h>
#include <time.h>

enum { GRACE_MS = 250, FIRST_PAUSE_MS = 5, LONGEST_PAUSE_MS = 500 };

/* False when no child changed state in that time. */
static bool await_child(int milliseconds) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    const struct timespec pause = {.tv_nsec = milliseconds * 1000000L};
    return sigtimedwait(&signals, NULL, &pause) > 0;
}

bool wf_tree_leader_ended(pid_t leader, struct wf_keeper_report *report) {
    for (;;) {
        siginfo_t child = {0};
        if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) != 0 || child.si_pid == 0)
            return false;
        if (child.si_pid == leader) {
            report->outcome = child.si_code == CLD_EXITED ? WF_KEEPER_EXITED : WF_KEEPER_SIGNALLED;
            report->code = child.si_status;
            return true;
        }
        waitpid(child.si_pid, NULL, 0);
    }
}

void wf_tree_warn(pid_t leader) {
    kill(-leader, SIGTERM);
    struct wf_keeper_report unused;
    for (int waited = 0; waited < GRACE_MS && !wf_tree_leader_ended(leader, &unused);
         waited += FIRST_PAUSE_MS)
        await_child(FIRST_PAUSE_MS);
}

static bool reap_all(void) {
    pid_t reaped;
    do
        reaped = waitpid(-1, NULL, WNOHANG | __WALL);
    while (reaped > 0);
    return reaped < 0;
}

/* Their own children become ours as they die, and are found by the next round. */
static void kill_children(void) {
    const pid_t self = getpid();
    DIR *table = opendir("/proc");
    for (struct wf_process_row row; wf_process_table_next(table, &row);) {
        if (row.parent != self)
            continue;
        if (row.group > 1 && row.group != getpgrp())
            kill(-row.group, SIGKILL);
        kill(row.pid, SIGKILL);
    }
    if (table)
        closedir(table);
}

void wf_tree_end(pid_t leader) {
    kill(-leader, SIGKILL);
    /* Walking /proc is slow, so it waits until killing the group has proved not to be enough. */
    int pause_ms = FIRST_PAUSE_MS;
    for (unsigned round = 1; !reap_all(); round++) {
        const bool quiet = !await_child(pause_ms);
        if (quiet || round % 8 == 0)
            kill_children();
        if (quiet && round > 64)
            pause_ms = LONGEST_PAUSE_MS; /* one of them cannot be killed: wait for it, cheaply */
    }
}
