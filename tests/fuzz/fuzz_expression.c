#include "fuzz.h"

#include "lang/expr/expr.h"

static const struct wf_value *read_sample(const void *sample, struct wf_arena *arena,
                                          const struct wf_ref *ref) {
    (void)arena, (void)ref;
    return sample;
}

static const struct wf_shape *shape_of_sample(void *shape, const struct wf_ref *ref) {
    return ref->kind == WF_REF_LOCAL ? NULL : shape;
}

void fuzz(struct wf_arena *arena, struct wf_str input) {
    struct wf_expr_problems problems = {0};
    struct wf_expr *expr = wf_expr_parse(arena, input, NULL, &problems);
    assert(expr || problems.count);
    if (!expr)
        return;
    struct wf_error err;
    const struct wf_value *sample = wf_json_parse(
        arena, wf_str_of("{\"n\":7,\"s\":\"a,\\u00e9 1,234.5\",\"l\":[{\"k\":1},{\"k\":2.5}]}"),
        &err);
    wf_expr_check(arena, expr, shape_of_sample, (void *)wf_shape_of_value(arena, sample),
                  &problems);
    assert_round_trip(
        arena,
        wf_expr_eval(arena, expr, &(struct wf_env){.read = read_sample, .context = sample}, &err));
}
