/* Nothing runs before these checks pass. */
#include "app/live.h"
#include "app/placement.h"
#include "app/policy_names.h"
#include "harness/model_gate.h"
#include "harness/places.h"
#include "harness/stand_in.h"
#include "run/fill.h"

#include <stdlib.h>

bool wf_preflight_inputs(struct wf_live *live, struct wf_error *err) {
    struct wf_arena *arena = &live->arena;
    const struct wf_params *inputs = &live->program->workflow->inputs;
    const bool is_call = wf_get(wf_get(live->record.definition, "target"), "call") != NULL;
    live->inputs =
        wf_params_bind(arena, inputs, live->record.inputs, is_call ? "parameter" : "input", err);
    /* Later the run itself may have changed what the paths lead to. */
    for (size_t i = 0; live->inputs && !live->resumed && i < inputs->count; i++) {
        const struct wf_param *input = &inputs->items[i];
        const struct wf_value *value = wf_get(live->inputs, input->name);
        struct wf_places places = {0};
        if (value)
            wf_schema_places(arena, input->schema, value, &places);
        for (size_t p = 0; p < places.count; p++)
            if (!wf_place_within(arena, wf_text(wf_live_setting(live, "workdir")), &places.items[p],
                                 input->name, err))
                return false;
    }
    return live->inputs != NULL;
}

static void add_policy(struct wf_live *live, const char *flag, const struct wf_value *names) {
    const struct wf_value *before = wf_live_setting(live, flag);
    struct wf_list_builder all = {.arena = &live->arena};
    for (size_t i = 0; i < wf_count(before); i++)
        wf_list_add(&all, wf_at(before, i));
    for (size_t i = 0; i < wf_count(names); i++)
        if (!wf_list_has(before, wf_at(names, i)))
            wf_list_add(&all, wf_value_copy(&live->arena, wf_at(names, i)));
    wf_live_set(live, flag, wf_list_done(&all));
}

bool wf_preflight_options(struct wf_live *live, const struct wf_run_options *options,
                          struct wf_error *err) {
    struct wf_arena *arena = &live->arena;
    if (!options->shared_policy &&
        !wf_check_program_policy(options, live->program, &live->warnings, err))
        return false;
    const char *from_environment = getenv("WFRUN_MODEL");
    if (from_environment && from_environment[0])
        wf_live_set(live, "default_model", wf_string(arena, from_environment));
    if (options->model)
        wf_live_set(live, "model", wf_string(arena, options->model));
    if (options->jobs)
        wf_live_set(live, "jobs", wf_int(arena, options->jobs));
    if (options->out)
        wf_live_set(live, "out", wf_string(arena, options->out));
    add_policy(live, "allow", options->allow);
    add_policy(live, "deny", options->deny);
    return true;
}

bool wf_preflight_environment(struct wf_live *live, bool pin, struct wf_error *err) {
    const struct wf_placement placement = wf_place_calls(&live->arena, live->program);
    struct wf_object_builder values = {.arena = &live->arena};
    for (size_t i = 0; i < live->program->variable_count; i++) {
        const struct wf_variable *variable = &live->program->variables[i];
        const char *value = live->stand_in ? wf_get_text(live->stand_in->env, variable->name)
                                           : getenv(variable->name);
        const bool is_read_now = variable->is_secret
                                     ? !live->dry_run && !live->stand_in &&
                                           wf_needs_secret_here(&placement, variable->name)
                                     : pin;
        if (!value && variable->required && is_read_now) {
            wf_error_set(err, WF_ERR_INPUT, "the workflow needs the %s %s, which is not set",
                         variable->is_secret ? "secret" : "environment variable", variable->name);
            wf_error_hint(err,
                          live->stand_in ? "give it in the test: env: {%s: ...}"
                                         : "set it first: export %s=...",
                          variable->name);
            return false;
        }
        if (variable->is_secret)
            continue;
        wf_object_put(&values, variable->name, wf_string(&live->arena, value));
        if (!pin && value &&
            !wf_text_equal(value, wf_get_text(wf_live_setting(live, "env"), variable->name)))
            wf_live_warn(live, "resume with --edited to take the new value",
                         "%s has changed; the run keeps the value that it started with",
                         variable->name);
    }
    if (pin)
        wf_live_set(live, "env", wf_object_done(&values));
    return true;
}

static bool has_one_value(struct wf_arena *arena, const struct wf_schema *schema) {
    return wf_count(wf_schema_choices(arena, schema)) == 1;
}

static bool is_settled(struct wf_arena *arena, const struct wf_step *step, const char *name) {
    const struct wf_value *guard = NULL;
    for (size_t i = 0; i < step->call.guards.count; i++) {
        const struct wf_binding *binding = &step->call.guards.items[i];
        if (strcmp(binding->name, name) == 0 && binding->value->kind == WF_TEMPLATE_CONSTANT)
            guard = binding->value->source;
    }
    const struct wf_toolspec *tool = step->call.tool;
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
    if (step->kind == WF_STEP_LLM && step->returns_schema)
        return !has_one_value(arena, step->returns_schema);
    for (size_t i = 0; i < step->fill.count; i++)
        if (!is_settled(arena, step, step->fill.items[i]))
            return true;
    return step->kind != WF_STEP_TOOL;
}

bool wf_preflight_models(struct wf_live *live, struct wf_error *err) {
    const struct wf_placement placement = wf_place_calls(&live->arena, live->program);
    bool ok = true;
    for (size_t i = 0; ok && !live->stand_in && i < live->program->model_step_count; i++) {
        const struct wf_model_step *asker = &live->program->model_steps[i];
        struct wf_arena scratch = {0};
        const struct wf_value *settings = wf_model_settings(
            &scratch, live->program, asker->workflow, asker->step->model, wf_live_model(live));
        if (settings) {
            ok = wf_is_placed_here(&placement, asker->step)
                     ? wf_model_configure(&scratch, settings, err) != NULL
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
