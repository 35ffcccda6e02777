/* A workflow's source, ready to be written into another folder. */
#include "agent/learn/learner.h"
#include "base/file.h"
#include "base/json.h"
#include "lang/yaml/yaml.h"

const struct wf_value *wf_moved_path(struct wf_arena *arena, const struct wf_learning *learning,
                                     const char *path) {
    const char *from = learning->new_folder;
    if (path[0] == '/' || wf_text_equal(learning->old_folder, from))
        return wf_string(arena, path);
    while (wf_starts_with(path, "./"))
        path += 2;
    const char *target = wf_path_join(arena, learning->old_folder, path), *up = "";
    for (; strcmp(from, "/") != 0 && !wf_path_within(target, from);
         from = wf_path_folder(arena, from))
        up = wf_format(arena, "../%s", up);
    const char *rest = target + strlen(from);
    return strcmp(from, "/") == 0
               ? wf_string(arena, target)
               : wf_stringf(arena, "%s%s", up[0] ? up : "./", rest + (rest[0] == '/'));
}

/* What the compiler makes of a node. Only under these keys does a text mean more than itself. */
enum role {
    DATA,
    RECORD,
    RECORDS,
    FILES,
    TOOL,
    ARGV,
    PROGRAM,
    WORD,
    APIS,
    API,
    REQUESTS,
    REQUEST,
    WITH,
    SENT
};

static enum role role_of(enum role parent, const char *key, size_t index) {
    static const struct {
        const char *key;
        enum role role;
    } keys[] = {
        {"steps", RECORD}, {"finally", RECORD}, {"undo", RECORD},     {"mcp", RECORDS},
        {"import", FILES}, {"tools", TOOL},     {"tool", TOOL},       {"skill", TOOL},
        {"command", ARGV}, {"probe", ARGV},     {"env", WORD},        {"apis", APIS},
        {"http", REQUEST}, {"model", REQUEST},  {"models", REQUESTS}, {"with", WITH},
        {"headers", SENT},
    };
    if (parent == ARGV)
        return index ? WORD : PROGRAM;
    if (parent == RECORDS)
        return RECORD;
    if (parent == APIS)
        return API;
    if (parent == REQUESTS)
        return REQUEST;
    if (parent == API && WF_IS_ONE_OF(key, "spec", "tools"))
        return wf_text_equal(key, "spec") ? FILES : REQUESTS;
    if (parent == API || parent == REQUEST)
        return WF_IS_ONE_OF(key, "query", "headers", "form", "multipart", "body", "auth") ? SENT
                                                                                          : DATA;
    if (parent == WITH)
        return wf_text_equal(key, "query") ? SENT : DATA;
    if (!key || (parent != RECORD && parent != TOOL))
        return parent;
    for (size_t i = 0; i < WF_COUNT(keys); i++)
        if (strcmp(key, keys[i].key) == 0)
            return keys[i].role;
    return DATA;
}

static bool names_a_file(enum role role, const char *text) {
    const bool is_yaml = wf_path_is_yaml(text);
    return role == FILES || role == API || (role == TOOL && is_yaml) ||
           ((role == TOOL || role == PROGRAM) && strchr(text, '/'));
}

/* `0755` and `1.10` reach a command or a server as they were spelt. */
static bool is_taken_as_spelt(struct wf_arena *arena, const struct wf_yaml *node, enum role role) {
    return role == SENT ? wf_is_number(node->value) &&
                              !wf_text_equal(node->text.ptr, wf_json(arena, node->value))
                        : role == WORD && node->text.len;
}

static const struct wf_value *move(struct wf_arena *arena, const struct wf_learning *learning,
                                   const struct wf_yaml *node, enum role role) {
    if (role == DATA || (!node->count && !node->text.ptr))
        return node->value;
    if (wf_text(node->value) && names_a_file(role, node->text.ptr))
        return wf_moved_path(arena, learning, node->text.ptr);
    if (!node->count)
        return is_taken_as_spelt(arena, node, role) ? wf_string_n(arena, node->text) : node->value;
    struct wf_list_builder list = {.arena = arena};
    struct wf_object_builder object = {.arena = arena};
    for (size_t i = 0; i < node->count; i++) {
        const char *key = node->keys ? node->keys[i]->text.ptr : NULL;
        const struct wf_value *child = move(arena, learning, node->items[i], role_of(role, key, i));
        if (key)
            wf_object_put_n(&object, node->keys[i]->text, child);
        else
            wf_list_add(&list, child);
    }
    return node->keys ? wf_object_done(&object) : wf_list_done(&list);
}

const struct wf_value *wf_moved_source(struct wf_arena *arena, const struct wf_learning *learning) {
    return move(arena, learning, learning->workflow->source, RECORD);
}
