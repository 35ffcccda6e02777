/* From an entry of `mcp` to a server that can be talked to. Whatever the server says is masked
 * before it leaves here. */
#ifndef WF_BACKEND_MCP_SERVER_H
#define WF_BACKEND_MCP_SERVER_H

#include "gate/secrets.h"
#include "lang/backends/mcp.h"
#include "mcp/client.h"

/* Works out the server's templates. False when one of them fails. */
bool wf_mcp_server_address(struct wf_arena *arena, const struct wf_mcp_server *server,
                           struct wf_env env, const char *workdir, struct wf_mcp_tenant tenant,
                           struct wf_mcp_address *address, struct wf_error *err);

/* Words a reply that is no answer, with secrets masked. */
void wf_mcp_server_error(const struct wf_masker *masker, const struct wf_mcp_server *server,
                         const struct wf_mcp_reply *reply, struct wf_error *err);

/* The list of its tools, with secrets masked; or NULL. It runs before there is a run, so it reads
 * `env` from this process. */
const struct wf_value *wf_mcp_server_tools(struct wf_mcp *mcp, struct wf_arena *arena,
                                           const struct wf_mcp_server *server, const char *workdir,
                                           struct wf_error *err);

#endif
