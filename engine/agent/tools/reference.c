#include "agent/tools/reference.h"

#include "base/json.h"

#include <stdlib.h>

enum { MOST_OUTLINED_FIELDS = 24, LONGEST_OUTLINE = 600, LARGEST_RESOLVED_BYTES = 256 << 20 };

const char *wf_reference_text(const struct wf_value *value) {
    return wf_count(value) == 1 ? wf_get_text(value, "$from") : NULL;
}

/* Reads `[3]` or `["key"]`, and moves past it. */
static const struct wf_value *read_bracket(struct wf_arena *arena, const char **at) {
    struct wf_error ignored;
    const char *start = *at + 1, *end = start;
    if (*end == '"')
        for (end++; *end && *end != '"'; end++)
            end += *end == '\\' && end[1];
    end = strchr(end, ']');
    if (!end)
        return NULL;
    *at = end + 1;
    const struct wf_value *part =
        wf_json_parse(arena, (struct wf_str){start, (size_t)(end - start)}, &ignored);
    return wf_is(part, WF_INT) || wf_is(part, WF_STRING) ? part : NULL;
}

static const struct wf_value *read_name(struct wf_arena *arena, const char **at) {
    const struct wf_str name = {*at, strcspn(*at, ".[")};
    *at += name.len;
    return name.len ? wf_string_n(arena, name) : NULL;
}

const struct wf_value *wf_reference_parse(struct wf_arena *arena, const char *text,
                                          struct wf_error *err) {
    struct wf_list_builder parts = {.arena = arena};
    const char *at = text;
    for (const struct wf_value *part = read_name(arena, &at); part;) {
        wf_list_add(&parts, part);
        if (parts.count == 1 && wf_starts_with(at, ".output") && strchr(".[", at[7]))
            at += strlen(".output");
        if (!*at)
            return wf_list_done(&parts);
        part = *at == '[' ? read_bracket(arena, &at) : *at++ == '.' ? read_name(arena, &at) : NULL;
    }
    wf_error_set(err, WF_ERR_GUARD, "'%s' is not a reference", wf_text_clip(arena, text, 100));
    wf_error_hint(err, "write ID.output or ID.output.FIELD, with the id of an earlier call");
    return NULL;
}

static const struct wf_value *step_into(const struct wf_value *value, const struct wf_value *part) {
    if (wf_is(value, WF_OBJECT))
        return wf_is(part, WF_STRING) ? wf_get_n(value, part->string) : NULL;
    if (wf_is(part, WF_INT))
        return wf_at(value, (size_t)part->integer + (part->integer < 0 ? wf_count(value) : 0));
    char *end;
    const size_t index = strtoul(part->string.ptr, &end, 10);
    return *end || end == part->string.ptr ? NULL : wf_at(value, index);
}

static const struct wf_value *follow(struct wf_arena *arena, const char *text,
                                     struct wf_outputs outputs, struct wf_error *err) {
    const struct wf_value *parts = wf_reference_parse(arena, text, err);
    if (!parts)
        return NULL;
    const char *id = wf_text(wf_at(parts, 0)), *shown = wf_text_clip(arena, text, 100);
    const struct wf_value *value = outputs.find(outputs.context, id);
    if (!value) {
        wf_error_set(err, WF_ERR_GUARD, "the reference '%s' names no call that has succeeded",
                     shown);
        wf_error_hint(err, "use the id of an earlier result, or write the value itself");
    }
    for (size_t i = 1; value && i < parts->count; i++) {
        const struct wf_value *inner = step_into(value, parts->items[i]);
        if (!inner) {
            wf_error_set(err, WF_ERR_GUARD, "the reference '%s' finds no %s", shown,
                         wf_json_brief(arena, parts->items[i], 100));
            wf_error_hint(err, "what is there: %s", wf_outline(arena, value));
        }
        value = inner;
    }
    return value;
}

struct resolver {
    struct wf_arena *arena;
    struct wf_outputs outputs;
    struct wf_error *err;
};

static const struct wf_value *resolve(void *context, const struct wf_value *value) {
    const struct resolver *resolver = context;
    const char *text = wf_reference_text(value);
    return text ? follow(resolver->arena, text, resolver->outputs, resolver->err)
                : wf_value_map(resolver->arena, value, resolve, context);
}

const struct wf_value *wf_resolve_references(struct wf_arena *arena, const struct wf_value *value,
                                             struct wf_outputs outputs, struct wf_error *err) {
    value = resolve(&(struct resolver){arena, outputs, err}, value);
    if (!value || (value->depth <= WF_MAX_DEPTH && wf_value_fits(value, LARGEST_RESOLVED_BYTES)))
        return value;
    wf_error_set(err, WF_ERR_GUARD, "the references come to more than 256 MiB or 128 levels");
    wf_error_hint(err, "refer to a smaller part");
    return NULL;
}

const struct wf_value *wf_reference_schema(struct wf_arena *arena) {
    const struct wf_value *text = WF_OBJECT_OF(arena, {"type", wf_string(arena, "string")});
    return WF_OBJECT_OF(arena, {"type", wf_string(arena, "object")},
                        {"properties", WF_OBJECT_OF(arena, {"$from", text})},
                        {"required", WF_LIST_OF(arena, wf_string(arena, "$from"))},
                        {"additionalProperties", wf_bool(false)});
}

const struct wf_value *wf_reference_schema_of(struct wf_arena *arena, const char *ids) {
    const struct wf_value *pattern =
        wf_stringf(arena, "^(%s)\\.output(\\.[A-Za-z0-9_-]+|\\[[0-9]+\\])*$", ids);
    const struct wf_value *text =
        WF_OBJECT_OF(arena, {"type", wf_string(arena, "string")}, {"pattern", pattern});
    return wf_with(arena, wf_reference_schema(arena), "properties",
                   WF_OBJECT_OF(arena, {"$from", text}));
}

static bool is_long_text(const struct wf_value *value) {
    return wf_is(value, WF_STRING) && value->string.len > LONGEST_OUTLINE;
}

/* Only the outermost fields tell what they hold, and of them only the bulky ones. */
static void outline(struct wf_buf *out, const struct wf_value *value, bool is_outermost) {
    if (wf_is(value, WF_LIST)) {
        wf_buf_printf(out, "[%zu", value->count);
        if (wf_is(wf_at(value, 0), WF_OBJECT)) {
            wf_buf_puts(out, " x ");
            outline(out, value->items[0], false);
        }
        wf_buf_putc(out, ']');
    } else if (wf_is(value, WF_OBJECT)) {
        wf_buf_putc(out, '{');
        for (size_t i = 0; i < value->count && i < MOST_OUTLINED_FIELDS; i++) {
            const struct wf_member *field = &value->members[i];
            wf_buf_printf(out, "%s%.*s", i ? ", " : "", (int)wf_utf8_cut(field->key, 60),
                          field->key.ptr);
            if (is_outermost && (wf_is(field->value, WF_LIST) || is_long_text(field->value))) {
                wf_buf_puts(out, ": ");
                outline(out, field->value, false);
            }
        }
        wf_buf_puts(out, value->count > MOST_OUTLINED_FIELDS ? ", ...}" : "}");
    } else if (wf_is(value, WF_STRING)) {
        wf_buf_printf(out, "text of %zu characters", wf_utf8_count(value->string));
    } else {
        wf_buf_puts(out, wf_type_name(value));
    }
}

const char *wf_outline(struct wf_arena *arena, const struct wf_value *value) {
    struct wf_buf out = {0};
    outline(&out, value, true);
    return wf_text_clip(arena, wf_buf_finish(&out, arena), LONGEST_OUTLINE);
}
