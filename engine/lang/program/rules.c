#include "lang/program/rules.h"

#include "base/json.h"
#include "base/memory.h"

bool wf_rule_binds(const struct wf_rule *rule, const char *tool, enum wf_risk risk) {
    bool binds = wf_list_has_text(rule->tools, tool);
    for (int level = 0; !binds && level <= (int)risk; level++)
        binds = wf_list_has_text(rule->tools, wf_risk_names[level]);
    return binds;
}

bool wf_rule_reads(const struct wf_rule *rule, const char *param) {
    for (size_t i = 0; i < rule->require->ref_count; i++) {
        const struct wf_ref *ref = rule->require->refs[i];
        if (ref->kind == WF_REF_LOCAL && wf_text_equal(ref->name, "args") &&
            wf_text_equal(ref->member, param))
            return true;
    }
    return false;
}

static const struct wf_value *read_ref(const void *context, struct wf_arena *arena,
                                       const struct wf_ref *ref) {
    const struct wf_proposal *call = context;
    switch (ref->kind) {
    case WF_REF_INPUT:
        return ref->name ? wf_get(call->inputs, ref->name) : call->inputs;
    case WF_REF_ENV:
        return wf_get(call->env, ref->name);
    case WF_REF_RUN:
        return wf_get(call->run, ref->name);
    case WF_REF_LOCAL:
        if (strcmp(ref->name, "args") == 0)
            return call->args;
        if (strcmp(ref->name, "state") == 0)
            return call->state ? call->state : &wf_lacking;
        return wf_string(arena, strcmp(ref->name, "tool") == 0 ? call->tool : call->time);
    default:
        return NULL;
    }
}

bool wf_rule_holds(struct wf_arena *arena, const struct wf_rule *rule,
                   const struct wf_proposal *call, struct wf_breach *breach) {
    struct wf_proposal seen = *call;
    seen.inputs = rule->inputs ? rule->inputs : call->inputs;
    const struct wf_env env = {.read = read_ref, .context = &seen, .history = call->history};
    struct wf_error err;
    const struct wf_value *value = wf_template_eval(arena, rule->require, &env, &err);
    if (wf_is(value, WF_BOOL) && value->boolean)
        return true;
    const bool is_computed = wf_is(value, WF_BOOL) || wf_is(value, WF_NULL);
    if (value && !is_computed)
        wf_error_set(&err, WF_ERR_EXPRESSION, "`require` must be true or false, not %s",
                     wf_type_name(value));
    if (!value && call->secrets && rule->require->expr && !wf_memory_refused(&err) &&
        wf_expr_uses_secret(arena, rule->require->expr, &env, call->secrets))
        wf_error_set(&err, WF_ERR_EXPRESSION,
                     "the cause is not shown, as it may quote a part of a secret");
    struct wf_error *why = is_computed ? NULL : WF_NEW(arena, struct wf_error);
    if (why)
        *why = err;
    const struct wf_value *message =
        rule->message ? wf_template_eval(arena, rule->message, &env, &err) : NULL;
    *breach = (struct wf_breach){
        .rule = rule,
        .refuses = why || !rule->asks,
        .message = message ? wf_trimmed(arena, wf_value_text(arena, message)) : NULL,
        .why = why,
        .saw = rule->require->expr
                   ? wf_expr_grounds(arena, rule->require->expr, &env, call->secrets)
                   : wf_empty_object()};
    return false;
}

bool wf_rules_allow(struct wf_arena *arena, struct wf_rules rules, const struct wf_proposal *call,
                    struct wf_breach *breach) {
    *breach = (struct wf_breach){0};
    for (size_t i = 0; i < rules.count && !breach->refuses; i++) {
        struct wf_breach own;
        if (wf_rule_binds(rules.items[i], call->tool, call->risk) &&
            !wf_rule_holds(arena, rules.items[i], call, &own) && (own.refuses || !breach->rule))
            *breach = own;
    }
    return !breach->rule;
}
