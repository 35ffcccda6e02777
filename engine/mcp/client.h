/* An MCP client, over stdio and Streamable HTTP, for both eras of the protocol. A reply tells a
 * refusal from a call whose outcome nobody knows, and a call is sent again only when the server
 * cannot have acted on it. The client borrows the keepers and the HTTP client, and replies live in
 * the caller's arena. */
#ifndef WF_MCP_CLIENT_H
#define WF_MCP_CLIENT_H

#include "io/http.h"
#include "io/process.h"
#include "io/seclusion.h"
#include "lang/backends/mcp.h"
#include "lang/program/toolspec.h"

/* The sessions of one run: one to each address, opened when first needed and again when it is lost.
 * Safe to use from any thread. */
struct wf_mcp;

struct wf_mcp *wf_mcp_new(struct wf_keepers *keepers, struct wf_http *http);
/* Whom its servers work for. Both may be empty, and must outlive it. Set it before any is asked. */
struct wf_mcp_tenant {
    struct wf_secluder secluder;
    const struct wf_value *variables; /* name -> text, in place of the environment's */
};
void wf_mcp_set_tenant(struct wf_mcp *mcp, struct wf_mcp_tenant tenant);
struct wf_mcp_tenant wf_mcp_tenant_of(const struct wf_mcp *mcp);
/* Returns once each server that it started is dead. No call may be under way. */
void wf_mcp_hang_up(struct wf_mcp *mcp);
void wf_mcp_free(struct wf_mcp *mcp); /* hangs up; accepts NULL */

/* It holds secrets, and is never stored. */
struct wf_mcp_address {
    const struct wf_value *argv, *env; /* lists of texts; NULL for a server with a URL */
    const char *cwd;
    const struct wf_value *read, *write; /* the lists of its sandbox; NULL without one */
    bool network;
    const struct wf_seclusion *seclusion; /* or NULL; it outlives the session */
    const char *url;
    const struct wf_value *headers;
    enum wf_mcp_era era;
    int64_t start_timeout_ms;
};

enum wf_mcp_end {
    WF_MCP_ANSWERED,
    WF_MCP_REFUSED, /* it answered with an error, or the request never reached it */
    WF_MCP_LOST,    /* nobody knows what it did */
};

struct wf_mcp_reply {
    enum wf_mcp_end end;
    const struct wf_value *result;
    struct wf_error err; /* reads on from "the server ..." */
    /* What the server said, whole so that secrets can be masked before it is cut; or empty. */
    struct wf_str quote;
    bool quote_is_log; /* it is stderr, of which the end matters */
    int64_t retry_after_ms;
};

/* Each of these is true when it was answered. */
bool wf_mcp_connect(struct wf_mcp *mcp, struct wf_arena *arena,
                    const struct wf_mcp_address *address, struct wf_wait wait,
                    struct wf_mcp_reply *reply);
/* The result is the list of the tools of all pages. */
bool wf_mcp_list_tools(struct wf_mcp *mcp, struct wf_arena *arena,
                       const struct wf_mcp_address *address, struct wf_mcp_reply *reply);

struct wf_mcp_call {
    const struct wf_toolspec *tool;
    const struct wf_value *args;
    const char *idempotency_key;
    int lock_fd; /* held for as long as a process that got the call lives */
    /* Set, in one call for each process, to a line of its stdout that was skipped as no message. */
    struct wf_str *stray_line;
};
/* A process that leaves a call unanswered gets no more, and is ended once its other calls are over.
 * Unless the tool only reads, this waits for that. */
bool wf_mcp_call_tool(struct wf_mcp *mcp, struct wf_arena *arena,
                      const struct wf_mcp_address *address, const struct wf_mcp_call *call,
                      struct wf_wait wait, struct wf_mcp_reply *reply);

#endif
