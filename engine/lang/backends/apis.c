/* The entries of `apis`. An operation is asked for when it is named, so the rest of a description
 * costs nothing, and a run pins only what it uses. */
#include "lang/backends/http_parts.h"
#include "lang/backends/listed.h"
#include "lang/openapi/description.h"

#include <strings.h>

/* clang-format off */
#define REQUEST_KEYS                                                                               \
    {KEY("url", TEMPLATE, "The server, up to where the description's paths start."),               \
     .mistaken = " base_url server servers host "},                                                \
    {KEY("auth", RECORD, "The credentials: `bearer`, `basic` or `oauth2`."),                       \
     .table = &wf_http_auth_syntax, .mistaken = " security authorization authentication "},        \
    {KEY("headers", OBJECT, "Headers for each request, in place of parameters of those names.")},  \
    {KEY("query", OBJECT, "Names and values for each query, in place of such parameters.")}
/* clang-format on */

static const struct wf_key operation_keys[] = {
    {KEY("risk", CHOICE, "What a call can do; by default its method says."),
     CHOICES("read", "write", "destructive")},
    {KEY("name", NAME, "In a list, the operation's name."), .mistaken = " tool operationId "},
    {KEY("guards", SCHEMAS, "A narrower schema for some parameters."), .mistaken = " params "},
    LIMIT_KEYS,
    {KEY("description", TEXT, "What a model is told, in place of the description's words.")},
    ADVICE_KEYS,
    {KEY("returns", SCHEMA, "The schema that the output is held to.")},
    RESULT_KEYS,
    REQUEST_KEYS,
    {KEY("ok_status", STATUSES, "The statuses that succeed, beside 2xx and 303.")},
    {KEY("output", ANY, "The output, made from `response.status`, `.headers` and `.body`.")},
    {KEY("save_as", TEMPLATE, "Keeps the body as an artifact of this name.")},
    {KEY("paginate", RECORD, "Fetches every page, and gives all their items."),
     .table = &wf_paginate_syntax, .mistaken = " pagination pages "},
};
static const struct wf_syntax operation = SYNTAX("a tool of an API", operation_keys);

static const struct wf_key api_keys[] = {
    {KEY("spec", NAME, "The OpenAPI 3 file, JSON or YAML, relative to this one."), .required = true,
     .mistaken = " file openapi schema path "},
    REQUEST_KEYS,
    {KEY("tools", KEYED_RECORDS, "The risk, guards and other settings of some of its operations."),
     .table = &operation, .mistaken = " operations "},
    {KEY("risk", CHOICE_OR_CHOICES, "The risk of each of its operations, or of some by name."),
     CHOICES("read", "write", "destructive")},
    {KEY("guards", MAPPING,
         "For some of its operations by name, a narrower schema for parameters.")},
    {KEY("timeout", POSITIVE_DURATION, "The longest that a call of its tools may take (60s).")},
    {KEY("max_output", SIZE, "More output than this fails a call of its tools (16MiB).")},
};
const struct wf_syntax wf_api_syntax = SYNTAX("an API", api_keys);

/* Through a tool that nothing can call, so that they are checked where no operation is used. */
static void check_request_keys(struct wf_compiler *c, struct wf_server_entry *api) {
    struct wf_arena *arena = c->arena;
    struct wf_server_entry *copy = WF_NEW(arena, struct wf_server_entry);
    *copy = *api;
    copy->tools = (struct wf_map){.arena = arena};
    struct wf_tool *tool = wf_new_listed_tool(c, copy, api->spec.name);
    wf_write_operation(c, tool,
                       WF_OBJECT_OF(arena, {"method", wf_string(arena, "GET")},
                                    {"path", wf_string(arena, "/")}, {"params", wf_empty_list()},
                                    {"server", wf_string(arena, "https://host")}));
    wf_build_toolspec(c, tool);
}

void wf_build_api(struct wf_compiler *c, struct wf_server_entry *api) {
    const size_t errors_before = c->diags->error_count;
    api->record = wf_record_item(c->diags, &api->unit->record, "apis", api->node);
    wf_unit_declare_variables(c, api->unit);
    const struct wf_yaml *file = wf_record_get(&api->record, "spec");
    if (file && strstr(file->text.ptr, "://")) {
        wf_diags_error(c->diags, file->span, "'spec' is a file, not a URL");
        wf_diags_hint(c->diags, "save the description beside this file, so that the tools change "
                                "only when you want them to");
    } else if (file && wf_build_constant(c, file, "'spec'", "it is read before the run")) {
        api->description = wf_unit_path(c, api->unit, file->text.ptr);
    }
    check_request_keys(c, api);
    api->is_broken = c->diags->error_count > errors_before || api->node->holds_broken ||
                     api->unit->lost_variables || !api->description;
    wf_read_tool_settings(c, api);
}

/* As the catalog answers. NULL once the description is found to be of no use. */
static const struct wf_value *ask(struct wf_compiler *c, struct wf_server_entry *api,
                                  const char *name) {
    if (api->is_broken)
        return NULL;
    struct wf_error err;
    wf_error_set(&err, WF_ERR_COMPILE, "an API cannot be used here");
    const struct wf_catalog *catalog = c->catalog;
    const struct wf_value *found =
        catalog->find_operation
            ? catalog->find_operation(catalog->context, api->description, name, &err)
            : NULL;
    api->is_broken = !found;
    const struct wf_span span = wf_record_get(&api->record, "spec")->span;
    if (!found && err.kind == WF_ERR_NOT_FOUND) {
        wf_diags_error(c->diags, span, "cannot find '%s'", api->description);
        wf_diags_hint(c->diags, "a path here is relative to the file that it stands in");
    } else if (!found) {
        wf_diags_report(c->diags, span, &err);
    }
    return found;
}

static const char *own_name(const struct wf_server_entry *api, const char *name) {
    return name + strlen(api->spec.name) + 1;
}

static struct wf_tool *find(struct wf_compiler *c, struct wf_server_entry *api, const char *name) {
    struct wf_tool *tool = wf_map_get(&api->tools, name);
    const struct wf_value *found = tool ? NULL : ask(c, api, own_name(api, name));
    if (wf_is_nothing(found))
        return tool;
    tool = wf_new_listed_tool(c, api, name);
    wf_write_operation(c, tool, found);
    return tool;
}

/* What `wanted` may have been meant for: an operationId as it is written, or one near it. */
static const char *meant_name(struct wf_compiler *c, const struct wf_value *names,
                              const char *wanted) {
    struct wf_nearest nearest = {.word = wf_operation_name(c->arena, wanted)};
    for (size_t i = 0; i < wf_count(names); i++) {
        if (strcasecmp(wf_text(names->items[i]), nearest.word) == 0)
            return wf_text(names->items[i]);
        wf_nearest_offer(&nearest, wf_text(names->items[i]));
    }
    return nearest.best;
}

void wf_report_unknown_operation(struct wf_compiler *c, struct wf_server_entry *api,
                                 const char *name, bool is_whole_name, struct wf_span span) {
    const struct wf_value *names =
        c->diags->error_count < WF_MAX_DIAGS ? ask(c, api, NULL) : wf_empty_list();
    if (!names || api->is_broken)
        return;
    wf_diags_error(c->diags, span, "the API '%s' has no operation '%s'", api->spec.name,
                   own_name(api, name));
    const char *meant = meant_name(c, names, own_name(api, name));
    wf_diags_suggest(c->diags, meant && is_whole_name
                                   ? wf_format(c->arena, "%s.%s", api->spec.name, meant)
                                   : meant);
    wf_diags_hint(c->diags, "`wfrun tools --import %s` lists its %zu", api->unit->path,
                  wf_count(names));
}

static void check_settings(struct wf_compiler *c, struct wf_server_entry *api) {
    if (api->has_checked_settings)
        return;
    api->has_checked_settings = true;
    for (size_t i = 0; i < api->settings_count && !api->is_broken; i++) {
        const struct wf_tool_settings *settings = api->settings[i];
        struct wf_tool *tool = find(c, api, settings->tool);
        if (!tool)
            wf_report_unknown_operation(c, api, settings->tool, false, settings->name->span);
        else if (tool->spec.problem)
            wf_diags_warn(c->diags, settings->name->span, "'%s' cannot be used: %s", settings->tool,
                          tool->spec.problem);
        else
            wf_complete_tool(c, tool, settings->name->span);
    }
}

void wf_list_operation(struct wf_compiler *c, struct wf_server_entry *api, const char *name) {
    check_settings(c, api);
    find(c, api, name);
}

void wf_check_api(struct wf_compiler *c, struct wf_server_entry *api) {
    wf_build_server(c, api);
    check_settings(c, api);
    if (!api->tools.count)
        ask(c, api, NULL);
}

void wf_list_all_operations(struct wf_compiler *c, struct wf_server_entry *api) {
    wf_build_server(c, api);
    const struct wf_value *names = ask(c, api, NULL);
    for (size_t i = 0; i < wf_count(names); i++)
        find(c, api, wf_format(c->arena, "%s.%s", api->spec.name, wf_text(names->items[i])));
    check_settings(c, api);
}
