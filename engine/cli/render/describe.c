#include "cli/render/describe.h"

#include "base/json.h"

static const char *describe_type(struct wf_arena *arena, const struct wf_value *schema) {
    const struct wf_value *choices = wf_get(schema, "enum"), *type = wf_get(schema, "type");
    const struct wf_value *names = choices ? choices : type;
    if (wf_is(names, WF_LIST))
        return wf_joined(arena, names, " | ");
    if (wf_get_text(schema, "format"))
        return wf_get_text(schema, "format");
    if (wf_text_equal(wf_text(type), "array") && wf_get(schema, "items"))
        return wf_format(arena, "list of %s", describe_type(arena, wf_get(schema, "items")));
    return wf_text(type) ? wf_text(type) : "any value";
}

const char *wf_describe_schema(struct wf_arena *arena, const struct wf_value *schema) {
    static const struct {
        const char *keyword, *before, *after;
    } guards[] = {
        {"const", "exactly", ""},
        {"minimum", "at least", ""},
        {"exclusiveMinimum", "above", ""},
        {"maximum", "at most", ""},
        {"exclusiveMaximum", "below", ""},
        {"minLength", "at least", " characters"},
        {"maxLength", "at most", " characters"},
        {"pattern", "matching", ""},
        {"within", "within", ""},
    };
    const char *text = describe_type(arena, schema);
    for (size_t i = 0; i < WF_COUNT(guards); i++) {
        const struct wf_value *bound = wf_get(schema, guards[i].keyword);
        if (bound)
            text = wf_format(arena, "%s, %s %s%s", text, guards[i].before,
                             wf_value_text(arena, bound).ptr, guards[i].after);
    }
    return text;
}

const char *wf_describe_usage(struct wf_arena *arena, const struct wf_value *usage) {
    const struct {
        int64_t count;
        const char *noun;
    } parts[] = {
        {wf_get_int(usage, "tool_calls", 0), "tool call"},
        {wf_get_int(usage, "model_calls", 0), "model call"},
        {wf_get_int(usage, "input_tokens", 0) + wf_get_int(usage, "output_tokens", 0), "token"},
    };
    struct wf_buf text = {0};
    for (size_t i = 0; i < WF_COUNT(parts); i++)
        if (parts[i].count)
            wf_buf_printf(&text, "%s%s", text.length ? ", " : "",
                          wf_counted(arena, parts[i].count, parts[i].noun));
    const double cost = wf_number(wf_get(usage, "cost"), 0);
    if (cost > 0)
        wf_buf_printf(&text, ", cost %.4g", cost);
    return wf_buf_finish(&text, arena);
}

const char *wf_describe_items(struct wf_arena *arena, const struct wf_value *items) {
    static const char *const others[] = {"failed", "waiting"};
    const char *text = wf_format(arena, "%lld/%s", (long long)wf_get_int(items, "done", 0),
                                 wf_counted(arena, wf_get_int(items, "total", 0), "item"));
    for (size_t i = 0; i < WF_COUNT(others); i++) {
        const long long count = wf_get_int(items, others[i], 0);
        if (count)
            text = wf_format(arena, "%s, %lld %s", text, count, others[i]);
    }
    return text;
}

void wf_page_field(struct wf_page *page, const char *name, const struct wf_value *schema,
                   const char *note) {
    wf_page_put(page, WF_COMMAND, "  %s", name);
    wf_page_put(page, WF_PLAIN, "  %s", wf_describe_schema(&page->scratch, schema));
    WF_PAGE_LINE(page, WF_DIM, "%s", note);
    if (!wf_get_text(schema, "description"))
        return;
    wf_page_pad(page, 6);
    wf_page_block(page, WF_PLAIN, wf_field(schema, "description"));
}

void wf_page_params(struct wf_page *page, const char *title, const struct wf_value *params) {
    if (params->count)
        wf_page_help_heading(page, title);
    for (size_t i = 0; i < params->count; i++) {
        const struct wf_value *param = params->members[i].value, *schema = wf_get(param, "schema");
        wf_page_field(page, params->members[i].key.ptr, schema,
                      wf_get(schema, "default")
                          ? wf_format(&page->scratch, "  [default: %s]",
                                      wf_json_brief(&page->scratch, wf_get(schema, "default"), 80))
                      : wf_get_bool(param, "required", false) ? "  [required]"
                                                              : "  [optional]");
    }
}

void wf_page_command(struct wf_page *page, const char *command, const char *comment) {
    wf_page_pad(page, WF_LABEL_COLUMNS);
    wf_page_put(page, WF_COMMAND, "%s", command);
    if (comment)
        wf_page_put(page, WF_DIM, "  # %s", comment);
    wf_page_newline(page);
}
