/* The files of a description, and `$ref` within and between them. */
#include "lang/openapi/reading.h"

#include "base/file.h"
#include "base/json.h"
#include "lang/yaml/loose.h"

#include <stdlib.h>

enum { LONGEST_CHAIN = 32, MOST_FILES = 20000, QUOTED_BYTES = 200 };

struct file {
    const struct wf_value *root; /* or NULL */
    struct wf_error *fault;
};

void wf_api_fail(struct wf_api_reading *reading, const char *format, ...) {
    va_list args;
    va_start(args, format);
    if (!reading->problem)
        reading->problem = wf_vformat(reading->arena, format, args);
    va_end(args);
}

static const struct wf_value *parse(struct wf_arena *arena, const char *path, struct wf_str bytes,
                                    struct wf_error *err) {
    const bool is_utf16 = wf_str_starts_with(bytes, wf_str_of("\xFF\xFE")) ||
                          wf_str_starts_with(bytes, wf_str_of("\xFE\xFF"));
    const bool says_json = wf_name_matches(" *.json ", wf_path_name(path)) && !is_utf16;
    const struct wf_value *root = NULL;
    if (says_json || wf_str_starts_with(wf_str_trim(bytes), wf_str_of("{")))
        root = wf_json_parse_loosely(arena, bytes, err);
    if (!root && !says_json)
        root = wf_yaml_parse_loosely(arena, bytes, err);
    if (!root)
        wf_error_prefix(err, "'%s' is not valid %s: ", wf_path_name(path),
                        says_json ? "JSON" : "YAML");
    return root;
}

const struct wf_value *wf_api_read_file(struct wf_description *description, const char *path,
                                        struct wf_error *err) {
    struct file *file = wf_map_get(&description->files, path);
    if (!file && description->files.count >= MOST_FILES) {
        wf_error_set(err, WF_ERR_INPUT, "a description may have at most %d files", MOST_FILES);
        return NULL;
    }
    if (!file) {
        struct wf_str bytes;
        file = WF_NEW(description->arena, struct file);
        wf_map_put(&description->files, path, file);
        if (description->read(description->context, path, &bytes, err))
            file->root = parse(description->arena, path, bytes, err);
        if (!file->root) {
            file->fault = WF_NEW(description->arena, struct wf_error);
            *file->fault = *err;
        }
    }
    if (!file->root)
        *err = *file->fault;
    return file->root;
}

static const struct wf_value *step_into(const struct wf_value *value, char *token) {
    char *to = token;
    for (const char *from = token; *from; from++)
        *to++ = (char)(*from == '~' && from[1] ? (*++from == '0' ? '~' : '/') : *from);
    *to = '\0';
    return wf_is(value, WF_LIST) && token[0] && !token[strspn(token, "0123456789")]
               ? wf_at(value, strtoul(token, NULL, 10))
               : wf_get(value, token);
}

struct wf_api_node wf_api_target(struct wf_api_reading *reading, struct wf_api_node node) {
    struct wf_description *description = reading->description;
    struct wf_arena *arena = reading->arena;
    const char *reference = wf_get_text(node.value, "$ref");
    const char *shown = wf_text_clip(arena, reference, QUOTED_BYTES);
    const size_t length = strcspn(reference, "#");
    struct wf_api_node target = {NULL, node.file};
    if (reference[strcspn(reference, ":/#")] == ':' || wf_starts_with(reference, "//")) {
        wf_api_fail(reading, "its $ref '%s' is a URL, and wfrun fetches none", shown);
        return target;
    }
    if (length) {
        const char *name = wf_percent_decode(arena, (struct wf_str){reference, length});
        if (!wf_name_matches(" *.json *.yaml *.yml ", wf_path_name(name))) {
            wf_api_fail(reading, "its $ref '%s' is not to a .json, .yaml or .yml file", shown);
            return target;
        }
        target.file =
            wf_path_tidy(arena, wf_path_join(arena, wf_path_folder(arena, node.file), name));
    }
    struct wf_error err;
    target.value = wf_api_read_file(description, target.file, &err);
    if (!target.value) {
        wf_api_fail(reading, "its $ref '%s' cannot be followed: %s", shown, err.message);
        return target;
    }
    const char *fragment = reference + length + (reference[length] == '#');
    char *pointer = wf_percent_decode(arena, wf_str_of(fragment));
    if (strsep(&pointer, "/")[0])
        target.value = NULL;
    while (pointer && target.value)
        target.value = step_into(target.value, strsep(&pointer, "/"));
    if (!target.value)
        wf_api_fail(reading, "its $ref '%s' leads nowhere", shown);
    return target;
}

struct wf_api_node wf_api_resolve(struct wf_api_reading *reading, struct wf_api_node node) {
    for (int hops = 0; wf_get_text(node.value, "$ref"); hops++) {
        if (hops == LONGEST_CHAIN) {
            wf_api_fail(
                reading, "its $ref '%s' leads round in a circle",
                wf_text_clip(reading->arena, wf_get_text(node.value, "$ref"), QUOTED_BYTES));
            return (struct wf_api_node){NULL, node.file};
        }
        node = wf_api_target(reading, node);
    }
    return node;
}
