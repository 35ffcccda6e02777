#include "server/metrics.h"

#include "app/service.h"
#include "base/map.h"
#include "base/version.h"
#include "server/api.h"
#include "trigger/listing.h"

#include <inttypes.h>
#include <pthread.h>

enum counter {
    TOOL_CALLS,
    TOOL_FAILURES,
    TOOL_MS,
    MODEL_CALLS,
    MODEL_FAILURES,
    MODEL_MS,
    INPUT_TOKENS,
    OUTPUT_TOKENS,
    REPAIRS,
    FALLBACKS,
    COUNTER_COUNT
};

static const struct {
    const char *name, *help;
    bool counts_ms;
} counter_rows[COUNTER_COUNT] = {
    [TOOL_CALLS] = {"tool_calls", "Tool calls made.", false},
    [TOOL_FAILURES] = {"tool_call_failures", "Tool calls that did not succeed.", false},
    [TOOL_MS] = {"tool_call_seconds", "Time spent in tool calls.", true},
    [MODEL_CALLS] = {"model_calls", "Model calls made.", false},
    [MODEL_FAILURES] = {"model_call_failures", "Model calls that did not succeed.", false},
    [MODEL_MS] = {"model_call_seconds", "Time spent in model calls.", true},
    [INPUT_TOKENS] = {"model_input_tokens", "Tokens sent to models.", false},
    [OUTPUT_TOKENS] = {"model_output_tokens", "Tokens that models gave.", false},
    [REPAIRS] = {"model_repairs", "Answers that went back to the model.", false},
    [FALLBACKS] = {"model_fallbacks", "Choices for which the author's fallback stood in.", false},
};

enum { LOWEST_STATUS = 200, STATUS_COUNT = 400 };

struct counters {
    int64_t counts[COUNTER_COUNT];
    int64_t replies[STATUS_COUNT];
};

struct wf_metrics {
    pthread_mutex_t mutex;
    struct wf_map tenants;
};

/* The arena is the metrics' alone once the server's threads have started. */
struct wf_metrics *wf_metrics_new(struct wf_arena *arena) {
    struct wf_metrics *metrics = WF_NEW(arena, struct wf_metrics);
    pthread_mutex_init(&metrics->mutex, NULL);
    metrics->tenants.arena = arena;
    return metrics;
}

static struct counters *lock_counters(struct wf_metrics *metrics, const char *tenant) {
    pthread_mutex_lock(&metrics->mutex);
    struct wf_map_entry *entry = wf_map_entry(&metrics->tenants, wf_str_of(tenant));
    if (!entry->pointer)
        entry->pointer = WF_NEW(metrics->tenants.arena, struct counters);
    return entry->pointer;
}

void wf_metrics_count_event(struct wf_metrics *metrics, const char *tenant,
                            const struct wf_event *event) {
    int64_t *counts = lock_counters(metrics, tenant)->counts;
    counts[REPAIRS] += event->type == WF_EVENT_REPAIR;
    counts[FALLBACKS] += event->type == WF_EVENT_FALLBACK;
    if (event->type == WF_EVENT_CALL) {
        const bool is_model = wf_get(event->data, "model") != NULL;
        counts[is_model ? MODEL_CALLS : TOOL_CALLS]++;
        counts[is_model ? MODEL_FAILURES : TOOL_FAILURES] +=
            !wf_text_equal(wf_get_text(event->data, "status"), "succeeded");
        counts[is_model ? MODEL_MS : TOOL_MS] += wf_get_int(event->data, "ms", 0);
        counts[INPUT_TOKENS] += wf_get_int(event->data, "input_tokens", 0);
        counts[OUTPUT_TOKENS] += wf_get_int(event->data, "output_tokens", 0);
    }
    pthread_mutex_unlock(&metrics->mutex);
}

void wf_metrics_count_reply(struct wf_metrics *metrics, const char *tenant, unsigned status) {
    lock_counters(metrics, tenant)->replies[(status - LOWEST_STATUS) % STATUS_COUNT]++;
    pthread_mutex_unlock(&metrics->mutex);
}

struct report {
    struct wf_buf text;
    const char *tenant; /* needs no escape in a label */
};

static void put_heading(struct report *report, const char *name, const char *type,
                        const char *help) {
    wf_buf_printf(&report->text, "# HELP wfrun_%s %s\n# TYPE wfrun_%s %s\n", name, help, name,
                  type);
}

static void put_gauge(struct report *report, const char *name, const char *help, int64_t value) {
    put_heading(report, name, "gauge", help);
    wf_buf_printf(&report->text, "wfrun_%s{tenant=\"%s\"} %" PRId64 "\n", name, report->tenant,
                  value);
}

static void put_counters(struct report *report, struct wf_arena *arena,
                         const struct counters *counters) {
    for (size_t i = 0; i < COUNTER_COUNT; i++) {
        const char *name = wf_format(arena, "%s_total", counter_rows[i].name);
        put_heading(report, name, "counter", counter_rows[i].help);
        wf_buf_printf(&report->text, "wfrun_%s{tenant=\"%s\"} %.15g\n", name, report->tenant,
                      (double)counters->counts[i] / (counter_rows[i].counts_ms ? 1000 : 1));
    }
    put_heading(report, "http_replies_total", "counter", "Replies to the tenant's tokens.");
    for (int i = 0; i < STATUS_COUNT; i++)
        if (counters->replies[i])
            wf_buf_printf(&report->text,
                          "wfrun_http_replies_total{tenant=\"%s\",code=\"%d\"} %" PRId64 "\n",
                          report->tenant, LOWEST_STATUS + i, counters->replies[i]);
}

static void put_triggers(struct report *report, struct wf_exchange *exchange) {
    struct wf_server *server = exchange->server;
    const struct wf_trigger_table *table =
        wf_triggering_table(server->triggering, &exchange->arena);
    const struct wf_value *triggers = wf_list_triggers(
        &exchange->arena, table, wf_app_served_journal(server->app),
        (struct wf_trigger_query){.tenant = report->tenant}, &(struct wf_error){0});
    int64_t paused = 0, refusing = 0;
    for (size_t i = 0; i < wf_count(triggers); i++) {
        paused += wf_get_bool(triggers->items[i], "paused", false);
        refusing += wf_get(triggers->items[i], "last_refusal") != NULL;
    }
    put_gauge(report, "workflows_broken", "Served workflows that do not compile.",
              (int64_t)table->broken->count);
    put_gauge(report, "triggers", "Triggers of the served workflows.", (int64_t)wf_count(triggers));
    put_gauge(report, "triggers_paused", "Triggers that are paused.", paused);
    put_gauge(report, "triggers_refusing", "Triggers with a refusal since their last run.",
              refusing);
}

bool wf_api_metrics(struct wf_exchange *exchange, struct wf_error *err) {
    struct wf_server *server = exchange->server;
    struct report report = {.tenant = exchange->tenant};
    const struct wf_value *census =
        wf_app_census(server->app, &exchange->arena, report.tenant, err);
    if (!census)
        return false;
    put_heading(&report, "build_info", "gauge", "The version of the server.");
    wf_buf_puts(&report.text, "wfrun_build_info{version=\"" WF_VERSION "\"} 1\n");
    put_heading(&report, "runs", "gauge", "Stored runs; queued ones count as running.");
    for (size_t i = 0; i < WF_RUN_STATUS_COUNT; i++)
        wf_buf_printf(&report.text, "wfrun_runs{tenant=\"%s\",status=\"%s\"} %" PRId64 "\n",
                      report.tenant, wf_run_status_names[i],
                      wf_get_int(wf_get(census, "runs"), wf_run_status_names[i], 0));
    put_gauge(&report, "runs_active", "Runs that this server is executing.",
              wf_dispatcher_active(server->dispatcher, report.tenant));
    put_gauge(&report, "runs_limit", "The running runs past which a new one gets 429.",
              server->config.max_active + server->config.max_queued);
    put_gauge(&report, "requests_pending", "Requests that wait for a person.",
              wf_get_int(census, "pending", 0));
    put_triggers(&report, exchange);
    put_counters(&report, &exchange->arena, lock_counters(server->metrics, report.tenant));
    pthread_mutex_unlock(&server->metrics->mutex);
    return wf_reply_bytes(exchange, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8",
                          wf_str_of(wf_buf_finish(&report.text, &exchange->arena)));
}
