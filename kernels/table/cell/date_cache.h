/* Millions of rows share a few thousand dates. This remembers a number for each short spelling, so
 * that it is parsed once. A timestamp is remembered without its time, as "2026-03-01T". Ready for
 * use when zeroed. */
#ifndef WF_TABLE_CELL_DATE_CACHE_H
#define WF_TABLE_CELL_DATE_CACHE_H

#include "base/text.h"

enum { WF_CACHED_DATES = 4096, WF_DATE_PLACE_BITS = 13, WF_UNKNOWN_DATE = INT32_MIN };

struct wf_cached_date {
    uint64_t head, tail; /* its first and last 8 bytes */
    uint32_t length;
    int32_t number;
};

/* The entries lie side by side, so that those in use stay in the processor's nearest cache. */
struct wf_date_cache {
    uint16_t count;
    bool has_times;                           /* some entry was a timestamp */
    uint16_t places[1 << WF_DATE_PLACE_BITS]; /* by hash: a position in `entries`, or 0 */
    struct wf_cached_date entries[1 + WF_CACHED_DATES];
};

static inline bool wf_date_is_cacheable(struct wf_str text) { return text.len - 8 <= 8; }

static inline struct wf_cached_date wf_date_cache_key(struct wf_str text) {
    struct wf_cached_date key = {.length = (uint32_t)text.len};
    memcpy(&key.head, text.ptr, sizeof key.head);
    memcpy(&key.tail, text.ptr + text.len - sizeof key.tail, sizeof key.tail);
    return key;
}

static inline size_t wf_date_cache_home(struct wf_cached_date key) {
    const uint64_t mixed =
        key.head * 0x9E3779B97F4A7C15U + __builtin_bswap64(key.tail) * 0xD6E8FEB86659FD93U;
    return mixed >> (64 - WF_DATE_PLACE_BITS);
}

/* Takes the time off each text that ends in a valid one, in a usual spelling. */
void wf_date_cache_cut_times(struct wf_str *texts, size_t count);

/* Finds a timestamp only once its time is cut off. */
static inline int32_t wf_date_cache_find(const struct wf_date_cache *cache, struct wf_str text) {
    if (!wf_date_is_cacheable(text))
        return WF_UNKNOWN_DATE;
    const struct wf_cached_date key = wf_date_cache_key(text);
    for (size_t at = wf_date_cache_home(key);; at = (at + 1) % WF_COUNT(cache->places)) {
        const struct wf_cached_date *entry = &cache->entries[cache->places[at]];
        if (__builtin_expect(entry->head == key.head && entry->tail == key.tail &&
                                 entry->length == key.length,
                             1))
            return entry->number;
        if (!entry->length)
            return WF_UNKNOWN_DATE;
    }
}

/* For a readable date that it does not hold. Does nothing once the cache is full. */
void wf_date_cache_put(struct wf_date_cache *cache, struct wf_str text, int32_t number);

#endif
