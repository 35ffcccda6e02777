#include "expr_rows.h"

const char *show_problems(struct wf_arena *arena, const char *text,
                          const struct wf_expr_problems *problems) {
    struct wf_buf out = {0};
    for (size_t i = 0; i < problems->count; i++) {
        const struct wf_expr_problem *problem = &problems->items[i];
        wf_buf_printf(&out, "%s! [%.*s] %s", i ? "\n" : "", (int)problem->length,
                      text + problem->offset, problem->message);
        if (problem->hint)
            wf_buf_printf(&out, " // %s", problem->hint);
    }
    return wf_buf_finish(&out, arena);
}

static const struct wf_value *read_scope(const void *scope, struct wf_arena *arena,
                                         const struct wf_ref *ref) {
    (void)arena;
    return ref->name ? wf_get(scope, ref->name) : scope;
}

const char *show_result(struct wf_arena *arena, const struct wf_expr *expr, const char *scope) {
    const struct wf_env env = {.read = read_scope, .context = json_of(arena, scope)};
    struct wf_error err;
    const struct wf_value *value = wf_expr_eval(arena, expr, &env, &err);
    if (value)
        return wf_json(arena, value);
    assert_int_equal(err.kind, WF_ERR_EXPRESSION);
    return wf_format(arena, "! %s%s%s", err.message, *err.hint ? " // " : "", err.hint);
}

const char *evaluate_text(struct wf_arena *arena, const char *text, const char *scope) {
    struct wf_expr_problems problems = {0};
    const struct wf_expr *expr = wf_expr_parse(arena, wf_str_of(text), NULL, &problems);
    return expr ? show_result(arena, expr, scope) : show_problems(arena, text, &problems);
}
