#include "run/report.h"

#include "base/clock.h"
#include "run/scope.h"

struct wf_step_report wf_report_begin(const struct wf_site *site, const char *kind,
                                      const char *tool) {
    const struct wf_step_row row = {.run = site->harness->run,
                                    .path = site->step,
                                    .kind = kind,
                                    .tool = tool,
                                    .started_ms = wf_wall_ms()};
    return (struct wf_step_report){site, row, wf_monotonic_ms()};
}

void wf_report_start(const struct wf_step_report *report) {
    const struct wf_site *site = report->site;
    const struct wf_step_row *row = &report->row;
    wf_journal_step_started(site->harness->journal, row);
    wf_site_show(site, WF_EVENT_STEP_STARTED,
                 WF_OBJECT_OF(site->arena, {"kind", wf_string(site->arena, row->kind)},
                              {"tool", wf_string(site->arena, row->tool)}));
}

void wf_report_end(struct wf_step_report *report, enum wf_outcome outcome,
                   const struct wf_result *result) {
    const struct wf_site *site = report->site;
    struct wf_step_row *row = &report->row;
    const struct wf_harness *harness = site->harness;
    struct wf_arena *arena = site->arena;
    row->duration_ms = wf_monotonic_ms() - report->began_ms;
    row->status = wf_status_name(outcome, result);
    row->decided_by = wf_decider_names[result->decided_by];
    row->summary = result->summary;
    row->attempts = result->attempts;
    row->error = result->error;
    row->items = result->items;
    row->output = result->output;
    row->kept = harness->resumed && !atomic_load(site->worked) && outcome != WF_UNKNOWN &&
                outcome != WF_STOPPED;
    if (!harness->dry_run)
        wf_journal_step_finished(harness->journal, row);
    const struct wf_value *data = WF_OBJECT_OF(
        arena, {"kind", wf_string(arena, row->kind)}, {"tool", wf_string(arena, row->tool)},
        {"status", wf_string(arena, row->status)}, {"ms", wf_int(arena, row->duration_ms)},
        {"summary", wf_string(arena, row->summary)},
        {"decided_by", wf_string(arena, row->decided_by)}, {"error", row->error},
        {"kept", wf_bool(row->kept)});
    (row->kept ? wf_site_show : wf_site_emit)(site, WF_EVENT_STEP_FINISHED, data);
}

void wf_report_open_span(struct wf_site *site) {
    if (site->span)
        site->span = site->harness->tracer->open(site->span);
}

void wf_report_close_span(const struct wf_site *site, const struct wf_step *step, bool is_item,
                          enum wf_outcome outcome, const struct wf_result *result) {
    if (!site->span)
        return;
    const struct wf_toolspec *tool = step->kind == WF_STEP_TOOL ? step->call.tool : NULL;
    const struct wf_span_end end = {
        .path = site->step,
        .id = step->id,
        .kind = tool && tool->skill ? "skill" : wf_step_kind_names[step->kind],
        .tool = tool ? tool->name : NULL,
        .status = wf_status_name(outcome, result),
        .decided_by = wf_decider_names[result->decided_by],
        .error = result->error,
        .attempts = result->attempts,
        .is_item = is_item,
        .is_loop = step->for_each && !is_item,
        /* Items share one `worked`, so only a call or an event tells that one did anything. */
        .replayed = site->harness->resumed && (is_item || !atomic_load(site->worked)),
    };
    site->harness->tracer->close(site->span, &end);
}
