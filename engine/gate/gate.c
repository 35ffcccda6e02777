#include "gate/gate.h"

#include "backend/backend.h"
#include "gate/attempt.h"
#include "gate/files.h"
#include "gate/places.h"
#include "gate/policy.h"
#include "gate/rate.h"

static bool apply_guard(struct wf_bound_call *bound, const char *name, const struct wf_value *value,
                        struct wf_error *err) {
    const struct wf_value *source = wf_get(bound->call->guards, name);
    if (!source)
        return true;
    const struct wf_schema *guard =
        wf_schema_load(bound->caller->arena, source, WF_SCHEMA_AUTHORED, err);
    if (!guard) {
        err->kind = WF_ERR_GUARD;
        wf_error_prefix(err, "the guard of %s is not a usable schema: ", name);
        return false;
    }
    if (!wf_schema_check(guard, value, name, err))
        return false;
    wf_places_add(bound, name, guard, !wf_list_has_text(bound->call->untrusted_guards, name),
                  value);
    return true;
}

static bool bind_arguments(struct wf_bound_call *bound, const struct wf_params *params,
                           struct wf_error *err) {
    struct wf_arena *arena = bound->caller->arena;
    bound->env_used.arena = arena;
    bound->args = wf_params_bind(arena, params, bound->call->args, "parameter", err);
    if (!bound->args || !wf_places_set_cwd(bound, err))
        return false;
    for (size_t i = 0; i < params->count; i++) {
        const struct wf_param *param = &params->items[i];
        const struct wf_value *value = wf_get(bound->args, param->name);
        if (!value)
            continue;
        /* A foreign schema can close places, and open none. */
        wf_places_add(bound, param->name, param->schema, !param->authored, value);
        if (param->authored)
            wf_places_add(bound, param->name, param->authored, true, value);
        if (!apply_guard(bound, param->name, value, err))
            return false;
    }
    return true;
}

/* A skill makes no call itself, so there is nothing for a person to approve: its guards refuse. */
static bool admit_to_skill(const struct wf_bound_call *bound, struct wf_error *err) {
    const struct wf_named_place *named = wf_places_off_hosts(bound);
    if (named)
        return WF_FAIL(err, WF_ERR_GUARD, "%s: '%s' is not on one of its `hosts`", named->param,
                       named->place.text.ptr);
    return wf_places_confine(bound, false, err);
}

bool wf_gate_admit_inputs(const struct wf_caller *caller, const struct wf_params *inputs,
                          const struct wf_value *values, const struct wf_value *untrusted,
                          struct wf_error *err) {
    const struct wf_tool_call call = {.args = values, .untrusted = untrusted};
    struct wf_bound_call bound = {.caller = caller, .call = &call};
    return bind_arguments(&bound, inputs, err) && admit_to_skill(&bound, err);
}

bool wf_bind_call(struct wf_bound_call *bound, const struct wf_caller *caller,
                  const struct wf_tool_call *call, struct wf_error *err) {
    const struct wf_toolspec *tool = call->tool;
    *bound = (struct wf_bound_call){.caller = caller, .call = call, .tool = tool};
    if (!bind_arguments(bound, &tool->params, err))
        return false;
    if (tool->skill)
        return admit_to_skill(bound, err);
    bound->action = wf_backend_of(tool)->describe(bound, err);
    return bound->action != NULL;
}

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
    bound->fingerprint =
        wf_caller_fingerprint(bound->caller,
                              WF_LIST_OF(arena, wf_string(arena, tool->backend_digest.hex),
                                         bound->args, wf_object_done(&bound->env_used)),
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
    if (!wf_journal_attempts(caller->harness->journal, caller->arena, caller->harness->run,
                             caller->key, attempts, &err))
        return wf_caller_fail(caller, &err, result);
    for (size_t i = 0; i < attempts->count; i++)
        result->attempts += wf_text_equal(attempts->items[i].fingerprint, bound->fingerprint);
    /* Only the last can be in doubt: no attempt follows one that is. */
    struct wf_attempt *last = attempts->count ? &attempts->items[attempts->count - 1] : NULL;
    if (last && last->remote && last->status == WF_CALL_STARTED && !caller->harness->dry_run &&
        wf_attempt_rejoin(bound, last) == WF_STOPPED)
        return WF_STOPPED;
    return last && wf_attempt_in_doubt(last) ? wf_attempt_settle(bound, last, result) : WF_DONE;
}

/* WF_UNKNOWN when the journal holds no result that is still good. */
static enum wf_outcome replay(struct wf_bound_call *bound, struct wf_result *result) {
    const struct wf_caller *caller = bound->caller;
    const struct wf_attempt *success = NULL;
    for (size_t i = bound->attempts.count; i-- > 0;) {
        const struct wf_attempt *attempt = &bound->attempts.items[i];
        const bool same = wf_text_equal(attempt->fingerprint, bound->fingerprint) &&
                          !wf_files_stale(caller->harness, attempt);
        if (same && attempt->status == WF_CALL_FAILED &&
            wf_text_equal(attempt->attempt, caller->attempt) &&
            (attempt->epoch == caller->harness->epoch || caller->keep_failures))
            return wf_caller_fail_again(caller, attempt->error, result);
        /* The world is as the last effect left it, whatever an older one gave. */
        if (attempt->status != WF_CALL_SUCCEEDED || success || bound->earlier_effect)
            continue;
        if (same)
            success = attempt;
        else if (attempt->is_effect && bound->effect)
            bound->earlier_effect = attempt;
    }
    if (!success)
        return WF_UNKNOWN;
    struct wf_error err;
    if (wf_attempt_replay(bound, success, result, &err))
        return WF_DONE;
    if (err.kind != WF_ERR_STATE && !success->is_effect)
        return WF_UNKNOWN;
    const enum wf_outcome outcome = wf_caller_fail(caller, &err, result);
    result->final = true;
    return outcome;
}

/* An edit can rename or move a step, and new answers can change its item or its turn. Its effect
 * is then found under another key. */
static enum wf_outcome find_moved_effect(struct wf_bound_call *bound, struct wf_result *result) {
    const struct wf_caller *caller = bound->caller;
    const struct wf_harness *harness = caller->harness;
    const struct wf_shift shifts[] = {{"", harness->edited_at}, caller->shift};
    struct wf_attempts same = {0};
    struct wf_error err;
    for (size_t i = 0; i < WF_COUNT(shifts) && !same.count; i++)
        if (bound->effect && !bound->earlier_effect && shifts[i].last_call &&
            !wf_journal_same_effect(harness->journal, caller->arena, harness->run, bound->effect,
                                    shifts[i].key, shifts[i].last_call, &same, &err))
            return wf_caller_fail(caller, &err, result);
    if (same.count == 0)
        return WF_DONE;
    const enum wf_outcome outcome =
        wf_attempt_in_doubt(same.items) ? wf_attempt_settle(bound, same.items, result) : WF_DONE;
    if (same.items->status == WF_CALL_SUCCEEDED)
        bound->earlier_effect = same.items;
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
    if (!wf_places_confine(bound, bound->effect != NULL, &err) || !wf_files_consistent(bound, &err))
        return wf_caller_fail(bound->caller, &err, result);
    return *allowed_by && !wf_starts_with(*allowed_by, "request:")
               ? WF_DONE
               : wf_policy_authorize(bound, allowed_by, result);
}

static enum wf_outcome keep_earlier_effect(const struct wf_bound_call *bound,
                                           struct wf_result *result) {
    const struct wf_caller *caller = bound->caller;
    struct wf_error err;
    result->decided_by = WF_BY_PERSON;
    result->args = wf_journal_call_args(caller->harness->journal, caller->arena,
                                        bound->earlier_effect->id, &err);
    return result->args && wf_attempt_replay(bound, bound->earlier_effect, result, &err)
               ? WF_DONE
               : wf_caller_fail(caller, &err, result);
}

static enum wf_outcome proceed(struct wf_bound_call *bound, struct wf_result *result) {
    const struct wf_caller *caller = bound->caller;
    struct wf_error err;
    enum wf_outcome outcome = find_moved_effect(bound, result);
    if (outcome != WF_DONE)
        return outcome;
    /* A replay goes on only to see whether a person chose to keep the earlier effect. */
    if (caller->replay_only && !bound->earlier_effect)
        return WF_UNKNOWN;
    if (wf_harness_stopping(caller->harness))
        return WF_STOPPED;
    if (wf_policy_denies(caller->harness->deny, bound->tool))
        return deny(bound, result);
    const char *allowed_by = NULL;
    outcome = clear(bound, &allowed_by, result);
    if (outcome == WF_DONE && bound->tool->rate_calls && !caller->replay_only) {
        if (!wf_rate_wait(caller, bound->tool, &err))
            return wf_caller_fail(caller, &err, result);
        wf_places_resolve(bound);
        outcome = clear(bound, &allowed_by, result);
    }
    if (outcome == WF_SKIPPED)
        return keep_earlier_effect(bound, result);
    if (outcome != WF_DONE || caller->replay_only)
        return outcome == WF_DONE ? WF_UNKNOWN : outcome;
    if (!wf_wait_open(wf_caller_wait(caller), &err))
        return wf_caller_fail(caller, &err, result);
    return wf_attempt_make(bound, allowed_by, result);
}

enum wf_outcome wf_gate_call(const struct wf_caller *caller, const struct wf_tool_call *call,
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
        return wf_policy_denies(caller->harness->deny, call->tool)
                   ? deny(&bound, result)
                   : caller->harness->run_skill(caller, &to_skill, result);
    }
    identify(&bound);
    enum wf_outcome outcome = recall(&bound, result);
    if (outcome != WF_DONE)
        return outcome;
    outcome = replay(&bound, result);
    return outcome == WF_UNKNOWN ? proceed(&bound, result) : outcome;
}
