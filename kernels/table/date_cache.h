/* Millions of rows share a few thousand dates. This remembers a number for each short spelling, so
 * that it is parsed once. Ready for use when zeroed. */
#ifndef WF_TABLE_DATE_CACHE_H
#define WF_TABLE_DATE_CACHE_H

#include "base/text.h"

enum { WF_DATE_CACHE_BITS = 13, WF_DATE_CACHE_SIZE = 1 << WF_DATE_CACHE_BITS };

struct wf_cached_date {
    uint64_t head, tail; /* its first and last 8 bytes */
    uint32_t length;     /* 0 in a free entry */
    int32_t number;
};

struct wf_date_cache {
    size_t count;
    struct wf_cached_date entries[WF_DATE_CACHE_SIZE];
};

static inline bool wf_date_is_cacheable(struct wf_str text) { return text.len - 8 <= 8; }

static inline struct wf_cached_date wf_date_cache_key(struct wf_str text) {
    struct wf_cached_date key = {.length = (uint32_t)text.len};
    memcpy(&key.head, text.ptr, sizeof key.head);
    memcpy(&key.tail, text.ptr + text.len - sizeof key.tail, sizeof key.tail);
    return key;
}

/* The entry of a cacheable `text`, or the free one where it would go. */
static inline struct wf_cached_date *wf_date_cache_find(struct wf_date_cache *cache,
                                                        struct wf_str text) {
    const struct wf_cached_date key = wf_date_cache_key(text);
    uint64_t hash = key.head * 0x9E3779B97F4A7C15U + key.tail;
    hash = (hash ^ hash >> 32) * 0xD6E8FEB86659FD93U;
    for (size_t at = hash >> (64 - WF_DATE_CACHE_BITS);; at = (at + 1) % WF_DATE_CACHE_SIZE) {
        struct wf_cached_date *entry = &cache->entries[at];
        if ((entry->head == key.head && entry->tail == key.tail && entry->length == key.length) ||
            !entry->length)
            return entry;
    }
}

/* Does nothing once the cache is half full. */
static inline void wf_date_cache_put(struct wf_date_cache *cache, struct wf_str text,
                                     int32_t number) {
    if (!wf_date_is_cacheable(text) || cache->count == WF_DATE_CACHE_SIZE / 2)
        return;
    struct wf_cached_date *entry = wf_date_cache_find(cache, text);
    cache->count += !entry->length;
    *entry = wf_date_cache_key(text);
    entry->number = number;
}

#endif
