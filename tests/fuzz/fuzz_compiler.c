/* The input is a workflow or toolspecs, which may also import themselves as "self.yaml". */
#include "fuzz.h"

#include "explain/explain.h"
#include "explain/sketch.h"
#include "lang/compiler/compile.h"

static bool read_source(void *input, const char *path, struct wf_str *bytes, struct wf_error *err) {
    *bytes = *(const struct wf_str *)input;
    /* Were it in every folder, an import of "a/self.yaml" would read the most files allowed. */
    return wf_text_equal(path, "self.yaml") || WF_FAIL(err, WF_ERR_NOT_FOUND, "no such file");
}

static const struct wf_value *list_sources(void *input, const char *path) {
    (void)input, (void)path;
    return NULL;
}

void fuzz(struct wf_arena *arena, struct wf_str input) {
    input.ptr = wf_strndup(arena, input.ptr, input.len);
    const struct wf_catalog catalog = {
        .context = &input, .folder = "/work", .read = read_source, .list = list_sources};
    struct wf_diags diags = {.arena = arena};
    const bool ok = wf_check_file(arena, &catalog, "self.yaml", &diags);
    assert(ok == (diags.error_count == 0));
    struct wf_buf rendered = {0};
    wf_diags_render(&rendered, &diags, false);
    wf_buf_free(&rendered);
    const struct wf_program *program = ok ? wf_compile(arena, &catalog, "self.yaml", &diags) : NULL;
    if (program) {
        struct wf_error err;
        assert_round_trip(arena, wf_explain(arena, program, NULL, NULL, &err));
        assert_round_trip(arena, wf_sketch(arena, program->workflow, &err));
    }
    assert_round_trip(
        arena, wf_read_data(arena, "inputs.yaml", input, &(struct wf_diags){.arena = arena}));
}
