/* What `mcp` and `apis` share: something else lists the tools, and the author narrows some of them
 * by name. Each entry of either is a wf_server_entry. A setting for a tool or a parameter that is
 * not listed is an error, since a misspelt name would leave the real one without its guards. */
#ifndef WF_LANG_BACKENDS_LISTED_H
#define WF_LANG_BACKENDS_LISTED_H

#include "lang/compiler/compiler.h"

/* The settings of one tool, from wherever under its server they were written. */
struct wf_tool_settings {
    const char *tool; /* SERVER.TOOL */
    const struct wf_yaml *name;
    struct wf_record record;
};

/* listed.c */
/* Reads `tools`, `risk` and `guards` of the server's record. */
void wf_read_tool_settings(struct wf_compiler *c, struct wf_server_entry *server);
/* Adds it to the server's. Its record is its own settings, and after them the server's. */
struct wf_tool *wf_new_listed_tool(struct wf_compiler *c, struct wf_server_entry *server,
                                   const char *name);
/* {KEY: VALUE} of that record, with the tool's `name`. */
const struct wf_value *wf_listed_source(struct wf_arena *arena, const struct wf_tool *tool);

/* NULL after a report. */
const struct wf_schema *wf_load_listed_schema(struct wf_compiler *c, const struct wf_tool *tool,
                                              const struct wf_value *source);
/* Under the author's guard for it, if there is one. Its default is the guard's, or else the listed
 * one if the guard admits that. */
struct wf_param wf_build_listed_param(struct wf_compiler *c, struct wf_tool *tool, const char *name,
                                      const struct wf_value *source, bool is_required);
/* Once the tool has its parameters. */
void wf_check_guard_names(struct wf_compiler *c, const struct wf_tool *tool);

/* mcp_servers.c and apis.c. The first of each checks what is written; the second lists what `name`
 * needs, if that can be done. */
void wf_build_mcp_server(struct wf_compiler *c, struct wf_server_entry *server);
void wf_list_mcp_tool(struct wf_compiler *c, struct wf_server_entry *server, const char *name);
void wf_build_api(struct wf_compiler *c, struct wf_server_entry *api);
void wf_list_operation(struct wf_compiler *c, struct wf_server_entry *api, const char *name);

/* operation.c */
/* Makes a new listed tool the `http` toolspec of `operation`, or says in it why it cannot be. */
void wf_write_operation(struct wf_compiler *c, struct wf_tool *tool,
                        const struct wf_value *operation);

#endif
