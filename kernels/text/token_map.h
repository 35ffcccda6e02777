/* A map from a token, and the phrase before it, to a pointer. It is searched for every word of
 * every text, so unlike wf_map it finds most words by comparing one integer. */
#ifndef WF_TEXT_TOKEN_MAP_H
#define WF_TEXT_TOKEN_MAP_H

#include "base/map.h"
#include "text/words.h"

struct wf_token_entry {
    uint64_t head;
    const char *text; /* a NUL-terminated copy; NULL in a free entry */
    uint32_t len, parent;
    void *value;
};

/* To visit it, walk `entries` up to `capacity`. */
struct wf_token_map {
    struct wf_arena *arena;
    struct wf_token_entry *entries;
    size_t count, capacity;
};

/* `capacity` is a power of two. The map grows past it as needed. */
struct wf_token_map wf_token_map_new(struct wf_arena *arena, size_t capacity);
/* Adds a token that is not in the map. The entry is valid until the next addition. */
struct wf_token_entry *wf_token_map_add(struct wf_token_map *map, uint32_t parent,
                                        const struct wf_token *token, void *value);

/* The token's entry, or the free one where it would go, whose value is NULL. */
static inline struct wf_token_entry *
wf_token_map_find(const struct wf_token_map *map, uint32_t parent, const struct wf_token *token) {
    const bool is_long = token->len > sizeof token->head;
    const uint64_t key = is_long ? wf_quick_hash(wf_token_text(token)) : token->head;
    const uint64_t mixed = (key ^ (uint64_t)parent << 29) * 0x9E3779B97F4A7C15U;
    for (size_t i = mixed >> __builtin_clzll(map->capacity - 1);; i++) {
        struct wf_token_entry *entry = &map->entries[i & (map->capacity - 1)];
        const bool same =
            (entry->head == token->head) & (entry->len == token->len) & (entry->parent == parent);
        if (!entry->text ||
            (same && (!is_long || memcmp(entry->text, token->ptr, token->len) == 0)))
            return entry;
    }
}

#endif
