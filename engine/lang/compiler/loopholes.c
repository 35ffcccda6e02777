/* Warns of rules that would let through, unnoticed, what they were written to refuse. */
#include "lang/compiler/rules.h"
#include "lang/expr/pitfalls.h"

struct review {
    struct wf_compiler *c;
    struct wf_unit *unit;
    struct wf_pitfalls *pitfalls; /* by rule */
};

static bool warn_of_argument(const struct review *review, const struct wf_rule *rule,
                             struct wf_pitfall pitfall, struct wf_span span) {
    const struct wf_value *names = pitfall.calls ? pitfall.calls->tools : rule->tools;
    const struct wf_tool *having = NULL, *lacking = NULL;
    for (size_t i = 0; i < wf_count(names); i++) {
        const struct wf_tool *tool =
            wf_rule_tool(review->c, review->unit, wf_text(names->items[i]));
        if (tool && !tool->lost_params)
            *(wf_params_find(&tool->spec.params, pitfall.text) ? &having : &lacking) = tool;
    }
    if (!having || !lacking)
        return false;
    wf_diags_warn(review->c->diags, span, "%s has no argument '%s', so that is null in its calls",
                  lacking->spec.name, pitfall.text);
    wf_diags_hint(review->c->diags, "give it a rule of its own, or say with '?\?' what stands in");
    return true;
}

static bool overlap(const struct wf_value *tools, const struct wf_value *others) {
    bool does = !tools || !others;
    for (size_t i = 0; !does && i < tools->count; i++)
        does = wf_list_has(others, tools->items[i]);
    return does;
}

static bool is_pitfall(struct wf_pitfalls pitfalls, const struct wf_ref *calls) {
    for (size_t i = 0; i < pitfalls.count; i++)
        if (pitfalls.items[i].kind == WF_PITFALL_UNFOUND && pitfalls.items[i].calls == calls)
            return true;
    return false;
}

static bool binds_by_risk(const struct wf_rule *rule) {
    return wf_rule_binds(rule, "", WF_RISK_DESTRUCTIVE);
}

/* Whether some rule for the same calls reads that history in another way, and so may demand it. */
static bool is_read_otherwise(const struct review *review, const struct wf_rule *rule,
                              const struct wf_ref *calls) {
    for (size_t i = 0; i < review->unit->rules.count; i++) {
        const struct wf_rule *other = review->unit->rules.items[i];
        if (!overlap(rule->tools, other->tools) && !binds_by_risk(rule) && !binds_by_risk(other))
            continue;
        for (size_t k = 0; k < other->require->ref_count; k++) {
            const struct wf_ref *ref = other->require->refs[k];
            if (ref->kind == WF_REF_HISTORY && WF_IS_ONE_OF(ref->name, "calls", "shown") &&
                overlap(ref->tools, calls->tools) && !is_pitfall(review->pitfalls[i], ref))
                return true;
        }
    }
    return false;
}

static bool warn_of_unfound(const struct review *review, const struct wf_rule *rule,
                            struct wf_pitfall pitfall, struct wf_span span) {
    if (is_read_otherwise(review, rule, pitfall.calls))
        return false;
    wf_diags_warn(review->c->diags, span, "with no such call, %s is null, and the rule holds",
                  pitfall.text);
    wf_diags_hint(review->c->diags, "say what it must be, with '==' or 'in'; or, if that is meant, "
                                    "give it a default with '?\?'");
    return true;
}

static bool warn_of_output(const struct review *review, const struct wf_rule *rule,
                           struct wf_pitfall pitfall, struct wf_span span) {
    for (size_t i = 0; i < wf_count(pitfall.calls->tools); i++) {
        const char *name = wf_text(pitfall.calls->tools->items[i]);
        const struct wf_tool *tool = wf_rule_tool(review->c, review->unit, name);
        if (!tool || tool->spec.risk == WF_RISK_READ || !wf_rule_binds(rule, name, tool->spec.risk))
            continue;
        wf_diags_warn(review->c->diags, span,
                      "a call of %s has no 'output' while it is in flight or in doubt", name);
        wf_diags_hint(review->c->diags, "count by its 'args', so that no two pass this together");
        return true;
    }
    return false;
}

static bool warn(const struct review *review, const struct wf_rule *rule,
                 struct wf_pitfall pitfall) {
    const struct wf_span span = wf_parsed_of(rule->require)->node->span;
    switch (pitfall.kind) {
    case WF_PITFALL_ARGUMENT:
        return warn_of_argument(review, rule, pitfall, span);
    case WF_PITFALL_UNFOUND:
        return warn_of_unfound(review, rule, pitfall, span);
    default:
        return warn_of_output(review, rule, pitfall, span);
    }
}

void wf_warn_of_loopholes(struct wf_compiler *c, struct wf_unit *unit) {
    const struct wf_rules rules = unit->rules;
    if (c->diags->error_count)
        return;
    struct wf_arena scratch = {0};
    const struct review review = {c, unit, WF_NEW_ARRAY(&scratch, struct wf_pitfalls, rules.count)};
    for (size_t i = 0; i < rules.count; i++)
        if (rules.items[i]->require->expr)
            review.pitfalls[i] = wf_expr_pitfalls(&scratch, rules.items[i]->require->expr);
    for (size_t i = 0; i < rules.count; i++)
        for (size_t k = 0; k < review.pitfalls[i].count; k++)
            if (warn(&review, rules.items[i], review.pitfalls[i].items[k]))
                break;
    wf_arena_release(&scratch);
}
