#include "table/sql/runs.h"

#include <endian.h>
#include <stdlib.h>

enum { WORD = 8, FEW = 20, DEEPEST = 64, WINDOW_BYTES = 64 << 10, KEPT_IN_MEMORY = 256 << 10 };

/* A record, and the word of its key that the sort has reached. */
struct __attribute__((packed, aligned(4))) entry {
    uint64_t word;
    uint32_t offset;
};

struct wf_merge_entry {
    unsigned __int128 start; /* of the reader's key */
    struct wf_run_reader *reader;
};

/* Two keys differ before either ends, so what follows a key never decides. */
static inline uint64_t word_at(const char *record, size_t depth) {
    uint64_t word;
    memcpy(&word, record + sizeof(struct wf_run_head) + depth, sizeof word);
    return be64toh(word);
}

static inline bool precedes(const char *a, const char *b, size_t depth) {
    while (word_at(a, depth) == word_at(b, depth))
        depth += WORD;
    return word_at(a, depth) < word_at(b, depth);
}

static void insertion_sort(const char *bytes, struct entry *entries, size_t count, size_t depth) {
    for (size_t i = 1; i < count; i++) {
        const struct entry moved = entries[i];
        size_t at = i;
        for (; at &&
               (moved.word != entries[at - 1].word
                    ? moved.word < entries[at - 1].word
                    : precedes(bytes + moved.offset, bytes + entries[at - 1].offset, depth + WORD));
             at--)
            entries[at] = entries[at - 1];
        entries[at] = moved;
    }
}

static int compare_entries(const void *left, const void *right, void *bytes) {
    const struct entry *a = left, *b = right;
    if (a->offset == b->offset)
        return 0;
    return precedes((char *)bytes + a->offset, (char *)bytes + b->offset, 0) ? -1 : 1;
}

/* By the first 8 bits in which the words differ. Rows that came in order stay so. */
static void radix_sort(char *bytes, struct entry *entries, struct entry *spare, size_t count,
                       size_t depth, int level) {
    if (count <= FEW) {
        insertion_sort(bytes, entries, count, depth);
        return;
    }
    if (level == DEEPEST) {
        qsort_r(entries, count, sizeof *entries, compare_entries, bytes);
        return;
    }
    uint64_t differs = 0;
    for (;; depth += WORD) {
        bool is_sorted = true;
        for (size_t i = 1; i < count; i++) {
            differs |= entries[i].word ^ entries->word;
            is_sorted &= entries[i - 1].word < entries[i].word;
        }
        if (is_sorted)
            return;
        if (differs)
            break;
        for (size_t i = 0; i < count; i++)
            entries[i].word = word_at(bytes + entries[i].offset, depth + WORD);
    }
    const int zeros = __builtin_clzll(differs), shift = zeros < 56 ? 56 - zeros : 0;
    uint32_t next[256] = {0};
    for (size_t i = 0; i < count; i++)
        next[entries[i].word >> shift & 0xFF]++;
    for (uint32_t digit = 0, start = 0; digit < 256; digit++) {
        start += next[digit];
        next[digit] = start - next[digit];
    }
    for (size_t i = 0; i < count; i++)
        spare[next[entries[i].word >> shift & 0xFF]++] = entries[i];
    memcpy(entries, spare, count * sizeof *entries);
    for (uint32_t digit = 0, start = 0; digit < 256; start = next[digit++])
        if (next[digit] - start > 1)
            radix_sort(bytes, entries + start, spare, next[digit] - start, depth, level + 1);
}

size_t wf_runs_bytes(const struct wf_runs *runs) {
    return runs->unsorted.length + 2 * runs->count * sizeof(struct entry);
}

bool wf_runs_cut(struct wf_runs *runs, struct wf_error *err) {
    enum { AHEAD = 16 };
    const size_t count = runs->count;
    if (!count)
        return true;
    /* The entries follow the records, in memory that the next run uses again. */
    const size_t length = runs->unsorted.length, start = (length / WORD + 3) * WORD;
    wf_buf_reserve(&runs->unsorted, start - length + 2 * count * sizeof(struct entry));
    char *const bytes = runs->unsorted.data;
    struct entry *const entries = (struct entry *)(void *)(bytes + start);
    memset(bytes + length, 0, start - length);
    for (uint32_t i = 0, offset = 0; i < count; i++, offset += wf_run_head(bytes + offset).size)
        entries[i] = (struct entry){word_at(bytes + offset, 0), offset};
    radix_sort(bytes, entries, entries + count, count, 0, 0);
    bool done = true;
    for (size_t i = 0; done && i < count; i++) {
        const char *record = bytes + entries[i].offset;
        const char *coming = bytes + entries[i + AHEAD < count ? i + AHEAD : i].offset;
        __builtin_prefetch(coming);
        __builtin_prefetch(coming + 48);
        wf_buf_add(&runs->file.pending, record, wf_run_head(record).size);
        done = runs->file.pending.length <= KEPT_IN_MEMORY || wf_scratch_spill(&runs->file, 0, err);
    }
    const uint64_t end = wf_scratch_size(&runs->file);
    wf_buf_add(&runs->ends, &end, sizeof end);
    runs->unsorted.length = runs->count = 0;
    return done;
}

void wf_runs_free(struct wf_runs *runs) {
    wf_buf_free(&runs->unsorted);
    wf_buf_free(&runs->ends);
    wf_scratch_free(&runs->file);
}

/* Moves to the record at this offset of the window, and reads on if it is not all there. */
static bool move_to(struct wf_run_reader *reader, size_t offset, struct wf_error *err) {
    struct wf_buf *window = &reader->window;
    for (size_t left; (left = window->length - offset) < sizeof(struct wf_run_head) ||
                      left < wf_run_head(window->data + offset).size;
         offset = 0) {
        reader->record = NULL;
        if (reader->next == reader->end)
            return true;
        if (left)
            memmove(window->data, window->data + offset, left);
        window->length = left;
        const uint64_t unread = reader->end - reader->next;
        const size_t wanted = unread < WINDOW_BYTES + left ? unread : WINDOW_BYTES + left;
        char *end = wf_buf_reserve(window, wanted + 2 * WORD);
        if (!wf_scratch_read(reader->file, reader->next, end, wanted, err))
            return false;
        memset(end + wanted, 0, 2 * WORD);
        reader->next += wanted;
        window->length += wanted;
    }
    reader->record = window->data + offset;
    return true;
}

bool wf_run_start(struct wf_run_reader *reader, const struct wf_scratch *file, uint64_t from,
                  uint64_t to, struct wf_error *err) {
    reader->file = file;
    reader->next = from;
    reader->end = to;
    reader->window.length = 0;
    return move_to(reader, 0, err);
}

bool wf_run_advance(struct wf_run_reader *reader, struct wf_error *err) {
    const size_t offset = (size_t)(reader->record - reader->window.data);
    return move_to(reader, offset + wf_run_head(reader->record).size, err);
}

static inline struct wf_merge_entry entry_of(struct wf_run_reader *reader) {
    return (struct wf_merge_entry){(unsigned __int128)word_at(reader->record, 0) << 64 |
                                       word_at(reader->record, WORD),
                                   reader};
}

static inline bool is_before(const struct wf_merge_entry *a, const struct wf_merge_entry *b) {
    return a->start != b->start ? a->start < b->start
                                : precedes(a->reader->record, b->reader->record, 2 * WORD);
}

static inline void sift_down(struct wf_merge *merge, size_t at, struct wf_merge_entry moved) {
    struct wf_merge_entry *heap = merge->heap;
    for (size_t child; (child = at * 2 + 1) < merge->heap_count; at = child) {
        child += child + 1 < merge->heap_count && is_before(&heap[child + 1], &heap[child]);
        if (!is_before(&heap[child], &moved))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

bool wf_merge_start(struct wf_merge *merge, const struct wf_runs *all, size_t count,
                    struct wf_error *err) {
    wf_merge_free(merge);
    for (size_t i = 0; i < count; i++)
        merge->reader_count += all[i].ends.length / sizeof(uint64_t);
    merge->readers = wf_calloc(merge->reader_count + 1, sizeof *merge->readers);
    merge->heap = wf_calloc(merge->reader_count + 1, sizeof *merge->heap);
    for (const struct wf_runs *runs = all; runs < all + count; runs++) {
        uint64_t from = 0, to;
        for (size_t at = 0; at < runs->ends.length; at += sizeof to, from = to) {
            struct wf_run_reader *reader = &merge->readers[merge->heap_count];
            memcpy(&to, runs->ends.data + at, sizeof to);
            if (!wf_run_start(reader, &runs->file, from, to, err))
                return false;
            if (reader->record)
                merge->heap[merge->heap_count++] = entry_of(reader);
        }
    }
    for (size_t i = merge->heap_count; i-- > 0;)
        sift_down(merge, i, merge->heap[i]);
    merge->record = merge->heap_count ? merge->heap->reader->record : NULL;
    return true;
}

bool wf_merge_advance(struct wf_merge *merge, struct wf_error *err) {
    struct wf_run_reader *reader = merge->heap->reader;
    if (!wf_run_advance(reader, err))
        return false;
    sift_down(merge, 0, reader->record ? entry_of(reader) : merge->heap[--merge->heap_count]);
    merge->record = merge->heap_count ? merge->heap->reader->record : NULL;
    return true;
}

void wf_merge_free(struct wf_merge *merge) {
    for (size_t i = 0; i < merge->reader_count; i++)
        wf_buf_free(&merge->readers[i].window);
    free(merge->readers);
    free(merge->heap);
    *merge = (struct wf_merge){0};
}
