/* `http`: each value is encoded for the place where it lands. */
#include "lang/backends/http.h"
#include "backend/backend.h"
#include "base/json.h"
#include "base/setting.h"
#include "gate/policy.h"
#include "gate/secrets.h"

#include <iconv.h>
#include <strings.h>

enum { MOST_REDIRECTS = 10, QUOTED_BODY_BYTES = 500 };

struct plan {
    const char *url;
    const struct wf_value *headers, *body; /* the second may be NULL */
};

static bool reads_parameters(const struct wf_template *template) {
    for (size_t i = 0; i < template->ref_count; i++)
        if (template->refs[i]->kind == WF_REF_LOCAL)
            return true;
    return false;
}

static bool add_url_part(const struct wf_backend_env *env, const struct wf_template *part,
                         struct wf_buf *url, struct wf_error *err) {
    const struct wf_value *value = wf_backend_eval(env, part, err);
    if (!value)
        return false;
    const char *tool = env->bound->tool->name;
    const bool in_query = strchr(wf_buf_text(url), '?') != NULL;
    const struct wf_str text =
        wf_is_nothing(value) ? wf_str_of("") : wf_value_text(env->bound->caller->arena, value);
    const bool from_caller = reads_parameters(part) && !env->bound->tool->url_param;
    if (from_caller && !in_query && text.len <= 2 && strspn(text.ptr, ".") == text.len)
        return WF_FAIL(err, WF_ERR_GUARD,
                       "the value \"%s\" would lead %s to another path than its author wrote",
                       text.ptr, tool);
    if (from_caller || (in_query && part->ref_count))
        wf_url_encode(url, text);
    else
        wf_buf_add(url, text.ptr, text.len);
    return strlen(wf_buf_text(url)) == url->length ||
           WF_FAIL(err, WF_ERR_GUARD, "the URL of %s holds a NUL", tool);
}

static void add_query(struct wf_arena *arena, const struct wf_value *query, struct wf_buf *url) {
    wf_buf_truncate(url, strcspn(wf_buf_text(url), "#"));
    bool started = strchr(wf_buf_text(url), '?') != NULL;
    for (size_t i = 0; wf_is(query, WF_OBJECT) && i < query->count; i++) {
        const struct wf_value *value = query->members[i].value;
        const struct wf_value *values = wf_is(value, WF_LIST) ? value : WF_LIST_OF(arena, value);
        for (size_t v = 0; v < values->count; v++) {
            if (wf_is_nothing(values->items[v]))
                continue;
            wf_buf_putc(url, started ? '&' : '?');
            started = true;
            wf_url_encode(url, query->members[i].key);
            wf_buf_putc(url, '=');
            wf_url_encode(url, wf_value_text(arena, values->items[v]));
        }
    }
}

static const char *build_url(const struct wf_backend_env *env, struct wf_error *err) {
    const struct wf_http_spec *spec = env->bound->tool->http;
    const bool in_parts = spec->url->kind == WF_TEMPLATE_TEXT;
    struct wf_buf url = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < (in_parts ? spec->url->part_count : 1); i++)
        ok = add_url_part(env, in_parts ? spec->url->parts[i] : spec->url, &url, err);
    const struct wf_value *query =
        ok && spec->query ? wf_backend_eval(env, spec->query, err) : wf_null();
    add_query(env->bound->caller->arena, query, &url);
    const char *text = wf_buf_finish(&url, env->bound->caller->arena);
    return ok && query ? text : NULL;
}

static const struct wf_value *build_headers(const struct wf_backend_env *env,
                                            struct wf_error *err) {
    const struct wf_template *template = env->bound->tool->http->headers;
    struct wf_object_builder headers = {.arena = env->bound->caller->arena};
    const struct wf_value *given = template ? wf_backend_eval(env, template, err) : wf_null();
    for (size_t i = 0; wf_is(given, WF_OBJECT) && i < given->count; i++) {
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

/* A field that stands for an optional parameter that was not given is left out. */
static const struct wf_value *without_absent(const struct wf_bound_call *bound,
                                             const struct wf_template *template,
                                             const struct wf_value *value) {
    if (template->kind != WF_TEMPLATE_OBJECT || !wf_is(value, WF_OBJECT))
        return value;
    struct wf_object_builder kept = {.arena = bound->caller->arena};
    for (size_t i = 0; i < template->part_count; i++) {
        const struct wf_template *part = template->parts[i];
        const struct wf_value *field = wf_get_n(value, template->keys[i]);
        const bool absent = wf_is_nothing(field) && part->ref_count == 1 && part->refs[0]->member &&
                            !wf_get(bound->args, part->refs[0]->member);
        if (!absent)
            wf_object_put_n(&kept, template->keys[i], without_absent(bound, part, field));
    }
    return wf_object_done(&kept);
}

static bool build_plan(struct plan *plan, const struct wf_backend_env *env, struct wf_error *err) {
    const struct wf_template *json = env->bound->tool->http->json;
    *plan = (struct plan){.url = build_url(env, err)};
    plan->headers = plan->url ? build_headers(env, err) : NULL;
    if (plan->headers && json)
        plan->body = without_absent(env->bound, json, wf_backend_eval(env, json, err));
    return plan->headers && (!json || plan->body);
}

static const struct wf_value *describe(struct wf_bound_call *bound, struct wf_error *err) {
    struct wf_arena *arena = bound->caller->arena;
    struct plan plan;
    if (!build_plan(&plan, &(struct wf_backend_env){.bound = bound, .env_used = &bound->env_used},
                    err))
        return NULL;
    struct wf_buf text = {0};
    wf_buf_printf(&text, "%s %s", bound->tool->http->method, plan.url);
    for (size_t i = 0; i < plan.headers->count; i++)
        wf_buf_printf(&text, "\n%s: %s", plan.headers->members[i].key.ptr,
                      wf_text(plan.headers->members[i].value));
    if (plan.body)
        wf_buf_printf(&text, "\n%s", wf_json(arena, plan.body));
    return wf_string(arena, wf_buf_finish(&text, arena));
}

static const struct wf_value *with_default(struct wf_arena *arena, const struct wf_value *headers,
                                           const char *name, const char *text) {
    for (size_t i = 0; i < headers->count; i++)
        if (strcasecmp(headers->members[i].key.ptr, name) == 0)
            return headers;
    return wf_with(arena, headers, name, wf_string(arena, text));
}

static const char *origin_of(struct wf_arena *arena, const struct wf_url *url) {
    return wf_format(arena, "%s://%s:%d", url->scheme, url->host, url->port);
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

/* In UTF-8, if it is in another charset that its content type names. */
static struct wf_str decoded(struct wf_arena *arena, struct wf_str body, const char *type) {
    const char *charset = type ? strcasestr(type, "charset=") : NULL;
    if (!charset || wf_utf8_valid_length(body) == body.len)
        return body;
    charset += strlen("charset=");
    charset += *charset == '"';
    iconv_t converter =
        iconv_open("UTF-8", wf_strndup(arena, charset, wf_word_length(charset, "-")));
    if ((intptr_t)converter == -1)
        return body;
    size_t room = 3 * body.len, left = body.len;
    char *from = (char *)body.ptr, *start = WF_NEW_ARRAY(arena, char, room + 1), *to = start;
    const bool converted = iconv(converter, &from, &left, &to, &room) != (size_t)-1;
    iconv_close(converter);
    return converted ? (struct wf_str){start, (size_t)(to - start)} : body;
}

static void read_answer(const struct wf_bound_call *bound, const struct wf_http_reply *answer,
                        struct wf_reply *reply) {
    const struct wf_caller *caller = bound->caller;
    const int status = answer->status;
    if (status / 100 == 2 || status == 303) {
        const char *type = wf_get_text(answer->headers, "content-type");
        const bool declared = bound->tool->returns != NULL;
        const struct wf_str body = decoded(caller->arena, answer->body, type);
        wf_reply_read(bound, body, declared || (type && strcasestr(type, "json")), reply);
        if (reply->answer == WF_ANSWER_UNREADABLE && !declared)
            wf_reply_read(bound, body, false, reply);
        return;
    }
    /* Old servers answer 302 to a form that they have taken. */
    reply->answer = status >= 500 || status == 302 ? WF_ANSWER_NONE : WF_ANSWER_FAILURE;
    reply->retry_after_ms = answer->retry_after_ms;
    const struct wf_str body = wf_str_trim(wf_mask_text(caller, answer->body));
    wf_error_set(&reply->err, WF_ERR_HTTP, "%s got HTTP %d%s%s", bound->tool->name, status,
                 body.len ? ": " : "",
                 wf_text_clip(caller->arena, wf_strndup(caller->arena, body.ptr, body.len),
                              QUOTED_BODY_BYTES));
    if (status == 401 || status == 403)
        wf_error_hint(&reply->err, "check the credentials that the tool sends");
    else if (answer->redirect)
        wf_error_hint(&reply->err, "only GET follows redirects, at most %d; give the final URL",
                      MOST_REDIRECTS);
}

/* Points the request at the redirect's target. The author's headers stay at their own origin. */
static bool follow(const struct wf_bound_call *bound, struct wf_http_request *request,
                   const char *target, struct wf_reply *reply) {
    const struct wf_caller *caller = bound->caller;
    struct wf_arena *arena = caller->arena;
    struct wf_url from, to;
    if (!wf_url_parse(caller->run->http, arena, request->url, &from, &reply->err) ||
        !wf_url_parse(caller->run->http, arena, target, &to, &reply->err))
        return false;
    if (strcmp(origin_of(arena, &from), origin_of(arena, &to)) != 0) {
        const bool is_upgrade =
            wf_text_equal(from.host, to.host) && from.port == 80 && to.port == 443;
        const char *danger =
            wf_text_equal(from.scheme, "https") && !wf_text_equal(to.scheme, "https")
                ? "is not encrypted"
            : !is_upgrade && wf_url_is_private(&to) && !is_known_private(arena, &to)
                ? "is a private address"
                : NULL;
        request->public_only = is_upgrade ? request->public_only : must_be_public(bound, target);
        reply->held =
            wf_policy_redirect(bound, target, origin_of(arena, &to), danger, &reply->held_result);
        if (reply->held != WF_DONE) {
            reply->answer = WF_ANSWER_HELD;
            return false;
        }
        request->headers = wf_empty_object();
    }
    request->url = target;
    return true;
}

static void run(const struct wf_dispatch *dispatch, struct wf_reply *reply) {
    const struct wf_bound_call *bound = dispatch->bound;
    const struct wf_toolspec *tool = bound->tool;
    struct wf_arena *arena = bound->caller->arena;
    struct plan plan;
    reply->answer = WF_ANSWER_FAILURE;
    if (!build_plan(&plan, &(struct wf_backend_env){.bound = bound, .reveal_secrets = true},
                    &reply->err))
        return;
    const struct wf_template *const sent[] = {tool->http->url, tool->http->query,
                                              tool->http->headers, tool->http->json};
    if (!wf_keys_may_go_to(sent, WF_COUNT(sent), plan.url, &reply->err))
        return;
    struct wf_http_request request = {
        .method = tool->http->method,
        .url = plan.url,
        .max_bytes = tool->max_output,
        .public_only = tool->url_param && !wf_bound_call_trusts(bound, tool->url_param) &&
                       must_be_public(bound, plan.url),
        .not_repeatable = !tool->idempotent};
    request.headers =
        with_default(arena, plan.headers, "Idempotency-Key", dispatch->idempotency_key);
    if (plan.body) {
        request.headers = with_default(arena, request.headers, "Content-Type", "application/json");
        request.body = wf_str_of(wf_json(arena, plan.body));
    }
    const bool follows =
        tool->idempotent && !plan.body &&
        (strcmp(request.method, "GET") == 0 || strcmp(request.method, "HEAD") == 0);
    for (int hop = 0;; hop++) {
        struct wf_http_reply answer;
        if (!wf_http_call(bound->caller->run->http, arena, &request, dispatch->wait, &answer,
                          &reply->err)) {
            reply->answer = answer.end == WF_HTTP_NOT_SENT ? WF_ANSWER_FAILURE : WF_ANSWER_NONE;
            if (answer.end == WF_HTTP_OVERFLOWED)
                wf_error_hint(
                    &reply->err,
                    tool->folder
                        ? "if that is as it should be, raise `max_output`"
                        : "declare a tool with an `http` backend and a larger `max_output`");
            if (reply->err.kind == WF_ERR_TIMEOUT && wf_wait_expired(dispatch->wait))
                wf_reply_timed_out(dispatch, reply);
            else
                wf_error_prefix(&reply->err, "%s: ", tool->name);
            return;
        }
        if (!answer.redirect || !follows || hop == MOST_REDIRECTS) {
            read_answer(bound, &answer, reply);
            return;
        }
        if (!follow(bound, &request, answer.redirect, reply))
            return;
    }
}

const struct wf_backend wf_http_backend = {.describe = describe, .run = run};
