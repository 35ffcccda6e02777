#include "model/patch.h"

#include "base/map.h"

struct wf_patch {
    enum wf_type type; /* WF_NULL until it is given something */
    const char *key;
    const struct wf_value *whole; /* what was set, unless that is a text or an object */
    char *text;
    size_t length, capacity;
    struct wf_patch **children;
    size_t count;
    struct wf_map by_key; /* an item's key is the bytes of its index */
};

struct wf_patch *wf_patch_new(struct wf_arena *arena) {
    struct wf_patch *patch = WF_NEW(arena, struct wf_patch);
    patch->by_key.arena = arena;
    return patch;
}

static void become(struct wf_patch *patch, enum wf_type type) {
    if (patch->type != type || patch->whole)
        *patch =
            (struct wf_patch){.type = type, .key = patch->key, .by_key.arena = patch->by_key.arena};
}

static struct wf_patch *append(struct wf_patch *parent) {
    struct wf_arena *arena = parent->by_key.arena;
    struct wf_patch *child = wf_patch_new(arena);
    parent->children =
        wf_arena_grow(arena, parent->children, parent->count, sizeof(struct wf_patch *));
    return parent->children[parent->count++] = child;
}

static struct wf_patch *child_of(struct wf_patch *parent, enum wf_type type, struct wf_str key,
                                 bool is_new) {
    become(parent, type);
    struct wf_map_entry *entry = wf_map_entry(&parent->by_key, key);
    if (is_new || !entry->pointer) {
        struct wf_patch *child = entry->pointer = append(parent);
        child->key = entry->key.ptr;
    }
    return entry->pointer;
}

struct wf_patch *wf_patch_member(struct wf_patch *object, const char *key) {
    return child_of(object, WF_OBJECT, wf_str_of(key), false);
}

struct wf_patch *wf_patch_item(struct wf_patch *list, int64_t index) {
    return child_of(list, WF_LIST, (struct wf_str){(const char *)&index, sizeof index}, false);
}

struct wf_patch *wf_patch_new_item(struct wf_patch *list, int64_t index) {
    return child_of(list, WF_LIST, (struct wf_str){(const char *)&index, sizeof index}, true);
}

static struct wf_str own_text(const struct wf_patch *patch) {
    return patch && patch->text ? (struct wf_str){patch->text, patch->length} : wf_str_of("");
}

static void add_text(struct wf_patch *patch, struct wf_str text) {
    become(patch, WF_STRING);
    if (patch->capacity - patch->length <= text.len) {
        patch->capacity = 2 * patch->length + text.len + 1;
        char *larger = wf_arena_reserve(patch->by_key.arena, patch->capacity);
        patch->text = memcpy(larger, own_text(patch).ptr, patch->length);
    }
    memcpy(patch->text + patch->length, text.ptr, text.len);
    patch->length += text.len;
    patch->text[patch->length] = '\0';
}

void wf_patch_put(struct wf_patch *patch, const struct wf_value *value) {
    become(patch, value->type);
    patch->whole = wf_value_copy(patch->by_key.arena, value);
}

void wf_patch_set(struct wf_patch *patch, const struct wf_value *value) {
    if (wf_is(value, WF_OBJECT)) {
        become(patch, WF_OBJECT);
        for (size_t i = 0; i < value->count; i++)
            wf_patch_set(wf_patch_member(patch, value->members[i].key.ptr),
                         value->members[i].value);
    } else if (wf_is(value, WF_STRING)) {
        patch->length = 0;
        add_text(patch, value->string);
    } else if (!wf_is_nothing(value) && !(patch->whole && wf_value_equal(patch->whole, value))) {
        wf_patch_put(patch, value);
    }
}

static void join_items(struct wf_patch *patch, const struct wf_value *list) {
    for (size_t i = 0; i < list->count; i++) {
        const struct wf_value *item = list->items[i], *index = wf_get(item, "index");
        become(patch, WF_LIST);
        if (!wf_is(index, WF_INT)) {
            wf_patch_put(append(patch), item);
            continue;
        }
        struct wf_patch *known = wf_patch_item(patch, index->integer);
        const char *type = wf_get_text(item, "type");
        const char *known_type = wf_patch_text(known, "type").ptr;
        const bool is_other = type && *known_type && strcmp(type, known_type) != 0;
        wf_patch_join(is_other ? wf_patch_new_item(patch, index->integer) : known, item);
    }
}

void wf_patch_join(struct wf_patch *patch, const struct wf_value *piece) {
    if (wf_is(piece, WF_OBJECT)) {
        become(patch, WF_OBJECT);
        for (size_t i = 0; i < piece->count; i++)
            wf_patch_join(wf_patch_member(patch, piece->members[i].key.ptr),
                          piece->members[i].value);
    } else if (wf_is(piece, WF_LIST)) {
        join_items(patch, piece);
    } else if (!wf_is(piece, WF_STRING)) {
        wf_patch_set(patch, piece);
    } else if (!WF_IS_ONE_OF(patch->key, "role", "id", "type", "format", "channel")) {
        if (piece->string.len || patch->type == WF_NULL)
            add_text(patch, piece->string);
    } else if (!patch->length) {
        add_text(patch, piece->string);
    }
}

struct wf_str wf_patch_text(const struct wf_patch *object, const char *key) {
    return own_text(wf_map_get(&object->by_key, key));
}

const struct wf_value *wf_patch_value(const struct wf_patch *patch) {
    struct wf_arena *arena = patch->by_key.arena;
    if (patch->whole || patch->type == WF_NULL)
        return patch->whole;
    if (patch->type == WF_STRING)
        return wf_string_n(arena, own_text(patch));
    struct wf_list_builder list = {.arena = arena};
    struct wf_object_builder object = {.arena = arena};
    for (size_t i = 0; i < patch->count; i++) {
        const struct wf_value *child = wf_patch_value(patch->children[i]);
        if (patch->type == WF_LIST)
            wf_list_add(&list, child);
        else
            wf_object_put(&object, patch->children[i]->key, child);
    }
    return patch->type == WF_LIST ? wf_list_done(&list) : wf_object_done(&object);
}
