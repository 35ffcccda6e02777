/* An entry is its record, then its key: a head, and each cell after its length, filled up with
 * zeros to whole words. */
#include "table/read/keyed.h"

#include <stdlib.h>

enum { WORD = 8, LONG_CELL = 255, FIRST_PLACES = 1024, CACHED_PLACES = 1 << 14 };

struct head {
    uint32_t size; /* of the whole key */
    int32_t tag;
};

void wf_pick_all(struct wf_picks *picks, const struct wf_row *rows, size_t count) {
    picks->rows = rows;
    picks->count = count;
    for (size_t i = 0; i < WF_BATCH_ROWS; i++)
        picks->at[i] = (uint8_t)i;
}

static inline uint64_t word_at(const char *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

static inline struct head head_of(const char *key) {
    struct head head;
    memcpy(&head, key, sizeof head);
    return head;
}

static inline uint32_t hash_of(const char *key) {
    uint64_t hash = 0;
    const char *const end = key + head_of(key).size;
    do {
        const unsigned __int128 mixed =
            (unsigned __int128)(hash ^ word_at(key) ^ 0xD6E8FEB86659FD93U) * 0x9E3779B97F4A7C15U;
        hash = (uint64_t)mixed ^ (uint64_t)(mixed >> 64);
    } while ((key += WORD) < end);
    return (uint32_t)(hash ^ hash >> 32);
}

static inline bool same_key(const char *a, const char *b) {
    for (const char *const end = a + head_of(a).size; a < end; a += WORD, b += WORD)
        if (word_at(a) != word_at(b))
            return false;
    return true;
}

static void make_places(struct wf_keyed *table) {
    const size_t count = table->place_count ? 2 * table->place_count : FIRST_PLACES;
    uint64_t *places = wf_calloc(count, sizeof *places);
    for (size_t i = 0; i < table->place_count; i++) {
        if (!table->places[i])
            continue;
        size_t at = table->places[i] >> 32 & (count - 1);
        while (places[at])
            at = (at + 1) & (count - 1);
        places[at] = table->places[i];
    }
    free(table->places);
    table->places = places;
    table->place_count = count;
}

/* A place holds the offset of an entry's key, which is never zero. */
static void find_keys(struct wf_keyed *table, const char *const *keys, size_t count,
                      size_t key_bytes, void **records) {
    if ((table->count + count) * 2 > table->place_count)
        make_places(table);
    wf_buf_reserve(&table->entries, count * table->record_size + key_bytes + WORD);
    char *const entries = table->entries.data;
    uint64_t *const places = table->places;
    const size_t mask = table->place_count - 1, record_size = table->record_size;
    uint32_t hashes[WF_BATCH_ROWS];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = hash_of(keys[i]);
        __builtin_prefetch(&places[hashes[i] & mask]);
    }
    for (size_t i = 0; mask >= CACHED_PLACES && i < count; i++) {
        const uint64_t home = places[hashes[i] & mask], next = places[(hashes[i] + 1) & mask];
        const uint32_t offset = (uint32_t)(next >> 32 == hashes[i] ? next : home);
        __builtin_prefetch(entries + (offset ? offset - record_size : 0));
        __builtin_prefetch(entries + offset);
        __builtin_prefetch(entries + offset + head_of(keys[i]).size - 1);
    }
    for (size_t i = 0; i < count; i++) {
        size_t at = hashes[i] & mask;
        while (places[at] && (places[at] >> 32 != hashes[i] ||
                              !same_key(keys[i], entries + (uint32_t)places[at])))
            at = (at + 1) & mask;
        if (!places[at]) {
            const size_t offset = table->entries.length + record_size;
            memset(entries + table->entries.length, 0, record_size);
            memcpy(entries + offset, keys[i], head_of(keys[i]).size);
            table->entries.length = offset + head_of(keys[i]).size;
            table->count++;
            places[at] = (uint64_t)hashes[i] << 32 | offset;
        }
        records[i] = entries + (uint32_t)places[at] - record_size;
    }
}

static inline char *put_cell(char *at, struct wf_str cell) {
    if (cell.len >= LONG_CELL) {
        const uint32_t length = (uint32_t)cell.len;
        *at = (char)LONG_CELL;
        return mempcpy(mempcpy(at + 1, &length, sizeof length), cell.ptr, cell.len);
    }
    *at++ = (char)cell.len;
    memcpy(at, cell.ptr, WORD);
    const size_t second = cell.len > WORD ? WORD : 0; /* with no branch on a usual length */
    memcpy(at + second, cell.ptr + second, WORD);
    for (size_t done = 2 * WORD; done < cell.len; done += WORD)
        memcpy(at + done, cell.ptr + done, WORD);
    return at + cell.len;
}

void wf_keyed_find(struct wf_keyed *table, const struct wf_picks *picks, struct wf_columns columns,
                   const int32_t *tags, void **records) {
    const size_t count = picks->count;
    size_t room = count * (3 + columns.count) * WORD;
    for (size_t c = 0; c < columns.count; c++)
        for (size_t i = 0; i < count; i++)
            room += picks->rows[picks->at[i]].cells[columns.items[c]].len;
    char *const start = wf_buf_reserve(&table->keys, room), *key = start;
    const char *keys[WF_BATCH_ROWS];
    for (size_t i = 0; i < count; i++) {
        const struct wf_str *const cells = picks->rows[picks->at[i]].cells;
        char *end = key + sizeof(struct head);
        for (size_t c = 0; c < columns.count; c++)
            end = put_cell(end, cells[columns.items[c]]);
        memset(end, 0, WORD);
        const struct head head = {(uint32_t)(end - key + WORD - 1) / WORD * WORD,
                                  tags ? tags[i] : 0};
        keys[i] = memcpy(key, &head, sizeof head);
        key += head.size;
    }
    find_keys(table, keys, count, (size_t)(key - start), records);
}

void wf_keyed_find_like(struct wf_keyed *table, void *const *others, size_t count, void **records) {
    const char *keys[WF_BATCH_ROWS] = {0};
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        keys[i] = (const char *)others[i] + table->record_size;
        bytes += head_of(keys[i]).size;
    }
    find_keys(table, keys, count, bytes, records);
}

void *wf_keyed_next(const struct wf_keyed *table, const void *record) {
    const char *key = record ? (const char *)record + table->record_size : NULL;
    const size_t offset = key ? (size_t)(key - table->entries.data) + head_of(key).size : 0;
    return offset < table->entries.length ? table->entries.data + offset : NULL;
}

int32_t wf_keyed_tag(const struct wf_keyed *table, const void *record) {
    return head_of((const char *)record + table->record_size).tag;
}

void wf_keyed_cells(const struct wf_keyed *table, const void *record, struct wf_columns columns,
                    struct wf_str *cells) {
    const char *at = (const char *)record + table->record_size + sizeof(struct head);
    for (size_t c = 0; c < columns.count; c++) {
        uint32_t length = (unsigned char)*at++;
        if (length == LONG_CELL) {
            memcpy(&length, at, sizeof length);
            at += sizeof length;
        }
        cells[columns.items[c]] = (struct wf_str){at, length};
        at += length;
    }
}

size_t wf_keyed_bytes(const struct wf_keyed *table) {
    return table->entries.length + table->place_count * sizeof *table->places;
}

void wf_keyed_clear(struct wf_keyed *table) {
    if (table->places)
        memset(table->places, 0, table->place_count * sizeof *table->places);
    table->count = table->entries.length = 0;
}

void wf_keyed_free(struct wf_keyed *table) {
    wf_buf_free(&table->entries);
    wf_buf_free(&table->keys);
    free(table->places);
    *table = (struct wf_keyed){.record_size = table->record_size};
}
