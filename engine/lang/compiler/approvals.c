#include "lang/compiler/approvals.h"

#include "lang/kinds/builder.h"

static const struct wf_key keys[] = {
    {KEY("about", TEMPLATE, "What the approver is told; it sees `args`."),
     .mistaken = " message title description prompt "},
    {KEY("edit", NAMES, "The arguments that the approver may change."), .mistaken = " editable "},
    TO_KEY,
    {KEY("timeout", POSITIVE_DURATION, "With no decision in this time, the call fails."),
     .mistaken = " expires deadline "},
    {KEY("when", CONDITION, "If false, `allow` and the risk say whether to ask; it sees `args`."),
     .mistaken = " if "},
};
const struct wf_syntax wf_approval_syntax = SYNTAX("'approval'", keys);

static void check_editable(struct wf_compiler *c, const struct wf_toolspec *tool,
                           struct wf_yaml_items names) {
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i]->text.ptr;
        if (wf_is_unlisted((const struct wf_tool *)tool))
            wf_assume_param(c, (struct wf_tool *)tool, name);
        if (wf_params_find(&tool->params, name) || ((const struct wf_tool *)tool)->lost_params)
            continue;
        wf_diags_error(c->diags, names.items[i]->span, "'%s' has no %s '%s'", tool->name,
                       tool->is_inline ? "argument" : "parameter", name);
        if (wf_diags_wants_hint(c->diags))
            wf_diags_hint(c->diags, "%s%s",
                          wf_params_hint(c->arena, &tool->params, name,
                                         tool->is_inline ? "argument" : "parameter"),
                          tool->is_inline ? " (each ${{ }} of the step is one)" : "");
    }
}

void wf_build_approval(struct wf_compiler *c, struct wf_visible scope,
                       const struct wf_record *record, struct wf_tool_use *use) {
    const struct wf_record own = wf_record_inner(c->diags, record, "approval");
    const struct wf_tool *tool = (const struct wf_tool *)use->tool;
    if (!own.node)
        return;
    if (tool && tool->spec.skill) {
        wf_diags_error(c->diags, wf_record_key(record, "approval")->span,
                       "'approval' is for a call, and the skill '%s' makes none of its own",
                       tool->spec.name);
        wf_diags_hint(c->diags, "put it on the steps inside it");
    }
    wf_add_local(c, &scope, "args")->shape =
        tool && !tool->lost_params ? wf_params_shape(c, &tool->spec.params) : NULL;
    const struct wf_yaml_items editable = wf_record_items(&own, "edit");
    struct wf_approval *approval = WF_NEW(c->arena, struct wf_approval);
    approval->about = wf_build_template(c, &scope, wf_record_get(&own, "about"));
    approval->to = wf_build_value(c, &scope, wf_record_get(&own, "to"));
    approval->when = wf_build_value(c, &scope, wf_record_get(&own, "when"));
    approval->edit = wf_build_names(c, editable);
    approval->timeout_ms = wf_record_int(&own, "timeout", 0);
    if (tool)
        check_editable(c, &tool->spec, editable);
    if (wf_record_get(&own, "edit") && !editable.count)
        wf_diags_error(c->diags, wf_record_get(&own, "edit")->span,
                       "'edit' must name at least one argument");
    use->approval = approval;
}

void wf_check_deciders(struct wf_compiler *c, const struct wf_template *to) {
    if (!to || !wf_check_types(c, to, WF_T_STRING | WF_T_LIST, "to"))
        return;
    const struct wf_yaml *node = wf_node_of(to);
    const bool is_list = wf_yaml_is(node, WF_LIST);
    if (is_list ? !node->count : !wf_str_trim(node->text).len) {
        wf_diags_error(c->diags, node->span, "with no name under 'to', nobody could decide");
        wf_diags_hint(c->diags, "remove it to let anyone decide");
    }
    for (size_t i = 0; is_list && i < node->count; i++)
        if (!wf_yaml_is(node->items[i], WF_STRING))
            wf_diags_error(c->diags, node->items[i]->span, "a name must be text, not %s",
                           wf_yaml_phrase(node->items[i]));
}

void wf_check_approval(struct wf_compiler *c, const struct wf_tool_use *use) {
    if (!use->approval)
        return;
    wf_check_condition(c, use->approval->when, "when");
    wf_check_deciders(c, use->approval->to);
}
