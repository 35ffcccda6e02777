#include "replay/match.h"

#include "base/json.h"
#include "base/secrets.h"
#include "lang/schema/schema.h"

enum matcher { NONE = -1, HAS, CONTAINS, MATCHES, ANY, IS };
static const char *const matcher_names[] = {"$has", "$contains", "$matches", "$any", "$is"};

static enum matcher matcher_of(const struct wf_value *value) {
    return wf_is(value, WF_OBJECT) && value->count == 1
               ? (enum matcher)wf_name_index(value->members[0].key.ptr, matcher_names,
                                             WF_COUNT(matcher_names))
               : NONE;
}

static const struct wf_value *mismatch(struct wf_arena *arena, const char *at,
                                       const struct wf_value *expected,
                                       const struct wf_value *actual) {
    return WF_OBJECT_OF(arena, {"at", wf_string(arena, at)}, {"expected", expected},
                        {"actual", actual});
}

static const struct wf_value *line_at(struct wf_arena *arena, struct wf_str text, size_t start) {
    const char *end = memchr(text.ptr + start, '\n', text.len - start);
    return start == text.len
               ? NULL
               : wf_string_n(arena, (struct wf_str){text.ptr + start,
                                                    end ? (size_t)(end + 1 - text.ptr) - start
                                                        : text.len - start});
}

/* Of text with several lines, only the first line that differs. */
static const struct wf_value *text_mismatch(struct wf_arena *arena, const char *name,
                                            const struct wf_value *expected,
                                            const struct wf_value *actual) {
    const struct wf_str a = expected->string, b = actual->string;
    if (!memchr(a.ptr, '\n', a.len) && !memchr(b.ptr, '\n', b.len))
        return mismatch(arena, name, expected, actual);
    size_t line = 1, start = 0;
    for (size_t i = 0; i < a.len && i < b.len && a.ptr[i] == b.ptr[i]; i++) {
        line += a.ptr[i] == '\n';
        start = a.ptr[i] == '\n' ? i + 1 : start;
    }
    return mismatch(arena, wf_format(arena, "%s, line %zu", name, line), line_at(arena, a, start),
                    line_at(arena, b, start));
}

static bool contains(struct wf_arena *arena, const struct wf_value *whole,
                     const struct wf_value *part) {
    for (size_t i = 0; wf_at(whole, i); i++)
        if (!wf_match(arena, "", part, whole->items[i]))
            return true;
    return wf_is(whole, WF_STRING) && wf_is(part, WF_STRING) &&
           memmem(whole->string.ptr, whole->string.len, part->string.ptr, part->string.len);
}

static const struct wf_value *match_pattern(struct wf_arena *arena, const char *name,
                                            const struct wf_value *expected,
                                            const struct wf_value *actual) {
    struct wf_error err;
    const struct wf_schema *schema =
        wf_schema_load(arena,
                       WF_OBJECT_OF(arena, {"type", wf_string(arena, "string")},
                                    {"pattern", expected->members[0].value}),
                       WF_SCHEMA_AUTHORED, &err);
    if (schema && wf_schema_check(schema, actual, name, &err))
        return NULL;
    return wf_with(arena, mismatch(arena, name, expected, actual), "hint",
                   schema ? NULL : wf_string(arena, err.message));
}

/* In what a test expects, a mask stands for any text. */
static bool fits_masks(struct wf_arena *arena, const struct wf_value *expected,
                       const struct wf_value *actual) {
    const char *piece = wf_text(expected), *mask = piece ? strstr(piece, WF_MASK) : NULL;
    const char *rest = mask ? wf_value_text(arena, actual).ptr : NULL;
    if (!mask || strncmp(piece, rest, (size_t)(mask - piece)) != 0)
        return false;
    for (; mask; piece = mask + strlen(WF_MASK), mask = strstr(piece, WF_MASK)) {
        rest = memmem(rest, strlen(rest), piece, (size_t)(mask - piece));
        if (!rest)
            return false;
        rest += mask - piece;
    }
    return wf_ends_with(rest, piece);
}

/* Of just the fields that `expected` has. */
static const struct wf_value *match_fields(struct wf_arena *arena, const char *name,
                                           const struct wf_value *expected,
                                           const struct wf_value *actual) {
    if (!wf_is(expected, WF_OBJECT) || !wf_is(actual, WF_OBJECT))
        return mismatch(arena, name, expected, actual);
    const struct wf_value *found = NULL;
    for (size_t i = 0; !found && i < expected->count; i++) {
        const struct wf_member *field = &expected->members[i];
        found = wf_match(arena, wf_format(arena, "%s.%s", name, field->key.ptr), field->value,
                         wf_get_n(actual, field->key));
    }
    return found;
}

static const struct wf_value *match_parts(struct wf_arena *arena, const char *name,
                                          const struct wf_value *expected,
                                          const struct wf_value *actual) {
    const struct wf_value *found = NULL;
    if (expected->type == WF_LIST) {
        for (size_t i = 0; !found && (i < expected->count || i < actual->count); i++)
            found = wf_match(arena, wf_format(arena, "%s[%zu]", name, i), wf_at(expected, i),
                             wf_at(actual, i));
        return found;
    }
    found = match_fields(arena, name, expected, actual);
    for (size_t i = 0; !found && i < actual->count; i++) {
        const struct wf_member *field = &actual->members[i];
        if (!wf_get_n(expected, field->key))
            found =
                wf_with(arena,
                        mismatch(arena, wf_format(arena, "%s.%s", name, field->key.ptr), NULL,
                                 field->value),
                        "hint", wf_string(arena, "to check only some fields, write {$has: {...}}"));
    }
    return found;
}

const struct wf_value *wf_match(struct wf_arena *arena, const char *name,
                                const struct wf_value *expected, const struct wf_value *actual) {
    if (!expected || !actual)
        return mismatch(arena, name, expected, actual);
    const enum matcher matcher = matcher_of(expected);
    const struct wf_value *operand = matcher == NONE ? expected : expected->members[0].value;
    if (matcher == HAS)
        return match_fields(arena, name, operand, actual);
    if (matcher == MATCHES)
        return match_pattern(arena, name, expected, actual);
    if (matcher == ANY ||
        (matcher == CONTAINS ? contains(arena, actual, operand) : wf_value_equal(operand, actual)))
        return NULL;
    if (fits_masks(arena, expected, actual))
        return NULL;
    if (matcher != NONE || expected->type != actual->type)
        return mismatch(arena, name, expected, actual);
    if (expected->type == WF_LIST || expected->type == WF_OBJECT)
        return match_parts(arena, name, expected, actual);
    return expected->type == WF_STRING ? text_mismatch(arena, name, expected, actual)
                                       : mismatch(arena, name, expected, actual);
}

const struct wf_value *wf_match_exactly(struct wf_arena *arena, const struct wf_value *value) {
    if (matcher_of(value) != NONE)
        return WF_OBJECT_OF(arena, {matcher_names[IS], value});
    for (size_t i = 0; i < wf_count(value); i++) {
        const struct wf_value *part = wf_child(value, i);
        if (wf_match_exactly(arena, part) != part)
            return WF_OBJECT_OF(arena, {matcher_names[IS], value});
    }
    return value;
}
