/* Loading files, and what they declare at their top level. */
#include "base/file.h"
#include "lang/compiler/compiler.h"

static bool is_builtin(const char *path) { return wf_starts_with(path, WF_BUILTIN_PREFIX); }

/* One spelling for each file: absolute, and without "." and "..". */
static const char *identity(struct wf_compiler *c, const char *path) {
    struct wf_buf clean = {0};
    const char *at = is_builtin(path) ? path : wf_path_join(c->arena, c->catalog->folder, path);
    for (size_t length; *at; at += length + (at[length] == '/')) {
        length = strcspn(at, "/");
        if (length == 2 && at[0] == '.' && at[1] == '.') {
            const char *slash = strrchr(wf_buf_text(&clean), '/');
            if (slash)
                wf_buf_truncate(&clean, (size_t)(slash - clean.data));
        } else if (length > 1 || (length == 1 && at[0] != '.')) {
            wf_buf_printf(&clean, "/%.*s", (int)length, at);
        }
    }
    return wf_buf_finish(&clean, c->arena);
}

const char *wf_unit_path(struct wf_compiler *c, const struct wf_unit *unit, const char *relative) {
    while (wf_starts_with(relative, "./") && relative[2] && relative[2] != '/')
        relative += 2;
    const char *folder = wf_path_folder(c->arena, unit->path);
    if (strcmp(relative, ".") == 0 || strcmp(relative, "./") == 0)
        return folder;
    return is_builtin(relative) ? relative : wf_path_join(c->arena, folder, relative);
}

static bool has_any_key(const struct wf_yaml *mapping, const char *const *keys) {
    while (*keys && !wf_yaml_key(mapping, *keys))
        keys++;
    return *keys != NULL;
}

static bool is_bare_toolspec(const struct wf_yaml *root) {
    bool is_toolspec = wf_yaml_key(root, "risk") != NULL;
    for (size_t i = 0; i < wf_toolspec_syntax.key_count; i++)
        is_toolspec |= wf_toolspec_syntax.keys[i].selects &&
                       wf_yaml_key(root, wf_toolspec_syntax.keys[i].name);
    return is_toolspec && !wf_yaml_key(root, "steps");
}

static bool is_file_of_rules(const struct wf_yaml *root) {
    static const char *const work[] = {"steps", "step", "jobs", "tasks", "inputs", "outputs", NULL};
    return wf_yaml_key(root, "rules") && !has_any_key(root, work);
}

/* A workflow whose `steps` is misspelt or missing is still told from a file of toolspecs. */
static bool is_workflow(const struct wf_yaml *root) {
    static const char *const own[] = {"steps", "name", "inputs", "outputs", NULL};
    static const char *const shared[] = {"tools", "import", "mcp", "apis", NULL};
    return !wf_yaml_is(root, WF_LIST) && !is_bare_toolspec(root) && !is_file_of_rules(root) &&
           (has_any_key(root, own) || !has_any_key(root, shared));
}

static struct wf_unit *new_unit(struct wf_compiler *c, const char *path) {
    struct wf_unit *unit = WF_NEW(c->arena, struct wf_unit);
    unit->path = wf_strdup(c->arena, path);
    if (!is_builtin(path))
        unit->folder = wf_path_folder(c->arena, wf_path_join(c->arena, c->catalog->folder, path));
    unit->env = unit->secrets = unit->tools = unit->servers = unit->inner_ids = unit->definitions =
        (struct wf_map){.arena = c->arena};
    return unit;
}

static struct wf_tool *new_tool(struct wf_compiler *c, struct wf_unit *unit,
                                const struct wf_yaml *node) {
    struct wf_tool *tool = WF_NEW(c->arena, struct wf_tool);
    const struct wf_yaml *name = wf_yaml_get(node, "name");
    tool->unit = unit;
    tool->node = node;
    tool->name = wf_yaml_is(name, WF_STRING) ? name : NULL;
    tool->spec.name = tool->name ? name->text.ptr : wf_path_name(unit->path);
    tool->spec.loc = wf_span_loc((name ? name : node)->span);
    tool->spec.folder = unit->folder;
    tool->spec.source = node->value;
    return tool;
}

static void parse(struct wf_compiler *c, struct wf_unit *unit, struct wf_str bytes) {
    const struct wf_source *source = wf_source_decode(c->arena, unit->path, bytes, c->diags);
    unit->root = source ? wf_yaml_parse(c->arena, source, c->diags) : NULL;
    if (!unit->root || unit->root->broken)
        return;
    unit->kind = is_workflow(unit->root) ? WF_UNIT_WORKFLOW : WF_UNIT_TOOLS;
    if (unit->kind == WF_UNIT_WORKFLOW)
        unit->skill = new_tool(c, unit, unit->root);
}

struct wf_unit *wf_unit_of_text(struct wf_compiler *c, const char *path, struct wf_str bytes) {
    struct wf_unit *unit = new_unit(c, path);
    parse(c, unit, bytes);
    return unit;
}

struct wf_unit *wf_unit_load(struct wf_compiler *c, const char *path, struct wf_span wanted_at) {
    const char *key = identity(c, path);
    struct wf_unit *unit = wf_map_get(&c->units, key);
    if (unit)
        return unit;
    unit = new_unit(c, path);
    wf_map_put(&c->units, key, unit);
    if (c->file_count > WF_MAX_SOURCE_FILES || c->file_bytes > WF_MAX_PROGRAM_BYTES)
        return unit;

    struct wf_str bytes;
    struct wf_error err = {0};
    if (c->catalog->read(c->catalog->context, unit->path, &bytes, &err)) {
        c->file_bytes += bytes.len > WF_MAX_SOURCE_BYTES ? 0 : bytes.len;
        if (++c->file_count > WF_MAX_SOURCE_FILES || c->file_bytes > WF_MAX_PROGRAM_BYTES)
            wf_diags_error(c->diags, wanted_at, "a workflow may load at most %d files, %s in all",
                           WF_MAX_SOURCE_FILES, wf_format_size(c->arena, WF_MAX_PROGRAM_BYTES));
        else
            parse(c, unit, bytes);
    } else if (err.kind == WF_ERR_NOT_FOUND) {
        unit->kind = WF_UNIT_MISSING;
    } else {
        wf_diags_report(c->diags, wanted_at, &err);
    }
    return unit;
}

struct wf_unit *wf_unit_require(struct wf_compiler *c, const char *path, struct wf_span wanted_at) {
    struct wf_unit *unit = wf_unit_load(c, path, wanted_at);
    if (unit->kind != WF_UNIT_MISSING)
        return unit;
    wf_diags_error(c->diags, wanted_at, "cannot find '%s'", path);
    if (!wf_diags_wants_hint(c->diags))
        return unit;
    const struct wf_value *siblings =
        c->catalog->list(c->catalog->context, wf_path_folder(c->arena, path));
    struct wf_nearest nearest = {.word = wf_path_name(path)};
    for (size_t i = 0; i < wf_count(siblings); i++)
        wf_nearest_offer(&nearest, wf_path_name(wf_text(wf_at(siblings, i))));
    if (nearest.best && nearest.distance <= 2)
        wf_diags_suggest(c->diags, nearest.best);
    if (wanted_at.source)
        wf_diags_hint(c->diags, "a path here is relative to the file that it stands in");
    return unit;
}

static void add_import(struct wf_compiler *c, struct wf_unit *unit, struct wf_unit *imported) {
    if (imported->kind == WF_UNIT_TOOLS || (imported->skill && imported->skill->name))
        WF_APPEND(c->arena, unit->imports, unit->import_count, imported);
    else
        unit->lost_tools = true;
    /* A skill is compiled only when it is named, which one with no name never is. */
    if (imported->skill && !imported->skill->name)
        wf_unit_open(c, imported);
}

static bool is_like_rule(const struct wf_yaml *node) {
    static const char *const subjects[] = {"tool", "tools", NULL};
    bool has_expression = false;
    for (size_t i = 0; wf_yaml_is(node, WF_OBJECT) && i < node->count; i++)
        has_expression |= wf_yaml_is(node->items[i], WF_STRING) &&
                          strstr(node->items[i]->text.ptr, "${{") != NULL;
    return has_any_key(node, subjects) && (has_expression || wf_yaml_key(node, "require"));
}

/* Whether it was meant to have rules, in whatever form. Taken for data, they would bind nothing. */
static bool holds_rules(const struct wf_yaml *root) {
    static const char *const homes[] = {"rules", "rule", "policies", "policy", "guardrails"};
    bool does = wf_yaml_key(root, "require") && is_like_rule(root);
    for (size_t i = 0; wf_yaml_is(root, WF_LIST) && i < root->count; i++)
        does |= wf_yaml_key(root->items[i], "require") && is_like_rule(root->items[i]);
    for (size_t i = 0; i < WF_COUNT(homes); i++) {
        const struct wf_yaml *rules = wf_yaml_get(root, homes[i]);
        does |= is_like_rule(rules);
        for (size_t k = 0; k < wf_yaml_count(rules); k++)
            does |= is_like_rule(rules->items[k]);
    }
    return does;
}

/* A folder may hold plain data, such as inputs, beside toolspecs and skills. */
static bool is_data(const struct wf_unit *unit) {
    if (holds_rules(unit->root))
        return false;
    if (unit->kind == WF_UNIT_WORKFLOW)
        return !wf_yaml_key(unit->root, "steps");
    if (unit->kind == WF_UNIT_TOOLS && is_file_of_rules(unit->root)) {
        static const char *const of_file[] = {"tools", "import", "mcp", "apis", NULL};
        static const char *const of_rule[] = {"tool", "require", NULL};
        const struct wf_yaml *rules = wf_yaml_get(unit->root, "rules");
        const struct wf_yaml *first =
            wf_yaml_is(rules, WF_LIST) && rules->count ? rules->items[0] : rules;
        return !has_any_key(unit->root, of_file) && !has_any_key(first, of_rule);
    }
    return unit->kind == WF_UNIT_TOOLS && wf_yaml_is(unit->root, WF_LIST) &&
           !(unit->root->count && is_bare_toolspec(unit->root->items[0]));
}

void wf_unit_import(struct wf_compiler *c, struct wf_unit *unit, const char *path,
                    struct wf_span wanted_at) {
    const struct wf_value *paths = c->catalog->list(c->catalog->context, path);
    if (!paths)
        add_import(c, unit, wf_unit_require(c, path, wanted_at));
    for (size_t i = 0; i < wf_count(paths); i++) {
        struct wf_unit *imported = wf_unit_require(c, wf_text(wf_at(paths, i)), wanted_at);
        if (!is_data(imported))
            add_import(c, unit, imported);
    }
}

static void add_toolspec(struct wf_compiler *c, struct wf_unit *unit, const struct wf_yaml *node) {
    struct wf_tool *tool = new_tool(c, unit, node);
    WF_APPEND(c->arena, unit->own, unit->own_count, tool);
    if (tool->name)
        return;
    unit->lost_tools = true;
    if (wf_yaml_is(node, WF_STRING)) {
        wf_diags_error(c->diags, node->span, "expected a toolspec, not the name '%s'",
                       node->text.ptr);
        wf_diags_hint(c->diags, "built-in tools need no declaring, and 'import' loads a file");
        tool->progress = WF_COMPILED;
    }
    wf_complete_tool(c, tool, node->span);
}

static void read_top_level(struct wf_compiler *c, struct wf_unit *unit) {
    if (wf_yaml_is(unit->root, WF_NULL)) {
        unit->record.syntax = &wf_workflow_syntax;
        wf_diags_error(c->diags, unit->root->span, "the file is empty");
        wf_diags_hint(c->diags, "a workflow has a 'name' and a list of 'steps'");
        return;
    }
    if (wf_yaml_key(unit->root, "openapi") && !wf_yaml_key(unit->root, "steps")) {
        unit->record.syntax = &wf_workflow_syntax;
        wf_diags_error(c->diags, wf_yaml_key(unit->root, "openapi")->span,
                       "this is an OpenAPI description, not a workflow or toolspecs");
        wf_diags_hint(c->diags, "name it in a workflow: apis: {NAME: {spec: %s}}",
                      wf_path_name(unit->path));
        return;
    }
    const struct wf_syntax *syntax = unit->skill                    ? &wf_workflow_syntax
                                     : is_file_of_rules(unit->root) ? &wf_rules_file_syntax
                                                                    : &wf_toolspec_file_syntax;
    unit->record = wf_record_read(c->diags, syntax, unit->root);
    if (wf_record_int(&unit->record, "version", 1) != 1) {
        wf_diags_error(c->diags, wf_record_get(&unit->record, "version")->span,
                       "this wfrun reads only version 1 of the language");
        wf_diags_hint(c->diags, "'version' is the language's, not the workflow's own");
    }
    unit->lost_tools |=
        wf_record_lost(&unit->record, "tools") || wf_record_lost(&unit->record, "import") ||
        wf_record_lost(&unit->record, "mcp") || wf_record_lost(&unit->record, "apis");
    wf_declare_servers(c, unit);
}

void wf_unit_open(struct wf_compiler *c, struct wf_unit *unit) {
    if (unit->is_open)
        return;
    unit->is_open = true;
    struct wf_yaml_items toolspecs = {&unit->root, 1};
    if (unit->kind == WF_UNIT_TOOLS && wf_yaml_is(unit->root, WF_LIST)) {
        toolspecs = (struct wf_yaml_items){unit->root->items, unit->root->count};
    } else if (!is_bare_toolspec(unit->root)) {
        read_top_level(c, unit);
        toolspecs = wf_record_items(&unit->record, "tools");
    }
    for (size_t i = 0; i < toolspecs.count; i++)
        add_toolspec(c, unit, toolspecs.items[i]);
    const struct wf_yaml_items imports = wf_record_items(&unit->record, "import");
    for (size_t i = 0; i < imports.count; i++)
        wf_unit_import(c, unit, wf_unit_path(c, unit, imports.items[i]->text.ptr),
                       imports.items[i]->span);
}

static void declare_variable(struct wf_compiler *c, struct wf_unit *unit,
                             const struct wf_yaml *node, bool is_secret) {
    const char *name = node->text.ptr;
    if (!wf_is_word(name, "")) {
        wf_diags_error(c->diags, node->span, "'%s' is not the name of an environment variable",
                       name);
        wf_diags_hint(c->diags, "give the name alone: its value comes from the environment");
        unit->lost_variables = true;
        return;
    }
    wf_map_put(is_secret ? &unit->secrets : &unit->env, name, node);
    struct wf_map_entry *place = wf_map_entry(&c->variable_places, node->text);
    if (!place->number) {
        const struct wf_variable variable = {
            .name = name, .is_secret = is_secret, .loc = wf_span_loc(node->span)};
        WF_APPEND(c->arena, c->program->variables, c->program->variable_count, variable);
        place->number = (int64_t)c->program->variable_count;
    }
    if (c->program->variables[place->number - 1].is_secret != is_secret) {
        wf_diags_error(c->diags, node->span, "'%s' is under both 'env' and 'secrets'", name);
        wf_diags_hint(c->diags, "a secret must not be readable as env.%s", name);
    }
}

void wf_unit_declare_variables(struct wf_compiler *c, struct wf_unit *unit) {
    if (unit->has_variables)
        return;
    unit->has_variables = true;
    for (int is_secret = 0; is_secret < 2; is_secret++) {
        const char *key = is_secret ? "secrets" : "env";
        const struct wf_yaml_items names = wf_record_items(&unit->record, key);
        unit->lost_variables |= wf_record_lost(&unit->record, key);
        for (size_t i = 0; i < names.count; i++)
            declare_variable(c, unit, names.items[i], is_secret);
    }
    wf_unit_declare_definitions(c, unit);
}
