#include "lang/kinds/wait.h"
#include "journal/signals.h"
#include "lang/program/event_name.h"
#include "run/step.h"
#include "run/waiting.h"

static enum wf_outcome wait_until(const struct wf_scope *scope, const struct wf_step *step,
                                  struct wf_result *result) {
    const struct wf_value *time = NULL;
    const enum wf_outcome outcome = wf_eval(scope, step->wait->until, &time, result);
    if (outcome != WF_DONE)
        return outcome;
    struct wf_error err;
    int64_t until_ms;
    if (wf_read_until(scope->caller.arena, time, &until_ms, &err))
        return wf_wait_out(
            scope, (struct wf_awaited){.until_ms = until_ms > 0 ? until_ms : 1, .step = step},
            result);
    err.loc = step->wait->until->loc;
    return wf_caller_fail(&scope->caller, &err, result);
}

static enum wf_outcome wait_for_event(const struct wf_scope *scope, const struct wf_step *step,
                                      struct wf_result *result) {
    struct wf_arena *arena = scope->caller.arena;
    struct wf_list_builder events = {.arena = arena};
    for (size_t i = 0; i < step->wait->event_count; i++) {
        const struct wf_awaited_event *event = &step->wait->events[i];
        const struct wf_value *value = NULL;
        const enum wf_outcome outcome = wf_eval(scope, event->key, &value, result);
        if (outcome != WF_DONE)
            return outcome;
        struct wf_error err;
        const char *key = event->key ? wf_event_key(arena, value, &err) : NULL;
        if (event->key && !key) {
            err.kind = WF_ERR_EXPRESSION;
            err.loc = event->key->loc;
            return wf_caller_fail(&scope->caller, &err, result);
        }
        wf_list_add(&events, WF_OBJECT_OF(arena, {"name", wf_string(arena, event->name)},
                                          {"key", wf_string(arena, key)}));
    }
    const struct wf_schema *schema = NULL;
    const enum wf_outcome outcome = wf_eval_returns(scope, step, &schema, result);
    const struct wf_awaited awaited = {.events = wf_list_done(&events),
                                       .schema = schema ? wf_schema_source(schema) : NULL,
                                       .step = step};
    /* The run's start knew all but a computed `returns`. */
    const struct wf_run *run = scope->caller.run;
    const bool is_news = !step->returns_schema && wf_schema_speaks_of_secrets(schema) &&
                         scope->caller.mode->does_work;
    struct wf_error err;
    for (size_t i = 0; is_news && i < step->wait->event_count; i++)
        if (!wf_journal_mark_signals(run->journal, run->about.tenant, step->wait->events[i].name,
                                     awaited.schema, &err))
            return wf_caller_halt(&scope->caller, &err);
    return outcome == WF_DONE ? wf_wait_out(scope, awaited, result) : outcome;
}

enum wf_outcome wf_run_wait(const struct wf_scope *scope, const struct wf_step *step,
                            struct wf_result *result) {
    if (step->wait->duration)
        return wf_pause(scope, step, "wait", step->wait->duration, result);
    return step->wait->until ? wait_until(scope, step, result)
                             : wait_for_event(scope, step, result);
}
