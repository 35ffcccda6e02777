/* The keys that hold between the runs of a workflow. */
#include "lang/compiler/between.h"

#include "lang/kinds/builder.h"
#include "lang/kinds/once.h"

static const struct wf_key concurrency_keys[] = {
    {KEY("key", ANY, "Only runs with the same value count together; it sees `inputs` and `env`."),
     .mistaken = " group "},
    {KEY("limit", POSITIVE_COUNT, "The most runs that are unfinished at once (1)."),
     .mistaken = " max max_runs "},
    {KEY("on_conflict", CHOICE, "What a run does that would pass the limit (`queue`)."),
     CHOICES("queue", "skip", "replace"), .mistaken = " cancel-in-progress policy overlap "},
};
const struct wf_syntax wf_concurrency_syntax = SYNTAX("'concurrency'", concurrency_keys);

/* Its turn would have to be taken in the middle of another workflow's run. */
void wf_check_callable(struct wf_compiler *c, const struct wf_workflow *skill,
                       struct wf_span span) {
    const char *key = skill->state          ? "state"
                      : skill->concurrency  ? "concurrency"
                      : skill->conversation ? "conversation"
                                            : NULL;
    if (!key)
        return;
    wf_diags_error(c->diags, span, "'%s' has '%s', so it cannot be called as a skill", skill->name,
                   key);
    wf_diags_hint(c->diags,
                  "'%s' holds between whole runs: move it to the workflow that calls, or "
                  "run that one by itself",
                  key);
}

void wf_build_concurrency(struct wf_compiler *c, struct wf_unit *unit) {
    const struct wf_record record = wf_record_inner(c->diags, &unit->record, "concurrency");
    if (!record.node)
        return;
    const struct wf_visible scope = {
        .unit = unit,
        .before_run = "the key is worked out before the run, from 'inputs' and 'env'"};
    struct wf_concurrency *concurrency = WF_NEW(c->arena, struct wf_concurrency);
    *concurrency = (struct wf_concurrency){
        wf_build_template(c, &scope, wf_record_get(&record, "key")),
        wf_record_int(&record, "limit", 1),
        (enum wf_overlap)wf_record_int(&record, "on_conflict", WF_OVERLAP_QUEUE)};
    if (concurrency->key)
        wf_check_types(c, concurrency->key, WF_T_ANY & ~(unsigned)WF_T_NULL, "key");
    /* Runs that share a key by mistake lose nothing by queueing. */
    if (concurrency->on_conflict != WF_OVERLAP_QUEUE)
        wf_require_all_parts(concurrency->key);
    unit->workflow.concurrency = concurrency;
}

static void refuse_name(struct wf_compiler *c, const struct wf_yaml *name) {
    if (!name || !wf_text_equal(name->text.ptr, "state"))
        return;
    wf_diags_error(c->diags, name->span, "in this workflow, 'state' names what it saves");
    wf_diags_hint(c->diags, "choose another name");
}

void wf_declare_state(struct wf_compiler *c, struct wf_unit *unit) {
    if (!wf_record_key(&unit->record, "state"))
        return;
    refuse_name(c, wf_yaml_key(wf_record_get(&unit->record, "define"), "state"));
    struct wf_state_spec *spec = WF_NEW(c->arena, struct wf_state_spec);
    struct wf_local *local = WF_NEW(c->arena, struct wf_local);
    *local = (struct wf_local){.name = "state"};
    unit->state = local;
    const struct wf_yaml *mapping = wf_record_get(&unit->record, "state");
    for (size_t i = 0; i < 2 * wf_yaml_count(mapping); i++) {
        const struct wf_yaml *aid =
            wf_yaml_key(mapping->items[i / 2], i % 2 ? "choices" : "advanced");
        if (!aid)
            continue;
        wf_diags_error(c->diags, aid->span, "'%s' does nothing under 'state'", aid->text.ptr);
        wf_diags_hint(c->diags, "remove it: no model sets these values");
        return;
    }
    if (!wf_build_params(c, unit->skill, &unit->record, "state", &spec->params))
        return;
    for (size_t i = 0; i < spec->params.count; i++)
        ((struct wf_param *)spec->params.items)[i].required = false;
    local->shape = wf_params_shape(c, &spec->params);
    unit->workflow.state = spec;
}

void wf_build_save(struct wf_compiler *c, struct wf_unit *unit, const struct wf_visible *scope) {
    const struct wf_yaml *mapping = wf_record_get(&unit->record, "save");
    struct wf_state_spec *spec = (struct wf_state_spec *)unit->workflow.state;
    if (mapping && !unit->state) {
        wf_diags_error(c->diags, wf_record_key(&unit->record, "save")->span,
                       "'save' does nothing without 'state'");
        wf_diags_hint(c->diags,
                      "declare each name, as in state: {cursor: {type: integer, default: 0}}");
    }
    if (!spec || !mapping)
        return;
    spec->save = wf_build_bindings(c, scope, mapping, wf_build_template);
    for (size_t i = 0; i < spec->save.count; i++) {
        const struct wf_binding *entry = &spec->save.items[i];
        const struct wf_param *param = wf_params_find(&spec->params, entry->name);
        const bool clears =
            param && wf_is_nothing(param->default_value) && wf_is(entry->value->source, WF_NULL);
        if (!param) {
            wf_diags_error(c->diags, mapping->keys[i]->span, "'%s' is not under 'state'",
                           entry->name);
            wf_diags_hint(c->diags, "%s",
                          wf_params_hint(c->arena, &spec->params, entry->name, "name"));
        } else if (param->schema && !clears) {
            wf_check_against(c, entry->value, param->schema, entry->name);
        }
    }
}

static bool varies_by_item(const struct wf_template *key) {
    for (size_t i = 0; i < key->ref_count; i++)
        if (key->refs[i]->kind == WF_REF_LOCAL && !wf_text_equal(key->refs[i]->name, "state"))
            return true;
    return false;
}

static bool varies_by_round(const struct wf_template *key) {
    for (size_t i = 0; i < key->ref_count; i++)
        if (key->refs[i]->kind == WF_REF_LOCAL &&
            WF_IS_ONE_OF(key->refs[i]->name, "round", "previous"))
            return true;
    return false;
}

void wf_build_once(const struct wf_step_builder *b) {
    struct wf_compiler *c = b->c;
    if (b->unit->state)
        refuse_name(c, wf_record_get(b->record, "as"));
    const struct wf_yaml *node = wf_record_get(b->record, "once");
    if (!node)
        return;
    b->step->once = wf_require_all_parts(wf_build_key(b, "once"));
    b->step->once_span = node->span;
    if (c->in_plan) {
        wf_refuse_key(b, "once", "that the workflow's author wrote", "remove it");
    } else if (b->step->risk == WF_RISK_READ && !c->diags->error_count) {
        wf_refuse_key(b, "once", "with an effect",
                      "remove it; to keep a value for later runs, use 'state' and 'save'");
    } else if (wf_is(node->value, WF_BOOL) || wf_is_nothing(node->value)) {
        wf_diags_error(c->diags, node->span, "'once' takes a key, which says once for what");
        wf_diags_hint(c->diags, "write once: \"${{ inputs.order }}\", or a word for once ever");
    } else if (b->step->for_each && !varies_by_item(b->step->once)) {
        wf_diags_error(c->diags, node->span, "all items have this key, so only one would run");
        wf_diags_hint(c->diags, "build the key from '%s'", b->step->item_name);
    } else if (wf_record_get(b->record, "repeat") && !varies_by_round(b->step->once)) {
        wf_diags_error(c->diags, node->span,
                       "all rounds have this key, so only the first would run");
        wf_diags_hint(c->diags,
                      "build the key from 'round', or put 'once' on a group around this step");
    }
}

static bool make_one_call(const struct wf_step *a, const struct wf_step *b) {
    const struct wf_tool_use *x = wf_parts_of(a).call, *y = wf_parts_of(b).call;
    bool is_same = x && y && x->tool == y->tool && x->with.count == y->with.count &&
                   wf_value_equal(a->once->source, b->once->source);
    for (size_t i = 0; is_same && i < x->with.count; i++)
        is_same = wf_text_equal(x->with.items[i].name, y->with.items[i].name) &&
                  wf_value_equal(x->with.items[i].value->source, y->with.items[i].value->source);
    return is_same;
}

/* As where an approval escalates: a second run could take the other branch. */
static void check_shared_key(struct wf_compiler *c, struct wf_once_steps all,
                             const struct wf_once_step *own) {
    const struct wf_once_step *other = all.items;
    while (other < own && !(other->step->block == own->step->block && !other->step->for_each &&
                            make_one_call(other->step, own->step)))
        other++;
    if (other == own)
        return;
    wf_diags_warn(c->diags, own->step->once_span,
                  "step '%s' makes the same call, and each has keys of its own, so it can happen "
                  "twice",
                  other->step->id);
    wf_diags_hint(c->diags, "put both in a group, and 'once' on that");
}

/* Only an id that wfrun has made up has a colon. */
void wf_check_once_ids(struct wf_compiler *c, const struct wf_unit *unit) {
    if (c->diags->error_count)
        return;
    const struct wf_once_steps all = wf_once_steps_of(c->arena, &unit->workflow);
    for (const struct wf_once_step *own = all.items; own && own < all.items + all.count; own++) {
        check_shared_key(c, all, own);
        const bool is_unnamed = strchr(own->step->id, ':');
        const struct wf_toolspec *tool = wf_step_tool(own->step);
        const bool needs_id = is_unnamed && (!tool || tool->is_inline);
        if (!needs_id && !(strchr(own->place, ':') && wf_once_peers(c->arena, all, own)->count))
            continue;
        wf_diags_warn(c->diags, own->step->once_span,
                      "the keys are kept under this step's id, which an edit could change");
        wf_diags_hint(c->diags, "give %s an 'id'",
                      is_unnamed ? "the step" : "each group around it");
    }
}
