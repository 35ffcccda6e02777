/* An operation of an API as an `http` toolspec. Its `http` is written here, of the author's keys
 * and the operation's method and body, and is compiled like any other. The backend adds the path
 * and the parameters by their styles (lang/openapi/styles.h). */
#include "base/json.h"
#include "lang/backends/http_parts.h"
#include "lang/backends/listed.h"

#include <strings.h>

/* The keys of an API or of its tool that belong under `http`. */
static const char *const request_keys[] = {"url",       "auth",   "headers", "query",
                                           "ok_status", "output", "save_as", "paginate"};

static struct wf_yaml *new_mapping(struct wf_arena *arena, struct wf_span span) {
    struct wf_yaml *mapping = WF_NEW(arena, struct wf_yaml);
    *mapping = (struct wf_yaml){.value = wf_empty_object(), .span = span};
    return mapping;
}

static const struct wf_yaml *new_text(struct wf_arena *arena, struct wf_span span,
                                      const char *text) {
    struct wf_yaml *node = WF_NEW(arena, struct wf_yaml);
    const struct wf_value *value = wf_string(arena, text);
    *node = (struct wf_yaml){value, span, value->string, .style = WF_YAML_SINGLE_QUOTED};
    return node;
}

static void put_node(struct wf_arena *arena, struct wf_yaml *mapping, const struct wf_yaml *key,
                     const struct wf_yaml *item) {
    size_t key_count = mapping->count;
    WF_APPEND(arena, mapping->keys, key_count, key);
    WF_APPEND(arena, mapping->items, mapping->count, item);
}

static void put(struct wf_arena *arena, struct wf_yaml *mapping, const char *key,
                const struct wf_yaml *item) {
    put_node(arena, mapping, new_text(arena, mapping->span, key), item);
}

static const struct wf_yaml *finished(struct wf_arena *arena, struct wf_yaml *mapping) {
    struct wf_object_builder value = {.arena = arena};
    for (size_t i = 0; i < mapping->count; i++)
        wf_object_put_borrowed(&value, mapping->keys[i]->text, mapping->items[i]->value);
    mapping->value = wf_object_done(&value);
    return mapping;
}

static bool has_key(const struct wf_yaml *mapping, const char *key, bool in_any_case) {
    for (size_t i = 0; wf_yaml_is(mapping, WF_OBJECT) && i < mapping->count; i++)
        if ((in_any_case ? strcasecmp : strcmp)(mapping->keys[i]->text.ptr, key) == 0)
            return true;
    return false;
}

/* A tool's `headers` and `query` add to the API's. Its other keys replace them. */
static const struct wf_yaml *setting(struct wf_compiler *c, const struct wf_tool *tool,
                                     const char *key) {
    const struct wf_yaml *own = wf_record_get(&tool->record, key);
    const struct wf_yaml *shared = wf_record_get(&tool->server->record, key);
    if (!own || !shared || !WF_IS_ONE_OF(key, "headers", "query"))
        return own ? own : shared;
    if (!wf_yaml_is(own, WF_OBJECT) || !wf_yaml_is(shared, WF_OBJECT)) {
        wf_diags_error(c->diags, own->span, "this '%s' cannot be added to the API's", key);
        wf_diags_hint(c->diags, "write both as mappings, and compute only their values");
        return own;
    }
    struct wf_yaml *both = new_mapping(c->arena, own->span);
    for (size_t i = 0; i < shared->count; i++)
        if (!has_key(own, shared->keys[i]->text.ptr, strcmp(key, "headers") == 0))
            put_node(c->arena, both, shared->keys[i], shared->items[i]);
    for (size_t i = 0; i < own->count; i++)
        put_node(c->arena, both, own->keys[i], own->items[i]);
    return finished(c->arena, both);
}

static const struct wf_yaml *argument(struct wf_arena *arena, struct wf_span span,
                                      const struct wf_value *param) {
    const struct wf_value *name = wf_get(param, "name");
    return new_text(arena, span,
                    wf_is_word(wf_text(name), "")
                        ? wf_format(arena, "${{ params.%s }}", wf_text(name))
                        : wf_format(arena, "${{ params[%s] }}", wf_json(arena, name)));
}

static const struct wf_yaml *write_body(struct wf_arena *arena, struct wf_span span,
                                        const struct wf_value *params) {
    struct wf_yaml *fields = new_mapping(arena, span);
    for (size_t i = 0; i < params->count; i++) {
        const struct wf_value *param = params->items[i], *file = wf_get(param, "file");
        const char *in = wf_get_text(param, "in");
        if (strcmp(in, "whole") == 0)
            return argument(arena, span, param);
        if (strcmp(in, "body") != 0)
            continue;
        const struct wf_yaml *field = argument(arena, span, param);
        if (file) {
            struct wf_yaml *upload = new_mapping(arena, span);
            put(arena, upload, "file", field);
            if (wf_text(file))
                put(arena, upload, "type", new_text(arena, span, wf_text(file)));
            field = finished(arena, upload);
        }
        put(arena, fields, wf_get_text(param, "key"), field);
    }
    return finished(arena, fields);
}

static bool is_usable_server(const char *url) {
    return url && (strncasecmp(url, "https://", 8) == 0 || strncasecmp(url, "http://", 7) == 0) &&
           !url[wf_word_length(url, "-.~:/[]@!$&'()*+,;=%")];
}

static const char *why_no_server(struct wf_arena *arena, const char *url) {
    const bool is_path = url && url[0] == '/' && url[1] != '/';
    return wf_format(arena, "%s; give the API a 'url', such as https://HOST%s",
                     url ? wf_format(arena, "its server '%.100s' is not a whole URL", url)
                         : "the description names no server",
                     is_path && url[1] ? wf_text_clip(arena, url, 100) : "");
}

static void add_field(struct wf_arena *arena, struct wf_record *record, const char *key,
                      const struct wf_yaml *value) {
    const struct wf_field field = {wf_syntax_key(&wf_toolspec_syntax, key), value, value};
    WF_APPEND(arena, record->fields, record->count, field);
}

void wf_write_operation(struct wf_compiler *c, struct wf_tool *tool,
                        const struct wf_value *operation) {
    struct wf_arena *arena = c->arena;
    const struct wf_span span = tool->name->span;
    const char *method = wf_get_text(operation, "method"),
               *server = wf_get_text(operation, "server");
    const char *problem = wf_get_text(operation, "problem");
    tool->operation = operation;
    tool->spec.backend = WF_BACKEND_HTTP;
    if (!problem && !setting(c, tool, "url") && !is_usable_server(server))
        problem = why_no_server(arena, server);
    if (problem) {
        tool->spec.problem =
            wf_format(arena, "%s %s: %s", method, wf_get_text(operation, "path"), problem);
        return;
    }
    struct wf_yaml *http = new_mapping(arena, span);
    put(arena, http, "method", new_text(arena, span, method));
    for (size_t i = 0; i < WF_COUNT(request_keys); i++) {
        const struct wf_yaml *key = wf_record_key(&tool->record, request_keys[i]);
        const struct wf_yaml *value = setting(c, tool, request_keys[i]);
        if (value)
            put_node(arena, http, key ? key : wf_record_key(&tool->server->record, request_keys[i]),
                     value);
    }
    if (!setting(c, tool, "url"))
        put(arena, http, "url", new_text(arena, span, server));
    const char *body_key = wf_get_text(wf_get(operation, "body"), "kind");
    if (body_key)
        put(arena, http, body_key, write_body(arena, span, wf_get(operation, "params")));
    add_field(arena, &tool->record, "http", finished(arena, http));
    const enum wf_risk risk = WF_IS_ONE_OF(method, "GET", "HEAD") ? WF_RISK_READ
                              : strcmp(method, "DELETE") == 0     ? WF_RISK_DESTRUCTIVE
                                                                  : WF_RISK_WRITE;
    if (!wf_record_key(&tool->record, "risk"))
        add_field(arena, &tool->record, "risk", new_text(arena, span, wf_risk_names[risk]));
}

/* What the author sends with each request is no longer a caller's to give. */
static bool is_given(const struct wf_yaml *http, const struct wf_value *param) {
    const char *in = wf_get_text(param, "in"), *key = wf_get_text(param, "key");
    if (strcmp(in, "query") == 0)
        return has_key(wf_yaml_get(http, "query"), key, false);
    return WF_IS_ONE_OF(in, "header", "cookie") &&
           has_key(wf_yaml_get(http, "headers"), strcmp(in, "cookie") == 0 ? "Cookie" : key, true);
}

static bool build_params(const struct wf_tool_builder *b) {
    struct wf_tool *tool = b->tool;
    const struct wf_value *listed = wf_get(tool->operation, "params");
    struct wf_param *params = WF_NEW_ARRAY(b->c->arena, struct wf_param, listed->count);
    size_t count = 0;
    for (size_t i = 0; i < listed->count; i++) {
        const struct wf_value *param = listed->items[i], *schema = wf_get(param, "schema");
        if (is_given(wf_record_get(b->record, "http"), param))
            continue;
        struct wf_param built = wf_build_listed_param(
            b->c, tool, wf_get_text(param, "name"), schema, wf_get_bool(param, "required", false));
        /* It is what the service assumes. Sent with a PATCH, it would overwrite what is there. */
        if (!wf_get(wf_schema_source(built.authored), "default"))
            built.default_value = NULL;
        params[count++] = built;
    }
    tool->spec.params = (struct wf_params){params, count};
    wf_check_guard_names(b->c, tool);
    return true;
}

/* Only JSON can spell a null. Elsewhere it would get past a guard, and then be left out. */
static void keep_nulls_of_json(struct wf_tool *tool) {
    const struct wf_value *listed = wf_get(tool->operation, "params");
    for (size_t i = 0; i < listed->count; i++) {
        struct wf_param *param = (struct wf_param *)wf_params_find(
            &tool->spec.params, wf_get_text(listed->items[i], "name"));
        if (param)
            param->keeps_null &=
                (tool->spec.http->body_kind == WF_BODY_JSON || tool->spec.http->json_type) &&
                wf_text_equal(wf_get_text(listed->items[i], "in"), "body");
    }
}

/* A model that filled it in would skip pages, and take the rest for the whole. */
static void hide_cursor(struct wf_tool *tool) {
    const struct wf_http_pages *pages = tool->spec.http->pages;
    struct wf_param *param =
        pages && pages->param ? (struct wf_param *)wf_params_find(&tool->spec.params, pages->param)
                              : NULL;
    if (param && !param->required)
        param->is_advanced = true;
}

static void build(const struct wf_tool_builder *b) {
    struct wf_arena *arena = b->c->arena;
    struct wf_tool *tool = b->tool;
    const struct wf_value *output = wf_get(tool->operation, "output");
    const struct wf_yaml *request = wf_record_get(b->record, "http");
    /* Another status has another body, and the author's word goes before the description's. */
    if (output && !wf_yaml_key(request, "ok_status") && !wf_record_key(b->record, "returns"))
        tool->spec.described = wf_schema_load_mended(arena, output, &(struct wf_error){0});
    const struct wf_shape *body = wf_shape_of_schema(arena, tool->spec.described);
    tool->response_body = body;
    wf_http_backend_type.build(b);
    struct wf_http_spec *http = (struct wf_http_spec *)tool->spec.http;
    http->operation = tool->operation;
    http->json_type = wf_get_text(wf_get(tool->operation, "body"), "without_files");
    keep_nulls_of_json(tool);
    hide_cursor(tool);
    if (tool->spec.url_param) {
        wf_diags_error(b->c->diags, wf_yaml_get(request, "url")->span,
                       "a parameter cannot choose an API's server");
        wf_diags_hint(b->c->diags, "write its URL, or take it from 'env'");
    }
    if (http->pages ? !http->pages->items && wf_shape_types(body) == WF_T_LIST
                    : !http->output && !http->save_as)
        tool->output = body;
}

static void finish(const struct wf_tool_builder *b) {
    struct wf_arena *arena = b->c->arena;
    struct wf_tool *tool = b->tool;
    struct wf_toolspec *spec = &tool->spec;
    if (!spec->description)
        spec->description = wf_get_text(tool->operation, "description");
    const struct wf_value *of_request =
        wf_with(arena, wf_with(arena, tool->operation, "output", NULL), "description", NULL);
    spec->source = wf_with(arena, wf_listed_source(arena, tool), "operation",
                           wf_string(arena, wf_digest_value(of_request).hex));
    /* A finished call stays finished when a newer description gives its body one more field. */
    const struct wf_value *request = wf_yaml_value(wf_record_get(b->record, "http"));
    const char *body_key = wf_get_text(wf_get(tool->operation, "body"), "kind");
    spec->backend_digest = wf_digest_value(WF_OBJECT_OF(
        arena, {"http", body_key ? wf_with(arena, request, body_key, wf_bool(true)) : request},
        {"path", wf_get(tool->operation, "path")}, {"returns", wf_bool(spec->returns != NULL)},
        {"define", spec->definitions}));
}

const struct wf_backend_type wf_operation_type = {
    .build_params = build_params, .build = build, .finish = finish};
