/* From a name to a compiled tool or skill. */
#include "base/file.h"
#include "lang/compiler/between.h"
#include "lang/compiler/compiler.h"

enum { MAX_SUGGESTIONS_TRIED = 500000, MAX_TOOL_NAME_BYTES = 128 };

static const char *const builtin_folders[] = {WF_BUILTIN_PREFIX "toolspecs",
                                              WF_BUILTIN_PREFIX "workflows"};

const struct wf_value *wf_builtin_names(struct wf_compiler *c, bool with_skills) {
    struct wf_list_builder names = {.arena = c->arena};
    for (size_t i = 0; i < (with_skills ? WF_COUNT(builtin_folders) : 1); i++) {
        const struct wf_value *paths = c->catalog->list(c->catalog->context, builtin_folders[i]);
        for (size_t k = 0; k < wf_count(paths); k++) {
            const char *file = wf_path_name(wf_text(paths->items[k]));
            wf_list_add(&names, wf_string_n(c->arena,
                                            (struct wf_str){file, strlen(file) - strlen(".yaml")}));
        }
    }
    return wf_list_done(&names);
}

bool wf_is_source_path(const char *word) { return strchr(word, '/') || wf_path_is_yaml(word); }

bool wf_is_tool_name(const char *name) {
    const size_t length = wf_word_length(name, ".-");
    return length && length <= MAX_TOOL_NAME_BYTES && !name[length] && !strchr(".-", name[0]);
}

void wf_offer_names(struct wf_compiler *c, struct wf_nearest *nearest, const struct wf_map *names) {
    if (!wf_diags_wants_hint(c->diags) || c->suggestions_tried > MAX_SUGGESTIONS_TRIED)
        return;
    c->suggestions_tried += names->count;
    for (size_t i = 0; i < names->capacity; i++)
        if (names->entries[i].key.ptr)
            wf_nearest_offer(nearest, names->entries[i].key.ptr);
}

static void define(struct wf_compiler *c, struct wf_unit *unit, struct wf_tool *tool) {
    if (!tool->name)
        return;
    struct wf_map_entry *entry = wf_map_entry(&unit->tools, tool->name->text);
    const struct wf_tool *first = entry->pointer;
    if (!first) {
        entry->pointer = tool;
    } else if (first != tool) {
        wf_diags_error(c->diags, tool->name->span, "'%s' is defined twice", tool->spec.name);
        wf_diags_hint(c->diags, "the other is at %s:%d; rename one of them", first->spec.loc.file,
                      first->spec.loc.line);
    }
}

static void define_server(struct wf_compiler *c, struct wf_unit *unit,
                          struct wf_server_entry *server) {
    const struct wf_server_entry *first = wf_map_get(&unit->servers, server->spec.name);
    if (!first) {
        wf_map_put(&unit->servers, server->spec.name, server);
    } else if (first != server) {
        wf_diags_error(c->diags, server->name->span, "the %s '%s' is defined twice",
                       server->is_api ? "API" : "MCP server", server->spec.name);
        wf_diags_hint(c->diags, "the other is at %s:%d; rename one of them", first->spec.loc.file,
                      first->spec.loc.line);
    }
}

/* A file of toolspecs passes on what it imports. A skill keeps its own tools to itself. */
static void gather(struct wf_compiler *c, struct wf_unit *unit, struct wf_unit *from,
                   struct wf_map *visited) {
    struct wf_map_entry *entry = wf_map_entry(visited, wf_str_of(from->path));
    if (entry->number++)
        return;
    wf_unit_open(c, from);
    unit->lost_tools |= from->lost_tools;
    for (size_t i = 0; i < from->own_count; i++)
        define(c, unit, from->own[i]);
    for (size_t i = 0; i < from->own_server_count; i++)
        define_server(c, unit, from->own_servers[i]);
    for (size_t i = 0; i < from->import_count; i++) {
        if (from->imports[i]->skill)
            define(c, unit, from->imports[i]->skill);
        else
            gather(c, unit, from->imports[i], visited);
    }
}

void wf_gather_tools(struct wf_compiler *c, struct wf_unit *unit, struct wf_unit *from) {
    struct wf_map visited = {.arena = c->arena};
    gather(c, unit, from, &visited);
}

static struct wf_tool *find_builtin(struct wf_compiler *c, struct wf_unit *user, const char *folder,
                                    const char *name) {
    struct wf_unit *unit =
        wf_unit_load(c, wf_format(c->arena, "%s/%s.yaml", folder, name), (struct wf_span){0});
    user->lost_tools |= unit->kind == WF_UNIT_BROKEN;
    if (unit->kind != WF_UNIT_TOOLS)
        return unit->skill;
    if (!unit->is_open)
        wf_gather_tools(c, unit, unit);
    return wf_map_get(&unit->tools, name);
}

struct wf_tool *wf_find_tool(struct wf_compiler *c, struct wf_unit *unit, const char *name) {
    struct wf_tool *tool = wf_map_get(&unit->tools, name);
    if (tool || !wf_is_tool_name(name))
        return tool;
    const struct wf_server_entry *server = wf_server_of_tool(c, unit, name);
    tool = server ? wf_map_get(&server->tools, name) : NULL;
    for (size_t i = 0; i < WF_COUNT(builtin_folders) && !tool; i++)
        tool = find_builtin(c, unit, builtin_folders[i], name);
    if (tool)
        wf_map_put(&unit->tools, name, tool);
    return tool;
}

static void hint_at_server(struct wf_compiler *c, const struct wf_server_entry *server,
                           const char *name) {
    struct wf_nearest nearest = {.word = name};
    wf_offer_names(c, &nearest, &server->tools);
    wf_diags_suggest(c->diags, nearest.best);
    wf_diags_hint(c->diags, "%s", server->tools_phrase);
}

void wf_report_unknown_tool(struct wf_compiler *c, struct wf_unit *unit, const char *name,
                            struct wf_span span) {
    if (unit->lost_tools && c->diags->error_count)
        return;
    struct wf_server_entry *api = wf_server_named_in(unit, name);
    if (api && api->is_api) {
        wf_build_server(c, api);
        wf_report_unknown_operation(c, api, name, true, span);
        return;
    }
    wf_diags_error(c->diags, span, "unknown tool '%s'", name);
    if (!wf_diags_wants_hint(c->diags))
        return;
    const struct wf_server_entry *server = wf_server_of_tool(c, unit, name);
    if (server && server->tools_phrase) {
        hint_at_server(c, server, name);
        return;
    }
    struct wf_nearest nearest = {.word = name};
    wf_offer_names(c, &nearest, &unit->tools);
    const struct wf_value *builtins = wf_builtin_names(c, true);
    for (size_t i = 0; i < builtins->count; i++)
        wf_nearest_offer(&nearest, wf_text(builtins->items[i]));
    wf_diags_suggest(c->diags, nearest.best);
    wf_diags_hint(c->diags, "declare it under 'tools', or 'import' the file that does");
}

static void report_recursion(struct wf_compiler *c, const struct wf_tool *skill,
                             struct wf_span span) {
    const char *chain = skill->spec.name;
    for (const struct wf_tool *link = c->current_skill; link != skill; link = link->caller)
        chain = wf_format(c->arena, "%s -> %s", link->spec.name, chain);
    wf_diags_error(c->diags, span, "a skill cannot call itself: %s -> %s", skill->spec.name, chain);
    wf_diags_hint(c->diags, "to do something again, use 'repeat' or 'for_each'");
}

static bool complete_skill(struct wf_compiler *c, struct wf_tool *skill, struct wf_span span) {
    if (skill->progress == WF_UNDER_WAY) {
        report_recursion(c, skill, span);
        return false;
    }
    size_t depth = 0;
    for (const struct wf_tool *link = c->current_skill; link; link = link->caller)
        depth++;
    if (depth + skill->height > WF_MAX_SKILL_DEPTH) {
        wf_diags_error(c->diags, span, "skills nest more than %d deep", WF_MAX_SKILL_DEPTH);
        return false;
    }
    if (skill->progress == WF_UNTOUCHED) {
        skill->progress = WF_UNDER_WAY;
        skill->caller = c->current_skill;
        c->current_skill = skill;
        wf_build_workflow(c, skill->unit);
        c->current_skill = skill->caller;
        skill->progress = WF_COMPILED;
    }
    if (c->current_skill)
        c->current_skill->asks_model |= skill->asks_model;
    if (c->current_skill && c->current_skill->height <= skill->height)
        c->current_skill->height = skill->height + 1;
    return true;
}

bool wf_complete_tool(struct wf_compiler *c, struct wf_tool *tool, struct wf_span wanted_at) {
    if (tool == tool->unit->skill)
        return complete_skill(c, tool, wanted_at);
    if (tool->spec.problem) {
        if (wanted_at.source || tool->progress == WF_UNTOUCHED) {
            wf_diags_error(c->diags, wanted_at, "'%s' cannot be used: %s", tool->spec.name,
                           tool->spec.problem);
            wf_diags_hint(c->diags, "mend that, or write this one request as a tool with 'http'");
        }
        tool->progress = WF_COMPILED;
        return false;
    }
    if (tool->progress == WF_UNTOUCHED)
        wf_build_toolspec(c, tool);
    tool->progress = WF_COMPILED;
    return true;
}

static struct wf_tool *load_skill(struct wf_compiler *c, const struct wf_unit *unit,
                                  const char *name, struct wf_span span) {
    struct wf_unit *file = wf_unit_require(c, wf_unit_path(c, unit, name), span);
    if (file->kind == WF_UNIT_TOOLS) {
        wf_diags_error(c->diags, span, "'%s' holds toolspecs, and is not a skill", name);
        wf_diags_hint(c->diags, "list it under 'import', and call its tool by name");
    }
    return file->skill;
}

void wf_mark_reached(struct wf_compiler *c, struct wf_tool *tool) {
    if (!tool->is_reached)
        WF_APPEND(c->arena, c->program->tools, c->program->tool_count, &tool->spec);
    tool->is_reached = true;
}

struct wf_tool *wf_reach_tool(struct wf_compiler *c, struct wf_unit *unit, const char *name,
                              struct wf_span span) {
    /* An operationId may have a slash, and is then told its tool's name. */
    const bool is_file =
        wf_is_source_path(name) && (wf_path_is_yaml(name) || !wf_server_named_in(unit, name));
    struct wf_tool *tool = is_file ? wf_map_get(&unit->tools, name) : wf_find_tool(c, unit, name);
    if (!tool && is_file)
        tool = load_skill(c, unit, name, span);
    else if (!tool)
        wf_report_unknown_tool(c, unit, name, span);
    if (!tool || !wf_complete_tool(c, tool, span))
        return NULL;
    if (tool->spec.skill)
        wf_check_callable(c, tool->spec.skill, span);
    wf_mark_reached(c, tool);
    return tool;
}
