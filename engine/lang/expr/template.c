#include "lang/expr/template.h"

#include "base/json.h"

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
    const struct wf_value *joined =
        wf_string_n(arena, (struct wf_str){wf_buf_text(&text), text.length});
    wf_buf_free(&text);
    return joined;
}

static const struct wf_value *assemble(struct wf_arena *arena, const struct wf_template *template,
                                       const struct wf_value **parts) {
    if (template->kind == WF_TEMPLATE_TEXT)
        return join_text(arena, parts, template->part_count);
    if (template->kind == WF_TEMPLATE_LIST)
        return wf_list(arena, parts, template->part_count);
    struct wf_object_builder object = {.arena = arena};
    for (size_t i = 0; i < template->part_count; i++)
        wf_object_put_n(&object, template->keys[i], parts[i]);
    return wf_object_done(&object);
}

static const struct wf_value *refuse(const struct wf_template *template, struct wf_error *err) {
    err->loc = template->loc;
    return NULL;
}

const struct wf_value *wf_template_eval(struct wf_arena *arena, const struct wf_template *template,
                                        const struct wf_env *env, struct wf_error *err) {
    if (template->kind == WF_TEMPLATE_CONSTANT)
        return template->source;
    if (template->kind == WF_TEMPLATE_EXPR) {
        const struct wf_value *value = wf_expr_eval(arena, template->expr, env, err);
        return value ? value : refuse(template, err);
    }
    const struct wf_value **parts =
        WF_NEW_ARRAY(arena, const struct wf_value *, template->part_count);
    for (size_t i = 0; i < template->part_count; i++) {
        parts[i] = wf_template_eval(arena, template->parts[i], env, err);
        if (!parts[i])
            return NULL;
    }
    /* Steps that each use the last one's text twice would double it without end. */
    if (template->kind == WF_TEMPLATE_TEXT &&
        !wf_value_fits(wf_list(arena, parts, template->part_count), MAX_TEXT_BYTES)) {
        wf_error_set(err, WF_ERR_EXPRESSION, "this text is larger than %s",
                     wf_format_size(arena, MAX_TEXT_BYTES));
        wf_error_hint(err, "keep bulk data in a file, and pass its path");
        return refuse(template, err);
    }
    const struct wf_value *value = assemble(arena, template, parts);
    if (value->depth <= WF_MAX_DEPTH)
        return value;
    wf_error_set(err, WF_ERR_EXPRESSION, "this value nests more than %d deep", WF_MAX_DEPTH);
    return refuse(template, err);
}
