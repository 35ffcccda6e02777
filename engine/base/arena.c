#include "base/arena.h"

#include "base/memory.h"

#include <sanitizer/asan_interface.h>
#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { FIRST_CHUNK_BYTES = 2048, LARGEST_CHUNK_BYTES = 256 * 1024, PAGE_BYTES = 4096 };

/* A value is shorter than its struct, all of which the compiler may take to be readable. */
enum { TAIL_BYTES = 16 };

/* Left poisoned after each object, so that the sanitizer sees an overrun. */
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
enum { GAP_BYTES = 8 };
#else
enum { GAP_BYTES = 0 };
#endif

struct cleanup {
    struct cleanup *next;
    void (*run)(void *object);
    void *object;
};

struct wf_arena_chunk {
    struct wf_arena_chunk *next;
    struct cleanup *cleanups;
    struct wf_memory *charged_to;
    size_t used, capacity;
    alignas(max_align_t) char bytes[];
};

static _Noreturn void out_of_memory(void) {
    fputs("wfrun: out of memory\n", stderr);
    abort();
}

static size_t total_bytes(size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        out_of_memory();
    return bytes ? bytes : 1;
}

void *wf_calloc(size_t count, size_t size) {
    void *memory = calloc(1, total_bytes(count, size));
    if (!memory)
        out_of_memory();
    return memory;
}

void *wf_realloc(void *memory, size_t count, size_t size) {
    void *moved = realloc(memory, total_bytes(count, size));
    if (!moved)
        out_of_memory();
    return moved;
}

/* One call for all of its pages costs about half of a fault for each. It is only advice. */
static void prefault(struct wf_arena_chunk *chunk) {
#ifdef MADV_POPULATE_WRITE
    char *page = (char *)chunk - (uintptr_t)chunk % PAGE_BYTES;
    madvise(page, chunk->capacity, MADV_POPULATE_WRITE);
#else
    (void)chunk;
#endif
}

/* A large object goes behind the current chunk, whose free room is still of use. */
static void link_chunk(struct wf_arena *arena, struct wf_arena_chunk *chunk, size_t capacity,
                       bool behind) {
    struct wf_arena_chunk **link = behind && arena->chunks ? &arena->chunks->next : &arena->chunks;
    /* Every step has a scratch arena, and threads would queue to count those few bytes. */
    const bool is_scratch = !arena->chunks && capacity <= FIRST_CHUNK_BYTES;
    *chunk = (struct wf_arena_chunk){.next = *link,
                                     .charged_to = is_scratch ? NULL : wf_memory_current(),
                                     .used = capacity,
                                     .capacity = capacity};
    *link = chunk;
    arena->bytes += capacity;
    wf_memory_charge(chunk->charged_to, capacity);
}

/* Not inlined, so that the usual path of `place` saves no registers. */
static __attribute__((noinline)) struct wf_arena_chunk *add_chunk(struct wf_arena *arena,
                                                                  size_t bytes) {
    size_t capacity = arena->chunks ? arena->chunks->capacity * 2 : FIRST_CHUNK_BYTES;
    if (capacity > LARGEST_CHUNK_BYTES)
        capacity = LARGEST_CHUNK_BYTES;
    const bool oversized = bytes > capacity / 2;
    if (oversized)
        capacity = bytes;
    struct wf_arena_chunk *chunk = wf_realloc(NULL, 1, sizeof *chunk + capacity + TAIL_BYTES);
    link_chunk(arena, chunk, capacity, oversized);
    if (!oversized && capacity >= LARGEST_CHUNK_BYTES / 4)
        prefault(chunk);
    ASAN_POISON_MEMORY_REGION(chunk->bytes, capacity + TAIL_BYTES);
    return chunk;
}

static inline void *place(struct wf_arena *arena, size_t bytes, size_t alignment) {
    struct wf_arena_chunk *chunk = arena->chunks;
    size_t start = chunk ? (chunk->used + alignment - 1) & ~(alignment - 1) : 0;
    if (!chunk || start + bytes > chunk->capacity) {
        chunk = add_chunk(arena, bytes);
        start = 0;
    }
    void *memory = chunk->bytes + start;
    chunk->used = start + bytes + GAP_BYTES;
    ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
    return memory;
}

void *wf_arena_reserve(struct wf_arena *arena, size_t bytes) {
    return place(arena, bytes, alignof(void *));
}

/* A type's alignment divides its size, so only a multiple of 16 bytes can need that much. */
static void *place_array(struct wf_arena *arena, size_t count, size_t size) {
    return place(arena, total_bytes(count, size),
                 size % alignof(max_align_t) ? alignof(void *) : alignof(max_align_t));
}

void *wf_arena_alloc(struct wf_arena *arena, size_t count, size_t size) {
    return memset(place_array(arena, count, size), 0, total_bytes(count, size));
}

void *wf_arena_double(struct wf_arena *arena, const void *items, size_t count, size_t size) {
    void *larger = place_array(arena, count ? count * 2 : 2, size);
    return count ? memcpy(larger, items, count * size) : larger;
}

void *wf_arena_take(struct wf_arena *arena, void *block, size_t bytes) {
    struct wf_arena_chunk *chunk = wf_realloc(block, 1, sizeof *chunk + bytes);
    memmove(chunk->bytes, chunk, bytes);
    link_chunk(arena, chunk, bytes, true);
    return chunk->bytes;
}

void wf_arena_adopt(struct wf_arena *arena, struct wf_arena *other) {
    struct wf_arena_chunk **end = &other->chunks;
    for (; *end; end = &(*end)->next)
        if (!(*end)->charged_to) {
            (*end)->charged_to = wf_memory_current();
            wf_memory_charge((*end)->charged_to, (*end)->capacity);
        }
    struct wf_arena_chunk **link = arena->chunks ? &arena->chunks->next : &arena->chunks;
    *end = *link;
    *link = other->chunks;
    arena->bytes += other->bytes;
    *other = (struct wf_arena){0};
}

struct wf_extent {
    size_t count;
    struct range {
        uintptr_t start, end;
    } recent, ranges[]; /* the last that was found; all, in rising order */
};

static int by_start(const void *left, const void *right) {
    const struct range *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

struct wf_extent *wf_arena_extent(struct wf_arena *arena) {
    size_t most = 1; /* the extent itself may need a chunk */
    for (const struct wf_arena_chunk *chunk = arena->chunks; chunk; chunk = chunk->next, most++)
        if (chunk->cleanups)
            return NULL;
    struct wf_extent *extent =
        wf_arena_alloc(arena, 1, sizeof *extent + most * sizeof(struct range));
    for (const struct wf_arena_chunk *chunk = arena->chunks; chunk; chunk = chunk->next)
        extent->ranges[extent->count++] =
            (struct range){(uintptr_t)chunk->bytes, (uintptr_t)chunk->bytes + chunk->capacity};
    qsort(extent->ranges, extent->count, sizeof(struct range), by_start);
    return extent;
}

static bool has_address(struct range range, const void *address) {
    return range.start <= (uintptr_t)address && (uintptr_t)address < range.end;
}

bool wf_extent_may_hold(struct wf_extent *extent, const void *address) {
    if (!extent || has_address(extent->recent, address))
        return true;
    const struct range *range = extent->ranges;
    for (size_t count = extent->count; count > 1; count -= count / 2)
        range += range[count / 2].start <= (uintptr_t)address ? count / 2 : 0;
    extent->recent = *range;
    return has_address(*range, address);
}

char *wf_strndup(struct wf_arena *arena, const char *bytes, size_t length) {
    char *copy = wf_arena_reserve(arena, total_bytes(length + 1, 1));
    if (length)
        memcpy(copy, bytes, length);
    copy[length] = '\0';
    return copy;
}

char *wf_strdup(struct wf_arena *arena, const char *text) {
    return text ? wf_strndup(arena, text, strlen(text)) : NULL;
}

char *wf_vformat(struct wf_arena *arena, const char *format, va_list args) {
    char small[256];
    va_list again;
    va_copy(again, args);
    const int length = vsnprintf(small, sizeof small, format, args);
    if (length < 0)
        out_of_memory();
    char *text = wf_arena_reserve(arena, (size_t)length + 1);
    if ((size_t)length < sizeof small)
        memcpy(text, small, (size_t)length + 1);
    else
        vsnprintf(text, (size_t)length + 1, format, again);
    va_end(again);
    return text;
}

char *wf_format(struct wf_arena *arena, const char *format, ...) {
    va_list args;
    va_start(args, format);
    char *text = wf_vformat(arena, format, args);
    va_end(args);
    return text;
}

void wf_arena_defer(struct wf_arena *arena, void (*cleanup)(void *object), void *object) {
    struct cleanup *entry = WF_NEW(arena, struct cleanup);
    *entry = (struct cleanup){arena->chunks->cleanups, cleanup, object};
    arena->chunks->cleanups = entry;
}

void wf_arena_release(struct wf_arena *arena) {
    for (const struct wf_arena_chunk *chunk = arena->chunks; chunk; chunk = chunk->next)
        for (const struct cleanup *entry = chunk->cleanups; entry; entry = entry->next)
            entry->run(entry->object);
    while (arena->chunks) {
        struct wf_arena_chunk *chunk = arena->chunks;
        arena->chunks = chunk->next;
        wf_memory_refund(chunk->charged_to, chunk->capacity);
        free(chunk);
    }
    arena->bytes = 0;
}
