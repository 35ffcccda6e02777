/* Names and values as a query string or a form spells them. */
#include "io/http.h"

#include "base/json.h"

const char *wf_url_decode(struct wf_arena *arena, struct wf_str text) {
    char *spaced = wf_strndup(arena, text.ptr, text.len);
    for (char *plus = spaced; (plus = strchr(plus, '+'));)
        *plus = ' ';
    return strchr(spaced, '%') ? wf_percent_decode(arena, wf_str_of(spaced)) : spaced;
}

static void add_field(struct wf_arena *arena, struct wf_buf *out, struct wf_str name,
                      const struct wf_value *value) {
    for (size_t i = 0; i < wf_count(value); i++) {
        const struct wf_value *child = wf_child(value, i);
        const char *inner = wf_is(value, WF_OBJECT)
                                ? wf_format(arena, "%s[%s]", name.ptr, value->members[i].key.ptr)
                            : wf_count(child) ? wf_format(arena, "%s[%zu]", name.ptr, i)
                                              : name.ptr;
        add_field(arena, out, wf_str_of(inner), child);
    }
    if (wf_is_nothing(value) || wf_is(value, WF_LIST) || wf_is(value, WF_OBJECT))
        return;
    wf_buf_puts(out, out->length ? "&" : "");
    wf_url_encode(out, name, "");
    wf_buf_putc(out, '=');
    wf_url_encode(out, wf_value_text(arena, value), "");
}

struct wf_str wf_form_encode(struct wf_arena *arena, const struct wf_value *fields) {
    struct wf_buf out = {0};
    for (size_t i = 0; i < wf_count(fields); i++)
        add_field(arena, &out, fields->members[i].key, fields->members[i].value);
    return wf_buf_finish_str(&out, arena);
}

const struct wf_value *wf_form_decode(struct wf_arena *arena, const char *form) {
    struct wf_object_builder fields = {.arena = arena};
    for (char *rest = wf_strdup(arena, form), *value; (value = strsep(&rest, "&"));) {
        const char *name = strsep(&value, "=");
        if (value)
            wf_object_put(&fields, wf_url_decode(arena, wf_str_of(name)),
                          wf_string(arena, wf_url_decode(arena, wf_str_trim(wf_str_of(value)))));
    }
    return wf_object_done(&fields);
}
