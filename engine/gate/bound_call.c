#include "gate/bound_call.h"

#include "gate/places.h"
#include "gate/plain.h"
#include "gate/secrets.h"
#include "gate/world.h"

static bool apply_guard(struct wf_bound_call *bound, const char *name, const struct wf_value *value,
                        struct wf_error *err) {
    const struct wf_value *source = wf_get(bound->call->guards, name);
    if (!source)
        return true;
    const struct wf_schema *guard =
        wf_schema_load(bound->caller->arena, source, WF_SCHEMA_AUTHORED, err);
    if (!guard) {
        err->kind = WF_ERR_GUARD;
        wf_error_prefix(err, "the guard of %s is not a usable schema: ", name);
        return false;
    }
    const struct wf_noticer noticer = wf_caller_noticer(bound->caller);
    wf_notice_marked(&noticer, guard, value);
    if (!wf_schema_check(guard, value, name, err))
        return false;
    wf_places_add(bound, name, guard, !wf_list_has_text(bound->call->untrusted_guards, name),
                  value);
    return true;
}

/* Only the author writes HTML. What their template has escaped counts as theirs. */
static bool admits_markup(const struct wf_bound_call *bound, const struct wf_param *param,
                          struct wf_error *err) {
    if (!bound->tool || wf_bound_call_trusts(bound, param->name) ||
        !wf_param_is_markup(bound->tool, param, "text/html"))
        return true;
    wf_error_set(err, WF_ERR_GUARD, "%s: an untrusted value cannot be HTML", param->name);
    wf_error_hint(err, "give it as `markdown`; or write the tags under `with`, where the values "
                       "between them are escaped");
    return false;
}

static bool bind_arguments(struct wf_bound_call *bound, const struct wf_params *params,
                           struct wf_error *err) {
    struct wf_arena *arena = bound->caller->arena;
    bound->env_used.arena = arena;
    const struct wf_noticer noticer = wf_caller_noticer(bound->caller);
    bound->args = wf_params_bind(arena, params,
                                 wf_notice_args(&noticer, params, bound->call->args, bound->tool),
                                 "parameter", err);
    bound->params = params;
    if (!bound->args || !wf_places_set_cwd(bound, err))
        return false;
    for (size_t i = 0; i < params->count; i++) {
        const struct wf_param *param = &params->items[i];
        const struct wf_value *value = wf_get(bound->args, param->name);
        if (!value)
            continue;
        if (!admits_markup(bound, param, err))
            return false;
        /* A foreign schema can close places, and open none. */
        wf_places_add(bound, param->name, param->schema, !param->authored, value);
        if (param->authored)
            wf_places_add(bound, param->name, param->authored, true, value);
        if (!apply_guard(bound, param->name, value, err))
            return false;
        wf_plain_add_paths(bound, param, value);
    }
    return true;
}

/* A skill makes no call itself, so there is nothing for a person to approve: its guards refuse. */
static bool admit_to_skill(const struct wf_bound_call *bound, struct wf_error *err) {
    const struct wf_named_place *named = wf_places_off_hosts(bound);
    if (named)
        return WF_FAIL(err, WF_ERR_GUARD, "%s: '%s' is not on one of its `hosts`", named->param,
                       named->place.text.ptr);
    return wf_places_confine(bound, false, err);
}

bool wf_gate_admit_inputs(const struct wf_caller *caller, const struct wf_params *inputs,
                          const struct wf_value *values, const struct wf_value *untrusted,
                          struct wf_error *err) {
    const struct wf_tool_call call = {.args = values, .untrusted = untrusted};
    struct wf_bound_call bound = {.caller = caller, .call = &call};
    return bind_arguments(&bound, inputs, err) && admit_to_skill(&bound, err);
}

const struct wf_value *wf_gate_check_part(const struct wf_caller *caller,
                                          const struct wf_tool_call *call,
                                          const struct wf_params *params) {
    const struct wf_toolspec *tool = call->tool;
    struct wf_bound_call bound = {.caller = caller,
                                  .call = call,
                                  .tool = tool,
                                  .backend = caller->run->backends[tool->backend]};
    struct wf_error ignored;
    return bind_arguments(&bound, params, &ignored) && !wf_places_off_hosts(&bound) &&
                   wf_places_confine(&bound, !tool->skill && tool->risk != WF_RISK_READ, &ignored)
               ? bound.args
               : NULL;
}

bool wf_bind_call(struct wf_bound_call *bound, const struct wf_caller *caller,
                  const struct wf_tool_call *call, struct wf_error *err) {
    const struct wf_toolspec *tool = call->tool;
    *bound = (struct wf_bound_call){.caller = caller,
                                    .call = call,
                                    .tool = tool,
                                    .backend = caller->run->backends[tool->backend]};
    if (!bind_arguments(bound, &tool->params, err))
        return false;
    if (tool->skill)
        return admit_to_skill(bound, err);
    bound->action = bound->backend->describe(bound, err);
    return bound->action != NULL;
}

static const struct wf_value *read_ref(const void *context, struct wf_arena *arena,
                                       const struct wf_ref *ref) {
    const struct wf_backend_env *env = context;
    const struct wf_run *run = env->bound->caller->run;
    switch (ref->kind) {
    case WF_REF_ENV:
        if (env->env_used)
            wf_object_put(env->env_used, ref->name, wf_get(run->given.env, ref->name));
        return wf_get(run->given.env, ref->name);
    case WF_REF_SECRET:
        return env->reveal_secrets ? wf_string(arena, run->world->variable(run->world, ref->name))
                                   : wf_stringf(arena, "${{ secrets.%s }}", ref->name);
    case WF_REF_RUN:
        return wf_run_field(run, arena, ref->name);
    case WF_REF_INPUT:
        return ref->name ? wf_get(run->given.inputs, ref->name) : run->given.inputs;
    case WF_REF_LOCAL:
        if (strcmp(ref->name, WF_ARGUMENT) == 0)
            return wf_get(env->bound->args, ref->member);
        return strcmp(ref->name, "output") == 0 ? env->output : env->bound->args;
    default:
        return NULL;
    }
}

/* A part that an expression took out of a secret, such as a password, is one in its own right. */
static void withhold_parts(const void *context, const struct wf_ref *secret,
                           const struct wf_value *value) {
    const struct wf_run *run = ((const struct wf_backend_env *)context)->bound->caller->run;
    const char *whole = run->world->variable(run->world, secret->name), *part = wf_text(value);
    if (whole && part && wf_run_secrets(run) && strcmp(whole, part) != 0 && strstr(whole, part) &&
        !wf_is_common_text(value->string))
        wf_secrets_add_variable(wf_run_secrets(run), part, true);
    for (size_t i = 0; i < wf_count(value); i++)
        withhold_parts(context, secret, wf_child(value, i));
}

struct wf_env wf_backend_references(const struct wf_backend_env *env) {
    return (struct wf_env){.read = read_ref,
                           .context = env,
                           .hides_secrets = !env->reveal_secrets,
                           .used_secret = env->reveal_secrets ? withhold_parts : NULL};
}

const struct wf_value *wf_backend_eval(const struct wf_backend_env *env,
                                       const struct wf_template *template, struct wf_error *err) {
    const struct wf_env references = wf_backend_references(env);
    return wf_template_eval(env->bound->caller->arena, template, &references, err);
}

const char *wf_untrusted_source(const struct wf_bound_call *bound,
                                const struct wf_template *template) {
    for (size_t i = 0; i < template->ref_count; i++) {
        const struct wf_ref *ref = template->refs[i];
        if (ref->kind != WF_REF_LOCAL)
            continue;
        if (ref->member && !wf_bound_call_trusts(bound, ref->member))
            return ref->member;
        if (!ref->member && wf_count(bound->call->untrusted))
            return wf_text(wf_at(bound->call->untrusted, 0));
    }
    return NULL;
}
