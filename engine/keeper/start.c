#include "keeper/keeper.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *search_path(char *const *env) {
    for (; *env; env++)
        if (strncmp(*env, "PATH=", 5) == 0)
            return *env + 5;
    return "/usr/local/bin:/usr/bin:/bin";
}

/* 0, or the errno that tells why not. */
static int check_program(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return errno;
    if (S_ISDIR(status.st_mode))
        return EISDIR;
    return access(path, X_OK) == 0 ? 0 : errno;
}

static int find_program(const struct wf_job *job, char path[PATH_MAX]) {
    const char *name = job->lists[WF_KEEPER_ARGV][0];
    if (!name || !*name)
        return ENOENT;
    if (strchr(name, '/'))
        return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX ? check_program(path) : ENAMETOOLONG;
    int reason = ENOENT;
    for (const char *folder = search_path(job->lists[WF_KEEPER_ENV]); *folder;) {
        const int length = (int)strcspn(folder, ":");
        /* An empty entry would mean the working folder, where a model may have written. */
        if (length && snprintf(path, PATH_MAX, "%.*s/%s", length, folder, name) < PATH_MAX) {
            const int fault = check_program(path);
            if (!fault)
                return 0;
            if (fault == EACCES && access(path, F_OK) == 0)
                reason = EACCES;
        }
        folder += length + (folder[length] == ':');
    }
    return reason;
}

/* Runs in the child, on the keeper's memory. Returns only to report a failure. */
static __attribute__((noinline)) void become_command(const struct wf_job *job,
                                                     struct wf_keeper_report *report) {
    setpgid(0, 0);
    for (int fd = WF_KEEPER_STDIN; fd <= WF_KEEPER_STDERR; fd++)
        dup2(job->fds[fd], fd);
    if (job->can_mount &&
        !wf_cover(job->lists[WF_KEEPER_CLOSED], job->lists[WF_KEEPER_OPEN], job->is_lenient)) {
        *report = (struct wf_keeper_report){.outcome = WF_KEEPER_NO_SECLUSION, .code = errno};
        return;
    }
    const char *cwd = job->lists[WF_KEEPER_CWD][0];
    if (cwd && chdir(cwd) != 0) {
        *report = (struct wf_keeper_report){.outcome = WF_KEEPER_NO_CWD, .code = errno};
        return;
    }
    char program[PATH_MAX];
    const int fault = find_program(job, program);
    if (fault) {
        *report = (struct wf_keeper_report){.outcome = WF_KEEPER_NO_PROGRAM, .code = fault};
        return;
    }
    if (!wf_job_confine(job, program, report))
        return;
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* for when the engine and the keeper die together */
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execve(program, job->lists[WF_KEEPER_ARGV], job->lists[WF_KEEPER_ENV]);
    *report = (struct wf_keeper_report){.outcome = WF_KEEPER_NO_EXEC, .code = errno};
}

pid_t wf_job_start(const struct wf_job *job, struct wf_keeper_report *report) {
    *report = (struct wf_keeper_report){.outcome = WF_KEEPER_EXITED};
    /* Safe here: the keeper has one thread and no signal handler. */
    // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    const pid_t child = vfork();
    if (child == 0) {
        become_command(job, report);
        _exit(127);
    }
    // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    if (child < 0)
        *report = (struct wf_keeper_report){.outcome = WF_KEEPER_NO_PROCESS, .code = errno};
    if (child > 0 && report->outcome != WF_KEEPER_EXITED) {
        waitpid(child, NULL, 0);
        return -1;
    }
    return child;
}
