#include "harness/gate.h"

#include "harness/attempt.h"
#include "harness/backend.h"
#include "harness/files.h"
#include "harness/places.h"
#include "harness/policy.h"
#include "harness/rate.h"

static bool apply_guard(struct wf_passage *passage, const char *name, const struct wf_value *value,
                        struct wf_error *err) {
    const struct wf_value *source = wf_get(passage->call->guards, name);
    if (!source)
        return true;
    const struct wf_schema *guard =
        wf_schema_load(passage->site->arena, source, WF_SCHEMA_AUTHORED, err);
    if (!guard) {
        err->kind = WF_ERR_GUARD;
        wf_error_prefix(err, "the guard of %s is not a usable schema: ", name);
        return false;
    }
    if (!wf_schema_check(guard, value, name, err))
        return false;
    wf_places_add(passage, name, guard, !wf_list_has_text(passage->call->untrusted_guards, name),
                  value);
    return true;
}

static bool bind_arguments(struct wf_passage *passage, const struct wf_params *params,
                           struct wf_error *err) {
    struct wf_arena *arena = passage->site->arena;
    passage->env_used.arena = arena;
    passage->args = wf_params_bind(arena, params, passage->call->args, "parameter", err);
    if (!passage->args || !wf_places_set_cwd(passage, err))
        return false;
    for (size_t i = 0; i < params->count; i++) {
        const struct wf_param *param = &params->items[i];
        const struct wf_value *value = wf_get(passage->args, param->name);
        if (!value)
            continue;
        /* A foreign schema can close places, and open none. */
        wf_places_add(passage, param->name, param->schema, !param->authored, value);
        if (param->authored)
            wf_places_add(passage, param->name, param->authored, true, value);
        if (!apply_guard(passage, param->name, value, err))
            return false;
    }
    return true;
}

/* A skill makes no call itself, so there is nothing for a person to approve: its guards refuse. */
static bool admit_to_skill(const struct wf_passage *passage, struct wf_error *err) {
    const struct wf_named_place *named = wf_places_off_hosts(passage);
    if (named)
        return WF_FAIL(err, WF_ERR_GUARD, "%s: '%s' is not on one of its `hosts`", named->param,
                       named->place.text.ptr);
    return wf_places_confine(passage, false, err);
}

bool wf_gate_admit_inputs(const struct wf_site *site, const struct wf_params *inputs,
                          const struct wf_value *values, const struct wf_value *untrusted,
                          struct wf_error *err) {
    const struct wf_tool_call call = {.args = values, .untrusted = untrusted};
    struct wf_passage passage = {.site = site, .call = &call};
    return bind_arguments(&passage, inputs, err) && admit_to_skill(&passage, err);
}

bool wf_passage_enter(struct wf_passage *passage, const struct wf_site *site,
                      const struct wf_tool_call *call, struct wf_error *err) {
    const struct wf_toolspec *tool = call->tool;
    *passage = (struct wf_passage){.site = site, .call = call, .tool = tool};
    if (!bind_arguments(passage, &tool->params, err))
        return false;
    if (tool->skill)
        return admit_to_skill(passage, err);
    passage->action = wf_backend_of(tool)->describe(passage, err);
    return passage->action != NULL;
}

bool wf_gate_check(const struct wf_site *site, const struct wf_tool_call *call,
                   struct wf_error *err) {
    struct wf_passage passage;
    return wf_passage_enter(&passage, site, call, err) &&
           (call->tool->skill ||
            wf_places_confine(&passage, call->tool->risk != WF_RISK_READ, err));
}

static void identify(struct wf_passage *passage) {
    struct wf_arena *arena = passage->site->arena;
    const struct wf_toolspec *tool = passage->tool;
    const bool is_effect = tool->risk != WF_RISK_READ;
    passage->fingerprint =
        wf_site_fingerprint(passage->site,
                            WF_LIST_OF(arena, wf_string(arena, tool->backend_digest.hex),
                                       passage->args, wf_object_done(&passage->env_used)),
                            !is_effect && tool->idempotent);
    if (is_effect) {
        const struct wf_digest effect =
            wf_digest_value(WF_LIST_OF(arena, wf_string(arena, tool->name), passage->args));
        passage->effect = wf_strndup(arena, effect.hex, 32);
    }
}

/* Loads the attempts under its key, with none left in doubt. */
static enum wf_outcome recall(struct wf_passage *passage, struct wf_result *result) {
    const struct wf_site *site = passage->site;
    struct wf_attempts *attempts = &passage->attempts;
    struct wf_error err;
    if (!wf_journal_attempts(site->harness->journal, site->arena, site->harness->run, site->key,
                             attempts, &err))
        return wf_site_fail(site, &err, result);
    for (size_t i = 0; i < attempts->count; i++)
        result->attempts += wf_text_equal(attempts->items[i].fingerprint, passage->fingerprint);
    /* Only the last can be in doubt: no attempt follows one that is. */
    struct wf_attempt *last = attempts->count ? &attempts->items[attempts->count - 1] : NULL;
    if (last && last->remote && last->status == WF_CALL_STARTED && !site->harness->dry_run &&
        wf_attempt_rejoin(passage, last) == WF_STOPPED)
        return WF_STOPPED;
    return last && wf_attempt_in_doubt(last) ? wf_attempt_settle(passage, last, result) : WF_DONE;
}

/* WF_UNKNOWN when the journal holds no result that is still good. */
static enum wf_outcome replay(struct wf_passage *passage, struct wf_result *result) {
    const struct wf_site *site = passage->site;
    const struct wf_attempt *success = NULL;
    for (size_t i = passage->attempts.count; i-- > 0;) {
        const struct wf_attempt *attempt = &passage->attempts.items[i];
        const bool same = wf_text_equal(attempt->fingerprint, passage->fingerprint) &&
                          !wf_files_stale(site->harness, attempt);
        if (same && attempt->status == WF_CALL_FAILED &&
            wf_text_equal(attempt->attempt, site->attempt) &&
            (attempt->epoch == site->harness->epoch || site->keep_failures))
            return wf_site_fail_again(site, attempt->error, result);
        /* The world is as the last effect left it, whatever an older one gave. */
        if (attempt->status != WF_CALL_SUCCEEDED || success || passage->earlier_effect)
            continue;
        if (same)
            success = attempt;
        else if (attempt->is_effect && passage->effect)
            passage->earlier_effect = attempt;
    }
    if (!success)
        return WF_UNKNOWN;
    struct wf_error err;
    if (wf_attempt_replay(passage, success, result, &err))
        return WF_DONE;
    if (err.kind != WF_ERR_STATE && !success->is_effect)
        return WF_UNKNOWN;
    const enum wf_outcome outcome = wf_site_fail(site, &err, result);
    result->final = true;
    return outcome;
}

/* An edit can rename or move a step, and new answers can change its item or its turn. Its effect
 * is then found under another key. */
static enum wf_outcome find_moved_effect(struct wf_passage *passage, struct wf_result *result) {
    const struct wf_site *site = passage->site;
    const struct wf_harness *harness = site->harness;
    const struct wf_shift shifts[] = {{"", harness->edited_at}, site->shift};
    struct wf_attempts same = {0};
    struct wf_error err;
    for (size_t i = 0; i < WF_COUNT(shifts) && !same.count; i++)
        if (passage->effect && !passage->earlier_effect && shifts[i].last_call &&
            !wf_journal_same_effect(harness->journal, site->arena, harness->run, passage->effect,
                                    shifts[i].key, shifts[i].last_call, &same, &err))
            return wf_site_fail(site, &err, result);
    if (same.count == 0)
        return WF_DONE;
    const enum wf_outcome outcome =
        wf_attempt_in_doubt(same.items) ? wf_attempt_settle(passage, same.items, result) : WF_DONE;
    if (same.items->status == WF_CALL_SUCCEEDED)
        passage->earlier_effect = same.items;
    return outcome;
}

static enum wf_outcome deny(const struct wf_passage *passage, struct wf_result *result) {
    struct wf_error err;
    wf_error_set(&err, WF_ERR_DENIED, "%s is denied for this run by --deny", passage->tool->name);
    return wf_site_fail(passage->site, &err, result);
}

/* Holds it to its paths and to the policy, as its files are now. An allowance in `*allowed_by`
 * stays; an approval is looked up anew. */
static enum wf_outcome clear(const struct wf_passage *passage, const char **allowed_by,
                             struct wf_result *result) {
    struct wf_error err;
    if (!wf_places_confine(passage, passage->effect != NULL, &err) ||
        !wf_files_consistent(passage, &err))
        return wf_site_fail(passage->site, &err, result);
    return *allowed_by && !wf_starts_with(*allowed_by, "request:")
               ? WF_DONE
               : wf_policy_authorize(passage, allowed_by, result);
}

static enum wf_outcome keep_earlier_effect(const struct wf_passage *passage,
                                           struct wf_result *result) {
    const struct wf_site *site = passage->site;
    struct wf_error err;
    result->decided_by = WF_BY_PERSON;
    result->args = wf_journal_call_args(site->harness->journal, site->arena,
                                        passage->earlier_effect->id, &err);
    return result->args && wf_attempt_replay(passage, passage->earlier_effect, result, &err)
               ? WF_DONE
               : wf_site_fail(site, &err, result);
}

static enum wf_outcome proceed(struct wf_passage *passage, struct wf_result *result) {
    const struct wf_site *site = passage->site;
    struct wf_error err;
    enum wf_outcome outcome = find_moved_effect(passage, result);
    if (outcome != WF_DONE)
        return outcome;
    /* A replay goes on only to see whether a person chose to keep the earlier effect. */
    if (site->replay_only && !passage->earlier_effect)
        return WF_UNKNOWN;
    if (wf_harness_stopping(site->harness))
        return WF_STOPPED;
    if (wf_policy_denies(site->harness->deny, passage->tool))
        return deny(passage, result);
    const char *allowed_by = NULL;
    outcome = clear(passage, &allowed_by, result);
    if (outcome == WF_DONE && passage->tool->rate_calls && !site->replay_only) {
        if (!wf_rate_wait(site, passage->tool, &err))
            return wf_site_fail(site, &err, result);
        wf_places_resolve(passage);
        outcome = clear(passage, &allowed_by, result);
    }
    if (outcome == WF_SKIPPED)
        return keep_earlier_effect(passage, result);
    if (outcome != WF_DONE || site->replay_only)
        return outcome == WF_DONE ? WF_UNKNOWN : outcome;
    if (!wf_wait_open(wf_site_wait(site), &err))
        return wf_site_fail(site, &err, result);
    return wf_attempt_make(passage, allowed_by, result);
}

enum wf_outcome wf_gate_call(const struct wf_site *site, const struct wf_tool_call *call,
                             struct wf_result *result) {
    struct wf_passage passage;
    struct wf_error err;
    if (!wf_passage_enter(&passage, site, call, &err)) {
        if (err.kind == WF_ERR_GUARD)
            wf_error_prefix(&err, "%s was not called: ", call->tool->name);
        return wf_site_fail(site, &err, result);
    }
    result->args = passage.args;
    if (call->tool->skill) {
        struct wf_tool_call bound = *call;
        bound.args = passage.args;
        return wf_policy_denies(site->harness->deny, call->tool)
                   ? deny(&passage, result)
                   : site->harness->run_skill(site, &bound, result);
    }
    identify(&passage);
    enum wf_outcome outcome = recall(&passage, result);
    if (outcome != WF_DONE)
        return outcome;
    outcome = replay(&passage, result);
    return outcome == WF_UNKNOWN ? proceed(&passage, result) : outcome;
}
