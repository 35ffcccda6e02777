/* One operation: its parameters and their names, its server, and what it answers. */
#include "lang/openapi/reading.h"

#include "base/json.h"

#include <strings.h>

enum { MOST_PARAMS = 1000, LARGEST_OPERATION_BYTES = 8 << 20 };

/* In the order in which they get a name that several have. */
static const char *const places[] = {"path", "query", "header", "cookie"};

/* The request itself sets these, or the author does. */
static bool is_reserved_header(const char *name) {
    static const char *const names[] = {"Accept",         "Content-Type",      "Authorization",
                                        "Content-Length", "Transfer-Encoding", "Host",
                                        "Connection",     "Accept-Encoding",   "Idempotency-Key"};
    for (size_t i = 0; i < WF_COUNT(names); i++)
        if (strcasecmp(name, names[i]) == 0)
            return true;
    return false;
}

static bool fits_place(const char *style, const char *in) {
    if (strcmp(in, "path") == 0)
        return WF_IS_ONE_OF(style, "simple", "label", "matrix");
    return strcmp(in, "query") == 0 &&
           WF_IS_ONE_OF(style, "form", "spaceDelimited", "pipeDelimited", "deepObject");
}

static const struct wf_value *read_param(struct wf_api_reading *reading, struct wf_api_node node) {
    struct wf_arena *arena = reading->arena;
    const char *in = wf_get_text(node.value, "in"), *key = wf_get_text(node.value, "name");
    const char *style = wf_get_text(node.value, "style");
    const bool in_path = strcmp(in, "path") == 0;
    if (!fits_place(style, in))
        style = in_path || strcmp(in, "header") == 0 ? "simple" : "form";
    /* Files that were converted from Swagger 2 may still have the schema's keywords here. */
    struct wf_api_node schema = wf_get(node.value, "type") && !wf_get(node.value, "schema")
                                    ? node
                                    : wf_api_get(node, "schema");
    const struct wf_api_node content = wf_api_get(node, "content");
    if (!schema.value && wf_api_member_count(content)) {
        schema = wf_api_get(wf_api_child(content, 0), "schema");
        style = wf_api_is_json(content.value->members[0].key.ptr) ? "json" : style;
    }
    if (strcmp(in, "header") == 0 && key[wf_word_length(key, "!#$%&'*+-.^`|~")])
        wf_api_fail(reading, "'%.100s' cannot be the name of a header", key);
    const struct wf_api_group group = wf_api_alone(&schema);
    const struct wf_value *source = wf_api_request_schema(reading, &group, 1, false);
    const struct wf_value *words = wf_api_words(arena, wf_get(node.value, "description"));
    const struct wf_value *explode = wf_get(node.value, "explode");
    const bool keeps_reserved = wf_get_bool(node.value, "allowReserved", false) ||
                                (in_path && wf_get_bool(node.value, "x-multi-segment", false));
    return WF_OBJECT_OF(
        arena, {"in", wf_string(arena, in)}, {"key", wf_string(arena, key)},
        {"required", wf_bool(in_path || wf_get_bool(node.value, "required", false))},
        {"schema", words ? wf_with(arena, source, "description", words) : source},
        {"style", wf_string(arena, style)}, {"explode", wf_is(explode, WF_BOOL) ? explode : NULL},
        {"reserved", keeps_reserved ? wf_bool(true) : NULL});
}

/* By "PLACE NAME". An operation's own replace those of its path. */
static void find_params(struct wf_api_reading *reading, struct wf_api_node list,
                        struct wf_object_builder *found) {
    for (size_t i = 0; wf_at(list.value, i) && !reading->problem; i++) {
        const struct wf_api_node node = wf_api_resolve(reading, wf_api_child(list, i));
        const char *in = wf_get_text(node.value, "in"), *key = wf_get_text(node.value, "name");
        if (!key || !key[0] || !in)
            wf_api_fail(reading, "one of its parameters has no 'name' or no 'in'");
        else if (wf_name_index(in, places, WF_COUNT(places)) < 0)
            wf_api_fail(reading, "its parameter '%.100s' is 'in: %.20s', which wfrun cannot send",
                        key, in);
        else if (i >= MOST_PARAMS)
            wf_api_fail(reading, "it has more than %d parameters", MOST_PARAMS);
        else if (strcmp(in, "header") != 0 || !is_reserved_header(key))
            wf_object_put(found, wf_format(reading->arena, "%s %s", in, key),
                          read_param(reading, node));
    }
}

/* Those that the path has a place for, whether they are declared or not. */
static void add_path_params(struct wf_api_reading *reading, const char *path,
                            const struct wf_value *declared, struct wf_list_builder *params) {
    struct wf_arena *arena = reading->arena;
    struct wf_map seen = {.arena = arena};
    for (const char *at = path; (at = strchr(at, '{'));) {
        const size_t length = strcspn(++at, "{}");
        if (!length || at[length] != '}') {
            wf_api_fail(reading, "its path has a '{' that names no parameter");
            return;
        }
        const char *key = wf_strndup(arena, at, length);
        const struct wf_value *param = wf_get(declared, wf_format(arena, "path %s", key));
        if (!param)
            param = WF_OBJECT_OF(
                arena, {"in", wf_string(arena, "path")}, {"key", wf_string(arena, key)},
                {"required", wf_bool(true)}, {"style", wf_string(arena, "simple")},
                {"schema",
                 WF_OBJECT_OF(arena, {"type", WF_LIST_OF(arena, wf_string(arena, "string"),
                                                         wf_string(arena, "integer"))})});
        if (!wf_map_entry(&seen, wf_str_of(key))->number++)
            wf_list_add(params, param);
    }
}

static void add_params(struct wf_api_reading *reading, const struct wf_api_entry *entry,
                       const char *path, struct wf_list_builder *params) {
    struct wf_object_builder found = {.arena = reading->arena};
    find_params(reading, wf_api_resolve(reading, wf_api_get(entry->item, "parameters")), &found);
    find_params(reading, wf_api_resolve(reading, wf_api_get(entry->operation, "parameters")),
                &found);
    const struct wf_value *declared = wf_object_done(&found);
    add_path_params(reading, path, declared, params);
    for (size_t place = 1; place < WF_COUNT(places); place++)
        for (size_t i = 0; i < declared->count; i++)
            if (strcmp(wf_get_text(declared->members[i].value, "in"), places[place]) == 0)
                wf_list_add(params, declared->members[i].value);
}

/* It must be fit for name=value, and that of a file for `params.name`. */
static const char *own_name(struct wf_api_reading *reading, const struct wf_value *param) {
    const struct wf_str key = wf_get(param, "key")->string;
    if (!key.len || strlen(key.ptr) != key.len || strstr(key.ptr, "${{"))
        wf_api_fail(reading, "%s cannot be the name of a parameter",
                    wf_json_brief(reading->arena, wf_get(param, "key"), 100));
    const bool is_file = wf_get(param, "file") != NULL;
    char *name = wf_strdup(reading->arena, key.ptr);
    for (char *at = name; *at; at++)
        if (*at == '=' || (is_file && !wf_is_word_byte(*at)))
            *at = '_';
    for (size_t end = strlen(name);
         is_file && end > 1 && name[end - 1] == '_' && key.ptr[end - 1] != '_';)
        name[--end] = '\0';
    return is_file && !wf_is_word(name, "") ? wf_format(reading->arena, "file_%s", name) : name;
}

/* The first to want a name has it. A later one has its place before it: `body_id`. */
static const struct wf_value *with_names(struct wf_api_reading *reading,
                                         const struct wf_value *params) {
    struct wf_arena *arena = reading->arena;
    struct wf_map owners = {.arena = arena};
    for (size_t i = params->count; i-- > 0;)
        wf_map_entry(&owners, wf_str_of(own_name(reading, params->items[i])))->number = (int64_t)i;
    struct wf_list_builder named = {.arena = arena};
    for (size_t i = 0; i < params->count; i++) {
        const char *name = own_name(reading, params->items[i]),
                   *in = wf_get_text(params->items[i], "in");
        if (wf_map_entry(&owners, wf_str_of(name))->number != (int64_t)i) {
            while (wf_map_find(&owners, wf_str_of(name)))
                name = wf_format(arena, "%s_%s", strcmp(in, "whole") == 0 ? "request" : in, name);
            wf_map_entry(&owners, wf_str_of(name))->number = (int64_t)i;
        }
        wf_list_add(&named, wf_with(arena, params->items[i], "name", wf_string(arena, name)));
    }
    return wf_list_done(&named);
}

/* The first of the nearest `servers`, with its variables' defaults. */
static const struct wf_value *server_of(struct wf_api_reading *reading,
                                        const struct wf_api_entry *entry) {
    const struct wf_value *const holders[] = {entry->operation.value, entry->item.value,
                                              reading->description->root.value};
    const struct wf_value *server = NULL;
    for (size_t i = 0; i < WF_COUNT(holders) && !server; i++)
        server = wf_at(wf_get(holders[i], "servers"), 0);
    const char *at = wf_get_text(server, "url");
    if (!at)
        return NULL;
    struct wf_buf url = {0};
    while (*at) {
        const size_t length = *at == '{' ? strcspn(at, "}") : 0;
        const struct wf_value *variable =
            length && at[length]
                ? wf_get_n(wf_get(server, "variables"), (struct wf_str){at + 1, length - 1})
                : NULL;
        const struct wf_value *preset = wf_get(variable, "default");
        const bool is_known = wf_text(preset) || wf_is_number(preset);
        const struct wf_str text =
            is_known ? wf_value_text(reading->arena, preset) : (struct wf_str){at, 1};
        wf_buf_add(&url, text.ptr, text.len);
        at += is_known ? length + 1 : 1;
    }
    return wf_string_finish(reading->arena, &url);
}

struct answers {
    struct wf_api_group *schemas;
    size_t count;
    const char *type; /* the first of JSON; or NULL */
    bool has_other;   /* a success with no schema of JSON */
};

static struct answers read_answers(struct wf_api_reading *reading, struct wf_api_node responses) {
    struct answers answers = {0};
    for (size_t i = 0; i < wf_api_member_count(responses); i++) {
        if (responses.value->members[i].key.ptr[0] != '2')
            continue;
        const struct wf_api_node content =
            wf_api_get(wf_api_resolve(reading, wf_api_child(responses, i)), "content");
        const char *type = wf_get(content.value, "application/json") ? "application/json" : NULL;
        for (size_t k = 0; k < wf_api_member_count(content) && !type; k++)
            if (wf_api_is_json(content.value->members[k].key.ptr))
                type = content.value->members[k].key.ptr;
        struct wf_api_node *schema = WF_NEW(reading->arena, struct wf_api_node);
        if (type)
            *schema = wf_api_get(wf_api_get(content, type), "schema");
        if (schema->value)
            WF_APPEND(reading->arena, answers.schemas, answers.count, wf_api_alone(schema));
        answers.has_other |= !schema->value;
        if (!answers.type && type && !type[wf_word_length(type, "/.+-;= ")])
            answers.type = type;
    }
    return answers;
}

static const struct wf_value *describe(struct wf_arena *arena, const struct wf_api_entry *entry) {
    const struct wf_value *operation = entry->operation.value;
    const char *summary = wf_text(wf_api_words(arena, wf_get(operation, "summary")));
    const char *details = wf_text(wf_api_words(arena, wf_get(operation, "description")));
    if (!summary || (details && wf_starts_with(details, summary)))
        summary = details;
    if (!summary)
        return wf_api_words(arena, wf_stringf(arena, "%s %s", entry->method, entry->path));
    const bool has_both = details && details != summary;
    return wf_api_words(
        arena, wf_stringf(arena, "%s%s%s%s",
                          wf_get_bool(operation, "deprecated", false) ? "Deprecated. " : "",
                          summary, has_both ? "\n\n" : "", has_both ? details : ""));
}

const struct wf_value *wf_api_read_operation(struct wf_api_reading *reading,
                                             const struct wf_api_entry *entry) {
    struct wf_arena *arena = reading->arena;
    /* Some descriptions tell operations on one path apart by a fragment. */
    const char *path = wf_strndup(arena, entry->path, strcspn(entry->path, "#"));
    if (path[0] != '/')
        wf_api_fail(reading, "its path does not start with '/'");
    if (WF_IS_ONE_OF(entry->method, "TRACE", "QUERY"))
        wf_api_fail(reading, "wfrun does not send %s requests", entry->method);
    struct wf_list_builder params = {.arena = arena};
    add_params(reading, entry, path, &params);
    const struct wf_value *body = wf_api_read_body(reading, entry, &params);
    if (params.count > MOST_PARAMS)
        wf_api_fail(reading, "it has more than %d parameters", MOST_PARAMS);
    if (reading->problem)
        return NULL;
    struct wf_api_reading apart = {reading->description, arena, NULL, 0};
    const struct answers answers =
        read_answers(&apart, wf_api_resolve(&apart, wf_api_get(entry->operation, "responses")));
    const struct wf_value *operation = WF_OBJECT_OF(
        arena, {"method", wf_string(arena, entry->method)}, {"path", wf_string(arena, path)},
        {"description", describe(arena, entry)}, {"server", server_of(reading, entry)},
        {"accept", wf_string(arena, answers.type)},
        {"params", with_names(reading, wf_list_done(&params))}, {"body", body},
        {"output", answers.count && !answers.has_other
                       ? wf_api_response_schema(reading, answers.schemas, answers.count)
                       : NULL});
    if (!wf_value_fits(operation, LARGEST_OPERATION_BYTES))
        wf_api_fail(reading, "its schemas are too large to read");
    return operation;
}
