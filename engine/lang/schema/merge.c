/* Builds new sources from old ones. What it makes of two authored sources is one too. */
#include "lang/schema/private.h"

/* A source that moves into another would lose its references, so their targets all go to the
 * `$defs` of the new root, which is also the only place where model providers look for them. */
struct hoister {
    struct wf_arena *arena;
    struct wf_object_builder definitions;
    struct wf_map names_taken;
    struct wf_map targets;    /* of the source in hand: the address of a source -> its `$ref`'s */
    struct wf_map references; /* the address of a target -> its new "#/$defs/NAME" */
    struct wf_subschemas waiting;
};

static struct hoister hoister_in(struct wf_arena *arena) {
    return (struct hoister){.arena = arena,
                            .definitions.arena = arena,
                            .names_taken.arena = arena,
                            .references.arena = arena};
}

static struct wf_map_entry *entry_for(struct wf_map *map, const void *address) {
    return wf_map_entry(map, (struct wf_str){(const char *)&address, sizeof address});
}

#define DEFINITIONS "#/$defs/"

static const char *reference_to(struct hoister *h, struct wf_schema *target) {
    struct wf_map_entry *entry = entry_for(&h->references, target);
    if (entry->pointer)
        return entry->pointer;
    const char *stem = target->trail && target->trail->key ? target->trail->key : "";
    if (!*stem || stem[wf_word_length(stem, "")])
        stem = "schema";
    /* No stem holds a "-", so a numbered name is never another's plain one. */
    const int64_t uses = ++wf_map_entry(&h->names_taken, wf_str_of(stem))->number;
    entry->pointer = uses == 1 ? wf_format(h->arena, DEFINITIONS "%s", stem)
                               : wf_format(h->arena, DEFINITIONS "%s-%lld", stem, (long long)uses);
    WF_APPEND(h->arena, h->waiting.items, h->waiting.count, target);
    return entry->pointer;
}

/* Rewrites a schema, or a list of them. */
static const struct wf_value *rewrite(void *hoister, const struct wf_value *source) {
    struct hoister *h = hoister;
    if (!wf_is(source, WF_OBJECT))
        return wf_value_map(h->arena, source, rewrite, h);
    struct wf_object_builder copy = {.arena = h->arena};
    for (size_t i = 0; i < source->count; i++) {
        const struct wf_keyword *keyword = wf_keyword_find(source->members[i].key);
        const struct wf_value *value = source->members[i].value;
        if (keyword &&
            WF_IS_ONE_OF(keyword->name, "$defs", "definitions", "$anchor", "$id", "$schema"))
            continue;
        if (keyword && wf_text_equal(keyword->name, "$ref")) {
            value = wf_string(h->arena, reference_to(h, entry_for(&h->targets, source)->pointer));
        } else if (keyword && keyword->holds == WF_HOLDS_SCHEMAS) {
            value = rewrite(h, value);
        } else if (keyword && keyword->holds == WF_HOLDS_NAMED_SCHEMAS) {
            value = wf_value_map(h->arena, value, rewrite, h);
        }
        wf_object_put_n(&copy, source->members[i].key, value);
    }
    return wf_object_done(&copy);
}

static const struct wf_value *hoist_schema(struct hoister *h, const struct wf_schema *schema) {
    const struct wf_subschemas *nodes = &schema->document->nodes;
    h->targets = (struct wf_map){.arena = h->arena};
    h->waiting = (struct wf_subschemas){0};
    for (size_t i = 0; i < nodes->count; i++)
        if (nodes->items[i]->target)
            entry_for(&h->targets, nodes->items[i]->source)->pointer = nodes->items[i]->target;
    const struct wf_value *source = rewrite(h, schema->source);
    for (size_t i = 0; i < h->waiting.count; i++) {
        struct wf_schema *target = h->waiting.items[i];
        const char *name = reference_to(h, target) + strlen(DEFINITIONS);
        wf_object_put(&h->definitions, name, rewrite(h, target->source));
    }
    return source;
}

static bool may_use_names(const struct wf_value *value) {
    for (size_t i = 0; i < wf_count(value); i++) {
        if (value->type == WF_LIST
                ? may_use_names(value->items[i])
                : value->members[i].key.ptr[0] == '$' || may_use_names(value->members[i].value))
            return true;
    }
    return false;
}

/* A source that does not compile stays as it is, for the caller's own compile to report. */
static const struct wf_value *hoist(void *hoister, const struct wf_value *source) {
    struct hoister *h = hoister;
    struct wf_error ignored;
    const struct wf_schema *schema =
        may_use_names(source) ? wf_schema_load(h->arena, source, WF_SCHEMA_FOREIGN, &ignored)
                              : NULL;
    return schema ? hoist_schema(h, schema) : source;
}

static const struct wf_value *with_definitions(struct hoister *h, const struct wf_value *source) {
    if (!h->definitions.count || !wf_is(source, WF_OBJECT))
        return source;
    return wf_with(h->arena, source, "$defs", wf_object_done(&h->definitions));
}

const struct wf_value *wf_schema_standalone(struct wf_arena *arena,
                                            const struct wf_schema *schema) {
    if (!schema || !schema->parent || !may_use_names(schema->source))
        return wf_schema_source(schema);
    struct hoister h = hoister_in(arena);
    return with_definitions(&h, hoist_schema(&h, schema));
}

const struct wf_value *wf_schema_of_object(struct wf_arena *arena,
                                           const struct wf_value *properties,
                                           const struct wf_value *required) {
    struct hoister h = hoister_in(arena);
    const struct wf_value *fields = wf_is(properties, WF_OBJECT)
                                        ? wf_value_map(arena, properties, hoist, &h)
                                        : wf_empty_object();
    return with_definitions(&h, WF_OBJECT_OF(arena, {"type", wf_string(arena, "object")},
                                             {"properties", fields},
                                             {"required", required ? required : wf_empty_list()},
                                             {"additionalProperties", wf_bool(false)}));
}

struct merge {
    struct wf_arena *arena;
    const struct wf_value *a, *b;
    struct wf_object_builder flat, rest; /* `rest` is what of `b` has to go under `allOf` */
};

static const struct wf_value *intersect(struct wf_arena *arena, const struct wf_value *a,
                                        const struct wf_value *b);

/* 0 when `type` is malformed. */
static unsigned mask_of(const struct wf_value *type) {
    unsigned types = wf_type_mask(wf_text(type));
    for (size_t i = 0; wf_at(type, i); i++) {
        if (!wf_type_mask(wf_text(type->items[i])))
            return 0;
        types |= wf_type_mask(wf_text(type->items[i]));
    }
    return types;
}

const struct wf_value *wf_schema_type_keyword(struct wf_arena *arena, unsigned types) {
    const struct wf_value *names = wf_type_names(arena, types);
    return names->count == 1 ? names->items[0] : names;
}

/* Respells the older keywords that change a neighbour, which may soon be another's. */
static const struct wf_value *modernized(struct wf_arena *arena, const struct wf_value *source) {
    static const char *const bounds[][2] = {{"exclusiveMinimum", "minimum"},
                                            {"exclusiveMaximum", "maximum"}};
    for (size_t i = 0; i < WF_COUNT(bounds); i++) {
        const struct wf_value *flag = wf_get(source, bounds[i][0]);
        if (wf_is(flag, WF_BOOL))
            source = wf_with(arena, source, bounds[i][0],
                             flag->boolean ? wf_get(source, bounds[i][1]) : NULL);
    }
    const unsigned types = mask_of(wf_get(source, "type"));
    if (types && wf_get_bool(source, "nullable", false))
        source = wf_with(arena, source, "type", wf_schema_type_keyword(arena, types | WF_T_NULL));
    return wf_get(source, "nullable") ? wf_with(arena, source, "nullable", NULL) : source;
}

/* Appends the items of `list` that `other` has, or those that it lacks. */
static void add_items(struct wf_list_builder *out, const struct wf_value *list,
                      const struct wf_value *other, bool shared) {
    const struct wf_value **sorted = wf_sorted_items(out->arena, other);
    for (size_t i = 0; i < list->count; i++)
        if (wf_sorted_has(sorted, other->count, list->items[i]) == shared)
            wf_list_add(out, list->items[i]);
}

/* One value of a keyword that asks what both do, or NULL when there is none. */
static const struct wf_value *merge_values(struct wf_arena *arena, const struct wf_keyword *keyword,
                                           const struct wf_value *a, const struct wf_value *b) {
    if (!keyword || wf_value_equal(a, b) ||
        WF_IS_ONE_OF(keyword->name, "title", "description", "default", "examples", "optional",
                     "deprecated", "readOnly", "writeOnly", "$comment"))
        return b;
    const char *name = keyword->name;
    if (wf_is_number(a) && wf_is_number(b)) {
        if (wf_starts_with(name, "min") || wf_ends_with(name, "Minimum"))
            return wf_value_compare(a, b) > 0 ? a : b;
        if (wf_starts_with(name, "max") || wf_ends_with(name, "Maximum"))
            return wf_value_compare(a, b) < 0 ? a : b;
    }
    if (wf_text_equal(name, "type") && mask_of(a) & mask_of(b))
        return wf_schema_type_keyword(arena, mask_of(a) & mask_of(b));
    if (WF_IS_ONE_OF(name, "uniqueItems", "secret") && wf_is(a, WF_BOOL) && wf_is(b, WF_BOOL))
        return wf_bool(true);
    if (!wf_is(a, WF_LIST) || !wf_is(b, WF_LIST))
        return NULL;
    struct wf_list_builder list = {.arena = arena};
    if (wf_text_equal(name, "enum")) {
        add_items(&list, b, a, true);
    } else if (wf_text_equal(name, "required") || wf_text_equal(name, "allOf")) {
        wf_list_add_all(&list, a);
        add_items(&list, b, a, false);
    } else {
        return NULL;
    }
    return wf_list_done(&list);
}

/* Keywords whose meanings depend on one another, and so move together. */
enum group { FIELDS, ITEMS, CONTAINS, CONDITION, GROUP_COUNT };
static const char *const groups[GROUP_COUNT][3] = {
    [FIELDS] = {"properties", "additionalProperties", "patternProperties"},
    [ITEMS] = {"items", "prefixItems", "additionalItems"},
    [CONTAINS] = {"contains", "minContains", "maxContains"},
    [CONDITION] = {"if", "then", "else"},
};

static bool uses_group(const struct wf_value *source, enum group group) {
    return wf_get(source, groups[group][0]) || wf_get(source, groups[group][1]) ||
           wf_get(source, groups[group][2]);
}

/* The group of `keyword` where both sides use it, else GROUP_COUNT. */
static enum group contested_group(const struct merge *m, const char *keyword) {
    for (enum group group = 0; group < GROUP_COUNT; group++)
        if (wf_name_index(keyword, groups[group], WF_COUNT(groups[group])) >= 0 &&
            uses_group(m->a, group) && uses_group(m->b, group))
            return group;
    return GROUP_COUNT;
}

static bool is_false(const struct wf_value *source) {
    return wf_is(source, WF_BOOL) && !source->boolean;
}

static bool has_plain_fields(const struct wf_value *source) {
    const struct wf_value *properties = wf_get(source, "properties");
    return !wf_get(source, "patternProperties") && (!properties || wf_is(properties, WF_OBJECT));
}

static bool has_plain_items(const struct wf_value *source) {
    return !wf_get(source, "prefixItems") && !wf_get(source, "additionalItems") &&
           !wf_is(wf_get(source, "items"), WF_LIST);
}

static const struct wf_value *field_of(const struct wf_value *source, struct wf_str name) {
    const struct wf_value *named = wf_get_n(wf_get(source, "properties"), name);
    return named ? named : wf_get(source, "additionalProperties");
}

static void merge_fields(struct merge *m) {
    const struct wf_value *others = intersect(m->arena, wf_get(m->a, "additionalProperties"),
                                              wf_get(m->b, "additionalProperties"));
    struct wf_object_builder both = {.arena = m->arena}, fields = {.arena = m->arena};
    wf_object_put_all(&both, wf_get(m->a, "properties"));
    wf_object_put_all(&both, wf_get(m->b, "properties"));
    const struct wf_value *named = wf_object_done(&both);
    for (size_t i = 0; i < named->count; i++) {
        const struct wf_str name = named->members[i].key;
        const struct wf_value *field =
            intersect(m->arena, field_of(m->a, name), field_of(m->b, name));
        if (!is_false(field) || !is_false(others))
            wf_object_put_n(&fields, name, field);
    }
    wf_object_put(&m->flat, "properties", fields.count ? wf_object_done(&fields) : NULL);
    wf_object_put(&m->flat, "additionalProperties", others);
}

static void merge_keywords(struct merge *m) {
    const bool flat_fields = has_plain_fields(m->a) && has_plain_fields(m->b);
    const bool flat_items = has_plain_items(m->a) && has_plain_items(m->b);
    bool fields_merged = false;
    for (size_t i = 0; i < m->a->count; i++) {
        const struct wf_member *member = &m->a->members[i];
        if (!flat_fields || contested_group(m, member->key.ptr) != FIELDS) {
            wf_object_put_n(&m->flat, member->key, member->value);
        } else if (!fields_merged) {
            merge_fields(m);
            fields_merged = true;
        }
    }
    for (size_t i = 0; i < m->b->count; i++) {
        const struct wf_str key = m->b->members[i].key;
        const struct wf_value *a = wf_get_n(m->a, key), *b = m->b->members[i].value, *both = NULL;
        const enum group group = contested_group(m, key.ptr);
        if (group == FIELDS && flat_fields)
            continue;
        if (group == ITEMS && flat_items)
            both = intersect(m->arena, a, b);
        else if (group == GROUP_COUNT)
            both = a ? merge_values(m->arena, wf_keyword_find(key), a, b) : b;
        wf_object_put_n(both ? &m->flat : &m->rest, key, both ? both : b);
    }
}

static const struct wf_value *with_conjunct(struct wf_arena *arena, const struct wf_value *source,
                                            const struct wf_value *conjunct) {
    const struct wf_value *old = wf_get(source, "allOf");
    if (old && !wf_at(old, 0))
        return source; /* malformed, and so refused whatever is added */
    const struct wf_value *lists[] = {old ? old : wf_empty_list(), WF_LIST_OF(arena, conjunct)};
    return wf_with(arena, source, "allOf", wf_list_join(arena, lists, WF_COUNT(lists)));
}

/* Leaves out the keywords of types that are no longer allowed. */
static const struct wf_value *without_idle(struct wf_arena *arena, const struct wf_value *source) {
    const unsigned types = mask_of(wf_get(source, "type"));
    struct wf_object_builder kept = {.arena = arena};
    for (size_t i = 0; i < source->count; i++) {
        const struct wf_keyword *keyword = wf_keyword_find(source->members[i].key);
        if (!types || !keyword || !keyword->applies_to || keyword->applies_to & types)
            wf_object_put_n(&kept, source->members[i].key, source->members[i].value);
    }
    return wf_object_done(&kept);
}

/* A model is not shown an `enum` value or a default that the other side's guards refuse. */
static const struct wf_value *without_refused(struct wf_arena *arena,
                                              const struct wf_value *source) {
    const struct wf_value *options = wf_get(source, "enum"), *preset = wf_get(source, "default");
    if (!options && !preset)
        return source;
    struct wf_object_builder simple = {.arena = arena};
    for (size_t i = 0; i < source->count; i++) {
        const struct wf_keyword *keyword = wf_keyword_find(source->members[i].key);
        if (keyword && (keyword->applies_to & (WF_T_STRING | WF_T_NUMBER) ||
                        WF_IS_ONE_OF(keyword->name, "type", "enum", "const")))
            wf_object_put(&simple, keyword->name, source->members[i].value);
    }
    struct wf_arena scratch = {0};
    struct wf_error ignored;
    const struct wf_schema *guards =
        wf_schema_load(&scratch, wf_object_done(&simple), WF_SCHEMA_FOREIGN, &ignored);
    if (guards && options)
        options = wf_schema_choices(arena, guards);
    if (guards && options)
        source = wf_with(arena, source, "enum", options);
    if (guards && preset && !wf_schema_check(guards, preset, NULL, &ignored))
        source = wf_with(arena, source, "default", NULL);
    wf_arena_release(&scratch);
    return source;
}

static bool admits_all(const struct wf_value *source) {
    return !source || (wf_is(source, WF_BOOL) && source->boolean) ||
           (wf_is(source, WF_OBJECT) && source->count == 0);
}

static const struct wf_value *intersect(struct wf_arena *arena, const struct wf_value *a,
                                        const struct wf_value *b) {
    if (admits_all(b) || is_false(a))
        return a ? a : b;
    if (admits_all(a) || is_false(b))
        return b;
    if (!wf_is(a, WF_OBJECT) || !wf_is(b, WF_OBJECT))
        return WF_OBJECT_OF(arena, {"allOf", WF_LIST_OF(arena, a, b)});
    struct merge m = {
        arena, modernized(arena, a), modernized(arena, b), {.arena = arena}, {.arena = arena}};
    merge_keywords(&m);
    const struct wf_value *merged = without_idle(arena, wf_object_done(&m.flat));
    merged = without_refused(arena, merged);
    if (m.rest.count)
        merged = with_conjunct(arena, merged, wf_object_done(&m.rest));
    /* Side by side, bounds that leave nothing would be an author's error. */
    const char *lower, *upper;
    while ((upper = wf_schema_empty_range(merged, &lower)) && !wf_ends_with(upper, "Contains"))
        merged = with_conjunct(arena, wf_with(arena, merged, upper, NULL),
                               WF_OBJECT_OF(arena, {upper, wf_get(merged, upper)}));
    return merged;
}

const struct wf_value *wf_schema_intersect(struct wf_arena *arena, const struct wf_value *a,
                                           const struct wf_value *b) {
    if (!a || !b)
        return a ? a : b;
    struct hoister h = hoister_in(arena);
    a = hoist(&h, a);
    b = hoist(&h, b);
    return with_definitions(&h, intersect(arena, a, b));
}
