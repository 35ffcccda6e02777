/* An operation's request body: which of its media types is sent, and which parameters fill it. */
#include "lang/openapi/reading.h"

#include <ctype.h>

enum { DEEPEST_ALTERNATIVES = 4 };

/* In the order of preference. */
enum kind { JSON, FORM, MULTIPART, RAW, KIND_COUNT };

struct field {
    const char *name;
    struct wf_api_group *options; /* one for each alternative that has it */
    size_t option_count;
    bool is_shared, is_required; /* the first: it is named outside of any alternative */
};

struct fields {
    struct wf_api_reading *reading;
    struct field **items;
    size_t count;
    struct wf_map by_name;
};

static const char *bare_type(struct wf_arena *arena, const char *type) {
    char *bare = wf_strndup(arena, type, strcspn(type, "; "));
    for (char *at = bare; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return bare;
}

bool wf_api_is_json(const char *media_type) {
    struct wf_arena scratch = {0};
    const char *bare = bare_type(&scratch, media_type);
    const bool is_json = wf_ends_with(bare, "/json") || wf_ends_with(bare, "+json");
    wf_arena_release(&scratch);
    return is_json;
}

static bool is_binary(const struct wf_api_parts *parts) {
    const char *encoding = wf_text(wf_api_first(parts->rules, "contentEncoding").value);
    const char *media = wf_text(wf_api_first(parts->rules, "contentMediaType").value);
    return WF_IS_ONE_OF(wf_text(wf_api_first(parts->rules, "format").value), "binary", "file") ||
           wf_text_equal(wf_text(wf_api_first(parts->rules, "type").value), "file") ||
           (encoding ? strcmp(encoding, "binary") == 0 : media && !wf_api_is_json(media));
}

/* WF_T_STRING if it may be a file, and WF_T_LIST if several. */
static unsigned file_types(struct wf_api_reading *reading, struct wf_api_group group, int depth) {
    const struct wf_api_parts parts = wf_api_parts_of(reading, group);
    if (is_binary(&parts))
        return WF_T_STRING;
    if (!parts.rules.count || depth == DEEPEST_ALTERNATIVES)
        return 0;
    unsigned types = file_types(reading, wf_api_under(reading, &parts, "items", NULL), depth + 1)
                         ? WF_T_LIST
                         : 0;
    const struct wf_api_node list = wf_api_alternatives(reading, &parts);
    for (size_t i = 0; i < wf_count(list.value); i++) {
        struct wf_api_node option = wf_api_child(list, i);
        types |= file_types(reading, wf_api_alone(&option), depth + 1);
    }
    return types;
}

static const struct wf_value *path_schema(struct wf_arena *arena, unsigned types,
                                          const struct wf_value *description) {
    const struct wf_value *text = wf_string(arena, "string"), *list = wf_string(arena, "array");
    const struct wf_value *path = wf_string(arena, "path");
    const char *words = wf_text(wf_api_words(arena, description));
    return WF_OBJECT_OF(
        arena,
        {"type", types == WF_T_STRING ? text
                 : types == WF_T_LIST ? list
                                      : WF_LIST_OF(arena, text, list)},
        {"format", types & WF_T_STRING ? path : NULL},
        {"items", types & WF_T_LIST ? WF_OBJECT_OF(arena, {"type", text}, {"format", path}) : NULL},
        {"description", wf_stringf(arena, "The path of %s to send.%s%s",
                                   types & WF_T_LIST ? "each file" : "the file", words ? " " : "",
                                   words ? words : "")});
}

static struct field *field_named(struct fields *fields, const char *name) {
    struct wf_arena *arena = fields->reading->arena;
    struct field *field = wf_map_get(&fields->by_name, name);
    if (!field) {
        field = WF_NEW(arena, struct field);
        field->name = name;
        wf_map_put(&fields->by_name, name, field);
        WF_APPEND(arena, fields->items, fields->count, field);
    }
    return field;
}

/* Those of an object and of all its alternatives. Returns the names that it requires whichever is
 * chosen, or NULL when it need not be an object. */
static const struct wf_value *gather_fields(struct fields *fields, const struct wf_api_parts *parts,
                                            int depth) {
    struct wf_api_reading *reading = fields->reading;
    if (!(wf_api_types(parts) & WF_T_OBJECT) || depth == DEEPEST_ALTERNATIVES)
        return NULL;
    const struct wf_value *names = wf_api_properties(reading, parts), *common = NULL;
    struct wf_list_builder required = {.arena = reading->arena};
    for (size_t i = 0; i < names->count; i++) {
        struct field *field = field_named(fields, names->members[i].key.ptr);
        const struct wf_api_group group = wf_api_under(reading, parts, "properties", field->name);
        if (group.count && !field->is_shared)
            WF_APPEND(reading->arena, field->options, field->option_count, group);
        field->is_shared |= depth == 0 && wf_api_parts_of(reading, group).rules.count;
        if (names->members[i].value->boolean)
            wf_list_add(&required, wf_string(reading->arena, field->name));
    }
    const struct wf_api_node list = wf_api_alternatives(reading, parts);
    for (size_t i = 0; i < wf_count(list.value) && !reading->problem; i++) {
        struct wf_api_node node = wf_api_child(list, i);
        const struct wf_api_parts option = wf_api_parts_of(reading, wf_api_alone(&node));
        if (wf_api_types(&option) == WF_T_NULL)
            continue;
        const struct wf_value *its = gather_fields(fields, &option, depth + 1);
        if (!its)
            return NULL;
        struct wf_list_builder both = {.arena = reading->arena};
        for (size_t k = 0; k < its->count; k++)
            wf_list_add(&both,
                        !common || wf_list_has(common, its->items[k]) ? its->items[k] : NULL);
        common = wf_list_done(&both);
    }
    if (common)
        wf_list_add_all(&required, common);
    return wf_list_done(&required);
}

/* The one type of a part, unless the description leaves a choice. */
static const struct wf_value *definite_type(const struct wf_value *type) {
    const char *text = wf_text(type);
    return text && text[0] && !text[wf_word_length(text, "/.+-;= ")] ? type : NULL;
}

static const struct wf_value *read_field(struct wf_api_reading *reading, const struct field *field,
                                         enum kind kind, const struct wf_value *encoding,
                                         bool is_needed) {
    struct wf_arena *arena = reading->arena;
    const struct wf_api_group none = {0}, *options = field->option_count ? field->options : &none;
    const struct wf_api_parts first = wf_api_parts_of(reading, options[0]);
    if (wf_api_marked(&first, "readOnly"))
        return NULL;
    unsigned files = kind == MULTIPART ? file_types(reading, options[0], 0) : 0;
    /* In 3.1, a part with no type is raw bytes. */
    if (kind == MULTIPART && first.notes.count && !first.rules.count &&
        !reading->description->ignores_siblings)
        files = WF_T_STRING;
    const struct wf_value *schema =
        files ? path_schema(arena, files, wf_api_first(first.notes, "description").value)
              : wf_api_request_schema(reading, options,
                                      field->option_count ? field->option_count : 1, kind == JSON);
    const struct wf_value *type = definite_type(wf_get(encoding, "contentType"));
    const struct wf_value *style = wf_string(arena, wf_get_text(encoding, "style"));
    const struct wf_value *explode = wf_get(encoding, "explode");
    if (!style && !wf_is(explode, WF_BOOL))
        style = wf_string(arena, type && wf_api_is_json(wf_text(type)) ? "json" : "plain");
    return WF_OBJECT_OF(
        arena, {"in", wf_string(arena, "body")}, {"key", wf_string(arena, field->name)},
        {"required", wf_bool(field->is_required && is_needed)},
        {"required_in_body", field->is_required && !is_needed ? wf_bool(true) : NULL},
        {"schema", schema}, {"style", kind == FORM ? style : NULL},
        {"explode", kind == FORM && wf_is(explode, WF_BOOL) ? explode : NULL},
        {"file", !files ? NULL
                 : type ? type
                        : wf_bool(true)});
}

/* False when the body is to be given whole. */
static bool add_fields(struct wf_api_reading *reading, struct wf_api_node media, enum kind kind,
                       bool is_needed, struct wf_list_builder *params) {
    struct wf_api_node schema = wf_api_get(media, "schema");
    const struct wf_api_parts parts = wf_api_parts_of(reading, wf_api_alone(&schema));
    struct fields fields = {reading, .by_name.arena = reading->arena};
    const struct wf_value *required = gather_fields(&fields, &parts, 0);
    const struct wf_value *others = wf_api_first(parts.rules, "additionalProperties").value;
    if (!required || (!fields.count && !(wf_is(others, WF_BOOL) && !others->boolean)))
        return false;
    for (size_t i = 0; i < required->count; i++)
        field_named(&fields, wf_text(required->items[i]))->is_required = true;
    for (size_t i = 0; i < fields.count && !reading->problem; i++)
        wf_list_add(params,
                    read_field(reading, fields.items[i], kind,
                               wf_get(wf_get(media.value, "encoding"), fields.items[i]->name),
                               is_needed));
    return true;
}

static enum kind kind_of(struct wf_api_reading *reading, const char *type,
                         struct wf_api_node media) {
    const char *bare = bare_type(reading->arena, type);
    if (strcmp(bare, "application/x-www-form-urlencoded") == 0)
        return FORM;
    if (strcmp(bare, "multipart/form-data") == 0)
        return MULTIPART;
    if (!WF_IS_ONE_OF(bare, "*/*", "application/*"))
        return wf_api_is_json(bare) ? JSON : RAW;
    struct wf_api_node schema = wf_api_get(media, "schema");
    const struct wf_api_parts parts = wf_api_parts_of(reading, wf_api_alone(&schema));
    return parts.rules.count && !is_binary(&parts) ? JSON : RAW;
}

static bool is_text(struct wf_api_reading *reading, const char *type, struct wf_api_node schema) {
    const struct wf_api_parts parts = wf_api_parts_of(reading, wf_api_alone(&schema));
    const char *bare = bare_type(reading->arena, type);
    return !is_binary(&parts) &&
           (wf_starts_with(bare, "text/") || strstr(bare, "xml") || strstr(bare, "yaml") ||
            strstr(bare, "json") || wf_api_types(&parts) == WF_T_STRING);
}

/* Returns the key of `http` that sends it. */
static const char *add_whole(struct wf_api_reading *reading, struct wf_api_node body,
                             const char *type, enum kind kind, struct wf_list_builder *params) {
    static const char *const keys[] = {[JSON] = "json", [FORM] = "form", [MULTIPART] = "multipart"};
    struct wf_arena *arena = reading->arena;
    struct wf_api_node node = wf_api_get(wf_api_get(wf_api_get(body, "content"), type), "schema");
    const struct wf_api_group group = wf_api_alone(&node);
    const struct wf_value *about = wf_get(body.value, "description"), *schema;
    const bool is_file = kind == RAW && !is_text(reading, type, node);
    if (is_file)
        schema = path_schema(arena, WF_T_STRING, about);
    else
        schema = wf_api_request_schema(reading, &group, 1, false);
    const char *has = wf_get_text(schema, "type");
    if (kind == RAW && !wf_text_equal(has, "string"))
        schema =
            WF_OBJECT_OF(arena, {"type", wf_string(arena, "string")},
                         {"description", wf_stringf(arena, "The request's body, as %s.", type)});
    else if ((kind == FORM || kind == MULTIPART) && !wf_text_equal(has, "object"))
        schema = WF_OBJECT_OF(arena, {"type", wf_string(arena, "object")});
    if (!wf_get(schema, "description"))
        schema = wf_with(arena, schema, "description", wf_api_words(arena, about));
    wf_list_add(params,
                WF_OBJECT_OF(arena, {"in", wf_string(arena, "whole")},
                             {"key", wf_string(arena, is_file ? "file" : "body")},
                             {"required", wf_bool(wf_get_bool(body.value, "required", false))},
                             {"schema", schema}, {"file", is_file ? wf_bool(true) : NULL}));
    return kind != RAW ? keys[kind] : is_file ? "file" : "body";
}

/* The body's fields under that media type, by their keys; NULL when it is given whole. */
static const struct wf_value *fields_by_key(struct wf_api_reading *reading,
                                            struct wf_api_node media, enum kind kind,
                                            bool is_needed) {
    struct wf_list_builder list = {.arena = reading->arena};
    struct wf_object_builder fields = {.arena = reading->arena};
    if (!add_fields(reading, media, kind, is_needed, &list))
        return NULL;
    for (size_t i = 0; i < list.count; i++)
        wf_object_put(&fields, wf_get_text(list.items[i], "key"), list.items[i]);
    return wf_object_done(&fields);
}

/* The fields of the multipart form among `content`, if it takes a file. */
static const struct wf_value *upload_fields(struct wf_api_reading *reading,
                                            struct wf_api_node content, bool is_needed) {
    for (size_t i = 0; i < wf_api_member_count(content); i++) {
        const struct wf_api_node media = wf_api_child(content, i);
        const struct wf_value *fields =
            kind_of(reading, content.value->members[i].key.ptr, media) == MULTIPART
                ? fields_by_key(reading, media, MULTIPART, is_needed)
                : NULL;
        for (size_t k = 0; k < wf_count(fields); k++)
            if (wf_get(fields->members[k].value, "file"))
                return fields;
    }
    return NULL;
}

/* A field is required only if it is so with a file and without one. */
static const struct wf_value *of_either(struct wf_arena *arena, const struct wf_value *field,
                                        const struct wf_value *twin) {
    if (!wf_get_bool(twin, "required", false))
        field = wf_with(arena, field, "required", wf_bool(false));
    return wf_get(twin, "required_in_body") ? field
                                            : wf_with(arena, field, "required_in_body", NULL);
}

static void add_either(struct wf_list_builder *params, const struct wf_value *json,
                       const struct wf_value *parts) {
    for (size_t i = 0; i < wf_count(json); i++) {
        const struct wf_value *twin = wf_get_n(parts, json->members[i].key);
        if (!wf_get(twin, "file"))
            wf_list_add(params, of_either(params->arena, json->members[i].value, twin));
    }
    for (size_t i = 0; i < parts->count; i++) {
        const struct wf_value *part = parts->members[i].value;
        const struct wf_value *twin = wf_get_n(json, parts->members[i].key);
        if (!twin || wf_get(part, "file"))
            wf_list_add(params, json ? of_either(params->arena, part, twin) : part);
    }
}

/* Only multipart can carry a file, so it is used for the calls that give one. NULL where there is
 * no such choice. */
static const struct wf_value *read_upload_or(struct wf_api_reading *reading,
                                             struct wf_api_node content, const char *type,
                                             enum kind kind, bool is_needed,
                                             struct wf_list_builder *params) {
    struct wf_arena *arena = reading->arena;
    const struct wf_value *parts = upload_fields(reading, content, is_needed);
    const struct wf_value *json =
        parts && kind == JSON ? fields_by_key(reading, wf_api_get(content, type), JSON, is_needed)
                              : NULL;
    if (!parts || (kind == JSON && !json))
        return NULL;
    add_either(params, json, parts);
    const struct wf_value *json_type = definite_type(wf_string(arena, type));
    return WF_OBJECT_OF(arena, {"kind", wf_string(arena, "multipart")},
                        {"required", wf_bool(is_needed)},
                        {"without_files", !json       ? NULL
                                          : json_type ? json_type
                                                      : wf_string(arena, "application/json")});
}

const struct wf_value *wf_api_read_body(struct wf_api_reading *reading,
                                        const struct wf_api_entry *entry,
                                        struct wf_list_builder *params) {
    struct wf_arena *arena = reading->arena;
    const struct wf_api_node body =
        wf_api_resolve(reading, wf_api_get(entry->operation, "requestBody"));
    const struct wf_api_node content = wf_api_get(body, "content");
    const char *type = NULL;
    enum kind kind = KIND_COUNT;
    for (size_t i = 0; i < wf_api_member_count(content); i++) {
        const char *offered = content.value->members[i].key.ptr;
        const enum kind its = kind_of(reading, offered, wf_api_child(content, i));
        if (its < kind || (its == JSON && strcmp(offered, "application/json") == 0)) {
            kind = its;
            type = offered;
        }
    }
    if (!type || strcmp(entry->method, "HEAD") == 0)
        return NULL;
    if (kind == RAW && wf_starts_with(bare_type(arena, type), "multipart/"))
        wf_api_fail(reading, "its body is %.60s, and wfrun sends only multipart/form-data", type);
    const bool is_needed = wf_get_bool(body.value, "required", false);
    const struct wf_value *either =
        kind < MULTIPART ? read_upload_or(reading, content, type, kind, is_needed, params) : NULL;
    if (either)
        return either;
    const size_t before = params->count;
    const char *key = kind == JSON ? "json" : kind == FORM ? "form" : "multipart";
    if (kind == RAW || !add_fields(reading, wf_api_get(content, type), kind, is_needed, params))
        key = add_whole(reading, body, type, kind, params);
    if (params->count == before && (!is_needed || strcmp(entry->method, "GET") == 0))
        return NULL;
    return WF_OBJECT_OF(arena, {"kind", wf_string(arena, key)}, {"required", wf_bool(is_needed)},
                        {"type", kind == MULTIPART ? NULL : definite_type(wf_string(arena, type))});
}
