/* Looking at runs. */
#include "app/runs/turns.h"
#include "app/state.h"
#include "base/clock.h"
#include "journal/calls.h"
#include "journal/history.h"
#include "journal/queue.h"
#include "journal/requests.h"
#include "journal/saved.h"

/* No state yet is no runs. */
static const struct wf_value *none_if_absent(const struct wf_error *err) {
    return err->kind == WF_ERR_NOT_FOUND ? wf_empty_list() : NULL;
}

typedef struct wf_journal *run_finder(struct wf_app *app, struct wf_arena *arena,
                                      const char *tenant, const char *name,
                                      struct wf_run_record *run, struct wf_error *err);

/* Watchers ask several times a second, and a run's inputs and outputs may be large. */
static struct wf_journal *glance(struct wf_app *app, struct wf_arena *arena, const char *tenant,
                                 const char *name, struct wf_run_record *run,
                                 struct wf_error *err) {
    struct wf_journal *journal = wf_app_journal(app, false, err);
    return journal && wf_journal_glance(journal, tenant, name, run)
               ? journal
               : wf_app_find_run(app, arena, tenant, name, run, err);
}

static struct wf_journal *find_to_report(struct wf_app *app, struct wf_arena *arena,
                                         const char *tenant, const char *name,
                                         struct wf_run_record *run, struct wf_error *err) {
    struct wf_journal *journal = wf_app_journal(app, false, err);
    return journal && wf_journal_find_run_to_report(journal, arena, tenant, name, run, err)
               ? journal
               : wf_app_find_run(app, arena, tenant, name, run, err);
}

/* Finds the run, with the status that people see: one that is stored as running, and that no
 * process owns, is either queued or interrupted. */
static struct wf_journal *look_at(run_finder *find, struct wf_app *app, struct wf_arena *arena,
                                  const char *tenant, const char *name, struct wf_run_record *run,
                                  int64_t *owner, struct wf_error *err) {
    struct wf_journal *journal = find(app, arena, tenant, name, run, err);
    *owner = journal && run->status == WF_RUN_RUNNING ? wf_run_owner(journal, run->id) : 0;
    if (!journal || run->status != WF_RUN_RUNNING || *owner ||
        (run->served && wf_server_is_present(journal)))
        return journal;
    /* Its owner may have ended it and left between those two looks. */
    journal = find(app, arena, tenant, name, run, err);
    if (run->status == WF_RUN_RUNNING && !(journal && run->served && wf_server_is_present(journal)))
        run->status = WF_RUN_INTERRUPTED;
    return journal;
}

bool wf_app_status(struct wf_app *app, const char *tenant, const char *name,
                   enum wf_run_status *status, struct wf_error *err) {
    struct wf_arena scratch = {0};
    struct wf_run_record run = {0};
    int64_t owner;
    const bool found = look_at(glance, app, &scratch, tenant, name, &run, &owner, err) != NULL;
    *status = run.status;
    wf_arena_release(&scratch);
    return found;
}

const struct wf_value *wf_app_report(struct wf_app *app, struct wf_arena *arena, const char *tenant,
                                     const char *name, enum wf_report_depth depth,
                                     struct wf_error *err) {
    struct wf_run_record run;
    int64_t owner;
    struct wf_journal *journal =
        look_at(find_to_report, app, arena, tenant, name, &run, &owner, err);
    if (!journal)
        return NULL;
    const bool running = run.status == WF_RUN_RUNNING;
    if (run.status == WF_RUN_WAITING && !run.served)
        owner = wf_run_owner(journal, run.id); /* a command line that sleeps, or asks */
    const struct wf_value *steps =
        depth == WF_REPORT_NO_STEPS
            ? wf_empty_list()
            : wf_journal_steps(journal, arena, run.id, running ? "running" : "interrupted",
                               depth == WF_REPORT_STEP_OUTPUTS, err);
    const struct wf_value *pending = wf_journal_pending(
        journal, arena,
        (struct wf_pending_query){.tenant = tenant, .run = run.id, .with_waits = true}, err);
    const struct wf_value *usage = wf_journal_usage(journal, arena, run.id, err);
    const struct wf_value *artifacts = wf_journal_artifacts(journal, arena, run.id, err);
    const struct wf_value *warnings = depth == WF_REPORT_NO_STEPS
                                          ? wf_empty_list()
                                          : wf_journal_warnings(journal, arena, run.id, err);
    const struct wf_value *refusals = depth == WF_REPORT_NO_STEPS
                                          ? wf_empty_list()
                                          : wf_journal_refusals(journal, arena, run.id, err);
    const struct wf_value *ahead = run.is_behind || run.status == WF_RUN_WAITING
                                       ? wf_runs_ahead(journal, arena, run.id, err)
                                       : wf_empty_list();
    const struct wf_value *state = depth == WF_REPORT_NO_STEPS
                                       ? wf_empty_object()
                                       : wf_journal_state_of_run(journal, arena, run.id, err);
    if (!state || !ahead || !steps || !warnings || !refusals || !pending || !usage || !artifacts)
        return NULL;
    return WF_OBJECT_OF(
        arena, {"run", wf_string(arena, run.name)}, {"workflow", wf_string(arena, run.workflow)},
        {"status", wf_string(arena, wf_run_status_names[run.status])},
        {"outputs", run.outputs ? run.outputs : wf_empty_object()},
        {"error", wf_or_null(run.error)}, {"steps", steps}, {"warnings", warnings},
        {"refusals", refusals->count ? refusals : NULL}, {"pending", pending}, {"usage", usage},
        {"inputs", run.inputs},
        {"created", wf_string(arena, wf_format_time(arena, run.created_ms))},
        {"updated", wf_string(arena, wf_format_time(arena, run.updated_ms))},
        {"artifacts", artifacts},
        {"queued", (running && !owner) || run.is_behind ? wf_bool(true) : NULL},
        {"behind", ahead->count ? ahead : NULL}, {"state", wf_get(state, "state")},
        {"saved", wf_get(state, "saved")},
        {"served", run.served && wf_server_is_present(journal) ? wf_bool(true) : NULL},
        {"owner", owner ? wf_int(arena, owner) : NULL},
        {"overtaken_by",
         run.status == WF_RUN_SUCCEEDED ? NULL : wf_string(arena, run.overtaken_by)},
        {"trigger", wf_get(run.settings, "trigger")}, {"rollback", wf_string(arena, run.rollback)},
        {"call", wf_get(wf_get(run.definition, "target"), "call")});
}

const struct wf_value *wf_app_runs(struct wf_app *app, struct wf_arena *arena,
                                   const struct wf_run_filter *filter, struct wf_error *err) {
    const int wanted = wf_name_index(filter->status, wf_run_status_names, WF_RUN_STATUS_COUNT);
    if (filter->status && wanted < 0) {
        wf_error_set(err, WF_ERR_INPUT, "'%s' is not the status of a run", filter->status);
        wf_error_hint(err, "use running, succeeded, failed, partial, waiting, interrupted or "
                           "cancelled");
        return NULL;
    }
    struct wf_journal *journal = wf_app_journal(app, false, err);
    if (!journal)
        return none_if_absent(err);
    struct wf_run_record before = {0};
    if (filter->before &&
        !wf_app_find_run(app, arena, filter->tenant, filter->before, &before, err))
        return NULL;
    /* Only its lock tells a running run from one whose process died. */
    const bool by_lock = wanted == WF_RUN_RUNNING || wanted == WF_RUN_INTERRUPTED;
    const struct wf_value *running = wf_string(arena, wf_run_status_names[WF_RUN_RUNNING]);
    const struct wf_run_query query = {
        .tenant = filter->tenant,
        .statuses = filter->status ? WF_LIST_OF(arena, wf_string(arena, filter->status),
                                                by_lock ? running : NULL)
                                   : NULL,
        .workflow = filter->workflow,
        .before_id = before.id,
        .since_ms = filter->since_ms,
        .until_ms = filter->until_ms,
        .search = filter->search,
        .with_detail = filter->with_detail,
        .limit = filter->limit > 0 && !by_lock ? filter->limit : -1};
    const struct wf_value *rows = wf_journal_list_runs(journal, arena, &query, err);
    const bool has_server = wf_server_is_present(journal);
    struct wf_list_builder runs = {.arena = arena};
    for (size_t i = 0;
         i < wf_count(rows) && (filter->limit <= 0 || runs.count < (size_t)filter->limit); i++) {
        const struct wf_value *row = wf_at(rows, i);
        const struct wf_value *is_queued = wf_get_int(row, "behind", 0) ? wf_bool(true) : NULL;
        row = wf_with(arena, wf_with(arena, row, "behind", NULL), "queued", is_queued);
        if (wf_value_equal(wf_get(row, "status"), running) &&
            !wf_run_owner(journal, wf_get_int(row, "id", 0)))
            row = has_server && wf_get_int(row, "served", 0)
                      ? wf_with(arena, row, "queued", wf_bool(true))
                      : wf_with(arena, row, "status",
                                wf_string(arena, wf_run_status_names[WF_RUN_INTERRUPTED]));
        if (!filter->status || wf_text_equal(wf_get_text(row, "status"), filter->status))
            wf_list_add(&runs, wf_with(arena, wf_with(arena, row, "id", NULL), "served", NULL));
    }
    return rows ? wf_list_done(&runs) : NULL;
}

const struct wf_value *wf_app_requests(struct wf_app *app, struct wf_arena *arena,
                                       const struct wf_request_filter *filter,
                                       struct wf_error *err) {
    struct wf_run_record run = {0};
    struct wf_journal *journal =
        filter->run ? wf_app_find_run(app, arena, filter->tenant, filter->run, &run, err)
                    : wf_app_journal(app, false, err);
    if (!journal)
        return filter->run ? NULL : none_if_absent(err);
    const struct wf_pending_query query = {.tenant = filter->tenant,
                                           .run = run.id,
                                           .tool = filter->tool,
                                           .after = filter->after,
                                           .limit = filter->limit};
    return wf_journal_pending(journal, arena, query, err);
}

const struct wf_value *wf_app_events(struct wf_app *app, struct wf_arena *arena, const char *tenant,
                                     const char *name, int64_t after_seq, int64_t limit,
                                     struct wf_error *err) {
    struct wf_run_record run;
    struct wf_journal *journal = glance(app, arena, tenant, name, &run, err);
    return journal ? wf_journal_events(journal, arena, run.id, after_seq, limit, err) : NULL;
}

const struct wf_value *wf_app_log(struct wf_app *app, struct wf_arena *arena,
                                  const struct wf_call_filter *filter, struct wf_error *err) {
    struct wf_run_record run;
    struct wf_journal *journal = glance(app, arena, filter->tenant, filter->run, &run, err);
    return journal ? wf_journal_step_events(journal, arena, run.id, filter->step, filter->after,
                                            filter->limit, err)
                   : NULL;
}

const struct wf_value *wf_app_calls(struct wf_app *app, struct wf_arena *arena,
                                    const struct wf_call_filter *filter, bool *has_more,
                                    struct wf_error *err) {
    struct wf_run_record run;
    struct wf_journal *journal =
        wf_app_find_run(app, arena, filter->tenant, filter->run, &run, err);
    const struct wf_call_query query = {filter->step, filter->after, filter->limit, true};
    return journal ? wf_journal_list_calls(journal, arena, run.id, query, has_more, err) : NULL;
}
