/* Compiles files held in one string. The first is t.yaml; a line "=== PATH" starts another. */
#ifndef WF_TESTS_COMPILE_FIXTURE_H
#define WF_TESTS_COMPILE_FIXTURE_H

#include "base/file.h"
#include "lang/compiler/compile.h"
#include "unit.h"

#include <stdio.h>

#define BUILTIN_FILES                                                                              \
    "=== builtin:toolspecs/peek.yaml\n"                                                            \
    "name: peek\nrisk: read\ncommand: [wfkernel, peek]\n"                                          \
    "params: {path: {type: string, pattern: '[a-z]', default: x}}\n"                               \
    "returns: {type: object, additionalProperties: false, properties:\n"                           \
    "  {lines: {type: integer}, names: {type: array, items: {type: string}}}}\n"                   \
    "=== builtin:toolspecs/note.yaml\n"                                                            \
    "{name: note, risk: write, command: [wfkernel, note]}\n"                                       \
    "=== builtin:toolspecs/ticket.yaml\n"                                                          \
    "name: ticket\nrisk: write\ncommand: [wfkernel, ticket]\n"                                     \
    "params: {title: string, team: {enum: [db, web]}, level: {type: integer, optional: true}}\n"   \
    "=== builtin:toolspecs/wipe.yaml\n"                                                            \
    "{name: wipe, risk: destructive, command: [wfkernel, wipe]}\n"                                 \
    "=== builtin:workflows/survey.yaml\n"                                                          \
    "name: survey\nsteps: [{id: p, tool: peek}]\n"                                                 \
    "outputs: {lines: '${{ steps.p.output.lines }}'}\n"

struct fixture {
    struct wf_arena arena;
    struct wf_diags diags;
    struct wf_catalog catalog;
    const struct wf_value *files; /* path -> text */
    size_t reads, lists;
};

static inline bool fixture_read(void *context, const char *path, struct wf_str *bytes,
                                struct wf_error *err) {
    struct fixture *f = context;
    const struct wf_value *file = wf_get(f->files, path);
    if (!file)
        return WF_FAIL(err, WF_ERR_NOT_FOUND, "no such file");
    f->reads++;
    *bytes = file->string;
    return true;
}

static inline const struct wf_value *fixture_list(void *context, const char *folder) {
    struct fixture *f = context;
    struct wf_list_builder paths = {.arena = &f->arena};
    f->lists++;
    for (size_t i = 0; i < f->files->count; i++)
        if (strcmp(wf_path_folder(&f->arena, f->files->members[i].key.ptr), folder) == 0)
            wf_list_add(&paths, wf_string_n(&f->arena, f->files->members[i].key));
    return paths.count ? wf_list_done(&paths) : NULL;
}

static inline void fixture_load(struct fixture *f, const char *text) {
    *f = (struct fixture){.diags = {.arena = &f->arena},
                          .catalog = {f, "/home", fixture_read, fixture_list, NULL}};
    struct wf_object_builder files = {.arena = &f->arena};
    for (const char *at = wf_format(&f->arena, "=== t.yaml\n%s%s", text, BUILTIN_FILES); at;) {
        const char *body = strchr(at, '\n') + 1, *next = strstr(body - 1, "\n=== ");
        const size_t length = next ? (size_t)(next + 1 - body) : strlen(body);
        wf_object_put_n(&files, (struct wf_str){at + 4, (size_t)(body - at - 5)},
                        wf_string_n(&f->arena, (struct wf_str){body, length}));
        at = next ? next + 1 : NULL;
    }
    f->files = wf_object_done(&files);
}

/* What a user would see. */
static inline const char *fixture_messages(struct fixture *f) {
    struct wf_buf text = {0};
    wf_diags_render(&text, &f->diags, false);
    return wf_buf_finish(&text, &f->arena);
}

static inline const struct wf_program *fixture_try(struct fixture *f, const char *text) {
    fixture_load(f, text);
    return wf_compile(&f->arena, &f->catalog, "t.yaml", &f->diags);
}

static inline const struct wf_program *fixture_compile(struct fixture *f, const char *text) {
    const struct wf_program *program = fixture_try(f, text);
    assert_string_equal(fixture_messages(f), "");
    assert_non_null(program);
    return program;
}

struct message_case {
    const char *name, *files, *want;
};

static inline void test_messages(void **state) {
    const struct message_case *row = *state;
    struct fixture f;
    fixture_load(&f, row->files);
    const bool passed = wf_check_file(&f.arena, &f.catalog, "t.yaml", &f.diags);
    assert_string_equal(fixture_messages(&f), row->want);
    assert_int_equal(passed, strstr(row->want, "error: ") == NULL);
    wf_arena_release(&f.arena);
}

#endif
