#include "server/api.h"

static const struct wf_route routes[] = {
    {"GET", "/", wf_api_page, .is_open = true},
    {"GET", "/assets/{}", wf_api_page, .is_open = true},
    {"GET", "/healthz", wf_api_health, .is_open = true},
    {"GET", "/openapi.json", wf_api_openapi, .is_open = true},
    {"GET", "/v1/openapi.json", wf_api_openapi, .is_open = true},
    {"POST", "/hooks/{}", wf_api_hook, .is_open = true, .is_hook = true},
    {"POST", "/hooks/{}/*", wf_api_hook, .is_open = true, .is_hook = true},
    {"GET", "/metrics", wf_api_metrics, .needs = WF_ACCESS_READ},
    {"GET", "/v1/me", wf_api_me, .needs = WF_ACCESS_READ},
    {"GET", "/v1/workflows", wf_api_workflows, .needs = WF_ACCESS_READ},
    {"POST", "/v1/files", wf_api_upload, "name", .needs = WF_ACCESS_RUN, .takes_upload = true},
    {"POST", "/v1/runs", wf_api_start, .needs = WF_ACCESS_RUN},
    {"GET", "/v1/runs", wf_api_runs,
     "status, workflow, since, until, search, detail, limit, cursor", .needs = WF_ACCESS_READ},
    {"GET", "/v1/runs/{}", wf_api_run, "wait, detail", .needs = WF_ACCESS_READ},
    {"GET", "/v1/runs/{}/events", wf_api_events, "after", .needs = WF_ACCESS_READ},
    {"GET", "/v1/runs/{}/graph", wf_api_graph, .needs = WF_ACCESS_READ},
    {"GET", "/v1/runs/{}/calls", wf_api_calls, "step, limit, cursor", .needs = WF_ACCESS_READ},
    {"GET", "/v1/runs/{}/logs", wf_api_logs, "step, limit, cursor", .needs = WF_ACCESS_READ},
    {"GET", "/v1/runs/{}/artifacts", wf_api_artifacts, .needs = WF_ACCESS_READ},
    {"GET", "/v1/runs/{}/artifacts/*", wf_api_artifact, "pass", .needs = WF_ACCESS_READ,
     .takes_link = true},
    {"POST", "/v1/runs/{}/cancel", wf_api_cancel, .needs = WF_ACCESS_RUN},
    {"POST", "/v1/runs/{}/resume", wf_api_resume, .needs = WF_ACCESS_RUN},
    {"POST", "/v1/events", wf_api_signal, .needs = WF_ACCESS_RUN},
    {"GET", "/v1/triggers", wf_api_triggers, .needs = WF_ACCESS_READ},
    {"POST", "/v1/triggers/{}/pause", wf_api_pause_trigger, .needs = WF_ACCESS_RUN},
    {"POST", "/v1/triggers/{}/resume", wf_api_resume_trigger, .needs = WF_ACCESS_RUN},
    {"GET", "/v1/deliveries", wf_api_deliveries, "trigger, workflow, outcome, limit",
     .needs = WF_ACCESS_READ},
    {"GET", "/v1/requests", wf_api_requests, "run, tool, limit, cursor", .needs = WF_ACCESS_READ},
    {"POST", "/v1/requests/{}", wf_api_decide, .needs = WF_ACCESS_APPROVE},
};

static bool matches(struct wf_exchange *exchange, const char *pattern) {
    const char *path = exchange->path;
    exchange->id = exchange->rest = NULL;
    for (; *pattern && *path; pattern++) {
        if (*pattern == '*') {
            exchange->rest = path;
            return true;
        }
        if (*pattern == '{') {
            const size_t length = strcspn(path, "/");
            exchange->id = wf_strndup(&exchange->arena, path, length);
            path += length;
            pattern++;
        } else if (*pattern != *path++) {
            return false;
        }
    }
    return !*pattern && !*path;
}

/* Returns the methods that the path takes, when the request's is not among them. */
static const char *find_route(struct wf_exchange *exchange) {
    const char *method = wf_text_equal(exchange->method, "HEAD") ? "GET" : exchange->method;
    const char *others = NULL;
    for (size_t i = 0; i < WF_COUNT(routes); i++) {
        if (!matches(exchange, routes[i].pattern))
            continue;
        if (wf_text_equal(routes[i].method, method)) {
            exchange->route = &routes[i];
            return NULL;
        }
        others = others ? wf_format(&exchange->arena, "%s, %s", others, routes[i].method)
                        : routes[i].method;
    }
    return others;
}

static bool refuse(struct wf_exchange *exchange, unsigned status, const struct wf_error *err) {
    return !wf_reply_error(exchange, status, err, NULL);
}

struct query_check {
    struct wf_exchange *exchange;
    struct wf_map seen;
    struct wf_error *err;
    bool ok;
};

static enum MHD_Result check_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                       const char *value) {
    (void)kind;
    struct query_check *check = context;
    struct wf_arena *arena = &check->exchange->arena;
    const char *known = check->exchange->route->query;
    if (!name[0] && !value)
        return MHD_YES;
    if (!known || strchr(name, ',') ||
        !strstr(wf_format(arena, ", %s,", known), wf_format(arena, ", %s,", name))) {
        check->ok = WF_FAIL(check->err, WF_ERR_INPUT, "the query has the unknown parameter '%s'",
                            wf_text_printable(arena, name, false));
        wf_error_hint(check->err, "it takes %s", known ? known : "none");
    } else if (wf_map_entry(&check->seen, wf_str_of(name))->number++) {
        check->ok = WF_FAIL(check->err, WF_ERR_INPUT, "the query has '%s' twice", name);
    }
    return check->ok ? MHD_YES : MHD_NO;
}

static bool check_query(struct wf_exchange *exchange, struct wf_error *err) {
    struct query_check check = {exchange, {.arena = &exchange->arena}, err, true};
    exchange->server->mhd.get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND,
                                                check_parameter, &check);
    return check.ok;
}

bool wf_route_admit(struct wf_exchange *exchange) {
    struct wf_error err;
    const char *other_methods = find_route(exchange);
    const struct wf_route *route = exchange->route;
    if (other_methods) {
        wf_error_set(&err, WF_ERR_INPUT, "%s takes %s", exchange->path, other_methods);
        refuse(exchange, MHD_HTTP_METHOD_NOT_ALLOWED, &err);
        wf_reply_header(exchange, "Allow", other_methods);
        return false;
    }
    if (!route) {
        wf_error_set(&err, WF_ERR_NOT_FOUND, "there is no route %s", exchange->path);
        wf_error_hint(&err, "/openapi.json lists them");
        return refuse(exchange, 0, &err);
    }
    /* Links to the page pick up parameters on their way, which must not keep a person out. */
    if (route->is_open)
        return route->handle == wf_api_page || route->is_hook || check_query(exchange, &err) ||
               refuse(exchange, 0, &err);
    if (!wf_authenticate(exchange, &err)) {
        if (err.kind == WF_ERR_NOT_FOUND)
            err.kind = WF_ERR_DENIED;
        return refuse(exchange, err.kind == WF_ERR_DENIED ? MHD_HTTP_UNAUTHORIZED : 0, &err);
    }
    if (!wf_authorize(exchange, &err) || !check_query(exchange, &err))
        return refuse(exchange, 0, &err);
    if (route->needs != WF_ACCESS_READ && atomic_load(&exchange->server->stopping)) {
        wf_error_set(&err, WF_ERR_CANCELLED, "the server is stopping");
        return refuse(exchange, 0, &err);
    }
    return true;
}
