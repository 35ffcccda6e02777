#include "backend/remote/remote.h"

#include "backend/host.h"
#include "backend/remote/transfer.h"
#include "backend/remote/wire.h"
#include "base/clock.h"
#include "base/file.h"
#include "cluster/activity.h"
#include "gate/files.h"
#include "gate/model_gate.h"
#include "gate/places.h"
#include "gate/secrets.h"
#include "lang/backends/backends.h"
#include "lang/backends/process.h"
#include "model/media.h"

enum { CLOCK_SLACK_MS = 10 * 60 * 1000 };

const char *const wf_answer_names[WF_ANSWER_HELD] = {[WF_ANSWER_SUCCESS] = "success",
                                                     [WF_ANSWER_FAILURE] = "failure",
                                                     [WF_ANSWER_UNREADABLE] = "unreadable",
                                                     [WF_ANSWER_NONE] = "none"};

const char *wf_tool_script_digest(struct wf_arena *arena, const struct wf_toolspec *tool) {
    const char *script = wf_tool_script(arena, tool);
    return script ? wf_file_digest(arena, script) : NULL;
}

bool wf_can_travel(const struct wf_toolspec *tool) {
    return !tool->skill && !wf_backend_type_of(tool)->is_local && !wf_is_result_reader(tool);
}

/* NULL, with the run stopped, when it cannot be reached. */
static const struct wf_cluster *cluster_of(const struct wf_caller *caller) {
    const struct wf_run *run = caller->run;
    struct wf_host *host = wf_host_of(caller);
    struct wf_error err;
    pthread_mutex_lock(&host->mutex);
    if (!host->cluster && !wf_run_fault(run)) {
        host->cluster = wf_cluster_open(&host->arena, run->http, run->stop, &err);
        if (!host->cluster)
            wf_run_halt(caller->run, &err);
    }
    const struct wf_cluster *cluster = host->cluster;
    pthread_mutex_unlock(&host->mutex);
    return cluster;
}

bool wf_remote_connect(const struct wf_caller *caller) {
    return !caller->run->program->has_queues || cluster_of(caller);
}

bool wf_remote_ticket(const struct wf_caller *caller, const struct wf_toolspec *tool,
                      const char *name, const struct wf_value **ticket) {
    if (!caller->queue || (tool && !wf_can_travel(tool)))
        return true;
    struct wf_arena *arena = caller->arena;
    const struct wf_cluster *cluster = cluster_of(caller);
    if (!cluster)
        return false;
    *ticket = WF_OBJECT_OF(
        arena, {"id", wf_stringf(arena, "%s-%s", name, wf_random_hex(arena, 12))},
        {"queue", wf_string(arena, caller->queue)}, {"space", wf_string(arena, cluster->space_id)},
        {"issued", wf_int(arena, wf_wall_ms())});
    return true;
}

/* One attempt, on its way out and back. */
struct remote_call {
    const struct wf_caller *caller;
    const struct wf_cluster *cluster;
    struct wf_activity activity;
    const struct wf_value *answer; /* or NULL */
};

static bool plan_call(struct remote_call *remote, const struct wf_caller *caller,
                      const struct wf_value *ticket, const char *name, bool repeatable) {
    const struct wf_cluster *cluster = cluster_of(caller);
    if (!cluster)
        return false;
    const int64_t age_ms = wf_wall_ms() - wf_get_int(ticket, "issued", 0);
    const bool may_be_forgotten = !wf_text_equal(wf_get_text(ticket, "space"), cluster->space_id) ||
                                  age_ms + CLOCK_SLACK_MS > cluster->retention_ms;
    *remote = (struct remote_call){caller, cluster,
                                   .activity = {.id = wf_get_text(ticket, "id"),
                                                .queue = wf_get_text(ticket, "queue"),
                                                .name = name,
                                                .repeatable = repeatable,
                                                .may_be_forgotten = may_be_forgotten,
                                                .stop = caller->run->stop,
                                                .wait = wf_caller_wait(caller)}};
    return true;
}

static bool load_task(struct remote_call *remote, const struct wf_value *task,
                      struct wf_error *err) {
    struct wf_arena *arena = remote->caller->arena;
    remote->activity.may_be_forgotten = false;
    return task && wf_cluster_pack(remote->cluster, arena,
                                   wf_with(arena, task, "format", wf_int(arena, WF_TASK_FORMAT)),
                                   wf_caller_wait(remote->caller), &remote->activity.input, err);
}

static enum wf_delivery halt(const struct remote_call *remote, const struct wf_error *err) {
    wf_run_halt(remote->caller->run, err);
    return WF_DELIVERY_PENDING;
}

static void read_answer(const struct wf_value *answer, struct wf_reply *reply) {
    const int index = wf_name_index(wf_get_text(answer, "answer"), wf_answer_names, WF_ANSWER_HELD);
    reply->answer = index < 0 ? WF_ANSWER_NONE : (enum wf_answer)index;
    reply->output = wf_or_null(wf_get(answer, "output"));
    reply->log = wf_get_text(answer, "log");
    reply->is_busy = wf_get_bool(answer, "busy", false);
    reply->retry_after_ms = wf_get_int(answer, "retry_after_ms", 0);
    wf_error_from_value(&reply->err, wf_get(answer, "error"));
    /* A worker's own disk is no fault of this run's state. */
    if (reply->err.kind == WF_ERR_STATE)
        reply->err.kind = WF_ERR_TOOL;
}

static enum wf_delivery travel(struct remote_call *remote, struct wf_reply *reply) {
    const struct wf_caller *caller = remote->caller;
    const struct wf_activity *activity = &remote->activity;
    struct wf_error *err = &reply->err;
    struct wf_str payload;
    const enum wf_activity_end end =
        wf_activity_run(remote->cluster, caller->arena, activity, &payload, err);
    if (end == WF_ACTIVITY_PENDING)
        return halt(remote, err);
    if (end == WF_ACTIVITY_DESERTED)
        wf_run_halt(caller->run, err);
    reply->answer = end == WF_ACTIVITY_LOST ? WF_ANSWER_NONE : WF_ANSWER_FAILURE;
    if (end == WF_ACTIVITY_ANSWERED) {
        remote->answer = wf_cluster_unpack(remote->cluster, caller->arena, payload,
                                           (struct wf_wait){caller->run->abort, 0}, err);
        if (!remote->answer)
            return halt(remote, err);
        read_answer(remote->answer, reply);
    } else {
        wf_error_prefix(err, "%s: ", activity->name);
    }
    const bool was_cut_short = end == WF_ACTIVITY_ANSWERED ? reply->answer != WF_ANSWER_SUCCESS &&
                                                                 err->kind == WF_ERR_CANCELLED
                                                           : end != WF_ACTIVITY_LOST;
    if (!was_cut_short)
        return WF_DELIVERED;
    if (wf_wait_expired(activity->wait)) {
        wf_error_set(err, WF_ERR_TIMEOUT, "%s timed out: it ran past its step's timeout",
                     activity->name);
        wf_error_hint(err, "raise `timeout`: it counts the wait for a free worker too");
        return WF_DELIVERED;
    }
    if (reply->answer == WF_ANSWER_FAILURE || activity->repeatable)
        return WF_NOT_DELIVERED;
    if (!wf_run_stopping(caller->run))
        err->kind = WF_ERR_TOOL; /* it was not this execution that cancelled it */
    return WF_DELIVERED;
}

static struct wf_transfer transfer_of(const struct remote_call *remote,
                                      const struct wf_cancel *cancel) {
    return (struct wf_transfer){.store = &remote->cluster->store,
                                .arena = remote->caller->arena,
                                .wait = {cancel, 0},
                                .state = wf_journal_folder(remote->caller->run->journal)};
}

static const struct wf_value *ship_paths(const struct remote_call *remote,
                                         const struct wf_bound_call *bound, struct wf_error *err) {
    struct wf_arena *arena = remote->caller->arena;
    struct wf_transfer transfer = transfer_of(remote, remote->caller->run->stop);
    struct wf_object_builder paths = {.arena = arena};
    struct wf_map seen = {.arena = arena};
    for (size_t i = 0; i < bound->place_count; i++) {
        const struct wf_named_place *named = &bound->places[i];
        if (!named->resolved || wf_map_entry(&seen, named->place.text)->number++)
            continue;
        transfer.guarded = wf_places_guards_folder(bound, named);
        const struct wf_value *manifest = wf_transfer_send(&transfer, named->resolved, err);
        if (!manifest) {
            wf_error_prefix(err, "cannot send '%s' to a worker: ", named->place.text.ptr);
            return NULL;
        }
        wf_object_put_n(&paths, named->place.text,
                        WF_OBJECT_OF(arena, {"manifest", manifest},
                                     {"resolved", wf_string(arena, named->resolved)}));
    }
    return wf_object_done(&paths);
}

/* A worker has only its own secrets, which must not pass for the tenant's. */
static bool needs_no_tenant_secret(const struct wf_bound_call *bound, struct wf_error *err) {
    struct wf_arena *arena = bound->caller->arena;
    const struct wf_value *own = bound->caller->run->world->own_variables;
    const struct wf_process_spec *spec = wf_process_of(bound->tool);
    for (size_t i = 0; i < wf_count(own); i++) {
        const char *name = own->members[i].key.ptr;
        if (!wf_get(wf_tool_secrets(arena, bound->tool), name) &&
            wf_name_index(name, spec->inherit.items, spec->inherit.count) < 0)
            continue;
        wf_error_set(err, WF_ERR_DENIED, "%s reads the tenant's own %s, which no worker gets",
                     bound->tool->name, name);
        wf_error_hint(err, "take the `queue` off this step");
        return false;
    }
    return true;
}

static const struct wf_value *tool_task(const struct remote_call *remote,
                                        const struct wf_dispatch *dispatch, const char *kind,
                                        struct wf_error *err) {
    const struct wf_bound_call *bound = dispatch->bound;
    const struct wf_run *run = remote->caller->run;
    struct wf_arena *arena = remote->caller->arena;
    const struct wf_value *paths =
        needs_no_tenant_secret(bound, err) ? ship_paths(remote, bound, err) : NULL;
    if (!paths)
        return NULL;
    const struct wf_host *host = wf_host_of(remote->caller);
    const struct wf_digest digest = wf_toolspec_digest(bound->tool);
    return WF_OBJECT_OF(
        arena, {"kind", wf_string(arena, kind)}, {"tool", wf_string(arena, bound->tool->name)},
        {"digest", wf_string(arena, digest.hex)},
        {"script", wf_string(arena, wf_tool_script_digest(arena, bound->tool))},
        {"args", bound->args}, {"untrusted", bound->call->untrusted},
        {"guards", bound->call->guards}, {"untrusted_guards", bound->call->untrusted_guards},
        {"page", wf_int(arena, bound->call->page)}, {"cursor", bound->call->cursor},
        {"allow", run->given.allow}, {"env", run->given.env},
        {"key", wf_string(arena, dispatch->idempotency_key)},
        {"timeout_ms", wf_int(arena, dispatch->timeout_ms)},
        {"run", wf_string(arena, run->about.name)},
        {"created_ms", wf_int(arena, run->about.created_ms)},
        {"workdir", wf_string(arena, run->folders.work)},
        {"artifacts", wf_string(arena, dispatch->artifacts)}, {"paths", paths},
        {"secluded", host->secluder.find ? wf_bool(true) : NULL});
}

/* A worker can change only what the call's own arguments name, and only for an effect. */
static bool land_files(const struct remote_call *remote, const struct wf_dispatch *dispatch,
                       struct wf_error *err) {
    const struct wf_bound_call *bound = dispatch->bound;
    const struct wf_run *run = remote->caller->run;
    struct wf_transfer transfer = transfer_of(remote, run->abort);
    bool ok = wf_transfer_receive(&transfer, dispatch->artifacts, NULL,
                                  wf_get(remote->answer, "artifacts"), err);
    for (size_t i = 0; ok && bound->effect && i < bound->place_count; i++) {
        const struct wf_named_place *named = &bound->places[i];
        const struct wf_value *change =
            wf_get_n(wf_get(remote->answer, "changes"), named->place.text);
        if (!change || !named->resolved)
            continue;
        transfer.guarded = wf_places_guards_folder(bound, named);
        pthread_mutex_lock(&wf_host_of(remote->caller)->landing_mutex);
        ok = wf_transfer_receive(&transfer, named->resolved, wf_get(change, "before"),
                                 wf_get(change, "after"), err);
        pthread_mutex_unlock(&wf_host_of(remote->caller)->landing_mutex);
    }
    return ok;
}

static enum wf_delivery bring_back(struct remote_call *remote, const struct wf_dispatch *dispatch,
                                   struct wf_reply *reply) {
    const enum wf_delivery end = travel(remote, reply);
    struct wf_error err;
    if (end != WF_DELIVERED || land_files(remote, dispatch, &err))
        return end;
    wf_error_prefix(&err, "the files of %s did not come back: ", remote->activity.name);
    if (err.kind != WF_ERR_CONFLICT && err.kind != WF_ERR_GUARD)
        return halt(remote, &err);
    reply->answer = WF_ANSWER_UNREADABLE;
    reply->err = err;
    return WF_DELIVERED;
}

enum wf_delivery wf_remote_run(const struct wf_dispatch *dispatch, struct wf_reply *reply) {
    const struct wf_bound_call *bound = dispatch->bound;
    struct remote_call remote;
    if (!plan_call(&remote, bound->caller, dispatch->ticket, bound->tool->name,
                   bound->tool->idempotent))
        return WF_DELIVERY_PENDING;
    /* The tool's own timeout starts on the worker. */
    remote.activity.wait.cancel = dispatch->wait.cancel;
    remote.activity.unwanted = dispatch->aim == WF_AIM_WITHDRAW;
    if (dispatch->aim == WF_AIM_START &&
        !load_task(&remote, tool_task(&remote, dispatch, "tool", &reply->err), &reply->err))
        return WF_DELIVERED;
    return bring_back(&remote, dispatch, reply);
}

void wf_remote_probe(const struct wf_dispatch *dispatch, struct wf_reply *reply) {
    struct wf_caller caller = *dispatch->bound->caller;
    caller.queue = caller.queue ? caller.queue : wf_get_text(dispatch->ticket, "queue");
    caller.deadline_ms = 0;
    const struct wf_value *own_ticket = NULL;
    const char *name = wf_format(caller.arena, "the probe of %s", dispatch->bound->tool->name);
    struct remote_call remote;
    if (!wf_remote_ticket(&caller, NULL, dispatch->idempotency_key, &own_ticket) ||
        !plan_call(&remote, &caller, own_ticket, name, true) ||
        !load_task(&remote, tool_task(&remote, dispatch, "probe", &reply->err), &reply->err) ||
        travel(&remote, reply) != WF_DELIVERED || !wf_get_bool(remote.answer, "ran", false))
        reply->answer = WF_ANSWER_NONE;
}

enum wf_delivery wf_remote_ask(const struct wf_model_dispatch *dispatch,
                               struct wf_model_reply *reply, struct wf_error *err) {
    const struct wf_caller *caller = dispatch->caller;
    const struct wf_value *settings = dispatch->settings;
    const struct wf_model_request *request = dispatch->request;
    struct wf_arena *arena = caller->arena;

    struct remote_call remote;
    if (!plan_call(&remote, caller, dispatch->ticket, wf_get_text(settings, "model"), true))
        return WF_DELIVERY_PENDING;
    const struct wf_value *task =
        !request
            ? NULL
            : WF_OBJECT_OF(
                  arena,
                  {"kind", wf_string(arena, wf_has_attachments(request->messages) ? "model+files"
                                                                                  : "model")},
                  {"settings", settings}, {"system", wf_string(arena, request->system)},
                  {"messages", request->messages}, {"schema", request->schema},
                  {"tools", request->tools}, {"choices", request->choices},
                  {"must_call", wf_bool(request->must_call)}, {"callee", request->callee},
                  {"is_bound", wf_bool(request->is_bound)});
    if (task && !load_task(&remote, task, err))
        return WF_DELIVERED;
    struct wf_reply answer = {0};
    const enum wf_delivery end = travel(&remote, &answer);
    if (end == WF_DELIVERED && answer.answer == WF_ANSWER_SUCCESS)
        *reply = wf_model_reply_from_value(answer.output);
    *err = answer.err;
    return end;
}
