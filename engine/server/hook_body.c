#include "server/hook_body.h"

#include "backend/http/http.h"
#include "base/file.h"
#include "base/json.h"
#include "base/map.h"
#include "io/http.h"

#include <microhttpd.h>

#define CHARSET_HINT "send UTF-8, or name the charset in Content-Type"

static const struct wf_value *refuse(struct wf_error *err, int status) {
    err->status = status;
    return NULL;
}

/* A sender that cuts a text in the middle of an emoji writes a lone surrogate, and would send the
 * same again. */
static const struct wf_value *read_json(struct wf_arena *arena, struct wf_str text,
                                        const char *what, struct wf_error *err) {
    const struct wf_value *value = wf_json_parse_message(arena, text, err);
    if (value)
        return value;
    wf_error_set(err, WF_ERR_INPUT, "%s is not JSON: %s", what, err->message);
    return refuse(err, MHD_HTTP_BAD_REQUEST);
}

static bool looks_like_json(struct wf_str text) {
    text = wf_str_trim(wf_without_bom(text));
    return text.len && (text.ptr[0] == '{' || text.ptr[0] == '[');
}

/* JSON and forms are UTF-8 by their standards, and are often labelled with a library's default. */
static struct wf_str decode(struct wf_arena *arena, struct wf_str bytes, const char *type,
                            struct wf_error *err) {
    return wf_utf8_valid_length(bytes) == bytes.len && !memchr(bytes.ptr, '\0', bytes.len)
               ? bytes
               : wf_media_decode(arena, bytes, type, err);
}

/* NULL for what is no text in the charset of `type`. */
static const char *read_field(struct wf_arena *arena, const char *field, const char *type) {
    const struct wf_str bytes = wf_str_of(wf_url_decode(arena, wf_str_of(field)));
    return decode(arena, bytes, type, &(struct wf_error){0}).ptr;
}

/* A name that comes several times has the list of its values. */
static const struct wf_value *read_fields(struct wf_arena *arena, struct wf_str form,
                                          const char *type) {
    struct wf_map lists = {.arena = arena};
    struct wf_list_builder names = {.arena = arena};
    if (memchr(form.ptr, '\0', form.len) || memmem(form.ptr, form.len, "%00", 3))
        return NULL;
    for (char *rest = wf_strndup(arena, form.ptr, form.len), *field;
         (field = strsep(&rest, "&"));) {
        if (!field[0])
            continue;
        const char *name = read_field(arena, strsep(&field, "="), type);
        const char *value = read_field(arena, field ? field : "", type);
        if (!name || !value)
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
                                        const char *type, struct wf_error *err) {
    form = wf_without_bom(form);
    const struct wf_value *fields = read_fields(arena, form, type),
                          *payload = wf_get(fields, "payload");
    if (!fields) {
        wf_error_set(err, WF_ERR_INPUT, "the form is not UTF-8 text");
        wf_error_hint(err, CHARSET_HINT);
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
    const bool is_json =
        !type[0] || wf_name_matches("*/json *+json", type) || (is_form && looks_like_json(bytes));
    if (is_form && !is_json)
        return read_form(arena, bytes, stated, err);
    if (!is_json && !wf_name_matches("text/* */xml *+xml", type)) {
        wf_error_set(err, WF_ERR_INPUT, "a webhook takes no body of the type %s", type);
        wf_error_hint(err, "send JSON, a URL-encoded form or text");
        return refuse(err, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE);
    }
    const struct wf_str text = (is_json ? decode : wf_media_decode)(arena, bytes, stated, err);
    if (text.ptr && is_json)
        return read_json(arena, text, "the body", err);
    if (text.ptr && !memchr(text.ptr, '\0', text.len))
        return wf_string_n(arena, text);
    wf_error_set(err, WF_ERR_INPUT, "the body %s",
                 text.ptr ? "holds a NUL character" : err->message);
    wf_error_hint(err, CHARSET_HINT);
    return refuse(err, MHD_HTTP_BAD_REQUEST);
}
