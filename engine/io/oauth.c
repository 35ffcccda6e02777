#include "io/oauth.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/json.h"
#include "io/http_loop.h"
#include "io/oauth_store.h"

#include <nettle/base64.h>
#include <stdlib.h>
#include <sys/queue.h>

enum { LARGEST_REPLY = 1 << 20, LONGEST_MARGIN_MS = 30000, QUOTED_BYTES = 300 };

/* What is known for one set of credentials. While `is_fetching`, it belongs to that caller. */
struct grant {
    struct wf_digest credentials;
    char *access, *refresh; /* on the heap; or NULL */
    int64_t renew_at_ms;    /* on the wall clock, which goes on while a machine sleeps */
    bool is_fetching;
    bool wants_secret_in_body;
    LIST_ENTRY(grant) link;
};

struct wf_oauth_cache {
    pthread_mutex_t mutex;
    pthread_cond_t fetched;
    LIST_HEAD(, grant) grants;
};

struct wf_oauth_cache *wf_oauth_cache_new(void) {
    struct wf_oauth_cache *cache = wf_calloc(1, sizeof *cache);
    pthread_mutex_init(&cache->mutex, NULL);
    pthread_cond_init(&cache->fetched, NULL);
    return cache;
}

static void free_grant(struct grant *grant) {
    free(grant->access);
    free(grant->refresh);
    free(grant);
}

void wf_oauth_cache_free(struct wf_oauth_cache *cache) {
    for (struct grant *grant = LIST_FIRST(&cache->grants), *next; grant; grant = next) {
        next = LIST_NEXT(grant, link);
        free_grant(grant);
    }
    pthread_cond_destroy(&cache->fetched);
    pthread_mutex_destroy(&cache->mutex);
    free(cache);
}

const char *wf_basic_credentials(struct wf_arena *arena, const char *user, const char *password) {
    const struct wf_str both = wf_str_of(wf_format(arena, "%s:%s", user, password));
    char *encoded = WF_NEW_ARRAY(arena, char, BASE64_ENCODE_RAW_LENGTH(both.len) + 1);
    base64_encode_raw(encoded, both.len, (const uint8_t *)both.ptr);
    return wf_format(arena, "Basic %s", encoded);
}

static const char *encoded(struct wf_arena *arena, const char *text) {
    struct wf_buf out = {0};
    wf_url_encode(&out, wf_str_of(text), "");
    return wf_buf_finish(&out, arena);
}

struct fetch {
    struct wf_http *http;
    struct wf_arena *arena;
    const struct wf_oauth_client *client;
    struct grant *grant;
    struct wf_wait wait;
    struct wf_http_reply reply;
    const struct wf_value *answer; /* its body as an object; or NULL */
};

static bool post(struct fetch *fetch, bool secret_in_body, struct wf_error *err) {
    struct wf_arena *arena = fetch->arena;
    const struct wf_oauth_client *client = fetch->client;
    const char *refresh = fetch->grant->refresh ? fetch->grant->refresh : client->refresh_token;
    struct wf_object_builder fields = {.arena = arena};
    wf_object_put(&fields, "grant_type",
                  wf_string(arena, refresh ? "refresh_token" : "client_credentials"));
    wf_object_put(&fields, "refresh_token", wf_string(arena, refresh));
    wf_object_put(&fields, "client_id", wf_string(arena, secret_in_body ? client->id : NULL));
    wf_object_put(&fields, "client_secret",
                  wf_string(arena, secret_in_body ? client->secret : NULL));
    wf_object_put_all(&fields, client->fields);
    const char *basic = secret_in_body ? NULL
                                       : wf_basic_credentials(arena, encoded(arena, client->id),
                                                              encoded(arena, client->secret));
    const struct wf_http_request request = {
        .method = "POST",
        .url = client->token_url,
        .headers = WF_OBJECT_OF(arena, {"Content-Type", wf_string(arena, WF_FORM_TYPE)},
                                {"Accept", wf_string(arena, "application/json")},
                                {"Authorization", wf_string(arena, basic)}),
        .body = wf_form_encode(arena, wf_object_done(&fields)),
        .max_bytes = LARGEST_REPLY,
        .not_repeatable = refresh != NULL};
    if (!wf_http_call(fetch->http, arena, &request, fetch->wait, &fetch->reply, err))
        return false;
    fetch->answer = wf_json_parse(arena, fetch->reply.body, &(struct wf_error){0});
    if (!fetch->answer)
        fetch->answer = wf_form_decode(arena, fetch->reply.body.ptr);
    return true;
}

static const char *access_token(const struct fetch *fetch) {
    const char *token = wf_get_text(fetch->answer, "access_token");
    return fetch->reply.status / 100 == 2 && token && token[0] ? token : NULL;
}

/* Servers differ in where they look for the client's secret, and some refuse it in both places. */
static bool may_want_secret_in_body(const struct fetch *fetch) {
    const int status = fetch->reply.status;
    return !access_token(fetch) && status < 500 && status != 429 && status / 100 != 3 &&
           !wf_text_equal(wf_get_text(fetch->answer, "error"), "invalid_grant");
}

/* A body that succeeded is not quoted, since it may hold a token under another name. */
static bool explain_refusal(const struct fetch *fetch, struct wf_error *err) {
    const int status = fetch->reply.status;
    const char *code = wf_get_text(fetch->answer, "error");
    const char *why = wf_get_text(fetch->answer, "error_description");
    const char *said =
        code ? wf_format(fetch->arena, "%s%s%s", code, why ? ": " : "", why ? why : "")
        : status / 100 == 2 ? "its answer has no `access_token`"
                            : wf_trimmed(fetch->arena, fetch->reply.body);
    wf_error_set(err, WF_ERR_HTTP, "`token_url` gave HTTP %d%s%s", status, said[0] ? ": " : "",
                 wf_text_clip(fetch->arena, said, QUOTED_BYTES));
    /* A workflow takes a 404 to mean that what it asked for does not exist. */
    err->status = status / 100 == 2 ? 401 : status == 404 || status < 400 ? 0 : status;
    if (wf_text_equal(code, "invalid_grant") && fetch->client->refresh_token)
        wf_error_hint(err, "the refresh token has expired, or was used elsewhere; set a new one");
    else if (status < 500 && status != 429)
        wf_error_hint(err, "check `token_url`, `client_id`, `client_secret` and `scope`");
    return false;
}

static void replace(char **field, const char *text) {
    free(*field);
    *field = memcpy(wf_calloc(strlen(text) + 1, 1), text, strlen(text));
}

static bool renew(struct fetch *fetch, struct wf_error *err) {
    struct grant *grant = fetch->grant;
    const int64_t asked_ms = wf_wall_ms();
    bool in_body = grant->wants_secret_in_body || !fetch->client->secret;
    if (!post(fetch, in_body, err))
        return false;
    if (!in_body && may_want_secret_in_body(fetch)) {
        const struct fetch first = *fetch;
        in_body = true;
        if (!post(fetch, in_body, err))
            return false;
        /* A server that knew the client the first time has said what is really wrong. */
        if (!access_token(fetch) &&
            wf_text_equal(wf_get_text(first.answer, "error"), "invalid_scope"))
            *fetch = first;
    }
    if (!access_token(fetch))
        return explain_refusal(fetch, err);
    const struct wf_value *expires = wf_get(fetch->answer, "expires_in");
    const double life_ms =
        1000 * (wf_text(expires) ? strtod(wf_text(expires), NULL) : wf_number(expires, 0));
    const double margin_ms = life_ms / 10 < LONGEST_MARGIN_MS ? life_ms / 10 : LONGEST_MARGIN_MS;
    grant->renew_at_ms =
        life_ms > 0 && life_ms < 1e13 ? asked_ms + (int64_t)(life_ms - margin_ms) : INT64_MAX;
    grant->wants_secret_in_body = in_body;
    replace(&grant->access, access_token(fetch));
    const char *refresh = wf_get_text(fetch->answer, "refresh_token");
    if (fetch->client->refresh_token && refresh && refresh[0])
        replace(&grant->refresh, refresh);
    return true;
}

/* Another process, or a tool with another scope, may have exchanged the refresh token since. */
static bool renew_and_keep(struct fetch *fetch, struct wf_error *err) {
    struct grant *grant = fetch->grant;
    struct wf_oauth_store store;
    if (!fetch->client->refresh_token || !fetch->client->folder)
        return renew(fetch, err);
    if (!wf_oauth_store_open(fetch->arena, fetch->client, fetch->wait, &store, err))
        return false;
    if (store.token)
        replace(&grant->refresh, store.token);
    /* It is an effect: cut short, it would lose the only token that is still good. */
    fetch->wait = (struct wf_wait){fetch->client->abort, fetch->wait.deadline_ms};
    const bool ok =
        renew(fetch, err) && (!grant->refresh || wf_text_equal(grant->refresh, store.token) ||
                              wf_oauth_store_put(fetch->arena, &store, grant->refresh, err));
    wf_oauth_store_close(&store);
    return ok;
}

static bool is_live(const struct grant *grant) {
    return grant->access && wf_wall_ms() < grant->renew_at_ms;
}

/* The caller holds the mutex. What is of no more use is dropped on the way. */
static struct grant *find_grant(struct wf_oauth_cache *cache, const struct wf_digest *credentials) {
    struct grant *grant = LIST_FIRST(&cache->grants);
    while (grant && strcmp(grant->credentials.hex, credentials->hex) != 0) {
        struct grant *other = grant;
        grant = LIST_NEXT(grant, link);
        if (!other->is_fetching && !other->refresh && !is_live(other)) {
            LIST_REMOVE(other, link);
            free_grant(other);
        }
    }
    if (!grant) {
        grant = wf_calloc(1, sizeof *grant);
        grant->credentials = *credentials;
        LIST_INSERT_HEAD(&cache->grants, grant, link);
    }
    return grant;
}

bool wf_oauth_token(struct wf_http *http, struct wf_arena *arena,
                    const struct wf_oauth_client *client, const char *refused, struct wf_wait wait,
                    struct wf_oauth_token *token, struct wf_error *err) {
    struct wf_oauth_cache *cache = wf_http_tokens(http);
    const struct wf_digest credentials = wf_digest_value(WF_OBJECT_OF(
        arena, {"url", wf_string(arena, client->token_url)}, {"id", wf_string(arena, client->id)},
        {"secret", wf_string(arena, client->secret)},
        {"refresh", wf_string(arena, client->refresh_token)}, {"fields", client->fields}));
    struct fetch fetch = {http, arena, client, .wait = wait, .reply.retry_after_ms = -1};
    bool ok = true;
    pthread_mutex_lock(&cache->mutex);
    while (ok && (fetch.grant = find_grant(cache, &credentials))->is_fetching)
        ok = wf_wait_for(wait, &cache->fetched, &cache->mutex, err);
    struct grant *grant = fetch.grant;
    if (ok && (!is_live(grant) || wf_text_equal(grant->access, refused))) {
        grant->is_fetching = true;
        pthread_mutex_unlock(&cache->mutex);
        ok = renew_and_keep(&fetch, err);
        pthread_mutex_lock(&cache->mutex);
        grant->is_fetching = false;
        pthread_cond_broadcast(&cache->fetched);
    }
    *token = (struct wf_oauth_token){ok ? wf_strdup(arena, grant->access) : NULL,
                                     ok ? wf_strdup(arena, grant->refresh) : NULL,
                                     fetch.reply.retry_after_ms};
    pthread_mutex_unlock(&cache->mutex);
    return ok;
}
