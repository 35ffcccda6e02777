/* Memory with one owner and one lifetime: whoever declares an arena releases it, and nothing in it
 * is freed before that. Its chunks count towards the memory limit of the thread that allocates
 * (base/memory.h). An arena is not safe to share between threads. */
#ifndef WF_BASE_ARENA_H
#define WF_BASE_ARENA_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define WF_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define WF_PRINTF(string, first) __attribute__((format(printf, string, first)))
#define WF_NONNULL_RESULT __attribute__((returns_nonnull))

struct wf_arena_chunk;

/* Ready for use when zeroed. */
struct wf_arena {
    struct wf_arena_chunk *chunks;
    size_t bytes; /* in all of them */
};

/* Zeroed memory for `count` objects. Like every allocator here, it aborts when memory runs out:
 * the journal makes a dead process resumable. */
WF_NONNULL_RESULT void *wf_arena_alloc(struct wf_arena *arena, size_t count, size_t size);
#define WF_NEW(arena, type) ((type *)wf_arena_alloc(arena, 1, sizeof(type)))
#define WF_NEW_ARRAY(arena, type, count) ((type *)wf_arena_alloc(arena, count, sizeof(type)))
/* Not zeroed, for what is filled at once, and aligned only as a pointer is. */
WF_NONNULL_RESULT void *wf_arena_reserve(struct wf_arena *arena, size_t bytes);

/* A copy of `items` with twice the room. */
WF_NONNULL_RESULT void *wf_arena_double(struct wf_arena *arena, const void *items, size_t count,
                                        size_t size);
/* Returns `items`, or a larger copy of it, with room for one more than `count`. The array must have
 * been grown by this function alone, from NULL: its capacity is implied, as each power of two
 * from 2. */
WF_NONNULL_RESULT static inline void *wf_arena_grow(struct wf_arena *arena, const void *items,
                                                    size_t count, size_t size) {
    const bool is_full = count != 1 && (count & (count - 1)) == 0;
    return is_full || !items ? wf_arena_double(arena, items, count, size) : (void *)items;
}
#define WF_APPEND(arena, items, count, item)                                                       \
    ((items) = wf_arena_grow(arena, items, count, sizeof *(items)), (items)[(count)++] = (item))

char *wf_strdup(struct wf_arena *arena, const char *text); /* NULL gives NULL */
WF_NONNULL_RESULT char *wf_strndup(struct wf_arena *arena, const char *bytes, size_t length);
WF_NONNULL_RESULT WF_PRINTF(2, 3) char *wf_format(struct wf_arena *arena, const char *format, ...);
WF_NONNULL_RESULT WF_PRINTF(2, 0) char *wf_vformat(struct wf_arena *arena, const char *format,
                                                   va_list args);

/* Runs `cleanup(object)` when the arena is released, newest first. */
void wf_arena_defer(struct wf_arena *arena, void (*cleanup)(void *object), void *object);

/* Takes over a block from malloc, and returns where its first `bytes` now are. */
WF_NONNULL_RESULT void *wf_arena_take(struct wf_arena *arena, void *block, size_t bytes);
/* Takes over all of `other`, cleanups too, and leaves it empty. Nothing moves. */
void wf_arena_adopt(struct wf_arena *arena, struct wf_arena *other);

/* The addresses of an arena, until it next changes. This lives in the arena itself. */
struct wf_extent;
/* NULL when the arena has cleanups, which may free memory at other addresses. */
struct wf_extent *wf_arena_extent(struct wf_arena *arena);
/* True of anything when `extent` is NULL. */
bool wf_extent_may_hold(struct wf_extent *extent, const void *address);

/* Frees everything. The arena can be used again. */
void wf_arena_release(struct wf_arena *arena);

/* calloc and realloc that abort when memory runs out. */
WF_NONNULL_RESULT void *wf_calloc(size_t count, size_t size);
WF_NONNULL_RESULT void *wf_realloc(void *memory, size_t count, size_t size);

#endif
