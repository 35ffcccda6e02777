#include "lang/kinds/tool.h"

#include "lang/backends/http.h"
#include "lang/compiler/approvals.h"
#include "lang/kinds/builder.h"

static const struct wf_key undo_keys[] = {
    {KEY("tool", NAME, "The tool that reverses the step."), .required = true},
    {KEY("with", BINDINGS, "Its arguments; they see the step's `output` and `args`."),
     .mistaken = " args params "},
};
static const struct wf_syntax undo_syntax = SYNTAX("'undo'", undo_keys);

/* clang-format off */
#define GUARDS_KEY {KEY("guards", BINDINGS, "A narrower schema for some parameters.")}
#define UNDO_KEY {KEY("undo", RECORD, "The call that reverses this one in a rollback."),           \
    .table = &undo_syntax, .mistaken = " rollback compensate "}
#define INLINE_KEYS GUARDS_KEY, UNDO_KEY, APPROVAL_KEY,                                            \
    {KEY("risk", CHOICE, "What the call can do (`read` for a GET, else `write`)."),                \
     CHOICES("read", "write", "destructive")},                                                     \
    {KEY("idempotent", FLAG, "Whether the call is safe to make twice (true for `read`).")},        \
    {KEY("rate_limit", RATE, "The most calls in a period, such as 5/s.")},                         \
    {KEY("max_output", SIZE, "More output than this fails the call (16MiB).")}
/* clang-format on */

static const struct wf_key keys[] = {
    {KEY("tool", NAME, "Calls a tool or skill."), .selects = true,
     .mistaken = " uses call action "},
    {KEY("skill", NAME, "Calls another workflow, by name or file."), .selects = true,
     .mistaken = " workflow "},
    {KEY("with", BINDINGS, "The arguments that the author gives."),
     .mistaken = " args params inputs input arguments "},
    {KEY("fill", FILL, "The parameters that a model sets, each perhaps with a narrower schema.")},
    GUARDS_KEY,
    {KEY("prompt", TEMPLATE, "What the model is told, to fill the parameters.")},
    ATTACH_KEY,
    UNDO_KEY,
    APPROVAL_KEY,
};

static const struct wf_key http_keys[] = {
    {KEY("http", RECORD, "Makes an HTTP request."), .selects = true, .table = &wf_http_syntax,
     .mistaken = " request fetch "},
    INLINE_KEYS,
};

static const struct wf_key command_keys[] = {
    {KEY("command", ARGV, "Runs a program with its arguments; no shell reads them."),
     .selects = true, .mistaken = " cmd exec "},
    INLINE_KEYS,
    {KEY("stdin", ANY, "What the program reads (nothing).")},
    {KEY("env", BINDINGS, "Environment variables to set.")},
    {KEY("inherit_env", FLAG_OR_NAMES, "Environment variables to pass on, or true for all.")},
    {KEY("cwd", TEMPLATE, "The folder to run in.")},
    {KEY("ok_exit", EXIT_CODES, "The exit codes that mean success (0).")},
};

struct tool_draft {
    struct wf_tool_step tool; /* first, so that the step leads back here */
    struct wf_local *undo_args, *undo_output;
};

static void build_undo(const struct wf_step_builder *b, struct tool_draft *own) {
    const struct wf_record record = wf_record_inner(b->c->diags, b->record, "undo");
    if (!record.node)
        return;
    struct wf_visible scope = b->item;
    own->undo_args = wf_add_local(b->c, &scope, "args");
    own->undo_output = wf_add_local(b->c, &scope, "output");
    struct wf_tool_use *undo = WF_NEW(b->c->arena, struct wf_tool_use);
    wf_build_call(b->c, &scope, &record, "tool", undo);
    wf_require_arguments(b->c, &record, "tool", undo);
    own->tool.undo = undo;
}

static void build(const struct wf_step_builder *b) {
    struct tool_draft *own = WF_NEW(b->c->arena, struct tool_draft);
    struct wf_tool_step *step = &own->tool;
    const char *key = b->record->selector->name;
    const struct wf_yaml *fill = wf_record_get(b->record, "fill");
    wf_build_call(b->c, &b->round, b->record, key, &step->call);
    wf_require_arguments(b->c, b->record, key, &step->call);
    wf_build_approval(b->c, b->round, b->record, &step->call);
    b->step->tool = step;
    b->step->risk = step->call.tool ? step->call.tool->risk : WF_RISK_READ;
    step->fill = wf_build_names(b->c, wf_yaml_is(fill, WF_OBJECT)
                                          ? (struct wf_yaml_items){fill->keys, fill->count}
                                          : wf_record_items(b->record, "fill"));
    if (fill && !step->fill.count)
        wf_diags_error(b->c->diags, fill->span, "'fill' must name at least one parameter");
    b->draft->asks_model = wf_record_key(b->record, "fill") != NULL;
    if (b->draft->asks_model)
        b->step->prompt = wf_build_key(b, "prompt");
    else
        wf_refuse_key(b, "prompt", "with 'fill'",
                      "list under 'fill' the parameters that a model sets");
    build_undo(b, own);
}

static void build_inline(const struct wf_step_builder *b) {
    struct tool_draft *own = WF_NEW(b->c->arena, struct tool_draft);
    struct wf_tool_use *call = &own->tool.call;
    wf_build_inline_call(b, call);
    wf_build_approval(b->c, b->round, b->record, call);
    b->step->tool = &own->tool;
    b->step->risk = call->tool ? call->tool->risk : WF_RISK_READ;
    build_undo(b, own);
}

static const struct wf_shape *shape(const struct wf_step_builder *b) {
    const struct wf_tool *tool = (const struct wf_tool *)b->step->tool->call.tool;
    return wf_returned_shape(b, tool ? tool->output : NULL);
}

/* The fallback, if it is a mapping whose members can be checked one by one. */
static const struct wf_template *check_fallback_names(struct wf_compiler *c,
                                                      const struct wf_step *step) {
    const struct wf_names fill = step->tool->fill;
    const struct wf_params *params = &step->tool->call.tool->params;
    const struct wf_yaml *node = wf_node_of(step->fallback);
    if (!wf_shape_may_be(wf_check_template(c, step->fallback), WF_T_OBJECT)) {
        wf_diags_error(c->diags, node->span, "with 'fill', 'fallback' must be a mapping");
        wf_diags_hint(c->diags, "give each filled parameter: {%s: ...}", fill.items[0]);
    }
    if (!wf_yaml_is(node, WF_OBJECT))
        return NULL;
    bool all_known = true;
    for (size_t i = 0; i < fill.count; i++)
        if (!wf_params_find(params, fill.items[i]))
            return step->fallback;
    for (size_t i = 0; i < node->count; i++) {
        const char *name = node->keys[i]->text.ptr;
        if (wf_name_index(name, fill.items, fill.count) >= 0)
            continue;
        all_known = false;
        wf_diags_error(c->diags, node->keys[i]->span, "'%s' is not under 'fill'", name);
        if (wf_diags_wants_hint(c->diags))
            wf_diags_suggest(c->diags, wf_nearest_name(name, fill.items, fill.count));
        wf_diags_hint(c->diags, "a fallback gives only what the model would have given");
    }
    for (size_t i = 0; all_known && i < fill.count; i++)
        if (wf_params_find(params, fill.items[i])->required && !wf_get(node->value, fill.items[i]))
            wf_diags_error(c->diags, node->span, "'fallback' lacks '%s', which is under 'fill'",
                           fill.items[i]);
    return step->fallback;
}

static void check(const struct wf_step_builder *b) {
    struct wf_compiler *c = b->c;
    const struct wf_step *step = b->step;
    const struct tool_draft *own = (const struct tool_draft *)step->tool;
    const struct wf_tool *tool = (const struct wf_tool *)step->tool->call.tool;
    const bool falls_back = tool && (!tool->lost_params || wf_is_unlisted(tool)) &&
                            step->fallback && step->tool->fill.count;
    wf_check_call(c, b->unit, &step->tool->call, falls_back ? check_fallback_names(c, step) : NULL);
    wf_check_approval(c, &step->tool->call);
    if (tool && step->returns_schema &&
        !wf_shape_may_be(tool->output, wf_schema_types(step->returns_schema))) {
        wf_diags_error(c->diags, wf_node_of(step->returns)->span,
                       "'%s' gives %s, which this schema never admits", tool->spec.name,
                       wf_types_phrase(c->arena, tool->output->types));
        if (!tool->spec.returns && !tool->spec.skill)
            wf_diags_hint(c->diags, "put 'returns' in the toolspec, to read its output as JSON");
    }
    if (!step->tool->undo)
        return;
    own->undo_output->shape = b->draft->round_shape;
    if (tool && !tool->lost_params)
        own->undo_args->shape = wf_params_shape(c, &tool->spec.params);
    wf_check_call(c, b->unit, step->tool->undo, NULL);
}

static struct wf_step_parts parts(const struct wf_step *step) {
    const struct wf_tool_step *tool = step->tool;
    return (struct wf_step_parts){&tool->call, tool->undo, tool->fill,
                                  .model_calls = tool->fill.count ? wf_step_tries(step) : 0};
}

const struct wf_kind wf_tool_kind = {KEYS(keys), .build = build, .shape = shape, .check = check,
                                     .parts = parts};
const struct wf_kind wf_http_kind = {KEYS(http_keys), .build = build_inline, .shape = shape,
                                     .check = check, .parts = parts};
const struct wf_kind wf_command_kind = {KEYS(command_keys), .build = build_inline, .shape = shape,
                                        .check = check, .parts = parts};
