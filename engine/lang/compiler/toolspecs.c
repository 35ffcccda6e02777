/* The keys that a toolspec of any backend may have. */
#include "lang/compiler/compiler.h"

#include <assert.h>

enum { DEFAULT_TIMEOUT_MS = 60000, DEFAULT_MAX_OUTPUT = 16 << 20 };

const struct wf_template *wf_build_checked(const struct wf_tool_builder *b,
                                           const struct wf_visible *scope,
                                           const struct wf_yaml *node) {
    const struct wf_template *template = wf_build_template(b->c, scope, node);
    wf_check_template(b->c, template);
    return template;
}

const struct wf_template *wf_build_typed(const struct wf_tool_builder *b,
                                         const struct wf_visible *scope,
                                         const struct wf_record *record, const char *key,
                                         enum wf_type type) {
    const struct wf_template *template = wf_build_value(b->c, scope, wf_record_get(record, key));
    wf_check_types(b->c, template, 1U << type, key);
    return template;
}

static void build_hints(const struct wf_tool_builder *b, struct wf_toolspec *spec) {
    const struct wf_yaml *mapping = wf_record_get(b->record, "hints");
    struct wf_hint *hints = WF_NEW_ARRAY(b->c->arena, struct wf_hint, wf_yaml_count(mapping));
    for (size_t i = 0; i < wf_yaml_count(mapping); i++) {
        const struct wf_yaml *advice = mapping->items[i];
        struct wf_error err = {0};
        hints[i].pattern = wf_regex_compile(b->c->arena, mapping->keys[i]->text, &err);
        if (!hints[i].pattern) {
            wf_diags_error(b->c->diags, mapping->keys[i]->span, "%s", err.message);
            wf_diags_hint(b->c->diags, "each key of 'hints' is a regular expression");
        }
        if (wf_yaml_is(advice, WF_STRING))
            hints[i].text = wf_text(wf_build_constant(b->c, advice, "a hint", "it is plain text"));
        else if (!advice->broken)
            wf_diags_error(b->c->diags, advice->span, "a hint must be text, not %s",
                           wf_yaml_phrase(advice));
    }
    spec->hints = hints;
    spec->hint_count = wf_yaml_count(mapping);
}

static bool params_are_whole(const struct wf_tool *tool) {
    for (size_t i = 0; i < tool->spec.params.count; i++)
        if (!tool->spec.params.items[i].schema)
            return false;
    return !tool->lost_params;
}

static const struct wf_value *build_examples(const struct wf_tool_builder *b) {
    const struct wf_yaml *list = wf_record_get(b->record, "examples");
    const struct wf_value *examples =
        wf_build_constant(b->c, list, "an example", "write the arguments themselves");
    for (size_t i = 0; i < wf_count(examples) && params_are_whole(b->tool); i++) {
        struct wf_error err;
        if (wf_params_bind(b->c->arena, &b->tool->spec.params, examples->items[i], "parameter",
                           &err))
            continue;
        wf_error_prefix(&err, "in this example: ");
        wf_diags_report(b->c->diags, list->items[i]->span, &err);
    }
    return examples;
}

/* 1.10 and 1.1 are one number, and two words. */
static const struct wf_value *as_spelt(struct wf_arena *arena, const struct wf_yaml *node) {
    struct wf_list_builder words = {.arena = arena};
    for (size_t i = 0; i < wf_yaml_count(node); i++)
        if (node->items[i]->text.ptr && !wf_yaml_is(node->items[i], WF_STRING))
            wf_list_add(&words, wf_string_n(arena, node->items[i]->text));
    return words.count ? WF_LIST_OF(arena, node->value, wf_list_done(&words)) : wf_yaml_value(node);
}

const struct wf_value *wf_close_definitions(struct wf_tool_builder *b) {
    b->definitions = b->scope.definitions->count ? wf_object_done(b->scope.definitions) : NULL;
    b->scope.definitions = b->secret_scope.definitions = NULL;
    return b->definitions;
}

struct wf_digest wf_digest_backend(const struct wf_tool_builder *b) {
    struct wf_object_builder keys = {.arena = b->c->arena};
    for (size_t i = 0; i < b->record->count; i++)
        if (b->record->fields[i].key->variants)
            wf_object_put(&keys, b->record->fields[i].key->name,
                          as_spelt(b->c->arena, b->record->fields[i].value));
    wf_object_put(&keys, "returns", wf_bool(wf_record_key(b->record, "returns") != NULL));
    wf_object_put(&keys, "define", b->definitions);
    return wf_digest_value(wf_object_done(&keys));
}

static void read_settings(const struct wf_tool_builder *b, struct wf_toolspec *spec) {
    const struct wf_record *record = b->record;
    const struct wf_yaml *name = wf_record_get(record, "name");
    if (name && !wf_is_tool_name(name->text.ptr)) {
        wf_diags_error(b->c->diags, name->span, "'%s' cannot be a tool's name", name->text.ptr);
        wf_diags_hint(b->c->diags, "use up to 128 letters, digits, '_', '.' and '-'");
    }
    spec->description = wf_record_text(record, "description");
    spec->use_when = wf_record_text(record, "use_when");
    spec->avoid_when = wf_record_text(record, "avoid_when");
    spec->risk =
        (enum wf_risk)wf_record_int(record, "risk", wf_backend_type_of(spec)->default_risk);
    spec->idempotent = wf_record_flag(record, "idempotent", spec->risk == WF_RISK_READ);
    spec->timeout_ms = wf_record_int(record, "timeout", DEFAULT_TIMEOUT_MS);
    spec->max_output = (size_t)wf_record_int(record, "max_output", DEFAULT_MAX_OUTPUT);
    if (wf_record_get(record, "rate_limit"))
        wf_parse_rate(wf_record_text(record, "rate_limit"), &spec->rate_calls,
                      &spec->rate_period_ms);
}

static void build_output(const struct wf_tool_builder *b, struct wf_tool *tool) {
    struct wf_compiler *c = b->c;
    tool->spec.returns =
        wf_build_constant_schema(c, tool->unit, wf_record_get(b->record, "returns"));
    if (tool->spec.returns)
        tool->output = wf_shape_of_schema(c->arena, tool->spec.returns);
    else if (!wf_record_key(b->record, "returns") && b->record->selector &&
             wf_backend_type_of(&tool->spec)->gives_text)
        tool->output = wf_shape_of_types(c->arena, WF_T_STRING);
    const struct wf_local output = {"output", tool->output, b->scope.locals};
    struct wf_visible scope = b->scope;
    scope.locals = &output;
    tool->spec.summary = wf_build_checked(b, &scope, wf_record_get(b->record, "summary"));
}

void wf_build_toolspec(struct wf_compiler *c, struct wf_tool *tool) {
    struct wf_toolspec *spec = &tool->spec;
    /* A tool that something else lists comes with its backend and its record. */
    if (spec->backend == WF_BACKEND_NONE) {
        tool->record = wf_record_read(c->diags, &wf_toolspec_syntax, tool->node);
        spec->backend =
            tool->record.selector ? (enum wf_backend_kind)tool->record.variant : WF_BACKEND_PROCESS;
    }
    const struct wf_backend_type *type =
        tool->operation ? &wf_operation_type : wf_backend_type_of(spec);
    struct wf_local params = {.name = "params"};
    struct wf_object_builder definitions = {.arena = c->arena};
    const struct wf_visible scope = {.unit = tool->unit,
                                     .locals = &params,
                                     .in_toolspec = true,
                                     .definitions = &definitions,
                                     .lifter = tool->lifter};
    struct wf_tool_builder b = {c, tool, &tool->record, scope, scope, NULL};
    b.secret_scope.secrets = &spec->secrets;
    wf_unit_declare_variables(c, tool->unit);
    tool->lost_params = type->build_params
                            ? !type->build_params(&b)
                            : !wf_build_params(c, tool, b.record, "params", &spec->params);
    params.shape = tool->lost_params ? NULL : wf_params_shape(c, &spec->params);

    read_settings(&b, spec);
    if (type->build)
        type->build(&b);
    spec->definitions = wf_close_definitions(&b);
    build_output(&b, tool);
    build_hints(&b, spec);
    spec->probe = wf_build_argv(&b, "probe", NULL);
    if (wf_record_key(b.record, "probe") && spec->idempotent && !wf_record_lost(b.record, "risk") &&
        (spec->risk != WF_RISK_READ || wf_record_key(b.record, "risk"))) {
        wf_diags_error(c->diags, wf_record_key(b.record, "probe")->span,
                       "'probe' never runs for a tool that is idempotent");
        wf_diags_hint(c->diags,
                      "such a call is simply made again; remove it, or set 'idempotent: false'");
    }
    spec->examples = build_examples(&b);
    spec->backend_digest = wf_digest_backend(&b);
    if (type->finish)
        type->finish(&b);
    if (tool->has_aids)
        spec->source = wf_without_aids(c, spec->source);
    tool->keeps_needs = c->in_lookups;
    assert(c->diags->error_count || wf_is_unlisted(tool) || params_are_whole(tool));
}
