#include "text/token_map.h"

struct wf_token_map wf_token_map_new(struct wf_arena *arena, size_t capacity) {
    return (struct wf_token_map){.arena = arena,
                                 .entries = WF_NEW_ARRAY(arena, struct wf_token_entry, capacity),
                                 .capacity = capacity};
}

static void grow(struct wf_token_map *map) {
    const struct wf_token_map old = *map;
    *map = wf_token_map_new(old.arena, old.capacity * 2);
    map->count = old.count;
    for (const struct wf_token_entry *entry = old.entries; entry < old.entries + old.capacity;
         entry++) {
        const struct wf_token token = {.ptr = entry->text, .head = entry->head, .len = entry->len};
        if (entry->text)
            *wf_token_map_find(map, entry->parent, &token) = *entry;
    }
}

struct wf_token_entry *wf_token_map_add(struct wf_token_map *map, uint32_t parent,
                                        const struct wf_token *token, void *value) {
    if (++map->count * 2 > map->capacity)
        grow(map);
    struct wf_token_entry *entry = wf_token_map_find(map, parent, token);
    *entry = (struct wf_token_entry){.head = token->head,
                                     .text = wf_strndup(map->arena, token->ptr, token->len),
                                     .len = token->len,
                                     .parent = parent,
                                     .value = value};
    return entry;
}
