#include "gate/patience.h"

#include "gate/world.h"

enum { MOST_TRIES = 5, FIRST_WAIT_MS = 500 };

int64_t wf_patience_ms(const struct wf_bound_call *bound, const struct wf_reply *reply) {
    const struct wf_tool_call *call = bound->call;
    if (!reply->is_busy || call->has_retry || call->turned_away + 1 >= MOST_TRIES)
        return -1;
    const int64_t wait_ms =
        reply->retry_after_ms >= 0 ? reply->retry_after_ms : FIRST_WAIT_MS << call->turned_away;
    const int left_ms = wf_wait_left_ms(wf_caller_wait(bound->caller));
    return wait_ms > WF_LONGEST_BACKOFF_MS || (left_ms >= 0 && wait_ms >= left_ms) ? -1 : wait_ms;
}

enum wf_outcome wf_call_patiently(wf_gate_pass *pass, const struct wf_caller *caller,
                                  const struct wf_tool_call *call, struct wf_result *result) {
    const struct wf_result before = *result;
    for (struct wf_tool_call next = *call;; next.turned_away++) {
        const enum wf_outcome outcome = pass(caller, &next, result);
        if (outcome != WF_FAILED || !result->was_turned_away)
            return outcome;
        const int64_t wait_ms = result->retry_after_ms;
        wf_caller_emit(caller, WF_EVENT_RETRY,
                       WF_OBJECT_OF(caller->arena, {"message", wf_get(result->error, "message")},
                                    {"wait_ms", wf_int(caller->arena, wait_ms)}));
        *result = before;
        if (!caller->run->world->sleep(wf_caller_wait(caller), wait_ms) &&
            wf_run_stopping(caller->run))
            return WF_STOPPED;
    }
}
