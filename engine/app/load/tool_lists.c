#include "app/load/tool_lists.h"

#include "app/state.h"
#include "backend/mcp_server.h"
#include "base/file.h"
#include "base/json.h"
#include "journal/folder.h"

#include <stdlib.h>
#include <unistd.h>

enum { LARGEST_KEPT_BYTES = 64 << 20 };

static void add_variables(struct wf_object_builder *values, const struct wf_template *template) {
    for (size_t i = 0; template && i < template->ref_count; i++) {
        const struct wf_ref *ref = template->refs[i];
        if (ref->kind == WF_REF_ENV)
            wf_object_put(values, ref->name, wf_string(values->arena, getenv(ref->name)));
    }
}

/* Another value of an `env` variable may lead to another server. */
static const char *kept_path(struct wf_arena *arena, const char *state_folder,
                             const struct wf_mcp_server *server) {
    const struct wf_process_spec *process = &server->process;
    struct wf_object_builder env = {.arena = arena};
    add_variables(&env, server->url);
    add_variables(&env, server->headers);
    add_variables(&env, process->cwd);
    for (size_t i = 0; i < process->argv.count; i++)
        add_variables(&env, process->argv.items[i]);
    for (size_t i = 0; i < process->env.count; i++)
        add_variables(&env, process->env.items[i].value);
    const struct wf_digest digest = wf_digest_value(
        WF_LIST_OF(arena, wf_string(arena, server->digest.hex), wf_int(arena, server->era),
                   wf_string(arena, wf_path_resolve(arena, server->folder)), wf_object_done(&env)));
    return wf_format(arena, "%s/" WF_TOOL_LISTS_FOLDER "/%.32s.json", state_folder, digest.hex);
}

static const struct wf_value *read_kept(struct wf_arena *arena, const char *path) {
    struct wf_str text;
    struct wf_error ignored;
    const struct wf_value *tools = wf_file_read(arena, path, LARGEST_KEPT_BYTES, &text, &ignored)
                                       ? wf_json_parse(arena, text, &ignored)
                                       : NULL;
    return wf_is(tools, WF_LIST) ? tools : NULL;
}

void wf_keep_tool_list(const char *state_folder, const struct wf_mcp_server *server,
                       const struct wf_value *tools) {
    struct wf_arena scratch = {0};
    struct wf_error ignored;
    if (tools && state_folder &&
        access(wf_path_join(&scratch, state_folder, "state.db"), F_OK) == 0) {
        const char *path = kept_path(&scratch, state_folder, server);
        if (!wf_value_equal(wf_or_null(read_kept(&scratch, path)), tools) &&
            wf_make_folders(wf_path_folder(&scratch, path), 0700, &ignored))
            wf_file_replace(path, wf_str_of(wf_json(&scratch, tools)), &ignored);
    }
    wf_arena_release(&scratch);
}

static const struct wf_value *ask(struct wf_arena *arena, struct wf_mcp *shared,
                                  const struct wf_mcp_server *server, const char *folder,
                                  struct wf_error *err) {
    if (shared)
        return wf_mcp_server_tools(shared, arena, server, folder, err);
    struct wf_app *stateless = wf_app_new("");
    struct wf_mcp *mcp = wf_mcp_new(stateless->keepers, stateless->http);
    const struct wf_value *tools = wf_mcp_server_tools(mcp, arena, server, folder, err);
    wf_mcp_free(mcp);
    wf_app_free(stateless);
    return tools;
}

const struct wf_value *wf_tool_list(struct wf_arena *arena, const struct wf_tool_lists *lists,
                                    const struct wf_mcp_server *server, const char *folder,
                                    struct wf_error *err) {
    const struct wf_value *tools = wf_get(lists->given, server->name);
    if (wf_is(tools, WF_LIST))
        return tools;
    if (lists->starts_servers) {
        tools = ask(arena, lists->mcp, server, folder, err);
        wf_keep_tool_list(lists->state_folder, server, tools);
        return tools;
    }
    tools = lists->state_folder ? read_kept(arena, kept_path(arena, lists->state_folder, server))
                                : NULL;
    if (tools)
        return tools;
    wf_error_set(err, lists->needs_all ? WF_ERR_INPUT : WF_ERR_DENIED,
                 "the MCP server '%s' was not %s, and no run has kept a list of its tools%s",
                 server->name, server->url ? "asked" : "started",
                 lists->needs_all ? "" : ", so their names, arguments and outputs are not checked");
    wf_error_hint(err, "if you trust its '%s', %s --start-servers", server->url ? "url" : "command",
                  lists->needs_all ? "pass" : "check them with: wfrun check FILE");
    return NULL;
}
