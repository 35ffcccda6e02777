#include "gate/gate.h"

#include "gate/approval.h"
#include "gate/attempt.h"
#include "gate/code.h"
#include "gate/copied_mask.h"
#include "gate/earlier.h"
#include "gate/files.h"
#include "gate/history.h"
#include "gate/pages.h"
#include "gate/places.h"
#include "gate/policy.h"
#include "gate/rate.h"
#include "gate/rules.h"
#include "gate/secrets.h"
#include "gate/world.h"

#include <assert.h>

bool wf_gate_check(const struct wf_caller *caller, const struct wf_tool_call *call,
                   struct wf_error *err) {
    struct wf_bound_call bound;
    return wf_bind_call(&bound, caller, call, err) &&
           (call->tool->skill || wf_places_confine(&bound, call->tool->risk != WF_RISK_READ, err));
}

static void identify(struct wf_bound_call *bound) {
    struct wf_arena *arena = bound->caller->arena;
    const struct wf_toolspec *tool = bound->tool;
    const bool is_effect = tool->risk != WF_RISK_READ;
    bound->fingerprint = wf_caller_fingerprint(
        bound->caller,
        WF_LIST_OF(arena, wf_string(arena, tool->backend_digest.hex), bound->args,
                   wf_object_done(&bound->env_used), bound->call->cursor),
        !is_effect && tool->idempotent);
    if (is_effect) {
        const struct wf_digest effect =
            wf_digest_value(WF_LIST_OF(arena, wf_string(arena, tool->name), bound->args));
        bound->effect = wf_strndup(arena, effect.hex, 32);
    }
}

/* Loads the attempts under its key, with none left in doubt. */
static enum wf_outcome recall(struct wf_bound_call *bound, struct wf_result *result) {
    const struct wf_caller *caller = bound->caller;
    struct wf_attempts *attempts = &bound->attempts;
    struct wf_error err;
    if (!wf_journal_attempts(caller->run->journal, caller->arena, caller->run->id, caller->key,
                             attempts, &err))
        return wf_caller_fail(caller, &err, result);
    for (size_t i = 0; i < attempts->count; i++)
        result->attempts += wf_text_equal(attempts->items[i].fingerprint, bound->fingerprint);
    /* No attempt follows one that is in doubt. */
    for (size_t i = 0; i + 1 < attempts->count; i++)
        assert(!wf_attempt_in_doubt(&attempts->items[i]));
    struct wf_attempt *last = attempts->count ? &attempts->items[attempts->count - 1] : NULL;
    if (last && last->remote && last->status == WF_CALL_STARTED && caller->mode->keeps_history &&
        wf_attempt_rejoin(bound, last) == WF_STOPPED)
        return WF_STOPPED;
    return last && wf_attempt_in_doubt(last) ? wf_attempt_settle(bound, last, result) : WF_DONE;
}

/* WF_UNKNOWN when the journal holds no result that is still good. */
static enum wf_outcome replay(const struct wf_bound_call *bound, struct wf_result *result) {
    const struct wf_caller *caller = bound->caller;
    const struct wf_attempt *success = NULL;
    bool is_overtaken = false;
    for (size_t i = bound->attempts.count; i-- > 0;) {
        const struct wf_attempt *attempt = &bound->attempts.items[i];
        const bool same = wf_text_equal(attempt->fingerprint, bound->fingerprint) &&
                          !wf_files_stale(caller->run, attempt);
        if (same && attempt->status == WF_CALL_FAILED &&
            wf_text_equal(attempt->attempt, caller->tries.attempt) &&
            (attempt->epoch == caller->run->past.epoch || caller->keep_failures))
            return wf_caller_fail_again(caller, attempt->error, result);
        /* The world is as the last effect left it, whatever an older one gave. */
        if (attempt->status != WF_CALL_SUCCEEDED || success || is_overtaken)
            continue;
        if (same ||
            (caller->earlier.model_chooses && wf_text_equal(attempt->effect, bound->effect)))
            success = attempt;
        else
            is_overtaken = attempt->effect && bound->effect;
    }
    if (!success)
        return WF_UNKNOWN;
    if (success->effect)
        wf_earlier_keep(caller->run, success->id);
    struct wf_error err;
    if (wf_attempt_replay(bound, success, result, &err))
        return WF_DONE;
    if (err.kind != WF_ERR_STATE && !success->effect)
        return WF_UNKNOWN;
    const enum wf_outcome outcome = wf_caller_fail(caller, &err, result);
    result->final = true;
    return outcome;
}

static enum wf_outcome deny(const struct wf_bound_call *bound, struct wf_result *result) {
    struct wf_error err;
    wf_error_set(&err, WF_ERR_DENIED, "%s is denied for this run by --deny", bound->tool->name);
    return wf_caller_fail(bound->caller, &err, result);
}

/* Holds it to its paths and to the policy, as its files are now. An allowance in `*allowed_by`
 * stays; an approval is looked up anew. */
static enum wf_outcome clear(const struct wf_bound_call *bound, const char **allowed_by,
                             struct wf_result *result) {
    struct wf_error err;
    if (!wf_places_confine(bound, bound->effect != NULL, &err) ||
        !wf_files_consistent(bound, &err) || !wf_has_no_copied_mask(bound, &err))
        return wf_caller_fail(bound->caller, &err, result);
    return *allowed_by && !wf_starts_with(*allowed_by, "request:") && !wf_code_at_stake(bound)
               ? WF_DONE
               : wf_policy_authorize(bound, allowed_by, result);
}

static enum wf_outcome keep_earlier_effect(const struct wf_bound_call *bound,
                                           struct wf_result *result) {
    const struct wf_caller *caller = bound->caller;
    struct wf_error err;
    if (wf_earlier_note_kept(bound) != WF_DONE)
        return WF_STOPPED;
    result->args =
        wf_journal_call_args(caller->run->journal, caller->arena, bound->earlier_effect->id, &err);
    if (!bound->keeps_earlier) {
        result->decided_by = WF_BY_PERSON;
        result->replaced = true;
    }
    if (!result->args || !wf_attempt_replay(bound, bound->earlier_effect, result, &err))
        return wf_caller_fail(caller, &err, result);
    if (bound->unsaved_run)
        result->call = 0; /* its `undo` stays with that run */
    return bound->keeps_earlier ? wf_earlier_note_inherited(bound, result->output) : WF_DONE;
}

/* Nobody would settle its doubt, and no run is refused for a secret that only it needs. */
static bool can_look_up(const struct wf_bound_call *bound, struct wf_error *err) {
    const struct wf_caller *caller = bound->caller;
    const struct wf_world *world = caller->run->world;
    const struct wf_value *secrets = wf_tool_secrets(caller->arena, bound->tool);
    bool ok = bound->tool->idempotent;
    for (size_t i = 0; !caller->queue && i < secrets->count; i++)
        ok &= !secrets->members[i].value->boolean ||
              world->variable(world, secrets->members[i].key.ptr);
    return ok || WF_FAIL(err, WF_ERR_DENIED, "%s cannot serve as a lookup", bound->tool->name);
}

static wf_gate_pass pass;

static enum wf_outcome proceed(struct wf_bound_call *bound, struct wf_result *result) {
    const struct wf_caller *caller = bound->caller;
    const bool does_work = caller->mode->does_work;
    struct wf_error err;
    enum wf_outcome outcome =
        bound->effect && !caller->is_notice ? wf_earlier_compare(bound, result) : WF_SKIPPED;
    if (outcome != WF_SKIPPED)
        return outcome;
    outcome = wf_rules_consult(bound, result);
    if (outcome != WF_DONE)
        return outcome;
    /* A replay goes on only to see whether a person chose to keep the earlier effect. */
    if (!does_work && !bound->earlier_effect)
        return WF_UNKNOWN;
    if (wf_run_stopping(caller->run))
        return WF_STOPPED;
    if (wf_policy_denies(caller->run->given.deny, bound->tool))
        return deny(bound, result);
    if (caller->is_lookup && !can_look_up(bound, &err))
        return wf_caller_fail(caller, &err, result);
    const char *allowed_by = bound->call->cursor ? "risk" : NULL; /* see pages.h */
    outcome = clear(bound, &allowed_by, result);
    if (outcome == WF_DONE && bound->tool->rate_calls && does_work) {
        outcome = wf_rate_wait(caller, bound->tool, result);
        if (outcome != WF_DONE)
            return outcome;
        wf_places_resolve(bound);
        outcome = clear(bound, &allowed_by, result);
    }
    if (outcome == WF_SKIPPED)
        return keep_earlier_effect(bound, result);
    if (outcome != WF_DONE || !does_work)
        return outcome == WF_DONE ? WF_UNKNOWN : outcome;
    if (!wf_wait_open(wf_caller_wait(caller), &err))
        return wf_caller_fail(caller, &err, result);
    outcome = wf_rules_make(bound, allowed_by, result);
    return outcome == WF_SKIPPED ? pass(caller, bound->call, result) : outcome;
}

static enum wf_outcome pass(const struct wf_caller *caller, const struct wf_tool_call *call,
                            struct wf_result *result) {
    struct wf_bound_call bound;
    struct wf_error err;
    if (!wf_bind_call(&bound, caller, call, &err)) {
        if (err.kind == WF_ERR_GUARD)
            wf_error_prefix(&err, "%s was not called: ", call->tool->name);
        return wf_caller_fail(caller, &err, result);
    }
    result->args = bound.args;
    if (call->tool->skill) {
        struct wf_tool_call to_skill = *call;
        to_skill.args = bound.args;
        return wf_policy_denies(caller->run->given.deny, call->tool)
                   ? deny(&bound, result)
                   : caller->run->run_skill(caller, &to_skill, result);
    }
    identify(&bound);
    enum wf_outcome outcome = recall(&bound, result);
    if (outcome != WF_DONE)
        return outcome;
    outcome = replay(&bound, result);
    return outcome == WF_UNKNOWN ? proceed(&bound, result) : outcome;
}

enum wf_outcome wf_gate_call(const struct wf_caller *caller, const struct wf_tool_call *call,
                             struct wf_result *result) {
    const enum wf_outcome outcome = wf_call_as_edited(pass, caller, call, result);
    wf_run_history_leave_pages(caller);
    return outcome;
}
