/* An MCP server as a child process: one message to a line. A thread of its own does its I/O. */
#include "base/json.h"
#include "io/pool.h"
#include "mcp/link.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/queue.h>
#include <unistd.h>

enum {
    EXIT_GRACE_MS = 1000,
    RETIRED_EXIT_GRACE_MS = 100,
    BANNER_BYTES = 64 << 10,
    UNREAD_BYTES = 256 << 20,
};

/* Lives on its caller's stack, whose arena the thread fills under the mutex. */
struct waiter {
    const struct wf_value *id;
    struct wf_arena *arena;
    struct wf_rpc *answer;
    LIST_ENTRY(waiter) link;
};

struct child {
    struct wf_mcp_link link; /* first, so that a pointer to it leads back here */
    struct wf_keepers *keepers;
    struct wf_command command;
    struct wf_confinement confinement;
    struct wf_cancel *kill;
    int wake_fd;
    pthread_t thread;
    struct wf_arena arena;   /* the thread's, while it runs */
    struct wf_frames frames; /* likewise */
    struct wf_process_result process;

    pthread_mutex_t mutex; /* of all that follows */
    pthread_cond_t changed;
    LIST_HEAD(, waiter) waiters;
    struct wf_buf outgoing, banner;
    struct wf_str stray; /* the first line that was skipped after it had spoken; or empty */
    bool has_told_of_stray;
    size_t max_bytes;
    int new_lock_fd;
    bool holds_lock, has_spoken, hangs_up, has_ended;
    struct wf_mcp_reply fault; /* why it is of no more use; WF_MCP_ANSWERED until then */
};

static void queue(struct child *child, const struct wf_value *message) {
    wf_json_write(&child->outgoing, message);
    wf_buf_putc(&child->outgoing, '\n');
    eventfd_write(child->wake_fd, 1);
}

static void on_wake(void *context, struct wf_process_input *next) {
    struct child *child = context;
    pthread_mutex_lock(&child->mutex);
    const struct wf_buf emptied = *next->input;
    *next->input = child->outgoing;
    child->outgoing = emptied;
    next->lock_fd = child->new_lock_fd;
    next->hang_up = child->hangs_up;
    child->new_lock_fd = -1;
    pthread_mutex_unlock(&child->mutex);
}

static struct wf_error *give_up(struct child *child, struct wf_str quote) {
    child->link.is_retired = true;
    child->fault.end = WF_MCP_LOST;
    child->fault.quote = wf_string_n(&child->arena, quote)->string;
    return &child->fault.err;
}

/* A log may quote a message, but is none. `parsed` is the line's JSON, or NULL. */
static bool is_broken_message(struct wf_str line, const struct wf_value *parsed) {
    static const char mark[] = "\"jsonrpc\"";
    return parsed ? wf_get(parsed, "jsonrpc") != NULL
                  : line.ptr[0] == '{' && memmem(line.ptr, line.len, mark, strlen(mark));
}

/* Many servers greet on stdout before they start to speak the protocol, and some log there. */
static void take_other_line(struct child *child, struct wf_str line,
                            const struct wf_value *parsed) {
    if (!child->has_spoken && child->banner.length + line.len < BANNER_BYTES) {
        wf_buf_add(&child->banner, line.ptr, line.len);
        wf_buf_putc(&child->banner, '\n');
    } else if (!child->has_spoken || is_broken_message(line, parsed)) {
        struct wf_error *err = give_up(child, line);
        wf_error_set(err, WF_ERR_OUTPUT, "printed something that is not an MCP message");
        wf_error_hint(err, "a server's stdout is for JSON-RPC alone; its logs belong on stderr");
    } else if (!child->stray.len) {
        child->stray = wf_string_n(&child->arena, line)->string;
    }
}

static void take_message(struct child *child, struct wf_arena *scratch,
                         const struct wf_value *message) {
    const struct wf_rpc rpc = wf_rpc_read(message);
    child->has_spoken = true;
    if (rpc.kind == WF_RPC_REQUEST && child->outgoing.length < UNREAD_BYTES)
        queue(child, wf_rpc_decline(scratch, &rpc));
    if (rpc.method)
        return;
    /* An error with no id could only be placed when one request is open. */
    struct waiter *waiter = LIST_FIRST(&child->waiters);
    if (!rpc.id && (child->link.last_id != 1 || !waiter))
        return;
    while (waiter && rpc.id && !wf_value_equal(waiter->id, rpc.id))
        waiter = LIST_NEXT(waiter, link);
    if (waiter && !waiter->answer->kind)
        *waiter->answer = wf_rpc_read(wf_value_copy(waiter->arena, message));
}

static void on_output(void *context, struct wf_str bytes) {
    struct child *child = context;
    pthread_mutex_lock(&child->mutex);
    child->frames.max_bytes = child->max_bytes;
    struct wf_str line;
    for (enum wf_frame found;
         !child->fault.end && (found = wf_frames_next(&child->frames, &bytes, &line));) {
        struct wf_arena scratch = {0};
        struct wf_error ignored;
        const struct wf_value *message =
            found == WF_FRAME_WHOLE ? wf_json_parse_message(&scratch, line, &ignored) : NULL;
        if (found == WF_FRAME_TOO_LONG)
            wf_error_set(give_up(child, wf_str_of("")), WF_ERR_OUTPUT,
                         "printed a line of more than %s",
                         wf_format_size(&scratch, (int64_t)child->max_bytes));
        else if (wf_rpc_read(message).kind == WF_RPC_INVALID)
            take_other_line(child, line, message);
        else
            take_message(child, &scratch, message);
        wf_arena_release(&scratch);
        pthread_cond_broadcast(&child->changed);
    }
    pthread_mutex_unlock(&child->mutex);
}

static void note_end(struct child *child, const struct wf_error *cause) {
    const struct wf_process_result *process = &child->process;
    child->fault.quote_is_log = true;
    struct wf_error *err =
        give_up(child, wf_str_trim(process->errors).len ? process->errors
                                                        : wf_str_of(wf_buf_text(&child->banner)));
    if (process->end == WF_PROCESS_EXITED) {
        wf_error_set(err, WF_ERR_TOOL, "exited with code %d before it answered", process->code);
    } else if (process->end == WF_PROCESS_SIGNALLED) {
        wf_error_set(err, WF_ERR_TOOL, "was killed by signal %d (%s) before it answered",
                     process->code, strsignal(process->code));
    } else if (process->end == WF_PROCESS_CANCELLED) {
        wf_error_set(err, WF_ERR_TOOL, "was stopped");
    } else {
        *err = *cause;
        wf_error_prefix(err, "is not running: ");
    }
}

static void *run_server(void *argument) {
    struct child *child = argument;
    const struct wf_process_io io = {child, child->wake_fd, on_wake, on_output};
    struct wf_error err = {0};
    wf_process_run_interactive(child->keepers, &child->arena, &child->command, &io,
                               (struct wf_wait){child->kill, 0}, &child->process, &err);
    pthread_mutex_lock(&child->mutex);
    if (!child->fault.end)
        note_end(child, &err);
    child->has_ended = true;
    pthread_cond_broadcast(&child->changed);
    pthread_mutex_unlock(&child->mutex);
    return NULL;
}

static void explain_silence(const struct child *child, struct wf_arena *arena,
                            struct wf_mcp_reply *reply) {
    if (child->fault.end) {
        *reply = child->fault;
        reply->quote = wf_string_n(arena, reply->quote)->string;
    } else if (!child->has_spoken && child->banner.length) {
        reply->quote = wf_string(arena, child->banner.data)->string;
        wf_error_hint(&reply->err, "what it printed is not MCP; check its `command`");
    }
}

static void ask(struct wf_mcp_link *link, struct wf_arena *arena,
                const struct wf_mcp_request *request, struct wf_wait wait, struct wf_rpc *answer,
                struct wf_mcp_reply *reply) {
    struct child *child = (struct child *)link;
    struct waiter waiter = {.id = request->id, .arena = arena, .answer = answer};
    pthread_mutex_lock(&child->mutex);
    const bool is_sent = !child->fault.end && wf_wait_open(wait, &reply->err);
    if (is_sent && request->call && !child->holds_lock) {
        child->new_lock_fd = request->call->lock_fd;
        child->holds_lock = true;
    }
    if (request->max_bytes > child->max_bytes)
        child->max_bytes = request->max_bytes;
    if (is_sent)
        queue(child, wf_rpc_request(arena, request->id, request->method, request->params));
    LIST_INSERT_HEAD(&child->waiters, &waiter, link);
    while (is_sent && request->id && !answer->kind && !child->fault.end &&
           wf_wait_for(wait, &child->changed, &child->mutex, &reply->err)) {
    }
    LIST_REMOVE(&waiter, link);
    if (!answer->kind) {
        explain_silence(child, arena, reply);
        reply->end = is_sent ? WF_MCP_LOST : WF_MCP_REFUSED;
    }
    if (request->call && child->stray.len && !child->has_told_of_stray) {
        *request->call->stray_line = wf_string_n(arena, child->stray)->string;
        child->has_told_of_stray = true;
    }
    pthread_mutex_unlock(&child->mutex);
}

static const char *const *words_of(struct wf_arena *arena, const struct wf_value *list) {
    const char **words = WF_NEW_ARRAY(arena, const char *, wf_count(list) + 1);
    for (size_t i = 0; i < wf_count(list); i++)
        words[i] = wf_strdup(arena, wf_text(wf_at(list, i)));
    return words;
}

static void release(struct child *child) {
    if (child->wake_fd >= 0)
        close(child->wake_fd);
    wf_cancel_free(child->kill);
    wf_frames_free(&child->frames);
    wf_buf_free(&child->outgoing);
    wf_buf_free(&child->banner);
    wf_arena_release(&child->arena);
    pthread_cond_destroy(&child->changed);
    pthread_mutex_destroy(&child->mutex);
    free(child);
}

static struct wf_mcp_link *start(struct wf_keepers *keepers, struct wf_http *http,
                                 const struct wf_mcp_address *address, struct wf_error *err) {
    (void)http;
    struct child *child = wf_calloc(1, sizeof *child);
    struct wf_arena *arena = &child->arena;
    child->link.transport = &wf_mcp_stdio;
    child->keepers = keepers;
    child->confinement = (struct wf_confinement){words_of(arena, address->read),
                                                 words_of(arena, address->write), address->network};
    child->command = (struct wf_command){words_of(arena, address->argv),
                                         words_of(arena, address->env),
                                         wf_strdup(arena, address->cwd),
                                         -1,
                                         address->read ? &child->confinement : NULL,
                                         address->seclusion};
    child->max_bytes = BANNER_BYTES;
    child->new_lock_fd = -1;
    pthread_mutex_init(&child->mutex, NULL);
    pthread_cond_init(&child->changed, NULL);
    child->kill = wf_cancel_new();
    child->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (child->kill && child->wake_fd >= 0 && wf_thread_start(&child->thread, run_server, child))
        return &child->link;
    wf_error_set(err, WF_ERR_TOOL, "cannot be started: %s", strerror(errno));
    release(child);
    return NULL;
}

/* The end of its stdin asks it to leave; after that, its keeper makes it. */
static struct wf_str stop(struct wf_mcp_link *link, struct wf_arena *arena) {
    struct child *child = (struct child *)link;
    const struct wf_wait grace = wf_wait_within(
        (struct wf_wait){0}, link->is_retired ? RETIRED_EXIT_GRACE_MS : EXIT_GRACE_MS);
    struct wf_error ignored;
    pthread_mutex_lock(&child->mutex);
    child->hangs_up = true;
    eventfd_write(child->wake_fd, 1);
    while (!child->has_ended && wf_wait_for(grace, &child->changed, &child->mutex, &ignored)) {
    }
    pthread_mutex_unlock(&child->mutex);
    wf_cancel_raise(child->kill);
    pthread_join(child->thread, NULL);
    const struct wf_str errors = wf_string_n(arena, child->process.errors)->string;
    release(child);
    return errors;
}

const struct wf_mcp_transport wf_mcp_stdio = {start, ask, stop, true};
