/* One thread reads messages and answers the quick ones. Each call gets a thread of its own. */
#include "server/mcp_serve.h"

#include "base/file.h"
#include "base/json.h"
#include "io/cancel.h"
#include "io/pool.h"
#include "mcp/wire.h"
#include "server/log.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum {
    LARGEST_MESSAGE_BYTES = 16 << 20,
    MOST_CALLS = 256,
    CHUNK_BYTES = 64 << 10,
    LAST_CALLS_MS = 2000,
    LOOK_AGAIN_MS = 10,
    WATCH_MS = 50,
};

struct call {
    struct server *server;
    struct wf_arena arena;
    struct wf_rpc request;
    bool is_modern;
    pthread_t thread;
    int64_t steps_told;        /* under the server's `writing` */
    _Atomic(const char *) run; /* once there is one */
    atomic_bool is_answered;   /* or its client no longer listens. The run may still go on. */
    /* The reading thread's own. */
    LIST_ENTRY(call) link;
    struct wf_wait patience;
    bool is_abandoned; /* its client timed out, and got no answer with the run's id */
    /* Under the server's `mutex`. */
    struct wf_owned_run *owned;
    bool is_cancelled, is_interrupted, is_done;
};

struct server {
    const struct wf_mcp_service *service;
    int output;
    pthread_mutex_t writing, mutex;
    atomic_bool is_unheard;
    LIST_HEAD(, call) calls; /* the reading thread's own */
    size_t call_count;
};

static void write_line(struct server *server, const struct wf_value *message) {
    struct wf_buf line = {0};
    wf_json_write(&line, message);
    wf_buf_putc(&line, '\n');
    if (!wf_fd_write(server->output, (struct wf_str){line.data, line.length}))
        server->is_unheard = true;
    wf_buf_free(&line);
}

static void send(struct server *server, const struct wf_value *message) {
    pthread_mutex_lock(&server->writing);
    write_line(server, message);
    pthread_mutex_unlock(&server->writing);
}

static const struct wf_value *answer_in(struct wf_arena *arena, const struct call *call,
                                        const struct wf_value *result) {
    if (call->is_modern) {
        result = wf_with(arena, result, "resultType", wf_string(arena, "complete"));
        result = wf_with(arena, result, "_meta",
                         WF_OBJECT_OF(arena, {WF_MCP_META("serverInfo"), wf_mcp_identity(arena)}));
    }
    return wf_rpc_result(arena, call->request.id, result);
}

static const struct wf_value *answer(struct call *call, const struct wf_value *result) {
    return answer_in(&call->arena, call, result);
}

static const struct wf_value *refuse(struct call *call, enum wf_rpc_code code,
                                     const char *message) {
    return wf_rpc_error(&call->arena, call->request.id, code, message, NULL);
}

static void tell_progress(void *context, const struct wf_event *event) {
    struct call *call = context;
    const struct wf_value *token = wf_get(wf_get(call->request.body, "_meta"), "progressToken");
    const bool starts = event->type == WF_EVENT_RUN_STARTED;
    if ((!starts && event->type != WF_EVENT_STEP_FINISHED) || wf_is_nothing(token))
        return;
    struct wf_arena scratch = {0};
    pthread_mutex_lock(&call->server->writing);
    const struct wf_value *params = WF_OBJECT_OF(
        &scratch, {"progressToken", token}, {"progress", wf_int(&scratch, ++call->steps_told)},
        {"message",
         starts ? wf_stringf(&scratch, "run %s", call->run)
                : wf_stringf(&scratch, "%s: %s", event->step, wf_get_text(event->data, "status"))});
    if (!call->is_answered)
        write_line(call->server, wf_rpc_request(&scratch, NULL, "notifications/progress", params));
    pthread_mutex_unlock(&call->server->writing);
    wf_arena_release(&scratch);
}

/* Lets the reading thread interrupt the run, or no longer. Returns whether it is cancelled. */
static bool expose(struct call *call, struct wf_owned_run *owned) {
    pthread_mutex_lock(&call->server->mutex);
    call->owned = owned;
    if (owned && call->is_interrupted)
        wf_owned_interrupt(owned);
    const bool is_cancelled = call->is_cancelled;
    pthread_mutex_unlock(&call->server->mutex);
    return is_cancelled;
}

static void execute(struct call *call, struct wf_mcp_job *job) {
    const struct wf_mcp_service *service = job->service;
    const struct wf_observer observer = {tell_progress, call};
    enum wf_run_status status;
    struct wf_error err;
    expose(call, job->owned);
    bool ok = wf_owned_execute(job->owned, &observer, &status, &err);
    while (ok && status == WF_RUN_WAITING &&
           ((wf_owned_wakes_soon(job->owned) && wf_owned_sleep(job->owned)) ||
            wf_owned_await_turn(job->owned, NULL, NULL)))
        ok = wf_owned_execute(job->owned, &observer, &status, &err);
    wf_mcp_job_report(job, ok ? NULL : &err);
    const bool is_cancelled = expose(call, NULL);
    wf_owned_close(job->owned);
    if (ok && is_cancelled && (status == WF_RUN_INTERRUPTED || status == WF_RUN_WAITING))
        ok = wf_app_cancel(service->app,
                           &(struct wf_cancel_request){.tenant = service->tenant, .run = job->run},
                           &status, &err);
    if (!ok)
        wf_server_log(&err, "run %s", job->run);
}

static bool is_interrupted(struct call *call) {
    pthread_mutex_lock(&call->server->mutex);
    const bool interrupted = call->is_interrupted;
    pthread_mutex_unlock(&call->server->mutex);
    return interrupted;
}

/* Waits for a run that another call is executing. */
static void watch(struct call *call, struct wf_mcp_job *job) {
    const struct wf_mcp_service *service = job->service;
    enum wf_run_status status;
    struct wf_error ignored;
    while (!call->is_answered && !is_interrupted(call) &&
           wf_app_status(service->app, service->tenant, job->run, &status, &ignored) &&
           status == WF_RUN_RUNNING)
        wf_sleep((struct wf_wait){0}, WATCH_MS);
    wf_mcp_job_report(job, NULL);
}

static void *work(void *argument) {
    struct call *call = argument;
    struct wf_mcp_job job = {
        .service = call->server->service, .arena = &call->arena, .run = call->run};
    wf_mcp_job_begin(&job, call->request.body);
    if (job.owned || job.is_running)
        call->run = job.run;
    if (job.owned)
        execute(call, &job);
    else if (job.is_running)
        watch(call, &job);
    if (!atomic_exchange(&call->is_answered, true))
        send(call->server, answer(call, job.result));
    pthread_mutex_lock(&call->server->mutex);
    call->is_done = true;
    pthread_mutex_unlock(&call->server->mutex);
    return NULL;
}

static void free_call(struct call *call) {
    wf_arena_release(&call->arena);
    free(call);
}

static void reap(struct server *server) {
    pthread_mutex_lock(&server->mutex);
    for (struct call *call = LIST_FIRST(&server->calls), *next; call; call = next) {
        next = LIST_NEXT(call, link);
        if (!call->is_done)
            continue;
        pthread_join(call->thread, NULL);
        LIST_REMOVE(call, link);
        server->call_count--;
        free_call(call);
    }
    pthread_mutex_unlock(&server->mutex);
}

/* With an `id`, cancels that call for good; without one, interrupts all. */
static void stop_calls(struct server *server, const struct wf_value *id) {
    pthread_mutex_lock(&server->mutex);
    for (struct call *call = LIST_FIRST(&server->calls); call; call = LIST_NEXT(call, link)) {
        if (id && (call->is_answered || !wf_value_equal(call->request.id, id)))
            continue;
        call->is_cancelled |= id != NULL;
        if (id)
            call->is_answered = true;
        call->is_interrupted = true;
        if (call->owned)
            wf_owned_interrupt(call->owned);
    }
    pthread_mutex_unlock(&server->mutex);
}

/* A client that runs out of time cancels too, though nobody wants the work stopped. */
static void take_cancel(struct server *server, const struct wf_value *params) {
    const struct wf_value *id = wf_or_null(wf_get(params, "requestId"));
    const char *reason = wf_get_text(params, "reason");
    if (!reason || !(strcasestr(reason, "timed out") || strcasestr(reason, "timeout"))) {
        stop_calls(server, id);
        return;
    }
    for (struct call *call = LIST_FIRST(&server->calls); call; call = LIST_NEXT(call, link))
        if (wf_value_equal(call->request.id, id) && !atomic_exchange(&call->is_answered, true))
            call->is_abandoned = true;
}

/* Tells each client that is about to give up which run to ask for. */
static void answer_slow_calls(struct server *server) {
    for (struct call *call = LIST_FIRST(&server->calls); call; call = LIST_NEXT(call, link)) {
        if (!call->run || !wf_wait_expired(call->patience) ||
            atomic_exchange(&call->is_answered, true))
            continue;
        struct wf_arena scratch = {0};
        send(server, answer_in(&scratch, call, wf_mcp_still_running(&scratch, call->run)));
        wf_arena_release(&scratch);
    }
}

static bool asks_the_same(const struct call *a, const struct call *b, const char *key) {
    return wf_value_equal(wf_or_null(wf_get(a->request.body, key)),
                          wf_or_null(wf_get(b->request.body, key)));
}

/* A model whose call timed out makes it again, and means the run that is still under way. */
static void take_over_abandoned_run(struct call *call) {
    for (struct call *old = LIST_FIRST(&call->server->calls); old; old = LIST_NEXT(old, link)) {
        if (old->is_abandoned && old->run && asks_the_same(old, call, "name") &&
            asks_the_same(old, call, "arguments")) {
            call->run = wf_strdup(&call->arena, old->run);
            old->is_abandoned = false;
            return;
        }
    }
}

/* Each method gives the message to send, or NULL once a thread owns the call. */
static const struct wf_value *call_tool(struct call *call) {
    struct server *server = call->server;
    const char *name = wf_get_text(call->request.body, "name");
    if (!wf_mcp_has_tool(server->service, name))
        return refuse(call, WF_RPC_BAD_PARAMS,
                      wf_format(&call->arena, "there is no tool '%s'",
                                wf_text_clip(&call->arena, name ? name : "", 200)));
    reap(server);
    /* A program that sends a key sets its own timeout, and comes back to the run by that key. */
    if (!wf_get(wf_get(call->request.body, "_meta"), WF_MCP_IDEMPOTENCY_KEY)) {
        call->patience = wf_wait_within(call->patience, server->service->answer_within_ms);
        take_over_abandoned_run(call);
    }
    if (server->call_count < MOST_CALLS && wf_thread_start(&call->thread, work, call)) {
        LIST_INSERT_HEAD(&server->calls, call, link);
        server->call_count++;
        return NULL;
    }
    struct wf_error err;
    wf_error_set(&err, WF_ERR_LIMIT, "%zu calls are under way, so this one was not started",
                 server->call_count);
    wf_error_hint(&err, "call again once some have ended");
    return answer(call, wf_mcp_refusal(&call->arena, &err));
}

static const struct wf_value *uncached(struct call *call, const struct wf_value *result) {
    struct wf_arena *arena = &call->arena;
    if (call->is_modern) {
        result = wf_with(arena, result, "ttlMs", wf_int(arena, 0));
        result = wf_with(arena, result, "cacheScope", wf_string(arena, "private"));
    }
    return answer(call, result);
}

static const struct wf_value *list_tools(struct call *call) {
    struct wf_arena *arena = &call->arena;
    return uncached(call,
                    WF_OBJECT_OF(arena, {"tools", wf_mcp_tools(arena, call->server->service)}));
}

static const struct wf_value *capabilities(struct wf_arena *arena) {
    return WF_OBJECT_OF(arena, {"tools", wf_empty_object()});
}

static const struct wf_value *modern_versions(struct wf_arena *arena) {
    return WF_LIST_OF(arena, wf_string(arena, WF_MCP_MODERN_VERSION));
}

static const struct wf_value *discover(struct call *call) {
    struct wf_arena *arena = &call->arena;
    if (!call->is_modern)
        return refuse(call, WF_RPC_BAD_PARAMS, "`_meta` lacks " WF_MCP_META("protocolVersion"));
    return uncached(call, WF_OBJECT_OF(arena, {"supportedVersions", modern_versions(arena)},
                                       {"capabilities", capabilities(arena)}));
}

static const struct wf_value *initialize(struct call *call) {
    struct wf_arena *arena = &call->arena;
    const char *wanted = wf_get_text(call->request.body, "protocolVersion");
    const char *version = wf_mcp_is_legacy_version(wanted) ? wanted : WF_MCP_LEGACY_VERSION;
    return answer(call, WF_OBJECT_OF(arena, {"protocolVersion", wf_string(arena, version)},
                                     {"capabilities", capabilities(arena)},
                                     {"serverInfo", wf_mcp_identity(arena)}));
}

static const struct wf_value *take_request(struct call *call) {
    static const struct {
        const char *name;
        const struct wf_value *(*take)(struct call *call);
    } methods[] = {{"server/discover", discover},
                   {"initialize", initialize},
                   {"tools/list", list_tools},
                   {"tools/call", call_tool}};
    struct wf_arena *arena = &call->arena;
    const struct wf_value *meta = wf_get(call->request.body, "_meta");
    const struct wf_value *version = wf_get(meta, WF_MCP_META("protocolVersion"));
    call->is_modern = version != NULL;
    if (version && !wf_text_equal(wf_text(version), WF_MCP_MODERN_VERSION))
        return wf_rpc_error(
            arena, call->request.id, WF_RPC_BAD_VERSION, "wfrun does not speak that version of MCP",
            WF_OBJECT_OF(arena, {"supported", modern_versions(arena)}, {"requested", version}));
    if (version && !wf_is(wf_get(meta, WF_MCP_META("clientCapabilities")), WF_OBJECT))
        return refuse(call, WF_RPC_BAD_PARAMS, "`_meta` lacks " WF_MCP_META("clientCapabilities"));
    for (size_t i = 0; i < WF_COUNT(methods); i++)
        if (wf_text_equal(methods[i].name, call->request.method))
            return methods[i].take(call);
    return wf_rpc_decline(arena, &call->request);
}

/* `line` is NULL for one that is too long. */
static void take_line(struct server *server, const struct wf_str *line) {
    struct call *call = wf_calloc(1, sizeof *call);
    struct wf_error err;
    wf_error_set(&err, WF_ERR_INPUT, "a message may have at most 16 MiB");
    const struct wf_value *message = line ? wf_json_parse_message(&call->arena, *line, &err) : NULL;
    const struct wf_value *reply = NULL;
    call->server = server;
    call->request = wf_rpc_read(message);
    const struct wf_rpc *rpc = &call->request;
    if (!message) {
        reply = refuse(call, WF_RPC_NOT_JSON, err.message);
    } else if (rpc->kind == WF_RPC_INVALID) {
        reply = refuse(call, WF_RPC_BAD_REQUEST, "this is not one JSON-RPC 2.0 message");
    } else if (rpc->kind == WF_RPC_REQUEST) {
        reply = take_request(call);
        if (!reply)
            return;
    } else if (wf_text_equal(rpc->method, "notifications/cancelled")) {
        take_cancel(server, rpc->body);
    }
    if (reply)
        send(server, reply);
    free_call(call);
}

/* False at the end of the input, whose last line needs no newline. */
static bool read_more(struct server *server, int input, struct wf_frames *frames) {
    char chunk[CHUNK_BYTES];
    const ssize_t got = read(input, chunk, sizeof chunk);
    if (got < 0 && (errno == EINTR || errno == EAGAIN))
        return true;
    struct wf_str bytes = got > 0 ? (struct wf_str){chunk, (size_t)got} : wf_str_of("\n"), line;
    for (enum wf_frame found; (found = wf_frames_next(frames, &bytes, &line));)
        take_line(server, found == WF_FRAME_WHOLE ? &line : NULL);
    return got > 0;
}

bool wf_mcp_serve(const struct wf_mcp_service *service, int input, int output, int signals) {
    struct server server = {.service = service, .output = output};
    struct wf_frames frames = {.max_bytes = LARGEST_MESSAGE_BYTES};
    pthread_mutex_init(&server.writing, NULL);
    pthread_mutex_init(&server.mutex, NULL);
    struct wf_wait last_calls = {0};
    bool is_open = true, was_signalled = false;
    while (is_open || server.call_count) {
        struct pollfd watched[] = {{.fd = signals, .events = POLLIN},
                                   {.fd = is_open ? input : -1, .events = POLLIN}};
        poll(watched, WF_COUNT(watched), server.call_count ? LOOK_AGAIN_MS : -1);
        struct signalfd_siginfo received;
        const bool is_signalled =
            watched[0].revents && read(signals, &received, sizeof received) > 0;
        if (is_signalled || wf_wait_expired(last_calls)) {
            stop_calls(&server, NULL);
            last_calls.deadline_ms = 0;
            was_signalled |= is_signalled;
            is_open = false;
        } else if (is_open && (server.is_unheard ||
                               (watched[1].revents && !read_more(&server, input, &frames)))) {
            last_calls = wf_wait_within(last_calls, LAST_CALLS_MS);
            is_open = false;
        }
        reap(&server);
        answer_slow_calls(&server);
    }
    wf_frames_free(&frames);
    pthread_mutex_destroy(&server.writing);
    pthread_mutex_destroy(&server.mutex);
    return !was_signalled;
}
