/* From a value as a server delivered it to the one that the model meant. */
#include "base/json.h"
#include "model/wire_schema.h"

/* Whether a branch is the one that `value` was written for, judging by its names and tags. */
static bool was_meant(const struct wf_value *branch, const struct wf_value *value) {
    if (!wf_plain_admits(branch, wf_type_name(value)))
        return false;
    const struct wf_value *properties = wf_get(branch, "properties");
    for (size_t i = 0; properties && wf_is(value, WF_OBJECT) && i < value->count; i++) {
        const struct wf_member *member = &value->members[i];
        const struct wf_value *property = wf_get_n(properties, member->key);
        const struct wf_value *tags = wf_get(property, "enum");
        if (!property && !wf_get(branch, "additionalProperties"))
            return false;
        if (wf_is_nothing(member->value)
                ? wf_list_has_text(wf_get(branch, "required"), member->key.ptr) &&
                      !wf_plain_admits(property, "null")
                : wf_count(tags) == 1 && !wf_list_has(tags, member->value))
            return false;
    }
    return true;
}

const struct wf_value *wf_drop_placeholders(struct wf_arena *arena, const struct wf_value *plain,
                                            const struct wf_value *value) {
    if (!plain || !wf_count(value))
        return value;
    const struct wf_value *branches = wf_get(plain, "anyOf");
    for (size_t i = 0; wf_at(branches, i); i++)
        if (was_meant(branches->items[i], value))
            return wf_drop_placeholders(arena, branches->items[i], value);
    if (wf_is(value, WF_LIST)) {
        struct wf_list_builder list = {.arena = arena};
        for (size_t i = 0; i < value->count; i++)
            wf_list_add(&list,
                        wf_drop_placeholders(arena, wf_get(plain, "items"), value->items[i]));
        return wf_list_done(&list);
    }
    struct wf_object_builder kept = {.arena = arena};
    for (size_t i = 0; i < value->count; i++) {
        const struct wf_member *member = &value->members[i];
        const struct wf_value *property = wf_get_n(wf_get(plain, "properties"), member->key);
        if (!wf_is_nothing(member->value) || wf_plain_admits(property, "null") ||
            wf_list_has_text(wf_get(plain, "required"), member->key.ptr))
            wf_object_put_n(&kept, member->key,
                            wf_drop_placeholders(arena, property, member->value));
    }
    return wf_object_done(&kept);
}

static bool admits_text(const struct wf_value *plain, const struct wf_value *text) {
    const struct wf_value *branches = wf_get(plain, "anyOf"), *values = wf_get(plain, "enum");
    for (size_t i = 0; wf_at(branches, i); i++)
        if (admits_text(branches->items[i], text))
            return true;
    return values ? wf_list_has(values, text) : !branches && wf_plain_admits(plain, "string");
}

static bool offers_reference(const struct wf_value *plain) {
    const struct wf_value *branches = wf_get(plain, "anyOf");
    for (size_t i = 0; wf_at(branches, i); i++)
        if (offers_reference(branches->items[i]))
            return true;
    return wf_get(wf_get(plain, "properties"), "$from") != NULL;
}

/* The one `format` of all the strings that it admits; or NULL. */
static const char *format_of(const struct wf_value *plain) {
    const struct wf_value *branches = wf_get(plain, "anyOf");
    const char *format = wf_get(plain, "enum") ? NULL : wf_get_text(plain, "format");
    for (size_t i = 0; wf_at(branches, i); i++) {
        if (!wf_plain_admits(branches->items[i], "string"))
            continue;
        const char *own = format_of(branches->items[i]);
        if (!own || (format && !wf_text_equal(own, format)))
            return NULL;
        format = own;
    }
    return format;
}

static const struct wf_value *decoded(const struct wf_decoder *decoder,
                                      const struct wf_value *plain, const struct wf_value *text) {
    struct wf_arena *arena = decoder->arena;
    const bool fits = admits_text(plain, text);
    if (fits && !strstr(text->string.ptr, "\"$from\""))
        return wf_read_written_date(arena, format_of(plain), text, decoder->messages);
    const struct wf_value *inner = wf_json_parse(arena, text->string, &(struct wf_error){0});
    if (wf_count(inner) == 1 && wf_get_text(inner, "$from") &&
        (decoder->takes_references || offers_reference(plain)))
        return inner;
    if (fits || !inner || wf_is(inner, WF_STRING))
        return text;
    return wf_plain_admits(plain, wf_type_name(inner)) ||
                   (wf_is(inner, WF_INT) && wf_plain_admits(plain, "number"))
               ? inner
               : text;
}

const struct wf_value *wf_decode_strings(const struct wf_decoder *decoder,
                                         const struct wf_value *plain,
                                         const struct wf_value *value) {
    struct wf_arena *arena = decoder->arena;
    if (wf_is(value, WF_STRING))
        value = decoded(decoder, plain, value);
    if (!wf_count(value))
        return value;
    const struct wf_value *branches = wf_get(plain, "anyOf");
    for (size_t i = 0; wf_at(branches, i); i++)
        if (was_meant(branches->items[i], value))
            return wf_decode_strings(decoder, branches->items[i], value);
    struct wf_list_builder list = {.arena = arena};
    struct wf_object_builder object = {.arena = arena};
    for (size_t i = 0; i < value->count; i++) {
        const bool is_item = wf_is(value, WF_LIST);
        const struct wf_value *inner =
            is_item ? wf_get(plain, "items")
                    : wf_get_n(wf_get(plain, "properties"), value->members[i].key);
        const struct wf_value *child = wf_decode_strings(
            decoder, inner ? inner : wf_get(plain, "additionalProperties"), wf_child(value, i));
        if (is_item)
            wf_list_add(&list, child);
        else
            wf_object_put_n(&object, value->members[i].key, child);
    }
    return wf_is(value, WF_LIST) ? wf_list_done(&list) : wf_object_done(&object);
}
