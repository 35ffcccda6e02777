#include "lang/expr/template.h"

#include "base/json.h"
#include "base/memory.h"
#include "lang/expr/definition.h"

enum { MAX_TEXT_BYTES = 256 << 20 };

static const struct wf_value *join_text(struct wf_arena *arena, const struct wf_value **parts,
                                        size_t count) {
    struct wf_buf text = {0};
    for (size_t i = 0; i < count; i++) {
        if (wf_is(parts[i], WF_STRING))
            wf_buf_add(&text, parts[i]->string.ptr, parts[i]->string.len);
        else
            wf_json_write(&text, parts[i]);
    }
    return wf_string_finish(arena, &text);
}

static const struct wf_value *assemble(struct wf_arena *arena, const struct wf_template *template,
                                       const struct wf_value **parts) {
    if (template->kind == WF_TEMPLATE_TEXT)
        return join_text(arena, parts, template->part_count);
    struct wf_object_builder object = {.arena = arena};
    for (size_t i = 0; i < template->part_count; i++)
        wf_object_put_n(&object, template->keys[i], parts[i]);
    return wf_object_done(&object);
}

static const struct wf_value *refuse(const struct wf_template *template, struct wf_error *err) {
    err->loc = template->loc;
    return NULL;
}

/* A list that names one large value many times is small, until it is hashed, journaled or sent. So
 * there must be room for its text. */
static bool has_room(const struct wf_value *value, struct wf_error *err) {
    return wf_memory_allows(wf_count(value) ? wf_value_size(value) : 0) || wf_memory_refuse(err);
}

/* An expression that takes a secret apart fails on the name that stands for it, and is then shown
 * as that name. Where it fails on the secret itself, the reason could quote a part of that. */
static const struct wf_value *excuse_for_secret(struct wf_arena *arena,
                                                const struct wf_template *template,
                                                const struct wf_env *env, struct wf_error *err) {
    for (size_t i = 0; i < template->ref_count && err->kind == WF_ERR_EXPRESSION; i++) {
        const struct wf_ref *ref = template->refs[i];
        if (ref->kind != WF_REF_SECRET)
            continue;
        if (env->hides_secrets)
            return wf_stringf(arena, "${{ secrets.%s }}", ref->name);
        wf_error_set(err, WF_ERR_EXPRESSION, "the expression that reads secrets.%s failed",
                     ref->name);
        wf_error_hint(err,
                      "the reason could show the secret; try it with a sample in a `set` step");
        break;
    }
    return NULL;
}

const struct wf_value *wf_template_eval(struct wf_arena *arena, const struct wf_template *template,
                                        const struct wf_env *env, struct wf_error *err) {
    if (template->kind == WF_TEMPLATE_CONSTANT)
        return template->source;
    if (template->kind == WF_TEMPLATE_EXPR) {
        const struct wf_value *value = wf_expr_eval(arena, template->expr, env, err);
        for (size_t i = 0; value && i < template->ref_count; i++)
            if (template->refs[i]->kind == WF_REF_SECRET && env->used_secret)
                env->used_secret(env->context, template->refs[i], value);
        value = value ? value : excuse_for_secret(arena, template, env, err);
        return value && has_room(value, err) ? value : refuse(template, err);
    }
    const struct wf_value **parts =
        WF_NEW_ARRAY(arena, const struct wf_value *, template->part_count);
    for (size_t i = 0; i < template->part_count; i++) {
        parts[i] = wf_template_eval(arena, template->parts[i], env, err);
        if (!parts[i])
            return NULL;
        if (template->needs_all_parts && template->parts[i]->expr &&
            (wf_is_nothing(parts[i]) || (wf_text(parts[i]) && !parts[i]->string.len)))
            return wf_null();
    }
    const struct wf_value *all = wf_list(arena, parts, template->part_count);
    /* Steps that each use the last one's text twice would double it without end. */
    if (template->kind == WF_TEMPLATE_TEXT && !wf_value_fits(all, MAX_TEXT_BYTES)) {
        wf_error_set(err, WF_ERR_EXPRESSION, "this text is larger than %s",
                     wf_format_size(arena, MAX_TEXT_BYTES));
        wf_error_hint(err, "keep bulk data in a file, and pass its path");
        return refuse(template, err);
    }
    if (!has_room(all, err))
        return refuse(template, err);
    const struct wf_value *value =
        template->kind == WF_TEMPLATE_LIST ? all : assemble(arena, template, parts);
    if (value->depth <= WF_MAX_DEPTH)
        return value;
    wf_error_set(err, WF_ERR_EXPRESSION, "this value nests more than %d deep", WF_MAX_DEPTH);
    return refuse(template, err);
}

const struct wf_ref *wf_template_lack(struct wf_arena *arena, const struct wf_template *template,
                                      const struct wf_env *env) {
    if (!template || !template->ref_count)
        return NULL;
    const struct wf_ref *lack = template->expr ? wf_expr_lack(arena, template->expr, env) : NULL;
    for (size_t i = 0; !lack && i < template->part_count; i++)
        lack = wf_template_lack(arena, template->parts[i], env);
    return lack;
}

bool wf_template_reads_history(const struct wf_template *template) {
    for (size_t i = 0; template && i < template->ref_count; i++)
        if (template->refs[i]->kind == WF_REF_HISTORY)
            return true;
    return false;
}

static void add_sources(struct wf_object_builder *sources, const struct wf_expr *expr) {
    size_t count;
    const struct wf_definition *const *used = wf_expr_definitions(expr, &count);
    for (size_t i = 0; i < count; i++)
        wf_object_put(sources, used[i]->name, used[i]->source);
}

const struct wf_value *wf_template_definitions(struct wf_arena *arena,
                                               const struct wf_template *template) {
    struct wf_object_builder sources = {.arena = arena};
    if (template && template->expr)
        add_sources(&sources, template->expr);
    for (size_t i = 0; template && i < template->part_count; i++)
        wf_object_put_all(&sources, wf_template_definitions(arena, template->parts[i]));
    return sources.count ? wf_object_done(&sources) : NULL;
}
