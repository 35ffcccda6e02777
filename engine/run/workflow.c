#include "run/workflow.h"

#include "gate/note.h"
#include "gate/rules.h"
#include "journal/calls.h"
#include "run/block.h"
#include "run/lacks.h"
#include "run/state.h"

static enum wf_outcome run_body(const struct wf_scope *scope, const struct wf_workflow *workflow,
                                struct wf_scope *inner, struct wf_result *result) {
    const enum wf_outcome outcome = wf_run_block(scope, workflow->body, inner, result);
    if (outcome != WF_DONE)
        return outcome;
    result->trusted = true;
    for (size_t i = 0; i < workflow->outputs.count; i++)
        result->trusted &= wf_trusts(inner, workflow->outputs.items[i].value);
    const enum wf_outcome ended = wf_eval_outputs(inner, &workflow->outputs, result);
    return ended == WF_DONE && workflow->state ? wf_plan_save(inner, result) : ended;
}

/* How the body ended, for `finally`: {status, error, mark, epoch}. The mark is its newest call, so
 * `finally` runs again after a resume only if the body has done something since. */
static enum wf_outcome describe_ending(const struct wf_caller *caller, enum wf_outcome outcome,
                                       struct wf_result *result, const struct wf_value **ending) {
    const struct wf_run *run = caller->run;
    struct wf_arena *arena = caller->arena;
    struct wf_error err;
    int64_t mark;
    if (!wf_journal_last_call(run->journal, run->id, caller->key, WF_CALLS_OF_BODY, &mark, &err))
        return wf_caller_fail(caller, &err, result);
    const bool ended = outcome == WF_DONE || outcome == WF_FAILED;
    *ending = WF_OBJECT_OF(
        arena, {"status", wf_string(arena, ended ? wf_status_name(outcome, result) : "cancelled")},
        {"error", wf_or_null(ended ? result->error : NULL)}, {"mark", wf_int(arena, mark)},
        {"epoch", wf_int(arena, run->past.epoch)});
    return WF_DONE;
}

/* The body's own failure stays the workflow's, whatever `finally` does. */
static enum wf_outcome run_finally(const struct wf_scope *body, const struct wf_workflow *workflow,
                                   const struct wf_value *ending, enum wf_outcome outcome,
                                   struct wf_result *result) {
    struct wf_scope scope = *body;
    scope.caller.key = wf_key_finally(body->caller.arena, body->caller.key,
                                      wf_get_int(ending, "mark", 0), wf_get_text(ending, "status"));
    const char *path = body->caller.step;
    scope.caller.step = wf_format(scope.caller.arena, "%s%sfinally", path, path[0] ? "/" : "");
    scope.caller.deadline_ms = scope.due_ms = 0;
    scope.halt = NULL;
    scope.ending = ending;
    struct wf_scope inner;
    struct wf_result tidied = {0};
    const enum wf_outcome tidy = wf_run_block(&scope, workflow->finally, &inner, &tidied);
    if (tidy == WF_DONE && outcome == WF_DONE && tidied.partial && !result->partial) {
        result->partial = true;
        result->error = tidied.error;
    }
    if (tidy == WF_DONE || (tidy == WF_FAILED && outcome == WF_FAILED))
        return outcome;
    *result = tidied;
    return tidy;
}

/* A note says that the workflow has begun, and then how its body ended. From that moment the body
 * is only replayed, so that a kill inside `finally` starts nothing new. */
static enum wf_outcome run_with_finally(const struct wf_scope *scope,
                                        const struct wf_workflow *workflow,
                                        struct wf_result *result) {
    const struct wf_run *run = scope->caller.run;
    struct wf_scope live = *scope;
    live.caller.mode = wf_mode_of_finally(scope->caller.mode);
    struct wf_note note;
    enum wf_outcome outcome = wf_note_find(&scope->caller, WF_NOTE_ENDING, NULL, &note);
    if (outcome == WF_DONE && !note.value) {
        if (scope->caller.mode->winds_down && !wf_key_is_run(scope->caller.key))
            return WF_UNKNOWN;
        outcome = wf_note_put(&scope->caller, &note, wf_empty_object());
    }
    if (outcome != WF_DONE)
        return outcome;

    const struct wf_value *ending = NULL;
    struct wf_scope body = *scope, inner;
    if (wf_get_int(note.value, "epoch", -1) == run->past.epoch) {
        ending = note.value;
        body.caller.mode = wf_mode_replaying(body.caller.mode);
    }
    outcome = run_body(&body, workflow, &inner, result);
    if (outcome == WF_WAITING || (outcome == WF_STOPPED && wf_run_stopping(run)))
        return outcome;
    if (!ending) {
        enum wf_outcome noting = describe_ending(&scope->caller, outcome, result, &ending);
        if (noting == WF_DONE)
            noting = wf_note_put(&live.caller, &note, ending);
        if (noting != WF_DONE)
            return noting;
    } else if (outcome != WF_FAILED && wf_text_equal(wf_get_text(ending, "status"), "failed")) {
        outcome = wf_caller_fail_again(&scope->caller, wf_get(ending, "error"), result);
    }
    live.frame = inner.frame;
    return run_finally(&live, workflow, ending, outcome, result);
}

enum wf_outcome wf_run_workflow(const struct wf_scope *scope, const struct wf_workflow *workflow,
                                struct wf_result *result) {
    struct wf_scope own = *scope, inner;
    own.caller.workflow = workflow;
    own.frame = NULL;
    own.locals = NULL;
    own.ending = NULL;
    const enum wf_outcome read = workflow->state ? wf_read_state(&own, result) : WF_DONE;
    if (read != WF_DONE)
        return read;
    return workflow->finally ? run_with_finally(&own, workflow, result)
                             : run_body(&own, workflow, &inner, result);
}

enum wf_outcome wf_run_skill(const struct wf_caller *caller, const struct wf_tool_call *call,
                             struct wf_result *result) {
    struct wf_scope scope = *(const struct wf_scope *)call->scope;
    scope.caller = *caller;
    wf_rules_enter(&scope.caller, call->tool->skill, call->args);
    scope.inputs = call->args;
    scope.untrusted_inputs = call->untrusted;
    return wf_run_workflow(&scope, call->tool->skill, result);
}
