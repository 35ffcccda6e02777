/* The top-level keys of a workflow. */
#include "lang/compiler/between.h"
#include "lang/compiler/compiler.h"
#include "lang/compiler/model_headers.h"
#include "lang/compiler/rules.h"

enum { SKILL_MAX_OUTPUT = 16 << 20 };

static void refuse_idle_settings(struct wf_compiler *c, const struct wf_record *record,
                                 bool embeds) {
    const char *id = wf_record_text(record, "model");
    for (size_t i = 0; i < record->count; i++) {
        const struct wf_field *field = &record->fields[i];
        const char *key = field->key->name;
        if (embeds && !WF_IS_ONE_OF(key, "model", "base_url", "api_key_env", "timeout",
                                    "max_retries", "extra_body", "headers")) {
            wf_diags_error(c->diags, field->name->span, "'%s' does nothing for the embedding model",
                           key);
            wf_diags_hint(c->diags, "it takes model, base_url, api_key_env, timeout, max_retries, "
                                    "headers and extra_body");
        } else if (id && strchr(id, '/') && !wf_starts_with(id, "openai/") &&
                   WF_IS_ONE_OF(key, "max_tokens_field", "api")) {
            wf_diags_error(c->diags, field->name->span, "'%s' is only for an openai/ model", key);
            wf_diags_hint(c->diags, "remove it: the other providers leave no such choice");
        } else if (wf_text_equal(key, "max_tokens_field") &&
                   wf_text_equal(wf_record_text(record, "api"), "responses")) {
            wf_diags_error(c->diags, field->name->span, "'%s' is only for `api: chat`", key);
            wf_diags_hint(c->diags, "remove it: the Responses API has one name for it");
        }
    }
}

static bool has_provider(const char *id) {
    static const char *const providers[] = {
#define WF_PROVIDER(name) #name "/",
#include "lang/program/providers.def"
    };
    for (size_t i = 0; i < WF_COUNT(providers); i++)
        if (wf_starts_with(id, providers[i]) && id[strlen(providers[i])])
            return true;
    return false;
}

void wf_check_model_id(struct wf_compiler *c, const struct wf_yaml *id) {
    if (!id || has_provider(id->text.ptr))
        return;
    wf_diags_error(c->diags, id->span, "a model is named PROVIDER/NAME, not '%s'", id->text.ptr);
    wf_diags_hint(c->diags, "the providers are %s",
                  wf_providers_phrase(c->arena, "", " (any compatible server)", " and "));
}

static const struct wf_value *build_model(struct wf_compiler *c, const struct wf_unit *unit,
                                          const char *name, const struct wf_yaml *node) {
    const struct wf_record record = wf_record_item(c->diags, &unit->record, "models", node);
    wf_check_model_id(c, wf_record_get(&record, "model"));
    refuse_idle_settings(c, &record, wf_text_equal(name, "embedding"));
    wf_record_inner(c->diags, &record, "price");
    wf_build_constant(c, wf_record_get(&record, "extra_body"), "'extra_body'",
                      "it must be known before the run starts");
    return wf_yaml_is(node, WF_STRING)
               ? WF_OBJECT_OF(c->arena, {"model", node->value})
               : wf_build_model_headers(c, unit, wf_record_get(&record, "headers"), node->value);
}

static const struct wf_value *build_models(struct wf_compiler *c, const struct wf_unit *unit) {
    const struct wf_yaml *mapping = wf_record_get(&unit->record, "models");
    struct wf_object_builder models = {.arena = c->arena};
    for (size_t i = 0; i < wf_yaml_count(mapping); i++)
        wf_object_put_n(&models, mapping->keys[i]->text,
                        build_model(c, unit, mapping->keys[i]->text.ptr, mapping->items[i]));
    return mapping ? wf_object_done(&models) : NULL;
}

static const struct wf_shape *check_outputs(struct wf_compiler *c, struct wf_bindings outputs) {
    struct wf_shape_field *fields = WF_NEW_ARRAY(c->arena, struct wf_shape_field, outputs.count);
    for (size_t i = 0; i < outputs.count; i++)
        fields[i] = (struct wf_shape_field){outputs.items[i].name,
                                            wf_check_template(c, outputs.items[i].value)};
    return wf_shape_object(c->arena, fields, outputs.count);
}

static enum wf_risk build_steps(struct wf_compiler *c, struct wf_unit *unit) {
    struct wf_workflow *workflow = &unit->workflow;
    const struct wf_yaml *last = wf_record_get(&unit->record, "finally");
    struct wf_draft_block *body =
        wf_declare_block(c, unit, wf_record_get(&unit->record, "steps"), NULL, NULL);
    struct wf_draft_block *finally =
        wf_yaml_count(last) ? wf_declare_block(c, unit, last, body, NULL) : NULL;
    const struct wf_visible scope = {.unit = unit, .locals = unit->state, .block = body};
    wf_bind_definitions(c, unit, body);
    wf_build_block(c, scope, body);
    wf_check_block(c, unit, body);
    wf_check_definitions(c, unit);
    workflow->body = &body->block;
    workflow->outputs =
        wf_build_bindings(c, &scope, wf_record_get(&unit->record, "outputs"), wf_build_template);
    const struct wf_shape *outputs = check_outputs(c, workflow->outputs);
    workflow->output = outputs;
    wf_build_save(c, unit, &scope);
    unit->skill->output = wf_record_lost(&unit->record, "outputs") ? NULL : outputs;
    if (!finally)
        return body->risk;

    /* The run may have ended before any of them. */
    for (size_t i = 0; i < body->block.step_count; i++)
        body->drafts[i].may_be_absent = true;
    wf_build_block(c, (struct wf_visible){.unit = unit, .locals = unit->state, .in_finally = true},
                   finally);
    wf_check_block(c, unit, finally);
    workflow->finally = &finally->block;
    return finally->risk > body->risk ? finally->risk : body->risk;
}

void wf_build_inputs(struct wf_compiler *c, struct wf_unit *unit) {
    struct wf_params *inputs = &unit->workflow.inputs;
    if (wf_record_key(&unit->record, "inputs"))
        unit->lost_inputs = !wf_build_params(c, unit->skill, &unit->record, "inputs", inputs);
    unit->inputs_shape = unit->lost_inputs ? NULL : wf_params_shape(c, inputs);
}

void wf_build_workflow(struct wf_compiler *c, struct wf_unit *unit) {
    struct wf_workflow *workflow = &unit->workflow;
    struct wf_toolspec *spec = &unit->skill->spec;
    wf_gather_tools(c, unit, unit);
    wf_unit_declare_variables(c, unit);
    wf_build_servers(c, unit);
    for (size_t i = 0; i < unit->own_count; i++)
        wf_complete_tool(c, unit->own[i], (struct wf_span){0});

    workflow->name = spec->name;
    workflow->loc = spec->loc;
    workflow->source = unit->root;
    workflow->description = spec->description = wf_record_text(&unit->record, "description");
    workflow->models = build_models(c, unit);
    wf_build_inputs(c, unit);

    wf_declare_state(c, unit);
    spec->risk = build_steps(c, unit);
    workflow->rules = wf_build_rules(c, unit);
    wf_build_concurrency(c, unit);
    wf_check_once_ids(c, unit);
    spec->idempotent = spec->risk == WF_RISK_READ;
    spec->params = workflow->inputs;
    spec->max_output = SKILL_MAX_OUTPUT;
    spec->skill = workflow;
    if (unit->skill->caller || c->in_lookups)
        spec->backend_digest = wf_digest_value(wf_without_aids(c, spec->source));
    unit->skill->lost_params = unit->lost_inputs;
}

/* The tool that `allow` means: one visible, or one inside a skill. NULL after a report. */
static const struct wf_tool *find_allowed(struct wf_compiler *c, struct wf_unit *unit,
                                          const struct wf_map *reached,
                                          const struct wf_yaml *node) {
    const char *name = node->text.ptr;
    struct wf_tool *tool = wf_map_get(reached, name);
    if (!tool)
        tool = wf_find_tool(c, unit, name);
    if (!tool && wf_name_index(name, wf_risk_names, WF_RISK_COUNT) >= 0) {
        wf_diags_error(c->diags, node->span, "'allow' names tools, not a level of risk");
        wf_diags_hint(c->diags, "only the person who runs it can allow all, with --allow write");
    } else if (!tool) {
        wf_report_unknown_tool(c, unit, name, node->span);
    } else if (tool == tool->unit->skill) {
        wf_diags_error(c->diags, node->span, "'%s' is a skill, which needs no approval", name);
        wf_diags_hint(c->diags, "allow the tools that it calls");
    } else if (wf_complete_tool(c, tool, node->span) && tool->spec.risk == WF_RISK_DESTRUCTIVE) {
        wf_diags_error(c->diags, node->span, "a workflow cannot allow the destructive tool '%s'",
                       name);
        wf_diags_hint(c->diags, "only the person who runs it can, with --allow %s", name);
    } else {
        return tool;
    }
    return NULL;
}

static struct wf_allow build_allow(struct wf_compiler *c, struct wf_unit *unit,
                                   const struct wf_map *reached, const struct wf_yaml *node) {
    const struct wf_record record = wf_record_item(c->diags, &unit->record, "allow", node);
    const struct wf_yaml *name = wf_record_get(&record, "tool");
    const struct wf_tool *tool = name ? find_allowed(c, unit, reached, name) : NULL;
    const struct wf_shape *shape =
        tool && !tool->lost_params ? wf_params_shape(c, &tool->spec.params) : NULL;
    const struct wf_local args = {"args", shape, NULL}, params = {"params", shape, &args};
    const struct wf_visible scope = {.unit = unit, .locals = &params};
    const struct wf_allow allow = {wf_record_text(&record, "tool"),
                                   wf_build_value(c, &scope, wf_record_get(&record, "when")),
                                   wf_record_int(&record, "max_calls", -1)};
    wf_check_condition(c, allow.when, "when");
    if (tool && tool->spec.risk == WF_RISK_READ && (allow.when || allow.max_calls >= 0)) {
        wf_diags_error(c->diags, name->span, "'%s' only reads, so it runs whatever this entry says",
                       allow.tool);
        wf_diags_hint(c->diags, "narrow its calls with 'guards', or make its risk 'write'");
    }
    return allow;
}

static bool has_price(const struct wf_workflow *workflow) {
    for (size_t i = 0; workflow && i < wf_count(workflow->models); i++)
        if (wf_get(workflow->models->members[i].value, "price"))
            return true;
    return false;
}

/* A limit that could never be reached is worse than none. */
static void check_budgets(struct wf_compiler *c, const struct wf_unit *top,
                          const struct wf_record *budget) {
    bool is_priced = has_price(&top->workflow) || wf_record_lost(&top->record, "models");
    for (size_t i = 0; i < c->program->tool_count; i++) {
        const struct wf_workflow *skill = c->program->tools[i]->skill;
        const struct wf_yaml *own = skill ? wf_yaml_key(skill->source, "budget") : NULL;
        is_priced |= has_price(skill);
        if (own && !budget->node) {
            wf_diags_warn(c->diags, own->span,
                          "a skill's 'budget' does not limit the run that calls it");
            wf_diags_hint(c->diags, "give the calling workflow a 'budget'");
        }
    }
    if (!wf_record_get(budget, "cost") || is_priced)
        return;
    wf_diags_error(c->diags, wf_record_key(budget, "cost")->span,
                   "no model has a 'price', so the cost would never be reached");
    wf_diags_hint(c->diags, "give the model an entry under 'models' with price: {input, output}");
}

void wf_build_policy(struct wf_compiler *c, struct wf_unit *unit) {
    struct wf_workflow *workflow = &unit->workflow;
    /* Skills may each have a tool of one name; the riskiest one decides. */
    struct wf_map reached = {.arena = c->arena};
    for (size_t i = 0; i < c->program->tool_count; i++) {
        const struct wf_toolspec *tool = c->program->tools[i],
                                 *rival = wf_map_get(&reached, tool->name);
        if (!tool->skill && (!rival || rival->risk < tool->risk))
            wf_map_put(&reached, tool->name, tool);
    }
    const struct wf_yaml_items entries = wf_record_items(&unit->record, "allow");
    struct wf_allow *allow = WF_NEW_ARRAY(c->arena, struct wf_allow, entries.count);
    for (size_t i = 0; i < entries.count; i++)
        allow[i] = build_allow(c, unit, &reached, entries.items[i]);
    workflow->allow = allow;
    workflow->allow_count = entries.count;

    const struct wf_record budget = wf_record_inner(c->diags, &unit->record, "budget");
    check_budgets(c, unit, &budget);
    workflow->budget = (struct wf_budget){
        .model_calls = wf_record_int(&budget, "model_calls", 0),
        .tokens = wf_record_int(&budget, "tokens", 0),
        .cost = wf_number(wf_yaml_value(wf_record_get(&budget, "cost")), 0),
    };
}
