/* A hash map from bytes to pointers or numbers. The table and its copies of the keys live in an
 * arena; what the pointers point to stays the caller's. Nothing is ever removed, and the order of
 * the entries means nothing. */
#ifndef WF_BASE_MAP_H
#define WF_BASE_MAP_H

#include "base/text.h"

struct wf_map_entry {
    struct wf_str key; /* a NUL-terminated copy; `ptr` is NULL in a free entry */
    uint64_t hash;
    union {
        void *pointer;
        int64_t number;
    };
};

/* Starts as {.arena = arena}. To visit it, walk `entries` up to `capacity`. */
struct wf_map {
    struct wf_arena *arena;
    struct wf_map_entry *entries;
    size_t count, capacity;
};

/* The entry of `key`, added with a zero value if it is new. Valid until the next addition. */
WF_NONNULL_RESULT struct wf_map_entry *wf_map_entry(struct wf_map *map, struct wf_str key);
const struct wf_map_entry *wf_map_find(const struct wf_map *map, struct wf_str key);

void *wf_map_get(const struct wf_map *map, const char *key);
void wf_map_put(struct wf_map *map, const char *key, const void *pointer);

/* Fast, and not for anything that is stored. */
uint64_t wf_quick_hash(struct wf_str bytes);

#endif
