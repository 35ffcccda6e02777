#include "server/hook_body.h"

#include "base/file.h"
#include "base/json.h"
#include "base/map.h"
#include "io/http.h"

#include <microhttpd.h>

static const struct wf_value *refuse(struct wf_error *err, int status) {
    err->status = status;
    return NULL;
}

/* A sender that cuts a text in the middle of an emoji writes a lone surrogate, and would send the
 * same again. */
static const struct wf_value *read_json(struct wf_arena *arena, struct wf_str text,
                                        const char *what, struct wf_error *err) {
    const struct wf_value *value = wf_utf8_valid_length(text) == text.len
                                       ? wf_json_parse_message(arena, text, err)
                                       : wf_json_parse(arena, text, err);
    if (value)
        return value;
    wf_error_set(err, WF_ERR_INPUT, "%s is not JSON: %s", what, err->message);
    return refuse(err, MHD_HTTP_BAD_REQUEST);
}

static bool is_text(struct wf_str bytes) {
    return wf_utf8_valid_length(bytes) == bytes.len && !memchr(bytes.ptr, '\0', bytes.len);
}

static bool looks_like_json(struct wf_str text) {
    text = wf_str_trim(wf_without_bom(text));
    return text.len && (text.ptr[0] == '{' || text.ptr[0] == '[');
}

/* A name that comes several times has the list of its values. */
static const struct wf_value *read_fields(struct wf_arena *arena, struct wf_str form) {
    struct wf_map lists = {.arena = arena};
    struct wf_list_builder names = {.arena = arena};
    if (!is_text(form) || memmem(form.ptr, form.len, "%00", 3))
        return NULL;
    for (char *rest = wf_strndup(arena, form.ptr, form.len), *field;
         (field = strsep(&rest, "&"));) {
        if (!field[0])
            continue;
        const char *name = wf_url_decode(arena, wf_str_of(strsep(&field, "=")));
        const char *value = wf_url_decode(arena, wf_str_of(field ? field : ""));
        if (!is_text(wf_str_of(name)) || !is_text(wf_str_of(value)))
            return NULL;
        struct wf_list_builder *values = wf_map_get(&lists, name);
        if (!values) {
            values = WF_NEW(arena, struct wf_list_builder);
            values->arena = arena;
            wf_map_put(&lists, name, values);
            wf_list_add(&names, wf_string(arena, name));
        }
        wf_list_add(values, wf_string(arena, value));
    }
    struct wf_object_builder fields = {.arena = arena};
    for (size_t i = 0; i < names.count; i++) {
        struct wf_list_builder *values = wf_map_get(&lists, wf_text(names.items[i]));
        wf_object_put(&fields, wf_text(names.items[i]),
                      values->count == 1 ? values->items[0] : wf_list_done(values));
    }
    return wf_object_done(&fields);
}

/* GitHub, and Slack for its interactions, put their JSON into a form's only field. */
static const struct wf_value *read_form(struct wf_arena *arena, struct wf_str form,
                                        struct wf_error *err) {
    const struct wf_value *fields = read_fields(arena, form), *payload = wf_get(fields, "payload");
    if (!fields) {
        wf_error_set(err, WF_ERR_INPUT, "the form is not UTF-8 text");
        return refuse(err, MHD_HTTP_BAD_REQUEST);
    }
    return fields->count == 1 && wf_is(payload, WF_STRING) && looks_like_json(payload->string)
               ? read_json(arena, payload->string, "the form's payload", err)
               : fields;
}

const struct wf_value *wf_hook_body(struct wf_arena *arena, const struct wf_value *headers,
                                    struct wf_str bytes, struct wf_error *err) {
    const char *stated = wf_get_text(headers, "content-type");
    const char *type = stated ? wf_strndup(arena, stated, strcspn(stated, "; \t")) : "";
    const char *encoding = wf_get_text(headers, "content-encoding");
    if (encoding && encoding[0] && !wf_name_matches("identity utf-8", encoding)) {
        wf_error_set(err, WF_ERR_INPUT, "the body is packed with %s", encoding);
        wf_error_hint(err, "send it as it is");
        return refuse(err, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE);
    }
    if (!bytes.len)
        return wf_empty_object();
    const bool is_form = wf_name_matches(WF_FORM_TYPE, type);
    /* Unless it is told otherwise, curl sends JSON with the type of a form. */
    if (!type[0] || wf_name_matches("*/json *+json", type) || (is_form && looks_like_json(bytes)))
        return read_json(arena, bytes, "the body", err);
    if (is_form)
        return read_form(arena, bytes, err);
    if (!wf_name_matches("text/* */xml *+xml", type)) {
        wf_error_set(err, WF_ERR_INPUT, "a webhook takes no body of the type %s", type);
        wf_error_hint(err, "send JSON, a URL-encoded form or text");
        return refuse(err, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE);
    }
    if (is_text(bytes))
        return wf_string_n(arena, bytes);
    wf_error_set(err, WF_ERR_INPUT, "the body is not UTF-8 text");
    return refuse(err, MHD_HTTP_BAD_REQUEST);
}
