/* What each name in an expression stands for, and the edges that follow. */
#include "lang/compiler/rules.h"

struct binder {
    struct wf_compiler *c;
    const struct wf_visible *scope;
    struct wf_ref *ref;
    const struct wf_parsed *parsed;
    struct wf_span span;
};

/* Of the reference's name alone. */
static struct wf_span name_span(const struct binder *b) {
    const struct wf_ref *ref = b->ref;
    const char *text = b->parsed->text.ptr + ref->offset;
    const size_t root = ref->kind == WF_REF_LOCAL ? 0 : wf_word_length(text, "");
    const char *name = memmem(text + root, ref->length - root, ref->name, strlen(ref->name));
    if (!name || ref->definition)
        return b->span;
    return wf_expr_span(b->c, b->parsed, (size_t)(name - b->parsed->text.ptr), strlen(ref->name));
}

const struct wf_local *wf_find_local(const struct wf_local *locals, const char *name) {
    while (locals && !wf_text_equal(locals->name, name))
        locals = locals->outer;
    return locals;
}

struct wf_draft *wf_find_step(const struct wf_draft_block *block, const char *id) {
    struct wf_draft *found = NULL;
    for (; block && !found; block = block->outer)
        found = wf_map_get(&block->ids, id);
    return found;
}

static void report_unknown_step(struct wf_compiler *c, const struct wf_unit *unit,
                                const struct wf_draft_block *block, const char *id,
                                struct wf_span span) {
    for (const struct wf_draft_block *at = block; at; at = at->outer)
        if (at->lost_ids)
            return;
    const struct wf_draft *hidden = wf_map_get(&unit->inner_ids, id);
    if (hidden && hidden->block->group) {
        wf_diags_error(c->diags, span, "step '%s' is private to the group on line %d", id,
                       hidden->block->group->step->loc.line);
        wf_diags_hint(c->diags, "pass its value out through that group's 'output'");
    } else if (hidden) {
        wf_diags_error(c->diags, span, "step '%s' is under 'finally'", id);
        wf_diags_hint(c->diags, "only other steps under 'finally' can refer to it");
    } else {
        wf_diags_error(c->diags, span, "unknown step '%s'", id);
        struct wf_nearest nearest = {.word = id};
        for (; block; block = block->outer)
            wf_offer_names(c, &nearest, &block->ids);
        wf_diags_suggest(c->diags, nearest.best);
        wf_diags_hint(c->diags, "a step can be referred to only by its 'id'");
    }
}

/* Makes `draft`, or the group around it that stands beside `target`, wait for `target`. False when
 * that is `target` itself. */
static bool add_wait(struct wf_compiler *c, struct wf_draft *draft, const struct wf_draft *target,
                     struct wf_span span) {
    while (draft && draft->block != target->block)
        draft = draft->block->group;
    if (draft && draft != target) {
        const struct wf_wait_edge edge = {target->step->index, span};
        WF_APPEND(c->arena, draft->waits, draft->wait_count, edge);
    }
    return draft != target;
}

void wf_bind_need(struct wf_compiler *c, struct wf_draft *draft, struct wf_unit *unit,
                  const struct wf_yaml *id) {
    const struct wf_draft *target = wf_find_step(draft->block, id->text.ptr);
    if (!target)
        report_unknown_step(c, unit, draft->block, id->text.ptr, id->span);
    else if (!add_wait(c, draft, target, id->span))
        wf_diags_error(c->diags, id->span,
                       target == draft ? "step '%s' cannot wait for itself"
                                       : "a step cannot wait for '%s', the group that holds it",
                       id->text.ptr);
}

static void report_self_reference(const struct binder *b, const struct wf_draft *target) {
    struct wf_diags *diags = b->c->diags;
    const bool is_own = target == b->scope->step;
    wf_diags_error(diags, b->span,
                   is_own ? "step '%s' cannot refer to itself"
                          : "a step cannot refer to '%s', the group that holds it",
                   b->ref->name);
    if (is_own && wf_find_local(b->scope->locals, "output"))
        wf_diags_hint(diags, "here its own output is just 'output'");
    else if (wf_record_key(&target->record, "repeat"))
        wf_diags_hint(diags, "the output of the round before is 'previous'");
}

static bool bind_step(const struct binder *b) {
    struct wf_compiler *c = b->c;
    struct wf_draft *user = b->scope->step;
    const enum wf_step_field field = b->ref->field;
    if (!b->scope->block) {
        wf_diags_error(c->diags, b->span, "steps cannot be read here");
        wf_diags_hint(c->diags,
                      b->scope->in_toolspec ? "declare a parameter, and pass the value under 'with'"
                      : b->scope->in_notify ? "'notify' sees 'inputs', 'run' and 'request'"
                      : b->scope->sees_history
                          ? "a rule reads what steps did through calls('TOOL')"
                          : "'allow' sees the call's arguments as 'args', and 'inputs'");
        return false;
    }
    struct wf_draft *target = wf_find_step(b->scope->block, b->ref->name);
    if (!target) {
        report_unknown_step(c, b->scope->unit, b->scope->block, b->ref->name, name_span(b));
        return false;
    }
    if (!add_wait(c, user, target, b->span)) {
        report_self_reference(b, target);
        return false;
    }
    const char *needed = field == WF_FIELD_ERRORS   ? "for_each"
                         : field == WF_FIELD_ROUNDS ? "repeat"
                         : field == WF_FIELD_ARGS   ? "approval"
                                                    : NULL;
    if (needed && !wf_record_key(&target->record, needed)) {
        wf_diags_error(c->diags, b->span, "step '%s' has no '%s', since it has no '%s'",
                       b->ref->name, wf_step_field_names[field], needed);
        wf_diags_suggest(c->diags, field == WF_FIELD_ERRORS ? "error" : "output");
        return false;
    }
    b->ref->step = target->step;
    if (b->scope->defining)
        return true;
    target->step->keeps_args |= field == WF_FIELD_ARGS;
    target->step->keeps_rounds |= field == WF_FIELD_ROUNDS;
    const bool reads_result = field == WF_FIELD_OUTPUT || field == WF_FIELD_SUMMARY ||
                              field == WF_FIELD_ROUNDS || field == WF_FIELD_ARGS;
    target->step->is_read |= reads_result;
    target->step->is_watched |=
        !reads_result || b->ref->seeks_null || !wf_record_key(&target->record, "for_each");
    if (user && user->block == b->scope->block && reads_result && !b->ref->guarded)
        WF_APPEND(c->arena, user->uses, user->use_count, target->step);
    return true;
}

static bool bind_input(const struct binder *b) {
    struct wf_compiler *c = b->c;
    const struct wf_params *inputs = &b->scope->unit->workflow.inputs;
    if (b->scope->in_toolspec) {
        wf_diags_error(c->diags, b->span, "%s cannot read the workflow's inputs",
                       b->scope->in_server ? "an MCP server" : "a toolspec");
        wf_diags_hint(c->diags, b->scope->in_server
                                    ? "it is started first, and sees only 'env' and 'secrets'"
                                    : "declare a parameter, and pass the input under 'with'");
        return false;
    }
    if (!b->ref->name || wf_params_find(inputs, b->ref->name))
        return true;
    if (b->scope->unit->lost_inputs)
        return false;
    wf_diags_error(c->diags, name_span(b), "unknown input '%s'", b->ref->name);
    wf_diags_advise(b->c->diags, b->ref->unknown_hint);
    if (wf_diags_wants_hint(c->diags))
        wf_diags_hint(c->diags, "%s",
                      inputs->count ? wf_params_hint(c->arena, inputs, b->ref->name, "input")
                                    : "declare it under 'inputs'");
    return false;
}

void wf_count_need(struct wf_compiler *c, const char *variable, int change) {
    const struct wf_map_entry *place = wf_map_find(&c->variable_places, wf_str_of(variable));
    int64_t *needs = &wf_map_entry(&c->variable_needs, wf_str_of(variable))->number;
    *needs += change;
    if (place)
        c->program->variables[place->number - 1].required = *needs > 0;
}

static bool bind_variable(const struct binder *b) {
    struct wf_compiler *c = b->c;
    const struct wf_unit *unit = b->scope->unit;
    const char *name = b->ref->name;
    const bool is_secret = b->ref->kind == WF_REF_SECRET;
    const struct wf_map *declared = is_secret ? &unit->secrets : &unit->env;
    if (is_secret && !b->scope->secrets) {
        wf_diags_error(c->diags, b->span, "a secret cannot be used here");
        wf_diags_hint(c->diags,
                      "it may stand only in a toolspec's 'env', 'stdin', 'http' and 'sql', "
                      "in a model's 'headers' and a webhook's 'verify', so that no journal or "
                      "prompt holds it");
        return false;
    }
    if (is_secret)
        WF_APPEND(c->arena, b->scope->secrets->items, b->scope->secrets->count, b->ref);
    if (wf_map_get(declared, name)) {
        if (!b->ref->guarded && !c->in_lookups && !b->scope->defining && !b->scope->in_trigger)
            wf_count_need(c, name, 1);
        return true;
    }
    if (unit->lost_variables)
        return false;
    const char *key = is_secret ? "secrets" : "env";
    wf_diags_error(c->diags, name_span(b), "'%s' is not declared under '%s'", name, key);
    if (wf_map_get(is_secret ? &unit->env : &unit->secrets, name))
        wf_diags_hint(c->diags, "it is declared under '%s'", is_secret ? "env" : "secrets");
    struct wf_nearest nearest = {.word = name};
    wf_offer_names(c, &nearest, declared);
    wf_diags_suggest(c->diags, nearest.best);
    wf_diags_hint(c->diags,
                  unit->record.node ? "add %s: [%s] at the top of this file"
                                    : "write this file as {%s: [%s], tools: [...]}",
                  key, name);
    return false;
}

static bool bind_run(const struct binder *b) {
    static const char *const fields[] = {"id", "started", "date", "status", "error", "url"};
    const size_t visible = b->scope->in_server     ? 0
                           : b->scope->in_toolspec ? 1
                           : b->scope->in_notify   ? 6
                           : b->scope->in_finally  ? 5
                                                   : 3;
    const int index = wf_name_index(b->ref->name, fields, WF_COUNT(fields));
    struct wf_diags *diags = b->c->diags;
    if (index >= 0 && (size_t)index < visible)
        return true;
    if (index >= 0) {
        wf_diags_error(diags, b->span, "'run.%s' cannot be read here", b->ref->name);
        wf_diags_hint(diags, b->scope->in_server ? "a server is started before the run is"
                             : b->scope->in_toolspec
                                 ? "a toolspec sees only run.id; pass the rest as parameters"
                             : wf_text_equal(b->ref->name, "url")
                                 ? "it is known only under 'notify'"
                                 : "it is known only to the steps under 'finally'");
        return false;
    }
    wf_diags_error(diags, name_span(b), "'run' has no field '%s'", b->ref->name);
    wf_diags_suggest(diags, wf_nearest_name(b->ref->name, fields, visible));
    wf_diags_hint(diags, "it has id, started and date; under 'finally', status and error too");
    return false;
}

static void hint_at_local(const struct binder *b) {
    static const struct {
        const char *name, *hint;
    } homes[] = {
        {"item", "'item' is known inside a step with 'for_each', unless 'as' renames it"},
        {"index", "'index' is known inside a step with 'for_each'"},
        {"previous", "'previous' is known inside the rounds of a step with 'repeat'"},
        {"round", "'round' is known inside the rounds of a step with 'repeat'"},
        {"output", "'output' is known in 'check', 'until', 'undo', a toolspec's 'summary', and the "
                   "'values' of 'choices' that name a 'tool'"},
        {"trigger", "'trigger' is known under 'on', whose 'inputs' pass it on to the run"},
        {"state", "'state' is known to the steps, 'outputs', 'save' and 'rules' of a workflow with "
                  "'state'"},
        {"params", "'params' is known in a toolspec; a workflow reads 'inputs'"},
    };
    static const char *const roots[] = {"inputs", "steps", "env", "secrets", "run"};
    struct wf_diags *diags = b->c->diags;
    const struct wf_visible *scope = b->scope;
    const char *name = b->ref->name;
    if (scope->defining && WF_IS_ONE_OF(name, "item", "index", "previous", "round", "output",
                                        "params", "args", "tool", "time"))
        wf_diags_hint(diags, "a definition gets such a value as a parameter: ${{ x => ... }}");
    const struct wf_local *params = wf_find_local(scope->locals, "params");
    for (size_t i = 0; params && params->shape && i < params->shape->field_count; i++)
        if (strcmp(params->shape->fields[i].name, name) == 0)
            wf_diags_hint(diags, "did you mean 'params.%s'?", name);
    if (wf_find_step(scope->block, name))
        wf_diags_hint(diags, "did you mean 'steps.%s.output'?", name);
    if (!scope->in_toolspec && !scope->in_trigger &&
        wf_params_find(&scope->unit->workflow.inputs, name))
        wf_diags_hint(diags, "did you mean 'inputs.%s'?", name);
    for (size_t i = 0; i < WF_COUNT(homes); i++)
        if (strcmp(homes[i].name, name) == 0)
            wf_diags_hint(diags, "%s", homes[i].hint);
    struct wf_nearest nearest = {.word = name};
    for (const struct wf_local *local = scope->locals; local; local = local->outer)
        wf_nearest_offer(&nearest, local->name);
    wf_offer_names(b->c, &nearest, &scope->unit->definitions);
    for (size_t i = 0; i < WF_COUNT(roots); i++)
        wf_nearest_offer(&nearest, roots[i]);
    wf_diags_suggest(diags, nearest.best);
    wf_diags_hint(diags, "if it is text, put it in quotes: '%s'", name);
}

static bool bind_history(const struct binder *b) {
    return wf_bind_history(b->c, b->scope, b->ref, b->span);
}

static bool bind_local(const struct binder *b) {
    if (wf_find_local(b->scope->locals, b->ref->name))
        return true;
    wf_diags_error(b->c->diags, name_span(b), "unknown name '%s'", b->ref->name);
    wf_diags_advise(b->c->diags, b->ref->unknown_hint);
    if (wf_diags_wants_hint(b->c->diags))
        hint_at_local(b);
    return false;
}

static bool bind(const struct binder *b) {
    static bool (*const binders[])(const struct binder *) = {
        [WF_REF_INPUT] = bind_input,     [WF_REF_ENV] = bind_variable,
        [WF_REF_SECRET] = bind_variable, [WF_REF_RUN] = bind_run,
        [WF_REF_STEP] = bind_step,       [WF_REF_LOCAL] = bind_local,
        [WF_REF_HISTORY] = bind_history,
    };
    const enum wf_ref_kind kind = b->ref->kind;
    const bool needs_run =
        kind == WF_REF_RUN || kind == WF_REF_STEP || (kind == WF_REF_INPUT && b->scope->in_trigger);
    if (!b->scope->before_run || !needs_run)
        return binders[kind](b);
    wf_diags_error(b->c->diags, b->span, "this cannot be read here");
    wf_diags_advise(b->c->diags, b->scope->before_run);
    return false;
}

void wf_bind_references(struct wf_compiler *c, const struct wf_visible *scope,
                        struct wf_parsed *parsed) {
    struct wf_yaml_cursor cursor = parsed->cursor;
    parsed->unit = scope->unit;
    parsed->locals = scope->locals;
    parsed->in_notify = scope->in_notify;
    for (size_t i = 0; i < parsed->template.ref_count; i++) {
        struct wf_ref *ref = parsed->template.refs[i];
        const size_t offset = (size_t)(parsed->text.ptr - parsed->node->text.ptr) + ref->offset;
        const struct binder binder = {c, scope, ref, parsed,
                                      wf_yaml_locate(&cursor, offset, ref->length)};
        const size_t count = c->diags->count;
        parsed->is_unbound |= !bind(&binder);
        if (ref->definition && c->diags->count > count) {
            struct wf_diag *diag = &c->diags->items[count];
            diag->message = wf_format(c->arena, "in %s: %s", ref->definition, diag->message);
        }
    }
}
