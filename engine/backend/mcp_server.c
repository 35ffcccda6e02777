#include "backend/mcp_server.h"

#include "backend/backend.h"
#include "backend/host.h"
#include "base/file.h"
#include "base/json.h"
#include "gate/files.h"
#include "lang/backends/process.h"

#include <stdlib.h>
#include <unistd.h>

enum { QUOTED_BYTES = 600 };

struct reading {
    struct wf_arena *arena;
    const struct wf_mcp_server *server;
    struct wf_env env;
    const char *workdir;
    struct wf_mcp_tenant tenant;
    struct wf_error *err;
    bool failed;
};

/* Null where there is no template, and after a failure. */
static const struct wf_value *eval(struct reading *reading, const struct wf_template *template) {
    if (!template || reading->failed)
        return wf_null();
    const struct wf_value *value =
        wf_template_eval(reading->arena, template, &reading->env, reading->err);
    reading->failed = !value;
    return wf_or_null(value);
}

static const char *text_of(const struct reading *reading, const struct wf_value *value) {
    return wf_is_nothing(value) ? NULL : wf_value_text(reading->arena, value).ptr;
}

/* As in a toolspec, a list gives several words, and a word with a null in it gives none. */
static const struct wf_value *read_argv(struct reading *reading) {
    const struct wf_argv *argv = &reading->server->process.argv;
    struct wf_arena *arena = reading->arena;
    struct wf_list_builder words = {.arena = arena};
    for (size_t i = 0; i < argv->count; i++) {
        const struct wf_template *template = argv->items[i];
        bool is_whole = true;
        for (size_t k = 0; template->kind == WF_TEMPLATE_TEXT && k < template->part_count; k++)
            is_whole &= !wf_is_nothing(eval(reading, template->parts[k]));
        const struct wf_value *value = is_whole ? eval(reading, template) : wf_null();
        const struct wf_value *items = wf_is(value, WF_LIST) ? value : WF_LIST_OF(arena, value);
        for (size_t k = 0; k < items->count; k++) {
            const char *word = text_of(reading, items->items[k]);
            if (word && i == 0)
                word = wf_program_path(arena, reading->server->folder, word);
            wf_list_add(&words, wf_string(arena, word));
        }
    }
    return wf_list_done(&words);
}

static const struct wf_value *read_environment(struct reading *reading) {
    const struct wf_process_spec *spec = &reading->server->process;
    struct wf_arena *arena = reading->arena;
    struct wf_object_builder by_name = {.arena = arena};
    for (const char *const *entry = wf_environment_with(arena, reading->tenant.variables); *entry;
         entry++) {
        const char *name = wf_strndup(arena, *entry, strcspn(*entry, "="));
        if (wf_is_inherited(spec, *entry))
            wf_object_put(&by_name, name, wf_string(arena, *entry));
    }
    for (size_t i = 0; i < spec->env.count; i++) {
        const struct wf_binding *variable = &spec->env.items[i];
        const char *text = text_of(reading, eval(reading, variable->value));
        if (text)
            wf_object_put(&by_name, variable->name,
                          wf_stringf(arena, "%s=%s", variable->name, text));
    }
    const struct wf_value *all = wf_object_done(&by_name);
    struct wf_list_builder entries = {.arena = arena};
    for (size_t i = 0; i < all->count; i++)
        wf_list_add(&entries, all->members[i].value);
    return wf_list_done(&entries);
}

static const struct wf_value *read_paths(struct reading *reading,
                                         const struct wf_template *template, const char *also) {
    struct wf_arena *arena = reading->arena;
    const struct wf_value *list = eval(reading, template);
    struct wf_list_builder paths = {.arena = arena};
    for (size_t i = 0; i < wf_count(list); i++)
        if (wf_text(wf_at(list, i)))
            wf_list_add(&paths, wf_string(arena, wf_path_join(arena, reading->workdir,
                                                              wf_text(wf_at(list, i)))));
    if (also && also[0] == '/')
        wf_list_add(&paths, wf_string(arena, also));
    return wf_list_done(&paths);
}

static void read_process(struct reading *reading, struct wf_mcp_address *address) {
    const struct wf_process_spec *spec = &reading->server->process;
    const char *cwd = text_of(reading, eval(reading, spec->cwd));
    address->argv = read_argv(reading);
    reading->failed = reading->failed || !wf_secluder_find(reading->tenant.secluder,
                                                           &address->seclusion, reading->err);
    address->env = read_environment(reading);
    address->cwd = cwd ? wf_path_join(reading->arena, reading->workdir, cwd) : reading->workdir;
    if (!spec->sandbox)
        return;
    address->read = read_paths(reading, spec->sandbox->read, wf_text(wf_at(address->argv, 0)));
    address->write = read_paths(reading, spec->sandbox->write, NULL);
    address->network = spec->sandbox->network;
}

static void read_remote(struct reading *reading, struct wf_mcp_address *address) {
    const char *url = text_of(reading, eval(reading, reading->server->url));
    const struct wf_value *given = eval(reading, reading->server->headers);
    struct wf_object_builder headers = {.arena = reading->arena};
    for (size_t i = 0; wf_is(given, WF_OBJECT) && i < given->count; i++)
        wf_object_put_n(&headers, given->members[i].key,
                        wf_string(reading->arena, text_of(reading, given->members[i].value)));
    address->url = url ? url : "";
    address->headers = wf_object_done(&headers);
}

bool wf_mcp_server_address(struct wf_arena *arena, const struct wf_mcp_server *server,
                           struct wf_env env, const char *workdir, struct wf_mcp_tenant tenant,
                           struct wf_mcp_address *address, struct wf_error *err) {
    struct reading reading = {arena, server, env, workdir, tenant, err, false};
    *address =
        (struct wf_mcp_address){.era = server->era, .start_timeout_ms = server->start_timeout_ms};
    (server->url ? read_remote : read_process)(&reading, address);
    const struct wf_template *const sent[] = {server->url, server->headers};
    return !reading.failed &&
           (!address->url || wf_keys_may_go_to(sent, WF_COUNT(sent), address->url, err));
}

void wf_mcp_server_error(const struct wf_masker *masker, const struct wf_mcp_server *server,
                         const struct wf_mcp_reply *reply, struct wf_error *err) {
    struct wf_arena *arena = masker->arena;
    const struct wf_str said =
        reply->quote.len ? wf_str_trim(wf_hide_in_text(masker, reply->quote)) : wf_str_of("");
    const char *quote = reply->quote_is_log
                            ? wf_log_tail(arena, said, QUOTED_BYTES)
                            : wf_text_clip(arena, wf_text(wf_string_n(arena, said)), QUOTED_BYTES);
    wf_error_set(err, reply->err.kind, "the MCP server '%s' %s%s%s", server->name,
                 wf_hide_in_text(masker, wf_str_of(reply->err.message)).ptr, quote[0] ? ": " : "",
                 quote);
    wf_error_hint(err, "%s", wf_hide_in_text(masker, wf_str_of(reply->err.hint)).ptr);
}

struct variables {
    struct wf_secrets *secrets;
    const struct wf_ref *missing;
    struct wf_world world;
};

static const struct wf_value *read_variable(const void *context, struct wf_arena *arena,
                                            const struct wf_ref *ref) {
    struct variables *variables = *(struct variables *const *)context;
    const char *text = variables->world.variable(&variables->world, ref->name);
    if (ref->kind == WF_REF_SECRET)
        wf_secrets_add_variable(variables->secrets, text, true);
    if (!text && !ref->guarded && !variables->missing)
        variables->missing = ref;
    return wf_string(arena, text);
}

const struct wf_value *wf_mcp_server_tools(struct wf_mcp *mcp, struct wf_arena *arena,
                                           const struct wf_mcp_server *server, const char *workdir,
                                           struct wf_error *err) {
    struct wf_arena scratch = {0};
    struct variables variables = {.secrets = wf_secrets_new(), .world = wf_host_world};
    struct variables *const context = &variables;
    variables.world.own_variables = wf_mcp_tenant_of(mcp).variables;
    struct wf_mcp_address address;
    struct wf_mcp_reply reply;
    const struct wf_value *tools = NULL;
    const bool known = wf_mcp_server_address(
        &scratch, server, (struct wf_env){.read = read_variable, .context = &context}, workdir,
        wf_mcp_tenant_of(mcp), &address, err);
    wf_secrets_add_environment(variables.secrets, &variables.world, NULL);
    const struct wf_masker masker = {&scratch, variables.secrets, WF_HIDE_IN_ACCOUNTS};
    const struct wf_masker in_listing = {&scratch, variables.secrets, WF_HIDE_VARIABLES};
    const struct wf_ref *missing = variables.missing;
    if (missing) {
        wf_error_set(err, WF_ERR_INPUT, "the MCP server '%s' needs the %s %s, which is not set",
                     server->name,
                     missing->kind == WF_REF_SECRET ? "secret" : "environment variable",
                     missing->name);
        wf_error_hint(err, "set it first: export %s=...", missing->name);
    } else if (!known) {
        wf_hide_in_error(&masker, err);
        /* A refusal would be taken for a server that was merely not started. */
        err->kind = err->kind == WF_ERR_DENIED ? WF_ERR_INPUT : err->kind;
    } else if (wf_mcp_list_tools(mcp, &scratch, &address, &reply)) {
        tools = wf_value_copy(arena, wf_hide_in_value(&in_listing, reply.result));
    } else {
        wf_mcp_server_error(&masker, server, &reply, err);
    }
    wf_secrets_free(variables.secrets);
    wf_arena_release(&scratch);
    return tools;
}
