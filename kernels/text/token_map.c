#include "text/token_map.h"

struct wf_token_map wf_token_map_new(struct wf_arena *arena, size_t capacity) {
    return (struct wf_token_map){.arena = arena,
                                 .entries = WF_NEW_ARRAY(arena, struct wf_token_entry, capacity),
                                 .slots =
                                     WF_NEW_ARRAY(arena, uint32_t, capacity * WF_SLOTS_PER_TOKEN),
                                 .capacity = capacity};
}

static void append(struct wf_token_map *map, const struct wf_token_entry *entry) {
    const struct wf_token token = {
        .ptr = entry->text, .head = entry->head, .tail = entry->tail, .len = entry->len};
    map->entries[map->count++] = *entry;
    *wf_token_map_slot(map, entry->parent, &token) = (uint32_t)map->count;
}

void wf_token_map_add(struct wf_token_map *map, uint32_t parent, const struct wf_token *token,
                      void *value) {
    if (map->count == map->capacity) {
        const struct wf_token_map old = *map;
        *map = wf_token_map_new(old.arena, old.capacity * 2);
        for (size_t i = 0; i < old.count; i++)
            append(map, &old.entries[i]);
    }
    append(map, &(struct wf_token_entry){.head = token->head,
                                         .tail = token->tail,
                                         .len = token->len,
                                         .parent = parent,
                                         .value = value,
                                         .text = wf_strndup(map->arena, token->ptr, token->len)});
}
