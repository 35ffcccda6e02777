#include "app/doctor.h"

#include "app/state.h"
#include "backend/sql/libpq.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/json.h"
#include "base/setting.h"
#include "cluster/activity.h"
#include "gate/secrets.h"
#include "journal/folder.h"
#include "model/model.h"
#include "run/choose.h"

#include <sqlite3.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    HELPER_MS = 10 * 1000,
    MODEL_MS = 60 * 1000,
    CLUSTER_MS = 10 * 1000,
    LOW_DISK_BYTES = 64 << 20
};

static const struct wf_value *finding(struct wf_arena *arena, const char *name, const char *status,
                                      const char *message, const char *hint) {
    return WF_OBJECT_OF(arena, {"name", wf_string(arena, name)},
                        {"status", wf_string(arena, status)},
                        {"message", wf_string(arena, message)},
                        {"hint", hint && hint[0] ? wf_string(arena, hint) : NULL});
}

static const struct wf_value *failure(struct wf_arena *arena, const char *name,
                                      const struct wf_error *err) {
    return finding(arena, name, "failed", err->message, err->hint);
}

/* One real call of a built-in tool, through a keeper. */
static bool try_kernel(struct wf_app *app, struct wf_arena *arena,
                       const struct wf_confinement *confinement, struct wf_error *err) {
    const char *kernel = wf_path_join(arena, app->helpers, "wfkernel");
    const struct wf_command command = {.argv = (const char *const[]){kernel, "file.list", NULL},
                                       .env = (const char *const[]){NULL},
                                       .cwd = app->helpers,
                                       .lock_fd = -1,
                                       .confinement = confinement};
    struct wf_process_result result;
    wf_process_run(app->keepers, arena, &command,
                   wf_str_of("{\"path\": \".\", \"pattern\": \"wfkernel\"}"), 1 << 20,
                   wf_wait_within((struct wf_wait){0}, HELPER_MS), &result, err);
    if (result.end == WF_PROCESS_NOT_STARTED || result.end == WF_PROCESS_LOST)
        return false;
    return (result.end == WF_PROCESS_EXITED && result.code == 0 &&
            wf_get(wf_json_parse(arena, result.output, err), "paths")) ||
           WF_FAIL(err, WF_ERR_TOOL, "%s does not work: %s", kernel,
                   result.errors.len ? result.errors.ptr : "it gave no answer");
}

enum wf_seclusion_grade wf_app_try_seclusion(struct wf_app *app, struct wf_arena *arena,
                                             struct wf_error *err) {
    /* Only mounts leave the folder above a closed path open. */
    const struct wf_seclusion seclusion = {.closed = (const char *const[]){"/dev/zero", NULL}};
    const struct wf_command command = {.argv =
                                           (const char *const[]){"/bin/sh", "-c", ": </dev", NULL},
                                       .env = (const char *const[]){NULL},
                                       .cwd = "/",
                                       .lock_fd = -1,
                                       .seclusion = &seclusion};
    struct wf_process_result result;
    wf_process_run(app->keepers, arena, &command, wf_str_of(""), 1 << 10,
                   wf_wait_within((struct wf_wait){0}, HELPER_MS), &result, err);
    if (result.end == WF_PROCESS_NOT_STARTED || result.end == WF_PROCESS_LOST) {
        wf_error_prefix(err, "tools cannot be kept from the state and from other tenants: ");
        wf_error_hint(err, "%s; if all callers trust each other, give `serve` --unconfined",
                      wf_strdup(arena, err->hint));
        return WF_SECLUSION_NONE;
    }
    if (result.end == WF_PROCESS_EXITED && result.code == 0)
        return WF_SECLUSION_EXACT;
    app->lacks_mounts = true;
    wf_error_set(
        err, WF_ERR_TOOL,
        "this system gives tools no mounts of their own, so a served run's tools can "
        "neither list nor add to the folders above the state, or above a key in ~/.config/wfrun");
    wf_error_hint(err, "keep the state apart, as in /var/lib/wfrun, or allow user namespaces");
    return WF_SECLUSION_COARSE;
}

static void check_helpers(struct wf_app *app, struct wf_list_builder *findings) {
    struct wf_arena *arena = findings->arena;
    struct wf_error err;
    if (!try_kernel(app, arena, NULL, &err)) {
        wf_error_hint(&err, "wfkeeper and wfkernel belong beside wfrun, or in ../libexec/wfrun; "
                            "build or install it again");
        wf_list_add(findings, failure(arena, "helpers", &err));
        return;
    }
    wf_list_add(findings,
                finding(arena, "helpers", "ok",
                        wf_format(arena, "wfkeeper and wfkernel run, from %s", app->helpers),
                        NULL));
    const struct wf_confinement everything = {(const char *const[]){"/", NULL},
                                              (const char *const[]){NULL}, false};
    wf_list_add(findings, try_kernel(app, arena, &everything, &err)
                              ? finding(arena, "sandbox", "ok", "a tool can be confined", NULL)
                              : finding(arena, "sandbox", "note", err.message,
                                        "only tools with `sandbox` need it"));
    wf_list_add(findings, wf_app_try_seclusion(app, arena, &err) == WF_SECLUSION_EXACT
                              ? finding(arena, "tenants", "ok",
                                        "a served run's tools can be kept from the state", NULL)
                              : finding(arena, "tenants", "note", err.message, err.hint));
}

static const struct wf_value *check_state(struct wf_app *app, struct wf_arena *arena) {
    const char *folder = app->state_folder, *nearest = folder;
    struct wf_error err;
    const bool exists = wf_app_journal(app, false, &err) != NULL;
    if (!exists && err.kind != WF_ERR_NOT_FOUND)
        return failure(arena, "state", &err);
    const char *open =
        exists ? wf_state_make_private(arena, wf_journal_folder(app->journal)) : NULL;
    if (open)
        return finding(
            arena, "state", "failed",
            wf_format(arena, "%s is open to other users, and wfrun cannot close it", open),
            "run wfrun as its owner, on a file system that has permissions");
    while (access(nearest, F_OK) != 0 && strcmp(nearest, "/") != 0)
        nearest = wf_path_folder(arena, nearest);
    struct statvfs disk;
    if (access(wf_format(arena, "%s/.", nearest), W_OK) != 0 || statvfs(nearest, &disk) != 0) {
        wf_file_error(&err, "write in", nearest);
        wf_error_hint(&err, "name another folder with --state or WFRUN_STATE");
        return failure(arena, "state", &err);
    }
    const int64_t room = (int64_t)(disk.f_bavail * disk.f_frsize);
    return finding(
        arena, "state", room < LOW_DISK_BYTES ? "note" : "ok",
        wf_format(arena, "%s %s; %s free", folder,
                  exists ? "opens, and is its owner's alone" : "will be made by the first run",
                  wf_format_size(arena, room)),
        room < LOW_DISK_BYTES ? "`wfrun gc` removes old runs" : NULL);
}

static const struct wf_value *check_model(struct wf_app *app, struct wf_arena *arena,
                                          const char *name) {
    if (!name || !name[0])
        return finding(arena, "model", "note", "none is configured, so steps use their `fallback`",
                       wf_format(arena, "set WFRUN_MODEL to %s",
                                 wf_providers_phrase(arena, "/NAME", "", " or ")));
    struct wf_error err;
    const struct wf_model *model = wf_model_configure(
        arena,
        WF_OBJECT_OF(arena, {"model", wf_string(arena, name)}, {"max_retries", wf_int(arena, 0)}),
        &err);
    const struct wf_model_request request = {
        .messages = WF_LIST_OF(arena, wf_user_message(arena, "What colour is grass?")),
        .schema = WF_OBJECT_OF(arena, {"enum", WF_LIST_OF(arena, wf_string(arena, "green"),
                                                          wf_string(arena, "red"))})};

    struct wf_model_reply reply;
    const int64_t started_ms = wf_monotonic_ms();
    if (!model ||
        !wf_model_ask(app->http, arena, model, &request,
                      wf_wait_within((struct wf_wait){0}, MODEL_MS), NULL, &reply, &err)) {
        const struct wf_masker masker = {arena, wf_secrets_new(), WF_HIDE_IN_ACCOUNTS};
        wf_secrets_add_environment(masker.secrets, NULL, NULL);
        wf_hide_in_error(&masker, &err);
        wf_secrets_free(masker.secrets);
        return failure(arena, "model", &err);
    }
    const char *took = wf_format_duration(arena, wf_monotonic_ms() - started_ms);
    if (wf_read_answer(arena, wf_schema_load(arena, request.schema, WF_SCHEMA_AUTHORED, &err),
                       &reply, &err))
        return finding(arena, "model", "ok",
                       wf_format(arena, "%s made a valid choice in %s", model->id, took), NULL);
    return finding(arena, "model", "note",
                   wf_format(arena, "%s answered in %s, but outside its choices", model->id, took),
                   "such answers go back for repair; a stronger model needs fewer");
}

static const struct wf_value *check_store(struct wf_arena *arena, const struct wf_store *store) {
    if (!store->place)
        return finding(arena, "store", "note", "there is none, so no file can reach a worker",
                       "set WFRUN_STORE to a shared folder, or to s3://BUCKET/PREFIX");
    const struct wf_wait wait = wf_wait_within((struct wf_wait){0}, CLUSTER_MS);
    struct wf_str bytes = wf_str_of("wfrun doctor\n");
    struct wf_digest hash;
    struct wf_error err;
    if (!wf_store_put(store, bytes, wait, &hash, &err) ||
        !wf_store_get(store, arena, hash.hex, wait, &bytes, &err))
        return failure(arena, "store", &err);
    return finding(arena, "store", "ok",
                   wf_format(arena, "%s can be written and read", store->place), NULL);
}

static const struct wf_value *check_queue(struct wf_arena *arena, const struct wf_cluster *cluster,
                                          const char *queue) {
    struct wf_error err;
    const int64_t count = wf_count_workers(cluster, arena, queue,
                                           wf_wait_within((struct wf_wait){0}, CLUSTER_MS), &err);
    if (count > 0)
        return finding(arena, "queue", "ok",
                       wf_format(arena, "%s has %lld worker%s", queue, (long long)count,
                                 count == 1 ? "" : "s"),
                       NULL);
    if (count == 0) {
        wf_error_set(&err, WF_ERR_CLUSTER, "%s has no worker", queue);
        wf_error_hint(&err, "start one: wfrun worker --queue %s", wf_shell_quote(arena, queue));
    }
    return failure(arena, "queue", &err);
}

/* Most users have no cluster, so the default address is tried only for a queue that they name. */
static void check_cluster(struct wf_app *app, const struct wf_value *queues,
                          struct wf_list_builder *findings) {
    struct wf_arena *arena = findings->arena;
    if (!queues && !wf_setting("TEMPORAL_ADDRESS", NULL)) {
        wf_list_add(findings, finding(arena, "cluster", "note",
                                      "none is configured; only steps with `queue` need one",
                                      "set TEMPORAL_ADDRESS; --queue NAME looks for its workers"));
        return;
    }
    struct wf_error err;
    const struct wf_cluster *cluster = wf_cluster_open(arena, app->http, NULL, &err);
    if (!cluster) {
        /* The address may be there for another program. */
        wf_list_add(findings,
                    finding(arena, "cluster", queues ? "failed" : "note", err.message, err.hint));
        return;
    }
    wf_list_add(findings, finding(arena, "cluster", "ok",
                                  wf_format(arena, "the namespace %s at %s takes calls",
                                            cluster->space, cluster->address),
                                  NULL));
    wf_list_add(findings, check_store(arena, &cluster->store));
    for (size_t i = 0; i < wf_count(queues); i++)
        wf_list_add(findings, check_queue(arena, cluster, wf_text(wf_at(queues, i))));
}

static const struct wf_value *check_libpq(struct wf_arena *arena) {
    struct wf_error err;
    if (!wf_pq_load(&err))
        return finding(arena, "sql", "note", err.message,
                       "only `sql` tools on PostgreSQL need it: apt-get install libpq5");
    return finding(arena, "sql", "ok",
                   wf_format(arena, "libpq %d loads, for PostgreSQL; SQLite is %s",
                             wf_pq.libVersion() / 10000, sqlite3_libversion()),
                   NULL);
}

const struct wf_value *wf_app_doctor(struct wf_app *app, struct wf_arena *arena, const char *model,
                                     const struct wf_value *queues) {
    struct wf_list_builder findings = {.arena = arena};
    check_helpers(app, &findings);
    wf_list_add(&findings, check_state(app, arena));
    wf_list_add(&findings, check_libpq(arena));
    wf_list_add(&findings, check_model(app, arena, model ? model : getenv("WFRUN_MODEL")));
    check_cluster(app, queues, &findings);
    return wf_list_done(&findings);
}
