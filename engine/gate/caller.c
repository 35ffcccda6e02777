#include "gate/caller.h"

#include "base/memory.h"
#include "gate/rules.h"
#include "gate/secrets.h"
#include "journal/history.h"

const char *const wf_event_names[WF_EVENT_TYPE_COUNT] = {
    [WF_EVENT_RUN_STARTED] = "run_started",
    [WF_EVENT_RUN_FINISHED] = "run_finished",
    [WF_EVENT_STEP_STARTED] = "step_started",
    [WF_EVENT_STEP_FINISHED] = "step_finished",
    [WF_EVENT_ITEMS] = "items",
    [WF_EVENT_CALL] = "call",
    [WF_EVENT_RETRY] = "retry",
    [WF_EVENT_REPAIR] = "repair",
    [WF_EVENT_COMPACTION] = "compaction",
    [WF_EVENT_FALLBACK] = "fallback",
    [WF_EVENT_WARNING] = "warning",
    [WF_EVENT_REFUSAL] = "refusal",
    [WF_EVENT_REQUEST] = "request",
    [WF_EVENT_DECISION] = "decision",
    [WF_EVENT_DELTA] = "delta",
    [WF_EVENT_DISCARD] = "discard",
};

struct wf_caller wf_caller_of_run(const struct wf_run *run, struct wf_arena *arena,
                                  const struct wf_mode *mode) {
    struct wf_caller caller = {.run = run,
                               .arena = arena,
                               .workflow = run->program->workflow,
                               .key = WF_RUN_KEY,
                               .step = "",
                               .tries = {.attempt = "", .salt = ""},
                               .mode = mode,
                               .comes_back = run->past.resumed};
    if (run->program->has_history)
        wf_rules_enter(&caller, caller.workflow, run->given.inputs);
    return caller;
}

void wf_caller_count_work(struct wf_caller *caller, struct wf_work *work) {
    *work = (struct wf_work){.outer = caller->work};
    caller->work = work;
}

void wf_caller_mark_work(const struct wf_caller *caller) {
    for (struct wf_work *work = caller->work; work; work = work->outer)
        atomic_store(&work->is_new, true);
}

bool wf_caller_has_worked(const struct wf_caller *caller) {
    return atomic_load(&caller->work->is_new);
}

enum wf_outcome wf_caller_begin_work(const struct wf_caller *caller) {
    if (!caller->mode->does_work)
        return WF_UNKNOWN;
    wf_caller_mark_work(caller);
    return WF_DONE;
}

enum wf_outcome wf_caller_past_unknown(const struct wf_caller *caller) {
    return caller->mode->does_work ? WF_STOPPED : WF_UNKNOWN;
}

struct wf_wait wf_caller_wait(const struct wf_caller *caller) {
    return (struct wf_wait){caller->run->stop, caller->deadline_ms};
}

static bool is_worth_retrying(enum wf_error_kind kind) {
    return kind != WF_ERR_DENIED && kind != WF_ERR_REJECTED && kind != WF_ERR_BUDGET &&
           kind != WF_ERR_GUARD && kind != WF_ERR_EXPRESSION && kind != WF_ERR_CONFLICT &&
           kind != WF_ERR_CONTEXT;
}

enum wf_outcome wf_caller_fail(const struct wf_caller *caller, const struct wf_error *err,
                               struct wf_result *result) {
    if (err->kind == WF_ERR_STATE)
        wf_run_halt(caller->run, err);
    if (err->kind == WF_ERR_STATE || err->kind == WF_ERR_CANCELLED)
        return WF_STOPPED;
    struct wf_arena *arena = caller->arena;
    struct wf_object_builder error = {.arena = arena};
    wf_object_put_all(&error, wf_error_to_value(arena, err));
    wf_object_put(&error, "step", caller->step[0] ? wf_string(arena, caller->step) : NULL);
    if (err->loc.file && err->loc.line) {
        wf_object_put(&error, "file", wf_string(arena, err->loc.file));
        wf_object_put(&error, "line", wf_int(arena, err->loc.line));
        wf_object_put(&error, "col", wf_int(arena, err->loc.col));
    }
    result->error = wf_object_done(&error);
    result->final = !is_worth_retrying(err->kind) || wf_memory_refused(err);
    return WF_FAILED;
}

enum wf_outcome wf_caller_halt(const struct wf_caller *caller, const struct wf_error *err) {
    wf_run_halt(caller->run, err);
    return WF_STOPPED;
}

enum wf_outcome wf_caller_afford(const struct wf_caller *caller, size_t bytes,
                                 struct wf_result *result) {
    struct wf_error err;
    if (wf_memory_allows(bytes) || wf_memory_refuse(&err))
        return WF_DONE;
    result->output = NULL;
    return wf_caller_fail(caller, &err, result);
}

enum wf_outcome wf_caller_fail_again(const struct wf_caller *caller, const struct wf_value *error,
                                     struct wf_result *result) {
    struct wf_error err;
    wf_error_from_value(&err, error);
    const enum wf_outcome outcome = wf_caller_fail(caller, &err, result);
    if (wf_get(error, "step"))
        result->error = error;
    return outcome;
}

static void notify(const struct wf_caller *caller, enum wf_event_type type,
                   const struct wf_value *data) {
    const struct wf_observer *observer = &caller->run->observer;
    if (observer->notify && !caller->is_lookup)
        observer->notify(observer->context,
                         &(struct wf_event){type, caller->step[0] ? caller->step : NULL, data});
}

void wf_caller_show(const struct wf_caller *caller, enum wf_event_type type,
                    const struct wf_value *data) {
    notify(caller, type, wf_mask_record(caller, data));
}

void wf_caller_emit(const struct wf_caller *caller, enum wf_event_type type,
                    const struct wf_value *data) {
    const struct wf_run *run = caller->run;
    if (caller->is_lookup)
        return;
    data = wf_mask_record(caller, data);
    if (caller->mode->keeps_history)
        wf_journal_add_event(run->journal, run->id, wf_event_names[type],
                             caller->step[0] ? caller->step : NULL, data);
    if (caller->span)
        run->tracer->note(caller->span, type, caller->step[0] ? caller->step : NULL, data);
    notify(caller, type, data);
}

void wf_caller_say(const struct wf_caller *caller, enum wf_event_type type, const char *format,
                   ...) {
    va_list args;
    va_start(args, format);
    const char *message = wf_vformat(caller->arena, format, args);
    va_end(args);
    wf_caller_emit(caller, type,
                   WF_OBJECT_OF(caller->arena, {"message", wf_string(caller->arena, message)}));
}

void wf_caller_say_once(const struct wf_caller *caller, enum wf_event_type type,
                        const char *message) {
    if (wf_caller_has_worked(caller))
        wf_caller_say(caller, type, "%s", message);
}

const char *wf_caller_fingerprint(const struct wf_caller *caller, const struct wf_value *parts,
                                  bool salted) {
    struct wf_arena *arena = caller->arena;
    const struct wf_digest digest =
        wf_digest_value(WF_LIST_OF(arena, parts, wf_int(arena, caller->tries.redo),
                                   wf_string(arena, salted ? caller->tries.salt : "")));
    return wf_strndup(arena, digest.hex, 32);
}
