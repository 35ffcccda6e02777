#include "run/state.h"

#include "gate/history.h"
#include "gate/note.h"
#include "gate/secrets.h"
#include "journal/saved.h"
#include "run/lacks.h"
#include "run/unsaved.h"

enum { LARGEST_STATE_BYTES = 16 << 20 };

static const struct wf_value *contents_of(struct wf_arena *arena, const struct wf_value *source) {
    const struct wf_value *values = wf_get(source, "values"), *trusted = wf_get(source, "trusted");
    return WF_OBJECT_OF(arena, {"values", values ? values : wf_empty_object()},
                        {"trusted", trusted ? trusted : wf_empty_list()});
}

/* What expressions read as `state`. */
static const struct wf_value *values_of(const struct wf_caller *caller,
                                        const struct wf_value *contents) {
    const struct wf_params *params = &caller->workflow->state->params;
    const struct wf_noticer noticer = wf_caller_noticer(caller);
    struct wf_object_builder values = {.arena = caller->arena};
    for (size_t i = 0; i < params->count; i++) {
        const struct wf_param *param = &params->items[i];
        const struct wf_value *value = wf_get(wf_get(contents, "values"), param->name);
        wf_object_put(&values, param->name, wf_or_null(value ? value : param->default_value));
    }
    return wf_notice_args(&noticer, params, wf_object_done(&values), NULL);
}

static enum wf_outcome bind(struct wf_scope *scope, struct wf_result *result) {
    const struct wf_caller *caller = &scope->caller;
    const struct wf_params *params = &caller->workflow->state->params;
    const struct wf_value *read = scope->state->read;
    struct wf_list_builder trusted = {.arena = caller->arena};
    struct wf_error err;
    for (size_t i = 0; i < params->count; i++) {
        const struct wf_param *param = &params->items[i];
        const struct wf_value *value = wf_get(wf_get(read, "values"), param->name);
        if (value && caller->mode->does_work && !wf_state_admits(param, value, &err)) {
            wf_error_prefix(&err, "what was saved no longer fits its schema: ");
            wf_error_hint(&err,
                          "give it a new value with `wfrun state set FILE %s=VALUE`, or its "
                          "default with `wfrun state reset FILE %s`",
                          param->name, param->name);
            err.kind = WF_ERR_INPUT;
            err.loc = param->loc;
            wf_mask_error(caller, &err);
            return wf_caller_fail(caller, &err, result);
        }
        if (!value || wf_list_has_text(wf_get(read, "trusted"), param->name))
            wf_list_add(&trusted, wf_string(caller->arena, param->name));
    }
    struct wf_local *local = WF_NEW(caller->arena, struct wf_local);
    *local = (struct wf_local){.outer = scope->locals,
                               .name = "state",
                               .value = values_of(caller, read),
                               .trusted = trusted.count == params->count,
                               .trusted_members = wf_list_done(&trusted)};
    scope->locals = local;
    return WF_DONE;
}

static enum wf_outcome refuse_stale(const struct wf_caller *caller, const struct wf_saved *saved,
                                    struct wf_result *result) {
    const char *own = caller->run->about.name;
    struct wf_error err;
    wf_error_set(&err, WF_ERR_CONFLICT, "%s%s has changed the state since run %s read it",
                 saved->run ? "run " : "", saved->run ? saved->run : "a person or a rollback", own);
    wf_error_hint(&err,
                  "its work may be done by now: end it with `wfrun cancel %s`, or go on from the "
                  "state as it is with `wfrun resume %s --edited`",
                  own, own);
    return wf_caller_fail(caller, &err, result);
}

enum wf_outcome wf_read_state(struct wf_scope *scope, struct wf_result *result) {
    const struct wf_caller *caller = &scope->caller;
    const struct wf_run *run = caller->run;
    const struct wf_workflow *workflow = caller->workflow;
    struct wf_arena *arena = caller->arena;
    struct wf_run_state *state = scope->state;
    struct wf_note pin, left;
    struct wf_saved saved;
    struct wf_error err;
    if (wf_note_find(caller, WF_NOTE_STATE, NULL, &pin) != WF_DONE ||
        wf_note_find(caller, WF_NOTE_SAVED, NULL, &left) != WF_DONE)
        return WF_STOPPED;
    if (!wf_journal_saved(run->journal, arena, run->about.tenant, workflow->name, true, &saved,
                          &err))
        return wf_caller_halt(caller, &err);
    if (run->about.is_triggered && workflow->state->save.count && !wf_find_unsaved(scope, &err))
        return wf_caller_halt(caller, &err);
    const struct wf_value *current =
        wf_recover_secrets(arena, wf_run_secrets(run), saved.contents, saved.shown);
    const bool is_pinned = wf_text_equal(wf_get_text(pin.value, "workflow"), workflow->name);
    state->has_saved = is_pinned && left.value;
    state->is_stale = is_pinned && !wf_text_equal(saved.run, run->about.name) &&
                      (state->has_saved || saved.version != wf_get_int(pin.value, "version", 0));
    const bool is_outdated = state->is_stale && !state->has_saved;
    const bool reads_anew = !is_pinned || (is_outdated && state->may_read_anew);
    if (is_outdated && !reads_anew && workflow->state->save.count && caller->mode->does_work)
        return refuse_stale(caller, &saved, result);
    state->is_stale &= !reads_anew;
    state->read = contents_of(arena, reads_anew ? current : pin.value);
    const enum wf_outcome outcome = bind(scope, result);
    /* A new call of an old run must keep within what the runs since have left of a limit. */
    if (outcome == WF_DONE)
        wf_run_history_set_state(run, state->is_stale ? values_of(caller, current)
                                                      : scope->locals->value);
    if (outcome != WF_DONE || !reads_anew)
        return outcome;
    const struct wf_value *note =
        wf_with(arena, state->read, "version", wf_int(arena, saved.version));
    note = wf_with(arena, note, "saves", wf_bool(workflow->state->save.count > 0));
    return wf_note_put(caller, &pin,
                       wf_with(arena, note, "workflow", wf_string(arena, workflow->name)));
}

enum wf_outcome wf_plan_save(const struct wf_scope *scope, struct wf_result *result) {
    const struct wf_caller *caller = &scope->caller;
    const struct wf_state_spec *spec = caller->workflow->state;
    struct wf_arena *arena = caller->arena;
    struct wf_run_state *state = scope->state;
    if (!spec->save.count || result->partial)
        return WF_DONE;
    if (state->is_stale) {
        if (!caller->run->past.rolling_back)
            wf_caller_say(caller, WF_EVENT_WARNING,
                          "the state has moved on since this run, so it saves nothing");
        return WF_DONE;
    }
    struct wf_result found = {0};
    const enum wf_outcome outcome = wf_eval_outputs(scope, &spec->save, &found);
    if (outcome != WF_DONE) {
        *result = found;
        return outcome;
    }
    const struct wf_noticer noticer = wf_caller_noticer(caller);
    const struct wf_value *values = wf_notice_args(&noticer, &spec->params, found.output, NULL);
    const struct wf_value *contents = state->read;
    struct wf_error err;
    for (size_t i = 0; i < spec->save.count; i++) {
        const struct wf_binding *entry = &spec->save.items[i];
        const struct wf_value *value = wf_get(values, entry->name);
        /* A step that was skipped has found nothing new. */
        if (wf_list_has_text(found.lacking, entry->name))
            continue;
        contents =
            wf_state_with(arena, contents, entry->name, value, wf_trusts(scope, entry->value));
        if (!wf_state_admits(wf_params_find(&spec->params, entry->name), value, &err)) {
            err.kind = WF_ERR_OUTPUT;
            wf_error_prefix(&err, "nothing was saved: ");
            wf_error_hint(&err,
                          "to keep the old value where there is no new one, add `?\? state.%s`",
                          entry->name);
        } else if (contents->depth >= WF_MAX_DEPTH ||
                   !wf_value_fits(contents, LARGEST_STATE_BYTES)) {
            wf_error_set(&err, WF_ERR_LIMIT,
                         "the state would pass the limit of 16 MiB or 128 levels");
            wf_error_hint(&err, "keep bulk data in files, and save their paths");
        } else {
            continue;
        }
        err.loc = entry->value->loc;
        wf_mask_error(caller, &err);
        *result = (struct wf_result){0};
        return wf_caller_fail(caller, &err, result);
    }
    state->to_save = contents;
    return WF_DONE;
}

const struct wf_value *wf_state_to_restore(const struct wf_scope *scope) {
    const struct wf_run_state *state = scope->state;
    if (state->has_saved && state->is_stale)
        wf_caller_say(&scope->caller, WF_EVENT_WARNING,
                      "the state has moved on since this run, and stays as it is");
    return state->has_saved && !state->is_stale ? state->read : NULL;
}
