/* The toolspec of an `http` or a `command` step; see lang/compiler/lift.h. */
#include "lang/backends/http.h"
#include "lang/compiler/lift.h"
#include "lang/kinds/builder.h"

static void add_field(struct wf_tool *tool, const char *key, const struct wf_yaml *name,
                      const struct wf_yaml *value) {
    tool->record.fields[tool->record.count++] =
        (struct wf_field){wf_syntax_key(&wf_toolspec_syntax, key), name, value};
}

static void add_default(const struct wf_step_builder *b, struct wf_tool *tool, const char *key,
                        const struct wf_value *value) {
    if (wf_record_key(&tool->record, key))
        return;
    struct wf_yaml *node = WF_NEW(b->c->arena, struct wf_yaml);
    *node = (struct wf_yaml){.value = value, .span = tool->node->span};
    if (wf_is(value, WF_STRING))
        node->text = value->string;
    add_field(tool, key, node, node);
}

/* The step's keys that are a toolspec's. Its `timeout` and `returns` work as on any tool step. */
static void take_keys(const struct wf_step_builder *b, struct wf_tool *tool) {
    struct wf_arena *arena = b->c->arena;
    const struct wf_record *step = b->record;
    const struct wf_key *selector = wf_syntax_key(&wf_toolspec_syntax, step->selector->name);
    tool->record = (struct wf_record){
        &wf_toolspec_syntax, step->node, selector, __builtin_ctz(selector->variants),
        .fields = WF_NEW_ARRAY(arena, struct wf_field, step->count + 3)};
    tool->spec.backend = (enum wf_backend_kind)tool->record.variant;
    for (size_t i = 0; i < step->count; i++) {
        const struct wf_field *field = &step->fields[i];
        if (field->key->variants && wf_syntax_key(&wf_toolspec_syntax, field->key->name))
            add_field(tool, field->key->name, field->name, field->value);
    }
    const bool only_reads = wf_http_only_reads(wf_record_get(step, "http"));
    add_default(b, tool, "risk", wf_string(arena, only_reads ? "read" : "write"));
    if (wf_record_key(step, "returns"))
        add_default(b, tool, "returns", wf_empty_object());
    if (tool->spec.backend == WF_BACKEND_PROCESS)
        add_default(b, tool, "stdin", wf_string(arena, ""));
    struct wf_object_builder source = {.arena = arena};
    for (size_t i = 0; i < tool->record.count; i++)
        wf_object_put(&source, tool->record.fields[i].key->name,
                      wf_yaml_value(tool->record.fields[i].value));
    tool->spec.source = wf_object_done(&source);
}

/* `allow` and `--allow` know the step by its name, and must not take it for something else. */
static void check_name(const struct wf_step_builder *b, const struct wf_tool *tool) {
    const struct wf_yaml *id = wf_record_get(b->record, "id");
    const char *name = tool->spec.name;
    const bool is_risk = tool->spec.risk == WF_RISK_DESTRUCTIVE && strcmp(name, "write") == 0;
    const struct wf_tool *other = wf_map_get(&b->unit->tools, name);
    if (!is_risk && (!other || other == other->unit->skill || tool->spec.risk == WF_RISK_READ))
        return;
    wf_diags_error(b->c->diags, (id ? id : tool->node)->span,
                   "this step's call would be allowed as '%s', which is the name of a %s", name,
                   is_risk ? "risk" : "tool");
    wf_diags_hint(b->c->diags, "give the step another 'id'");
}

void wf_build_inline_call(const struct wf_step_builder *b, struct wf_tool_use *use) {
    struct wf_compiler *c = b->c;
    const char *key = b->record->selector->name;
    const struct wf_yaml *place = wf_record_key(b->record, key);
    if (c->in_plan) {
        wf_diags_error(c->diags, place->span, "a plan can call only the tools that it is given");
        return;
    }
    struct wf_tool *tool = WF_NEW(c->arena, struct wf_tool);
    *tool = (struct wf_tool){.spec = {.name = b->step->id ? b->step->id : key,
                                      .loc = wf_span_loc(place->span),
                                      .folder = b->unit->folder,
                                      .is_inline = true},
                             .unit = b->unit,
                             .node = place};
    take_keys(b, tool);
    tool->lifter = wf_lifter_new(c, tool, b->round, b->record->node);
    wf_complete_tool(c, tool, place->span);
    wf_mark_reached(c, tool);
    check_name(b, tool);
    *use = (struct wf_tool_use){&tool->spec, tool->spec.loc,
                                .with = {tool->lifter->args, tool->spec.params.count}};
    wf_build_guards(c, &b->round, b->record, use);
}
