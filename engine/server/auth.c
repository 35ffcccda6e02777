/* There are no cookies: a browser sends a token only where the page's own script puts it, so no
 * other site, and no other port of this host, can act in a person's name. */
#include "base/clock.h"
#include "server/api.h"

#include <inttypes.h>
#include <nettle/base16.h>
#include <nettle/hmac.h>
#include <nettle/memops.h>
#include <stdlib.h>
#include <strings.h>

enum { LINK_LIFETIME_MS = 60 * 60 * 1000 };

/* "EXPIRY.TOKEN-ID.SIGNATURE" */
static const char *pass_for(struct wf_exchange *exchange, const char *path, int64_t expires_ms,
                            const char *token_id) {
    const char *key = exchange->server->link_key;
    const char *claim = wf_format(&exchange->arena, "%" PRId64 ".%s", expires_ms, token_id);
    struct hmac_sha256_ctx hmac;
    uint8_t digest[SHA256_DIGEST_SIZE];
    char hex[BASE16_ENCODE_LENGTH(sizeof digest) + 1] = {0};
    hmac_sha256_set_key(&hmac, strlen(key), (const uint8_t *)key);
    hmac_sha256_update(&hmac, strlen(claim) + 1, (const uint8_t *)claim);
    hmac_sha256_update(&hmac, strlen(path), (const uint8_t *)path);
    hmac_sha256_digest(&hmac, sizeof digest, digest);
    base16_encode_update(hex, sizeof digest, digest);
    return wf_format(&exchange->arena, "%s.%s", claim, hex);
}

const char *wf_signed_link(struct wf_exchange *exchange, const char *path) {
    return wf_format(&exchange->arena, "%s?pass=%s", wf_url_path(&exchange->arena, path),
                     pass_for(exchange, path, wf_wall_ms() + LINK_LIFETIME_MS,
                              wf_get_text(exchange->token, "id")));
}

/* The id of the token that a good pass was made for, or NULL. */
static const char *check_pass(struct wf_exchange *exchange, const char *pass) {
    char *end;
    const int64_t expires_ms = strtoll(pass, &end, 10);
    if (*end != '.' || expires_ms < wf_wall_ms())
        return NULL;
    const char *id = wf_strndup(&exchange->arena, end + 1, strcspn(end + 1, "."));
    const char *right = pass_for(exchange, exchange->path, expires_ms, id);
    return strlen(right) == strlen(pass) && memeql_sec(right, pass, strlen(pass)) ? id : NULL;
}

static const char *bearer_token(struct wf_exchange *exchange) {
    static const char scheme[] = "Bearer ";
    const char *header = wf_exchange_header(exchange, "Authorization");
    if (!header || strncasecmp(header, scheme, strlen(scheme)) != 0)
        return NULL;
    const struct wf_str token = wf_str_trim(wf_str_of(header + strlen(scheme)));
    return wf_strndup(&exchange->arena, token.ptr, token.len);
}

bool wf_authenticate(struct wf_exchange *exchange, struct wf_error *err) {
    const char *secret = bearer_token(exchange);
    const char *pass = exchange->route->takes_link ? wf_exchange_query(exchange, "pass") : NULL;
    const char *id = pass ? check_pass(exchange, pass) : NULL;
    if (!secret && !id) {
        wf_error_set(err, WF_ERR_NOT_FOUND,
                     pass ? "the link has expired, or is not for this file" : "a token is needed");
        wf_error_hint(err, "send `Authorization: Bearer TOKEN`; `wfrun token create` makes one");
        return false;
    }
    exchange->token = wf_app_active_token(exchange->server->app, &exchange->arena, secret, id, err);
    exchange->tenant = wf_get_text(exchange->token, "tenant");
    return exchange->token != NULL;
}

/* A second lock, for a proxy that adds the token to whatever a browser sends. */
bool wf_is_from_another_site(const struct wf_exchange *exchange) {
    const char *site = wf_exchange_header(exchange, "Sec-Fetch-Site");
    const char *origin = wf_exchange_header(exchange, "Origin");
    if (site)
        return !wf_text_equal(site, "same-origin") && !wf_text_equal(site, "none");
    const char *host = origin ? strstr(origin, "://") : NULL;
    return origin && !(host && wf_text_equal(host + 3, wf_exchange_header(exchange, "Host")));
}

bool wf_authorize(const struct wf_exchange *exchange, struct wf_error *err) {
    const enum wf_access needs = exchange->route->needs;
    if (needs == WF_ACCESS_READ)
        return true;
    if (wf_is_from_another_site(exchange))
        return WF_FAIL(err, WF_ERR_DENIED, "a page of another site cannot post here");
    return wf_list_has_text(wf_get(exchange->token, "scopes"), wf_access_names[needs]) ||
           WF_FAIL(err, WF_ERR_DENIED, "the token lacks the scope '%s'", wf_access_names[needs]);
}
