/* Immutable JSON values. Each lives in an arena and may borrow its children from arenas that
 * outlive it; one value may be the child of many. A NULL pointer means "absent", and every reader
 * here accepts it. A value is allocated only as far as the fields of its type: never copy the
 * struct, and read no field of another type. */
#ifndef WF_BASE_VALUE_H
#define WF_BASE_VALUE_H

#include "base/buf.h"
#include "base/text.h"

#include <stdbool.h>
#include <stdint.h>

enum wf_type { WF_NULL, WF_BOOL, WF_INT, WF_FLOAT, WF_STRING, WF_LIST, WF_OBJECT };

/* Sets of types. */
enum {
    WF_T_NULL = 1 << WF_NULL,
    WF_T_BOOL = 1 << WF_BOOL,
    WF_T_INT = 1 << WF_INT,
    WF_T_FLOAT = 1 << WF_FLOAT,
    WF_T_STRING = 1 << WF_STRING,
    WF_T_LIST = 1 << WF_LIST,
    WF_T_OBJECT = 1 << WF_OBJECT,
    WF_T_NUMBER = WF_T_INT | WF_T_FLOAT,
    WF_T_PRESENT = WF_T_BOOL | WF_T_NUMBER | WF_T_STRING | WF_T_LIST | WF_T_OBJECT,
    WF_T_ANY = WF_T_PRESENT | WF_T_NULL,
};

struct wf_member {
    struct wf_str key; /* NUL-terminated */
    const struct wf_value *value;
};

struct wf_value {
    enum wf_type type : 8;
    uint16_t depth;       /* levels of lists and objects, itself included */
    uint32_t child_bytes; /* about the length of its children's JSON; it stops at UINT32_MAX */
    union {
        bool boolean;
        int64_t integer;
        double number;        /* finite */
        struct wf_str string; /* UTF-8 and NUL-terminated; may hold NULs too */
        struct {
            size_t count;
            union {
                const struct wf_value *const *items;
                const struct wf_member *members; /* in written order, with unique keys */
            };
            const uint32_t *sorted; /* positions in `members` by key, above WF_SMALL_OBJECT */
        };
    };
};

/* Parsers and the engine refuse deeper values, so recursion over a value is safe. */
enum { WF_MAX_DEPTH = 128 };
enum { WF_SMALL_OBJECT = 12 };

WF_NONNULL_RESULT const struct wf_value *wf_null(void);
WF_NONNULL_RESULT const struct wf_value *wf_bool(bool boolean);
WF_NONNULL_RESULT const struct wf_value *wf_empty_list(void);
WF_NONNULL_RESULT const struct wf_value *wf_empty_object(void);
WF_NONNULL_RESULT const struct wf_value *wf_int(struct wf_arena *arena, int64_t integer);
/* Null for NaN and infinities, which JSON lacks. */
WF_NONNULL_RESULT const struct wf_value *wf_float(struct wf_arena *arena, double number);
/* These copy the text, with U+FFFD for bytes that are not UTF-8. wf_string(NULL) is NULL. */
const struct wf_value *wf_string(struct wf_arena *arena, const char *text);
WF_NONNULL_RESULT const struct wf_value *wf_string_n(struct wf_arena *arena, struct wf_str text);
WF_NONNULL_RESULT WF_PRINTF(2, 3) const
    struct wf_value *wf_stringf(struct wf_arena *arena, const char *format, ...);
/* These take text that is UTF-8 already: NUL-terminated and borrowed, or from a buffer that they
 * finish. */
WF_NONNULL_RESULT const struct wf_value *wf_string_borrowed(struct wf_arena *arena,
                                                            struct wf_str text);
WF_NONNULL_RESULT const struct wf_value *wf_string_finish(struct wf_arena *arena,
                                                          struct wf_buf *text);

/* Builders start as {.arena = arena}. Adding NULL adds nothing. */
struct wf_list_builder {
    struct wf_arena *arena;
    const struct wf_value **items;
    size_t count;
};
void wf_list_add(struct wf_list_builder *list, const struct wf_value *item);
void wf_list_add_all(struct wf_list_builder *list, const struct wf_value *source);
WF_NONNULL_RESULT const struct wf_value *wf_list_done(struct wf_list_builder *list);
/* Borrows `items`, none of which is NULL. */
WF_NONNULL_RESULT const struct wf_value *wf_list(struct wf_arena *arena,
                                                 const struct wf_value *const *items, size_t count);
/* The items of all the `lists`, in order. */
WF_NONNULL_RESULT const struct wf_value *
wf_list_join(struct wf_arena *arena, const struct wf_value *const *lists, size_t count);

/* Keys are copied. A repeated key keeps its first place and its last value. */
struct wf_object_builder {
    struct wf_arena *arena;
    struct wf_member *members;
    size_t count;
    const struct wf_value *similar; /* if it has the same keys, its index is borrowed */
    const char *repeated;           /* set by wf_object_done: a key that was put twice */
};
void wf_object_put(struct wf_object_builder *object, const char *key, const struct wf_value *value);
void wf_object_put_n(struct wf_object_builder *object, struct wf_str key,
                     const struct wf_value *value);
/* For a key that is UTF-8 and NUL-terminated, and outlives the object. */
void wf_object_put_borrowed(struct wf_object_builder *object, struct wf_str key,
                            const struct wf_value *value);
void wf_object_put_all(struct wf_object_builder *object, const struct wf_value *source);
WF_NONNULL_RESULT const struct wf_value *wf_object_done(struct wf_object_builder *object);

/* WF_OBJECT_OF(arena, {"a", x}, {"b", y}) and WF_LIST_OF(arena, x, y) leave NULL values out. */
struct wf_pair {
    const char *key;
    const struct wf_value *value;
};
WF_NONNULL_RESULT const struct wf_value *wf_object_of(struct wf_arena *arena,
                                                      const struct wf_pair *pairs, size_t count);
WF_NONNULL_RESULT const struct wf_value *
wf_list_of(struct wf_arena *arena, const struct wf_value *const *items, size_t count);
#define WF_OBJECT_OF(arena, ...)                                                                   \
    wf_object_of(arena, (const struct wf_pair[]){__VA_ARGS__},                                     \
                 WF_COUNT(((const struct wf_pair[]){__VA_ARGS__})))
#define WF_LIST_OF(arena, ...)                                                                     \
    wf_list_of(arena, (const struct wf_value *const[]){__VA_ARGS__},                               \
               WF_COUNT(((const struct wf_value *const[]){__VA_ARGS__})))

/* A shallow copy of `object` with `key` set, or removed when `value` is NULL. */
WF_NONNULL_RESULT const struct wf_value *wf_with(struct wf_arena *arena,
                                                 const struct wf_value *object, const char *key,
                                                 const struct wf_value *value);

static inline bool wf_is(const struct wf_value *value, enum wf_type type) {
    return value && value->type == type;
}
static inline bool wf_is_nothing(const struct wf_value *value) {
    return !value || value->type == WF_NULL;
}
static inline bool wf_is_number(const struct wf_value *value) {
    return wf_is(value, WF_INT) || wf_is(value, WF_FLOAT);
}
/* Items of a list or members of an object; 0 for anything else. */
static inline size_t wf_count(const struct wf_value *value) {
    return wf_is(value, WF_LIST) || wf_is(value, WF_OBJECT) ? value->count : 0;
}
static inline const struct wf_value *wf_at(const struct wf_value *list, size_t index) {
    return wf_is(list, WF_LIST) && index < list->count ? list->items[index] : NULL;
}
/* An item of a list or a member's value, for `index` below wf_count. */
static inline const struct wf_value *wf_child(const struct wf_value *parent, size_t index) {
    return parent->type == WF_LIST ? parent->items[index] : parent->members[index].value;
}
static inline const char *wf_text(const struct wf_value *value) {
    return wf_is(value, WF_STRING) ? value->string.ptr : NULL;
}
static inline const struct wf_value *wf_or_null(const struct wf_value *value) {
    return value ? value : wf_null();
}
double wf_number(const struct wf_value *value, double otherwise);
/* Whether a number is a whole one that fits in 64 bits. */
bool wf_as_integer(const struct wf_value *value, int64_t *integer);
/* A long double holds every int64 and every double exactly, on x86-64 and on aarch64. */
static inline long double wf_exact_number(const struct wf_value *number) {
    return number->type == WF_INT ? (long double)number->integer : (long double)number->number;
}

const struct wf_value *wf_get(const struct wf_value *object, const char *key);
const struct wf_value *wf_get_n(const struct wf_value *object, struct wf_str key);
const char *wf_get_text(const struct wf_value *object, const char *key);
int64_t wf_get_int(const struct wf_value *object, const char *key, int64_t otherwise);
bool wf_get_bool(const struct wf_value *object, const char *key, bool otherwise);

/* A total order in which 1 equals 1.0, numbers compare exactly and key order does not count. */
int wf_value_compare(const struct wf_value *a, const struct wf_value *b);
/* The same order, for qsort and bsearch over pointers to values. */
int wf_value_order(const void *a, const void *b);
/* Fills `positions` with those of the items of `list` in that order. Equal items keep theirs. */
void wf_list_ranking(const struct wf_value *list, size_t *positions);
bool wf_value_equal(const struct wf_value *a, const struct wf_value *b);
bool wf_list_has(const struct wf_value *list, const struct wf_value *item);
bool wf_list_has_text(const struct wf_value *list, const char *text);

/* `value` with each child replaced by what `map` gives for it, in order. The result borrows from
 * `value`, and is `value` when nothing changed. The first NULL from `map` ends it with NULL. */
typedef const struct wf_value *wf_mapper(void *context, const struct wf_value *child);
const struct wf_value *wf_value_map(struct wf_arena *arena, const struct wf_value *value,
                                    wf_mapper *map, void *context);

/* A deep copy that borrows nothing. */
const struct wf_value *wf_value_copy(struct wf_arena *arena, const struct wf_value *value);
/* Empties `scratch`, and leaves each `*values[i]`, which may be NULL, valid as long as `arena`.
 * What they borrow from elsewhere must last that long too, and is not copied. What lies in
 * `scratch` is copied, unless that is half of it or more: then `arena` adopts it. So neither the
 * time nor the memory that is kept can be more than `scratch` accounts for. */
void wf_values_keep(struct wf_arena *arena, struct wf_arena *scratch,
                    const struct wf_value **const *values, size_t count);

/* Roughly the length of its JSON, at no cost. A child that stands twice counts twice. */
static inline size_t wf_value_size(const struct wf_value *value) {
    return wf_is(value, WF_STRING) ? value->string.len + 3
                                   : 4 + (size_t)(value ? value->child_bytes : 0);
}
static inline bool wf_value_fits(const struct wf_value *value, size_t max_bytes) {
    return wf_value_size(value) <= max_bytes;
}

/* In JSON Schema's words: "null", "boolean", "integer", "number", "string", "array", "object". */
const char *wf_type_name(const struct wf_value *value);

#endif
