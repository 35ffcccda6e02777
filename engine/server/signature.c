#include "server/signature.h"

#include "base/digest.h"

#include <nettle/base16.h>
#include <nettle/base64.h>
#include <nettle/hmac.h>
#include <nettle/memops.h>
#include <stdlib.h>
#include <strings.h>

enum { LONGEST_TIME = 12, LONGEST_SIGNATURE = BASE16_ENCODE_LENGTH(SHA256_DIGEST_SIZE) };
enum spelling { HEX, BASE64 };

/* How a header lists signatures: each is `label` and an HMAC of `prefix` and the body. */
struct signing {
    const char *header, *separators, *label, *prefix;
    struct wf_str key;
    enum spelling spelling;
};

static const char *header(const struct wf_signed_request *request, const char *name,
                          struct wf_error *err) {
    const char *value = wf_get_text(request->headers, name);
    if (value && value[0])
        return value;
    wf_error_set(err, WF_ERR_DENIED, "the header %s is missing", name);
    return NULL;
}

/* Moves `*list` past the next item with that label, and gives what follows the label. */
static bool next_item(const char **list, const char *separators, const char *label,
                      struct wf_str *item) {
    const size_t skipped = strlen(label);
    while (*(*list += strspn(*list, separators))) {
        const struct wf_str whole = {*list, strcspn(*list, separators)};
        *list += whole.len;
        if (wf_str_starts_with(whole, wf_str_of(label))) {
            *item = (struct wf_str){whole.ptr + skipped, whole.len - skipped};
            return true;
        }
    }
    return false;
}

static bool check_hmac(const struct wf_signed_request *request, struct signing signing,
                       struct wf_error *err) {
    const char *list = header(request, signing.header, err);
    if (!list)
        return false;
    struct hmac_sha256_ctx hmac;
    uint8_t digest[SHA256_DIGEST_SIZE];
    hmac_sha256_set_key(&hmac, signing.key.len, (const uint8_t *)signing.key.ptr);
    hmac_sha256_update(&hmac, strlen(signing.prefix), (const uint8_t *)signing.prefix);
    hmac_sha256_update(&hmac, request->body.len, (const uint8_t *)request->body.ptr);
    hmac_sha256_digest(&hmac, sizeof digest, digest);
    char right[LONGEST_SIGNATURE + 1] = {0};
    (signing.spelling == HEX ? base16_encode_update : base64_encode_raw)(right, sizeof digest,
                                                                         digest);
    for (struct wf_str given; next_item(&list, signing.separators, signing.label, &given);)
        if (given.len == strlen(right) && memeql_sec(given.ptr, right, given.len))
            return true;
    wf_error_set(err, WF_ERR_DENIED, "the signature in %s does not match", signing.header);
    wf_error_hint(err, "both sides need the same secret, and no proxy may change the body");
    return false;
}

/* Call it after the signature, so that only the sender is told about its clock. */
static bool check_time(const struct wf_signed_request *request, const char *time,
                       struct wf_error *err) {
    if (!time[0] || time[strspn(time, "0123456789")] || strlen(time) > LONGEST_TIME)
        return WF_FAIL(err, WF_ERR_DENIED, "the signed time is not in seconds since 1970");
    const int64_t age = request->now_ms / 1000 - strtoll(time, NULL, 10);
    if (llabs(age) <= WF_SIGNATURE_WINDOW_SECONDS)
        return true;
    wf_error_set(err, WF_ERR_DENIED, "the signed time is more than %d seconds in the %s",
                 WF_SIGNATURE_WINDOW_SECONDS, age > 0 ? "past" : "future");
    wf_error_hint(err, "sign each attempt anew, and check both clocks");
    return false;
}

static bool check_github(const struct wf_signed_request *request, const char *secret,
                         struct wf_error *err) {
    return check_hmac(
        request,
        (struct signing){"x-hub-signature-256", ", ", "sha256=", "", wf_str_of(secret), HEX}, err);
}

static bool check_stripe(const struct wf_signed_request *request, const char *secret,
                         struct wf_error *err) {
    static const char name[] = "stripe-signature";
    const char *list = header(request, name, err);
    struct wf_str found;
    if (!list || !next_item(&list, ", ", "t=", &found))
        return list && WF_FAIL(err, WF_ERR_DENIED, "the header %s has no time", name);
    const char *time = wf_strndup(request->arena, found.ptr, found.len);
    const char *prefix = wf_format(request->arena, "%s.", time);
    return check_hmac(request, (struct signing){name, ", ", "v1=", prefix, wf_str_of(secret), HEX},
                      err) &&
           check_time(request, time, err);
}

static bool check_slack(const struct wf_signed_request *request, const char *secret,
                        struct wf_error *err) {
    const char *time = header(request, "x-slack-request-timestamp", err);
    return time &&
           check_hmac(request,
                      (struct signing){"x-slack-signature", ", ",
                                       "v0=", wf_format(request->arena, "v0:%s:", time),
                                       wf_str_of(secret), HEX},
                      err) &&
           check_time(request, time, err);
}

static bool decode_key(struct wf_arena *arena, const char *secret, struct wf_str *key) {
    static const char mark[] = "whsec_";
    const char *text = wf_starts_with(secret, mark) ? secret + strlen(mark) : secret;
    const size_t length = strcspn(text, "="); /* senders' libraries take it without its padding */
    uint8_t *bytes = WF_NEW_ARRAY(arena, uint8_t, BASE64_DECODE_LENGTH(length) + 1);
    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    *key = (struct wf_str){(const char *)bytes, 0};
    return !text[length + strspn(text + length, "=")] &&
           base64_decode_update(&decoder, &key->len, bytes, length, text) && key->len > 0;
}

/* Svix, which sends for Clerk, Resend and others, has its own name in the headers. */
static bool is_from_svix(const struct wf_signed_request *request) {
    return !wf_get(request->headers, "webhook-signature") &&
           wf_get(request->headers, "svix-signature");
}

static bool check_standard(const struct wf_signed_request *request, const char *secret,
                           struct wf_error *err) {
    const bool is_svix = is_from_svix(request);
    struct signing signing = {is_svix ? "svix-signature" : "webhook-signature", " ", "v1,",
                              .spelling = BASE64};
    if (!decode_key(request->arena, secret, &signing.key))
        return WF_FAIL(err, WF_ERR_INPUT, "its secret is not whsec_ and a key in base64");
    const char *id = header(request, is_svix ? "svix-id" : "webhook-id", err);
    const char *time =
        id ? header(request, is_svix ? "svix-timestamp" : "webhook-timestamp", err) : NULL;
    if (!time)
        return false;
    signing.prefix = wf_format(request->arena, "%s.%s.", id, time);
    return check_hmac(request, signing, err) && check_time(request, time, err);
}

static bool check_token(const struct wf_signed_request *request, const char *secret,
                        struct wf_error *err) {
    static const char bearer[] = "Bearer ";
    const char *authorization = wf_get_text(request->headers, "authorization");
    const char *const tokens[] = {authorization &&
                                          strncasecmp(authorization, bearer, strlen(bearer)) == 0
                                      ? authorization + strlen(bearer)
                                      : NULL,
                                  wf_get_text(request->headers, "x-webhook-token"),
                                  wf_get_text(request->headers, "x-gitlab-token")};
    /* By their digests, so that the time does not tell the secret's length either. */
    const struct wf_digest right = wf_digest_bytes(wf_str_of(secret));
    bool has_token = false;
    for (size_t i = 0; i < WF_COUNT(tokens); i++) {
        if (!tokens[i])
            continue;
        const struct wf_digest given = wf_digest_bytes(wf_str_trim(wf_str_of(tokens[i])));
        if (memeql_sec(given.hex, right.hex, sizeof right.hex))
            return true;
        has_token = true;
    }
    wf_error_set(err, WF_ERR_DENIED, has_token ? "the token does not match" : "a token is needed");
    wf_error_hint(err, "send `Authorization: Bearer TOKEN`, or `X-Webhook-Token: TOKEN`");
    return false;
}

static const struct scheme {
    bool (*check)(const struct wf_signed_request *request, const char *secret,
                  struct wf_error *err);
    const char *id_header, *id_field; /* where a delivery's id stands */
    bool signs, is_id_unsigned;
} schemes[] = {
    [WF_VERIFY_GITHUB] = {check_github, "x-github-delivery", .signs = true, .is_id_unsigned = true},
    [WF_VERIFY_STRIPE] = {check_stripe, .id_field = "id", .signs = true},
    [WF_VERIFY_SLACK] = {check_slack, .id_field = "event_id", .signs = true},
    [WF_VERIFY_STANDARD] = {check_standard, "webhook-id", .signs = true},
    [WF_VERIFY_TOKEN] = {check_token, .id_header = "idempotency-key"},
    [WF_VERIFY_NONE] = {.id_header = "idempotency-key"},
};

bool wf_signature_check(enum wf_verify_scheme scheme, const char *secret,
                        const struct wf_signed_request *request, struct wf_error *err) {
    /* A file that holds a secret often ends in a line break. */
    secret = wf_trimmed(request->arena, wf_str_of(secret ? secret : ""));
    return secret[0] && schemes[scheme].check ? schemes[scheme].check(request, secret, err)
                                              : WF_FAIL(err, WF_ERR_INPUT, "its secret is empty");
}

bool wf_scheme_signs(enum wf_verify_scheme scheme) { return schemes[scheme].signs; }

/* GitHub's events have a sender, and tell when they happened. But a dispatch, like a body from any
 * other program that signs in this way, can be meant anew with the same bytes. */
static bool is_never_sent_anew(const struct wf_value *body) {
    return wf_get(body, "sender") && !wf_get(body, "client_payload") &&
           !(wf_get(body, "workflow") && wf_get(body, "ref"));
}

struct wf_delivery_names wf_name_delivery(enum wf_verify_scheme which,
                                          const struct wf_signed_request *request,
                                          const struct wf_value *body) {
    const struct scheme *scheme = &schemes[which];
    const char *id_header =
        which == WF_VERIFY_STANDARD && is_from_svix(request) ? "svix-id" : scheme->id_header;
    const char *id =
        id_header ? wf_get_text(request->headers, id_header) : wf_get_text(body, scheme->id_field);
    id = id && id[0] ? id : NULL;
    const bool is_known_by_body =
        scheme->signs && (!id || (scheme->is_id_unsigned && is_never_sent_anew(body)));
    return (struct wf_delivery_names){
        id, is_known_by_body ? wf_strdup(request->arena, wf_digest_bytes(request->body).hex) : id};
}

const struct wf_value *wf_headers_without_proofs(const struct wf_signed_request *request) {
    struct wf_object_builder kept = {.arena = request->arena};
    for (size_t i = 0; i < wf_count(request->headers); i++) {
        const struct wf_member *member = &request->headers->members[i];
        const char *name = member->key.ptr;
        if (!strstr(name, "signature") && !strstr(name, "authorization") &&
            !wf_ends_with(name, "-token") && !wf_text_equal(name, "cookie"))
            wf_object_put_borrowed(&kept, member->key, member->value);
    }
    return wf_object_done(&kept);
}
