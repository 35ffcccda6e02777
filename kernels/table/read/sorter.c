#include "table/read/sorter.h"

#include "table/read/scratch.h"

#include <stdlib.h>

enum { FEW = 40, KEY_BYTES = sizeof(struct wf_record) };

/* A sorted stretch of the file, and the part of it that is in memory. */
struct run {
    uint64_t next, end; /* in records */
    struct wf_record *window, *at, *stop;
};

struct wf_sorter {
    struct wf_record *records;
    size_t count, capacity, allocated;
    struct wf_scratch file; /* runs of `capacity` records; the last may be shorter */
    struct run *heap;
    size_t heap_count, window_size;
    size_t cursor; /* when all fit in memory */
    bool sorted, failed;
    struct wf_error error;
};

static uint64_t scramble(uint64_t word) {
    word = (word ^ word >> 32) * 0xD6E8FEB86659FD93U;
    word = (word ^ word >> 32) * 0xD6E8FEB86659FD93U;
    return word ^ word >> 32;
}

/* Each step is reversible, so no earlier byte is ever forgotten. */
static void absorb(struct wf_record *record, uint64_t word) {
    const uint64_t mixed = scramble(record->high ^ word) + record->low;
    record->low = scramble(record->low + 0x9E3779B97F4A7C15U) ^ mixed;
    record->high = mixed;
}

void wf_record_hash(struct wf_record *record, struct wf_str text) {
    absorb(record, text.len);
    uint64_t word;
    for (; text.len >= sizeof word; text.ptr += sizeof word, text.len -= sizeof word) {
        memcpy(&word, text.ptr, sizeof word);
        absorb(record, word);
    }
    word = 0;
    for (size_t i = 0; i < text.len; i++)
        word = word << 8 | (unsigned char)text.ptr[i];
    absorb(record, word);
}

uint64_t wf_key_of_double(double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits >> 63 ? ~bits : bits | (uint64_t)1 << 63;
}

double wf_double_of_key(uint64_t key) {
    const uint64_t bits = key >> 63 ? key & ~((uint64_t)1 << 63) : ~key;
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

static bool precedes(const struct wf_record *a, const struct wf_record *b) {
    if (a->high != b->high)
        return a->high < b->high;
    return a->low != b->low ? a->low < b->low : a->tag < b->tag;
}

static unsigned byte_at(const struct wf_record *record, unsigned depth) {
    const uint64_t word = depth < 8 ? record->high : depth < 16 ? record->low : record->tag;
    return word >> (56 - depth % 8 * 8) & 0xFF;
}

static void insertion_sort(struct wf_record *records, size_t count) {
    for (size_t i = 1; i < count; i++) {
        const struct wf_record moved = records[i];
        size_t at = i;
        for (; at && precedes(&moved, &records[at - 1]); at--)
            records[at] = records[at - 1];
        records[at] = moved;
    }
}

/* The first byte in which any two records differ, or KEY_BYTES. */
static unsigned first_difference(const struct wf_record *records, size_t count) {
    struct wf_record differs = {0};
    for (size_t i = 1; i < count && !(differs.high >> 56); i++) {
        differs.high |= records[i].high ^ records->high;
        differs.low |= records[i].low ^ records->low;
        differs.tag |= records[i].tag ^ records->tag;
    }
    unsigned depth = 0;
    while (depth < KEY_BYTES && !byte_at(&differs, depth))
        depth++;
    return depth;
}

/* In place, and linear whatever the input. */
static void radix_sort(struct wf_record *records, size_t count) {
    if (count <= FEW) {
        insertion_sort(records, count);
        return;
    }
    const unsigned depth = first_difference(records, count);
    if (depth == KEY_BYTES)
        return;
    size_t ends[256] = {0}, next[256];
    for (size_t i = 0; i < count; i++)
        ends[byte_at(&records[i], depth)]++;
    for (size_t byte = 0, start = 0; byte < 256; byte++) {
        next[byte] = start;
        start = ends[byte] += start;
    }
    for (size_t byte = 0, start = 0; byte < 256; start = ends[byte++]) {
        while (next[byte] < ends[byte]) {
            for (size_t i = next[byte]; i < ends[byte]; i++) {
                const struct wf_record moved = records[i];
                struct wf_record *home = &records[next[byte_at(&moved, depth)]++];
                records[i] = *home;
                *home = moved;
            }
        }
        radix_sort(records + start, ends[byte] - start);
    }
}

static void release(void *object) {
    struct wf_sorter *sorter = object;
    wf_scratch_free(&sorter->file);
    free(sorter->records);
    free(sorter->heap);
}

struct wf_sorter *wf_sorter_new(struct wf_arena *arena, size_t capacity) {
    struct wf_sorter *sorter = WF_NEW(arena, struct wf_sorter);
    sorter->capacity = sorter->allocated = capacity;
    sorter->records = wf_realloc(NULL, capacity, sizeof *sorter->records); /* untouched till used */
    wf_arena_defer(arena, release, sorter);
    return sorter;
}

static void write_run(struct wf_sorter *sorter) {
    radix_sort(sorter->records, sorter->count);
    sorter->failed = sorter->failed || !wf_scratch_write(&sorter->file, sorter->records,
                                                         sorter->count * KEY_BYTES, &sorter->error);
    sorter->count = 0;
}

void wf_sorter_add(struct wf_sorter *sorter, struct wf_record record) {
    if (sorter->count == sorter->capacity)
        write_run(sorter);
    sorter->records[sorter->count++] = record;
}

static bool refill(struct wf_sorter *sorter, struct run *run) {
    const uint64_t left = run->end - run->next;
    const size_t count = left < sorter->window_size ? left : sorter->window_size;
    sorter->failed =
        sorter->failed || !wf_scratch_read(&sorter->file, run->next * KEY_BYTES, run->window,
                                           count * KEY_BYTES, &sorter->error);
    run->next += count;
    run->at = run->window;
    run->stop = run->window + count;
    return count > 0;
}

static void sift_down(struct wf_sorter *sorter, size_t at) {
    struct run *heap = sorter->heap;
    const struct run moved = heap[at];
    for (size_t child; (child = at * 2 + 1) < sorter->heap_count; at = child) {
        child += child + 1 < sorter->heap_count && precedes(heap[child + 1].at, heap[child].at);
        if (!precedes(heap[child].at, moved.at))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

static void start_merge(struct wf_sorter *sorter) {
    const uint64_t total = sorter->file.written / KEY_BYTES;
    const size_t runs = (total + sorter->capacity - 1) / sorter->capacity;
    if (sorter->allocated < runs) {
        sorter->allocated = runs;
        sorter->records = wf_realloc(sorter->records, runs, sizeof *sorter->records);
    }
    sorter->window_size = sorter->allocated / runs;
    sorter->heap = wf_realloc(sorter->heap, runs, sizeof *sorter->heap);
    sorter->heap_count = runs;
    for (size_t i = runs; i-- > 0;) {
        sorter->heap[i] = (struct run){.next = i * sorter->capacity,
                                       .end = i == runs - 1 ? total : (i + 1) * sorter->capacity,
                                       .window = sorter->records + i * sorter->window_size};
        refill(sorter, &sorter->heap[i]);
        sift_down(sorter, i);
    }
}

void wf_sorter_rewind(struct wf_sorter *sorter) {
    if (!sorter->sorted && sorter->file.written)
        write_run(sorter);
    else if (!sorter->sorted)
        radix_sort(sorter->records, sorter->count);
    sorter->sorted = true;
    sorter->cursor = 0;
    if (sorter->file.written && !sorter->failed)
        start_merge(sorter);
}

bool wf_sorter_next(struct wf_sorter *sorter, struct wf_record *record) {
    if (sorter->cursor < sorter->count) {
        *record = sorter->records[sorter->cursor++];
        return true;
    }
    if (sorter->heap_count == 0 || sorter->failed)
        return false;
    struct run *least = sorter->heap;
    *record = *least->at++;
    if (least->at == least->stop && !refill(sorter, least))
        *least = sorter->heap[--sorter->heap_count];
    sift_down(sorter, 0);
    return true;
}

bool wf_sorter_check(const struct wf_sorter *sorter, struct wf_error *err) {
    if (sorter->failed)
        *err = sorter->error;
    return !sorter->failed;
}
