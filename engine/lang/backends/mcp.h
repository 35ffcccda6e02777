/* `mcp`: a tool that an MCP server lists. It has its server's `process` too, which is empty for a
 * server with a `url`.
 * A spec lives in the program, and never changes once compiled. */
#ifndef WF_LANG_BACKENDS_MCP_H
#define WF_LANG_BACKENDS_MCP_H

#include "lang/backends/process.h"

enum wf_mcp_era { WF_MCP_ERA_AUTO, WF_MCP_ERA_MODERN, WF_MCP_ERA_LEGACY };

/* An entry of `mcp`. Its templates see only `env` and, where legal, `secrets`. */
struct wf_mcp_server {
    const char *name;
    struct wf_loc loc;
    const char *folder;                      /* absolute, of its file */
    struct wf_process_spec process;          /* of one with a `command` */
    const struct wf_template *url, *headers; /* of one without; the second may be NULL */
    struct wf_refs secrets;
    struct wf_digest digest; /* of the keys that say how it is reached */
    enum wf_mcp_era era;
    int64_t start_timeout_ms;
    struct wf_list_builder named; /* the listing of each tool that the program names */
};

struct wf_mcp_spec {
    const struct wf_mcp_server *server;
    const struct wf_value *listing; /* the tool, as that server lists it */
};

#endif
