/* One call: its request, the redirects that follow, and one more try with a new token. */
#include "backend/http/http.h"

#include "base/setting.h"
#include "gate/policy.h"

static const struct wf_value *describe(struct wf_bound_call *bound, struct wf_error *err) {
    const struct wf_backend_env env = {.bound = bound, .env_used = &bound->env_used};
    struct wf_http_plan plan;
    const char *auth = wf_http_plan(&env, &plan, err) && wf_http_check_save_as(&env, err)
                           ? wf_http_describe_auth(&env, err)
                           : NULL;
    if (!auth)
        return NULL;
    const struct wf_http_request *request = &plan.request;
    struct wf_buf text = {0};
    wf_buf_printf(&text, "%s %s%s", request->method, request->url, auth);
    for (size_t i = 0; i < request->headers->count; i++)
        wf_buf_printf(&text, "\n%s: %s", request->headers->members[i].key.ptr,
                      wf_text(request->headers->members[i].value));
    const struct wf_str body = plan.shown_body ? wf_str_of(plan.shown_body) : request->body;
    if (body.ptr) {
        wf_buf_putc(&text, '\n');
        wf_buf_add(&text, body.ptr, body.len);
    }
    return wf_string_finish(bound->caller->arena, &text);
}

/* The owner of the machine says which names may lead to private addresses. */
static bool is_known_private(struct wf_arena *arena, const struct wf_url *url) {
    struct wf_list_builder hosts = {.arena = arena};
    for (char *rest = wf_strdup(arena, wf_setting("WFRUN_PRIVATE_HOSTS", NULL)); rest;)
        wf_list_add(&hosts, wf_string(arena, strsep(&rest, ", ")));
    return wf_url_matches(url, wf_list_done(&hosts));
}

/* Whoever picks a name picks its address too. An address that is written out was judged as such. */
static bool must_be_public(const struct wf_bound_call *bound, const char *text) {
    const struct wf_caller *caller = bound->caller;
    struct wf_url url;
    return wf_url_parse(caller->run->http, caller->arena, text, &url, &(struct wf_error){0}) &&
           !wf_url_is_private(&url) && !is_known_private(caller->arena, &url);
}

struct sending {
    const struct wf_dispatch *dispatch;
    struct wf_http_request request;
    const char *authorization; /* or NULL */
    bool may_renew;
    int redirects_left;
};

/* Points the request at the redirect's target. The author's headers stay at their own origin. */
static bool follow(struct sending *sending, const char *target, struct wf_reply *reply) {
    const struct wf_bound_call *bound = sending->dispatch->bound;
    const struct wf_caller *caller = bound->caller;
    struct wf_http_request *request = &sending->request;
    struct wf_url from, to;
    if (!wf_url_parse(caller->run->http, caller->arena, request->url, &from, &reply->err) ||
        !wf_url_parse(caller->run->http, caller->arena, target, &to, &reply->err))
        return false;
    const char *origin = wf_http_origin(caller, target, &reply->err);
    if (!wf_text_equal(wf_http_origin(caller, request->url, &reply->err), origin)) {
        const bool is_upgrade =
            wf_text_equal(from.host, to.host) && from.port == 80 && to.port == 443;
        const char *danger =
            wf_text_equal(from.scheme, "https") && !wf_text_equal(to.scheme, "https")
                ? "is not encrypted"
            : !is_upgrade && wf_url_is_private(&to) && !is_known_private(caller->arena, &to)
                ? "is a private address"
                : NULL;
        request->public_only = is_upgrade ? request->public_only : must_be_public(bound, target);
        reply->held = wf_policy_redirect(bound, target, origin, danger, &reply->held_result);
        if (reply->held != WF_DONE) {
            reply->answer = WF_ANSWER_HELD;
            return false;
        }
        request->headers = wf_empty_object();
        sending->authorization = NULL;
        sending->may_renew = false;
    }
    request->url = target;
    sending->redirects_left--;
    return true;
}

static bool keys_may_go_to(const struct wf_http_spec *spec, const char *url, struct wf_error *err) {
    const bool sends_own = spec->auth.scheme != WF_AUTH_OAUTH2;
    const struct wf_template *const sent[] = {spec->url,
                                              spec->query,
                                              spec->headers,
                                              spec->body,
                                              sends_own ? spec->auth.user : NULL,
                                              sends_own ? spec->auth.secret : NULL};
    return wf_keys_may_go_to(sent, WF_COUNT(sent), url, err);
}

static bool begin(struct sending *sending, struct wf_reply *reply) {
    const struct wf_dispatch *dispatch = sending->dispatch;
    const struct wf_bound_call *bound = dispatch->bound;
    const struct wf_toolspec *tool = bound->tool;
    struct wf_arena *arena = bound->caller->arena;
    struct wf_http_request *request = &sending->request;
    struct wf_http_plan plan;
    if (!wf_http_plan(&(struct wf_backend_env){.bound = bound, .reveal_secrets = true}, &plan,
                      &reply->err) ||
        !keys_may_go_to(tool->http, plan.request.url, &reply->err))
        return false;
    *request = plan.request;
    request->url = wf_http_page_url(bound, request->url, &reply->err);
    request->download = request->url ? wf_http_plan_download(dispatch, &reply->err) : NULL;
    if (!request->download)
        return false;
    request->max_bytes = tool->max_output;
    request->public_only = tool->url_param && !wf_bound_call_trusts(bound, tool->url_param) &&
                           must_be_public(bound, request->url);
    request->stall_ms = dispatch->timeout_ms == tool->timeout_ms ? tool->http->stall_ms : 0;
    request->not_repeatable = !tool->idempotent;
    request->headers =
        wf_http_with_default(arena, request->headers, "Idempotency-Key", dispatch->idempotency_key);
    request->headers =
        wf_http_with_default(arena, request->headers, "Content-Type", plan.body_type);
    const bool follows =
        tool->idempotent && !tool->http->body && WF_IS_ONE_OF(request->method, "GET", "HEAD");
    sending->redirects_left = follows ? WF_MOST_REDIRECTS : 0;
    sending->may_renew = tool->http->auth.scheme == WF_AUTH_OAUTH2;
    return wf_http_authorize(bound, dispatch->wait, &sending->authorization, reply);
}

static bool exchange(const struct sending *sending, struct wf_http_reply *answer,
                     struct wf_reply *reply) {
    const struct wf_dispatch *dispatch = sending->dispatch;
    const struct wf_caller *caller = dispatch->bound->caller;
    const struct wf_toolspec *tool = dispatch->bound->tool;
    struct wf_http_request request = sending->request;
    request.headers = wf_http_with_default(caller->arena, request.headers, "Authorization",
                                           sending->authorization);
    if (wf_http_call(caller->run->http, caller->arena, &request, dispatch->wait, answer,
                     &reply->err))
        return true;
    reply->answer = answer->end == WF_HTTP_NOT_SENT ? WF_ANSWER_FAILURE : WF_ANSWER_NONE;
    if (answer->end == WF_HTTP_OVERFLOWED)
        wf_error_hint(&reply->err,
                      tool->folder
                          ? "raise `max_output`, or keep the body as a file with `save_as`"
                          : "to keep it as a file, use a step with `http: {url, save_as}`");
    if (reply->err.kind == WF_ERR_TIMEOUT)
        wf_error_hint(&reply->err, "if the server needs longer, set `timeout`");
    if (reply->err.kind != WF_ERR_TIMEOUT || !wf_wait_expired(dispatch->wait)) {
        wf_error_prefix(&reply->err, "%s: ", tool->name);
        return false;
    }
    const char *cause = wf_strdup(caller->arena, reply->err.message);
    wf_reply_timed_out(dispatch, reply);
    const struct wf_error timeout = reply->err;
    wf_error_set(&reply->err, WF_ERR_TIMEOUT, "%s: %s", timeout.message, cause);
    wf_error_hint(&reply->err, "%s", timeout.hint);
    return false;
}

static void run(const struct wf_dispatch *dispatch, struct wf_reply *reply) {
    const struct wf_bound_call *bound = dispatch->bound;
    struct sending sending = {.dispatch = dispatch};
    struct wf_http_reply answer;
    reply->answer = WF_ANSWER_FAILURE;
    for (bool goes_on = begin(&sending, reply); goes_on && exchange(&sending, &answer, reply);) {
        if (answer.status == 401 && sending.may_renew) {
            sending.may_renew = false;
            goes_on = wf_http_authorize(bound, dispatch->wait, &sending.authorization, reply);
        } else if (answer.redirect && sending.redirects_left &&
                   !wf_http_accepts(bound->tool->http, answer.status)) {
            goes_on = follow(&sending, answer.redirect, reply);
        } else {
            wf_http_read(dispatch, &sending.request, &answer, reply);
            return;
        }
    }
}

/* A kill while an effect waits for its token then leaves nothing in doubt. */
static bool prepare(const struct wf_bound_call *bound, struct wf_reply *reply) {
    const struct wf_caller *caller = bound->caller;
    const char *authorization = NULL;
    return bound->tool->http->auth.scheme != WF_AUTH_OAUTH2 || bound->tool->idempotent ||
           caller->queue ||
           wf_http_authorize(bound, wf_wait_within(wf_caller_wait(caller), bound->tool->timeout_ms),
                             &authorization, reply);
}

const struct wf_backend wf_http_backend = {
    .describe = describe, .run = run, .makes_artifacts = true, .prepare = prepare};
