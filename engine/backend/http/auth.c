/* `auth`: the Authorization header of a request. */
#include "backend/http/http.h"

#include "base/file.h"
#include "base/json.h"
#include "gate/secrets.h"
#include "io/oauth.h"
#include "journal/folder.h"

/* Leaves `*text` NULL for no template and for a null. A list's items get spaces between them. */
static bool eval_word(const struct wf_backend_env *env, const struct wf_template *template,
                      const char **text, struct wf_error *err) {
    struct wf_arena *arena = env->bound->caller->arena;
    const struct wf_value *value = template ? wf_backend_eval(env, template, err) : wf_null();
    if (wf_is_nothing(value))
        return value != NULL;
    const struct wf_value *words = wf_is(value, WF_LIST) ? value : WF_LIST_OF(arena, value);
    struct wf_buf joined = {0};
    for (size_t i = 0; i < words->count; i++)
        wf_buf_printf(&joined, "%s%s", i ? " " : "", wf_value_text(arena, words->items[i]).ptr);
    /* A secret that was read from a file ends in a newline. */
    while (joined.length && strchr("\r\n", joined.data[joined.length - 1]))
        wf_buf_truncate(&joined, joined.length - 1);
    *text = wf_buf_finish(&joined, arena);
    return true;
}

/* Of any scheme: `id` is the user, and `secret` the password or the token. */
static bool eval_client(const struct wf_backend_env *env, struct wf_oauth_client *client,
                        struct wf_error *err) {
    const struct wf_http_auth *auth = &env->bound->tool->http->auth;
    struct wf_arena *arena = env->bound->caller->arena;
    const char *scope = NULL;
    *client = (struct wf_oauth_client){.id = ""};
    if (!eval_word(env, auth->user, &client->id, err) ||
        !eval_word(env, auth->secret, &client->secret, err))
        return false;
    if (auth->scheme != WF_AUTH_OAUTH2)
        return true;
    client->token_url = wf_http_build_url(env, auth->token_url, err);
    client->fields = client->token_url ? wf_http_eval_fields(env, auth->form, "form", err) : NULL;
    if (!client->fields || !eval_word(env, auth->scope, &scope, err))
        return false;
    if (scope)
        client->fields = wf_with(arena, client->fields, "scope", wf_string(arena, scope));
    const struct wf_journal *journal = env->bound->caller->run->journal;
    client->abort = env->bound->caller->run->abort;
    if (journal)
        client->folder = wf_path_join(arena, wf_journal_folder(journal), WF_GRANTS_FOLDER);
    return eval_word(env, auth->refresh_token, &client->refresh_token, err);
}

const char *wf_http_describe_auth(const struct wf_backend_env *env, struct wf_error *err) {
    struct wf_arena *arena = env->bound->caller->arena;
    const enum wf_http_scheme scheme = env->bound->tool->http->auth.scheme;
    struct wf_oauth_client client;
    if (!eval_client(env, &client, err))
        return NULL;
    if (scheme == WF_AUTH_OAUTH2)
        return wf_format(arena, "\nAuthorization: Bearer, with a token for %s from %s", client.id,
                         client.token_url);
    if (scheme == WF_AUTH_BASIC)
        return wf_format(arena, "\nAuthorization: Basic, as %s", client.id);
    return client.secret ? wf_format(arena, "\nAuthorization: Bearer %s", client.secret) : "";
}

/* As the environment's secrets are, it is kept from the steps and never stored. */
static void withhold(const struct wf_caller *caller, const char *credential) {
    if (wf_run_secrets(caller->run))
        wf_secrets_add_variable(wf_run_secrets(caller->run), credential, true);
}

static bool fetch_token(const struct wf_bound_call *bound, const struct wf_oauth_client *client,
                        struct wf_wait wait, const char **header, struct wf_reply *reply) {
    const struct wf_caller *caller = bound->caller;
    const struct wf_http_auth *auth = &bound->tool->http->auth;
    const struct wf_template *const sent[] = {auth->token_url, auth->user,          auth->secret,
                                              auth->scope,     auth->refresh_token, auth->form};
    const char *refused = *header ? *header + strlen("Bearer ") : NULL;
    struct wf_oauth_token token;
    if (!wf_keys_may_go_to(sent, WF_COUNT(sent), client->token_url, &reply->err))
        return false;
    if (!wf_oauth_token(caller->run->http, caller->arena, client, refused, wait, &token,
                        &reply->err)) {
        wf_error_prefix(&reply->err, "%s got no token: ", bound->tool->name);
        reply->is_busy = reply->err.status == 429 || reply->err.status == 503;
        reply->retry_after_ms = token.retry_after_ms;
        return false;
    }
    withhold(caller, token.access);
    withhold(caller, token.refresh);
    *header = wf_format(caller->arena, "Bearer %s", token.access);
    return true;
}

bool wf_http_authorize(const struct wf_bound_call *bound, struct wf_wait wait, const char **header,
                       struct wf_reply *reply) {
    struct wf_arena *arena = bound->caller->arena;
    const enum wf_http_scheme scheme = bound->tool->http->auth.scheme;
    struct wf_oauth_client client;
    if (!eval_client(&(struct wf_backend_env){.bound = bound, .reveal_secrets = true}, &client,
                     &reply->err))
        return false;
    if (scheme == WF_AUTH_OAUTH2)
        return fetch_token(bound, &client, wait, header, reply);
    if (scheme == WF_AUTH_BEARER && client.secret && client.secret[0])
        *header = wf_format(arena, "Bearer %s", client.secret);
    if (scheme != WF_AUTH_BASIC)
        return true;
    if (strchr(client.id, ':'))
        return WF_FAIL(&reply->err, WF_ERR_GUARD, "the `user` of %s cannot hold a colon",
                       bound->tool->name);
    *header = wf_basic_credentials(arena, client.id, client.secret ? client.secret : "");
    withhold(bound->caller, *header + strlen("Basic "));
    return true;
}
