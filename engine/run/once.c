#include "run/once.h"

#include "gate/note.h"
#include "gate/secrets.h"
#include "journal/once.h"
#include "lang/kinds/once.h"

enum { LONGEST_KEY_SHOWN = 80 };

struct claimant {
    const struct wf_scope *scope;
    const struct wf_step *step;
    wf_step_runner *tries;
    struct wf_once_claim claim;
    /* {output, lacking?} of its own, with {from, step} if another's; or {error, epoch}. */
    struct wf_note note;
};

static void name_step(struct claimant *own) {
    const struct wf_caller *caller = &own->scope->caller;
    const struct wf_once_steps all = wf_once_steps_of(caller->arena, caller->workflow);
    const struct wf_once_step *found = all.items;
    while (found->step->once != own->step->once)
        found++;
    own->claim.subject =
        caller->workflow == caller->run->program->workflow
            ? found->subject
            : wf_format(caller->arena, "%s/%s", caller->workflow->name, found->subject);
    own->claim.place = found->place;
    own->claim.peers = wf_once_peers(caller->arena, all, found);
}

static enum wf_outcome give_noted(const struct claimant *own, struct wf_result *result) {
    const char *from = wf_get_text(own->note.value, "from");
    struct wf_scope scope = *own->scope;
    /* Its own calls are replayed while they hold, for the sake of their rows and their `undo`. */
    if (!from) {
        scope.caller.mode = wf_mode_replaying(scope.caller.mode);
        const enum wf_outcome outcome = own->tries(&scope, own->step, result);
        if (outcome == WF_DONE || outcome == WF_STOPPED)
            return outcome;
        scope = *own->scope;
    }
    scope.shared_output = wf_get(own->note.value, "output");
    const enum wf_outcome outcome = own->tries(&scope, own->step, result);
    if (outcome == WF_DONE)
        result->lacking = wf_get(own->note.value, "lacking");
    if (outcome == WF_DONE && from)
        result->summary = wf_format(scope.caller.arena, "done by run %s: %s", from,
                                    wf_result_summary(scope.caller.arena, result));
    return outcome;
}

static const char *shown_key(const struct claimant *own) {
    const struct wf_caller *caller = &own->scope->caller;
    return wf_text_clip(caller->arena, wf_mask_text(caller, wf_str_of(own->claim.key)).ptr,
                        LONGEST_KEY_SHOWN);
}

static enum wf_outcome take_output(struct claimant *own, const struct wf_once *once,
                                   struct wf_result *result) {
    const struct wf_caller *caller = &own->scope->caller;
    struct wf_arena *arena = caller->arena;
    if (caller->mode->does_work && !wf_text_equal(once->place, own->claim.place))
        wf_caller_say(
            caller, WF_EVENT_WARNING,
            "%s was not called: step %s, which this one has replaced, used the `once` key '%s'",
            own->claim.subject, once->place, shown_key(own));
    const struct wf_value *output =
        wf_recover_secrets(arena, wf_run_secrets(caller->run), once->output, once->shown);
    const enum wf_outcome outcome =
        wf_note_put(caller, &own->note,
                    WF_OBJECT_OF(arena, {"output", output}, {"lacking", once->lacking},
                                 {"from", once->is_own ? NULL : wf_string(arena, once->run)},
                                 {"step", wf_string(arena, caller->step)}));
    wf_caller_mark_work(caller);
    return outcome == WF_DONE ? give_noted(own, result) : outcome;
}

static enum wf_outcome refuse(struct claimant *own, const struct wf_once *once,
                              struct wf_result *result) {
    static const char *const fates[WF_ONCE_STATUS_COUNT] = {
        [WF_ONCE_FAILED] = "failed",
        [WF_ONCE_DOUBT] = "may or may not have had its effect",
        [WF_ONCE_PARTIAL] = "had only some of its effects",
        [WF_ONCE_UNDONE] = "was rolled back"};
    const struct wf_caller *caller = &own->scope->caller;
    struct wf_error err;
    wf_error_set(&err, WF_ERR_CONFLICT,
                 "%s is not called again for the key '%s': in run %s it %s%s%s", own->claim.subject,
                 shown_key(own), once->run, fates[once->status], once->error ? ": " : "",
                 once->error ? once->error : "");
    if (once->status == WF_ONCE_FAILED)
        wf_error_hint(&err, "to try it again, resume this run or that one");
    else if (once->status == WF_ONCE_UNDONE)
        wf_error_hint(&err,
                      "to allow it again: `wfrun once forget FILE KEY`; then resume this run");
    else
        wf_error_hint(
            &err,
            "settle it with `wfrun resume %s`, or with `wfrun once done|forget FILE KEY`; "
            "then resume this run",
            once->run);
    wf_caller_fail(caller, &err, result);
    result->final = true;
    wf_caller_mark_work(caller);
    const enum wf_outcome outcome =
        wf_note_put(caller, &own->note,
                    WF_OBJECT_OF(caller->arena, {"error", result->error},
                                 {"epoch", wf_int(caller->arena, own->claim.epoch)}));
    return outcome == WF_DONE ? WF_FAILED : outcome;
}

static enum wf_outcome make(struct claimant *own, const struct wf_once *once,
                            struct wf_result *result) {
    const struct wf_caller *caller = &own->scope->caller;
    const enum wf_outcome outcome = own->tries(own->scope, own->step, result);
    if (!caller->mode->keeps_history || outcome == WF_STOPPED || outcome == WF_UNKNOWN)
        return outcome;
    const struct wf_value *output = outcome == WF_DONE && !result->partial ? result->output : NULL;
    struct wf_error err;
    if (!wf_journal_settle_once(caller->run->journal, caller->run->id, once->id, output,
                                result->lacking, outcome != WF_WAITING, &err))
        return wf_caller_halt(caller, &err);
    return output ? wf_note_put(caller, &own->note,
                                WF_OBJECT_OF(caller->arena, {"output", output},
                                             {"lacking", result->lacking}))
                  : outcome;
}

static enum wf_outcome find_key(struct claimant *own, struct wf_result *result) {
    const struct wf_caller *caller = &own->scope->caller;
    const struct wf_value *value = NULL;
    struct wf_error err;
    const enum wf_outcome outcome = wf_eval(own->scope, own->step->once, &value, result);
    if (outcome != WF_DONE)
        return outcome;
    own->claim.key = wf_key_text(caller->arena, value, "the key of `once`", &err);
    err.loc = own->step->once->loc;
    return own->claim.key ? WF_DONE : wf_caller_fail(caller, &err, result);
}

enum wf_outcome wf_run_claimed(const struct wf_scope *scope, const struct wf_step *step,
                               wf_step_runner *tries, struct wf_result *result) {
    const struct wf_caller *caller = &scope->caller;
    const struct wf_run *run = caller->run;
    struct wf_arena *arena = caller->arena;
    struct claimant own = {scope, step, tries,
                           .claim = {.run = run->id,
                                     .epoch = run->past.epoch,
                                     .tenant = run->about.tenant,
                                     .workflow = run->program->workflow->name,
                                     .run_name = run->about.name,
                                     .within = caller->key,
                                     .step = caller->step}};
    name_step(&own);
    *result = (struct wf_result){0};
    enum wf_outcome outcome = find_key(&own, result);
    if (outcome == WF_DONE)
        outcome = wf_note_find(
            caller, WF_NOTE_ONCE,
            WF_LIST_OF(arena, wf_string(arena, own.claim.subject), wf_string(arena, own.claim.key)),
            &own.note);
    if (outcome != WF_DONE)
        return outcome;
    const struct wf_value *refusal = wf_get(own.note.value, "error");
    if (own.note.value && !refusal)
        return give_noted(&own, result);
    if (refusal &&
        (wf_get_int(own.note.value, "epoch", 0) == run->past.epoch || caller->keep_failures)) {
        outcome = wf_caller_fail_again(caller, refusal, result);
        result->final = true;
        return outcome;
    }
    /* Whoever resumes a run that was refused for a failure asks for another try. */
    own.claim.may_retry = refusal != NULL;
    own.claim.only_looks = !caller->mode->does_work;
    struct wf_once once;
    struct wf_error err;
    if (!wf_journal_claim_once(run->journal, arena, &own.claim, &once, &err))
        return wf_caller_halt(caller, &err);
    if (once.status == WF_ONCE_DONE && !caller->mode->winds_down)
        return take_output(&own, &once, result);
    if (once.is_own && once.status == WF_ONCE_OPEN)
        return make(&own, &once, result);
    if (own.claim.only_looks)
        return tries(scope, step, result);
    return once.status == WF_ONCE_OPEN ? WF_WAITING : refuse(&own, &once, result);
}
