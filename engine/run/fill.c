#include "run/fill.h"

#include "lang/kinds/tool.h"
#include "run/choose.h"

const struct wf_value *wf_hole_schema(struct wf_arena *arena, const struct wf_param *param,
                                      const struct wf_value *guard) {
    const struct wf_value *own = wf_schema_source(param->schema);
    return guard ? wf_schema_intersect(arena, own, guard) : own;
}

const struct wf_schema *wf_hole_load(struct wf_arena *arena, const struct wf_toolspec *tool,
                                     const struct wf_param *param, const struct wf_value *guard,
                                     struct wf_error *err) {
    /* Merged into a foreign schema, a slip in the guard would pass for an annotation. */
    if (guard && tool->origin == WF_SCHEMA_FOREIGN &&
        !wf_schema_load(arena, guard, WF_SCHEMA_AUTHORED, err))
        return NULL;
    return wf_schema_load(arena, wf_hole_schema(arena, param, guard), tool->origin, err);
}

static const struct wf_value *essence_of_child(void *arena, const struct wf_value *child) {
    return wf_schema_essence(arena, child);
}

const struct wf_value *wf_schema_essence(struct wf_arena *arena, const struct wf_value *source) {
    if (!wf_is(source, WF_OBJECT))
        return wf_value_map(arena, source, essence_of_child, arena);
    struct wf_object_builder kept = {.arena = arena};
    for (size_t i = 0; i < source->count; i++) {
        const char *keyword = source->members[i].key.ptr;
        const struct wf_value *value = source->members[i].value;
        if (WF_IS_ONE_OF(keyword, "properties", "patternProperties", "dependentSchemas", "$defs",
                         "definitions"))
            value = wf_value_map(arena, value, essence_of_child, arena);
        else if (!WF_IS_ONE_OF(keyword, "enum", "const", "default"))
            value = wf_schema_essence(arena, value);
        if (!WF_IS_ONE_OF(keyword, "description", "title", "examples", "$comment"))
            wf_object_put(&kept, keyword, value);
    }
    return wf_object_done(&kept);
}

struct wf_tool_call wf_call_with(struct wf_arena *arena, const struct wf_tool_call *call,
                                 const struct wf_value *values) {
    struct wf_object_builder args = {.arena = arena};
    struct wf_list_builder untrusted = {.arena = arena};
    wf_object_put_all(&args, call->args);
    wf_object_put_all(&args, values);
    for (size_t i = 0; i < wf_count(call->untrusted); i++)
        wf_list_add(&untrusted, wf_at(call->untrusted, i));
    for (size_t i = 0; wf_is(values, WF_OBJECT) && i < values->count; i++)
        wf_list_add(&untrusted, wf_string_n(arena, values->members[i].key));
    struct wf_tool_call whole = *call;
    whole.args = wf_object_done(&args);
    whole.untrusted = wf_list_done(&untrusted);
    return whole;
}

struct holes {
    const struct wf_step *step;
    struct wf_tool_call call;     /* with the holes that had one value left */
    const struct wf_schema *open; /* of the others; NULL when there are none */
};

static enum wf_outcome test_arguments(const struct wf_scope *scope, const void *context,
                                      const struct wf_value *values, struct wf_result *result) {
    const struct holes *holes = context;
    const struct wf_names *names = &holes->step->tool->fill;
    struct wf_error err;
    bool ok = wf_is(values, WF_OBJECT) ||
              WF_FAIL(&err, WF_ERR_GUARD, "it must be an object of the parameters under `fill`");
    for (size_t i = 0; ok && i < values->count; i++)
        if (wf_name_index(values->members[i].key.ptr, names->items, names->count) < 0)
            ok =
                WF_FAIL(&err, WF_ERR_GUARD, "'%s' is not under `fill`", values->members[i].key.ptr);
    const struct wf_tool_call call = wf_call_with(scope->caller.arena, &holes->call, values);
    return ok && wf_gate_check(&scope->caller, &call, &err)
               ? WF_DONE
               : wf_caller_fail(&scope->caller, &err, result);
}

static bool find_holes(struct wf_arena *arena, struct holes *holes, struct wf_error *err) {
    const struct wf_toolspec *tool = holes->call.tool;
    struct wf_object_builder settled = {.arena = arena}, open = {.arena = arena};
    struct wf_list_builder required = {.arena = arena};
    for (size_t i = 0; i < holes->step->tool->fill.count; i++) {
        const char *name = holes->step->tool->fill.items[i];
        const struct wf_param *param = wf_params_find(&tool->params, name);
        const struct wf_schema *schema =
            wf_hole_load(arena, tool, param, wf_get(holes->call.guards, name), err);
        if (!schema) {
            err->kind = WF_ERR_GUARD;
            wf_error_prefix(err, "the narrowing of %s is not a usable schema: ", name);
            return false;
        }
        const struct wf_value *values = wf_schema_choices(arena, schema);
        if (values && values->count == 0 && param->required) {
            wf_error_set(err, WF_ERR_GUARD, "no value is left for the parameter '%s' of %s", name,
                         tool->name);
            wf_error_hint(err,
                          "its computed choices are empty, or all outside the tool's own guard");
            return false;
        }
        if (values && values->count <= 1) {
            wf_object_put(&settled, name, wf_at(values, 0));
            continue;
        }
        wf_object_put(&open, name, wf_schema_source(schema));
        /* An author who narrows a parameter expects a value for it. */
        const struct wf_value *guard = wf_get(holes->call.guards, name);
        if (param->required || param->default_value ||
            (guard && !wf_get_bool(guard, "optional", false)))
            wf_list_add(&required, wf_string(arena, name));
    }
    holes->call = wf_call_with(arena, &holes->call, wf_object_done(&settled));
    if (open.count == 0)
        return true;
    holes->open = wf_schema_load(
        arena, wf_schema_of_object(arena, wf_object_done(&open), wf_list_done(&required)),
        tool->origin, err);
    return holes->open != NULL;
}

enum wf_outcome wf_fill(const struct wf_scope *scope, const struct wf_step *step,
                        struct wf_tool_call *call, struct wf_result *result) {
    struct wf_arena *arena = scope->caller.arena;
    const struct wf_toolspec *tool = call->tool;
    struct holes holes = {.step = step, .call = *call};
    struct wf_error err;
    if (!find_holes(arena, &holes, &err)) {
        err.loc = step->loc;
        return wf_caller_fail(&scope->caller, &err, result);
    }
    *call = holes.call;
    if (!holes.open)
        return WF_DONE;
    struct wf_choice choice = {
        .step = step,
        .schema = holes.open,
        .arguments = {&holes.call, wf_schema_source(holes.open)},
        .purpose = tool->description,
        .test = test_arguments,
        .context = &holes,
        .fallback = step->fallback,
        .test_covers_schema = true,
    };
    enum wf_outcome outcome = wf_eval_text(scope, step->prompt, &choice.prompt, result);
    choice.supplied = WF_OBJECT_OF(
        arena, {"prompt", wf_string(arena, choice.prompt)}, {"tool", wf_string(arena, tool->name)},
        {"schema", wf_schema_essence(arena, wf_schema_source(holes.open))});
    if (!choice.prompt)
        choice.prompt = "Choose the arguments.";
    if (outcome == WF_DONE)
        outcome = wf_eval_attach(scope, step, &choice.attachments, result);
    if (outcome == WF_DONE)
        outcome = wf_choose(scope, &choice, result);
    if (outcome == WF_DONE)
        *call = wf_call_with(arena, call, result->output);
    result->output = NULL;
    return outcome;
}
