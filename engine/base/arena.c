#include "base/arena.h"

#include <sanitizer/asan_interface.h>
#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { FIRST_CHUNK_BYTES = 2048, LARGEST_CHUNK_BYTES = 256 * 1024, PAGE_BYTES = 4096 };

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

/* Not inlined, so that the usual path of wf_arena_reserve saves no registers. */
static __attribute__((noinline)) struct wf_arena_chunk *add_chunk(struct wf_arena *arena,
                                                                  size_t bytes) {
    struct wf_arena_chunk *current = arena->chunks;
    size_t capacity = current ? current->capacity * 2 : FIRST_CHUNK_BYTES;
    if (capacity > LARGEST_CHUNK_BYTES)
        capacity = LARGEST_CHUNK_BYTES;
    const bool oversized = bytes > capacity / 2;
    if (oversized)
        capacity = bytes;
    struct wf_arena_chunk *chunk = wf_realloc(NULL, 1, sizeof *chunk + capacity);
    *chunk = (struct wf_arena_chunk){.capacity = capacity};
    if (!oversized && capacity >= LARGEST_CHUNK_BYTES / 4)
        prefault(chunk);
    ASAN_POISON_MEMORY_REGION(chunk->bytes, capacity);
    /* A large object goes behind the current chunk, whose free room is still of use. */
    struct wf_arena_chunk **link = oversized && current ? &current->next : &arena->chunks;
    chunk->next = *link;
    *link = chunk;
    return chunk;
}

void *wf_arena_reserve(struct wf_arena *arena, size_t bytes) {
    /* A type's alignment divides its size, so only a multiple of 16 bytes can need that much. */
    const size_t mask = (bytes % alignof(max_align_t) ? alignof(void *) : alignof(max_align_t)) - 1;
    struct wf_arena_chunk *chunk = arena->chunks;
    size_t start = chunk ? (chunk->used + mask) & ~mask : 0;
    if (!chunk || start + bytes > chunk->capacity) {
        chunk = add_chunk(arena, bytes);
        start = 0;
    }
    void *memory = chunk->bytes + start;
    chunk->used = start + bytes + GAP_BYTES;
    ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
    return memory;
}

void *wf_arena_alloc(struct wf_arena *arena, size_t count, size_t size) {
    const size_t bytes = total_bytes(count, size);
    return memset(wf_arena_reserve(arena, bytes), 0, bytes);
}

void *wf_arena_double(struct wf_arena *arena, const void *items, size_t count, size_t size) {
    void *larger = wf_arena_reserve(arena, total_bytes(count ? count * 2 : 2, size));
    return count ? memcpy(larger, items, count * size) : larger;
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
        free(chunk);
    }
}
