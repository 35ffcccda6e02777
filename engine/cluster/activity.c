#include "cluster/activity.h"

#include "base/clock.h"
#include "cluster/grpc.h"

enum { REUSE_REJECT_DUPLICATE = 3, CONFLICT_USE_EXISTING = 2 };
enum { STATE_SCHEDULED = 1, QUEUE_OF_ACTIVITIES = 2 };
enum {
    MOST_TRIES = 5,
    RETRY_PAUSE_MS = 100,
    SHORTEST_HOLD_MS = 3000,
    LONGEST_HOLD_MS = 30000,
    POLLER_FRESH_MS = 90000,
};
/* Temporal wants a bound. The worker keeps the call's own timeout, and heartbeats find a loss. */
#define LONGEST_CALL_MS (INT64_C(365) * 24 * 60 * 60 * 1000)

/* The wait for one activity's outcome. */
struct waiter {
    const struct wf_cluster *cluster;
    const struct wf_activity *activity;
    struct wf_arena *arena;
    struct wf_error *err;
    struct wf_wait wait; /* of each request: it changes as the activity is stopped and cancelled */
    bool stopped, cancelled, has_no_worker;
};

static enum wf_grpc_end ask(const struct waiter *waiter, struct wf_grpc *rpc) {
    rpc->wait = waiter->wait;
    rpc->patience_ms = waiter->cluster->patience_ms;
    return wf_grpc_call(waiter->cluster, waiter->arena, rpc, waiter->err);
}

/* To rejoin is to start the id again, as a blank that lapses at once. The cluster keeps whichever
 * start came first, so one of a killed process that is still on its way can no longer land. */
static enum wf_grpc_end start(const struct waiter *waiter) {
    const struct wf_activity *activity = waiter->activity;
    struct wf_arena *arena = waiter->arena;
    Temporal__RetryPolicy retry = TEMPORAL__RETRY_POLICY__INIT;
    retry.initial_interval = wf_grpc_time(arena, RETRY_PAUSE_MS);
    retry.maximum_attempts = activity->repeatable ? MOST_TRIES : 1;
    Temporal__StartRequest request = TEMPORAL__START_REQUEST__INIT;
    request.space = (char *)waiter->cluster->space;
    request.identity = (char *)waiter->cluster->identity;
    request.activity_id = (char *)activity->id;
    request.request_id = (char *)wf_random_hex(arena, 32);
    request.type = wf_grpc_named(arena, activity->name);
    request.queue = wf_grpc_named(arena, activity->queue);
    request.start_to_close_timeout = wf_grpc_time(arena, LONGEST_CALL_MS);
    request.heartbeat_timeout = wf_grpc_time(arena, waiter->cluster->heartbeat_ms);
    request.retry_policy = &retry;
    if (activity->input.ptr) {
        request.input = wf_grpc_payloads(arena, activity->input);
    } else {
        request.queue->name = wf_format(arena, "%s.wfrun-blanks", activity->queue);
        request.schedule_to_start_timeout = wf_grpc_time(arena, 1);
        retry.maximum_attempts = 1;
    }
    request.id_reuse_policy = REUSE_REJECT_DUPLICATE;
    request.id_conflict_policy = CONFLICT_USE_EXISTING;
    return ask(waiter, &(struct wf_grpc){"StartActivityExecution", &request.base,
                                         .reply_type = &temporal__empty__descriptor});
}

/* NULL when the cluster does not tell. */
static const Temporal__ActivityInfo *describe(const struct waiter *waiter) {
    Temporal__DescribeRequest request = TEMPORAL__DESCRIBE_REQUEST__INIT;
    request.space = (char *)waiter->cluster->space;
    request.activity_id = (char *)waiter->activity->id;
    request.include_heartbeat_details = true;
    struct wf_grpc rpc = {"DescribeActivityExecution", &request.base,
                          .reply_type = &temporal__describe_reply__descriptor};
    return ask(waiter, &rpc) == WF_GRPC_OK ? ((const Temporal__DescribeReply *)rpc.reply)->info
                                           : NULL;
}

static bool is_queued(const struct waiter *waiter) {
    const Temporal__ActivityInfo *info = describe(waiter);
    return info && info->run_state == STATE_SCHEDULED;
}

int64_t wf_count_workers(const struct wf_cluster *cluster, struct wf_arena *arena,
                         const char *queue, struct wf_wait wait, struct wf_error *err) {
    Temporal__QueueRequest request = TEMPORAL__QUEUE_REQUEST__INIT;
    request.space = (char *)cluster->space;
    request.queue = wf_grpc_named(arena, wf_format(arena, WF_PRESENCE_QUEUE, queue));
    request.type = QUEUE_OF_ACTIVITIES;
    struct wf_grpc rpc = {"DescribeTaskQueue", &request.base, &temporal__queue_reply__descriptor,
                          wait, .patience_ms = cluster->patience_ms};
    if (wf_grpc_call(cluster, arena, &rpc, err) != WF_GRPC_OK)
        return -1;
    const Temporal__QueueReply *reply = rpc.reply;
    int64_t count = 0;
    for (size_t i = 0; i < reply->n_pollers; i++)
        count += wf_wall_ms() - wf_grpc_ms(reply->pollers[i]->last_access) < POLLER_FRESH_MS;
    return count;
}

static bool nobody_polls(const struct waiter *waiter) {
    return wf_count_workers(waiter->cluster, waiter->arena, waiter->activity->queue, waiter->wait,
                            waiter->err) == 0;
}

/* Its worker hears of it at the next heartbeat, or else is soon found to be lost. */
static void allow_time_to_end(struct waiter *waiter) {
    waiter->wait =
        wf_wait_within((struct wf_wait){0}, waiter->cluster->heartbeat_ms + SHORTEST_HOLD_MS);
}

static void cancel(struct waiter *waiter) {
    waiter->stopped = waiter->cancelled = true;
    allow_time_to_end(waiter);
    Temporal__CancelRequest request = TEMPORAL__CANCEL_REQUEST__INIT;
    request.space = (char *)waiter->cluster->space;
    request.identity = (char *)waiter->cluster->identity;
    request.request_id = request.activity_id = (char *)waiter->activity->id;
    ask(waiter, &(struct wf_grpc){"RequestCancelActivityExecution", &request.base,
                                  .reply_type = &temporal__empty__descriptor});
}

static bool has_ended(struct wf_wait wait) {
    return wf_cancel_raised(wait.cancel) || wf_wait_expired(wait);
}

static void cancel_if_unwanted(struct waiter *waiter) {
    const struct wf_activity *activity = waiter->activity;
    if (!waiter->cancelled && has_ended(activity->wait))
        cancel(waiter);
    if (waiter->stopped || (!activity->unwanted && !wf_cancel_raised(activity->stop)))
        return;
    waiter->stopped = true;
    waiter->wait = activity->wait;
    if (is_queued(waiter))
        cancel(waiter);
}

/* A worker begins only once the cluster has taken its first heartbeat. */
static enum wf_activity_end judge_failure(struct waiter *waiter, const Temporal__Failure *failure) {
    allow_time_to_end(waiter);
    const Temporal__ActivityInfo *info = describe(waiter);
    if (!info)
        return WF_ACTIVITY_PENDING;
    const bool began = info->last_heartbeat_time || info->heartbeat_details ||
                       (failure->timeout && failure->timeout->last_heartbeat_details);
    if (waiter->has_no_worker && (!began || waiter->activity->repeatable)) {
        const char *queue = waiter->activity->queue;
        wf_error_set(waiter->err, WF_ERR_CLUSTER, "no worker polls the queue '%s' at %s", queue,
                     waiter->cluster->address);
        wf_error_hint(waiter->err, "start one, then resume: wfrun worker --queue %s --import DIR",
                      queue);
        return WF_ACTIVITY_DESERTED;
    }
    if (failure->timeout)
        wf_error_set(waiter->err, WF_ERR_CLUSTER, "its worker %s was lost (%s)",
                     info->last_worker_identity, failure->message);
    else
        wf_error_set(waiter->err, WF_ERR_CLUSTER, "Temporal ended it (%s)", failure->message);
    const bool is_safe =
        failure->canceled ? !began || waiter->activity->repeatable : !began && failure->timeout;
    return is_safe ? WF_ACTIVITY_NOT_RUN : WF_ACTIVITY_LOST;
}

static enum wf_activity_end judge_absence(const struct waiter *waiter) {
    wf_error_set(waiter->err, WF_ERR_CLUSTER,
                 "Temporal has no record of it: it is older than the namespace's retention, or "
                 "the cluster has lost its data");
    return waiter->activity->repeatable ? WF_ACTIVITY_NOT_RUN : WF_ACTIVITY_LOST;
}

static enum wf_activity_end await(struct waiter *waiter, struct wf_str *answer) {
    const int64_t patience_ms = waiter->cluster->patience_ms;
    Temporal__OutcomeRequest request = TEMPORAL__OUTCOME_REQUEST__INIT;
    request.space = (char *)waiter->cluster->space;
    request.activity_id = (char *)waiter->activity->id;
    struct wf_grpc rpc = {"PollActivityExecution", &request.base,
                          &temporal__outcome_reply__descriptor,
                          .hold_ms = patience_ms / 2 < SHORTEST_HOLD_MS  ? SHORTEST_HOLD_MS
                                     : patience_ms / 2 > LONGEST_HOLD_MS ? LONGEST_HOLD_MS
                                                                         : patience_ms / 2};
    for (int64_t checked_ms = wf_monotonic_ms();;) {
        cancel_if_unwanted(waiter);
        const enum wf_grpc_end end = ask(waiter, &rpc);
        if (end == WF_GRPC_NOT_FOUND)
            return judge_absence(waiter);
        if (end != WF_GRPC_OK && (waiter->cancelled || !has_ended(waiter->wait)))
            return WF_ACTIVITY_PENDING;
        if (end != WF_GRPC_OK)
            continue;
        const Temporal__Outcome *outcome = ((const Temporal__OutcomeReply *)rpc.reply)->outcome;
        if (outcome && outcome->failure)
            return judge_failure(waiter, outcome->failure);
        if (outcome) {
            *answer = wf_grpc_json(outcome->result);
            return WF_ACTIVITY_ANSWERED;
        }
        if (waiter->cancelled || wf_monotonic_ms() - checked_ms < patience_ms)
            continue;
        checked_ms = wf_monotonic_ms();
        waiter->has_no_worker = nobody_polls(waiter) && is_queued(waiter);
        if (waiter->has_no_worker)
            cancel(waiter);
    }
}

enum wf_activity_end wf_activity_run(const struct wf_cluster *cluster, struct wf_arena *arena,
                                     const struct wf_activity *activity, struct wf_str *answer,
                                     struct wf_error *err) {
    struct waiter waiter = {cluster, activity, arena, err, .wait.cancel = activity->wait.cancel};
    /* The deadline does not cut a start short, which would leave it unknown whether it landed. */
    const enum wf_grpc_end started = activity->may_be_forgotten ? WF_GRPC_OK : start(&waiter);
    if (started != WF_GRPC_OK && started != WF_GRPC_EXISTS)
        return WF_ACTIVITY_PENDING;
    waiter.wait = (struct wf_wait){activity->stop, activity->wait.deadline_ms};
    return await(&waiter, answer);
}
