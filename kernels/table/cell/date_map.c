#include "table/cell/date_map.h"

static void find_by_hash(const struct wf_date_cache *cache, const struct wf_str *texts,
                         size_t count, int32_t *numbers) {
    for (size_t i = 0; i < count; i++)
        numbers[i] = wf_date_cache_find(cache, texts[i]);
}

#ifdef __x86_64__
#include <immintrin.h>

#define BMI2 __attribute__((target("bmi,bmi2,popcnt")))

BMI2 static inline size_t place_of(struct wf_cached_date key, uint64_t head_varies,
                                   uint64_t tail_varies) {
    return _pext_u64(key.head, head_varies) << _mm_popcnt_u64(tail_varies) |
           _pext_u64(key.tail, tail_varies);
}

/* The bits of a tail that its head does not hold too. */
static uint64_t own_tail_bits(size_t length) {
    return length == 8 ? 0 : UINT64_MAX << 8 * (16 - length);
}

BMI2 static void take_new_entries(struct wf_date_map *map, const struct wf_date_cache *cache) {
    const struct wf_cached_date *const first = &cache->entries[1];
    uint64_t head_varies = map->head_varies, tail_varies = map->tail_varies;
    for (size_t i = map->taken + 1; i <= cache->count; i++) {
        map->is_given_up |= cache->entries[i].length != first->length;
        head_varies |= cache->entries[i].head ^ first->head;
        tail_varies |= (cache->entries[i].tail ^ first->tail) & own_tail_bits(first->length);
    }
    map->is_given_up |=
        _mm_popcnt_u64(head_varies) + _mm_popcnt_u64(tail_varies) > WF_DATE_MAP_BITS;
    if (map->is_given_up)
        return;
    if (head_varies != map->head_varies || tail_varies != map->tail_varies)
        for (; map->taken; map->taken--)
            map->numbers[map->places[map->taken]] = 0;
    map->head_varies = head_varies;
    map->tail_varies = tail_varies;
    while (map->taken < cache->count) {
        const struct wf_cached_date *entry = &cache->entries[++map->taken];
        map->places[map->taken] = (uint32_t)place_of(*entry, head_varies, tail_varies);
        map->numbers[map->places[map->taken]] = (uint32_t)(entry->number ^ WF_UNKNOWN_DATE);
    }
}

BMI2 static void find_by_bits(const struct wf_date_map *map, struct wf_cached_date first,
                              const struct wf_str *texts, size_t count, int32_t *numbers) {
    const uint64_t head_varies = map->head_varies, tail_varies = map->tail_varies;
    const uint64_t head_stays = ~head_varies,
                   tail_stays = own_tail_bits(first.length) & ~tail_varies;
    const size_t length = first.length;
    for (const struct wf_str *text = texts; text < texts + count; text++, numbers++) {
        *numbers = WF_UNKNOWN_DATE;
        if (text->len != length)
            continue;
        const struct wf_cached_date key = wf_date_cache_key((struct wf_str){text->ptr, length});
        const size_t place = place_of(key, head_varies, tail_varies);
        if (!((key.head ^ first.head) & head_stays) && !((key.tail ^ first.tail) & tail_stays))
            *numbers = (int32_t)map->numbers[place] ^ WF_UNKNOWN_DATE;
    }
}
#endif

void wf_date_map_find(struct wf_date_map *map, const struct wf_date_cache *cache,
                      const struct wf_str *texts, size_t count, int32_t *numbers) {
#ifdef __x86_64__
    if (!map->is_given_up && map->taken < cache->count)
        take_new_entries(map, cache);
    if (!map->is_given_up && map->taken) {
        find_by_bits(map, cache->entries[1], texts, count, numbers);
        return;
    }
#else
    (void)map;
#endif
    find_by_hash(cache, texts, count, numbers);
}
