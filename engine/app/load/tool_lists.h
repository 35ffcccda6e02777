/* Where the compiler gets an MCP server's list of tools. Asking a server runs its command or sends
 * its secrets, so only a run does that, or a person's --start-servers. Each list that a server
 * gives is kept in the state folder, under a digest of its declaration, for whatever only looks.
 * The kept lists are a cache: any of them may be missing, and no live run relies on one. */
#ifndef WF_APP_LOAD_TOOL_LISTS_H
#define WF_APP_LOAD_TOOL_LISTS_H

#include "lang/backends/mcp.h"
#include "mcp/client.h"

/* All zero, it starts nothing and knows no list. */
struct wf_tool_lists {
    bool starts_servers;
    bool needs_all;               /* a list that is not known is an error, and no mere warning */
    const char *state_folder;     /* or NULL */
    const struct wf_value *given; /* a server's name -> its list, which wins; or NULL */
    struct wf_mcp *mcp; /* keeps up those that were asked; without it each is ended at once */
};

/* As a catalog's `list_tools`. A server that is started works in `folder`. */
const struct wf_value *wf_tool_list(struct wf_arena *arena, const struct wf_tool_lists *lists,
                                    const struct wf_mcp_server *server, const char *folder,
                                    struct wf_error *err);

/* It does nothing where there is no state yet, or it cannot be written. */
void wf_keep_tool_list(const char *state_folder, const struct wf_mcp_server *server,
                       const struct wf_value *tools);

#endif
