/* Starting, listing, reading, cancelling and resuming runs. */
#include "app/service.h"
#include "base/calendar.h"
#include "base/json.h"
#include "server/api.h"
#include "server/offers.h"

enum { LONGEST_WAIT_SECONDS = 300 };

bool wf_read_page_size(const struct wf_exchange *exchange, int64_t *size, struct wf_error *err) {
    *size = 0;
    if (!wf_read_number("limit", wf_exchange_query(exchange, "limit"), WF_LARGEST_PAGE, size, err))
        return false;
    *size = *size ? *size : WF_DEFAULT_PAGE;
    return true;
}

bool wf_reply_page(struct wf_exchange *exchange, const char *name, const struct wf_value *items,
                   const char *key, int64_t size) {
    if (!items)
        return false;
    struct wf_arena *arena = &exchange->arena;
    const bool has_more = items->count > (size_t)size;
    return wf_reply_json(
        exchange, MHD_HTTP_OK,
        WF_OBJECT_OF(arena, {name, has_more ? wf_list(arena, items->items, (size_t)size) : items},
                     {"next", has_more ? wf_get(items->items[size - 1], key) : wf_null()}));
}

static bool reply_accepted(struct wf_exchange *exchange, const char *run,
                           const struct wf_value *behind) {
    struct wf_arena *arena = &exchange->arena;
    wf_dispatcher_wake(exchange->server->dispatcher, exchange->tenant);
    wf_reply_json(exchange, MHD_HTTP_ACCEPTED,
                  WF_OBJECT_OF(arena, {"run", wf_string(arena, run)},
                               {"queued", behind ? wf_bool(true) : NULL}, {"behind", behind}));
    wf_reply_header(exchange, "Location", wf_format(arena, "/v1/runs/%s", run));
    return true;
}

static bool choose_target(struct wf_exchange *exchange, const struct wf_value *body,
                          struct wf_start *start, struct wf_error *err) {
    const struct wf_server_config *config = &exchange->server->config;
    const char *workflow = wf_get_text(body, "workflow"), *goal = wf_get_text(body, "goal");
    if (!workflow == !goal)
        return WF_FAIL(err, WF_ERR_INPUT, "the body needs either 'workflow' or 'goal'");
    if (goal && !wf_str_trim(wf_str_of(goal)).len)
        return WF_FAIL(err, WF_ERR_INPUT, "the goal is empty");
    const char *misplaced = workflow ? "paths" : "inputs";
    if (!wf_is_nothing(wf_get(body, misplaced)))
        return WF_FAIL(err, WF_ERR_INPUT, "'%s' does not go with '%s'", misplaced,
                       workflow ? "workflow" : "goal");
    if (workflow) {
        start->target = wf_offer_target(&exchange->arena, config, workflow, err);
        start->inputs = wf_get(body, "inputs");
        return start->target != NULL;
    }
    const struct wf_value *paths = wf_get(body, "paths");
    start->target = WF_OBJECT_OF(&exchange->arena, {"goal", wf_get(body, "goal")});
    start->inputs =
        WF_OBJECT_OF(&exchange->arena, {"paths", wf_count(paths) ? paths : wf_empty_list()});
    if (config->goals)
        return true;
    wf_error_set(err, WF_ERR_DENIED, "this server takes no goals");
    wf_error_hint(err, "its operator can enable them with --goals");
    return false;
}

bool wf_api_start(struct wf_exchange *exchange, struct wf_error *err) {
    static const struct wf_body_field fields[] = {{"workflow", WF_STRING}, {"inputs", WF_OBJECT},
                                                  {"goal", WF_STRING},     {"paths", WF_LIST},
                                                  {"id", WF_STRING},       {0}};
    const struct wf_server_config *config = &exchange->server->config;
    const struct wf_value *body = wf_exchange_json(exchange, fields, err);
    const char *key = wf_exchange_header(exchange, "Idempotency-Key");
    struct wf_start start = {
        .tenant = exchange->tenant,
        .id = wf_get_text(body, "id"),
        .key = key && key[0] ? key : NULL,
        .folder = config->folder,
        .workdir = body ? wf_exchange_workdir(exchange, err) : NULL,
        .queue_limit = config->max_active + config->max_queued,
        .options = config->options,
    };
    if (!start.workdir || !choose_target(exchange, body, &start, err))
        return false;
    struct wf_diags diags = {.arena = &exchange->arena};
    struct wf_owned_run *owned = wf_app_start(exchange->server->app, &start, &diags, err);
    if (!owned)
        return wf_reply_error(exchange, 0, err, &diags);
    const char *run = wf_strdup(&exchange->arena, wf_owned_id(owned));
    const struct wf_value *behind = wf_owned_behind(owned, &exchange->arena);
    wf_owned_close(owned);
    return reply_accepted(exchange, run, behind);
}

bool wf_api_cancel(struct wf_exchange *exchange, struct wf_error *err) {
    static const struct wf_body_field fields[] = {{0}};
    return wf_exchange_json(exchange, fields, err) &&
           wf_app_queue_cancel(exchange->server->app, exchange->tenant, exchange->id, err) &&
           reply_accepted(exchange, exchange->id, NULL);
}

bool wf_api_resume(struct wf_exchange *exchange, struct wf_error *err) {
    static const struct wf_body_field fields[] = {{"from", WF_STRING}, {0}};
    const struct wf_value *body = wf_exchange_json(exchange, fields, err);
    const struct wf_resume resume = {
        .tenant = exchange->tenant, .id = exchange->id, .from = wf_get_text(body, "from")};
    struct wf_diags diags = {.arena = &exchange->arena};
    if (!body)
        return false;
    return wf_app_queue_resume(exchange->server->app, &resume, &diags, err)
               ? reply_accepted(exchange, exchange->id, NULL)
               : wf_reply_error(exchange, 0, err, &diags);
}

static bool read_flag(const struct wf_exchange *exchange, const char *name, bool *flag,
                      struct wf_error *err) {
    const char *text = wf_exchange_query(exchange, name);
    *flag = wf_text_equal(text, "true");
    return !text || *flag || wf_text_equal(text, "false") ||
           WF_FAIL(err, WF_ERR_INPUT, "%s takes true or false, not '%s'", name, text);
}

static bool read_moment(const struct wf_exchange *exchange, const char *name, int64_t *ms,
                        struct wf_error *err) {
    const char *text = wf_exchange_query(exchange, name);
    struct wf_time time;
    if (!text)
        return true;
    if (!wf_time_read(wf_str_of(text), &time)) {
        wf_error_set(err, WF_ERR_INPUT, "%s takes a date or a time, not '%s'", name, text);
        wf_error_hint(err, "write 2026-03-31 or 2026-03-31T14:30:00Z, and a + as %%2B");
        return false;
    }
    *ms = wf_time_ms(time);
    *ms = *ms > 0 ? *ms : 1; /* 0 is no bound */
    return true;
}

bool wf_api_runs(struct wf_exchange *exchange, struct wf_error *err) {
    int64_t size;
    if (!wf_read_page_size(exchange, &size, err))
        return false;
    struct wf_run_filter filter = {.tenant = exchange->tenant,
                                   .status = wf_exchange_query(exchange, "status"),
                                   .workflow = wf_exchange_query(exchange, "workflow"),
                                   .before = wf_exchange_query(exchange, "cursor"),
                                   .search = wf_exchange_query(exchange, "search"),
                                   .limit = size + 1};
    return read_moment(exchange, "since", &filter.since_ms, err) &&
           read_moment(exchange, "until", &filter.until_ms, err) &&
           read_flag(exchange, "detail", &filter.with_detail, err) &&
           wf_reply_page(exchange, "runs",
                         wf_app_runs(exchange->server->app, &exchange->arena, &filter, err), "run",
                         size);
}

bool wf_api_run(struct wf_exchange *exchange, struct wf_error *err) {
    bool detail;
    int64_t seconds = 0;
    return read_flag(exchange, "detail", &detail, err) &&
           wf_read_number("wait", wf_exchange_query(exchange, "wait"), LONGEST_WAIT_SECONDS,
                          &seconds, err) &&
           (!seconds || wf_await_run(exchange, seconds * 1000, err)) &&
           wf_reply_json(exchange, MHD_HTTP_OK,
                         wf_app_report(exchange->server->app, &exchange->arena, exchange->tenant,
                                       exchange->id,
                                       detail ? WF_REPORT_STEP_OUTPUTS : WF_REPORT_STEPS, err));
}

bool wf_api_graph(struct wf_exchange *exchange, struct wf_error *err) {
    return wf_reply_json(
        exchange, MHD_HTTP_OK,
        wf_app_graph(exchange->server->app, &exchange->arena, exchange->tenant, exchange->id, err));
}

bool wf_api_calls(struct wf_exchange *exchange, struct wf_error *err) {
    struct wf_arena *arena = &exchange->arena;
    struct wf_call_filter filter = {.tenant = exchange->tenant,
                                    .run = exchange->id,
                                    .step = wf_exchange_query(exchange, "step")};
    if (!wf_read_page_size(exchange, &filter.limit, err) ||
        !wf_read_number("cursor", wf_exchange_query(exchange, "cursor"), INT64_MAX, &filter.after,
                        err))
        return false;
    bool has_more;
    const struct wf_value *calls =
        wf_app_calls(exchange->server->app, arena, &filter, &has_more, err);
    if (!calls)
        return false;
    const struct wf_value *next =
        has_more
            ? wf_string_n(arena, wf_value_text(arena, wf_get(wf_at(calls, calls->count - 1), "id")))
            : wf_null();
    return wf_reply_json(exchange, MHD_HTTP_OK,
                         WF_OBJECT_OF(arena, {"calls", calls}, {"next", next}));
}

bool wf_api_logs(struct wf_exchange *exchange, struct wf_error *err) {
    struct wf_arena *arena = &exchange->arena;
    struct wf_call_filter filter = {.tenant = exchange->tenant,
                                    .run = exchange->id,
                                    .step = wf_exchange_query(exchange, "step")};
    int64_t size;
    if (!wf_read_page_size(exchange, &size, err) ||
        !wf_read_number("cursor", wf_exchange_query(exchange, "cursor"), INT64_MAX, &filter.after,
                        err))
        return false;
    filter.limit = size + 1;
    const struct wf_value *events = wf_app_log(exchange->server->app, arena, &filter, err);
    if (wf_count(events) <= (size_t)size)
        return wf_reply_page(exchange, "events", events, "seq", size);
    const struct wf_str next = wf_value_text(arena, wf_get(events->items[size - 1], "seq"));
    return wf_reply_json(exchange, MHD_HTTP_OK,
                         WF_OBJECT_OF(arena,
                                      {"events", wf_list(arena, events->items, (size_t)size)},
                                      {"next", wf_string_n(arena, next)}));
}

bool wf_api_workflows(struct wf_exchange *exchange, struct wf_error *err) {
    (void)err;
    struct wf_arena *arena = &exchange->arena;
    struct wf_diags diags = {.arena = arena};
    return wf_reply_json(
        exchange, MHD_HTTP_OK,
        WF_OBJECT_OF(arena, {"workflows", wf_offers(arena, &exchange->server->config, &diags)}));
}
