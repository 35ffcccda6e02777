#include "gate/policy.h"

#include "base/json.h"
#include "gate/approval.h"
#include "gate/code.h"
#include "gate/files.h"
#include "gate/places.h"
#include "gate/request.h"
#include "gate/rules.h"
#include "gate/shared.h"
#include "gate/spelling.h"
#include "journal/twins.h"

enum { SHOWN_ARGUMENT_BYTES = 500 };

/* `--allow NAME` opens the network only to a `read` tool whose author named no hosts. */
static bool opens_network(const struct wf_bound_call *bound) {
    return bound->tool->risk == WF_RISK_READ &&
           wf_list_has_text(bound->caller->run->given.allow, bound->tool->name);
}

static bool may_reach(const struct wf_bound_call *bound, const char *param, const char *url) {
    const enum wf_reach reach = wf_places_reach(bound, param, url);
    return reach == WF_REACH_ALLOWED || (reach == WF_REACH_UNGUARDED && opens_network(bound));
}

/* The first URL among the arguments that needs a person's word, or NULL. */
static const char *foreign_url(const struct wf_bound_call *bound) {
    const struct wf_named_place *outside = wf_places_off_hosts(bound);
    if (outside)
        return outside->place.text.ptr;
    const char *param = bound->tool->url_param;
    const char *url = param ? wf_get_text(bound->args, param) : NULL;
    if (url && !may_reach(bound, param, url))
        return url;
    return opens_network(bound) ? NULL : wf_places_unguarded_url(bound);
}

/* Uses up one of the rule's `max_calls`, unless this call did before: in an earlier attempt, or
 * before it was parked. */
static bool take_allowance(const struct wf_bound_call *bound, const struct wf_allow *rule,
                           const char *label, bool *taken, struct wf_error *err) {
    *taken = rule->max_calls < 0;
    for (size_t i = 0; i < bound->attempts.count; i++)
        *taken |= wf_text_equal(bound->attempts.items[i].allowed_by, label) &&
                  wf_text_equal(bound->attempts.items[i].fingerprint, bound->fingerprint);
    if (*taken)
        return true;
    const struct wf_run *run = bound->caller->run;
    struct wf_shared *shared = run->shared;
    const struct wf_str key = {(const char *)&rule, sizeof rule};
    const struct wf_str taker =
        wf_str_of(wf_format(bound->caller->arena, "%s %s %s %s", rule->tool, label,
                            bound->caller->key.text, bound->fingerprint));
    pthread_mutex_lock(&shared->mutex);
    int64_t *has_taken = &wf_map_entry(&shared->allowance_takers, taker)->number;
    const bool counted = wf_map_find(&shared->allowed_calls, key) != NULL;
    int64_t *used = &wf_map_entry(&shared->allowed_calls, key)->number;
    const bool ok =
        counted || wf_journal_count_allowed(run->journal, run->id, rule->tool, label, used, err);
    if (!ok) {
        *used = rule->max_calls;
    } else if (!*has_taken && *used < rule->max_calls) {
        *has_taken = 1;
        ++*used;
    }
    *taken = *has_taken;
    pthread_mutex_unlock(&shared->mutex);
    return ok;
}

struct condition {
    const struct wf_bound_call *bound;
    const struct wf_template *when;
};

/* One that cannot be worked out allows nothing. */
static bool holds(const void *context, const struct wf_value *args) {
    const struct condition *condition = context;
    struct wf_bound_call bound = *condition->bound;
    struct wf_error ignored;
    bound.args = args;
    const struct wf_value *value =
        wf_backend_eval(&(struct wf_backend_env){.bound = &bound}, condition->when, &ignored);
    return wf_is(value, WF_BOOL) && value->boolean;
}

static bool covers(const struct wf_bound_call *bound, const struct wf_allow *rule) {
    const struct condition condition = {bound, rule->when};
    return !rule->when ||
           (holds(&condition, bound->args) && wf_spelling_passes(bound, holds, &condition));
}

/* Sets `*allowed_by` when a rule of the top workflow covers the call, else maybe `*shortfall`. */
static bool consult_workflow(const struct wf_bound_call *bound, const char **allowed_by,
                             const char **shortfall, struct wf_error *err) {
    const struct wf_workflow *top = bound->caller->run->program->workflow;
    size_t ordinal = 0;
    for (size_t i = 0; i < top->allow_count && !*allowed_by; i++) {
        const struct wf_allow *rule = &top->allow[i];
        if (strcmp(rule->tool, bound->tool->name) != 0)
            continue;
        const char *label = wf_format(bound->caller->arena, "workflow:%zu", ++ordinal);
        bool taken = false;
        if (!covers(bound, rule))
            *shortfall = "its arguments are outside what the workflow allows";
        else if (!take_allowance(bound, rule, label, &taken, err))
            return false;
        else if (!taken)
            *shortfall = "the calls that the workflow allows are used up";
        if (taken)
            *allowed_by = label;
    }
    return true;
}

static const char *describe_repeat(const struct wf_bound_call *bound, struct wf_error *err) {
    struct wf_arena *arena = bound->caller->arena;
    const struct wf_attempt *earlier = bound->earlier_effect;
    const struct wf_value *args =
        wf_journal_call_args(bound->caller->run->journal, arena, earlier->id, err);
    const bool is_certain = earlier->status == WF_CALL_SUCCEEDED;
    const bool is_same = !args || wf_value_equal(args, bound->args);
    const char *where =
        bound->unsaved_run ? wf_format(arena, "in run %s, which saved no state", bound->unsaved_run)
                           : "here";
    return args ? wf_format(arena,
                            "%s %s had its effect %s%s%s: approve to run it again, or reject to %s",
                            bound->tool->name, is_certain ? "has already" : "may have", where,
                            is_same ? "" : ", with ",
                            is_same ? "" : wf_json_brief(arena, args, SHOWN_ARGUMENT_BYTES),
                            is_certain ? "keep the earlier result" : "leave it at that")
                : NULL;
}

/* Sets `*reason` if another run of the same request may have had this effect. */
static bool consult_twins(const struct wf_bound_call *bound, const char **reason,
                          struct wf_error *err) {
    const struct wf_caller *caller = bound->caller;
    const struct wf_twin_query query = {caller->run->id, caller->key, bound->tool->name,
                                        bound->effect, caller->earlier.model_chooses};
    const char *twin = NULL;
    if (bound->effect && caller->run->past.is_overtaken &&
        !wf_journal_twin_effect(caller->run->journal, caller->arena, query, &twin, err))
        return false;
    if (twin)
        *reason = wf_format(caller->arena,
                            "run %s, of the same workflow and inputs, may have had this effect "
                            "already: approve to call %s all the same",
                            twin, bound->tool->name);
    return true;
}

/* Sets either `*allowed_by` or `*reason`, why a person must decide. */
static bool consult(const struct wf_bound_call *bound, bool always_asks, const char **allowed_by,
                    const char **reason, struct wf_error *err) {
    struct wf_arena *arena = bound->caller->arena;
    const struct wf_toolspec *tool = bound->tool;
    const struct wf_value *flags = bound->caller->run->given.allow;
    const char *url = foreign_url(bound), *shortfall = NULL;
    if (bound->earlier_effect) {
        *reason = describe_repeat(bound, err);
        return *reason != NULL;
    }
    const char *code = wf_code_at_stake(bound);
    if (!url && !code && !bound->caller->is_notice &&
        (!consult_twins(bound, reason, err) || *reason))
        return *reason != NULL;
    if (url)
        *reason = wf_format(arena, "%s would reach %s, which no `hosts` guard names", tool->name,
                            wf_text_clip(arena, url, 500));
    else if (code)
        *reason = code;
    else if (always_asks)
        *reason = wf_format(arena, "%s needs approval at this step", tool->name);
    else if (bound->objection)
        *reason = "";
    else if (tool->risk == WF_RISK_READ)
        *allowed_by = "risk";
    else if (bound->caller->is_notice && tool->risk == WF_RISK_WRITE)
        *allowed_by = "notify";
    else if (wf_list_has_text(flags, tool->name) ||
             (tool->risk == WF_RISK_WRITE && wf_list_has_text(flags, "write")))
        *allowed_by = "flag";
    else if (tool->risk == WF_RISK_WRITE && !consult_workflow(bound, allowed_by, &shortfall, err))
        return false;
    if (!*allowed_by && !*reason)
        *reason = wf_format(arena, "%s is a %s tool%s%s", tool->name, wf_risk_names[tool->risk],
                            shortfall ? ", and " : "", shortfall ? shortfall : "");
    return true;
}

static struct wf_request approval(const struct wf_bound_call *bound, const char *reason,
                                  const char *origin) {
    const struct wf_caller *caller = bound->caller;
    struct wf_arena *arena = caller->arena;
    const struct wf_toolspec *tool = bound->tool;
    const struct wf_value *files = wf_files_contents(bound);
    const struct wf_value *subject =
        WF_LIST_OF(arena, wf_string(arena, tool->name), wf_string(arena, bound->fingerprint), files,
                   wf_int(arena, bound->earlier_effect ? bound->earlier_effect->id : 0),
                   wf_string(arena, origin), wf_get(bound->objection, "rules"));
    return (struct wf_request){
        .run = caller->run->id,
        .kind = WF_REQUEST_APPROVAL,
        .key = origin ? wf_key_add(arena, caller->key, WF_KEY_REDIRECT) : caller->key,
        .fingerprint = wf_caller_fingerprint(caller, subject, false),
        .tool = tool->name,
        .args = bound->args,
        .detail = WF_OBJECT_OF(
            arena,
            {"message", wf_string(arena, origin ? reason : wf_rules_add_reason(bound, reason))},
            {"rules", wf_get(bound->objection, "rules")}, {"saw", wf_get(bound->objection, "saw")},
            {"risk", wf_string(arena, wf_risk_names[tool->risk])},
            {"description", wf_string(arena, tool->description)}, {"action", bound->action},
            {"files", files->count ? files : NULL}),
    };
}

enum wf_outcome wf_policy_authorize(const struct wf_bound_call *bound, const char **allowed_by,
                                    struct wf_result *result) {
    const struct wf_caller *caller = bound->caller;
    struct wf_error err;
    struct wf_decision decision = {0};
    const char *reason = NULL;
    struct wf_approval_terms terms;
    if (bound->keeps_earlier)
        return WF_SKIPPED;
    enum wf_outcome outcome = wf_approval_read(bound, &terms, result);
    const char *edit = outcome == WF_DONE ? wf_approval_by_edit(bound, &terms) : NULL;
    *allowed_by = edit ? wf_format(caller->arena, "request:%s", edit) : NULL;
    if (outcome != WF_DONE || edit)
        return outcome;
    if (!consult(bound, terms.asks, allowed_by, &reason, &err))
        return wf_caller_fail(caller, &err, result);
    if (reason) {
        outcome = wf_approval_ask(bound, &terms, approval(bound, reason, NULL), &decision, result);
        if (outcome != WF_DONE)
            return outcome;
        *allowed_by = wf_format(caller->arena, "request:%s", decision.name);
    } else if (caller->comes_back && !wf_text_equal(*allowed_by, "risk")) {
        /* An allowance that came later does not undo a person's no. */
        if (!wf_approval_find(bound, &terms, approval(bound, NULL, NULL), &decision, &err))
            return wf_caller_fail(caller, &err, result);
    }
    if (decision.verdict != WF_VERDICT_REJECT)
        return WF_DONE;
    if (bound->earlier_effect && bound->earlier_effect->status == WF_CALL_SUCCEEDED)
        return WF_SKIPPED;
    return wf_caller_rejected(caller, wf_format(caller->arena, "the call of %s", bound->tool->name),
                              &decision, result);
}

static bool is_named_by_guard(const struct wf_bound_call *bound, const char *param,
                              const char *url) {
    for (size_t i = 0; i < bound->place_count; i++)
        if (bound->places[i].place.hosts && bound->places[i].guard_trusted &&
            wf_text_equal(bound->places[i].param, param))
            return wf_places_reach(bound, param, url) == WF_REACH_ALLOWED;
    return false;
}

enum wf_outcome wf_policy_redirect(const struct wf_bound_call *bound, const char *url,
                                   const char *origin, const char *danger,
                                   struct wf_result *result) {
    const struct wf_caller *caller = bound->caller;
    const char *param = bound->tool->url_param;
    const bool is_reachable = !param || may_reach(bound, param, url);
    if (is_reachable && (!danger || is_named_by_guard(bound, param, url)))
        return WF_DONE;
    const char *reason = wf_format(caller->arena, "%s is redirected to %s, which %s",
                                   bound->tool->name, wf_text_clip(caller->arena, url, 500),
                                   is_reachable ? danger : "no `hosts` guard names");
    if (!caller->run->journal) {
        struct wf_error err;
        wf_error_set(&err, WF_ERR_DENIED, "%s, and a worker cannot ask for approval", reason);
        wf_error_hint(&err, "add that host to `hosts`, or a private one to WFRUN_PRIVATE_HOSTS");
        return wf_caller_fail(caller, &err, result);
    }
    struct wf_decision decision = {0};
    struct wf_approval_terms terms;
    enum wf_outcome outcome = wf_approval_read(bound, &terms, result);
    if (outcome == WF_DONE)
        outcome =
            wf_approval_ask(bound, &terms, approval(bound, reason, origin), &decision, result);
    if (outcome != WF_DONE || decision.verdict == WF_VERDICT_APPROVE)
        return outcome;
    return wf_caller_rejected(caller, wf_format(caller->arena, "the redirect to %s", origin),
                              &decision, result);
}
