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

struct vigil {
    const struct wf_cluster *cluster;
    const struct wf_activity *activity;
    struct wf_arena *arena;
    struct wf_error *err;
    struct wf_wait wait; /* of each request: it changes as the activity is stopped and cancelled */
    bool stopped, cancelled, deserted;
};

static enum wf_grpc_end ask(const struct vigil *vigil, struct wf_grpc *rpc) {
    rpc->wait = vigil->wait;
    rpc->patience_ms = vigil->cluster->patience_ms;
    return wf_grpc_call(vigil->cluster, vigil->arena, rpc, vigil->err);
}

/* To rejoin is to start the id again, as a blank that lapses at once. The cluster keeps whichever
 * start came first, so one of a killed process that is still on its way can no longer land. */
static enum wf_grpc_end start(const struct vigil *vigil) {
    const struct wf_activity *activity = vigil->activity;
    struct wf_arena *arena = vigil->arena;
    Temporal__RetryPolicy retry = TEMPORAL__RETRY_POLICY__INIT;
    retry.initial_interval = wf_grpc_time(arena, RETRY_PAUSE_MS);
    retry.maximum_attempts = activity->repeatable ? MOST_TRIES : 1;
    Temporal__StartRequest request = TEMPORAL__START_REQUEST__INIT;
    request.space = (char *)vigil->cluster->space;
    request.identity = (char *)vigil->cluster->identity;
    request.activity_id = (char *)activity->id;
    request.request_id = (char *)wf_random_hex(arena, 32);
    request.type = wf_grpc_named(arena, activity->name);
    request.queue = wf_grpc_named(arena, activity->queue);
    request.start_to_close_timeout = wf_grpc_time(arena, LONGEST_CALL_MS);
    request.heartbeat_timeout = wf_grpc_time(arena, vigil->cluster->heartbeat_ms);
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
    return ask(vigil, &(struct wf_grpc){"StartActivityExecution", &request.base,
                                        .reply_type = &temporal__empty__descriptor});
}

/* NULL when the cluster does not tell. */
static const Temporal__ActivityInfo *describe(const struct vigil *vigil) {
    Temporal__DescribeRequest request = TEMPORAL__DESCRIBE_REQUEST__INIT;
    request.space = (char *)vigil->cluster->space;
    request.activity_id = (char *)vigil->activity->id;
    request.include_heartbeat_details = true;
    struct wf_grpc rpc = {"DescribeActivityExecution", &request.base,
                          .reply_type = &temporal__describe_reply__descriptor};
    return ask(vigil, &rpc) == WF_GRPC_OK ? ((const Temporal__DescribeReply *)rpc.reply)->info
                                          : NULL;
}

static bool is_queued(const struct vigil *vigil) {
    const Temporal__ActivityInfo *info = describe(vigil);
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

static bool has_no_worker(const struct vigil *vigil) {
    return wf_count_workers(vigil->cluster, vigil->arena, vigil->activity->queue, vigil->wait,
                            vigil->err) == 0;
}

/* Its worker hears of it at the next heartbeat, or else is soon found to be lost. */
static void allow_time_to_end(struct vigil *vigil) {
    vigil->wait =
        wf_wait_within((struct wf_wait){0}, vigil->cluster->heartbeat_ms + SHORTEST_HOLD_MS);
}

static void cancel(struct vigil *vigil) {
    vigil->stopped = vigil->cancelled = true;
    allow_time_to_end(vigil);
    Temporal__CancelRequest request = TEMPORAL__CANCEL_REQUEST__INIT;
    request.space = (char *)vigil->cluster->space;
    request.identity = (char *)vigil->cluster->identity;
    request.request_id = request.activity_id = (char *)vigil->activity->id;
    ask(vigil, &(struct wf_grpc){"RequestCancelActivityExecution", &request.base,
                                 .reply_type = &temporal__empty__descriptor});
}

static bool has_ended(struct wf_wait wait) {
    return wf_cancel_raised(wait.cancel) || wf_wait_expired(wait);
}

static void heed_brakes(struct vigil *vigil) {
    const struct wf_activity *activity = vigil->activity;
    if (!vigil->cancelled && has_ended(activity->wait))
        cancel(vigil);
    if (vigil->stopped || (!activity->unwanted && !wf_cancel_raised(activity->stop)))
        return;
    vigil->stopped = true;
    vigil->wait = activity->wait;
    if (is_queued(vigil))
        cancel(vigil);
}

/* A worker begins only once the cluster has taken its first heartbeat. */
static enum wf_activity_end judge_failure(struct vigil *vigil, const Temporal__Failure *failure) {
    allow_time_to_end(vigil);
    const Temporal__ActivityInfo *info = describe(vigil);
    if (!info)
        return WF_ACTIVITY_PENDING;
    const bool began = info->last_heartbeat_time || info->heartbeat_details ||
                       (failure->timeout && failure->timeout->last_heartbeat_details);
    if (vigil->deserted && (!began || vigil->activity->repeatable)) {
        const char *queue = vigil->activity->queue;
        wf_error_set(vigil->err, WF_ERR_CLUSTER, "no worker polls the queue '%s' at %s", queue,
                     vigil->cluster->address);
        wf_error_hint(vigil->err, "start one, then resume: wfrun worker --queue %s --import DIR",
                      queue);
        return WF_ACTIVITY_DESERTED;
    }
    if (failure->timeout)
        wf_error_set(vigil->err, WF_ERR_CLUSTER, "its worker %s was lost (%s)",
                     info->last_worker_identity, failure->message);
    else
        wf_error_set(vigil->err, WF_ERR_CLUSTER, "Temporal ended it (%s)", failure->message);
    const bool is_safe =
        failure->canceled ? !began || vigil->activity->repeatable : !began && failure->timeout;
    return is_safe ? WF_ACTIVITY_NOT_RUN : WF_ACTIVITY_LOST;
}

static enum wf_activity_end judge_absence(const struct vigil *vigil) {
    wf_error_set(vigil->err, WF_ERR_CLUSTER,
                 "Temporal has no record of it: it is older than the namespace's retention, or "
                 "the cluster has lost its data");
    return vigil->activity->repeatable ? WF_ACTIVITY_NOT_RUN : WF_ACTIVITY_LOST;
}

static enum wf_activity_end await(struct vigil *vigil, struct wf_str *answer) {
    const int64_t patience_ms = vigil->cluster->patience_ms;
    Temporal__OutcomeRequest request = TEMPORAL__OUTCOME_REQUEST__INIT;
    request.space = (char *)vigil->cluster->space;
    request.activity_id = (char *)vigil->activity->id;
    struct wf_grpc rpc = {"PollActivityExecution", &request.base,
                          &temporal__outcome_reply__descriptor,
                          .hold_ms = patience_ms / 2 < SHORTEST_HOLD_MS  ? SHORTEST_HOLD_MS
                                     : patience_ms / 2 > LONGEST_HOLD_MS ? LONGEST_HOLD_MS
                                                                         : patience_ms / 2};
    for (int64_t checked_ms = wf_monotonic_ms();;) {
        heed_brakes(vigil);
        const enum wf_grpc_end end = ask(vigil, &rpc);
        if (end == WF_GRPC_NOT_FOUND)
            return judge_absence(vigil);
        if (end != WF_GRPC_OK && (vigil->cancelled || !has_ended(vigil->wait)))
            return WF_ACTIVITY_PENDING;
        if (end != WF_GRPC_OK)
            continue;
        const Temporal__Outcome *outcome = ((const Temporal__OutcomeReply *)rpc.reply)->outcome;
        if (outcome && outcome->failure)
            return judge_failure(vigil, outcome->failure);
        if (outcome) {
            *answer = wf_grpc_json(outcome->result);
            return WF_ACTIVITY_ANSWERED;
        }
        if (vigil->cancelled || wf_monotonic_ms() - checked_ms < patience_ms)
            continue;
        checked_ms = wf_monotonic_ms();
        vigil->deserted = has_no_worker(vigil) && is_queued(vigil);
        if (vigil->deserted)
            cancel(vigil);
    }
}

enum wf_activity_end wf_activity_run(const struct wf_cluster *cluster, struct wf_arena *arena,
                                     const struct wf_activity *activity, struct wf_str *answer,
                                     struct wf_error *err) {
    struct vigil vigil = {cluster, activity, arena, err, .wait.cancel = activity->wait.cancel};
    /* The deadline does not cut a start short, which would leave it unknown whether it landed. */
    const enum wf_grpc_end started = activity->may_be_forgotten ? WF_GRPC_OK : start(&vigil);
    if (started != WF_GRPC_OK && started != WF_GRPC_EXISTS)
        return WF_ACTIVITY_PENDING;
    vigil.wait = (struct wf_wait){activity->stop, activity->wait.deadline_ms};
    return await(&vigil, answer);
}
