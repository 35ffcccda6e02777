/* From the places where tools are called to who approves them, and to warnings. */
#include "explain/explain.h"

#include "base/json.h"
#include "explain/rules.h"
#include "explain/sketch.h"
#include "lang/backends/backends.h"
#include "lang/backends/process.h"

struct review {
    struct wf_walk walk;
    const struct wf_program *program;
    const struct wf_value *allow;
    struct wf_list_builder warnings;
};

/* Who lets a call of one tool through. It mirrors gate/policy.c. */
struct approval {
    const char *by; /* denied, nobody, flag, workflow, workflow_then_person or person */
    const struct wf_value *rules;
    double most_unattended; /* negative: every call */
};

static struct approval approval_of(const struct review *review, const struct wf_toolspec *tool) {
    struct wf_arena *arena = review->walk.arena;
    if (wf_policy_denies(review->walk.deny, tool))
        return (struct approval){"denied", NULL, 0};
    if (tool->risk == WF_RISK_READ)
        return (struct approval){"nobody", NULL, -1};
    if (wf_list_has_text(review->allow, tool->name) ||
        (tool->risk == WF_RISK_WRITE && wf_list_has_text(review->allow, "write")))
        return (struct approval){"flag", NULL, -1};
    const struct wf_workflow *top = review->program->workflow;
    struct wf_list_builder rules = {.arena = arena};
    double most = 0;
    for (size_t i = 0; tool->risk == WF_RISK_WRITE && i < top->allow_count; i++) {
        const struct wf_allow *rule = &top->allow[i];
        if (strcmp(rule->tool, tool->name) != 0)
            continue;
        if (!rule->when && rule->max_calls < 0)
            return (struct approval){"workflow", NULL, -1};
        most = most < 0 || rule->max_calls < 0 ? -1 : most + (double)rule->max_calls;
        wf_list_add(&rules,
                    WF_OBJECT_OF(arena, {"when", rule->when ? rule->when->source : NULL},
                                 {"max_calls",
                                  rule->max_calls < 0 ? NULL : wf_int(arena, rule->max_calls)}));
    }
    return rules.count ? (struct approval){"workflow_then_person", wf_list_done(&rules), most}
                       : (struct approval){"person", NULL, 0};
}

static bool always_asks(const struct wf_sink *sink) {
    return sink->approval && !sink->approval->when;
}

static const struct wf_value *describe_terms(struct wf_arena *arena,
                                             const struct wf_approval *terms) {
    if (!terms)
        return NULL;
    struct wf_list_builder editable = {.arena = arena};
    for (size_t i = 0; i < terms->edit.count; i++)
        wf_list_add(&editable, wf_string(arena, terms->edit.items[i]));
    const struct wf_value *to = terms->to ? terms->to->source : NULL;
    return WF_OBJECT_OF(
        arena, {"when", terms->when ? terms->when->source : NULL},
        {"to", to && to->type == WF_STRING ? WF_LIST_OF(arena, to) : to},
        {"edit", wf_list_done(&editable)},
        {"timeout_ms", terms->timeout_ms ? wf_int(arena, terms->timeout_ms) : NULL});
}

static const struct wf_value *sources_of(struct wf_arena *arena, const struct wf_flow *flow) {
    const struct wf_taints taints = wf_flow_taints(flow);
    struct wf_list_builder names = {.arena = arena};
    for (size_t i = 0; i < taints.count; i++)
        wf_list_add(&names, wf_string(arena, taints.items[i].source));
    return wf_list_done(&names);
}

/* The hole that gives an argument its freedom, and then each step on the way to the call. */
static const struct wf_value *trail_of(struct wf_arena *arena, const struct wf_flow *flow) {
    const struct wf_taint *taint = flow->all.items;
    while (taint->freedom != wf_flow_freedom(flow))
        taint++;
    size_t count = 1;
    for (const struct wf_hop *hop = taint->via; hop && hop->before; hop = hop->before)
        count++;
    const struct wf_value **names = WF_NEW_ARRAY(arena, const struct wf_value *, count);
    size_t at = count;
    /* The oldest hop is the hole's own step. */
    for (const struct wf_hop *hop = taint->via; hop && hop->before; hop = hop->before)
        names[--at] = wf_string(arena, hop->step);
    names[0] = wf_string(arena, taint->source);
    return wf_list(arena, names, count);
}

static bool is_url(const struct wf_toolspec *tool, const char *param,
                   const struct wf_value *schema) {
    return wf_text_equal(tool->url_param, param) || wf_get(schema, "hosts") ||
           wf_text_equal(wf_get_text(schema, "format"), "uri");
}

static void warn(struct review *review, const struct wf_sink *sink, const struct approval *approval,
                 const struct wf_flow_field *arg) {
    struct wf_arena *arena = review->walk.arena;
    const struct wf_toolspec *tool = sink->tool;
    const struct wf_value *schema = wf_get(sink->schemas, arg->name);
    const enum wf_freedom freedom = wf_flow_freedom(arg->flow);
    const bool is_address = is_url(tool, arg->name, schema);
    /* A read that fetches any address can carry data out; only the flag lets it do so unasked. */
    const bool reaches_out =
        is_address && tool->risk == WF_RISK_READ && wf_list_has_text(review->allow, tool->name);
    if (freedom < WF_FREE_NUMBER || (tool->risk == WF_RISK_READ && !reaches_out) ||
        strcmp(approval->by, "denied") == 0 || wf_is_read_by_rule(sink, arg->name))
        return;
    const bool is_number = freedom == WF_FREE_NUMBER;
    const char *guard = is_number    ? "a `minimum` and a `maximum`"
                        : is_address ? "`hosts`"
                        : wf_text_equal(wf_get_text(schema, "format"), "path")
                            ? "`within`"
                            : "an `enum` or an anchored `pattern`";
    wf_list_add(
        &review->warnings,
        WF_OBJECT_OF(
            arena, {"kind", wf_string(arena, wf_freedom_names[freedom])},
            {"unattended",
             wf_bool(sink->is_notice || (approval->most_unattended != 0 && !always_asks(sink)))},
            {"step", wf_string(arena, sink->step)}, {"tool", wf_string(arena, tool->name)},
            {"param", wf_string(arena, arg->name)}, {"trail", trail_of(arena, arg->flow)},
            {"message",
             wf_stringf(arena, "%s from a model reaches '%s' of the %s tool %s with no guard",
                        is_number ? "an unbounded number" : "free text", arg->name,
                        wf_risk_names[tool->risk], tool->name)},
            {"hint", wf_stringf(arena, "give '%s' %s", arg->name, guard)},
            {"file", wf_string(arena, sink->loc.file)}, {"line", wf_int(arena, sink->loc.line)}));
}

static const struct wf_value *describe_use(struct review *review, const struct wf_sink *sink,
                                           const struct approval *approval) {
    struct wf_arena *arena = review->walk.arena;
    struct wf_list_builder args = {.arena = arena};
    for (size_t i = 0; i < sink->tool->params.count; i++) {
        const char *name = sink->tool->params.items[i].name;
        const struct wf_flow_field arg = {name, wf_flow_part(arena, sink->args, name)};
        if (!wf_flow_taints(arg.flow).count)
            continue;
        wf_list_add(&args,
                    WF_OBJECT_OF(
                        arena, {"param", wf_string(arena, name)},
                        {"freedom", wf_string(arena, wf_freedom_names[wf_flow_freedom(arg.flow)])},
                        {"from", sources_of(arena, arg.flow)}, {"trail", trail_of(arena, arg.flow)},
                        {"allowed",
                         wf_string(arena, wf_allowed_phrase(arena, wf_get(sink->schemas, name)))}));
        warn(review, sink, approval, &arg);
    }
    return WF_OBJECT_OF(
        arena, {"step", wf_string(arena, sink->step)}, {"by", wf_string(arena, sink->by)},
        {"calls", wf_bound_value(arena, sink->calls, -1)},
        {"approval", describe_terms(arena, sink->approval)},
        {"bound_by", wf_rule_names(arena, sink)}, {"steered_by", sources_of(arena, sink->steering)},
        {"args", wf_list_done(&args)});
}

static const struct wf_value *describe_tool(struct review *review, const struct wf_toolspec *tool) {
    struct wf_arena *arena = review->walk.arena;
    struct approval approval = approval_of(review, tool);
    struct wf_list_builder uses = {.arena = arena};
    struct wf_bound calls = {0}, unasked = {0}, notices = {0};
    bool all_ask = true, all_notify = true, has_notices = false;
    for (size_t i = 0; i < review->walk.sink_count; i++) {
        const struct wf_sink *sink = &review->walk.sinks[i];
        if (sink->tool != tool)
            continue;
        calls = wf_bound_sum(arena, calls, sink->calls);
        if (sink->is_notice)
            notices = wf_bound_sum(arena, notices, sink->calls);
        has_notices |= sink->is_notice;
        all_notify &= sink->is_notice;
        if (!always_asks(sink))
            unasked = wf_bound_sum(arena, unasked, sink->calls);
        all_ask &= always_asks(sink);
        wf_list_add(&uses, describe_use(review, sink, &approval));
    }
    if (!uses.count)
        return NULL;
    bool takes_url = false;
    for (size_t i = 0; i < tool->params.count; i++)
        takes_url |= is_url(tool, tool->params.items[i].name,
                            wf_schema_source(tool->params.items[i].schema));
    const bool is_denied = strcmp(approval.by, "denied") == 0;
    if (all_ask && !is_denied)
        approval = (struct approval){"person", NULL, 0};
    if (all_notify && !is_denied && tool->risk != WF_RISK_READ)
        approval = (struct approval){"workflow", NULL, -1};
    const bool only_notices_pass = has_notices && !is_denied && approval.most_unattended == 0;
    return WF_OBJECT_OF(
        arena, {"name", wf_string(arena, tool->name)},
        {"risk", wf_string(arena, wf_risk_names[tool->risk])},
        {"approval", wf_string(arena, approval.by)}, {"rules", approval.rules},
        {"bound_by", wf_describe_rules(&review->walk, tool)}, {"takes_url", wf_bool(takes_url)},
        {"runs", tool->folder ? wf_backend_type_of(tool)->describe(arena, tool) : NULL},
        {"sandboxed", wf_bool(wf_process_of(tool)->sandbox != NULL)},
        {"calls", wf_bound_value(arena, calls, is_denied ? 0 : -1)},
        {"unattended_calls",
         only_notices_pass
             ? wf_bound_value(arena, notices, -1)
             : wf_bound_value(arena, all_ask ? calls : unasked,
                              has_notices && !is_denied ? -1 : approval.most_unattended)},
        {"uses", wf_list_done(&uses)});
}

static const struct wf_value *describe_budget(struct wf_arena *arena,
                                              const struct wf_budget *budget) {
    return WF_OBJECT_OF(
        arena, {"model_calls", budget->model_calls ? wf_int(arena, budget->model_calls) : NULL},
        {"tokens", budget->tokens ? wf_int(arena, budget->tokens) : NULL},
        {"cost", budget->cost > 0 ? wf_float(arena, budget->cost) : NULL});
}

static const struct wf_value *describe_concurrency(struct wf_arena *arena,
                                                   const struct wf_concurrency *concurrency) {
    static const char *const conflicts[] = {
        [WF_OVERLAP_QUEUE] = "queue", [WF_OVERLAP_SKIP] = "skip", [WF_OVERLAP_REPLACE] = "replace"};
    if (!concurrency)
        return NULL;
    const struct wf_template *key = concurrency->key;
    return WF_OBJECT_OF(
        arena, {"key", key ? wf_string(arena, wf_value_text(arena, key->source).ptr) : NULL},
        {"limit", wf_int(arena, concurrency->limit)},
        {"on_conflict", wf_string(arena, conflicts[concurrency->on_conflict])});
}

static const struct wf_value *describe_state(struct wf_arena *arena,
                                             const struct wf_state_spec *state) {
    struct wf_list_builder names = {.arena = arena};
    for (size_t i = 0; state && i < state->params.count; i++)
        wf_list_add(&names, wf_string(arena, state->params.items[i].name));
    return state ? wf_list_done(&names) : NULL;
}

static const struct wf_value *variables(struct wf_arena *arena, const struct wf_program *program,
                                        bool secret) {
    struct wf_list_builder names = {.arena = arena};
    for (size_t i = 0; i < program->variable_count; i++)
        if (program->variables[i].is_secret == secret)
            wf_list_add(&names, wf_string(arena, program->variables[i].name));
    return wf_list_done(&names);
}

static const struct wf_flow *inputs_of(struct wf_arena *arena, const struct wf_params *inputs) {
    struct wf_flow_field *fields = WF_NEW_ARRAY(arena, struct wf_flow_field, inputs->count);
    for (size_t i = 0; i < inputs->count; i++)
        fields[i] = (struct wf_flow_field){
            inputs->items[i].name,
            wf_flow_held(arena, NULL, wf_schema_source(inputs->items[i].schema))};
    return wf_flow_new(arena, (struct wf_flow){.fields = fields, .field_count = inputs->count});
}

static struct wf_walk walk_program(struct wf_arena *arena, const struct wf_program *program,
                                   const struct wf_value *deny, bool follows_tools) {
    const struct wf_list_builder empty = {.arena = arena};
    const struct wf_workflow *workflow = program->workflow;
    struct wf_walk walk = {.arena = arena,
                           .deny = deny,
                           .follows_tools = follows_tools,
                           .holes = empty,
                           .lengths = empty,
                           .questions = empty,
                           .waits = empty,
                           .once = empty,
                           .queues = empty,
                           .lookups = empty};
    const struct wf_flow *quotable = NULL;
    struct wf_view top = {
        .walk = &walk, .path = "", .times = wf_bound_of(arena, 1), .quotable = &quotable};
    top.inputs = inputs_of(arena, &workflow->inputs);
    wf_walk_workflow(&top, workflow, top.inputs);
    wf_walk_notifications(&top, workflow);
    return walk;
}

/* An effect that neither a rule nor a person stands in the way of. */
static bool is_unchecked(const struct review *review, const struct wf_sink *sink) {
    return sink->tool->risk != WF_RISK_READ && !sink->is_notice && !always_asks(sink) &&
           wf_flow_taints(sink->args).count && !wf_rule_names(review->walk.arena, sink) &&
           approval_of(review, sink->tool).most_unattended != 0;
}

static void warn_of_tool_text(struct review *review) {
    struct wf_arena *arena = review->walk.arena;
    bool is_needed = false;
    for (size_t i = 0; !is_needed && i < review->walk.sink_count; i++)
        is_needed = is_unchecked(review, &review->walk.sinks[i]);
    if (!is_needed)
        return;
    const struct wf_walk second = walk_program(arena, review->program, review->walk.deny, true);
    for (size_t i = 0; i < second.sink_count; i++)
        if (is_unchecked(review, &second.sinks[i]))
            wf_list_add(&review->warnings, wf_warn_of_tool_text(arena, &second.sinks[i]));
    review->walk.visits = second.visits;
}

const struct wf_value *wf_explain(struct wf_arena *arena, const struct wf_program *program,
                                  const struct wf_value *allow, const struct wf_value *deny,
                                  struct wf_error *err) {
    const struct wf_list_builder empty = {.arena = arena};
    const struct wf_workflow *workflow = program->workflow;
    struct review review = {walk_program(arena, program, deny, false), program, allow, empty};
    struct wf_walk *walk = &review.walk;
    struct wf_list_builder tools = empty;
    for (int risk = WF_RISK_COUNT - 1; risk >= 0 && walk->visits <= WF_MOST_VISITS; risk--)
        for (size_t i = 0; i < program->tool_count; i++)
            if ((int)program->tools[i]->risk == risk)
                wf_list_add(&tools, describe_tool(&review, program->tools[i]));
    if (walk->visits <= WF_MOST_VISITS)
        warn_of_tool_text(&review);
    if (walk->visits > WF_MOST_VISITS) {
        wf_error_set(err, WF_ERR_LIMIT, "its skills and rounds unfold into more than %d steps",
                     WF_MOST_VISITS);
        wf_error_hint(err, "explain its skills one by one");
        return NULL;
    }
    struct wf_list_builder unchecked = empty;
    for (size_t i = 0; i < program->unlisted_count; i++)
        wf_list_add(&unchecked, wf_string(arena, program->unlisted[i]));
    const double most_model_calls =
        workflow->budget.model_calls ? (double)workflow->budget.model_calls : -1;
    return WF_OBJECT_OF(
        arena, {"workflow", wf_string(arena, workflow->name)},
        {"description", wf_or_null(wf_string(arena, workflow->description))},
        {"triggers", wf_sketch_triggers(arena, workflow)}, {"holes", wf_list_done(&walk->holes)},
        {"tools", wf_list_done(&tools)}, {"lookups", wf_list_done(&walk->lookups)},
        {"questions", wf_list_done(&walk->questions)}, {"waits", wf_list_done(&walk->waits)},
        {"queues", wf_list_done(&walk->queues)}, {"once", wf_list_done(&walk->once)},
        {"concurrency", describe_concurrency(arena, workflow->concurrency)},
        {"conversation",
         workflow->conversation
             ? wf_string(arena, wf_value_text(arena, workflow->conversation->source).ptr)
             : NULL},
        {"state", describe_state(arena, workflow->state)},
        {"model_calls", wf_bound_value(arena, walk->cost.model_calls, most_model_calls)},
        {"tool_calls", wf_bound_value(arena, walk->cost.tool_calls, -1)},
        {"lengths", wf_list_done(&walk->lengths)},
        {"budget", describe_budget(arena, &workflow->budget)},
        {"env", variables(arena, program, false)}, {"secrets", variables(arena, program, true)},
        {"warnings", wf_list_done(&review.warnings)}, {"unchecked", wf_list_done(&unchecked)});
}
