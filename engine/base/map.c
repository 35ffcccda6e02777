#include "base/map.h"

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 32;
}

uint64_t wf_quick_hash(struct wf_str bytes) {
    uint64_t hash = mix(0, bytes.len), word;
    for (; bytes.len >= sizeof word; bytes.ptr += sizeof word, bytes.len -= sizeof word) {
        memcpy(&word, bytes.ptr, sizeof word);
        hash = mix(hash, word);
    }
    word = 0;
    for (size_t i = 0; i < bytes.len; i++)
        word = word << 8 | (unsigned char)bytes.ptr[i];
    return mix(mix(hash, word), 0);
}

static struct wf_map_entry *probe(const struct wf_map *map, struct wf_str key, uint64_t hash) {
    for (size_t i = hash;; i++) {
        struct wf_map_entry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->key.ptr || (entry->hash == hash && wf_str_equal(entry->key, key)))
            return entry;
    }
}

static void grow(struct wf_map *map) {
    const struct wf_map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 16;
    map->entries = WF_NEW_ARRAY(map->arena, struct wf_map_entry, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].key.ptr)
            *probe(map, old.entries[i].key, old.entries[i].hash) = old.entries[i];
}

struct wf_map_entry *wf_map_entry(struct wf_map *map, struct wf_str key) {
    if (map->count * 4 >= map->capacity * 3)
        grow(map);
    const uint64_t hash = wf_quick_hash(key);
    struct wf_map_entry *entry = probe(map, key, hash);
    if (!entry->key.ptr) {
        entry->key = (struct wf_str){wf_strndup(map->arena, key.ptr, key.len), key.len};
        entry->hash = hash;
        map->count++;
    }
    return entry;
}

const struct wf_map_entry *wf_map_find(const struct wf_map *map, struct wf_str key) {
    if (map->count == 0)
        return NULL;
    const struct wf_map_entry *entry = probe(map, key, wf_quick_hash(key));
    return entry->key.ptr ? entry : NULL;
}

void *wf_map_get(const struct wf_map *map, const char *key) {
    const struct wf_map_entry *entry = wf_map_find(map, wf_str_of(key));
    return entry ? entry->pointer : NULL;
}

void wf_map_put(struct wf_map *map, const char *key, const void *pointer) {
    wf_map_entry(map, wf_str_of(key))->pointer = (void *)pointer;
}
