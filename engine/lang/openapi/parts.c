/* A schema as the flat list of all that applies to its value. Descriptions use `allOf` to extend a
 * type, and mean its parts as one schema: a `required` in one speaks of the properties of another.
 */
#include "lang/openapi/reading.h"

enum { MOST_PARTS = 256, MOST_STEPS = 1000000 };

static bool is_rule(const struct wf_value *schema) {
    for (size_t i = 0; i < schema->count; i++) {
        const char *key = schema->members[i].key.ptr;
        if (!wf_starts_with(key, "x-") &&
            !WF_IS_ONE_OF(key, "$ref", "allOf", "description", "summary", "title", "nullable",
                          "readOnly", "writeOnly", "deprecated", "default", "example", "examples"))
            return true;
    }
    return false;
}

static bool has(struct wf_api_group group, const struct wf_value *value) {
    for (size_t i = 0; i < group.count; i++)
        if (group.nodes[i].value == value)
            return true;
    return false;
}

static void gather(struct wf_api_reading *reading, struct wf_api_node node,
                   struct wf_api_parts *parts) {
    if (++reading->steps > MOST_STEPS || parts->notes.count == MOST_PARTS)
        wf_api_fail(reading, "its schemas are too large to read");
    if (reading->problem || !wf_is(node.value, WF_OBJECT) || has(parts->notes, node.value))
        return;
    const bool refers = wf_get_text(node.value, "$ref") != NULL;
    const bool counts = !refers || !reading->description->ignores_siblings;
    WF_APPEND(reading->arena, parts->notes.nodes, parts->notes.count, node);
    if (counts && is_rule(node.value))
        WF_APPEND(reading->arena, parts->rules.nodes, parts->rules.count, node);
    parts->has_reference |= refers;
    if (refers)
        gather(reading, wf_api_target(reading, node), parts);
    const struct wf_api_node all = wf_api_get(node, "allOf");
    for (size_t i = 0; counts && wf_at(all.value, i) && !reading->problem; i++)
        gather(reading, wf_api_child(all, i), parts);
}

struct wf_api_parts wf_api_parts_of(struct wf_api_reading *reading, struct wf_api_group group) {
    struct wf_api_parts parts = {0};
    for (size_t i = 0; i < group.count; i++)
        gather(reading, group.nodes[i], &parts);
    return reading->problem ? (struct wf_api_parts){0} : parts;
}

struct wf_api_node wf_api_first(struct wf_api_group group, const char *keyword) {
    for (size_t i = 0; i < group.count; i++)
        if (wf_get(group.nodes[i].value, keyword))
            return wf_api_get(group.nodes[i], keyword);
    return (struct wf_api_node){0};
}

bool wf_api_marked(const struct wf_api_parts *parts, const char *flag) {
    const struct wf_value *value = wf_api_first(parts->notes, flag).value;
    return wf_is(value, WF_BOOL) && value->boolean;
}

struct wf_api_group wf_api_under(struct wf_api_reading *reading, const struct wf_api_parts *parts,
                                 const char *keyword, const char *property) {
    struct wf_api_group found = {0};
    for (size_t i = 0; i < parts->rules.count; i++) {
        struct wf_api_node node = wf_api_get(parts->rules.nodes[i], keyword);
        if (property)
            node = wf_api_get(node, property);
        if (wf_is(node.value, WF_OBJECT))
            WF_APPEND(reading->arena, found.nodes, found.count, node);
    }
    return found;
}

/* As a base type lists those that extend it, when this is one of them. */
static bool lists_itself(struct wf_api_reading *reading, const struct wf_api_parts *parts,
                         struct wf_api_node list) {
    for (size_t i = 0; wf_at(list.value, i); i++)
        if (wf_get_text(list.value->items[i], "$ref") &&
            has(parts->notes, wf_api_target(reading, wf_api_child(list, i)).value))
            return true;
    return false;
}

struct wf_api_node wf_api_alternatives(struct wf_api_reading *reading,
                                       const struct wf_api_parts *parts) {
    static const char *const keywords[] = {"oneOf", "anyOf"};
    for (size_t i = 0; i < parts->rules.count; i++) {
        for (size_t k = 0; k < WF_COUNT(keywords); k++) {
            const struct wf_api_node list = wf_api_get(parts->rules.nodes[i], keywords[k]);
            if (wf_at(list.value, 0) && !lists_itself(reading, parts, list))
                return list;
        }
    }
    return (struct wf_api_node){0};
}

const struct wf_value *wf_api_properties(struct wf_api_reading *reading,
                                         const struct wf_api_parts *parts) {
    struct wf_object_builder names = {.arena = reading->arena};
    for (size_t i = 0; i < parts->rules.count; i++) {
        const struct wf_api_node named = wf_api_get(parts->rules.nodes[i], "properties");
        for (size_t k = 0; k < wf_api_member_count(named); k++)
            wf_object_put_borrowed(&names, named.value->members[k].key, wf_bool(false));
    }
    for (size_t i = 0; i < parts->rules.count; i++) {
        const struct wf_value *required = wf_get(parts->rules.nodes[i].value, "required");
        for (size_t k = 0; wf_at(required, k); k++)
            if (wf_text(required->items[k]))
                wf_object_put_borrowed(&names, required->items[k]->string, wf_bool(true));
    }
    reading->steps += names.count;
    return wf_object_done(&names);
}

unsigned wf_api_types_named(const struct wf_value *type) {
    static const char *const names[] = {
        [WF_NULL] = "null",     [WF_BOOL] = "boolean", [WF_INT] = "integer",  [WF_FLOAT] = "number",
        [WF_STRING] = "string", [WF_LIST] = "array",   [WF_OBJECT] = "object"};
    unsigned types = 0;
    for (size_t i = 0; wf_at(type, i); i++)
        types |= wf_is(type->items[i], WF_NULL) ? WF_T_NULL /* YAML without the quotes */
                 : wf_text(type->items[i])      ? wf_api_types_named(type->items[i])
                                                : 0;
    const int index = wf_name_index(wf_text(type), names, WF_COUNT(names));
    return index == WF_FLOAT ? WF_T_NUMBER : index >= 0 ? 1U << index : types ? types : WF_T_ANY;
}

unsigned wf_api_types(const struct wf_api_parts *parts) {
    unsigned types = WF_T_ANY;
    for (size_t i = 0; i < parts->rules.count; i++)
        types &= wf_api_types_named(wf_get(parts->rules.nodes[i].value, "type"));
    if (types == WF_T_ANY && !wf_api_first(parts->rules, "oneOf").value &&
        !wf_api_first(parts->rules, "anyOf").value)
        types = wf_api_first(parts->rules, "properties").value ? WF_T_OBJECT
                : wf_api_first(parts->rules, "items").value    ? WF_T_LIST
                                                               : types;
    return !types ? WF_T_ANY : wf_api_marked(parts, "nullable") ? types | WF_T_NULL : types;
}
