/* The top-level key `define`. Each definition is compiled and checked once where it is written,
 * with nothing known of its parameters, and again as a copy in each use (lang/expr/definition.h).
 */
#include "lang/compiler/compiler.h"

struct wf_defined {
    struct wf_definition definition; /* first, so that a pointer to it leads back here */
    const struct wf_yaml *node;
    enum wf_progress progress;
    struct wf_defined *user; /* while it is under way: the definition that named it; or NULL */
    const struct wf_template *template; /* also when it has an error */
    bool is_bound, is_checked, is_wrong;
};

/* Whether every expression in it was parsed. */
static bool is_whole(const struct wf_template *template) {
    bool whole = template->kind != WF_TEMPLATE_EXPR || template->expr;
    for (size_t i = 0; i < template->part_count; i++)
        whole &= is_whole(template->parts[i]);
    return whole;
}

static bool reads_workflow(const struct wf_template *template) {
    for (size_t i = 0; i < template->ref_count; i++)
        if (template->refs[i]->kind == WF_REF_STEP || template->refs[i]->kind == WF_REF_INPUT ||
            (template->refs[i]->kind == WF_REF_LOCAL &&
             wf_text_equal(template->refs[i]->name, "state")))
            return true;
    return false;
}

static void bind_template(struct wf_compiler *c, const struct wf_visible *scope,
                          const struct wf_template *template) {
    if (template->expr)
        wf_bind_references(c, scope, wf_parsed_of(template));
    for (size_t i = 0; i < template->part_count; i++)
        bind_template(c, scope, template->parts[i]);
}

/* It may read all that some place may. Each use is held to its own place. */
static void bind(struct wf_compiler *c, struct wf_unit *unit, struct wf_defined *defined,
                 struct wf_draft_block *body) {
    struct wf_refs secrets = {0};
    const struct wf_visible scope = {.unit = unit,
                                     .locals = unit->state,
                                     .block = body,
                                     .in_toolspec =
                                         !unit->skill && !wf_yaml_key(unit->root, "rules"),
                                     .in_finally = true,
                                     .secrets = &secrets,
                                     .defining = defined};
    const size_t errors_before = c->diags->error_count;
    bool uses_wrong = false;
    for (size_t i = 0; i < defined->template->ref_count; i++) {
        const struct wf_defined *used =
            defined->template->refs[i]->definition
                ? wf_map_get(&unit->definitions, defined->template->refs[i]->definition)
                : NULL;
        uses_wrong |= used && !used->definition.value;
    }
    if (!uses_wrong)
        bind_template(c, &scope, defined->template);
    defined->is_bound = true;
    if (uses_wrong || c->diags->error_count > errors_before)
        defined->definition.value = NULL;
}

static void build(struct wf_compiler *c, struct wf_unit *unit, struct wf_defined *defined) {
    const struct wf_visible scope = {
        .unit = unit, .defining = defined, .is_function = defined->definition.is_function};
    defined->progress = WF_UNDER_WAY;
    const struct wf_template *template = defined->template =
        (scope.is_function ? wf_build_value : wf_build_template)(c, &scope, defined->node);
    defined->progress = WF_COMPILED;
    WF_APPEND(c->arena, unit->defined, unit->defined_count, defined);
    if (scope.is_function && template->kind == WF_TEMPLATE_TEXT) {
        wf_diags_error(c->diags, defined->node->span, "a function cannot have text around it");
        wf_diags_hint(c->diags, "join text inside it, as in ${{ name => 'Dear ' + name }}");
    } else if (is_whole(template)) {
        defined->definition.value = template;
        if (!unit->skill || !reads_workflow(template))
            bind(c, unit, defined, NULL);
    }
}

/* "'a' uses itself: a -> b -> a", where `user` is the last of them. */
static const char *describe_cycle(struct wf_arena *arena, const struct wf_defined *first,
                                  const struct wf_defined *user) {
    const char *name = first->definition.name, *way = name;
    for (; user && user != first; user = user->user)
        way = wf_format(arena, "%s -> %s", user->definition.name, way);
    return way == name ? wf_format(arena, "'%s' cannot use itself", name)
                       : wf_format(arena, "'%s' cannot use itself: %s -> %s", name, name, way);
}

struct lookup {
    struct wf_compiler *c;
    const struct wf_visible *scope;
};

static const struct wf_definition *find(void *context, const char *name, bool is_called,
                                        const char **cycle) {
    enum { LONGEST_CHAIN = 64 };
    const struct lookup *lookup = context;
    const struct wf_visible *scope = lookup->scope;
    struct wf_defined *defined = wf_map_get(&scope->unit->definitions, name);
    if (!defined || (is_called ? !defined->definition.is_function && wf_expr_is_builtin(name)
                               : wf_find_local(scope->locals, name) != NULL))
        return NULL;
    size_t chain = 0;
    for (const struct wf_defined *user = scope->defining; user; user = user->user)
        chain++;
    if (defined->progress == WF_UNDER_WAY) {
        *cycle = describe_cycle(lookup->c->arena, defined, scope->defining);
    } else if (defined->progress == WF_UNTOUCHED && chain > LONGEST_CHAIN) {
        *cycle = "definitions use each other more than 64 deep";
    } else if (defined->progress == WF_UNTOUCHED) {
        defined->user = scope->defining;
        build(lookup->c, scope->unit, defined);
    }
    return &defined->definition;
}

static void offer(void *context, struct wf_nearest *nearest) {
    const struct lookup *lookup = context;
    const struct wf_map *all = &lookup->scope->unit->definitions;
    for (size_t i = 0; i < all->capacity && lookup->c->diags->error_count < WF_MAX_DIAGS; i++) {
        const struct wf_definition *definition = all->entries[i].pointer;
        if (definition && definition->is_function)
            wf_nearest_offer(nearest, definition->name);
    }
}

struct wf_expr *wf_parse_expression(struct wf_compiler *c, const struct wf_visible *scope,
                                    struct wf_str text, size_t *length,
                                    struct wf_expr_problems *problems) {
    if (!scope->unit || !scope->unit->definitions.count)
        return wf_expr_parse(c->arena, text, length, problems);
    struct lookup lookup = {c, scope};
    const struct wf_names_in_scope names = {find, offer, &lookup, &c->copied_nodes,
                                            .is_function = scope->is_function &&
                                                           wf_expr_is_function(c->arena, text)};
    return wf_expr_parse_in(c->arena, text, length, &names, problems);
}

static bool is_good_name(struct wf_compiler *c, const struct wf_yaml *key) {
    const char *name = key->text.ptr;
    if (wf_expr_is_reserved(name) ||
        WF_IS_ONE_OF(name, "item", "index", "output", "params", "args", "previous")) {
        wf_diags_error(c->diags, key->span, "'%s' already has a meaning in expressions", name);
        wf_diags_hint(c->diags, "choose another name");
        return false;
    }
    if (wf_expr_is_name(c->arena, key->text))
        return true;
    wf_diags_error(c->diags, key->span, "'%s' cannot be the name of a definition", name);
    wf_diags_hint(c->diags, strchr(name, '(')
                                ? "a function names its parameters in its value: ${{ x => ... }}"
                                : "use letters, digits and '_', and start with a letter");
    return false;
}

static bool is_function(struct wf_arena *arena, const struct wf_yaml *node) {
    const char *marker = wf_yaml_is(node, WF_STRING) ? strstr(node->text.ptr, "${{") : NULL;
    return marker && (marker == node->text.ptr || marker[-1] != '$') &&
           wf_expr_is_function(arena, wf_str_of(marker + strlen("${{")));
}

void wf_unit_declare_definitions(struct wf_compiler *c, struct wf_unit *unit) {
    const struct wf_yaml *mapping = wf_record_get(&unit->record, "define");
    const size_t count = wf_yaml_count(mapping);
    struct wf_defined *all = WF_NEW_ARRAY(c->arena, struct wf_defined, count);
    for (size_t i = 0; i < count; i++) {
        const struct wf_yaml *node = mapping->items[i];
        const char *name = mapping->keys[i]->text.ptr;
        all[i] = (struct wf_defined){{name, node->value, is_function(c->arena, node), NULL},
                                     .node = node};
        if (is_good_name(c, mapping->keys[i]))
            wf_map_put(&unit->definitions, name, &all[i]);
        else
            all[i].progress = WF_COMPILED;
    }
    for (size_t i = 0; i < count; i++)
        if (all[i].progress == WF_UNTOUCHED)
            build(c, unit, &all[i]);
    if (!unit->skill)
        wf_check_definitions(c, unit);
}

void wf_bind_definitions(struct wf_compiler *c, struct wf_unit *unit, struct wf_draft_block *body) {
    for (size_t i = 0; i < unit->defined_count; i++)
        if (unit->defined[i]->definition.value && !unit->defined[i]->is_bound)
            bind(c, unit, unit->defined[i], body);
}

static bool is_sound(struct wf_compiler *c, struct wf_defined *defined) {
    if (defined->is_bound && defined->definition.value && !defined->is_checked) {
        const size_t errors_before = c->diags->error_count;
        defined->is_checked = true;
        wf_check_template(c, defined->template);
        defined->is_wrong = c->diags->error_count > errors_before;
    }
    return !defined->is_wrong;
}

bool wf_uses_sound_definitions(struct wf_compiler *c, const struct wf_expr *expr) {
    size_t count;
    const struct wf_definition *const *used = wf_expr_definitions(expr, &count);
    for (size_t i = 0; i < count; i++)
        if (!is_sound(c, (struct wf_defined *)used[i]))
            return false;
    return true;
}

void wf_check_definitions(struct wf_compiler *c, struct wf_unit *unit) {
    for (size_t i = 0; i < unit->defined_count; i++)
        is_sound(c, unit->defined[i]);
}
