#include "gate/caller.h"

#include "base/clock.h"
#include "base/json.h"
#include "gate/artifacts.h"
#include "gate/budget.h"
#include "gate/secrets.h"
#include "gate/shared.h"
#include "journal/history.h"
#include "journal/notes.h"

#include <stdlib.h>

enum { SUMMARY_BYTES = 600 };

const char *const wf_decider_names[WF_DECIDER_COUNT] = {"author", "model", "fallback", "person"};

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
    [WF_EVENT_REQUEST] = "request",
    [WF_EVENT_DECISION] = "decision",
};

bool wf_harness_open(struct wf_harness *harness, struct wf_error *err) {
    struct wf_shared *shared = harness->shared = wf_calloc(1, sizeof *shared);
    pthread_mutex_init(&shared->mutex, NULL);
    pthread_mutex_init(&shared->remote_mutex, NULL);
    pthread_mutex_init(&shared->landing_mutex, NULL);
    shared->awaited.arena = shared->trusted_paths.arena = shared->rate_windows.arena =
        shared->allowed_calls.arena = shared->models.arena = &shared->arena;
    shared->masks =
        harness->stand_in ? wf_empty_list() : wf_secret_masks(&shared->arena, harness->program);
    return wf_budget_open(harness, err);
}

void wf_harness_close(struct wf_harness *harness) {
    wf_artifacts_close(harness);
    pthread_mutex_destroy(&harness->shared->mutex);
    pthread_mutex_destroy(&harness->shared->remote_mutex);
    pthread_mutex_destroy(&harness->shared->landing_mutex);
    wf_arena_release(&harness->shared->remote_arena);
    wf_arena_release(&harness->shared->arena);
    free(harness->shared);
    harness->shared = NULL;
}

bool wf_harness_stopping(const struct wf_harness *harness) {
    return wf_cancel_raised(harness->stop) || atomic_load(&harness->shared->faulted);
}

const struct wf_error *wf_harness_fault(const struct wf_harness *harness) {
    return atomic_load(&harness->shared->faulted) ? &harness->shared->fault : NULL;
}

const struct wf_value *wf_harness_awaited(const struct wf_harness *harness,
                                          struct wf_arena *arena) {
    const struct wf_list_builder *awaited = &harness->shared->awaited;
    return wf_value_copy(arena, wf_list(arena, awaited->items, awaited->count));
}

struct wf_caller wf_caller_under(const struct wf_caller *caller, const char *format, ...) {
    va_list args;
    va_start(args, format);
    struct wf_caller inner = *caller;
    inner.key =
        wf_format(caller->arena, "%s%s", caller->key, wf_vformat(caller->arena, format, args));
    va_end(args);
    return inner;
}

void wf_caller_shift(struct wf_caller *caller, int64_t last_call) {
    if (!caller->shift.last_call)
        caller->shift.key = caller->key;
    if (last_call > caller->shift.last_call)
        caller->shift.last_call = last_call;
}

struct wf_wait wf_caller_wait(const struct wf_caller *caller) {
    return (struct wf_wait){caller->harness->stop, caller->deadline_ms};
}

void wf_caller_halt(const struct wf_caller *caller, const struct wf_error *err) {
    struct wf_shared *shared = caller->harness->shared;
    if (err->kind == WF_ERR_CANCELLED)
        return;
    pthread_mutex_lock(&shared->mutex);
    if (!atomic_exchange(&shared->faulted, true))
        shared->fault = *err;
    pthread_mutex_unlock(&shared->mutex);
}

static bool is_worth_retrying(enum wf_error_kind kind) {
    return kind != WF_ERR_DENIED && kind != WF_ERR_REJECTED && kind != WF_ERR_BUDGET &&
           kind != WF_ERR_GUARD && kind != WF_ERR_EXPRESSION && kind != WF_ERR_CONFLICT &&
           kind != WF_ERR_CONTEXT;
}

enum wf_outcome wf_caller_fail(const struct wf_caller *caller, const struct wf_error *err,
                               struct wf_result *result) {
    if (err->kind == WF_ERR_STATE)
        wf_caller_halt(caller, err);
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
    result->final = !is_worth_retrying(err->kind);
    return WF_FAILED;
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

void wf_caller_show(const struct wf_caller *caller, enum wf_event_type type,
                    const struct wf_value *data) {
    const struct wf_observer *observer = &caller->harness->observer;
    if (observer->notify)
        observer->notify(observer->context,
                         &(struct wf_event){type, caller->step[0] ? caller->step : NULL, data});
}

void wf_caller_emit(const struct wf_caller *caller, enum wf_event_type type,
                    const struct wf_value *data) {
    const struct wf_harness *harness = caller->harness;
    if (!harness->dry_run)
        wf_journal_add_event(harness->journal, harness->run, wf_event_names[type],
                             caller->step[0] ? caller->step : NULL, data);
    if (caller->span)
        harness->tracer->note(caller->span, type, caller->step[0] ? caller->step : NULL, data);
    wf_caller_show(caller, type, data);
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

enum wf_outcome wf_caller_ask(const struct wf_caller *caller, struct wf_request request,
                              struct wf_decision *decision, struct wf_result *result) {
    const struct wf_harness *harness = caller->harness;
    struct wf_arena *arena = caller->arena;
    struct wf_error err;
    request.run = harness->run;
    request.step = caller->step;
    request.key = request.key ? request.key : caller->key;
    if (!wf_journal_find_decision(harness->journal, arena, &request, decision, &err))
        return wf_caller_fail(caller, &err, result);
    if (decision->verdict)
        return WF_DONE;
    if (caller->replay_only && !(caller->settle_doubts && request.kind == WF_REQUEST_IN_DOUBT))
        return WF_UNKNOWN;
    if (!decision->pending) {
        if (!wf_journal_open_request(harness->journal, arena, &request, decision, &err))
            return wf_caller_fail(caller, &err, result);
        atomic_store(caller->worked, true);
        wf_caller_emit(caller, WF_EVENT_REQUEST,
                       WF_OBJECT_OF(arena, {"id", wf_string(arena, decision->name)},
                                    {"kind", wf_string(arena, wf_request_kind_names[request.kind])},
                                    {"tool", wf_string(arena, request.tool)}));
    }
    struct wf_shared *shared = harness->shared;
    pthread_mutex_lock(&shared->mutex);
    wf_list_add(&shared->awaited, wf_int(&shared->arena, decision->id));
    pthread_mutex_unlock(&shared->mutex);
    result->in_doubt = request.kind == WF_REQUEST_IN_DOUBT;
    return WF_WAITING;
}

enum wf_outcome wf_caller_rejected(const struct wf_caller *caller, const char *what,
                                   const struct wf_decision *decision, struct wf_result *result) {
    struct wf_error err;
    wf_error_set(&err, WF_ERR_REJECTED, "%s was rejected by %s%s%s", what,
                 decision->by ? decision->by : "a person", decision->reason ? ": " : "",
                 decision->reason ? decision->reason : "");
    if (caller->harness->rolling_back)
        wf_error_hint(&err, "to be asked again, roll back once more");
    else if (wf_starts_with(caller->key, "/@"))
        wf_error_hint(&err, "a decision stands");
    else
        wf_error_hint(&err, "a decision stands; to be asked again, resume with --from %.*s",
                      (int)strcspn(caller->step, "/[#"), caller->step);
    return wf_caller_fail(caller, &err, result);
}

bool wf_is_rejection(const struct wf_value *error) {
    const char *hint = wf_get_text(error, "hint");
    return wf_error_is(error, WF_ERR_REJECTED) && hint && hint[0];
}

enum wf_outcome wf_caller_note(const struct wf_caller *caller, const struct wf_value **value,
                               struct wf_result *result) {
    struct wf_error err;
    if (!wf_journal_note(caller->harness->journal, caller->arena, caller->harness->run, caller->key,
                         value, &err))
        return wf_caller_fail(caller, &err, result);
    return WF_DONE;
}

enum wf_outcome wf_caller_put_note(const struct wf_caller *caller, const struct wf_value *value,
                                   struct wf_result *result) {
    struct wf_error err;
    if (!caller->replay_only && !wf_journal_put_note(caller->harness->journal, caller->harness->run,
                                                     caller->key, value, &err))
        return wf_caller_fail(caller, &err, result);
    return WF_DONE;
}

const char *wf_caller_fingerprint(const struct wf_caller *caller, const struct wf_value *parts,
                                  bool salted) {
    struct wf_arena *arena = caller->arena;
    const struct wf_digest digest = wf_digest_value(WF_LIST_OF(
        arena, parts, wf_int(arena, caller->redo), wf_string(arena, salted ? caller->salt : "")));
    return wf_strndup(arena, digest.hex, 32);
}

const struct wf_value *wf_run_field(const struct wf_harness *harness, struct wf_arena *arena,
                                    const char *name) {
    if (strcmp(name, "id") == 0)
        return wf_string(arena, harness->name);
    const char *started = wf_format_time(arena, harness->created_ms);
    if (strcmp(name, "date") == 0)
        return wf_stringf(arena, "%.10s", started);
    return strcmp(name, "started") == 0 ? wf_string(arena, started) : NULL;
}

const char *wf_result_summary(struct wf_arena *arena, const struct wf_result *result) {
    if (result->summary || !result->output)
        return result->summary;
    if (!wf_is(result->output, WF_STRING))
        return wf_json_brief(arena, result->output, SUMMARY_BYTES);
    struct wf_str head = result->output->string;
    head.len = head.len > SUMMARY_BYTES ? SUMMARY_BYTES + 1 : head.len;
    return wf_text_clip(arena, wf_text_whole(arena, head), SUMMARY_BYTES);
}
