/* Events from outside, for the runs that wait for them and the triggers that they fire. */
#include "app/store/signals.h"
#include "server/api.h"

bool wf_api_signal(struct wf_exchange *exchange, struct wf_error *err) {
    static const struct wf_body_field fields[] = {
        {"name", WF_STRING}, {"key", WF_NULL}, {"value", WF_NULL}, {0}};
    const struct wf_value *body = wf_exchange_json(exchange, fields, err);
    if (!body)
        return false;
    const char *once = wf_exchange_header(exchange, "Idempotency-Key");
    const struct wf_new_signal signal = {
        .tenant = exchange->tenant,
        .name = wf_get_text(body, "name"),
        .key = wf_get(body, "key"),
        .value = wf_get(body, "value"),
        .once = once && once[0] ? once : NULL,
        .by = wf_format(&exchange->arena, "token %s", wf_get_text(exchange->token, "id")),
        .through_server = true};
    const struct wf_value *sent =
        wf_app_signal(exchange->server->app, &exchange->arena, &signal, err);
    wf_dispatcher_wake(exchange->server->dispatcher, exchange->tenant);
    return wf_reply_json(exchange, MHD_HTTP_ACCEPTED, sent);
}
