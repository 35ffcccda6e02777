/* The request: its method, URL, query, headers and body. */
#include "lang/backends/http_parts.h"

#include "base/json.h"

#include <ctype.h>
#include <strings.h>

enum { LONGEST_TRANSFER_MS = 6 * 3600 * 1000 };

static const struct wf_key http_keys[] = {
    {KEY("url", TEMPLATE, "The address; a parameter may stand only after the host."),
     .required = true},
    {KEY("method", CHOICE, "GET, or POST when there is a body, unless given."),
     CHOICES("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "get", "post", "put",
             "patch", "delete", "head", "options")},
    {KEY("query", OBJECT, "Names and values for the query string."), .mistaken = " params "},
    {KEY("headers", OBJECT, "Request headers.")},
    {KEY("auth", RECORD, "The credentials: `bearer`, `basic` or `oauth2`."),
     .table = &wf_http_auth_syntax, .mistaken = " authorization authentication "},
    {KEY("json", ANY, "A body of JSON."), .mistaken = " data payload "},
    {KEY("form", OBJECT, "A body of names and values, as a web form sends them.")},
    {KEY("multipart", OBJECT, "A body of parts; one written as {file: ...} sends that file."),
     .mistaken = " files "},
    {KEY("body", ANY, "A body of text, sent as it is.")},
    {KEY("file", TEMPLATE, "A body that is a file: its path, or the parameter that holds it.")},
    {KEY("ok_status", STATUSES, "The statuses that succeed, beside 2xx and 303."),
     .mistaken = " status_code "},
    {KEY("output", ANY, "The output, made from `response.status`, `.headers` and `.body`.")},
    {KEY("save_as", TEMPLATE, "Keeps the body as an artifact of this name."),
     .mistaken = " dest download "},
    {KEY("paginate", RECORD, "Fetches every page, and gives all their items."),
     .table = &wf_paginate_syntax, .mistaken = " pagination pages "},
};
const struct wf_syntax wf_http_syntax = SYNTAX("'http'", http_keys);

static const struct wf_key upload_keys[] = {
    {KEY("file", ANY, "Its path, or the parameter that holds one or several."), .required = true},
    {KEY("filename", TEMPLATE, "The name that the server is told."), .mistaken = " name "},
    {KEY("type", TEMPLATE, "Its content type."), .mistaken = " content_type "},
};
static const struct wf_syntax upload_syntax = SYNTAX("a file of 'multipart'", upload_keys);

static const struct wf_key keys[] = {
    {KEY("http", RECORD, "An HTTP request."), .selects = true, .table = &wf_http_syntax},
};

static const char *const body_keys[] = {[WF_BODY_JSON] = "json",
                                        [WF_BODY_FORM] = "form",
                                        [WF_BODY_MULTIPART] = "multipart",
                                        [WF_BODY_TEXT] = "body",
                                        [WF_BODY_FILE] = "file"};

/* A copy whose items can be replaced. */
static struct wf_yaml *copy_node(struct wf_arena *arena, const struct wf_yaml *node) {
    struct wf_yaml *copy = WF_NEW(arena, struct wf_yaml);
    *copy = *node;
    copy->items = WF_NEW_ARRAY(arena, const struct wf_yaml *, node->count);
    for (size_t i = 0; i < node->count; i++)
        copy->items[i] = node->items[i];
    return copy;
}

/* A number that JSON would spell in another way, as 3.10 or 01234, becomes text. */
static const struct wf_yaml *numbers_as_spelt(struct wf_arena *arena, const struct wf_yaml *node) {
    if (!node || node->broken)
        return node;
    struct wf_yaml *copy = NULL;
    if (wf_is_number(node->value) && node->text.ptr &&
        strcmp(node->text.ptr, wf_json(arena, node->value)) != 0) {
        copy = copy_node(arena, node);
        copy->value = wf_string_n(arena, node->text);
    }
    for (size_t i = 0; i < node->count; i++) {
        const struct wf_yaml *item = numbers_as_spelt(arena, node->items[i]);
        if (item == node->items[i])
            continue;
        copy = copy ? copy : copy_node(arena, node);
        copy->items[i] = item;
    }
    return copy ? copy : node;
}

const struct wf_yaml *wf_query_as_spelt(struct wf_compiler *c, const struct wf_tool *tool,
                                        const struct wf_yaml *with) {
    const struct wf_template *query = tool && tool->spec.http ? tool->spec.http->query : NULL;
    const char *name = query ? wf_lone_parameter(query) : NULL;
    const struct wf_param *param = name ? wf_params_find(&tool->spec.params, name) : NULL;
    /* A schema that types its fields may want a number. */
    if (!param || !param->schema || wf_count(wf_schema_property_names(c->arena, param->schema)) ||
        wf_get(wf_schema_source(param->schema), "additionalProperties") || !wf_yaml_get(with, name))
        return with;
    struct wf_yaml *copy = copy_node(c->arena, with);
    for (size_t i = 0; i < with->count; i++)
        if (strcmp(with->keys[i]->text.ptr, name) == 0)
            copy->items[i] = numbers_as_spelt(c->arena, with->items[i]);
    return copy;
}

const struct wf_template *wf_build_sent(const struct wf_tool_builder *b,
                                        const struct wf_record *record, const char *key,
                                        unsigned types) {
    const struct wf_template *template = wf_build_value(
        b->c, &b->secret_scope, numbers_as_spelt(b->c->arena, wf_record_get(record, key)));
    wf_check_types(b->c, template, types, key);
    return template;
}

static bool says_path(const struct wf_schema *schema) {
    const struct wf_value *source = schema ? wf_schema_source(schema) : NULL;
    return wf_text_equal(wf_get_text(source, "format"), "path") || wf_get(source, "within");
}

static const struct wf_schema *as_path(const struct wf_tool_builder *b,
                                       const struct wf_value *source, bool is_list) {
    struct wf_arena *arena = b->c->arena;
    const struct wf_value *path = WF_OBJECT_OF(arena, {"format", wf_string(arena, "path")});
    if (is_list)
        path = WF_OBJECT_OF(arena, {"items", path});
    return wf_schema_load(arena, wf_schema_intersect(arena, source, path), b->tool->spec.origin,
                          &(struct wf_error){0});
}

/* A file that the author names gets a parameter that can be nothing else. */
static const char *add_fixed_file(const struct wf_tool_builder *b, const struct wf_template *file) {
    struct wf_arena *arena = b->c->arena;
    struct wf_params *params = &b->tool->spec.params;
    const char *name = "file";
    for (int n = 2; wf_params_find(params, name); n++)
        name = wf_format(arena, "file_%d", n);
    struct wf_param *all = WF_NEW_ARRAY(arena, struct wf_param, params->count + 1);
    for (size_t i = 0; i < params->count; i++)
        all[i] = params->items[i];
    const struct wf_value *source =
        WF_OBJECT_OF(arena, {"type", wf_string(arena, "string")}, {"const", file->source},
                     {"default", file->source});
    all[params->count] = (struct wf_param){name, file->loc, as_path(b, source, false),
                                           .default_value = file->source, .is_advanced = true};
    *params = (struct wf_params){all, params->count + 1};
    return name;
}

/* The gate confines, hashes and ships a file only if a parameter's schema says that it is one. */
static const char *file_parameter(const struct wf_tool_builder *b, const struct wf_template *file,
                                  bool may_be_list) {
    if (!file || wf_parsed_of(file)->is_unbound || b->tool->lost_params)
        return NULL;
    if (file->kind == WF_TEMPLATE_CONSTANT && wf_is(file->source, WF_STRING) &&
        file->source->string.len)
        return add_fixed_file(b, file);
    const char *name = wf_lone_parameter(file);
    if (!name) {
        wf_diags_error(b->c->diags, wf_node_of(file)->span,
                       "'file' must be a path, or one parameter");
        wf_diags_hint(b->c->diags,
                      "write file: ${{ params.path }}, and build the path under 'with'");
        return NULL;
    }
    struct wf_param *param = (struct wf_param *)wf_params_find(&b->tool->spec.params, name);
    if (!param || !param->schema)
        return name;
    const unsigned types = wf_schema_types(param->schema);
    if ((types & WF_T_STRING) && !says_path(param->schema))
        param->schema = as_path(b, wf_schema_source(param->schema), false);
    if (param->schema && may_be_list && (types & WF_T_LIST) &&
        !says_path(wf_schema_items(param->schema)))
        param->schema = as_path(b, wf_schema_source(param->schema), true);
    if (!param->schema)
        wf_diags_error(b->c->diags, wf_node_of(file)->span, "'%s' needs 'format: path'", name);
    return name;
}

static const struct wf_template *field_of(const struct wf_template *object, const char *key) {
    for (size_t i = 0; i < object->part_count; i++)
        if (strcmp(object->keys[i].ptr, key) == 0)
            return object->parts[i];
    return NULL;
}

static void find_uploads(const struct wf_tool_builder *b, struct wf_http_spec *http) {
    const struct wf_template *parts = http->body;
    struct wf_http_upload *uploads = NULL;
    for (size_t i = 0; parts->keys && i < parts->part_count; i++) {
        const struct wf_template *part = parts->parts[i];
        if (!part->keys || !field_of(part, "file"))
            continue;
        wf_record_read(b->c->diags, &upload_syntax, wf_node_of(part));
        const struct wf_http_upload upload = {parts->keys[i].ptr,
                                              file_parameter(b, field_of(part, "file"), true)};
        WF_APPEND(b->c->arena, uploads, http->upload_count, upload);
    }
    http->uploads = uploads;
}

static void build_body(const struct wf_tool_builder *b, const struct wf_record *record,
                       struct wf_http_spec *http) {
    for (enum wf_http_body kind = WF_BODY_JSON; kind <= WF_BODY_FILE; kind++) {
        const struct wf_yaml *name = wf_record_key(record, body_keys[kind]);
        if (name && http->body_kind) {
            wf_diags_error(b->c->diags, name->span, "a request with '%s' cannot have '%s' too",
                           body_keys[http->body_kind], body_keys[kind]);
            wf_diags_hint(b->c->diags, "it has one body; 'multipart' sends fields beside files");
        } else if (name) {
            http->body_kind = kind;
        }
    }
    const char *key = body_keys[http->body_kind];
    const struct wf_yaml *node = key ? wf_record_get(record, key) : NULL;
    if (!node)
        return;
    if (http->body_kind == WF_BODY_JSON) {
        http->body = wf_build_checked(b, &b->secret_scope, node);
    } else if (http->body_kind == WF_BODY_TEXT) {
        http->body = wf_build_word(b->c, &b->secret_scope, node);
        if (!wf_check_types(b->c, http->body, WF_T_STRING, key))
            wf_diags_hint(b->c->diags, "to send a value as JSON, write 'json' in place of 'body'");
    } else if (http->body_kind == WF_BODY_FILE) {
        http->body = wf_build_typed(b, &b->scope, record, key, WF_STRING);
        http->file_param = file_parameter(b, http->body, false);
    } else {
        http->body = wf_build_sent(b, record, key, WF_T_OBJECT);
    }
    if (http->body_kind == WF_BODY_MULTIPART)
        find_uploads(b, http);
}

static void build_method(const struct wf_tool_builder *b, const struct wf_record *record,
                         struct wf_http_spec *http) {
    char *method = wf_strdup(b->c->arena, wf_record_text(record, "method"));
    for (char *at = method; at && *at; at++)
        *at = (char)toupper((unsigned char)*at);
    http->method = method ? method : http->body_kind ? "POST" : "GET";
    if (http->body_kind && wf_text_equal(http->method, "HEAD")) {
        wf_diags_error(b->c->diags, wf_record_key(record, body_keys[http->body_kind])->span,
                       "a HEAD request has no body");
        wf_diags_hint(b->c->diags, "put the values under 'query'");
    }
}

static void refuse_second_authorization(const struct wf_tool_builder *b,
                                        const struct wf_yaml *headers) {
    for (size_t i = 0; wf_yaml_is(headers, WF_OBJECT) && i < headers->count; i++) {
        if (strcasecmp(headers->keys[i]->text.ptr, "Authorization") != 0)
            continue;
        wf_diags_error(b->c->diags, headers->keys[i]->span, "'auth' sets this header");
        wf_diags_hint(b->c->diags, "keep one of the two");
    }
}

static void adapt_params(struct wf_arena *arena, const struct wf_toolspec *tool) {
    for (size_t i = 0; i < tool->params.count; i++) {
        struct wf_param *param = (struct wf_param *)&tool->params.items[i];
        if (wf_text_equal(param->name, tool->url_param))
            param->schema = wf_schema_of_address(arena, param->schema);
        /* To a PATCH, a null clears a field, and a field that is left out stays as it is. */
        param->keeps_null =
            !param->required && param->schema && (wf_schema_types(param->schema) & WF_T_NULL);
    }
}

static void build(const struct wf_tool_builder *b) {
    struct wf_http_spec *http = WF_NEW(b->c->arena, struct wf_http_spec);
    b->tool->spec.http = http;
    const struct wf_record record = wf_record_inner(b->c->diags, b->record, "http");
    http->url = wf_build_typed(b, &b->secret_scope, &record, "url", WF_STRING);
    b->tool->spec.url_param = http->url ? wf_check_url_safety(b->c, http->url) : NULL;
    http->query = wf_build_sent(b, &record, "query", WF_T_OBJECT);
    http->headers = wf_build_sent(b, &record, "headers", WF_T_OBJECT);
    wf_check_header_names(b, wf_record_get(&record, "headers"));
    build_body(b, &record, http);
    build_method(b, &record, http);
    wf_build_http_auth(b, &record, &http->auth);
    if (http->auth.scheme)
        refuse_second_authorization(b, wf_record_get(&record, "headers"));
    wf_build_http_response(b, &record, http);
    if ((http->save_as || http->file_param || http->upload_count) &&
        !wf_record_key(b->record, "timeout")) {
        http->stall_ms = b->tool->spec.timeout_ms;
        b->tool->spec.timeout_ms = LONGEST_TRANSFER_MS;
    }
    adapt_params(b->c->arena, &b->tool->spec);
}

bool wf_http_only_reads(const struct wf_yaml *request) {
    const char *method = wf_get_text(wf_yaml_value(request), "method");
    for (enum wf_http_body kind = WF_BODY_JSON; !method && kind <= WF_BODY_FILE; kind++)
        if (wf_yaml_key(request, body_keys[kind]))
            return false;
    return request && (!method || WF_IS_ONE_OF(method, "GET", "get", "HEAD", "head"));
}

bool wf_http_uploads(const struct wf_toolspec *tool, const char *param) {
    for (size_t i = 0; tool->http && i < tool->http->upload_count; i++)
        if (wf_text_equal(tool->http->uploads[i].param, param))
            return true;
    return tool->http && wf_text_equal(tool->http->file_param, param);
}

static const struct wf_value *describe(struct wf_arena *arena, const struct wf_toolspec *tool) {
    const struct wf_http_spec *http = tool->http;
    struct wf_buf text = {0};
    wf_buf_printf(&text, "%s %s", http->method, wf_text(http->url->source));
    if (http->operation) {
        wf_buf_truncate(&text, text.length - wf_ends_with(text.data, "/"));
        wf_buf_puts(&text, wf_get_text(http->operation, "path"));
    }
    if (http->auth.token_url)
        wf_buf_printf(&text, ", with a token from %s", wf_text(http->auth.token_url->source));
    if (http->file_param)
        wf_buf_printf(&text, ", sending the file in '%s'", http->file_param);
    for (size_t i = 0; i < http->upload_count; i++)
        wf_buf_printf(&text, ", sending the file in '%s'", http->uploads[i].param);
    if (http->save_as)
        wf_buf_printf(&text, ", saved as %s", wf_text(http->save_as->source));
    if (http->pages)
        wf_buf_printf(&text, ", for up to %lld pages", (long long)http->pages->max_pages);
    return wf_string_finish(arena, &text);
}

const struct wf_backend_type wf_http_backend_type = {KEYS(keys), .build = build,
                                                     .describe = describe};
