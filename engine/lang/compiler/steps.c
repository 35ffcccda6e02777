/* The keys of a step. */
#include "lang/compiler/compiler.h"

enum {
    DEFAULT_ATTEMPTS = 3,
    DEFAULT_BACKOFF_MS = 1000,
    DEFAULT_REPAIRS = 2,
    DEFAULT_AGENT_STEPS = 15,
    DEFAULT_PLAN_STEPS = 5,
    DEFAULT_REPLANS = 1,
};

struct builder {
    struct wf_compiler *c;
    struct wf_draft *draft;
    struct wf_step *step;
    const struct wf_record *record;
    /* Each sees more locals than the one before. */
    struct wf_sight item, round, result;
};

static struct wf_local *add_local(struct wf_compiler *c, struct wf_sight *sight, const char *name) {
    struct wf_local *local = WF_NEW(c->arena, struct wf_local);
    *local = (struct wf_local){.name = name, .outer = sight->locals};
    sight->locals = local;
    return local;
}

static const struct wf_template *round_template(const struct builder *b, const char *key) {
    return wf_build_template(b->c, &b->round, wf_record_get(b->record, key));
}

static void refuse_key(const struct builder *b, const char *key, const char *home,
                       const char *hint) {
    const struct wf_yaml *name = wf_record_key(b->record, key);
    if (!name || !b->record->selector)
        return;
    wf_diags_error(b->c->diags, name->span, "'%s' is only for a step %s", key, home);
    if (hint)
        wf_diags_hint(b->c->diags, "%s", hint);
}

static const char *item_name(const struct builder *b) {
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

static void build_loops(struct builder *b, struct wf_sight outer) {
    struct wf_draft *draft = b->draft;
    struct wf_step *step = b->step;
    b->item = outer;
    if (wf_record_key(b->record, "for_each")) {
        step->for_each = wf_build_value(b->c, &outer, wf_record_get(b->record, "for_each"));
        step->item_name = item_name(b);
        step->max_parallel = wf_record_int(b->record, "max_parallel", 0);
        draft->item = add_local(b->c, &b->item, step->item_name);
        draft->index = add_local(b->c, &b->item, "index");
    } else {
        refuse_key(b, "as", "with 'for_each'", NULL);
        refuse_key(b, "max_parallel", "with 'for_each'", NULL);
    }
    b->round = b->item;
    if (wf_record_key(b->record, "repeat")) {
        draft->round = add_local(b->c, &b->round, "round");
        draft->previous = add_local(b->c, &b->round, "previous");
    }
    b->result = b->round;
    draft->output = add_local(b->c, &b->result, "output");

    const struct wf_record record = wf_record_inner(b->c->diags, b->record, "repeat");
    if (!record.node)
        return;
    struct wf_repeat *repeat = WF_NEW(b->c->arena, struct wf_repeat);
    repeat->until = wf_build_value(b->c, &b->result, wf_record_get(&record, "until"));
    repeat->max = wf_record_int(&record, "max", 1);
    repeat->continue_on_max = wf_text_equal(wf_record_text(&record, "on_max"), "continue");
    step->repeat = repeat;
}

/* Returns whether a model judges the step. */
static bool build_checks(const struct builder *b) {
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

static void check_model_name(const struct builder *b, const struct wf_yaml *node) {
    const struct wf_unit *unit = b->round.unit;
    const struct wf_yaml *models = wf_record_get(&unit->record, "models");
    struct wf_nearest nearest = {.word = node->text.ptr};
    if (strchr(nearest.word, '/') || wf_get(wf_yaml_value(models), nearest.word) ||
        wf_record_lost(&unit->record, "models"))
        return;
    wf_diags_error(b->c->diags, node->span, "unknown model '%s'", nearest.word);
    for (size_t i = 0; i < wf_yaml_count(models) && wf_diags_wants_hint(b->c->diags); i++)
        wf_nearest_offer(&nearest, models->keys[i]->text.ptr);
    wf_diags_suggest(b->c->diags, nearest.best);
    wf_diags_hint(b->c->diags, "give a name under 'models', or PROVIDER/NAME such as openai/%s",
                  nearest.word);
}

static void build_model_keys(const struct builder *b, bool asks_model) {
    static const char *const keys[] = {"model", "fallback", "max_repairs"};
    struct wf_compiler *c = b->c;
    b->step->max_repairs = wf_record_int(b->record, "max_repairs", DEFAULT_REPAIRS);
    if (!asks_model) {
        for (size_t i = 0; i < WF_COUNT(keys); i++)
            refuse_key(b, keys[i], "that asks a model",
                       i == 1 ? "to go on after a failure, use 'on_error: continue', and '?\?' "
                                "where the output is read"
                              : NULL);
        return;
    }
    b->step->model = wf_record_text(b->record, "model");
    if (b->step->model)
        check_model_name(b, wf_record_get(b->record, "model"));
    b->step->fallback = round_template(b, "fallback");
    const struct wf_model_step entry = {b->step, &b->round.unit->workflow};
    WF_APPEND(c->arena, c->model_steps, c->model_step_count, entry);
}

static void build_undo(const struct builder *b) {
    const struct wf_record record = wf_record_inner(b->c->diags, b->record, "undo");
    if (!record.node)
        return;
    struct wf_sight sight = b->item;
    b->draft->undo_args = add_local(b->c, &sight, "args");
    b->draft->undo_output = add_local(b->c, &sight, "output");
    struct wf_tool_use *undo = WF_NEW(b->c->arena, struct wf_tool_use);
    wf_build_call(b->c, &sight, &record, "tool", undo);
    wf_require_arguments(b->c, &record, "tool", undo);
    b->step->undo = undo;
}

static void build_tool(const struct builder *b) {
    struct wf_step *step = b->step;
    const char *key = b->record->selector->name;
    const struct wf_yaml *fill = wf_record_get(b->record, "fill");
    wf_build_call(b->c, &b->round, b->record, key, &step->call);
    wf_require_arguments(b->c, b->record, key, &step->call);
    step->risk = step->call.tool ? step->call.tool->risk : WF_RISK_READ;
    step->fill = wf_build_names(b->c, wf_yaml_is(fill, WF_OBJECT)
                                          ? (struct wf_yaml_items){fill->keys, fill->count}
                                          : wf_record_items(b->record, "fill"));
    if (fill && !step->fill.count)
        wf_diags_error(b->c->diags, fill->span, "'fill' must name at least one parameter");
    if (wf_record_key(b->record, "fill"))
        step->prompt = round_template(b, "prompt");
    else
        refuse_key(b, "prompt", "with 'fill'",
                   "list under 'fill' the parameters that a model sets");
    build_undo(b);
}

static void build_set(const struct builder *b) { b->step->value = round_template(b, "set"); }

static void build_group(const struct builder *b) {
    struct wf_draft_block *body = b->draft->body;
    struct wf_sight inside = b->round;
    inside.block = body;
    wf_build_block(b->c, inside, body);
    b->step->value = wf_build_template(b->c, &inside, wf_record_get(b->record, "output"));
    b->step->body = &body->block;
    b->step->risk = body->risk;
}

static void build_question(const struct builder *b) {
    const char *key = b->record->selector->name;
    const struct wf_yaml *prompt = wf_record_get(b->record, key);
    if (prompt && !wf_str_trim(prompt->text).len)
        wf_diags_error(b->c->diags, prompt->span, "'%s' must say something", key);
    b->step->prompt = round_template(b, key);
    b->step->system = round_template(b, "system");
}

/* Returns the tools by name; NULL when some could not be read. */
static const struct wf_map *build_offers(const struct builder *b) {
    struct wf_compiler *c = b->c;
    const struct wf_yaml *list = wf_record_get(b->record, "tools");
    const size_t count = wf_yaml_count(list);
    struct wf_tool_use *offers = WF_NEW_ARRAY(c->arena, struct wf_tool_use, count + 1);
    struct wf_map *names = WF_NEW(c->arena, struct wf_map);
    bool is_whole = count > 0;
    names->arena = c->arena;
    if (list && !count)
        wf_diags_error(c->diags, list->span, "'tools' must name at least one tool");
    for (size_t i = 0; i < count; i++) {
        const struct wf_record record =
            wf_record_item(c->diags, b->record, "tools", list->items[i]);
        wf_build_call(c, &b->round, &record, "tool", &offers[i]);
        offers[i].when = wf_build_value(c, &b->round, wf_record_get(&record, "when"));
        const struct wf_toolspec *tool = offers[i].tool;
        is_whole &= tool != NULL;
        if (tool && wf_map_entry(names, wf_str_of(tool->name))->number++)
            wf_diags_error(c->diags, wf_record_get(&record, "tool")->span,
                           "'%s' is under 'tools' twice", tool->name);
        if (tool && tool->risk > b->step->risk)
            b->step->risk = tool->risk;
    }
    b->step->tools = offers;
    b->step->tool_count = count;
    /* An agent is shown summaries, so it always has the means to read the rest. */
    const struct wf_tool *reader =
        b->step->kind == WF_STEP_AGENT && is_whole && !wf_map_find(names, wf_str_of("result.read"))
            ? wf_find_tool(c, b->round.unit, "result.read")
            : NULL;
    if (reader && !reader->spec.folder &&
        wf_reach_tool(c, b->round.unit, "result.read", list->span))
        offers[b->step->tool_count++] =
            (struct wf_tool_use){.tool = &reader->spec, .loc = b->step->loc};
    return is_whole ? names : NULL;
}

static const struct wf_template *build_memory(const struct builder *b) {
    struct wf_compiler *c = b->c;
    const struct wf_yaml *node = wf_record_get(b->record, "memory");
    if (wf_yaml_is(node, WF_BOOL)) {
        const struct wf_value *name = wf_string(c->arena, b->round.unit->workflow.name);
        return node->value->boolean ? wf_constant_template(c, node, WF_LIST_OF(c->arena, name))
                                    : NULL;
    }
    if (wf_yaml_is(node, WF_OBJECT)) {
        const struct wf_record record = wf_record_inner(c->diags, b->record, "memory");
        node = wf_record_get(&record, "tags");
    }
    return wf_build_value(c, &b->round, node);
}

static void build_delegate(const struct builder *b) {
    struct wf_compiler *c = b->c;
    struct wf_step *step = b->step;
    build_question(b);
    const struct wf_map *offered = build_offers(b);
    const struct wf_yaml_items musts = wf_record_items(b->record, "must_call");
    for (size_t i = 0; offered && i < musts.count; i++) {
        struct wf_nearest nearest = {.word = musts.items[i]->text.ptr};
        if (wf_map_find(offered, musts.items[i]->text))
            continue;
        wf_diags_error(c->diags, musts.items[i]->span, "'%s' is not among this step's 'tools'",
                       nearest.word);
        wf_offer_names(c, &nearest, offered);
        wf_diags_suggest(c->diags, nearest.best);
    }
    step->must_call = wf_build_names(c, musts);
    step->max_steps =
        wf_record_int(b->record, "max_steps",
                      step->kind == WF_STEP_PLAN ? DEFAULT_PLAN_STEPS : DEFAULT_AGENT_STEPS);
    step->max_replans = wf_record_int(b->record, "max_replans", DEFAULT_REPLANS);
    step->review = wf_record_flag(b->record, "review", false);
    step->memory = build_memory(b);
}

static const struct {
    void (*build)(const struct builder *b);
    bool asks_model;
} kinds[WF_STEP_KIND_COUNT] = {
    [WF_STEP_TOOL] = {build_tool, false},     [WF_STEP_SET] = {build_set, false},
    [WF_STEP_GROUP] = {build_group, false},   [WF_STEP_LLM] = {build_question, true},
    [WF_STEP_ASK] = {build_question, false},  [WF_STEP_ROUTE] = {build_delegate, true},
    [WF_STEP_AGENT] = {build_delegate, true}, [WF_STEP_PLAN] = {build_delegate, true},
};

void wf_build_step(struct wf_compiler *c, struct wf_sight sight, struct wf_draft *draft) {
    const struct wf_record *record = &draft->record;
    struct wf_step *step = draft->step;
    struct builder b = {.c = c, .draft = draft, .step = step, .record = record};
    const struct wf_yaml_items needs = wf_record_items(record, "needs");
    for (size_t i = 0; i < needs.count; i++)
        wf_bind_need(c, draft, sight.unit, needs.items[i]);
    build_loops(&b, sight);
    step->when = wf_build_value(c, &b.item, wf_record_get(record, "when"));
    step->timeout_ms = wf_record_int(record, "timeout", 0);
    step->continue_on_error = wf_text_equal(wf_record_text(record, "on_error"), "continue");
    step->queue = wf_record_text(record, "queue");
    c->has_queues |= step->queue != NULL;
    step->returns = wf_build_schema_source(c, &b.round, wf_record_get(record, "returns"));

    const struct wf_record retry = wf_record_inner(c->diags, record, "retry");
    step->max_attempts = retry.node ? wf_record_int(&retry, "max_attempts", DEFAULT_ATTEMPTS) : 1;
    step->backoff_ms = wf_record_int(&retry, "backoff", DEFAULT_BACKOFF_MS);

    kinds[step->kind].build(&b);
    const bool is_judged = build_checks(&b);
    build_model_keys(&b,
                     kinds[step->kind].asks_model || is_judged || wf_record_key(record, "fill"));
}
