#include "backend/backend.h"

#include "base/json.h"
#include "gate/secrets.h"

#include <stdlib.h>

const struct wf_backend *wf_backend_of(const struct wf_toolspec *tool) {
    static const struct wf_backend *const backends[WF_BACKEND_COUNT] = {
        [WF_BACKEND_COMMAND] = &wf_process_backend,
        [WF_BACKEND_SHELL] = &wf_process_backend,
        [WF_BACKEND_HTTP] = &wf_http_backend,
        [WF_BACKEND_MCP] = &wf_mcp_backend,
    };
    return backends[tool->backend];
}

static const struct wf_value *read_ref(const void *context, struct wf_arena *arena,
                                       const struct wf_ref *ref) {
    const struct wf_backend_env *env = context;
    const struct wf_harness *harness = env->bound->caller->harness;
    switch (ref->kind) {
    case WF_REF_ENV:
        if (env->env_used)
            wf_object_put(env->env_used, ref->name, wf_get(harness->env, ref->name));
        return wf_get(harness->env, ref->name);
    case WF_REF_SECRET:
        return env->reveal_secrets ? wf_string(arena, getenv(ref->name))
                                   : wf_stringf(arena, "${{ secrets.%s }}", ref->name);
    case WF_REF_RUN:
        return wf_run_field(harness, arena, ref->name);
    case WF_REF_INPUT:
        return ref->name ? wf_get(harness->inputs, ref->name) : harness->inputs;
    case WF_REF_LOCAL:
        return strcmp(ref->name, "output") == 0 ? env->output : env->bound->args;
    default:
        return NULL;
    }
}

struct wf_env wf_backend_references(const struct wf_backend_env *env) {
    return (struct wf_env){read_ref, env};
}

const struct wf_value *wf_backend_eval(const struct wf_backend_env *env,
                                       const struct wf_template *template, struct wf_error *err) {
    return wf_template_eval(env->bound->caller->arena, template, &(struct wf_env){read_ref, env},
                            err);
}

const char *wf_untrusted_source(const struct wf_bound_call *bound,
                                const struct wf_template *template) {
    for (size_t i = 0; i < template->ref_count; i++) {
        const struct wf_ref *ref = template->refs[i];
        if (ref->kind != WF_REF_LOCAL)
            continue;
        if (ref->member && !wf_bound_call_trusts(bound, ref->member))
            return ref->member;
        if (!ref->member && wf_count(bound->call->untrusted))
            return wf_text(wf_at(bound->call->untrusted, 0));
    }
    return NULL;
}

void wf_reply_read(const struct wf_bound_call *bound, struct wf_str bytes, bool as_json,
                   struct wf_reply *reply) {
    const struct wf_caller *caller = bound->caller;
    reply->answer = WF_ANSWER_SUCCESS;
    if (!as_json) {
        bytes.len -= bytes.len && bytes.ptr[bytes.len - 1] == '\n';
        reply->output = wf_string_n(caller->arena, bytes);
        return;
    }
    reply->output = wf_json_parse(caller->arena, bytes, &reply->err);
    if (reply->output)
        return;
    reply->answer = WF_ANSWER_UNREADABLE;
    wf_error_set(&reply->err, WF_ERR_OUTPUT, "the output of %s is not JSON: %s", bound->tool->name,
                 reply->err.message);
    wf_error_hint(&reply->err, "a tool with `returns` must give one JSON value; it gave: %s",
                  wf_text_clip(caller->arena, wf_mask_text(caller, bytes).ptr, 200));
}

void wf_reply_timed_out(const struct wf_dispatch *dispatch, struct wf_reply *reply) {
    const struct wf_bound_call *bound = dispatch->bound;
    if (dispatch->wait.deadline_ms == bound->caller->deadline_ms)
        wf_error_set(&reply->err, WF_ERR_TIMEOUT, "%s timed out: it ran past its step's timeout",
                     bound->tool->name);
    else
        wf_error_set(&reply->err, WF_ERR_TIMEOUT, "%s timed out after %s", bound->tool->name,
                     wf_format_duration(bound->caller->arena, dispatch->timeout_ms));
    wf_error_hint(&reply->err, "if it needs longer, raise `timeout`");
}
