#include "run/choices.h"

#include "base/json.h"
#include "base/map.h"
#include "gate/bound_call.h"
#include "gate/secrets.h"
#include "gate/world.h"
#include "lang/backends/process.h"
#include "run/fill.h"

#include <inttypes.h>

enum { KEY_DIGITS = 16 };

/* Some of a call's arguments, with their parameters. */
struct part {
    struct wf_tool_call call;
    struct wf_param *params;
    size_t count;
};

/* Those named, and those that decide where a path may lie: the author's, and any that could make
 * up the tool's `cwd`. */
static struct part part_of(struct wf_arena *arena, const struct wf_tool_call *call,
                           struct wf_names names, const char *left_out) {
    const struct wf_params *all = &call->tool->params;
    const bool has_cwd = wf_process_of(call->tool)->cwd != NULL;
    struct part part = {*call, WF_NEW_ARRAY(arena, struct wf_param, all->count + 1), 0};
    struct wf_object_builder args = {.arena = arena};
    for (size_t i = 0; i < all->count; i++) {
        const struct wf_param *param = &all->items[i];
        const struct wf_value *value = wf_get(call->args, param->name);
        const bool is_context = value ? has_cwd || !wf_list_has_text(call->untrusted, param->name)
                                      : has_cwd && !param->required;
        if (wf_text_equal(param->name, left_out) ||
            (!is_context && wf_name_index(param->name, names.items, names.count) < 0))
            continue;
        part.params[part.count++] = *param;
        wf_object_put(&args, param->name, value);
    }
    part.call.args = wf_object_done(&args);
    return part;
}

static const struct wf_value *bind_part(const struct wf_caller *caller, const struct part *part) {
    return wf_gate_check_part(caller, &part->call, &(struct wf_params){part->params, part->count});
}

static enum wf_outcome look_up(const struct wf_scope *scope, const struct wf_bound_call *known,
                               const struct wf_choices *choices, int64_t occasion,
                               const struct wf_value **output) {
    struct wf_arena *arena = scope->caller.arena;
    struct wf_object_builder args = {.arena = arena};
    struct wf_list_builder untrusted = {.arena = arena};
    struct wf_error ignored;
    for (size_t i = 0; i < choices->with.count; i++) {
        const struct wf_binding *arg = &choices->with.items[i];
        const struct wf_value *value =
            wf_backend_eval(&(struct wf_backend_env){.bound = known}, arg->value, &ignored);
        if (!value)
            return WF_DONE;
        wf_object_put(&args, arg->name, value);
        if (!wf_is_nothing(value) && wf_untrusted_source(known, arg->value))
            wf_list_add(&untrusted, wf_string(arena, arg->name));
    }
    struct wf_scope own = *scope;
    const struct wf_tool_call call = {
        .tool = choices->tool,
        .args = wf_params_bind(arena, &choices->tool->params, wf_object_done(&args), "", &ignored),
        .untrusted = wf_list_done(&untrusted),
        .offered = known->call->offered,
        .scope = &own};
    if (!call.args)
        return WF_DONE;
    const struct wf_digest digest = wf_digest_value(WF_LIST_OF(
        arena, wf_string(arena, call.tool->name), wf_string(arena, call.tool->backend_digest.hex),
        call.args, wf_int(arena, occasion)));
    own.caller.key = wf_key_named(arena, scope->caller.key, WF_KEY_LOOKUP,
                                  wf_strndup(arena, digest.hex, KEY_DIGITS));
    own.caller.is_lookup = own.caller.follows_model = true;
    own.in_items = true; /* so the steps of a skill get no rows */
    own.caller.span = NULL;
    own.caller.keep_failures = false;
    own.caller.earlier = (struct wf_earlier){0};
    /* The files that it reads are not watched, so a run that is tried again looks again. */
    own.caller.tries.salt =
        wf_format(arena, "%s/%" PRId64, scope->caller.tries.salt, scope->caller.run->past.epoch);
    /* A default is no argument that the author gave. */
    struct wf_tool_call given = call;
    given.args = wf_object_done(&args);
    struct wf_result result = {0};
    if (wf_gate_call(&own.caller, &given, &result) == WF_DONE && !result.partial)
        *output = result.output;
    return wf_run_stopping(scope->caller.run) ? WF_STOPPED : WF_DONE;
}

/* The part with `param` added, whose value is yet to come. With `as_item`, it stands for one item.
 */
static bool add_candidate(struct wf_arena *arena, struct part *part, struct wf_param param,
                          bool as_item) {
    struct wf_error ignored;
    const struct wf_value *guard = wf_get(part->call.guards, param.name);
    if (as_item) {
        const struct wf_schema *any =
            wf_schema_load(arena, wf_empty_object(), WF_SCHEMA_AUTHORED, &ignored);
        const struct wf_schema *items = wf_schema_items(param.schema);
        const struct wf_schema *authored = wf_schema_items(param.authored);
        param.schema = items ? items : any;
        param.authored = param.authored && !authored ? any : authored;
    }
    if (as_item && guard) {
        const struct wf_schema *whole = wf_schema_load(arena, guard, WF_SCHEMA_AUTHORED, &ignored);
        if (!whole)
            return false;
        const struct wf_schema *items = wf_schema_items(whole);
        part->call.guards = wf_with(arena, part->call.guards, param.name,
                                    items ? wf_schema_standalone(arena, items) : NULL);
    }
    part->params[part->count++] = param;
    return true;
}

static bool admits(const struct wf_caller *outer, struct part part, const struct wf_value *value) {
    struct wf_arena scratch = {0};
    struct wf_caller caller = *outer;
    caller.arena = &scratch;
    caller.follows_model = true;
    part.call = wf_call_with(&scratch, &part.call,
                             WF_OBJECT_OF(&scratch, {part.params[part.count - 1].name, value}));
    const bool ok = bind_part(&caller, &part) &&
                    wf_mask_value(&caller, WF_HIDE_IN_RESULTS, value) == value &&
                    !strstr(wf_json(&scratch, value), WF_MASK);
    wf_arena_release(&scratch);
    return ok;
}

static const struct wf_value *sift(const struct wf_caller *caller, const struct wf_tool_call *call,
                                   const struct wf_param *param, const struct wf_value *found) {
    struct wf_arena *arena = caller->arena;
    const unsigned types = wf_schema_types(param->schema);
    const bool is_list = (types & WF_T_LIST) && types != WF_T_ANY;
    struct part part = part_of(arena, call, (struct wf_names){0}, param->name);
    if (!add_candidate(arena, &part, *param, is_list))
        return NULL;
    struct wf_list_builder kept = {.arena = arena};
    struct wf_map seen = {.arena = arena};
    for (size_t i = 0; i < found->count && !wf_run_stopping(caller->run); i++) {
        const struct wf_value *value = found->items[i];
        if (!wf_is_nothing(value) &&
            !wf_map_entry(&seen, wf_str_of(wf_json(arena, value)))->number++ &&
            admits(caller, part, value))
            wf_list_add(&kept, value);
    }
    return wf_list_done(&kept);
}

enum wf_outcome wf_find_choices(const struct wf_scope *scope, const struct wf_tool_call *call,
                                const struct wf_param *param, int64_t occasion,
                                const struct wf_value **values) {
    const struct wf_caller *caller = &scope->caller;
    const struct wf_choices *choices = param->choices;
    *values = NULL;
    if (!choices || caller->run->world->is_scripted || !caller->mode->does_work ||
        wf_may_be_secret(param->schema, param->name))
        return WF_DONE;
    /* What the step's guards refuse must not be read on the way to a choice either. */
    const struct part part = part_of(caller->arena, call, choices->depends_on, param->name);
    const struct wf_bound_call known = {
        .caller = caller, .call = call, .args = bind_part(caller, &part)};
    if (!known.args)
        return WF_DONE;
    struct wf_backend_env env = {.bound = &known};
    if (choices->tool && look_up(scope, &known, choices, occasion, &env.output) == WF_STOPPED)
        return WF_STOPPED;
    struct wf_error ignored;
    const struct wf_value *found =
        !choices->tool || env.output ? wf_backend_eval(&env, choices->values, &ignored) : NULL;
    if (wf_is(found, WF_LIST))
        *values = sift(caller, call, param, found);
    return wf_run_stopping(caller->run) ? WF_STOPPED : WF_DONE;
}
