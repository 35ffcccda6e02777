#include "cluster/worker.h"

#include "base/clock.h"
#include "cluster/grpc.h"
#include "io/pool.h"

#include <stdlib.h>

enum {
    HOLD_MS = 30000,
    PAUSE_MS = 500,
    BEATS_PER_TIMEOUT = 5,
    WATCH_MS = 100,
    KILL_MS = 300, /* what ending a tool takes: it must be dead when the cluster gives up on it */
};

/* The right to work on one activity, which each heartbeat renews. */
struct lease {
    const struct wf_worker *worker;
    const Temporal__Task *task;
    struct wf_cancel *cancel, *finished;
    int64_t timeout_ms, renewed_ms;
    bool cancel_requested;
};

static enum wf_grpc_end report(const struct lease *lease, struct wf_arena *arena,
                               struct wf_str json, struct wf_grpc *rpc, struct wf_error *err) {
    const struct wf_cluster *cluster = lease->worker->cluster;
    Temporal__Report *request = WF_NEW(arena, Temporal__Report);
    temporal__report__init(request);
    request->token = lease->task->token;
    request->payloads = wf_grpc_payloads(arena, json);
    request->identity = (char *)cluster->identity;
    request->space = (char *)cluster->space;
    rpc->request = &request->base;
    return wf_grpc_call(cluster, arena, rpc, err);
}

/* False when the lease is gone. */
static bool renew(struct lease *lease) {
    const int64_t sent_ms = wf_monotonic_ms();
    struct wf_arena scratch = {0};
    struct wf_error err;
    struct wf_grpc rpc = {
        "RecordActivityTaskHeartbeat", .reply_type = &temporal__heartbeat_reply__descriptor,
        .wait = {lease->finished, lease->renewed_ms + lease->timeout_ms - KILL_MS},
        .patience_ms = lease->timeout_ms};
    const bool renewed = report(lease, &scratch, wf_str_of("\"begun\""), &rpc, &err) == WF_GRPC_OK;
    if (renewed) {
        lease->renewed_ms = sent_ms;
        lease->cancel_requested |= ((const Temporal__HeartbeatReply *)rpc.reply)->cancel_requested;
    }
    if (!renewed || lease->cancel_requested)
        wf_cancel_raise(lease->cancel);
    wf_arena_release(&scratch);
    return renewed;
}

static void *keep_lease(void *argument) {
    struct lease *lease = argument;
    while (wf_sleep((struct wf_wait){lease->finished, 0}, WATCH_MS)) {
        if (wf_cancel_raised(lease->worker->abort))
            wf_cancel_raise(lease->cancel);
        if (wf_monotonic_ms() - lease->renewed_ms >= lease->timeout_ms / BEATS_PER_TIMEOUT &&
            !renew(lease))
            break;
    }
    return NULL;
}

static void work_under(struct lease *lease, struct wf_arena *arena) {
    const struct wf_worker *worker = lease->worker;
    pthread_t keeper;
    /* It may have waited in the socket of a paused worker, and been given up on since. */
    if (!renew(lease) || !wf_thread_start(&keeper, keep_lease, lease))
        return;
    bool cut_short = false;
    const struct wf_str answer = worker->handle(
        worker->context, arena, wf_grpc_json(lease->task->input), lease->cancel, &cut_short);
    wf_cancel_raise(lease->finished);
    pthread_join(keeper, NULL);
    /* Silence lets the cluster hand it to another worker, where that is safe. */
    if (cut_short && !lease->cancel_requested)
        return;
    struct wf_error err;
    struct wf_grpc rpc = {"RespondActivityTaskCompleted",
                          .reply_type = &temporal__empty__descriptor, .wait.cancel = worker->abort,
                          .patience_ms = worker->cluster->patience_ms};
    if (report(lease, arena, answer, &rpc, &err) != WF_GRPC_OK) {
        wf_error_prefix(&err, "an answer was not delivered: ");
        worker->warn(worker->context, &err);
    }
}

static void work_on(const struct wf_worker *worker, struct wf_arena *arena,
                    const Temporal__Task *task) {
    const int64_t timeout_ms = wf_grpc_ms(task->heartbeat_timeout);
    struct lease lease = {.worker = worker,
                          .task = task,
                          .cancel = wf_cancel_new(),
                          .finished = wf_cancel_new(),
                          .timeout_ms = timeout_ms ? timeout_ms : worker->cluster->heartbeat_ms,
                          .renewed_ms = wf_monotonic_ms()};
    if (lease.cancel && lease.finished)
        work_under(&lease, arena);
    wf_cancel_free(lease.cancel);
    wf_cancel_free(lease.finished);
}

/* NULL when the cluster did not answer. A poll that found nothing gives a task without a token. */
static const Temporal__Task *poll_queue(const struct wf_worker *worker, struct wf_arena *arena,
                                        const char *queue, struct wf_error *err) {
    const struct wf_wait wait = {worker->stop, 0};
    Temporal__TaskRequest request = TEMPORAL__TASK_REQUEST__INIT;
    request.space = (char *)worker->cluster->space;
    request.queue = wf_grpc_named(arena, queue);
    request.identity = (char *)worker->cluster->identity;
    struct wf_grpc rpc = {"PollActivityTaskQueue",     &request.base,
                          &temporal__task__descriptor, wait,
                          .hold_ms = HOLD_MS,          .patience_ms = PAUSE_MS};
    if (wf_grpc_call(worker->cluster, arena, &rpc, err) == WF_GRPC_OK)
        return rpc.reply;
    wf_sleep(wait, PAUSE_MS);
    return NULL;
}

static void *take_tasks(void *argument) {
    const struct wf_worker *worker = argument;
    while (!wf_cancel_raised(worker->stop)) {
        struct wf_arena arena = {0};
        struct wf_error ignored;
        const Temporal__Task *task = poll_queue(worker, &arena, worker->queue, &ignored);
        if (task && task->token.len)
            work_on(worker, &arena, task);
        wf_arena_release(&arena);
    }
    return NULL;
}

/* It also tells of each outage, once. */
static void show_presence(const struct wf_worker *worker) {
    for (bool was_up = true; !wf_cancel_raised(worker->stop);) {
        struct wf_arena arena = {0};
        struct wf_error err;
        const char *queue = wf_format(&arena, WF_PRESENCE_QUEUE, worker->queue);
        const bool is_up = poll_queue(worker, &arena, queue, &err) != NULL;
        if (was_up && !is_up && !wf_cancel_raised(worker->stop))
            worker->warn(worker->context, &err);
        was_up = is_up;
        wf_arena_release(&arena);
    }
}

bool wf_worker_run(const struct wf_worker *worker, struct wf_error *err) {
    pthread_t *threads = wf_calloc(worker->jobs, sizeof *threads);
    size_t count = 0;
    while (count < worker->jobs && wf_thread_start(&threads[count], take_tasks, (void *)worker))
        count++;
    if (count < worker->jobs)
        wf_error_set(err, WF_ERR_LIMIT, "only %zu of %zu threads could start", count, worker->jobs);
    if (count && count < worker->jobs)
        worker->warn(worker->context, err);
    if (count)
        show_presence(worker);
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
    return count > 0;
}
