/* Ending a run for good. Its `finally` steps need a replay of all that went before them; a run
 * that cannot have one still ends, and its error says what was left out. */
#include "app/runs/owned.h"
#include "journal/calls.h"
#include "journal/queue.h"

static bool has_finally(const struct wf_program *program) {
    for (size_t i = 0; i < program->tool_count; i++)
        if (program->tools[i]->skill && program->tools[i]->skill->finally)
            return true;
    return program->workflow->finally != NULL;
}

/* Executing a program without steps replays nothing, and ends the run as any other cancel does.
 * `why` is NULL when nothing is lost by that. */
static bool skip_replay(struct wf_owned_run *owned, const char *why) {
    static const struct wf_block no_steps;
    static const struct wf_workflow workflow = {.name = "", .body = &no_steps};
    static const struct wf_program program = {.workflow = &workflow};
    owned->program = &program;
    owned->inputs = wf_empty_object();
    /* A replay would have met the same failure of a step. */
    owned->cancel_error = wf_get(owned->record.error, "step") ? owned->record.error : NULL;
    if (!why)
        return true;
    struct wf_error err;
    wf_error_set(&err, WF_ERR_CANCELLED, "the run's `finally` steps did not run: %s", why);
    wf_error_hint(&err, "do by hand whatever they would have done");
    owned->cancel_error = wf_error_to_value(&owned->arena, &err);
    wf_owned_warn(owned, err.hint, "%s", err.message);
    return true;
}

bool wf_owned_prepare_cancel(struct wf_owned_run *owned, bool with_finally, struct wf_error *err) {
    struct wf_run_record *record = &owned->record;
    record->rollback = NULL;
    if (!wf_journal_set_crashes(owned->journal, record->id, record->crashes + 1, err))
        return false;
    if (!wf_owned_load(owned, false, NULL, err))
        return skip_replay(owned, "the workflow that it started with no longer compiles");
    const bool needs_replay = has_finally(owned->program);
    bool lacks_turn;
    int64_t last_call;
    if (!wf_journal_lacks_turn(owned->journal, record->id, &lacks_turn, err) ||
        (lacks_turn && !wf_journal_last_call(owned->journal, record->id, WF_RUN_KEY, WF_CALLS_ALL,
                                             &last_call, err)))
        return false;
    /* It has not begun, or has ended and had its `finally`; unless it was taken up again. */
    if (lacks_turn)
        return skip_replay(owned, needs_replay && last_call && record->is_behind
                                      ? "it was waiting for its turn"
                                      : NULL);
    if (record->crashes >= WF_CRASHES_TO_SET_ASIDE || !with_finally)
        return skip_replay(owned, !needs_replay ? NULL
                                  : record->crashes
                                      ? "the process that last executed it crashed or was killed"
                                      : "it was cancelled with --no-finally");
    /* Only a replay finds the calls that workers still have. */
    if (!needs_replay && !owned->program->has_queues)
        return skip_replay(owned, NULL);
    if (!wf_owned_open_secrets(owned, err)) {
        wf_journal_set_crashes(owned->journal, record->id, record->crashes, &(struct wf_error){0});
        return false;
    }
    if (!wf_preflight_inputs(owned, err))
        return skip_replay(owned, needs_replay ? wf_format(&owned->arena,
                                                           "its inputs are no longer valid: %s",
                                                           err->message)
                                               : NULL);
    /* A cancel is for good, so a `finally` that lacked its secrets would get no second try. */
    if (wf_owned_migrate(owned, false, err) &&
        (!needs_replay || wf_preflight_environment(owned, false, err)))
        return true;
    wf_journal_set_crashes(owned->journal, record->id, record->crashes, &(struct wf_error){0});
    return false;
}

static bool cancel(struct wf_owned_run *owned, const struct wf_cancel_request *request,
                   enum wf_run_status *status, struct wf_error *err) {
    struct wf_run_record *record = &owned->record;
    const char *name = request->run;
    struct wf_journal *journal =
        wf_app_find_run(owned->app, &owned->arena, request->tenant, name, record, err);
    if (!journal)
        return false;
    if (request->spares_rollback && record->rollback)
        return WF_FAIL(err, WF_ERR_CONFLICT, "run %s is being rolled back", name);
    if (request->skip_finally && !record->cancelling && wf_run_owner(journal, record->id)) {
        wf_error_set(err, WF_ERR_CONFLICT,
                     "run %s is still running, and its process would run its `finally`", name);
        wf_error_hint(err, "stop that process first, or leave out --no-finally");
        return false;
    }
    if (!wf_journal_request_cancel(journal, record->id, err))
        return false;
    *status = WF_RUN_RUNNING;
    if (!wf_owned_take_over(owned, request->tenant, name, err))
        return err->kind == WF_ERR_CONFLICT;
    if (record->status == WF_RUN_SUCCEEDED) {
        wf_error_set(err, WF_ERR_CONFLICT, "run %s has succeeded already", name);
        wf_error_hint(err, "to undo its effects: wfrun rollback %s", name);
        return false;
    }
    owned->ended = record->status == WF_RUN_CANCELLED;
    bool ok = (owned->ended || wf_owned_prepare_cancel(owned, !request->skip_finally, err)) &&
              wf_owned_execute(owned, request->observer, status, err);
    while (ok && request->sleeps && wf_owned_wakes_soon(owned) && wf_owned_sleep(owned))
        ok = wf_owned_execute(owned, request->observer, status, err);
    return ok;
}

bool wf_app_cancel(struct wf_app *app, const struct wf_cancel_request *request,
                   enum wf_run_status *status, struct wf_error *err) {
    struct wf_owned_run *owned = wf_owned_new(app, err);
    if (request->watch)
        request->watch(owned);
    const bool ok = owned && cancel(owned, request, status, err);
    if (request->watch)
        request->watch(NULL);
    wf_owned_close(owned);
    return ok;
}
