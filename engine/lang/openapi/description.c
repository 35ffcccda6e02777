/* Finds a description's operations, and names them. */
#include "lang/openapi/reading.h"

#include "base/digest.h"
#include "base/file.h"
#include "base/json.h"

#include <ctype.h>

/* So that the API's own name fits before it. */
enum { LONGEST_NAME = 96, DIGEST_DIGITS = 8 };

const char *wf_operation_name(struct wf_arena *arena, const char *id) {
    struct wf_buf name = {0};
    for (const char *at = id; *at;) {
        const size_t length = wf_word_length(at, ".-");
        if (length && name.length)
            wf_buf_putc(&name, '_');
        wf_buf_add(&name, at, length);
        at += length ? length : 1;
    }
    if (name.length > LONGEST_NAME) {
        wf_buf_truncate(&name, LONGEST_NAME - DIGEST_DIGITS - 1);
        wf_buf_printf(&name, "_%.*s", DIGEST_DIGITS, wf_digest_bytes(wf_str_of(id)).hex);
    }
    /* A word that ends so stands for a file. */
    if (wf_path_is_yaml(wf_format(arena, "x.%s", wf_buf_text(&name))))
        wf_buf_putc(&name, '_');
    return wf_buf_finish(&name, arena);
}

static const char *name_by_id(struct wf_arena *arena, const struct wf_api_entry *entry) {
    const struct wf_value *id = wf_get(entry->operation.value, "operationId");
    const char *name = wf_text(id) || wf_is_number(id)
                           ? wf_operation_name(arena, wf_value_text(arena, id).ptr)
                           : "";
    return name[0] ? name : NULL;
}

static const char *name_by_place(struct wf_arena *arena, const struct wf_api_entry *entry) {
    char *words = wf_format(arena, "%s %s", entry->method, entry->path);
    for (char *at = words; *at != ' '; at++)
        *at = (char)tolower((unsigned char)*at);
    return wf_operation_name(arena, words);
}

struct entries {
    struct wf_api_entry *items;
    size_t count;
};

static void add_path(struct wf_description *description, const char *path, struct wf_api_node item,
                     struct entries *entries) {
    static const char *const methods[][2] = {
        {"get", "GET"},         {"put", "PUT"},       {"post", "POST"},
        {"patch", "PATCH"},     {"delete", "DELETE"}, {"head", "HEAD"},
        {"options", "OPTIONS"}, {"trace", "TRACE"},   {"query", "QUERY"}};
    struct wf_api_reading of_item = {description, description->arena, NULL, 0};
    item = wf_api_resolve(&of_item, item);
    if (of_item.problem) {
        const struct wf_api_entry lost = {"ANY", path, .problem = of_item.problem};
        WF_APPEND(description->arena, entries->items, entries->count, lost);
    }
    for (size_t i = 0; i < WF_COUNT(methods); i++) {
        struct wf_api_reading reading = {description, description->arena, NULL, 0};
        if (!wf_get(item.value, methods[i][0]))
            continue;
        const struct wf_api_node operation =
            wf_api_resolve(&reading, wf_api_get(item, methods[i][0]));
        if (!wf_is(operation.value, WF_OBJECT))
            wf_api_fail(&reading, "it is not a mapping");
        const struct wf_api_entry entry = {methods[i][1], path, item, operation, reading.problem};
        WF_APPEND(description->arena, entries->items, entries->count, entry);
    }
}

/* A name that several want goes to none of them. Otherwise the order of the file would decide which
 * operation an author's guards and `allow` are about. */
static void name_entries(struct wf_description *description, struct entries entries) {
    struct wf_arena *arena = description->arena;
    const char **names = WF_NEW_ARRAY(arena, const char *, entries.count);
    struct wf_map by_id = {.arena = arena}, by_place = {.arena = arena};
    for (size_t i = 0; i < entries.count; i++) {
        names[i] = name_by_id(arena, &entries.items[i]);
        if (names[i])
            wf_map_entry(&by_id, wf_str_of(names[i]))->number++;
    }
    for (size_t i = 0; i < entries.count; i++) {
        if (names[i] && wf_map_entry(&by_id, wf_str_of(names[i]))->number == 1)
            continue;
        names[i] = NULL;
        wf_map_entry(&by_place, wf_str_of(name_by_place(arena, &entries.items[i])))->number++;
    }
    struct wf_list_builder all = {.arena = arena};
    for (size_t i = 0; i < entries.count; i++) {
        const struct wf_api_entry *entry = &entries.items[i];
        const char *name = names[i] ? names[i] : name_by_place(arena, entry);
        if (!names[i] && (wf_map_find(&by_id, wf_str_of(name)) ||
                          wf_map_entry(&by_place, wf_str_of(name))->number > 1))
            name = wf_format(arena, "%s_%.*s", name, DIGEST_DIGITS,
                             wf_digest_bytes(wf_str_of(entry->path)).hex);
        wf_map_put(&description->entries, name, entry);
        wf_list_add(&all, wf_string(arena, name));
    }
    description->names = wf_list_done(&all);
}

static bool check_version(struct wf_description *description, struct wf_error *err) {
    const struct wf_value *root = description->root.value, *version = wf_get(root, "openapi");
    const char *name = wf_path_name(description->root.file);
    const char *text = wf_text(version) || wf_is_number(version)
                           ? wf_value_text(description->arena, version).ptr
                           : NULL;
    if (text && (wf_starts_with(text, "3.") || strcmp(text, "3") == 0)) {
        description->ignores_siblings = !text[1] || text[2] == '0';
        return true;
    }
    if (wf_get(root, "swagger") || wf_get(root, "swaggerVersion")) {
        wf_error_set(err, WF_ERR_INPUT, "'%s' is in the older format Swagger 2, not OpenAPI 3",
                     name);
        wf_error_hint(err, "get the service's OpenAPI 3 file, or convert this one: "
                           "npx swagger2openapi FILE -o openapi.json");
    } else if (text) {
        wf_error_set(err, WF_ERR_INPUT, "'%s' is in version %.20s of OpenAPI", name, text);
        wf_error_hint(err, "wfrun reads 3.0 and 3.1");
    } else {
        wf_error_set(err, WF_ERR_INPUT, "'%s' is not an OpenAPI description", name);
        wf_error_hint(err, "one has 'openapi: 3...' and 'paths' at its top; "
                           "save the file itself, and not the page that shows it");
    }
    return false;
}

struct wf_description *wf_description_open(struct wf_arena *arena, const char *path,
                                           wf_description_reader *read, void *context,
                                           struct wf_error *err) {
    struct wf_description *description = WF_NEW(arena, struct wf_description);
    *description = (struct wf_description){arena,
                                           read,
                                           context,
                                           .files.arena = arena,
                                           .root.file = wf_path_tidy(arena, path),
                                           .entries.arena = arena};
    description->root.value = wf_api_read_file(description, description->root.file, err);
    if (!description->root.value || !check_version(description, err))
        return NULL;
    struct wf_api_reading reading = {description, arena, NULL, 0};
    const struct wf_api_node paths =
        wf_api_resolve(&reading, wf_api_get(description->root, "paths"));
    if (reading.problem) {
        wf_error_set(err, WF_ERR_INPUT, "the 'paths' of '%s' cannot be read: %s",
                     wf_path_name(path), reading.problem);
        return NULL;
    }
    struct entries entries = {0};
    for (size_t i = 0; i < wf_api_member_count(paths); i++)
        if (!wf_starts_with(paths.value->members[i].key.ptr, "x-"))
            add_path(description, paths.value->members[i].key.ptr, wf_api_child(paths, i),
                     &entries);
    name_entries(description, entries);
    return description;
}

const struct wf_value *wf_description_names(const struct wf_description *description) {
    return description->names;
}

const struct wf_value *wf_description_operation(struct wf_description *description,
                                                struct wf_arena *arena, const char *name) {
    const struct wf_api_entry *entry = wf_map_get(&description->entries, name);
    if (!entry)
        return NULL;
    struct wf_api_reading reading = {description, arena, entry->problem, 0};
    const struct wf_value *operation =
        entry->problem ? NULL : wf_api_read_operation(&reading, entry);
    return !reading.problem ? operation
                            : WF_OBJECT_OF(arena, {"method", wf_string(arena, entry->method)},
                                           {"path", wf_string(arena, entry->path)},
                                           {"problem", wf_string(arena, reading.problem)});
}
