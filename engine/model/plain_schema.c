#include "model/wire_schema.h"

#include <stdlib.h>

/* Past these, a schema admits anything: references can describe a tree of any size. */
enum { MAX_NODES = 5000, MAX_LEVELS = 32 };

static const struct wf_value *show_child(void *arena, const struct wf_value *schema) {
    return wf_shown_schema(arena, schema);
}

const struct wf_value *wf_shown_schema(struct wf_arena *arena, const struct wf_value *source) {
    if (!wf_is(source, WF_OBJECT))
        return wf_value_map(arena, source, show_child, arena);
    struct wf_object_builder shown = {.arena = arena};
    for (size_t i = 0; i < source->count; i++) {
        const char *key = source->members[i].key.ptr;
        const struct wf_value *value = source->members[i].value;
        if (WF_IS_ONE_OF(key, "optional", "secret", "within", "hosts", "$schema", "$comment") ||
            (wf_text_equal(key, "format") && wf_text_equal(wf_text(value), "path")))
            continue;
        if (wf_is(value, WF_OBJECT) &&
            WF_IS_ONE_OF(key, "properties", "patternProperties", "$defs", "definitions",
                         "dependentSchemas", "dependencies"))
            value = wf_value_map(arena, value, show_child, arena);
        else if (!WF_IS_ONE_OF(key, "enum", "const", "default", "examples", "dependentRequired"))
            value = wf_shown_schema(arena, value);
        wf_object_put_n(&shown, source->members[i].key, value);
    }
    return wf_object_done(&shown);
}

struct flattener {
    struct wf_arena *arena;
    const struct wf_value *root;
    const struct wf_value *entered[MAX_LEVELS]; /* the targets of the references around us */
    size_t references, levels, nodes;
};

static const struct wf_value *flatten(struct flattener *state, const struct wf_value *schema);

static const struct wf_value *follow(const struct flattener *state, const char *reference) {
    if (!wf_text_equal(reference, "#") && !wf_starts_with(reference, "#/"))
        return NULL;
    const struct wf_value *target = state->root;
    char *rest = wf_strdup(state->arena, reference);
    strsep(&rest, "/");
    for (char *name; (name = strsep(&rest, "/"));) {
        for (char *tilde = name; (tilde = strchr(tilde, '~')) && tilde[1]; tilde++) {
            *tilde = tilde[1] == '1' ? '/' : '~';
            memmove(tilde + 1, tilde + 2, strlen(tilde + 2) + 1);
        }
        target =
            wf_is(target, WF_LIST) ? wf_at(target, strtoul(name, NULL, 10)) : wf_get(target, name);
    }
    for (size_t i = 0; i < state->references; i++)
        if (state->entered[i] == target)
            return NULL;
    return target;
}

static const struct wf_value *both(struct wf_arena *arena, const struct wf_value *a,
                                   const struct wf_value *b) {
    return a ? WF_OBJECT_OF(arena, {"allOf", WF_LIST_OF(arena, a, b)}) : b;
}

static const struct wf_value *merge_keyword(struct wf_arena *arena, const char *key,
                                            const struct wf_value *ours,
                                            const struct wf_value *theirs) {
    if (wf_text_equal(key, "properties") && wf_is(ours, WF_OBJECT) && wf_is(theirs, WF_OBJECT)) {
        struct wf_object_builder properties = {.arena = arena};
        wf_object_put_all(&properties, ours);
        for (size_t i = 0; i < theirs->count; i++) {
            const struct wf_member *property = &theirs->members[i];
            wf_object_put_n(&properties, property->key,
                            both(arena, wf_get_n(ours, property->key), property->value));
        }
        return wf_object_done(&properties);
    }
    const bool is_union = WF_IS_ONE_OF(key, "required", "allOf");
    if (!wf_is(ours, WF_LIST) || !(is_union || wf_text_equal(key, "enum")))
        return ours;
    struct wf_list_builder list = {.arena = arena};
    for (size_t i = 0; i < ours->count; i++)
        if (is_union || wf_list_has(theirs, ours->items[i]))
            wf_list_add(&list, ours->items[i]);
    for (size_t i = 0; is_union && wf_at(theirs, i); i++)
        if (!wf_list_has(ours, theirs->items[i]))
            wf_list_add(&list, theirs->items[i]);
    return wf_list_done(&list);
}

/* Admits at least what both do. */
static const struct wf_value *merge(struct wf_arena *arena, const struct wf_value *a,
                                    const struct wf_value *b) {
    if (!wf_is(b, WF_OBJECT))
        return wf_is(b, WF_BOOL) && !b->boolean ? b : a;
    if (!wf_is(a, WF_OBJECT))
        return a;
    struct wf_object_builder merged = {.arena = arena};
    wf_object_put_all(&merged, a);
    for (size_t i = 0; i < b->count; i++) {
        const struct wf_member *theirs = &b->members[i];
        const struct wf_value *ours = wf_get_n(a, theirs->key);
        wf_object_put_n(&merged, theirs->key,
                        ours ? merge_keyword(arena, theirs->key.ptr, ours, theirs->value)
                             : theirs->value);
    }
    return wf_object_done(&merged);
}

static const struct wf_value *flatten_reference(struct flattener *state,
                                                const struct wf_value *schema) {
    const struct wf_value *target = follow(state, wf_get_text(schema, "$ref"));
    schema = merge(state->arena, wf_with(state->arena, schema, "$ref", NULL), target);
    state->entered[state->references++] = target;
    const struct wf_value *plain = flatten(state, schema);
    state->references--;
    return plain;
}

/* `key` holds alternatives: schemas, or names of types. Each takes on the schema's other keywords.
 */
static const struct wf_value *flatten_choice(struct flattener *state, const struct wf_value *schema,
                                             const char *key) {
    struct wf_arena *arena = state->arena;
    const struct wf_value *choices = wf_get(schema, key);
    const struct wf_value *description = wf_get(schema, "description");
    const struct wf_value *shared =
        wf_with(arena, wf_with(arena, schema, key, NULL), "description", NULL);
    struct wf_list_builder branches = {.arena = arena};
    for (size_t i = 0; i < choices->count; i++) {
        const struct wf_value *choice = choices->items[i];
        if (wf_is(choice, WF_STRING))
            choice = WF_OBJECT_OF(arena, {"type", choice});
        wf_list_add(&branches, flatten(state, merge(arena, choice, shared)));
    }
    if (!branches.count)
        return NULL;
    const struct wf_value *plain = branches.count == 1
                                       ? branches.items[0]
                                       : WF_OBJECT_OF(arena, {"anyOf", wf_list_done(&branches)});
    return description ? wf_with(arena, plain, "description", description) : plain;
}

static const struct wf_value *flatten_object(struct flattener *state,
                                             const struct wf_value *schema) {
    struct wf_arena *arena = state->arena;
    const struct wf_value *declared = wf_get(schema, "properties");
    const struct wf_value *required = wf_get(schema, "required");
    const struct wf_value *others = wf_get(schema, "additionalProperties");
    struct wf_object_builder properties = {.arena = arena};
    for (size_t i = 0; wf_is(declared, WF_OBJECT) && i < declared->count; i++) {
        const struct wf_member *property = &declared->members[i];
        const struct wf_value *plain = flatten(state, property->value);
        if (!plain && wf_list_has_text(required, property->key.ptr))
            return NULL;
        wf_object_put_n(&properties, property->key, plain);
    }
    for (size_t i = 0; wf_is(wf_at(required, i), WF_STRING); i++)
        if (!wf_get_n(declared, required->items[i]->string))
            wf_object_put_n(&properties, required->items[i]->string, wf_empty_object());
    /* An object that names its properties gets no others, unless something else can bring them. */
    const bool is_open =
        !wf_count(declared) || wf_get(schema, "if") || wf_get(schema, "dependentSchemas");
    if (wf_get(schema, "patternProperties") || (!others && is_open))
        others = wf_empty_object();
    else if (others)
        others = flatten(state, others);
    schema = wf_with(arena, schema, "properties", wf_object_done(&properties));
    return wf_with(arena, schema, "additionalProperties", others);
}

static const struct wf_value *flatten_array(struct flattener *state,
                                            const struct wf_value *schema) {
    const struct wf_value *items = wf_get(schema, "items");
    const bool is_uniform = wf_is(items, WF_OBJECT) && !wf_get(schema, "prefixItems");
    items = is_uniform ? flatten(state, items) : NULL;
    return wf_with(state->arena, schema, "items", items ? items : wf_empty_object());
}

static const char *implied_type(const struct wf_value *schema) {
    const struct wf_value *values = wf_get(schema, "enum");
    if (wf_at(values, 0)) {
        for (size_t i = 1; i < values->count; i++)
            if (values->items[i]->type != values->items[0]->type)
                return NULL;
        return wf_type_name(values->items[0]);
    }
    if (wf_get(schema, "properties") || wf_get(schema, "required"))
        return "object";
    if (wf_get(schema, "items"))
        return "array";
    if (wf_get(schema, "pattern") || wf_get(schema, "maxLength") || wf_get(schema, "format"))
        return "string";
    return wf_get(schema, "minimum") || wf_get(schema, "maximum") ? "number" : NULL;
}

static const struct wf_value *flatten_node(struct flattener *state, const struct wf_value *schema) {
    struct wf_arena *arena = state->arena;
    if (wf_get_text(schema, "$ref"))
        return flatten_reference(state, schema);
    const struct wf_value *parts = wf_get(schema, "allOf");
    if (parts) {
        /* One at a time where a part is a reference, since two would not fit in one schema. */
        schema = wf_with(arena, schema, "allOf", NULL);
        size_t next = 0;
        while (wf_at(parts, next) && !wf_get(schema, "$ref"))
            schema = merge(arena, schema, parts->items[next++]);
        if (wf_at(parts, next))
            schema = merge(arena, schema,
                           WF_OBJECT_OF(arena, {"allOf", wf_list(arena, parts->items + next,
                                                                 parts->count - next)}));
        return flatten(state, schema);
    }
    if (wf_get(schema, "const"))
        schema = wf_with(arena, wf_with(arena, schema, "const", NULL), "enum",
                         WF_LIST_OF(arena, wf_get(schema, "const")));
    const struct wf_value *values = wf_get(schema, "enum");
    if (values && !wf_at(values, 0))
        return NULL;
    static const char *const choices[] = {"anyOf", "oneOf", "type"};
    for (size_t i = 0; i < WF_COUNT(choices); i++) {
        const struct wf_value *choice = wf_get(schema, choices[i]);
        if (choice && values)
            schema = wf_with(arena, schema, choices[i], NULL);
        else if (wf_is(choice, WF_LIST))
            return flatten_choice(state, schema, choices[i]);
    }
    const char *type = wf_get_text(schema, "type");
    type = type ? type : implied_type(schema);
    schema = wf_with(arena, schema, "type", wf_string(arena, type));
    if (!values && wf_text_equal(type, "object"))
        return flatten_object(state, schema);
    return !values && wf_text_equal(type, "array") ? flatten_array(state, schema) : schema;
}

static const struct wf_value *flatten(struct flattener *state, const struct wf_value *schema) {
    if (wf_is(schema, WF_BOOL) && !schema->boolean)
        return NULL;
    if (!wf_is(schema, WF_OBJECT) || state->levels == MAX_LEVELS || ++state->nodes > MAX_NODES)
        return wf_empty_object();
    state->levels++;
    const struct wf_value *plain = flatten_node(state, schema);
    state->levels--;
    return plain;
}

const struct wf_value *wf_plain_schema(struct wf_arena *arena, const struct wf_value *shown) {
    struct flattener state = {.arena = arena, .root = shown};
    return flatten(&state, shown);
}

bool wf_plain_admits(const struct wf_value *plain, const char *type) {
    const struct wf_value *branches = wf_get(plain, "anyOf"), *values = wf_get(plain, "enum");
    for (size_t i = 0; wf_at(branches, i); i++)
        if (wf_plain_admits(branches->items[i], type))
            return true;
    for (size_t i = 0; wf_at(values, i); i++)
        if (wf_text_equal(wf_type_name(values->items[i]), type))
            return true;
    const char *own = wf_get_text(plain, "type");
    return !branches && !values && (!own || wf_text_equal(own, type));
}
