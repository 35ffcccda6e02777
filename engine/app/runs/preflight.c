/* Nothing runs before these checks pass. */
#include "app/runs/owned.h"
#include "app/runs/placement.h"
#include "app/runs/policy_names.h"
#include "gate/model_gate.h"
#include "gate/places.h"
#include "gate/secrets.h"
#include "gate/world.h"
#include "lang/kinds/kind.h"
#include "lang/kinds/tool.h"
#include "run/fill.h"

#include <stdlib.h>

bool wf_owned_open_secrets(struct wf_owned_run *owned, struct wf_error *err) {
    if (owned->world->needs_credentials) {
        owned->secrets = owned->secrets ? owned->secrets : wf_secrets_new();
        owned->origins = wf_origins_find(&owned->arena, owned->program);
        wf_secrets_add_environment(owned->secrets, owned->world, owned->program);
    }
    owned->record.secrets = owned->secrets;
    if (!owned->record.is_masked ||
        wf_journal_unmask_run(owned->journal, &owned->arena, &owned->record, err))
        return true;
    /* Only this run is the worse for it. */
    err->kind = WF_ERR_INPUT;
    return false;
}

static struct wf_noticer noticer_of(struct wf_owned_run *owned) {
    return (struct wf_noticer){&owned->arena, owned->secrets, owned->origins};
}

static bool bind_inputs(struct wf_owned_run *owned, struct wf_error *err) {
    struct wf_arena *arena = &owned->arena;
    const struct wf_params *inputs = &owned->program->workflow->inputs;
    const bool is_call = wf_get(wf_get(owned->record.definition, "target"), "call") != NULL;
    const struct wf_noticer noticer = noticer_of(owned);
    owned->record.inputs = wf_notice_args(&noticer, inputs, owned->record.inputs, NULL);
    owned->inputs =
        wf_params_bind(arena, inputs, owned->record.inputs, is_call ? "parameter" : "input", err);
    owned->inputs = wf_notice_args(&noticer, inputs, owned->inputs, NULL);
    /* Later the run itself may have changed what the paths lead to. */
    for (size_t i = 0; owned->inputs && !owned->resumed && i < inputs->count; i++) {
        const struct wf_param *input = &inputs->items[i];
        const struct wf_value *value = wf_get(owned->inputs, input->name);
        struct wf_places places = {0};
        if (value)
            wf_schema_places(arena, input->schema, value, &places);
        for (size_t p = 0; p < places.count; p++)
            if (!wf_place_within(arena, wf_text(wf_owned_setting(owned, "workdir")),
                                 &places.items[p], input->name, err))
                return false;
    }
    return owned->inputs != NULL;
}

bool wf_preflight_inputs(struct wf_owned_run *owned, struct wf_error *err) {
    if (wf_owned_open_secrets(owned, err) && bind_inputs(owned, err))
        return true;
    wf_hide_in_error(&(struct wf_masker){&owned->arena, owned->secrets, WF_HIDE_IN_ACCOUNTS}, err);
    return false;
}

static void add_policy(struct wf_owned_run *owned, const char *flag, const struct wf_value *names) {
    const struct wf_value *before = wf_owned_setting(owned, flag);
    struct wf_list_builder all = {.arena = &owned->arena};
    for (size_t i = 0; i < wf_count(before); i++)
        wf_list_add(&all, wf_at(before, i));
    for (size_t i = 0; i < wf_count(names); i++)
        if (!wf_list_has(before, wf_at(names, i)))
            wf_list_add(&all, wf_value_copy(&owned->arena, wf_at(names, i)));
    wf_owned_set(owned, flag, wf_list_done(&all));
}

bool wf_preflight_options(struct wf_owned_run *owned, const struct wf_run_options *options,
                          struct wf_error *err) {
    struct wf_arena *arena = &owned->arena;
    if (!options->shared_policy &&
        !wf_check_program_policy(options, owned->program, &owned->warnings, err))
        return false;
    const char *from_environment = getenv("WFRUN_MODEL");
    if (from_environment && from_environment[0])
        wf_owned_set(owned, "default_model", wf_string(arena, from_environment));
    if (options->model)
        wf_owned_set(owned, "model", wf_string(arena, options->model));
    if (options->jobs)
        wf_owned_set(owned, "jobs", wf_int(arena, options->jobs));
    if (options->max_memory)
        wf_owned_set(owned, "max_memory", wf_int(arena, options->max_memory));
    if (options->out)
        wf_owned_set(owned, "out", wf_string(arena, options->out));
    add_policy(owned, "allow", options->allow);
    add_policy(owned, "deny", options->deny);
    return true;
}

bool wf_preflight_environment(struct wf_owned_run *owned, bool pin, struct wf_error *err) {
    const struct wf_placement placement = wf_place_calls(&owned->arena, owned->program);
    const struct wf_world *world = owned->world;
    struct wf_object_builder values = {.arena = &owned->arena};
    for (size_t i = 0; i < owned->program->variable_count; i++) {
        const struct wf_variable *variable = &owned->program->variables[i];
        const char *value = world->variable(world, variable->name);
        const bool is_read_now = variable->is_secret
                                     ? owned->mode->does_work && world->needs_credentials &&
                                           wf_needs_secret_here(&placement, variable->name)
                                     : pin;
        if (!value && variable->required && is_read_now) {
            wf_error_set(err, WF_ERR_INPUT, "the workflow needs the %s %s, which is not set",
                         variable->is_secret ? "secret" : "environment variable", variable->name);
            wf_error_hint(err, "%s%s%s", world->how_to_set, variable->name, world->how_to_set_end);
            return false;
        }
        if (variable->is_secret)
            continue;
        wf_object_put(&values, variable->name, wf_string(&owned->arena, value));
        if (!pin && value &&
            !wf_text_equal(value, wf_get_text(wf_owned_setting(owned, "env"), variable->name)))
            wf_owned_warn(owned, "resume with --edited to take the new value",
                          "%s has changed; the run keeps the value that it started with",
                          variable->name);
    }
    const struct wf_noticer noticer = noticer_of(owned);
    wf_owned_set(owned, "env",
                 wf_notice_variables(&noticer, pin ? wf_object_done(&values)
                                                   : wf_owned_setting(owned, "env")));
    return true;
}

static bool has_one_value(struct wf_arena *arena, const struct wf_schema *schema) {
    return wf_count(wf_schema_choices(arena, schema)) == 1;
}

static bool is_settled(struct wf_arena *arena, const struct wf_step *step, const char *name) {
    const struct wf_value *guard = NULL;
    for (size_t i = 0; i < step->tool->call.guards.count; i++) {
        const struct wf_binding *binding = &step->tool->call.guards.items[i];
        if (strcmp(binding->name, name) == 0 && binding->value->kind == WF_TEMPLATE_CONSTANT)
            guard = binding->value->source;
    }
    const struct wf_toolspec *tool = step->tool->call.tool;
    struct wf_error ignored;
    return has_one_value(
        arena, wf_hole_load(arena, tool, wf_params_find(&tool->params, name), guard, &ignored));
}

static bool must_have_model(struct wf_arena *arena, const struct wf_step *step) {
    if (step->fallback)
        return false;
    for (size_t i = 0; i < step->check_count; i++)
        if (step->checks[i].judge)
            return true;
    const struct wf_step_parts parts = wf_parts_of(step);
    if (wf_kind_of(step)->asks_model && !parts.tools.count && step->returns_schema)
        return !has_one_value(arena, step->returns_schema);
    for (size_t i = 0; i < parts.fill.count; i++)
        if (!is_settled(arena, step, parts.fill.items[i]))
            return true;
    return wf_kind_of(step)->asks_model;
}

bool wf_preflight_models(struct wf_owned_run *owned, struct wf_error *err) {
    const struct wf_placement placement = wf_place_calls(&owned->arena, owned->program);
    bool ok = true;
    for (size_t i = 0;
         ok && owned->world->needs_credentials && i < owned->program->model_step_count; i++) {
        const struct wf_model_step *asker = &owned->program->model_steps[i];
        struct wf_arena scratch = {0};
        const struct wf_value *settings = wf_model_settings(
            &scratch, owned->program, asker->workflow, asker->step->model, wf_owned_model(owned));
        if (settings && owned->program->workflow->budget.cost > 0 && !wf_get(settings, "price")) {
            ok = WF_FAIL(err, WF_ERR_INPUT, "`budget.cost` cannot count step '%s': %s has no price",
                         asker->step->id, wf_get_text(settings, "model"));
            wf_error_hint(err,
                          "name an entry of `models` that has a `price`; for a free one, write "
                          "price: {input: 0, output: 0}");
        } else if (settings) {
            ok = wf_is_placed_here(&placement, asker->step)
                     ? wf_model_configure_for(&scratch, settings, owned->world->own_variables,
                                              err) != NULL
                     : wf_model_outline(&scratch, settings, err) != NULL;
        } else if (must_have_model(&scratch, asker->step)) {
            ok = wf_no_model_error(err);
            wf_error_prefix(err, "step '%s' (%s:%d): ", asker->step->id, asker->step->loc.file,
                            asker->step->loc.line);
        }
        wf_arena_release(&scratch);
    }
    return ok;
}
