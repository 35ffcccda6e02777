/* result.read: a slice of a value, small enough to show to a model. */
#include "result/read.h"

#include "base/json.h"

enum { DEFAULT_MAX_BYTES = 3500 };

struct slice {
    size_t offset, limit, max_bytes;
    size_t total, taken;
    const char *unit;
    const struct wf_value *value;
    const char *text;
};

/* The bytes that the first `count` characters take. */
static size_t length_of_first(struct wf_str text, size_t count) {
    size_t at = 0;
    for (uint32_t ignored; at < text.len && count > 0; count--)
        at += wf_utf8_decode((struct wf_str){text.ptr + at, text.len - at}, &ignored);
    return at;
}

static void slice_text(struct wf_arena *arena, struct wf_str text, struct slice *slice) {
    const size_t start = length_of_first(text, slice->offset);
    struct wf_str part = {text.ptr + start, text.len - start};
    part.len = wf_utf8_cut(part, slice->max_bytes);
    part.len = length_of_first(part, slice->limit);
    slice->taken = wf_utf8_count(part);
    slice->total = wf_utf8_count(text);
    slice->unit = "characters";
    slice->value = wf_string_n(arena, part);
    slice->text = wf_text_whole(arena, slice->value->string);
}

/* Takes whole items, and at least one: if that is too large, only its text is cut. */
static void slice_items(struct wf_arena *arena, const struct wf_value *whole, struct slice *slice) {
    const bool is_list = whole->type == WF_LIST;
    struct wf_list_builder list = {.arena = arena};
    struct wf_object_builder object = {.arena = arena};
    size_t bytes = 1;
    for (size_t i = slice->offset; i < whole->count && slice->taken < slice->limit; i++) {
        const struct wf_value *item = wf_child(whole, i);
        bytes += strlen(wf_json_brief(arena, item, slice->max_bytes + 8)) + 1 +
                 (is_list ? 0 : whole->members[i].key.len + 3);
        if (slice->taken && bytes > slice->max_bytes)
            break;
        if (is_list)
            wf_list_add(&list, item);
        else
            wf_object_put_n(&object, whole->members[i].key, item);
        slice->taken++;
    }
    slice->total = whole->count;
    slice->unit = is_list ? "items" : "fields";
    slice->value = is_list ? wf_list_done(&list) : wf_object_done(&object);
    slice->text = wf_json_brief(arena, slice->value, slice->max_bytes);
    if (strlen(wf_json(arena, slice->value)) > slice->max_bytes)
        slice->text =
            wf_format(arena, "%s\n(It is cut short: read a part of it by itself.)", slice->text);
}

const struct wf_value *wf_kernel_result_read(struct wf_kernel_call *call, struct wf_error *err) {
    (void)err;
    struct wf_arena *arena = call->arena;
    const struct wf_value *whole = wf_or_null(wf_get(call->args, "from"));
    struct slice slice = {.offset = (size_t)wf_get_int(call->args, "offset", 0),
                          .limit = (size_t)wf_get_int(call->args, "limit", INT32_MAX),
                          .max_bytes =
                              (size_t)wf_get_int(call->args, "max_bytes", DEFAULT_MAX_BYTES)};
    if (wf_is(whole, WF_LIST) || wf_is(whole, WF_OBJECT))
        slice_items(arena, whole, &slice);
    else
        slice_text(arena, wf_value_text(arena, whole), &slice);
    const size_t next = slice.offset + slice.taken;
    const bool has_more = next < slice.total;
    const char *summary = slice.text;
    if (slice.offset && !slice.taken)
        summary = wf_format(arena, "Nothing is there: it has %zu %s.", slice.total, slice.unit);
    else if (has_more)
        summary = wf_format(arena, "%s\n(%zu of %zu %s; read on with offset %zu.)", slice.text,
                            slice.taken, slice.total, slice.unit, next);
    return WF_OBJECT_OF(arena, {"value", slice.value},
                        {"total", wf_int(arena, (int64_t)slice.total)},
                        {"next_offset", has_more ? wf_int(arena, (int64_t)next) : wf_null()},
                        {"summary", wf_string(arena, summary)});
}
