#include "run/step.h"

#include "lang/compiler/compile.h"
#include "run/handled.h"
#include "run/lacks.h"
#include "run/notify.h"
#include "run/report.h"
#include "run/rounds.h"
#include "run/tries.h"
#include "run/unsaved.h"

enum { ALWAYS_SHOWN_BYTES = 256 };

bool wf_step_is_pure(const struct wf_step *step) {
    for (size_t i = 0; i < step->check_count; i++)
        if (step->checks[i].judge || step->checks[i].on_fail == WF_ON_FAIL_ASK)
            return false;
    return wf_kind_of(step)->is_pure && !step->pauses;
}

bool wf_may_start_more(const struct wf_scope *scope) {
    return !wf_run_stopping(scope->caller.run) &&
           (scope->caller.comes_back || !wf_scope_halted(scope));
}

enum wf_outcome wf_run_once(const struct wf_scope *scope, const struct wf_step *step,
                            struct wf_result *result) {
    bool wanted = true;
    enum wf_outcome outcome = step->for_each ? wf_check_item_lacks(scope, step, result) : WF_DONE;
    if (outcome == WF_DONE)
        outcome = wf_eval_condition(scope, step->when, &wanted, result);
    if (outcome != WF_DONE)
        return outcome;
    if (!wanted) {
        result->summary = "its `when` is false";
        return WF_SKIPPED;
    }
    wf_step_runner *body = step->repeat ? wf_run_rounds : wf_run_tries;
    outcome = step->continue_on_error && step->is_watched && !wf_step_is_pure(step)
                  ? wf_run_unless_handled(scope, step, body, result)
                  : body(scope, step, result);
    if (outcome == WF_WAITING)
        wf_notify_of_requests(scope);
    return outcome;
}

/* An error with no place of its own points at the innermost step that a user wrote. */
static const struct wf_value *located(struct wf_arena *arena, const struct wf_value *error,
                                      struct wf_loc loc) {
    if (!error || wf_get(error, "line") || !loc.file || !loc.line ||
        wf_starts_with(loc.file, WF_BUILTIN_PREFIX))
        return error;
    error = wf_with(arena, error, "file", wf_string(arena, loc.file));
    error = wf_with(arena, error, "line", wf_int(arena, loc.line));
    return wf_with(arena, error, "col", wf_int(arena, loc.col));
}

enum wf_outcome wf_run_step(const struct wf_scope *scope, const struct wf_step *step,
                            struct wf_result *result) {
    const struct wf_run *run = scope->caller.run;
    struct wf_scope own = *scope;
    struct wf_caller *caller = &own.caller;
    struct wf_work work;
    wf_caller_count_work(caller, &work);
    own.trail = &(const struct wf_trail){scope->trail, step, caller->key};
    caller->key = wf_key_named(caller->arena, caller->key, WF_KEY_STEP, step->id);
    caller->step = scope->caller.step[0]
                       ? wf_format(caller->arena, "%s/%s", scope->caller.step, step->id)
                       : step->id;
    caller->queue = step->queue ? step->queue : caller->queue;
    if (wf_key_is_run(scope->caller.key))
        caller->tries.redo = wf_get_int(run->past.redos, step->id, 0);
    if (own.unsaved)
        wf_unsaved_enter(&own, step);

    const struct wf_toolspec *tool = wf_step_tool(step);
    struct wf_step_report report = wf_report_begin(caller, wf_step_kind_word(step),
                                                   tool && !tool->is_inline ? tool->name : NULL);
    /* Else a loop that gathers would store all that it has so far in each round. */
    if (own.round && (step->kind == WF_STEP_SET || step->kind == WF_STEP_GROUP))
        report.largest_output = report.largest_output / (size_t)own.round + ALWAYS_SHOWN_BYTES;
    if (own.in_items && wf_step_is_pure(step))
        caller->span = NULL;
    wf_report_open_span(caller);
    enum wf_outcome outcome = wf_check_lacks(&own, step, result);
    if (outcome == WF_DONE) {
        if (!own.in_items && !wf_step_is_pure(step))
            wf_report_start(&report);
        outcome =
            step->for_each ? wf_run_items(&own, step, result) : wf_run_once(&own, step, result);
    }
    if (outcome != WF_DONE) {
        result->output = NULL;
        result->summary = outcome == WF_SKIPPED ? result->summary : NULL;
    }
    result->summary = wf_result_summary(caller->arena, result);
    result->error = located(caller->arena, result->error, step->loc);
    if (!own.in_items)
        wf_report_end(&report, outcome, result);
    wf_report_close_span(caller, step, false, outcome, result);

    return outcome;
}
