#include "backend/remote/task.h"

#include "backend/host.h"
#include "backend/remote/wire.h"
#include "backend/remote/workspace.h"
#include "base/file.h"
#include "gate/model_gate.h"
#include "gate/places.h"
#include "gate/secrets.h"
#include "gate/world.h"

#include <stdlib.h>

struct job {
    const struct wf_cluster *cluster;
    const struct wf_value *task;
    struct wf_caller caller;
    struct wf_reply *reply;
    bool ran;
    struct wf_object_builder files; /* the answer's `artifacts` and `changes` */
};

static const struct wf_toolspec *find_tool(const struct job *job, struct wf_error *err) {
    const struct wf_program *library = job->caller.run->program;
    const char *name = wf_get_text(job->task, "tool"), *script = wf_get_text(job->task, "script");
    const char *lack = "no toolspec";
    for (size_t i = 0; i < library->tool_count; i++) {
        const struct wf_toolspec *tool = library->tools[i];
        if (!wf_can_travel(tool) || !wf_text_equal(tool->name, name))
            continue;
        const struct wf_digest digest = wf_toolspec_digest(tool);
        if (!wf_text_equal(digest.hex, wf_get_text(job->task, "digest")))
            lack = "another version of the toolspec";
        else if (script && !wf_text_equal(script, wf_tool_script_digest(job->caller.arena, tool)))
            lack = "another version of the program of";
        else
            return tool;
    }
    wf_error_set(err, WF_ERR_DENIED, "it has %s %s", lack, name ? name : "of that name");
    wf_error_hint(err, "restart the workers with the run's release of wfrun, and with --import of "
                       "the same files; then resume");
    return NULL;
}

/* An `env` value can decide where a secret is sent, so a worker that sets it has the last word. */
static bool check_secrets(const struct wf_bound_call *bound, struct wf_error *err) {
    struct wf_arena *arena = bound->caller->arena;
    const struct wf_value *secrets = wf_tool_secrets(arena, bound->tool);
    for (size_t i = 0; i < secrets->count; i++)
        if (secrets->members[i].value->boolean && !getenv(secrets->members[i].key.ptr))
            return WF_FAIL(err, WF_ERR_INPUT, "%s needs the secret %s, which is not set there",
                           bound->tool->name, secrets->members[i].key.ptr);
    for (size_t i = 0; secrets->count && i < bound->env_used.count; i++) {
        const struct wf_member *used = &bound->env_used.members[i];
        const char *own = getenv(used->key.ptr);
        if (own && !wf_text_equal(own, wf_text(used->value)))
            return WF_FAIL(err, WF_ERR_DENIED, "%s uses a secret, and the run's %s is not its own",
                           bound->tool->name, used->key.ptr);
    }
    return true;
}

static bool admit(const struct job *job, const struct wf_tool_call *call, bool is_probe,
                  struct wf_bound_call *bound, struct wf_error *err) {
    if (!wf_is(call->args, WF_OBJECT) || !wf_get_text(job->task, "key") ||
        !wf_get_text(job->task, "workdir") || !wf_get_text(job->task, "artifacts") ||
        (is_probe && !call->tool->probe.count))
        return WF_FAIL(err, WF_ERR_INPUT, "the task is not whole");
    if (!wf_bind_call(bound, &job->caller, call, err))
        return false;
    for (size_t i = 0; i < bound->place_count; i++) {
        struct wf_place place = bound->places[i].place;
        const struct wf_value *sent = wf_get_n(wf_get(job->task, "paths"), place.text);
        if (wf_get_text(sent, "resolved"))
            place.text = wf_get(sent, "resolved")->string;
        if (!wf_place_within(job->caller.arena, wf_get_text(job->task, "workdir"), &place,
                             bound->places[i].param, err))
            return false;
    }
    return check_secrets(bound, err);
}

static void blame_this_worker(const struct job *job, const char *what) {
    wf_error_prefix(&job->reply->err, "the worker %s %s: ", job->cluster->identity, what);
}

/* A call that succeeded must not pass for one that did nothing. */
static void spoil(const struct job *job, const struct wf_error *err) {
    if (job->reply->answer != WF_ANSWER_SUCCESS)
        return;
    job->reply->answer = WF_ANSWER_UNREADABLE;
    job->reply->err = *err;
    blame_this_worker(job, "made the call, and could not send its result");
}

static void run_tool(struct job *job, bool is_probe) {
    const struct wf_value *task = job->task;
    struct wf_reply *reply = job->reply;
    const struct wf_tool_call call = {.tool = find_tool(job, &reply->err),
                                      .args = wf_get(task, "args"),
                                      .untrusted = wf_get(task, "untrusted"),
                                      .guards = wf_get(task, "guards"),
                                      .untrusted_guards = wf_get(task, "untrusted_guards"),
                                      .page = wf_get_int(task, "page", 0),
                                      .cursor = wf_get(task, "cursor")};
    struct wf_bound_call bound;
    struct wf_workspace workspace = {.transfer = {.store = &job->cluster->store,
                                                  .arena = job->caller.arena,
                                                  .wait = wf_caller_wait(&job->caller)}};
    if (!call.tool || !admit(job, &call, is_probe, &bound, &reply->err) ||
        !wf_workspace_set(&workspace, &bound, task, &reply->err)) {
        blame_this_worker(job, "did not make the call");
        wf_workspace_clear(&workspace);
        return;
    }
    job->ran = true;
    /* The worker's own seclusion, which is known from its start, is for the calls of served runs
     * alone. */
    struct wf_host *host = wf_host_of(&job->caller);
    struct wf_seclusion seclusion = *(const struct wf_seclusion *)host->secluder.context;
    seclusion.open = (const char *const[]){workspace.folder, job->caller.run->folders.work, NULL};
    host->secluder = wf_secluder_of(wf_get_bool(task, "secluded", false) ? &seclusion : NULL);
    const int64_t timeout_ms = wf_get_int(task, "timeout_ms", call.tool->timeout_ms);
    const struct wf_dispatch dispatch = {.bound = &bound,
                                         .idempotency_key = wf_get_text(task, "key"),
                                         .artifacts = workspace.artifacts,
                                         .wait =
                                             wf_wait_within(workspace.transfer.wait, timeout_ms),
                                         .timeout_ms = timeout_ms};
    if (is_probe)
        wf_run_probe(&dispatch, reply);
    else
        bound.backend->run(&dispatch, reply);
    if (reply->answer == WF_ANSWER_HELD) {
        reply->answer = WF_ANSWER_FAILURE;
        wf_error_from_value(&reply->err, reply->held_result.error);
    }
    wf_workspace_translate(&workspace, reply);
    struct wf_error err;
    if (!is_probe &&
        !wf_workspace_collect(&workspace, call.tool->risk != WF_RISK_READ, &job->files, &err))
        spoil(job, &err);
    wf_workspace_clear(&workspace);
}

/* Else a task could have this worker send any of its variables to any host. */
static bool check_destination(const struct job *job, const struct wf_value *settings,
                              struct wf_error *err) {
    const struct wf_value *models = job->caller.run->program->workflow->models;
    if (!wf_get(settings, "base_url") && !wf_get(settings, "api_key_env") &&
        !wf_get(settings, "headers"))
        return true;
    for (size_t i = 0; i < wf_count(models); i++)
        if (wf_value_equal(models->members[i].value, settings))
            return true;
    wf_error_set(err, WF_ERR_DENIED,
                 "it has no such entry of `models`, and this one sets "
                 "`base_url`, `api_key_env` or `headers`");
    wf_error_hint(err, "restart the workers with --import of the workflow; then resume");
    return false;
}

static void ask_model(struct job *job) {
    const struct wf_value *task = job->task, *settings = wf_get(task, "settings");
    struct wf_reply *reply = job->reply;
    const struct wf_model_request request = {.system = wf_get_text(task, "system"),
                                             .messages = wf_get(task, "messages"),
                                             .schema = wf_get(task, "schema"),
                                             .tools = wf_get(task, "tools"),
                                             .choices = wf_get(task, "choices"),
                                             .must_call = wf_get_bool(task, "must_call", false),
                                             .callee = wf_get(task, "callee"),
                                             .is_bound = wf_get_bool(task, "is_bound", false)};
    const bool is_whole = (wf_is(settings, WF_OBJECT) && wf_is(request.messages, WF_LIST)) ||
                          WF_FAIL(&reply->err, WF_ERR_INPUT, "the task is not whole");
    const struct wf_model *model =
        is_whole && check_destination(job, settings, &reply->err)
            ? job->caller.run->world->find_model(&job->caller, settings, &reply->err)
            : NULL;
    struct wf_model_reply answer;
    if (!model) {
        blame_this_worker(job, "did not ask the model");
    } else if (wf_model_ask(job->caller.run->http, job->caller.arena, model, &request,
                            wf_caller_wait(&job->caller), NULL, &answer, &reply->err)) {
        reply->answer = WF_ANSWER_SUCCESS;
        reply->output = wf_mask_value(&job->caller, WF_HIDE_VARIABLES,
                                      wf_model_reply_to_value(job->caller.arena, &answer));
    }
}

/* A tool gets a wf_run of its own, for the paths that it trusts; models share the worker's. */
static void perform(struct job *job, struct wf_run *run) {
    const struct wf_value *task = job->task;
    const char *kind = wf_get_text(task, "kind");
    const bool is_probe = wf_text_equal(kind, "probe"),
               is_model = WF_IS_ONE_OF(kind, "model", "model+files");
    if (wf_get_int(task, "format", 0) != WF_TASK_FORMAT ||
        !(is_probe || is_model || wf_text_equal(kind, "tool"))) {
        wf_error_set(&job->reply->err, WF_ERR_INPUT, "the task is not of this release of wfrun");
        blame_this_worker(job, "did not make the call");
    } else if (is_model) {
        ask_model(job);
    } else {
        struct wf_shared *workers_own = run->shared;
        const struct wf_host *home = wf_host_of(&job->caller);
        struct wf_host host = {.keepers = home->keepers,
                               .helpers = home->helpers,
                               .calls_lock = -1,
                               .secluder = home->secluder};
        wf_host_open(&host);
        run->world = &host.world;
        run->about.name = wf_get_text(task, "run");
        run->about.created_ms = wf_get_int(task, "created_ms", 0);
        run->given.allow = wf_get(task, "allow");
        run->given.env = wf_get(task, "env");
        run->origins = wf_origins_find(job->caller.arena, run->program);
        if (wf_run_open(run, &job->reply->err)) {
            const struct wf_noticer noticer = wf_caller_noticer(&job->caller);
            wf_notice_variables(&noticer, run->given.env);
            run_tool(job, is_probe);
        }
        job->reply->output = wf_mask_value(&job->caller, WF_HIDE_VARIABLES, job->reply->output);
        wf_mask_error(&job->caller, &job->reply->err);
        wf_run_close(run);
        run->shared = workers_own;
        run->world = &home->world;
        wf_host_close(&host);
    }
}

static const struct wf_value *answer_of(const struct job *job) {
    struct wf_arena *arena = job->caller.arena;
    struct wf_reply *reply = job->reply;
    const bool succeeded = reply->answer == WF_ANSWER_SUCCESS;
    wf_mask_error(&job->caller, &reply->err);
    struct wf_object_builder answer = job->files;
    wf_object_put_all(
        &answer, WF_OBJECT_OF(arena, {"answer", wf_string(arena, wf_answer_names[reply->answer])},
                              {"output", succeeded ? reply->output : NULL},
                              {"error", succeeded ? NULL : wf_error_to_value(arena, &reply->err)},
                              {"ran", wf_bool(job->ran)}, {"log", wf_string(arena, reply->log)},
                              {"busy", reply->is_busy ? wf_bool(true) : NULL},
                              {"retry_after_ms", wf_int(arena, reply->retry_after_ms)}));
    return wf_object_done(&answer);
}

struct wf_str wf_task_run(const struct wf_run *home, const struct wf_cluster *cluster,
                          struct wf_arena *arena, struct wf_str input,
                          const struct wf_cancel *cancel, const char **name,
                          struct wf_reply *reply) {
    struct wf_run run = *home;
    run.stop = run.abort = cancel;
    *reply = (struct wf_reply){.answer = WF_ANSWER_FAILURE};
    struct job job = {
        .cluster = cluster,
        .task = wf_cluster_unpack(cluster, arena, input, (struct wf_wait){cancel, 0}, &reply->err),
        .caller = wf_caller_of_run(&run, arena, &wf_mode_live),
        .reply = reply,
        .files.arena = arena};
    *name = wf_get_text(job.task, "tool");
    *name = *name ? *name : wf_get_text(wf_get(job.task, "settings"), "model");
    if (job.task)
        perform(&job, &run);
    else
        blame_this_worker(&job, "could not read its task");
    struct wf_str payload = {0};
    struct wf_error err;
    if (wf_cluster_pack(cluster, arena, answer_of(&job), (struct wf_wait){0}, &payload, &err))
        return payload;
    spoil(&job, &err);
    job.files = (struct wf_object_builder){.arena = arena};
    wf_cluster_pack(cluster, arena, answer_of(&job), (struct wf_wait){0}, &payload, &err);
    return payload;
}
