#include "run/report.h"

#include "base/clock.h"
#include "gate/secrets.h"
#include "run/scope.h"

enum { LARGEST_SHOWN_OUTPUT = 64 * 1024 };

struct wf_step_report wf_report_begin(const struct wf_caller *caller, const char *kind,
                                      const char *tool) {
    const struct wf_step_row row = {.run = caller->run->id,
                                    .path = caller->step,
                                    .kind = kind,
                                    .tool = tool,
                                    .started_ms = wf_wall_ms()};
    return (struct wf_step_report){caller, row, wf_monotonic_ms(), LARGEST_SHOWN_OUTPUT};
}

void wf_report_start(const struct wf_step_report *report) {
    const struct wf_caller *caller = report->caller;
    const struct wf_step_row *row = &report->row;
    if (!caller->mode->does_work)
        return;
    wf_journal_step_started(caller->run->journal, row);
    wf_caller_show(caller, WF_EVENT_STEP_STARTED,
                   WF_OBJECT_OF(caller->arena, {"kind", wf_string(caller->arena, row->kind)},
                                {"tool", wf_string(caller->arena, row->tool)}));
}

void wf_report_end(struct wf_step_report *report, enum wf_outcome outcome,
                   const struct wf_result *result) {
    const struct wf_caller *caller = report->caller;
    struct wf_step_row *row = &report->row;
    const struct wf_run *run = caller->run;
    struct wf_arena *arena = caller->arena;
    /* Only a dry run tells of what would run. */
    if (outcome == WF_UNKNOWN && caller->mode->keeps_history)
        return;
    row->duration_ms = wf_monotonic_ms() - report->began_ms;
    if (result->began_ms && result->began_ms < row->started_ms) {
        row->duration_ms += row->started_ms - result->began_ms;
        row->started_ms = result->began_ms;
    }
    row->status = wf_status_name(outcome, result);
    row->decided_by = wf_decider_names[result->decided_by];
    const struct wf_masker masker = wf_caller_masker(caller, WF_HIDE_IN_ACCOUNTS);
    row->summary = wf_shown_summary(&masker, result->summary, result->output);
    row->attempts = result->attempts;
    row->error = result->error;
    row->items = result->items;
    row->output = wf_value_fits(result->output, report->largest_output) ? result->output : NULL;
    row->kept = caller->comes_back && !wf_caller_has_worked(caller) && outcome != WF_UNKNOWN &&
                outcome != WF_STOPPED;
    row->is_outdated = row->kept && outcome == WF_FAILED && caller->tries.has_more;
    if (caller->mode->keeps_history)
        wf_journal_step_finished(run->journal, row);
    const struct wf_value *data = WF_OBJECT_OF(
        arena, {"kind", wf_string(arena, row->kind)}, {"tool", wf_string(arena, row->tool)},
        {"status", wf_string(arena, row->status)}, {"ms", wf_int(arena, row->duration_ms)},
        {"summary", wf_string(arena, row->summary)},
        {"decided_by", wf_string(arena, row->decided_by)}, {"error", row->error},
        {"kept", wf_bool(row->kept)}, {"outdated", row->is_outdated ? wf_bool(true) : NULL});
    (row->kept ? wf_caller_show : wf_caller_emit)(caller, WF_EVENT_STEP_FINISHED, data);
}

void wf_report_open_span(struct wf_caller *caller) {
    if (caller->span)
        caller->span = caller->run->tracer->open(caller->span);
}

void wf_report_close_span(const struct wf_caller *caller, const struct wf_step *step, bool is_item,
                          enum wf_outcome outcome, const struct wf_result *result) {
    if (!caller->span)
        return;
    const struct wf_toolspec *tool = wf_step_tool(step);
    const struct wf_span_end end = {
        .path = caller->step,
        .id = step->id,
        .kind = wf_step_kind_word(step),
        .tool = tool ? tool->name : NULL,
        .status = wf_status_name(outcome, result),
        .decided_by = wf_decider_names[result->decided_by],
        .error = wf_mask_record(caller, result->error),
        .attempts = result->attempts,
        .is_item = is_item,
        .is_loop = step->for_each && !is_item,
        /* Items share one count of work, so only a call or an event tells that one did anything. */
        .replayed = caller->comes_back && (is_item || !wf_caller_has_worked(caller)),
    };
    caller->run->tracer->close(caller->span, &end);
}
