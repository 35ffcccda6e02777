/* Reads a schema's keywords, each by its row of the table below. */
#include "lang/schema/private.h"

#include <stddef.h>

struct wf_keyword_use {
    struct wf_schema_compiler *compiler;
    struct wf_schema *schema;
    const char *name;
    const struct wf_value *value;
    const struct wf_trail *trail;
    void *field;
};

static const char *brief(const struct wf_keyword_use *use, const struct wf_value *value) {
    return wf_json_brief(use->compiler->scratch, value, 60);
}

/* The same keyword, at one item or member of its value. */
static struct wf_keyword_use part_of(const struct wf_keyword_use *use, size_t index) {
    struct wf_keyword_use part = *use;
    const bool is_list = use->value->type == WF_LIST;
    part.value = wf_child(use->value, index);
    part.trail = wf_trail_to(use->compiler->arena, use->trail,
                             is_list ? NULL : use->value->members[index].key.ptr, index);
    return part;
}

static struct wf_schema_problem *must_be(const struct wf_keyword_use *use, const char *what) {
    return WF_SCHEMA_ERROR(use->compiler, use->trail, "'%s' must be %s, not %s", use->name, what,
                           brief(use, use->value));
}

static bool expect(const struct wf_keyword_use *use, bool holds, const char *what) {
    if (!holds)
        must_be(use, what);
    return holds;
}

static void read_anything(const struct wf_keyword_use *use) { (void)use; }

static void read_note(const struct wf_keyword_use *use) {
    expect(use, !use->compiler->authored || wf_is(use->value, WF_STRING), "text");
}

static void read_mark(const struct wf_keyword_use *use) {
    expect(use, !use->compiler->authored || wf_is(use->value, WF_BOOL), "true or false");
}

static void read_unsupported(const struct wf_keyword_use *use) {
    struct wf_schema_problem *problem =
        WF_SCHEMA_ERROR(use->compiler, use->trail, "the keyword '%s' is not supported", use->name);
    problem->at_key = true;
    if (wf_starts_with(use->name, "unevaluated"))
        problem->hint = wf_ends_with(use->name, "Items") ? "use 'items' beside 'prefixItems'"
                                                         : "use 'additionalProperties'";
    else
        problem->hint = "use '$ref' with '$defs' or '$anchor'";
}

/* A metaschema of someone's own could give any keyword another meaning. */
static void read_dialect(const struct wf_keyword_use *use) {
    const char *uri = wf_text(use->value);
    expect(use, uri && (strstr(uri, "//json-schema.org/") || strstr(uri, "//spec.openapis.org/")),
           "a standard draft of JSON Schema");
}

static void read_name(const struct wf_keyword_use *use) {
    expect(use, wf_is(use->value, WF_STRING), "text");
}

static void read_id(const struct wf_keyword_use *use) {
    if (use->compiler->authored && use->schema->parent)
        WF_SCHEMA_ERROR(use->compiler, use->trail, "'$id' can stand only at the top of a schema")
            ->hint = "name a part with '$anchor'";
    else
        read_name(use);
}

static unsigned read_one_type(const struct wf_keyword_use *use) {
    const unsigned mask = wf_type_mask(wf_text(use->value));
    if (!mask)
        WF_SCHEMA_ERROR(use->compiler, use->trail, "unknown type %s", brief(use, use->value))
            ->hint = wf_schema_type_hint(use->compiler->arena, use->value);
    return mask ? mask : WF_T_ANY;
}

static void read_type(const struct wf_keyword_use *use) {
    unsigned types = 0;
    if (!wf_is(use->value, WF_LIST))
        types = read_one_type(use);
    else if (!expect(use, use->value->count > 0, "a type or a list of types"))
        return;
    for (size_t i = 0; wf_at(use->value, i); i++) {
        const struct wf_keyword_use item = part_of(use, i);
        types |= read_one_type(&item);
    }
    if (!use->compiler->authored && wf_get_bool(use->schema->source, "nullable", false))
        types |= WF_T_NULL;
    use->schema->declared = types;
}

static void read_value(const struct wf_keyword_use *use) {
    *(const struct wf_value **)use->field = use->value;
}

static void read_enum(const struct wf_keyword_use *use) {
    if (!expect(use, wf_is(use->value, WF_LIST), "a list"))
        return;
    use->schema->options = use->value;
    use->schema->sorted_options = wf_sorted_items(use->compiler->arena, use->value);
}

static void read_bound(const struct wf_keyword_use *use) {
    if (expect(use, wf_is_number(use->value), "a number"))
        read_value(use);
}

/* Draft 4 and OpenAPI 3.0 write `minimum: 0, exclusiveMinimum: true`. */
static void read_exclusive_bound(const struct wf_keyword_use *use) {
    const char *plain = use->field == &use->schema->above ? "minimum" : "maximum";
    const struct wf_value *bound = wf_get(use->schema->source, plain);
    if (!wf_is(use->value, WF_BOOL))
        read_bound(use);
    else if (use->compiler->authored)
        must_be(use, "a number")->hint =
            wf_format(use->compiler->arena, "give it the bound itself, in place of '%s'", plain);
    else if (use->value->boolean && wf_is_number(bound))
        *(const struct wf_value **)use->field = bound;
}

static void read_divisor(const struct wf_keyword_use *use) {
    if (expect(use, wf_number(use->value, 0) > 0, "a number above 0"))
        read_value(use);
}

static void read_size(const struct wf_keyword_use *use) {
    const double size = wf_number(use->value, -1);
    if (expect(use, size >= 0 && wf_type_bit(use->value) == WF_T_INTEGER,
               "a whole number, 0 or more"))
        *(size_t *)use->field = size < (double)SIZE_MAX ? (size_t)size : SIZE_MAX;
}

static void read_flag(const struct wf_keyword_use *use) {
    if (expect(use, wf_is(use->value, WF_BOOL), "true or false"))
        *(bool *)use->field = use->value->boolean;
}

static const struct wf_regex *compile_regex(const struct wf_keyword_use *use, struct wf_str text) {
    struct wf_error err;
    const struct wf_regex *regex = wf_regex_compile(use->compiler->arena, text, &err);
    if (!regex)
        WF_SCHEMA_ERROR(use->compiler, use->trail, "'%s': %s", use->name, err.message)->hint =
            wf_strdup(use->compiler->arena, err.hint[0] ? err.hint : NULL);
    use->compiler->document->pattern_count++;
    return regex;
}

static void read_pattern(const struct wf_keyword_use *use) {
    if (wf_is(use->value, WF_STRING))
        use->schema->pattern = compile_regex(use, use->value->string);
    else
        must_be(use, "text")->hint = "put the pattern in single quotes";
}

static void lead_to_place(struct wf_schema *schema) {
    for (; schema && !schema->may_hold_place; schema = schema->parent)
        schema->may_hold_place = true;
}

static void mark_place(const struct wf_keyword_use *use) {
    use->compiler->document->has_places = true;
    lead_to_place(use->schema);
}

static void read_format(const struct wf_keyword_use *use) {
    const char *name = wf_text(use->value);
    use->schema->is_path |= wf_text_equal(name, "path");
    use->schema->is_uri = wf_text_equal(name, "uri");
    if (use->schema->is_path || use->schema->is_uri)
        mark_place(use);
    if (!use->compiler->authored || !expect(use, name != NULL, "text"))
        return;
    use->schema->format = wf_string_format_find(name);
    if (!use->schema->format)
        WF_SCHEMA_ERROR(use->compiler, use->trail, "unknown format %s", brief(use, use->value))
            ->hint = wf_string_format_hint(use->compiler->arena, name);
}

/* `within` and `hosts` count in a foreign schema too: an author's guards get merged into those. */
static void read_within(const struct wf_keyword_use *use) {
    const struct wf_string_format *path = wf_string_format_find("path");
    if (!wf_is(use->value, WF_STRING) || !path->admits(use->value->string)) {
        if (use->compiler->authored)
            must_be(use, "the path of one folder");
        return;
    }
    use->schema->within = use->value->string.ptr;
    use->schema->is_path = true;
    if (!use->schema->format)
        use->schema->format = path;
    mark_place(use);
}

static void check_host(const struct wf_keyword_use *use) {
    if (wf_is(use->value, WF_STRING) && wf_is_host_rule(use->value->string))
        return;
    const char *hint = "write a name, name:port or *.domain";
    const char *url = wf_text(use->value), *host = url ? strstr(url, "://") : NULL;
    if (host || (url && strchr(url, '/'))) {
        host = host ? host + 3 : url;
        hint = wf_format(use->compiler->arena, "write the host alone: %.*s",
                         (int)strcspn(host, "/?#"), host);
    }
    WF_SCHEMA_ERROR(use->compiler, use->trail, "%s in 'hosts' is not a host",
                    brief(use, use->value))
        ->hint = hint;
}

static void read_hosts(const struct wf_keyword_use *use) {
    if (!wf_is(use->value, WF_LIST)) {
        if (use->compiler->authored)
            must_be(use, "a list")->hint = "for example, hosts: [example.com, '*.example.org']";
        return;
    }
    for (size_t i = 0; i < use->value->count; i++) {
        const struct wf_keyword_use item = part_of(use, i);
        check_host(&item);
    }
    use->schema->hosts = use->value;
    mark_place(use);
}

static void read_secret(const struct wf_keyword_use *use) {
    read_mark(use);
    if (!wf_is(use->value, WF_BOOL))
        return;
    use->schema->secret = use->value;
    use->compiler->document->has_secrets = true;
    lead_to_place(use->schema);
}

static void read_ref(const struct wf_keyword_use *use) {
    read_name(use);
    lead_to_place(use->schema);
}

static struct wf_schema *subschema(const struct wf_keyword_use *use) {
    return wf_schema_build(use->compiler, use->schema, use->name, use->value, use->trail);
}

static void read_schema(const struct wf_keyword_use *use) {
    *(struct wf_schema **)use->field = subschema(use);
}

static void fill_list(const struct wf_keyword_use *use, struct wf_subschemas *list) {
    list->count = use->value->count;
    list->items = WF_NEW_ARRAY(use->compiler->arena, struct wf_schema *, list->count);
    for (size_t i = 0; i < list->count; i++) {
        const struct wf_keyword_use item = part_of(use, i);
        list->items[i] = subschema(&item);
    }
}

static void read_schemas(const struct wf_keyword_use *use) {
    if (expect(use, wf_at(use->value, 0) != NULL, "a list of one or more schemas"))
        fill_list(use, use->field);
}

/* Draft 7 writes `prefixItems` as a list under `items`, and then `items` as `additionalItems`. */
static void read_items(const struct wf_keyword_use *use) {
    if (!wf_is(use->value, WF_LIST))
        read_schema(use);
    else if (expect(use, !wf_get(use->schema->source, "prefixItems"),
                    "one schema beside 'prefixItems'"))
        fill_list(use, &use->schema->prefix_items);
}

static void read_additional_items(const struct wf_keyword_use *use) {
    struct wf_schema *rest = subschema(use);
    if (wf_is(wf_get(use->schema->source, "items"), WF_LIST))
        use->schema->items = rest;
}

static size_t count_named(const struct wf_keyword_use *use) {
    return expect(use, wf_is(use->value, WF_OBJECT), "a map of names") ? use->value->count : 0;
}

static void read_definitions(const struct wf_keyword_use *use) {
    for (size_t i = 0, count = count_named(use); i < count; i++) {
        const struct wf_keyword_use member = part_of(use, i);
        subschema(&member);
    }
}

static void read_properties(const struct wf_keyword_use *use) {
    for (size_t i = 0, count = count_named(use); i < count; i++) {
        const struct wf_keyword_use member = part_of(use, i);
        struct wf_schema *property = subschema(&member);
        wf_map_entry(&use->schema->properties, use->value->members[i].key)->pointer = property;
    }
}

static void read_pattern_properties(const struct wf_keyword_use *use) {
    struct wf_field_rules *rules = &use->schema->pattern_properties;
    for (size_t i = 0, count = count_named(use); i < count; i++) {
        const struct wf_keyword_use member = part_of(use, i);
        struct wf_field_rule rule = {.name = use->value->members[i].key};
        rule.regex = compile_regex(&member, rule.name);
        rule.schema = subschema(&member);
        WF_APPEND(use->compiler->arena, rules->items, rules->count, rule);
    }
}

static const struct wf_value *field_names(const struct wf_keyword_use *use) {
    bool well_formed = wf_is(use->value, WF_LIST);
    for (size_t i = 0; well_formed && i < use->value->count; i++)
        well_formed = wf_is(use->value->items[i], WF_STRING);
    if (well_formed)
        return use->value;
    struct wf_schema_problem *problem = must_be(use, "a list of field names");
    if (wf_is(use->value, WF_BOOL))
        problem->hint = wf_text_equal(use->schema->under, "properties")
                            ? "name the field in the 'required' list beside 'properties'"
                            : "an input or parameter is required unless it has 'default' or "
                              "'optional: true'";
    return NULL;
}

static void read_required(const struct wf_keyword_use *use) {
    use->schema->required = field_names(use);
}

/* Draft 7's `dependencies` takes both the lists of `dependentRequired` and schemas. */
static void read_dependents(const struct wf_keyword_use *use) {
    struct wf_field_rules *rules = &use->schema->dependents;
    for (size_t i = 0, count = count_named(use); i < count; i++) {
        const struct wf_keyword_use member = part_of(use, i);
        struct wf_field_rule rule = {.name = use->value->members[i].key};
        if (wf_text_equal(use->name, "dependentRequired") ||
            (wf_text_equal(use->name, "dependencies") && wf_is(member.value, WF_LIST)))
            rule.required = field_names(&member);
        else
            rule.schema = subschema(&member);
        WF_APPEND(use->compiler->arena, rules->items, rules->count, rule);
    }
}

#define AT(field) offsetof(struct wf_schema, field)

/* The commonest first: the search is linear. */
static const struct wf_keyword keywords[] = {
    {"type", read_type, 0, 0, WF_HOLDS_DATA},
    {"description", read_note, 0, 0, WF_HOLDS_DATA},
    {"properties", read_properties, 0, WF_T_OBJECT, WF_HOLDS_NAMED_SCHEMAS},
    {"required", read_required, 0, WF_T_OBJECT, WF_HOLDS_DATA},
    {"items", read_items, AT(items), WF_T_LIST, WF_HOLDS_SCHEMAS},
    {"enum", read_enum, 0, 0, WF_HOLDS_DATA},
    {"default", read_anything, 0, 0, WF_HOLDS_DATA},
    {"optional", read_mark, 0, 0, WF_HOLDS_DATA},
    {"const", read_value, AT(constant), 0, WF_HOLDS_DATA},
    {"format", read_format, 0, WF_T_STRING, WF_HOLDS_DATA},
    {"pattern", read_pattern, 0, WF_T_STRING, WF_HOLDS_DATA},
    {"minLength", read_size, AT(length.min), WF_T_STRING, WF_HOLDS_DATA},
    {"maxLength", read_size, AT(length.max), WF_T_STRING, WF_HOLDS_DATA},
    {"within", read_within, 0, WF_T_STRING, WF_HOLDS_DATA},
    {"hosts", read_hosts, 0, WF_T_STRING, WF_HOLDS_DATA},
    {"minimum", read_bound, AT(minimum), WF_T_NUMBER, WF_HOLDS_DATA},
    {"maximum", read_bound, AT(maximum), WF_T_NUMBER, WF_HOLDS_DATA},
    {"exclusiveMinimum", read_exclusive_bound, AT(above), WF_T_NUMBER, WF_HOLDS_DATA},
    {"exclusiveMaximum", read_exclusive_bound, AT(below), WF_T_NUMBER, WF_HOLDS_DATA},
    {"multipleOf", read_divisor, AT(multiple_of), WF_T_NUMBER, WF_HOLDS_DATA},
    {"minItems", read_size, AT(item_count.min), WF_T_LIST, WF_HOLDS_DATA},
    {"maxItems", read_size, AT(item_count.max), WF_T_LIST, WF_HOLDS_DATA},
    {"uniqueItems", read_flag, AT(unique_items), WF_T_LIST, WF_HOLDS_DATA},
    {"prefixItems", read_schemas, AT(prefix_items), WF_T_LIST, WF_HOLDS_SCHEMAS},
    {"additionalItems", read_additional_items, 0, WF_T_LIST, WF_HOLDS_SCHEMAS},
    {"contains", read_schema, AT(contains), WF_T_LIST, WF_HOLDS_SCHEMAS},
    {"minContains", read_size, AT(contains_count.min), WF_T_LIST, WF_HOLDS_DATA},
    {"maxContains", read_size, AT(contains_count.max), WF_T_LIST, WF_HOLDS_DATA},
    {"additionalProperties", read_schema, AT(additional), WF_T_OBJECT, WF_HOLDS_SCHEMAS},
    {"patternProperties", read_pattern_properties, 0, WF_T_OBJECT, WF_HOLDS_NAMED_SCHEMAS},
    {"propertyNames", read_schema, AT(property_names), WF_T_OBJECT, WF_HOLDS_SCHEMAS},
    {"minProperties", read_size, AT(field_count.min), WF_T_OBJECT, WF_HOLDS_DATA},
    {"maxProperties", read_size, AT(field_count.max), WF_T_OBJECT, WF_HOLDS_DATA},
    {"dependentRequired", read_dependents, 0, WF_T_OBJECT, WF_HOLDS_DATA},
    {"dependentSchemas", read_dependents, 0, WF_T_OBJECT, WF_HOLDS_NAMED_SCHEMAS},
    {"dependencies", read_dependents, 0, WF_T_OBJECT, WF_HOLDS_NAMED_SCHEMAS},
    {"allOf", read_schemas, AT(all_of), 0, WF_HOLDS_SCHEMAS},
    {"anyOf", read_schemas, AT(any_of), 0, WF_HOLDS_SCHEMAS},
    {"oneOf", read_schemas, AT(one_of), 0, WF_HOLDS_SCHEMAS},
    {"not", read_schema, AT(negated), 0, WF_HOLDS_SCHEMAS},
    {"if", read_schema, AT(condition), 0, WF_HOLDS_SCHEMAS},
    {"then", read_schema, AT(then), 0, WF_HOLDS_SCHEMAS},
    {"else", read_schema, AT(otherwise), 0, WF_HOLDS_SCHEMAS},
    {"$ref", read_ref, 0, 0, WF_HOLDS_DATA},
    {"$defs", read_definitions, 0, 0, WF_HOLDS_NAMED_SCHEMAS},
    {"definitions", read_definitions, 0, 0, WF_HOLDS_NAMED_SCHEMAS},
    {"$anchor", read_name, 0, 0, WF_HOLDS_DATA},
    {"$id", read_id, 0, 0, WF_HOLDS_DATA},
    {"secret", read_secret, 0, 0, WF_HOLDS_DATA},
    {"$schema", read_dialect, 0, 0, WF_HOLDS_DATA},
    {"$comment", read_note, 0, 0, WF_HOLDS_DATA},
    {"title", read_note, 0, 0, WF_HOLDS_DATA},
    {"contentMediaType", read_note, 0, 0, WF_HOLDS_DATA},
    {"examples", read_anything, 0, 0, WF_HOLDS_DATA},
    {"deprecated", read_mark, 0, 0, WF_HOLDS_DATA},
    {"readOnly", read_mark, 0, 0, WF_HOLDS_DATA},
    {"writeOnly", read_mark, 0, 0, WF_HOLDS_DATA},
    {"unevaluatedProperties", read_unsupported, 0, 0, WF_HOLDS_DATA},
    {"unevaluatedItems", read_unsupported, 0, 0, WF_HOLDS_DATA},
    {"$dynamicRef", read_unsupported, 0, 0, WF_HOLDS_DATA},
    {"$dynamicAnchor", read_unsupported, 0, 0, WF_HOLDS_DATA},
    {"$recursiveRef", read_unsupported, 0, 0, WF_HOLDS_DATA},
};

const struct wf_keyword *wf_keyword_find(struct wf_str name) {
    for (size_t i = 0; i < WF_COUNT(keywords); i++)
        if (keywords[i].name[0] == name.ptr[0] && wf_str_equal(wf_str_of(keywords[i].name), name))
            return &keywords[i];
    return NULL;
}

const struct wf_keyword *wf_enforced_keyword(size_t index) {
    for (size_t i = 0; i < WF_COUNT(keywords); i++)
        if (keywords[i].read != read_unsupported && index-- == 0)
            return &keywords[i];
    return NULL;
}

const char *wf_keyword_nearest(const char *word) {
    struct wf_nearest nearest = {.word = word};
    for (size_t i = 0; i < WF_COUNT(keywords); i++)
        if (keywords[i].read != read_unsupported)
            wf_nearest_offer(&nearest, keywords[i].name);
    return nearest.best;
}

void wf_keyword_read(struct wf_schema_compiler *compiler, struct wf_schema *schema,
                     const struct wf_member *member) {
    const struct wf_keyword *keyword = wf_keyword_find(member->key);
    const struct wf_trail *trail = wf_trail_to(compiler->arena, schema->trail, member->key.ptr, 0);
    if (keyword) {
        keyword->read(&(struct wf_keyword_use){compiler, schema, keyword->name, member->value,
                                               trail, (char *)schema + keyword->field});
    } else if (compiler->authored) {
        struct wf_schema_problem *problem =
            WF_SCHEMA_ERROR(compiler, trail, "unknown schema keyword '%s'",
                            wf_text_clip(compiler->scratch, member->key.ptr, 60));
        problem->at_key = true;
        problem->hint = wf_schema_keyword_hint(compiler->arena, schema, member);
    }
}
