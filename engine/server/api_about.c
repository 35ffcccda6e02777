/* What the server says of itself, and the files of its page. */
#include "app/service.h"
#include "base/file.h"
#include "base/version.h"
#include "lang/compiler/compile.h"
#include "server/api.h"

#define WEB_FOLDER "engine/server/web/"

extern const struct wf_embedded wf_engine_files[];

static const char page_policy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "frame-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

static bool reply_embedded(struct wf_exchange *exchange, const char *name, struct wf_error *err) {
    static const struct {
        const char *ending, *type;
    } types[] = {
        {".html", "text/html; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".svg", "image/svg+xml"},
    };
    const struct wf_str bytes =
        wf_embedded_find(wf_engine_files, wf_format(&exchange->arena, WEB_FOLDER "%s", name));
    for (size_t i = 0; bytes.ptr && i < WF_COUNT(types); i++)
        if (wf_ends_with(name, types[i].ending))
            return wf_reply_bytes(exchange, MHD_HTTP_OK, types[i].type, bytes);
    return WF_FAIL(err, WF_ERR_NOT_FOUND, "the page has no file '%s'", name);
}

bool wf_api_page(struct wf_exchange *exchange, struct wf_error *err) {
    exchange->content_policy = page_policy;
    return reply_embedded(exchange, exchange->id ? exchange->id : "index.html", err);
}

bool wf_api_openapi(struct wf_exchange *exchange, struct wf_error *err) {
    static const char path[] = WEB_FOLDER "openapi.yaml";
    struct wf_diags diags = {.arena = &exchange->arena};
    return wf_reply_json(exchange, MHD_HTTP_OK,
                         wf_read_data(&exchange->arena, path,
                                      wf_embedded_find(wf_engine_files, path), &diags)) ||
           WF_FAIL(err, WF_ERR_COMPILE, "%s: %s", path, diags.items[0].message);
}

bool wf_api_health(struct wf_exchange *exchange, struct wf_error *err) {
    if (atomic_load(&exchange->server->stopping))
        return WF_FAIL(err, WF_ERR_CANCELLED, "the server is stopping");
    return wf_reply_json(
        exchange, MHD_HTTP_OK,
        WF_OBJECT_OF(&exchange->arena, {"status", wf_string(&exchange->arena, "ok")}));
}

bool wf_api_me(struct wf_exchange *exchange, struct wf_error *err) {
    struct wf_arena *arena = &exchange->arena;
    const struct wf_server *server = exchange->server;
    const struct wf_value *census = wf_app_census(server->app, arena, exchange->tenant, err);
    return census &&
           wf_reply_json(exchange, MHD_HTTP_OK,
                         WF_OBJECT_OF(arena, {"tenant", wf_get(exchange->token, "tenant")},
                                      {"scopes", wf_get(exchange->token, "scopes")},
                                      {"name", wf_get(exchange->token, "name")},
                                      {"pending", wf_get(census, "pending")},
                                      {"goals", wf_bool(server->config.goals)},
                                      {"version", wf_string(arena, WF_VERSION)}));
}
