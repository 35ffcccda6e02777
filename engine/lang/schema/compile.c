/* Turns a source into schemas, and collects its problems. */
#include "lang/schema/private.h"

const struct wf_trail *wf_trail_to(struct wf_arena *arena, const struct wf_trail *up,
                                   const char *key, size_t index) {
    struct wf_trail *trail = WF_NEW(arena, struct wf_trail);
    *trail = (struct wf_trail){up, key, index};
    return trail;
}

static const struct wf_value *path_of(struct wf_arena *arena, const struct wf_trail *trail) {
    size_t count = 0;
    for (const struct wf_trail *step = trail; step; step = step->up)
        count++;
    const struct wf_value **steps = WF_NEW_ARRAY(arena, const struct wf_value *, count);
    for (size_t i = count; trail; trail = trail->up)
        steps[--i] =
            trail->key ? wf_string(arena, trail->key) : wf_int(arena, (int64_t)trail->index);
    return wf_list(arena, steps, count);
}

struct wf_schema_problem *wf_schema_add_problem(struct wf_schema_compiler *compiler,
                                                bool is_warning, const struct wf_trail *trail,
                                                const char *format, ...) {
    struct wf_schema_problems *problems = compiler->problems;
    va_list args;
    va_start(args, format);
    const struct wf_schema_problem problem = {.path = path_of(compiler->arena, trail),
                                              .is_warning = is_warning,
                                              .message = wf_vformat(compiler->arena, format, args)};
    va_end(args);
    WF_APPEND(compiler->arena, problems->items, problems->count, problem);
    compiler->failed |= !is_warning;
    return &problems->items[problems->count - 1];
}

static void refuse_source(struct wf_schema_compiler *compiler, const struct wf_schema *schema) {
    const char *text = wf_text(schema->source);
    struct wf_schema_problem *problem =
        WF_SCHEMA_ERROR(compiler, schema->trail, "a schema must be a map of keywords, not %s",
                        wf_json_brief(compiler->scratch, schema->source, 60));
    if (wf_is(schema->source, WF_LIST))
        problem->hint = "for a choice among values, write {enum: [...]}";
    else
        problem->hint =
            wf_format(compiler->arena, "write {type: %s}", wf_type_mask(text) ? text : "string");
}

struct wf_schema *wf_schema_build(struct wf_schema_compiler *compiler, struct wf_schema *parent,
                                  const char *under, const struct wf_value *source,
                                  const struct wf_trail *trail) {
    struct wf_schema *schema = WF_NEW(compiler->arena, struct wf_schema);
    schema->source = source;
    schema->document = compiler->document;
    schema->parent = parent;
    schema->under = under;
    schema->trail = trail;
    schema->declared = wf_is(source, WF_BOOL) && !source->boolean ? 0 : WF_T_ANY;
    schema->length.max = schema->item_count.max = schema->field_count.max = SIZE_MAX;
    schema->contains_count = (struct wf_size_range){1, SIZE_MAX};
    schema->properties.arena = compiler->arena;
    struct wf_subschemas *nodes = &compiler->document->nodes;
    WF_APPEND(compiler->arena, nodes->items, nodes->count, schema);
    wf_schema_register(compiler, schema);
    if (wf_is(source, WF_OBJECT))
        for (size_t i = 0; i < source->count; i++)
            wf_keyword_read(compiler, schema, &source->members[i]);
    else if (!wf_is(source, WF_BOOL))
        refuse_source(compiler, schema);
    return schema;
}

const struct wf_schema *wf_schema_compile(struct wf_arena *arena, const struct wf_value *source,
                                          enum wf_schema_origin origin,
                                          struct wf_schema_problems *problems) {
    struct wf_arena scratch = {0};
    struct wf_schema_compiler compiler = {.arena = arena,
                                          .scratch = &scratch,
                                          .authored = origin == WF_SCHEMA_AUTHORED,
                                          .document = WF_NEW(arena, struct wf_schema_document),
                                          .problems = problems,
                                          .by_source.arena = &scratch,
                                          .by_uri.arena = &scratch};
    const struct wf_schema *root = wf_schema_build(&compiler, NULL, "", wf_or_null(source), NULL);
    wf_schema_link(&compiler);
    for (size_t i = 0; compiler.authored && i < compiler.document->nodes.count; i++)
        wf_schema_lint(&compiler, compiler.document->nodes.items[i]);
    wf_arena_release(&scratch);
    return compiler.failed ? NULL : root;
}

const struct wf_schema *wf_schema_load(struct wf_arena *arena, const struct wf_value *source,
                                       enum wf_schema_origin origin, struct wf_error *err) {
    struct wf_schema_problems problems = {0};
    const struct wf_schema *schema = wf_schema_compile(arena, source, origin, &problems);
    for (size_t i = 0; !schema && i < problems.count; i++) {
        const struct wf_schema_problem *problem = &problems.items[i];
        if (problem->is_warning)
            continue;
        wf_error_set(err, WF_ERR_COMPILE, "%s", problem->message);
        if (problem->hint)
            wf_error_hint(err, "%s", problem->hint);
        /* The message names a keyword at the top well enough. */
        for (size_t step = problem->path->count; problem->path->count > 1 && step-- > 0;)
            wf_error_prefix(err, step + 1 == problem->path->count ? "%s: " : "%s.",
                            wf_value_text(arena, problem->path->items[step]).ptr);
        break;
    }
    return schema;
}

const struct wf_value *wf_schema_source(const struct wf_schema *schema) {
    return schema ? schema->source : NULL;
}
