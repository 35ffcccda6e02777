#include "app/worker.h"

#include "app/load/load.h"
#include "app/state.h"
#include "backend/host.h"
#include "backend/remote/task.h"
#include "backend/remote/workspace.h"
#include "base/clock.h"
#include "cluster/worker.h"

struct post {
    const struct wf_worker_config *config;
    const struct wf_cluster *cluster;
    struct wf_run home;
};

static struct wf_str handle(void *context, struct wf_arena *arena, struct wf_str input,
                            const struct wf_cancel *cancel, bool *cut_short) {
    const struct post *post = context;
    const int64_t started_ms = wf_monotonic_ms();
    const char *name;
    struct wf_reply reply;
    const struct wf_str answer =
        wf_task_run(&post->home, post->cluster, arena, input, cancel, &name, &reply);
    const bool succeeded = reply.answer == WF_ANSWER_SUCCESS;
    *cut_short = !succeeded && reply.err.kind == WF_ERR_CANCELLED;
    post->config->notify(
        post->config->context,
        WF_OBJECT_OF(arena, {"event", wf_string(arena, "call")}, {"name", wf_string(arena, name)},
                     {"status", wf_string(arena, succeeded ? "succeeded" : "failed")},
                     {"ms", wf_int(arena, wf_monotonic_ms() - started_ms)},
                     {"error", succeeded ? NULL : wf_error_to_value(arena, &reply.err)}));
    return answer;
}

static void warn(void *context, const struct wf_error *err) {
    const struct post *post = context;
    struct wf_arena scratch = {0};
    post->config->notify(post->config->context,
                         WF_OBJECT_OF(&scratch, {"event", wf_string(&scratch, "warning")},
                                      {"error", wf_error_to_value(&scratch, err)}));
    wf_arena_release(&scratch);
}

static const struct wf_program *load_library(struct wf_arena *arena,
                                             const struct wf_worker_config *config,
                                             struct wf_diags *diags) {
    const struct wf_catalog catalog = wf_disk_catalog(arena, config->workdir);
    return wf_compile_library(arena, &catalog, config->imports, diags);
}

static const struct wf_seclusion *seclusion_of(const struct wf_app *app, struct wf_arena *arena,
                                               struct wf_error *err) {
    struct wf_list_builder paths = {.arena = arena};
    wf_app_list_private_paths(app, &paths);
    const char **closed = WF_NEW_ARRAY(arena, const char *, paths.count + 2);
    for (size_t i = 0; i < paths.count; i++)
        closed[i] = wf_text(paths.items[i]);
    closed[paths.count] = wf_workspaces_folder(arena, err);
    struct wf_seclusion *seclusion = WF_NEW(arena, struct wf_seclusion);
    seclusion->closed = closed;
    return closed[paths.count] ? seclusion : NULL;
}

bool wf_app_work(struct wf_app *app, struct wf_arena *arena, const struct wf_worker_config *config,
                 struct wf_diags *diags, struct wf_error *err) {
    struct wf_host host = {.keepers = app->keepers, .helpers = app->helpers, .calls_lock = -1};
    struct post post = {config, .home = {.program = load_library(arena, config, diags),
                                         .folders.work = config->workdir,
                                         .world = &host.world,
                                         .backends = wf_backends,
                                         .http = app->http}};
    if (!post.home.program)
        return WF_FAIL(err, WF_ERR_COMPILE, "the imported files have errors");
    host.secluder = wf_secluder_of(seclusion_of(app, arena, err));
    post.cluster = host.secluder.find ? wf_cluster_open(arena, app->http, config->stop, err) : NULL;
    if (!post.cluster)
        return false;
    config->notify(config->context,
                   WF_OBJECT_OF(arena, {"event", wf_string(arena, "ready")},
                                {"queue", wf_string(arena, config->queue)},
                                {"address", wf_string(arena, post.cluster->address)},
                                {"namespace", wf_string(arena, post.cluster->space)},
                                {"jobs", wf_int(arena, config->jobs)}));
    const struct wf_worker worker = {.cluster = post.cluster,
                                     .queue = config->queue,
                                     .jobs = (size_t)config->jobs,
                                     .stop = config->stop,
                                     .abort = config->abort,
                                     .context = &post,
                                     .handle = handle,
                                     .warn = warn};
    wf_host_open(&host);
    const bool ok = wf_run_open(&post.home, err) && wf_worker_run(&worker, err);
    wf_run_close(&post.home);
    wf_host_close(&host);
    return ok;
}
