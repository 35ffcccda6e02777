/* `route`: a model picks one of `tools`, and fills its arguments. */
#include "lang/kinds/builder.h"

static const struct wf_key keys[] = {
    {KEY("route", TEMPLATE, "Has a model pick one of `tools` and fill its arguments."),
     .selects = true},
    TOOLS_KEY,
    ATTACH_KEY,
};

struct wf_route_step {
    struct wf_offers tools;
};

static void build(const struct wf_step_builder *b) {
    struct wf_route_step *route = WF_NEW(b->c->arena, struct wf_route_step);
    wf_build_offers(b, NULL, &route->tools);
    b->step->route = route;
}

static const struct wf_shape *shape(const struct wf_step_builder *b) {
    struct wf_arena *arena = b->c->arena;
    struct wf_shape_field *fields = WF_NEW_ARRAY(arena, struct wf_shape_field, 3);
    fields[0] = (struct wf_shape_field){"tool", wf_shape_of_types(arena, WF_T_STRING)};
    fields[1] = (struct wf_shape_field){"args", wf_shape_of_types(arena, WF_T_OBJECT)};
    fields[2] = (struct wf_shape_field){"output", NULL};
    return wf_shape_object(arena, fields, 3);
}

static void check(const struct wf_step_builder *b) {
    const struct wf_step *step = b->step;
    const struct wf_offers tools = step->route->tools;
    wf_check_offers(b, tools);
    if (!step->fallback || !wf_check_types(b->c, step->fallback, WF_T_OBJECT, "fallback"))
        return;
    const struct wf_yaml *node = wf_node_of(step->fallback), *name = wf_yaml_get(node, "tool");
    if (!wf_yaml_is(node, WF_OBJECT))
        return;
    if (!name || node->count > 1U + (wf_yaml_get(node, "args") != NULL)) {
        wf_diags_error(b->c->diags, node->span, "the fallback of 'route' is {tool, args}");
        return;
    }
    for (size_t i = 0; i < tools.count; i++)
        if (!tools.items[i].tool || wf_text_equal(tools.items[i].tool->name, name->text.ptr))
            return;
    if (!name->broken && !(name->text.ptr && strstr(name->text.ptr, "${{")))
        wf_diags_error(b->c->diags, name->span, "this is not among the step's 'tools'");
}

static struct wf_step_parts parts(const struct wf_step *step) {
    const double calls = (step->route->tools.count > 1 ? 2 : 1) * wf_step_tries(step);
    return (struct wf_step_parts){
        .tools = step->route->tools, .model_calls = calls, .tool_calls = 1};
}

const struct wf_kind wf_route_kind = {KEYS(keys),     .asks_model = true, .build = build,
                                      .shape = shape, .check = check,     .parts = parts};
