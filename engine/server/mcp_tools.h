/* Workflows as MCP tools: what is offered, and what a call of one gives. Each call is a run with
 * untrusted inputs, and nothing here lets the caller decide a request. Results are in the caller's
 * arena. */
#ifndef WF_SERVER_MCP_TOOLS_H
#define WF_SERVER_MCP_TOOLS_H

#include "app/app.h"

#define WF_MCP_CONTINUE_TOOL "wfrun_continue"

/* All of it is the operator's. Nothing that a caller sends can change it. */
struct wf_mcp_service {
    struct wf_app *app;
    const char *tenant;
    const char *folder, *workdir;  /* absolute: of the workflows, and of their data */
    const struct wf_value *offers; /* as wf_offers pins them; each compiles */
    struct wf_run_options options;
    const char *program, *flags; /* of a command that a person can paste anywhere */
    int64_t answer_within_ms;    /* then a call is told its run's id, and the run goes on */
};

/* The list for `tools/list`. */
const struct wf_value *wf_mcp_tools(struct wf_arena *arena, const struct wf_mcp_service *service);
bool wf_mcp_has_tool(const struct wf_mcp_service *service, const char *name);

/* One call. It ends with a `result`, or else begins with an `owned` run to execute and close. */
struct wf_mcp_job {
    const struct wf_mcp_service *service;
    struct wf_arena *arena;
    const struct wf_value *offer; /* that was called; NULL for the tool that continues */
    const char *run;              /* if set before it begins, it only reports that run */
    struct wf_owned_run *owned;
    const struct wf_value *result;
    bool is_running; /* `result` says so: another call or process is executing the run */
};
/* `params` are those of `tools/call`, and name a tool that the service has. */
void wf_mcp_job_begin(struct wf_mcp_job *job, const struct wf_value *params);
/* Sets the result from how the run now stands, or from `fault` unless that is NULL. */
void wf_mcp_job_report(struct wf_mcp_job *job, const struct wf_error *fault);

/* The result of a call that does not wait for the end of its run. */
const struct wf_value *wf_mcp_still_running(struct wf_arena *arena, const char *run);
/* A failed call, in words for a model. */
const struct wf_value *wf_mcp_refusal(struct wf_arena *arena, const struct wf_error *err);

#endif
