/* What waits for a person, and their decisions. */
#include "journal/requests.h"
#include "server/api.h"

bool wf_api_requests(struct wf_exchange *exchange, struct wf_error *err) {
    int64_t size;
    if (!wf_read_page_size(exchange, &size, err))
        return false;
    const struct wf_request_filter filter = {.tenant = exchange->tenant,
                                             .run = wf_exchange_query(exchange, "run"),
                                             .tool = wf_exchange_query(exchange, "tool"),
                                             .after = wf_exchange_query(exchange, "cursor"),
                                             .limit = size + 1};
    return wf_reply_page(exchange, "requests",
                         wf_app_requests(exchange->server->app, &exchange->arena, &filter, err),
                         "id", size);
}

static const char *decider(struct wf_exchange *exchange) {
    const char *id = wf_get_text(exchange->token, "id");
    const char *name = wf_get_text(exchange->token, "name");
    return name ? wf_format(&exchange->arena, "%s (token %s)", name, id)
                : wf_format(&exchange->arena, "token %s", id);
}

bool wf_api_decide(struct wf_exchange *exchange, struct wf_error *err) {
    static const struct wf_body_field fields[] = {{"decision", WF_STRING},
                                                  {"value", WF_NULL},
                                                  {"reason", WF_STRING},
                                                  {"args", WF_OBJECT},
                                                  {0}};
    const struct wf_value *body = wf_exchange_json(exchange, fields, err);
    if (!body)
        return false;
    const struct wf_new_decision decision = {
        .tenant = exchange->tenant,
        .request = exchange->id,
        .decision = wf_get_text(body, "decision"),
        .value = wf_get(body, "value"),
        .reason = wf_get_text(body, "reason"),
        .args = wf_count(wf_get(body, "args")) ? wf_get(body, "args") : NULL,
        .by = decider(exchange),
        .name = wf_get_text(exchange->token, "name"),
        .through_server = true};
    const int verdict = wf_name_index(decision.decision, wf_verdict_names, WF_VERDICT_COUNT);
    if (verdict < 0)
        return WF_FAIL(err, WF_ERR_INPUT,
                       "'decision' must be approve, reject, answer, done, retry or fail");
    /* Whoever sends an approval with other arguments must not believe that those will run. */
    if (!wf_is_nothing(decision.value) && verdict != WF_VERDICT_ANSWER &&
        verdict != WF_VERDICT_DONE)
        return WF_FAIL(err, WF_ERR_INPUT,
                       "'%s' takes no value; only answer and done do, and approve takes 'args'",
                       decision.decision);
    const struct wf_value *request =
        wf_app_decide(exchange->server->app, &exchange->arena, &decision, err);
    wf_dispatcher_wake(exchange->server->dispatcher, exchange->tenant);
    return wf_reply_json(exchange, MHD_HTTP_OK, request);
}
