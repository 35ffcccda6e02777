/* What a step leaves to a model, which tools it can reach, and how often. It knows a kind of step
 * only by its properties and its parts. */
#include "explain/rules.h"

#include "lang/backends/backends.h"
#include "lang/backends/http.h"

static void spend(const struct wf_view *view, double model_calls) {
    struct wf_walk *walk = view->walk;
    walk->cost.model_calls = wf_bound_sum(walk->arena, walk->cost.model_calls,
                                          wf_bound_times(walk->arena, view->times, model_calls));
}

/* The inputs, steps and items that a prompt quotes: the ways in for an injected instruction. */
static const struct wf_value *reads_of(struct wf_arena *arena, const struct wf_step *step) {
    const struct wf_template *const texts[] = {wf_parts_of(step).system, step->prompt,
                                               step->attach};
    struct wf_list_builder names = {.arena = arena};
    for (size_t t = 0; t < WF_COUNT(texts); t++) {
        for (size_t i = 0; texts[t] && i < texts[t]->ref_count; i++) {
            const struct wf_ref *ref = texts[t]->refs[i];
            const char *root = ref->kind == WF_REF_STEP    ? "steps."
                               : ref->kind == WF_REF_INPUT ? "inputs."
                               : ref->kind == WF_REF_ENV   ? "env."
                               : ref->kind == WF_REF_RUN   ? "run."
                                                           : "";
            const struct wf_value *name =
                wf_stringf(arena, "%s%s", root, ref->name ? ref->name : "*");
            if (!wf_list_has(wf_list(arena, names.items, names.count), name))
                wf_list_add(&names, name);
        }
    }
    return wf_list_done(&names);
}

struct hole {
    const char *kind;
    const struct wf_toolspec *tool; /* with `param`, of an argument */
    const char *param;
    const struct wf_value *schema;
};

static const struct wf_flow *open_hole(const struct wf_view *view, const struct wf_step *step,
                                       struct hole hole) {
    struct wf_walk *walk = view->walk;
    struct wf_arena *arena = walk->arena;
    if (walk->follows_tools) {
        const struct wf_flow *asked = wf_flow_merge(arena, wf_view_read(view, step->prompt),
                                                    wf_view_read(view, wf_parts_of(step).system));
        return wf_flow_retold(arena, wf_flow_merge(arena, asked, view->results), hole.schema);
    }
    const char *source = view->path;
    if (hole.tool && !wf_step_tool(step))
        source = wf_format(arena, "%s:%s", source, hole.tool->name);
    if (hole.param || wf_kind_of(step)->has_goal || strcmp(hole.kind, "answer") != 0)
        source = wf_format(arena, "%s.%s", source, hole.param ? hole.param : hole.kind);
    if (!walk->trial_rounds)
        wf_list_add(
            &walk->holes,
            WF_OBJECT_OF(
                arena, {"id", wf_string(arena, source)}, {"step", wf_string(arena, view->path)},
                {"step_kind", wf_string(arena, wf_step_kind_names[step->kind])},
                {"kind", wf_string(arena, hole.kind)},
                {"tool", wf_string(arena, hole.tool ? hole.tool->name : NULL)},
                {"param", wf_string(arena, hole.param)},
                {"freedom", wf_string(arena, wf_freedom_names[wf_freedom_of(arena, hole.schema)])},
                {"allowed", wf_string(arena, wf_allowed_phrase(arena, hole.schema))},
                {"schema", hole.schema}, {"reads", reads_of(arena, step)},
                {"fallback", wf_bool(step->fallback != NULL)},
                {"file", wf_string(arena, step->loc.file)},
                {"line", wf_int(arena, step->loc.line)}));
    const struct wf_flow *flow = wf_flow_hole(arena, source, hole.schema);
    /* The error of a refused answer quotes it, whatever its schema. */
    wf_view_may_quote(view, wf_flow_hole(arena, source, NULL));
    return flow;
}

static const struct wf_value *of_type(struct wf_arena *arena, const char *type) {
    return WF_OBJECT_OF(arena, {"type", wf_string(arena, type)});
}

/* A schema that is computed from what a model wrote lets that through. */
static const struct wf_flow *with_schemas_own(const struct wf_view *view,
                                              const struct wf_flow *flow,
                                              const struct wf_template *schema) {
    const struct wf_flow *computed = wf_view_read(view, schema);
    return wf_flow_taints(computed).count
               ? wf_flow_mix(view->walk->arena, flow, computed, WF_FREE_TEXT)
               : flow;
}

static const struct wf_flow *walk_answer(const struct wf_view *view, const struct wf_step *step) {
    struct wf_arena *arena = view->walk->arena;
    const struct wf_value *schema =
        step->returns ? step->returns->source : of_type(arena, "string");
    const struct wf_flow *flow =
        open_hole(view, step, (struct hole){.kind = "answer", .schema = schema});
    if (step->fallback)
        flow = wf_flow_merge(arena, flow,
                             wf_flow_held(arena, wf_view_read(view, step->fallback), schema));
    return with_schemas_own(view, flow, step->returns);
}

static const struct wf_value *narrowed(struct wf_arena *arena, const struct wf_param *param,
                                       const struct wf_template *guard) {
    const struct wf_value *own = wf_schema_source(param->schema);
    /* Of the formats that a server declares, only these two are enforced. */
    const char *format = wf_get_text(own, "format");
    if (format && param->authored && !WF_IS_ONE_OF(format, "path", "uri"))
        own = wf_with(arena, own, "format", wf_get(wf_schema_source(param->authored), "format"));
    if (!guard)
        return own;
    if (guard->kind == WF_TEMPLATE_CONSTANT)
        return wf_schema_intersect(arena, own, guard->source);
    return wf_get(guard->source, "enum") || wf_get(guard->source, "const")
               ? guard->source
               : wf_with(arena, wf_is(own, WF_OBJECT) && !wf_get(own, "allOf") ? own : NULL,
                         "allOf",
                         WF_LIST_OF(arena, wf_get(own, "allOf") ? own : NULL, guard->source));
}

static bool is_open(const struct wf_step *step, const struct wf_tool_use *use, const char *param) {
    if (!step)
        return false;
    const struct wf_step_parts parts = wf_parts_of(step);
    return use == parts.call ? wf_name_index(param, parts.fill.items, parts.fill.count) >= 0
                             : use != parts.undo && !wf_bindings_find(use->with, param);
}

static void note_lookup(const struct wf_view *view, const struct wf_toolspec *owner,
                        const struct wf_param *param) {
    struct wf_walk *walk = view->walk;
    struct wf_arena *arena = walk->arena;
    const struct wf_toolspec *tool = param->choices ? param->choices->tool : NULL;
    if (!tool || walk->trial_rounds || wf_policy_denies(walk->deny, tool))
        return;
    const bool is_described = tool->folder && !tool->skill;
    wf_list_add(
        &walk->lookups,
        WF_OBJECT_OF(
            arena, {"step", wf_string(arena, view->path)}, {"tool", wf_string(arena, tool->name)},
            {"for", wf_string(arena, owner->name)}, {"param", wf_string(arena, param->name)},
            {"runs", is_described ? wf_backend_type_of(tool)->describe(arena, tool) : NULL}));
}

static void bind_arguments(const struct wf_view *view, const struct wf_step *step,
                           const struct wf_tool_use *use, struct wf_sink *sink) {
    struct wf_arena *arena = view->walk->arena;
    const struct wf_params *params = &use->tool->params;
    struct wf_flow_field *fields = WF_NEW_ARRAY(arena, struct wf_flow_field, params->count);
    struct wf_object_builder schemas = {.arena = arena};
    for (size_t i = 0; i < params->count; i++) {
        const struct wf_param *param = &params->items[i];
        const struct wf_template *guard = wf_bindings_find(use->guards, param->name);
        const struct wf_value *schema = narrowed(arena, param, guard);
        const struct wf_flow *flow =
            is_open(step, use, param->name)
                ? open_hole(view, step, (struct hole){"argument", use->tool, param->name, schema})
                : wf_flow_held(arena, wf_view_read(view, wf_bindings_find(use->with, param->name)),
                               schema);
        if (is_open(step, use, param->name))
            note_lookup(view, use->tool, param);
        /* Whatever a guard is computed from, the tool's own schema still holds. */
        if (guard && wf_flow_taints(flow).count)
            flow = wf_flow_held(arena, with_schemas_own(view, flow, guard),
                                wf_schema_source(param->schema));
        fields[i] = (struct wf_flow_field){param->name, flow};
        wf_object_put(&schemas, param->name, schema);
    }
    sink->args =
        wf_flow_new(arena, (struct wf_flow){.fields = fields, .field_count = params->count});
    sink->schemas = wf_object_done(&schemas);
}

/* Returns its output. `step` is NULL under `notify`. A tool may give back anything that it was
 * given. */
static const struct wf_flow *walk_call(const struct wf_view *view, const struct wf_step *step,
                                       const struct wf_tool_use *use, const struct wf_flow **args) {
    struct wf_walk *walk = view->walk;
    struct wf_arena *arena = walk->arena;
    const struct wf_toolspec *tool = use->tool;
    const struct wf_step_parts parts =
        step ? wf_parts_of(step) : (struct wf_step_parts){.call = use};
    struct wf_sink sink = {.tool = tool,
                           .step = view->path,
                           .loc = use->loc.line || !step ? use->loc : step->loc,
                           .approval = use->approval,
                           .rules = view->rules,
                           .is_notice = view->in_notify,
                           .by = !step               ? "notify"
                                 : use == parts.undo ? "undo"
                                 : use == parts.call ? "step"
                                                     : wf_step_kind_names[step->kind],
                           .calls = view->times,
                           .steering = view->steering};
    bind_arguments(view, step, use, &sink);
    *args = sink.args;
    if (tool->skill) {
        struct wf_view inner = *view;
        if (!parts.call)
            inner.path = wf_format(arena, "%s:%s", view->path, tool->name);
        return wf_list_has_text(walk->deny, tool->name)
                   ? NULL
                   : wf_walk_workflow(&inner, tool->skill, sink.args);
    }
    if (tool->http && tool->http->pages)
        sink.calls = wf_bound_times(arena, sink.calls, (double)tool->http->pages->max_pages);
    if (!walk->trial_rounds)
        WF_APPEND(arena, walk->sinks, walk->sink_count, sink);
    walk->cost.tool_calls = wf_bound_sum(arena, walk->cost.tool_calls, sink.calls);
    const struct wf_flow *echo =
        wf_flow_held(arena, wf_flow_mix(arena, sink.args, NULL, WF_FREE_TEXT),
                     tool->returns ? wf_schema_source(tool->returns) : NULL);
    return walk->follows_tools ? wf_flow_merge(arena, echo, wf_flow_of_tool(arena, tool)) : echo;
}

static const struct wf_flow *walk_tool(const struct wf_view *view, const struct wf_step *step,
                                       const struct wf_step_parts *parts) {
    const struct wf_flow *args, *output = walk_call(view, step, parts->call, &args);
    spend(view, parts->model_calls);
    if (parts->undo) {
        struct wf_view undoing = *view;
        undoing.path = wf_format(view->walk->arena, "rollback/%s", view->path);
        wf_view_bind(&undoing, "output", wf_flow_through(view->walk->arena, output, view->path));
        wf_view_bind(&undoing, "args", args);
        walk_call(&undoing, step, parts->undo, &args);
    }
    return output;
}

void wf_walk_notifications(const struct wf_view *top, const struct wf_workflow *workflow) {
    struct wf_arena *arena = top->walk->arena;
    /* Each call or question may wait for a person. */
    const struct wf_cost spent = top->walk->cost;
    const struct wf_bound requests = wf_bound_sum(
        arena, wf_bound_sum(arena, spent.tool_calls, spent.model_calls), top->walk->asked);
    const struct wf_flow *quoted = wf_flow_mix(arena, *top->quotable, NULL, WF_FREE_TEXT), *args;
    for (size_t i = 0; i < workflow->notification_count; i++) {
        const struct wf_notification *entry = &workflow->notifications[i];
        struct wf_view view = *top;
        view.path = WF_NOTIFY_STEP;
        view.in_notify = true;
        view.rules = workflow->rules;
        view.run_error = quoted;
        view.times = wf_bound_of(arena, entry->on_failed);
        if (entry->on_waiting)
            view.times = wf_bound_sum(arena, view.times, requests);
        wf_view_bind(&view, "request", quoted);
        walk_call(&view, NULL, &entry->call, &args);
    }
}

/* Each call is of one of the tools, so they cost what the dearest does. Returns what a route
 * gives. */
static const struct wf_flow *walk_offers(const struct wf_view *view, const struct wf_step *step,
                                         const struct wf_step_parts *parts) {
    struct wf_walk *walk = view->walk;
    struct wf_arena *arena = walk->arena;
    struct wf_list_builder names = {.arena = arena};
    for (size_t i = 0; i < parts->tools.count; i++)
        wf_list_add(&names, wf_string(arena, parts->tools.items[i].tool->name));
    struct wf_flow_field *fields = WF_NEW_ARRAY(arena, struct wf_flow_field, 3);
    fields[0] = (struct wf_flow_field){
        "tool",
        open_hole(view, step,
                  (struct hole){.kind = "tool",
                                .schema = WF_OBJECT_OF(arena, {"enum", wf_list_done(&names)})})};
    fields[1].name = "args";
    fields[2].name = "output";
    struct wf_view offering = *view;
    offering.times = wf_bound_times(arena, view->times, parts->tool_calls);
    offering.steering = wf_flow_steered(arena, view->steering, fields[0].flow);
    const struct wf_cost before = walk->cost;
    struct wf_cost dearest = {0};
    for (size_t i = 0; i < parts->tools.count; i++) {
        walk->cost = (struct wf_cost){0};
        const struct wf_flow *args,
            *output = walk_call(&offering, step, &parts->tools.items[i], &args);
        fields[1].flow = wf_flow_merge(arena, fields[1].flow, args);
        fields[2].flow = wf_flow_merge(arena, fields[2].flow, output);
        dearest =
            (struct wf_cost){wf_bound_either(arena, dearest.model_calls, walk->cost.model_calls),
                             wf_bound_either(arena, dearest.tool_calls, walk->cost.tool_calls)};
    }
    walk->cost = (struct wf_cost){wf_bound_sum(arena, before.model_calls, dearest.model_calls),
                                  wf_bound_sum(arena, before.tool_calls, dearest.tool_calls)};
    return wf_flow_steered(arena,
                           wf_flow_new(arena, (struct wf_flow){.fields = fields, .field_count = 3}),
                           fields[0].flow);
}

static void ask_person(const struct wf_view *view, const char *about) {
    struct wf_walk *walk = view->walk;
    if (!walk->trial_rounds)
        walk->asked = wf_bound_sum(walk->arena, walk->asked, view->times);
    if (!walk->trial_rounds)
        wf_list_add(&walk->questions,
                    WF_OBJECT_OF(walk->arena, {"step", wf_string(walk->arena, view->path)},
                                 {"about", wf_string(walk->arena, about)}));
}

/* What an agent or a plan may read before it makes any one call. */
static const struct wf_flow *try_offers(const struct wf_view *view, const struct wf_step *step) {
    const struct wf_step_parts parts = wf_parts_of(step);
    view->walk->trial_rounds++;
    const struct wf_flow *calls = walk_offers(view, step, &parts);
    view->walk->trial_rounds--;
    return wf_flow_part(view->walk->arena, calls, "output");
}

const struct wf_flow *wf_walk_leaf(const struct wf_view *outer, const struct wf_step *step) {
    struct wf_view informed = *outer;
    const struct wf_view *view = &informed;
    if (outer->walk->follows_tools && wf_kind_of(step)->has_goal)
        informed.results = try_offers(outer, step);
    struct wf_arena *arena = view->walk->arena;
    const struct wf_kind *kind = wf_kind_of(step);
    const struct wf_step_parts parts = wf_parts_of(step);
    if (parts.call)
        return walk_tool(view, step, &parts);
    const struct wf_flow *calls = kind->has_goal ? walk_offers(view, step, &parts) : NULL;
    spend(view, parts.model_calls);
    if (parts.question)
        ask_person(view, parts.question);
    if (step->on_timeout || parts.suggestion)
        return with_schemas_own(view,
                                wf_flow_merge(arena, wf_view_read(view, step->on_timeout),
                                              wf_view_read(view, parts.suggestion)),
                                step->returns);
    if (!kind->asks_model)
        return parts.value ? wf_view_read(view, parts.value)
                           : with_schemas_own(view, NULL, step->returns);
    if (!kind->has_goal)
        return parts.tools.count ? walk_offers(view, step, &parts) : walk_answer(view, step);
    struct wf_flow_field *fields = WF_NEW_ARRAY(arena, struct wf_flow_field, 2);
    fields[0] = (struct wf_flow_field){"answer", walk_answer(view, step)};
    fields[1] = (struct wf_flow_field){"files", wf_flow_mix(arena, calls, NULL, WF_FREE_GUARDED)};
    if (parts.memory) {
        open_hole(view, step, (struct hole){.kind = "lessons", .schema = of_type(arena, "string")});
        spend(view, wf_step_tries(step));
    }
    return wf_flow_new(arena, (struct wf_flow){.fields = fields, .field_count = 2});
}

void wf_walk_checks(const struct wf_view *view, const struct wf_step *step) {
    /* A check that fails sends a model's answer back, and then judges the next one. */
    const double answers = 1 + wf_parts_of(step).repairs;
    for (size_t i = 0; i < step->check_count; i++) {
        const struct wf_check *check = &step->checks[i];
        wf_view_read(view, check->that);
        wf_view_read(view, check->message);
        if (check->on_fail == WF_ON_FAIL_ASK)
            ask_person(view, "decides whether to go on past a failed check");
        if (!check->judge)
            continue;
        open_hole(
            view, step,
            (struct hole){.kind = "verdict", .schema = of_type(view->walk->arena, "boolean")});
        spend(view, (check->on_fail == WF_ON_FAIL_FAIL ? answers : 1) * wf_step_tries(step));
    }
}
