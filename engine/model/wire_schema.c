#include "model/wire_schema.h"

#include "base/json.h"

/* Strict mode's limits; past them a server refuses the request. */
enum { MAX_STRICT_LEVELS = 10, MAX_STRICT_VALUES = 1000 };
enum { MAX_UNTYPED_LISTS = 2 };

struct writer {
    struct wf_arena *arena;
    struct wf_dialect dialect;
    bool is_strict;
    size_t values;
};

enum rule { PATTERN, FORMAT, LENGTH, BOUND, COUNT, DESCRIBED };

/* Any other keyword is structure, which is written apart, or says nothing about the answer. */
static const struct keyword {
    const char *name, *type; /* the type that it applies to; NULL for all */
    enum rule rule;
} keywords[] = {
    {"pattern", "string", PATTERN},
    {"format", "string", FORMAT},
    {"minLength", "string", LENGTH},
    {"maxLength", "string", LENGTH},
    {"minimum", "number", BOUND},
    {"maximum", "number", BOUND},
    {"exclusiveMinimum", "number", BOUND},
    {"exclusiveMaximum", "number", BOUND},
    {"multipleOf", "number", DESCRIBED},
    {"minItems", "array", COUNT},
    {"maxItems", "array", COUNT},
    {"uniqueItems", "array", DESCRIBED},
    {"prefixItems", "array", DESCRIBED},
    {"contains", "array", DESCRIBED},
    {"patternProperties", "object", DESCRIBED},
    {"propertyNames", "object", DESCRIBED},
    {"minProperties", "object", DESCRIBED},
    {"maxProperties", "object", DESCRIBED},
    {"dependentRequired", "object", DESCRIBED},
    {"dependentSchemas", "object", DESCRIBED},
    {"not", NULL, DESCRIBED},
    {"if", NULL, DESCRIBED},
    {"then", NULL, DESCRIBED},
    {"else", NULL, DESCRIBED},
    {"default", NULL, DESCRIBED},
};

static const struct wf_value *write_node(struct writer *writer, const struct wf_value *plain,
                                         size_t level);

/* The keyword's value on the wire, or NULL when it cannot go there. */
static const struct wf_value *enforced(const struct writer *writer, enum rule rule,
                                       const struct wf_value *value, const char *type) {
    /* No date or time: see wire_date.c. */
    static const char *const formats[] = {"duration", "email", "hostname", "ipv4", "ipv6", "uuid"};
    const struct wf_dialect *dialect = &writer->dialect;
    const bool is_small = wf_is(value, WF_INT) && (size_t)value->integer <= dialect->max_repeats;
    switch (rule) {
    case PATTERN:
        return wf_is(value, WF_STRING)
                   ? wf_string(writer->arena,
                               wf_wire_pattern(writer->arena, value->string, dialect->max_repeats))
                   : NULL;
    case FORMAT:
        return wf_name_index(wf_text(value), formats, WF_COUNT(formats)) >= 0 ? value : NULL;
    case LENGTH:
        return dialect->has_lengths && is_small ? value : NULL;
    case COUNT:
        return dialect->has_bounds && is_small ? value : NULL;
    case BOUND: /* llama.cpp would round a fraction that bounds an integer */
        return dialect->has_bounds && (wf_is(value, WF_INT) ||
                                       (wf_is(value, WF_FLOAT) && wf_text_equal(type, "number")))
                   ? value
                   : NULL;
    default:
        return NULL;
    }
}

static void write_keywords(struct writer *writer, const struct wf_value *plain,
                           struct wf_object_builder *wire) {
    const char *type = wf_get_text(plain, "type");
    const char *family = wf_text_equal(type, "integer") ? "number" : type;
    struct wf_object_builder described = {.arena = writer->arena};
    for (const struct keyword *keyword = keywords; keyword < keywords + WF_COUNT(keywords);
         keyword++) {
        const struct wf_value *value = wf_get(plain, keyword->name);
        if (!value || (keyword->type && !wf_text_equal(keyword->type, family)))
            continue;
        const struct wf_value *kept =
            writer->dialect.only_describes ? NULL : enforced(writer, keyword->rule, value, type);
        wf_object_put(kept ? wire : &described, keyword->name, kept ? kept : value);
    }
    const char *description = wf_get_text(plain, "description");
    if (described.count)
        description =
            wf_format(writer->arena, "%s%s%s", description ? description : "",
                      description ? " " : "", wf_json(writer->arena, wf_object_done(&described)));
    wf_object_put(wire, "description", wf_string(writer->arena, description));
}

static void write_object(struct writer *writer, const struct wf_value *plain, size_t level,
                         struct wf_object_builder *wire) {
    struct wf_arena *arena = writer->arena;
    const struct wf_value *declared = wf_get(plain, "properties");
    struct wf_object_builder properties = {.arena = arena};
    struct wf_list_builder required = {.arena = arena};
    for (size_t i = 0; i < wf_count(declared); i++) {
        const struct wf_member *property = &declared->members[i];
        const struct wf_value *schema = write_node(writer, property->value, level + 1);
        const bool is_required = wf_list_has_text(wf_get(plain, "required"), property->key.ptr);
        if (!is_required && writer->dialect.all_required &&
            !wf_plain_admits(property->value, "null")) {
            const struct wf_value *null = WF_OBJECT_OF(arena, {"type", wf_string(arena, "null")});
            schema = WF_OBJECT_OF(arena, {"anyOf", WF_LIST_OF(arena, schema, null)});
        }
        /* Its null is a value, which may clear a field, so it cannot also stand for "left out". */
        writer->is_strict &= is_required || !writer->dialect.all_required ||
                             !wf_plain_admits(property->value, "null");
        if (is_required || writer->dialect.all_required)
            wf_list_add(&required, wf_string_n(arena, property->key));
        wf_object_put_n(&properties, property->key, schema);
    }
    const struct wf_value *others = wf_get(plain, "additionalProperties");
    writer->is_strict &= !others;
    wf_object_put(wire, "properties", wf_object_done(&properties));
    wf_object_put(wire, "required", wf_list_done(&required));
    wf_object_put(wire, "additionalProperties",
                  others && others->count ? write_node(writer, others, level + 1)
                                          : wf_bool(others != NULL));
}

/* Spelt out, because to llama.cpp an empty schema means an object. OpenAI wants `items` for every
 * list, so lists directly inside lists have to end somewhere. */
static void write_any(struct wf_object_builder *wire, size_t lists) {
    static const char *const types[] = {"string", "number", "boolean", "null", "object", "array"};
    struct wf_list_builder list = {.arena = wire->arena};
    for (size_t i = 0; i < WF_COUNT(types) - !lists; i++)
        wf_list_add(&list, wf_string(wire->arena, types[i]));
    wf_object_put(wire, "type", wf_list_done(&list));
    if (!lists)
        return;
    struct wf_object_builder items = {.arena = wire->arena};
    write_any(&items, lists - 1);
    wf_object_put(wire, "items", wf_object_done(&items));
}

/* Vertex takes nothing beside `anyOf`, so the description goes to the first branch. */
static const struct wf_value *write_choice(struct writer *writer, const struct wf_value *plain,
                                           size_t level) {
    struct wf_arena *arena = writer->arena;
    const struct wf_value *branches = wf_get(plain, "anyOf");
    const char *shared = wf_get_text(plain, "description");
    struct wf_list_builder list = {.arena = arena};
    for (size_t i = 0; wf_at(branches, i); i++) {
        const struct wf_value *branch = branches->items[i];
        const char *own = wf_get_text(branch, "description");
        if (shared && !i)
            branch = wf_with(arena, branch, "description",
                             wf_stringf(arena, "%s%s%s", shared, own ? " " : "", own ? own : ""));
        wf_list_add(&list, write_node(writer, branch, level));
    }
    return WF_OBJECT_OF(arena, {"anyOf", wf_list_done(&list)});
}

static const struct wf_value *write_node(struct writer *writer, const struct wf_value *plain,
                                         size_t level) {
    if (wf_get(plain, "anyOf"))
        return write_choice(writer, plain, level);
    struct wf_object_builder wire = {.arena = writer->arena};
    const struct wf_value *values = wf_get(plain, "enum");
    const char *type = wf_get_text(plain, "type");
    wf_object_put(&wire, "type", wf_get(plain, "type"));
    if (values) {
        wf_object_put(&wire, "enum", values);
        if (wf_text_equal(type, "array"))
            wf_object_put(&wire, "items", write_node(writer, NULL, level + 1));
        writer->values += values->count;
        writer->is_strict &= values->depth == 1 && writer->values <= MAX_STRICT_VALUES;
    } else if (wf_text_equal(type, "object")) {
        write_object(writer, plain, level, &wire);
    } else if (wf_text_equal(type, "array")) {
        wf_object_put(&wire, "items", write_node(writer, wf_get(plain, "items"), level + 1));
    } else if (!type) {
        write_any(&wire, MAX_UNTYPED_LISTS);
        writer->is_strict = false;
    }
    writer->is_strict &= level <= MAX_STRICT_LEVELS;
    write_keywords(writer, plain, &wire);
    return wf_object_done(&wire);
}

struct wf_wire_schema wf_wire_schema(struct wf_arena *arena, const struct wf_value *plain,
                                     struct wf_dialect dialect) {
    struct writer writer = {.arena = arena, .dialect = dialect, .is_strict = true};
    const struct wf_value *schema = write_node(&writer, plain, 1);
    if (!writer.is_strict && dialect.all_required) {
        writer.dialect.all_required = false;
        schema = write_node(&writer, plain, 1);
    }
    return (struct wf_wire_schema){schema, writer.is_strict};
}
