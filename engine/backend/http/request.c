/* The URL and the headers of a request. */
#include "backend/http/http.h"

#include "base/json.h"
#include "lang/openapi/styles.h"

#include <strings.h>

static bool reads_parameters(const struct wf_template *template) {
    for (size_t i = 0; i < template->ref_count; i++)
        if (template->refs[i]->kind == WF_REF_LOCAL)
            return true;
    return false;
}

static struct wf_str text_of(struct wf_arena *arena, const struct wf_value *value) {
    return wf_is_nothing(value) ? wf_str_of("") : wf_value_text(arena, value);
}

/* A value is one segment, and a list is several. */
static bool add_segments(const struct wf_bound_call *bound, const struct wf_value *value,
                         struct wf_buf *url, struct wf_error *err) {
    struct wf_arena *arena = bound->caller->arena;
    const struct wf_value *segments =
        wf_is(value, WF_LIST) && value->count ? value : WF_LIST_OF(arena, value);
    for (size_t i = 0; i < segments->count; i++) {
        const struct wf_value *segment = segments->items[i];
        const struct wf_str text =
            wf_is(segment, WF_LIST) && !segment->count ? wf_str_of("") : text_of(arena, segment);
        if (text.len <= 2 && strspn(text.ptr, ".") == text.len)
            return WF_FAIL(err, WF_ERR_GUARD,
                           "the %s \"%s\" would lead %s to another path than its author wrote",
                           segments == value ? "segment" : "value", text.ptr, bound->tool->name);
        wf_buf_puts(url, i ? "/" : "");
        wf_url_encode(url, text, "");
    }
    return true;
}

static bool add_url_part(const struct wf_backend_env *env, const struct wf_template *part,
                         bool before_slash, struct wf_buf *url, struct wf_error *err) {
    const struct wf_toolspec *tool = env->bound->tool;
    const struct wf_value *value = wf_backend_eval(env, part, err);
    if (!value)
        return false;
    const bool in_query = strchr(wf_buf_text(url), '?') != NULL;
    if (!in_query && reads_parameters(part) && url->length)
        return add_segments(env->bound, value, url, err);
    struct wf_str text = text_of(env->bound->caller->arena, value);
    /* People end a base URL with a slash, and write one after it too. */
    if (!url->length && text.len && text.ptr[text.len - 1] == '/' && before_slash)
        text.len--;
    if (in_query && part->ref_count)
        wf_url_encode(url, text, "");
    else
        wf_buf_add(url, text.ptr, text.len);
    return strlen(wf_buf_text(url)) == url->length ||
           WF_FAIL(err, WF_ERR_GUARD, "the URL of %s holds a NUL", tool->name);
}

const char *wf_http_build_url(const struct wf_backend_env *env, const struct wf_template *template,
                              struct wf_error *err) {
    struct wf_arena *arena = env->bound->caller->arena;
    const bool in_parts = template->kind == WF_TEMPLATE_TEXT;
    struct wf_buf url = {0};
    bool ok = true;
    const bool before_slash = in_parts && template->parts[1]->kind == WF_TEMPLATE_CONSTANT &&
                              wf_text(template->parts[1]->source)[0] == '/';
    for (size_t i = 0; ok && i < (in_parts ? template->part_count : 1); i++)
        ok = add_url_part(env, in_parts ? template->parts[i] : template, before_slash, &url, err);
    const char *whole = wf_buf_finish(&url, arena);
    return ok ? wf_trimmed(arena, (struct wf_str){whole, strcspn(whole, "#")}) : NULL;
}

/* Unlike a form, a query has an object as JSON. */
static const struct wf_value *flatten(void *arena, const struct wf_value *value) {
    if (wf_is(value, WF_OBJECT))
        return wf_string(arena, wf_json(arena, value));
    struct wf_list_builder items = {.arena = arena};
    for (size_t i = 0; wf_at(value, i); i++)
        wf_list_add(&items, wf_is_nothing(value->items[i])
                                ? NULL
                                : wf_string_n(arena, wf_value_text(arena, value->items[i])));
    return wf_is(value, WF_LIST) ? wf_list_done(&items) : value;
}

static const char *with_query(struct wf_arena *arena, const char *url,
                              const struct wf_value *query) {
    const struct wf_str fields = wf_form_encode(arena, wf_value_map(arena, query, flatten, arena));
    const char *joint = !strchr(url, '?')                                  ? "?"
                        : wf_ends_with(url, "?") || wf_ends_with(url, "&") ? ""
                                                                           : "&";
    return fields.len ? wf_format(arena, "%s%s%s", url, joint, fields.ptr) : url;
}

const struct wf_value *wf_http_eval_fields(const struct wf_backend_env *env,
                                           const struct wf_template *template, const char *key,
                                           struct wf_error *err) {
    const struct wf_value *fields = template ? wf_backend_eval(env, template, err) : wf_null();
    if (!fields || wf_is(fields, WF_OBJECT))
        return fields;
    if (wf_is_nothing(fields))
        return wf_empty_object();
    wf_error_set(err, WF_ERR_GUARD, "the `%s` of %s must be an object, not %s", key,
                 env->bound->tool->name,
                 wf_types_phrase(env->bound->caller->arena, 1U << fields->type));
    return NULL;
}

static bool has_header(const struct wf_value *headers, const char *name) {
    for (size_t i = 0; i < headers->count; i++)
        if (strcasecmp(headers->members[i].key.ptr, name) == 0)
            return true;
    return false;
}

/* The server's URL may end in a slash, or have a query of its own. */
static const char *with_target(struct wf_arena *arena, const char *server, const char *target) {
    size_t length = strcspn(server, "?");
    const char *query = server + length + (server[length] == '?');
    while (length && server[length - 1] == '/')
        length--;
    return wf_format(arena, "%.*s%s%s%s", (int)length, server, target,
                     !query[0]             ? ""
                     : strchr(target, '?') ? "&"
                                           : "?",
                     query);
}

static const struct wf_value *build_headers(const struct wf_backend_env *env,
                                            const struct wf_value *defaults, struct wf_error *err) {
    struct wf_object_builder headers = {.arena = env->bound->caller->arena};
    const struct wf_value *given =
        wf_http_eval_fields(env, env->bound->tool->http->headers, "headers", err);
    for (size_t i = 0; given && i < wf_count(defaults); i++)
        if (!has_header(given, defaults->members[i].key.ptr))
            given = wf_with(headers.arena, given, defaults->members[i].key.ptr,
                            defaults->members[i].value);
    for (size_t i = 0; i < wf_count(given); i++) {
        const struct wf_member *header = &given->members[i];
        if (wf_is_nothing(header->value))
            continue;
        const struct wf_str text = wf_value_text(headers.arena, header->value);
        if (strcspn(text.ptr, "\r\n") != text.len) {
            wf_error_set(err, WF_ERR_GUARD, "the header %s of %s would hold a line break or a NUL",
                         header->key.ptr, env->bound->tool->name);
            return NULL;
        }
        wf_object_put_n(&headers, header->key, wf_string_n(headers.arena, text));
    }
    return given ? wf_object_done(&headers) : NULL;
}

struct typed_parts {
    struct wf_arena *arena;
    const struct wf_schema *schema;
    const struct wf_value *whole;
    size_t next;
};

static const struct wf_value *with_integers(struct wf_arena *arena, const struct wf_schema *schema,
                                            const struct wf_value *value);

static const struct wf_value *part_with_integers(void *context, const struct wf_value *part) {
    struct typed_parts *all = context;
    const struct wf_schema *schema =
        wf_is(all->whole, WF_LIST)
            ? wf_schema_items(all->schema)
            : wf_schema_property(all->schema, all->whole->members[all->next++].key.ptr);
    return with_integers(all->arena, schema, part);
}

/* 19.99 * 100 is an integer to a schema, but servers refuse its spelling, 1999.0, for one. */
static const struct wf_value *with_integers(struct wf_arena *arena, const struct wf_schema *schema,
                                            const struct wf_value *value) {
    int64_t whole;
    if (schema && wf_count(value))
        return wf_value_map(arena, value, part_with_integers,
                            &(struct typed_parts){arena, schema, value, 0});
    return wf_is(value, WF_FLOAT) && !(wf_schema_types(schema) & WF_T_FLOAT) &&
                   wf_as_integer(value, &whole)
               ? wf_int(arena, whole)
               : value;
}

static const struct wf_value *args_to_send(const struct wf_bound_call *bound) {
    struct wf_arena *arena = bound->caller->arena;
    const struct wf_value *args = bound->args;
    for (size_t i = 0; i < bound->tool->params.count; i++) {
        const struct wf_param *param = &bound->tool->params.items[i];
        const struct wf_value *given = wf_get(args, param->name);
        const struct wf_value *sent = with_integers(arena, param->schema, given);
        args = sent == given ? args : wf_with(arena, args, param->name, sent);
    }
    return args;
}

static bool plan_request(const struct wf_backend_env *env, struct wf_http_plan *plan,
                         struct wf_error *err) {
    const struct wf_http_spec *spec = env->bound->tool->http;
    const char *url = wf_http_build_url(env, spec->url, err);
    const struct wf_value *query = url ? wf_http_eval_fields(env, spec->query, "query", err) : NULL;
    struct wf_arena *arena = env->bound->caller->arena;
    struct wf_styled_request styled = {.has_body = true};
    if (!query || (spec->operation && !wf_style_request(arena, spec->operation, env->bound->args,
                                                        query, &styled, err)))
        return false;
    if (styled.target)
        url = with_target(arena, url, styled.target);
    *plan = (struct wf_http_plan){.request = {.method = spec->method,
                                              .url = with_query(arena, url, query),
                                              .headers = build_headers(env, styled.headers, err)}};
    const bool has_body = styled.has_body || (spec->pages && spec->pages->in_body);
    return plan->request.headers && (!has_body || wf_http_plan_body(env, plan, err));
}

bool wf_http_plan(const struct wf_backend_env *env, struct wf_http_plan *plan,
                  struct wf_error *err) {
    struct wf_bound_call bound = *env->bound;
    struct wf_backend_env sending = *env;
    bound.args = args_to_send(env->bound);
    sending.bound = &bound;
    return plan_request(&sending, plan, err);
}

const struct wf_value *wf_http_with_default(struct wf_arena *arena, const struct wf_value *headers,
                                            const char *name, const char *text) {
    return text && !has_header(headers, name)
               ? wf_with(arena, headers, name, wf_string(arena, text))
               : headers;
}

const char *wf_http_origin(const struct wf_caller *caller, const char *url, struct wf_error *err) {
    struct wf_url parsed;
    return wf_url_parse(caller->run->http, caller->arena, url, &parsed, err)
               ? wf_format(caller->arena, "%s://%s:%d", parsed.scheme, parsed.host, parsed.port)
               : NULL;
}
