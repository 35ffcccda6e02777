#include "lang/compiler/lift.h"

#include "base/json.h"

#define ADDRESS(pointer) ((struct wf_str){(const char *)&(pointer), sizeof(const void *)})
#define PATH "\"format\":\"path\""

/* Where a value stands. */
struct place {
    const char *key;
    const char *schema; /* JSON; NULL admits anything */
    bool is_required, is_path, is_url;
};

static struct place *place_of(const struct wf_lifter *lifter, const struct wf_yaml *node) {
    const struct wf_map_entry *entry = wf_map_find(&lifter->places, ADDRESS(node));
    return entry ? entry->pointer : NULL;
}

static void put_place(struct wf_lifter *lifter, const struct wf_yaml *node, struct place place) {
    if (!wf_yaml_is(node, WF_STRING) && !(place.is_path && wf_yaml_is(node, WF_LIST)))
        return;
    struct place *own = WF_NEW(lifter->places.arena, struct place);
    *own = place;
    wf_map_entry(&lifter->places, ADDRESS(node))->pointer = own;
}

static void find_keys(struct wf_lifter *lifter, const struct wf_yaml *node) {
    for (size_t i = 0; i < node->count; i++) {
        if (node->keys && wf_is_word(node->keys[i]->text.ptr, "-"))
            put_place(lifter, node->items[i], (struct place){.key = node->keys[i]->text.ptr});
        find_keys(lifter, node->items[i]);
    }
}

static void find_request_places(struct wf_lifter *lifter, const struct wf_yaml *http) {
    static const char *const objects[] = {"query", "headers", "form", "multipart"};
    for (size_t i = 0; i < WF_COUNT(objects); i++)
        put_place(lifter, wf_yaml_get(http, objects[i]),
                  (struct place){objects[i], .schema = "{\"type\":\"object\"}"});
    put_place(lifter, wf_yaml_get(http, "url"),
              (struct place){"url", "{\"type\":\"string\"}", .is_required = true, .is_url = true});
    put_place(lifter, wf_yaml_get(http, "file"),
              (struct place){"file", "{\"type\":\"string\"," PATH "}", .is_required = true,
                             .is_path = true});
    const struct wf_yaml *parts = wf_yaml_get(http, "multipart");
    for (size_t i = 0; wf_yaml_is(parts, WF_OBJECT) && i < parts->count; i++)
        put_place(lifter, wf_yaml_get(parts->items[i], "file"),
                  (struct place){"file",
                                 "{\"type\":[\"string\",\"array\"]," PATH
                                 ",\"items\":{\"type\":\"string\"," PATH "}}",
                                 .is_path = true});
}

struct wf_lifter *wf_lifter_new(struct wf_compiler *c, struct wf_tool *tool,
                                struct wf_visible outer, const struct wf_yaml *step) {
    struct wf_lifter *lifter = WF_NEW(c->arena, struct wf_lifter);
    *lifter = (struct wf_lifter){tool, outer, .places.arena = c->arena, .names.arena = c->arena};
    find_keys(lifter, step);
    find_request_places(lifter, wf_yaml_get(step, "http"));
    return lifter;
}

static bool is_same(const struct wf_template *a, const struct wf_template *b) {
    return a->expr && b->expr &&
           wf_str_equal(wf_str_trim(wf_parsed_of(a)->text), wf_str_trim(wf_parsed_of(b)->text));
}

/* Returns the parameter's name. */
static const char *add_argument(struct wf_compiler *c, struct wf_lifter *lifter, struct place place,
                                const struct wf_template *value) {
    const char *name = place.key;
    struct wf_params *params = &lifter->tool->spec.params;
    if (params->count == WF_MAX_PARAMS)
        wf_diags_error(c->diags, wf_node_of(value)->span,
                       "a step's request or command may have at most %d expressions",
                       WF_MAX_PARAMS);
    const struct wf_template *other;
    for (size_t n = params->count > WF_MAX_PARAMS ? params->count : 2;
         (other = wf_map_get(&lifter->names, name)); n++) {
        if (!place.schema && is_same(other, value))
            return name;
        name = wf_format(c->arena, "%s_%zu", place.key, n);
    }
    wf_map_put(&lifter->names, name, value);
    struct wf_error unused;
    const struct wf_value *source =
        wf_json_parse(c->arena, wf_str_of(place.schema ? place.schema : "{}"), &unused);
    const struct wf_param param = {
        .name = name,
        .loc = value->loc,
        .schema = wf_schema_load(c->arena, source, WF_SCHEMA_AUTHORED, &unused),
        .required = place.is_required};
    size_t count = params->count;
    WF_APPEND(c->arena, lifter->args, count, ((struct wf_binding){name, value}));
    WF_APPEND(c->arena, lifter->params, params->count, param);
    params->items = lifter->params;
    return name;
}

static void enlist(struct wf_compiler *c, const struct wf_lifter *lifter,
                   const struct wf_template *template) {
    struct wf_draft *step = lifter->outer.step;
    WF_APPEND(c->arena, step->templates, step->template_count, template);
}

static void point_at_argument(struct wf_ref *ref, const char *param) {
    *ref = (struct wf_ref){
        WF_REF_LOCAL,          WF_ARGUMENT,           param,
        .offset = ref->offset, .length = ref->length, .definition = ref->definition};
}

/* `text` is an expression that is sure to parse. Messages point to where `like` stands. */
static struct wf_parsed *made_up(struct wf_compiler *c, const struct wf_parsed *like,
                                 const char *text) {
    struct wf_parsed *parsed = WF_NEW(c->arena, struct wf_parsed);
    struct wf_template *template = &parsed->template;
    *parsed = *like;
    *template = (struct wf_template){
        WF_TEMPLATE_EXPR, like->template.loc, like->node->value,
        .expr = wf_expr_parse(c->arena, wf_str_of(text), NULL, &(struct wf_expr_problems){0})};
    template->refs = wf_expr_refs(template->expr, &template->ref_count);
    parsed->is_checked = true;
    parsed->shape = NULL;
    return parsed;
}

static const struct wf_template *stand_in(struct wf_compiler *c, const struct wf_parsed *lifted,
                                          const char *param) {
    struct wf_parsed *parsed = made_up(c, lifted, "argument");
    parsed->stands_for = param;
    parsed->text = lifted->template.expr ? lifted->text : wf_str_of("argument");
    parsed->template.refs[0]->length = parsed->text.len;
    point_at_argument(parsed->template.refs[0], param);
    return &parsed->template;
}

const struct wf_template *wf_lift_text(struct wf_compiler *c, const struct wf_visible *scope,
                                       const struct wf_yaml *node) {
    struct wf_lifter *lifter = scope->lifter;
    const struct place *place = place_of(lifter, node);
    if (!place || !place->is_path)
        return NULL;
    const struct wf_template *value = wf_build_value(c, &lifter->outer, node);
    return stand_in(c, wf_parsed_of(value), add_argument(c, lifter, *place, value));
}

/* What only the toolspec can read: a secret, or a local of its backend, such as `response`. */
static bool is_inner(const struct wf_visible *scope, const struct wf_ref *ref) {
    return ref->kind == WF_REF_SECRET ||
           (ref->kind == WF_REF_LOCAL && strcmp(ref->name, "params") != 0 &&
            wf_find_local(scope->locals, ref->name));
}

static bool is_outer(const struct wf_visible *scope, const struct wf_ref *ref) {
    return ref->kind != WF_REF_ENV && !is_inner(scope, ref);
}

static const char *name_after(const struct wf_ref *ref) {
    return ref->member && wf_is_word(ref->member, "-") ? ref->member
           : ref->name && wf_is_word(ref->name, "-")   ? ref->name
                                                       : "inputs";
}

/* A parameter is called by the key whose whole value it is, or else by what it reads. */
static struct place place_for(const struct wf_visible *scope, const struct wf_parsed *parsed) {
    const struct place *place = place_of(scope->lifter, parsed->node);
    const struct wf_str whole = wf_str_trim(parsed->node->text);
    const bool is_first = parsed->text.ptr == whole.ptr + strlen("${{");
    if (place && is_first && (place->is_url || whole.len == parsed->text.len + strlen("${{}}")))
        return *place;
    size_t first = 0;
    while (!is_outer(scope, parsed->template.refs[first]))
        first++;
    return (struct place){.key = name_after(parsed->template.refs[first])};
}

static const char *spelling(struct wf_arena *arena, const struct wf_ref *ref) {
    if (ref->kind == WF_REF_STEP)
        return wf_format(arena, "steps.%s.%s", ref->name, wf_step_field_names[ref->field]);
    if (ref->kind == WF_REF_INPUT && ref->name)
        return wf_format(arena, "inputs[%s]", wf_json(arena, wf_string(arena, ref->name)));
    return ref->kind == WF_REF_INPUT ? "inputs"
           : ref->kind == WF_REF_RUN ? wf_format(arena, "run.%s", ref->name)
                                     : ref->name;
}

/* An expression that reads both sides stays in the toolspec, and only its references are lifted. */
static void lift_references(struct wf_compiler *c, const struct wf_visible *scope,
                            struct wf_parsed *parsed) {
    struct wf_visible both = scope->lifter->outer;
    both.secrets = scope->secrets;
    for (const struct wf_local *local = scope->locals; local->outer; local = local->outer) {
        struct wf_local *copy = WF_NEW(c->arena, struct wf_local);
        *copy = (struct wf_local){local->name, local->shape, both.locals};
        both.locals = copy;
    }
    wf_bind_references(c, &both, parsed);
    parsed->is_checked = parsed->is_unbound;
    for (size_t i = 0; !parsed->is_unbound && i < parsed->template.ref_count; i++) {
        struct wf_ref *ref = parsed->template.refs[i];
        if (!is_outer(scope, ref))
            continue;
        const char *text =
            wf_format(c->arena, "%s%s", spelling(c->arena, ref), ref->guarded ? " ?? null" : "");
        struct wf_parsed *value = made_up(c, parsed, text);
        value->text = wf_str_of(text);
        value->template.refs[0]->step = ref->step;
        value->template.refs[0]->member = ref->member;
        value->template.refs[0]->is_tested = ref->is_tested;
        enlist(c, scope->lifter, &value->template);
        const struct place place = {.key = name_after(&(struct wf_ref){.name = ref->name})};
        point_at_argument(ref, add_argument(c, scope->lifter, place, &value->template));
    }
}

const struct wf_template *wf_lift_expression(struct wf_compiler *c, const struct wf_visible *scope,
                                             struct wf_parsed *parsed) {
    struct wf_template *template = &parsed->template;
    bool reads_inner = false, reads_outer = false;
    for (size_t i = 0; i < template->ref_count; i++) {
        reads_inner |= is_inner(scope, template->refs[i]);
        reads_outer |= is_outer(scope, template->refs[i]);
    }
    if (!reads_outer) {
        wf_bind_references(c, scope, parsed);
    } else if (reads_inner) {
        lift_references(c, scope, parsed);
    } else {
        wf_bind_references(c, &scope->lifter->outer, parsed);
        enlist(c, scope->lifter, template);
        return stand_in(c, parsed,
                        add_argument(c, scope->lifter, place_for(scope, parsed), template));
    }
    return template;
}
