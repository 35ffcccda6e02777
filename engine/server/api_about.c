/* What the server says of itself, and the files of its page. */
#include "app/service.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/version.h"
#include "lang/compiler/compile.h"
#include "server/api.h"
#include "server/log.h"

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

/* Anyone may ask, so an answer is kept for a moment, and the cause goes only to the log. */
static bool is_healthy(struct wf_server *server) {
    enum { KEPT_MS = 500, PATIENCE_SECONDS = 5 };
    const struct timespec deadline = {.tv_sec = wf_wall_ms() / 1000 + PATIENCE_SECONDS};
    if (pthread_mutex_timedlock(&server->health_mutex, &deadline) != 0)
        return false;
    if (wf_monotonic_ms() >= server->health_due_ms) {
        struct wf_error err;
        const bool was_healthy = server->is_healthy;
        server->is_healthy = wf_app_check_health(server->app, &err);
        server->health_due_ms = wf_monotonic_ms() + KEPT_MS;
        if (was_healthy && !server->is_healthy)
            wf_server_log(&err, "/healthz fails");
    }
    const bool healthy = server->is_healthy;
    pthread_mutex_unlock(&server->health_mutex);
    return healthy;
}

bool wf_api_health(struct wf_exchange *exchange, struct wf_error *err) {
    if (atomic_load(&exchange->server->stopping))
        return WF_FAIL(err, WF_ERR_CANCELLED, "the server is stopping");
    if (!is_healthy(exchange->server)) {
        wf_error_set(err, WF_ERR_STATE, "the server's disk is full, or takes no writes");
        wf_error_hint(err, "its log has the cause");
        return wf_reply_error(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, err, NULL);
    }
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
