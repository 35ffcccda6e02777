/* Looking at triggers and their deliveries, and pausing them. */
#include "app/service.h"
#include "base/clock.h"
#include "server/api.h"
#include "trigger/listing.h"

enum { NEXT_TIMES = 3 };

static const struct wf_value *list(struct wf_exchange *exchange,
                                   const struct wf_trigger_table *table, int64_t id,
                                   struct wf_error *err) {
    const struct wf_trigger_query query = {exchange->tenant, id, wf_wall_ms(), NEXT_TIMES, true};
    return wf_list_triggers(&exchange->arena, table, wf_app_served_journal(exchange->server->app),
                            query, err);
}

bool wf_api_triggers(struct wf_exchange *exchange, struct wf_error *err) {
    struct wf_arena *arena = &exchange->arena;
    const struct wf_trigger_table *table = wf_triggering_table(exchange->server->triggering, arena);
    const struct wf_value *triggers = list(exchange, table, 0, err);
    return triggers &&
           wf_reply_json(exchange, MHD_HTTP_OK,
                         WF_OBJECT_OF(arena, {"triggers", triggers}, {"broken", table->broken}));
}

static bool set_paused(struct wf_exchange *exchange, bool paused, struct wf_error *err) {
    static const struct wf_body_field fields[] = {{0}};
    const struct wf_trigger_table *table =
        wf_triggering_table(exchange->server->triggering, &exchange->arena);
    return wf_exchange_json(exchange, fields, err) &&
           wf_pause_trigger(table, wf_app_served_journal(exchange->server->app), exchange->tenant,
                            exchange->id, paused, wf_wall_ms(), err) &&
           wf_reply_json(exchange, MHD_HTTP_OK,
                         wf_at(list(exchange, table, wf_trigger_number(exchange->id), err), 0));
}

bool wf_api_pause_trigger(struct wf_exchange *exchange, struct wf_error *err) {
    return set_paused(exchange, true, err);
}

bool wf_api_resume_trigger(struct wf_exchange *exchange, struct wf_error *err) {
    return set_paused(exchange, false, err);
}

static bool check_outcomes(struct wf_arena *arena, const char *names, struct wf_error *err) {
    for (char *rest = wf_strdup(arena, names); rest;) {
        const char *name = strsep(&rest, ",");
        if (wf_name_index(name, wf_fate_names, WF_FATE_COUNT) >= 0)
            continue;
        wf_error_set(err, WF_ERR_INPUT, "'%s' is not the outcome of a delivery", name);
        wf_error_hint(err, "use accepted, repeated, filtered or refused, with commas between");
        return false;
    }
    return true;
}

bool wf_api_deliveries(struct wf_exchange *exchange, struct wf_error *err) {
    struct wf_arena *arena = &exchange->arena;
    const char *trigger = wf_exchange_query(exchange, "trigger");
    struct wf_delivery_query query = {.tenant = exchange->tenant,
                                      .trigger = trigger ? wf_trigger_number(trigger) : 0,
                                      .workflow = wf_exchange_query(exchange, "workflow"),
                                      .outcomes = wf_exchange_query(exchange, "outcome")};
    if (trigger && !query.trigger)
        return WF_FAIL(err, WF_ERR_INPUT, "'trigger' takes an id such as t7, not '%s'", trigger);
    if (!wf_read_page_size(exchange, &query.limit, err) ||
        !check_outcomes(arena, query.outcomes, err))
        return false;
    const struct wf_value *deliveries =
        wf_journal_deliveries(wf_app_served_journal(exchange->server->app), arena, query, err);
    return deliveries &&
           wf_reply_json(exchange, MHD_HTTP_OK, WF_OBJECT_OF(arena, {"deliveries", deliveries}));
}
