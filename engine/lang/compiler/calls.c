/* A tool with the author's part of its arguments: `with`, `guards`, `fill` and `fallback`. */
#include "lang/compiler/compiler.h"

static const struct wf_tool *tool_of(const struct wf_tool_use *use) {
    return (const struct wf_tool *)use->tool;
}

/* The names under `with`, `guards` or `fill`, whether they are keys or items. */
static struct wf_yaml_items names_under(const struct wf_record *record, const char *key) {
    const struct wf_yaml *node = wf_record_get(record, key);
    if (wf_yaml_is(node, WF_OBJECT) || wf_yaml_is(node, WF_NULL))
        return (struct wf_yaml_items){node->keys, node->count};
    return wf_record_items(record, key);
}

static const struct wf_yaml *find_name(struct wf_yaml_items names, const char *name) {
    for (size_t i = 0; i < names.count; i++)
        if (strcmp(names.items[i]->text.ptr, name) == 0)
            return names.items[i];
    return NULL;
}

static const char *noun_of(const struct wf_toolspec *tool) {
    return tool->skill ? "input" : "parameter";
}

static void check_names(struct wf_compiler *c, const struct wf_record *record, const char *key,
                        const struct wf_toolspec *tool) {
    const struct wf_yaml_items names = names_under(record, key);
    for (size_t i = 0; i < names.count && c->diags->error_count <= WF_MAX_DIAGS; i++) {
        const struct wf_yaml *node = names.items[i];
        const char *name = node->text.ptr;
        if (!wf_params_find(&tool->params, name)) {
            wf_diags_error(c->diags, node->span, "'%s' has no %s '%s'", tool->name, noun_of(tool),
                           name);
            if (strchr(name, ':'))
                wf_diags_hint(c->diags, "put a space after the colon");
            if (wf_diags_wants_hint(c->diags))
                wf_diags_hint(c->diags, "%s",
                              wf_params_hint(c->arena, &tool->params, name, noun_of(tool)));
        } else if (strcmp(key, "fill") != 0) {
            continue;
        } else if (find_name(names, name) != node) {
            wf_diags_error(c->diags, node->span, "'%s' is under 'fill' twice", name);
        } else if (wf_get(wf_yaml_value(wf_record_get(record, "with")), name)) {
            wf_diags_error(c->diags, node->span, "'%s' is under both 'with' and 'fill'", name);
            wf_diags_hint(c->diags, "either you set it or the model does");
        }
    }
}

/* A narrowing under `fill` joins the guards. An empty one narrows nothing. */
static struct wf_bindings build_guards(struct wf_compiler *c, const struct wf_visible *scope,
                                       const struct wf_record *record) {
    const struct wf_yaml *fill = wf_record_get(record, "fill");
    const struct wf_yaml *written = wf_record_get(record, "guards");
    const struct wf_bindings guards = wf_build_bindings(c, scope, written, wf_build_schema_source);
    if (!wf_yaml_is(fill, WF_OBJECT))
        return guards;
    struct wf_binding *all = WF_NEW_ARRAY(c->arena, struct wf_binding, guards.count + fill->count);
    size_t count = 0;
    for (; count < guards.count; count++)
        all[count] = guards.items[count];
    for (size_t i = 0; i < fill->count; i++) {
        const struct wf_yaml *narrowing = fill->items[i];
        const char *name = fill->keys[i]->text.ptr;
        if (wf_yaml_is(narrowing, WF_NULL) ||
            (wf_yaml_is(narrowing, WF_OBJECT) && !narrowing->count))
            continue;
        if (wf_get(wf_yaml_value(written), name))
            wf_diags_error(c->diags, fill->keys[i]->span,
                           "'%s' is narrowed under both 'fill' and 'guards'", name);
        all[count++] = (struct wf_binding){name, wf_build_schema_source(c, scope, narrowing)};
    }
    return (struct wf_bindings){all, count};
}

void wf_build_guards(struct wf_compiler *c, const struct wf_visible *scope,
                     const struct wf_record *record, struct wf_tool_use *use) {
    use->guards = build_guards(c, scope, record);
    check_names(c, record, "guards", use->tool);
}

void wf_build_call(struct wf_compiler *c, const struct wf_visible *scope,
                   const struct wf_record *record, const char *tool_key, struct wf_tool_use *use) {
    const struct wf_yaml *name = wf_record_get(record, tool_key);
    struct wf_tool *tool = name ? wf_reach_tool(c, scope->unit, name->text.ptr, name->span) : NULL;
    const struct wf_yaml *with = wf_query_as_spelt(c, tool, wf_record_get(record, "with"));
    use->with = wf_build_bindings(c, scope, with, wf_build_template);
    struct wf_visible of_guards = *scope;
    of_guards.sees_history = scope->guards_see_history;
    use->guards = build_guards(c, &of_guards, record);
    if (!tool)
        return;
    use->tool = &tool->spec;
    use->loc = wf_span_loc(name->span);
    static const char *const keys[] = {"with", "guards", "fill"};
    for (size_t k = 0; k < WF_COUNT(keys); k++) {
        const struct wf_yaml_items names = names_under(record, keys[k]);
        for (size_t i = 0; wf_is_unlisted(tool) && i < names.count; i++)
            wf_assume_param(c, tool, names.items[i]->text.ptr);
        if (!tool->lost_params || wf_is_unlisted(tool))
            check_names(c, record, keys[k], use->tool);
    }
    wf_build_markup(c, record, names_under(record, "fill"), use);
}

/* Whether some unknown name, which was reported, is a misspelling of this one. */
static bool is_misspelt(struct wf_yaml_items names, const struct wf_params *params,
                        const char *name) {
    struct wf_nearest nearest = {.word = name};
    for (size_t i = 0; i < names.count; i++) {
        const char *written = names.items[i]->text.ptr;
        if (wf_params_find(params, written))
            continue;
        if (wf_starts_with(written, name) && written[strlen(name)] == ':')
            return true;
        wf_nearest_offer(&nearest, written);
    }
    return nearest.best != NULL;
}

void wf_require_arguments(struct wf_compiler *c, const struct wf_record *record,
                          const char *tool_key, const struct wf_tool_use *use) {
    if (!use->tool || record->lost_keys || wf_record_lost(record, "with") ||
        wf_record_lost(record, "fill"))
        return;
    const struct wf_params *params = &use->tool->params;
    const struct wf_yaml_items with = names_under(record, "with"),
                               fill = names_under(record, "fill");
    for (size_t i = 0; i < params->count && c->diags->error_count <= WF_MAX_DIAGS; i++) {
        const char *name = params->items[i].name;
        if (!params->items[i].required || wf_bindings_find(use->with, name) ||
            find_name(fill, name) || is_misspelt(with, params, name) ||
            is_misspelt(fill, params, name))
            continue;
        wf_diags_error(c->diags, wf_record_get(record, tool_key)->span, "'%s' needs the %s '%s'",
                       use->tool->name, noun_of(use->tool), name);
        wf_diags_hint(c->diags, record->syntax == &wf_step_syntax
                                    ? "give it under 'with', or have a model set it with 'fill'"
                                    : "give it under 'with'");
    }
}

static void warn_of_dead_choices(struct wf_compiler *c, const struct wf_template *guard,
                                 const struct wf_param *param) {
    const struct wf_yaml *choices = wf_yaml_get(wf_node_of(guard), "enum");
    for (size_t i = 0; wf_yaml_is(choices, WF_LIST) && i < choices->count; i++) {
        struct wf_error err;
        if (wf_schema_check(param->schema, choices->items[i]->value, param->name, &err))
            continue;
        wf_diags_warn(c->diags, choices->items[i]->span, "the tool never takes this value");
        wf_diags_hint(c->diags, "%s", err.message);
    }
}

/* The parameter's schema with its guard applied, as far as that is known; or NULL. */
static const struct wf_schema *narrow(struct wf_compiler *c, const struct wf_unit *unit,
                                      const struct wf_template *guard, const struct wf_param *param,
                                      bool is_typed) {
    if (!guard)
        return param->schema;
    const struct wf_schema *narrower = wf_check_schema(
        c, unit, guard, param->schema && is_typed ? wf_schema_types(param->schema) : 0);
    if (!param->schema || !narrower)
        return param->schema;
    struct wf_error err;
    const struct wf_value *source =
        wf_schema_intersect(c->arena, wf_schema_source(param->schema), wf_schema_source(narrower));
    const struct wf_schema *both = wf_schema_load(c->arena, source, WF_SCHEMA_FOREIGN, &err);
    if (!wf_check_narrowing(c, param, both, wf_node_of(guard)->span))
        return NULL;
    warn_of_dead_choices(c, guard, param);
    return both;
}

static void check_argument(struct wf_compiler *c, const struct wf_template *value,
                           const struct wf_param *param, const struct wf_schema *schema) {
    const struct wf_shape *shape = value && !param->required ? wf_check_template(c, value) : NULL;
    if (!shape || shape->types != WF_T_NULL)
        wf_check_against(c, value, schema, param->name);
}

static const struct wf_template *member(const struct wf_template *object, const char *name) {
    for (size_t i = 0; object && i < object->part_count; i++)
        if (strcmp(object->keys[i].ptr, name) == 0)
            return object->parts[i];
    return NULL;
}

void wf_check_call(struct wf_compiler *c, const struct wf_unit *unit, const struct wf_tool_use *use,
                   const struct wf_template *fallback) {
    if (!use->tool || (tool_of(use)->lost_params && !wf_is_unlisted(tool_of(use)))) {
        for (size_t i = 0; i < use->guards.count; i++)
            wf_check_schema(c, unit, use->guards.items[i].value, 0);
        return;
    }
    for (size_t i = 0; i < use->tool->params.count; i++) {
        const struct wf_param *param = &use->tool->params.items[i];
        const struct wf_schema *schema = narrow(c, unit, wf_bindings_find(use->guards, param->name),
                                                param, !tool_of(use)->lost_params);
        check_argument(c, wf_bindings_find(use->with, param->name), param, schema);
        wf_escape_markup(c, use, param);
        check_argument(c, member(fallback, param->name), param, schema);
    }
}
