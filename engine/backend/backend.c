#include "backend/backend.h"

#include "base/json.h"
#include "base/memory.h"
#include "gate/secrets.h"
#include "model/model.h"

const struct wf_backend *const wf_backends[WF_BACKEND_COUNT] = {
#define WF_BACKEND(ID, name) [WF_BACKEND_##ID] = &wf_##name##_backend,
#include "lang/program/backends.def"

};

static void read_text(const struct wf_bound_call *bound, struct wf_str bytes,
                      struct wf_reply *reply) {
    bytes.len -= bytes.len && bytes.ptr[bytes.len - 1] == '\n';
    const size_t valid = wf_utf8_valid_length(bytes);
    if (valid == bytes.len || bound->call->drops_output) {
        reply->output = wf_string_n(bound->caller->arena, bytes);
        return;
    }
    reply->answer = WF_ANSWER_UNREADABLE;
    wf_error_set(&reply->err, WF_ERR_OUTPUT, "the output of %s is not UTF-8 text, at byte %zu",
                 bound->tool->name, valid + 1);
    wf_error_hint(&reply->err,
                  "use a `shell` tool that pipes it through `iconv -f ITS-ENCODING -t utf-8`, or "
                  "that writes it to a file in $WFRUN_ARTIFACTS and prints the path");
}

void wf_reply_read(const struct wf_bound_call *bound, struct wf_str bytes, bool as_json,
                   struct wf_reply *reply) {
    const struct wf_caller *caller = bound->caller;
    reply->answer = WF_ANSWER_SUCCESS;
    if (!as_json) {
        read_text(bound, bytes, reply);
        return;
    }
    /* What an effect gave must be journaled, whatever memory is left. A read can be made again. */
    const bool can_repeat = bound->tool->risk == WF_RISK_READ && bound->tool->idempotent;
    reply->output =
        (can_repeat ? wf_json_parse_limited : wf_json_parse)(caller->arena, bytes, &reply->err);
    if (reply->output)
        return;
    reply->answer = WF_ANSWER_FAILURE;
    if (wf_memory_refused(&reply->err))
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

bool wf_keys_may_go_to(const struct wf_template *const *templates, size_t count, const char *url,
                       struct wf_error *err) {
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; templates[i] && k < templates[i]->ref_count; k++) {
            const struct wf_ref *ref = templates[i]->refs[k];
            if ((ref->kind == WF_REF_SECRET || ref->kind == WF_REF_ENV) &&
                !wf_key_may_go_to(ref->name, url, err))
                return false;
        }
    }
    return true;
}
