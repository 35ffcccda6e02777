/* The keys that a step of any kind may have. */
#include "lang/compiler/between.h"
#include "lang/kinds/builder.h"

enum { DEFAULT_ATTEMPTS = 3, DEFAULT_BACKOFF_MS = 1000, DEFAULT_REPAIRS = 2 };

struct wf_local *wf_add_local(struct wf_compiler *c, struct wf_visible *scope, const char *name) {
    struct wf_local *local = WF_NEW(c->arena, struct wf_local);
    *local = (struct wf_local){.name = name, .outer = scope->locals};
    scope->locals = local;
    return local;
}

const struct wf_template *wf_build_key(const struct wf_step_builder *b, const char *key) {
    return wf_build_template(b->c, &b->round, wf_record_get(b->record, key));
}

void wf_refuse_key(const struct wf_step_builder *b, const char *key, const char *home,
                   const char *hint) {
    const struct wf_yaml *name = wf_record_key(b->record, key);
    if (!name || !b->record->selector)
        return;
    wf_diags_error(b->c->diags, name->span, "'%s' is only for a step %s", key, home);
    wf_diags_advise(b->c->diags, hint);
}

static const char *item_name(const struct wf_step_builder *b) {
    static const char *const taken[] = {"inputs", "steps", "env",    "secrets",  "run",
                                        "index",  "round", "output", "previous", "args",
                                        "params", "true",  "false",  "null",     "in"};
    const struct wf_yaml *node = wf_record_get(b->record, "as");
    if (!node)
        return "item";
    const char *name = node->text.ptr;
    const bool is_taken = wf_name_index(name, taken, WF_COUNT(taken)) >= 0;
    if (is_taken || !wf_is_word(name, "")) {
        wf_diags_error(b->c->diags, node->span, "'%s' cannot name the item", name);
        wf_diags_hint(b->c->diags, is_taken ? "expressions already use that word"
                                            : "use letters, digits and '_'");
    }
    return is_taken ? "item" : name;
}

static void build_loops(struct wf_step_builder *b, struct wf_visible outer) {
    struct wf_draft *draft = b->draft;
    struct wf_step *step = b->step;
    b->item = outer;
    if (wf_record_key(b->record, "for_each")) {
        step->for_each = wf_build_value(b->c, &outer, wf_record_get(b->record, "for_each"));
        step->item_name = item_name(b);
        step->max_parallel = wf_record_int(b->record, "max_parallel", 0);
        draft->item = wf_add_local(b->c, &b->item, step->item_name);
        draft->index = wf_add_local(b->c, &b->item, "index");
    } else {
        wf_refuse_key(b, "as", "with 'for_each'",
                      "give it a list under 'for_each', or remove this key");
        wf_refuse_key(b, "max_parallel", "with 'for_each'",
                      "give it a list under 'for_each', or remove this key");
    }
    b->round = b->item;
    if (wf_record_key(b->record, "repeat")) {
        draft->round = wf_add_local(b->c, &b->round, "round");
        draft->previous = wf_add_local(b->c, &b->round, "previous");
    }
    b->result = b->round;
    draft->output = wf_add_local(b->c, &b->result, "output");

    const struct wf_record record = wf_record_inner(b->c->diags, b->record, "repeat");
    if (!record.node)
        return;
    struct wf_repeat *repeat = WF_NEW(b->c->arena, struct wf_repeat);
    repeat->until = wf_build_value(b->c, &b->result, wf_record_get(&record, "until"));
    repeat->max = wf_record_int(&record, "max", 1);
    repeat->continue_on_max = wf_text_equal(wf_record_text(&record, "on_max"), "continue");
    repeat->every = wf_build_value(b->c, &b->result, wf_record_get(&record, "every"));
    step->repeat = repeat;
    step->pauses = repeat->every != NULL;
    if (repeat->every && (b->c->in_plan || wf_record_int(&record, "max", 0) == 1)) {
        wf_diags_error(b->c->diags, wf_record_key(&record, "every")->span,
                       b->c->in_plan ? "a plan cannot wait"
                                     : "'every' does nothing with one round");
        wf_diags_hint(b->c->diags, "it is the wait between rounds; remove it");
    }
    if (wf_record_key(&record, "on_max") && !wf_record_key(&record, "until") && !record.lost_keys) {
        wf_diags_error(b->c->diags, wf_record_key(&record, "on_max")->span,
                       "'on_max' does nothing without 'until'");
        wf_diags_hint(b->c->diags, "all 'max' rounds run, and then the step has succeeded");
    }
}

/* Returns whether a model judges the step. */
static bool build_checks(const struct wf_step_builder *b) {
    const struct wf_yaml_items nodes = wf_record_items(b->record, "check");
    struct wf_check *checks = WF_NEW_ARRAY(b->c->arena, struct wf_check, nodes.count);
    bool is_judged = wf_record_lost(b->record, "check");
    for (size_t i = 0; i < nodes.count; i++) {
        const struct wf_record record =
            wf_record_item(b->c->diags, b->record, "check", nodes.items[i]);
        checks[i].loc = wf_span_loc(nodes.items[i]->span);
        checks[i].that = wf_build_value(b->c, &b->result, wf_record_get(&record, "that"));
        checks[i].judge = wf_build_template(b->c, &b->result, wf_record_get(&record, "judge"));
        checks[i].message = wf_build_template(b->c, &b->result, wf_record_get(&record, "message"));
        checks[i].on_fail = (enum wf_on_fail)wf_record_int(&record, "on_fail", WF_ON_FAIL_FAIL);
        is_judged |= !wf_record_key(&record, "that");
    }
    b->step->checks = checks;
    b->step->check_count = nodes.count;
    return is_judged;
}

static void check_model_name(const struct wf_step_builder *b, const struct wf_yaml *node) {
    const struct wf_unit *unit = b->unit;
    const struct wf_yaml *models = wf_record_get(&unit->record, "models");
    struct wf_nearest nearest = {.word = node->text.ptr};
    if (wf_get(wf_yaml_value(models), nearest.word) || wf_record_lost(&unit->record, "models"))
        return;
    if (strchr(nearest.word, '/')) {
        wf_check_model_id(b->c, node);
        return;
    }
    wf_diags_error(b->c->diags, node->span, "unknown model '%s'", nearest.word);
    for (size_t i = 0; i < wf_yaml_count(models) && wf_diags_wants_hint(b->c->diags); i++)
        wf_nearest_offer(&nearest, models->keys[i]->text.ptr);
    wf_diags_suggest(b->c->diags, nearest.best);
    wf_diags_hint(b->c->diags, "give a name under 'models', or PROVIDER/NAME such as openai/%s",
                  nearest.word);
}

static void build_model_keys(const struct wf_step_builder *b, bool is_answered, bool is_judged) {
    struct wf_compiler *c = b->c;
    b->step->max_repairs = wf_record_int(b->record, "max_repairs", DEFAULT_REPAIRS);
    if (!is_answered)
        wf_refuse_key(b, "fallback",
                      is_judged ? "in which a model gives the answer or the arguments"
                                : "that asks a model",
                      "to go on after a failure, use 'on_error: continue', and '?\?' where the "
                      "output is read");
    if (!is_answered && !is_judged) {
        wf_refuse_key(b, "model", "that asks a model", "remove it: this step asks none");
        wf_refuse_key(b, "max_repairs", "that asks a model", "remove it: this step asks none");
        return;
    }
    b->step->model = wf_record_text(b->record, "model");
    if (b->step->model)
        check_model_name(b, wf_record_get(b->record, "model"));
    b->step->fallback = wf_build_key(b, "fallback");
    b->unit->skill->asks_model = true;
    const struct wf_model_step entry = {b->step, &b->unit->workflow};
    WF_APPEND(c->arena, c->program->model_steps, c->program->model_step_count, entry);
}

/* These keys are about calls. Of a step that makes none, only a judge gives them a use. */
static void refuse_idle_keys(const struct wf_step_builder *b, bool is_judged) {
    const struct wf_kind *kind = wf_kind_of(b->step);
    const struct wf_step_parts parts = wf_parts_of(b->step);
    if (is_judged)
        return;
    if (kind->is_pure)
        wf_refuse_key(b, "timeout", "that calls a tool or a model",
                      "remove it: this step only computes");
    if (kind->is_pure ||
        (kind->waits && !b->step->check_count && !wf_record_key(b->record, "timeout")))
        wf_refuse_key(b, "retry", "that can end otherwise when it is tried again",
                      kind->waits ? "it waits again only after a 'timeout' or a failed 'check'"
                                  : "remove it: this step only computes");
    const struct wf_toolspec *tool = parts.call ? parts.call->tool : NULL;
    if (kind->is_pure || kind->waits ||
        (tool && wf_backend_type_of(tool)->is_local && !parts.fill.count && !parts.undo))
        wf_refuse_key(b, "queue", "whose calls a worker can make",
                      tool ? "the run itself calls the tools of MCP servers"
                           : "remove it: this step calls no tool and no model");
}

static void check_retried_failure(struct wf_compiler *c, const struct wf_yaml *node) {
    static const char *const kinds[] = {"http",      "timeout", "tool",  "output",
                                        "model",     "check",   "limit", "input",
                                        "not_found", "cluster", NULL};
    const char *kind = wf_text(node->value);
    const int64_t status = wf_is(node->value, WF_INT) ? node->value->integer : 0;
    if (node->broken || (status >= 300 && status <= 599) ||
        wf_name_index(kind, kinds, WF_COUNT(kinds) - 1) >= 0)
        return;
    wf_diags_error(
        c->diags, node->span,
        "'on' takes HTTP statuses from 300 to 599, and kinds of error that can be retried");
    if (kind)
        wf_diags_suggest(c->diags, wf_nearest_name(kind, kinds, WF_COUNT(kinds) - 1));
    wf_diags_hint(c->diags, "write a status as a number, or one of %s",
                  wf_choices_phrase(c->arena, kinds));
}

static void build_retry(const struct wf_step_builder *b) {
    struct wf_step *step = b->step;
    const struct wf_record retry = wf_record_inner(b->c->diags, b->record, "retry");
    step->has_retry = retry.node != NULL;
    step->max_attempts = retry.node ? wf_record_int(&retry, "max_attempts", DEFAULT_ATTEMPTS) : 1;
    step->backoff_ms = wf_record_int(&retry, "backoff", DEFAULT_BACKOFF_MS);
    const struct wf_yaml *on = wf_record_get(&retry, "on");
    if (!on)
        return;
    const struct wf_yaml_items failures = wf_record_items(&retry, "on");
    if (!failures.count)
        wf_diags_error(b->c->diags, on->span, "with nothing under 'on', nothing would be retried");
    for (size_t i = 0; i < failures.count; i++)
        check_retried_failure(b->c, failures.items[i]);
    step->retry_on = wf_yaml_is(on, WF_LIST) ? on->value : WF_LIST_OF(b->c->arena, on->value);
}

void wf_build_prompt(const struct wf_step_builder *b) {
    const char *key = b->record->selector->name;
    const struct wf_yaml *prompt = wf_record_get(b->record, key);
    if (prompt && !wf_str_trim(prompt->text).len)
        wf_diags_error(b->c->diags, prompt->span, "'%s' must say something", key);
    b->step->prompt = wf_build_key(b, key);
}

static bool is_pausing_skill(const struct wf_toolspec *tool) {
    const struct wf_workflow *skill = tool ? tool->skill : NULL;
    return skill &&
           ((skill->body && skill->body->pauses) || (skill->finally && skill->finally->pauses));
}

static bool holds_pause(const struct wf_step *step) {
    const struct wf_step_parts parts = wf_parts_of(step);
    bool pauses = (parts.body && parts.body->pauses) || is_pausing_skill(wf_step_tool(step));
    for (size_t i = 0; i < parts.tools.count; i++)
        pauses |= is_pausing_skill(parts.tools.items[i].tool);
    return pauses;
}

void wf_build_step(struct wf_compiler *c, struct wf_visible scope, struct wf_draft *draft) {
    const struct wf_record *record = &draft->record;
    struct wf_step *step = draft->step;
    struct wf_step_builder b = {
        .c = c, .unit = scope.unit, .draft = draft, .step = step, .record = record};
    const struct wf_yaml_items needs = wf_record_items(record, "needs");
    for (size_t i = 0; i < needs.count; i++)
        wf_bind_need(c, draft, scope.unit, needs.items[i]);
    build_loops(&b, scope);
    step->when = wf_build_value(c, &b.item, wf_record_get(record, "when"));
    step->timeout_ms = wf_record_int(record, "timeout", 0);
    step->continue_on_error =
        WF_IS_ONE_OF(wf_record_text(record, "on_error"), "continue", "ignore");
    step->ignores_error = wf_text_equal(wf_record_text(record, "on_error"), "ignore");
    step->queue = wf_record_text(record, "queue");
    c->program->has_queues |= step->queue != NULL;
    step->returns = wf_build_schema_source(c, &b.round, wf_record_get(record, "returns"));
    build_retry(&b);

    wf_kind_of(step)->build(&b);
    step->holds_pause = holds_pause(step);
    step->pauses |= step->holds_pause;
    wf_build_once(&b);
    const bool is_judged = build_checks(&b);
    build_model_keys(&b, wf_kind_of(step)->asks_model || draft->asks_model, is_judged);
    wf_build_attach(&b, wf_kind_of(step)->asks_model || draft->asks_model);
    refuse_idle_keys(&b, is_judged);
}
