/* A tool as a model without native calls is shown it. */
#include "base/json.h"
#include "model/question.h"
#include "model/wire_schema.h"

static void write_type(struct wf_buf *out, struct wf_arena *arena, const struct wf_value *plain,
                       bool with_default);

static void write_fields(struct wf_buf *out, struct wf_arena *arena, const struct wf_value *plain) {
    const struct wf_value *fields = wf_get(plain, "properties");
    wf_buf_putc(out, '{');
    for (size_t i = 0; i < wf_count(fields); i++) {
        const struct wf_member *field = &fields->members[i];
        wf_buf_puts(out, i ? ", " : "");
        wf_json_write_string(out, field->key);
        wf_buf_puts(out,
                    wf_list_has_text(wf_get(plain, "required"), field->key.ptr) ? ": " : "?: ");
        write_type(out, arena, field->value, true);
    }
    wf_buf_putc(out, '}');
}

/* Its bounds, its pattern and the like, in JSON Schema's words. */
static void write_limits(struct wf_buf *out, const struct wf_value *plain, bool with_default) {
    static const char *const told[] = {"type",     "enum",        "anyOf",
                                       "items",    "properties",  "required",
                                       "$defs",    "definitions", "additionalProperties",
                                       "examples", "title",       "description"};
    size_t count = 0;
    for (size_t i = 0; i < wf_count(plain); i++) {
        const char *key = plain->members[i].key.ptr;
        if (wf_name_index(key, told, WF_COUNT(told)) >= 0 ||
            (!with_default && wf_text_equal(key, "default")) ||
            (wf_ends_with(key, "Items") && !wf_plain_admits(plain, "array")))
            continue;
        wf_buf_printf(out, "%s%s ", count++ ? ", " : " (", key);
        wf_json_write(out, plain->members[i].value);
    }
    wf_buf_puts(out, count ? ")" : "");
}

static void write_type(struct wf_buf *out, struct wf_arena *arena, const struct wf_value *plain,
                       bool with_default) {
    const struct wf_value *values = wf_get(plain, "enum"), *branches = wf_get(plain, "anyOf");
    const char *type = wf_get_text(plain, "type");
    if (values) {
        for (size_t i = 0; i < wf_count(values); i++)
            wf_buf_printf(out, "%s%s", i ? "|" : "", wf_json(arena, values->items[i]));
    } else if (branches) {
        for (size_t i = 0; i < wf_count(branches); i++) {
            /* Any argument may be a reference, which the system prompt says once. */
            if (i && wf_get(wf_get(branches->items[i], "properties"), "$from"))
                continue;
            wf_buf_puts(out, i ? "|" : "");
            write_type(out, arena, branches->items[i], with_default && !i);
        }
    } else if (wf_text_equal(type, "array")) {
        wf_buf_putc(out, '[');
        write_type(out, arena, wf_get(plain, "items"), false);
        wf_buf_putc(out, ']');
    } else if (wf_count(wf_get(plain, "properties"))) {
        write_fields(out, arena, plain);
    } else {
        wf_buf_puts(out, type ? type : "any");
    }
    write_limits(out, plain, with_default);
}

/* Of the fields at every depth, each under its path. */
static void write_descriptions(struct wf_buf *out, struct wf_arena *arena,
                               const struct wf_value *plain, const char *path) {
    const struct wf_value *fields = wf_get(plain, "properties"), *branches = wf_get(plain, "anyOf");
    if (path[0] && wf_get_text(plain, "description"))
        wf_buf_printf(out, "  %s: %s\n", path, wf_get_text(plain, "description"));
    for (size_t i = 0; i < wf_count(branches); i++)
        write_descriptions(out, arena, branches->items[i], path);
    if (wf_get(plain, "items"))
        write_descriptions(out, arena, wf_get(plain, "items"), wf_format(arena, "%s[]", path));
    for (size_t i = 0; i < wf_count(fields); i++)
        write_descriptions(
            out, arena, fields->members[i].value,
            wf_format(arena, "%s%s%s", path, path[0] ? "." : "", fields->members[i].key.ptr));
}

void wf_describe_tool(struct wf_buf *out, struct wf_arena *arena,
                      const struct wf_offered_tool *tool) {
    wf_buf_printf(out, "- %s ", tool->name);
    if (wf_get(tool->plain, "anyOf"))
        write_type(out, arena, tool->plain, false);
    else
        write_fields(out, arena, tool->plain);
    wf_buf_putc(out, '\n');
    if (tool->description && tool->description[0])
        wf_buf_printf(out, "  %s\n", tool->description);
    write_descriptions(out, arena, tool->plain, "");
}
