/* Wires the layers together for one execution of a run, and records how it ended. */
#include "app/runs/owned.h"
#include "app/runs/watch.h"
#include "app/site.h"
#include "backend/backend.h"
#include "backend/host.h"
#include "base/file.h"
#include "base/json.h"
#include "base/memory.h"
#include "gate/earlier.h"
#include "journal/conversations.h"
#include "run/notify.h"
#include "run/state.h"
#include "run/step.h"
#include "run/undo.h"
#include "run/workflow.h"
#include "trace/trace.h"

enum { DEFAULT_JOBS = 8, DEFAULT_MAX_MEMORY = 1 << 30 };

static wf_step_runner *const step_runners[WF_STEP_KIND_COUNT] = {
#define WF_KIND(ID, name) wf_run_##name,
#include "lang/program/kinds.def"
};

enum purpose { GO_ON, CANCEL, ROLL_BACK };

struct execution {
    struct wf_owned_run *owned;
    enum purpose purpose;
    const struct wf_stop_flags *stops;
    struct wf_arena arena;
    struct wf_host host;
    struct wf_run run;
    struct wf_scope scope;
    struct wf_run_state state;
    struct wf_notifier notifier;
};

static void wire(struct execution *execution, const struct wf_observer *observer) {
    const struct wf_owned_run *owned = execution->owned;
    const struct wf_run_record *record = &owned->record;
    const struct wf_value *settings = record->settings;
    struct wf_arena *arena = &execution->arena;
    const char *workdir = wf_get_text(settings, "workdir");
    execution->host = (struct wf_host){.keepers = owned->app->keepers,
                                       .mcp = owned->mcp,
                                       .helpers = owned->app->helpers,
                                       .calls_lock = owned->lock.calls_fd,
                                       .secluder = owned->secluder,
                                       .own_variables = owned->real_world.own_variables};
    wf_host_open(&execution->host);
    execution->run = (struct wf_run){
        .id = record->id,
        .program = owned->program,
        .about = {record->name, record->uuid, record->tenant, record->created_ms,
                  owned->app->service ? owned->app->service->site
                                      : wf_site(arena, NULL, "http://" WF_DEFAULT_LISTEN),
                  wf_get(settings, "trigger") != NULL, record->served && owned->app->service},
        .folders = {workdir,
                    wf_path_join(arena, wf_run_folder(owned->journal, arena, record->id),
                                 "artifacts"),
                    wf_own_files(arena, record->definition, owned->program, workdir)},
        .given = {.inputs = owned->inputs,
                  .env = wf_get(settings, "env"),
                  .allow = wf_get(settings, "allow"),
                  .deny = wf_get(settings, "deny"),
                  .model = wf_owned_model(owned)},
        .past = {.resumed = owned->resumed,
                 .rolling_back = execution->purpose == ROLL_BACK,
                 .is_overtaken =
                     execution->purpose == GO_ON && wf_get_bool(settings, "overtaken", false),
                 .epoch = wf_get_int(settings, "epoch", 0),
                 .retried_at = wf_get_int(settings, "retried_at", 0),
                 .edited_at = wf_get_int(settings, "edited_at", 0),
                 .redos = wf_get(settings, "redos"),
                 .stale_files = wf_get(settings, "stale_files"),
                 .changed_files = owned->changed_files},
        .journal = owned->journal,
        .world = owned->world == &owned->real_world ? &execution->host.world : owned->world,
        .backends = wf_backends,
        .run_skill = wf_run_skill,
        .http = owned->app->http,
        .observer = observer ? *observer : (struct wf_observer){0},
        .progress = owned->progress,
        .tracer = &wf_otel_tracer,
        .secrets = owned->secrets,
        .origins = owned->origins,
        .stop = execution->stops->stop,
        .abort = execution->stops->abort,
    };
    struct wf_list_builder untrusted = {.arena = arena};
    for (size_t i = 0; !wf_get_bool(settings, "trusted", false) && i < wf_count(record->inputs);
         i++)
        wf_list_add(&untrusted, wf_string_n(arena, record->inputs->members[i].key));
    execution->state.may_read_anew =
        wf_get_int(settings, "edited_in", -1) == execution->run.past.epoch;
    execution->notifier.scope = &execution->scope;
    execution->scope = (struct wf_scope){
        .caller = wf_caller_of_run(&execution->run, arena, owned->mode),
        .runners = step_runners,
        .state = &execution->state,
        .notifier = &execution->notifier,
        .inputs = owned->inputs,
        .untrusted_inputs = wf_list_done(&untrusted),
    };
}

static void drop_step_events(void *context, const struct wf_event *event) {
    const struct wf_observer *observer = context;
    if (observer->notify && event->type != WF_EVENT_STEP_FINISHED && event->type != WF_EVENT_ITEMS)
        observer->notify(observer->context, event);
}

/* The replay settles each doubt, and records the `undo` of each effect that it finds. */
static enum wf_outcome roll_back(struct execution *execution, struct wf_result *result) {
    struct wf_observer observer = execution->run.observer;
    struct wf_scope replay = execution->scope;
    replay.caller.mode = &wf_mode_rollback;
    execution->run.observer = (struct wf_observer){drop_step_events, &observer};
    const enum wf_outcome outcome = wf_run_workflow(&replay, replay.caller.workflow, result);
    execution->run.observer = observer;
    *result = (struct wf_result){0};
    if (outcome == WF_WAITING || wf_run_stopping(&execution->run))
        return outcome == WF_WAITING ? WF_WAITING : WF_STOPPED;
    return wf_run_undos(&execution->scope, result);
}

static enum wf_outcome run(struct execution *execution, struct wf_result *result) {
    struct wf_scope scope = execution->scope;
    const struct wf_workflow *workflow = scope.caller.workflow;
    struct wf_error err;
    if (!wf_gate_admit_inputs(&scope.caller, &workflow->inputs, scope.inputs,
                              scope.untrusted_inputs, &err) &&
        execution->purpose == GO_ON)
        return wf_caller_fail(&scope.caller, &err, result);
    if (execution->purpose == ROLL_BACK)
        return roll_back(execution, result);
    if (execution->purpose == CANCEL && scope.caller.mode->does_work)
        scope.caller.mode = &wf_mode_cancel;
    const bool does_work = scope.caller.mode->does_work;
    if (does_work && execution->run.world->connect && !execution->run.world->connect(&scope.caller))
        return WF_STOPPED;
    const enum wf_outcome outcome = wf_run_workflow(&scope, workflow, result);
    const char *out = wf_get_text(execution->owned->record.settings, "out");
    if (outcome != WF_DONE || !out || !does_work)
        return outcome;
    result->output = wf_deliver(&scope.caller, result->output, out, &err);
    return result->output ? WF_DONE : wf_caller_fail(&scope.caller, &err, result);
}

/* A run that is stopped meanwhile comes back to this. */
static enum wf_outcome tell_people(struct execution *execution, enum wf_outcome outcome,
                                   const struct wf_result *result) {
    const struct wf_scope *scope = &execution->scope;
    if (!scope->caller.workflow->notification_count)
        return outcome;
    if (outcome == WF_WAITING)
        wf_notify_of_requests(scope);
    else if (execution->purpose == GO_ON &&
             (outcome == WF_FAILED || (outcome == WF_DONE && result->partial)))
        wf_notify_of_ending(scope, outcome == WF_FAILED ? WF_RUN_FAILED : WF_RUN_PARTIAL,
                            result->error);
    else
        return outcome;
    return wf_run_stopping(&execution->run) ? WF_STOPPED : outcome;
}

static enum wf_outcome run_watched(struct execution *execution, struct wf_result *result) {
    struct wf_watch *watch = execution->owned->app->watch;
    struct wf_watched watched = {execution->owned, execution->stops,
                                 .heeds_cancel = execution->purpose == GO_ON,
                                 .scope = execution->run.world->clock ? NULL : &execution->scope};
    struct wf_memory *memory = wf_memory_open(
        (size_t)wf_get_int(execution->owned->record.settings, "max_memory", DEFAULT_MAX_MEMORY));
    execution->scope.pool =
        wf_pool_new((size_t)wf_get_int(execution->owned->record.settings, "jobs", DEFAULT_JOBS));
    const bool is_watched = wf_watch_add(watch, &watched);
    enum wf_outcome outcome = run(execution, result);
    outcome = tell_people(execution, outcome, result);
    wf_mcp_hang_up(execution->owned->mcp);
    if (is_watched)
        wf_watch_remove(watch, &watched);
    wf_pool_free(execution->scope.pool);
    wf_memory_close(memory);
    return outcome;
}

static enum wf_run_status status_of(const struct execution *execution, enum wf_outcome outcome,
                                    const struct wf_result *result) {
    if (outcome == WF_WAITING)
        return WF_RUN_WAITING;
    if (outcome == WF_STOPPED && wf_run_stopping(&execution->run))
        return WF_RUN_INTERRUPTED;
    if (execution->purpose == CANCEL || (execution->purpose == ROLL_BACK && outcome == WF_DONE))
        return WF_RUN_CANCELLED;
    if (outcome == WF_DONE)
        return result->partial ? WF_RUN_PARTIAL : WF_RUN_SUCCEEDED;
    return outcome == WF_FAILED ? WF_RUN_FAILED : WF_RUN_INTERRUPTED;
}

/* A run can end without coming back to a call in doubt: by a cancel, or by an edit. */
static void warn_of_doubts(const struct wf_caller *caller) {
    struct wf_effects effects;
    wf_effects_up_to(caller, INT64_MAX, &effects);
    for (size_t i = effects.count; i-- > 0;)
        if (!effects.items[i].is_certain)
            wf_caller_say(caller, WF_EVENT_WARNING,
                          "step %s: %s may or may not have had its effect", effects.items[i].step,
                          effects.items[i].tool);
}

/* Returns the run's error. */
static const struct wf_value *warn_of_short_replay(const struct wf_caller *caller) {
    struct wf_error err;
    wf_error_set(&err, WF_ERR_CANCELLED,
                 "the replay of the run passed its --max-memory, so the `finally` steps that "
                 "needed the rest of it did not run");
    wf_error_hint(&err, "`wfrun show %s` lists those that ran", caller->run->about.name);
    wf_caller_say(caller, WF_EVENT_WARNING, "%s", err.message);
    return wf_error_to_value(caller->arena, &err);
}

/* `*again` when the run is not over: it was told to cancel, or a person has decided meanwhile. */
static bool conclude(struct execution *execution, enum wf_outcome outcome,
                     const struct wf_result *result, bool *again, struct wf_error *err) {
    struct wf_owned_run *owned = execution->owned;
    struct wf_run_record *record = &owned->record;
    const struct wf_caller *caller = &execution->scope.caller;
    record->status = status_of(execution, outcome, result);
    record->outputs =
        outcome == WF_DONE && record->status != WF_RUN_CANCELLED ? result->output : NULL;
    const struct wf_value *error =
        outcome == WF_DONE || outcome == WF_FAILED ? result->error : NULL;
    if (execution->purpose == CANCEL && wf_memory_is_refusal(error) &&
        !wf_memory_is_refusal(record->error))
        error = warn_of_short_replay(caller);
    record->error = owned->cancel_error ? owned->cancel_error : error;
    if (!owned->mode->keeps_history) {
        record->status = WF_RUN_SUCCEEDED;
        return true;
    }
    if (execution->purpose == GO_ON && record->status != WF_RUN_SUCCEEDED &&
        !atomic_load(&owned->interrupts) && wf_journal_is_cancelling(owned->journal, record->id)) {
        *again = record->cancelling = true;
        return true;
    }
    if (execution->purpose == ROLL_BACK)
        record->rollback =
            wf_run_status_names[outcome == WF_DONE ? WF_RUN_SUCCEEDED : record->status];
    if (record->status == WF_RUN_SUCCEEDED)
        record->state = execution->state.to_save;
    else if (execution->purpose == ROLL_BACK && outcome == WF_DONE)
        record->state = wf_state_to_restore(&execution->scope);
    if (owned->resumed &&
        (record->status == WF_RUN_SUCCEEDED || record->status == WF_RUN_CANCELLED))
        warn_of_doubts(caller);
    /* One that has been given its turn goes on at once, and its watchers must stay. */
    if (record->status != WF_RUN_WAITING || !wf_journal_is_woken(owned->journal, record->id))
        wf_caller_emit(
            caller, WF_EVENT_RUN_FINISHED,
            WF_OBJECT_OF(caller->arena,
                         {"status", wf_string(caller->arena, wf_run_status_names[record->status])},
                         {"error", record->error}));
    /* One that came to its end waits for nothing, whatever a step asked before it was passed by. */
    const struct wf_value *awaited = record->status == WF_RUN_INTERRUPTED ? NULL
                                     : outcome == WF_DONE
                                         ? wf_empty_list()
                                         : wf_run_awaited(caller->run, caller->arena, 0);
    owned->awaited = record->status == WF_RUN_WAITING ? wf_json(&owned->arena, awaited) : NULL;
    return wf_journal_end_run(owned->journal, record, awaited, again, err);
}

static void announce(struct wf_owned_run *owned, const struct wf_caller *caller) {
    wf_caller_emit(caller, WF_EVENT_RUN_STARTED,
                   WF_OBJECT_OF(caller->arena,
                                {"workflow", wf_string(caller->arena, owned->record.workflow)},
                                {"resumed", wf_bool(owned->resumed)},
                                {"rollback", owned->record.rollback ? wf_bool(true) : NULL},
                                {"cancelling", owned->record.cancelling ? wf_bool(true) : NULL}));
    for (size_t i = 0; i < owned->warnings.count; i++)
        wf_caller_emit(caller, WF_EVENT_WARNING, owned->warnings.items[i]);
    owned->warnings = (struct wf_list_builder){.arena = &owned->arena};
}

/* Sets `*lacks`, and ends the execution, if the run may not go on before it has its turn. */
static bool stand_in_line(struct wf_owned_run *owned, bool *lacks, bool *again,
                          struct wf_error *err) {
    struct wf_run_record *record = &owned->record;
    *lacks = false;
    if (!owned->mode->keeps_history || (record->cancelling && !record->rollback) ||
        !(owned->resumed || record->is_behind))
        return true;
    if (!wf_journal_lacks_turn(owned->journal, record->id, lacks, err))
        return false;
    record->is_behind = *lacks;
    if (!*lacks)
        return true;
    record->status = WF_RUN_WAITING;
    record->outputs = record->error = NULL;
    return wf_journal_end_run(owned->journal, record, NULL, again, err);
}

static bool execute(struct wf_owned_run *owned, const struct wf_observer *observer, bool *again,
                    struct wf_error *err) {
    struct wf_run_record *record = &owned->record;
    /* One that was cancelled while it stood in line must not join it again. */
    if (record->is_behind && !record->cancelling && !record->rollback &&
        wf_journal_is_cancelling(owned->journal, record->id)) {
        record->cancelling = true;
        if (!wf_owned_prepare_cancel(owned, true, err))
            return false;
    }
    const bool was_left = owned->resumed || record->status == WF_RUN_WAITING;
    bool lacks_turn;
    if ((was_left && owned->mode->keeps_history &&
         !wf_journal_reopen_run(owned->journal, record, owned->edited, err)) ||
        !stand_in_line(owned, &lacks_turn, again, err))
        return false;
    if (lacks_turn)
        return true;
    struct execution execution = {.owned = owned,
                                  .purpose = record->rollback     ? ROLL_BACK
                                             : record->cancelling ? CANCEL
                                                                  : GO_ON};
    execution.stops = &owned->stops[execution.purpose == CANCEL];
    wire(&execution, observer);
    struct wf_open_span *span =
        wf_trace_begin(owned->mode->keeps_history ? owned->app->exporter : NULL, record);
    execution.scope.caller.span = span;
    const bool converses = execution.purpose == GO_ON && owned->mode->keeps_history &&
                           owned->program->workflow->conversation &&
                           !owned->program->workflow->joins_at_step;
    bool ok =
        wf_run_open(&execution.run, err) &&
        (!converses || wf_journal_begin_message(owned->journal, record->id, owned->inputs, err));
    if (ok) {
        announce(owned, &execution.scope.caller);
        struct wf_result result = {0};
        const enum wf_outcome outcome = run_watched(&execution, &result);
        const struct wf_error *fault = wf_run_fault(&execution.run);
        if (fault)
            *err = *fault;
        ok = !fault && conclude(&execution, outcome, &result, again, err);
    }
    wf_trace_end(span, owned->resumed, ok ? NULL : err);
    record->outputs = record->error = record->state = NULL;
    wf_run_close(&execution.run);
    wf_host_close(&execution.host);
    wf_arena_release(&execution.arena);
    owned->resumed = true;
    owned->edited = false;
    return ok;
}

void wf_owned_tell_of_fault(struct wf_owned_run *owned, const struct wf_value *fault) {
    struct wf_error err;
    if ((!owned->program && !wf_owned_load(owned, false, NULL, &err)) ||
        !owned->program->workflow->notification_count ||
        (!owned->inputs && !wf_preflight_inputs(owned, &err)))
        return;
    struct execution execution = {.owned = owned, .stops = &owned->stops[0]};
    wire(&execution, NULL);
    execution.scope.caller.mode = &wf_mode_live;
    execution.scope.pool = wf_pool_new(1);
    execution.run.progress = (struct wf_progress_hook){0};
    if (wf_run_open(&execution.run, &err))
        wf_notify_of_ending(&execution.scope, WF_RUN_INTERRUPTED, fault);
    wf_pool_free(execution.scope.pool);
    wf_mcp_hang_up(owned->mcp);
    wf_run_close(&execution.run);
    wf_host_close(&execution.host);
    wf_arena_release(&execution.arena);
}

bool wf_owned_execute(struct wf_owned_run *owned, const struct wf_observer *observer,
                      enum wf_run_status *status, struct wf_error *err) {
    bool ok = true;
    for (bool again = !owned->ended; ok && again;) {
        again = false;
        ok = execute(owned, observer, &again, err);
    }
    *status = ok ? owned->record.status : WF_RUN_INTERRUPTED;
    return ok;
}
