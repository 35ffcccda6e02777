/* `wfrun mcp`: the MCP server, over stdio, for the modern and the legacy protocol. Each call runs
 * on a thread of its own, and all have ended when it returns. The descriptors and the service stay
 * the caller's. */
#ifndef WF_SERVER_MCP_SERVE_H
#define WF_SERVER_MCP_SERVE_H

#include "server/mcp_tools.h"

/* Serves until the input ends, the output breaks or `signals` (a signalfd) gets one. The calls that
 * are then under way are interrupted, and can be resumed. True unless a signal ended it. */
bool wf_mcp_serve(const struct wf_mcp_service *service, int input, int output, int signals);

#endif
