/* A map from a token, and the phrase before it, to a pointer. It is searched for every word of
 * every text, so unlike wf_map it compares integers rather than bytes. It lives in its arena,
 * copies its keys, and removes nothing. */
#ifndef WF_TEXT_TOKEN_MAP_H
#define WF_TEXT_TOKEN_MAP_H

#include "base/map.h"
#include "text/words.h"

struct wf_token_entry {
    uint64_t head, tail;
    uint32_t len, parent;
    void *value;
    const char *text; /* a NUL-terminated copy */
};

struct wf_token_map {
    struct wf_arena *arena;
    struct wf_token_entry *entries; /* in the order added */
    uint32_t *slots;                /* positions in `entries`, from 1 */
    size_t count, capacity;
};

/* `capacity` is a power of two. The map grows past it as needed. */
struct wf_token_map wf_token_map_new(struct wf_arena *arena, size_t capacity);
/* Adds a token that is not in the map. */
void wf_token_map_add(struct wf_token_map *map, uint32_t parent, const struct wf_token *token,
                      void *value);

/* With few collisions, most searches end at their first slot. */
enum { WF_SLOTS_PER_TOKEN = 4 };

/* The token's slot, or the free one where it would go. */
static inline uint32_t *wf_token_map_slot(const struct wf_token_map *map, uint32_t parent,
                                          const struct wf_token *token) {
    const bool is_long = token->len > sizeof token->head + sizeof token->tail;
    const uint64_t rest = is_long ? wf_quick_hash(wf_token_text(token)) : token->tail;
    const uint64_t hash =
        (token->head + (rest + parent) * 0xC2B2AE3D27D4EB4FU) * 0x9E3779B97F4A7C15U;
    const size_t mask = map->capacity * WF_SLOTS_PER_TOKEN - 1;
    for (size_t i = hash >> __builtin_clzll(mask);; i = (i + 1) & mask) {
        if (!map->slots[i])
            return &map->slots[i];
        const struct wf_token_entry *entry = &map->entries[map->slots[i] - 1];
        const uint64_t difference = (entry->head ^ token->head) | (entry->tail ^ token->tail) |
                                    (entry->len ^ token->len) | (entry->parent ^ parent);
        if (!difference && (!is_long || memcmp(entry->text, token->ptr, token->len) == 0))
            return &map->slots[i];
    }
}

static inline void *wf_token_map_get(const struct wf_token_map *map, uint32_t parent,
                                     const struct wf_token *token) {
    const uint32_t slot = *wf_token_map_slot(map, parent, token);
    return slot ? map->entries[slot - 1].value : NULL;
}

#endif
