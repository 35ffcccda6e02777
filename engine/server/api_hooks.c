/* POST /hooks/NAME. Anyone may call it, so until the sender is known nothing is parsed, nothing of
 * the server is told, and the log takes only a trickle. */
#include "app/service.h"
#include "base/clock.h"
#include "server/api.h"
#include "server/hook_body.h"
#include "server/log.h"
#include "server/signature.h"
#include "server/triggering.h"
#include "trigger/fire.h"

#include <ctype.h>

enum { STRANGERS_IN_A_BURST = 30, STRANGER_EVERY_MS = 10000 };

struct delivery {
    struct wf_exchange *exchange;
    const struct wf_trigger_host *host;
    const struct wf_live_trigger *trigger;
    struct wf_signed_request request;
    const char *id; /* as its sender calls it; or NULL */
    bool wants_bare_reply;
};

struct gathering {
    struct wf_object_builder values;
    struct wf_map places; /* a name -> its place among them, from 1 */
};

/* A header that comes twice is one with both values, as in HTTP. */
static enum MHD_Result gather(void *context, enum MHD_ValueKind kind, const char *given,
                              const char *value) {
    struct gathering *all = context;
    struct wf_arena *arena = all->values.arena;
    char *name = wf_strdup(arena, wf_utf8_repair(arena, wf_str_of(given)).ptr);
    for (char *at = name; kind == MHD_HEADER_KIND && *at; at++)
        *at = (char)tolower((unsigned char)*at);
    int64_t *place = &wf_map_entry(&all->places, wf_str_of(name))->number;
    value = wf_utf8_repair(arena, wf_str_of(value ? value : "")).ptr;
    if (*place) {
        struct wf_member *first = &all->values.members[*place - 1];
        first->value = wf_stringf(arena, "%s, %s", wf_text(first->value), value);
    } else {
        wf_object_put(&all->values, name, wf_string(arena, value));
        *place = (int64_t)all->values.count;
    }
    return MHD_YES;
}

static const struct wf_value *values_of(struct wf_exchange *exchange, enum MHD_ValueKind kind) {
    struct gathering all = {{.arena = &exchange->arena}, {.arena = &exchange->arena}};
    exchange->server->mhd.get_connection_values(exchange->connection, kind, gather, &all);
    return wf_object_done(&all.values);
}

static bool find_trigger(struct delivery *delivery) {
    struct wf_exchange *exchange = delivery->exchange;
    const struct wf_trigger_table *table =
        wf_triggering_table(exchange->server->triggering, &exchange->arena);
    const char *name = exchange->rest ? exchange->rest : exchange->id;
    delivery->host = table->host;
    delivery->trigger =
        wf_find_webhook(table, &exchange->arena, exchange->rest ? exchange->id : NULL, name);
    return delivery->trigger != NULL;
}

static bool may_log_stranger(const struct delivery *delivery) {
    struct wf_server *server = delivery->exchange->server;
    atomic_int_fast64_t *paid_until_ms =
        &server->strangers_ms[(size_t)delivery->trigger->id % WF_COUNT(server->strangers_ms)];
    const int64_t now_ms = wf_monotonic_ms();
    int_fast64_t paid_ms = atomic_load(paid_until_ms);
    while (paid_ms - now_ms < (int64_t)STRANGERS_IN_A_BURST * STRANGER_EVERY_MS)
        if (atomic_compare_exchange_weak(paid_until_ms, &paid_ms,
                                         (paid_ms > now_ms ? paid_ms : now_ms) + STRANGER_EVERY_MS))
            return true;
    return false;
}

static void log_delivery(const struct delivery *delivery, enum wf_fate fate, const char *reason) {
    wf_trigger_log(delivery->host, delivery->trigger, fate, delivery->id, reason, wf_wall_ms());
}

static bool refuse_stranger(const struct delivery *delivery, unsigned status,
                            const struct wf_error *err) {
    if (may_log_stranger(delivery))
        log_delivery(delivery, WF_FATE_REFUSED, err->message);
    return wf_reply_error(delivery->exchange, status, err, NULL);
}

/* The cause is the operator's to mend, and to read. */
static bool put_off(const struct delivery *delivery, bool is_logged, const struct wf_error *cause) {
    if (may_log_stranger(delivery)) {
        wf_server_log(cause, "the webhook %s takes no deliveries", delivery->exchange->path);
        if (!is_logged)
            log_delivery(delivery, WF_FATE_REFUSED, cause->message);
    }
    struct wf_error err;
    wf_error_set(&err, WF_ERR_STATE, "the webhook cannot take deliveries now");
    wf_error_hint(&err, "send it again later; the server's log says why");
    return wf_reply_error(delivery->exchange, MHD_HTTP_SERVICE_UNAVAILABLE, &err, NULL);
}

void wf_hook_note_refusal(struct wf_exchange *exchange, const struct wf_error *err) {
    struct delivery delivery = {.exchange = exchange};
    if (find_trigger(&delivery) && may_log_stranger(&delivery))
        log_delivery(&delivery, WF_FATE_REFUSED, err->message);
}

static bool reply_bare(struct wf_exchange *exchange) {
    return wf_reply_bytes(exchange, MHD_HTTP_OK, "text/plain", wf_str_of(""));
}

static bool reply_fate(const struct delivery *delivery, enum wf_fate fate, const char *run) {
    struct wf_exchange *exchange = delivery->exchange;
    struct wf_arena *arena = &exchange->arena;
    if (delivery->wants_bare_reply)
        return reply_bare(exchange);
    return wf_reply_json(exchange, fate == WF_FATE_ACCEPTED ? MHD_HTTP_ACCEPTED : MHD_HTTP_OK,
                         WF_OBJECT_OF(arena, {"outcome", wf_string(arena, wf_fate_names[fate])},
                                      {"run", wf_string(arena, run)}));
}

/* What a service sends to try an address. Returns whether it was such, and has its reply. */
static bool answer_greeting(const struct delivery *delivery, const struct wf_value *body) {
    struct wf_exchange *exchange = delivery->exchange;
    const enum wf_verify_scheme scheme = delivery->trigger->spec->scheme;
    if (scheme == WF_VERIFY_GITHUB &&
        wf_text_equal(wf_get_text(delivery->request.headers, "x-github-event"), "ping")) {
        log_delivery(delivery, WF_FATE_FILTERED, "GitHub's ping");
        return reply_fate(delivery, WF_FATE_FILTERED, NULL);
    }
    if (scheme != WF_VERIFY_SLACK || !wf_text_equal(wf_get_text(body, "type"), "url_verification"))
        return false;
    log_delivery(delivery, WF_FATE_FILTERED, "Slack's check of the address");
    return wf_reply_json(exchange, MHD_HTTP_OK,
                         WF_OBJECT_OF(&exchange->arena, {"challenge", wf_get(body, "challenge")}));
}

/* No signature covers the headers or the query. So a body that `when` has turned down stays so,
 * whatever comes with it next time, until the trigger is edited. NULL where that needs no record.
 */
static const char *key_of_refusal(const struct delivery *delivery, const char *key) {
    const struct wf_trigger *spec = delivery->trigger->spec;
    if (!spec->when || !wf_scheme_signs(spec->scheme))
        return NULL;
    return wf_format(&delivery->exchange->arena, "filtered %s %s/%s %s", spec->detail,
                     delivery->trigger->tenant, delivery->trigger->name, key);
}

static bool fire(const struct delivery *delivery, const struct wf_value *body, const char *key) {
    struct wf_exchange *exchange = delivery->exchange;
    struct wf_arena *arena = &exchange->arena;
    struct wf_journal *journal = wf_app_served_journal(exchange->server->app);
    const int64_t now_ms = delivery->request.now_ms;
    const char *refusal = key_of_refusal(delivery, key);
    if (refusal && wf_journal_has_firing(journal, refusal)) {
        log_delivery(delivery, WF_FATE_FILTERED, "'when' was false when it first came");
        return reply_fate(delivery, WF_FATE_FILTERED, NULL);
    }
    const struct wf_arrival arrival = {
        .brings = WF_OBJECT_OF(arena, {"body", body},
                               {"headers", wf_headers_without_proofs(&delivery->request)},
                               {"query", values_of(exchange, MHD_GET_ARGUMENT_KIND)},
                               {"id", wf_or_null(wf_string(arena, delivery->id))},
                               {"time", wf_trigger_time(arena, now_ms)}),
        .key = key,
        .label = delivery->id,
        .now_ms = now_ms};
    struct wf_error err;
    const struct wf_fired fired =
        wf_trigger_fire(delivery->host, arena, delivery->trigger, &arrival, &err);
    if (fired.outcome == WF_FATE_ACCEPTED)
        wf_dispatcher_wake(exchange->server->dispatcher, exchange->tenant);
    if (fired.outcome == WF_FATE_FILTERED && refusal)
        wf_journal_remember_key(journal, refusal);
    if (fired.outcome != WF_FATE_REFUSED)
        return reply_fate(delivery, fired.outcome, fired.run);
    if (fired.is_put_off && err.kind != WF_ERR_LIMIT && err.kind != WF_ERR_CONFLICT)
        return put_off(delivery, true, &err);
    return wf_reply_error(exchange,
                          !fired.is_put_off          ? MHD_HTTP_BAD_REQUEST
                          : err.kind == WF_ERR_LIMIT ? MHD_HTTP_TOO_MANY_REQUESTS
                                                     : MHD_HTTP_SERVICE_UNAVAILABLE,
                          &err, NULL);
}

/* After a command, a click or a dialog, Slack shows any reply but an empty 200 to its user as a
 * fault. A relay or a test that posts the same still learns of its run. */
static bool is_shown_in_slack(const struct delivery *delivery, const struct wf_value *body) {
    const char *client = wf_get_text(delivery->request.headers, "user-agent");
    return delivery->trigger->spec->scheme == WF_VERIFY_SLACK && client &&
           wf_starts_with(client, "Slackbot") &&
           (wf_get(body, "trigger_id") || wf_get(body, "view"));
}

static bool take(struct delivery *delivery) {
    struct wf_exchange *exchange = delivery->exchange;
    const struct wf_signed_request *request = &delivery->request;
    struct wf_error err;
    exchange->tenant = delivery->trigger->tenant;
    const struct wf_value *body =
        wf_hook_body(request->arena, request->headers, request->body, &err);
    const struct wf_delivery_names names =
        wf_name_delivery(delivery->trigger->spec->scheme, request, body);
    delivery->id = names.id;
    delivery->wants_bare_reply = is_shown_in_slack(delivery, body);
    if (body)
        return answer_greeting(delivery, body) || fire(delivery, body, names.key);
    log_delivery(delivery, WF_FATE_REFUSED, err.message);
    return wf_reply_error(exchange, (unsigned)err.status, &err, NULL);
}

/* Slack tries a command's certificate with a form that it need not sign. */
static bool is_certificate_check(struct wf_exchange *exchange) {
    const char *body = wf_buf_text(&exchange->body);
    return wf_starts_with(body, "ssl_check=1") ||
           (wf_starts_with(body, "token=") && wf_ends_with(body, "&ssl_check=1"));
}

bool wf_api_hook(struct wf_exchange *exchange, struct wf_error *err) {
    struct wf_arena *arena = &exchange->arena;
    struct delivery delivery = {.exchange = exchange};
    if (atomic_load(&exchange->server->stopping))
        return WF_FAIL(err, WF_ERR_CANCELLED, "the server is stopping");
    if (!find_trigger(&delivery))
        return WF_FAIL(err, WF_ERR_NOT_FOUND, "there is no webhook at %s", exchange->path);
    const struct wf_live_trigger *trigger = delivery.trigger;
    if (trigger->error) {
        wf_error_from_value(err, trigger->error);
        wf_error_prefix(err, "the workflow is broken: ");
        return put_off(&delivery, false, err);
    }
    delivery.request = (struct wf_signed_request){arena, values_of(exchange, MHD_HEADER_KIND),
                                                  wf_buf_str(&exchange->body), wf_wall_ms()};
    if (trigger->spec->scheme == WF_VERIFY_NONE) {
        /* Or any page that its operator visits could start runs on a server that is not public. */
        if (!wf_is_from_another_site(exchange))
            return take(&delivery);
        wf_error_set(err, WF_ERR_DENIED, "a page of another site cannot post here");
        return refuse_stranger(&delivery, MHD_HTTP_FORBIDDEN, err);
    }
    if (trigger->spec->scheme == WF_VERIFY_SLACK && is_certificate_check(exchange))
        return reply_bare(exchange);
    const char *secret = wf_trigger_secret(delivery.host, arena, trigger, err);
    if (secret && wf_signature_check(trigger->spec->scheme, secret, &delivery.request, err))
        return take(&delivery);
    return secret && err->kind == WF_ERR_DENIED
               ? refuse_stranger(&delivery, MHD_HTTP_UNAUTHORIZED, err)
               : put_off(&delivery, false, err);
}
