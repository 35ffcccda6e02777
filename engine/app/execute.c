/* Wires the layers together for one execution of a run, and records how it ended. */
#include "agent/agent.h"
#include "agent/plan.h"
#include "app/live.h"
#include "app/trace.h"
#include "base/file.h"
#include "harness/remote.h"
#include "harness/stand_in.h"
#include "journal/calls.h"
#include "run/step.h"
#include "run/undo.h"
#include "run/workflow.h"

enum { DEFAULT_JOBS = 8, WATCH_INTERVAL_MS = 100 };

static wf_step_runner *const step_runners[WF_STEP_KIND_COUNT] = {
    [WF_STEP_TOOL] = wf_run_tool,   [WF_STEP_SET] = wf_run_set,   [WF_STEP_GROUP] = wf_run_group,
    [WF_STEP_LLM] = wf_run_llm,     [WF_STEP_ASK] = wf_run_ask,   [WF_STEP_ROUTE] = wf_run_route,
    [WF_STEP_AGENT] = wf_run_agent, [WF_STEP_PLAN] = wf_run_plan,
};

enum purpose { GO_ON, CANCEL, ROLL_BACK };

struct execution {
    struct wf_live *live;
    enum purpose purpose;
    const struct wf_brakes *brakes;
    struct wf_cancel *finished;
    struct wf_arena arena;
    struct wf_harness harness;
    struct wf_scope scope;
    atomic_bool worked;
};

/* Tends the journal, notices `wfrun cancel`, and ends the effects that outstay their grace. */
static void *watch(void *argument) {
    const struct execution *execution = argument;
    const struct wf_live *live = execution->live;
    const struct wf_wait until_finished = {execution->finished, 0};
    while (!wf_cancel_raised(execution->brakes->stop)) {
        if (!wf_sleep(until_finished, WATCH_INTERVAL_MS))
            return NULL;
        wf_journal_tend(live->journal);
        if (execution->purpose == GO_ON &&
            wf_journal_is_cancelling(live->journal, execution->harness.run))
            wf_cancel_raise(execution->brakes->stop);
    }
    if (wf_sleep(until_finished, atomic_load(&live->interrupts) ? live->grace_ms : WF_GRACE_MS))
        wf_cancel_raise(execution->brakes->abort);
    return NULL;
}

static void wire(struct execution *execution, const struct wf_observer *observer) {
    const struct wf_live *live = execution->live;
    const struct wf_run_record *record = &live->record;
    const struct wf_value *settings = record->settings;
    struct wf_arena *arena = &execution->arena;
    const char *workdir = wf_get_text(settings, "workdir");
    execution->harness = (struct wf_harness){
        .journal = live->journal,
        .keepers = live->app->keepers,
        .http = live->app->http,
        .mcp = live->mcp,
        .observer = observer ? *observer : (struct wf_observer){0},
        .tracer = &wf_otel_tracer,
        .run_skill = wf_run_skill,
        .stand_in = live->stand_in,
        .program = live->program,
        .run = record->id,
        .name = record->name,
        .uuid = record->uuid,
        .tenant = record->tenant,
        .created_ms = live->stand_in ? live->stand_in->started_ms : record->created_ms,
        .workdir = workdir,
        .artifacts =
            wf_path_join(arena, wf_run_folder(live->journal, arena, record->id), "artifacts"),
        .helpers = live->app->helpers,
        .own_files = wf_own_files(arena, record->definition, live->program, workdir),
        .calls_lock = live->lock.calls_fd,
        .allow = wf_get(settings, "allow"),
        .deny = wf_get(settings, "deny"),
        .model = wf_live_model(live),
        .env = wf_get(settings, "env"),
        .inputs = live->inputs,
        .epoch = wf_get_int(settings, "epoch", 0),
        .resumed = live->resumed,
        .dry_run = live->dry_run,
        .rolling_back = execution->purpose == ROLL_BACK,
        .edited_at = wf_get_int(settings, "edited_at", 0),
        .redos = wf_get(settings, "redos"),
        .stale_files = wf_get(settings, "stale_files"),
        .changed_files = live->changed_files,
        .stop = execution->brakes->stop,
        .abort = execution->brakes->abort,
    };
    struct wf_list_builder untrusted = {.arena = arena};
    for (size_t i = 0; !wf_get_bool(settings, "trusted", false) && i < wf_count(record->inputs);
         i++)
        wf_list_add(&untrusted, wf_string_n(arena, record->inputs->members[i].key));
    execution->scope = (struct wf_scope){
        .site = {.harness = &execution->harness,
                 .arena = arena,
                 .workflow = live->program->workflow,
                 .key = "",
                 .step = "",
                 .attempt = "",
                 .salt = "",
                 .replay_only = live->dry_run,
                 .worked = &execution->worked},
        .runners = step_runners,
        .inputs = live->inputs,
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
    struct wf_observer observer = execution->harness.observer;
    struct wf_scope replay = execution->scope;
    replay.site.replay_only = replay.site.settle_doubts = true;
    execution->harness.observer = (struct wf_observer){drop_step_events, &observer};
    const enum wf_outcome outcome = wf_run_workflow(&replay, replay.site.workflow, result);
    execution->harness.observer = observer;
    *result = (struct wf_result){0};
    if (outcome == WF_WAITING || wf_harness_stopping(&execution->harness))
        return outcome == WF_WAITING ? WF_WAITING : WF_STOPPED;
    return wf_run_undos(&execution->scope, result);
}

static enum wf_outcome run(struct execution *execution, struct wf_result *result) {
    struct wf_scope scope = execution->scope;
    const struct wf_workflow *workflow = scope.site.workflow;
    struct wf_error err;
    if (!wf_gate_admit_inputs(&scope.site, &workflow->inputs, scope.inputs, scope.untrusted_inputs,
                              &err) &&
        execution->purpose == GO_ON)
        return wf_site_fail(&scope.site, &err, result);
    if (execution->purpose == ROLL_BACK)
        return roll_back(execution, result);
    if (execution->purpose == CANCEL && !scope.site.replay_only)
        scope.site.replay_only = scope.winding_down = true;
    if (scope.site.harness->program->has_queues && !scope.site.replay_only &&
        !scope.site.harness->stand_in && wf_remote_connect(&scope.site) != WF_DONE)
        return WF_STOPPED;
    const enum wf_outcome outcome = wf_run_workflow(&scope, workflow, result);
    const char *out = wf_get_text(execution->live->record.settings, "out");
    if (outcome != WF_DONE || !out || scope.site.replay_only)
        return outcome;
    result->output =
        wf_deliver(scope.site.arena, result->output, execution->harness.artifacts, out, &err);
    return result->output ? WF_DONE : wf_site_fail(&scope.site, &err, result);
}

static enum wf_outcome run_watched(struct execution *execution, struct wf_result *result) {
    pthread_t watcher;
    execution->finished = wf_cancel_new();
    const bool watched = execution->finished && wf_thread_start(&watcher, watch, execution);
    execution->scope.crew =
        wf_crew_new((size_t)wf_get_int(execution->live->record.settings, "jobs", DEFAULT_JOBS));
    const enum wf_outcome outcome = run(execution, result);
    wf_crew_free(execution->scope.crew);
    wf_mcp_hang_up(execution->live->mcp);
    if (watched) {
        wf_cancel_raise(execution->finished);
        pthread_join(watcher, NULL);
    }
    wf_cancel_free(execution->finished);
    return outcome;
}

static enum wf_run_status status_of(const struct execution *execution, enum wf_outcome outcome,
                                    const struct wf_result *result) {
    if (outcome == WF_WAITING)
        return WF_RUN_WAITING;
    if (outcome == WF_STOPPED && wf_harness_stopping(&execution->harness))
        return WF_RUN_INTERRUPTED;
    if (execution->purpose == CANCEL || (execution->purpose == ROLL_BACK && outcome == WF_DONE))
        return WF_RUN_CANCELLED;
    if (outcome == WF_DONE)
        return result->partial ? WF_RUN_PARTIAL : WF_RUN_SUCCEEDED;
    return outcome == WF_FAILED ? WF_RUN_FAILED : WF_RUN_INTERRUPTED;
}

/* A run can end without coming back to a call in doubt: by a cancel, or by an edit. */
static void warn_of_doubts(const struct wf_site *site) {
    struct wf_error ignored;
    const struct wf_value *doubts =
        wf_journal_effects(site->harness->journal, site->arena, site->harness->run, true, &ignored);
    for (size_t i = 0; i < wf_count(doubts); i++)
        wf_site_say(site, WF_EVENT_WARNING, "step %s: %s may or may not have had its effect",
                    wf_get_text(wf_at(doubts, i), "step"), wf_get_text(wf_at(doubts, i), "tool"));
}

/* `*again` when the run is not over: it was told to cancel, or a person has decided meanwhile. */
static bool conclude(struct execution *execution, enum wf_outcome outcome,
                     const struct wf_result *result, bool *again, struct wf_error *err) {
    struct wf_live *live = execution->live;
    struct wf_run_record *record = &live->record;
    const struct wf_site *site = &execution->scope.site;
    record->status = status_of(execution, outcome, result);
    record->outputs =
        outcome == WF_DONE && record->status != WF_RUN_CANCELLED ? result->output : NULL;
    record->error = outcome == WF_DONE || outcome == WF_FAILED ? result->error : NULL;
    if (live->dry_run) {
        record->status = WF_RUN_SUCCEEDED;
        return true;
    }
    if (execution->purpose == GO_ON && record->status != WF_RUN_SUCCEEDED &&
        !atomic_load(&live->interrupts) && wf_journal_is_cancelling(live->journal, record->id)) {
        *again = record->cancelling = true;
        return true;
    }
    if (execution->purpose == ROLL_BACK)
        record->rollback =
            wf_run_status_names[outcome == WF_DONE ? WF_RUN_SUCCEEDED : record->status];
    if (live->resumed && (record->status == WF_RUN_SUCCEEDED || record->status == WF_RUN_CANCELLED))
        warn_of_doubts(site);
    wf_site_emit(
        site, WF_EVENT_RUN_FINISHED,
        WF_OBJECT_OF(site->arena,
                     {"status", wf_string(site->arena, wf_run_status_names[record->status])},
                     {"error", record->error}));
    const struct wf_value *awaited = record->status == WF_RUN_INTERRUPTED
                                         ? NULL
                                         : wf_harness_awaited(site->harness, site->arena);
    return wf_journal_end_run(live->journal, record, awaited, again, err);
}

static void announce(struct wf_live *live, const struct wf_site *site) {
    wf_site_emit(site, WF_EVENT_RUN_STARTED,
                 WF_OBJECT_OF(site->arena,
                              {"workflow", wf_string(site->arena, live->record.workflow)},
                              {"resumed", wf_bool(live->resumed)},
                              {"rollback", live->record.rollback ? wf_bool(true) : NULL},
                              {"cancelling", live->record.cancelling ? wf_bool(true) : NULL}));
    for (size_t i = 0; i < live->warnings.count; i++)
        wf_site_emit(site, WF_EVENT_WARNING, live->warnings.items[i]);
    live->warnings = (struct wf_list_builder){.arena = &live->arena};
}

static bool execute(struct wf_live *live, const struct wf_observer *observer, bool *again,
                    struct wf_error *err) {
    struct wf_run_record *record = &live->record;
    if (live->resumed && !live->dry_run &&
        !wf_journal_reopen_run(live->journal, record, live->edited, err))
        return false;
    struct execution execution = {.live = live,
                                  .purpose = record->rollback     ? ROLL_BACK
                                             : record->cancelling ? CANCEL
                                                                  : GO_ON};
    execution.brakes = &live->brakes[execution.purpose == CANCEL];
    wire(&execution, observer);
    struct wf_open_span *span =
        wf_trace_begin(live->dry_run || live->stand_in ? NULL : live->app->exporter, record);
    execution.scope.site.span = span;
    bool ok = wf_harness_open(&execution.harness, err);
    if (ok) {
        announce(live, &execution.scope.site);
        struct wf_result result = {0};
        const enum wf_outcome outcome = run_watched(&execution, &result);
        const struct wf_error *fault = wf_harness_fault(&execution.harness);
        if (fault)
            *err = *fault;
        ok = !fault && conclude(&execution, outcome, &result, again, err);
    }
    wf_trace_end(span, live->resumed, ok ? NULL : err);
    record->outputs = record->error = NULL;
    wf_harness_close(&execution.harness);
    wf_arena_release(&execution.arena);
    live->resumed = true;
    live->edited = false;
    return ok;
}

bool wf_live_execute(struct wf_live *live, const struct wf_observer *observer,
                     enum wf_run_status *status, struct wf_error *err) {
    bool ok = true;
    for (bool again = !live->ended; ok && again;) {
        again = false;
        ok = execute(live, observer, &again, err);
    }
    *status = ok ? live->record.status : WF_RUN_INTERRUPTED;
    return ok;
}
