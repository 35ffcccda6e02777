/* From OpenAPI's schemas to JSON Schemas that stand alone.
 *
 * Only known keywords are carried over, so a description cannot open a folder or a host. Where one
 * is left out, or `oneOf` becomes `anyOf`, the schema gets looser: the service checks its own
 * rules, and wfrun must not refuse what it would take. */
#include "lang/openapi/reading.h"

#include "base/json.h"
#include "lang/schema/schema.h"

enum {
    MOST_INLINE_SCHEMAS = 400,
    MOST_INLINE_LEVELS = 10,
    MOST_LEVELS = 24,
    MOST_RESPONSE_SCHEMAS = 1500,
    MOST_RESPONSE_LEVELS = 7,
    LARGEST_SCHEMA_BYTES = 4 << 20,
    LONGEST_WORDS = 1000,
};

enum manner {
    INLINE,       /* a request's, as models read it best; it gives up on a large or recursive one */
    BY_REFERENCE, /* a request's, with each referred schema once under `$defs` */
    OUTLINE,      /* a response's */
};

struct definition {
    const char *name;
    struct wf_api_parts parts;
};

struct converter {
    struct wf_api_reading *reading;
    struct wf_arena *arena;
    enum manner manner;
    int levels;
    int64_t fuel; /* below 0 once it has given up */
    struct wf_map references, names;
    struct definition *definitions;
    size_t definition_count;
};

const struct wf_value *wf_api_words(struct wf_arena *arena, const struct wf_value *text) {
    const char *words = wf_text(text) ? wf_trimmed(arena, text->string) : "";
    return words[0] ? wf_string(arena, wf_text_clip(arena, words, LONGEST_WORDS)) : NULL;
}

static const struct wf_value *type_value(struct wf_arena *arena, unsigned types) {
    return types == WF_T_ANY ? NULL : wf_schema_type_keyword(arena, types);
}

/* The tightest of the parts' bounds. In 3.0, `exclusiveMinimum` is a flag beside `minimum`. */
static const struct wf_value *bound_of(struct wf_api_group rules, const char *keyword) {
    const bool is_lower = wf_starts_with(keyword, "min") || wf_ends_with(keyword, "Minimum");
    const struct wf_value *tightest = NULL;
    for (size_t i = 0; i < rules.count; i++) {
        const struct wf_value *bound = wf_get(rules.nodes[i].value, keyword);
        if (wf_is(bound, WF_BOOL) && bound->boolean && wf_starts_with(keyword, "exclusive"))
            bound = wf_get(rules.nodes[i].value, is_lower ? "minimum" : "maximum");
        if (wf_is_number(bound) &&
            (!tightest || (wf_value_compare(bound, tightest) > 0) == is_lower))
            tightest = bound;
    }
    return tightest;
}

/* YAML's `enum: [1, true]` under `type: string` means texts, and a wrapper's `nullable` a null. */
static const struct wf_value *choices_of(struct wf_arena *arena, const struct wf_api_parts *parts,
                                         unsigned types) {
    const struct wf_value *holder = NULL;
    for (size_t i = parts->rules.count; i-- > 0;)
        if (wf_at(wf_get(parts->rules.nodes[i].value, "enum"), 0))
            holder = parts->rules.nodes[i].value;
    const struct wf_value *listed = wf_get(holder, "enum");
    struct wf_list_builder choices = {.arena = arena};
    for (size_t i = 0; i < wf_count(listed); i++) {
        const struct wf_value *choice = listed->items[i];
        const bool is_text = (types & WF_T_PRESENT) == WF_T_STRING && choice->type != WF_NULL;
        /* Its spelling is lost, or it is of the items of a list. */
        if ((is_text && choice->type >= WF_FLOAT && choice->type != WF_STRING) ||
            ((types & WF_T_PRESENT) == WF_T_LIST && wf_text(choice)))
            return NULL;
        wf_list_add(&choices, is_text ? wf_string_n(arena, wf_value_text(arena, choice)) : choice);
    }
    if (listed && wf_api_marked(parts, "nullable") && !wf_get(holder, "nullable") &&
        !wf_list_has(listed, wf_null()))
        wf_list_add(&choices, wf_null());
    return listed ? wf_list_done(&choices) : NULL;
}

static void put_limits(struct wf_object_builder *out, const struct wf_api_parts *parts,
                       unsigned types) {
    static const char *const bounds[] = {
        "minimum",   "maximum",  "exclusiveMinimum", "exclusiveMaximum", "minLength",
        "maxLength", "minItems", "maxItems",         "minProperties",    "maxProperties"};
    static const char *const others[] = {"const", "pattern", "multipleOf", "uniqueItems"};
    wf_object_put(out, "enum", choices_of(out->arena, parts, types));
    for (size_t i = 0; i < WF_COUNT(bounds); i++)
        wf_object_put(out, bounds[i], bound_of(parts->rules, bounds[i]));
    for (size_t i = 0; i < WF_COUNT(others); i++)
        wf_object_put(out, others[i], wf_api_first(parts->rules, others[i]).value);
    const struct wf_value *format = wf_api_first(parts->rules, "format").value;
    if (wf_text_equal(wf_text(format), "password"))
        wf_object_put(out, "secret", wf_bool(true));
    else if (wf_text(format) && !wf_text_equal(wf_text(format), "path"))
        wf_object_put(out, "format", format);
}

static const struct wf_value *convert(struct converter *c, const struct wf_api_parts *parts,
                                      int level, bool may_be_null);

static const struct wf_value *convert_group(struct converter *c, struct wf_api_group group,
                                            int level, bool may_be_null) {
    const struct wf_api_parts parts = wf_api_parts_of(c->reading, group);
    return convert(c, &parts, level, may_be_null);
}

/* What `additionalProperties` says, unless other schemas name fields that it does not know of. */
static const struct wf_value *other_fields(struct converter *c, const struct wf_api_parts *parts,
                                           int level, bool has_alternatives) {
    const struct wf_value *rule = wf_api_first(parts->rules, "additionalProperties").value;
    const bool has_patterns = wf_api_first(parts->rules, "patternProperties").value != NULL;
    const bool is_closed = wf_is(rule, WF_BOOL) && !rule->boolean;
    if (c->manner == OUTLINE)
        return has_patterns || (rule && !is_closed) ? wf_bool(true) : NULL;
    if (!rule || has_patterns || has_alternatives ||
        wf_api_under(c->reading, parts, "properties", NULL).count > 1)
        return NULL;
    return wf_is(rule, WF_BOOL)
               ? rule
               : convert_group(c, wf_api_under(c->reading, parts, "additionalProperties", NULL),
                               level + 1, true);
}

static void put_fields(struct converter *c, struct wf_object_builder *out,
                       const struct wf_api_parts *parts, int level) {
    const struct wf_value *names = wf_api_properties(c->reading, parts);
    struct wf_object_builder properties = {.arena = c->arena};
    struct wf_list_builder required = {.arena = c->arena};
    for (size_t i = 0; i < names->count && c->fuel >= 0 && !c->reading->problem; i++) {
        const char *name = names->members[i].key.ptr;
        const struct wf_api_parts field =
            wf_api_parts_of(c->reading, wf_api_under(c->reading, parts, "properties", name));
        if (wf_api_marked(&field, c->manner == OUTLINE ? "writeOnly" : "readOnly"))
            continue;
        wf_object_put(&properties, name, convert(c, &field, level + 1, true));
        wf_list_add(&required, names->members[i].value->boolean ? wf_string(c->arena, name) : NULL);
    }
    wf_object_put(out, "properties", properties.count ? wf_object_done(&properties) : NULL);
    wf_object_put(out, "required", required.count ? wf_list_done(&required) : NULL);
}

static const struct wf_value *convert_alternatives(struct converter *c, struct wf_api_node list,
                                                   int level, bool may_be_null, bool adds_null) {
    struct wf_list_builder all = {.arena = c->arena};
    for (size_t i = 0; i < list.value->count && c->fuel >= 0 && !c->reading->problem; i++) {
        struct wf_api_node node = wf_api_child(list, i);
        const struct wf_api_parts parts = wf_api_parts_of(c->reading, wf_api_alone(&node));
        if (may_be_null || wf_api_types(&parts) != WF_T_NULL)
            wf_list_add(&all, convert(c, &parts, level + 1, may_be_null));
    }
    if (adds_null)
        wf_list_add(&all, WF_OBJECT_OF(c->arena, {"type", type_value(c->arena, WF_T_NULL)}));
    return all.count ? wf_list_done(&all) : NULL;
}

/* People and models read `type: [string, "null"]` best. NULL unless the alternatives are bare
 * types, or one schema and null. */
static const struct wf_value *as_one_schema(struct wf_arena *arena,
                                            const struct wf_value *options) {
    const struct wf_value *detailed = NULL;
    unsigned types = 0, bare_types = 0;
    for (size_t i = 0; i < options->count; i++) {
        const struct wf_value *option = options->items[i];
        if (!wf_get(option, "type") || (option->count > 1 && detailed))
            return NULL;
        types |= wf_api_types_named(wf_get(option, "type"));
        if (option->count > 1)
            detailed = option;
        else
            bare_types |= wf_api_types_named(wf_get(option, "type"));
    }
    if (detailed && (bare_types & WF_T_PRESENT || wf_get(detailed, "enum") ||
                     wf_get(detailed, "const") || wf_get(detailed, "anyOf")))
        return NULL;
    return wf_with(arena, detailed ? detailed : wf_empty_object(), "type",
                   type_value(arena, types));
}

static void put_rules(struct converter *c, struct wf_object_builder *out,
                      const struct wf_api_parts *parts, int level, bool may_be_null) {
    unsigned types = wf_api_types(parts);
    if (!may_be_null && types != WF_T_ANY && types != WF_T_NULL)
        types &= WF_T_PRESENT;
    wf_object_put(out, "type", type_value(c->arena, types));
    if (c->manner != OUTLINE)
        put_limits(out, parts, types);
    if (--c->fuel < 0 || level >= c->levels) {
        c->fuel = c->manner == INLINE ? -1 : c->fuel;
        return;
    }
    const struct wf_api_node alternatives = wf_api_alternatives(c->reading, parts);
    if (types & WF_T_OBJECT) {
        put_fields(c, out, parts, level);
        wf_object_put(out, "additionalProperties",
                      other_fields(c, parts, level, alternatives.value != NULL));
    }
    const struct wf_api_group items = wf_api_first(parts->rules, "prefixItems").value
                                          ? (struct wf_api_group){0}
                                          : wf_api_under(c->reading, parts, "items", NULL);
    if (types & WF_T_LIST && (items.count || types != WF_T_ANY))
        wf_object_put(out, "items", convert_group(c, items, level + 1, true));
    const struct wf_value *options =
        alternatives.value ? convert_alternatives(c, alternatives, level, may_be_null,
                                                  may_be_null && wf_api_marked(parts, "nullable"))
                           : NULL;
    const struct wf_value *as_one =
        options && !out->count ? as_one_schema(c->arena, options) : NULL;
    if (as_one)
        wf_object_put_all(out, as_one);
    else
        wf_object_put(out, "anyOf", options);
}

/* The same rules get the same definition, from wherever they are referred to. */
static const struct wf_value *reference_to(struct converter *c, const struct wf_api_parts *parts) {
    struct wf_buf key = {0};
    wf_buf_putc(&key, wf_api_marked(parts, "nullable") ? 'n' : '-');
    for (size_t i = 0; i < parts->rules.count; i++)
        wf_buf_add(&key, (const void *)&parts->rules.nodes[i].value, sizeof(void *));
    struct wf_map_entry *entry = wf_map_entry(&c->references, wf_buf_str(&key));
    wf_buf_free(&key);
    if (entry->pointer)
        return entry->pointer;
    const char *reference = wf_text(wf_api_first(parts->notes, "$ref").value);
    const char *last = reference ? strrchr(reference, '/') : NULL;
    const char *stem = wf_operation_name(c->arena, last ? last + 1 : "");
    /* No stem holds a "+", so a numbered name is never another's plain one. */
    const int64_t uses = ++wf_map_entry(&c->names, wf_str_of(stem))->number;
    const struct definition definition = {
        uses == 1 && stem[0] ? stem : wf_format(c->arena, "%s+%lld", stem, (long long)uses),
        *parts};
    WF_APPEND(c->arena, c->definitions, c->definition_count, definition);
    entry->pointer = (void *)wf_stringf(c->arena, "#/$defs/%s", definition.name);
    return entry->pointer;
}

static const struct wf_value *convert(struct converter *c, const struct wf_api_parts *parts,
                                      int level, bool may_be_null) {
    struct wf_object_builder out = {.arena = c->arena};
    if (c->manner == BY_REFERENCE && parts->has_reference && level > 0)
        wf_object_put(&out, "$ref", reference_to(c, parts));
    else
        put_rules(c, &out, parts, level, may_be_null);
    if (c->manner != OUTLINE) {
        const struct wf_value *preset = wf_api_first(parts->notes, "default").value;
        wf_object_put(&out, "description",
                      wf_api_words(c->arena, wf_api_first(parts->notes, "description").value));
        wf_object_put(&out, "default", wf_is_nothing(preset) ? NULL : preset);
    }
    return wf_object_done(&out);
}

/* NULL when it gave up. */
static const struct wf_value *convert_whole(struct converter c, const struct wf_api_group *groups,
                                            size_t count, bool may_be_null) {
    struct wf_arena *arena = c.arena = c.references.arena = c.names.arena = c.reading->arena;
    struct wf_list_builder distinct = {.arena = arena};
    for (size_t i = 0; i < count; i++) {
        const struct wf_value *one = convert_group(&c, groups[i], 0, may_be_null);
        bool is_new = true;
        for (size_t k = 0; k < distinct.count && wf_value_fits(one, LARGEST_SCHEMA_BYTES); k++)
            is_new &= !wf_value_equal(distinct.items[k], one);
        wf_list_add(&distinct, is_new ? one : NULL);
    }
    const struct wf_value *whole = distinct.count == 1
                                       ? distinct.items[0]
                                       : WF_OBJECT_OF(arena, {"anyOf", wf_list_done(&distinct)});
    struct wf_object_builder definitions = {.arena = arena};
    for (size_t i = 0; i < c.definition_count && !c.reading->problem; i++) {
        const struct definition definition = c.definitions[i];
        struct wf_object_builder rules = {.arena = arena};
        put_rules(&c, &rules, &definition.parts, 0, true);
        wf_object_put(&definitions, definition.name, wf_object_done(&rules));
    }
    if (c.fuel < 0 || c.reading->problem)
        return NULL;
    return definitions.count ? wf_with(arena, whole, "$defs", wf_object_done(&definitions)) : whole;
}

const struct wf_value *wf_api_request_schema(struct wf_api_reading *reading,
                                             const struct wf_api_group *groups, size_t count,
                                             bool may_be_null) {
    const struct converter in_place = {reading, .manner = INLINE, MOST_INLINE_LEVELS,
                                       MOST_INLINE_SCHEMAS};
    const struct converter by_reference = {reading, .manner = BY_REFERENCE, MOST_LEVELS, INT64_MAX};
    const struct wf_value *source = convert_whole(in_place, groups, count, may_be_null);
    source = source ? source : convert_whole(by_reference, groups, count, may_be_null);
    if (source &&
        (!wf_value_fits(source, LARGEST_SCHEMA_BYTES) || source->depth > WF_MAX_DEPTH - 16))
        wf_api_fail(reading, "its schemas are too large to read");
    if (reading->problem)
        return wf_empty_object();
    struct wf_error err;
    const struct wf_schema *schema = wf_schema_load_mended(reading->arena, source, &err);
    if (!schema)
        wf_api_fail(reading, "one of its schemas cannot be used: %s", err.message);
    return schema ? wf_schema_source(schema) : wf_empty_object();
}

const struct wf_value *wf_api_response_schema(struct wf_api_reading *reading,
                                              const struct wf_api_group *groups, size_t count) {
    /* A fault here costs the checks of references, and not the operation. */
    struct wf_api_reading apart = {reading->description, reading->arena, NULL, 0};
    struct converter c = {&apart, .manner = OUTLINE, MOST_RESPONSE_LEVELS, MOST_RESPONSE_SCHEMAS};
    const struct wf_value *whole = convert_whole(c, groups, count, true), *deepest = NULL;
    for (c.levels = 1; !whole && c.levels < MOST_RESPONSE_LEVELS; c.levels++) {
        const struct wf_value *deeper = convert_whole(c, groups, count, true);
        if (!deeper)
            break;
        deepest = deeper;
    }
    return whole ? whole : deepest;
}
