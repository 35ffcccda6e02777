/* What answers for the world in a test. With one, a run starts no process, sends no request and
 * waits for no rate limit or backoff; its guards, policy and journal are the real ones. */
#ifndef WF_GATE_WORLD_H
#define WF_GATE_WORLD_H

#include "backend/backend.h"
#include "model/model.h"

/* The functions may be called from several threads. What they give lives in the caller's arena. */
struct wf_stand_in {
    void *context;
    void (*run_tool)(void *context, const struct wf_dispatch *dispatch, struct wf_reply *reply);
    /* False where the step is to act as if no model were configured. */
    bool (*has_model)(void *context, const struct wf_caller *caller);
    bool (*ask_model)(void *context, const struct wf_caller *caller,
                      const struct wf_model_request *request, struct wf_model_reply *reply,
                      struct wf_error *err);
    /* The memories that the step recalls: [{text}]. */
    const struct wf_value *(*recall)(void *context, const struct wf_caller *caller);
    /* An output that replaces the step's own work, or NULL. */
    const struct wf_value *(*stub)(void *context, const struct wf_caller *caller);

    const struct wf_value *env; /* name -> text, in place of the process's */
    int64_t started_ms;
    const struct wf_value *tool_lists; /* an MCP server's name -> its tools; or NULL */
};

#endif
