#include "base/value.h"

#include <math.h>
#include <stdlib.h>

const struct wf_value *wf_null(void) {
    static const struct wf_value null = {.type = WF_NULL};
    return &null;
}

const struct wf_value *wf_bool(bool boolean) {
    static const struct wf_value both[] = {{.type = WF_BOOL}, {.type = WF_BOOL, .boolean = true}};
    return &both[boolean];
}

const struct wf_value *wf_empty_list(void) {
    static const struct wf_value list = {.type = WF_LIST, .depth = 1};
    return &list;
}

const struct wf_value *wf_empty_object(void) {
    static const struct wf_value object = {.type = WF_OBJECT, .depth = 1};
    return &object;
}

static size_t struct_bytes(const struct wf_value *value) {
    if (value->type < WF_STRING)
        return offsetof(struct wf_value, integer) + sizeof value->integer;
    return value->type == WF_OBJECT && value->count > WF_SMALL_OBJECT
               ? sizeof *value
               : offsetof(struct wf_value, sorted);
}

static inline struct wf_value *new_value(struct wf_arena *arena, const struct wf_value *contents) {
    const size_t bytes = struct_bytes(contents);
    return memcpy(wf_arena_reserve(arena, bytes), contents, bytes);
}

const struct wf_value *wf_int(struct wf_arena *arena, int64_t integer) {
    return new_value(arena, &(struct wf_value){.type = WF_INT, .integer = integer});
}

const struct wf_value *wf_float(struct wf_arena *arena, double number) {
    if (!isfinite(number))
        return wf_null();
    return new_value(arena, &(struct wf_value){.type = WF_FLOAT, .number = number});
}

const struct wf_value *wf_string_borrowed(struct wf_arena *arena, struct wf_str text) {
    return new_value(arena, &(struct wf_value){.type = WF_STRING, .string = text});
}

const struct wf_value *wf_string_finish(struct wf_arena *arena, struct wf_buf *text) {
    const size_t length = text->length;
    return wf_string_borrowed(arena, (struct wf_str){wf_buf_finish(text, arena), length});
}

static struct wf_str own_text(struct wf_arena *arena, struct wf_str text) {
    if (wf_utf8_valid_length(text) < text.len)
        return wf_utf8_repair(arena, text);
    return (struct wf_str){wf_strndup(arena, text.ptr, text.len), text.len};
}

const struct wf_value *wf_string_n(struct wf_arena *arena, struct wf_str text) {
    return wf_string_borrowed(arena, own_text(arena, text));
}

const struct wf_value *wf_string(struct wf_arena *arena, const char *text) {
    return text ? wf_string_n(arena, wf_str_of(text)) : NULL;
}

const struct wf_value *wf_stringf(struct wf_arena *arena, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const struct wf_str text = wf_utf8_repair(arena, wf_str_of(wf_vformat(arena, format, args)));
    va_end(args);
    return wf_string_borrowed(arena, text);
}

static void enclose(struct wf_value *parent, unsigned depth, size_t bytes) {
    if (depth > parent->depth)
        parent->depth = (uint16_t)depth;
    bytes += parent->child_bytes;
    parent->child_bytes = bytes < UINT32_MAX ? (uint32_t)bytes : UINT32_MAX;
}

const struct wf_value *wf_list(struct wf_arena *arena, const struct wf_value *const *items,
                               size_t count) {
    struct wf_value list = {.type = WF_LIST, .depth = 1, .count = count, .items = items};
    for (size_t i = 0; i < count; i++)
        enclose(&list, items[i]->depth + 1U, wf_value_size(items[i]));
    return new_value(arena, &list);
}

const struct wf_value *wf_list_join(struct wf_arena *arena, const struct wf_value *const *lists,
                                    size_t count) {
    struct wf_value list = {.type = WF_LIST};
    for (size_t i = 0; i < count; i++) {
        list.count += lists[i]->count;
        enclose(&list, lists[i]->depth, lists[i]->child_bytes);
    }
    void *end = wf_arena_reserve(arena, list.count * sizeof(void *));
    list.items = (const struct wf_value *const *)end;
    for (size_t i = 0; i < count; i++)
        if (lists[i]->count)
            end = mempcpy(end, (const void *)lists[i]->items, lists[i]->count * sizeof(void *));
    return new_value(arena, &list);
}

static const struct wf_value *new_object(struct wf_arena *arena, const struct wf_member *members,
                                         size_t count, const uint32_t *sorted) {
    struct wf_value object = {
        .type = WF_OBJECT, .depth = 1, .count = count, .members = members, .sorted = sorted};
    for (size_t i = 0; i < count; i++)
        enclose(&object, members[i].value->depth + 1U,
                members[i].key.len + 3 + wf_value_size(members[i].value));
    return new_value(arena, &object);
}

static const uint32_t *index_of(const struct wf_value *object) {
    return object->count > WF_SMALL_OBJECT ? object->sorted : NULL;
}

void wf_list_add(struct wf_list_builder *list, const struct wf_value *item) {
    if (item)
        WF_APPEND(list->arena, list->items, list->count, item);
}

void wf_list_add_all(struct wf_list_builder *list, const struct wf_value *source) {
    for (size_t i = 0; wf_at(source, i); i++)
        wf_list_add(list, source->items[i]);
}

const struct wf_value *wf_list_done(struct wf_list_builder *list) {
    return wf_list(list->arena, list->items, list->count);
}

const struct wf_value *wf_list_of(struct wf_arena *arena, const struct wf_value *const *items,
                                  size_t count) {
    struct wf_list_builder list = {.arena = arena};
    for (size_t i = 0; i < count; i++)
        wf_list_add(&list, items[i]);
    return wf_list_done(&list);
}

void wf_object_put_borrowed(struct wf_object_builder *object, struct wf_str key,
                            const struct wf_value *value) {
    if (value)
        WF_APPEND(object->arena, object->members, object->count, ((struct wf_member){key, value}));
}

void wf_object_put_n(struct wf_object_builder *object, struct wf_str key,
                     const struct wf_value *value) {
    if (value)
        wf_object_put_borrowed(object, own_text(object->arena, key), value);
}

void wf_object_put(struct wf_object_builder *object, const char *key,
                   const struct wf_value *value) {
    wf_object_put_n(object, wf_str_of(key), value);
}

void wf_object_put_all(struct wf_object_builder *object, const struct wf_value *source) {
    for (size_t i = 0; wf_is(source, WF_OBJECT) && i < source->count; i++)
        wf_object_put_n(object, source->members[i].key, source->members[i].value);
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_positions(const void *left, const void *right, void *context) {
    const struct wf_member *members = context;
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const int order = wf_str_compare(members[a].key, members[b].key);
    return order ? order : ORDER(a, b);
}

static void sort_positions(uint32_t *positions, const struct wf_member *members, size_t count) {
    for (size_t i = 0; i < count; i++)
        positions[i] = (uint32_t)i;
    qsort_r(positions, count, sizeof *positions, compare_positions, (void *)members);
}

/* Moves a repeated key's value to its first place, and leaves the later member without one. */
static bool merge_if_same(struct wf_object_builder *builder, size_t first, size_t later) {
    struct wf_member *members = builder->members;
    if (!wf_str_equal(members[first].key, members[later].key))
        return false;
    members[first].value = members[later].value;
    members[later].value = NULL;
    builder->repeated = builder->repeated ? builder->repeated : members[first].key.ptr;
    return true;
}

static bool has_same_keys(const struct wf_object_builder *builder, const struct wf_value *object) {
    bool same = object && object->count == builder->count;
    for (size_t i = 0; same && i < builder->count; i++)
        same = wf_str_equal(builder->members[i].key, object->members[i].key);
    return same;
}

const struct wf_value *wf_object_done(struct wf_object_builder *builder) {
    struct wf_member *members = builder->members;
    if (has_same_keys(builder, builder->similar))
        return new_object(builder->arena, members, builder->count, index_of(builder->similar));
    uint32_t *sorted = NULL;
    if (builder->count <= WF_SMALL_OBJECT) {
        for (size_t later = 1; later < builder->count; later++)
            for (size_t first = 0; first < later; first++)
                if (merge_if_same(builder, first, later))
                    break;
    } else {
        sorted = WF_NEW_ARRAY(builder->arena, uint32_t, builder->count);
        sort_positions(sorted, members, builder->count);
        for (size_t first = 0, later = 1; later < builder->count; later++)
            if (!merge_if_same(builder, sorted[first], sorted[later]))
                first = later;
    }
    size_t kept = 0;
    for (size_t i = 0; i < builder->count; i++)
        if (members[i].value)
            members[kept++] = members[i];
    if (sorted && kept != builder->count)
        sort_positions(sorted, members, kept);
    return new_object(builder->arena, members, kept, sorted);
}

const struct wf_value *wf_object_of(struct wf_arena *arena, const struct wf_pair *pairs,
                                    size_t count) {
    struct wf_object_builder object = {
        .arena = arena, .members = wf_arena_reserve(arena, count * sizeof(struct wf_member))};
    for (size_t i = 0; i < count; i++)
        if (pairs[i].value)
            object.members[object.count++] =
                (struct wf_member){own_text(arena, wf_str_of(pairs[i].key)), pairs[i].value};
    return wf_object_done(&object);
}

const struct wf_value *wf_with(struct wf_arena *arena, const struct wf_value *object,
                               const char *key, const struct wf_value *value) {
    struct wf_object_builder copy = {.arena = arena};
    for (size_t i = 0; wf_is(object, WF_OBJECT) && i < object->count; i++)
        if (value || !wf_str_equal(object->members[i].key, wf_str_of(key)))
            wf_object_put_n(&copy, object->members[i].key, object->members[i].value);
    wf_object_put(&copy, key, value);
    return wf_object_done(&copy);
}

double wf_number(const struct wf_value *value, double otherwise) {
    if (wf_is(value, WF_INT))
        return (double)value->integer;
    return wf_is(value, WF_FLOAT) ? value->number : otherwise;
}

const struct wf_value *wf_get_n(const struct wf_value *object, struct wf_str key) {
    if (!wf_is(object, WF_OBJECT))
        return NULL;
    if (!index_of(object)) {
        for (size_t i = 0; i < object->count; i++)
            if (wf_str_equal(object->members[i].key, key))
                return object->members[i].value;
        return NULL;
    }
    for (size_t low = 0, high = object->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        const struct wf_member *member = &object->members[object->sorted[middle]];
        const int order = wf_str_compare(key, member->key);
        if (order == 0)
            return member->value;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

const struct wf_value *wf_get(const struct wf_value *object, const char *key) {
    return wf_get_n(object, wf_str_of(key));
}

const char *wf_get_text(const struct wf_value *object, const char *key) {
    return wf_text(wf_get(object, key));
}

bool wf_as_integer(const struct wf_value *value, int64_t *integer) {
    if (value->type == WF_INT)
        *integer = value->integer;
    else if (value->type == WF_FLOAT && value->number == trunc(value->number) &&
             fabs(value->number) < 0x1p63)
        *integer = (int64_t)value->number;
    else
        return false;
    return true;
}

int64_t wf_get_int(const struct wf_value *object, const char *key, int64_t otherwise) {
    const struct wf_value *value = wf_get(object, key);
    if (wf_is(value, WF_FLOAT) && fabs(value->number) < 0x1p63)
        return (int64_t)value->number;
    return wf_is(value, WF_INT) ? value->integer : otherwise;
}

bool wf_get_bool(const struct wf_value *object, const char *key, bool otherwise) {
    const struct wf_value *value = wf_get(object, key);
    return wf_is(value, WF_BOOL) ? value->boolean : otherwise;
}

static const uint32_t *key_order(const struct wf_value *object, uint32_t room[WF_SMALL_OBJECT]) {
    if (index_of(object))
        return object->sorted;
    sort_positions(room, object->members, object->count);
    return room;
}

static int compare_objects(const struct wf_value *a, const struct wf_value *b) {
    if (a->count != b->count)
        return ORDER(a->count, b->count);
    uint32_t room_a[WF_SMALL_OBJECT], room_b[WF_SMALL_OBJECT];
    const uint32_t *order_a = key_order(a, room_a), *order_b = key_order(b, room_b);
    int order = 0;
    for (size_t i = 0; i < a->count && order == 0; i++) {
        const struct wf_member *left = &a->members[order_a[i]], *right = &b->members[order_b[i]];
        order = wf_str_compare(left->key, right->key);
        if (order == 0)
            order = wf_value_compare(left->value, right->value);
    }
    return order;
}

int wf_value_compare(const struct wf_value *a, const struct wf_value *b) {
    if (a == b || !a || !b)
        return ORDER(a != NULL, b != NULL);
    if (wf_is_number(a) && wf_is_number(b))
        return ORDER(wf_exact_number(a), wf_exact_number(b));
    if (a->type != b->type)
        return ORDER(a->type, b->type);
    switch (a->type) {
    case WF_BOOL:
        return ORDER(a->boolean, b->boolean);
    case WF_STRING:
        return wf_str_compare(a->string, b->string);
    case WF_LIST:
        for (size_t i = 0; i < a->count && i < b->count; i++) {
            const int order = wf_value_compare(a->items[i], b->items[i]);
            if (order)
                return order;
        }
        return ORDER(a->count, b->count);
    case WF_OBJECT:
        return compare_objects(a, b);
    default:
        return 0;
    }
}

int wf_value_order(const void *a, const void *b) {
    return wf_value_compare(*(const struct wf_value *const *)a, *(const struct wf_value *const *)b);
}

static int compare_ranks(const void *left, const void *right, void *list) {
    const size_t a = *(const size_t *)left, b = *(const size_t *)right;
    const int order = wf_value_compare(wf_at(list, a), wf_at(list, b));
    return order ? order : ORDER(a, b);
}

void wf_list_ranking(const struct wf_value *list, size_t *positions) {
    for (size_t i = 0; i < list->count; i++)
        positions[i] = i;
    qsort_r(positions, list->count, sizeof *positions, compare_ranks, (void *)list);
}

bool wf_value_equal(const struct wf_value *a, const struct wf_value *b) {
    return wf_value_compare(a, b) == 0;
}

bool wf_list_has(const struct wf_value *list, const struct wf_value *item) {
    for (size_t i = 0; wf_is(list, WF_LIST) && i < list->count; i++)
        if (wf_value_equal(list->items[i], item))
            return true;
    return false;
}

bool wf_list_has_text(const struct wf_value *list, const char *text) {
    return wf_list_has(list, &(struct wf_value){.type = WF_STRING, .string = wf_str_of(text)});
}

static const struct wf_value *with_children(struct wf_arena *arena, const struct wf_value *parent,
                                            const struct wf_value *const *children) {
    if (parent->type == WF_LIST)
        return wf_list(arena, children, parent->count);
    struct wf_member *members = WF_NEW_ARRAY(arena, struct wf_member, parent->count);
    for (size_t i = 0; i < parent->count; i++)
        members[i] = (struct wf_member){parent->members[i].key, children[i]};
    return new_object(arena, members, parent->count, index_of(parent));
}

const struct wf_value *wf_value_map(struct wf_arena *arena, const struct wf_value *value,
                                    wf_mapper *map, void *context) {
    const struct wf_value **children = NULL; /* made at the first change */
    for (size_t i = 0; i < wf_count(value); i++) {
        const struct wf_value *child = map(context, wf_child(value, i));
        if (!child)
            return NULL;
        if (!children && child != wf_child(value, i)) {
            children = WF_NEW_ARRAY(arena, const struct wf_value *, value->count);
            for (size_t same = 0; same < i; same++)
                children[same] = wf_child(value, same);
        }
        if (children)
            children[i] = child;
    }
    return children ? with_children(arena, value, children) : value;
}

static void *copy_bytes(struct wf_arena *arena, const void *bytes, size_t length) {
    return length ? memcpy(wf_arena_reserve(arena, length), bytes, length) : NULL;
}

/* Of what lies in `from`. No value outside it has a child inside, since it ends first. */
static const struct wf_value *copy_out(struct wf_arena *arena, struct wf_extent *from,
                                       const struct wf_value *value) {
    if (!value || !wf_extent_may_hold(from, value))
        return value;
    if (value->type == WF_NULL || value->type == WF_BOOL)
        return value->type == WF_NULL ? wf_null() : wf_bool(value->boolean);
    struct wf_value *copy = new_value(arena, value);
    if (value->type == WF_STRING) {
        copy->string.ptr = wf_strndup(arena, value->string.ptr, value->string.len);
    } else if (value->type == WF_LIST) {
        const struct wf_value **items = WF_NEW_ARRAY(arena, const struct wf_value *, value->count);
        for (size_t i = 0; i < value->count; i++)
            items[i] = copy_out(arena, from, value->items[i]);
        copy->items = items;
    } else if (value->type == WF_OBJECT) {
        struct wf_member *members =
            copy_bytes(arena, value->members, value->count * sizeof *members);
        for (size_t i = 0; i < value->count; i++) {
            if (wf_extent_may_hold(from, members[i].key.ptr))
                members[i].key.ptr = wf_strndup(arena, members[i].key.ptr, members[i].key.len);
            members[i].value = copy_out(arena, from, members[i].value);
        }
        copy->members = members;
        if (index_of(value))
            copy->sorted = copy_bytes(arena, value->sorted, value->count * sizeof *value->sorted);
    }
    return copy;
}

const struct wf_value *wf_value_copy(struct wf_arena *arena, const struct wf_value *value) {
    return copy_out(arena, NULL, value);
}

/* Takes what copy_out would allocate off `room`, and stops once that is used up. */
static int64_t room_after(int64_t room, struct wf_extent *from, const struct wf_value *value) {
    if (!value || !wf_extent_may_hold(from, value))
        return room;
    const bool is_object = value->type == WF_OBJECT;
    room -= (int64_t)(struct_bytes(value) + (value->type == WF_STRING ? value->string.len : 0) +
                      wf_count(value) * (is_object ? sizeof(struct wf_member) : sizeof(void *)));
    for (size_t i = 0; room > 0 && i < wf_count(value); i++) {
        if (is_object && wf_extent_may_hold(from, value->members[i].key.ptr))
            room -= (int64_t)(value->members[i].key.len + sizeof(void *));
        room = room_after(room, from, wf_child(value, i));
    }
    return room;
}

void wf_values_keep(struct wf_arena *arena, struct wf_arena *scratch,
                    const struct wf_value **const *values, size_t count) {
    struct wf_extent *from = wf_arena_extent(scratch);
    int64_t room = (int64_t)scratch->bytes / 2;
    for (size_t i = 0; i < count; i++)
        room = room_after(room, from, *values[i]);
    if (room <= 0)
        wf_arena_adopt(arena, scratch);
    for (size_t i = 0; room > 0 && i < count; i++)
        *values[i] = copy_out(arena, from, *values[i]);
    wf_arena_release(scratch);
}

const char *wf_type_name(const struct wf_value *value) {
    static const char *const names[] = {"null",   "boolean", "integer", "number",
                                        "string", "array",   "object"};
    return names[value ? value->type : WF_NULL];
}
