#include "explain/walk.h"

#include "base/json.h"
#include "lang/kinds/wait.h"

/* After this many rounds a loop's value is taken as a whole, which must settle. */
enum { MOST_DETAILED_ROUNDS = 8 };

static const struct wf_known_step *known_step(const struct wf_view *view,
                                              const struct wf_step *step) {
    const struct wf_known_block *known = view->blocks;
    while (known && known->block != step->block)
        known = known->outer;
    return known ? &known->steps[step->index] : NULL;
}

/* A group or a skill lacks an output when the step that gives it is skipped. */
static void note_lack(const struct wf_view *view, const struct wf_known_step *source) {
    if (view->lacks && source)
        *view->lacks = wf_flow_steered(view->walk->arena, *view->lacks, source->steering);
}

static const struct wf_flow *read_output(const struct wf_view *view,
                                         const struct wf_template *template) {
    for (size_t i = 0; i < template->ref_count; i++)
        if (template->refs[i]->kind == WF_REF_STEP && !template->refs[i]->guarded)
            note_lack(view, known_step(view, template->refs[i]->step));
    return wf_view_read(view, template);
}

static const struct wf_flow *read_step(const struct wf_view *view, const struct wf_ref *ref) {
    struct wf_arena *arena = view->walk->arena;
    const struct wf_known_step *step = known_step(view, ref->step);
    if (!step)
        return NULL;
    switch (ref->field) {
    case WF_FIELD_OUTPUT: /* whatever decides whether it runs picks the side of a `??` */
        return ref->guarded ? wf_flow_steered(arena, step->output, step->steering) : step->output;
    case WF_FIELD_ROUNDS:
        return step->rounds;
    case WF_FIELD_SUMMARY:
        return step->summary;
    default:
        return wf_flow_mix(arena, step->quotable, NULL,
                           ref->field == WF_FIELD_STATUS ? WF_FREE_CHOICE : WF_FREE_TEXT);
    }
}

static const struct wf_flow *read_ref(const void *context, const struct wf_ref *ref) {
    const struct wf_view *view = context;
    struct wf_arena *arena = view->walk->arena;
    if (ref->kind == WF_REF_STEP)
        return read_step(view, ref);
    if (ref->kind == WF_REF_INPUT)
        return ref->name ? wf_flow_part(arena, view->inputs, ref->name) : view->inputs;
    if (ref->kind == WF_REF_RUN && wf_text_equal(ref->name, "status"))
        return wf_flow_steered(arena, NULL, view->run_error);
    if (ref->kind == WF_REF_RUN && wf_text_equal(ref->name, "error"))
        return view->run_error;
    for (const struct wf_known_local *local = view->locals; ref->kind == WF_REF_LOCAL && local;
         local = local->outer)
        if (strcmp(local->name, ref->name) == 0)
            return local->flow;
    return NULL;
}

void wf_view_may_quote(const struct wf_view *view, const struct wf_flow *flow) {
    if (wf_flow_taints(flow).count)
        *view->quotable = wf_flow_mix(view->walk->arena, *view->quotable, flow, WF_FREE_TEXT);
}

const struct wf_flow *wf_view_read(const struct wf_view *view, const struct wf_template *template) {
    const struct wf_flow *flow =
        wf_template_flow(view->walk->arena, template, &(struct wf_flow_env){read_ref, view});
    for (size_t i = 0; template && i < template->ref_count; i++)
        wf_view_may_quote(view, read_ref(view, template->refs[i]));
    return flow;
}

void wf_view_bind(struct wf_view *view, const char *name, const struct wf_flow *flow) {
    struct wf_known_local *local = WF_NEW(view->walk->arena, struct wf_known_local);
    *local = (struct wf_known_local){name, flow, view->locals};
    view->locals = local;
}

static struct wf_view walk_block(const struct wf_view *outer, const struct wf_block *block);

static const struct wf_flow *walk_attempt(const struct wf_view *outer, const struct wf_step *step) {
    struct wf_arena *arena = outer->walk->arena;
    struct wf_view view = *outer;
    view.times = wf_bound_times(arena, view.times, (double)step->max_attempts);
    const struct wf_step_parts parts = wf_parts_of(step);
    const struct wf_flow *output;
    if (step->once)
        view.steering = wf_flow_steered(arena, view.steering, wf_view_read(&view, step->once));
    if (parts.body) {
        const struct wf_view inner = walk_block(&view, parts.body);
        const struct wf_known_step *last = &inner.blocks->steps[parts.body->step_count - 1];
        note_lack(&inner, parts.value ? NULL : last);
        output = parts.value ? read_output(&inner, parts.value) : last->output;
    } else {
        output = wf_walk_leaf(&view, step);
    }
    if (step->returns_schema && !wf_kind_of(step)->has_goal)
        output = wf_flow_held(arena, output, wf_schema_source(step->returns_schema));
    wf_view_may_quote(&view, output);
    wf_view_bind(&view, "output", output);
    wf_walk_checks(&view, step);
    return output;
}

/* A round sees the one before it, so rounds are tried until they bring nothing new. */
static const struct wf_flow *walk_rounds(const struct wf_view *outer, const struct wf_step *step) {
    struct wf_walk *walk = outer->walk;
    const struct wf_flow *previous = NULL;
    const struct wf_cost cost = walk->cost;
    walk->trial_rounds++;
    for (int64_t round = 1; round < step->repeat->max && walk->visits <= WF_MOST_VISITS; round++) {
        struct wf_view view = *outer;
        wf_view_bind(&view, "previous", previous);
        const struct wf_flow *next =
            wf_flow_merge(walk->arena, previous, walk_attempt(&view, step));
        if (round > MOST_DETAILED_ROUNDS)
            next = wf_flow_mix(walk->arena, next, NULL, WF_FREE_TEXT);
        const bool is_settled = (next ? next->weight : 0) == (previous ? previous->weight : 0) &&
                                round != MOST_DETAILED_ROUNDS + 1;
        previous = next;
        if (is_settled)
            break;
    }
    walk->trial_rounds--;
    walk->cost = cost;
    struct wf_view view = *outer;
    wf_view_bind(&view, "output", previous);
    view.steering =
        wf_flow_steered(walk->arena, view.steering, wf_view_read(&view, step->repeat->until));
    view.locals = outer->locals;
    view.times = wf_bound_times(walk->arena, view.times, (double)step->repeat->max);
    wf_view_bind(&view, "previous", previous);
    return walk_attempt(&view, step);
}

static struct wf_bound count_items(const struct wf_view *view, const struct wf_step *step,
                                   const struct wf_flow *list) {
    struct wf_walk *walk = view->walk;
    struct wf_arena *arena = walk->arena;
    if (list && list->has_length)
        return list->length;
    const char *name = wf_format(arena, "len(%s)", view->path);
    if (!walk->trial_rounds)
        wf_list_add(
            &walk->lengths,
            WF_OBJECT_OF(
                arena, {"name", wf_string(arena, name)},
                {"list", wf_string(arena, wf_value_text(arena, step->for_each->source).ptr)},
                {"by_model", wf_bool(wf_flow_taints(list).count > 0)}));
    return wf_bound_unknown(arena, name);
}

static struct wf_known_step walk_step(const struct wf_view *outer, const struct wf_step *step) {
    struct wf_arena *arena = outer->walk->arena;
    struct wf_known_step known = {0};
    struct wf_view view = *outer;
    const struct wf_flow *lacks = NULL;
    view.quotable = &known.quotable;
    view.lacks = &lacks;
    view.path = wf_format(arena, "%s%s%s", outer->path, outer->path[0] ? "/" : "", step->id);
    if (step->queue && !view.walk->trial_rounds)
        wf_list_add(&view.walk->queues, WF_OBJECT_OF(arena, {"step", wf_string(arena, view.path)},
                                                     {"queue", wf_string(arena, step->queue)}));
    const char *waiting = view.walk->trial_rounds ? NULL : wf_describe_waiting(arena, step);
    if (waiting)
        wf_list_add(&view.walk->waits, WF_OBJECT_OF(arena, {"step", wf_string(arena, view.path)},
                                                    {"about", wf_string(arena, waiting)}));
    if (step->once && !view.walk->trial_rounds)
        wf_list_add(
            &view.walk->once,
            WF_OBJECT_OF(arena, {"step", wf_string(arena, view.path)},
                         {"key", wf_string(arena, wf_value_text(arena, step->once->source).ptr)}));
    /* It may be skipped with any step whose output it uses. */
    for (size_t i = 0; i < step->use_count; i++) {
        const struct wf_known_step *used = known_step(&view, step->uses[i]);
        view.steering = wf_flow_steered(arena, view.steering, used ? used->steering : NULL);
    }
    struct wf_bound length = {0};
    if (step->for_each) {
        const struct wf_flow *list = wf_view_read(&view, step->for_each);
        length = count_items(&view, step, list);
        view.times = wf_bound_product(arena, view.times, length);
        view.steering = wf_flow_steered(arena, view.steering, list);
        wf_view_bind(&view, "index", NULL);
        wf_view_bind(&view, step->item_name, wf_flow_part(arena, list, NULL));
    }
    known.steering = view.steering =
        wf_flow_steered(arena, view.steering, wf_view_read(&view, step->when));
    const struct wf_flow *output =
        step->repeat ? walk_rounds(&view, step) : walk_attempt(&view, step);
    known.steering = wf_flow_steered(arena, known.steering, lacks);
    known.output = wf_flow_through(arena, output, view.path);
    if (step->repeat) {
        const struct wf_bound rounds = wf_bound_of(arena, (double)step->repeat->max);
        known.rounds = wf_flow_list(arena, known.output, &rounds);
    }
    if (step->for_each)
        known.output = wf_flow_list(arena, known.output, &length);
    known.quotable = wf_flow_through(arena, known.quotable, view.path);
    /* A tool's summary may quote its arguments. */
    const bool quotes = wf_step_tool(step) || wf_parts_of(step).body;
    known.summary = wf_flow_mix(arena, known.output, quotes ? known.quotable : NULL, WF_FREE_TEXT);
    return known;
}

/* By halves: adding one step at a time would copy all that came before it. */
static const struct wf_flow *quotable_of(struct wf_arena *arena, const struct wf_known_block *known,
                                         const size_t *nodes, size_t count) {
    if (count > 1)
        return wf_flow_mix(arena, quotable_of(arena, known, nodes, count / 2),
                           quotable_of(arena, known, nodes + count / 2, count - count / 2),
                           WF_FREE_TEXT);
    return count && nodes[0] < known->block->step_count ? known->steps[nodes[0]].quotable : NULL;
}

static struct wf_view walk_block(const struct wf_view *outer, const struct wf_block *block) {
    struct wf_walk *walk = outer->walk;
    struct wf_known_block *known = WF_NEW(walk->arena, struct wf_known_block);
    *known = (struct wf_known_block){
        block, WF_NEW_ARRAY(walk->arena, struct wf_known_step, block->step_count), outer->blocks};
    struct wf_view view = *outer;
    view.blocks = known;
    const size_t *order = wf_block_order(walk->arena, block);
    for (size_t i = 0; i < block->node_count; i++)
        if (order[i] < block->step_count && ++walk->visits <= WF_MOST_VISITS)
            known->steps[order[i]] = walk_step(&view, &block->steps[order[i]]);
    wf_view_may_quote(outer, quotable_of(walk->arena, known, order, block->node_count));
    return view;
}

/* A run sees what the one before it saved, so runs are tried until they bring nothing new. */
static const struct wf_flow *walk_earlier_runs(const struct wf_view *start,
                                               const struct wf_workflow *workflow) {
    struct wf_walk *walk = start->walk;
    struct wf_arena *arena = walk->arena;
    const struct wf_state_spec *spec = workflow->state;
    const struct wf_cost cost = walk->cost;
    const struct wf_flow *state = NULL;
    walk->trial_rounds++;
    for (size_t run = 0; run <= spec->save.count && walk->visits <= WF_MOST_VISITS; run++) {
        const struct wf_flow *quotable = NULL, *before = state;
        struct wf_view view = *start;
        view.quotable = &quotable;
        wf_view_bind(&view, "state", state);
        view = walk_block(&view, workflow->body);
        struct wf_flow_field *fields =
            WF_NEW_ARRAY(arena, struct wf_flow_field, spec->params.count);
        for (size_t i = 0; i < spec->params.count; i++) {
            const struct wf_param *param = &spec->params.items[i];
            const struct wf_flow *saved =
                wf_view_read(&view, wf_bindings_find(spec->save, param->name));
            fields[i] = (struct wf_flow_field){
                param->name, wf_flow_held(arena, wf_flow_through(arena, saved, "state"),
                                          wf_schema_source(param->schema))};
        }
        state = wf_flow_new(arena,
                            (struct wf_flow){.fields = fields, .field_count = spec->params.count});
        if (before && before->weight == state->weight)
            break;
    }
    walk->trial_rounds--;
    walk->cost = cost;
    return state;
}

const struct wf_flow *wf_walk_workflow(const struct wf_view *caller,
                                       const struct wf_workflow *workflow,
                                       const struct wf_flow *inputs) {
    struct wf_arena *arena = caller->walk->arena;
    struct wf_view start = *caller;
    start.inputs = inputs;
    start.blocks = NULL;
    start.locals = NULL;
    start.results = NULL;
    const struct wf_rules outer = caller->rules, own = workflow->rules;
    const struct wf_rule **rules =
        WF_NEW_ARRAY(arena, const struct wf_rule *, outer.count + own.count);
    for (size_t i = 0; i < outer.count + own.count; i++)
        rules[i] = i < outer.count ? outer.items[i] : own.items[i - outer.count];
    start.rules = (struct wf_rules){rules, outer.count + own.count};
    if (workflow->state)
        wf_view_bind(&start, "state", walk_earlier_runs(&start, workflow));
    struct wf_view view = walk_block(&start, workflow->body);
    struct wf_flow_field *outputs =
        WF_NEW_ARRAY(arena, struct wf_flow_field, workflow->outputs.count);
    for (size_t i = 0; i < workflow->outputs.count; i++)
        outputs[i] = (struct wf_flow_field){workflow->outputs.items[i].name,
                                            read_output(&view, workflow->outputs.items[i].value)};
    if (workflow->finally) {
        view.path = wf_format(arena, "%s%sfinally", view.path, view.path[0] ? "/" : "");
        view.run_error = *view.quotable;
        walk_block(&view, workflow->finally);
    }
    return wf_flow_new(arena,
                       (struct wf_flow){.fields = outputs, .field_count = workflow->outputs.count});
}
