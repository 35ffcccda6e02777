#include "io/process.h"

#include "base/buf.h"
#include "io/keepers.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { CHUNK = 64 * 1024, ERRORS_KEPT = 64 * 1024, STOP_PATIENCE_MS = 30000 };
enum { INPUT, OUTPUT, ERRORS, STREAM_COUNT };

struct call {
    const struct wf_command *command;
    struct wf_str input;            /* what is still to be written */
    const struct wf_process_io *io; /* or NULL */
    struct wf_buf queued;           /* with `io`: what `input` lies in */
    bool more_to_come;
    size_t max_output;
    struct wf_wait wait;
    struct wf_keeper keeper;
    int pipes[STREAM_COUNT]; /* our ends; -1 once closed */
    struct wf_buf output, errors;
    bool stopping;
    enum wf_process_end stop_reason;
    struct wf_keeper_report report;
};

enum ending { REPORTED, NEVER_RECEIVED, KEEPER_DIED, KEEPER_STUCK };

static void close_streams(int fds[STREAM_COUNT]) {
    for (int i = 0; i < STREAM_COUNT; i++) {
        if (fds[i] >= 0)
            close(fds[i]);
        fds[i] = -1;
    }
}

static void feed(struct call *call) {
    const ssize_t written =
        call->input.len ? write(call->pipes[INPUT], call->input.ptr, call->input.len) : 0;
    if (written > 0)
        call->input = (struct wf_str){call->input.ptr + written, call->input.len - (size_t)written};
    if ((!call->input.len && !call->more_to_come) ||
        (written < 0 && errno != EAGAIN && errno != EINTR)) {
        close(call->pipes[INPUT]);
        call->pipes[INPUT] = -1;
    }
}

static bool open_streams(struct call *call, int theirs[STREAM_COUNT]) {
    for (int i = 0; i < STREAM_COUNT; i++) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) != 0)
            return false;
        call->pipes[i] = ends[i == INPUT];
        theirs[i] = ends[i != INPUT];
    }
    if (call->input.len > PIPE_BUF || call->io)
        fcntl(call->pipes[INPUT], F_SETFL, O_NONBLOCK);
    feed(call);
    return true;
}

static void stop(struct call *call, enum wf_process_end reason) {
    if (call->stopping)
        return;
    call->stopping = true;
    call->stop_reason = reason;
    call->wait = wf_wait_within((struct wf_wait){0}, STOP_PATIENCE_MS);
    wf_keeper_stop(call->keeper);
}

static void keep_last(struct wf_buf *buf, size_t kept) {
    if (buf->length > kept) {
        memmove(buf->data, buf->data + buf->length - kept, kept);
        wf_buf_truncate(buf, kept);
    }
}

/* Takes what the pipe holds now, and so never waits for whoever else may hold it open. */
static void collect(struct call *call, int stream) {
    int waiting = 0;
    if (ioctl(call->pipes[stream], FIONREAD, &waiting) != 0 || waiting <= 0)
        return;
    struct wf_buf *buf = stream == OUTPUT ? &call->output : &call->errors;
    const ssize_t got =
        read(call->pipes[stream], wf_buf_reserve(buf, (size_t)waiting), (size_t)waiting);
    buf->length += got > 0 ? (size_t)got : 0;
    buf->data[buf->length] = '\0';
    if (stream == ERRORS) {
        keep_last(buf, ERRORS_KEPT);
    } else if (call->io) {
        call->io->on_output(call->io->context, (struct wf_str){buf->data, buf->length});
        wf_buf_truncate(buf, 0);
    } else if (buf->length > call->max_output) {
        wf_buf_truncate(buf, call->max_output);
        stop(call, WF_PROCESS_OVERFLOWED);
        call->stop_reason = WF_PROCESS_OVERFLOWED;
    }
}

static enum ending read_report(struct call *call) {
    ssize_t got;
    do
        got = read(call->keeper.socket, &call->report, sizeof call->report);
    while (got < 0 && errno == EINTR);
    if (got == sizeof call->report)
        return REPORTED;
    /* A reset means that it died with bytes unread, and without a STOP those were the command. */
    return got < 0 && errno == ECONNRESET && !call->stopping && !call->io ? NEVER_RECEIVED
                                                                          : KEEPER_DIED;
}

static void take_input(struct call *call) {
    eventfd_t count;
    eventfd_read(call->io->wake_fd, &count);
    wf_buf_truncate(&call->queued, 0);
    struct wf_process_input next = {.input = &call->queued, .lock_fd = -1};
    call->io->on_wake(call->io->context, &next);
    if (next.lock_fd >= 0 && !wf_keeper_hold(call->keeper, next.lock_fd)) {
        stop(call, WF_PROCESS_CANCELLED);
        return;
    }
    call->input = (struct wf_str){call->queued.data, call->queued.length};
    call->more_to_come = !next.hang_up;
    feed(call);
}

static enum ending await_end(struct call *call) {
    for (;;) {
        const bool listens = call->more_to_come && !call->input.len && !call->stopping;
        /* The socket comes first: once it is seen to be ready, the pipes have all their bytes. */
        struct pollfd watched[] = {
            {.fd = call->keeper.socket, .events = POLLIN},
            {.fd = call->input.len ? call->pipes[INPUT] : -1, .events = POLLOUT},
            {.fd = call->pipes[OUTPUT], .events = POLLIN},
            {.fd = call->pipes[ERRORS], .events = POLLIN},
            {.fd = listens ? call->io->wake_fd : -1, .events = POLLIN},
            {.fd = wf_cancel_fd(call->wait.cancel), .events = POLLIN},
        };
        const struct pollfd *streams = watched + 1;
        poll(watched, WF_COUNT(watched), wf_wait_left_ms(call->wait));
        for (int stream = OUTPUT; stream <= ERRORS; stream++)
            if (streams[stream].revents & POLLIN)
                collect(call, stream);
        if (watched[0].revents)
            return read_report(call);
        if (streams[INPUT].revents)
            feed(call);
        if (listens && streams[STREAM_COUNT].revents)
            take_input(call);
        if (wf_cancel_raised(call->wait.cancel)) {
            stop(call, WF_PROCESS_CANCELLED);
        } else if (wf_wait_expired(call->wait)) {
            if (call->stopping)
                return KEEPER_STUCK;
            stop(call, WF_PROCESS_TIMED_OUT);
        }
    }
}

static enum wf_process_end read_ending(const struct call *call, enum ending ending,
                                       struct wf_error *err) {
    const char *program = call->command->argv[0];
    if (ending != REPORTED) {
        wf_error_set(err, WF_ERR_TOOL,
                     ending == KEEPER_STUCK ? "'%s' started a process that cannot be killed"
                                            : "the wfkeeper process that ran '%s' was killed",
                     program);
        return WF_PROCESS_LOST;
    }
    /* A command that ended by itself just before it was stopped has given a definite answer. */
    if (call->stopping &&
        (call->report.outcome == WF_KEEPER_STOPPED || call->stop_reason == WF_PROCESS_OVERFLOWED))
        return call->stop_reason;
    if (call->report.outcome == WF_KEEPER_EXITED)
        return WF_PROCESS_EXITED;
    if (call->report.outcome == WF_KEEPER_SIGNALLED)
        return WF_PROCESS_SIGNALLED;
    if (wf_keeper_explain_excess(&call->report, call->command, err))
        return WF_PROCESS_EXHAUSTED;
    wf_keeper_explain(&call->report, call->command, err);
    return WF_PROCESS_NOT_STARTED;
}

/* False when an idle keeper turned out to be dead, so that another should be tried. */
static bool try_keeper(struct wf_keepers *keepers, struct call *call, enum wf_process_end *end,
                       struct wf_error *err) {
    *end = WF_PROCESS_NOT_STARTED;
    if (!wf_wait_open(call->wait, err) || !wf_keeper_take(keepers, &call->keeper, err))
        return true;
    int theirs[STREAM_COUNT] = {-1, -1, -1};
    const bool sent =
        open_streams(call, theirs) && wf_keeper_run(call->keeper, call->command, theirs);
    const int fault = errno;
    close_streams(theirs);
    const enum ending ending = sent ? await_end(call) : NEVER_RECEIVED;
    if (ending == REPORTED)
        wf_keeper_return(keepers, call->keeper);
    else if (ending == KEEPER_STUCK)
        wf_keeper_abandon(call->keeper);
    else
        wf_keeper_discard(call->keeper, call->pipes[OUTPUT], call->pipes[ERRORS]);
    close_streams(call->pipes);
    if (ending != NEVER_RECEIVED) {
        *end = read_ending(call, ending, err);
        return true;
    }
    const struct wf_keeper_report failure = {.outcome = WF_KEEPER_NO_PROCESS,
                                             .code = sent ? ECONNRESET : fault};
    wf_keeper_explain(&failure, call->command, err);
    return call->keeper.is_new;
}

static void run(struct wf_keepers *keepers, struct wf_arena *arena, const struct call *plan,
                struct wf_process_result *result, struct wf_error *err) {
    struct call call;
    do {
        call = *plan;
        call.pipes[INPUT] = call.pipes[OUTPUT] = call.pipes[ERRORS] = -1;
    } while (!try_keeper(keepers, &call, &result->end, err));
    const bool ended = result->end == WF_PROCESS_EXITED || result->end == WF_PROCESS_SIGNALLED;
    result->code = ended ? call.report.code : 0;
    result->output = wf_buf_finish_str(&call.output, arena);
    result->errors = wf_buf_finish_str(&call.errors, arena);
    wf_buf_free(&call.queued);
}

void wf_process_run(struct wf_keepers *keepers, struct wf_arena *arena,
                    const struct wf_command *command, struct wf_str input, size_t max_output,
                    struct wf_wait wait, struct wf_process_result *result, struct wf_error *err) {
    const struct call plan = {
        .command = command, .input = input, .max_output = max_output, .wait = wait};
    run(keepers, arena, &plan, result, err);
}

void wf_process_run_interactive(struct wf_keepers *keepers, struct wf_arena *arena,
                                const struct wf_command *command, const struct wf_process_io *io,
                                struct wf_wait wait, struct wf_process_result *result,
                                struct wf_error *err) {
    const struct call plan = {.command = command, .io = io, .more_to_come = true, .wait = wait};
    run(keepers, arena, &plan, result, err);
}
