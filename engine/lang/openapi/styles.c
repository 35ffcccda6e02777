#include "lang/openapi/styles.h"

#include "base/json.h"

/* What `allowReserved` leaves as it is: not what would end the value, or be read as another. */
#define RESERVED "!$'()*,/:;?@[]"

struct writer {
    struct wf_arena *arena;
    struct wf_buf *out;
    const struct wf_value *param; /* or NULL, for a field that the description does not name */
    const char *kept;             /* beside what needs no encoding; NULL to encode nothing */
    const char *joint;            /* between pairs */
    size_t pairs;
};

static void put_encoded(struct wf_buf *out, struct wf_str text, const char *kept) {
    if (kept)
        wf_url_encode(out, text, kept);
    else
        wf_buf_add(out, text.ptr, text.len);
}

static void put_value(const struct writer *w, const struct wf_value *value) {
    put_encoded(w->out, wf_value_text(w->arena, value), w->kept);
}

static bool has_style(const struct writer *w, const char *style) {
    return wf_text_equal(wf_get_text(w->param, "style"), style);
}

static bool explodes(const struct writer *w) {
    const char *style = wf_get_text(w->param, "style");
    return wf_get_bool(w->param, "explode", !style || WF_IS_ONE_OF(style, "form", "plain"));
}

static bool is_compound(const struct wf_value *value) {
    return value->type == WF_LIST || value->type == WF_OBJECT;
}

/* The items of a list, or the names and values of an object, with `equals` between those. */
static void put_joined(const struct writer *w, const struct wf_value *value, const char *separator,
                       const char *equals) {
    if (!is_compound(value))
        put_value(w, value);
    for (size_t i = 0, written = 0; i < wf_count(value); i++) {
        if (wf_is_nothing(wf_child(value, i)))
            continue;
        wf_buf_puts(w->out, written++ ? separator : "");
        if (value->type == WF_OBJECT) {
            put_encoded(w->out, value->members[i].key, w->kept);
            wf_buf_puts(w->out, equals);
        }
        put_value(w, wf_child(value, i));
    }
}

static void start_pair(struct writer *w, struct wf_str key) {
    wf_buf_puts(w->out, w->pairs++ ? w->joint : "");
    put_encoded(w->out, key, "");
    wf_buf_putc(w->out, '=');
}

static void put_pair(struct writer *w, struct wf_str key, const struct wf_value *value) {
    if (wf_is_nothing(value))
        return;
    start_pair(w, key);
    put_value(w, value);
}

static void put_repeated(struct writer *w, struct wf_str key, const struct wf_value *value) {
    if (value->type != WF_LIST)
        put_pair(w, key, value);
    for (size_t i = 0; wf_at(value, i); i++)
        put_pair(w, key, value->items[i]);
}

/* OpenAPI defines one level, a[b]=c. Services that take more take a[b][0][c]=d. */
static void put_deep(struct writer *w, const char *key, const struct wf_value *value) {
    if (!is_compound(value))
        put_pair(w, wf_str_of(key), value);
    for (size_t i = 0; i < wf_count(value); i++)
        put_deep(w,
                 value->type == WF_LIST
                     ? wf_format(w->arena, "%s[%zu]", key, i)
                     : wf_format(w->arena, "%s[%s]", key, value->members[i].key.ptr),
                 wf_child(value, i));
}

static bool is_in(const struct wf_value *param, const char *place) {
    return wf_text_equal(wf_get_text(param, "in"), place);
}

static const struct wf_value *find_param(const struct wf_value *operation, const char *place,
                                         const char *key) {
    const struct wf_value *params = wf_get(operation, "params");
    for (size_t i = 0; i < params->count; i++)
        if (is_in(params->items[i], place) &&
            wf_text_equal(wf_get_text(params->items[i], "key"), key))
            return params->items[i];
    return NULL;
}

/* Its fields stand beside the parameters, where one of the same name would get past their guards.
 */
static bool put_spread(struct writer *w, const struct wf_value *operation,
                       const struct wf_value *object, const struct wf_value *taken,
                       struct wf_error *err) {
    for (size_t i = 0; i < object->count; i++) {
        const struct wf_str key = object->members[i].key;
        /* Many servers take a[] and a[b] for a. */
        const char *stem = wf_strndup(w->arena, key.ptr, strcspn(key.ptr, "["));
        const char *const names[] = {key.ptr, stem};
        for (size_t k = 0; k < WF_COUNT(names); k++) {
            const struct wf_value *other =
                find_param(operation, wf_get_text(w->param, "in"), names[k]);
            if ((other && other != w->param) || wf_get(taken, names[k]))
                return WF_FAIL(err, WF_ERR_GUARD,
                               "'%s' cannot have the field '%s', which the request has already",
                               wf_get_text(w->param, "name"), key.ptr);
        }
        put_repeated(w, key, object->members[i].value);
    }
    return true;
}

/* Of a query, a form or a cookie. */
static bool put_pairs(struct writer *w, const struct wf_value *operation, struct wf_str key,
                      const struct wf_value *value, const struct wf_value *taken,
                      struct wf_error *err) {
    w->kept = wf_get(w->param, "reserved") ? RESERVED : "";
    if (wf_is_nothing(value))
        return true;
    if (has_style(w, "json")) {
        put_pair(w, key, wf_string(w->arena, wf_json(w->arena, value)));
    } else if (has_style(w, "deepObject")) {
        put_deep(w, key.ptr, value);
    } else if (!explodes(w) && is_compound(value)) {
        const char *separator = has_style(w, "spaceDelimited")  ? "%20"
                                : has_style(w, "pipeDelimited") ? "%7C"
                                                                : ",";
        start_pair(w, key);
        put_joined(w, value, separator, separator);
    } else if (value->type == WF_OBJECT && w->param && !has_style(w, "plain")) {
        return put_spread(w, operation, value, taken, err);
    } else {
        put_repeated(w, key, value);
    }
    return true;
}

static void put_simple(const struct writer *w, const struct wf_value *value,
                       const char *separator) {
    if (has_style(w, "json"))
        put_encoded(w->out, wf_str_of(wf_json(w->arena, value)), w->kept);
    else
        put_joined(w, value, explodes(w) ? separator : ",", explodes(w) ? "=" : ",");
}

static void put_in_path(struct writer *w, const struct wf_value *value) {
    w->kept = wf_get(w->param, "reserved") ? "/" : "";
    if (has_style(w, "matrix")) {
        struct wf_buf lead = {0};
        wf_buf_putc(&lead, ';');
        if (value->type != WF_OBJECT || !explodes(w)) {
            put_encoded(&lead, wf_get(w->param, "key")->string, "");
            wf_buf_putc(&lead, '=');
        }
        wf_buf_puts(w->out, wf_buf_text(&lead));
        put_simple(w, value, wf_buf_finish(&lead, w->arena));
        return;
    }
    wf_buf_puts(w->out, has_style(w, "label") ? "." : "");
    put_simple(w, value, has_style(w, "label") ? "." : ",");
}

/* Whether each of its segments is more than dots, or nothing. */
static bool stays_in_place(const char *text) {
    for (;; text++) {
        const size_t length = strcspn(text, "/");
        if (length <= 2 && strspn(text, ".") == length)
            return false;
        text += length;
        if (!*text)
            return true;
    }
}

static bool put_path(struct writer *w, const struct wf_value *operation,
                     const struct wf_value *args, struct wf_error *err) {
    for (const char *at = wf_get_text(operation, "path"); *at;) {
        const size_t length = strcspn(at, *at == '{' ? "}" : "{");
        if (*at != '{') {
            put_encoded(w->out, (struct wf_str){at, length}, RESERVED "%&+=");
            at += length;
            continue;
        }
        w->param = find_param(operation, "path", wf_strndup(w->arena, at + 1, length - 1));
        const char *name = wf_get_text(w->param, "name");
        const struct wf_value *value = wf_get(args, name);
        const size_t start = w->out->length;
        if (!wf_is_nothing(value))
            put_in_path(w, value);
        if (!stays_in_place(wf_buf_text(w->out) + start))
            return WF_FAIL(err, WF_ERR_GUARD, "%s for '%s' would lead to another path than %s",
                           wf_json_brief(w->arena, wf_or_null(value), 80), name,
                           wf_get_text(operation, "path"));
        at += length + 1;
    }
    return true;
}

/* The text of all the pairs of one place. NULL on failure. */
static const char *pairs_in(struct wf_arena *arena, const struct wf_value *operation,
                            const char *place, const struct wf_value *args,
                            const struct wf_value *taken, struct wf_error *err) {
    const struct wf_value *params = wf_get(operation, "params");
    struct wf_buf text = {0};
    struct writer w = {arena, &text, .joint = strcmp(place, "cookie") == 0 ? "; " : "&"};
    bool ok = true;
    for (size_t i = 0; ok && i < params->count; i++) {
        w.param = params->items[i];
        ok = !is_in(w.param, place) ||
             put_pairs(&w, operation, wf_get(w.param, "key")->string,
                       wf_get(args, wf_get_text(w.param, "name")), taken, err);
    }
    const char *pairs = wf_buf_finish(&text, arena);
    return ok ? pairs : NULL;
}

static bool put_headers(struct wf_object_builder *headers, const struct wf_value *operation,
                        const struct wf_value *args, struct wf_error *err) {
    const struct wf_value *params = wf_get(operation, "params");
    for (size_t i = 0; i < params->count; i++) {
        const struct wf_value *param = params->items[i],
                              *value = wf_get(args, wf_get_text(param, "name"));
        if (!is_in(param, "header") || wf_is_nothing(value))
            continue;
        struct wf_buf text = {0};
        put_simple(&(struct writer){headers->arena, &text, .param = param}, value, ",");
        wf_object_put(headers, wf_get_text(param, "key"), wf_string_finish(headers->arena, &text));
    }
    const char *cookies = pairs_in(headers->arena, operation, "cookie", args, NULL, err);
    if (cookies && cookies[0])
        wf_object_put(headers, "Cookie", wf_string(headers->arena, cookies));
    return cookies != NULL;
}

/* A body that may be left out still has its required fields once it is sent. */
static bool check_body(const struct wf_value *operation, const struct wf_value *args,
                       bool *has_body, struct wf_error *err) {
    const struct wf_value *params = wf_get(operation, "params");
    const char *given = NULL, *missing = NULL;
    for (size_t i = 0; i < params->count; i++) {
        const struct wf_value *param = params->items[i];
        const char *name = wf_get_text(param, "name");
        if ((is_in(param, "body") || is_in(param, "whole")) && wf_get(args, name))
            given = name;
        else if (wf_get(param, "required_in_body") && !missing)
            missing = name;
    }
    *has_body = given || wf_get_bool(wf_get(operation, "body"), "required", false);
    return !given || !missing ||
           WF_FAIL(err, WF_ERR_GUARD, "missing parameter '%s', which must be sent with '%s'",
                   missing, given);
}

bool wf_style_request(struct wf_arena *arena, const struct wf_value *operation,
                      const struct wf_value *args, const struct wf_value *query,
                      struct wf_styled_request *request, struct wf_error *err) {
    struct wf_buf target = {0};
    const char *pairs = put_path(&(struct writer){arena, .out = &target}, operation, args, err)
                            ? pairs_in(arena, operation, "query", args, query, err)
                            : NULL;
    if (pairs && pairs[0])
        wf_buf_printf(&target, "%c%s", strchr(wf_buf_text(&target), '?') ? '&' : '?', pairs);
    request->target = wf_buf_finish(&target, arena);
    struct wf_object_builder headers = {.arena = arena};
    if (!pairs || !put_headers(&headers, operation, args, err) ||
        !check_body(operation, args, &request->has_body, err))
        return false;
    wf_object_put(&headers, "Accept", wf_get(operation, "accept"));
    if (request->has_body)
        wf_object_put(&headers, "Content-Type", wf_get(wf_get(operation, "body"), "type"));
    request->headers = wf_object_done(&headers);
    return true;
}

const char *wf_style_form(struct wf_arena *arena, const struct wf_value *operation,
                          const struct wf_value *fields, struct wf_error *err) {
    struct wf_buf text = {0};
    struct writer w = {arena, &text, .joint = "&"};
    bool ok = true;
    for (size_t i = 0; ok && i < fields->count; i++) {
        w.param = find_param(operation, "body", fields->members[i].key.ptr);
        ok = put_pairs(&w, operation, fields->members[i].key, fields->members[i].value, NULL, err);
    }
    const char *form = wf_buf_finish(&text, arena);
    return ok ? form : NULL;
}
