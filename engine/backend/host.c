#include "backend/host.h"

#include "backend/backend.h"
#include "backend/remote/remote.h"
#include "base/json.h"
#include "gate/commit.h"
#include "gate/deltas.h"
#include "gate/secrets.h"

#include <stdlib.h>
#include <unistd.h>

static bool prepare(const struct wf_bound_call *bound, struct wf_reply *reply) {
    return !bound->backend->prepare || bound->backend->prepare(bound, reply);
}

static enum wf_delivery call_tool(const struct wf_dispatch *dispatch, struct wf_reply *reply) {
    if (dispatch->ticket)
        return wf_remote_run(dispatch, reply);
    dispatch->bound->backend->run(dispatch, reply);
    return WF_DELIVERED;
}

static void probe(const struct wf_dispatch *dispatch, struct wf_reply *reply) {
    if (dispatch->bound->backend->inquire)
        wf_commit_inquire(dispatch, reply);
    else
        (dispatch->ticket ? wf_remote_probe : wf_run_probe)(dispatch, reply);
}

/* Under a `queue` only its limits are needed here, and not its key. */
static const struct wf_model *find_model(const struct wf_caller *caller,
                                         const struct wf_value *settings, struct wf_error *err) {
    struct wf_host *host = wf_host_of(caller);
    const char *key = wf_format(caller->arena, "%s%s", caller->queue ? "outline " : "",
                                wf_json(caller->arena, settings));
    pthread_mutex_lock(&host->mutex);
    const struct wf_model *model = wf_map_get(&host->models, key);
    if (!model) {
        settings = wf_value_copy(&host->arena, settings);
        model = caller->queue
                    ? wf_model_outline(&host->arena, settings, err)
                    : wf_model_configure_for(&host->arena, settings, host->own_variables, err);
        wf_map_put(&host->models, key, model);
    }
    pthread_mutex_unlock(&host->mutex);
    return model;
}

static void tell_of_retry(void *context, const char *reason, int64_t wait_ms) {
    const struct wf_caller *caller = ((const struct wf_model_dispatch *)context)->caller;
    const struct wf_str message = wf_mask_text(caller, wf_str_of(reason));
    wf_caller_emit(caller, WF_EVENT_RETRY,
                   WF_OBJECT_OF(caller->arena, {"message", wf_string_n(caller->arena, message)},
                                {"wait_ms", wf_int(caller->arena, wait_ms)}));
}

static void tell_of_text(void *dispatch, struct wf_str text) {
    wf_deltas_add(((const struct wf_model_dispatch *)dispatch)->deltas, text);
}

static void tell_of_discard(void *dispatch) {
    wf_deltas_discard(((const struct wf_model_dispatch *)dispatch)->deltas);
}

static enum wf_delivery ask_model(const struct wf_model_dispatch *dispatch,
                                  struct wf_model_reply *reply, struct wf_error *err) {
    const struct wf_caller *caller = dispatch->caller;
    const struct wf_model_listener listener = {tell_of_retry, (void *)dispatch,
                                               dispatch->deltas ? tell_of_text : NULL,
                                               dispatch->deltas ? tell_of_discard : NULL};
    if (dispatch->ticket)
        return wf_remote_ask(dispatch, reply, err);
    if (!wf_model_ask(caller->run->http, caller->arena, dispatch->model, dispatch->request,
                      wf_caller_wait(caller), &listener, reply, err))
        reply->message = NULL;
    return WF_DELIVERED;
}

static const char *variable(const struct wf_world *world, const char *name) {
    const char *own = wf_get_text(world->own_variables, name);
    return own ? own : getenv(name);
}

const char *const *wf_environment_with(struct wf_arena *arena,
                                       const struct wf_value *own_variables) {
    const char **entries = NULL;
    size_t count = 0;
    if (!wf_count(own_variables))
        return (const char *const *)environ;
    for (char **entry = environ; *entry; entry++)
        if (!wf_get_n(own_variables, (struct wf_str){*entry, strcspn(*entry, "=")}))
            WF_APPEND(arena, entries, count, *entry);
    for (size_t i = 0; i < own_variables->count; i++) {
        const struct wf_member *own = &own_variables->members[i];
        WF_APPEND(arena, entries, count,
                  wf_format(arena, "%s=%s", own->key.ptr, wf_text(own->value)));
    }
    WF_APPEND(arena, entries, count, NULL);
    return entries;
}

const struct wf_world wf_host_world = {.call_tool = call_tool,
                                       .find_model = find_model,
                                       .ask_model = ask_model,
                                       .sleep = wf_sleep,
                                       .variable = variable,
                                       .how_to_set = "set it first: export ",
                                       .how_to_set_end = "=...",
                                       .needs_credentials = true,
                                       .connect = wf_remote_connect,
                                       .prepare = prepare,
                                       .issue_ticket = wf_remote_ticket,
                                       .probe = probe};

void wf_host_open(struct wf_host *host) {
    host->world = wf_host_world;
    host->world.context = host;
    host->world.own_variables = host->own_variables;
    host->models.arena = &host->arena;
    pthread_mutex_init(&host->mutex, NULL);
    pthread_mutex_init(&host->landing_mutex, NULL);
}

void wf_host_close(struct wf_host *host) {
    pthread_mutex_destroy(&host->mutex);
    pthread_mutex_destroy(&host->landing_mutex);
    wf_arena_release(&host->arena);
}
