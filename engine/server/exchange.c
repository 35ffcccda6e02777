#include "server/exchange.h"

#include "base/file.h"
#include "base/json.h"
#include "server/log.h"

#include <inttypes.h>
#include <stdlib.h>

const char *wf_exchange_header(const struct wf_exchange *exchange, const char *name) {
    return exchange->server->mhd.lookup_connection_value(exchange->connection, MHD_HEADER_KIND,
                                                         name);
}

const char *wf_exchange_query(const struct wf_exchange *exchange, const char *name) {
    const char *value = exchange->server->mhd.lookup_connection_value(exchange->connection,
                                                                      MHD_GET_ARGUMENT_KIND, name);
    return value && value[0] ? value : NULL;
}

bool wf_read_number(const char *name, const char *text, int64_t max, int64_t *number,
                    struct wf_error *err) {
    if (!text)
        return true;
    char *end;
    const long long value = strtoll(text, &end, 10);
    if (*end || value < 0 || value > max)
        return WF_FAIL(err, WF_ERR_INPUT, "%s takes a whole number from 0 to %" PRId64 ", not '%s'",
                       name, max, text);
    *number = value;
    return true;
}

static bool check_field(struct wf_arena *arena, const struct wf_body_field *fields,
                        const struct wf_member *member, struct wf_error *err) {
    const struct wf_value *value = member->value;
    struct wf_buf names = {0};
    const struct wf_body_field *field = fields;
    for (; field->name && !wf_str_equal(wf_str_of(field->name), member->key); field++)
        wf_buf_printf(&names, "%s%s", field == fields ? "" : ", ", field->name);
    const char *known = wf_buf_finish(&names, arena);
    if (!field->name) {
        wf_error_set(err, WF_ERR_INPUT, "the body has the unknown field '%s'", member->key.ptr);
        wf_error_hint(err, "it takes %s", known[0] ? known : "none");
        return false;
    }
    if (field->type == WF_NULL || value->type == WF_NULL)
        return true;
    if (value->type != field->type)
        return WF_FAIL(err, WF_ERR_INPUT, "'%s' must be of type %s, not %s", field->name,
                       wf_type_name(&(struct wf_value){.type = field->type}), wf_type_name(value));
    return value->type != WF_STRING || strlen(value->string.ptr) == value->string.len ||
           WF_FAIL(err, WF_ERR_INPUT, "'%s' holds a NUL character", field->name);
}

const struct wf_value *wf_exchange_json(struct wf_exchange *exchange,
                                        const struct wf_body_field *fields, struct wf_error *err) {
    const struct wf_str text = {wf_buf_text(&exchange->body), exchange->body.length};
    const struct wf_value *body =
        text.len ? wf_json_parse(&exchange->arena, text, err) : wf_empty_object();
    if (!body) {
        wf_error_set(err, WF_ERR_INPUT, "the body is not JSON: %s", err->message);
        return NULL;
    }
    if (body->type != WF_OBJECT) {
        wf_error_set(err, WF_ERR_INPUT, "the body must be a JSON object, not %s",
                     wf_type_name(body));
        return NULL;
    }
    for (size_t i = 0; i < body->count; i++)
        if (!check_field(&exchange->arena, fields, &body->members[i], err))
            return NULL;
    return body;
}

const char *wf_url_path(struct wf_arena *arena, const char *path) {
    struct wf_buf url = {0};
    wf_url_encode(&url, wf_str_of(path), "/");
    return wf_buf_finish(&url, arena);
}

const char *wf_exchange_workdir(struct wf_exchange *exchange, struct wf_error *err) {
    const char *folder =
        wf_path_join(&exchange->arena, exchange->server->config.workdir, exchange->tenant);
    if (wf_make_folders(folder, 0777, err))
        return folder;
    err->kind = WF_ERR_STATE;
    return NULL;
}

void wf_reply_header(struct wf_exchange *exchange, const char *name, const char *value) {
    exchange->server->mhd.add_response_header(exchange->response, name, value);
}

bool wf_reply(struct wf_exchange *exchange, unsigned status, const char *type,
              struct MHD_Response *response) {
    if (!response)
        abort(); /* out of memory, as with our own allocators */
    exchange->status = status;
    exchange->response = response;
    wf_reply_header(exchange, "Content-Type", type);
    wf_reply_header(exchange, "Content-Security-Policy",
                    exchange->content_policy ? exchange->content_policy
                                             : "default-src 'none'; frame-ancestors 'none'");
    wf_reply_header(exchange, "X-Content-Type-Options", "nosniff");
    wf_reply_header(exchange, "Referrer-Policy", "no-referrer");
    wf_reply_header(exchange, "Cache-Control", "no-store");
    return true;
}

bool wf_reply_bytes(struct wf_exchange *exchange, unsigned status, const char *type,
                    struct wf_str bytes) {
    return wf_reply(exchange, status, type,
                    exchange->server->mhd.create_response_from_buffer(bytes.len, (void *)bytes.ptr,
                                                                      MHD_RESPMEM_PERSISTENT));
}

bool wf_reply_json(struct wf_exchange *exchange, unsigned status, const struct wf_value *value) {
    if (!value)
        return false;
    struct wf_buf text = {0};
    wf_json_write(&text, value);
    wf_buf_putc(&text, '\n');
    return wf_reply_bytes(exchange, status, "application/json",
                          wf_str_of(wf_buf_finish(&text, &exchange->arena)));
}

static unsigned status_of(enum wf_error_kind kind) {
    static const unsigned statuses[WF_ERR_KIND_COUNT] = {
        [WF_ERR_INPUT] = MHD_HTTP_BAD_REQUEST,
        [WF_ERR_GUARD] = MHD_HTTP_BAD_REQUEST,
        [WF_ERR_MODEL] = MHD_HTTP_BAD_REQUEST,
        [WF_ERR_DENIED] = MHD_HTTP_FORBIDDEN,
        [WF_ERR_NOT_FOUND] = MHD_HTTP_NOT_FOUND,
        [WF_ERR_CONFLICT] = MHD_HTTP_CONFLICT,
        [WF_ERR_LIMIT] = MHD_HTTP_TOO_MANY_REQUESTS,
        [WF_ERR_CANCELLED] = MHD_HTTP_SERVICE_UNAVAILABLE,
    };
    return statuses[kind] ? statuses[kind] : MHD_HTTP_INTERNAL_SERVER_ERROR;
}

bool wf_reply_error(struct wf_exchange *exchange, unsigned status, const struct wf_error *err,
                    const struct wf_diags *diags) {
    struct wf_arena *arena = &exchange->arena;
    status = status ? status : status_of(err->kind);
    if (status == MHD_HTTP_INTERNAL_SERVER_ERROR)
        wf_server_log(err, "%s %s", exchange->method, exchange->path);
    /* The engine's hints name commands, which a caller of the API does not have. */
    const struct wf_value *error = wf_error_to_value(arena, err);
    if (strstr(err->hint, "wfrun ") &&
        (status == MHD_HTTP_NOT_FOUND || status == MHD_HTTP_CONFLICT))
        error = wf_with(arena, error, "hint", wf_null());
    wf_reply_json(
        exchange, status,
        WF_OBJECT_OF(
            arena, {"error", error},
            {"diagnostics", diags && diags->error_count ? wf_diags_to_value(arena, diags) : NULL}));
    if (status == MHD_HTTP_UNAUTHORIZED)
        wf_reply_header(exchange, "WWW-Authenticate", "Bearer");
    if (status == MHD_HTTP_TOO_MANY_REQUESTS || status == MHD_HTTP_SERVICE_UNAVAILABLE)
        wf_reply_header(exchange, "Retry-After", "1");
    return true;
}
