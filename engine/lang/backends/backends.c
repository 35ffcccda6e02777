/* The table of backends, and the keys of a toolspec: those that all take, joined with their own. */
#include "lang/backends/backends.h"

#include "lang/syntax/rows.h"

static const struct wf_backend_type *const types[WF_BACKEND_COUNT] = {
    &(const struct wf_backend_type){.build = NULL},
#define WF_BACKEND(ID, name) &wf_##name##_backend_type,
#include "lang/program/backends.def"
};

static const struct wf_key common_keys[] = {
    {KEY("name", NAME, "What steps and models call the tool."), .required = true,
     .mistaken = " id "},
    {KEY("risk", CHOICE, "What a call can do, which decides who must approve it."),
     .required = true, CHOICES("read", "write", "destructive")},
    {KEY("description", TEXT, "What the tool does.")},
    ADVICE_KEYS,
    LIMIT_KEYS,
    {KEY("params", SCHEMAS, "The schema of each parameter."),
     .mistaken = " parameters inputs args arguments "},
    {KEY("returns", SCHEMA, "The schema of the output, which is then read as JSON."),
     .mistaken = " output outputs "},
    RESULT_KEYS,
};

static struct wf_key toolspec_keys[WF_MAX_JOINED_KEYS];
struct wf_syntax wf_toolspec_syntax = {"a toolspec", toolspec_keys, 0};

__attribute__((constructor)) static void join_keys(void) {
    wf_syntax_join(&wf_toolspec_syntax, toolspec_keys, (struct wf_syntax)KEYS(common_keys), 0,
                   false);
    for (int selects = 1; selects >= 0; selects--)
        for (int i = 0; i < WF_BACKEND_COUNT; i++)
            wf_syntax_join(&wf_toolspec_syntax, toolspec_keys, types[i]->keys, 1U << i, selects);
}

const struct wf_backend_type *wf_backend_type_of(const struct wf_toolspec *tool) {
    return types[tool->backend];
}
