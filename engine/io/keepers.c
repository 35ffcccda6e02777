#include "io/keepers.h"

#include "base/buf.h"
#include "io/process_table.h"

#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum { MAX_IDLE = 128, KILL_ROUNDS = 200, KILL_PAUSE_MS = 5 };

struct wf_keepers {
    pthread_mutex_t lock;
    struct wf_keeper idle[MAX_IDLE];
    size_t idle_count;
    char path[];
};

struct wf_keepers *wf_keepers_new(const char *keeper_path) {
    const size_t size = strlen(keeper_path) + 1;
    struct wf_keepers *keepers = wf_calloc(1, sizeof *keepers + size);
    pthread_mutex_init(&keepers->lock, NULL);
    memcpy(keepers->path, keeper_path, size);
    return keepers;
}

static void reap(pid_t pid) {
    while (waitpid(pid, NULL, 0) < 0 && errno == EINTR) {
    }
}

void wf_keepers_free(struct wf_keepers *keepers) {
    if (!keepers)
        return;
    for (size_t i = 0; i < keepers->idle_count; i++)
        close(keepers->idle[i].socket);
    for (size_t i = 0; i < keepers->idle_count; i++)
        reap(keepers->idle[i].pid);
    pthread_mutex_destroy(&keepers->lock);
    free(keepers);
}

/* 0 or an errno. Its own session keeps a terminal's Ctrl-C away from it and from the tools. */
static int spawn(const char *path, int socket, pid_t *pid) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, socket, WF_KEEPER_SOCKET);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDWR, 0);
    posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, STDERR_FILENO);
    sigset_t all;
    memset(&all, 0xFF, sizeof all); /* sigfillset leaves out two, which would then be ignored */
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);
    char *const argv[] = {"wfkeeper", NULL}, *const env[] = {NULL};
    const int fault = posix_spawn(pid, path, &actions, &attributes, argv, env);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return fault;
}

bool wf_keeper_take(struct wf_keepers *keepers, struct wf_keeper *keeper, struct wf_error *err) {
    pthread_mutex_lock(&keepers->lock);
    const bool found = keepers->idle_count > 0;
    if (found)
        *keeper = keepers->idle[--keepers->idle_count];
    pthread_mutex_unlock(&keepers->lock);
    if (found)
        return true;

    int ends[2];
    int fault = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? 0 : errno;
    if (!fault) {
        *keeper = (struct wf_keeper){.socket = ends[0], .is_new = true};
        fault = spawn(keepers->path, ends[1], &keeper->pid);
        close(ends[1]);
        if (!fault)
            return true;
        close(ends[0]);
    }
    wf_error_set(err, WF_ERR_TOOL, "cannot start '%s', which runs tools: %s", keepers->path,
                 strerror(fault));
    wf_error_hint(err, fault == ENOENT || fault == EACCES
                           ? "wfkeeper belongs beside wfrun; `make` builds both"
                           : "lower --jobs, or raise the limits that `ulimit -a` shows");
    return false;
}

void wf_keeper_return(struct wf_keepers *keepers, struct wf_keeper keeper) {
    keeper.is_new = false;
    pthread_mutex_lock(&keepers->lock);
    const bool has_room = keepers->idle_count < MAX_IDLE;
    if (has_room)
        keepers->idle[keepers->idle_count++] = keeper;
    pthread_mutex_unlock(&keepers->lock);
    if (!has_room) {
        close(keeper.socket);
        reap(keeper.pid);
    }
}

static bool writes_to(pid_t pid, int its_fd, int our_pipe) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", pid, its_fd);
    struct stat theirs, ours;
    return fstat(our_pipe, &ours) == 0 && stat(path, &theirs) == 0 &&
           theirs.st_dev == ours.st_dev && theirs.st_ino == ours.st_ino;
}

/* The tree has lost its root, so its members are known by their session or by their output. */
static bool kill_orphans(pid_t session, int output_pipe, int errors_pipe) {
    bool found = false;
    DIR *table = opendir("/proc");
    for (struct wf_process_row row; wf_process_table_next(table, &row);) {
        if (row.is_zombie || row.pid == getpid())
            continue;
        if (row.session == session || writes_to(row.pid, STDOUT_FILENO, output_pipe) ||
            writes_to(row.pid, STDERR_FILENO, errors_pipe))
            found |= kill(row.pid, SIGKILL) == 0;
    }
    if (table)
        closedir(table);
    return found;
}

void wf_keeper_discard(struct wf_keeper keeper, int output_pipe, int errors_pipe) {
    close(keeper.socket);
    /* Until the keeper is reaped, no stranger can have its id as a session. */
    for (int i = 0; i < KILL_ROUNDS && kill_orphans(keeper.pid, output_pipe, errors_pipe); i++)
        wf_sleep((struct wf_wait){0}, KILL_PAUSE_MS);
    reap(keeper.pid);
}

void wf_keeper_abandon(struct wf_keeper keeper) { close(keeper.socket); }

static bool send_all(int socket, struct msghdr *message) {
    struct iovec *rest = message->msg_iov;
    while (rest->iov_len) {
        const ssize_t sent = sendmsg(socket, message, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        if (sent > 0) {
            *rest = (struct iovec){(char *)rest->iov_base + sent, rest->iov_len - (size_t)sent};
            message->msg_control = NULL;
            message->msg_controllen = 0;
        }
    }
    return true;
}

static bool send_with(int socket, struct iovec bytes, const int *fds, size_t fd_count) {
    assert(fd_count <= WF_KEEPER_FD_COUNT);
    const size_t fds_size = fd_count * sizeof *fds;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(WF_KEEPER_FD_COUNT * sizeof *fds)] = {0};
    struct msghdr message = {.msg_iov = &bytes,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = CMSG_SPACE(fds_size)};
    struct cmsghdr *rights = (struct cmsghdr *)control;
    rights->cmsg_len = CMSG_LEN(fds_size);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(rights), fds, fds_size);
    return send_all(socket, &message);
}

bool wf_keeper_run(struct wf_keeper keeper, const struct wf_command *command,
                   const int streams[3]) {
    const struct wf_confinement *confinement = command->confinement;
    const struct wf_seclusion seclusion =
        command->seclusion ? *command->seclusion : (struct wf_seclusion){0};
    const char *const *const lists[WF_KEEPER_LIST_COUNT] = {
        [WF_KEEPER_CWD] = (const char *const[]){command->cwd, NULL},
        [WF_KEEPER_ARGV] = command->argv,
        [WF_KEEPER_ENV] = command->env,
        [WF_KEEPER_READ] = confinement ? confinement->read : NULL,
        [WF_KEEPER_WRITE] = confinement ? confinement->write : NULL,
        [WF_KEEPER_CLOSED] = seclusion.closed,
        [WF_KEEPER_OPEN] = seclusion.open,
    };
    struct wf_keeper_order order = {.verb = WF_KEEPER_RUN,
                                    .confined = confinement != NULL,
                                    .offline = confinement && !confinement->network,
                                    .secluded = command->seclusion != NULL,
                                    .spares_disk = seclusion.spares_disk,
                                    .is_lenient = seclusion.is_lenient,
                                    .max_memory = seclusion.max_memory};
    struct wf_buf bytes = {0};
    wf_buf_add(&bytes, &order, sizeof order);
    for (int list = 0; list < WF_KEEPER_LIST_COUNT; list++)
        for (const char *const *text = lists[list]; text && *text; text++, order.counts[list]++)
            wf_buf_add(&bytes, *text, strlen(*text) + 1);
    order.size = bytes.length - sizeof order;
    memcpy(bytes.data, &order, sizeof order);

    const int fds[WF_KEEPER_FD_COUNT] = {streams[0], streams[1], streams[2], command->lock_fd};
    const bool sent = send_with(keeper.socket, (struct iovec){bytes.data, bytes.length}, fds,
                                WF_COUNT(fds) - (command->lock_fd < 0));
    wf_buf_free(&bytes);
    return sent;
}

void wf_keeper_stop(struct wf_keeper keeper) {
    struct wf_keeper_order order = {.verb = WF_KEEPER_STOP};
    struct msghdr message = {.msg_iov = &(struct iovec){&order, sizeof order}, .msg_iovlen = 1};
    send_all(keeper.socket, &message);
}

bool wf_keeper_hold(struct wf_keeper keeper, int lock_fd) {
    struct wf_keeper_order order = {.verb = WF_KEEPER_HOLD};
    return send_with(keeper.socket, (struct iovec){&order, sizeof order}, &lock_fd, 1);
}

bool wf_keeper_explain_excess(const struct wf_keeper_report *report,
                              const struct wf_command *command, struct wf_error *err) {
    struct wf_arena scratch = {0};
    switch (report->outcome) {
    case WF_KEEPER_TOO_MANY_PROCESSES:
        wf_error_set(err, WF_ERR_LIMIT, "it was ended for having more than %d processes at once",
                     WF_KEEPER_MOST_PROCESSES);
        return true;
    case WF_KEEPER_TOO_MUCH_MEMORY:
        wf_error_set(err, WF_ERR_LIMIT, "it was ended for taking more than %s of memory",
                     wf_format_size(&scratch, command->seclusion->max_memory));
        wf_error_hint(err, "the server's --max-tool-memory sets the limit");
        wf_arena_release(&scratch);
        return true;
    case WF_KEEPER_TOO_MUCH_DISK:
        wf_error_set(err, WF_ERR_LIMIT, "it was ended before it could fill the state's disk");
        wf_error_hint(err, "the operator can make room with `wfrun gc`");
        return true;
    default:
        return false;
    }
}

static void explain_program(int fault, const char *program, struct wf_error *err) {
    const bool searched = !strchr(program, '/');
    if (fault == ENOENT) {
        wf_error_set(err, WF_ERR_TOOL, searched ? "not found on the PATH" : "no such file");
        if (strchr(program, ' '))
            wf_error_hint(err, "`command` takes each argument as an item of its own; "
                               "for a line of shell, use `shell`");
        else if (searched)
            wf_error_hint(err, "install it, or give its path, as in ./%s", program);
    } else if (fault == EACCES) {
        wf_error_set(err, WF_ERR_TOOL, "it is not executable");
        wf_error_hint(err, "allow that with `chmod +x`, or put its interpreter first in `command`");
    }
}

static void explain_exec(int fault, const struct wf_command *command, struct wf_error *err) {
    if (fault == E2BIG) {
        wf_error_set(err, WF_ERR_TOOL, "its arguments or environment are too long for the system");
        wf_error_hint(err,
                      "set the toolspec's `stdin` to ${{ params }}, and read large values there");
    } else if (fault == ENOEXEC) {
        wf_error_set(err, WF_ERR_TOOL, "it is not a program for this system, and has no #! line");
        wf_error_hint(err, "a script's very first bytes must be a line such as #!/bin/sh");
    } else if (fault == ENOENT) {
        wf_error_set(err, WF_ERR_TOOL, "the interpreter that its #! line names is missing");
        wf_error_hint(err, "check that line, and that the file has no Windows (CRLF) line endings");
    } else if (fault == EACCES && command->confinement) {
        wf_error_hint(err, "add the folder of its interpreter to `sandbox.read`");
    }
}

void wf_keeper_explain(const struct wf_keeper_report *report, const struct wf_command *command,
                       struct wf_error *err) {
    const char *program = command->argv[0] ? command->argv[0] : "";
    const char *reason = strerror(report->code);
    wf_error_set(err, WF_ERR_TOOL, "%s", reason);
    switch (report->outcome) {
    case WF_KEEPER_NO_PROGRAM:
        explain_program(report->code, program, err);
        break;
    case WF_KEEPER_NO_EXEC:
        explain_exec(report->code, command, err);
        break;
    case WF_KEEPER_NO_CWD:
        wf_error_prefix(err, "cannot enter the folder '%s': ", command->cwd);
        break;
    case WF_KEEPER_NO_LANDLOCK:
        wf_error_prefix(err, "this system cannot confine its files with Landlock: ");
        wf_error_hint(err, "`sandbox` needs Linux 6.2 or later, with Landlock turned on");
        break;
    case WF_KEEPER_NO_NAMESPACE:
        wf_error_prefix(err, "this system cannot give it a network namespace: ");
        wf_error_hint(err,
                      "allow unprivileged user namespaces, or set `network: true` in `sandbox`");
        break;
    case WF_KEEPER_NO_SECLUSION:
        wf_error_prefix(err, "this system cannot close paths to it: ");
        wf_error_hint(err, "that needs Linux 6.2 or later, with Landlock turned on");
        break;
    case WF_KEEPER_NO_READ_PATH:
    case WF_KEEPER_NO_WRITE_PATH: {
        const bool reads = report->outcome == WF_KEEPER_NO_READ_PATH;
        const struct wf_confinement *paths = command->confinement;
        wf_error_prefix(err, "cannot open '%s' of `sandbox.%s`: ",
                        (reads ? paths->read : paths->write)[report->path],
                        reads ? "read" : "write");
        wf_error_hint(err, "each path must exist before the call; for a new file, name its folder");
        break;
    }
    default:
        wf_error_hint(err, "lower --jobs, or raise the limits that `ulimit -a` shows");
    }
    wf_error_prefix(err, "cannot start '%s': ", program);
}
